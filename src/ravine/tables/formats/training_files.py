"""Other tools' training files: Weka's ARFF, dense and sparse, and FANN's.

A FANN file has the counts of rows, inputs and outputs, and then each row's numbers.
"""

import re
from array import array
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import IO

import numpy as np
import pyarrow as pa

from ravine.errors import InputError, hint
from ravine.tables.formats.streams import Text
from ravine.tables.names import check_width, default_names, tidy
from ravine.tables.options import Kind, Role
from ravine.tables.rows import Row, RowBlock
from ravine.tables.sheet import RawSheet
from ravine.text import distinct, quoted, some_columns

_BLOCK = 1 << 19  # cells
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"(?i)@attribute\s+(?P<name>{_QUOTED}|[^\s{{]++)\s*(\{{(?P<levels>.*)\}}|string\b"
    r"|(?P<number>numeric|real|integer)\b|(?P<date>date)\b(?P<format>.*)).*"
)
_CELL = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%\t]*)(\s*,|\s*%.*|\s*$| *\t)""")
_ENTRY = re.compile(rf"""\s*+(\d+\s+(?:{_QUOTED})|[^,%]*)(\s*,|\s*$)""")  # of a sparse row
_WEIGHT = re.compile(r"[,\s]\s*\{\s*([-+.0-9eE]+)\s*\}\s*(%.*)?$")
_WEIGHTS = "instance_weight"
# The letters of Java's SimpleDateFormat, and strptime's for each. The longest that fits is meant.
_JAVA = {"yyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d"}
_JAVA |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "D": "%j"}
_JAVA |= {"EEEE": "%A", "E": "%a", "Z": "%z", "X": "%z", "z": "%Z"}

_COUNTS = re.compile(r"\s*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]+([0-9]{1,18})\s*")
_NUMBER = re.compile(r"[-+]?([0-9]++\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


def is_arff(text: Text) -> bool:
    return next(_content(text), "").lower().startswith(("@relation", "@attribute"))


def read_arff(stream: IO[bytes], encoding: str) -> RawSheet:
    text, kinds, levels, dates = Text(stream, encoding), dict[str, Kind](), {}, {}
    for line in takewhile(lambda line: line[:5].lower() != "@data", _content(text)):
        if line[:9].lower() == "@relation":
            continue
        match = _ATTRIBUTE.fullmatch(line)
        if not match or not (name := tidy(_unquoted(match["name"]))) or name in kinds:
            raise InputError(
                f"Cannot read {quoted(line)} on line {text.line}. An ARFF attribute needs its own "
                "name, and must be numeric, string, date or a list of categories."
            )
        if match["levels"] is not None:
            levels[name] = _cells(match["levels"], text.line)
        if match["format"] is not None and (given := _cells(match["format"], text.line)[0]):
            dates[len(kinds)] = _pattern(given)
        kinds[name] = "number" if match["number"] else "date" if match["date"] else "category"
    start = text.line + 1
    # What a sparse row leaves out is zero, or the first of the declared categories.
    zeros = [levels[name][0] if name in levels else "0" for name in kinds]
    weighted = any("}" in line and _WEIGHT.search(line) for line in _content(text))
    names = distinct([*kinds, *[_WEIGHTS] * weighted], [])

    def row(line: str, number: int) -> Row:
        weight = _WEIGHT.search(line) if weighted else None
        cells = _row(line[: weight.start()].rstrip(", \t") if weight else line, number, zeros)
        for place, pattern in dates.items():
            if cells[place] not in ("", "?"):
                cells[place] = _iso_date(cells[place], pattern, number)
        return Row(number, cells + [weight[1] if weight else "1"] * weighted)

    def blocks(_: object) -> Iterator[RowBlock]:
        text = Text(stream, encoding, start)
        rows = (row(line, text.line) for line in _content(text))
        while some := list(islice(rows, _BLOCK // len(names))):
            yield RowBlock.of(some, len(names))

    notices = [f"Read the rows' weights as the column {quoted(n)}." for n in names[len(kinds) :]]
    roles: dict[str, Role] = dict.fromkeys(names[len(kinds) :], "weight")
    return RawSheet(names, blocks, notices, kinds=kinds, levels=levels, roles=roles)


def _pattern(java: str) -> str:
    """A date format of Java's, such as yy-MM-dd'T'HH:mm, as one for strptime."""

    def piece(match: re.Match[str]) -> str:
        if match[1] is not None:  # quoted text
            return match[1] or "'"
        return next((to for start, to in _JAVA.items() if match[0].startswith(start)), match[0])

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", piece, java.replace("%", "%%"))


