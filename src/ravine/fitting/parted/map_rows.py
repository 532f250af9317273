"""A map's rows in partitions. Its learners cannot tell them from rows in memory."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data.parts import Parts
from ravine.halt import Halt
from ravine.maps.grid import Grid
from ravine.maps.preparation import Encoded
from ravine.maps.rows import RowsInMemory, Tally
from ravine.maps.space import Space


class MapPiece(NamedTuple):
    data: Floats  # features x rows
    lengths: Floats | None  # as in `Encoded`


class PartedRows:
    """Sums are over all the rows. What is asked about single rows is answered for those held here.

    They are a random sample, some picked rows, and last of all the worst-served row.
    """

    def __init__(self, pieces: Parts[MapPiece], space: Space, rows: int, threads: int, halt: Halt):
        self._pieces, self._space, self._rows, self._halt = pieces, space, rows, halt
        self._threads = threads if pieces.client is None else 1
        self._edges = np.cumsum([0, *pieces.each(_length, halt)])
        self.usable = int(self._edges[-1])
        self._exact: tuple[Floats, Tally] | None = None  # the last `add_up`, if it was exact

    def __len__(self) -> int:
        return self._rows

    def hold(self, sample: Floats, ranks: Ints) -> Ints:
        """Keep a sample here, and fetch the rows of these ranks. Returns their places."""
        picked = self._pieces.each(partial(_ranked, self._edges, ranks), self._halt)
        data = np.hstack([sample, *picked])
        self._here = RowsInMemory(np.hstack([data, data[:, :1]]), self._space.shares)
        self.winners, self.distances = self._here.winners, self._here.distances
        return np.arange(sample.shape[1], data.shape[1])

    def take(self, rows: Ints) -> Floats:
        return self._here.take(rows)

    def add_up(self, codebook: Floats, grid: Grid | None, halt: Halt, exact: bool = False) -> Tally:
        self._exact = None
        # A copy of the grid leaves behind the tables that it has worked out.
        sent = replace(grid) if grid and self._pieces.client else grid
        task = partial(_search, self._space.shares, self._threads, codebook, sent, exact)
        tally, worst = self._pieces.total(task, halt)
        if exact:
            self._here.data[:, -1] = worst
            self._here.add_up(codebook, grid, halt, exact)
            self._exact = codebook, tally
        return tally

    def last_tally(self, codebook: Floats, grid: Grid | None) -> Tally:
        if self._exact and np.array_equal(self._exact[0], codebook):
            return self._exact[1]
        return self.add_up(codebook, grid, Halt(), exact=True)

    def totals(self) -> Floats:
        """As `Encoded.totals`, for the last tally."""
        assert self._exact is not None
        return self._pieces.total(partial(_totals, self._space, self._exact[0]), Halt())

    def beyond(self, codebook: Floats, fence: float) -> int:
        """How many rows are further than this from their units."""
        return self._pieces.total(partial(_beyond, self._space.shares, codebook, fence), Halt())


class _Found(NamedTuple):
    tally: Tally
    worst: Floats  # the row that is furthest from its unit

    def __add__(self, other: "_Found") -> "_Found":  # type: ignore[override]
        further = other.tally.worst > self.tally.worst
        return _Found(self.tally + other.tally, other.worst if further else self.worst)


def _length(_: int, piece: MapPiece) -> int:
    return int(piece.data.shape[1])


def _ranked(edges: Ints, ranks: Ints, number: int, piece: MapPiece) -> Floats:
    return piece.data[
        :, ranks[(ranks >= edges[number]) & (ranks < edges[number + 1])] - edges[number]
    ]


def _searched(piece: MapPiece, shares: Floats, threads: int = 1) -> RowsInMemory:
    # Kernels are compiled for arrays that can be written, and one off the wire cannot.
    return RowsInMemory(np.require(piece.data, requirements=("C", "W")), shares, threads)


def _search(
    shares: Floats,
    threads: int,
    codebook: Floats,
    grid: Grid | None,
    exact: bool,
    _: int,
    piece: MapPiece,
) -> _Found:
    rows = _searched(piece, shares, threads)
    tally = rows.add_up(codebook, grid, Halt(), exact)
    worst = rows.data[:, rows.distances.argmax()] if exact and len(rows) else np.zeros(len(shares))
    return _Found(tally, worst.copy())


def _totals(space: Space, codebook: Floats, _: int, piece: MapPiece) -> Floats:
    rows = _searched(piece, space.shares)
    return Encoded(space, rows, piece.lengths, []).totals(rows.last_tally(codebook, None))


def _beyond(shares: Floats, codebook: Floats, fence: float, _: int, piece: MapPiece) -> int:
    rows = _searched(piece, shares)
    rows.last_tally(codebook, None)
    return int((rows.distances > fence).sum())
