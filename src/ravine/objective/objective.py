"""What a trainer sees: a function from flat weights to an error and its derivatives."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ravine import kernels
from ravine.arrays import Floats
from ravine.halt import Halt
from ravine.network import count_weights, split_layers
from ravine.objective.rows import LONG_CALL, Rows, Sums, Want
from ravine.threads import run_all

if TYPE_CHECKING:
    from ravine.kernels.workspace import Problem, Workspace

_IN_ORDER = np.empty(0, np.int64)


class Error(NamedTuple):
    loss: float  # summed over the rows, with the penalty
    squares: float  # the global error: the sum of squared residuals
    residuals: float  # how many there are; a row of weight 2 counts twice

    @property
    def rms(self) -> float:
        return math.sqrt(self.squares / self.residuals) if self.residuals else math.nan


class Objective:
    """The loss summed over `rows`, plus ½ l2 Σ w² over the weights that are not biases."""

    def __init__(
        self,
        problem: Problem,
        rows: Rows,
        l2: float = 0.0,
        halt: Halt | None = None,
        may_refine: bool = False,
        goal: float | None = None,
        bounds: Floats | None = None,
    ) -> None:
        self.problem, self.rows, self.l2 = problem, rows, l2
        self.halt = Halt() if halt is None else halt
        self.goal = goal  # the RMS error at which training will stop
        self.bounds = bounds  # 2 x weights; a weight beyond its own is taken to be at it
        self._may_refine = may_refine
        self._scale = 1.0  # the rows that each of a sample's rows stands for
        self.penalised = np.zeros(count_weights(problem.sizes))  # 1 for a weight, 0 for a bias
        for weights, _ in split_layers(problem.sizes, self.penalised):
            weights[:] = 1
        self._penalty = l2 * self.penalised

    def error(self, weights: Floats) -> Error:
        return self._add_up(weights, Want.ERROR)[0]

    def gradient(self, weights: Floats) -> tuple[Error, Floats]:
        error, sums = self._add_up(weights, Want.GRADIENT)
        gradient = sums.vector[kernels.sums.TOTALS :]
        if self.bounds is not None:  # a weight that presses on its bound has nowhere to go
            low, high = self.bounds
            gradient[(weights <= low) & (gradient > 0) | (weights >= high) & (gradient < 0)] = 0
        return error, gradient

    def within_bounds(self, weights: Floats) -> Floats:
        return weights if self.bounds is None else weights.clip(*self.bounds)

    def sample(self, count: int, seed: int) -> Objective:
        """An estimate of this objective from `count` of its rows, good until the next call."""
        sample = copy.copy(self)
        sample.rows, sample.goal = self.rows.sample(count, seed), None
        sample._scale *= len(self.rows) / len(sample.rows)
        return sample

    def curvature(self, weights: Floats) -> Floats:
        """The upper triangle of the Gauss-Newton curvature."""
        curvature = self.rows.add_up(self.problem, weights, Want.CURVATURE, self.halt).curvature
        assert curvature is not None
        if self._scale != 1:
            curvature *= self._scale
        if self.l2:
            curvature.flat[:: len(weights) + 1] += self._penalty
        return curvature

    def gradient_across(self, weights: Floats, trial: Floats) -> Floats:
        """The gradient that the residuals at `trial` make through the Jacobian at `weights`."""
        sums = self.rows.add_up(self.problem, np.array([weights, trial]), Want.GRADIENT, self.halt)
        return self._scale * sums.vector[kernels.sums.TOTALS :] + self._penalty * trial

    def sweep(self, rule: Rule, state: SweepState) -> Error:
        """Train for one epoch. The error scores each batch before the update that it causes."""
        totals = sweep(self.rows, self._sweep_workspace, rule, self.l2, state, self.halt)
        return self._error(totals, state.weights)

    def meets_goal(self, error: Error) -> bool:
        return self.goal is not None and error.rms <= self.goal

    def refine(self) -> bool:
        """Move to float64, if the caller left the precision open. Says whether that is so."""
        if self._may_refine:
            self.problem = replace(self.problem, dtype="float64")
        return self._may_refine

    @property
    def resolution(self) -> float:
        """The share of the loss below which a change is lost in rounding."""
        return 1e-8 if self.problem.dtype == "float32" else 1e-15

    @cached_property
    def _sweep_workspace(self) -> Workspace:
        return kernels.workspace.Workspace(self.problem, self.bounds)

    def _add_up(self, weights: Floats, want: Want) -> tuple[Error, Sums]:
        weights = self.within_bounds(weights)
        sums = self.rows.add_up(self.problem, weights, want, self.halt)
        if self._scale != 1:
            sums.vector *= self._scale
        if self.l2 and want:
            sums.vector[kernels.sums.TOTALS :] += self._penalty * weights
        return self._error(sums.vector, weights), sums

    def _error(self, totals: Floats, weights: Floats) -> Error:
        loss, squares, residuals = totals[: kernels.sums.TOTALS].tolist()
        if self.l2:
            loss += 0.5 * dot(self._penalty * weights, weights)
        return Error(loss, squares, residuals)


def dot(a: Floats, b: Floats) -> float:
    """BLAS shares a long dot product among its threads, whose number would change the digits."""
    return float(a @ b if len(a) < 10_000 else np.einsum("i,i", a, b))


@dataclass(frozen=True)
class Rule:
    """How weights change after each batch: by descent with momentum, or by Adam."""

    rate: Callable[[Floats], Floats] | float  # or a function of the share of the epoch done
    batch_size: int
    shuffle: bool
    momentum: float
    adam: bool = False
    memory: float = 0.0  # Adam's second β
    epsilon: float = 0.0
    decay: float = 0.0
    dropout: float = 0.0
    scale_rate: float = 0.0  # of the inputs' scales, as a multiple of the rate
    scale_decay: float = 0.0


@dataclass
class SweepState:
    weights: Floats
    # A row for a velocity, or two for Adam's averages. If there is a third, it holds the weights
    # that take the steps, and `weights` is their average.
    moments: Floats
    seed: int
    epoch: int = 0
    steps: int = 0
    # At least inputs x 3, if scales are learned: the scale less 1, and Adam's two averages for it.
    scales: Floats = field(default_factory=lambda: np.zeros((0, 3)))


def sweep(
    rows: Rows, workspace: Workspace, rule: Rule, l2: float, state: SweepState, halt: Halt
) -> Floats:
    """Advance `state` by one epoch, and return the running totals of its error."""
    # Seeded by the epoch, so that a resumed run shuffles as an unbroken one does.
    random = np.random.default_rng((state.seed, state.epoch)) if rule.shuffle else None
    workspace.drop_out(rule.dropout, state.seed)
    batch = min(rule.batch_size, len(rows))
    numbers = rule.momentum, rule.memory, rule.epsilon, rule.decay, l2 / len(rows)
    scaling = rule.scale_rate, rule.scale_decay
    record = np.array([(rule.adam, batch, state.steps, *numbers, *scaling)], kernels.sweeps.RULE)
    totals, done = np.zeros(3), 0
    for block in rows.blocks(random):
        order = _IN_ORDER if random is None else random.permutation(len(block))
        if callable(rule.rate):
            rates = rule.rate((done + np.arange(0, len(block), batch)) / len(rows))
        else:
            rates = np.full(-(-len(block) // batch), float(rule.rate))
        arrays = state.weights, state.moments, state.scales
        task = partial(workspace.sweep, block, halt, record, rates, order, *arrays)
        long = 3 * len(block) * len(state.weights) > LONG_CALL
        totals += run_all([task], 1, halt)[0] if long else task()
        halt.check()
        done += len(block)
    state.epoch, state.steps = state.epoch + 1, int(record["steps"][0])
    return totals
