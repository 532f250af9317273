"""Resilient propagation with weight backtracking: iRPROP+ (Igel and Hüsken, 2000)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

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
        error, gradient = objective.gradient(state.weights)
        while True:
            sizes, previous, moves = state.memory  # views
            agreement = gradient * previous
            flipped = agreement < 0
            sizes *= np.where(flipped, self.shrink, np.where(agreement > 0, self.grow, 1))
            sizes.clip(self.smallest_step, self.largest_step, out=sizes)
            error_rose = error.loss > state.previous_loss
            moves[:] = -np.where(flipped, moves * error_rose, sizes * np.sign(gradient))
            previous[:] = np.where(flipped, 0, gradient)
            state.weights += moves
            state.previous_loss = error.loss
            error, gradient = objective.gradient(state.weights)
            yield error
