import numpy as np
import pytest
from twin import Twin

from ravine.kernels.cholesky import Solver
from ravine.kernels.secants import Preconditioned
from ravine.kernels.workspace import Block, Problem
from ravine.network import Network, split_layers
from ravine.objective import Objective, RowsInMemory, Rule, SweepState

TWINS = [
    Twin((1, 1)),
    Twin((3, 5, 1)),
    Twin((17, 33, 2), "relu", "linear", "huber", 0.3),
    Twin((4, 7, 19, 3), "logistic", "logistic"),
    Twin((5, 16, 1), "tanh", "logistic", "cross-entropy"),
    Twin((6, 9, 21), "tanh", "softmax", "cross-entropy"),
    Twin((6, 4), "linear", "softmax"),
    Twin((2, 115, 3, 65, 2), "tanh", "tanh"),
    Twin((521, 3, 128, 120, 1), "logistic"),
    Twin((9, 3, 2), "linear", "relu", "huber", 0.5),
]
TOLERANCE = {"float32": 2e-5, "float64": 1e-12}
every_twin = pytest.mark.parametrize("twin", TWINS, ids=lambda twin: str(twin.sizes))
both_precisions = pytest.mark.parametrize("dtype", TOLERANCE)


def draw(twin, rows):
    """Weights, inputs, ideals with gaps, and row weights."""
    random = np.random.default_rng(rows)
    x, d = random.normal(size=(rows, twin.sizes[0])), random.random((rows, twin.sizes[-1]))
    if twin.output == "softmax":
        d /= d.sum(axis=1, keepdims=True)
    else:
        d[1:][random.random(d[1:].shape) < 0.1] = np.nan
    return Network(twin.sizes).weights.copy(), x, d, random.uniform(0, 2, rows)


def objective_for(twin, dtype, *arrays, l2=0.0, threads=1):
    problem = Problem(twin.sizes, twin.activation, twin.output, twin.loss, twin.huber, dtype)
    return Objective(problem, RowsInMemory(Block(*arrays), threads), l2)


def assert_near(actual, expected, dtype, slack=1):
    scale = np.abs(expected).max()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=slack * TOLERANCE[dtype] * scale)


@every_twin
def test_twin_agrees_with_finite_differences(twin):
    weights, *data = draw(twin, 7)
    for direction in np.random.default_rng(0).normal(size=(5, len(weights))) * 1e-7:
        change = twin.error(weights + direction, *data) - twin.error(weights - direction, *data)
        assert change / 2 == pytest.approx(twin.gradient(weights, *data) @ direction, rel=1e-5)


@every_twin
@both_precisions
@pytest.mark.parametrize("rows", [1, 65, 203])
def test_error_gradient_and_curvature(twin, dtype, rows):
    weights, *data = draw(twin, rows)
    objective = objective_for(twin, dtype, *data)
    error, gradient = objective.gradient(weights)
    assert_near(error.loss, twin.error(weights, *data), dtype)
    assert_near(gradient, twin.gradient(weights, *data), dtype)
    assert objective.error(weights) == error
    if len(weights) < 2000:
        curvatures = objective.curvature(weights), twin.curvature(weights, *data)
        assert_near(*map(np.triu, curvatures), dtype)


@both_precisions
def test_gradient_across_takes_its_residuals_from_the_trial(dtype):
    twin = Twin((4, 9, 5, 3))
    weights, x, d, row_weights = draw(twin, 70)
    trial = weights[::-1].copy()
    residuals = np.nan_to_num(twin.values(trial, x)[-1] - d) * row_weights[:, None]
    expected = np.einsum("rk,rkw->w", residuals, twin.jacobian(weights, x))
    objective = objective_for(twin, dtype, x, d, row_weights)
    assert_near(objective.gradient_across(weights, trial), expected, dtype)


def test_a_sample_of_sorted_or_periodic_rows_gives_nearly_the_curvature():
    twin, count = Twin((2, 3, 1)), np.arange(20_000)
    x = np.column_stack([count / 10_000 - 1, count % 10 / 5 - 1])
    weights, objective = Network(twin.sizes).weights, objective_for(twin, "float64", x, x[:, :1])
    exact = objective.curvature(weights)
    first, second = (objective.sample(2000, seed).curvature(weights) for seed in (0, 1))
    assert np.abs(first - second).max() > 0
    np.testing.assert_allclose(first, exact, atol=0.03 * exact.max())


