"""A map's encoded rows, in memory, on disk or on a cluster, with their sums and a sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import add
from typing import NamedTuple

import numpy as np

from ravine.arrays import Bools, Floats, Ints
from ravine.data.copies import few_combinations, row_hashes
from ravine.data.outliers import Outlier
from ravine.data.parts import Parts, T
from ravine.errors import InputError
from ravine.halt import Halt
from ravine.kernels import map_search as kernel
from ravine.kernels.map_online import pull_units
from ravine.kernels.vectors import aligned_zeros
from ravine.maps.grid import Grid
from ravine.maps.space import Space
from ravine.maps.stats import UnitStats
from ravine.threads import run_all

_LONG = 1e9  # multiplications that are worth a thread of their own, so that Ctrl-C is heard

_ROWS, _FEATURES = 3_000, 2**22  # in a sample
_FEWEST_DISTINCT = 20  # rows; fewer are a table's few possible cases, and no copies


class Winners(NamedTuple):
    """The result of finding the nearest unit of each row of a partition."""

    codebook: Floats
    stats: UnitStats
    winners: Ints  # -1 for a row of only gaps
    distances: Floats  # NaN for such a row


@dataclass
class MapPart:
    """The encoded rows of one partition."""

    data: Floats  # features x rows, in C order; float32 or float64; NaN for a gap
    shares: Floats  # as in `Space`
    usable: Bools  # the rows that have something to measure
    threads: int = 1
    lengths: Floats | None = None  # of the rows, before a cosine space brought them to 1
    labels: Floats = field(default_factory=lambda: np.empty(0))
    lost: Sequence[str] = ()  # the names of the first few rows that are not usable
    outliers: Sequence[Outlier] = ()
    _exact: Winners | None = None  # the last search, if it was exact

    def search(self, codebook: Floats, neighbours: Ints, halt: Halt, exact: bool) -> Winners:
        """Each row's nearest unit, and the sums by unit. Raises `Halted` if `halt` is set.

        Without `exact`, a row may go to a unit that is only within rounding of its nearest.
        """
        if exact and self._exact and np.array_equal(self._exact.codebook, codebook):
            return self._exact
        self._exact = None
        # Kernels are compiled for arrays that can be written, and one off the wire cannot.
        data, neighbours = (np.require(x, None, ("C", "W")) for x in (self.data, neighbours))
        features, rows = data.shape
        units, dtype = len(codebook), data.dtype
        table = kernel.search_table(codebook, dtype)
        width = kernel.padded(features, dtype)
        wide, shares = np.zeros((units, width)), np.zeros(width)
        wide[:, :features], shares[:features] = codebook, self.shares
        winners, distances = np.empty(rows, np.int32), np.empty(rows, dtype)

        def chunk(first: int, last: int) -> Floats:
            tallies = np.zeros((units, 2 * width + kernel.EXTRAS))
            memory = kernel.working_memory(features, dtype)
            given = data, first, last, table, wide, shares, neighbours, exact
            kernel.tally_rows[dtype](*given, memory, halt.flag, tallies, winners, distances)
            return tallies

        # The chunks depend on the problem alone, so threads never change a sum. Each must
        # outweigh its own tallies, in time and in memory.
        most = max(1, min(16, rows // max(8192, 16 * units), 2**21 // (units * width) + 2))
        chunks = 1 << (most.bit_length() - 1)  # rounded down to a power of 2
        edges = [i * rows // chunks for i in range(chunks + 1)]
        tasks = [partial(chunk, *ends) for ends in pairwise(edges)]
        if min(self.threads, chunks) > 1 or data.size * units > _LONG:
            tallies = run_all(tasks, self.threads, halt)
        else:
            tallies = [task() for task in tasks]
        halt.check()
        found = Winners(codebook, _unit_stats(tallies, features, width), winners, distances)
        self._exact = found if exact else None
        return found

    def take(self, rows: Ints) -> Floats:
        """These rows' features in float64, rows x features."""
        return np.asarray(self.data[:, rows].T, np.float64)

    def pull(
        self, order: Ints, codebook: Floats, grid: Grid, reach: Floats, cosine: bool, halt: Halt
    ) -> Floats:
        """The codebook after online learning from the rows in `order`."""
        units, features = codebook.shape
        dtype = self.data.dtype
        width = kernel.padded(units, dtype)
        weights = aligned_zeros(features * width, dtype).reshape(features, width)
        weights[:, :units] = codebook.T
        reach = np.where(reach < 1e-12, 0, reach).astype(dtype)  # subnormal numbers are slow
        given = self.data, order[self.usable[order]], weights, grid.places, reach, cosine
        task = partial(pull_units[dtype], *given, aligned_zeros(width + features, dtype), halt.flag)
        if len(order) * codebook.size > _LONG / 4:
            run_all([task], 1, halt)
        else:
            task()
        halt.check()
        return weights[:, :units].T.astype(np.float64, order="C")


