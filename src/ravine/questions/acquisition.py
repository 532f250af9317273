"""Choosing runs by expected improvement (Jones and others, 1998), or where least is known.

With several objectives, the improvement is that of the hypervolume (Emmerich and others, 2006).
It is multiplied by the chance of meeting every limit.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr, stdtrit

from ravine.arrays import Floats, Ints
from ravine.data import thinned
from ravine.encoding.outputs import Decoder, learn_decoder
from ravine.errors import InputError
from ravine.fitting.smooth.process import Priors, Process, fit_process, inverse_factor
from ravine.questions.evolution import evolve, row_keys
from ravine.questions.request import Objective
from ravine.questions.space import SearchSpace

# Shorter scales and surer priors than a fit's, since a search that trusts a trend stops looking.
_PRIORS = Priors(scale=(1.85, 0.8), part=(-1, 1), warp=(0, 0.3), noise=(-5.5, 3))
_MOST_FITTED, _STEPS = 150, 40  # runs that choose the process's settings, and steps in that
# A logarithm from the best result keeps the worst from hiding the rest, and one from the worst
# turns a narrow peak into a hill. Either is straight over this share of the results' range.
_STRAIGHT = 0.1
_PRICE_OF_LOGARITHM = 1.0  # in log evidence, since noise can mimic a gain
_WIDER = 1.75  # than the process's own deviation, so that the results of chosen runs fall as stated
_LEAST_SCALE = 4.5  # when exploring, no input is trusted to be straight or idle for half its range

_STARTS, _GENERATIONS = 2000, 20
_BEST_GUESS = 0.1  # of the uncertainty, which the first run of a batch heeds
_LEADERS = 5  # the best runs, near which a quarter of the search starts
_APART = 0.02  # of some input's range, between the runs of a batch
_MOST_IN_FRONT = 24  # runs, since the cells between them grow as its square
_BEYOND = 0.1  # of the front's extent: how far beyond it the hypervolume is counted


class PointEncoder:
    """Settings as points within ±½, with a feature for each number and for each category."""

    def __init__(self, values: Floats, space: SearchSpace) -> None:
        if not space.span.any():
            raise InputError("No input is free to vary. Give one a range.")
        levels = [range(len(each.levels)) or [np.nan] for each in space.columns]
        self.column: Ints = np.repeat(np.arange(len(levels)), list(map(len, levels)))
        self._space, self._level = space, np.concatenate(levels)  # NaN for a number
        both = space.warp(np.vstack([values, space.low, space.high]))[:, self.column]
        self._low = np.nanmin(both, axis=0)
        self._span = np.nanmax(both, axis=0) - self._low

    def __call__(self, values: Floats) -> Floats:
        """Return the points. A gap lies in the middle, or in no category."""
        cells = self._space.warp(values)[:, self.column]
        shares = np.nan_to_num((cells - self._low) / np.where(self._span, self._span, 1), nan=0.5)
        points = np.where(np.isnan(self._level), shares, (cells == self._level) / 2**0.5)
        return np.asarray(points - 0.5)


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A Gaussian process of one result's scaled cost, which is low where `sign` times it is."""

    features: PointEncoder
    sign: int
    origin: float  # of the scale, in costs
    scale: Decoder
    process: Process
    points: Floats
    costs: Floats  # scaled
    noises: Floats
    stated: "Surrogate | None" = None  # that gives the forecasts, if this one does not

    @classmethod
    def fit(cls, features: PointEncoder, values: Floats, results: Floats, sign: int) -> "Surrogate":
        """Fit the runs that have a result. With a `sign` of 0, all results matter alike."""
        done = ~np.isnan(results)
        points, costs = features(values[done]), (sign or 1) * results[done]
        some = thinned(np.argsort(costs, kind="stable"), _MOST_FITTED)

        def fitted(origin: float, width: float) -> tuple[float, Surrogate]:
            """Return the evidence in the result's own units, and the model on that scale."""
            shifted = costs[:, None] - origin
            scale = learn_decoder(shifted, np.array([width]))
            scaled, alike = scale.ideal(shifted), np.ones(len(costs))
            data = points[some], scaled[some], alike[some]
            process = fit_process("matern", *data, _STEPS, priors=_PRIORS)
            process = replace(process, signal=process.signal or 1)  # equal results show none
            units = scale.spread * (np.hypot(width, shifted) if width else alike)
            price = np.log(units[some]).sum() + (_PRICE_OF_LOGARITHM if width else 0)
            runs = points, scaled[:, 0], process.noise * alike
            model = cls(features, sign or 1, origin, scale, process, *runs)
            return process.log_evidence - price, model

        fits = [fitted(costs.min(), 0)]
        if sign:
            fits += [fitted(end, _STRAIGHT * np.ptp(costs)) for end in (costs.min(), costs.max())]
        # A logarithm from the worst would state a yield of 90 as "up to 200", so it only steers.
        best, stated = (max(own, key=lambda each: each[0])[1] for own in (fits, fits[:2]))
        return replace(best, stated=stated)

    def scaled(self, results: Floats) -> Floats:
        return self.scale.ideal(self.sign * results - self.origin)

    def predict(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation of the scaled cost, without the noise."""
        known, factor, prior = self._posterior
        new = self.process.warped(self.features(values))[0]
        explained = factor @ self.process.covariance(known, new)[0]
        variance = (prior - np.einsum("ij,ij->j", explained, explained)).clip(1e-14)
        return factor @ self.costs @ explained, np.sqrt(self.process.signal * variance)

    def believing(self, values: Floats) -> Self:
        """Return the model as if those runs had gone as predicted (Ginsbourger et al., 2010)."""
        points = np.vstack([self.points, self.features(values)])
        costs = np.append(self.costs, self.predict(values)[0])
        noises = np.append(self.noises, np.full(len(values), 1e-6))
        return replace(self, points=points, costs=costs, noises=noises)

    def exploring(self) -> Self:
        scales = np.maximum(self.process.scales, _LEAST_SCALE)
        return replace(self, process=replace(self.process, scales=scales))

    def forecast(self, values: Floats, coverage: float) -> Floats:
        """Return the likely result of each run and the ends of its interval, as 3 x rows."""
        mean, std = self.predict(values)
        # Student's t allows for the settings having been chosen on these same few runs.
        freedom = max(len(self.points) - self.features.column.max() - 2, 2)
        std = np.sqrt((_WIDER * std) ** 2 + self.process.signal * self.process.noise)
        reach = stdtrit(freedom, 0.5 + coverage / 2) * std
        scaled = mean + self.sign * np.outer([0, -1, 1], reach)
        return self.sign * (self.origin + self.scale.decode(scaled.reshape(-1, 1)).reshape(3, -1))

    @cached_property
    def _posterior(self) -> tuple[Floats, Floats, float]:
        """The warped runs, their covariance's inverse factor, and the variance before any run."""
        known = self.process.warped(self.points)[0]
        covariance = self.process.covariance(known, known)[0]
        return known, inverse_factor(covariance, self.noises), covariance.diagonal().max()


@dataclass(frozen=True, eq=False)
class Planner:
    """A chooser of the runs to follow those that were `made`. With no objectives, it explores."""

    space: SearchSpace
    made: Floats
    surrogates: list[Surrogate]
    limits: Floats  # 2 x surrogates, of the results
    objectives: list[Objective]

    def batch(self, count: int, pending: Floats, random: np.random.Generator) -> Floats:
        """Choose runs, each as if the pending and earlier ones had gone as predicted."""
        chosen, anywhere = pending, self.space.sample(_STARTS, random)
        surrogates = list(self.surrogates)
        if not self.objectives:
            for at in np.flatnonzero(np.isinf(self.limits).all(axis=0)):
                surrogates[at] = surrogates[at].exploring()
        for _ in range(count):
            known = self.space.values(chosen)
            believer = replace(self, surrogates=[each.believing(known) for each in surrogates])
            leaders, front, reference = believer._standing(np.vstack([self.made, known]))
            start = np.vstack([self._near(leaders, anywhere, random), anywhere])
            # The rest of a batch explores, so its first run may go where the best is expected.
            daring = _BEST_GUESS if count > 1 and not len(chosen) else 1
            measure = partial(believer._measure, front, reference, chosen, daring)
            point, facts = evolve(self.space, start, measure, _GENERATIONS, random)
            if facts[0, 0] and len(chosen) > len(pending):
                break
            chosen = np.vstack([chosen, point])
        return chosen[len(pending) :]

    def _predict(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the objectives' mean costs and deviations, and the log chance of the limits."""
        predictions = [each.predict(values) for each in self.surrogates]
        log_chance = np.zeros(len(values))
        for at in np.flatnonzero(np.isfinite(self.limits).any(axis=0)).tolist():
            mean, std = predictions[at]
            low, high = np.sort(self.surrogates[at].scaled(self.limits[:, at]))
            log_chance += log_ndtr((high - mean) / std) + log_ndtr((mean - low) / std)
        means, stds = np.zeros((2, len(values), len(self.objectives)))
        for at, objective in enumerate(self.objectives):
            inputs, outputs = np.split(objective.weights[:-1], [values.shape[1]])
            if outputs.any():
                means[:, at], stds[:, at] = predictions[outputs.argmax()]
            else:  # a formula is known exactly
                unit = np.abs(inputs) @ (self.space.high - self.space.low) / 4 or 1
                means[:, at] = objective.sign * np.nan_to_num(values) @ inputs / unit
                stds[:, at] = 1e-3
        if not self.objectives:
            stds = np.column_stack([std for _, std in predictions])
        return means, stds, log_chance

    def _standing(self, runs: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the best runs, the costs of those that none beats, and the worst that counts."""
        costs, _, log_chance = self._predict(runs)
        is_allowed = log_chance >= np.log(0.5)
        beaten_by = times_beaten(costs, costs[is_allowed])
        front = np.unique(costs[is_allowed & (beaten_by == 0)], axis=0)
        front = front[thinned(np.arange(len(front)), _MOST_IN_FRONT)]
        worst = front if len(front) > 1 else costs
        reference = worst.max(axis=0) + _BEYOND * np.ptp(worst, axis=0).clip(1)
        order = np.lexsort([beaten_by, np.where(is_allowed, 0, -log_chance)])
        return runs[order[: max(_LEADERS, len(front))]], front, reference

    def _near(self, leaders: Floats, anywhere: Floats, random: np.random.Generator) -> Floats:
        near = self.space.warp(random.choice(leaders, _STARTS // 4))
        far = self.space.warp(random.choice(anywhere, len(near)))
        share = random.random((len(near), 1)) ** 2
        share = np.where(self.space.is_category, random.random(near.shape) < share, share)
        between = np.where(np.isnan(near), far, near + share * (far - near))
        return self.space.snap(self.space.unwarp(between))

    def _measure(
        self, front: Floats, reference: Floats, chosen: Floats, daring: float, points: Floats
    ) -> Floats:
        """Return whether each is next to a chosen run, whether it was made, and its cost."""
        values = self.space.values(points)
        means, stds, log_chance = self._predict(values)
        crowded = np.zeros(len(points), bool)
        for run in chosen:
            crowded |= self.space.apart(points, run).max(axis=1) < _APART
        # A step back from an end of a range does not make a run there a new one.
        keys = row_keys(values), row_keys(self.space.to_ends(values, _APART))
        repeats = np.isin(keys, row_keys(self.made)).any(axis=0)
        if self.objectives:
            worth = log_hypervolume_gain(means, daring * stds, front, reference)
        else:
            worth = np.log(stds).mean(axis=1)
        return np.column_stack([crowded, repeats, -worth - log_chance])


def times_beaten(costs: Floats, rivals: Floats) -> Ints:
    """Count, for each row of costs, the rivals that are better in one and worse in none."""
    beats = (rivals[:, None] <= costs).all(axis=2) & (rivals[:, None] < costs).any(axis=2)
    return np.asarray(beats.sum(axis=0))


def log_hypervolume_gain(means: Floats, stds: Floats, front: Floats, reference: Floats) -> Floats:
    """Return the log of the volume that each point is expected to add to what `front` beats.

    The costs are points x objectives. With one objective, this is the expected improvement.
    """
    # What the front does not beat is a grid over all objectives but the last, with a ceiling.
    edges = [np.unique(np.append(front[:, at], end)) for at, end in enumerate(reference[:-1])]
    ceilings = np.full([len(each) for each in edges], reference[-1])
    for point in front:
        starts = map(partial(np.searchsorted, side="right"), edges, point)
        cells = tuple(slice(start, None) for start in starts)
        ceilings[cells] = np.minimum(ceilings[cells], point[-1])
    heights, which = np.unique(ceilings.ravel(), return_inverse=True)
    logs = log_improvement(means[:, -1:], stds[:, -1:], heights)[:, which]
    places = np.indices(ceilings.shape).reshape(len(edges), ceilings.size)
    for at, each in enumerate(edges):
        below = log_improvement(means[:, [at]], stds[:, [at]], each)
        share = -np.expm1(-np.diff(below, prepend=-np.inf))  # of that, within the cell
        logs += (below + np.log(share.clip(1e-300)))[:, places[at]]
    most = logs.max(axis=1)
    return np.asarray(most + np.log(np.exp(logs - most[:, None]).sum(axis=1)))


def log_improvement(mean: Floats, std: Floats, best: Floats | float) -> Floats:
    """Return the log of the expected fall below `best`, in order even where that underflows."""
    z = ((best - mean) / std).clip(-1e6)
    above, below = z.clip(0), z.clip(max=0)
    likely = np.log(above * ndtr(above) + np.exp(-(above**2) / 2) / np.sqrt(2 * np.pi))
    rest = (1 / np.sqrt(2 * np.pi) + below * erfcx(-below / np.sqrt(2)) / 2).clip(1e-300)
    return np.asarray(np.log(std) + np.where(z > 0, likely, np.log(rest) - below**2 / 2))
