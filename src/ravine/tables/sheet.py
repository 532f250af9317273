"""What every format gives the reader: named columns of cells, a block of rows at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravine.tables.options import Kind

TEXT = pa.large_string()
BLANKS = " \t\r\n\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class RowBlock:
    """Some consecutive rows, held by column."""

    lines: NDArray[np.int64]  # each row's line in the file
    columns: list[pa.Array]  # TEXT, unless the format stores types
    ragged: Mapping[int, int] = field(default_factory=dict)  # line -> cells that it really has

    @classmethod
    def of(cls, rows: Sequence[Row], width: int, ragged: Mapping[int, int]) -> "RowBlock":
        """The block of `rows`, which hold `width` cells each."""
        cells = pa.array([cell for row in rows for cell in row.cells], TEXT)
        starts = np.arange(len(rows)) * width
        lines = np.array([row.line for row in rows], np.int64)
        return cls(lines, [cells.take(starts + place) for place in range(width)], ragged)

    def without(self, dropped: NDArray[np.bool_]) -> "RowBlock":
        if not dropped.any():
            return self
        gone, kept = set(self.lines[dropped].tolist()), pa.array(~dropped)
        ragged = {line: cells for line, cells in self.ragged.items() if line not in gone}
        return RowBlock(
            self.lines[~dropped], [cells.filter(kept) for cells in self.columns], ragged
        )

    def last_rows(self, count: int) -> list[Row]:
        start = max(len(self.lines) - count, 0)
        rows = zip(*(cells[start:].to_pylist() for cells in self.columns), strict=True)
        return [Row(int(n), list(row)) for n, row in zip(self.lines[start:], rows, strict=True)]


@dataclass(frozen=True)
class RawSheet:
    """A table as its file holds it, before any cell is given a meaning."""

    names: list[str]  # "" where the header has a blank
    blocks: Callable[[], Iterable[RowBlock]]  # starts again at each call
    notices: list[str] = field(default_factory=list)
    named: bool = True  # False if the names were made up
    freehand: bool = False  # people may have put comments, totals and empty rows among the data
    stores_types: bool = False  # so digits stored as text are meant as text
    delimiter: str | None = None  # hints at the decimal mark; None if this is not delimited text
    pointed: frozenset[int] = frozenset()  # columns with stored fractions, written out with a "."
    place: str = "line"  # what messages call a position
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # as the file declares them
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    targets: tuple[str, ...] = ()
    roles: Mapping[str, Literal["index", "weight"]] = field(default_factory=dict)


def plain(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The cells in one array, with text as TEXT, whichever of Arrow's ways it was stored in."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    return cells.cast(TEXT) if cells.type in (pa.string(), pa.string_view()) else cells
