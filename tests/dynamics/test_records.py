"""Tables as people log them: time stamps, several records, gaps and categories."""

import numpy as np
import pandas as pd
import pytest
from samples import rms, said
from scipy.signal import lfilter

import ravine


def rig(rows=300, seed=0):
    """An exact linear system of a number and a category."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"flow": random.uniform(0, 9, rows).round(1)})
    X["valve"] = np.array(["a", "b", "c"])[np.cumsum(random.random(rows) < 0.1) % 3]
    drive = X.flow + X.valve.map({"a": 0, "b": 4, "c": -2})
    return X, pd.Series(100 + lfilter([0, 0.5], [1, -0.8], drive), name="level")


def quick(**settings):
    return ravine.DynamicRegressor(**{"lags": (1, 2), "hidden_layer_sizes": (), **settings})


X, Y = rig()
NEW_X, NEW_Y = rig(80, seed=1)
TIMES = pd.date_range("2024-01-01", periods=300, freq="15min")


@pytest.fixture(scope="module")
def model():
    return quick().fit(X, Y)


def assert_exact(model, new=NEW_X):
    assert rms(model.predict(new, past=NEW_Y[:5]), NEW_Y) < 1e-4


def test_raw_units_and_categories(model):
    assert_exact(model)
    assert model.score(NEW_X, NEW_Y) == pytest.approx(1)


def test_a_forecast_carries_on_from_the_end():
    ran = quick().fit(X[:280], Y[:280]).forecast(20, X[280:])
    np.testing.assert_allclose(ran, Y[280:], atol=1e-4)


@pytest.mark.parametrize(
    "times",
    [TIMES, pd.bdate_range("2024", periods=300), np.arange(300) * 0.1],
    ids=["dates", "working days", "numbers"],
)
def test_rows_are_sorted_by_time_and_predictions_keep_the_tables_order(times):
    shuffled = np.random.default_rng(0).permutation(300)
    timed = X.assign(time=times).iloc[shuffled]
    model = quick().fit(timed, Y.iloc[shuffled])
    assert_exact(model)
    assert said(model, "Took 'time'") and "time" not in model.model_.facts()["inputs"]
    ran = model.predict(timed, past=Y.where(Y.index < 5).iloc[shuffled])
    np.testing.assert_allclose(ran, Y.iloc[shuffled], atol=1e-4)


def test_a_row_counter_is_never_an_input():
    assert quick().fit(X.assign(k=np.arange(300) / 7), Y).model_.facts()["inputs"] == [*X]


def test_unnamed_groups_do_not_replace_an_input_called_group():
    named = {"flow": "group"}
    model = quick().fit(X.rename(columns=named), Y, groups=np.arange(300) // 150)
    assert_exact(model, NEW_X.rename(columns=named))


def test_no_run_crosses_from_one_record_into_another():
    parts = [rig(40, seed) for seed in range(2, 9)]
    inputs, outputs = (pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True))
    groups = np.repeat(np.arange(7), 40)
    model = quick().fit(inputs, outputs, groups=groups)
    assert model.validation_error_ < 1e-4 < quick().fit(inputs, outputs).validation_error_
    ran = model.predict(inputs, outputs.where(outputs.index % 40 < 3), groups=groups)
    np.testing.assert_allclose(ran, outputs, atol=1e-4)
    with pytest.raises(ravine.InputError, match="begins in row 40"):
        model.predict(inputs, outputs[:3], groups=groups)


def test_each_group_of_a_network_has_its_own_error_and_interval(caplog):
    noises, random = (
        {"quiet": 0.02, "calm": 0.02, "still": 0.02, "loud": 1.0},
        np.random.default_rng(0),
    )
    inputs, outputs = rig(1200)
    groups = pd.Series(np.repeat([*noises], 300), name="rig")
    noisy = outputs + random.normal(0, groups.map(noises))
    model = quick().fit(inputs, noisy, groups)
    errors = model.model_.facts()["by_group"]
    assert errors["loud"][0] == pytest.approx(1, rel=0.2) and errors["quiet"][0] < 0.1
    assert "worst group" in model.describe() and "loud" not in model.describe()
    past = noisy.where(noisy.index % 300 < 5)
    lower, upper = model.predict_interval(inputs, past, groups)
    held = ((lower <= noisy) & (noisy <= upper)).groupby(groups).mean()
    assert held.min() > 0.8 and (upper - lower)[:300].mean() < 0.4
    model.predict(inputs[900:], past[900:], groups[900:])
    assert "could reach" not in caplog.text
    last = quick().fit(inputs, outputs + (noisy - outputs)[::-1].array, groups)
    assert np.ptp(last.forecast_interval(1, NEW_X[:1])) < 0.4  # there the last group is quiet
    assert np.mean(np.subtract(*model.predict_interval(NEW_X, NEW_Y[:5], ["new"] * 80))) < -2


def test_a_pause_in_an_index_of_dates_starts_a_new_record():
    kept = np.r_[:100, 150:300]
    model = quick().fit(X.set_axis(TIMES).iloc[kept], Y.iloc[kept])
    assert model.model_.summary.records == 2
    assert_exact(model)


def test_short_gaps_long_gaps_and_a_wild_cell_in_the_output():
    gappy = Y.mask((Y.index % 17 == 5) | Y.index.isin(range(100, 130)))
    gappy[200] = 1e9
    model = quick().fit(X, gappy)
    assert_exact(model)
    assert said(model, "30 rows in long gaps") and said(model, "1e+09")


def test_what_training_never_met_is_flagged_for_as_long_as_it_is_in_view(model):
    odd = NEW_X.copy()
    odd.loc[20, "flow"], odd.loc[40, "valve"] = np.nan, "z"
    flags = model.outside_training(odd, past=NEW_Y[:5])
    assert list(np.flatnonzero(flags[10:]) + 10) == [20, 21, 40, 41]
    huge = NEW_X.assign(flow=500.0)
    assert np.isfinite(model.predict(huge, past=NEW_Y[:5])).all()
    assert model.outside_training(huge, past=NEW_Y[:5]).all()


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (np.arange(300) // 2, "repeats, in row 1"),
        (np.cumsum(np.random.default_rng(0).uniform(0.1, 2, 300)), "even steps"),
        (np.r_[:150, 150:600:3], "even steps"),
        (np.r_[:299, np.nan], "no time in row 299"),
        (np.array(["x", "y"] * 150), "numbers or dates"),
    ],
)
def test_bad_time_stamps_are_refused(times, words):
    with pytest.raises(ravine.InputError, match=words):
        quick().fit(X, Y, order=times)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda _: quick().fit(X[:15], Y[:15]), "too short"),
        (lambda _: quick(lags=(290, 2)).fit(X, Y), "too short"),
        (lambda _: quick().fit(X, Y, groups=np.arange(300)), "too short"),
        (lambda _: quick(lags=(2, 10**9)).fit(X, Y), "at most 5,000"),
        (lambda _: quick(lags=3).fit(X, Y), "two whole numbers"),
        (lambda _: quick(hidden_layer_sizes=(3, 3)).fit(X, Y), "one size"),
        (lambda _: quick(trainer="lbfgs").fit(X, Y), "one of lm"),
        (lambda _: quick().fit(X, Y * 0), "never changes"),
        (lambda _: quick().fit(X, Y[:200]), "300 rows, but 200"),
        (lambda _: quick().fit(X.assign(level=Y), Y), "holds the output"),
        (lambda model: model.predict(NEW_X), "starts from 1 measured row"),
        (lambda model: model.forecast(5), "'flow' is missing"),
        (lambda model: model.forecast(5, NEW_X), "needs as many"),
        (lambda model: model.predict(NEW_X[:70].reindex(range(72)), NEW_Y[:5]), "from row 70 on"),
    ],
)
def test_refusals(model, attempt, words):
    with pytest.raises(ravine.InputError, match=words):
        attempt(model)
