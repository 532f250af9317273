"""Default fits of made-up systems, judged on fresh runs."""

import numpy as np
import pytest
from samples import rms, said
from scipy.signal import lfilter

import ravine
from benchmarks.dynamics import systems
from ravine.dynamics.held_out import Candidate
from ravine.dynamics.lags import Lags
from ravine.dynamics.narx import Narx
from ravine.dynamics.runs import Folds, Signals
from ravine.dynamics.summary import Horizons


def fitted(system, rows, **settings):
    """The model, a fresh record, and the model's free run of it from 40 measured rows."""
    random = np.random.default_rng(0)
    model = ravine.DynamicRegressor(n_jobs=1, **settings).fit(*system(random, rows))
    u, y = system(random, 2000)
    return model, u, y, model.predict(u, past=y[:40])


def test_a_linear_system_gets_a_linear_model_and_an_error_at_the_noise():
    model, u, y, ran = fitted(systems.linear, 600)
    assert model.hidden_layer_sizes_ == ()
    assert 0.018 < rms(ran, y) < 0.023 and 0.018 < model.validation_error_ < 0.023
    lower, upper = model.predict_interval(u, past=y[:40])
    assert 0.85 < np.mean(((lower <= y) & (y <= upper))[40:]) < 0.95
    np.testing.assert_array_equal(ran[:40], y[:40])
    assert not model.notices_


def test_a_dead_time_is_found_and_a_curve_is_learned():
    model, _, y, ran = fitted(systems.dead_time, 800)
    assert 24 <= model.delays_[0] <= 27 and model.hidden_layer_sizes_
    assert rms(ran, y) < 0.025 < model.model_.summary.linear.error / 3


def test_several_inputs_and_outputs():
    model, _, y, ran = fitted(systems.coupled, 1000, lags=(1, 7), hidden_layer_sizes=8)
    assert ran.shape == y.shape
    assert 0.6 < rms(ran, y) / model.validation_error_ < 1.2
    assert rms(ran, y) < model.model_.summary.linear.error / 2


def test_an_integrator_runs_on_beyond_its_range_and_says_so():
    model, *_ = fitted(systems.integrating, 600, hidden_layer_sizes=())
    push, rest = np.append(np.zeros(40), np.full(400, 0.5)), np.zeros(40)
    assert model.predict(push, past=rest)[-1] == pytest.approx(400 * 0.05, rel=0.15)
    outside = model.outside_training(push, past=rest)
    assert outside[-1] and not outside[:45].any()


def test_an_integrators_long_runs_get_wider_intervals_and_a_warning(caplog):
    model, *_ = fitted(systems.integrating, 800, hidden_layer_sizes=())
    assert said(model, "holds only for runs of up to")
    errors, halves, random = [], [], np.random.default_rng(1)
    for u, y in (systems.integrating(random, 3000) for _ in range(5)):
        lower, upper = model.predict_interval(u, past=y[:40])
        errors.append(np.abs((lower + upper) / 2 - y))
        halves.append((upper - lower) / 2)
    assert np.mean(np.less_equal(errors, halves)) > 0.85
    assert np.mean(halves) < 3 * np.quantile(errors, 0.9)
    caplog.clear()
    model.predict(u[:100], past=y[:40])
    assert "could reach" not in caplog.text
    model.predict(u, past=y[:40])
    assert "in this run of 2,960 steps" in caplog.text


def test_a_season_and_a_trend_are_found():
    y = systems.monthly(np.random.default_rng(0), 144)[1]
    model = ravine.DynamicRegressor().fit(None, y[:120])
    assert model.season_ == 12
    assert rms(model.forecast(24), y[120:]) < 0.7 * rms(np.tile(y[108:120], 2), y[120:])
    unknown = np.append(y[:120], np.full(24, np.nan))
    np.testing.assert_allclose(model.predict(None, past=unknown)[120:], model.forecast(24))


def test_a_random_walks_interval_widens_as_the_root_of_the_horizon():
    model = ravine.DynamicRegressor().fit(*systems.wandering(np.random.default_rng(0), 600))
    assert model.season_ is None
    lower, upper = model.forecast_interval(100)
    assert (np.diff(upper - lower) >= -1e-9).all()
    ratios = (upper - lower)[[0, 15, 99]] / (2 * 1.645 * np.sqrt([1, 16, 100]))
    assert ((ratios > 0.6) & (ratios < 1.6)).all()


def test_noise_is_not_passed_off_as_a_system():
    u, y = np.random.default_rng(0).normal(size=(2, 300))
    model = ravine.DynamicRegressor().fit(u, y)
    assert model.validation_error_ > 0.95 * y.std() and said(model, "no better than guessing")


def test_bayesian_regularisation_lowers_the_same_error():
    settings = {"lags": (1, 2), "delay": 27, "hidden_layer_sizes": 3, "trainer": "bayes"}
    model, _, y, ran = fitted(systems.dead_time, 500, **settings)
    assert rms(ran, y) < model.model_.summary.linear.error / 2


