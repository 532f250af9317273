"""Conformal intervals that follow the local noise (Lei and others, 2018), and what widens them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from statistics import NormalDist

import numpy as np

from ravine.arrays import Bools, Floats
from ravine.encoding import Column
from ravine.errors import InputError, check_parts
from ravine.model.domain import Domain
from ravine.model.member import Member, chains_of
from ravine.model.summary import Summary
from ravine.prediction import Chains

COVERAGE = 0.9  # of an interval, by default
GAP_COVERAGE = 0.9  # at which the cost of a missing input is measured

_LENGTH = 0.1  # of a column's range: so far from the rows, they say little more of its curve
_LEAST_CURVE = 0.1  # of the target's deviation: even a straight line may bend where no row shows it


def normal_reach(coverage: float) -> float:
    """The standard deviations either way that hold this share of a normal distribution."""
    return NormalDist().inv_cdf(0.5 + coverage / 2)


@dataclass(frozen=True, eq=False)
class ErrorQuantiles:
    """Ever wider ranges of (truth - prediction) / local noise, and the coverage that each gives."""

    lower: Floats
    upper: Floats
    coverages: Floats

    def __post_init__(self) -> None:
        are_alike = self.lower.shape == self.upper.shape == self.coverages.shape
        check_parts("the intervals", self.lower.ndim == 1, are_alike)

    def at(self, coverage: float) -> tuple[float, float]:
        """The ends of the narrowest range that gives this coverage."""
        if not 0 < coverage < 1:
            raise InputError(f"The coverage lies between 0 and 1, such as 0.9, not {coverage:g}.")
        place = np.searchsorted(self.coverages, coverage - 1e-12)
        if place == len(self.coverages):
            raise InputError(
                f"A {100 * coverage:g}% interval needs at least "
                f"{ceil(coverage / (1 - coverage) - 1e-9):,} held-out rows, and the fit had fewer. "
                f"The most that this model supports is {self.coverages.max(initial=0):.4g}."
            )
        return self.lower[place], self.upper[place]


@dataclass(frozen=True, eq=False)
class Intervals:
    """A model of the noise and the errors' quantiles, which turn a prediction into a range."""

    noise: tuple[Member, ...]  # they give its logarithm, from the values and the predictions
    noise_range: Floats  # 2 x targets: the least and the greatest logarithm allowed
    quantiles: tuple[ErrorQuantiles, ...]  # for each target
    limits: Floats  # 2 x targets: what a target never falls below or rises above, or ±infinity

    def __post_init__(self) -> None:
        shapes = {(2, member.network.sizes[-1]) for member in self.noise}
        shapes |= {self.noise_range.shape, self.limits.shape}
        check_parts("the intervals", shapes == {(2, len(self.quantiles))})

    @property
    def most_coverage(self) -> float:
        return float(min(each.coverages.max(initial=0) for each in self.quantiles))

    @cached_property
    def _chains(self) -> Chains:
        return chains_of(self.noise)

    def around(
        self,
        values: Floats,
        predicted: Floats,
        coverage: float,
        outside: Bools,
        stretch: Floats | float = 1.0,
    ) -> Floats:
        """The intervals' lower and upper ends, 2 x rows x targets. `outside` flags the rows."""
        ratios = np.transpose([each.at(coverage) for each in self.quantiles])
        inputs = np.hstack([values, predicted])
        logs = self._chains.total(inputs) if self.noise else np.zeros_like(predicted)
        noise = np.exp(logs.clip(*self.noise_range))
        ends = predicted + stretch * ratios[:, None] * noise
        kept = ends.clip(*self.limits)
        # Before format 3 a prediction could clear a ceiling such as 100, and its interval with it.
        cleared = outside[:, None] & (kept[0] == kept[1]) & (kept[0] != 0)
        return np.asarray(np.where(cleared, ends, kept))

    def at_least(self, ends: Floats, predicted: Floats, reach: Floats) -> Floats:
        """The `ends`, moved out to `predicted` ± `reach` as far as the limits that they obey."""
        lower, upper = ends
        low = np.where(lower < self.limits[0], -np.inf, self.limits[0])
        high = np.where(upper > self.limits[1], np.inf, self.limits[1])
        lower = np.minimum(lower, (predicted - reach).clip(low, high))
        upper = np.maximum(upper, (predicted + reach).clip(low, high))
        return np.array([lower, upper])


