"""Where the training rows lay, and so whether a new row is one that the model can speak for."""

from dataclasses import dataclass

import numpy as np

from ravine.arrays import Bools, Floats
from ravine.encoding.features import Encoder
from ravine.primitives import Dense, Distances, forward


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

    def __post_init__(self) -> None:
        if not self.low.shape == self.high.shape == self.gappy.shape or self.gappy.dtype != bool:
            raise ValueError("the parts of the training domain differ in length")

    def outside(self, values: Floats) -> Bools:
        odd = (values < self.low) | (values > self.high) | (np.isnan(values) & ~self.gappy)
        flags = np.asarray(odd.any(axis=1))
        if self.cloud:
            for rows in (slice(start, start + 2048) for start in range(0, len(values), 2048)):
                flags[rows] |= self.cloud.distances(values[rows]) > self.cloud.radius
        return flags
