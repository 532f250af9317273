"""Small awkward tables. cases/expected.json gives the right reading of each."""

import json
from pathlib import Path

import pandas as pd
import pytest

from ravine import limits
from ravine.tables import kind_of, read

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name, load, cells, refusal):
    expected, content = EXPECTED[name], (CASES / name).read_bytes()
    if "refused_naming" in expected:
        message = refusal(content)
        assert all(part in message for part in expected["refused_naming"]), message
        return
    table = load(content)
    frame = table.frame
    if "same_as" in expected:
        pd.testing.assert_frame_equal(frame, read(CASES / expected["same_as"]).frame)
    else:
        assert len(frame) == expected["rows"]
    if "columns" in expected:
        assert frame.columns.nunique() == expected["columns"]
    if "notice" in expected:
        assert any(expected["notice"] in notice for notice in table.notices)
    for key, kind in (("numbers", "number"), ("text", "category")):
        if key in expected:
            assert [column for column in frame if kind_of(frame[column]) == kind] == expected[key]
    for column, values in expected.get("values", {}).items():
        assert cells(content)[column] == values


def test_a_clean_table_needs_no_notice():
    assert read(CASES / "clean.csv").notices == ()


def test_the_example_tables():
    examples = Path(__file__).parents[2] / "examples"
    for name in ("penguins.csv", "xor.csv"):
        ours = read(examples / name).frame
        pd.testing.assert_frame_equal(ours, pd.read_csv(examples / name), check_dtype=False)


def test_the_manual_lists_every_limit():
    manual = (Path(__file__).parents[2] / "docs" / "methods.md").read_text("utf-8")
    stated = [value for name, value in vars(limits).items() if name.startswith("MAX_")]
    assert [limit for limit in stated if f"| {limit:,} |" not in manual] == []
