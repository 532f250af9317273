"""Tables that are already in memory."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from ravine import InputError
from ravine.limits import MAX_COLUMNS
from ravine.tables import as_frame, as_kind, kind_of, match_name

COLUMNS = {"x": [1.5, None], "t": ["oak", None], "day": [date(2026, 2, 3), None]}
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]


def values(column):
    return column.astype(object).where(column.notna(), None).tolist()


@pytest.mark.parametrize(
    "data",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS, index=[7, 7]),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(COLUMNS).astype({"t": "category"}),
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.record_batch(COLUMNS),
        ROWS,
        np.array(ROWS, object),
        np.array([[b"1.5", b"oak", b"2026-02-03"], [b"", b"", b""]]),
        np.array([["1.5", "oak", "2026-02-03"], ["", "", ""]]),
    ],
)
def test_every_container_gives_the_same_columns(data):
    columns = [column for _, column in as_frame(data).items()]
    assert [kind_of(column) for column in columns] == ["number", "category", "date"]
    assert [values(as_kind(column, kind_of(column))) for column in columns] == [
        [1.5, None],
        ["oak", None],
        [pd.Timestamp("2026-02-03"), None],
    ]


def test_names():
    assert list(as_frame(np.zeros((1, 2)))) == ["column_1", "column_2"]
    assert list(as_frame(pd.DataFrame([[1, 2, 3]], columns=["x", "x", 5]))) == ["x", "x_2", "5"]
    assert list(as_frame(pd.DataFrame({"Load kN": [1]}), ["load_kN"])) == ["load_kN"]
    assert match_name("mW", ["MW", "mW"]) == "mW"
    with pytest.raises(InputError, match="no column 'mw'"):
        match_name("mw", ["MW", "mW"])


def test_numbers_are_not_copied():
    array = np.ones((100, 3))
    assert np.shares_memory(as_kind(as_frame(array)["column_2"], "number").to_numpy(), array)


def test_the_users_frame_is_left_alone():
    frame = pd.DataFrame({0: ["1.5", "2"], "y": [1, 2]}, index=[5, 6])
    before = frame.copy()
    assert as_frame(frame)["0"].tolist() == [1.5, 2]
    pd.testing.assert_frame_equal(frame, before)


def test_digits_stored_as_text_stay_text():
    assert kind_of(as_frame(pd.DataFrame({"code": ["1", "20"]}))["code"]) == "category"


def test_text_is_not_typed_at_prediction():
    assert as_frame(pd.DataFrame({"grade": ["1.50"]}), ["grade"])["grade"].tolist() == ["1.50"]


@pytest.mark.parametrize(
    ("cells", "kind", "levels", "expected"),
    [
        ([1.0, None], "category", ["1"], ["1", None]),
        (np.float32([0.1]), "category", [], ["0.1"]),
        ([True, False], "category", [], ["True", "False"]),
        ([1, "a", None], "category", [], ["1", "a", None]),
        ([" OAK", "elm"], "category", ["oak"], ["oak", "elm"]),
        (pd.to_timedelta(["6h"]), "category", ["6:00"], ["6:00"]),
        (["1,5", "NA"], "number", [], [1.5, None]),
        ([Decimal("1.1"), None], "number", [], [1.1, None]),
        (pd.array([1, None], "Int8"), "number", [], [1, None]),
        (pd.to_timedelta(["2min"]), "number", [], [120]),
        ([None], "number", [], [None]),
        ([np.nan], "date", [], [None]),
        (["13.02.2026"], "date", [], [pd.Timestamp("2026-02-13")]),
        (pd.to_datetime(["2026-02-13 01:00+01:00"]), "date", [], [pd.Timestamp("2026-02-13")]),
    ],
)
def test_as_kind(cells, kind, levels, expected):
    column = as_kind(pd.Series(cells, name="x"), kind, levels)
    assert values(column) == expected and kind_of(column) == kind and column.name == "x"


@pytest.mark.parametrize(
    ("data", "part"),
    [
        (pd.DataFrame({"x": [1.5, 2.5, "3..5"]}), r"'x' has '3\.\.5' on row 3"),
        ([[1, 2], [3]], "Rows 1 and 2"),
        ({"x": [1, 2], "y": [3]}, "length"),
        (np.zeros((2, 2, 2)), "shape"),
        ("table.csv", "read_table"),
        (sparse.coo_array((10**6, 10**4)), "limit"),
        (np.array([[1j]]), "Complex"),
        (pd.DataFrame({"x": [[1], [2]]}), "'x' holds a list"),
        (np.zeros((1, MAX_COLUMNS + 1)), "limit"),
    ],
)
def test_refusals(data, part):
    with pytest.raises(InputError, match=part):
        as_frame(data)
