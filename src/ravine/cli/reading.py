"""The options that override how a table is read. Every command that reads one takes them."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ravine.tables import ReadOptions


def _option(name: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(
        name, help=text, metavar=metavar, show_default=False, rich_help_panel="Reading the table"
    )


def read_options(
    sheet: Annotated[
        str | None, _option("--sheet", "A workbook's sheet, by name or position.", "NAME")
    ] = None,
    encoding: Annotated[
        str | None, _option("--encoding", "The text's encoding, such as cp1251.", "NAME")
    ] = None,
    delimiter: Annotated[
        str | None, _option("--delimiter", "One character, or tab, space or none.", "CHAR")
    ] = None,
    header_line: Annotated[
        int | None, _option("--header-line", "The line that holds the column names.", "N")
    ] = None,
    no_header: Annotated[bool, _option("--no-header", "The columns have no names.")] = False,
    skip_lines: Annotated[
        list[int] | None, _option("--skip-line", "Leave out this line. Repeatable.", "N")
    ] = None,
    keep_lines: Annotated[
        list[int] | None,
        _option("--keep-line", "This line is data, not units or totals. Repeatable.", "N"),
    ] = None,
    decimal: Annotated[
        str | None, _option("--decimal", "The decimal mark: a point or a comma.", "MARK")
    ] = None,
    day_first: Annotated[
        bool | None, _option("--day-first/--month-first", "How to read 03/02/2026.")
    ] = None,
    gaps: Annotated[
        list[str] | None, _option("--gap", "This marks a missing value. Repeatable.", "TEXT")
    ] = None,
    not_gaps: Annotated[
        list[str] | None, _option("--not-gap", "This is a value, not a gap. Repeatable.", "TEXT")
    ] = None,
    numbers: Annotated[
        list[str] | None, _option("--number", "Read this column as numbers. Repeatable.", "COL")
    ] = None,
    categories: Annotated[
        list[str] | None,
        _option("--category", "Read this column as categories. Repeatable.", "COL"),
    ] = None,
    dates: Annotated[
        list[str] | None, _option("--date", "Read this column as dates. Repeatable.", "COL")
    ] = None,
    exact_categories: Annotated[
        bool, _option("--exact-categories", "Keep 'Oak' and 'oak' apart.")
    ] = False,
) -> "ReadOptions":
    given = {name: value for name, value in locals().items() if value is not None}
    from ravine.tables import ReadOptions

    return ReadOptions(**given)
