"""Time stamps: how they are read, the grid that they make, and how they go on."""

import numpy as np
import pandas as pd
import pytest
from command_line import run
from samples import rms, said

import ravine
from ravine.data.clocks import find_clocks

MONTHS = pd.date_range("2016-01-01", periods=108, freq="MS")
HOURS = pd.date_range("2025-10-13", periods=24 * 21, freq="h")


def seasonal(phases, noise=1.0):
    random = np.random.default_rng(0)
    return 100 + random.normal(0, 10, 60)[phases] + random.normal(0, noise, len(phases))


def forecast(y, steps, **settings):
    return ravine.DynamicRegressor(n_jobs=1, **settings).fit(None, y).forecast(steps)


@pytest.mark.parametrize("form", ["%Y-%m", "%Y%m", "%b %Y", "%m/%Y", "%Y%m%d", "%Y-%m-%d"])
def test_months_in_any_form_are_sorted_and_go_on(form):
    table = pd.DataFrame({"month": MONTHS.strftime(form), "sold": seasonal(MONTHS.month)})
    table[:96].drop(90)[::-1].to_csv("t.csv", index=False)
    run("fit t.csv -t sold --dynamic")
    run("predict model.ravine t.csv --ahead 12 -o out.csv")
    later = pd.read_csv("out.csv", dtype={"month": str})[-12:]
    assert list(later.month) == list(table.month[96:])
    assert rms(later.predicted_sold.to_numpy(), table.sold[96:].to_numpy()) < 2


