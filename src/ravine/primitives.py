"""The three kinds of step that every layer lowers to, and that every export can write.

A step turns rows x inputs into rows x outputs, and its length is the number of its outputs. Its
`backward` turns derivatives by its outputs, as rows x scores x outputs, into those by its inputs.
Functions are named as in `FUNCTIONS`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ravine.arrays import Array, Floats
from ravine.functions import FUNCTIONS, Function

LOOKUP = "lookup"  # the function that gives the entry of an `Elementwise` step's own table
_BLOCK = 2**16  # numbers in one array, so that it stays in the cache
_CLOSE = 1e-4  # a squared distance, as a share of the row's squared length


class Elementwise:
    """Each output is shift + gain × function((x - offset) / scale), of its one `source` input x.

    Where x is a gap, the output is `at_gap`. A single number serves for all the outputs.
    """

    def __init__(
        self,
        function: ArrayLike,
        source: ArrayLike,
        offset: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        gain: ArrayLike = 1.0,
        shift: ArrayLike = 0.0,
        at_gap: ArrayLike = np.nan,
        table: ArrayLike = (),
    ) -> None:
        self.arrays = np.broadcast_arrays(function, source, offset, scale, gain, shift, at_gap)
        self.function, self.source, self.offset, self.scale = self.arrays[:4]
        self.gain, self.shift, self.at_gap = self.arrays[4:]
        self.table = np.asarray(table, float)
        changes = np.flatnonzero(self.function[1:] != self.function[:-1]) + 1
        edges = pairwise([0, *changes.tolist(), len(self)])
        self.runs = [(str(self.function[start]), slice(start, end)) for start, end in edges]

    def __len__(self) -> int:
        return len(self.source)

    def terms(self) -> list[tuple[str, int, float, float, float, float, float]]:
        """For each output: its function, source, offset, scale, gain, shift and `at_gap`."""
        return list(zip(*(array.tolist() for array in self.arrays), strict=True))

    def forward(self, x: Floats) -> Floats:
        gaps = np.isnan(x)
        gappy = gaps.any()
        y = self._apply("apply", np.where(gaps, 0, x) if gappy else x)
        y += self.shift
        if gappy:
            np.copyto(y, self.at_gap, where=gaps.take(self.source, axis=-1))
        return y

    def backward(self, x: Floats, chain: Floats) -> Floats:
        slopes = self._apply("slope", np.nan_to_num(x)) / self.scale
        order = np.argsort(self.source, kind="stable")
        used, firsts = np.unique(self.source[order], return_index=True)
        sums = np.zeros((*chain.shape[:2], x.shape[1]))
        sums[..., used] = np.add.reduceat((chain * slopes[:, None]).take(order, 2), firsts, axis=2)
        return np.asarray(sums * ~np.isnan(x)[:, None])

    def _apply(self, part: str, x: Floats) -> Floats:
        """gain × each function's `part`, of the scaled input."""
        lookup = Function(lambda z: self.table[z.astype(int)], np.zeros_like, "")
        z: Floats = x.take(self.source, axis=-1).astype(float, copy=False)
        z -= self.offset
        z /= self.scale
        for name, run in self.runs:
            z[..., run] = getattr(lookup if name == LOOKUP else FUNCTIONS[name], part)(z[..., run])
        z *= self.gain
        return z


@dataclass(frozen=True, eq=False)
class Dense:
    """Each output is function(its weights · x + its bias)."""

    weights: Floats  # outputs x inputs
    biases: Floats
    function: str = "linear"

    def __len__(self) -> int:
        return len(self.biases)

    @cached_property
    def units(self) -> Array:
        """outputs x (inputs + 1), with the bias last; in float32 if that loses nothing."""
        units = np.column_stack([self.weights, self.biases])
        with np.errstate(over="ignore"):
            narrow = units.astype(np.float32)
        return narrow if (narrow == units).all() else units

    def sums(self, x: Floats) -> Floats:
        sums: Floats = x @ self.weights.T
        sums += self.biases
        return sums

    def forward(self, x: Floats) -> Floats:
        return FUNCTIONS[self.function].apply(self.sums(x))

    def backward(self, x: Floats, chain: Floats) -> Floats:
        slopes = FUNCTIONS[self.function].slope(self.sums(x))
        return np.tensordot(chain * slopes[:, None], self.weights, 1)  # @ would go row by row


