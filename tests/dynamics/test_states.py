"""Networks with a hidden state, and any network's linear behaviour."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import run
from samples import rms
from scipy.signal import dlti, lfilter

import ravine
from benchmarks.dynamics import systems


def test_a_slow_noisy_system_gets_hidden_states_by_default(tmp_path):
    random = np.random.default_rng(0)
    ravine.DynamicRegressor(hidden_layer_sizes=4).fit(*systems.oven(random, 1200)).save("m")
    model, (u, y) = ravine.load("m"), systems.oven(random, 1000)
    assert model.states_ and "hidden states" in model.describe()
    for past in model.n_past_, 500:  # feeding the error back is stable however long it goes on
        assert rms(model.predict(u, y[:past])[past:], y[past:]) < 0.025
    assert rms(model.predict(u, y, horizon=1), y) < 0.018  # repeating a value gives 0.021
    assert model.predict(u, y, horizon=3)[502] == pytest.approx(model.predict(u, y[:500])[502])


def test_states_that_add_up_follow_an_integrator_beyond_its_range():
    model = ravine.DynamicRegressor(states=2, hidden_layer_sizes=2)
    model.fit(*systems.integrating(np.random.default_rng(0), 600))
    u, y = systems.integrating(np.random.default_rng(1), 300)
    assert np.abs(np.linalg.eigvals(model.linearize().A)).max() == pytest.approx(1)
    assert model.model_.lags.integrating
    assert rms(model.predict(u, y[:20] + 50), y + 50) < 0.05


def test_a_series_can_have_states_and_a_season_competes_with_them():
    random, t = np.random.default_rng(0), np.arange(224)
    y = np.sin(t / 2.2) + random.normal(0, 0.05, 224)
    model = ravine.DynamicRegressor(states=2, season=12, hidden_layer_sizes=()).fit(None, y[:200])
    assert model.states_ == 2 and rms(model.forecast(24), y[200:]) < 0.1
    assert model.fit(None, systems.monthly(random, 200)[1]).season_ == 12


@pytest.mark.parametrize("settings", [{"states": 3}, {"lags": (2, 3)}])
def test_a_linear_system_gives_back_its_poles_and_its_response_in_its_units(settings):
    u, y = systems.linear(np.random.default_rng(0), 800)
    X = pd.DataFrame({"u": 10 * u}, pd.date_range("2025", periods=800, freq="5s"))
    found = ravine.DynamicRegressor(hidden_layer_sizes=(), **settings).fit(X, 3 * y).linearize()
    true = dlti([0.03, 0.03], [1, -1.5, 0.7])
    assert found.dt == pytest.approx(5)
    assert np.abs(np.linalg.eigvals(found.A)).max() == pytest.approx(0.7**0.5, abs=0.02)
    assert rms(np.ravel(found.step(n=40)[1]), np.ravel(true.step(n=40)[1])) < 0.01


def test_the_gain_is_that_of_the_operating_point():
    X = pd.DataFrame({"power": 50 + 40 * systems.steps(np.random.default_rng(0), 600)})
    y = lfilter([0.2], [1, -0.8], X.power**2)
    model = ravine.DynamicRegressor(lags=(1, 1), hidden_layer_sizes=4).fit(X, y)
    for power in 30, 70:
        settled = model.linearize(at={"power": power}).step(n=80)[1][0][-1, 0]
        assert settled == pytest.approx(2 * power, rel=0.05)
    with pytest.raises(ravine.InputError, match="'powr'"):
        model.linearize(at={"powr": 1})
    with pytest.raises(ravine.InputError, match="with inputs"):
        ravine.DynamicRegressor().fit(None, y[:30]).linearize()


def test_a_category_is_linearised_at_a_level_that_it_has():
    u, y = systems.linear(np.random.default_rng(0), 200)
    X = pd.DataFrame({"u": u, "fan": np.arange(200) % 7 < 3})
    model = ravine.DynamicRegressor(lags=(2, 1), hidden_layer_sizes=()).fit(
        X.astype({"fan": str}), y
    )
    assert model.linearize(at={"fan": "True"}).B.shape[1] == 2
    with pytest.raises(ravine.InputError, match="'high'"):
        model.linearize(at={"fan": "high"})


def test_states_on_the_command_line_and_in_the_report():
    u, y = systems.coupled(np.random.default_rng(0), 300)
    pd.DataFrame(np.c_[u, y], columns=[*"uvwab"]).to_csv("t.csv", index=False)
    fit = "fit t.csv -t a -t b --dynamic --hidden none --states"
    assert "3 hidden states" in run(f"{fit} 3 --report page.html").stdout
    assert all(
        each in Path("page.html").read_text("utf-8") for each in ("Poles", "response: phase")
    )
    assert "for each of the 2 outputs" in run(f"{fit} 1", 2).stderr
    assert "place of lags" in run(f"{fit} 2 --lags 2,2", 2).stderr
