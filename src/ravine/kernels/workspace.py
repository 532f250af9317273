"""The kernels as Python sees them: arrays in, sums out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ravine.arrays import Array, Floats, Ints
from ravine.codes import HIDDEN_ACTIVATIONS, LINEAR, LOSSES, METRICS, OUTPUT_ACTIVATIONS
from ravine.halt import Halt
from ravine.kernels.layout import MASKS, ROWS, TILE, lay_out, padded
from ravine.kernels.online import online
from ravine.kernels.radial import across, distances
from ravine.kernels.sums import add_up
from ravine.kernels.sweeps import sweep
from ravine.kernels.vectors import aligned_zeros, lanes_of

_NO_WEIGHTS = np.empty(0)
_FAR = 1e38  # stands for an infinite bound


@dataclass(frozen=True, eq=False)
class Centres:
    """Radial units that stay as they are. Their values are a network's inputs."""

    points: Array  # units x axes, in float32
    metric: str  # "manhattan" or "euclidean"
    ridge: Floats  # for each output: how firmly the rbf trainer holds back a rough function
    earlier_rows: int = 0  # that the network has learned, and that are no longer at hand

    def gram(self) -> Array:
        """units x units, in float32: their values at each other's centres."""
        return np.ascontiguousarray(distances(self.points, self.points, self.metric, decayed=True))


@dataclass(frozen=True)
class Problem:
    """All that a kernel must know besides the weights and the rows."""

    sizes: tuple[int, ...]
    activation: str
    output: str
    loss: str
    huber: float
    dtype: str
    bins: tuple[int, ...] = ()  # the last inputs are runs of so many ramps, given as positions
    bin_gain: float = 1.0
    centres: Centres | None = None

    @property
    def columns(self) -> int:
        """In a row of inputs as it is given."""
        if self.centres:
            return int(self.centres.points.shape[1])
        return self.sizes[0] - sum(self.bins) + len(self.bins)


class Block:
    """Rows in memory. Contiguous float32 or float64 arrays are read in place, never copied."""

    def __init__(self, inputs: Array, targets: Array, weights: Array | None = None) -> None:
        self.inputs, self.targets = _readable(inputs), _readable(targets)
        self.weights = (
            _NO_WEIGHTS if weights is None else np.require(weights, float, ("C", "A", "W"))
        )
        if len(self.targets) != len(self) or len(self.weights) not in (0, len(self)):
            raise ValueError("Inputs, targets and weights differ in their number of rows.")
        x, y = self.inputs, self.targets
        self.widths = x.shape[1:], y.shape[1:]
        block = x.ctypes.data, x.itemsize, y.ctypes.data, y.itemsize, len(x)
        self.table = np.array([block], ROWS)

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, rows: Ints) -> "Block":
        weights = self.weights[rows] if len(self.weights) else None
        return Block(self.inputs.take(rows, 0), self.targets.take(rows, 0), weights)

    def __reduce__(self) -> tuple[type["Block"], tuple[Array, Array, Array]]:
        return Block, (self.inputs, self.targets, self.weights)  # a copy has new addresses


def _readable(array: Array) -> Array:
    return np.require(array, array.dtype if array.dtype == np.float32 else np.float64, ("C", "A"))


