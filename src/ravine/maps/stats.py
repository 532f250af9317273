"""What a map remembers of its training: sums for each unit, never the rows themselves."""

from dataclasses import dataclass

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.encoding.columns import Column


@dataclass(frozen=True, eq=False)
class Census:
    """The training rows that each unit won."""

    hits: Ints  # for each unit
    squares: Floats  # for each unit, the sum of its rows' squared distances
    totals: Floats  # units x features, before any projection to length 1
    counts: Floats  # units x features: the hits, less the gaps
    unassigned: int  # rows with nothing to measure
    far: int  # rows beyond the fence
    quantization_error: float  # the mean distance
    worst_error: float
    topographic_error: float | None  # None without a grid

    def __post_init__(self) -> None:
        if not (
            self.totals.ndim == 2
            and self.totals.shape == self.counts.shape
            and self.hits.shape == self.squares.shape == self.totals.shape[:1]
            and self.hits.dtype.kind == "i"
            and self.hits.min() >= 0 < self.hits.max()
        ):
            raise ValueError("the parts of a map's census do not fit together")

    @property
    def rows(self) -> int:
        return int(self.hits.sum()) + self.unassigned

    @property
    def rms_error(self) -> float:
        return float(np.sqrt(self.squares.sum() / self.hits.sum()))


@dataclass(frozen=True, eq=False)
class History:
    """The errors after each epoch. A Kohonen layer's are those of its best run."""

    quantization_error: Floats
    rms_error: Floats
    worst_error: Floats
    topographic_error: Floats  # NaN without a grid
    stop: str  # a key of `ravine.training.loop.STOPS`

    def __post_init__(self) -> None:
        if any(errors.shape != (len(self),) for errors in self.errors.values()):
            raise ValueError("the parts of a map's history do not fit together")

    def __len__(self) -> int:
        return self.rms_error.size

    @property
    def errors(self) -> dict[str, Floats]:
        return {name: value for name, value in vars(self).items() if name != "stop"}


@dataclass(frozen=True, eq=False)
class Labels:
    """A column that was kept out of training, summed by unit."""

    column: Column
    counts: Ints  # units x classes; one column for a number or a date
    totals: Floats  # for each unit, the sum of a number or a date; zeros for classes
    # The next two guess each row's label from the other rows of its unit, or of its segment.
    by_unit: float  # the share guessed right; for a number, the share of its variance explained
    by_segment: float
    baseline: float  # the same with no map: the commonest class's share, or 0
    rand_index: float | None  # adjusted, between the segments and the classes

    def __post_init__(self) -> None:
        if self.totals.ndim != 1 or self.counts.shape != (
            len(self.totals),
            len(self.column.levels) or 1,
        ):
            raise ValueError("the parts of a map's labels do not fit together")

    def values(self, groups: Ints | None = None) -> Floats:
        """Each unit's commonest class or mean, or each group's; NaN where no row has a label."""
        counts, totals = self.counts, self.totals
        if groups is not None:
            counts, totals = add_by(groups, counts), add_by(groups, totals)
        sizes = counts.sum(axis=1)
        typical = counts.argmax(axis=1) if self.column.levels else totals / np.maximum(sizes, 1)
        return np.where(sizes > 0, typical, np.nan)


def add_by(groups: Ints, sums: Floats) -> Floats:
    """Sums for each unit -> sums for each group of units."""
    total = np.zeros((groups.max() + 1, *sums.shape[1:]), sums.dtype)
    np.add.at(total, groups, sums)
    return total
