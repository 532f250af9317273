"""A model's columns keep their names, kinds and categories, whatever the new file looks like."""

import numpy as np
import pytest

import ravine
from ravine.encoding.columns import Column, describe_column, to_values
from ravine.tables import Notation

KINDS = {"load_kN": "number", "grade": "category", "day": "date"}
LEVELS = {"grade": ["1", "2.5", "NA", "oak", "Total", "True"]}


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("load_kN,grade,day\n3,1,2026-02-13\n", (3, "1", "2026-02-13")),
        ("load_kN,grade,day\n03,1.0,20260213\n", (3, "1", "2026-02-13")),
        ("load_kN,grade,day\n,NA,\n", (None, "NA", None)),
        ("load_kN,grade,day\nNA,,46066\n", (None, None, "2026-02-13")),
        ("load_kN,grade,day\n3,2026-01-01,?\n", (3, "2026-01-01", None)),
        ("load_kN;grade;day\n1.250,5;2,5;13.02.2026\n", (1250.5, "2.5", "2026-02-13")),
        ("load_kN;grade;day\n1,234;WAHR;03.02.2026\n", (1.234, "True", "2026-02-03")),
        ("DAY,Load kN, Grade\n2/13/2026,3, OAK\n", (3, "oak", "2026-02-13")),
    ],
)
def test_one_row_is_never_retyped(text, row, cells, load):
    assert cells(text, KINDS, LEVELS) == {name: [v] for name, v in zip(KINDS, row, strict=True)}
    frame = load(text, KINDS, LEVELS).frame
    assert frame["load_kN"].dtype.kind in "if" and frame["day"].dtype.kind == "M"


@pytest.mark.parametrize(
    ("row", "parts"),
    [
        ("heavy,1,2026-02-13", ["'load_kN'", "'heavy'", "line 2", "not a number"]),
        ("3,1,soon", ["'day'", "'soon'", "line 2", "not a date"]),
        ('"1,234",1,', ["'load_kN'", "--decimal"]),
        ("3,1,03/02/2026", ["'day'", "--day-first"]),
    ],
)
def test_a_cell_of_another_kind_is_refused(row, parts, refusal):
    message = refusal(f"load_kN,grade,day\n{row}\n", KINDS, LEVELS)
    assert all(part in message for part in parts) and "--category" not in message


def test_an_option_cannot_retype_a_models_column(refusal):
    assert "'grade'" in refusal("grade,y\n1,2\n", KINDS, LEVELS, numbers="grade")


def test_other_columns_stay_as_they_are_written(cells):
    found = cells("load_kN,id,note\n1,007,1.50\n2,8,12..5\n", KINDS, LEVELS)
    assert found == {"load_kN": [1, 2], "id": ["007", "8"], "note": ["1.50", "12..5"]}


def test_a_known_category_is_not_a_totals_row(cells):
    found = cells("load_kN,grade\n1,oak\n2,oak\n3,Total\n", KINDS, LEVELS)
    assert found["grade"] == ["oak", "oak", "Total"]


def test_a_file_without_names_may_leave_out_the_target(cells):
    kinds = {"column_2": "number", "column_3": "category"}
    assert cells("1.5,2\n", kinds) == {"column_2": [1.5], "column_3": ["2"]}
    assert cells("9,1.5,2\n", kinds) == {"column_1": ["9"], "column_2": [1.5], "column_3": ["2"]}


def test_a_wide_table_gives_the_values_that_its_columns_give_alone(tmp_path):
    rest = "".join(f",x{n}" for n in range(120))
    rows = "".join(f"{n}.5 kg,-200,{n}.5" + f",{n}.25" * 120 + "\n" for n in range(5))
    (tmp_path / "t.csv").write_text(f"mass,coded,grade{rest}\n{rows}")
    frame = ravine.read_table(tmp_path / "t.csv")
    frame = frame.astype(
        {"coded": float, "x0": "Float64", "x1": "double[pyarrow]", "x2": "category"}
    )
    columns = [describe_column(cells) for _, cells in frame.items()]
    columns[1:3] = columns[1].with_gaps(["-200"]), Column("grade", "category", ("1.5", "0.5"))
    alone = np.hstack([to_values([column], frame[[column.name]]) for column in columns])
    assert np.array_equal(to_values(columns, frame), alone, equal_nan=True)
    assert np.isnan(alone[:, 1]).all() and alone[:3, 2].tolist() == [1, 0, -1]
    with pytest.raises(ravine.InputError, match="trained on numbers in 'g'"):
        to_values([Column("mass", "number", (), Notation(unit="g")), *columns[1:]], frame)
