"""The damped Gauss-Newton step that Levenberg-Marquardt and Bayesian regularisation share.

JᵀJ and its factor cost many gradients, so shortcuts make the most of them. In float32:

- L-BFGS steps follow each accepted step, with the factor as their first guess of the curvature.
- Those steps mend a rough JᵀJ, so a sample of the rows will do for it. The gradient always
  comes from all rows, so the minimum stays the same.

Both magnify chance, so float64 does without them. There a disappointing step is bent to follow
its valley, which pays when residuals are tiny: Transtrum and Sethna's (2012) geodesic
acceleration, repeated.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ravine import kernels
from ravine.arrays import Floats
from ravine.objective import Error, Objective, dot

FIRST_DAMPING = 1.0  # times the curvature's mean diagonal
PATIENCE_WITH_ROUNDING = 8  # failed factorisations before float32 is given up
FOLLOWING_STEPS = 8
ROWS_PER_WEIGHT, FEWEST_ROWS = 4, 256  # in the first sample
GROWTH = 20  # the sample grows by its first size in this many epochs
BENDS, GOOD_GAIN = 3, 0.75


@dataclass
class DampedState:
    weights: Floats
    damping: float  # 0 until it is set from the first curvature
    failures: int = 0
    epoch: int = 0


class _Point(NamedTuple):
    weights: Floats
    error: Error
    gradient: Floats
    loss: float  # the error's, and the prior's
    slope: Floats  # likewise


class Descent:
    """Moves `state` downhill on the loss plus ½ Σ prior·w²."""

    def __init__(
        self, objective: Objective, state: DampedState, shortcuts: bool, with_inverse: bool = False
    ) -> None:
        self.objective, self.solver = (
            objective,
            kernels.cholesky.Solver(len(state.weights), with_inverse),
        )
        self._state, self._shortcuts = state, shortcuts
        self._prior: Floats | None = None
        self._moves, self._changes = np.empty((2, FOLLOWING_STEPS, len(state.weights)))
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
        sample = (count, state.epoch) if rough and 2 * count <= len(objective.rows) else None
        return objective.curvature(state.weights, sample)

    def step(self, curvature: Floats, prior: Floats | None = None) -> bool:
        """Lower the loss. False if rounding hides every way to do so."""
        self._prior = prior
        here = self._point(*self._here[:3])
        there = self._damped_step(here, curvature)
        if there is not None:
            self._here = self._follow(here, there) if self._shortcuts_in("float32") else there
            self._state.weights = self._here.weights
        return there is not None

    def fall_to_minimum(self, curvature: Floats, prior: Floats) -> float:
        """How much an undamped step promises to lower the loss."""
        slope = self._here.gradient + prior * self._here.weights
        solvable = self.solver.factor(curvature, prior)
        return dot(self.solver.solve(slope), slope) / 2 if solvable else math.inf

    def _shortcuts_in(self, dtype: str) -> bool:
        return self._shortcuts and self.objective.problem.dtype == dtype

    def _damped_step(self, here: _Point, curvature: Floats) -> _Point | None:
        state, size = self._state, len(curvature)
        prior = np.zeros(size) if self._prior is None else self._prior
        typical = curvature.trace() / size
        damping, growth = state.damping or FIRST_DAMPING * typical, 2.0
        retreating = False  # from a step that was too long; until then, longer ones are worth a try
        while 0 < damping < 1e300 and here.slope.any():
            if self.solver.factor(curvature, prior + damping):
                step = self.solver.solve(-here.slope)
                predicted = dot(step, damping * step - here.slope) / 2
                if not predicted > self.objective.resolution * here.loss:
                    if retreating or damping < 1e-30 * typical:
                        break
                    damping /= 100
                    continue
                there = self._visit(here.weights + step)
                if self._shortcuts_in("float64"):
                    there = self._bend(here, there, damping, here.loss - GOOD_GAIN * predicted)
                if (gain := (here.loss - there.loss) / predicted) > 0:
                    change = max(1 / 3, 1 - (2 * min(gain, 1) - 1) ** 3)
                    state.damping = max(damping * change, 1e-200)
                    return there
            else:
                state.failures += 1
            damping, growth, retreating = damping * growth, growth * 2, True
        return None

    def _bend(self, here: _Point, there: _Point, damping: float, enough: float) -> _Point:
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
        moves, changes, bends, stored = self._moves, self._changes, np.empty(FOLLOWING_STEPS), 0
        for _ in range(FOLLOWING_STEPS):
            move = np.subtract(here.weights, before.weights, out=moves[stored])
            change = np.subtract(here.slope, before.slope, out=changes[stored])
            bends[stored] = bend = dot(move, change)
            stored += bend > 0
            step = kernels.secants.newton_step(
                moves, changes, bends, stored, here.slope, self.solver
            )
            fall = -dot(step, here.slope)
            if not fall > 100 * self.objective.resolution * here.loss:
                break
            there = self._visit(here.weights + step)
            if not there.loss < here.loss:  # try the bottom of the parabola through both
                share = max(0.1, fall / (2 * (there.loss - here.loss + fall)))
                there = self._visit(here.weights + share * step)
            if not there.loss < here.loss:
                break
            before, here = here, there
        return here

    def _visit(self, weights: Floats) -> _Point:
        return self._point(weights, *self.objective.gradient(weights))

    def _point(self, weights: Floats, error: Error, gradient: Floats) -> _Point:
        if self._prior is None:
            return _Point(weights, error, gradient, error.loss, gradient)
        pull = self._prior * weights
        return _Point(
            weights, error, gradient, error.loss + dot(pull, weights) / 2, gradient + pull
        )
