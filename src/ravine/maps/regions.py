"""Making groups of units into connected regions of the grid."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from ravine.arrays import Bools, Floats, Ints
from ravine.kernels.map_links import number_parts
from ravine.maps.grid import Grid

_PRICE = 0.75  # of a row whose unit a path takes, beside one that is cut off from its group
_PIECES = 40  # the most that get a path
_INLAND = 0, 1e6, 0, 0  # a toll for each try; a path along the map's edge seldom cuts a group


def _graph(grid: Grid, weights: Floats) -> csr_array:
    """The grid with a weight for each of its borders, which are in order of their first units."""
    first, second = grid.borders.T.astype(np.int32, order="C")
    starts = np.searchsorted(first, np.arange(grid.units + 1)).astype(np.int32)
    return csr_array((weights, second, starts), shape=(grid.units, grid.units))


def components(pairs: Ints, size: int) -> Ints:
    """Number the parts that `pairs` hold together."""
    number_parts[np.int64](np.ascontiguousarray(pairs, np.int64), parts := np.arange(size))
    return parts


def grow(codebook: Floats, grid: Grid, seeds: Ints) -> Ints:
    """For each unit, the position in `seeds` of the nearest, going along the map."""
    steps = np.linalg.norm(np.subtract(*codebook[grid.borders.T]), axis=1)
    ways = _graph(grid, steps + 1e-300)  # 0 would mean no way
    sources: Ints = dijkstra(ways, False, seeds, True, min_only=True)[2]
    return np.searchsorted(seeds, sources)


def connect(grid: Grid, groups: Ints, hits: Floats) -> tuple[Ints, Ints, Bools]:
    """Join each group's pieces by paths through empty or nearly empty units, where that pays.

    Returns each unit's group, its piece, and whether that is the largest of its group.
    """
    wanted, settled = groups, hits == 0
    edge = (grid.sides < 0).any(axis=1)
    pieces, main = _pieces(grid, groups, hits)
    for _ in range(_PIECES):
        sizes = np.bincount(pieces, hits * ~(main | settled))
        if not sizes.any():
            break
        piece, tolls = pieces == sizes.argmax(), hits + 1e-3
        settled, group = settled | piece, groups[piece][0]
        loss = hits @ (~main + _PRICE * (groups != wanted))
        for inland in _INLAND:
            costs = np.where(groups == group, 1e-6, tolls + inland * ~edge)
            path = _path(grid, costs, piece, main & (groups == group))
            tried = groups.copy()
            tried[path] = group
            after = _pieces(grid, tried, hits)
            spared = np.isin(groups, tried[hits > 0]).all()
            if spared and hits @ (~after[1] + _PRICE * (tried != wanted)) < loss:
                groups, (pieces, main) = tried, after
                break
            tolls[path] += hits[piece].sum() / 4  # it cut another group: look elsewhere
    return groups, pieces, main


def _pieces(grid: Grid, groups: Ints, hits: Floats) -> tuple[Ints, Bools]:
    inside = grid.borders.compress(np.equal(*groups[grid.borders.T]), axis=0)
    pieces = components(inside, grid.units)
    order = np.argsort(-np.bincount(pieces, hits)[pieces], kind="stable")
    largest = order[np.unique(groups[order], return_index=True)[1]]
    return pieces, np.bincount(pieces[largest], None, grid.units)[pieces] > 0


def _path(grid: Grid, tolls: Floats, start: Bools, end: Bools) -> list[int]:
    ways = _graph(grid, np.add(*tolls[grid.borders.T]))
    costs, before, _ = dijkstra(ways, False, np.flatnonzero(start), True, min_only=True)
    path = [int(np.where(end, costs, np.inf).argmin())]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    return path
