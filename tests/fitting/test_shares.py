"""The candidates' shares are those that SciPy's solvers find."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from ravine.fitting.weighing import least_log_loss, least_squares


@pytest.mark.parametrize("size", range(1, 13))
def test_the_least_squares(size):
    random = np.random.default_rng(size)
    residuals = random.normal(size=(size, 40)) + 3 * random.normal(size=40)
    whole = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    best = minimize(
        lambda s: np.mean((s @ residuals) ** 2), np.ones(size), constraints=whole, tol=1e-12
    )
    assert least_squares(residuals) == pytest.approx(best.x, abs=1e-4)


def test_candidates_that_are_alike_or_flawless():
    first, second = np.array([1.0, -1, 1, -1]), np.array([2.0, 2, -2, -2])
    shares = least_squares(np.array([first, first, second]))
    assert [shares[:2].sum(), shares[2]] == pytest.approx([0.8, 0.2])
    assert least_squares(np.array([first, 0 * first])) == pytest.approx([0, 1])


@pytest.mark.parametrize("classes", [2, 3, 40])
@pytest.mark.parametrize("skill, scale", [(0, 0), (0, 30), (1, 1), (2, 0.3), (2, 30), (9, 1)])
def test_the_least_log_loss(classes, skill, scale):
    random, rows = np.random.default_rng(classes), 200
    codes, weights = random.integers(classes, size=rows), random.random(rows)
    logits = random.normal(size=(4, rows, classes)) + skill * np.eye(classes)[codes]
    logits = scale * logits[[0, 0, 1, 2, 3]] * [[[1]], [[1]], [[2]], [[0.5]], [[-1]]]
    ideal = np.eye(classes)[codes] * (1 - 0.5 / rows) + 0.5 / rows / classes

    def loss(shares):
        logs = log_softmax(np.tensordot(shares, logits, 1), axis=1)
        return np.log(shares.sum()) ** 2 - weights @ (ideal * logs).sum(axis=1)

    best = minimize(loss, np.full(5, 0.2), bounds=[(1e-3, 10)] * 5, tol=1e-10)
    shares = least_log_loss(logits, codes, weights)
    assert shares.sum() > 0 and loss(shares) <= best.fun + 1e-5
