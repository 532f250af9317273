"""An error is a sum over rows. This is what any store of rows must offer, and the one in memory."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ravine import kernels
from ravine.arrays import Floats, Ints
from ravine.halt import Halt
from ravine.threads import run_all

if TYPE_CHECKING:
    from ravine.kernels.workspace import Block, Chunks, Problem, Workspace

LONG_CALL = 1e10  # multiplications that keep a thread from Ctrl-C for a noticeable time
_WORTH_THREADS = 1e8  # multiplications that outweigh starting them


class Want(IntEnum):
    ERROR = 0
    GRADIENT = 1
    CURVATURE = 2


@dataclass(slots=True)
class Sums:
    vector: Floats  # the loss, the squared error, the residual count; then the gradient
    curvature: Floats | None = None  # weights x weights; only the upper triangle counts

    def __add__(self, other: Sums) -> Sums:
        if self.curvature is None or other.curvature is None:
            return Sums(self.vector + other.vector)
        return Sums(self.vector + other.vector, self.curvature + other.curvature)


class Rows(Protocol):
    def __len__(self) -> int: ...

    def add_up(self, problem: Problem, weights: Floats, want: Want, halt: Halt) -> Sums:
        """Sums over all rows, added in a fixed order. Raises `Halted` if `halt` is set.

        `weights` may have a second row, which gives the residuals for the first row's Jacobian.
        """

    def sample(self, count: int, seed: int) -> Rows:
        """`count` rows from all over the table, good until the next call; or simply all rows."""

    def blocks(self, random: np.random.Generator | None) -> Iterator[Block]:
        """All rows, a block at a time, for a sweep. The blocks are shuffled by `random`."""


def spread_picks(rows: int, count: int, seed: int) -> Ints:
    """One row from each of `count` equal stretches, so that a sorted table is covered."""
    stretches = np.arange(count)
    # Irrational strides never fall in step with a period, and take less time than a generator.
    places = stretches * math.sqrt(2) + seed * math.sqrt(3)
    offsets = ((places - np.floor(places)) * rows).astype(int)
    return np.asarray((stretches * rows + offsets) // count)


class RowsInMemory:
    """Rows cut into chunks that depend on the problem alone, so threads never change a sum."""

    def __init__(self, block: Block, threads: int = 1) -> None:
        self._block, self._threads = block, threads
        self._workspaces: list[Workspace] = []  # one for each thread
        self._problem: Problem | None = None
        self._cuts: dict[Want, tuple[Chunks, float]] = {}
        self._sample: RowsInMemory | None = None

    def __len__(self) -> int:
        return len(self._block)

    def blocks(self, random: np.random.Generator | None) -> Iterator[Block]:
        yield self._block

    def sample(self, count: int, seed: int) -> RowsInMemory:
        block = self._block.take(spread_picks(len(self), count, seed))
        if self._sample is None or len(self._sample) != count:
            self._sample = RowsInMemory(block, self._threads)
        self._sample._block = block  # its working memory is kept
        return self._sample

    def add_up(self, problem: Problem, weights: Floats, want: Want, halt: Halt) -> Sums:
        if problem is not self._problem and problem != self._problem:
            self._problem, self._cuts = problem, {}
            self._workspaces = [kernels.workspace.Workspace(problem)]
        if want not in self._cuts:
            self._cuts[want] = self._cut(problem, weights.shape[-1], want)
        chunks, work = self._cuts[want]
        threads = min(self._threads, len(chunks.sums)) if work > _WORTH_THREADS else 1
        while len(self._workspaces) < threads:
            self._workspaces.append(kernels.workspace.Workspace(problem))
        if threads == 1 and work < LONG_CALL:
            self._workspaces[0].add_up(self._block, halt, weights, chunks)
        else:
            tasks = [
                partial(each.add_up, self._block, halt, weights, chunks.part(number, threads))
                for number, each in enumerate(self._workspaces[:threads])
            ]
            run_all(tasks, threads, halt)
        halt.check()
        vector = np.add.reduce(chunks.sums) if len(chunks.sums) > 1 else chunks.sums[0].copy()
        if chunks.curvatures is None:
            return Sums(vector)
        return Sums(vector, chunks.curvatures[:, :, : len(weights)].sum(axis=0, dtype=float))

    def _cut(self, problem: Problem, size: int, want: Want) -> tuple[Chunks, float]:
        """The chunks, and the multiplications that adding them up takes."""
        rows, outputs = len(self), problem.sizes[-1]
        products = size**2 * outputs / 2 if want == Want.CURVATURE else 0
        work = rows * ((size + 200) * (1, 3, 3)[want] + products)
        room = 2**24 // (1, size, size**2)[want]  # bounds the memory of the chunks' sums
        # A chunk must outweigh the adding up of its sums.
        shortest = (1024, 1024, 384)[want]
        most = min(32, rows / shortest + 1, work / 1e6, max(room, 2)) if work > 4e6 else 1
        count = 1 << (int(most).bit_length() - 1)
        tile = kernels.layout.TILE
        edges = np.minimum(-(-np.arange(count + 1) * rows // (count * tile)) * tile, rows)
        sums = np.zeros((count, kernels.sums.TOTALS + (size if want else 0)))
        curvatures = self._workspaces[0].curvatures(count) if want == Want.CURVATURE else None
        return kernels.workspace.Chunks(edges, sums, curvatures), work
