"""The radial kernels beside plain NumPy."""

import numpy as np
import pytest
from twin import Twin

from ravine.codes import METRICS
from ravine.kernels.radial import distances, pulls
from ravine.kernels.workspace import Block, Centres, Problem
from ravine.network import Network
from ravine.objective import Objective, RowsInMemory

TOLERANCE = {"float32": 2e-5, "float64": 1e-12}
pytestmark = [
    pytest.mark.parametrize("dtype", TOLERANCE),
    pytest.mark.parametrize("metric", METRICS),
    pytest.mark.parametrize("rows, units, axes", [(1, 1, 1), (9, 17, 3), (150, 131, 21)]),
]


def twin_distances(rows, centres, metric):
    return np.linalg.norm(rows[:, None].astype(float) - centres, METRICS[metric], axis=2)


def draw(dtype, axes, *counts):
    random = np.random.default_rng(axes)
    return [(random.normal(size=(count, axes)) / axes).astype(dtype) for count in counts]


def test_distances_and_their_decay(rows, units, axes, metric, dtype):
    x, centres = draw(dtype, axes, rows, units)
    x[0], x[1:2] = centres[0], 1e4  # on a centre, and far from all
    expected, near = twin_distances(x, centres, metric), TOLERANCE[dtype]
    assert distances(x, centres, metric) == pytest.approx(expected, rel=near)
    assert distances(x, centres, metric, decayed=True) == pytest.approx(np.exp(-expected), abs=near)


def test_pulls_are_the_derivatives_of_weighted_distances(rows, units, axes, metric, dtype):
    (points,), (pairs,) = draw(dtype, axes, rows), draw(dtype, rows, rows)
    points[-1] = points[0]  # copies pull each other nowhere
    gaps = points[:, None].astype(float) - points
    lengths = np.maximum(twin_distances(points, points, metric), 1e-300)[:, :, None]
    slopes = np.sign(gaps) if metric == "manhattan" else gaps / lengths
    expected = np.einsum("ij,ijk->ik", pairs, slopes)
    assert pulls(pairs, points, metric) == pytest.approx(expected, abs=TOLERANCE[dtype])


@pytest.mark.parametrize("outputs", [1, 3])
def test_a_layer_on_centres_is_a_layer_on_their_values(rows, units, axes, metric, dtype, outputs):
    x, points = draw("float32", axes, rows, units)
    ending = ("softmax", "cross-entropy") if outputs > 1 else ("linear", "squared")
    ideal = np.random.default_rng(0).dirichlet(np.ones(outputs + 1), rows)[:, :outputs]
    ideal /= ideal.sum(axis=1, keepdims=True) if outputs > 1 else 1
    twin, weights = Twin((units, outputs), "linear", *ending), Network((units, outputs)).weights
    centres = Centres(points, metric, np.ones(outputs))
    problem = Problem(twin.sizes, "linear", *ending, 1.0, dtype, centres=centres)
    _, found = Objective(problem, RowsInMemory(Block(x, ideal))).gradient(weights.copy())
    values = np.exp(-twin_distances(x, points, metric))
    expected = twin.gradient(weights, values, ideal, np.ones(rows))
    assert found == pytest.approx(expected, abs=TOLERANCE[dtype] * np.abs(expected).max())
