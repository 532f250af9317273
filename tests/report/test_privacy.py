"""A page holds no cell that it does not show, unless it is asked to and says so."""

import base64
import json
import re
import zlib
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from command_line import run

import ravine

ROWS = 120
TITLE, NOTE = "Trial of patient Zebedee", "Signed off by Quillon"
QUICK = "--trainer lm --hidden 3 --epochs 8 --members 2 --independent --threads 1"
COMMANDS = {
    "fit": f"fit t.csv -t pay --weight w --ignore band --ignore who {QUICK} -o m.ravine",
    "classes": f"fit t.csv -t band --weight w --ignore pay --ignore who {QUICK} -o c.ravine",
    "score": "score m.ravine new.csv",
    "map": "map t.csv --label pay --ignore who --grid 8x8 --threads 1",
    "kohonen": "map t.csv --ignore who --units 30 --restarts 0 --epochs 5 --threads 1",
    "dynamic": "fit t.csv -t pay --ignore who --dynamic --hidden none --lags 1,1 --threads 1",
    "evaluate": f"evaluate t.csv -t pay --ignore who --splits 2 {QUICK}",
}


def marked_table(seed):
    """Every number has nine digits, by which it can be told from any other."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.uniform(1000, 9000, (ROWS, 4)), columns=["a", "b", "c", "w"])
    table["pay"] = table.a + table.b / 2 + random.normal(0, 300, ROWS)
    table["band"] = np.where(table.pay > table.pay.median(), "upper", "lower")
    table["who"] = [f"Marked-{seed}-{row}" for row in range(ROWS)]
    return table.round(5)


TABLES = {"t.csv": marked_table(0), "new.csv": marked_table(1)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("marked")):
        for name, table in TABLES.items():
            (folder / name).write_text(f"{TITLE}\n\n{table.to_csv(index=False)}\n{NOTE}\n")
        for name, line in COMMANDS.items():
            assert TITLE in run(f"{line} --report {name}.html").stderr
        run(f"{COMMANDS['fit']} --report rows.html --with-rows")
    return folder


def packed_data(page):
    """The text of the page's data, and all its numbers."""
    if not (data := page.soup.find(id="data")):
        return "", np.zeros(0)
    head, planes = (zlib.decompress(base64.b64decode(part)) for part in data.string.split())
    numbers = list(np.frombuffer(np.frombuffer(planes, np.uint8).reshape(8, -1).T.tobytes()))
    json.loads(head, parse_float=lambda text: numbers.append(float(text)))
    return head.decode(), np.array(numbers)


def found_cells(page, table):
    """rows x columns: the numbers that the page's data hold, to seven digits."""
    cells, numbers = table.select_dtypes("number"), np.unique(packed_data(page)[1])
    return cells.map(lambda cell: bool((np.abs(numbers - cell) < 1e-7 * abs(cell)).any()))


@pytest.mark.parametrize("name", COMMANDS)
def test_no_page_holds_a_hidden_cell_or_quotes_a_note(folder, read, name):
    page = read(folder / f"{name}.html")
    everything = page.path.read_text("utf-8") + packed_data(page)[0] + " ".join(page.labels())
    assert not re.search(f"{TITLE}|{NOTE}|Marked-|holds rows", everything)
    assert name == "score" or "Skipped line 1 as a title or comment (--header-line)" in page.text
    for table in TABLES.values():
        # A model keeps each column's ends and middle, which the page shows or starts from.
        middle = table.rank(pct=True, numeric_only=True).sub(0.5).abs()
        assert not (found_cells(page, table) & middle.gt(0.1) & middle.lt(0.49)).any(axis=None)
        assert found_cells(page, table).sum(axis="columns").max() < 3


def test_the_worst_rows_are_listed_without_their_inputs(folder, read):
    page, table = read(folder / "fit.html"), TABLES["t.csv"]
    rows = page.rows("Miss")
    assert len(rows) == 10 and not page.soup.select(".loads")
    for line, truth, _, _ in rows:
        assert float(truth.replace(",", "")) == pytest.approx(table.pay[int(line) - 4], abs=0.5)
    tree = json.loads(packed_data(page)[0])
    assert not {"rows", "truths", "worst"} & tree.keys()


@pytest.mark.parametrize("name", ["fit", "score"])
def test_no_picture_keeps_the_exact_places_of_rows(folder, read, name):
    for image in read(folder / f"{name}.html").soup("img"):
        svg = base64.b64decode(image["src"].split(",")[1]).decode()
        assert len(re.findall("<use |<path ", svg)) < ROWS, image["alt"]


def test_a_unit_of_one_row_is_left_blank(folder, read):
    tables = [t for t in read(folder / "kohonen.html").soup("table") if "Unit " in t.thead.text]
    cells = [[[cell.text for cell in row("td")[1:]] for row in t.tbody("tr")] for t in tables]
    _, rows, first, *_ = np.hstack(cells)
    assert (rows == "1").any() and ((rows == "1") == (first == "")).all()


def test_with_rows_brings_them_back_and_says_so_at_the_top(folder, read):
    page = read(folder / "rows.html")
    assert "This page holds rows of the table" in page.select("header")
    assert TITLE in page.text and NOTE in page.text and page.soup.select(".loads")
    assert found_cells(page, TABLES["t.csv"])[["a", "b", "c"]].all(axis="columns").sum() == 10
    assert "Add --report" in run("fit t.csv -t pay --with-rows", 2).stderr


def test_python_holds_rows_only_if_asked(regressor, read, tmp_path):
    for rows in False, True:
        ravine.write_report(regressor[0], tmp_path / "r.html", *regressor[1:], rows=rows)
        page = read(tmp_path / "r.html")
        assert ("holds rows" in page.select("header")) == rows
        assert ("worst" in json.loads(packed_data(page)[0])) == rows
