"""One network of a model, with all that turns values into its inputs and its outputs into units."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ravine.arrays import Array, Floats
from ravine.encoding.features import Encoder
from ravine.encoding.outputs import Decoder
from ravine.functions import FUNCTIONS
from ravine.model.radial import RadialBasis
from ravine.model.recipe import Recipe
from ravine.network import Network
from ravine.primitives import Dense, Primitive, forward


@dataclass(frozen=True, eq=False)
class Member:
    """One network of a model, as a sequence of layers. Each lowers to its `steps`."""

    encoder: Encoder
    network: Network
    decoder: Decoder | None  # None for classes
    share: float = 1.0  # of its scores in the model's
    # What training needs in order to go on. An imported network has none of it.
    recipe: Recipe | None = None
    fold: int | None = None  # the one that it did not train on; None if it took all rows
    state: dict[str, Array] = field(default_factory=dict)  # the trainer's
    basis: RadialBasis | None = None  # between the encoder and the network
    epochs: int = 0  # that its weights have had, over all its runs

    def __post_init__(self) -> None:
        # A network from a file has not been through its own checks.
        object.__setattr__(self, "network", self.network.with_weights(self.network.weights))
        inputs, *_, outputs = self.network.sizes
        decoded = outputs if self.decoder is None else len(self.decoder.centre)
        basis, features = self.basis, len(self.encoder)
        if (inputs, outputs) != (len(basis or self.encoder), decoded) or not np.isfinite(
            self.share
        ):
            raise ValueError("a network does not fit its inputs and outputs")
        if basis and (len(basis.axis), len(basis.ridge)) != (features, outputs):
            raise ValueError("a radial layer does not fit its inputs and outputs")

    @property
    def weight_count(self) -> int:
        """Weights and biases, with a radial layer's scales and the coordinates of its centres."""
        radial = self.basis.centres.size + len(self.basis.scale) if self.basis else 0
        return len(self.network.weights) + radial

    @property
    def cost(self) -> int:
        """The time to score a row, counted in multiplications."""
        return len(self.network.weights) + (self.basis.cost if self.basis else 0)

    @cached_property
    def steps(self) -> tuple[Primitive, ...]:
        """From values to scores. For classes they stop at the last sums, which are the logits."""
        radial = self.basis.steps if self.basis else ()
        steps: list[Primitive] = [*self.encoder.steps, *radial, *self.network.steps]
        if self.decoder:
            return *steps, *self.decoder.steps
        return *steps[:-1], Dense(*self.network.layers[-1])

    def scores(self, values: Floats) -> Floats:
        """rows x outputs: targets in the user's units, or logits."""
        return forward(self._quick_steps, values)

    @cached_property
    def _quick_steps(self) -> tuple[Any, ...]:
        lengths, first = self.encoder.bins[0], self.steps[1]
        if lengths and isinstance(first, Dense):
            return _BinnedDense(self.encoder, first), *self.steps[2:]
        return self.steps


class _BinnedDense:
    """An encoder and a dense step in one, at a cost that does not grow with the bins.

    A run of ramps adds what lies between two rows of a table, as in `kernels.bins`.
    """

    def __init__(self, encoder: Encoder, dense: Dense) -> None:
        lengths, gain = encoder.bins
        self.encoder, self.dense, self.lengths = encoder, dense, np.array(lengths)
        runs = np.split(dense.weights.T[-sum(lengths) :], np.cumsum(lengths)[:-1])
        rising = [np.vstack([np.zeros_like(run[:1]), run.cumsum(axis=0)]) for run in runs]
        # knots x units: each run's weighted sums where its position is a whole number
        self.knots = np.ascontiguousarray(np.vstack([gain * (2 * y - y[-1]) for y in rising]))

    def __len__(self) -> int:
        """The most numbers that it holds for a row, by which `forward` sizes its blocks."""
        return max(len(self.dense), len(self.encoder) - sum(self.lengths - 1))

    def forward(self, x: Floats) -> Floats:
        from scipy.sparse import csr_array

        features, lengths = self.encoder.encode_compactly(x, np.float64), self.lengths
        plain = features.shape[1] - len(lengths)
        sums = Dense(self.dense.weights[:, :plain], self.dense.biases).sums(features[:, :plain])
        left = np.minimum(features[:, plain:].astype(int), lengths - 1)
        part = features[:, plain:] - left
        left += np.cumsum(lengths + 1) - lengths - 1
        shares, knots = np.hstack([1 - part, part]), np.hstack([left, left + 1])
        parts = shares.ravel(), knots.ravel(), np.arange(len(knots) + 1) * knots.shape[1]
        sums += csr_array(parts, (len(knots), len(self.knots))) @ self.knots
        return FUNCTIONS[self.dense.function].apply(sums)