@dataclass(frozen=True, eq=False)
class Widening:
    """Intervals from held-out subjects or later rows, and the rule for which rows get them."""

    intervals: Intervals
    places: tuple[int, ...]  # of the inputs that name the subject or tell the time, if any do
    # For a time, which is the sum of those inputs' values, each times its length.
    lengths: tuple[float, ...] = ()
    span: tuple[float, float] = (0.0, 0.0)  # the first and the last of the fit
    horizon: float = 1.0  # how far ahead the errors were measured
    gaps: tuple[tuple[float, float], ...] = ()  # long stretches within the span that had no row

    def __post_init__(self) -> None:
        check_parts("a widening", len(self.lengths) in (0, len(self.places)), self.horizon > 0)

    def widened(
        self, ends: Floats, values: Floats, predicted: Floats, coverage: float, outside: Bools
    ) -> Floats:
        """The `ends` of the rows' usual intervals, moved out where a row is new."""
        stretch = self._stretch(values)[:, None]
        if not stretch.any():
            return ends
        lower, upper = self.intervals.around(values, predicted, coverage, outside, stretch)
        wide = np.array([np.minimum(ends[0], lower), np.maximum(ends[1], upper)])
        return np.where(stretch > 0, wide, ends)

    def _stretch(self, values: Floats) -> Floats:
        """For each row, a factor on the width: 0 if its subject or its time is a known one."""
        cells = values[:, list(self.places)]
        if not self.places:  # the model cannot tell, so every row counts as new
            return np.ones(len(values))
        if not self.lengths:
            return np.where(cells[:, 0] >= 0, 0.0, 1.0)
        times = cells @ self.lengths
        beyond = np.maximum(self.span[0] - times, times - self.span[1]) / self.horizon
        is_known = beyond <= 0
        for start, end in self.gaps:
            is_known &= (times <= start) | (times >= end)
        # Past the horizon it grows as a random walk does.
        return np.where(is_known, 0, np.sqrt(np.fmax(beyond, 1)))


@dataclass(frozen=True)
class Uncertainty:
    """The terms of a model's uncertainty that are the same for every row."""

    # For each target.
    unit: Floats  # its standard deviation, in which the variances are given so that none underflows
    sampling: Floats  # the variance that any fit of so many rows leaves
    unseen: Floats  # the variance far from the rows
    # For each column.
    shares: Floats  # how much it counts in being far from the rows
    lengths: Floats  # how far that is

    @classmethod
    def of(
        cls, columns: Sequence[Column], domain: Domain, summary: Summary, exempt: list[int]
    ) -> "Uncertainty":
        """The terms of a fit. New values of the `exempt` columns do not count as far."""
        measures = summary.validation or summary.training
        deviations = np.array(summary.guess.rms, float)
        unit = np.where(deviations > 0, deviations, 1)
        noise = np.nan_to_num(np.array(measures.rms, float)) / unit
        overall = summary.guess.error or 1
        rises = np.maximum(summary.importance or np.full(len(columns), overall), 0) / overall
        variances = rises * (rises + 2 * measures.error / overall)  # that each input accounts for
        # A later date is as usual as a date gets, so only numbers can be far.
        counted = np.array([column.kind == "number" for column in columns])
        counted[exempt] = False
        return cls(
            unit,
            sampling=noise**2 * min(1, (len(columns) + 1) / summary.rows),
            # Far from the rows, the true curve and the model's each go their own way: hence twice.
            unseen=np.where(deviations > 0, 2 * _curved_share(summary), 0),
            shares=np.where(counted, variances, 0) / (variances.sum() or 1),
            lengths=_LENGTH * np.maximum(domain.high - domain.low, 1e-300),
        )

    def std(self, domain: Domain, values: Floats, shares: Floats, offsets: Floats) -> Floats:
        """The standard deviation of each prediction, rows x targets.

        Three variances add up: the members' disagreement, that of any fit of so many rows, and what
        the target could do unseen between the row and the training domain. `offsets` holds each
        member's score less the prediction, rows x members x targets, and `shares` weighs those.
        """
        disagreement = np.einsum("m,rmt->rt", shares / shares.sum(), (offsets / self.unit) ** 2)
        unseen = self.unseen * self._remoteness(domain, values)[:, None]
        return np.asarray(self.unit * np.sqrt(disagreement + self.sampling + unseen))

    def _remoteness(self, domain: Domain, values: Floats) -> Floats:
        """For each row, 0 within the domain, rising to 1 far from it along inputs that matter."""
        depths = np.minimum(domain.depths(values), 20 * self.lengths) / self.lengths
        along = np.tanh(depths) ** 2 @ self.shares
        if not domain.cloud or not domain.cloud.radius:
            return np.asarray(along)
        beyond = np.maximum(domain.cloud.distances(values) / domain.cloud.radius - 1, 0)
        return np.asarray(np.maximum(along, np.tanh(beyond / 2) ** 2 * self.shares.sum()))


def _curved_share(summary: Summary) -> float:
    """The share of the target's variance that the model explains and a linear one does not."""
    error = (summary.validation or summary.training).error
    deviation = summary.guess.error or 1
    linear = [each.error for each in summary.candidates if each.linear and each.error is not None]
    share = (min(linear, default=deviation) / deviation) ** 2 - (error / deviation) ** 2
    return float(np.clip(share, _LEAST_CURVE**2, 1))
