"""A table's names, and how its rows line up under them."""

import re
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from ravine.errors import InputError, Quote, hint, setting
from ravine.tables.cells.forms import Form
from ravine.tables.cells.numbers import is_unit
from ravine.tables.layout.header import HEAD, Head, trimmed
from ravine.tables.layout.pattern import NUMBER, VALUES, extent, filled, sorts_of
from ravine.tables.names import default_names, tidy
from ravine.tables.options import ReadOptions
from ravine.tables.rows import Row, RowBlock
from ravine.text import listed, quoted, some_lines

_RULE = re.compile(r":?[-=_+ ]{3,}:?|[-–—]*")  # or the units of columns that have none
_NOTE = re.compile(r"(?i)(sources?|notes?|quelle)\b.*:|\(\d+ rows?\b|```|\*+ ?\w|©|\+?[-=_]{3}")
KEEP = hint("keep_lines") + "."  # ends the notice of a skipped line
_OPENING = 8  # rows, in which most columns show how they are written


class Layout:
    """Where a sheet's table is, and what its columns are called."""

    def __init__(self, head: Head | None, options: ReadOptions, known: Collection[str]) -> None:
        """`known` are the names that a model expects."""
        if head is None:
            raise InputError("The table is empty.")
        if (told := options.header_line) not in (None, head.rows[0].line):
            raise InputError(setting("header_line", told) + " is an empty line.")
        self.pattern, self.notices, header = head.pattern, list[str](), head.header
        self.start = (header or head.rows[head.first]).line  # the first line that may hold data
        self._titles = above = [row for row in head.rows if row.line < self.start]
        self.heading: list[list[str]] = []  # the lines of names and units, as they are written
        if above:
            _refuse_two_matrices(above, head)
            lines, text = some_lines([row.line for row in above]), quoted(text_of(above[0]))
            notice = f"Skipped {lines} as a title or comment" + Quote(f": {text}")
            self.notices.append(notice + hint("header_line") + ".")
        rows = list(filter(self.pattern.fits, head.below))
        shortest = max(map(extent, rows), default=0)
        self.named, self.aside = bool(header), 0 if header else _settings_beside(rows)
        if header:
            if not (told or known):
                _refuse_rivals(head)
            if header.line in head.comments and not told:
                self.notices.append("Read a comment as the names" + hint("no_header", True) + ".")
            self.names = _spanning(head, self._read_names(head, header), bool(told))
        else:
            width = shortest if len(known) == shortest else self.pattern.width
            self.names = default_names(width, known)
            self.notices.append(
                f"Read line {self.start} as data, not names, and called the columns "
                f"{listed(self.names, most=2)}" + hint("header_line") + "."
            )
        data, width = [row for row in head.below if row.line >= self.start], len(self.names)
        self.opening = list(filter(self.pattern.fits, data[:_OPENING]))
        self._remarks = head.aligned and width - 1 in self.pattern.sorts
        # A row may leave out the last cells only where no row has a value.
        unused = all(VALUES.isdisjoint(sorts_of(row.cells[shortest:])) for row in data)
        self.shortest = min(shortest, width) if unused else width

    def _read_names(self, head: Head, header: Row) -> Row:
        """The names. The lines that say more about them are taken in, and `start` moves past."""
        names, levels, pattern, self.start = header.cells, 1, head.pattern, header.end + 1
        self.heading.append(names)
        for row in head.below:
            (words, values), fits, joined = pattern.count(row), pattern.fits(row), names
            labelled = 0 not in pattern.sorts and row.cells[0][:1].isalpha() and fits
            more = words > (len(pattern.used) < 3 and fits) and not (values or labelled)
            unnamed = not any(names[: extent(row)]) or (extent(row) == 1 and words)
            index = levels > 1 and unnamed and not values  # pandas names its index on a last line
            units = head.is_units(row) or all(map(_RULE.fullmatch, row.cells))
            if row.line in head.keep or row.cells == header.cells or not (units or more or index):
                break
            pairs = list(zip(names, [*row.cells, *[""] * len(names)], strict=False))
            if not units and (index or any(own and not name for name, own in pairs)):
                joined = [own or name for name, own in pairs]
            elif not units:
                joined = [f"{n} {own}" if names.count(n) > 1 and n else n for n, own in pairs]
            what = "units" if units else "a note" if joined == names else "more of the names"
            text = Quote(f": {quoted(text_of(row))}")
            self.notices.append(f"Skipped line {row.line} as {what}" + text + KEEP)
            self.heading.append(row.cells)
            names, levels, self.start = joined, levels + (not units), row.end + 1
        return Row(header.line, [tidy(name) for name in names])

    def block(self, rows: Iterable[Row]) -> RowBlock:
        """Line the rows up under the names, noting those that are too short or too long."""
        width, fitted, ragged, remarked = len(self.names), [], {}, []
        for row in rows:
            if (size := len(row.cells)) > width:
                size = max([width, *map(extent, trimmed([row]))])
            if size > width and self._remarks and self._has_remark(row):
                remarked.append(row.line)
            elif not self.shortest <= size <= width:
                ragged[row.line] = size
            fitted.append(Row(row.line, row.cells[:width] + [""] * (width - size)))
        return replace(RowBlock.of(fitted, width), ragged=ragged, remarked=remarked)

    def notes(self, upwards: Iterable[Row], ragged: Container[int]) -> list[Row]:
        """The notes that lie below a row of data, among rows that are given from the last up."""
        rows, count = [], 0
        for row, above in pairwise(islice(upwards, HEAD)):
            if row.line not in ragged and self.pattern.is_data(row):
                break
            rows.append(row)
            if self._opens_notes(row, row.line > above.line + 1, row.line in ragged):
                count = len(rows)
        prose = (row.line in ragged or not self.pattern.count(row)[1] for row in rows[:count])
        return rows[:count][::-1] if any(prose) else []  # or else they just have odd labels

    def is_new_table(self, titles: Sequence[Row], first: Row) -> bool:
        """Whether repeated names have a new title, or other periods, as years after months."""
        met = {re.sub(r"\d+", "", row.cells[0]) for row in self._titles}
        if any(re.sub(r"\d+", "", row.cells[0]) not in met for row in titles):
            return True
        keys = [row.cells[0] for row in (*self.opening, first)]
        dated = all(re.match(r"(19|20)\d\d", key) for key in keys)
        return dated and all(abs(len(key) - len(keys[-1])) > 1 for key in keys[:-1])

    def _opens_notes(self, row: Row, set_apart: bool, ragged: bool) -> bool:
        text, keyed = text_of(row), self.pattern.is_keyed(row)
        if not (ragged or filled(row) == 1 < len(self.names)) or self.pattern.is_data(row):
            return set_apart and keyed
        prose = (keyed and re.search(r"[^\W\d]{3}", text)) or (ragged and ": " in text)
        return bool(set_apart or prose or _NOTE.match(text))

    def _has_remark(self, row: Row) -> bool:
        more = row.cells[len(self.names) :]
        words = sorts_of(more)[0] is Form.TEXT and not is_unit(more[0])
        return words and self.pattern.is_data(row)


