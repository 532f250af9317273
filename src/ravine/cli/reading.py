"""The options that override how a table is read. Every command that reads one takes them."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from ravine.cli import console
from ravine.cli.options import Files, flag, group, option
from ravine.errors import require

if TYPE_CHECKING:
    from ravine.tables import ReadOptions
    from ravine.workflows.opening import Table

Data: TypeAlias = "Table"  # for commands, which must not import pandas to name it
_MOST_SKIPPED = 1_000_000


def read_options(
    sheet: list[str] | None = option("A workbook's sheet, or a MATLAB variable."),
    encoding: str | None = option("The text's encoding, such as cp1251."),
    delimiter: str | None = option("One character, or tab, space or none.", "CHAR"),
    header_line: int | None = option("The line that holds the column names."),
    no_header: bool = flag("The columns have no names."),
    skip_lines: list[str] | None = option("Leave out this line, or lines such as 7-12.", "N"),
    keep_lines: list[int] | None = option("This line is data, not units or totals."),
    decimal: str | None = option("The decimal mark: a point or a comma.", "MARK"),
    day_first: bool | None = option("How to read 03/02/2026."),
    gaps: list[str] | None = option("This marks a missing value.", "TEXT"),
    not_gaps: list[str] | None = option("This is a value, and not missing.", "TEXT"),
    numbers: list[str] | None = option("Read this column as numbers.", "COL"),
    categories: list[str] | None = option("Read this column as categories.", "COL"),
    dates: list[str] | None = option("Read this column as dates.", "COL"),
    exact_categories: bool = flag("Keep 'Oak' and 'oak' apart."),
    transpose: bool | None = option("Which way the rows of MATLAB, NumPy or JSON run."),
) -> "ReadOptions":
    given = {name: value for name, value in locals().items() if value is not None}
    from ravine.tables import ReadOptions

    given["skip_lines"] = [line for each in skip_lines or () for line in _lines(each)]
    return ReadOptions(**given)


def table_at(data: Files, reading: "ReadOptions" = group(read_options)) -> Data:
    """Return the table that the options describe. Its notices go to standard error."""
    from ravine.workflows.opening import Table

    return Table(data, reading, tell=console.tell)


def large_table_at(
    scheduler: str | None = option("Use the Dask cluster of this scheduler.", "ADDRESS"),
    stream: bool | None = option("Keep the rows out of memory. Default: by their size."),
    table: Data = group(table_at),
) -> Data:
    """Return the table, with where its rows are kept: in memory, on the disk or on a cluster."""
    return replace(table, stream=stream, scheduler=scheduler)


def _lines(text: str) -> range:
    """The lines that 7 or 7-12 stands for."""
    match = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", text.strip())
    lines = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    what = f"a line, or a range such as 7-12 of at most {_MOST_SKIPPED:,} lines"
    require(0 < len(lines) <= _MOST_SKIPPED, "--skip-line", text, what)
    return lines
