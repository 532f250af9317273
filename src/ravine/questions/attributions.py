"""Each input's Shapley part in a prediction, in the target's units or in log odds.

A walk turns a background row into the explained row one input at a time, and credits each input
with the change that it makes (Štrumbelj and Kononenko, 2014). Three things make a few walks enough.

- Each is also taken in the opposite order, which is exact for inputs that interact in pairs.
- Each starts with the credit that its background row earns from a typical row, less the mean of
  that credit. So sampling the background costs nothing where the inputs do not interact.
- The background rows are taken in an order that keeps each column balanced (Welling, 2009).
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data import Moments, thinned
from ravine.encoding.columns import find_label
from ravine.errors import InputError
from ravine.fitting.importance import FEW_COLUMNS
from ravine.model import Member, Model
from ravine.prediction import blocks, load_kernel
from ravine.threads import one_blas_thread

_USUAL_WALKS = 100  # for a row, counting both directions
_EXACT_WORK, _WORK_A_SCORE = 3e10, 1000  # in multiplications: about a second
_MOST_EXACT = 16  # inputs, since all their sets are held in memory
_LEAST_ODDS_STD = 1.0  # in log odds

Score = Callable[[Floats], Floats]  # rows x columns -> rows x outputs
# From the starts, the ends and the orders of some walks -> walks x (columns + 1) x outputs
ScoresOnTheWay = Callable[[Floats, Floats, Ints], Floats]

_FEWEST_WALKS, _MOST_WALKS = 16, 2048  # for one row
_TOLERANCE = 0.02  # the standard error of a part, in standard deviations of the output
_PILOT_ROWS, _PILOT_LEEWAY = 128, 1.5  # times that error, since balanced walks do better
_BACKGROUND_CELLS, _FEWEST_IN_BACKGROUND = 100_000, 200  # that walks may start from
_QUANTILES = np.arange(1, 8) / 8  # at which a column is balanced


@dataclass(frozen=True, eq=False)
class Attributions:
    """A base and the inputs' parts for each row, of one output or of every target."""

    model: Model
    values: Floats  # rows x columns
    outputs: Ints  # rows x explained: the place of each among the model's names
    base: Floats  # rows x explained
    parts: Floats  # rows x explained x columns

    def frame(self) -> pd.DataFrame:
        """Return the base and each offered input, under each target if there are several."""
        names = [column.name for column in self.model.columns]
        frames = [
            pd.DataFrame(each, columns=names)
            .reindex(columns=self.model.offered, fill_value=0.0)
            .rename(columns={"base": "input_base"})
            for each in self.parts.swapaxes(0, 1)
        ]
        for frame, base in zip(frames, self.base.T, strict=True):
            frame.insert(0, "base", base)
        return frames[0] if len(frames) == 1 else pd.concat(frames, axis=1, keys=self.model.names)

    def of_row(self, row: int, explained: int = 0) -> pd.Series:
        """Return the parts of one row, the largest first, under labels such as "age = 28"."""
        cells = zip(self.model.columns, self.values[row], strict=True)
        labels = [f"{column.name} = {column.show(value) or '(missing)'}" for column, value in cells]
        parts = pd.Series(self.parts[row, explained], labels)
        return parts.sort_values(key=abs, ascending=False, kind="stable")


