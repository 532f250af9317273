"""Reading a table from a file, whole or in chunks."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ravine.files import FilePath
from ravine.tables.cells.gaps import point_out_codes
from ravine.tables.columns.convert import joined
from ravine.tables.formats.detect import open_sheet
from ravine.tables.formats.streams import opened
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.passes import Part, SheetReader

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
    kinds: Mapping[str, Kind] | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
) -> ParsedTable:
    """Read a file, or standard input if `source` is "-".

    `kinds` and `levels` are a model's columns and their known categories. Those columns get the
    model's names and kinds, and all the others stay as they are written.
    """
    with opened(source) as stream:
        sheet = open_sheet(stream, options, kinds or ())
        reader = SheetReader(sheet, options, kinds, levels or {}, keep=True)
        return _assemble(list(reader.parts()), reader.notices, sheet.targets)


def read_chunks(
    source: FilePath,
    options: ReadOptions = _DEFAULTS,
    kinds: Mapping[str, Kind] | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[ParsedTable]:
    """The rows that `read` gives, in bounded memory, at the cost of a second pass.

    All chunks have the same columns and dtypes. The notices come with the first, and only its
    rows are searched for gap codes.
    """
    with opened(source) as stream:
        sheet = open_sheet(stream, options, kinds or ())
        reader = SheetReader(sheet, options, kinds, levels or {}, keep=False)
        for place, part in enumerate(reader.parts()):
            yield _assemble([part], None if place else reader.notices, sheet.targets)


def read_table(path: FilePath, **options: Any) -> pd.DataFrame:
    """Read a table as the command line does. `options` are the fields of `ReadOptions`.

    Each decision is logged to the "ravine" logger at level INFO.
    """
    table = read(path, ReadOptions(**options))
    for notice in table.notices:
        logging.getLogger("ravine").info("%s", notice)
    return table.frame


def _assemble(
    parts: Sequence[Part], notices: list[str] | None, targets: tuple[str, ...]
) -> ParsedTable:
    """Join `parts`, emptying them column by column so that the table is never in memory twice."""
    columns = {name: joined([values.pop(name) for _, values in parts]) for name in [*parts[0][1]]}
    told = () if notices is None else (*notices, *point_out_codes(columns))
    lines = np.concatenate([lines for lines, _ in parts])
    return ParsedTable(pd.DataFrame(columns, copy=False), told, targets, lines)
