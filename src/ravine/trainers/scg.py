"""Scaled conjugate gradient (Møller, 1993).

Departure: float32 cannot resolve a difference of gradients 1e-4 apart, so there they are taken
1e-2 apart.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ravine.arrays import Floats
from ravine.errors import require
from ravine.objective import Error, Objective, dot
from ravine.trainers.base import Trainer


@dataclass
class SCGState:
    weights: Floats
    turn: Floats  # the search direction is this minus the gradient
    damping: float
    accepted: int = 0
    refined: bool = False


@dataclass(frozen=True)
class SCG(Trainer):
    """Møller's scaled conjugate gradient, whose σ is `sigma` and first λ is `damping`."""

    name = "scg"
    default_patience = 100
    converges = True

    sigma: float = 1e-4
    damping: float = 1e-6

    def __post_init__(self) -> None:
        require(self.sigma > 0, "sigma", self.sigma, "above 0")
        require(self.damping > 0, "The damping", self.damping, "above 0")

    def start(self, weights: Floats, seed: int) -> SCGState:
        return SCGState(weights, np.zeros_like(weights), self.damping)

    def steps(self, objective: Objective, state: SCGState, epochs: int) -> Iterator[Error]:
        if not state.refined:
            yield from self._descend(objective, state)
            state.damping = self.damping
        state.refined = objective.refine()
        if state.refined:
            yield from self._descend(objective, state)

    def _descend(self, objective: Objective, state: SCGState) -> Iterator[Error]:
        sigma = self.sigma * (100 if objective.problem.dtype == "float32" else 1)
        error, gradient = objective.gradient(state.weights)
        bend = None  # the curvature along the direction, kept while steps are rejected
        while True:
            direction = state.turn - gradient
            length, descent = dot(direction, direction), -dot(direction, gradient)
            if bend is None and length > 0:
                apart = sigma / math.sqrt(length)
                nearby = objective.gradient(state.weights + apart * direction)[1]
                bend = dot(direction, nearby - gradient) / apart
            scaled = (bend or 0.0) + state.damping * length
            if scaled <= 0 and bend:
                scaled, state.damping = -bend, -2 * bend / length
            predicted = descent * descent / (2 * scaled) if scaled > 0 else 0.0
            if not predicted > objective.resolution * error.loss:
                if not state.turn.any():
                    return
                state.turn, bend = np.zeros_like(gradient), None
                continue
            trial = state.weights + descent / scaled * direction
            new_error, new_gradient = objective.gradient(trial)
            gain = (error.loss - new_error.loss) / predicted
            gain = gain if math.isfinite(gain) else -1.0
            if gain >= 0:
                state.accepted += 1
                restart = state.accepted % len(trial) == 0
                share = 0.0 if restart else dot(new_gradient, new_gradient - gradient) / descent
                state.weights, state.turn = trial, share * direction
                error, gradient, bend = new_error, new_gradient, None
            if gain >= 0.75:
                state.damping /= 4
            elif gain < 0.25:
                state.damping += scaled * (1 - gain) / length
            yield error
