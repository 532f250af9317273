"""Each function and each primitive step, against its formula and its differences."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ravine.functions import FUNCTIONS
from ravine.primitives import Dense, Distances, Elementwise, forward, jacobian

RANDOM = np.random.default_rng(0)
X, CENTRES = RANDOM.normal(size=(20, 3)), RANDOM.normal(size=(5, 3))


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "softmax"])
def test_a_function_agrees_with_its_formula_and_its_slope(name):
    function, points = FUNCTIONS[name], np.linspace(-4, 4, 200)
    words = vars(math) | {"fmax": max, "fmin": min}
    spelt = [eval(function.formula, words, {"x": x}) for x in [*points.tolist(), 0.0]]
    assert function.apply(np.append(points, 0)) * 1.0 == pytest.approx(spelt, abs=1e-12)
    rise = 1.0 * function.apply(points + 1e-6) - function.apply(points - 1e-6)
    assert function.slope(points) * 1.0 == pytest.approx(rise / 2e-6, abs=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_derivatives_pass_through_every_primitive(metric):
    steps = [
        Elementwise(["asinh", "cycle", "linear"], [2, 0, 0], 0.3, [2, 3, -4], 1.5, shift=0.1),
        Distances(CENTRES, metric, "tanh"),
        Dense(CENTRES.T, np.ones(3), "logistic"),
    ]
    rises = [forward(steps, X + nudge) - forward(steps, X - nudge) for nudge in 1e-6 * np.eye(3)]
    assert jacobian(steps, X) == pytest.approx(np.stack(rises, axis=2) / 2e-6, abs=1e-7)


@pytest.mark.parametrize(("metric", "power"), [("euclidean", 2), ("manhattan", 1)])
def test_distances_leave_gaps_out(metric, power):
    step, gappy = Distances(CENTRES, metric), np.where([True, False, False], np.nan, X)
    assert step.forward(X) == pytest.approx(cdist(X, CENTRES, "minkowski", p=power))
    rest = cdist(X[:, 1:], CENTRES[:, 1:], "minkowski", p=power)
    assert step.forward(gappy) == pytest.approx(rest * 1.5 ** (1 / power))
    assert np.isnan(step.forward(np.nan * X)).all()


def test_a_gap_gives_its_own_output():
    step = Elementwise(["lookup", "linear"], 0, offset=[-1, 0], at_gap=[7, np.nan], table=[0, 5, 6])
    found = step.forward(np.array([[-1], [1], [np.nan]]))
    assert np.array_equal(found, [[0, -1], [6, 1], [7, np.nan]], equal_nan=True)
