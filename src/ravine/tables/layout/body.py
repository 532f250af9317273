"""The rows below the header that are not data: empty rows, comments and repeats of the header."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravine.tables.cells.gaps import MARKERS
from ravine.tables.cells.shapes import raw
from ravine.tables.names import tidy
from ravine.tables.sheet import BLANKS, TEXT, RawSheet, RowBlock
from ravine.tables.wording import some_lines

_WORDING = {
    "empty": "Skipped the empty {}.",
    "comment": "Skipped {} as a comment (--keep-line).",
    "header": "Skipped {} as a repeat of the names (--keep-line).",
}


class Body:
    """One pass through a sheet's data rows."""

    def __init__(self, sheet: RawSheet, skip: Collection[int], keep: Collection[int]) -> None:
        self._sheet, self._skip, self._keep = sheet, list(skip), list(keep)
        self._lines: dict[str, list[int]] = defaultdict(list)  # the first few, by reason
        self._counts: Counter[str] = Counter()

    @property
    def notices(self) -> list[str]:
        return [
            _WORDING[reason].format(some_lines(lines, self._counts[reason]))
            for reason, lines in self._lines.items()
        ]

    def __iter__(self) -> Iterator[RowBlock]:
        for block in self._sheet.blocks():
            dropped = np.isin(block.lines, self._skip)
            if self._sheet.freehand and len(rows := self._suspects(block)):
                rows = rows[~dropped[rows] & ~np.isin(block.lines[rows], self._keep)]
                for reason, found in self._not_data(block, rows).items():
                    self._note(reason, block.lines[rows[found]])
                    dropped[rows[found]] = True
            if not dropped.all():
                yield block.without(dropped)

    def _note(self, reason: str, lines: NDArray[np.int64]) -> None:
        if len(lines):
            self._counts[reason] += len(lines)
            self._lines[reason] = (self._lines[reason] + lines[:4].tolist())[:4]

    def _suspects(self, block: RowBlock) -> NDArray[np.intp]:
        """The rows that may not be data, by their first byte, which is quick for a clean block."""
        rows, found = np.arange(len(block.lines)), []
        for cells, name in zip(block.columns, self._sheet.names, strict=False):
            text, offsets = raw(cells)
            if len(text):
                starts = offsets.take(rows)
                first, filled = text.take(starts, mode="clip"), starts < offsets[1:].take(rows)
                odd = (first <= ord("#")) | (first > 127) | (first == (name.encode() or b" ")[0])
                found.append(rows[odd & filled])
                if not len(rows := rows[~filled]):
                    break
        return np.sort(np.concatenate([*found, rows]))

    def _not_data(self, block: RowBlock, rows: NDArray[np.intp]) -> dict[str, NDArray[np.bool_]]:
        """Which of `rows` are not data, by reason."""
        first, lines = pc.utf8_trim(block.columns[0].take(rows), BLANKS), block.lines[rows]
        width = len(block.columns)
        too_long = np.isin(lines, [n for n, cells in block.ragged.items() if cells > width])
        hashed = np.array(pc.starts_with(first, "#"))
        if hashed.any():
            hashed &= ~np.array(pc.is_in(first, pa.array(MARKERS, TEXT)))
        alone = _holding(block, rows, hashed | np.array(pc.equal(first, "")), [""] * width)
        comment = hashed & (alone & (width > 1) | np.isin(lines, list(block.ragged)))
        if hashed.any():
            spaced = r"^#+\s" if self._sheet.delimiter != " " else r"^#+(\s|$)"
            comment |= np.array(pc.match_substring_regex(first, spaced))
        found = {"empty": alone & ~hashed & ~too_long, "comment": comment}
        names = self._sheet.names
        if self._sheet.named and width > 1 and not all(tidy(n)[:1].isdigit() for n in names if n):
            found["header"] = _holding(block, rows, np.array(pc.equal(first, names[0])), names)
        return found


def _holding(
    block: RowBlock, rows: NDArray[np.intp], chosen: NDArray[np.bool_], cells: list[str]
) -> NDArray[np.bool_]:
    """Narrow the chosen among `rows` to those that, after their first cell, hold just `cells`."""
    for column, cell in zip(block.columns[1:], cells[1:], strict=True):
        if not chosen.any():
            break
        chosen[chosen.copy()] = np.array(
            pc.equal(pc.utf8_trim(column.take(rows[chosen]), BLANKS), cell)
        )
    return chosen
