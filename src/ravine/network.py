"""A feed-forward network: its layer sizes and one flat vector of weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ravine.arrays import Floats
from ravine.errors import InputError, unknown
from ravine.limits import MAX_WEIGHTS
from ravine.primitives import Dense, forward

Layer = tuple[Floats, Floats]  # weights as [out][in], biases as [out]

_HIDDEN = "linear", "logistic", "tanh", "relu", "stepwise", "stepwise-symmetric"
_ANY = *_HIDDEN, "softmax", "step"


def count_weights(sizes: Sequence[int]) -> int:
    """Weights and biases together."""
    return sum((int(inputs) + 1) * int(units) for inputs, units in pairwise(sizes))


@dataclass(frozen=True, init=False, eq=False)
class Network:
    """Fully connected layers. `sizes` runs from the inputs to the outputs.

    `weights` holds each layer in turn, and within it each unit's weights followed by its bias.
    Hidden units' `activation` is "tanh", "logistic", "relu" or "linear". The `output` may also be
    "softmax" or "step". Without `weights`, they are drawn from `seed`. A network never changes.
    """

    sizes: tuple[int, ...]
    activation: str
    output: str
    weights: Floats

    def __init__(
        self,
        sizes: Sequence[int],
        activation: str = "tanh",
        output: str = "linear",
        seed: int | None = 0,
        weights: ArrayLike | None = None,
    ) -> None:
        _check(sizes, activation, output)
        sizes = tuple(map(int, sizes))
        flat = _draw(sizes, activation, seed) if weights is None else np.array(weights, float)
        if flat.shape != (count_weights(sizes),) or not np.isfinite(flat).all():
            raise InputError(f"Layers of {sizes} need {count_weights(sizes)} finite weights.")
        flat.flags.writeable = False
        vars(self).update(sizes=sizes, activation=activation, output=output, weights=flat)

    @classmethod
    def from_layers(
        cls,
        layers: Sequence[tuple[ArrayLike, ArrayLike]],
        activation: str = "tanh",
        output: str = "linear",
    ) -> Self:
        """A network with the given (weights as [out][in], biases) in each layer."""
        pairs = [(np.array(w, float, ndmin=2), np.array(b, float, ndmin=1)) for w, b in layers]
        if not pairs:
            raise InputError("A network needs at least one layer.")
        sizes = [pairs[0][0].shape[-1]]
        for number, (weights, biases) in enumerate(pairs, 1):
            if biases.ndim != 1 or weights.shape != (len(biases), sizes[-1]):
                raise InputError(
                    f"Layer {number} has {biases.size} biases and {sizes[-1]} inputs, so its "
                    f"weights need the shape {(biases.size, sizes[-1])}, not {weights.shape}."
                )
            sizes.append(len(biases))
        flat = np.concatenate([np.column_stack(pair).ravel() for pair in pairs])
        return cls(sizes, activation, output, weights=flat)

    @property
    def layers(self) -> list[Layer]:
        """Each layer's (weights as [out][in], biases)."""
        return split_layers(self.sizes, self.weights)

    @property
    def steps(self) -> list[Dense]:
        """The layers as primitives."""
        return [Dense(*each, self.activation_of(n)) for n, each in enumerate(self.layers)]

    def with_weights(self, weights: ArrayLike) -> Self:
        """Return the same layers with another flat vector of weights."""
        return type(self)(self.sizes, self.activation, self.output, weights=weights)

    def activation_of(self, layer: int) -> str:
        """The activation of a layer, counting from 0 at the first layer of units."""
        return self.output if layer == len(self.sizes) - 2 else self.activation

    def predict(self, inputs: ArrayLike) -> Floats:
        """Outputs in float64: rows x inputs in, rows x outputs out."""
        rows = np.asarray(inputs)
        if rows.ndim not in (1, 2) or rows.shape[-1] != self.sizes[0]:
            raise InputError(
                f"The network takes rows of {self.sizes[0]} inputs, not the shape {rows.shape}."
            )
        return forward(self.steps, rows.astype(float, copy=False))

    def __repr__(self) -> str:
        return f"Network({self.sizes}, activation={self.activation!r}, output={self.output!r})"


def split_layers(sizes: Sequence[int], flat: Floats) -> list[Layer]:
    """View any vector in the order of the weights, such as a gradient, layer by layer."""
    layers, start = [], 0
    for inputs, units in pairwise(sizes):
        block = flat[start : start + units * (inputs + 1)].reshape(units, inputs + 1)
        layers.append((block[:, :-1], block[:, -1]))
        start += block.size
    return layers


def unit_names(sizes: Sequence[int]) -> list[list[str]]:
    """For each layer: x1, x2, ... for the inputs, h1, h2, ... through the hidden ones, then y1."""
    inputs, *hidden, outputs = sizes
    numbers = count(1)
    return [
        [f"x{n + 1}" for n in range(inputs)],
        *([f"h{next(numbers)}" for _ in range(size)] for size in hidden),
        [f"y{n + 1}" for n in range(outputs)],
    ]


def _check(sizes: Sequence[int], activation: str, output: str) -> None:
    if len(sizes) < 2 or not all(isinstance(n, int | np.integer) and n > 0 for n in sizes):
        raise InputError(
            f"Layer sizes are two or more whole numbers above zero, not {tuple(sizes)}."
        )
    if count_weights(sizes) > MAX_WEIGHTS:
        raise InputError(
            f"Layers of {tuple(sizes)} hold {count_weights(sizes):,} weights. "
            f"The limit is {MAX_WEIGHTS:,}."
        )
    if activation not in (_HIDDEN if len(sizes) > 2 else _ANY):
        raise unknown("hidden activation", activation, _HIDDEN)
    if output not in _ANY:
        raise unknown("output activation", output, _ANY)


def _draw(sizes: tuple[int, ...], activation: str, seed: int | None) -> Floats:
    """Uniform within Glorot's bound, which keeps the spread of the sums alike in all layers."""
    random = np.random.default_rng(seed)
    gain = 2.0 if activation == "logistic" and len(sizes) > 2 else 1.0
    layers = [
        gain * np.sqrt(6 / (inputs + units)) * random.uniform(-1, 1, units * (inputs + 1))
        for inputs, units in pairwise(sizes)
    ]
    return np.concatenate(layers)