def explain(model: Model, values: Floats, background: Floats, target: Any = None) -> Attributions:
    """Return the Shapley values of each row against the `background`, perhaps for one `target`."""
    if not len(values) or not len(background):
        raise InputError("There are no rows to explain, or none to explain them against.")
    if background is values and len(values) == 1:
        raise InputError(
            "A row is explained against other rows. Give more, or a background such as the "
            "training table."
        )
    walks = len(values) * _USUAL_WALKS + 2 * len(background)
    exact_work = len(values) * len(background) * 2 ** values.shape[1] * (model.cost + _WORK_A_SCORE)
    is_exact = exact_work <= _EXACT_WORK and values.shape[1] <= _MOST_EXACT
    load_kernel(exact_work if is_exact else walks * values.shape[1] * model.cost)
    outputs = _outputs_to_explain(model, values, target)
    base = np.empty(outputs.shape)
    parts = np.empty((*outputs.shape, values.shape[1]))
    for chosen in np.unique(outputs, axis=0):
        rows = (outputs == chosen).all(axis=1)
        score = partial(_score, model, chosen)
        with one_blas_thread():
            if is_exact:
                base[rows] = score(background).mean(axis=0)
                found = exact_parts(score, values[rows], background)
            else:
                is_wide = values.shape[1] > FEW_COLUMNS
                on_the_way = partial(_mended_scores, model, chosen) if is_wide else None
                shapley = Shapley(score, background, _least_std(model)[chosen], on_the_way)
                base[rows], found = shapley.base, shapley.parts(values[rows])
        parts[rows] = found.swapaxes(1, 2)
    return Attributions(model, values, outputs, base, parts)


def _outputs_to_explain(model: Model, values: Floats, target: Any) -> Ints:
    """Choose every target, the positive one of two classes, or each row's likeliest of more."""
    chosen = [model.decision.positive] if model.decision else list(range(len(model.names)))
    if target is not None:
        chosen = [find_label("class" if model.classes else "target", target, model.names)]
    elif len(model.classes) > 2:
        return np.asarray(model.scores(values).argmax(axis=1)[:, None])
    return np.tile(chosen, (len(values), 1))


def _score(model: Model, chosen: Ints, values: Floats) -> Floats:
    return _explained(model, chosen, model.scores(values))


def _explained(model: Model, chosen: Ints, scores: Floats) -> Floats:
    """Return the chosen targets, or the log odds of one class against all the others."""
    if not model.classes:
        return scores[:, chosen]
    if len(model.classes) == 2:
        return scores if chosen[0] else -scores
    others = np.logaddexp.reduce(np.delete(scores, chosen, 1), axis=1, keepdims=True)
    return np.asarray(scores[:, chosen] - others)


def _mended_scores(
    model: Model, chosen: Ints, starts: Floats, ends: Floats, orders: Ints
) -> Floats:
    """Return the scores on the way, in a time that grows only as the columns do."""
    starts, ends = model.without_outliers(starts), model.without_outliers(ends)
    steps = orders.argsort(axis=1) + 1  # at which each column changes
    found = np.empty((len(orders), orders.shape[1] + 1, len(chosen)))
    widest = max(member.around_first_sums[0].weights.size for member in model.members)
    for some in blocks(len(orders), 8 * max(widest, found.shape[1] * len(model.names))):
        rises = sum(_rises(each, starts[some], ends[some], steps[some]) for each in model.members)
        scores = np.cumsum(rises, axis=1).reshape(-1, model.schema.outputs)
        scores = scores if model.limits is None else scores.clip(*model.limits)
        found[some] = _explained(model, chosen, scores).reshape(found[some].shape)
    return found


def _rises(member: Member, starts: Floats, ends: Floats, steps: Ints) -> Floats:
    """Return a member's share of each start's scores, and then of their rise at each step."""
    (first, from_sums), encoder = member.around_first_sums, member.encoder
    walks, turns = np.arange(len(steps))[:, None], steps[:, encoder.column].argsort(axis=1)
    features = encoder.encode(starts)
    changes = (encoder.encode(ends) - features)[walks, turns, None] * first.weights.T[turns]
    sums = np.hstack([first.sums(features)[:, None], changes]).cumsum(axis=1)
    scores = from_sums.total(sums.reshape(-1, len(first))).reshape(*sums.shape[:2], -1)
    rises = np.zeros((len(steps), steps.shape[1] + 1, scores.shape[2]))
    rises[:, 0] = scores[:, 0]
    np.add.at(rises, (walks, steps[walks, encoder.column[turns]]), np.diff(scores, axis=1))
    return rises


