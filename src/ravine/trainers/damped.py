"""The damped Gauss-Newton step that Levenberg-Marquardt and Bayesian regularisation share.

JᵀJ and its factor cost many gradients, so shortcuts make the most of them. In float32:

- L-BFGS steps follow each accepted step, with the factor as their first guess of the curvature.
- Those steps mend a rough JᵀJ, so a sample of the rows will do for it.
- Far from the minimum a sample will do for the gradient too. All rows then judge each epoch, and
  take over as the sample's verdict departs from theirs, so the minimum stays the same.

These magnify chance, so float64 does without them. There a disappointing step is bent to follow
its valley, which pays when residuals are tiny: Transtrum and Sethna's (2012) geodesic
acceleration, repeated.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ravine import kernels
from ravine.arrays import Floats
from ravine.network import count_weights
from ravine.objective import Error, Objective, dot

FIRST_DAMPING = 1.0  # times the curvature's mean diagonal
PATIENCE_WITH_ROUNDING = 8  # failed factorisations before float32 is given up
# After each factorisation. More reach a goal sooner, but short epochs let validation stop in time.
FOLLOWING_STEPS, STEPS_TO_A_GOAL = 8, 14
ROWS_PER_WEIGHT, FEWEST_ROWS = 2, 256  # in the first sample
GROWTH = 10  # the sample grows by its first size in this many epochs
AGREEMENT = 0.8  # a sample doubles when all rows show less than this share of its fall
MOST_DOUBLINGS = 4  # a sample must fit in memory, where the rows may not
# Of the most damped layer's damping. Small weights give the layer below them next to no curvature,
# and with as little damping it would leap into saturation.
LEAST_SHARE = 0.05
BENDS, GOOD_GAIN = 3, 0.75


@dataclass
class DampedState:
    weights: Floats
    damping: float  # 0 until it is set from the first curvature
    failures: int = 0
    epoch: int = 0
    doublings: int = 0  # of the sample that whole epochs run on


class _Point(NamedTuple):
    weights: Floats
    error: Error
    gradient: Floats
    loss: float  # the error's, and the prior's
    slope: Floats  # likewise


class Descent:
    """Moves `state` downhill on the loss plus ½ Σ prior·w²."""

    def __init__(self, objective: Objective, state: DampedState, shortcuts: bool) -> None:
        size = len(state.weights)
        self.objective, self.solver = objective, kernels.cholesky.Solver(size)
        self._state, self._shortcuts = state, shortcuts
        self._following_steps = STEPS_TO_A_GOAL if objective.goal else FOLLOWING_STEPS
        self._prior: Floats | None = None
        self._secants = kernels.secants.Preconditioned(self.solver, size, self._following_steps)
        self._layer_sizes = np.array([count_weights(p) for p in pairwise(objective.problem.sizes)])
        self._layer_starts = self._layer_sizes.cumsum() - self._layer_sizes
        if state.failures >= PATIENCE_WITH_ROUNDING:
            objective.refine()
        self._here = self._visit(state.weights)

    @property
    def error(self) -> Error:
        return self._here.error

    def refine(self) -> bool:
        """Go on in float64. False if that is so already, or if the caller fixed the precision."""
        if self.objective.problem.dtype == "float64" or not self.objective.refine():
            return False
        self._state.failures = PATIENCE_WITH_ROUNDING
        self._here = self._visit(self._state.weights)
        return True

    def curvature(self, exact: bool = False) -> Floats:
        state, objective = self._state, self.objective
        if state.failures >= PATIENCE_WITH_ROUNDING:
            self.refine()
        first = max(ROWS_PER_WEIGHT * len(state.weights), FEWEST_ROWS)
        count = int(first * (1 + state.epoch // GROWTH))
        rough = self._shortcuts_in("float32") and not exact
        if rough and 1.5 * count <= len(objective.rows):
            objective = objective.sample(count, state.epoch)
        curvature = objective.curvature(self._here.weights)
        if objective.bounds is not None:  # weights that are held at a bound sit the step out
            held = (self._here.weights == objective.bounds).any(axis=0) & (self._here.gradient == 0)
            curvature[held] = curvature[:, held] = 0
        return curvature

    def step(self, curvature: Floats, prior: Floats | None = None) -> bool:
        """Lower the loss. False if rounding hides every way to do so."""
        self._prior = prior
        here = self._point(*self._here[:3])
        there = self._damped_step(here, curvature)
        if there is not None:
            self._here = self._follow(here, there) if self._shortcuts_in("float32") else there
            self._state.weights = self._here.weights
        return there is not None

    def step_on_sample(self) -> bool:
        """Lower the loss by steps that see only a sample. False once no sample will do."""
        state, whole, start, damping = self._state, self.objective, self._here, self._state.damping
        first = 2 * max(ROWS_PER_WEIGHT * len(state.weights), FEWEST_ROWS)
        while self._shortcuts_in("float32") and state.doublings <= MOST_DOUBLINGS:
            count = first << state.doublings
            if 2 * count > len(whole.rows) or state.failures >= PATIENCE_WITH_ROUNDING:
                break
            self.objective = whole.sample(count, state.epoch)
            try:
                before = self._here = self._visit(start.weights)
                self.step(self.curvature())
                promised, there = before.loss - self._here.loss, self._here.weights
            finally:  # a halt must leave weights that all the rows have approved
                self.objective, self._here, state.weights = whole, start, start.weights
            end = self._visit(there)
            state.doublings += not start.loss - end.loss > AGREEMENT * promised
            if end.loss < start.loss:
                self._here, state.weights = end, there
                return True
            state.damping = damping
        return False

    def fall_to_minimum(self, curvature: Floats, prior: Floats) -> float:
        """How much an undamped step promises to lower the loss."""
        slope = self._here.gradient + prior * self._here.weights
        solvable = self.solver.inverse_factor(curvature, prior) is not None
        return dot(self.solver.solve(slope), slope) / 2 if solvable else math.inf

    def _shortcuts_in(self, dtype: str) -> bool:
        return self._shortcuts and self.objective.problem.dtype == dtype

    def _damped_step(self, here: _Point, curvature: Floats) -> _Point | None:
        state, size = self._state, len(curvature)
        prior = np.zeros(size) if self._prior is None else self._prior
        typical, shares = curvature.trace() / size, self._damping_shares(curvature)
        # With less, rounding would send one layer's weights far along any collinear inputs.
        least = self.objective.resolution if len(self._layer_sizes) == 1 else 0
        least *= curvature.diagonal().min(where=curvature.diagonal() > 0, initial=typical)
        damping, growth = max(state.damping or FIRST_DAMPING * typical, least), 2.0
        retreating = False  # from a step that was too long; until then, longer ones are worth a try
        while 0 < damping < 1e300 and here.slope.any():
            if self.solver.inverse_factor(curvature, prior + damping * shares) is not None:
                step = self.solver.solve(-here.slope)
                predicted = dot(step, damping * shares * step - here.slope) / 2
                if not predicted > self.objective.resolution * here.loss:
                    if retreating or damping < max(100 * least, 1e-30 * typical):
                        break
                    damping /= 100
                    continue
                there = self._visit(here.weights + step)
                if self._shortcuts_in("float64"):
                    enough = here.loss - GOOD_GAIN * predicted
                    there = self._bend(here, there, damping * shares, enough)
                if (gain := (here.loss - there.loss) / predicted) > 0:
                    change = max(1 / 3, 1 - (2 * min(gain, 1) - 1) ** 3)
                    state.damping = max(damping * change, 1e-200)
                    return there
            else:
                state.failures += 1
            damping, growth, retreating = damping * growth, growth * 2, True
        return None

    def _bend(self, here: _Point, there: _Point, damping: Floats, enough: float) -> _Point:
        """Solve the same system again for the residuals that the step has left."""
        for _ in range(BENDS):
            if there.loss <= enough:
                break
            step = there.weights - here.weights
            slope = self.objective.gradient_across(here.weights, there.weights) + damping * step
            bend = self.solver.solve(slope + (there.slope - there.gradient))
            if not dot(bend, bend) < dot(step, step) / 2:
                break
            bent = self._visit(there.weights - bend)
            if not bent.loss < there.loss:
                break
            there = bent
        return there

    def _follow(self, before: _Point, here: _Point) -> _Point:
        self._secants.begin(before.slope)
        share = 1.0
        for _ in range(self._following_steps):
            if self.objective.meets_goal(here.error):
                break
            step, fall = self._secants.step(here.slope, share)
            if not fall > 100 * self.objective.resolution * here.loss:
                break
            share, there = 1.0, self._visit(here.weights + step)
            if not there.loss < here.loss:  # try the bottom of the parabola through both
                share = max(0.1, fall / (2 * (there.loss - here.loss + fall)))
                there = self._visit(here.weights + share * step)
            if not there.loss < here.loss:
                break
            here = there
        return here

    def _damping_shares(self, curvature: Floats) -> Floats:
        """Each layer is damped as its own mean curvature is to the network's.

        Not under a prior, where that raised the error on new rows. Nor below a bounded output,
        whose weights must grow large: held back, they leave the hidden units to saturate.
        """
        diagonal = curvature.diagonal()
        suits = self._prior is None and self.objective.problem.output == "linear"
        if not (self._shortcuts and suits and diagonal.any()):
            return np.ones(len(diagonal))
        means = np.add.reduceat(diagonal, self._layer_starts) / self._layer_sizes
        means = np.maximum(means, LEAST_SHARE * means.max())
        return np.repeat(means * (len(diagonal) / (means @ self._layer_sizes)), self._layer_sizes)

    def _visit(self, weights: Floats) -> _Point:
        weights = self.objective.within_bounds(weights)
        return self._point(weights, *self.objective.gradient(weights))

    def _point(self, weights: Floats, error: Error, gradient: Floats) -> _Point:
        if self._prior is None:
            return _Point(weights, error, gradient, error.loss, gradient)
        pull = self._prior * weights
        penalised = error.loss + dot(pull, weights) / 2
        return _Point(weights, error, gradient, penalised, gradient + pull)