def text_of(row: Row) -> str:
    return " ".join(filter(None, row.cells))


def _refuse_two_matrices(above: Sequence[Row], head: Head) -> None:
    """Many lines of numbers alone are no title. MATLAB's save -ascii stacks its variables so."""
    are_numbers = all(set(sorts_of(text_of(row).split())) == {NUMBER} for row in above)
    if are_numbers and len(above) >= max(_OPENING, len(head.block) / 4):
        use = setting("skip_lines", range(1, head.block[0].line))
        raise InputError("The file holds two tables. Save them side by side, or use " + use + ".")


def _refuse_rivals(head: Head) -> None:
    """Two lines on top may be a title and names, or names and a line that says more about them."""
    top = head.rows[: head.first][-2:] if head.comments else head.rows[:2]
    if len(head.rows) > 2 and len(top) == 2 and head.header in top:
        upper, lower = top
        alike = head.rank(upper) == head.rank(lower) and all(lower.cells)
        alike &= head.pattern.count(lower)[0] > 1 and head.pattern.is_data(head.rows[2])
        if head.comments:  # a remark may have a word for each column, but a sentence is a title
            is_title = head.header == lower and re.match(r"[A-Z]\S+ .*\b[a-z]", text_of(upper))
            alike = not is_title and all(r.line in head.comments and head.is_names(r) for r in top)
        adjacent = upper.cells != lower.cells and lower.line == upper.end + 1
        if alike and adjacent and head.rank(upper)[0] and head.rank(lower)[0]:
            problem = f"Both line {upper.line} and line {lower.line} look like column names."
            use = setting("header_line", lower.line) + " or " + setting("skip_lines", lower.line)
            raise InputError(problem + " Use " + use + ".")


def _spanning(head: Head, header: Row, told: bool) -> list[str]:
    """A name or a blank for each column that is in use."""
    names, pattern, missing = header.cells, head.pattern, head.pattern.extent - len(header.cells)
    if missing <= 0 or len(head.below) < 2:
        return names[: max(extent(header), pattern.extent)]
    labels = [row.cells[0] for row in head.block]
    labelled = 0 not in pattern.sorts or all(map(str.isdigit, labels))
    if missing == 1 and labelled and len(set(labels)) == len(labels):
        return ["", *names]  # R and pandas write the rows' labels under no name
    if told or (head.aligned and len(names) not in pattern.sorts):
        return names + [""] * missing
    problem = (
        f"The rows have {pattern.extent} cells, but line {header.line} has {len(names)} names."
    )
    use = setting("header_line", header.line) + " to name the first columns, or "
    raise InputError(problem + " Correct it, or use " + use + setting("no_header", True) + ".")


def _settings_beside(rows: Sequence[Row]) -> int:
    """How many of the first columns hold a list of settings, which ends well before the table."""
    last = rows[-max(len(rows) // 4, 3) :]
    start = min((row.cells.index(next(filter(None, row.cells))) for row in last), default=0)
    keys = [row.cells[0] for row in rows if row.cells[0]]
    distinct_words = len(set(keys)) == len(keys) > 2 and set(sorts_of(keys)) == {Form.TEXT}
    return start if start > 1 and distinct_words else 0
