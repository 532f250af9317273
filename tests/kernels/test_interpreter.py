"""The kernel that predicts, against `primitives.forward`."""

import numpy as np
import pytest

from ravine.functions import FUNCTIONS
from ravine.kernels.formulas import NAMES
from ravine.kernels.interpreter import BLOCK, INTERPOLATE, LANES, TILE
from ravine.kernels.programs import Program
from ravine.primitives import LOOKUP, Dense, Distances, Elementwise, Nearest, forward

ROWS = 4 * BLOCK + TILE + 3


def compiled(steps, x):
    return Program([steps]).run(x, np.zeros(1, np.int64), np.ones(1), len(steps[-1]))


def check(steps, x):
    """The same as in NumPy, and to the last bit the same in any batch."""
    whole = compiled(steps, x)
    np.testing.assert_allclose(whole, forward(steps, x), rtol=1e-12, atol=1e-12)
    for rows in slice(0), slice(5, 6), slice(1, LANES + 1), slice(2, LANES + 3), slice(7, None):
        np.testing.assert_array_equal(compiled(steps, x[rows]), whole[rows])


def dense(random, inputs, outputs, function="linear"):
    weights = random.normal(size=(outputs, inputs)) / np.sqrt(max(inputs, 1))
    return Dense(weights, random.normal(size=outputs), function)


def gappy(random, columns):
    x = random.normal(size=(ROWS, columns))
    return np.where(random.random(x.shape) < 0.1, np.nan, x)


@pytest.mark.parametrize("name", NAMES)
def test_each_function_is_right_to_rounding(name):
    reach = {"asinh": 200, "sinh": 2.8, "decay": 2.7, "cycle": 2}.get(name, 100)
    sizes = np.concatenate([[0, 1], np.logspace(-30, reach, 2000), np.linspace(0, 25, 2000)])
    x = np.concatenate([sizes, -sizes])[:, None]
    found = compiled([Elementwise(name, [0])], x)
    np.testing.assert_allclose(found, FUNCTIONS[name].apply(x) * 1.0, rtol=2e-15, atol=1e-15)


@pytest.mark.parametrize("seed", range(6))
def test_scaled_functions_and_layers_of_awkward_sizes(seed):
    random = np.random.default_rng(seed)
    count, *sizes = random.integers(1, 70, 4).tolist()
    names = random.choice(["linear", "asinh", "clip", "cycle", "tanh", "zero"], count)
    first = Elementwise(names, random.integers(5, size=count), *random.uniform(0.5, 2, (5, count)))
    shapes = zip([count, *sizes], sizes, ["relu", "tanh", "logistic"], strict=False)
    check([first, *(dense(random, *shape) for shape in shapes)], gappy(random, 5))


def test_lookups_and_gaps_that_stay():
    x = np.random.default_rng(0).choice([-1, 0, 1, 2, np.nan], (ROWS, 2))
    names, table = [LOOKUP, "is-zero", LOOKUP], np.arange(8.0) ** 2
    check([Elementwise(names, [0, 0, 1], [-1, 2, -5], at_gap=[3, np.nan, 4], table=table)], x)


@pytest.mark.parametrize(("plain", "units"), [(0, 1), (3, 13), (1, 24), (2, 130), (5, 250)])
@pytest.mark.parametrize("half", [0.25, 0.1, 0.4], ids=["touching", "apart", "overlapping"])
def test_ramps_before_a_dense_step(plain, units, half):
    random = np.random.default_rng(0)
    source = np.repeat([2, 0, 1, 2], [plain, 5, 1, 4])
    offset = np.concatenate([np.zeros(plain), np.arange(-2, 3) / 2, [0], np.arange(4) / 2])
    names = np.repeat(["asinh", "clip"], [plain, 10])
    first = Elementwise(names, source, offset, half, *random.normal(size=(3, len(source))))
    steps, x = [first, dense(random, len(first), units, "relu")], gappy(random, 3)
    x[::2] = np.round(4 * x[::2]) / 4  # on the knots
    check(steps, x)
    assert (INTERPOLATE in Program([steps])._instructions["kind"]) == (half <= 0.25)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("count", "outputs"), [(1, 0), (131, 0), (64, 1), (203, 7)])
def test_distances_even_at_a_centre(metric, count, outputs):
    random = np.random.default_rng(0)
    x = random.normal(3, 1, (ROWS, 6))
    step = Distances(x[:count].astype(np.float32).astype(float), metric, "decay")
    check([step, dense(random, count, outputs, "tanh")] if outputs else [step], x)


def test_the_first_of_the_nearest_centres():
    x = np.random.default_rng(0).integers(4, size=(ROWS, 4)).astype(float)
    check([Nearest(x[:150])], x)


def test_chains_add_up_or_lie_side_by_side():
    random = np.random.default_rng(0)
    chains, x = [[dense(random, 4, 2)] for _ in range(3)], random.normal(size=(ROWS, 4))
    a, b, c = (forward(steps, x) for steps in chains)
    found = Program(chains).run(x, np.array([0, 2, 0]), np.array([0.5, 1, 2]), 4)
    np.testing.assert_allclose(found, np.hstack([0.5 * a + 2 * c, b]), atol=1e-13)


def test_too_few_columns_are_refused():
    with pytest.raises(ValueError, match="read 4 columns"):
        compiled([Elementwise("linear", [3])], np.zeros((2, 3)))
