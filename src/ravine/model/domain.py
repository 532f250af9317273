"""Where the training rows lay, and so whether a new row is one that the model can speak for."""

from dataclasses import dataclass

import numpy as np

from ravine.arrays import Bools, Floats
from ravine.encoding.features import Encoder
from ravine.primitives import Dense, Distances, forward

Hole = tuple[int, float, float]  # a column's place, and the ends of a stretch of it with no row


@dataclass(frozen=True, eq=False)
class Cloud:
    """The shape of the rows taken together: some centres, in a space where they lie evenly."""

    encoder: Encoder
    whitening: Floats  # features x features
    centres: Floats  # centres x features
    radius: float

    def __post_init__(self) -> None:
        size = len(self.encoder)
        if (self.whitening.shape, self.centres.shape[1:]) != ((size, size), (size,)):
            raise ValueError("the parts of the training domain do not fit together")

    def distances(self, values: Floats) -> Floats:
        """To the nearest centre. A row with a gap could lie anywhere, so it gets 0."""
        steps = Dense(self.whitening.T, np.zeros(len(self.whitening))), Distances(self.centres)
        nearest = forward([*self.encoder.steps, *steps], values).min(axis=1)
        return np.where(np.isnan(values)[:, self.encoder.column].any(axis=1), 0, nearest)


@dataclass(frozen=True, eq=False)
class Domain:
    """Each array has an entry for each column. An unseen category's code is below `low`."""

    low: Floats
    high: Floats
    gappy: Bools  # whether training met a gap there
    cloud: Cloud | None
    # None in a file of format 1, whose intervals therefore stay as they were.
    holes: tuple[Hole, ...] | None = None

    def __post_init__(self) -> None:
        if not self.low.shape == self.high.shape == self.gappy.shape or self.gappy.dtype != bool:
            raise ValueError("the parts of the training domain differ in length")
        if not all(0 <= place < len(self.low) for place, _, _ in self.holes or ()):
            raise ValueError("a hole of the training domain is in no column")

    def depths(self, values: Floats) -> Floats:
        """rows x columns: how far each value lies beyond its range, or into a hole in it."""
        depths = np.fmax(np.maximum(self.low - values, values - self.high), 0)
        for place, start, end in self.holes or ():
            inside = np.minimum(values[:, place] - start, end - values[:, place])
            depths[:, place] = np.fmax(depths[:, place], inside)
        return np.asarray(depths)

    def outside(self, values: Floats) -> Bools:
        odd = (values < self.low) | (values > self.high) | (np.isnan(values) & ~self.gappy)
        flags = np.asarray(odd.any(axis=1))
        for place, start, end in self.holes or ():
            flags |= (start < values[:, place]) & (values[:, place] < end)
        if self.cloud:
            for rows in (slice(start, start + 2048) for start in range(0, len(values), 2048)):
                flags[rows] |= self.cloud.distances(values[rows]) > self.cloud.radius
        return flags
