"""Exponential smoothing: its kernel against a textbook Kalman filter, and its forecasts."""

import numpy as np
import pandas as pd
import pytest
from samples import rms, said
from scipy.signal import lfilter

import ravine
from benchmarks.dynamics import systems
from ravine.dynamics.smoothing import Smoother

SEASON = np.array([-9, -12, -3, 0, 4, 9, 14, 11, 1, -6, -10, 25])


def twin(smoother, rows):
    """Each row's prediction, and its variance in units of the noise."""
    (share, cosine, sine), (damping, slope, slope_noise) = smoother.level, smoother.trend
    (echoes, kept), columns = smoother.echo, [rows[:, 1:]]
    for _ in range(echoes):
        columns.append(lfilter([0, 1 - kept], [1, -kept], columns[-1], axis=0))
    rows = np.hstack([rows[:, :1], *columns])
    period, inputs = smoother.period, rows.shape[1] - 1
    first = [1e6, slope, 1, 1, *[smoother.season[0]] * period, *[smoother.effect] * inputs]
    move = np.diag([1, damping, 0, 0, *[1.0] * (period + inputs)])
    move[2:4, 2:4] = [[cosine, sine], [-sine, cosine]]
    move[0, 1], swing = 1, [0, 1 - share] if sine < 0 else [1 - share, 0]
    mean, covariance, found = np.eye(len(first))[0] * rows[0, 0], np.diag(first), []
    for i, j in np.ndindex(period, period):
        apart = min(abs(i - j), period - abs(i - j))
        covariance[4 + i, 4 + j] = smoother.season[0] * smoother.bond**apart
    for step, (known, *row) in enumerate(rows):
        phase = np.eye(period)[step % period]
        noise = np.r_[share, slope_noise, *swing, smoother.season[1] * phase, [0] * inputs]
        mean, covariance = move @ mean, move @ covariance @ move.T + np.diag(noise)
        seen = np.r_[1, 0, 1, 0, phase, row]
        found.append((seen @ mean, seen @ covariance @ seen))
        if not np.isnan(known):
            gain = covariance @ seen / found[-1][1]
            mean = mean + gain * (known - seen @ mean)
            covariance = covariance - np.outer(gain, seen @ covariance)
    return np.array(found)


@pytest.mark.parametrize("more", [(), ((2, 0.6), 0.8)], ids=["plain", "echoes and a bond"])
@pytest.mark.parametrize(("period", "inputs", "turn"), [(1, 0, 0.3), (5, 0, 0), (4, 2, -0.3)])
def test_the_kernel_matches_its_twin(period, inputs, turn, more):
    rows = np.random.default_rng(0).normal(size=(60, 1 + inputs))
    rows[[7, 20, 21, 22, 58, 59], 0] = np.nan
    smoother = Smoother(0, None, period, (0.2, 0.5, turn), (0.9, 0.3, 0.02), (3, 0.1), 2, *more)
    found, (predicted, variances) = smoother.follow(rows)[0], twin(smoother, rows).T
    np.testing.assert_allclose(found[1:, 0], predicted[1:], atol=1e-7)
    noise = np.nanmean(((rows[:, 0] - predicted) ** 2 / variances)[1:])
    assert found[-1, 1] == pytest.approx(noise * variances[-1])


def sales(rows, seed=0):
    t = np.arange(rows)
    return 100 + 0.2 * t + SEASON[t % 12] + np.random.default_rng(seed).normal(size=rows)


def test_eight_values_can_be_forecast():
    model = ravine.DynamicRegressor().fit(None, [10, 12.1, 13.9, 16.2, 18, 19.8, 22.1, 24])
    lower, upper = model.forecast_interval(3)
    np.testing.assert_allclose(model.forecast(3), [26, 28, 30], atol=1.2)
    assert (lower < [26, 28, 30]).all() and (upper > [26, 28, 30]).all()


def test_a_straight_line_goes_on():
    found = ravine.DynamicRegressor().fit(None, np.arange(20.0)).forecast(3)
    np.testing.assert_allclose(found, [20, 21, 22], atol=0.05)


def test_an_input_works_together_with_the_season():
    X = pd.DataFrame({"offer": 1.0 * (np.random.default_rng(1).random(132) < 0.2)})
    y = sales(132) + 6 * X.offer.to_numpy()
    model = ravine.DynamicRegressor().fit(X[:120], y[:120])
    assert model.season_ == 12 and rms(model.forecast(12, X[120:]), y[120:]) < 2


