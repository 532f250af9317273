"""A random table, written in random ordinary styles, reads back the same."""

import csv
import gzip
import io
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

import pandas as pd
import pytest

from ravine.tables import kind_of, read, read_chunks
from ravine.tables.formats import delimited

NAMES = ["load", "Temp °C", "mass (kg)", "x1", "site", "Größe", "flow, net", "y", "rate_%", "when"]
WORDS = ["oak", "béton", "New York", "wet, cold", "a;b", '5" pipe', "B12", "two\nlines", "EU"]
DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%d %H:%M:%S"]


@dataclass
class Style:
    delimiter: str
    decimal: str
    thousands: str
    day: str
    gap: str

    def write(self, value):
        if value is None:
            return self.gap
        if isinstance(value, datetime):
            return value.strftime(self.day)
        if isinstance(value, str):
            return value
        return f"{value:,}".translate({ord(","): self.thousands, ord("."): self.decimal})


def random_table(random):
    """Each column shows its own style somewhere, so that nothing is truly ambiguous."""
    rows = random.choice([3, 8, 30, 150])
    makers = {
        "number": lambda: round(random.gauss(0, 10 ** random.randint(0, 5)), random.randint(1, 3)),
        "count": lambda: random.randint(-50, 900),
        "category": lambda: random.choice(WORDS),
        "date": lambda: datetime(2020, 1, 1) + timedelta(random.randrange(2000)),
    }
    telling = {"number": 12.25, "count": 7, "category": "oak", "date": datetime(2021, 3, 25)}
    kinds = ["number", *random.choices(list(makers), k=random.randint(1, 6))]
    table = {}
    for name, kind in zip(random.sample(NAMES, len(kinds)), kinds, strict=True):
        gaps = random.choice([0, 0.1]) if table else 0
        table[name] = [None if random.random() < gaps else makers[kind]() for _ in range(rows)]
        table[name][random.randrange(rows)] = telling[kind]
    return dict(random.sample(list(table.items()), len(table)))


def random_style(random):
    decimal = random.choice(".,")
    delimiter = random.choice(",;\t| " if decimal == "." else ";\t| ")
    marks = ["," if decimal == "." else ".", "\xa0"]
    gap = random.choice(["N/A", "?", "NaN", "#N/A", *[""] * 3 * (delimiter != " ")])
    return Style(delimiter, decimal, random.choice(["", "", *marks]), random.choice(DAYS), gap)


def as_text(table, style, random, header):
    rows = [[style.write(value) for value in row] for row in zip(*table.values(), strict=True)]
    if header:
        rows.insert(0, list(table))
    if style.delimiter != " " and random.random() < 0.2:
        rows = [[*row, ""] for row in rows]
    if random.random() < 0.3:
        rows.insert(random.randint(1, len(rows)), [""] * random.choice([0, len(rows[0])]))
    if header and random.random() < 0.3:
        rows[:0] = [[random.choice(["Bench test 14", "Results, March", "# logger 2"])], []]
    text = io.StringIO()
    quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = random.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=style.delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows(rows)
    return text.getvalue().removesuffix(random.choice(["", ending]))


def random_file(seed):
    random = Random(seed)
    table, header = random_table(random), random.random() < 0.8
    text = as_text(table, random_style(random), random, header)
    content = text.encode(random.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))
    if not header:
        table = {f"column_{place}": cells for place, cells in enumerate(table.values(), 1)}
    return table, gzip.compress(content) if random.random() < 0.1 else content


def assert_same(frame, table):
    assert list(frame) == list(table)
    for name, values in table.items():
        assert frame[name].astype(object).where(frame[name].notna(), None).tolist() == values


@pytest.mark.parametrize("seed", range(300))
def test_a_random_table_reads_back(seed, load):
    table, content = random_file(seed)
    assert_same(load(content).frame, table)


@pytest.mark.parametrize("seed", range(300, 360))
def test_blocks_and_chunks_change_nothing(seed, save, monkeypatch):
    table, content = random_file(seed)
    path = save(content)
    whole = read(path)
    monkeypatch.setattr(delimited, "BLOCK", max(len(content) // 7, 20))
    assert_same(read(path).frame, table)
    chunks = list(read_chunks(path))
    assert all(chunk.frame.dtypes.equals(whole.frame.dtypes) for chunk in chunks)
    assert_same(pd.concat([chunk.frame for chunk in chunks]), table)
    assert [line for chunk in chunks for line in chunk.lines] == list(whole.lines)


@pytest.mark.parametrize("seed", range(360, 420))
def test_a_model_reads_any_style(seed, load):
    table, content = random_file(seed)
    kinds = {name: kind_of(column) for name, column in pd.DataFrame(table).items()}
    levels = {name: WORDS for name in kinds if kinds[name] == "category"}
    assert_same(load(content, kinds, levels).frame, table)
