"""The rbf trainer reaches the minimum that a direct solution gives."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from ravine import InputError, Network, train
from ravine.kernels.workspace import Centres
from ravine.trainers import RBF, rbf
from ravine.training.train import Training

RANDOM = np.random.default_rng(0)
X, POINTS = (RANDOM.uniform(-1, 1, (count, 2)).astype("float32") for count in (600, 40))
WAVE = np.sin(3 * X[:, :1]) + X[:, 1:] ** 2


def units(rows, points=POINTS):
    """With the 1 that stands for the bias."""
    return 1 + np.exp(-cdist(rows, points, "cityblock"))


def trained(y, ridge, points=POINTS, output="linear", **options):
    sizes = len(points), y.shape[1]
    network = Network(sizes, output=output, weights=np.zeros((sizes[0] + 1) * sizes[1]))
    centres = Centres(points, "manhattan", np.array(ridge))
    result = Training(network, X, y, RBF(), centres=centres, **options).run()
    return result, result.network.predict(units(X, points) - 1)


def test_each_target_has_its_own_ridge_gaps_and_row_weights():
    y, weights = WAVE + RANDOM.normal(0, 0.2, (600, 2)), RANDOM.uniform(0, 2, 600)
    y[::3, 1] = np.nan
    result, found = trained(y, [0.01, 3.0], row_weights=weights)
    assert result.stop == "stalled" and result.epoch < 25
    for target, ridge, own in zip(y.T, [0.01, 3.0], found.T, strict=True):
        weighed = units(X).T * weights * ~np.isnan(target)
        system = weighed @ units(X) + ridge * units(POINTS)
        exact = units(X) @ np.linalg.solve(system, weighed @ np.nan_to_num(target))
        assert own == pytest.approx(exact, abs=0.02)


def test_classes_get_the_minimum_of_the_penalised_log_loss(monkeypatch):
    y, values, gram = (RANDOM.logistic(size=(600, 1)) < 4 * WAVE) * 1.0, units(X), units(POINTS)

    def loss(w):
        logits = values @ w
        slopes = values.T @ (1 / (1 + np.exp(-logits)) - y[:, 0]) + 0.05 * gram @ w
        return np.sum(np.logaddexp(0, logits) - y[:, 0] * logits) + 0.025 * w @ gram @ w, slopes

    exact = 1 / (1 + np.exp(-values @ minimize(loss, np.zeros(40), jac=True).x))
    for resolution, near in (rbf._RESOLUTION, 0.03), (1e-6, 0.002):  # as it stops, and to the end
        monkeypatch.setattr(rbf, "_RESOLUTION", resolution)
        _, found = trained(y, [0.05], output="logistic", loss="cross-entropy")
        assert found[:, 0] == pytest.approx(exact, abs=near)


def test_centres_that_are_copies_or_nearly_so_do_no_harm():
    copies = np.repeat(POINTS, 40, axis=0) + RANDOM.choice([0, 1e-7], (1600, 2)).astype("float32")
    assert trained(WAVE, [1e-4], copies)[0].rms < 1.1 * trained(WAVE, [1e-4])[0].rms


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr("ravine.objective.rows._WORTH_THREADS", 0)
    points = RANDOM.uniform(-1, 1, (2000, 2)).astype("float32")
    x = RANDOM.uniform(-1, 1, (4000, 2))
    job = Network((2000, 1), weights=np.zeros(2001)), x, np.sin(x[:, :1]), RBF(), 3
    centres = Centres(points, "euclidean", np.ones(1))
    one, three = (Training(*job, centres=centres, threads=count).run().network for count in (1, 3))
    assert np.array_equal(one.weights, three.weights)


def test_a_network_without_centres_is_refused():
    with pytest.raises(InputError, match="radial-basis"):
        train(Network((2, 3, 1)), X, WAVE, RBF())
