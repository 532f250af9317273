"""The tables that the estimators take, and how their columns are matched."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import ravine

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(40, 3)))
Y = (X[0] + 5 * X[2]).to_numpy()


def linear(X, y):
    return ravine.Regressor((), trainer="lm").fit(X, y)


@pytest.mark.parametrize("old", [[0, 1, 2], [2, 1, 0]])
@pytest.mark.parametrize("new", [[0, 1, 2], [1, 2, 0]])
@pytest.mark.parametrize("spelt", [int, str])
def test_whole_number_names_keep_their_columns(old, new, spelt):
    assert linear(X[old], Y).predict(X[new].rename(columns=spelt)) == pytest.approx(Y, abs=0.01)


def test_one_row_and_other_containers():
    named = X.set_axis(list("abc"), axis="columns")
    model = linear(named, Y)
    for row in named.iloc[3], named.iloc[3].to_dict(), pa.record_batch(named[3:4].to_dict("list")):
        assert model.predict(row) == pytest.approx(Y[3:4], abs=0.01)
    assert linear(sparse.csr_array(X), Y).predict(sparse.coo_matrix(X)) == pytest.approx(
        Y, abs=0.01
    )


def test_times_with_a_zone_and_without_are_not_mixed_up():
    hours = pd.to_timedelta(np.arange(40), unit="h")
    zoned = pd.DataFrame({"at": pd.Timestamp("2025-01-01", tz="America/Chicago") + hours})
    local, y = zoned.assign(at=zoned["at"].dt.tz_localize(None)), np.arange(40.0)
    for old, new in (zoned, local), (local, zoned), (zoned.astype(object), local):
        with pytest.raises(ravine.InputError, match="zone"):
            linear(old, y).predict(new)
    elsewhere = zoned.assign(at=zoned["at"].dt.tz_convert("Asia/Tokyo"))
    assert linear(zoned, y).predict(elsewhere) == pytest.approx(y, abs=0.01)


def test_a_time_of_day_has_a_cycle_and_a_duration_has_none():
    times = pd.Series(pd.date_range("2025-01-01", periods=48, freq="30min"))
    y = np.cos(np.arange(48) / 24 * np.pi)
    text, objects = times.dt.strftime("%H:%M").to_frame("at"), times.dt.time.to_frame("at")
    for old, new in (text, objects), (objects, text):
        assert linear(old, y).predict(new) == pytest.approx(y, abs=0.01)
    waits = pd.DataFrame({"wait": pd.to_timedelta(np.arange(48), unit="h").astype(str)})
    model = linear(waits, np.arange(48.0))
    assert len(model.model_.members[0].encoder) == 1
    assert model.predict({"wait": "100:30"}) == pytest.approx([100.5], abs=0.1)


def test_bands_are_categories():
    ages = RANDOM.uniform(20, 80, 80)
    bands = pd.DataFrame({"band": pd.cut(ages, 4)})
    assert np.abs(linear(bands, ages).predict(bands) - ages).max() < 12