class Chunks(NamedTuple):
    """A cut of the rows, and memory for each chunk's sums."""

    edges: Ints
    sums: Floats
    curvatures: Floats | None

    def part(self, number: int, parts: int) -> "Chunks":
        start, end = (each * len(self.sums) // parts for each in (number, number + 1))
        curvatures = None if self.curvatures is None else self.curvatures[start:end]
        return Chunks(self.edges[start : end + 1], self.sums[start:end], curvatures)


class Workspace:
    """One thread's working memory for one problem."""

    def __init__(self, problem: Problem, bounds: Floats | None = None) -> None:
        """A sweep keeps the weights within any `bounds`, 2 x weights."""
        self.problem = problem
        centres, axes = problem.centres, problem.columns if problem.centres else 0
        is_bounded = bounds is not None
        layout = lay_out(problem.sizes, lanes_of(problem.dtype), problem.bins, axes, is_bounded)
        self._plan = plan = layout.plan.copy()
        plan["activation"] = HIDDEN_ACTIVATIONS.get(problem.activation, LINEAR)
        plan["output"], plan["loss"] = OUTPUT_ACTIVATIONS[problem.output], LOSSES[problem.loss]
        plan["huber"], plan["gain"] = problem.huber, problem.bin_gain
        self._memory = memory = aligned_zeros(2 * layout.length, problem.dtype).reshape(2, -1)
        memory[:, plan["ones"][0] :][:, : TILE * problem.sizes[-1]] = 1
        memory[0, plan["penalised"] + layout.penalised] = 1
        memory[:, plan["lengths"][0] :][:, : len(problem.bins)] = problem.bins
        if centres:
            table = across(centres.points, layout.layers[0]["in_span"], problem.dtype).ravel()
            memory[:, plan["centres"][0] :][:, : len(table)] = table
            plan["metric"] = METRICS[centres.metric]
        if bounds is not None:
            for name, own in zip(("low", "high"), bounds.clip(-_FAR, _FAR), strict=True):
                memory[0, plan[name] + layout.places] = own
        self._fixed = plan, layout.layers, memory
        self._size = len(layout.penalised) + sum(problem.sizes[1:])
        self._widths = (problem.columns,), problem.sizes[-1:]
        self._no_curvatures = np.empty((0, 0, 0), problem.dtype)
        self._jacobian = np.empty(0, problem.dtype)
        self._dropout: tuple[float, int] | None = None

    def curvatures(self, chunks: int) -> Floats:
        """Memory for the upper triangles of JᵀJ: chunks x weights x padded weights."""
        if self.problem.bins:
            raise ValueError("The normal equations take no binned inputs.")
        lanes = lanes_of(self.problem.dtype)
        stride = padded(self._size, lanes) | lanes  # an odd count of vectors spreads over the cache
        memory = aligned_zeros(chunks * self._size * stride, self.problem.dtype)
        return memory.reshape(chunks, self._size, stride)

    def add_up(self, block: Block, halt: Halt, weights: Floats, chunks: Chunks) -> None:
        edges, sums, curvatures = chunks
        if curvatures is None:
            curvatures = self._no_curvatures
        elif not len(self._jacobian):
            self._jacobian = aligned_zeros((TILE + 1) * curvatures.shape[2], self.problem.dtype)
        self._check(block, weights)
        add_up[self.problem.dtype](
            *self._fixed, block.table, block.weights, halt.flag, weights.reshape(-1, self._size),
            edges, sums, curvatures, self._jacobian,
        )  # fmt: skip

    def sweep(
        self,
        block: Block,
        halt: Halt,
        rule: Array,
        rates: Floats,
        order: Ints,
        weights: Floats,
        moments: Floats,
        scales: Floats,
    ) -> tuple[float, float, float]:
        """Changes `weights`, `moments`, `scales` and the rule's step count."""
        self._check(block, weights)
        adam, batch = rule.item()[:2]
        plain = not (adam or self.problem.bins or self._plan["low"][0])
        kernel = online if batch == 1 and plain else sweep
        totals: tuple[float, float, float] = kernel[self.problem.dtype](
            *self._fixed, block.table, block.weights, halt.flag,
            rule, rates, order, weights, moments, scales,
        )  # fmt: skip
        return totals

    def drop_out(self, share: float, seed: int) -> None:
        """From now on, silence this share of the hidden units, afresh for every row."""
        if share and self._dropout != (share, seed):
            self._dropout = share, seed
            self._plan["dropout"] = share
            masks = self._memory[0, self._plan["masks"][0] :][: MASKS + max(self.problem.sizes)]
            ranks = np.random.default_rng(seed).permutation(len(masks))
            masks[:] = (ranks >= share * len(masks)) / (1 - share)

    def _check(self, block: Block, weights: Floats) -> None:
        """Kernels trust their arguments, so a wrong shape must stop here."""
        if block.widths != self._widths or weights.shape[-1] != self._size:
            shapes, sizes = (*block.widths, weights.shape[-1:]), self.problem.sizes
            raise ValueError(f"Inputs, targets and weights of {shapes} do not fit layers {sizes}.")
