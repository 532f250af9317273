"""The recurrent kernels against a plain NumPy twin, and the twin against finite differences."""

from dataclasses import replace

import numpy as np
import pytest

from ravine.dynamics.lags import Lags
from ravine.dynamics.narx import LIMIT, Narx, side_by_side
from ravine.dynamics.runs import Signals
from ravine.dynamics.training import FreeRunError, chain_start, enlarged, linear_start
from ravine.halt import Halt
from ravine.primitives import forward

SHAPES = {
    "one output": (1, Lags(2, 3, (0,)), 3),
    "several of each": (2, Lags(3, 2, (0, 4, 1)), 9),
    "linear": (3, Lags(1, 1, (2,)), 0),
    "no feedback": (1, Lags(0, 4, (1,)), 2),
    "on changes": (1, Lags(3, 0, (), True), 1),
    "hidden states": (2, Lags(1, 1, (0, 2), states=3), 3),
    "states that add up": (1, Lags(1, 1, (1,), True, states=2), 2),
}


def twin(network, values, start, stop):
    """steps x outputs of one free run."""
    hidden, seen, first = network.hidden, network.seen, start - network.lead + network.reach
    values = np.insert(values, [seen] * network.states, 0, axis=1)
    if network.states:
        values[:first, seen : 2 * seen] = values[:first, :seen]
    for t in range(first, stop):
        sums = network.units @ np.append(values[t - network.lags, network.channels], 1)
        found = sums[hidden:] + network.top @ np.tanh(sums[:hidden])
        given = seen if t < start else 0
        values[t, given : network.outputs] = found[given:]
    return values[start:stop, :seen]


def residuals(coordinates, weights, runs):
    network, signals = coordinates.network(weights), runs.signals
    each = zip(runs.starts, runs.stops, strict=True)
    errors = np.vstack(
        [twin(network, signals.values, a, b) - signals.measured[a:b] for a, b in each]
    )
    return errors[~np.isnan(errors)]


@pytest.fixture(params=SHAPES)
def case(request):
    """Runs of unequal lengths, more than fill a vector, over two records with gaps."""
    (outputs, lags, hidden), random = SHAPES[request.param], np.random.default_rng(0)
    channels = random.normal(size=(131, outputs + len(lags.delays)))
    channels[random.random(channels.shape) < 0.04] = np.nan
    signals = Signals.of(channels, outputs, np.isin(np.arange(131), [0, 50]))
    rows = np.ones(131, bool)
    start = (chain_start if lags.states else linear_start)(signals, rows, lags)
    coordinates = enlarged(start, hidden, random)
    weights = coordinates.weights() + random.normal(0, 0.003, len(coordinates.weights()))
    return coordinates, weights, signals.runs_over(rows, lags.reach, 12)


def test_error_gradient_and_curvature_match_finite_differences_of_the_twin(case):
    coordinates, weights, runs = case
    errors, step = residuals(*case), 1e-6
    moved = [
        residuals(coordinates, weights + step * way, runs)
        - residuals(coordinates, weights - step * way, runs)
        for way in np.eye(len(weights))
    ]
    jacobian = np.transpose(moved) / (2 * step)
    objective = FreeRunError(runs, coordinates, 0.0, Halt())

    def assert_close(found, expected):
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.abs(expected).max())

    error, gradient = objective.gradient(weights)
    assert (error.squares, error.residuals) == (pytest.approx(errors @ errors), len(errors))
    assert_close(gradient, errors @ jacobian)
    trial = weights * 1.01
    across = objective.gradient_across(weights, trial)
    assert_close(across, residuals(coordinates, trial, runs) @ jacobian)
    for _ in "float32", "float64":
        assert_close(np.triu(objective.curvature(weights)), np.triu(jacobian.T @ jacobian))
        objective.refine()


def test_an_exact_run_matches_the_twin_and_the_primitives(case):
    coordinates, weights, runs = case
    network, values, start = coordinates.network(weights), runs.signals.values, runs.starts[0]
    ran = network.run(runs.given(network.lead), exact=True)[0]
    expected = twin(network, values, start, runs.stops[0])
    found = ran[network.lead :, : network.seen]
    np.testing.assert_allclose(found[: len(expected)], expected, atol=1e-12)
    first = forward(network.steps, ran[network.lead - network.lags, network.channels])
    np.testing.assert_allclose(first[: network.seen], expected[0], atol=1e-12)


def test_more_units_leave_a_network_as_it_was(case):
    coordinates, weights, runs = case
    network = coordinates.network(weights)
    wider = enlarged(replace(coordinates, origin=network), 12, np.random.default_rng(1))
    again = wider.network(wider.weights())
    assert again.hidden == 12
    np.testing.assert_allclose(runs.ran(again), runs.ran(network), atol=1e-9)


def test_networks_side_by_side_each_run_as_they_do_alone():
    random, own, firsts = np.random.default_rng(0), Lags(1, 1, (0, 1), states=2), np.arange(60) == 0
    channels, networks, alone = random.normal(size=(60, 5)), [], []
    for output in range(3):
        signals = Signals.of(channels[:, [output, 3, 4]], 1, firsts)
        start = enlarged(chain_start(signals, ~firsts, own), 2, random)
        networks.append(
            start.network(start.weights() + random.normal(0, 0.05, len(start.weights())))
        )
        alone.append(twin(networks[-1], signals.values, 30, 60))
    joined = side_by_side(networks, *replace(own, states=6).taps(3))
    np.testing.assert_allclose(twin(joined, channels, 30, 60), np.hstack(alone), atol=1e-12)


def test_an_unstable_run_stops_at_the_limit():
    doubling = Narx(np.array([1]), np.array([0]), np.array([[-2.0, 0.0]]), np.zeros((1, 0)))
    ran = doubling.run(np.append(1.0, np.full(2000, np.nan))[None, :, None]).ravel()
    assert list(ran[:4]) == [1, -2, 4, -8] and np.abs(ran).max() == LIMIT
    with pytest.raises(ValueError, match="looks ahead"):
        replace(doubling, lags=np.array([0]))
