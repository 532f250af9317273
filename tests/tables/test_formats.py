"""Workbooks, Parquet, ARFF, FANN's training files, gzip and standard input."""

import gzip
import io
import logging
import re
import sys
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ravine
from ravine.tables import read, read_chunks, reading_of
from ravine.tables.formats import stored

ARFF = """% Weather
@RELATION weather
@attribute 'air temp' REAL
@attribute grade {1, 2, 'not, known'}
@attribute day date "yyyy-MM-dd"
@data
1.5, 2, 2026-02-03 % a remark
?, 'not, known', ?
{2 2026-02-04}
"""
FANN = "4 2 1\n-1 -1\n-1\n-1 1\n1\n1 -1\n1\n1 1\n-1\n"


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def as_parquet(table):
    content = io.BytesIO()
    pq.write_table(table, content)
    return content.getvalue()


def test_gzipped_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"x;y\n1;2\n"))))
    assert read("-").frame.to_dict("list") == {"x": [1], "y": [2]}


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(ravine.InputError, match=path.name):
            read(path)


def test_read_table_takes_options_and_logs_its_decisions(save, caplog):
    with caplog.at_level(logging.INFO, "ravine"):
        frame = ravine.read_table(save("x;y\n1;2\n"), categories="y")
    assert frame.to_dict("list") == {"x": [1], "y": ["2"]}
    assert "semicolons" in caplog.text


def test_a_workbook_as_people_lay_it_out(load, cells):
    rows = [
        ["Bench test"],
        [],
        [None, "x", "day", "code", "ok"],
        [None, "mm"],
        [None, 1.234, date(2026, 2, 3), "007", True],
        [None, 0.1 + 0.7, date(2026, 3, 2), "120", False],
        [None, "#DIV/0!", None, "5", True],
        ["Total", 2.034],
    ]
    assert cells(workbook(data=rows)) == {
        "x": [1.234, 0.1 + 0.7, None],
        "day": ["2026-02-03", "2026-03-02", None],
        "code": ["007", "120", "5"],
        "ok": [True, False, True],
    }
    assert list(load(workbook(data=rows)).lines) == [5, 6, 7]


def test_old_excel(cells):
    assert cells((Path(__file__).parent / "cases" / "old-excel.xls").read_bytes()) == {
        "x": [1.234, 20],
        "day": ["2026-02-03", "2026-03-02"],
        "site": ["Zürich", "Bern"],
    }


def test_merged_cells_durations_and_empty_rows(load, cells):
    rows = [["site", "took"], ["Bern", timedelta(hours=30)], [None, 5], [], ["Rome", 7]]
    book, content = openpyxl.load_workbook(io.BytesIO(workbook(data=rows))), io.BytesIO()
    book.active.merge_cells("A2:A3")
    book.save(content)
    assert cells(content.getvalue()) == {"site": ["Bern", "Bern", "Rome"], "took": [108000, 5, 7]}
    assert load(content.getvalue()).notices == ("Skipped the empty line 4.",)


def test_opendocument(cells):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    row = f"<table:table-row>{cell.format(1.5)}{cell.format(2)}</table:table-row>"
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="data">{row}</table:table>')
    assert cells(content.getvalue()) == {"column_1": [1.5], "column_2": [2]}


def test_choosing_a_sheet(load, cells, refusal):
    book = workbook(Cover=[["Results"]], A=[["x", "y"], [1, 2]], B=[["x", "y"], [3, 4]])
    assert cells(book)["x"] == [1]
    assert "'A', not 'Cover' and 'B' (--sheet)" in load(book).notices[0]
    assert cells(book, sheet="b")["x"] == cells(book, sheet="3")["x"] == [3]
    assert "'Cover', 'A', 'B'" in refusal(book, sheet="Results")


def test_numbers_typed_as_text_beside_a_workbooks_own(cells, refusal):
    book = workbook(data=[["own", "a", "b"], [1.234, "1.250,5", "1.200"], [2.125, "3", "45"]])
    assert cells(book) == {"own": [1.234, 2.125], "a": [1250.5, 3], "b": [1200, 45]}
    for text, meant in (("2,5", 2.5), ("2,500", 2.5)):
        book = workbook(data=[["x", "y"], [1.234, 1], [text, 2]])
        assert "--decimal ," in refusal(book)
        assert cells(book, decimal=",")["x"] == [1.234, meant]


def test_parquet_keeps_its_types(cells):
    columns = {
        "x": [0.1, None],
        "price": [Decimal("1.10"), Decimal("2.30")],
        "code": ["1", "20"],
        "kind": pa.array(["a", None]).dictionary_encode(),
        "day": [date(2026, 2, 3), None],
        "__index_level_0__": [5, 9],
    }
    assert cells(as_parquet(pa.table(columns))) == {
        "x": [0.1, None],
        "price": [1.1, 2.3],
        "code": ["1", "20"],
        "kind": ["a", None],
        "day": ["2026-02-03", None],
    }


@pytest.mark.parametrize(("odd", "text"), [([1, 2], "[1, 2]"), (b"oak\xff", "oak\\xff")])
def test_bytes_and_lists_are_left_out_unless_asked_for(odd, text, load, cells, refusal):
    content = as_parquet(pa.table({"x": [1, 2], "odd": [odd, None]}))
    assert cells(content) == {"x": [1, 2]}
    assert re.match(r"Left out column 'odd'.*--category", load(content).notices[0])
    assert cells(content, categories="odd")["odd"] == [text, None]
    assert load(content, kinds={"x": "number"}).frame["odd"][0] == odd  # a prediction keeps it
    assert "'odd'" in refusal(content, numbers="odd")