DAYS = pd.date_range("2023-11-20", periods=108)
WEEKS = pd.date_range("2019-12-30", periods=108, freq="7D").isocalendar()
SPREAD = {
    "months": (12, {"Year": MONTHS.year, "Month": MONTHS.month}),
    "quarters": (4, {"year": 1990 + np.arange(108) // 4, "quarter": 1 + np.arange(108) % 4}),
    "weeks": (4, {"year": WEEKS.year.array, "week": WEEKS.week.array}),
    "days": (7, {"year": DAYS.year, "month": DAYS.month, "day_of_month": DAYS.day}),
    "days of the year": (7, {"year": DAYS.year, "doy": DAYS.day_of_year}),
    "hours": (24, {"date": HOURS.strftime("%Y-%m-%d"), "hour": HOURS.hour}),
    "clock": (24, {"date": HOURS.strftime("%Y-%m-%d"), "time": HOURS.strftime("%H:%M:%S")}),
    "a clock alone": (4, {"time": pd.date_range("2025", periods=108, freq="min").strftime("%T")}),
    "counted days": (24, {"day": np.arange(108) // 24, "hour": np.arange(108) % 24}),
}


@pytest.mark.parametrize("case", SPREAD)
def test_a_time_in_several_columns_is_sorted_shows_a_missing_row_and_goes_on(case):
    season, parts = SPREAD[case]
    table = pd.DataFrame(parts)[:108].assign(sold=seasonal(np.arange(108) % season))
    table[:96].drop(90)[::-1].to_csv("t.csv", index=False)
    run("fit t.csv -t sold --dynamic")
    run("predict model.ravine t.csv --ahead 12 -o out.csv")
    later = pd.read_csv("out.csv")[-12:]
    assert later[[*parts]].to_numpy().tolist() == table[[*parts]][96:].to_numpy().tolist()
    assert rms(later.predicted_sold.to_numpy(), table.sold[96:].to_numpy()) < 2


def test_a_holiday_on_the_last_stamp_skips_no_month():
    times = pd.date_range("2019-01-01", "2024-03-01", freq="BMS")
    y = pd.Series(seasonal(times.month), times)[:-2].rename({times[-3]: pd.Timestamp("2024-01-02")})
    assert list(forecast(y, 2).index) == list(times[-2:])


def test_a_year_and_a_month_give_a_forecast_by_date():
    X, y = pd.DataFrame(SPREAD["months"][1]), seasonal(MONTHS.month)
    assert list(ravine.DynamicRegressor().fit(X[:96], y[:96]).forecast(12).index) == [*MONTHS[96:]]


def test_the_search_for_an_order_reads_the_same_stamps():
    cells = {
        "id": pd.Series(["A2019x", "B2020y", "C"]),
        "q": pd.Series(["2020Q1", "2019Q4", "2019Q3"]),
    }
    (clock,) = find_clocks({name: each.rename(name) for name, each in cells.items()})
    assert list(np.diff(clock.times({"q": cells["q"].rename("q")}))) == [-92, -92]


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2015-01-31", periods=60, freq="ME"),
        pd.date_range("2015-01-01", periods=60, freq="BME"),
        pd.date_range("2015-01-01", periods=40, freq="BQS"),
        pd.date_range("2015-01-01", periods=40, freq="QS"),
        pd.date_range("1990-01-01", periods=30, freq="YS"),
        pd.date_range("2025-08-01", periods=90, freq="D", tz="Europe/Berlin"),
        pd.date_range("2020-01-01", periods=40, freq="MS", tz="+01:00"),
        pd.bdate_range("2025-01-01", periods=90),
        pd.bdate_range("2025-01-01", periods=90, freq="C", weekmask="Tue Wed Thu Fri Sat Sun"),
        HOURS[HOURS.indexer_between_time("9:00", "15:00")],
    ],
    ids=[
        "month ends",
        "last working days",
        "first working days",
        "quarters",
        "years",
        "zoned",
        "offset",
        "working days",
        "closed day",
        "opening hours",
    ],
)
def test_a_forecast_has_the_next_times(times):
    y = pd.Series(np.random.default_rng(0).normal(size=len(times)), times, name="y")
    found = forecast(y[:-9].drop(times[-12]), 9)
    assert list(found.index) == list(times[-9:]) and found.name == "y"


def test_the_season_keeps_its_phase_over_closed_hours_an_outage_and_the_autumn_hour():
    local = HOURS.tz_localize("Europe/Berlin", ambiguous=np.ones(len(HOURS), bool))
    local = pd.date_range(local[0], local[-1], freq="h").tz_localize(None)
    open_hours = HOURS[HOURS.indexer_between_time("9:00", "15:00")]
    for times, season in (local, 24), (HOURS.delete(slice(-60, -47)), 24), (open_hours, 7):
        y = pd.Series(seasonal(times.hour), times)
        assert rms(forecast(y[:-season], season, season=season), y[-season:]) < 1.5


@pytest.mark.parametrize(
    ("times", "seasons"),
    [
        (pd.date_range("2025", periods=50, freq="15min"), [96, 672, 35063]),
        (pd.date_range("2025", periods=50, freq="D"), [7, 365]),
        (pd.bdate_range("2025", periods=50), [5, 261]),
        (pd.date_range("2025", periods=50, freq="W"), [52]),
        (pd.date_range("2025", periods=50, freq="QS"), [4]),
        (pd.date_range("1950", periods=50, freq="YS"), []),
        (
            pd.date_range("2025", periods=2000, freq="5min")
            .to_series()
            .between_time("9:00", "9:55")
            .index,
            [12, 84, 4383],
        ),
    ],
)
def test_the_stamps_tell_the_natural_seasons(times, seasons):
    y = pd.Series(np.random.default_rng(0).normal(size=len(times)), times)
    assert ravine.DynamicRegressor().fit(None, y).model_.layout.order.seasons == seasons


def test_a_forecast_follows_the_last_row_even_if_that_is_blank():
    y = pd.Series(seasonal(MONTHS.month), MONTHS)
    found = forecast(y[:94].reindex(MONTHS[:96]), 12)
    assert found.index[0] == MONTHS[96] and rms(found, y[96:]) < 2


def lagging(rows, step=10, seed=0):
    power = np.random.default_rng(seed).uniform(0, 100, rows // 10).repeat(10)
    X = pd.DataFrame({"power": power}, pd.date_range("2025", periods=rows, freq=f"{step}s"))
    return X, X.power.ewm(alpha=0.1, adjust=False).mean().rename("heat")


def linear():
    return ravine.DynamicRegressor(lags=(1, 1), hidden_layer_sizes=())


def test_a_forecast_runs_through_the_inputs_of_rows_with_blank_outputs():
    X, y = lagging(200)
    model = linear().fit(X[:190], y[:175].reindex(X.index[:190]))
    np.testing.assert_allclose(model.forecast(10, X[190:]), y[190:], atol=1e-4)
    np.testing.assert_allclose(model.predict(X[180:]), y[180:], atol=1e-4)


def test_a_past_of_other_dates_and_another_sampling_rate_are_refused():
    X, y = lagging(200)
    model, (fast, heat) = linear().fit(X, y), lagging(100, step=8)
    with pytest.raises(ravine.InputError, match="dates of past"):
        model.predict(X[150:], past=y[130:150])
    with pytest.raises(ravine.InputError, match="even steps"):
        model.predict(fast, heat[:20])


@pytest.mark.parametrize("name", ["step", "hours"])
def test_a_signal_that_is_named_like_a_time_stays_an_input(name):
    X, y = lagging(200)
    table = pd.DataFrame({name: X.power.to_numpy(), "time": np.arange(200)})
    for order in None, table.time:
        assert linear().fit(table, y.to_numpy(), order=order).validation_error_ < 1e-4


def test_a_loggers_remarks_and_a_column_of_one_setting_are_passed_over():
    table = pd.DataFrame({"time": HOURS[:34], "temp": 20 + 3 * np.sin(np.arange(34) / 4)})
    table.loc[0, "interval"] = 60
    stamps = HOURS[[0, 9, 33]] + pd.Timedelta("29min")
    table = pd.concat([table, pd.DataFrame({"time": stamps, "event": "Logged"})], ignore_index=True)
    model = ravine.DynamicRegressor().fit(table.drop(columns="temp"), table.temp)
    assert model.model_.summary.rows == 34 and said(model, "mostly empty")
    assert model.forecast(1).index[0] == HOURS[34]
