"""A fitted regressor or classifier: a committee of networks, and the truth about its error."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from ravine.arrays import Array, Bools, Floats, Ints
from ravine.data import Labelled
from ravine.data.examples import read_weights
from ravine.encoding import UNSEEN, Column, Encoder, Schema, Task, Transform, to_values
from ravine.encoding.columns import LabelType, known_columns, outlier_mask, without_outliers
from ravine.encoding.outputs import Decision, chosen, probabilities
from ravine.errors import InputError, check_parts
from ravine.files import FilePath
from ravine.model import file, wording
from ravine.model.domain import Domain, culprits
from ravine.model.drift import Drift, Histograms, Move
from ravine.model.intervals import GAP_COVERAGE, Intervals, Uncertainty, Widening, normal_reach
from ravine.model.measures import ErrorSums
from ravine.model.member import Member, chains_of, obeys
from ravine.model.summary import Summary
from ravine.notices import Notice, worded
from ravine.prediction import Chains, Result, blocks, by_block, load_kernel
from ravine.tables import Known


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted regressor or classifier.

    Its scores are the sum of its members' scores, each times its share. They are the targets for
    regression, and the logits for classes. It never changes, so threads may share it.
    """

    columns: tuple[Column, ...]
    targets: tuple[Column, ...]  # numbers, or one category whose levels are the classes
    members: tuple[Member, ...]
    offered: tuple[str, ...]  # every input column of the training table, used or not
    label_type: LabelType = "text"
    label_dtype: str = ""
    notices: tuple[Notice, ...] = ()
    # An imported network has none of these.
    summary: Summary | None = None
    domain: Domain | None = None
    intervals: Intervals | None = None
    widenings: tuple[Widening, ...] = ()  # of the intervals, for new subjects and later times
    decision: Decision | None = None  # for two classes
    histograms: Histograms | None = None  # of the training rows; a file of format 1 has none
    directions: tuple[int, ...] = ()  # as in `Schema`
    limits: Floats | None = None  # 2 x targets, that predictions keep to; from format 3 on

    def __post_init__(self) -> None:
        check_parts("a model", self.targets)
        _check(self)
        if len(self.classes) == 2 and not self.decision:  # as in a file of format 1
            counts = self.summary.training.confusion if self.summary else None
            sizes = np.ones(2) if counts is None else counts.sum(axis=1)
            object.__setattr__(self, "decision", Decision.for_the_rarer(sizes))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.targets[0].levels

    @property
    def schema(self) -> Schema:
        return Schema(**{each.name: getattr(self, each.name) for each in fields(Schema)})

    @property
    def task(self) -> Task:
        return self.schema.task

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the columns that `predict` gives: the classes, or the targets."""
        return self.classes or tuple(target.name for target in self.targets)

    @property
    def labels(self) -> Array:
        """The classes in the type that they were given in."""
        return self.schema.labels

    @cached_property
    def cost(self) -> int:
        """The time to score a row, counted in multiplications."""
        return sum(member.cost for member in self.members)

    @property
    def table_names(self) -> tuple[str, ...]:
        """The training table's columns. With the targets', so that none passes for an input."""
        return (*self.offered, *(target.name for target in self.targets))

    @property
    def known(self) -> Known:
        return known_columns(self.columns, self.table_names)

    def values(self, frame: pd.DataFrame) -> Floats:
        """The frame's cells as the model reads them, rows x columns."""
        return to_values(self.columns, frame)

    def without_outliers(self, values: Floats) -> Floats:
        """The values with a gap for each outlier, as in training."""
        return without_outliers(self.columns, values)

    @cached_property
    def chains(self) -> Chains:
        """The steps from values without outliers to the scores, or to each member's."""
        return chains_of(self.members)

    @property
    def committee(self) -> tuple[Member, ...]:
        """The members that each give a prediction of their own."""
        return tuple(member for member in self.members if not member.is_detail)

    @property
    def detail(self) -> tuple[Member, ...]:
        """Any pair of members that adds local detail under known directions."""
        return tuple(member for member in self.members if member.is_detail)

    def opinions(self, values: Floats) -> tuple[Floats, Floats]:
        """Shares, and rows x opinions x outputs of scores: the committee's, then any pair's."""
        shares = np.array([member.share for member in self.committee + self.detail[:1]])
        each = self.chains.each(self.without_outliers(values))
        if self.detail:  # the pair's two scores add up to one opinion
            each = np.add.reduceat(each, np.arange(len(shares)), axis=1)
        return shares, each

    def scores(self, values: Floats) -> Floats:
        """The targets within their limits, or the logits: rows x outputs."""
        load_kernel(len(values) * self.cost)
        scores = self.chains.total(self.without_outliers(values))
        return scores if self.limits is None else scores.clip(*self.limits)

    def predict(self, values: Floats) -> Floats:
        """The predictions: rows x targets in the user's units, or rows x class probabilities."""
        return probabilities(self.scores(values)) if self.classes else self.scores(values)

    def choose(self, probabilities: Floats) -> Ints:
        """Each row's class, from its probabilities: the likeliest, or by the threshold of two."""
        return chosen(probabilities, self.decision)

    def by_block(
        self, function: Callable[[Floats], Result], values: Floats, threads: int | None
    ) -> Result:
        """Apply a method such as `predict` on several threads and in bounded memory."""
        load_kernel(len(values) * self.cost)
        return by_block(function, values, len(self.names), threads)

    def answers(self, values: Floats, coverage: float | None) -> tuple[Array, ...]:
        """The predictions and the flags; with a `coverage`, the lower and the upper ends too."""
        predicted, outside = self.predict(values), self.outside(values)
        ends = () if coverage is None else self.interval(values, predicted, coverage, outside)
        return predicted, outside, *ends

    def has_interval(self, coverage: float) -> bool:
        """Whether its fit held out enough rows for intervals of this coverage."""
        kinds = self.intervals, *(each.intervals for each in self.widenings)
        return all(each and each.most_coverage >= coverage for each in kinds)

    def interval(
        self, values: Floats, predicted: Floats, coverage: float, outside: Bools | None = None
    ) -> Floats:
        """The prediction intervals, 2 x rows x targets: the lower ends, and the upper."""
        if self.classes:
            raise InputError("Intervals are for regression. A classifier gives probabilities.")
        if self.intervals is None:
            raise InputError("Intervals come from held-out rows, and this model's fit had none.")
        if outside is None:
            outside = self.outside(values)
        values = self.without_outliers(values)
        ends = self.intervals.around(values, predicted, coverage, outside)
        for widening in self.widenings:
            ends = widening.widened(ends, values, predicted, coverage, outside)
        ends = self._widened_for_gaps(ends, values, predicted, coverage)
        if outside.any() and self.domain and self.domain.holes is not None:
            # No held-out row speaks for these, so they span at least the model's own uncertainty.
            middle = predicted[outside]
            reach = normal_reach(coverage) * self.std(values[outside], middle)
            ends[:, outside] = self.intervals.at_least(ends[:, outside], middle, reach)
        return ends

    def _widened_for_gaps(
        self, ends: Floats, values: Floats, predicted: Floats, coverage: float
    ) -> Floats:
        """The `ends`, moved out by what any missing input or new category would have told."""
        lacks = np.isnan(values) | ((values == UNSEEN) & self.widens_if_unseen)
        reaches = self.summary.gap_reaches if self.summary else None
        if reaches is None or not (self.intervals and lacks.any()):
            return ends
        # Inputs that go together add their errors outright, and not in squares.
        added = np.minimum(np.einsum("rc,cst->srt", lacks, reaches[:-1]), reaches[-1][:, None])
        added = added * normal_reach(coverage) / normal_reach(GAP_COVERAGE)
        wide = predicted + np.hypot(ends - predicted, added) * [[[-1]], [[1]]]
        return np.where(added > 0, wide.clip(*self.intervals.limits), ends)

    @cached_property
    def widens_if_unseen(self) -> list[bool]:
        """Whether each column is a category that is not a subject, which has its own intervals."""
        subjects = {place for each in self.widenings for place in each.places}
        return [bool(c.levels) and place not in subjects for place, c in enumerate(self.columns)]

    @cached_property
    def uncertainty(self) -> Uncertainty:
        if not (self.summary and self.domain):
            raise InputError("An imported network holds no record of how sure it is.")
        # New subjects and later times have wider intervals of their own.
        exempt = [place for each in self.widenings for place in each.places]
        return Uncertainty.of(self.columns, self.domain, self.summary, exempt)

    def std(self, values: Floats, predicted: Floats) -> Floats:
        """How unsure the model itself is, apart from the noise: rows x targets of deviations."""
        uncertainty = self.uncertainty
        assert self.domain
        shares, scores = self.opinions(values)
        offsets = scores - predicted[:, None]
        return uncertainty.std(self.domain, self.without_outliers(values), shares, offsets)

    def outside(self, values: Floats) -> Bools:
        """Whether each row lies beyond what training covered."""
        flags = np.asarray(outlier_mask(self.columns, values).any(axis=1))
        return flags | self.domain.outside(values) if self.domain else flags

    def why_outside(self, values: Floats) -> pd.Series:
        """The input most to blame for each flagged row, and a gap for the other rows."""
        flags = self.outside(values)
        odd = values[flags]
        blame = self.domain.blame(odd) if self.domain else np.zeros(odd.shape)
        return culprits(self.columns, odd, blame, flags)

    def moves(self, values: Floats) -> list[Move]:
        """The inputs whose distribution in these rows clearly differs from that in training."""
        return Drift(self.columns, self.histograms).add(values).moves

    def errors(self, frame: pd.DataFrame, threads: int | None = 1) -> ErrorSums:
        """The errors of the rows that have a target, weighed as in the fit if the table allows."""
        weight = self.summary.split.weight if self.summary else None
        return self.errors_of(Labelled(frame, frame, frame.get(weight)), threads)

    def errors_of(self, table: Labelled, threads: int | None = 1) -> ErrorSums:
        """The errors of the rows that have a target and a weight above 0."""
        truth = to_values(self.targets, table.targets)
        weights = read_weights(table.weights)
        if weights is None:
            weights = np.ones(len(truth))
        labelled = np.flatnonzero(~np.isnan(truth).all(axis=1) & (weights > 0))
        values = self.values(table.inputs)

        def sums(block: slice) -> ErrorSums:
            rows = labelled[block]
            predicted = self.by_block(self.predict, values[rows], threads)
            return ErrorSums.of(truth[rows], predicted, self.schema, weights[rows])

        return reduce(add, map(sums, blocks(len(labelled), len(self.names))))

    def tabulate(
        self, frame: pd.DataFrame, coverage: float | None = None, threads: int | None = 1
    ) -> pd.DataFrame:
        """The columns that `ravine predict` adds to `frame`."""
        return pd.DataFrame(self.added_columns(self.values(frame), coverage, threads), frame.index)

    def added_columns(
        self, values: Floats, coverage: float | None, threads: int | None = 1
    ) -> dict[str, Array]:
        answers = partial(self.answers, coverage=coverage)
        predicted, outside, *ends = self.by_block(answers, values, threads)
        added: dict[str, Array] = {}
        if self.classes:
            added[f"predicted_{self.targets[0].name}"] = self.labels[self.choose(predicted)]
        parts = {"probability" if self.classes else "predicted": predicted}
        parts |= zip(("lower", "upper"), ends, strict=False)
        for part, array in parts.items():
            added |= {f"{part}_{name}": array[:, i] for i, name in enumerate(self.names)}
        return added | {"outside_training": outside}

    def describe(self) -> list[str]:
        return wording.describe(self.schema, self.members, self.summary)

    def describe_search(self) -> list[str]:
        if not self.summary or len(self.summary.candidates) < 2:
            return []
        return wording.candidates_table(self.summary, bool(self.classes))

    def facts(self) -> dict[str, Any]:
        facts = wording.facts(self.schema, self.members, self.summary)
        return {"task": self.task} | facts | {"notices": worded(self.notices)}

    def save(self, path: FilePath) -> None:
        file.write(path, "network", self)


