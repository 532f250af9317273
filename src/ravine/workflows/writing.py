"""Writing a table as CSV, TSV, Parquet or an Excel workbook, a frame at a time."""

import io
import os
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from importlib.util import find_spec
from itertools import chain
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ravine.errors import InputError
from ravine.files import FilePath, check_outputs, is_stream, replacing
from ravine.tables import TEXT, cell_text, plain

_ROWS = 50_000  # turned into text at once
_BOOK = {"constant_memory": True, "use_zip64": True}
_SHOWN = dict.fromkeys([datetime, pd.Timestamp], "yyyy-mm-dd hh:mm:ss") | {date: "yyyy-mm-dd"}
_SHOWN |= dict.fromkeys([timedelta, pd.Timedelta, time], "[h]:mm:ss")
_TOO_LARGE = "A workbook holds at most {}. Write .csv or .parquet instead."
_FORMULA = r"^([\t\r]|\s*[-+=@＝＋－＠])"
_HARMLESS = r"^ *([-+]|[-+]([0-9][0-9., ']*|[.,][0-9]+)([eE][-+]?[0-9]+)?%?|-inf) *$"


def check_rows_file(path: Path | None, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a file whose ending names no format that can be written, or which is an input."""
    if path is None:
        return
    if path.suffix.lower() not in (".csv", ".tsv", ".parquet", ".xlsx") and not is_stream(path):
        raise InputError(f"Cannot write {path}: the ending must be .csv, .tsv, .parquet or .xlsx.")
    if path.suffix.lower() == ".xlsx" and not find_spec("xlsxwriter"):
        raise InputError('This needs XlsxWriter. In ravine\'s folder, run: pip install ".[xlsx]"')
    check_outputs([path], inputs)


def write(frames: Iterable[pd.DataFrame], path: FilePath | TextIO) -> None:
    """Write frames with the same columns as one table. An open text stream gets CSV."""
    if not isinstance(path, str | os.PathLike):
        _write_text(frames, path, ",")
        return
    check_rows_file(Path(path))
    ending = Path(path).suffix.lower()
    with replacing(path) as draft:
        if ending == ".parquet":
            _write_parquet(frames, draft)
        elif ending == ".xlsx":
            draft.write_bytes(_workbook(frames))
        else:
            with draft.open("w", encoding="utf-8", newline="") as stream:
                _write_text(frames, stream, "\t" if ending == ".tsv" else ",")


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet as pq

    tables = (pa.table({str(name): _to_arrow(each[name]) for name in each}) for each in frames)
    first = next(tables, pa.table({}))
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _workbook(frames: Iterable[pd.DataFrame]) -> bytes:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory() as folder:
        book = Workbook(content := io.BytesIO(), _BOOK | {"tmpdir": folder})
        sheet, line = book.add_worksheet(), 0
        styles = {kind: book.add_format({"num_format": shown}) for kind, shown in _SHOWN.items()}
        for frame in frames:
            if max(line, 1) + len(frame) > sheet.xls_rowmax or frame.shape[1] > sheet.xls_colmax:
                raise InputError(_TOO_LARGE.format("1,048,576 rows and 16,384 columns"))
            for row in chain([] if line else [map(str, frame)], frame.itertuples(index=False)):
                for place, cell in enumerate(map(_for_workbook, row)):
                    # Text is never a formula or a link.
                    put = sheet.write_string if isinstance(cell, str) else sheet.write
                    if put(line, place, cell, styles.get(type(cell))):
                        raise InputError(_TOO_LARGE.format("32,767 characters in a cell"))
                line += 1
        sheet.set_column(0, sheet.dim_colmax or 0, 20)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, as of a full disk
    return content.getvalue()


def _for_workbook(cell: object) -> object:
    """The cell, as text where Excel could not hold its value."""
    if isinstance(cell, date | time):
        fits = getattr(cell, "year", 1900) >= 1900 and not getattr(cell, "tzinfo", None)
    elif isinstance(cell, Decimal):
        fits = cell == Decimal(f"{cell:.15g}")
    elif isinstance(cell, timedelta):
        fits = cell.days >= 0
    else:  # whole numbers keep 15 digits
        fits = isinstance(cell, int | float) and abs(cell) < (10**15 if type(cell) is int else inf)
    return cell if fits else cell_text(cell) or None


def _to_arrow(column: pd.Series) -> pa.Array:
    cells = plain(pa.array(column, from_pandas=True))
    # A frame in which a text column is all gaps must still agree with the next frame.
    return cells.cast(TEXT) if cells.type == pa.null() else cells


def _write_text(frames: Iterable[pd.DataFrame], stream: TextIO, delimiter: str) -> None:
    for place, frame in enumerate(frames):
        if place == 0:
            names = _guarded(pa.array([str(name) for name in frame.columns], TEXT))
            stream.write(delimiter.join(names.to_pylist()) + "\n")
        for start in range(0, len(frame), _ROWS):
            columns = [_as_text(column) for _, column in frame.iloc[start : start + _ROWS].items()]
            separator = pa.scalar(delimiter, TEXT)
            rows = pc.binary_join_element_wise(*columns, separator, null_handling="replace")
            # Readers skip a blank line, so a lone gap is written as an empty quote.
            stream.write("".join((row or '""') + "\n" for row in rows.to_pylist()))


def _as_text(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        return _to_arrow(column).cast(TEXT)
    if column.dtype.kind == "b":
        return pc.if_else(_to_arrow(column), "True", "False").cast(TEXT)
    if column.dtype.kind == "M":
        return _to_arrow(column.astype(str).where(column.notna())).cast(TEXT)
    if isinstance(column.dtype, pd.StringDtype):
        return _guarded(_to_arrow(column))
    return _guarded(pa.array([cell_text(cell) for cell in column], TEXT))


def _guarded(cells: pa.Array) -> pa.Array:
    """Keep text as text: an apostrophe before a formula, and quotes around any separator."""
    runs = pc.match_substring_regex(cells, _FORMULA)
    if pc.any(runs).as_py():
        runs = pc.and_not(runs, pc.match_substring_regex(cells, _HARMLESS))
        cells = pc.if_else(runs, pc.binary_replace_slice(cells, 0, 0, "'"), cells)
    splits = pc.match_substring_regex(cells, r'[,;\t"\r\n]|^[ #]')
    if pc.any(splits).as_py():
        quote, nothing = pa.scalar('"', TEXT), pa.scalar("", TEXT)
        enclosed = quote, pc.replace_substring(cells, '"', '""'), quote
        cells = pc.if_else(splits, pc.binary_join_element_wise(*enclosed, nothing), cells)
    return cells