@dataclass
class MapRows:
    """All the partitions of a map's rows. Its learners cannot tell where those are."""

    parts: Parts[MapPart]
    space: Space
    size: int  # the number of rows
    edges: Ints  # the usable rows before each partition, and then in all
    _exact: tuple[Floats, UnitStats] | None = field(default=None, init=False)  # saves a pass

    @property
    def usable(self) -> int:
        return int(self.edges[-1])

    def total(
        self,
        task: Callable[[MapPart, Winners], T],
        codebook: Floats,
        grid: Grid | None,
        halt: Halt | None = None,
        exact: bool = True,
    ) -> T:
        """The sum of `task` over the partitions, each with its search for this codebook."""
        halt = Halt() if halt is None else halt
        heard = Halt() if self.parts.client else halt  # a worker cannot see this process's flag
        neighbours = grid.neighbours if grid else np.empty((len(codebook), 0), np.int64)
        return self.parts.total(
            lambda _, part: task(part, part.search(codebook, neighbours, heard, exact)), halt
        )

    def add_up(
        self, codebook: Floats, grid: Grid | None, halt: Halt | None = None, exact: bool = True
    ) -> UnitStats:
        """The sums of all rows by their nearest unit, added in a fixed order."""
        if self._exact and np.array_equal(self._exact[0], codebook):
            return self._exact[1]
        stats = self.total(lambda _, search: search.stats, codebook, grid, halt, exact)
        self._exact = (codebook, stats) if exact else None
        return stats

    def take(self, ranks: Ints) -> Floats:
        """The usable rows of these ranks, partition by partition: rows x features."""
        edges = self.edges  # the task must not carry `self` to a worker

        def take(number: int, part: MapPart) -> Floats:
            own = ranks[(ranks >= edges[number]) & (ranks < edges[number + 1])]
            return part.take(np.flatnonzero(part.usable)[own - edges[number]])

        return np.vstack(list(self.parts.each(take, Halt())))


def _unit_stats(chunks: list[Floats], features: int, width: int) -> UnitStats:
    tallies = reduce(add, chunks)
    extras = tallies[:, 2 * width :].T
    return UnitStats(
        sums=tallies[:, :features],
        counts=extras[kernel.HITS, :, None] - tallies[:, width : width + features],
        hits=extras[kernel.HITS].astype(np.int64),
        squares=extras[kernel.SQUARES],
        distances=float(extras[kernel.DISTANCES].sum()),
        misses=float(extras[kernel.MISSES].sum()),
        worst=max(float(chunk[:, 2 * width + kernel.WORST].max()) for chunk in chunks),
    )


@dataclass(frozen=True, eq=False)
class RowSample:
    """Some of a map's usable rows. Copies of a row are no evidence beyond the row itself."""

    features: Floats  # rows x features
    space: Space
    total: int  # the rows that they were drawn from

    @classmethod
    def of(cls, rows: MapRows, fewest: int, random: np.random.Generator) -> "RowSample":
        """A random sample, which is the same wherever the rows lie."""
        usable = rows.usable
        if not usable:
            raise InputError("No row has a direction: every one holds only zeros and empty cells.")
        size = max(min(_ROWS, _FEATURES // len(rows.space)), fewest)
        ranks = np.arange(usable) if usable <= size else random.choice(usable, size, replace=False)
        return cls(rows.take(np.sort(ranks)), rows.space, usable)

    @property
    def has_copies(self) -> bool:
        return len(self._originals[0]) < len(self.features)

    @property
    def distinct(self) -> Floats:
        """The sample with one row for all its copies, rows x features."""
        return self.features[self._originals[0]]

    @property
    def copies(self) -> Floats:
        """For each distinct row, an estimate of how often the whole table holds it."""
        return np.asarray(1 + (self._originals[1] - 1) * self.total / len(self.features))

    @property
    def distinct_share(self) -> float:
        """An estimate of the whole table's distinct rows, as a share of all."""
        return float((self._originals[1] / self.copies).sum() / len(self.features))

    @cached_property
    def _originals(self) -> tuple[Ints, Ints]:
        """The place of each distinct row, and how often the sample holds it."""
        hashes = row_hashes(self.features)
        _, places, counts = np.unique(hashes, return_index=True, return_counts=True)
        order, size = np.argsort(places), len(self.features)
        if _FEWEST_DISTINCT <= len(places) < size:
            values = self.space.decode(self.features[places])
            if not few_combinations(values, self.total * len(places) // size):
                return places[order], counts[order]
        return np.arange(size), np.ones(size, np.int64)
