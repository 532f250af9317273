"""Backpropagation with momentum (Rumelhart, Hinton and Williams, 1986)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ravine.arrays import Floats
from ravine.objective import Error, Objective, Rule, SweepState
from ravine.trainers.base import Trainer, check_batches, check_share


@dataclass(frozen=True)
class Backprop(Trainer):
    """v ← momentum·v − rate·g and w ← w + v, where g is summed over the batch, not averaged.

    `batch_size=1` is online learning, and `None` is full batch. `shuffle` reorders the rows.
    """

    name = "backprop"
    running_error = True

    rate: float = 0.01
    momentum: float = 0.0
    batch_size: int | None = 1
    shuffle: bool = True

    def __post_init__(self) -> None:
        check_batches(self.rate, self.batch_size)
        check_share("The momentum", self.momentum)

    @classmethod
    def defaults_for(
        cls, inputs: int, hidden: tuple[int, ...], rows: int, asked: dict[str, Any]
    ) -> dict[str, Any]:
        """The gradient is summed over the batch and the inputs, so more of them need less rate."""
        batch = asked.get("batch_size", 1) or rows
        return {"rate": min(0.01, 0.5 / (inputs + sum(hidden)) / batch**0.75)}

    def start(self, weights: Floats, seed: int) -> SweepState:
        return SweepState(weights, np.zeros((1, len(weights))), seed)

    def steps(self, objective: Objective, state: SweepState, epochs: int) -> Iterator[Error]:
        if self.batch_size is not None:
            rule = Rule(self.rate, self.batch_size, self.shuffle, self.momentum)
            while True:
                yield objective.sweep(rule, state)
        while True:
            error, gradient = objective.gradient(state.weights)
            state.moments = self.momentum * state.moments - self.rate * gradient
            state.weights = state.weights + state.moments[0]
            yield error
