"""Reading a table from a file, whole or in chunks."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ravine.files import FilePath
from ravine.tables.cells.gaps import point_out_codes
from ravine.tables.columns.convert import joined
from ravine.tables.formats.detect import open_sheet
from ravine.tables.formats.streams import opened
from ravine.tables.notation import Known, readings_of, record
from ravine.tables.options import ReadOptions
from ravine.tables.passes import Converted, FirstPass, SecondPass, decide
from ravine.tables.rows import POOL, Lines

_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class ParsedTable:
    frame: pd.DataFrame
    notices: tuple[str, ...]  # each decision in a line, with the option that overrides it
    targets: tuple[str, ...]  # the columns that the file itself calls outputs
    lines: Lines


def read(
    source: FilePath, options: ReadOptions = _DEFAULTS, known: Known | None = None
) -> ParsedTable:
    """Read a file, or standard input if `source` is "-"."""
    [table] = read_chunks(source, options, known, whole=True)
    return table


def read_chunks(
    source: FilePath,
    options: ReadOptions = _DEFAULTS,
    known: Known | None = None,
    decided: SecondPass | None = None,
    whole: bool = False,
) -> Iterator[ParsedTable]:
    """A table's rows in bounded memory, at the cost of a second pass, or else in one chunk.

    All chunks have the same columns and dtypes. The notices come with the first, and only its
    rows are searched for gap codes. One of several files is given what was `decided` for it.
    """
    with opened(source) as stream:
        sheet, kept = open_sheet(stream, options, known), []
        if decided is None:
            first = FirstPass(sheet, options, known, keep=whole)
            decided, kept = decide([("", first)])[""], first.kept
        parts = decided.convert(sheet, kept)
        for place, some in enumerate([list(parts)] if whole else ([part] for part in parts)):
            yield _assemble(some, decided, sheet.targets, tell=not place)


def scan(source: FilePath, options: ReadOptions, known: Known | None) -> FirstPass:
    """The first pass through one of a table's several files."""
    with opened(source) as stream:
        return FirstPass(open_sheet(stream, options, known), options, known)


def read_table(path: FilePath, **options: Any) -> pd.DataFrame:
    """Read a file into a DataFrame, as the command line does. The options overrule its decisions.

    sheet, encoding, delimiter, decimal, day_first, transpose: how the file is written.
    header_line, no_header, skip_lines, keep_lines: where its table lies, with lines from 1.
    gaps, not_gaps: lists of texts that do or do not mark a missing value.
    numbers, categories, dates: lists of columns. exact_categories: merge no spellings.
    untyped: columns or patterns to leave as they are written, but for any in typed.

    Each decision is logged to the "ravine" logger at level INFO. How the columns were written is
    kept in the frame's `attrs`, where an estimator finds it.
    """
    table = read(path, ReadOptions(**options))
    for notice in table.notices:
        logging.getLogger("ravine").info(notice)
    index = [name for name, each in readings_of(table.frame).items() if each.role == "index"]
    return table.frame.set_index(index) if index else table.frame


def _assemble(
    parts: Sequence[Converted], decided: SecondPass, targets: tuple[str, ...], tell: bool
) -> ParsedTable:
    """Join `parts`, emptying them column by column so that the table is never in memory twice."""
    lines, columns, frames = np.concatenate([lines for lines, _ in parts]), {}, []
    dtypes = {k: v.dtype.str if isinstance(v, np.ndarray) else "" for k, v in parts[0][1].items()}
    for dtype, run in groupby(dtypes, dtypes.get):
        # Neighbours of one dtype share an array, or pandas would handle each column by itself.
        names = list(run)
        pieces = ([values.pop(name) for _, values in parts] for name in names)
        if not dtype:  # held by Arrow
            held: Any = dict(zip(names, map(joined, pieces), strict=True))
        else:
            wide = np.dtype("int64" if "i" in dtype else dtype)
            memory = pa.allocate_buffer(len(names) * len(lines) * wide.itemsize, POOL)
            held = np.frombuffer(memory, wide).reshape(len(names), -1).T
            for name, own, out in zip(names, pieces, held.T, strict=True):
                columns[name] = np.concatenate(own, out=out)
        frames.append(pd.DataFrame(held, columns=names, copy=False))
    not_gaps = {gap for each in decided.readings.values() for gap in each.notation.not_gaps}
    notices = (*decided.notices, *point_out_codes(columns, not_gaps)) if tell else ()
    frame = record(pd.concat(frames or [pd.DataFrame()], axis="columns"), decided.readings)
    return ParsedTable(frame, notices, targets, lines)
