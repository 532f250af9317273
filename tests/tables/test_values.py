"""What cells mean: numbers, gaps, categories and dates."""

import math

import numpy as np
import pandas as pd
import pytest

from ravine.tables import CLOCK, Notation, find_codes, read
from ravine.tables.formats import delimited


def table(*values, delimiter="\t"):
    rows = (f'"{value}"{delimiter}{n % 2}\n' for n, value in enumerate(values))
    return f"x{delimiter}y\n" + "".join(rows)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1,250.5", "3"], [1250.5, 3]),
        (["1.250,5", "2.000"], [1250.5, 2000]),
        (["1 250,5", "1\u202f000"], [1250.5, 1000]),
        (["1'250.5", "1,23,456.5"], [1250.5, 123456.5]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["+1e3", "1.5D-02", ".5", "−2"], [1000, 0.015, 0.5, -2]),
        (["(4.5)", "3-"], [-4.5, -3]),
        (["7%", "12.5 %"], [0.07, 0.125]),
        (["$1,200.50", "-$3", "0"], [1200.5, -3, 0]),
        (["5kg", "7.5 kg"], [5, 7.5]),
        (["inf", "-Infinity", "1"], [math.inf, -math.inf, 1]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1" + "0" * 20, "1"], [1e20, 1]),
        (["0.30000000000000004", "1e-18"], [0.1 + 0.2, 1e-18]),
        (["1", "", "NA", "?", "-", "#DIV/0!", "nan"], [1, *[None] * 6]),
        (["02134", "10001"], ["02134", "10001"]),
        (["12A", "14B"], ["12A", "14B"]),
        (["TRUE", "false", "WAHR"], [True, False, True]),
        (["Oak", " oak ", "OAK", "oak"], ["oak"] * 4),
        (["AA", "Aa", "aa", "mW", "MW"], ["AA", "Aa", "aa", "mW", "MW"]),
        (["no", "No", "NO", "Yes", "YES", "ok", "OK"], ["no"] * 3 + ["Yes"] * 2 + ["ok"] * 2),
        (["M", "f", "m", "F"], ["M", "f", "M", "f"]),
        (["m", "M", "mM", "Co", "CO"], ["m", "M", "mM", "Co", "CO"]),
        (["1:10", "1:50", "1:100"], ["1:10", "1:50", "1:100"]),
        (["13/02/65", "14/03/68", "20/05/85"], ["1965-02-13", "1968-03-14", "1985-05-20"]),
        (["13/02/98", "29/02/00", "20/05/05"], ["1998-02-13", "2000-02-29", "2005-05-20"]),
        (["13-Feb-31", "13-Feb-44", "13-Feb-58"], ["1931-02-13", "1944-02-13", "1958-02-13"]),
        (["None", "NA", "some", "N/A"], ["None", "NA", "some", None]),
        (["1", "2", "more", "2", "more", "1"], ["1", "2", "more", "2", "more", "1"]),
        (["13/02/2026", "1/3/2026", ""], ["2026-02-13", "2026-03-01", None]),
        (["02/13/26", "03/01/26"], ["2026-02-13", "2026-03-01"]),
        (["03.02.2026", "01.03.2026"], ["2026-02-03", "2026-03-01"]),
        (["3 Feb 2026", "March 1, 2026"], ["2026-02-03", "2026-03-01"]),
        (["2026-02-03T10:30:00+01:00"], ["2026-02-03 09:30:00"]),
        (["2/13/2026 1:05 PM"], ["2026-02-13 13:05:00"]),
    ],
)
def test_spellings(written, meant, cells):
    assert cells(table(*written))["x"] == meant


@pytest.mark.parametrize(
    ("written", "notice", "options", "overridden"),
    [
        (["1,234", "2,500"], "decimal mark", {"decimal": "."}, [1234, 2500]),
        (["a", "?"], "--not-gap", {"not_gaps": "?"}, ["a", "?"]),
        (["EU", "NA"], "--gap", {"gaps": "NA"}, ["EU", None]),
        (["oak", "Oak"], "--exact-categories", {"exact_categories": True}, ["oak", "Oak"]),
        (["01", "02"], "--number", {"numbers": "x"}, [1, 2]),
        (["5%", "6%"], "--category", {"categories": "X"}, ["5%", "6%"]),
        (["5 m", "6 m"], "--category", {"categories": "x"}, ["5 m", "6 m"]),
        (["2026-02-03"], "--category", {"categories": "x"}, ["2026-02-03"]),
        (["03.02.2026"], "--month-first", {"day_first": False}, ["2026-03-02"]),
        ([3, -200, 4, "-200,0", 5], "--gap=-200", {"gaps": -200}, [3, None, 4, None, 5]),
    ],
)
def test_a_decision_is_stated_and_can_be_overridden(
    written, notice, options, overridden, load, cells
):
    text = table(*written, delimiter=";")
    assert any(notice in each and "'x'" in each for each in load(text).notices)
    assert cells(text, **options)["x"] == overridden


