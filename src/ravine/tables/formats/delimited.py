"""Delimited and space-aligned text."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import IO

import numpy as np

from ravine.errors import InputError
from ravine.tables.formats.delimiter import find_alignment, find_delimiter
from ravine.tables.formats.records import (
    ALIGNED,
    SINGLE,
    SPACED,
    Records,
    regular_columns,
    split_lines,
)
from ravine.tables.formats.streams import Text
from ravine.tables.layout.top import HEAD, SheetLayout, find_layout, is_comment
from ravine.tables.options import ReadOptions
from ravine.tables.sheet import BLANKS, RawSheet, Row, RowBlock

BLOCK = 1 << 21  # bytes parsed at once
_BLOCK_PER_COLUMN = 1 << 13  # a wide table needs more, or the cost of each column would dominate
_LARGEST_BLOCK = 1 << 26
_LARGEST_HEAD = 1 << 22

_SEP = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_NAMES = {";": "semicolons", "\t": "tabs", ALIGNED: "spaces", SPACED: "two or more spaces"}


def read_delimited(
    stream: IO[bytes], encoding: str, options: ReadOptions, known: Collection[str]
) -> RawSheet:
    skipped = {*options.skip_lines}
    lines = _first_lines(Text(stream, encoding), options)
    delimiter = options.delimiter
    if lines and (told := _SEP.fullmatch(lines[0])):
        delimiter, lines[0] = told[1] if delimiter is None else delimiter, "\n"
        skipped.add(1)
    content = [line for line in lines if line.strip(BLANKS)]
    if not content:
        raise InputError("The table is empty.")
    sample = [line for line in content if not is_comment(line)] or content
    if delimiter is None:
        above_blank = takewhile(lambda line: line.strip(BLANKS), lines)
        title = sum(not is_comment(line) for line in above_blank)
        delimiter = find_delimiter(sample, options.decimal, title)
    elif delimiter == ALIGNED:
        delimiter = find_alignment(sample)
    file = _File(stream, encoding, delimiter, skipped)
    rows = file.first_rows(len(lines), options.header_line or 1)
    layout = find_layout(rows, options, known, aligned=delimiter in (ALIGNED, SPACED))
    notices = []
    if delimiter == SINGLE:
        notices.append("Read each line as one cell (--delimiter).")
    elif delimiter != ",":
        notices.append(
            f"Split the lines at {_NAMES.get(delimiter, repr(delimiter))} (--delimiter)."
        )
    return RawSheet(
        layout.names,
        lambda: file.blocks(layout),
        notices + layout.notices,
        named=layout.named,
        freehand=True,
        delimiter=delimiter,
    )


def _first_lines(text: Text, options: ReadOptions) -> list[str]:
    """Enough lines to judge by, with those that the user has ruled out left blank."""
    lines, rows, size = [], 0, 0
    for line in text:
        if text.line < (options.header_line or 1) or text.line in options.skip_lines:
            line = "\n"
        lines.append(line)
        rows += bool(line.strip(BLANKS + ",;")) and not is_comment(line)
        size += len(line)
        if rows >= HEAD or (size > _LARGEST_HEAD and (rows > 2 or text.line > 10_000)):
            break
    if text.line < (options.header_line or 0):
        raise InputError(f"--header-line {options.header_line} is past the end of the file.")
    start = "".join(lines)[:4096]
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", start)) * 20 > len(start):
        raise InputError(
            "This is not a table that can be read. Use delimited text, Excel, Parquet, ARFF or "
            "FANN's format. If it is text, name its --encoding, such as utf-16-le."
        )
    return lines


@dataclass(frozen=True)
class _File:
    stream: IO[bytes]
    encoding: str
    delimiter: str
    skipped: set[int]

    def first_rows(self, count: int, start: int) -> list[Row]:
        text = self._text_from(start)
        return list(self._rows(text, [], count - text.line))

    def blocks(self, layout: SheetLayout) -> Iterator[RowBlock]:
        text, width = self._text_from(layout.start), len(layout.names)
        size = min(max(BLOCK, width * _BLOCK_PER_COLUMN * (width > 100)), _LARGEST_BLOCK)
        while stretch := text.stretch(size):
            if columns := regular_columns(stretch, self.delimiter, width):
                block = RowBlock(text.line + 1 + np.arange(len(columns[0])), columns)
                text.line += len(block.lines)
            else:
                lines = split_lines(stretch.decode())
                block = layout.block(self._rows(text, lines, len(lines)))
            yield block

    def _text_from(self, start: int) -> Text:
        text = Text(self.stream, self.encoding)
        while text.line < start - 1 and next(text, None):
            pass
        return text

    def _rows(self, text: Text, taken: list[str], count: int) -> Iterator[Row]:
        """The rows that start in the next `count` lines. The last may run on into `text`."""
        after = text.line
        text.line += len(taken)
        records = Records(self._unskipped(chain(taken, text), after), self.delimiter, after)
        for row in records:
            yield row
            if records.line >= after + count:
                return

    def _unskipped(self, lines: Iterable[str], after: int) -> Iterator[str]:
        """The lines, with the skipped ones blank: one may hold an open quote."""
        for number, line in enumerate(lines, after + 1):
            yield "\n" if number in self.skipped else line
