"""Finding the header, or seeing that there is none, among a table's first rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from ravine.tables.cells import numbers
from ravine.tables.cells.forms import GAPS, NUMBERS, Form, form_of
from ravine.tables.cells.units import is_unit
from ravine.tables.names import folded, made_up
from ravine.tables.sheet import Row

_JUDGED = 200  # columns: enough to tell names from data
_SORTS = {Form.DATE: "date", Form.TRUTH: "truth", Form.CLOCK: "text", Form.TEXT: "text"}


def filled(row: Row) -> int:
    """The number of cells that are not empty."""
    return len(row.cells) - row.cells.count("")


def extent(row: Row) -> int:
    """The number of cells, less the empty ones at the end."""
    return next((n for n in range(len(row.cells), 0, -1) if row.cells[n - 1]), 0)


def sort_of(cell: str) -> str | None:
    """One of number, date, truth and text, or None for a gap."""
    form = form_of(cell)
    return None if form in GAPS else "number" if form in NUMBERS else _SORTS[form]


class Head:
    """A table's first rows. The later half of them is taken to show what data looks like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        later = [row for row in rows[len(rows) // 2 :] if filled(row) > 1] or rows[len(rows) // 2 :]
        lengths = Counter(len(row.cells) for row in rows)
        usual = Counter(len(row.cells) for row in later)
        self.width = max(usual, key=lambda length: (usual[length], lengths[length]))
        self._body = [row for row in later if len(row.cells) == self.width]
        self.extent = max(map(extent, self._body))
        self._used = sum(map(any, zip(*(row.cells for row in self._body), strict=True)))
        self._sorts: dict[int, str] = {}  # of the columns that hold values, not text
        for place in range(min(self.width, _JUDGED)):
            sorts = Counter(filter(None, (sort_of(row.cells[place]) for row in self._body)))
            for sort in ("truth", "date", "number"):
                if sorts[sort] and 2 * sorts[sort] >= sorts.total():
                    self._sorts[place] = sort

    def fits(self, row: Row) -> bool:
        return extent(row) <= self.width and len(row.cells) >= self.extent

    def words_and_values(self, row: Row) -> tuple[int, int]:
        """How many of a row's cells in the columns of values are words, and how many belong."""
        words = values = 0
        for place, sort in self._sorts.items():
            cell = row.cells[place] if place < len(row.cells) else ""
            found = sort_of(cell)
            values += found == sort
            mistyped = found == "text" and re.fullmatch(r"[-+.,\d ]+", cell)
            words += found not in (None, sort) and not mistyped
        return words, values

    def is_title(self, row: Row) -> bool:
        words, values = self.words_and_values(row)
        if filled(row) == 1:
            return self._used > 1 and not values and sort_of("".join(row.cells)) is not None
        return words > 0 and (not self.fits(row) or 2 * filled(row) <= self._used)

    def is_names(self, row: Row) -> bool:
        """Whether a row could be the header."""
        if filled(row) + (not row.cells[0]) < min(max(2, self._used / 2), self._used):
            return False
        if not self._sorts:
            return not self._recurs(row)
        words, values = self.words_and_values(row)
        return words > values or self._is_numbered(row, words)

    def is_units(self, row: Row, header: Row) -> bool:
        pairs = zip(row.cells, header.cells, strict=False)
        cells = [cell for cell, name in pairs if sort_of(cell) and cell != name]
        words, values = self.words_and_values(row)
        units = sum(map(is_unit, cells))
        if values:  # 1 is the unit of a ratio
            return units > values == cells.count("1") and words > 1
        return words > 0 and 2 * units >= len(cells) + (len(cells) == 2) and units > 0

    def find(self, known: Collection[str]) -> Row | None:
        """The header. `known` are the names that a model expects."""
        wanted = {folded(name) for name in known}
        if wanted and not made_up(known):
            found = [len(wanted & set(map(folded, row.cells))) for row in self._above_data(1)]
            if any(found):
                return self.rows[found.index(max(found))]
        if made_up(known) and not self._sorts:
            return self.rows[0] if wanted & set(self.rows[0].cells) else None
        best: Row | None = None
        for row in self._above_data(0):
            if not self._sorts and best and (best.cells[0] or self.fits(best)) and self._full(best):
                break
            if self.is_names(row) and (best is None or self._replaces(row, best)):
                best = row
            elif not self._sorts and best is None and self._full(row):
                break
        return best

    def _full(self, row: Row) -> bool:
        return self.fits(row) and filled(row) + (not row.cells[0]) >= self._used

    def _above_data(self, more: int) -> Sequence[Row]:
        """The rows before the first that is plainly data, and `more`."""
        for place, row in enumerate(self.rows):
            words, values = self.words_and_values(row)
            plain = values and not words and 2 * filled(row) > self._used and self.fits(row)
            if plain and not self._is_numbered(row, 0):
                return self.rows[: place + more]
        return self.rows

    def _replaces(self, row: Row, above: Row) -> bool:
        """Whether `row` is a better header than one further up."""
        if self.is_units(row, above) or row.cells == above.cells:
            return False
        if self.fits(row) != self.fits(above):
            return self.fits(row) and not self._is_just_ragged(above, row)
        if filled(row) != filled(above):
            return len(set(row.cells) - {""}) + (not row.cells[0]) > len(set(above.cells) - {""})
        words, values = self.words_and_values(above)
        set_apart = row.line > above.line + 1 or above.cells[0].endswith((":", "="))
        groups = len(set(above.cells)) < len(set(row.cells))
        return bool(self._sorts) and (set_apart or groups or (values > 0 and words > 0))

    def _is_just_ragged(self, above: Row, row: Row) -> bool:
        """Whether `above` is a header of the wrong length, in a table that is all text."""
        return not self._sorts and row.line == above.line + 1 and filled(above) > 2

    def _recurs(self, row: Row) -> bool:
        """Whether a row's cells come again in other rows, as data does and names do not."""
        others = [other.cells for other in self.rows if other.cells != row.cells]
        others = [cells for cells in others if len(cells) == len(row.cells)]
        judged = list(enumerate(row.cells[:_JUDGED]))
        repeats = sum(any(cells[i] == cell for cells in others) for i, cell in judged if cell)
        return 2 * repeats > len(judged) or repeats > 1

    def _is_numbered(self, row: Row, words: int) -> bool:
        """Whether the numbers in a row are names, such as years, wavelengths or 0, 1, 2."""
        places = [i for i, sort in self._sorts.items() if sort == "number" and i < len(row.cells)]
        places = [i for i in places if sort_of(row.cells[i]) == "number"]
        if len(places) + words < 2 or not places:
            return False
        names = np.array([numbers.value(row.cells[i]) for i in places])
        steps = np.diff(names) if np.isfinite(names).all() else np.zeros(1)
        if not ((steps > 0).all() or (steps < 0).all()):
            return False
        below = [r for r in self.rows if r.line > row.line and len(r.cells) == self.width]
        if len(below) < 3:
            return False
        data = np.array([[numbers.value(each.cells[i]) for i in places] for each in below])
        data[~np.isfinite(data)] = np.nan
        low, high = np.fmin.reduce(data), np.fmax.reduce(data)
        distance = np.maximum(low - names, names - high)
        if (distance > (2 if len(below) > 8 else 5) * (high - low)).all() and (high > low).any():
            return True
        if len(places) < 3 or not np.allclose(steps, steps[0]):
            return False
        even = np.isclose(np.diff(data, 2), 0).all(axis=1)
        return not even.any() and (len(places) > 3 or words > 0 or bool(np.any(data % 1 > 0)))
