"""Which rows are held out: stratified, by group, or forward in time."""

from dataclasses import dataclass

import numpy as np

from ravine.arrays import Ints
from ravine.data.examples import Examples
from ravine.errors import InputError

TINY = 20  # with fewer rows, none can be spared from the final networks


@dataclass(frozen=True)
class SplitPlan:
    """How the rows are split and weighed. A model keeps it, so that a resumed fit does the same."""

    seed: int
    folds: int  # 0 holds out nothing
    share: float | None = None  # if given, every fold holds out the same rows: this share of them
    refits: int = 0  # if any, the folds only choose and score, and so many networks take all rows
    solo: bool = False  # one candidate is chosen, and none blended
    parts: tuple[int, ...] = ()  # rows in the first table, and in each addition to it
    fingerprint: str = ""  # one hash of all those rows
    # The columns that played these parts, if they had names.
    weight: str | None = None
    group: str | None = None
    order: str | None = None
    given: bool = False  # the held-out rows were a table of their own, and all others were learned
    class_weights: dict[str, float] | str | None = None  # by label, or "balanced"
    weighed: tuple[int, float] = (0, 0.0)  # the rows that were ever learned, and their total weight


@dataclass(frozen=True)
class Fold:
    """The rows that one network trains on, and those that it is scored on."""

    train: Ints
    held: Ints


def is_truth_table(examples: Examples) -> bool:
    """Whether the rows give a two-valued function for all inputs, so that none is left to guess."""
    values, rows = examples.values, len(examples)
    if not 2 <= values.shape[1] <= 10 or not 1 <= rows / 2 ** values.shape[1] < 4:
        return False
    both = np.hstack([values, examples.truth])
    return all(len(np.unique(cells)) == 2 for cells in both.T) and (
        len(np.unique(values, axis=0)) == len(np.unique(both, axis=0)) == 2 ** values.shape[1]
    )


def make_folds(examples: Examples, split: SplitPlan) -> list[Fold]:
    """Folds that hold out nothing are left out, so a small table may get fewer than it asked."""
    rows = np.arange(len(examples))
    if examples.given:
        return [Fold(rows[: -examples.given], rows[-examples.given :])] * split.folds
    if not split.folds:
        return []
    if examples.order is not None:
        return _forward(examples, split)
    parts = np.split(rows, np.cumsum(split.parts or [len(rows)])[:-1])
    dealt = np.concatenate(
        [_deal(examples, part, split, number) for number, part in enumerate(parts)]
    )
    numbers = [0] * split.folds if split.share else range(split.folds)
    folds = [Fold(rows[dealt != number], rows[dealt == number]) for number in numbers]
    return [fold for fold in folds if len(fold.held) and len(fold.train)]


def _deal(examples: Examples, rows: Ints, split: SplitPlan, part: int) -> Ints:
    """Each row's fold, or -1 if it is never held out. Every fold gets the targets' whole range."""
    random = np.random.default_rng((split.seed, part))
    groups = rows if examples.groups is None else examples.groups[rows]
    _, first, unit_of = np.unique(groups, return_index=True, return_inverse=True)
    if examples.groups is not None and len(first) < 2:
        raise InputError("All the rows are in one group, so none can be held out.")
    keys, units = examples.truth[rows[first], 0], len(first)
    ranked = np.lexsort((random.random(units), keys))
    dealt = np.full(units, -1)
    if examples.classes:  # a class with one row would be unlearnable where that row is held out
        alone = np.bincount(examples.codes[rows])[keys.astype(int)] == 1
        ranked = ranked[~alone[ranked]]
    if split.share:
        ranked = ranked[np.bincount(unit_of)[ranked] <= len(rows) / 2]  # not the bulk of the rows
        held = int(np.clip(round(split.share * len(ranked)), 1, max(len(ranked) - 1, 1)))
        jitter = random.random(1 if examples.classes else held)
        places = ((np.arange(held) + jitter) * len(ranked) / held).astype(int)
        dealt[ranked[places[places < len(ranked)]]] = 0
    else:
        hands = np.tile(np.arange(split.folds), (-(-len(ranked) // split.folds), 1))
        hands = hands if examples.classes else random.permuted(hands, axis=1)
        dealt[ranked] = hands.ravel()[: len(ranked)]
    return dealt[unit_of]


def _forward(examples: Examples, split: SplitPlan) -> list[Fold]:
    """Each fold trains on all rows before a time and holds out the next, the latest first."""
    order, rows = np.asarray(examples.order), np.arange(len(examples))
    shares = [1 - split.share] if split.share else np.linspace(0.5, 1, split.folds + 1)[:-1]
    times = np.sort(order)
    if times[0] == times[-1]:
        raise InputError("All the rows have the same time, so none comes later than another.")
    cuts = times[(np.array(shares) * len(times)).astype(int)].clip(times[times > times[0]][0])
    starts = np.unique(cuts)
    folds = [
        Fold(rows[order < start], rows[(order >= start) & (order < end)])
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
    ]
    return folds * split.folds if split.share else folds[::-1]
