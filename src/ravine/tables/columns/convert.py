"""The rules that turn a block of one column's cells into values."""

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ravine.errors import InputError
from ravine.tables.cells import clocks, dates, numbers
from ravine.tables.cells.categories import TRUTHS, Speller
from ravine.tables.cells.forms import GAPS, form_of
from ravine.tables.cells.gaps import gap_codes
from ravine.tables.cells.shapes import shaped
from ravine.tables.columns.kinds import Refuser
from ravine.tables.columns.survey import Example, without_gaps
from ravine.tables.notation import Notation
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.rows import BLANKS, TEXT, Lines
from ravine.text import quoted

Values: TypeAlias = Any  # a NumPy array for numbers, dates and truth values; else an Arrow one
Rule: TypeAlias = Callable[[pa.Array, Lines], Values]  # an as_ function, given its other arguments


def as_numbers(mark: str, whole: bool, options: ReadOptions, cells: pa.Array, _: Lines) -> Values:
    if cells.type == TEXT:
        values = numbers.values(shaped(without_gaps(cells, options)), mark, whole)
    else:
        values = cells.to_numpy(zero_copy_only=False)
    if whole:
        return values
    values = values.astype(float, copy=False)
    for code in gap_codes(options.gaps):
        values = np.where(values == code, np.nan, values)
    return values


def as_dates(
    notation: Notation, options: ReadOptions, refuse: Refuser, cells: pa.Array, lines: Lines
) -> Values:
    if cells.type != TEXT:
        return cells.to_numpy(zero_copy_only=False).astype(dates.DATETIME, copy=False)
    column = shaped(without_gaps(cells, options))
    moments = dates.values(column, notation.day_first is not False, expected=refuse.settled)
    stray = np.isnat(moments) & column.where(form_of(s) not in GAPS for s in column.shapes)
    if stray[row := int(stray.argmax())]:
        raise refuse.stray(Example(int(lines[row]), column.cells[row].as_py()), "date")
    if notation.last_year:
        short = dates.has_short_year(column)
        moments[short] = dates.in_century(moments[short], notation.last_year)
    return moments


def as_clocks(options: ReadOptions, cells: pa.Array, _: Lines) -> Values:
    seconds = clocks.seconds(pc.utf8_trim(without_gaps(cells, options), BLANKS))
    return np.round(seconds * 1e6).astype("timedelta64[us]")


def as_categories(speller: Speller, options: ReadOptions, cells: pa.Array, _: Lines) -> Values:
    return speller.column(without_gaps(cells, options))


def as_prose(markers: Collection[str], options: ReadOptions, cells: pa.Array, _: Lines) -> Values:
    """For free text, which has too many spellings to compare."""
    trimmed = pc.utf8_trim(cells := without_gaps(cells, options), BLANKS)
    missing = pc.is_in(trimmed, pa.array(["", *markers], TEXT))
    return pc.if_else(missing, None, cells if options.exact_categories else trimmed)


def as_truths(cells: pa.Array, _: Lines) -> Values:
    true = pa.array([word for word, truth in TRUTHS.items() if truth == "True"], TEXT)
    return pc.is_in(pc.utf8_trim(cells, BLANKS), true).to_numpy(zero_copy_only=False)


def as_written(cells: pa.Array, _: Lines) -> Values:
    return pc.if_else(pc.equal(cells, ""), None, cells) if cells.type == TEXT else cells


def as_stored(
    kind: Kind | None, levels: Sequence[str], refuse: Refuser, cells: pa.Array, lines: Lines
) -> Values:
    """For a column whose file gives it a type other than text. No `kind` keeps the stored one."""
    types, stored, options = pa.types, cells.type, refuse.survey.options
    dated, truths = types.is_timestamp(stored) or types.is_date(stored), types.is_boolean(stored)
    if is_opaque(stored) and kind != "category":
        raise InputError(f"Column {quoted(refuse.survey.name)} holds {stored}, and no {kind}s.")
    complete = not refuse.survey.count(GAPS)  # in every block, so that all get one dtype
    if truths and complete and not kind:
        return cells.to_numpy(zero_copy_only=False)
    rounded = refuse.survey.too_long and not complete  # identifiers, which floats would merge
    kind = kind or ("date" if dated else "category" if truths or rounded else "number")
    if kind == "category":
        return as_categories(Speller(levels, ()), options, _as_text(cells), lines)
    if kind == "date":
        return as_dates(Notation(), options, refuse, cells if dated else _as_text(cells), lines)
    if dated and (row := pc.index(cells.is_valid(), True).as_py()) >= 0:
        raise refuse.stray(Example(int(lines[row]), str(cells[row])), "number")
    if types.is_time(stored):
        return cells.cast(pa.time64("us"), safe=False).view(pa.duration("us")).to_numpy(False)
    if types.is_duration(stored):
        return cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
    whole = types.is_integer(stored) and stored != pa.uint64() and complete and not options.gaps
    # A decimal's direct cast does not give the nearest float.
    cells = cells.cast(TEXT) if dated or types.is_decimal(stored) else cells
    cells = cells.cast(pa.int64() if whole else pa.float64(), safe=False)
    return as_numbers(".", whole, options, cells, lines)


def is_opaque(stored: pa.DataType) -> bool:
    """Whether a type's cells are bytes, lists or the like, and not one number, text or date."""
    numeric = pa.types.is_primitive(stored) or pa.types.is_decimal(stored)
    return not (numeric or stored in (TEXT, pa.null()))


def joined(pieces: Sequence[Values]) -> Any:
    """The blocks of one column, as an array that a DataFrame can hold."""
    if isinstance(pieces[0], np.ndarray):
        return np.concatenate(pieces)
    whole = pa.chunked_array(pieces)
    if whole.type != TEXT:
        return pd.arrays.ArrowExtensionArray(whole)
    return pd.StringDtype("pyarrow", np.nan).__from_arrow__(whole)


def cell_text(cell: object) -> str:
    """A stored value as a file would hold it. 1.0 is "1", and a gap is ""."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    if isinstance(cell, float | np.floating) and cell.is_integer() and -(2.0**63) < cell < 2.0**63:
        return str(int(cell))
    if isinstance(cell, timedelta):
        return clocks.written(cell.total_seconds())
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(cell).removesuffix(" 00:00:00")


def _as_text(cells: pa.Array) -> pa.Array:
    if is_opaque(cells.type):
        return pa.array(map(cell_text, cells.to_pylist()), TEXT)
    found = pc.unique(cells)
    # NumPy keeps a float32's short spelling, 0.1, which Python's own floats would lose.
    each = found.to_numpy(False) if pa.types.is_floating(cells.type) else found.to_pylist()
    return pa.array([cell_text(cell) for cell in each], TEXT).take(pc.index_in(cells, found))
