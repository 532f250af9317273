"""`suggest`, and the Gaussian process behind it."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import ravine
from ravine.encoding.columns import Column
from ravine.questions.acquisition import PointEncoder, Surrogate, log_improvement
from ravine.questions.space import SearchSpace

RUNS = pd.DataFrame(
    {
        "run": [1, 2, 3, 4, 5],
        "heat": [150.5, 200, 170, 190, 160],
        "passes": [1, 2, 5, 4, 3],
        "metal": ["iron", "zinc", "iron", "iron", "zinc"],
    }
)


def gain(X):
    return 80 - (X.heat - 183) ** 2 / 50 - (X.passes - 3) ** 2 + 4 * (X.metal == "zinc")


def test_the_surrogate_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    points, new = random.random((25, 3)), random.random((6, 3))
    results = np.sin(5 * points[:, 0]) + points[:, 1] + random.normal(0, 0.1, 25)
    zeros = np.zeros(3)
    space = SearchSpace((Column("x", "number"),) * 3, zeros, zeros + 1, zeros > 0, zeros)
    ours = Surrogate.fit(PointEncoder(points, space), points, results, 0)
    process = ours.process
    assert np.sqrt(process.signal * process.noise) * results.std() == pytest.approx(0.1, rel=0.4)

    singles = [kernels.RBF(np.where(axis, 0.5**0.5, 1e12)) for axis in np.eye(3)]
    kernel = (
        kernels.Matern(5**0.5, nu=2.5)
        + process.variances[0] / 3 * sum(singles[1:], singles[0])
        + 10
    )
    theirs = GaussianProcessRegressor(kernel, alpha=process.noise, optimizer=None)
    theirs.fit(process.warped(points - 0.5)[0], ours.scaled(results))
    mean, std = theirs.predict(process.warped(new - 0.5)[0], return_std=True)
    expected = np.array([mean, std * np.sqrt(process.signal)])
    assert np.array(ours.predict(new)) == pytest.approx(expected, rel=1e-3)


def test_expected_improvement_follows_its_formula_and_keeps_its_order_far_out():
    mean = np.linspace(-6, 12, 19)
    plain = -mean * norm.cdf(-mean / 2) + 2 * norm.pdf(mean / 2)
    assert log_improvement(mean, np.full(19, 2.0), 0) == pytest.approx(np.log(plain))
    assert (np.diff(log_improvement(np.geomspace(1, 1e5, 50), np.ones(50), 0)) < 0).all()


@pytest.mark.parametrize(("sign", "wish"), [(1, "maximize"), (-1, "minimize")])
def test_from_five_runs_three_batches_find_the_best(sign, wish):
    X = RUNS.drop(columns="run")
    for _ in range(3):
        batch = ravine.suggest(X, sign * gain(X), count=4, **{wish: True})
        X = pd.concat([X, batch[list(X)]], ignore_index=True)
    assert gain(X).max() > 83.9
    assert not X.duplicated().any()
    assert X.passes.dtype.kind == "i"
    assert list(batch)[3:] == ["predicted_y", "lower_y", "upper_y", "outside_training"]
    assert (batch.lower_y < batch.predicted_y).all()
    assert batch.predicted_y[0] == pytest.approx(sign * gain(batch)[0], abs=1)


def test_ranges_reach_beyond_the_runs_and_a_counter_is_no_setting(caplog):
    X = RUNS.assign(stir=100, day=pd.date_range("2026-01-01", periods=5))
    ranges = {"heat": (210, 230), "stir": (50, 150)}
    batch = ravine.suggest(X, gain(X), maximize=True, ranges=ranges, fixed={"metal": "zinc"})
    assert list(batch)[:4] == ["heat", "passes", "metal", "stir"]
    assert "Left out 'run' and 'day'" in caplog.text
    assert batch.heat.between(210, 230).all()
    assert batch.outside_training.all()
    assert (set(batch.metal), batch.stir.nunique() > 1) == ({"zinc"}, True)


def test_a_range_with_a_fraction_frees_a_column_of_whole_numbers():
    X = pd.DataFrame({"pH": [5, 6, 7, 8, 9]})
    batch = ravine.suggest(X, (X.pH - 6.5) ** 2, 1, minimize=True, ranges={"pH": (4.9, None)})
    assert batch.pH[0] == pytest.approx(6.5, abs=0.2)


def test_exploring_fills_the_gap_and_avoids_runs_under_way():
    x = np.r_[np.linspace(0, 0.3, 8), np.linspace(0.7, 1, 8)]
    first = ravine.suggest(x[:, None], 2 * x, count=3).iloc[:, 0]
    assert first[0] == pytest.approx(0.5, abs=0.03)
    assert first.between(0.33, 0.67).all()
    later = ravine.suggest(np.append(x, 0.5)[:, None], np.append(2 * x, np.nan), count=1)
    assert 0.05 < abs(later.iloc[0, 0] - 0.5) < 0.2


def test_units_do_not_matter_and_gaps_and_equal_results_are_borne():
    X = RUNS[["heat"]]
    usual = ravine.suggest(X, gain(RUNS), 1, maximize=True)
    scaled = ravine.suggest(X * 1e-9, 1e12 * gain(RUNS) + 1e15, 1, maximize=True)
    assert scaled.heat[0] * 1e9 == pytest.approx(usual.heat[0], abs=0.1)
    gappy = RUNS.assign(heat=RUNS.heat.mask(RUNS.run == 3), metal=RUNS.metal.mask(RUNS.run == 1))
    assert ravine.suggest(gappy, [0.0] * 5, maximize=True).notna().all(axis=None)


def test_a_small_space_gives_its_untried_settings_first_and_no_setting_twice(caplog):
    X = pd.DataFrame({"a": [0, 0, 1, 1, 2], "b": ["x", "y", "x", "y", "x"]})
    batch = ravine.suggest(X, [5, 4, 3, 2, 1], count=10, maximize=True)
    assert batch.loc[0, ["a", "b"]].tolist() == [2, "y"]
    assert len(batch.drop_duplicates(["a", "b"])) == len(batch) == 6
    assert "only 6 different runs" in caplog.text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"y": [1, 2, 3, 4, None]}, "at least 5 runs"),
        ({"y": list("ababa")}, "target of numbers"),
        ({"y": np.ones((5, 2)), "maximize": True}, "Say which of"),
        ({"maximize": True, "minimize": True}, "not both"),
        ({"maximize": "yy"}, "Did you mean 'y'"),
        ({"ranges": {"hat": (1, 2)}}, "Did you mean 'heat'"),
        ({"ranges": {"heat": (2, 1)}}, "is empty"),
        ({"X": RUNS[["heat"]], "fixed": {"heat": 160}}, "No input is free"),
        ({"ranges": 5}, "a dict by name"),
        ({"count": 1000}, "from 1 to 100"),
    ],
)
def test_a_request_that_cannot_apply_is_refused(change, words):
    with pytest.raises(ravine.InputError, match=words):
        ravine.suggest(**{"X": RUNS, "y": gain(RUNS)} | change)


def test_a_yield_is_forecast_from_0_to_100():
    X = pd.DataFrame({"heat": [10.5, 25, 40, 55, 70, 85], "time": [3, 1.5, 6, 2, 5, 4]})
    runs = ravine.suggest(X, pd.Series([4, 12, 80, 35, 97, 91], name="yield"), maximize=True)
    assert runs["lower_yield"].min() >= 0 and runs["upper_yield"].max() == 100