@every_twin
@both_precisions
@pytest.mark.parametrize("batch", [1, 7, 80])
@pytest.mark.parametrize("rule", ["plain", "momentum", "adam"])
def test_sweep(twin, dtype, batch, rule):
    weights, x, d, row_weights = draw(twin, 15 if batch == 1 else 93)
    l2, momentum = (0.0, 0.0) if rule == "plain" else (0.5, 0.8)
    objective = objective_for(twin, dtype, x, d, row_weights, l2=l2)
    state = SweepState(weights.copy(), np.zeros((2, len(weights))), seed=0)
    objective.sweep(Rule(0.002, batch, False, momentum, rule == "adam", 0.9, 1e-3, 0.1), state)

    shrinks = np.zeros_like(weights)
    for layer, _ in split_layers(twin.sizes, shrinks):
        layer[:] = 1
    mean = square = 0
    for step, start in enumerate(range(0, len(x), batch), 1):
        rows = [each[start : start + batch] for each in (x, d, row_weights)]
        count = len(rows[0])
        gradient = twin.gradient(weights, *rows) + l2 * count / len(x) * shrinks * weights
        if rule == "adam":
            mean = 0.8 * mean + 0.2 * gradient / count
            square = 0.9 * square + 0.1 * (gradient / count) ** 2
            move = mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.9**step)) + 1e-3)
            weights = weights - 0.002 * (move + 0.1 * shrinks * weights)
        else:
            mean = momentum * mean - 0.002 * gradient
            weights = weights + mean
    assert_near(state.weights, weights, dtype)


@pytest.mark.parametrize("activation", ["tanh", "relu", "logistic"])
def test_dropout_steps_down_the_gradient_of_the_thinned_network(activation):
    twin = Twin((3, 20, 9, 2), activation)
    weights, *data = draw(twin, 70)
    objective = objective_for(twin, "float64", *data)

    def swept(start):
        state = SweepState(start.copy(), np.zeros((1, len(start))), seed=1)
        return objective.sweep(Rule(1.0, 70, False, 0.0, dropout=0.3), state).loss, state.weights

    loss, after = swept(weights)
    direction = np.random.default_rng(0).normal(size=len(weights)) * 1e-7
    change = swept(weights + direction)[0] - swept(weights - direction)[0]
    assert change / 2 == pytest.approx((weights - after) @ direction, rel=1e-5)
    assert loss != pytest.approx(objective.error(weights).loss, rel=1e-3)


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
def test_float32_activations_are_within_a_few_ulp(activation):
    twin = Twin((1, 1, 1), activation)
    weights = np.array([1.0, 0.0, 1.0, 0.0])
    for z in np.float32([*np.linspace(-20, 20, 401), 1e-6, -3e-3, 800]):
        objective = objective_for(twin, "float32", np.array([[z]]), np.zeros((1, 1)))
        exact = abs(twin.values(weights, np.array([[float(z)]]))[-1].item())
        assert objective.error(weights).rms == pytest.approx(exact, rel=4 * 2.0**-23, abs=0)


def test_threads_do_not_change_the_sums(monkeypatch):
    monkeypatch.setattr("ravine.objective.rows._WORTH_THREADS", 0)
    twin = Twin((8, 20, 2))
    weights, *data = draw(twin, 20_011)
    objectives = [objective_for(twin, "float32", *data, threads=n) for n in (1, 2, 5)]
    one, *others = ((*each.gradient(weights), each.curvature(weights)) for each in objectives)
    assert_near(one[1], twin.gradient(weights, *data), "float32")
    for other in others:
        for expected, actual in zip(one, other, strict=True):
            np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("size", [1, 2, 7, 8, 9, 64, 131])
def test_solver(size):
    random = np.random.default_rng(size)
    root, damping, right = (
        random.normal(size=(size, size)),
        random.random(size),
        random.random(size),
    )
    matrix, solver = root @ root.T, Solver(size)
    inverse = np.linalg.inv(matrix + np.diag(damping))
    assert solver.inverse_factor(-matrix, 0 * damping) is None
    factor = solver.inverse_factor(np.triu(matrix), damping)
    assert_near(solver.solve(right), inverse @ right, "float64", 100)
    assert_near(factor.T @ factor, inverse, "float64", 100)


@pytest.mark.parametrize("size", [1, 7, 8, 43])
def test_preconditioned_steps_are_those_of_bfgs_from_the_scaled_system(size):
    random = np.random.default_rng(size)
    guess, true = (r @ r.T / size + np.eye(size) for r in random.normal(size=(2, size, size)))
    true, solver, here = 5 * true, Solver(size), random.normal(size=size)
    assert solver.inverse_factor(np.triu(guess), np.zeros(size)) is not None
    secants, first, moves = Preconditioned(solver, size, 4), np.linalg.inv(guess), []
    secants.begin(true @ here)
    step = -first @ true @ here
    for share in 1.0, 0.3, 0.5:
        moves.append(share * step)
        here, change = here + moves[-1], true @ moves[-1]
        inverse = first * min(1, 2 * moves[-1] @ change / (change @ first @ change))
        for move in moves:
            bend = move @ true @ move
            rest = np.eye(size) - np.outer(move, true @ move) / bend
            inverse = rest @ inverse @ rest.T + np.outer(move, move) / bend
        step, fall = secants.step(true @ here, share)
        np.testing.assert_allclose(step, -inverse @ true @ here, atol=1e-10)
        assert fall == pytest.approx(-step @ true @ here)
