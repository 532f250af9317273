"""Row numbers are no inputs, no row escapes the error, and weights do what they say."""

import numpy as np
import pandas as pd
import pytest
from samples import mixed_table, rms, said
from sklearn.linear_model import LogisticRegression

import ravine
from ravine.data.columns import choose_columns
from ravine.data.source import Source

RANDOM = np.random.default_rng(0)
COUNTING, MEASURED = np.arange(80), RANDOM.choice(900, 80, replace=False)


def is_input(name, cells, other="width", classes=False):
    frame = pd.DataFrame({name: cells, other: RANDOM.normal(size=len(cells))})
    return name in [each.name for each in choose_columns(Source.of(frame), frame, classes)[0]]


@pytest.mark.parametrize(
    "name, cells",
    [
        ("column_1", COUNTING),  # as the reader calls a column without a name
        ("column_1", MEASURED),
        ("Unnamed: 0", np.tile(np.arange(40), 2)),
        ("index", COUNTING[::-1]),
        ("No", COUNTING + 1),
        ("#", RANDOM.permutation(80)),
        ("PassengerId", np.sort(MEASURED)),
        ("id", RANDOM.choice(5000, 500, replace=False)),
        ("Customer Number", RANDOM.integers(10**7, 10**8, 80)),
    ],
)
def test_a_row_index_is_no_input(name, cells):
    assert not is_input(name, cells)


@pytest.mark.parametrize(
    "name, cells",
    [
        *((name, MEASURED) for name in ("NO", "Pipe ID", "ID", "index", "number", "key")),
        ("number", 1000 * MEASURED),
        ("NO", np.sort(RANDOM.integers(300, size=80))),
        *((name, COUNTING) for name in ("ID (mm)", "day", "x", "atomic number", "paid")),
    ],
)
def test_a_measurement_is_an_input_whatever_its_name(name, cells):
    assert is_input(name, cells)


def test_with_no_names_a_count_is_an_index_for_classes_and_a_time_for_numbers():
    assert not is_input("column_1", COUNTING, "column_2", classes=True)
    assert is_input("column_1", COUNTING, "column_2")


def test_the_index_that_pandas_writes_does_not_give_a_sorted_class_away(tmp_path):
    frame = pd.DataFrame({"a": RANDOM.normal(size=120), "kind": np.repeat(["ash", "elm"], 60)})
    frame.to_csv(tmp_path / "t.csv")
    x = ravine.read_table(tmp_path / "t.csv")
    assert ravine.Classifier(()).fit(x, x.pop("kind")).validation_error_ > 0.3


def test_a_wild_target_counts_in_the_error_and_harms_no_other_row():
    x, y = mixed_table(200)
    wild = y.mask(y.index == 17, 1e6)
    model = ravine.Regressor(trainer="bayes", max_epochs=30, n_members=3).fit(x, wild)
    assert model.validation_error_ == pytest.approx(rms(model.predict(x), wild), rel=1e-3)
    assert rms(model.predict(x), y) < 1.5 and said(model, "1e+06 in row 17")


def test_a_slipped_decimal_point_in_a_small_table_harms_no_other_row():
    random = np.random.default_rng(0)
    x = np.vstack([[0.5, 0.5], random.random((29, 2))])
    y = 15 + 3 * x[:, 0] + 2 * x[:, 1] + random.normal(0, 0.1, 30)
    model = ravine.Regressor().fit(x, np.append(10 * y[0], y[1:]))
    assert rms(model.predict(x), y) < 0.2 and said(model, "in row 0")


@pytest.mark.parametrize("x", [np.arange(16.0)[:, None], np.indices([2] * 4).reshape(4, -1).T])
def test_a_target_that_takes_off_at_the_edge_of_the_inputs_is_learned(x):
    y = np.append(np.random.default_rng(0).normal(15, 1, 15), 170)
    model = ravine.Regressor((), trainer="lm", validation_fraction=0).fit(x, y)
    assert model.predict(x).mean() == pytest.approx(y.mean(), rel=1e-3)


