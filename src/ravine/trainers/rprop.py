"""Resilient propagation with weight backtracking: iRPROP+ (Igel and Hüsken, 2000)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ravine import kernels
from ravine.arrays import Floats
from ravine.errors import require
from ravine.objective import Error, Objective
from ravine.trainers.base import Trainer


@dataclass
class RpropState:
    weights: Floats
    memory: Floats  # 3 x weights: step sizes, the previous gradient, the previous move
    previous_loss: float = math.inf


@dataclass(frozen=True)
class Rprop(Trainer):
    """Each weight's step starts at `first_step`, and is multiplied by `grow` while its gradient
    keeps its sign, or else by `shrink`. It stays from `smallest_step` to `largest_step`."""

    name = "rprop"
    default_patience = 100

    first_step: float = 0.1
    grow: float = 1.2
    shrink: float = 0.5
    smallest_step: float = 1e-6
    largest_step: float = 50.0

    def __post_init__(self) -> None:
        sizes = self.smallest_step, self.first_step, self.largest_step
        require(0 <= sizes[0] <= sizes[1] <= sizes[2], "Step sizes", sizes, "in rising order")
        require(0 < self.shrink < 1, "shrink", self.shrink, "between 0 and 1")
        require(self.grow > 1, "grow", self.grow, "above 1")

    def start(self, weights: Floats, seed: int) -> RpropState:
        memory = np.zeros((3, len(weights)))
        memory[0] = self.first_step
        return RpropState(weights, memory)

    def steps(self, objective: Objective, state: RpropState, epochs: int) -> Iterator[Error]:
        step = kernels.rprop.resilient_step[np.float64]
        rule = tuple(map(float, (self.grow, self.shrink, self.smallest_step, self.largest_step)))
        error, gradient = objective.gradient(state.weights)
        while True:
            step(state.weights, gradient, state.memory, error.loss > state.previous_loss, *rule)
            state.previous_loss = error.loss
            error, gradient = objective.gradient(state.weights)
            yield error