def _least_std(model: Model) -> Floats:
    """Return a floor for each output's deviation, lest similar rows ask for needless accuracy."""
    if model.classes:
        return np.full(len(model.names), _LEAST_ODDS_STD)
    if not model.summary:
        return np.zeros(len(model.names))
    return np.array([rms or 0.0 for rms in model.summary.guess.rms])


def exact_parts(score: Score, values: Floats, background: Floats) -> Floats:
    """Return rows x columns x outputs, from the worth of every set of inputs."""
    width = values.shape[1]
    sets = np.arange(2**width)[:, None] >> np.arange(width) & 1
    # An input gains a set's worth if it is in it, and loses it if not, each by Shapley's weight.
    weights = np.array([1 / (width * math.comb(width - 1, size)) for size in range(width)])
    signed = (2 * sets - 1) * weights[sets.sum(axis=1, keepdims=True) - sets]
    some_sets = [sets[each, None] for each in blocks(len(sets), background.size)]

    def worths(row: Floats, some: Ints) -> Floats:
        scores = score(np.where(some, row, background).reshape(-1, width))
        return np.asarray(scores.reshape(len(some), len(background), -1).mean(axis=1))

    each = (np.vstack([worths(row, some) for some in some_sets]) for row in values)
    return np.array([signed.T @ (worth - worth[0]) for worth in each])


