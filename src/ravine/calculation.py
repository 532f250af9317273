"""The error calculation, one pattern at a time, with every number kept for the reader."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ravine.arrays import Floats
from ravine.errors import InputError, unknown
from ravine.functions import FUNCTIONS
from ravine.network import Layer, Network, split_layers


@dataclass(frozen=True)
class PatternError:
    """One pattern's way through a network and back. Each list has an entry per layer of units."""

    inputs: Floats
    sums: list[Floats]
    activations: list[Floats]
    errors: list[Floats]  # hidden units' responsibilities, then ideal - output
    deltas: list[Floats]
    input_responsibility: Floats

    @property
    def outputs(self) -> Floats:
        return self.activations[-1]

    @property
    def squared_error(self) -> float:
        return float(self.errors[-1] @ self.errors[-1])

    @property
    def accumulated(self) -> list[Layer]:
        """Each delta times each of its unit's inputs: minus this pattern's gradient."""
        sources = [self.inputs, *self.activations[:-1]]
        return [(np.outer(d, a), d) for d, a in zip(self.deltas, sources, strict=True)]


class ErrorCalculation:
    """Scores patterns and adds up their errors. It never moves a weight.

    With the `"squared"` loss an output's delta is its error times its activation's slope. With
    `"cross-entropy"`, and for a step unit, it is the error itself, as in the delta rule.
    """

    def __init__(self, network: Network, loss: str = "squared") -> None:
        if loss not in ("squared", "cross-entropy"):
            raise unknown("loss for this calculation", loss, ["squared", "cross-entropy"])
        if network.output.startswith("stepwise") or network.activation.startswith("stepwise"):
            raise InputError("Stepwise activations are for prediction only.")
        self.network, self.loss = network, loss
        self.patterns = 0
        self.global_error = 0.0  # Σ (ideal - output)²
        self.gradient = np.zeros_like(network.weights)  # of the summed loss, as a flat vector

    @property
    def accumulated(self) -> list[Layer]:
        """Minus the gradient, layer by layer: the direction in which to move the weights."""
        return split_layers(self.network.sizes, -self.gradient)

    @property
    def rms(self) -> float:
        """The RMS error of the patterns so far."""
        residuals = self.patterns * self.network.sizes[-1]
        return math.sqrt(self.global_error / residuals) if residuals else math.nan

    def add(self, inputs: ArrayLike, ideal: ArrayLike) -> PatternError:
        """Score one pattern, and add it to the totals."""
        pattern = self._score(np.array(inputs, float, ndmin=1), np.array(ideal, float, ndmin=1))
        self.patterns += 1
        self.global_error += pattern.squared_error
        self.gradient -= np.concatenate([np.column_stack(p).ravel() for p in pattern.accumulated])
        return pattern

    def _score(self, inputs: Floats, ideal: Floats) -> PatternError:
        network = self.network
        if (inputs.shape, ideal.shape) != ((network.sizes[0],), (network.sizes[-1],)):
            raise InputError(
                f"A pattern has {network.sizes[0]} inputs and {network.sizes[-1]} ideal outputs."
            )
        steps, sums, values = network.steps, [], [inputs]
        for step in steps:
            sums.append(step.sums(values[-1]))
            values.append(FUNCTIONS[step.function].apply(sums[-1]))
        errors, deltas = [ideal - values[-1]], list[Floats]()
        for step, z in zip(steps[::-1], sums[::-1], strict=True):
            if not deltas and (self.loss == "cross-entropy" or step.function == "step"):
                delta = errors[0]
            elif step.function == "softmax":
                delta = values[-1] * (errors[0] - float(errors[0] @ values[-1]))
            else:
                delta = errors[0] * FUNCTIONS[step.function].slope(z)
            errors, deltas = [step.weights.T @ delta, *errors], [delta, *deltas]
        return PatternError(inputs, sums, values[1:], errors[1:], deltas, errors[0])