def test_parquet_chunks_equal_the_whole(save, monkeypatch):
    monkeypatch.setattr(stored, "BLOCK", 1)
    path = save(as_parquet(pa.table({"n": [*range(3000), None], "t": ["oak"] * 3000 + ["Oak"]})))
    chunks = [chunk.frame for chunk in read_chunks(path)]
    assert len(chunks) == 3 and all(chunk["n"].dtype == float for chunk in chunks)
    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), read(path).frame)


def test_files_that_are_cut_short(refusal):
    assert "Parquet" in refusal(as_parquet(pa.table({"x": [1]}))[:-9])
    assert "workbook" in refusal(workbook(data=[["x"], [1]])[:-99])


def test_arff(cells):
    assert cells(ARFF) == {
        "air temp": [1.5, None, 0],
        "grade": ["2", "not, known", "1"],
        "day": ["2026-02-03", None, "2026-02-04"],
    }


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("1.5, 2, ", "1.5, ", "2 cells on line 7"),
        ("1.5", "warm", "'warm' on line 7"),
        ("?, 'not, known'", "?, 'not", "quote on line 8"),
        ("{2 ", "{3 ", "line 9"),
        ("REAL", "relational", "line 3"),
    ],
)
def test_damaged_arff(old, new, part, refusal):
    assert part in refusal(ARFF.replace(old, new))


def test_arff_date_formats_tabs_and_weights(cells, load):
    text = (
        "@relation r\n@attribute day date \"yy-MM-dd'T'HH\"\n@attribute 'a b'\t{x,'y z'}\n"
        "@attribute n numeric\n@data\n15-01-02T06\t'y z'\t1\n65-03-04T00,\tx\t, 2, {5} % heavy\n"
        "{0 ?, 2\t3}, {0.5}\n"
    )
    assert cells(text) == {
        "day": ["2015-01-02 06:00:00", "1965-03-04 00:00:00", None],
        "a b": ["y z", "x", "x"],
        "n": [1, 2, 3],
        "instance_weight": [1, 5, 0.5],
    }
    assert reading_of(load(text).frame["instance_weight"]).role == "weight"


def test_sparks_last_day_and_a_stored_time_of_day(cells, tmp_path):
    table = pa.table({"end": pa.array([datetime(9999, 12, 31)]), "at": [time(13, 45)]})
    pq.write_table(
        table,
        path := tmp_path / "spark.parquet",
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )
    assert cells(path.read_bytes()) == {"end": ["9999-12-31"], "at": ["0 days 13:45:00"]}


def test_an_index_that_parquet_declares_is_no_column(tmp_path):
    frame, path = pd.DataFrame({"x": [1.5, 2.5]}, index=[7, 3]), tmp_path / "t.parquet"
    for name in None, "__null_dask_index__", "visit":
        frame.rename_axis(name).to_parquet(path)
        assert list(ravine.read_table(path)) == ["x"]
    assert ravine.read_table(path).index.tolist() == [7, 3]


def test_fann_outputs_are_the_targets(load, cells):
    assert load(FANN).targets == ("output_1",)
    assert cells(FANN) == {
        "input_1": [-1, -1, 1, 1],
        "input_2": [-1, 1, -1, 1],
        "output_1": [-1, 1, 1, -1],
    }


def test_three_aligned_columns_are_not_taken_for_fann(load):
    assert load("3 2 1\n4 5 6\n7 8 9\n").frame.shape == (3, 3)


@pytest.mark.parametrize(
    ("counts", "part"),
    [("999999999999 2 1", "after 4 rows"), ("3 2 1", "line 8"), ("4 99999999999 1", "limit")],
)
def test_fann_counts_are_not_trusted(counts, part, refusal):
    assert part in refusal(FANN.replace("4 2 1", counts))


def damaged(content, random, start=0):
    place = random.randrange(start, len(content))
    before, after = content[:place], content[place:]
    return random.choice(
        [
            before,
            before + after[random.randint(1, 30) :],
            before + after[: random.randint(1, 30)] + after,
            before + bytes([after[0] ^ 1 << random.randrange(8)]) + after[1:],
            before + random.randbytes(random.randint(1, 4)) + after,
        ]
    )


def test_a_damaged_fann_file_is_refused_or_read_as_it_stands(load):
    random, refused = Random(0), 0
    lines = (" ".join(f"{random.gauss():.3f}" for _ in range(n)) for n in [4, 2] * 12)
    whole = ("12 4 2\n" + "\n".join(lines) + "\n").encode()
    for _ in range(500):
        content = damaged(whole, random, start=8)
        try:
            frame = load(content).frame
        except ravine.InputError:
            refused += 1
            continue
        assert frame.shape == (12, 6), content
        written = content.decode("cp1252", "replace").split()[3:]
        assert frame.to_numpy().ravel().tolist() == [float(cell) for cell in written]
    assert 300 < refused < 500


@pytest.mark.parametrize(
    "whole",
    [
        FANN.encode(),
        ARFF.encode(),
        b'Title\nx;day;t\nmm;;\n1,5;13.02.2026;"a;b"\n2.000,5;14.02.2026;c\n;;\n2.002;;Total\n',
        gzip.compress(b"x,y\n1,2\n3,4\n", mtime=0),
        as_parquet(pa.table({"x": [1.5, None], "t": ["a", "b"]})),
    ],
    ids=["fann", "arff", "text", "gzip", "parquet"],
)
def test_damage_anywhere_never_crashes(whole, load):
    random, refused = Random(1), 0
    for _ in range(150):
        try:
            assert len(load(damaged(whole, random)).frame)
        except ravine.InputError:
            refused += 1
    assert refused
