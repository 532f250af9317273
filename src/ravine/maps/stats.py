"""The sums for each unit, by which a map learns, and which it keeps in place of its rows."""

import math
from dataclasses import dataclass

import numpy as np

from ravine.arrays import Floats, Ints

ERRORS = "quantization_error", "rms_error", "worst_error", "topographic_error"  # of each epoch


@dataclass(frozen=True, eq=False)
class UnitStats:
    """Rows added up by their nearest unit. Those of different rows add with +."""

    sums: Floats  # units x features, leaving out the gaps
    counts: Floats  # units x features: the hits, less the gaps
    hits: Ints  # for each unit, the rows that it won
    squares: Floats  # for each unit, the sum of its rows' squared distances
    distances: float  # their sum over all rows
    misses: float  # rows whose two nearest units are not neighbours
    worst: float  # the largest distance

    def __add__(self, other: "UnitStats") -> "UnitStats":
        added = {name: own + getattr(other, name) for name, own in vars(self).items()}
        added["worst"] = max(self.worst, other.worst)
        return UnitStats(**added)

    @property
    def rows(self) -> int:
        return int(self.hits.sum())

    @property
    def loss(self) -> float:
        return float(self.squares.sum())

    @property
    def rms(self) -> float:
        return math.sqrt(self.loss / self.rows)

    @property
    def errors(self) -> tuple[float, float, float, float]:
        """The measures that `ERRORS` names."""
        return self.distances / self.rows, self.rms, self.worst, self.misses / self.rows

    def by_size(self, segments: Ints) -> Ints:
        """The units' segments, numbered from the one with most rows."""
        return np.argsort(np.argsort(-add_by(segments, self.hits), kind="stable"))[segments]


def add_by(groups: Ints, sums: Floats, size: int = 0) -> Floats:
    """The total of `sums` in each group, for at least `size` groups."""
    total = np.zeros((max(size, groups.max() + 1), *sums.shape[1:]), sums.dtype)
    np.add.at(total, groups, sums)
    return total