@dataclass(frozen=True, eq=False)
class Distances:
    """Each output is function(the distance from x to its centre).

    Gaps are left out, and the sum of squares (or, for manhattan, of sizes) is divided by the
    shares of the other inputs. Cosine first brings x to length 1. With nothing to measure, all the
    outputs are gaps.
    """

    centres: Floats  # outputs x inputs
    metric: Literal["euclidean", "manhattan", "cosine"] = "euclidean"
    function: str = "linear"
    unequal: Floats | None = None  # the shares, unless they are all alike

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def shares(self) -> Floats:
        """Each input's share of a row. They add up to 1."""
        inputs = self.centres.shape[1]
        return np.full(inputs, 1 / inputs) if self.unequal is None else self.unequal

    def forward(self, x: Floats) -> Floats:
        return FUNCTIONS[self.function].apply(self._distances(x))

    def backward(self, x: Floats, chain: Floats) -> Floats:
        """For rows without gaps, and not for cosine: only maps have those."""
        distances = self._distances(x)
        chain = chain * FUNCTIONS[self.function].slope(distances)[:, None]
        if self.metric == "manhattan":
            signs = (np.sign(a[:, None] - c) for a, c in zip(x.T, self.centres.T, strict=True))
            return np.concatenate([chain @ each[:, :, None] for each in signs], axis=2)
        chain = chain / np.where(distances > 0, distances, np.inf)[:, None]
        return np.asarray(chain.sum(axis=2, keepdims=True) * x[:, None] - chain @ self.centres)

    def _distances(self, x: Floats) -> Floats:
        known = ~np.isnan(x)
        share = np.ones((1, 1))
        if gappy := not known.all():
            x, share = np.where(known, x, 0), known @ self.shares[:, None]
            share[share == 0] = np.nan
        if self.metric == "manhattan":
            sums, gaps = np.zeros((2, len(x), len(self)))
            for cells, has, centres in zip(x.T, known.T, self.centres.T.copy(), strict=True):
                np.abs(np.subtract(cells[:, None], centres, out=gaps), out=gaps)
                sums += gaps * has[:, None] if gappy else gaps
            return np.asarray(sums / share)
        if self.metric == "cosine":
            squares = np.square(x).sum(axis=1, keepdims=True)
            x = x / np.sqrt(np.where(squares > 0, squares, np.nan) / share)
        squares = x @ (-2 * self.centres.T)
        squares += known @ self.centres.T**2 if gappy else (self.centres**2).sum(axis=1)
        squares += (lengths := np.einsum("ij,ij->i", x, x)[:, None])
        # Close to a centre those terms cancel, and the root would magnify their rounding.
        row, centre = np.divmod(np.flatnonzero(squares < _CLOSE * lengths), len(self))
        squares[row, centre] = np.square(x[row] - self.centres[centre]).sum(1, where=known[row])
        squares /= share
        return np.asarray(np.sqrt(squares.clip(0, out=squares), out=squares))


@dataclass(frozen=True, eq=False)
class Nearest:
    """The square of the least Euclidean distance to a centre, and the first centre that has it.

    It is no layer's step, but spares a prediction from holding all the distances.
    """

    centres: Floats

    def __len__(self) -> int:
        return 2

    def forward(self, x: Floats) -> Floats:
        distances = Distances(self.centres).forward(x)
        return np.column_stack([distances.min(axis=1) ** 2, distances.argmin(axis=1)])


Primitive = Elementwise | Dense | Distances
Step = Primitive | Nearest


def forward(steps: Sequence[Step], x: Floats) -> Floats:
    """The last step's outputs."""
    block = max(64, _BLOCK // max(map(len, steps), default=1))
    if x.ndim == 2 and len(x) > block:
        return np.vstack([forward(steps, x[i : i + block]) for i in range(0, len(x), block)])
    for step in steps:
        x = step.forward(x)
    return x


def jacobian(steps: Sequence[Primitive], x: Floats) -> Floats:
    """rows x outputs x inputs: the derivatives of `forward`, which are 0 at a gap."""
    inputs = [x]
    for step in steps[:-1]:
        inputs.append(step.forward(inputs[-1]))
    chain = np.tile(np.eye(len(steps[-1])), (len(x), 1, 1))
    for step, own in zip(steps[::-1], inputs[::-1], strict=True):
        chain = step.backward(own, chain)
    return chain
