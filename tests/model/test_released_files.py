"""Files of each released format keep opening, whole. Never write them again.

All were fitted on the made-up rows of version-1/training.csv, and expected.json holds what they
then gave for rows.csv.
"""

import json
import runpy
from pathlib import Path
from string import Formatter

import pandas as pd
import pytest
from msgspec import inspect
from safetensors import safe_open

import ravine
from ravine.loading import _KINDS
from ravine.notices import WORDINGS
from ravine.tables import Notation
from ravine.trainers import TRAINERS

HERE = Path(__file__).parent
EXPECTED = {
    f"{path.parent.name}/{name}": each
    for path in sorted(HERE.glob("version-*/expected.json"))
    for name, each in json.loads(path.read_text()).items()
}
STATIC = [name for name in EXPECTED if "dynamic" not in name]
ROWS = ravine.read_table(HERE / "version-1" / "rows.csv")
TRAINING = ravine.read_table(HERE / "version-1" / "training.csv", gaps=["-200"])


def load(name):
    return ravine.load(HERE / f"{name}.ravine")


def answers(model, *arguments):
    if isinstance(model, ravine.DynamicRegressor):
        n = max(6, model.n_past_)
        run = model.predict(TRAINING[: n + 6], past=TRAINING["load"][:n])
        return pd.DataFrame({"run": run[n:], "ahead": model.forecast(6, TRAINING[:6])})
    return model.model_.tabulate(ROWS, *arguments)


def close_to(cells):
    return cells if isinstance(cells[0], str) else pytest.approx(cells, rel=1e-9)


@pytest.mark.parametrize("name", EXPECTED)
def test_predictions_intervals_and_flags_stay_the_same(name, tmp_path):
    old = load(name)
    old.save(tmp_path / "again")
    again = ravine.load(tmp_path / "again")
    assert again.describe() == old.describe() and again.notices_ == old.notices_
    for model in old, again:
        found = answers(model, *EXPECTED[name]["arguments"])
        assert list(found) == list(EXPECTED[name]["columns"])
        for column, cells in EXPECTED[name]["columns"].items():
            assert found[column].tolist() == close_to(cells)


@pytest.mark.parametrize("name", STATIC)
def test_they_export(name, tmp_path):
    model = load(name)
    for ending in "c", "onnx", "py":
        model.export(tmp_path / f"model.{ending}")
    predict = runpy.run_path(str(tmp_path / "model.py"))["predict"]
    found = [predict(row) for row in ROWS.to_dict("records")]
    found = [each["unit"] if isinstance(each, dict) else each for each in found]
    assert found == close_to(next(iter(EXPECTED[name]["columns"].values())))


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *[(f"version-1/{name}", "load") for name in ("adam", "cut-short")],
        *[(f"version-1/{name}", "grade") for name in ("partial", "partitioned")],
        *[(f"version-2/{name}", "grade") for name in ("adam", "classifier", "partial")],
        *[(f"version-3/{name}", "grade") for name in ("adam", "classifier")],
    ],
)
def test_they_resume(name, target):
    model = load(name)
    table = TRAINING.assign(grade=TRAINING["grade"].map({"good": "poor", "poor": "good"}))
    X, y = table[list(ROWS)], table[target]  # with the classes swapped, there is much to learn
    before = model.model_.errors(table).measures
    if name.endswith("partial"):
        model.partial_fit(X, y)
    else:
        model.set_params(warm_start=True, max_epochs=40).fit(X, y)
    after = model.model_.errors(table).measures
    assert (after.log_loss or after.error) < (before.log_loss or before.error)


def test_what_resuming_needs_is_kept():
    adam, cut = (load(f"version-1/{name}").model_ for name in ("adam", "cut-short"))
    assert all(member.state for member in adam.members) and adam.columns[1].gaps == ("-200",)
    assert adam.targets[0].notation == Notation(gaps=("-200",))  # and nothing else is remembered
    assert cut.summary.untried and cut.notices


def stored(path):
    """Each value in a model file, by its path there."""

    def leaves(at, value):
        if isinstance(value, dict | list):
            for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                yield from leaves(f"{at}.{key}", each)
        else:
            yield at, tensors.get(value, value if value == value else "NaN")

    with safe_open(path, "numpy") as file:
        names = file.keys()
        tensors = {name: repr(file.get_tensor(name).tolist()) for name in names}
        return dict(leaves("", json.loads(file.metadata()["ravine"])["model"]))


@pytest.mark.parametrize("name", [name for name in EXPECTED if "version-1" not in name])
def test_opening_and_saving_loses_no_value(name, tmp_path):
    load(name).save(tmp_path / "again")
    assert stored(HERE / f"{name}.ravine").items() <= stored(tmp_path / "again").items()


def vocabulary():
    """All that a file may hold: each field's path and type, and the named things."""

    def fields(at, kind):
        if isinstance(kind, inspect.LiteralType | inspect.EnumType):
            yield from (f"{at} = {value}" for value in getattr(kind, "values", None) or kind.cls)
        elif hasattr(kind, "fields"):
            for field in kind.fields:
                yield from fields(f"{at}.{field.name}", field.type)
        elif inner := [getattr(kind, n) for n in ("item_type", "value_type") if hasattr(kind, n)]:
            yield from fields(f"{at}[]", inner[0])
        elif several := getattr(kind, "types", None) or getattr(kind, "item_types", None):
            for each in several:
                yield from fields(at, each)
        else:
            yield f"{at}: {type(kind).__name__.removesuffix('Type').lower()}"

    found = {f for name, kind in _KINDS.items() for f in fields(name, inspect.type_info(kind))}
    found |= {f"trainer {name}.{each}" for name in TRAINERS for each in TRAINERS[name]().settings}
    for kind, wording in WORDINGS.items():
        facts = {fact for _, fact, _, _ in Formatter().parse(wording) if fact}
        found.add(f"notice {kind}({', '.join(sorted(facts))})")
    return found


@pytest.mark.parametrize("version", ["version-2", "version-3"])
def test_nothing_that_a_format_may_hold_is_renamed_or_retyped(version):
    """That would need a new format, with a migration from this one."""
    assert set((HERE / version / "fields.txt").read_text().splitlines()) <= vocabulary()
