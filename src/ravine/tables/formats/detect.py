"""Telling a file's format by its content, since endings often lie."""

from collections.abc import Collection
from typing import IO

from ravine.errors import InputError
from ravine.tables.formats.arff import is_arff, read_arff
from ravine.tables.formats.delimited import read_delimited
from ravine.tables.formats.fann import is_fann, read_fann
from ravine.tables.formats.streams import Text, find_encoding, first_bytes
from ravine.tables.options import ReadOptions
from ravine.tables.sheet import RawSheet

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOT_TABLES = {
    (b"%PDF-",): "a PDF file",
    (b"<?xml", b"<html", b"<!DOCTYP", b"<!doctyp", b"<table"): "HTML or XML",
    (b'{"', b"{\n", b"{\r\n", b"[{", b"[[", b"[\n", b"[\r\n"): "JSON",
    (b"MATLAB 5", b"MATLAB 7"): "a MATLAB file",
    (b"\x93NUMPY",): "a NumPy file",
    (b"FANN_F",): "a FANN network",
    (b"\x89PNG", b"\xff\xd8\xff"): "a picture",
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"): "compressed, but not with gzip",
}


def open_sheet(stream: IO[bytes], options: ReadOptions, known: Collection[str]) -> RawSheet:
    """The file's cells, whatever its format. `known` are the column names that a model expects."""
    start = first_bytes(stream)
    if start.startswith(_WORKBOOKS):
        from ravine.tables.formats.workbook import read_workbook

        return read_workbook(stream, options, known)
    if options.sheet is not None:
        raise InputError("--sheet applies to workbooks, and this file is not one.")
    if start.startswith(b"PAR1") and not start[4:].decode("latin-1").isprintable():
        from ravine.tables.formats.parquet import read_parquet

        return read_parquet(stream)
    for starts, what in _NOT_TABLES.items():
        if start.startswith(starts) and options.delimiter is None:
            raise InputError(f"This file is {what}. Save the table as CSV, Excel or Parquet.")
    encoding = options.encoding or find_encoding(stream)
    if is_arff(Text(stream, encoding)):
        sheet = read_arff(stream, encoding)
    elif options.delimiter is None and is_fann(Text(stream, encoding)):
        sheet = read_fann(stream, encoding, known)
    else:
        sheet = read_delimited(stream, encoding, options, known)
    if encoding != "utf-8":
        sheet.notices.insert(0, f"Read the text as {encoding} (--encoding).")
    return sheet