class Shapley:
    """An explainer of `score`, whose errors are judged by each output's standard deviation."""

    def __init__(
        self,
        score: Score,
        background: Floats,
        least_std: Floats,
        on_the_way: ScoresOnTheWay | None = None,  # if there is a quicker way than `score`
    ) -> None:
        self._on_the_way = on_the_way
        scores = score(background)
        std = np.maximum(least_std, Moments.of(scores).std)
        std = np.where(std > 0, std, 1)
        self.base = scores.mean(axis=0)
        self._score, self._tolerance = score, _TOLERANCE * std
        most = max(_BACKGROUND_CELLS // background.shape[1], _FEWEST_IN_BACKGROUND)
        kept = thinned(np.argsort(scores[:, 0], kind="stable"), most)
        self._rows, self._scores = background[kept], scores[kept]
        self._random = np.random.default_rng(0)
        credit = self._credit_from_typical_row()
        sizes = np.abs(credit).mean(axis=0)
        sizes[:, ~sizes.any(axis=0)] = 1
        # What thinning moved the mean by goes to the inputs by their sizes, so the sum stays exact.
        self._credit = credit + sizes / sizes.sum(axis=0) * (self._scores.mean(axis=0) - self.base)
        self._weights = (sizes / std).max(axis=1)  # of the columns, in balancing the starts
        self._walk_orders = self._orders(_MOST_WALKS)
        self._first_walks = self._walks_for_a_usual_row()

    def _walks_for_a_usual_row(self) -> int:
        """Return the walks to start with. A row's own few may all miss a rare interaction."""
        ends = np.tile(self._random.integers(len(self._rows), size=_PILOT_ROWS), 2)
        starts = self._random.integers(len(self._rows), size=len(ends))
        credit = self._walk(self._rows, self._scores, ends, starts, self._orders(len(ends)))
        first, second = np.split((credit + self._credit[starts]) / self._tolerance, 2)
        needed = np.square(first - second).mean(axis=0).max() / 2 / _PILOT_LEEWAY**2
        return int(2 ** np.ceil(np.log2(np.clip(needed, _FEWEST_WALKS, _MOST_WALKS / 4))))

    def _credit_from_typical_row(self) -> Floats:
        """Return the credit for a walk from the median row to each background row, centred."""
        count = len(self._rows)
        typical = np.sort(self._rows, axis=0)[[count // 2]]
        ends, starts = np.zeros(count, int), np.arange(count)
        credit = -self._walk(typical, self._score(typical), ends, starts, self._orders(count))
        return np.asarray(credit - credit.mean(axis=0))

    def parts(self, values: Floats) -> Floats:
        """Return rows x columns x outputs. A row's parts do not depend on the other rows."""
        scores = self._score(values)
        rows = np.arange(len(values))  # those that need more walks
        size, order = self._first_walks // 4, _balanced(self._rows, self._weights)
        parts = np.empty((*values.shape, len(self.base)))
        # The walks double until their four quarters agree. Each quarter is balanced by itself.
        quarters = self._means(values, scores, np.arange(4 * size).reshape(4, size), order)
        while True:
            parts[rows] = quarters.mean(axis=1)
            errors = (quarters / self._tolerance).std(axis=1, ddof=1) / 2
            unsure = errors.max(axis=(1, 2)) > 1
            size *= 2
            if not unsure.any() or 4 * size > _MOST_WALKS:
                return parts
            rows = rows[unsure]
            halves = (quarters[unsure, ::2] + quarters[unsure, 1::2]) / 2
            walks = np.arange(2 * size, 4 * size).reshape(2, size)
            quarters = np.hstack([halves, self._means(values[rows], scores[rows], walks, order)])

    def _means(self, values: Floats, scores: Floats, walks: Ints, order: Iterator[int]) -> Floats:
        """Return the mean credit of each set of walks, as rows x sets x columns x outputs."""
        starts = np.fromiter(order, int, walks.size).reshape(walks.shape)
        orders = self._walk_orders[walks.ravel()]
        means = np.empty((len(values), len(walks), *self._credit.shape[1:]))
        for some in blocks(len(values), walks.size * self._credit[0].size):
            rows = np.arange(len(values))[some]
            ends = np.repeat(rows, walks.size)
            walk = np.tile(np.arange(walks.size), len(rows))
            found = self._walk(values, scores, ends, starts.ravel()[walk], orders[walk])
            means[rows] = found.reshape(len(rows), *walks.shape, *means.shape[2:]).mean(axis=2)
        return np.asarray(means + self._credit[starts].mean(axis=1))

    def _orders(self, count: int) -> Ints:
        return self._random.random((count, self._rows.shape[1])).argsort(axis=1)

    def _walk(
        self, values: Floats, scores: Floats, ends: Ints, starts: Ints, orders: Ints
    ) -> Floats:
        """Walk from background rows to `ends`, and return credit as walks x columns x outputs."""
        ends, starts = np.tile(ends, 2), np.tile(starts, 2)
        orders = np.vstack([orders, orders[:, ::-1]])
        mixed, walks = self._rows[starts], np.arange(len(ends))
        way = np.empty((len(ends), mixed.shape[1] + 1, len(self.base)))  # the scores on it
        way[:, 0], way[:, -1] = self._scores[starts], scores[ends]
        if self._on_the_way:
            way[:, 1:-1] = self._on_the_way(mixed, values[ends], orders)[:, 1:-1]
        else:
            for step, column in enumerate(orders.T[:-1], 1):
                moved = np.flatnonzero(mixed[walks, column] != values[ends, column])
                mixed[walks, column], way[:, step] = values[ends, column], way[:, step - 1]
                way[moved, step] = self._score(mixed[moved])
        credit = np.diff(way, axis=1)[walks[:, None], orders.argsort(axis=1)]
        return np.asarray(credit.reshape(2, -1, *credit.shape[1:]).mean(axis=0))


def _balanced(rows: Floats, weights: Floats) -> Iterator[int]:
    """Yield rows without end, so that each start has nearly every column's own distribution."""
    thresholds = np.sort(rows, axis=0)[(_QUANTILES * len(rows)).astype(int)]
    sides = np.concatenate([rows[:, None] <= thresholds, rows[:, None] < thresholds], axis=1)
    marks = sides * np.sqrt(weights / weights.max())
    marks = (marks - marks.mean(axis=0)).reshape(len(rows), -1).astype(np.float32)
    costs = np.square(marks).sum(axis=1) / 2  # of the imbalance, if a row is next
    uses = np.zeros(len(rows))
    while True:
        row = int(np.where(uses > uses.min(), np.inf, costs).argmin())
        costs += marks @ marks[row]
        uses[row] += 1
        yield row
