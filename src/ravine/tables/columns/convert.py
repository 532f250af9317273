"""The rules that turn a block of one column's cells into values."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravine.errors import InputError
from ravine.tables.cells import clocks, dates, numbers
from ravine.tables.cells.categories import TRUTHS, Speller
from ravine.tables.cells.forms import GAPS, form_of
from ravine.tables.cells.gaps import gap_codes
from ravine.tables.cells.quick import empty_as_null
from ravine.tables.cells.shapes import shaped
from ravine.tables.columns.kinds import Refuser
from ravine.tables.columns.survey import Example, Lines, Numbers, without_gaps
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.sheet import BLANKS, TEXT
from ravine.tables.wording import quoted

Values: TypeAlias = Any  # a NumPy array for numbers, dates and truth values; else an Arrow one
Rule: TypeAlias = Callable[[pa.Array, Lines], Values]


@dataclass(frozen=True)
class AsNumbers:
    mark: str
    whole: bool
    options: ReadOptions

    def __call__(self, cells: pa.Array, lines: Lines) -> Values:
        column = shaped(without_gaps(cells, self.options))
        return self.finish(numbers.values(column, self.mark, self.whole))

    def finish(self, values: Numbers) -> Values:
        if self.whole:
            return values
        return _without_codes(values.astype(float, copy=False), self.options)


@dataclass(frozen=True)
class AsDates:
    day_first: bool
    last_year: int | None  # that a two-digit year can mean
    options: ReadOptions
    refuse: Refuser

    def __call__(self, cells: pa.Array, lines: Lines) -> Values:
        column = shaped(without_gaps(cells, self.options))
        moments = dates.values(column, self.day_first, expected=self.refuse.settled)
        stray = np.isnat(moments) & column.where(form_of(s) not in GAPS for s in column.shapes)
        if stray.any():
            row = int(stray.argmax())
            raise self.refuse.stray(Example(int(lines[row]), column.cells[row].as_py()), "date")
        if self.last_year:
            short = dates.has_short_year(column)
            moments[short] = dates.in_century(moments[short], self.last_year)
        return moments


@dataclass(frozen=True)
class AsClocks:
    options: ReadOptions

    def __call__(self, cells: pa.Array, lines: Lines) -> Values:
        seconds = clocks.seconds(pc.utf8_trim(without_gaps(cells, self.options), BLANKS))
        return np.round(seconds * 1e6).astype("timedelta64[us]")


@dataclass(frozen=True)
class AsText:
    speller: Speller | None  # None for free text, which has too many spellings to compare
    markers: Collection[str]
    options: ReadOptions

    def __call__(self, cells: pa.Array, lines: Lines) -> Values:
        cells = without_gaps(cells, self.options)
        if self.speller:
            return self.speller.column(cells)
        trimmed = pc.utf8_trim(cells, BLANKS)
        missing = pc.is_in(trimmed, pa.array(["", *self.markers], TEXT))
        return pc.if_else(missing, None, cells if self.options.exact_categories else trimmed)


def as_truths(cells: pa.Array, lines: Lines) -> Values:
    true = pa.array([word for word, truth in TRUTHS.items() if truth == "True"], TEXT)
    return pc.is_in(pc.utf8_trim(cells, BLANKS), true).to_numpy(zero_copy_only=False)


def as_written(cells: pa.Array, lines: Lines) -> Values:
    return empty_as_null(cells.fill_null("")) if cells.type == TEXT else cells


@dataclass(frozen=True)
class AsStored:
    """The rule for a column whose file gives it a type other than text."""

    kind: Kind | None  # None keeps the stored one
    levels: Sequence[str]
    has_gaps: bool  # in any block, so that all blocks get one dtype
    options: ReadOptions
    refuse: Refuser

    def __call__(self, cells: pa.Array, lines: Lines) -> Values:
        stored = _stored_kind(cells.type)
        if stored is None:
            raise InputError(
                f"Column {quoted(self.refuse.name)} holds {cells.type}, but a cell must be "
                "one number, text or date. Leave the column out with --ignore."
            )
        kind, truths = self.kind or stored, pa.types.is_boolean(cells.type)
        if truths and not self.kind and not self.has_gaps:
            return cells.to_numpy(zero_copy_only=False)
        if kind == "category":
            text = without_gaps(_as_text(cells), self.options)
            return Speller(self.levels, ()).column(text)
        if kind == stored == "date":
            return cells.to_numpy(zero_copy_only=False).astype(dates.DATETIME)
        if kind == "date":
            return AsDates(True, None, self.options, self.refuse)(_as_text(cells), lines)
        if stored == "number" or truths:
            return self._numbers(cells)
        if (row := pc.index(cells.is_valid(), True).as_py()) >= 0:
            raise self.refuse.stray(Example(int(lines[row]), str(cells[row])), "number")
        return np.full(len(cells), np.nan)

    def _numbers(self, cells: pa.Array) -> Values:
        if pa.types.is_time(cells.type):
            since_midnight = cells.cast(pa.time64("us"), safe=False).view(pa.duration("us"))
            return since_midnight.to_numpy(zero_copy_only=False)
        if pa.types.is_duration(cells.type):
            return cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        whole = pa.types.is_integer(cells.type) and cells.type != pa.uint64()
        if whole and not self.has_gaps and not self.options.gaps:
            return cells.to_numpy().astype(np.int64)
        if pa.types.is_decimal(cells.type):
            cells = cells.cast(TEXT)  # a direct cast does not give the nearest float
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return _without_codes(values, self.options)


def held_as(values: Values) -> str | None:
    """The NumPy dtype of the column that `values` are a block of, or None if Arrow holds it."""
    if not isinstance(values, np.ndarray):
        return None
    return "int64" if values.dtype.kind == "i" else values.dtype.str


def joined(pieces: Sequence[Values]) -> Any:
    """The blocks of one column, as an array that a DataFrame can hold."""
    if isinstance(pieces[0], np.ndarray):
        return np.concatenate(pieces, dtype=held_as(pieces[0]))
    whole = pa.chunked_array(pieces)
    if whole.type != TEXT:
        return pd.arrays.ArrowExtensionArray(whole)
    return pd.StringDtype("pyarrow", np.nan).__from_arrow__(whole)


def _without_codes(values: NDArray[np.float64], options: ReadOptions) -> NDArray[np.float64]:
    for code in gap_codes(options.gaps):
        values = np.where(values == code, np.nan, values)
    return values


def _stored_kind(stored: pa.DataType) -> Kind | None:
    types = pa.types
    if types.is_timestamp(stored) or types.is_date(stored):
        return "date"
    if types.is_boolean(stored):
        return "category"
    numeric = (types.is_integer, types.is_floating, types.is_decimal, types.is_temporal)
    return "number" if types.is_null(stored) or any(test(stored) for test in numeric) else None


def cell_text(cell: object) -> str:
    """A stored value as a file would hold it. 1.0 is "1", and a gap is ""."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    if (
        isinstance(cell, float | np.floating)
        and float(cell).is_integer()
        and abs(float(cell)) < 2**63
    ):
        return str(int(cell))
    if isinstance(cell, timedelta):
        return clocks.written(cell.total_seconds())
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(cell).removesuffix(" 00:00:00")


def _as_text(cells: pa.Array) -> pa.Array:
    found = pc.unique(cells)
    # NumPy keeps a float32's short spelling, 0.1, which Python's own floats would lose.
    each = found.to_numpy(False) if pa.types.is_floating(cells.type) else found.to_pylist()
    return pa.array([cell_text(cell) for cell in each], TEXT).take(pc.index_in(cells, found))
