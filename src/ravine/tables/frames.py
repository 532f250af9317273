"""Tables and columns that are already in memory."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_list_like

from ravine.errors import InputError
from ravine.tables.cells import dates
from ravine.tables.cells.categories import Speller
from ravine.tables.columns.convert import Values, cell_text, joined
from ravine.tables.columns.rules import Judge
from ravine.tables.columns.styles import TIMES, numbers_in, units_agree
from ravine.tables.columns.survey import ColumnSurvey
from ravine.tables.names import as_known, check_width, default_names
from ravine.tables.notation import CLOCK, Known, Notation, Reading, reading_of, readings_of, record
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.rows import TEXT, plain
from ravine.tables.sheet import RawSheet
from ravine.text import distinct, quoted

_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_WIDE = 100  # columns
_MOST_SPARSE_CELLS = 500_000_000  # 4 GB as float64


class CellTypeError(InputError, TypeError):
    """A cell holds a container. scikit-learn's contract calls that a TypeError."""


def as_frame(data: Any, known: Collection[str] | None = None) -> pd.DataFrame:
    """A pandas or polars frame, an array or a list of rows, as a DataFrame with text names.

    Text that reads as numbers or dates becomes them, as it would in a file. At prediction, give
    the model's column names as `known`: then text is left for `as_kind`, and nothing is retyped.
    """
    frame, stores_types = _to_pandas(data)
    if levels := [n for n in frame.index.names if n in (known or ()) and n not in frame.columns]:
        frame = frame.reset_index(levels)
    check_width(frame.shape[1])
    labels = [str(label) for label in frame.columns.tolist()]
    if frame.columns.tolist() == list(range(len(labels))) and set(labels).isdisjoint(known or ()):
        names = default_names(len(labels), known or ())
    else:
        names = as_known(distinct(labels, []), known or ())
    frame = renamed(frame, names)
    frame.index = pd.RangeIndex(len(frame))
    readings = dict(readings_of(frame))
    for name, dtype in zip(names, frame.dtypes.tolist(), strict=True):
        if dtype.kind == "c":
            to_arrow(frame[name])  # which refuses
        if known is None and dtype.kind in "OSU" and not isinstance(dtype, pd.CategoricalDtype):
            column = _unboxed(frame[name])
            if kind_of(column) == "category" and (cells := to_arrow(column)).type == TEXT:
                values, reading = _read(name, cells, Known(), stores_types=stores_types)
                column = joined([values])
                readings |= {name: reading} if reading else {}
            frame[name] = column
    return record(frame, readings)


