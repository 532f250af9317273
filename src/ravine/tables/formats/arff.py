"""Weka's ARFF files, dense and sparse."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import IO

from ravine.errors import InputError
from ravine.tables.formats.streams import Text
from ravine.tables.names import check_width, distinct, tidy
from ravine.tables.options import Kind
from ravine.tables.sheet import RawSheet, Row, RowBlock
from ravine.tables.wording import quoted

_BLOCK = 1 << 19  # cells
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%\t]*)(\s*,|\s*%.*|\s*$| *\t)""")
_ENTRY = re.compile(rf"""\s*+(\d+\s+(?:{_QUOTED})|[^,%]*)(\s*,|\s*$)""")  # of a sparse row
_WEIGHT = re.compile(r"[,\s]\s*\{\s*([-+.0-9eE]+)\s*\}\s*(%.*)?$")
_WEIGHTS = "instance_weight"
# The letters of Java's SimpleDateFormat, and strptime's for each. The longest that fits is meant.
_JAVA = {"yyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d"}
_JAVA |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "D": "%j"}
_JAVA |= {"EEEE": "%A", "E": "%a", "Z": "%z", "X": "%z", "z": "%Z"}
_KINDS: dict[str, Kind] = dict.fromkeys(("numeric", "real", "integer"), "number")
_KINDS |= {"string": "category", "date": "date"}


def is_arff(text: Text) -> bool:
    return next(_content(text), "").lower().startswith(("@relation", "@attribute"))


def read_arff(stream: IO[bytes], encoding: str) -> RawSheet:
    text, header = Text(stream, encoding), _Header()
    for line in _content(text):
        if line.lower().startswith("@data"):
            break
        if not line.lower().startswith("@relation"):
            header.declare(line, text.line)
    if not header.kinds:
        raise InputError("The ARFF file declares no attributes.")
    start, names = text.line, list(header.kinds)
    # What a sparse row leaves out is zero, or the first of the declared categories.
    zeros = [header.levels[name][0] if name in header.levels else "0" for name in names]
    if weighted := any("}" in line and _WEIGHT.search(line) for line in _content(text)):
        names = distinct([*names, _WEIGHTS], [])

    def row(line: str, number: int) -> Row:
        weight = _WEIGHT.search(line) if weighted else None
        cells = _row(line[: weight.start()].rstrip(", \t") if weight else line, number, zeros)
        for place, pattern in header.dates.items():
            cells[place] = _iso_date(cells[place], pattern, number)
        return Row(number, cells + [weight[1] if weight else "1"] * weighted)

    def blocks() -> Iterator[RowBlock]:
        text = Text(stream, encoding)
        rows = (row(line, text.line) for line in _content(text) if text.line > start)
        while some := list(islice(rows, _BLOCK // len(names))):
            yield RowBlock.of(some, len(names), {})

    return RawSheet(
        names,
        blocks,
        [f"Read the rows' weights as the column {quoted(names[-1])}."] * weighted,
        kinds=header.kinds,
        levels=header.levels,
        roles={names[-1]: "weight"} if weighted else {},
    )


class _Header:
    """The attributes that a file declares."""

    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}
        self.levels: dict[str, list[str]] = {}
        self.dates: dict[int, str] = {}  # by place, the strptime patterns of those that give one

    def declare(self, line: str, number: int) -> None:
        check_width(len(self.kinds) + 1)
        match = _ATTRIBUTE.fullmatch(line)
        name, declared = (tidy(_unquoted(match[1])), match[2]) if match else ("", "")
        if match and (name in self.kinds or not name):
            raise InputError(f"The attribute {quoted(name)} on line {number} needs its own name.")
        if declared.startswith("{") and "}" in declared:
            cells = _cells(declared[1 : declared.rindex("}")], number)
            self.kinds[name], self.levels[name] = "category", [_unquoted(cell) for cell in cells]
        elif kind := _KINDS.get(re.split(r"\W", declared.lower())[0]):
            if kind == "date" and (given := _cells(declared[len(kind) :], number)[0]):
                self.dates[len(self.kinds)] = _pattern(_unquoted(given))
            self.kinds[name] = kind
        else:
            raise InputError(
                f"Cannot read {quoted(line)} on line {number}. An ARFF attribute must be "
                "numeric, string, date or a list of categories."
            )


def _pattern(java: str) -> str:
    """A date format of Java's, such as yy-MM-dd'T'HH:mm, as one for strptime."""

    def piece(match: re.Match[str]) -> str:
        if match[1] is not None:  # quoted text
            return match[1] or "'"
        return next((to for start, to in _JAVA.items() if match[0].startswith(start)), match[0])

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", piece, java.replace("%", "%%"))


def _iso_date(cell: str, pattern: str, number: int) -> str:
    if cell in ("", "?"):
        return cell
    try:
        moment = datetime.strptime(cell, pattern)
    except (ValueError, re.error):
        raise InputError(
            f"{quoted(cell)} on line {number} is not a date in the format of its attribute."
        ) from None
    if "%y" in pattern and moment.year > datetime.now(UTC).year + 20:  # as Java reads it
        moment = moment.replace(year=moment.year - 100)
    return moment.isoformat()


def _content(text: Text) -> Iterator[str]:
    return (line for line in map(str.strip, text) if line and not line.startswith("%"))


def _row(line: str, number: int, zeros: list[str]) -> list[str]:
    if not (line.startswith("{") and line.endswith("}")):
        cells = [_unquoted(cell) for cell in _cells(line, number)]
        if len(cells) < len(zeros) or any(cells[len(zeros) :]):
            raise InputError(
                f"There are {len(cells)} cells on line {number}, but {len(zeros)} attributes."
            )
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
        cells.append(match[1].strip())
        if not match[2].endswith((",", "\t")) or "%" in match[2]:
            return cells
        start = match.end()
    raise InputError(f"A quote on line {number} is never closed.")


def _unquoted(cell: str) -> str:
    if not cell.startswith(("'", '"')):
        return cell
    escapes = {"n": "\n", "t": "\t", "r": "\r"}
    return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), cell[1:-1])
