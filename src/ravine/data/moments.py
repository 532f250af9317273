"""Means, spreads and extremes that add up over partitions."""

from dataclasses import dataclass

import numpy as np

from ravine.arrays import Floats


@dataclass(frozen=True)
class Moments:
    """An entry for each column, leaving out its gaps. Those of different rows add with +."""

    rows: int
    weight: Floats
    mean: Floats
    scatter: Floats  # the sum of squares about the mean
    low: Floats
    high: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> "Moments":
        low, high = (each.reduce(values, initial=np.nan) for each in (np.fmin, np.fmax))
        gaps, weights = np.isnan(values), np.ones(len(values)) if weights is None else weights
        weight = weights @ ~gaps if gaps.any() else np.full(len(low), weights.sum())
        centred = values - np.nan_to_num(low)
        centred[gaps] = 0
        shift = weights @ centred / np.where(weight, weight, 1)
        centred -= shift
        centred[gaps] = 0
        scatter = weights @ np.square(centred, out=centred)
        return cls(len(values), weight, np.nan_to_num(low) + shift, scatter, low, high)

    def __add__(self, other: "Moments") -> "Moments":
        """After Chan, Golub and LeVeque (1979), which keeps the digits of a small spread."""
        weight, apart = self.weight + other.weight, other.mean - self.mean
        share = other.weight / np.where(weight, weight, 1)
        return Moments(
            self.rows + other.rows,
            weight,
            self.mean + share * apart,
            self.scatter + other.scatter + self.weight * share * apart**2,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
        )

    @property
    def spread(self) -> Floats:
        return np.asarray(np.sqrt(self.scatter / np.where(self.weight, self.weight, 1)))
