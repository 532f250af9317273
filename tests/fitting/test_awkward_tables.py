"""Tables of awkward shapes get a right result or a clear refusal."""

import numpy as np
import pandas as pd
import pytest
from samples import mixed_table, rms, said

import ravine

QUICK = {"hidden_layer_sizes": 6, "trainer": "bayes", "max_epochs": 40}


def test_far_more_columns_than_rows():
    x = np.random.default_rng(0).normal(size=(600, 3000))
    y = 3 * x[:, 7] - 2 * x[:, 1234] + 0.1 * x[:, :50].mean(axis=1)
    model = ravine.Regressor(max_epochs=30).fit(x[:100], y[:100])
    assert rms(model.predict(x[100:]), y[100:]) < 0.1 * y.std()


def test_a_category_with_thousands_of_levels():
    random = np.random.default_rng(0)
    effects, shops = random.normal(size=2000), random.integers(2000, size=14_000)
    x = pd.DataFrame({"shop": [f"s{n}" for n in shops], "price": random.normal(size=14_000)})
    y = effects[shops] + x.price + 0.3 * random.normal(size=14_000)
    model = ravine.Regressor(**QUICK).fit(x[:12_000], y[:12_000])
    error = rms(model.predict(x[12_000:]), y[12_000:])
    assert error < 0.45  # without the shop it would be above 1
    assert model.validation_error_ == pytest.approx(error, rel=0.1)


def test_a_skewed_target_is_learned_on_a_logarithmic_scale_without_bias():
    random = np.random.default_rng(0)
    x = random.normal(size=(3400, 4))
    mean = np.exp(x @ [0.8, 0.5, -0.5, 0])
    y = mean * np.exp(0.3 * random.normal(size=3400) - 0.045)
    model = ravine.Regressor(max_epochs=30).fit(x[:400], y[:400])
    assert "log target" in model.describe()
    assert np.median(model.predict(x[400:]) / mean[400:]) == pytest.approx(1, abs=0.05)


def test_identifiers_free_text_and_constants_are_left_out():
    x, y = mixed_table(20_000)
    x = x.assign(RowId=x.index, remark=[f"note {n}" for n in x.index], site="north")
    model = ravine.Regressor(trainer="delta", max_epochs=1).fit(x, y)
    assert [each.name for each in model.model_.columns] == ["size", "heat", "idle", "wood"]
    assert all(said(model, repr(name)) for name in ("RowId", "remark", "site"))


def test_dates_tell_the_season_and_the_weekday():
    days = pd.Series(pd.date_range("2020-01-01", periods=1100), name="day")
    y = np.sin(days.dt.day_of_year / 58.1) + (days.dt.day_of_week >= 5)
    model = ravine.Regressor(()).fit(days[:1000], y[:1000])
    assert rms(model.predict(days[1000:]), y[1000:]) < 0.05


def test_rows_without_a_target_are_left_out_and_counted():
    x, y = mixed_table(100)
    gappy = ravine.Regressor(**QUICK).fit(x, y.mask(y.index >= 90))
    clean = ravine.Regressor(**QUICK).fit(x[:90], y[:90])
    assert np.array_equal(gappy.predict(x), clean.predict(x))
    assert said(gappy, "10 rows with no target")
    assert np.isnan(gappy.held_out_predictions_[90:]).all()


def test_a_class_with_one_row_is_kept_and_pointed_out():
    x = np.concatenate([np.linspace(0, 1, 30), np.linspace(3, 4, 30), [8]]).reshape(-1, 1)
    y = ["a"] * 30 + ["b"] * 30 + ["c"]
    model = ravine.Classifier().fit(x, y)
    assert model.predict(x).tolist() == y
    assert said(model, "rows of 'c'")


def test_class_weights_favour_a_rare_class():
    random = np.random.default_rng(0)
    y = random.random(1000) < 0.05
    x = (y + random.normal(size=1000)).reshape(-1, 1)
    recalls = [
        ravine.Classifier((), class_weight=weights).fit(x, y).predict(x[y]).mean()
        for weights in (None, "balanced", {True: 19})
    ]
    assert recalls[0] < 0.2 and min(recalls[1:]) > 0.55


def test_row_weights_count_in_training_and_in_the_error():
    x = np.linspace(0, 1, 200).reshape(-1, 1)
    trusted = np.arange(200) % 2 == 0
    y, weights = x[:, 0] + np.where(trusted, 0, 5), np.where(trusted, 1e9, 1e3)
    model = ravine.Regressor(()).fit(x, y, sample_weight=weights)
    assert model.predict(x) == pytest.approx(x[:, 0], abs=0.001)
    assert model.validation_error_ < 0.01


def test_hubers_loss_resists_outliers():
    x = np.linspace(0, 1, 200).reshape(-1, 1)
    y = x[:, 0] + 5 * (np.arange(200) % 20 == 0)
    errors = [
        rms(ravine.Regressor((), trainer="lm", loss=loss).fit(x, y).predict(x), x[:, 0])
        for loss in ("huber", "squared")
    ]
    assert errors[0] < 0.5 * errors[1]


def test_a_constant_target_is_predicted():
    x, _ = mixed_table(40)
    assert ravine.Regressor(max_epochs=5).fit(x, [7.5] * 40).predict(x) == pytest.approx(7.5)


@pytest.mark.parametrize(
    "x, y, message",
    [
        ([[1], [np.inf], [3]], "aba", "holds inf in row 1"),
        ([[1], [2], [3]], "aaa", "one class only"),
        ([[1], [1], [1]], "aba", "no usable input"),
        ([[1], [2], [3]], "ab", "3 rows, but 2 targets"),
        ([[1], [2], [3]], [None] * 3, "empty in every row"),
        ([[n] for n in range(1500)], [f"c{n}" for n in range(1500)], "limit is 1,000"),
    ],
)
def test_what_cannot_be_learned_is_refused(x, y, message):
    with pytest.raises(ravine.InputError, match=message):
        ravine.Classifier().fit(x, list(y))


def test_the_few_values_of_a_sparse_column_are_not_wild():
    x, y = mixed_table(100)
    x["claim"] = [1, 250, 400] + [0] * 97
    assert not said(ravine.Regressor(trainer="delta", max_epochs=1).fit(x, y), "as missing")


def test_truth_values_may_come_back_as_0_and_1():
    x, y = mixed_table(60)
    model = ravine.Regressor(trainer="delta", max_epochs=2).fit(x.assign(high=y > 55), y)
    assert np.array_equal(
        *(model.predict(x.assign(high=(y > 55).astype(t))) for t in (bool, float))
    )


def test_a_trial_number_that_is_the_only_input_is_kept():
    X = pd.DataFrame({"trial": np.arange(1, 13)})
    model = ravine.Regressor((), trainer="lm", n_jobs=1).fit(X, (20 - X.trial).rename("seconds"))
    assert model.predict(X) == pytest.approx(20 - X.trial, abs=1e-3)