@pytest.mark.parametrize(
    ("written", "parts", "options", "settled"),
    [
        (["1,234", "2"], ["'1,234'", "line 2", "--decimal"], {"decimal": ","}, [1.234, 2]),
        (
            ["1/2/2026"],
            ["'1/2/2026'", "line 2", "--day-first"],
            {"day_first": True},
            ["2026-02-01"],
        ),
        (["1.5", "<0.5", "2"], ["'<0.5'", "line 3", "--gap"], {"gaps": "<0.5"}, [1.5, None, 2]),
        (["1", "2", "3O"], ["'3O'", "line 4", "--category"], {"categories": "x"}, ["1", "2", "3O"]),
        (["1.5", "2,5"], ["'2,5'", "line 3", "'1.5'", "line 2"], {"skip_lines": 3}, [1.5]),
        (["5 kg", "6 g"], ["'6 g'", "line 3", "units"], {"skip_lines": 3}, [5]),
        (["13/2/2026", "2/14/2026"], ["'2/14/2026'", "line 3"], {"skip_lines": 3}, ["2026-02-13"]),
        (
            ["2026-02-30", "2026-02-03", "2026-02-04"],
            ["'2026-02-30'", "line 2", "not a date"],
            {"gaps": "2026-02-30"},
            [None, "2026-02-03", "2026-02-04"],
        ),
        ([*range(20), "04"], ["'04'", "line 22", "--number"], {"numbers": "x"}, [*range(20), 4]),
    ],
)
def test_what_is_ambiguous_is_refused_until_settled(
    written, parts, options, settled, refusal, cells
):
    message = refusal(table(*written))
    assert all(part in message for part in ["'x'", *parts]), message
    assert cells(table(*written), **options)["x"] == settled


def test_an_option_that_the_cells_contradict_is_refused(refusal):
    assert "'1.5' on line 2" in refusal(table("1.5"), decimal=",")
    assert "'13/02/2026' on line 2" in refusal(table("13/02/2026"), day_first=False)
    assert "'a' on line 2" in refusal(table("a"), numbers="x")


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        (["13:45", "6:00", "06:00:00", "", "NA"], [49500, 21600, 21600, None, None]),
        (["12:05 AM", "12:05 pm", "1:00:30\u202fPM"], [300, 43500, 46830]),
        (["27:15:00", "0:00:01.5", "-0:30"], [98100, 1.5, -1800]),
        (
            ["1 days 03:00:00", "-1 days +23:00:00", "1 day, 0:00:05", "2 days"],
            [97200, -3600, 86405, 172800],
        ),
    ],
)
def test_times_of_day_and_durations(written, seconds, load):
    found = load(table(*written)).frame["x"].dt.total_seconds()
    assert found.astype(object).where(found.notna(), None).tolist() == seconds


@pytest.mark.parametrize(
    ("written", "part"),
    [
        ([*["10:30"] * 30, "10:75"], "'10:75' on line 32, which is not a time"),
        (["59:30", "1:02:03"], "minutes and seconds"),
        (["2026-02-03 10:00", "2026-02-03 10:00Z"], "time zones differ"),
    ],
)
def test_times_in_doubt_are_refused(written, part, refusal):
    assert part in refusal(table(*written))


def test_none_stays_a_category_though_the_numbers_use_it_for_a_gap(cells):
    assert cells("dose,effect\n1,None\nNone,Mild\n") == {
        "dose": [1, None],
        "effect": ["None", "Mild"],
    }


@pytest.mark.parametrize(
    ("more", "codes"),
    [
        ([-9999], ["-9999"]),
        ([-200, -200, 9999, 9999], ["-200", "9999"]),
        ([-999, -999, -9999, -9999], ["-9999", "-999"]),
        ([99, 99], []),  # as near to the others as a price may be
        ([-1, -1], []),
        ([123456, 123456], []),
    ],
)
def test_codes_for_a_gap(more, codes):
    values = np.r_[np.arange(60.0), more]
    assert find_codes(values, ()) == codes and not find_codes(values, codes)


def test_other_columns_settle_a_style(cells):
    assert cells("a\tb\n1,234\t0,5\n")["a"] == [1.234]
    assert cells("a\tb\n1,234\t0.5\n")["a"] == [1234]
    assert cells("a,b\n03/02/2026,12/25/2026\n")["a"] == ["2026-03-02"]
    assert cells("a,b\nEU,1\nNA,NA\n")["a"] == ["EU", None]