def _iso_date(cell: str, pattern: str, number: int) -> str:
    try:
        moment = datetime.strptime(cell, pattern)
    except (ValueError, re.error):
        raise InputError(f"{quoted(cell)} on line {number} is not a date as declared.") from None
    if "%y" in pattern and moment.year > datetime.now(UTC).year + 20:  # as Java reads it
        moment = moment.replace(year=moment.year - 100)
    return moment.isoformat()


def _content(text: Text) -> Iterator[str]:
    return (line for line in map(str.strip, text) if line and not line.startswith("%"))


def _row(line: str, number: int, zeros: list[str]) -> list[str]:
    if not (line.startswith("{") and line.endswith("}")):
        cells = _cells(line, number)
        if len(cells) < len(zeros) or any(cells[len(zeros) :]):
            raise InputError(f"Found {len(cells)} cells on line {number}, not {len(zeros)}.")
        return cells[: len(zeros)]
    cells = zeros.copy()
    for entry in filter(None, _cells(line[1:-1], number, _ENTRY)):
        match = re.fullmatch(r"([0-9]{1,9})\s+(.+)", entry)
        if not match or int(match[1]) >= len(cells):
            raise InputError(f"{quoted(entry)} on line {number} is no attribute and value.")
        cells[int(match[1])] = _unquoted(match[2])
    return cells


def _cells(line: str, number: int, cell: re.Pattern[str] = _CELL) -> list[str]:
    cells, start = [], 0
    while match := cell.match(line, start):
        cells.append(_unquoted(match[1].strip()))
        if not match[2].endswith((",", "\t")) or "%" in match[2]:
            return cells
        start = match.end()
    raise InputError(f"A quote on line {number} is never closed.")


def _unquoted(cell: str) -> str:
    escapes = {"n": "\n", "t": "\t", "r": "\r"}
    is_quoted = cell.startswith(("'", '"'))
    return re.sub(r"\\(.)", lambda m: escapes.get(m[1], m[1]), cell[1:-1]) if is_quoted else cell


def is_fann(text: Text) -> bool:
    """Whether three counts are followed by lines that a table of three columns would not have."""
    if not (counts := _COUNTS.fullmatch(next(text, ""))):
        return False
    rows, inputs, outputs = map(int, counts.groups())
    lengths = [len(cells) for cells in islice(_fann_lines(text), 100)]
    if 2 * lengths.count(3) <= len(lengths) + 1 or (inputs != 3 and lengths[:1] == [inputs]):
        return bool(lengths)
    if inputs == outputs == 3 or inputs + outputs == 3:
        return sum(lengths) + sum(map(len, _fann_lines(text))) == rows * (inputs + outputs)
    return inputs == 3 and lengths[:2] == [inputs, outputs]


def read_fann(stream: IO[bytes], encoding: str, known: Collection[str]) -> RawSheet:
    text = Text(stream, encoding)
    rows, inputs, outputs = map(int, next(text).split())
    check_width(width := inputs + outputs)
    promise = f"The FANN file promises {rows} rows of {inputs} inputs and {outputs} outputs"
    if not (rows and inputs and outputs):
        raise InputError(f"{promise} on line 1.")
    lines, values = list[int](), array("d")  # memory follows what is there, not what is promised
    for cells in _fann_lines(text):
        if odd := [cell for cell in cells if not _NUMBER.fullmatch(cell)]:
            raise InputError(f"{promise}, but {quoted(odd[0])} on line {text.line} is no number.")
        before = len(values) % width
        lines += [text.line] * (not before)
        room = inputs if before < inputs and len(cells) != width else width
        if before + len(cells) > room or len(lines) > rows:
            raise InputError(f"{promise}, but line {text.line} does not fit that.")
        values.extend(map(float, cells))
    if (found := len(values) // width) < rows:
        raise InputError(f"{promise}, but ends on line {text.line} after {found} rows.")
    targets = default_names(outputs, stem="output")
    names = default_names(inputs, set(known) - set(targets), stem="input") + targets
    block = RowBlock(np.array(lines), list(map(pa.array, np.reshape(values, (rows, width)).T)))
    notice = f"Read FANN's format, with the outputs as {some_columns(targets)}" + hint("delimiter")
    return RawSheet(names, lambda _: [block], [notice + "."], targets=tuple(targets))


def _fann_lines(text: Text) -> Iterator[list[str]]:
    return filter(None, map(str.split, text))