def _check(model: Model) -> None:
    columns, targets, classes = model.columns, model.targets, len(model.classes)
    kinds = [target.kind for target in targets]
    coded = [column.kind == "category" for column in columns]
    check_parts(
        "its columns",
        columns and kinds == (["category"] if classes else ["number"] * len(kinds)),
        all(len(set(column.levels)) == len(column.levels) for column in columns + targets),
        classes != 1 and len(model.labels) == classes,
        classes == 2 or not model.decision,
        model.limits is None or model.limits.shape == (2, len(targets)),
        not model.domain or model.domain.fits(columns),
        not model.histograms or model.histograms.coded.tolist() == coded,
        all(0 <= place < len(columns) for each in model.widenings for place in each.places),
    )
    _check_members(model)
    if model.domain and model.domain.cloud:
        _check_encoder(model.domain.cloud.encoder, columns)
    for intervals in filter(None, [model.intervals, *(each.intervals for each in model.widenings)]):
        check_parts("the intervals", len(intervals.quantiles) == len(targets))
        for member in intervals.noise:
            _check_encoder(member.encoder, columns + targets)
    if model.summary:
        model.summary.check(len(columns), len(targets), classes)


def _check_members(model: Model) -> None:
    in_order = model.members == model.committee + model.detail
    check_parts("its committee", model.members, in_order, len({m.share for m in model.detail}) < 2)
    for member in model.members:
        is_regressor = member.decoder and member.network.output != "softmax"
        is_of_task = not member.decoder if model.classes else is_regressor
        check_parts("a network", member.network.sizes[-1] == model.schema.outputs, is_of_task)
        _check_encoder(member.encoder, model.columns)
    if model.directions:
        pairs = zip(model.columns, model.directions, strict=True)
        # A category has no order, and an outlier would be a gap, where the prediction turns back.
        unfit = any(abs(way) != 1 or column.levels or column.fences for column, way in pairs if way)
        if unfit or not all(obeys(member, model.directions) for member in model.members):
            raise ValueError("it does not keep to its known directions")


def _check_encoder(encoder: Encoder, columns: tuple[Column, ...]) -> None:
    check_parts("an encoder", len(encoder.fill) == len(columns))
    for feature in np.flatnonzero(encoder.transform == Transform.LOOKUP):
        place, start = encoder.column[feature], encoder.offset[feature]
        levels = len(columns[place].levels)
        is_in_table = 0 <= start <= len(encoder.table) - levels
        check_parts("a lookup", levels, encoder.fill[place] == -1, is_in_table)
