"""Files of format 1 keep opening, whole. training.csv holds made-up rows."""

import json
import runpy
from pathlib import Path

import pytest

import ravine
from ravine.tables import Notation

SAVED = Path(__file__).parent / "version-1"
EXPECTED = json.loads((SAVED / "expected.json").read_text())
ROWS = ravine.read_table(SAVED / "rows.csv")
TRAINING = ravine.read_table(SAVED / "training.csv", gaps=["-200"])


def close_to(cells):
    return cells if isinstance(cells[0], str) else pytest.approx(cells, rel=1e-9)


@pytest.mark.parametrize("name", EXPECTED)
def test_predictions_intervals_and_flags_stay_the_same(name, tmp_path):
    old = ravine.load(SAVED / f"{name}.ravine")
    old.save(tmp_path / "again")
    again = ravine.load(tmp_path / "again")
    assert again.describe() == old.describe() and again.notices_ == old.notices_
    for model in old, again:
        found = model.model_.tabulate(ROWS, *EXPECTED[name]["arguments"])
        assert list(found) == list(EXPECTED[name]["columns"])
        for column, cells in EXPECTED[name]["columns"].items():
            assert found[column].tolist() == close_to(cells)


@pytest.mark.parametrize("name", EXPECTED)
def test_they_export(name, tmp_path):
    model = ravine.load(SAVED / f"{name}.ravine")
    for ending in "c", "onnx", "py":
        model.export(tmp_path / f"model.{ending}")
    predict = runpy.run_path(str(tmp_path / "model.py"))["predict"]
    found = [predict(row) for row in ROWS.to_dict("records")]
    found = [each["unit"] if isinstance(each, dict) else each for each in found]
    assert found == close_to(next(iter(EXPECTED[name]["columns"].values())))


@pytest.mark.parametrize(
    ("name", "target"),
    [("adam", "load"), ("cut-short", "load"), ("partial", "grade"), ("partitioned", "grade")],
)
def test_they_resume(name, target):
    model = ravine.load(SAVED / f"{name}.ravine")
    table = TRAINING.assign(grade=TRAINING["grade"].map({"good": "poor", "poor": "good"}))
    X, y = table[list(ROWS)], table[target]  # with the classes swapped, there is much to learn
    before = model.model_.errors(table).measures
    if name == "partial":
        model.partial_fit(X, y)
    else:
        model.set_params(warm_start=True, max_epochs=40).fit(X, y)
    after = model.model_.errors(table).measures
    assert (after.log_loss or after.error) < (before.log_loss or before.error)


def test_what_resuming_needs_is_kept():
    adam, cut = (ravine.load(SAVED / f"{name}.ravine").model_ for name in ("adam", "cut-short"))
    assert all(member.state for member in adam.members) and adam.columns[1].gaps == ("-200",)
    assert adam.targets[0].notation == Notation(gaps=("-200",))  # and nothing else is remembered
    assert cut.summary.untried and cut.notices
