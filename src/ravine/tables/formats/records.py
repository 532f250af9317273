"""Parsing delimited text into rows, each with its line."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ravine.errors import InputError
from ravine.tables.names import check_width
from ravine.tables.sheet import TEXT, Row

# Delimiters beside single characters.
SINGLE = ""  # one column
ALIGNED = " "  # any run of spaces and tabs
SPACED = "  "  # a tab or two spaces, so that cells may hold single spaces

_WIDE_GAP = re.compile(r'("[^"]*")|[ \t]{2,}')


class Records:
    """The rows in `lines`, which follow line `after` of the file."""

    def __init__(self, lines: Iterable[str], delimiter: str, after: int = 0) -> None:
        self._lines, self._delimiter = lines, delimiter
        self.line = after  # the last one read
        self._text = ""

    def __iter__(self) -> Iterator[Row]:
        parser = self._parser(self._feed(), strict=True)
        while True:
            start = self.line + 1
            try:
                cells = next(parser)
            except StopIteration:
                return
            except csv.Error as error:
                cells = self._loosely(start, error)
            check_width(len(cells))
            yield Row(start, cells)

    def _feed(self) -> Iterator[str]:
        for line in self._lines:
            self.line += 1
            if self._delimiter == ALIGNED:
                line = line.replace("\t", " ").strip(" \r\n") + "\n"
            elif self._delimiter == SPACED:
                line = _WIDE_GAP.sub(lambda gap: gap[1] or "\t", line.strip(" \t\r\n")) + "\n"
            self._text = line
            yield line

    def _parser(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        delimiter = {SINGLE: "\x1f", SPACED: "\t"}.get(self._delimiter, self._delimiter)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def _loosely(self, start: int, error: csv.Error) -> list[str]:
        """The cells of a line with text after a closing quote. Across lines that is refused."""
        if self.line == start and "limit" in str(error):
            raise InputError(
                f"A cell on line {start} is beyond the limit of "
                f"{csv.field_size_limit():,} characters."
            )
        if self.line == start:
            cells = next(self._parser([self._text.rstrip("\r\n") + "\n"], strict=False))
            if not cells[-1].endswith("\n"):
                return cells
        raise InputError(
            f"A quote on line {start} is never closed. Correct it, or use --skip-line {start}."
        )


def regular_columns(text: bytes, delimiter: str, width: int) -> list[pa.Array] | None:
    """Parse at full speed if each line is one row of `width` cells. Otherwise give None."""
    quotes = b'"' in text
    if delimiter in (ALIGNED, SPACED) or not delimiter.isascii():
        return None
    data = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
    if quotes:  # Arrow sees a quote only at the very start of a cell
        spaced = np.flatnonzero((data[:-1] == ord(" ")) & (data[1:] == ord('"')))
        if np.isin(data[spaced - 1], list(f" \r\n{delimiter}".encode())).any():
            return None
    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter or "\x1f", quote_char=quotes and '"', ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, TEXT)),
        )
    except pa.ArrowInvalid:
        return None
    columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    if quotes and (
        len(table) != np.count_nonzero(data == ord("\n")) or columns[-1][-1].as_py().endswith("\n")
    ):
        return None  # a cell spans lines, or a quote is left open
    return columns


def split_lines(text: str) -> list[str]:
    """The lines of `text`. `str.splitlines` would also split at form feeds and the like."""
    return io.StringIO(text, newline="").readlines()