def test_threads_change_nothing_and_a_time_limit_still_gives_a_model():
    u, y = systems.nonlinear(np.random.default_rng(0), 300)
    settings = {"lags": (2, 2), "hidden_layer_sizes": 3}
    one, two = (ravine.DynamicRegressor(n_jobs=n, **settings).fit(u, y) for n in (1, 2))
    np.testing.assert_array_equal(one.predict(u, y[:5]), two.predict(u, y[:5]))
    hurried = ravine.DynamicRegressor(time_limit=1e-4).fit(u, y)
    assert "time limit" in hurried.describe() and hurried.validation_error_ < y.std()


def test_rare_doses_are_learned_and_not_taken_for_slips():
    random = np.random.default_rng(0)
    u = np.abs(random.normal(0, 0.01, 1000))
    u[[150, 420, 700, 900]] = 8, 6, 9, 7
    y = lfilter([0, 1], [1, -0.9], u)
    model = ravine.DynamicRegressor(lags=(1, 2), hidden_layer_sizes=())
    model.fit(u, y + random.normal(0, 0.02, 1000))
    assert rms(model.predict(u, y[:5]), y) < 0.02


def test_wild_outputs_count_in_the_stated_error():
    u, y = systems.linear(np.random.default_rng(0), 1000)
    y[[100, 400, 650, 900]] = 3000, 5000, 4500, 3800
    model = ravine.DynamicRegressor(lags=(2, 3), hidden_layer_sizes=()).fit(u, y)
    assert 0.5 < rms(model.predict(u, y[:40]), y) / model.validation_error_ < 2


@pytest.mark.parametrize(("unstable", "is_spoiled"), [(1, False), (3, True)])
def test_unstable_networks_count_if_they_move_the_median(unstable, is_spoiled):
    signals = Signals.of(np.random.default_rng(0).normal(0, 0.3, (200, 1)), 1, np.arange(200) == 0)
    gains = [3.0] * unstable + [0.5] * (5 - unstable)
    taps = np.array([1]), np.array([0])
    networks = {k: Narx(*taps, np.array([[a, 0]]), np.zeros((1, 0))) for k, a in enumerate(gains)}
    candidate = Candidate(Folds(signals, 1, 24), Lags(1, 0, ()), networks=networks)
    runs = candidate.runs(1)
    assert (np.nanmean((candidate.ran(runs)[0] - runs.truth) ** 2) > 1) == is_spoiled


@pytest.mark.parametrize("bad", [1, 2])
def test_bad_networks_that_are_outvoted_leave_the_stated_error_alone(bad):
    signals = Signals.of(np.random.default_rng(0).normal(0, 0.1, (500, 1)), 1, np.arange(500) == 0)
    biases, taps = [1.0] * bad + [0.01, 0.0, -0.01, 0.02][: 5 - bad], (np.array([1]), np.array([0]))
    networks = {k: Narx(*taps, np.array([[0, b]]), np.zeros((1, 0))) for k, b in enumerate(biases)}
    candidate = Candidate(Folds(signals, 1, 25), Lags(1, 0, ()), networks=networks)
    runs = candidate.runs(1)
    assert np.nanmean((candidate.ran(runs)[0] - runs.truth) ** 2) < 0.11**2


def test_an_error_that_fades_after_the_start_is_not_expected_of_a_long_run():
    errors = np.random.default_rng(0).normal(size=(50, 500, 1))
    errors[:, 4:16] *= 8
    found = Horizons.of([errors] * 3, np.full(50, ""), None, False)
    assert found.at(np.array([10, 5000])).ravel() == pytest.approx([8, 1], rel=0.15)
    assert found.quantiles[0].at(0.9)[1] == pytest.approx(1.645, rel=0.15)


def test_each_of_several_outputs_is_learned_down_to_its_noise():
    random = np.random.default_rng(0)
    u = systems.steps(random, 700)
    lags = np.transpose([lfilter([1 - kept], [1, -kept], u) for kept in np.linspace(0.9, 0.5, 5)])
    y = np.tanh(2 * lags) + random.normal(0, 0.02, lags.shape)
    model = ravine.DynamicRegressor().fit(u[:500], y[:500])
    assert max(model.model_.summary.validation.rms) < 0.03
    assert rms(model.predict(u[450:], y[450:500])[50:], y[500:]) < 0.025


def test_a_horizon_predicts_each_row_and_a_whole_past_earns_a_warning(caplog):
    model, u, y, ran = fitted(systems.disturbed, 600, lags=(1, 2), hidden_layer_sizes=())
    np.testing.assert_array_equal(model.predict(u, y), y)
    assert "comes back as it is" in caplog.text
    ahead = model.predict(u, y, horizon=2)
    assert ahead[101] == pytest.approx(model.predict(u, y[:100])[101])
    assert 0.04 < rms(model.predict(u, y, horizon=1), y) < rms(ahead, y) < rms(ran, y)
    lower, upper = model.predict_interval(u, y, horizon=2)
    assert 0.85 < np.mean((lower <= y) & (y <= upper)) < 0.96
