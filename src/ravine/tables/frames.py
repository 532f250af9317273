"""Tables and columns that are already in memory."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from ravine.errors import InputError
from ravine.tables.cells.categories import Speller
from ravine.tables.columns.convert import Values, cell_text, joined
from ravine.tables.columns.kinds import find_kind
from ravine.tables.columns.rules import Judge, Wanted
from ravine.tables.columns.survey import ColumnSurvey
from ravine.tables.names import as_known, check_width, default_names, distinct
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.sheet import TEXT, RawSheet, plain
from ravine.tables.wording import quoted

_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


class CellTypeError(InputError, TypeError):
    """A cell holds a container. scikit-learn's contract calls that a TypeError."""


def as_frame(data: Any, known: Collection[str] | None = None) -> pd.DataFrame:
    """A pandas or polars frame, an array or a list of rows, as a DataFrame with text names.

    Text that reads as numbers or dates becomes them, as it would in a file. At prediction, give
    the model's column names as `known`: then text is left for `as_kind`, and nothing is retyped.
    """
    frame, stores_types = _to_pandas(data)
    check_width(frame.shape[1])
    if list(frame.columns) == list(range(frame.shape[1])):
        names = default_names(frame.shape[1], known or ())
    else:
        names = as_known(distinct([str(name) for name in frame.columns], []), known or ())
    frame = frame.set_axis(names, axis="columns").reset_index(drop=True)
    for name, dtype in zip(names, frame.dtypes, strict=True):
        if dtype.kind == "c":
            raise InputError(f"Complex data not supported: column {quoted(name)} holds some.")
        if known is None and dtype.kind in "OSU" and not isinstance(dtype, pd.CategoricalDtype):
            frame[name] = _typed(_unboxed(frame[name]), stores_types)
    return frame


def kind_of(column: pd.Series) -> Kind:
    """A column's kind, by its dtype. Truth values are categories, and durations are numbers."""
    dtype = column.dtype
    if dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype):
        return "date"
    decimal = isinstance(dtype, pd.ArrowDtype) and pa.types.is_decimal(dtype.pyarrow_dtype)
    return "number" if dtype.kind in "iufm" or decimal else "category"


def as_kind(column: pd.Series, kind: Kind, levels: Sequence[str] = ()) -> pd.Series:
    """A column as float64, as text with missing gaps, or as datetime64, however it is stored."""
    if kind == "number" and isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column if column.dtype == np.float64 else column.astype(np.float64)
    cells = _to_arrow(_unboxed(column))
    if kind == "category" and cells.type == TEXT and not len(levels):
        values = Speller((), (), exact=True).column(cells.fill_null(""))
    else:
        name = str(column.name)
        wanted = Wanted({name: kind}, {name: list(levels)}, in_memory=True)
        values = _convert(_survey(name, cells), cells, wanted)
    result = pd.Series(joined([values]), column.index, name=column.name, copy=False)
    return result.astype(np.float64) if kind == "number" else result


def _to_pandas(data: Any) -> tuple[pd.DataFrame, bool]:
    """The frame, and whether each of its columns was free to have a type of its own."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return pd.DataFrame(data), True
    if hasattr(data, "toarray"):
        raise InputError("A sparse matrix cannot be used. Convert it with toarray().")
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect"):
        import narwhals

        native = narwhals.from_native(data, allow_series=True)
        whole = native.collect() if isinstance(native, narwhals.LazyFrame) else native
        return pd.DataFrame(whole.to_pandas()), True
    if isinstance(data, Mapping):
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
    if held == "bytes":
        return column.map(cell_text)
    if held in _NUMERIC:
        whole = held == "integer" and column.notna().all() and column.abs().max() < 2**63
        return column.astype(np.int64) if whole else column.mask(column.isna()).astype(np.float64)
    if held in ("date", "datetime", "datetime64"):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    return column.infer_objects()


def _to_arrow(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "c":
        raise InputError(f"Complex data not supported: column {column.name!r} holds some.")
    if column.dtype == object and infer_dtype(column, skipna=True) not in ("string", "boolean"):
        for cell in column:
            if isinstance(cell, Mapping | list | tuple | set | np.ndarray):
                raise CellTypeError(
                    f"Column {column.name!r} holds a {type(cell).__name__}, but each cell of the "
                    "argument must be a string, a number or a date."
                )
        return pa.array([cell_text(cell) for cell in column], TEXT)
    return plain(pa.array(column, from_pandas=True))


def _typed(column: pd.Series, stores_types: bool) -> Any:
    """A column of text as the numbers or dates that it spells, if it does."""
    if kind_of(column) != "category" or column.dtype == bool:
        return column
    cells = _to_arrow(column)
    survey = _survey(str(column.name), cells)
    if cells.type != TEXT:
        return column
    if find_kind(survey, stores_types) == "category":
        return joined([cells])
    return joined([_convert(survey, cells, Wanted(in_memory=True))])


def _survey(name: str, cells: pa.Array) -> ColumnSurvey:
    survey = ColumnSurvey(name, ReadOptions())
    survey.add(cells, np.arange(1, len(cells) + 1))
    return survey


def _convert(survey: ColumnSurvey, cells: pa.Array, wanted: Wanted) -> Values:
    sheet = RawSheet([survey.name], list, place="row")
    rule = Judge([survey], sheet, ReadOptions(), wanted).rule(survey)
    return rule(cells, np.arange(1, len(cells) + 1))
