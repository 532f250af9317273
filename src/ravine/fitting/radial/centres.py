"""Placing centres among the rows, without the target. No centre is a row."""

import numpy as np

from ravine.arrays import Array, Ints
from ravine.data import thinned
from ravine.data.copies import is_first_replicate, row_hashes
from ravine.halt import Halt
from ravine.kernels.radial import distances

ROWS_A_CENTRE = 3  # the fewest distinct rows behind a mean, where the table has so many
_MOST_ROWS_A_CENTRE = 12  # more would hardly move it
_FEWEST = 32  # centres, however few the rows
_FEWEST_BY_ROOT_OF_ROWS = 2  # however noisy they are, since many rows average the noise away
_CHEAP = 600  # centres, up to which a small table has one for each row
_ALIKE = 1e-3  # of an axis's standard deviation: rows that differ by less are copies
_BLOCK = 2**18  # distances at a time, which stay in the cache
_PROBES = 256  # rows that tell how far a row is from its nearest centre


def copies(points: Array) -> tuple[Ints, Ints]:
    """Return one row for each set of near copies, and each row's set."""
    moved = points - points[0]  # so that a constant axis is all zeros
    cells = np.rint(moved / (_ALIKE * moved.std(axis=0) + 1e-30)).astype(float)
    _, first, sets = np.unique(row_hashes(cells), return_index=True, return_inverse=True)
    return first, sets


def place_centres(
    points: Array, metric: str, most: int, near: float, random: np.random.Generator, halt: Halt
) -> Array:
    """Return at most `most` centres, and no more than bring the rows `near` to one of them."""
    rows = points[random.permutation(copies(points)[0])]
    rows = rows[: most * _MOST_ROWS_A_CENTRE]
    rows = rows[is_first_replicate(rows)]
    supported = min(len(rows), max(len(points) // ROWS_A_CENTRE, _CHEAP))
    count = min(most, max(supported, _FEWEST))
    fewest = max(_FEWEST, int(_FEWEST_BY_ROOT_OF_ROWS * len(points) ** 0.5))
    if count > fewest:
        count = max(_count_needed(rows, metric, count, near), fewest)
    rows = rows[: count * _MOST_ROWS_A_CENTRE]
    # Few distinct rows are cut several times over, in other ways, rather than into smaller cells.
    cells = min(count, max(len(rows) // ROWS_A_CENTRE, 1))
    centres = [_one_round(rows, metric, cells, random, halt) for _ in range(count // cells)]
    return _off_the_rows(np.vstack(centres).astype(np.float32), points, random)


def nearness(points: Array, centres: Array, metric: str) -> float:
    """Return the mean share of a unit's height that is lost between a row and the nearest."""
    probes = points[thinned(np.arange(len(points)), _PROBES)]
    return float(1 - distances(probes, centres, metric, decayed=True).max(axis=1).mean())


def _count_needed(rows: Array, metric: str, most: int, near: float) -> int:
    """Return how many centres bring the rows that `near`. Shuffled rows stand in for centres."""
    probes, others = np.split(rows, [min(_PROBES, len(rows) // 4)])
    gaps = np.minimum.accumulate(distances(probes, others[:most], metric), axis=1).mean(axis=0)
    return most if gaps[-1] > near else int(np.count_nonzero(gaps > near))


def _one_round(
    rows: Array, metric: str, count: int, random: np.random.Generator, halt: Halt
) -> Array:
    """Return centres that start in cells of equal size, and move to the mean of the rows won."""
    # Unequal weights, so that the middle of three evenly spaced rows is not their mean.
    weights = random.uniform(1, 2, len(rows))
    centres = _means(rows, weights, _cut(rows, count, random, halt), count)
    step, winners = max(1, _BLOCK // count), np.empty(len(rows), int)
    for start in range(0, len(rows), step):
        halt.check()
        some = slice(start, start + step)
        winners[some] = distances(rows[some], centres, metric).argmin(axis=1)
    moves = np.bincount(winners, minlength=count) >= ROWS_A_CENTRE
    centres[moves] = _means(rows, weights, winners, count)[moves]
    return centres


def _cut(rows: Array, count: int, random: np.random.Generator, halt: Halt) -> Ints:
    """Return each row's cell, halving cells along their widest direction to get `count`."""
    order, edges = np.arange(len(rows)), np.array([0, count])  # in cells that are still to be made
    while True:
        halt.check()
        starts = edges * len(rows) // count
        sizes, starts = np.diff(starts), starts[:-1]
        cells = np.repeat(np.arange(len(sizes)), sizes)
        if len(sizes) == count:
            return cells[np.argsort(order)]
        x = rows[order]
        x -= (np.add.reduceat(x, starts) / sizes[:, None].astype(np.float32))[cells]
        along = random.standard_normal(len(x), np.float32)
        for _ in range(2):  # the power method, in all the cells at once
            along = np.einsum("ij,ij->i", x, np.add.reduceat(x * along[:, None], starts)[cells])
            along /= np.maximum.reduceat(np.abs(along), starts)[cells] + 1e-30
        order = order[np.argsort(3 * cells + along.astype(float))]
        edges = np.union1d(edges, (edges[:-1] + edges[1:]) // 2)


def _means(rows: Array, weights: Array, cells: Ints, count: int) -> Array:
    sums = np.column_stack([np.bincount(cells, weights * axis, count) for axis in rows.T])
    return np.asarray(sums / np.maximum(np.bincount(cells, weights, count), 1)[:, None])


def _off_the_rows(centres: Array, points: Array, random: np.random.Generator) -> Array:
    """Move any centre that has landed on a row: by chance, or as all the rows are alike."""
    taken = row_hashes(points.astype(float))
    std = points.std(axis=0)
    std = np.where(std > 1e-6 * np.abs(points).max(axis=0), std, 1)
    while True:
        is_a_row = np.isin(row_hashes(centres.astype(float)), taken)
        if not is_a_row.any():
            return centres
        centres[is_a_row] += 0.05 * std * random.normal(size=centres[is_a_row].shape)
