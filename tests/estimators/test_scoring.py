"""`score` takes targets as `fit` does, and labels come back as they were given."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import ravine

X = np.random.default_rng(0).uniform(size=(60, 2))
Y = pd.DataFrame({"u": 3 * X[:, 0] + X[:, 1] ** 2, "v": 100 * np.sin(3 * X[:, 1])})


def test_score_is_scikit_learns_with_targets_by_name_and_gaps_left_out():
    model, weights = ravine.Regressor((), trainer="lm").fit(X, Y), np.arange(60)
    expected = r2_score(Y, model.predict(X), sample_weight=weights)
    assert model.score(X, Y[["v", "u"]], weights) == pytest.approx(expected)
    gappy = Y.mask(np.c_[weights, weights] < 10)
    assert model.score(X, gappy) == pytest.approx(model.score(X[10:], Y[10:]))
    with pytest.raises(ravine.InputError, match="'v'"):
        model.score(X, Y[["u"]])


@pytest.mark.parametrize(
    "labels",
    [
        np.float32([0.1, 0.7]),
        np.int8([3, -4]),
        np.array([b"ash", b"oak"]),
        *(np.array(pair, object) for pair in ([1, 2], [0.5, 1.5], [True, False], [b"a", b"b"])),
    ],
)
def test_labels_come_back_in_their_own_type(labels, tmp_path):
    y = labels[(X[:, 0] > 0.5).astype(int)]
    ravine.Classifier((), trainer="lm").fit(X, y).save(tmp_path / "m")
    model = ravine.load(tmp_path / "m")
    assert model.predict(X).dtype == y.dtype
    assert model.score(X, y) == pytest.approx((model.predict(X) == y).mean())
    assert model.score(X, y) > 0.9
