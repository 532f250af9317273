"""Adam (Kingma and Ba, 2015) with decoupled weight decay (Loshchilov and Hutter, 2019)."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from ravine.arrays import Floats
from ravine.errors import InputError, require, unknown
from ravine.network import Network
from ravine.objective import Error, Objective, Rule, SweepState
from ravine.trainers.base import Trainer, check_batches, check_share

# The share of the full rate, against the share of the epochs done.
SCHEDULES: dict[str, Callable[[Floats], Floats]] = {
    "constant": np.ones_like,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + np.cos(np.pi * done)) / 2,
    "one-cycle": lambda done: np.interp(done, [0, 0.1, 1], [0.04, 1, 0]),
}


@dataclass(frozen=True)
class Adam(Trainer):
    """Kingma and Ba's method, with their `rate`, `beta1`, `beta2` and `epsilon`.

    A step uses the mean gradient of `batch_size` rows, or of all if None, and `shuffle` reorders
    them. `weight_decay` spares the biases. A `schedule` of "linear", "cosine" or "one-cycle"
    spans the epochs of one call. `dropout` is the share of hidden units silenced for
    each row; the others are scaled up, so prediction needs no change.

    With a `scale_rate`, each input has a learned scale, as in RealMLP (Holzmüller, Grinsztajn and
    Steinwart, 2024), and `scale_decay` is its weight decay: idle inputs fade, and telling ones
    learn faster. The scales are multiplied into the first layer. With `average`, the result is an
    average of the weights over the latest steps, which is as steady as if the rate had fallen.
    """

    name = "adam"
    default_hidden = (64, 64)
    default_activation = "relu"
    aliases: ClassVar = {"momentum": "beta1"}
    default_epochs = 200
    running_error = True

    rate: float = 0.003
    batch_size: int | None = 32
    weight_decay: float = 0.0
    schedule: str = "constant"
    dropout: float = 0.0
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    shuffle: bool = True
    scale_rate: float = 0.0
    scale_decay: float = 0.0
    average: bool = False

    def __post_init__(self) -> None:
        check_batches(self.rate, self.batch_size)
        for setting in "dropout", "beta1", "beta2":
            check_share(setting, getattr(self, setting))
        for setting in "weight_decay", "scale_rate", "scale_decay":
            value = getattr(self, setting)
            require(0 <= value < math.inf, setting, value, "at least 0")
        require(self.epsilon > 0, "epsilon", self.epsilon, "above 0")
        if self.schedule not in SCHEDULES:
            raise unknown("schedule", self.schedule, SCHEDULES)

    @property
    def is_online(self) -> bool:
        return bool(super().is_online or self.scale_rate or self.average)

    @property
    def anneals(self) -> bool:
        return bool(super().anneals or self.average)

    def check(self, network: Network) -> None:
        super().check(network)
        if self.scale_rate and len(network.sizes) < 3:
            raise InputError("Learned scales for the inputs need a hidden layer.")

    def start(self, weights: Floats, seed: int) -> SweepState:
        moments = np.zeros((2 + self.average, len(weights)))
        moments[2:] = weights
        scales = np.zeros((len(weights) if self.scale_rate else 0, 3))  # no more inputs than these
        return SweepState(weights, moments, seed, scales=scales)

    def steps(self, objective: Objective, state: SweepState, epochs: int) -> Iterator[Error]:
        for epoch in itertools.count():
            rates = partial(self._rates, epoch, epochs)
            if not self.is_online:
                yield self._full_batch(objective, state, rates(np.zeros(1))[0])
                continue
            rule = Rule(
                rate=self.rate if self.schedule == "constant" else rates,
                batch_size=self.batch_size or len(objective.rows),
                shuffle=self.shuffle,
                momentum=self.beta1,
                adam=True,
                memory=self.beta2,
                epsilon=self.epsilon,
                decay=self.weight_decay,
                dropout=self.dropout,
                scale_rate=self.scale_rate / self.rate,
                scale_decay=self.scale_decay,
            )
            yield objective.sweep(rule, state)

    def _rates(self, epoch: int, epochs: int, within: Floats) -> Floats:
        return self.rate * SCHEDULES[self.schedule]((epoch + within) / epochs)

    def _full_batch(self, objective: Objective, state: SweepState, rate: float) -> Error:
        """The same step from one gradient, which threads or a cluster can share."""
        error, gradient = objective.gradient(state.weights)
        gradient /= len(objective.rows)
        betas = np.array([[self.beta1], [self.beta2]])
        state.steps += 1
        state.moments = betas * state.moments + (1 - betas) * [gradient, gradient**2]
        mean, square = state.moments / (1 - betas**state.steps)
        decay = self.weight_decay * objective.penalised * state.weights
        state.weights = state.weights - rate * (mean / (np.sqrt(square) + self.epsilon) + decay)
        return error
