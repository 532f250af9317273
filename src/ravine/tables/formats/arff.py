"""Weka's ARFF files, dense and sparse."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

from ravine.errors import InputError
from ravine.tables.formats.streams import Text
from ravine.tables.names import check_width, tidy
from ravine.tables.options import Kind
from ravine.tables.sheet import RawSheet, Row, RowBlock
from ravine.tables.wording import quoted

_BLOCK = 1 << 19  # cells
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*+((?:\d+\s+)?(?:{_QUOTED})\s*|(?!['"])[^,%]*)(,|%.*|$)""")
_KINDS: dict[str, Kind] = dict.fromkeys(("numeric", "real", "integer"), "number")
_KINDS |= {"string": "category", "date": "date"}


def is_arff(text: Text) -> bool:
    return next(_content(text), "").lower().startswith(("@relation", "@attribute"))


def read_arff(stream: IO[bytes], encoding: str) -> RawSheet:
    text = Text(stream, encoding)
    kinds: dict[str, Kind] = {}
    levels: dict[str, list[str]] = {}
    for line in _content(text):
        if line.lower().startswith("@data"):
            break
        if not line.lower().startswith("@relation"):
            _declare(line, text.line, kinds, levels)
            check_width(len(kinds))
    if not kinds:
        raise InputError("The ARFF file declares no attributes.")
    start = text.line
    # What a sparse row leaves out is zero, or the first of the declared categories.
    zeros = [levels[name][0] if name in levels else "0" for name in kinds]

    def blocks() -> Iterator[RowBlock]:
        text = Text(stream, encoding)
        rows = (_row(line, text.line, zeros) for line in _content(text) if text.line > start)
        while some := list(islice(rows, _BLOCK // len(zeros))):
            yield RowBlock.of(some, len(zeros), {})

    return RawSheet(list(kinds), blocks, kinds=kinds, levels=levels)


def _content(text: Text) -> Iterator[str]:
    return (line for line in map(str.strip, text) if line and not line.startswith("%"))


def _declare(line: str, number: int, kinds: dict[str, Kind], levels: dict[str, list[str]]) -> None:
    if match := _ATTRIBUTE.fullmatch(line):
        name, declared = tidy(_unquoted(match[1])), match[2]
        if name in kinds or not name:
            raise InputError(f"The attribute {quoted(name)} on line {number} needs its own name.")
        if declared.startswith("{") and "}" in declared:
            cells = _cells(declared[1 : declared.rindex("}")], number)
            kinds[name], levels[name] = "category", [_unquoted(cell) for cell in cells]
            return
        if kind := _KINDS.get(re.split(r"\W", declared.lower())[0]):
            kinds[name] = kind
            return
    raise InputError(
        f"Cannot read {quoted(line)} on line {number}. An ARFF attribute must be "
        "numeric, string, date or a list of categories."
    )


def _row(line: str, number: int, zeros: list[str]) -> Row:
    if not (line.startswith("{") and line.endswith("}")):
        cells = [_unquoted(cell) for cell in _cells(line, number)]
        if len(cells) < len(zeros) or any(cells[len(zeros) :]):
            raise InputError(
                f"There are {len(cells)} cells on line {number}, but {len(zeros)} attributes."
            )
        return Row(number, cells[: len(zeros)])
    cells = zeros.copy()
    for entry in filter(None, _cells(line[1:-1], number)):
        match = re.fullmatch(r"([0-9]{1,9})\s+(.+)", entry)
        if not match or int(match[1]) >= len(cells):
            raise InputError(f"{quoted(entry)} on line {number} is no attribute and value.")
        cells[int(match[1])] = _unquoted(match[2])
    return Row(number, cells)


def _cells(line: str, number: int) -> list[str]:
    cells, start = [], 0
    while match := _CELL.match(line, start):
        cells.append(match[1].strip())
        if match[2] != ",":
            return cells
        start = match.end()
    raise InputError(f"A quote on line {number} is never closed.")


def _unquoted(cell: str) -> str:
    if not cell.startswith(("'", '"')):
        return cell
    escapes = {"n": "\n", "t": "\t", "r": "\r"}
    return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), cell[1:-1])