def renamed(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """`frame` with new names for its columns, which keep their readings."""
    frame = frame.copy(deep=False)  # in pandas 2, set_axis and reset_index copy every cell
    if (labels := frame.columns.tolist()) == names:
        return frame
    earlier, pairs = readings_of(frame), zip(map(str, labels), names, strict=True)
    readings = {new: earlier[old] for old, new in pairs if old in earlier}
    frame.columns = list(names)
    return record(frame, readings)


def float_columns(frame: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    """The float64 columns of a table that is wider than long, by name; of any other table, none.

    Taking those at once is far quicker than having pandas make a Series of each.
    """
    if frame.shape[1] <= max(len(frame), _WIDE):
        return {}
    floats = frame.loc[:, (frame.dtypes == np.float64).to_numpy()]
    return dict(zip(floats.columns.tolist(), floats.to_numpy(float).T, strict=True))


def kind_of(column: pd.Series) -> Kind:
    """A column's kind, by its dtype. Truth values are categories, and durations are numbers."""
    dtype = column.dtype
    if dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype):
        return "date"
    decimal = isinstance(dtype, pd.ArrowDtype) and pa.types.is_decimal(dtype.pyarrow_dtype)
    return "number" if dtype.kind in "iufm" or decimal else "category"


def as_kind(
    column: pd.Series, kind: Kind, levels: Sequence[str] = (), notation: Notation | None = None
) -> pd.Series:
    """A column as float64, as text with missing gaps, or as datetime64, however it is stored.

    A model's `notation` settles what is ambiguous, and what contradicts it is refused.
    """
    dtype = column.dtype
    numbers = kind == "number" and isinstance(dtype, np.dtype) and dtype.kind in "biuf"
    if notation and (column.attrs or not numbers) and kind == kind_of(column) != "category":
        column = _reconciled(column, kind, notation)
    if numbers:
        return column if column.dtype == np.float64 else column.astype(np.float64)
    cells = to_arrow(column)
    if kind == "category" and cells.type == TEXT and not len(levels):
        values = Speller((), (), exact=True).column(cells.fill_null(""))
    else:
        if notation and kind == kind_of(column) == "date":  # its zone has been checked
            notation = replace(notation, zoned=None)
        values = _as_known(str(column.name), cells, kind, notation, levels)
    result = pd.Series(joined([values]), column.index, name=column.name, copy=False)
    return result.astype(np.float64) if kind == "number" else result


def _reconciled(column: pd.Series, kind: Kind, known: Notation) -> pd.Series:
    """Numbers or dates that were read with no model at hand, as the model would have read them."""
    reading, name = reading_of(column), quoted(str(column.name))
    found = reading.notation
    if not units_agree(found.unit, known.unit) and found.unit != CLOCK:
        raise InputError(
            f"Column {name} has {numbers_in(found.unit)}, but the model was trained on "
            f"{numbers_in(known.unit)}. Write them as those were."
        )
    if kind == "date" and known.zoned == (not found.zoned) and column.count():
        trained, advice = TIMES[not found.zoned]
        raise InputError(f"The model was trained on {trained}, unlike column {name}. {advice}")
    pairs = (found.decimal, known.decimal), (found.day_first, known.day_first)
    if reading.guessed and any(None not in pair and pair[0] != pair[1] for pair in pairs):
        return _read_again(column, kind, reading, known)
    if kind == "date" and known.last_year and found.last_year not in (None, known.last_year):
        moved = dates.in_century(column.to_numpy(dates.DATETIME), known.last_year)
        return pd.Series(moved, column.index, name=column.name)
    return column


def _read_again(column: pd.Series, kind: Kind, reading: Reading, known: Notation) -> pd.Series:
    """Put right what the reader guessed, by way of the texts that it kept."""
    name, texts = str(column.name), pa.array(reading.cells, TEXT)
    with suppress(InputError):
        old, new = (
            _as_known(name, texts, kind, notation, (), delimiter=reading.delimiter)
            for notation in (replace(reading.notation, grouped=True), known)
        )
        meant = pd.DataFrame({"old": old, "new": new}).dropna().drop_duplicates().set_index("old")
        if meant.index.is_unique and column.dropna().isin(meant.index).all():
            return column.map(meant["new"])
    option = f"decimal={known.decimal!r}" if kind == "number" else f"day_first={known.day_first}"
    raise InputError(
        f"Column {quoted(name)} could be read in two ways, and was not read as the model's table "
        f"was. Read it with {option}, or with the opposite if this table differs."
    )


def _to_pandas(data: Any) -> tuple[pd.DataFrame, bool]:
    """The frame, and whether each of its columns was free to have a type of its own."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.to_frame() if isinstance(data, pd.Series) else data, True
    if hasattr(data, "toarray"):
        if np.prod(data.shape, dtype=float) > _MOST_SPARSE_CELLS:
            raise InputError(
                f"A sparse matrix is made dense, and the limit for that is "
                f"{_MOST_SPARSE_CELLS:,} cells. Give the categories, not one-hot columns."
            )
        data = data.toarray()
    if isinstance(data, pa.RecordBatch | pa.RecordBatchReader):
        data = pa.table(data)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect"):
        import narwhals

        native = narwhals.from_native(data, allow_series=True)
        whole = native.collect() if isinstance(native, narwhals.LazyFrame) else native
        return pd.DataFrame(whole.to_pandas()), True
    if isinstance(data, Mapping):
        if data and not any(map(is_list_like, data.values())):
            return pd.DataFrame([data]), True
        try:
            return pd.DataFrame(data), True
        except ValueError as error:
            raise InputError(f"Expected columns of one length, by name: {error}.") from error
    if isinstance(data, list | tuple):
        lengths = [len(row) if isinstance(row, list | tuple | np.ndarray) else -1 for row in data]
        if odd := next((n for n, length in enumerate(lengths) if length != lengths[0]), 0):
            raise InputError(f"Rows 1 and {odd + 1} differ in length.")
        return pd.DataFrame(list(data)), False
    array = data if np.ma.isMaskedArray(data) else np.asarray(data)
    if array.ndim not in (1, 2):
        raise InputError(
            f"Expected a table of rows and columns, not {type(data).__name__} of shape "
            f"{array.shape}. To read a file, use ravine.read_table."
        )
    return pd.DataFrame(array, copy=False), False


def _unboxed(column: pd.Series) -> pd.Series:
    """Give a column of Python objects the dtype that they share, if any."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    boxed = isinstance(column.dtype, pd.CategoricalDtype | pd.SparseDtype | pd.IntervalDtype)
    if boxed or column.dtype.kind == "S":
        column = column.astype(object)
    if column.dtype != object:
        return column
    held = infer_dtype(column, skipna=True)
    if held in ("bytes", "interval"):
        return column.map(cell_text)
    if held in _NUMERIC:
        whole = held == "integer" and column.notna().all() and column.abs().max() < 2**63
        return column.astype(np.int64) if whole else column.mask(column.isna()).astype(np.float64)
    if held in ("date", "datetime", "datetime64"):
        zoned = any(getattr(cell, "tzinfo", None) for cell in column)
        return pd.to_datetime(column, utc=zoned)
    return column.infer_objects()


def to_arrow(column: pd.Series, nested: bool = False) -> pa.Array:
    """A column's cells, as text if their types are mixed. With `nested` they may be containers."""
    column = _unboxed(column)
    if column.dtype.kind == "c":
        raise InputError(f"Complex data not supported: column {column.name!r} holds some.")
    if column.dtype == object and infer_dtype(column, skipna=True) not in ("string", "boolean"):
        for cell in column:
            if isinstance(cell, Mapping | list | tuple | set | np.ndarray):
                if nested:
                    return pa.array(column, from_pandas=True)
                raise CellTypeError(
                    f"Column {column.name!r} holds a {type(cell).__name__}, but each cell of the "
                    "argument must be a string, a number or a date."
                )
        texts = pa.array([cell_text(cell) for cell in column], TEXT)
        # A further 0 keeps the point of a stored 1.125 from passing for a mark of thousands.
        sure = pc.replace_substring_regex(texts, r"(\.\d{3})$", r"\10")
        return pc.if_else([isinstance(cell, str) for cell in column], texts, sure)
    return plain(pa.array(column, from_pandas=True))


def _as_known(
    name: str, cells: pa.Array, kind: Kind, way: Notation | None, levels: Sequence[str], **file: Any
) -> Values:
    """The cells' values, with times of day as seconds."""
    known = Known({name: kind}, {name: levels}, {name: way} if way else {})
    values, _ = _read(name, cells, known, **file)
    timed = isinstance(values, np.ndarray) and values.dtype.kind == "m"
    return values / np.timedelta64(1, "s") if timed else values


def _read(name: str, cells: pa.Array, known: Known, **file: Any) -> tuple[Values, Reading | None]:
    """The cells as a file's column would be read, unless they are categories of no model."""
    survey = ColumnSurvey(name, ReadOptions(), known.notations.get(name))
    survey.add(cells, rows := np.arange(1, len(cells) + 1))
    judge = Judge([survey], RawSheet([name], list, in_memory=True, place="row", **file), known)
    if judge.kinds[name] == "category" and not known.kinds:
        return cells, None
    return judge.rule(survey, stored=cells.type != TEXT)(cells, rows), judge.readings[name]