def test_terse_dates_are_read_when_asked_for(cells):
    assert cells(table("20260203", "46056"), dates="x")["x"] == ["2026-02-03"] * 2


def test_one_postcode_with_a_leading_zero_is_no_slip(cells):
    assert cells(table(*range(10001, 10040), "02134"))["x"][-2:] == ["10039", "02134"]


def test_near_twins_stay_apart_and_are_pointed_out(load):
    found = load(table("North", "North.", "mW", "MW"))
    assert found.frame["x"].nunique() == 4
    assert [n for n in found.notices if "Kept apart 'North.' from 'North' in column 'x'" in n]


def test_a_repeated_limit_is_not_called_a_gap_code(load):
    assert load(table(0, 0, 40, 70, 90, 99, 99, delimiter=",")).notices == ()


@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        ("7", "2.5", [7, 2.5]),
        ("7", "NA", [7, None]),
        ("1.5", "nan", [1.5, None]),
        ("1.234", "0,5", [1234, 0.5]),
        ("10001", "02134", ["10001", "02134"]),
        ("10001", " 02134", ["10001", "02134"]),
        ("7", "70000000000", [7, 70000000000]),
        ("1.5", "1,250.5", [1.5, 1250.5]),
        ("2026-02-03", "4 Feb 2026", ["2026-02-03", "2026-02-04"]),
        ("03/02/2026", "12/25/2026", ["2026-03-02", "2026-12-25"]),
    ],
)
def test_the_last_row_decides_for_the_first_block_too(usual, last, expected, cells, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 256)
    found = cells(table(*[usual] * 200, last))["x"]
    assert [found[0], found[-1]] == expected


def test_many_distinct_texts(cells):
    texts = [f"part {n}" for n in range(30_000)]
    assert cells(table(*texts, " last ", "N/A"))["x"] == [*texts, "last", None]


def test_messages_spell_out_control_codes(refusal):
    message = refusal(table(1.5, 2.5, "\x1b[31m3"))
    assert "\\x1b[31m3" in message and "\x1b" not in message


def test_whole_numbers_of_every_length_come_as_int64(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 16)
    numbers = [sign * (10**digits - 1) for digits in range(1, 19) for sign in (1, -1) * 8]
    (tmp_path / "t.csv").write_text("a,b\n" + "".join(f"{n},7\n" for n in numbers))
    frame = read(tmp_path / "t.csv").frame
    assert frame["a"].tolist() == numbers and (frame.dtypes == "int64").all()
    frame.loc[0, "b"] = 2**40
    assert frame["b"].sum() == 2**40 + 7 * (len(numbers) - 1)


@pytest.mark.parametrize("late", [" oak", "oak ", "OAK"])
def test_one_odd_spelling_late_in_a_clean_column_is_merged(late, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 64)
    (tmp_path / "t.csv").write_text("n,wood\n" + "1,oak\n2,elm\n3,\n" * 50 + f"4,{late}\n1,elm\n")
    assert read(tmp_path / "t.csv").frame["wood"].value_counts().to_dict() == {"oak": 51, "elm": 51}


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    ("usual", "odd"),
    [("7", "0x1F"), ("1.5", "2 kg"), ("1.5", "nan(1)"), ("2026-02-03 10:00", "2026-02-03 10:00Z")],
)
def test_a_column_that_arrow_parses_loses_no_check(usual, odd, delimiter, refusal, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 256)
    rows = [f"a{delimiter}{cell}\n" for cell in ["x", *[usual] * 200, odd, usual]]
    assert f"{odd!r} on line 202" in refusal("t" + "".join(rows))


@pytest.mark.parametrize(("step", "rows"), [(3600, 50), (900, 8), (60, 50), (1, 900)])
def test_times_with_dots_are_read_as_those_with_colons(step, rows, cells):
    times = pd.date_range("2026-01-01 10:05", periods=rows, freq=f"{step}s")
    times = times - pd.Timedelta("5min") * int(step > 60)
    text = "at;y\n" + "".join(f"{each:%H:%M:%S};{n}\n" for n, each in enumerate(times))
    assert cells(text.replace(":", ".")) == cells(text)


def test_a_dotted_cell_that_is_a_date_too_is_a_time_only_if_that_is_known(load):
    text, clock = "at;y\n10.05.01;1\n11.05.02;2\n", {"at": Notation(unit=CLOCK)}
    assert load(text).frame["at"].dtype.kind == "M"
    for known in {"numbers": "at"}, {"kinds": {"at": "number"}, "notations": clock}:
        assert load(text, **known).frame["at"][0] == pd.Timedelta("10:05:01")
