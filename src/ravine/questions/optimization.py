"""The settings that best meet a request, where the training rows vouch for the model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ravine.arrays import Floats, Ints
from ravine.encoding import Column
from ravine.errors import InputError
from ravine.model import Domain, Model
from ravine.model.intervals import COVERAGE
from ravine.model.region import Region
from ravine.questions.acquisition import times_beaten
from ravine.questions.evolution import evolve
from ravine.questions.learning import findings, learned_space, narrowed
from ravine.questions.request import Goals, Request, check_count
from ravine.questions.space import SearchSpace
from ravine.questions.uncertainty import Uncertainty
from ravine.tables import cell_text, several
from ravine.threads import one_blas_thread

_ANSWERS, _TRADE_OFFS = 3, 7  # by default
_STARTS, _GENERATIONS = 2000, 50
_FEWEST_SOUGHT = 3  # answers: the others guard the first against a lesser peak
_DISTINCT = 0.15  # of the range of the input that matters most: how far apart answers are sought
_SAME = 0.01  # of that range, or of an objective's deviation: two answers so near are one
_OF_STD, _OF_AIM = 0.01, 0.05  # an aim is met within both of these shares
_PRICE_OF_BLANK = 0.1  # in deviations, so that an input that hardly matters gets a value
_DRAWS, _LAST_DRAWS = 32, 2000  # of the wandering inputs: in the search, and for the stated share
_SAFE = 0.95  # the share of results within the limits, beyond which the objectives decide
# The columns of a setting's facts: three faults, the gravest first, and then its costs.
_OUTSIDE, _MISS, _RISK, _COSTS = 0, 1, 2, 3


@dataclass(frozen=True)
class Proposals:
    """Settings, then the columns that `predict` adds. If not `met`, they are the nearest miss."""

    table: pd.DataFrame
    met: bool
    notices: list[str]


def optimize(
    model: Model, request: Request, count: Any = None, coverage: float | None = None
) -> Proposals:
    if not (model.summary and model.domain):
        raise InputError("An imported network holds no record of where its rows lay.")
    goals = _goals(model, request)
    is_trade_off = len(goals.objectives) > 1
    if count is None:
        count = _TRADE_OFFS if is_trade_off else _ANSWERS
    check_count(count)
    if coverage is None and model.intervals and model.intervals.most_coverage >= COVERAGE:
        coverage = COVERAGE
    with one_blas_thread():
        judge, random = _Judge(model, model.domain, goals, count), np.random.default_rng(0)
        space = judge.space
        start = judge.uncertainty.starts(space, _STARTS, random)
        model.tabulate(space.frame(start[:1]), coverage)  # to refuse a bad coverage at once
        rank = judge.trade_offs if is_trade_off else judge.alternatives
        points, facts = evolve(space, start, judge.measure, _GENERATIONS, random, rank)
    kept = judge.worth_giving(points, facts)
    points = points[kept[:count] or [0]]
    settings = space.frame(points)
    added = model.tabulate(settings, coverage).assign(**goals.formula_columns(points))
    if goals.tolerances.any() and np.isfinite(goals.limits).any():
        added["share_within_limits"] = judge.wandering(points, _LAST_DRAWS)[2].round(3)
    notices = [str(notice) for notice in model.notices if notice.kind == "no_gain"]
    notices += findings(space, judge.learned.constraints, judge.rows)
    if not kept:
        notices.append(judge.why_missed(points))
    return Proposals(pd.concat([settings, added], axis="columns"), bool(kept), notices)


def _goals(model: Model, request: Request) -> Goals:
    """Read the request. A class stands for its probability, unless an input has the same name."""

    def renamed(name: Any) -> Any:
        if model.classes and name == model.targets[0].name:
            advice = f"Name one of them, such as {model.classes[-1]!r}."
            raise InputError(f"{name!r} holds classes. {advice}")
        is_class = cell_text(name) in model.classes and name not in model.offered
        return f"probability_{cell_text(name)}" if is_class else name

    signed = request.maximize, request.minimize
    maximize, minimize = (list(map(renamed, several(each))) for each in signed)
    for key, each in vars(request).items():
        if isinstance(each, Mapping):
            request = replace(request, **{key: {renamed(name): each[name] for name in each}})
    outputs = [Column(f"probability_{name}", "number") for name in model.classes] or model.targets
    request = replace(request, maximize=maximize, minimize=minimize)
    goals = Goals(request, model.columns, outputs, model.offered)
    low, high = goals.limits
    goals.aims = np.where(low == high, low, goals.aims)
    is_limited = np.isfinite(goals.limits).any()
    is_aimed = np.isfinite(goals.aims).any() or (is_limited and goals.tolerances.any())
    if not (goals.objectives or is_aimed):
        raise InputError("Say what is wanted: a name to maximize or to minimize, or an aim.")
    if not (is_aimed or is_limited or goals.signs.any()):
        name = outputs[0].name
        raise InputError(f"Nothing is asked of {name!r}, so the model has no say. Give it a range.")
    asked = np.append(goals.limits, goals.aims)
    if model.classes and (np.abs(asked[np.isfinite(asked)] - 0.5) > 0.5).any():
        raise InputError("A class's probability lies between 0 and 1, such as 0.8.")
    return goals


def _spaces(model: Model, domain: Domain, region: Region, goals: Goals) -> list[SearchSpace]:
    """Return the space of the training rows, and that of the search."""
    ends = domain.extremes
    if ends is None:  # format 1 kept only the flags' limits, at least 2% of the range further out
        is_number = [not column.levels for column in model.columns]
        margin = np.where(is_number, (domain.high - domain.low) * 0.02 / 1.04, 0)
        ends = np.array([domain.low + margin, domain.high - margin])
    learned = learned_space(model.columns, ends, domain.whole, region)
    # Between two values the model knows nothing, unless they are the coded ends of a design.
    for place in domain.two_valued:
        if learned.whole[place] or ends[:, place].tolist() != [-1, 1]:
            learned.levels[place] = np.unique(ends[:, place])
    space = narrowed(learned, goals, region.rows)
    is_named = np.any([each.weights[: goals.width] for each in goals.objectives], axis=0)
    is_named = is_named | space.polytope.involved
    low, levels = space.low.copy(), dict(space.levels)
    blanks = {*region.usual_gaps} - {*goals.fixed, *goals.ranges, *np.flatnonzero(is_named)}
    for place in blanks:  # the range goes on downwards, where it stands for a gap
        below = space.unwarp(space.warp(space.low) - (space.span / 5).clip(1e-9))[place]
        low[place] = np.floor(below) if space.whole[place] else below
        if place in levels:
            levels[place] = np.append(low[place], levels[place])
    blank_below = {place: space.low[place] for place in blanks}
    for place in region.usual_gaps:  # a part of a mixture is left blank where there is none of it
        if region.sums[:, place].any():
            blank_below[place] = np.finfo(float).tiny
    return [learned, replace(space, low=low, levels=levels, blank_below=blank_below)]


class _Judge:
    """Measures settings, and ranks them.

    A setting's faults are how far it lies outside training, how far it misses the limits, and
    the risk that it might.
    """

    def __init__(self, model: Model, domain: Domain, goals: Goals, count: int) -> None:
        assert model.summary
        self.model, self.goals, self.count = model, goals, count
        region = domain.region or Region.unknown(goals.width)
        self.learned, self.space = _spaces(model, domain, region, goals)
        self.rows = region.rows
        outputs, errors = len(goals.aims), model.summary.validation
        std = np.full(outputs, 0.25) if model.classes else np.array(model.summary.guess.rms, float)
        self.std = np.where(std > 0, std, 1)
        rms = errors.rms if errors and not model.classes else np.zeros(outputs)
        self.noise = np.nan_to_num(np.array(rms, float))
        self.uncertainty = Uncertainty.of(model, domain, self.std, self.learned, self.space)
        sizes = np.where(goals.aims == 0, np.inf, np.abs(goals.aims))
        reach = np.outer([-1, 1], np.minimum(_OF_STD * self.std, _OF_AIM * sizes))
        self.limits = np.where(np.isnan(goals.aims), goals.limits, goals.aims + reach)
        rises = np.maximum(model.summary.importance, 0)
        rises = rises if rises.any() else np.ones(goals.width)
        # An answer is not different for being worse in an objective, or for an idle input.
        is_objective = [c.name in (o.name for o in goals.objectives) for c in model.columns]
        rises = np.where((self.space.span > 0) & ~np.array(is_objective), rises, 0)
        self.weights = np.sqrt(rises / (rises.max() or 1))

    def measure(self, points: Floats) -> Floats:
        goals, values = self.goals, self.space.values(points)
        low, high = self.limits
        predicted, uncertainty, outside = self.uncertainty.forecast(values)
        beyond = np.maximum(low - predicted, predicted - high)
        margin = np.where(np.isnan(goals.aims), np.minimum(uncertainty, (high - low) / 4), 0)
        miss, risk = ((each.clip(0) / self.std).sum(axis=1) for each in (beyond, beyond + margin))
        penalty = _PRICE_OF_BLANK * np.isnan(values[:, list(self.space.blank_below)]).sum(axis=1)
        if goals.tolerances.any():
            predicted, scatter, share = self.wandering(points, _DRAWS, uncertainty)
            uncertainty = uncertainty + scatter
            risk = (_SAFE - share).clip(0)
            penalty = penalty if goals.objectives else penalty - share
        # An aim is best met exactly, and other things being equal, where the model is surest.
        penalty += np.nansum((np.abs(predicted - goals.aims) + uncertainty) / self.std, axis=1)
        penalty += 0.01 * (uncertainty / self.std).sum(axis=1)
        if not goals.objectives:
            return np.column_stack([outside, miss, risk, penalty])
        sizes = np.abs([each.weights[:-1] for each in goals.objectives]).T
        units = np.append((self.space.high - self.space.low) / 4, self.std) @ sizes
        costs = goals.costs(points, predicted) + uncertainty @ sizes[goals.width :]
        costs = costs / np.where(units > 0, units, 1) + penalty[:, None]
        return np.column_stack([outside, miss, risk, costs])

    def wandering(
        self, points: Floats, draws: int, uncertainty: Floats | float = 0.0
    ) -> tuple[Floats, Floats, Floats]:
        """Return the outputs' mean and deviation as inputs wander, and the share within limits.

        The share also counts the noise that the model's held-out error shows.
        """
        quantiles = ndtri((np.arange(draws) + 0.5) / draws)[:, None] * self.goals.tolerances
        steps = np.random.default_rng(0).permuted(quantiles, axis=0)
        values = self.space.values(points) + np.vstack([steps, -steps])[:, None]
        flat = self.model.predict(values.reshape(-1, points.shape[1]))
        outputs = flat.reshape(*values.shape[:2], -1)  # draws x points x outputs
        noise = np.hypot(self.noise, uncertainty) + 1e-9 * self.std
        low, high = np.where(np.isnan(self.goals.aims), self.limits, [[-np.inf], [np.inf]])
        within = ndtr((high - outputs) / noise) - ndtr((low - outputs) / noise)
        return outputs.mean(axis=0), outputs.std(axis=0), within.prod(axis=2).mean(axis=0)

    def alternatives(self, points: Floats, facts: Floats) -> Iterator[Ints]:
        """Rank for the best setting, then for the best that differs from it, and so on."""
        crowding = np.zeros(len(points))
        outside, miss, risk, cost = facts.T
        for _ in range(max(self.count, _FEWEST_SOUGHT)):
            order = np.lexsort([cost, risk, crowding, miss, outside])
            yield order
            crowding = np.maximum(crowding, _DISTINCT - self._apart(points, points[order[0]]))

    def trade_offs(self, points: Floats, facts: Floats) -> Iterator[Ints]:
        """Rank for the best in each objective, and for even steps between those."""
        faults, costs = facts.T[_RISK::-1], facts[:, _COSTS:]
        corners = [np.lexsort([costs @ (mix + 0.01), *faults]) for mix in np.eye(len(costs.T))]
        ends = costs[[order[0] for order in corners]]
        least, reach = ends.min(axis=0), np.ptp(ends, axis=0) + 1e-9
        for mix in _mixes(len(ends), self.count):
            beyond = (costs - least) / reach - mix @ (ends - least) / reach
            worst = beyond.max(axis=1) + 0.01 * beyond.sum(axis=1)
            yield corners[mix.argmax()] if mix.max() == 1 else np.lexsort([worst, *faults])

    def worth_giving(self, points: Floats, facts: Floats) -> list[int]:
        """Return the answers that meet the request, without repeats or those that another beats."""
        costs = self.goals.costs(points, self.model.predict(self.space.values(points)))
        met = ~facts[:, [_OUTSIDE, _MISS]].any(axis=1)
        kept: list[int] = []
        for at in np.flatnonzero(met):
            if len(self.goals.objectives) > 1:
                same = np.abs(facts[kept, _COSTS:] - facts[at, _COSTS:]).max(axis=1) < _SAME
                is_idle = times_beaten(costs[[at]], costs[met]).any() or same.any()
            else:
                is_idle = (self._apart(points[kept], points[at]) < _SAME).any()
            if not is_idle:
                kept.append(int(at))
        return kept

    def why_missed(self, point: Floats) -> str:
        values, goals, faults = self.space.values(point), self.goals, []
        predicted, _, outside = self.uncertainty.forecast(values)
        depths = self.uncertainty.domain.depths(values)
        for column, value, depth in zip(self.model.columns, values[0], depths[0], strict=True):
            if depth:
                faults.append(f"training met no {column.name!r} near {column.show(value)}")
        if not faults and outside[0]:
            faults.append("training met no such combination of inputs")
        for at, value in enumerate(predicted[0]):
            column, (low, high) = goals.columns[goals.width + at], self.limits[:, at]
            if not low <= value <= high:
                wanted = np.clip(value, low, high) if np.isnan(goals.aims[at]) else goals.aims[at]
                side = "below" if value < low else "above"
                faults.append(f"{column.name!r} is {value:.4g}, {side} {column.show(wanted)}")
        return (
            "Nothing that the training rows vouch for meets the request. "
            f"In the nearest miss, {', and '.join(faults)}."
        )

    def _apart(self, points: Floats, point: Floats) -> Floats:
        return np.asarray((self.space.apart(points, point) * self.weights).max(axis=1))


def _mixes(objectives: int, count: int) -> Floats:
    """Return mixes of the objectives that are evenly spread: `count`, and then any corners."""
    corners = np.eye(objectives)
    if count < objectives:
        return np.vstack([corners.mean(axis=0), corners])
    steps = count - 1 if objectives == 2 else int(np.ceil(np.sqrt(2 * count + 0.25) - 1.5))
    lattice = np.array([m for m in product(range(steps + 1), repeat=objectives) if sum(m) == steps])
    largest = lattice.max(axis=1)
    kept = np.lexsort([largest, largest < steps])[:count]  # the corners, and then the evenest
    return np.asarray(lattice[np.sort(kept)[::-1]] / steps)