def test_a_season_can_be_given_or_ruled_out():
    found = [ravine.DynamicRegressor(season=n).fit(None, sales(60)).season_ for n in (None, 6, 0)]
    assert found == [12, 6, None]


@pytest.mark.parametrize("change", ["spike", "shift"])
def test_one_spike_is_passed_over_and_a_shift_of_level_is_followed(change):
    y = sales(108)
    y[87 : 88 if change == "spike" else None] += 120
    assert rms(ravine.DynamicRegressor().fit(None, y[:96]).forecast(12), y[96:]) < 2.5


def test_a_series_that_begins_with_a_constant_learns_its_noise():
    model = ravine.DynamicRegressor(season=0).fit(None, np.r_[np.full(30, 105.0), sales(60)])
    lower, upper = model.forecast_interval(1)
    assert 100 < model.forecast(1)[0] < 120 and 15 < (upper - lower)[0] < 80


def test_a_trend_is_not_said_to_do_worse_than_the_mean():
    y = np.cumsum(np.random.default_rng(3).normal(1, 1.5, 30))
    assert not said(ravine.DynamicRegressor().fit(None, y), "guessing the mean")


def test_intervals_hold_for_a_growing_series():
    held = []
    for seed in range(6):
        y = systems.growing(np.random.default_rng(seed), 168)[1]
        lower, upper = ravine.DynamicRegressor().fit(None, y[:144]).forecast_interval(24)
        held.append(np.mean((lower <= y[144:]) & (y[144:] <= upper)))
    assert np.mean(held) > 0.85


def test_a_cycle_that_slips_is_not_taken_for_a_season():
    errors = []
    for seed in range(16):
        shocks = np.random.default_rng(seed).normal(size=210)
        y = lfilter([1], [1, -2 * 0.95 * np.cos(2 * np.pi / 9.6), 0.95**2], shocks)[100:]
        model = ravine.DynamicRegressor().fit(None, y[:105])
        errors.append(rms(model.forecast(5), y[105:]) / y.std())
        assert model.season_ is None
    assert np.mean(errors) < 0.65  # the true system gives about 0.5


def test_a_long_steady_growth_is_not_outvoted_by_a_level():
    months, random = np.arange(144), np.random.default_rng(0)
    logs = 0.01 * months + SEASON[months % 12] / 100 + np.cumsum(random.normal(0, 0.025, 144))
    model = ravine.DynamicRegressor().fit(None, np.exp(logs[:120]))
    assert all(each.trend[1] for each in model.model_.smoothers)
    assert np.log(model.forecast(24)[-1] / model.forecast(24)[11]) > 0.08


def test_counts_are_not_forecast_below_zero():
    rate = np.maximum(0, 20 * np.sin(np.arange(144) * np.pi / 12))
    model = ravine.DynamicRegressor().fit(None, np.random.default_rng(0).poisson(rate + 0.05))
    assert model.forecast(24).min() >= 0 and model.forecast_interval(24)[0].min() == 0


def test_each_record_has_its_own_state_and_interval(tmp_path):
    random, days = np.random.default_rng(0), pd.date_range("2025-01-06", periods=91)
    week, levels = np.tile([0.8, 0.7, 0.9, 1, 1.2, 1.5, 0.9], 13), {"a": 20, "b": 200, "c": 1000}
    table = pd.concat(
        pd.DataFrame({"store": name, "date": days, "sold": n * (week + random.normal(0, 0.03, 91))})
        for name, n in levels.items()
    )
    old, new = table[table.date < days[84]], table[table.date >= days[84]]
    ravine.DynamicRegressor().fit(old[["date"]], old.sold, old.store).save(tmp_path / "m")
    model = ravine.load(tmp_path / "m")
    np.testing.assert_allclose(model.predict(new[["store", "date"]]), new.sold, rtol=0.15)
    for name, level in levels.items():
        lower, upper = model.forecast_interval(7, group=name)
        assert 0.05 < (upper - lower).mean() / level < 0.2 and list(lower.index) == list(days[84:])
    with pytest.raises(ravine.InputError, match="'d'"):
        model.forecast(7, group="d")