def test_huge_targets_that_an_input_explains_are_learned():
    x, y = mixed_table(200)
    x.loc[[5, 90, 150], "wood"], y[[5, 90, 150]] = "burnt", [2e5, 2.1e5, 2.2e5]
    model = ravine.Regressor(()).fit(x, y)
    assert model.predict(x.loc[[5]]) == pytest.approx(2e5, rel=0.15)


@pytest.mark.parametrize("unit", [1e-200, 1e90])
def test_the_targets_unit_scales_every_error_and_changes_nothing_else(unit):
    x, y = mixed_table(100)
    plain, odd = (ravine.Regressor(max_epochs=8).fit(x, scale * y) for scale in (1, unit))
    assert odd.validation_error_ / unit == pytest.approx(plain.validation_error_, rel=0.02)
    assert odd.importance_.iloc[0] / unit == pytest.approx(plain.importance_.iloc[0], rel=0.05)
    assert odd.notices_ == plain.notices_


def loans(rows, seed):
    x = (random := np.random.default_rng(seed)).normal(size=(rows, 6))
    return x, np.where(x[:, 0] + random.logistic(size=rows) > 3.3, "bad", "good")


@pytest.mark.parametrize("trainer, found", [("auto", 0.5), ("bayes", 0.35)])  # one network overfits
def test_balanced_classes_are_named_as_often_as_by_a_logistic_regression(trainer, found, tmp_path):
    (x, y), (new_x, new_y) = loans(800, 0), loans(4000, 1)
    ravine.Classifier(trainer=trainer, class_weight="balanced", max_epochs=15).fit(x, y).save(
        tmp_path / "m"
    )
    model, peer = ravine.load(tmp_path / "m"), LogisticRegression(class_weight="balanced").fit(x, y)
    expected = (peer.predict(new_x) == "bad").mean()
    for _ in range(2):  # and resuming does not weigh them twice
        assert (model.predict(new_x) == "bad").mean() == pytest.approx(expected, abs=0.12)
        assert (model.predict(new_x[new_y == "bad"]) == "bad").mean() > found
        assert model.validation_error_ == pytest.approx(1 - model.score(new_x, new_y), abs=0.1)
        model.set_params(warm_start=True, max_epochs=1).fit(x, y)


def test_a_class_weight_multiplies_the_odds():
    x, y = mixed_table(150)
    labels = np.array(["a", "b", "c"])[pd.qcut(y, 3, labels=False)]
    plain, tilted = (
        ravine.Classifier(max_epochs=5, class_weight=weights).fit(x, labels).predict_proba(x)
        for weights in (None, {"b": 7})
    )
    assert tilted / tilted[:, :1] == pytest.approx(plain / plain[:, :1] * [1, 7, 1])


@pytest.mark.parametrize("trainer", ["auto", "delta"])
def test_weights_count_across_batches_of_one_row(trainer):
    model = ravine.Regressor((), trainer=trainer, learning_rate=0.02)
    model.partial_fit([[0.0], [1.0]], [0.0, 10.0])
    for _ in range(150):
        model.partial_fit([[0.5]], [0.0], sample_weight=[1]).partial_fit([[0.5]], [10.0], [9])
    assert model.predict([[0.5]]) == pytest.approx(9, abs=0.5)


def test_a_committee_goes_on_by_batches_through_a_file_with_its_class_weights(tmp_path):
    x, y = loans(300, 0)
    model = ravine.Classifier(class_weight={"bad": 9}, max_epochs=5).fit(x, y)
    model.partial_fit(x[:20], y[:20]).save(tmp_path / "m")
    loaded = ravine.load(tmp_path / "m").partial_fit(x[20:40], y[20:40])
    assert loaded.class_weight == {"bad": 9} and len(loaded.networks_) > 1
    assert loaded.predict_proba(x) == pytest.approx(
        model.partial_fit(x[20:40], y[20:40]).predict_proba(x)
    )
