"""A row's prediction depends on neither its batch, the way it takes, nor the threads."""

import pickle
import tracemalloc
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from export.cases import CASES, QUICK, table
from samples import mixed_table

import ravine
from ravine import prediction
from ravine.encoding.columns import Column, to_values
from ravine.encoding.records import plain_values
from ravine.errors import InputError
from ravine.fitting import importance as shuffling
from ravine.primitives import forward


@pytest.mark.parametrize("name", CASES)
def test_one_row_in_numpy_and_many_in_the_kernel_agree(name, monkeypatch):
    model, frame = CASES[name]()
    asked = [0.5] if getattr(model, "intervals", None) else []
    many = frame.iloc[np.arange(9000) % len(frame)]
    large = model.tabulate(many, *asked, threads=2)
    assert large.equals(model.tabulate(many, *asked, threads=1))
    alone = pd.concat([model.tabulate(frame[row : row + 1], *asked) for row in range(6)])
    assert alone.filter(like="predicted").equals(large[:6].filter(like="predicted"))
    monkeypatch.setattr(prediction, "_has_kernel", lambda: False)
    small = pd.concat([model.tabulate(frame[row : row + 1], *asked) for row in range(6)])
    for each in small, alone:
        rounding = 1e-7 if name == "smooth" else 1e-12  # its large weights magnify the last digits
        pd.testing.assert_frame_equal(each, large[:6], rtol=rounding, atol=rounding / 10)


@pytest.mark.parametrize("has_kernel", [True, False])
def test_each_members_scores_come_from_one_pass(has_kernel, monkeypatch):
    model, frame = CASES["committee"]()
    monkeypatch.setattr(prediction, "_has_kernel", lambda: has_kernel)
    values = model.without_outliers(model.values(frame))
    expected = np.stack([member.scores(values) for member in model.members], axis=1)
    np.testing.assert_array_equal(model.chains.each(values), expected)


def test_a_pickle_leaves_out_what_suits_one_cpu():
    model, frame = CASES["committee"]()
    before = model.tabulate(frame)
    assert b"Program" not in (pickled := pickle.dumps(model))
    assert pickle.loads(pickled).tabulate(frame).equals(before)


def test_a_row_in_any_form_gets_the_same_answer():
    frame, y, _ = table()
    model = ravine.Regressor(**QUICK).fit(frame, y)
    expected, records = model.predict(frame)[:20].tolist(), frame[:20].to_dict("records")
    assert model.predict(frame[:20]).tolist() == model.predict(records).tolist() == expected
    assert [model.predict(record)[0] for record in records] == expected
    assert [model.predict(frame.iloc[row])[0] for row in range(20)] == expected


HUGE = 10**400
CELLS = [
    *(None, np.nan, pd.NA, pd.NaT, True, False, np.True_, 0, 1, 1.0, 1.5, -200, -200.0, 2**70),
    *(np.float32(0.1), np.float32(-200), np.int32(2), np.inf, 1e101, HUGE, Decimal("1.5")),
    *("", " ", "NA", "oak", "Oak", "1", "1.5", "-200", "n.d.", "True", "2020-01-02", b"oak"),
    *("2020-01-02 03:04", "1969-01-02T03:04:05", "2020-02-30", "2020-01-02 24:00", "1900-01-01"),
    *(datetime(2020, 1, 2, 3), datetime(2020, 1, 2, tzinfo=UTC), date(2020, 1, 2)),
    *(pd.Timestamp("1969-01-02 03:04:05.678"), pd.Timedelta(5, "s"), np.timedelta64(5, "s")),
]
COLUMNS = [
    Column("x", "number"),
    Column("x", "number").with_gaps(["-200"]),
    Column("x", "category", ("-200", "0.1", "1", "1.5", "NA", "n.d.", "oak")).with_gaps(["n.d."]),
    Column("x", "category", ("False", "True")),
    Column("x", "date"),
    Column("x", "date").with_gaps(["1900-01-01"]),
]


@pytest.mark.parametrize("column", COLUMNS)
def test_the_shortcuts_read_a_cell_as_the_reader_does(column, monkeypatch):
    taken = 0
    for cell in CELLS:
        frame = pd.DataFrame({"x": pd.Series([cell], dtype=object if cell is HUGE else None)})
        for given in {"x": cell}, frame:
            if (values := plain_values([column], ["x"], given)) is not None:
                with monkeypatch.context() as patch:
                    patch.setattr("ravine.encoding.columns.infer_dtype", lambda _: "mixed")
                    judged = to_values([column], frame)
                for found in values, to_values([column], frame):
                    np.testing.assert_array_equal(found, judged, repr(cell))
                taken += 1
    assert taken >= 10


def test_one_row_in_another_unit_is_still_refused(tmp_path):
    for unit in "kg", "lb":
        rows = "".join(f"{n} {unit},{2 * n}\n" for n in range(30))
        (tmp_path / f"{unit}.csv").write_text(f"mass,y\n{rows}")
    kg, lb = (ravine.read_table(tmp_path / f"{unit}.csv") for unit in ("kg", "lb"))
    with pytest.raises(InputError, match="trained on"):
        ravine.Regressor(**QUICK).fit(kg[["mass"]], kg["y"]).predict(lb[:1])


def test_labels_and_the_score_of_many_classes_never_hold_all_the_probabilities():
    X, _ = mixed_table(600)
    y = np.arange(600) % 200
    model = ravine.Classifier((), trainer="scg", max_epochs=2, n_jobs=1).fit(X, y)
    rows = np.arange(60_000) % 600
    many, expected = X.iloc[rows], model.score(X, y)
    tracemalloc.start()
    try:
        assert model.score(many, y[rows]) == pytest.approx(expected)
        assert np.mean(model.predict(many) == y[rows]) == pytest.approx(expected)
        assert tracemalloc.get_traced_memory()[1] < 60_000 * 200 * 8 / 1.5
    finally:
        tracemalloc.stop()


def test_importance_is_the_same_by_either_way_of_shuffling(monkeypatch):
    model, frame = CASES["committee"]()
    values = model.without_outliers(model.values(frame))
    groups = [(model.members, values, model.predict(values))]
    afresh = shuffling.importance(groups, 0)
    monkeypatch.setattr(shuffling, "FEW_COLUMNS", 0)
    assert afresh.min() > 0 and shuffling.importance(groups, 0) == pytest.approx(afresh)


@pytest.mark.parametrize("name", ["grid_map", "cosine_layer"])
def test_a_maps_distances_are_those_of_its_steps(name):
    model, frame = CASES[name]()
    values = to_values(model.columns, frame)
    expected = forward(model.steps, model.without_outliers(values))
    np.testing.assert_allclose(model.distances(values), expected, rtol=1e-12, atol=1e-13)
