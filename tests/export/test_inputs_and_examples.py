"""What a user types into an export, and what the export tells them."""

import json
import math
import re
import runpy
import textwrap
import zipfile
from datetime import date, datetime

import numpy as np
import onnx
import onnxruntime
import openpyxl
import pandas as pd
import pytest
from export import running
from export.cases import CASES, HOSTILE

from ravine.export import export
from ravine.export.outline import outline_of
from ravine.model.wording import error_text

MATHEMATICS = {"asinh", "fmax", "fmin", "sin", "sinh", "tanh"}
ROW = {"load": 4, "income": 2, "when": "2021-03-04", "region": "North", "town": "07", "lit": True}


def exported(case, path):
    model, _ = CASES[case]()
    return model, export(model, path)[0]


def example_result(model):
    return model.predict(outline_of(model).example[None])[0]


@pytest.fixture(scope="module")
def predict(tmp_path_factory):
    _, path = exported("committee", tmp_path_factory.mktemp("python") / "model.py")
    return runpy.run_path(path)["predict"]


@pytest.mark.parametrize(
    ("name", "same"),
    [
        ("load", [4.0, "4", " 4.0 ", np.float32(4), np.int64(4)]),
        ("load", [None, math.nan, "", " ", "N/A", pd.NA, np.float32("nan")]),
        ("when", [date(2021, 3, 4), datetime(2021, 3, 4), np.datetime64("2021-03-04")]),
        ("when", ["2021-03-04 18:30", "2021-03-04T18:30:00", pd.Timestamp("2021-03-04 18:30")]),
        ("when", [None, pd.NaT, ""]),
        ("region", ["South East", "south east", "SOUTH EAST\xa0"]),
        ("region", [None, math.nan, "", "?", pd.NA]),
        ("lit", [True, np.True_, "true", "WAHR"]),
    ],
)
def test_python_reads_a_cell_as_predict_does(name, same, predict):
    model, _ = CASES["committee"]()
    expected = model.predict(model.values(pd.DataFrame([ROW | {name: same[0]}])))[0]
    for cell in same:
        assert list(predict(ROW | {name: cell}).values()) == pytest.approx(expected, rel=1e-6)


def test_python_takes_a_row_in_any_usual_form(predict):
    shuffled = {name.upper(): cell for name, cell in reversed(ROW.items())} | {"extra": 1}
    assert predict(ROW) == predict(shuffled) == predict([*ROW.values()]) == predict(pd.Series(ROW))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"load": 1}, "no 'income'"),
        ([1, 2], "6 values"),
        (ROW | {"load": "4,5"}, "'load' takes a finite number, not '4,5'"),
        (ROW | {"load": math.inf}, "'load' takes a finite number"),
        (ROW | {"when": "03/04/2021"}, "'when' takes a date"),
    ],
)
def test_python_refuses_what_it_cannot_read(row, cause, predict):
    with pytest.raises(ValueError, match=cause):
        predict(row)


@pytest.mark.parametrize("case", ["two_classes", "hostile"])
def test_the_python_example_runs(case, tmp_path):
    model, path = exported(case, tmp_path / "model.py")
    module = runpy.run_path(path)
    call = re.search(r"^    predict\((.*?^    })\)", module["__doc__"], re.DOTALL | re.MULTILINE)
    chances = module["probabilities"](eval(call[1]))
    assert list(chances) == model.labels.tolist()
    assert list(chances.values()) == pytest.approx(example_result(model))
    assert error_text(model.summary.validation.error, True) in module["__doc__"]


@pytest.mark.parametrize("case", ["two_classes", "hostile"])
def test_the_c_example_runs(case, tmp_path):
    model, path = exported(case, tmp_path / "model.c")
    header = path.with_suffix(".h").read_text("utf-8")
    example = "\n".join(re.findall(r"^ \*     ( *(?:model_|\.|}).*)", header, re.MULTILINE))
    shown = running.run_c_main(path, f'{example}\nprintf("%.17g", out.probabilities[1]);')
    assert float(shown) == pytest.approx(example_result(model)[1])
    assert error_text(model.summary.validation.error, True) in header


