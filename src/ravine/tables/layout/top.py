"""Where the data starts, what its columns are called, and what lies above it."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ravine.errors import InputError
from ravine.tables.layout.header import Head, extent, filled
from ravine.tables.names import default_names, tidy
from ravine.tables.options import ReadOptions
from ravine.tables.sheet import BLANKS, Row, RowBlock
from ravine.tables.wording import listed, quoted, some_lines

HEAD = 100  # rows that decide the layout

_COMMENT = re.compile(r"(#+|%+|//)\s*")
_RULE = re.compile(r":?[-=_+]{3,}:?|[-–—]*")  # or the units of columns that have none


@dataclass(frozen=True)
class SheetLayout:
    names: list[str]
    named: bool
    start: int  # the first line that may hold data
    shortest: int  # a row may leave out only the empty cells at the end of every row
    notices: list[str]

    def block(self, rows: Iterable[Row]) -> RowBlock:
        """Line the rows up under the names, noting those that are too short or too long."""
        width, fitted, ragged = len(self.names), [], {}
        for row in rows:
            cells = row.cells
            if len(cells) != width:
                size = len(cells) if len(cells) < width else extent(trimmed(row))
                if size > width or len(cells) < self.shortest:
                    ragged[row.line] = size
                cells = cells[:width] + [""] * (width - len(cells))
            fitted.append(Row(row.line, cells))
        return RowBlock.of(fitted, width, ragged)


def trimmed(row: Row) -> Row:
    if not any(map("".join(row.cells).__contains__, BLANKS)):  # far quicker, for a long row
        return row
    return Row(row.line, [cell.strip(BLANKS) for cell in row.cells])


def is_comment(line: str) -> bool:
    """Whether a line above the data is a comment. `#N/A` is a cell."""
    return bool(_COMMENT.match(line)) and not re.match(r"#[A-Z/0]{2,}\b", line)


def find_layout(
    rows: Iterable[Row], options: ReadOptions, known: Collection[str], aligned: bool = False
) -> SheetLayout:
    """The layout that a table's first `rows` show. `known` are the names that a model expects."""
    rows = [row for row in map(trimmed, rows) if filled(row) and row.line not in options.skip_lines]
    if not rows:
        raise InputError("The table is empty.")
    plain = [r for r in rows if not is_comment(r.cells[0]) or r.line in options.keep_lines]
    head = Head(plain if 2 * len(plain) > len(rows) - _leading(rows, plain) else rows)
    header = _header(head, rows, options, known)
    if header is None:
        return _without_header(head, rows, options, known)
    notices = _skipped([row for row in rows if row.line < header.line], options)
    below = [row for row in head.rows if row.line > header.line]
    names, start = _read_names(head, header, below, options, notices)
    data = [row for row in below if row.line >= start]
    if aligned and data and all(_is_numbered(row, len(names)) for row in data):
        names = ["", *names]  # R and pandas print row numbers under no name
    lengths = sorted(extent(row) for row in data) or [0]
    width = max(extent(Row(0, names)), min(lengths[len(lengths) // 2], len(names)))
    return SheetLayout([tidy(name) for name in names[:width]], True, start, width, notices)


def _leading(rows: Sequence[Row], plain: Sequence[Row]) -> int:
    return rows.index(plain[0]) if plain else 0


def _header(
    head: Head, rows: Sequence[Row], options: ReadOptions, known: Collection[str]
) -> Row | None:
    if options.no_header:
        return None
    if options.header_line is not None:
        if rows[0].line != options.header_line:
            raise InputError(f"--header-line {options.header_line} is an empty line.")
        return _uncommented(rows[0], head)
    header = head.find(known)
    first = head.rows[0]
    comments = [_uncommented(row, head) for row in rows if row.line < first.line]
    for comment in reversed(comments):  # NumPy and gnuplot put the names in a comment
        needed = header is None or head.is_units(header, comment)
        if needed and head.fits(comment) and filled(comment) and head.is_names(comment):
            return comment
    return None if header and header.line in options.keep_lines else header


def _uncommented(row: Row, head: Head) -> Row:
    first, *rest = row.cells
    if not is_comment(first) or re.match(r"#\s+of\b|%", first):  # "# of items" is a name
        return row
    if name := _COMMENT.sub("", first, count=1):
        return Row(row.line, [name, *rest])
    return Row(row.line, rest) if len(rest) == head.width else row


def _read_names(
    head: Head, header: Row, below: Sequence[Row], options: ReadOptions, notices: list[str]
) -> tuple[list[str], int]:
    """The names, and the first line after them and the rows that belong with them."""
    names, last = header.cells, header.line
    for row in below[:3]:
        if row.line in options.keep_lines:
            break
        words, values = head.words_and_values(row)
        if all(map(_RULE.fullmatch, row.cells)):
            notices.append(f"Skipped line {row.line}, just dashes under the names (--keep-line).")
        elif head.is_units(row, header):
            units = listed([quoted(cell) for cell in row.cells if cell])
            notices.append(f"Skipped line {row.line} as units: {units} (--keep-line).")
        elif words > 1 and not values and row.cells != header.cells:
            names = _two_rows_of_names(Row(header.line, names), row)
            notices.append(f"Took names from lines {header.line} and {row.line} (--header-line).")
        else:
            break
        last = row.line
    return names, last + 1


def _two_rows_of_names(upper: Row, lower: Row) -> list[str]:
    """Group names above, with the columns' own names below wherever a group has several."""
    pairs = list(zip(upper.cells, lower.cells, strict=False))
    if len(upper.cells) == len(lower.cells) and any(own and not group for group, own in pairs):
        return [own or group for group, own in pairs]
    raise InputError(
        f"Both line {upper.line} ({quoted(upper.cells[0])}, ...) and line {lower.line} "
        f"({quoted(lower.cells[0])}, ...) look like column names. "
        f"Use --header-line {lower.line} or --skip-line {lower.line}."
    )


def _is_numbered(row: Row, names: int) -> bool:
    return len(row.cells) == names + 1 and row.cells[0].isdigit()


def _without_header(
    head: Head, rows: Sequence[Row], options: ReadOptions, known: Collection[str]
) -> SheetLayout:
    data = (r for r in head.rows if r.line in options.keep_lines or not head.is_title(r))
    start = next(data, head.rows[0]).line
    notices = _skipped([row for row in rows if row.line < start], options)
    shortest = max(extent(row) for row in head.rows if head.fits(row))
    spare = head.width - shortest if len(known) == shortest else 0
    names = default_names(head.width - spare, known)
    notices.append(
        f"Read line {start} as data, not names, and called the columns "
        f"{listed(names, most=2)} (--header-line)."
    )
    return SheetLayout(names, False, start, shortest, notices)


def _skipped(rows: Sequence[Row], options: ReadOptions) -> list[str]:
    if not rows:
        return []
    if kept := {row.line for row in rows}.intersection(options.keep_lines):
        raise InputError(f"Cannot keep line {min(kept)}: it is above the names. Use --no-header.")
    start = quoted(" ".join(filter(None, rows[0].cells)))
    lines = some_lines([row.line for row in rows])
    return [f"Skipped {lines} as a title or comment: {start} (--header-line)."]
