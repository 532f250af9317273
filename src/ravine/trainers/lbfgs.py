"""Limited-memory BFGS (Liu and Nocedal, 1989), with a line search for Wolfe's conditions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ravine import kernels
from ravine.arrays import Floats
from ravine.errors import require
from ravine.objective import Error, Objective, dot
from ravine.trainers.base import Trainer

_FALL, _FLATTEN = 1e-4, 0.9  # Wolfe's two constants
_TRIALS = 40


@dataclass
class LBFGSState:
    weights: Floats
    moves: Floats  # memory x weights, used as a ring
    changes: Floats  # the gradient's change over each move
    bends: Floats  # each move times its change
    stored: int = 0
    refined: bool = False


@dataclass(frozen=True)
class LBFGS(Trainer):
    """Estimates the curvature from the last `memory` steps. It has no rate."""

    name = "lbfgs"
    default_patience = 100
    converges = True

    memory: int = 20

    def __post_init__(self) -> None:
        require(self.memory >= 1, "The memory", self.memory, "at least 1")

    def start(self, weights: Floats, seed: int) -> LBFGSState:
        shape = self.memory, len(weights)
        return LBFGSState(weights, np.zeros(shape), np.zeros(shape), np.zeros(self.memory))

    def steps(self, objective: Objective, state: LBFGSState, epochs: int) -> Iterator[Error]:
        if not state.refined:
            yield from descend(objective, state)
        state.refined = objective.refine()
        if state.refined:
            yield from descend(objective, state)


class Landscape(Protocol):
    """What the search needs of an objective."""

    @property
    def resolution(self) -> float: ...
    def gradient(self, weights: Floats, /) -> tuple[Error, Floats]: ...


def descend(objective: Landscape, state: LBFGSState, is_scaled: bool = False) -> Iterator[Error]:
    """Step until none helps. The first has length 1, unless the curvature `is_scaled` to 1."""
    error, gradient = objective.gradient(state.weights)
    while gradient.any():
        if state.stored:
            memory = state.moves, state.changes, state.bends, state.stored
            direction = kernels.secants.newton_step(*memory, gradient)
        else:
            direction = -gradient / (1 if is_scaled else math.sqrt(dot(gradient, gradient)))
        found = _search(objective, state.weights, direction, error, gradient)
        if found is None and not state.stored:
            return
        if found is None:  # the estimate misled: forget it, and go straight downhill
            state.stored = 0
            continue
        weights, error, new_gradient = found
        move, change = weights - state.weights, new_gradient - gradient
        if (bend := dot(move, change)) > 0:
            slot = state.stored % len(state.bends)
            state.moves[slot], state.changes[slot], state.bends[slot] = move, change, bend
            state.stored += 1
        state.weights, gradient = weights, new_gradient
        yield error


def _search(
    objective: Landscape, weights: Floats, direction: Floats, error: Error, gradient: Floats
) -> tuple[Floats, Error, Floats] | None:
    """A point along `direction` where the loss has fallen enough, and its slope has flattened."""
    slope = dot(gradient, direction)
    low, high, step, best = 0.0, math.inf, 1.0, None
    for _ in range(_TRIALS):
        if not -slope * step > objective.resolution * error.loss:
            break
        trial = weights + step * direction
        new_error, new_gradient = objective.gradient(trial)
        rise = new_error.loss - error.loss
        if rise <= _FALL * step * slope:
            low, best = step, (trial, new_error, new_gradient)
            if dot(new_gradient, direction) >= _FLATTEN * slope:
                break
        else:
            high = step
        if low:
            step = min(4 * step, (low + high) / 2)
        else:  # the bottom of the parabola through both points, within reason
            step *= max(0.1, -slope * step / (2 * (rise - slope * step)))
    return best
