"""Reading a table from a file, whole or in chunks."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ravine.files import FilePath
from ravine.tables.cells.gaps import point_out_codes
from ravine.tables.columns.convert import held_as, joined
from ravine.tables.first_pass import FirstPass
from ravine.tables.formats.detect import open_sheet
from ravine.tables.formats.streams import opened
from ravine.tables.notation import Known, readings_of, record
from ravine.tables.options import ReadOptions
from ravine.tables.second_pass import Converted, SecondPass, decide

_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class ParsedTable:
    frame: pd.DataFrame
    notices: tuple[str, ...]  # each decision in a line, with the option that overrides it
    targets: tuple[str, ...]  # the columns that the file itself calls outputs
    lines: NDArray[np.int64]  # each row's line in the file


def read(
    source: FilePath,
    options: ReadOptions = _DEFAULTS,
    known: Known | None = None,
    decided: SecondPass | None = None,
) -> ParsedTable:
    """Read a file, or standard input if `source` is "-".

    For one of several files, `decided` is what `decide` made of the `scan` of each.
    """
    with opened(source) as stream:
        sheet, first = open_sheet(stream, options, known.kinds if known else ()), None
        if decided is None:
            first = FirstPass(sheet, options, known, keep=True)
            decided = decide([("", first)])[""]
        return _assemble(list(decided.convert(sheet, first)), decided, sheet.targets, tell=True)


def read_chunks(
    source: FilePath,
    options: ReadOptions = _DEFAULTS,
    known: Known | None = None,
    decided: SecondPass | None = None,
) -> Iterator[ParsedTable]:
    """The rows that `read` gives, in bounded memory, at the cost of a second pass.

    All chunks have the same columns and dtypes. The notices come with the first, and only its
    rows are searched for gap codes.
    """
    with opened(source) as stream:
        sheet = open_sheet(stream, options, known.kinds if known else ())
        decided = decided or decide([("", FirstPass(sheet, options, known))])[""]
        for place, part in enumerate(decided.convert(sheet)):
            yield _assemble([part], decided, sheet.targets, tell=not place)


def scan(source: FilePath, options: ReadOptions, known: Known | None) -> FirstPass:
    """The first pass through one of a table's several files."""
    with opened(source) as stream:
        return FirstPass(open_sheet(stream, options, known.kinds if known else ()), options, known)


def read_table(path: FilePath, **options: Any) -> pd.DataFrame:
    """Read a table as the command line does. `options` are the fields of `ReadOptions`.

    Each decision is logged to the "ravine" logger at level INFO. How the columns were written is
    kept in the frame's `attrs`, where an estimator finds it.
    """
    table = read(path, ReadOptions(**options))
    for notice in table.notices:
        logging.getLogger("ravine").info("%s", notice)
    index = [name for name, each in readings_of(table.frame).items() if each.role == "index"]
    return table.frame.set_index(index) if index else table.frame


def _assemble(
    parts: Sequence[Converted], decided: SecondPass, targets: tuple[str, ...], tell: bool
) -> ParsedTable:
    """Join `parts`, emptying them column by column so that the table is never in memory twice."""
    lines, columns, frames = np.concatenate([lines for lines, _ in parts]), {}, []
    for dtype, run in groupby([*parts[0][1].items()], lambda each: held_as(each[1])):
        # Neighbours of one dtype share an array, or pandas would handle each column by itself.
        names = [name for name, _ in run]
        pieces = ([values.pop(name) for _, values in parts] for name in names)
        if dtype is None:
            held = dict(zip(names, map(joined, pieces), strict=True))
            frames.append(pd.DataFrame(held, copy=False))
        else:
            block = np.empty((len(names), len(lines)), dtype)
            for name, own, out in zip(names, pieces, block, strict=True):
                columns[name] = np.concatenate(own, out=out)
            frames.append(pd.DataFrame(block.T, columns=names, copy=False))
    not_gaps = {gap for each in decided.readings.values() for gap in each.notation.not_gaps}
    notices = (*decided.notices, *point_out_codes(columns, not_gaps)) if tell else ()
    frame = record(pd.concat(frames or [pd.DataFrame()], axis="columns"), decided.readings)
    return ParsedTable(frame, notices, targets, lines)