@pytest.mark.parametrize("case", ["two_classes", "hostile"])
def test_the_onnx_example_runs(case, tmp_path):
    model, path = exported(case, tmp_path / "model.onnx")
    saved = onnx.load(path)
    example = textwrap.dedent(saved.doc_string.split("Example:\n\n")[1])
    _, chances = eval(example, {"onnxruntime": onnxruntime})
    assert chances[0] == pytest.approx(example_result(model))
    assert json.loads(saved.metadata_props[0].value) == model.labels.tolist()
    assert error_text(model.summary.validation.error, True) in saved.doc_string


def test_c_counts_days_as_ravine_does(tmp_path):
    _, path = exported("two_classes", tmp_path / "model.c")
    days = [date(1900, 3, 1), date(1969, 12, 31), date(2000, 2, 29), date(2100, 3, 1)]
    calls = [f'printf("%.0f ", model_date({d.year}, {d.month}, {d.day}));' for d in days]
    shown = running.run_c_main(path, "\n".join(calls))
    assert list(map(int, shown.split())) == [(day - date(1970, 1, 1)).days for day in days]


def test_c_needs_only_mathematics_and_keeps_no_state(tmp_path):
    _, path = exported("committee", tmp_path / "model.c")
    built = tmp_path / "model.o"
    flags = "-c", "-fno-pic", "-fno-stack-protector"
    running.output_of(running.program("cc"), *flags, path, "-o", built)
    listing = running.output_of(running.program("nm"), built).splitlines()
    symbols = [line.split()[-2:] for line in listing]
    assert {name for kind, name in symbols if kind == "U"} <= MATHEMATICS
    assert {name for kind, name in symbols if kind not in "Urt"} == {"model_predict", "model_date"}


def test_text_stays_text_in_a_workbook(tmp_path):
    model, path = exported("hostile", tmp_path / "model.xlsx")
    cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet.rows for cell in row]
    formulas = "\n".join(cell.value for cell in cells if cell.data_type == "f")
    assert not [text for text in HOSTILE if len(text) > 2 and text in formulas]
    assert not any(cell.hyperlink for cell in cells)
    assert not [
        name for name in zipfile.ZipFile(path).namelist() if not name.endswith(("xml", "rels"))
    ]
    # A workbook spells a control code, such as the one for escape, as _x001B_.
    names = [row[0].replace("_x001B_", "\x1b") for row in running.blocks(path)["Inputs"]]
    assert names == [column.name for column in model.columns]


def test_a_workbook_shows_its_example_and_points_out_odd_inputs(tmp_path):
    model, path = exported("committee", tmp_path / "model.xlsx")
    odd = running.type_into(
        path, [100, None, date(2021, 3, 4), "Mars", "07", True], tmp_path / "a.xlsx"
    )
    wrong = running.type_into(path, ["many", 1, "soon", "aa", "07", True], tmp_path / "b.xlsx")
    untouched, odd, wrong = running.recalculated([path, odd, wrong], tmp_path)
    for sheet in running.blocks(path), untouched:
        assert running.results_in(sheet) == pytest.approx(example_result(model))
    # An edit recalculates only what depends on it, so all the rest must be right on opening.
    opened = openpyxl.load_workbook(tmp_path / "out" / path.name, data_only=True)
    assert opened["Scores"]["B2"].value == pytest.approx(example_result(model)[0])
    checks = ["Outside what training covered", "Missing", None, "Not met in training", None, None]
    assert [row[3] for row in odd["Inputs"]] == checks
    assert running.results_in(wrong) == ["Check the inputs"] * 2
    assert wrong["Inputs"][2][3] == "Type a date, or empty the cell"
    assert any("validation" in row[0] for block in untouched.values() for row in block)