def test_a_horizon_uses_no_later_measurement():
    y = sales(100)
    model = ravine.DynamicRegressor().fit(None, y)
    ahead = model.predict(None, y, horizon=3)
    assert ahead[82] == pytest.approx(model.predict(None, np.r_[y[:80], [np.nan] * 3])[82])
    assert 0.8 < rms(ahead[40:], y[40:]) < 1.5


def test_a_saved_model_holds_the_smoothers_states_and_not_the_series(tmp_path):
    months = np.arange(96)
    sales = 50 + 0.3 * months + SEASON[months % 12] + np.random.default_rng(0).normal(size=96)
    model = ravine.DynamicRegressor().fit(None, sales)
    model.save(tmp_path / "sales.ravine")
    saved = ravine.load(tmp_path / "sales.ravine")

    assert saved.model_.smoothers
    assert [len(each.rows) for each in saved.model_.endings.values()] == [1]
    assert len(saved.model_.last_rows) == 1
    from_all_rows = model.predict(None, past=np.r_[sales, np.full(12, np.nan)])[96:]
    assert saved.forecast(12) == pytest.approx(from_all_rows)
    assert saved.forecast(12) == pytest.approx(from_all_rows)  # a forecast leaves the states alone


@pytest.mark.parametrize("response", [([0, 0.12], [1, -0.7]), ([0, 0, 0.4], [1])], ids=str)
def test_stores_of_any_size_follow_an_input_that_acts_later(response, tmp_path):
    def stores(seed):
        random, sizes = np.random.default_rng(seed), np.repeat([20, 200, 1000], 100)
        u = systems.steps(random, 300, 3)
        return u, sizes * (1 + lfilter(*response, u) + random.normal(0, 0.05, 300)), sizes

    ravine.DynamicRegressor(hidden_layer_sizes=()).fit(*stores(0)).save(tmp_path / "m")
    model, (u, y, sizes) = ravine.load(tmp_path / "m"), stores(1)
    ran = model.predict(u, np.where(np.arange(300) % 100 < 60, y, np.nan), sizes)
    for size, [stated] in model.model_.facts()["by_group"].items():
        late = (sizes == int(size)) & (np.arange(300) % 100 >= 60)
        assert 0.035 < stated / int(size) < 0.075 and rms(ran[late], y[late]) < 0.075 * int(size)


@pytest.mark.parametrize("seed", [100, 102])
@pytest.mark.parametrize("dated", [False, True])
def test_hours_get_their_week(seed, dated):
    y = systems.weekly(np.random.default_rng(seed), 1176)[1]
    known = pd.Series(y[:1008], pd.date_range("2025", periods=1008, freq="h") if dated else None)
    model = ravine.DynamicRegressor(hidden_layer_sizes=()).fit(None, known)
    assert model.season_ == 168
    assert rms(model.forecast(168), y[1008:]) < rms(y[840:1008], y[1008:])


def test_a_week_that_is_less_likely_than_the_day_wins_by_its_forecast():
    random, t = np.random.default_rng(0), np.arange(672)
    days = (
        random.normal(size=24)[t % 24] + lfilter([0.1], [1, -0.9], random.normal(size=168))[t % 168]
    )
    y = days + lfilter([0.02], [1, -0.8], random.normal(size=672))
    assert ravine.DynamicRegressor(hidden_layer_sizes=()).fit(None, y).season_ == 168


def test_a_smooth_year_is_found_under_weather_that_lasts_for_weeks():
    random, weeks = np.random.default_rng(0), pd.date_range("2020", periods=364, freq="W")
    year = 10 * np.cos(2 * np.pi * np.arange(364) / 52)
    y = pd.Series(year + lfilter([4], [1, -0.6], random.normal(size=364)), weeks)
    model = ravine.DynamicRegressor(hidden_layer_sizes=()).fit(None, y[:312])
    assert model.season_ == 52
    assert rms(model.forecast(52), year[312:]) < 2  # as each week's own mean would give


def test_a_record_that_begins_late_is_forecast_and_its_earlier_rows_stay_empty():
    model = ravine.DynamicRegressor().fit(None, sales(60))
    ran = model.predict(None, np.r_[np.full(24, np.nan), sales(48), np.full(12, np.nan)])
    assert np.isnan(ran[:24]).all() and rms(ran[72:], sales(60)[48:]) < 2.5
    assert model.score(None, np.r_[np.full(24, np.nan), sales(60)]) > 0.7
