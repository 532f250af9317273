"""Each kernel beside its plain NumPy twin."""

import numpy as np
import pytest

from ravine.halt import Halt, Halted
from ravine.maps.grid import Grid
from ravine.maps.rows import MapPart
from ravine.maps.space import nearest
from ravine.primitives import Distances

# Rows, features and grids that fill no vector, tile, block or group of units evenly.
SHAPES = [(1, 1, (1, 1)), (23, 3, (1, 2)), (49, 9, (3, 5)), (301, 17, (7, 3)), (500, 4, (35, 31))]


def part(data, shares, threads=1):
    return MapPart(data, shares, ~np.isnan(data).all(axis=0), threads)


def search(rows, codebook, grid=None, exact=True, halt=None):
    neighbours = grid.neighbours if grid else np.empty((len(codebook), 0), np.int64)
    return rows.search(codebook, neighbours, Halt() if halt is None else halt, exact)


def problem(rows, features, shape, dtype, gaps):
    random, grid = np.random.default_rng(rows), Grid(*shape)
    data = random.normal(size=(rows, features)).astype(dtype)
    data[1:][random.random((rows - 1, features)) < gaps] = np.nan
    shares = random.dirichlet(np.ones(features))
    codebook = random.normal(size=(grid.units, features))
    return part(data.T.copy(), shares), data.astype(float), codebook, grid


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("gaps", [0, 0.02, 0.5])
def test_the_tally_matches_its_twin(shape, dtype, gaps):
    rows, data, codebook, grid = problem(*shape, dtype, gaps)
    present = ~np.isnan(data)
    kept = present.any(axis=1)
    squares = np.nansum((data[kept, None] - codebook) ** 2, axis=2)
    order = np.argsort(squares, axis=1, kind="stable")
    apart = np.sqrt(squares / (present[kept] @ rows.shares)[:, None])
    won = np.eye(grid.units)[order[:, 0]].T

    found = search(rows, codebook, grid)
    tally = found.stats

    assert found.winners[kept].tolist() == order[:, 0].tolist()
    assert (found.winners[~kept] == -1).all() and np.isnan(found.distances[~kept]).all()
    np.testing.assert_allclose(tally.sums, won @ np.nan_to_num(data[kept]), atol=1e-12)
    np.testing.assert_array_equal(tally.counts, won @ present[kept])
    np.testing.assert_allclose(tally.squares, won @ apart.min(axis=1) ** 2)
    assert tally.distances == pytest.approx(apart.min(axis=1).sum())
    assert tally.worst == pytest.approx(apart.min(axis=1).max())
    assert tally.misses == sum(b not in grid.neighbours[a] for a, *rest in order for b in rest[:1])
    winners, lengths = nearest(data, codebook, rows.shares)
    assert winners.tolist() == found.winners.tolist()
    np.testing.assert_allclose(lengths, found.distances, rtol=1e-6)
    every = Distances(codebook, unequal=rows.shares).forward(data)
    np.testing.assert_allclose(every[kept], apart, atol=1e-6)


def test_units_closer_than_float32_can_tell_are_settled_exactly():
    random = np.random.default_rng(0)
    data = (30 + 1e-3 * random.normal(size=(5, 400))).astype(np.float32)
    codebook, rows = 30 + 1e-3 * random.normal(size=(20, 5)), part(data, np.full(5, 0.2))
    found = search(rows, codebook)
    squares = ((data.T[:, None] - codebook) ** 2).sum(axis=2)
    assert found.winners.tolist() == squares.argmin(axis=1).tolist()


def test_the_lowest_unit_wins_a_tie():
    rows = part(np.array([[0.3, 2.0]], np.float32), np.ones(1))
    found = search(rows, np.array([[9.0]] + [[0.3], [2.0]] * 600))
    assert found.winners.tolist() == [1, 2]


def test_tallies_of_parts_add_up_to_that_of_the_whole_on_any_number_of_threads():
    rows, _, codebook, grid = problem(40_000, 3, (4, 4), "float32", 0.1)
    whole = search(rows, codebook, grid, exact=False).stats
    threaded = search(part(rows.data, rows.shares, 3), codebook, grid, exact=False).stats
    halves = (part(half.copy(), rows.shares) for half in np.hsplit(rows.data, [777]))
    first, second = (search(half, codebook, grid).stats for half in halves)
    for name in "sums", "counts", "hits", "squares", "distances", "misses", "worst":
        np.testing.assert_array_equal(getattr(threaded, name), getattr(whole, name))
        exact = getattr(search(rows, codebook, grid).stats, name)
        np.testing.assert_allclose(getattr(first + second, name), exact, rtol=1e-10)


def test_a_halt_ends_the_search():
    rows, _, codebook, grid = problem(100, 3, (4, 4), "float32", 0)
    (halt := Halt()).set()
    with pytest.raises(Halted):
        search(rows, codebook, grid, halt=halt)


@pytest.mark.parametrize("shape", SHAPES[1:4])
@pytest.mark.parametrize(("dtype", "cosine"), [("float32", False), ("float64", True)])
def test_online_steps_match_their_twin(shape, dtype, cosine):
    rows, data, codebook, grid = problem(*shape, dtype, 0.3)
    order, expected = np.random.default_rng(1).permutation(len(data))[:40], codebook.copy()
    for row in data[order][~np.isnan(data[order]).all(axis=1)]:
        winner = np.nansum((row - expected) ** 2, axis=1).argmin()
        pull = np.exp(-0.5 * ((grid.positions - grid.positions[winner]) ** 2).sum(axis=1) / 1.5**2)
        expected += 0.3 * pull[:, None] * np.nan_to_num(row - expected)
        expected /= np.linalg.norm(expected, axis=1, keepdims=True) if cosine else 1
    moved = rows.pull(order, codebook, grid, 0.3 * grid.reach("gaussian", 1.5), cosine, Halt())
    np.testing.assert_allclose(moved, expected, atol=1e-5 if dtype == "float32" else 1e-10)
