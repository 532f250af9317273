"""Finding where the data starts among a sheet's first rows, and which line above names it."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from ravine.tables.cells import numbers
from ravine.tables.cells.forms import Form
from ravine.tables.layout.pattern import NUMBER, Pattern, extent, filled, longest_block, sorts_of
from ravine.tables.names import folded, made_up
from ravine.tables.options import ReadOptions
from ravine.tables.rows import BLANKS, JUDGED, Row

HEAD = 500  # rows that decide the layout
COMMENT = re.compile(r"(#+|%+|//)(\s+|$)")

_NEAR = 5  # lines above the data, in which a comment may hold its names
_NAME_AND_UNIT = re.compile(r"\S+(?: [(\[][^)\]]*[)\]])?")


class Head:
    """A sheet's first rows, with the `first` that is data and the `header`, if there is one."""

    def __init__(
        self,
        rows: Sequence[Row],
        options: ReadOptions,
        known: Collection[str],
        aligned: bool = False,
    ) -> None:
        """`rows` are trimmed and not empty. `known` are the names that a model expects."""
        self.aligned, self.keep = aligned, options.keep_lines
        marked = {row.line for row in rows if COMMENT.match(row.cells[0])} - {*self.keep}
        self.comments = marked if len(marked) < len(rows) else set()
        plain = [row for row in rows if row.line not in self.comments]
        self.block = longest_block([r for r in plain if r.line != options.header_line] or plain)
        self.pattern = Pattern(self.block)
        self._places = {row.line: place for place, row in enumerate(rows)}
        self.rows = [self._as_names(row) if row.line in marked else row for row in rows]
        self.first, self.header = self._find(known)
        if options.header_line:
            self.header = self.rows[0]
        elif options.no_header and self.header:
            self.first = self._places[self.header.line] + (not self.pattern.fits(self.header))
            self.header = None
        start = self.header.line + 1 if self.header else self.rows[self.first].line
        self.below = [row for row in plain if row.line >= start]

    def is_units(self, row: Row) -> bool:
        words, values = self.pattern.count(row)
        pairs = zip(row.cells, sorts_of(row.cells), strict=False)
        units = [numbers.is_unit(cell) for cell, sort in pairs if sort is Form.TEXT]
        ratios = values <= row.cells.count("1")  # the unit of a ratio
        return words > values and ratios and 2 * sum(units) >= len(units) + (len(units) <= 2)

    def _find(self, known: Collection[str]) -> tuple[int, Row | None]:
        rows, pattern = self.rows, self.pattern
        anchor = self._places[next(filter(pattern.is_data, self.block), self.block[0]).line]
        first, header = self._start(anchor) if pattern.sorts else self._start_of_text(known)
        for place in range(anchor, -1, -1):  # the table may only have been interrupted
            row = rows[place]
            if place < first and (row.line in self.keep or self._is_regular(row)):
                earlier = self._start(place)
                if header and row.line not in self.keep and self._is_new(header, place, *earlier):
                    break
                first, header = earlier
        wanted = set() if made_up(known) else set(map(folded, known))
        above = [row for row in rows[: anchor + 1] if extent(row) >= pattern.extent]
        lines = [*filter(None, [header]), *above] if wanted else []
        matches = [len(wanted.intersection(map(folded, row.cells))) for row in lines]
        return first, lines[matches.index(max(matches))] if any(matches) else header

    def _is_regular(self, row: Row) -> bool:
        pattern = self.pattern
        usable = bool(pattern.sorts) and row.line not in self.comments
        return usable and pattern.fits(row) and pattern.is_data(row)

    def _is_new(self, header: Row, end: int, first: int, earlier: Row | None) -> bool:
        """Whether `header` starts a table, and the rows from `first` to `end` are not of it."""
        between = [row for row in self.rows[end:] if row.line < header.line]
        apart = sum(map(self.pattern.fits, between)) < header.line - self.rows[end].line
        if earlier and earlier.cells == header.cells:
            return False
        if end - first < 2:  # perhaps just a setting or two
            return apart or not earlier
        return apart and 0 in self.pattern.sorts  # else it may be a label and some remarks

    def _start(self, anchor: int) -> tuple[int, Row | None]:
        """The top of the run of data that holds row `anchor`, and the names above it."""
        rows, pattern, top = self.rows, self.pattern, anchor
        for place in reversed(range(anchor)):
            if rows[place].line not in self.comments:
                if pattern.count(rows[place])[0] and not pattern.is_data(rows[place]):
                    break
                top = place
        first = next((n for n in range(top, anchor) if self._may_open(rows[n])), anchor)
        numbered = (row for row in rows[max(first - 1, 0) : first + 1] if self._is_numbered(row))
        header = self._names_above(top)
        if header is None or not pattern.fits(header):
            header = next(numbered, header)
        return first, None if header and header.line in self.keep else header

    def _start_of_text(self, known: Collection[str]) -> tuple[int, Row | None]:
        """With no values to go by, the first full row is the header, unless its words recur."""
        full = (row for row in self.rows if self.pattern.fits(row) and self._may_open(row))
        first = self._places[(row := next(full, self.block[0])).line]
        above = self._names_above(first)
        unnamed = made_up(known) and not set(known) & set(row.cells)
        if unnamed or row.line in self.keep or self._recurs(row):
            return first, above
        short = above and above.line not in self.comments and filled(above) > 2
        return first, above if short else self._as_names(row)

    def _may_open(self, row: Row) -> bool:
        """Whether a row is too full for a title."""
        full = 2 * (filled(row) + (not row.cells[0])) > len(self.pattern.used)
        fits = self.pattern.fits(row) and self.pattern.count(row)[1] > 0
        return row.line not in self.comments and (full or fits)

    def _names_above(self, top: int) -> Row | None:
        """The likeliest names among the lines just above row `top`."""
        found: list[Row] = []  # the nearest first
        for place in reversed(range(top)):
            row = self._as_names(self.rows[place])
            over_units = bool(found) and all(map(self.is_units, found))
            apart = found and self.rows[place + 1].line > row.end + 1
            if (apart and not over_units) or (top - place > _NEAR and row.line in self.comments):
                break
            (words, values), fits = self.pattern.count(row), self.pattern.fits(row)
            numbered = over_units and all(len(cell) == 1 for cell in row.cells[1:])  # channels
            if self.is_names(row) or (numbered and fits):
                found.append(row)
            elif not (row.line in self.comments or self.is_units(row) or (fits and words > values)):
                break
        if not found:  # perhaps the first row is faulty; but any prose has aligned words
            near = self.rows[max(top - 2 - (not self.aligned), 0) : top]
            return next((row for row in near if self.is_names(row) and self._opens(row)), None)
        best = max(found, key=self.rank)
        upper = found[-1]
        if upper.line in self.comments or not self._opens(upper):
            return best
        names = best.cells[: self.pattern.extent]
        partial = len(set(names) - {""}) < len(names) or self.is_units(best)
        if partial and upper.end == best.line - 1 and filled(upper) >= filled(best):
            return upper  # as in: load, load over mean, sd
        # Where rows have labels, those with only remarks look like names too.
        labelled = 0 not in self.pattern.sorts and self.rank(upper)[:3] == self.rank(best)[:3]
        return upper if labelled else best

    def rank(self, row: Row) -> tuple[bool, bool, bool, int]:
        """Names are distinct words, not units, that fit the columns and stand in no comment."""
        cells = {row.cells[n] for n in self.pattern.used[:JUDGED] if n < len(row.cells)}
        words = sum(cell[:1].isalpha() and not numbers.is_unit(cell) for cell in cells)
        likely = words > 0 and not self.is_units(row) and not row.cells[0].endswith((":", "="))
        return likely, row.line not in self.comments, self.pattern.fits(row), words

    def _opens(self, row: Row) -> bool:
        """Whether a row that fits has none like it on the line above, as in a list of settings."""
        above, fits = self.rows[self._places.get(row.line - 1, 0)], self.pattern.fits
        return fits(row) and not (above.line == row.line - 1 and filled(above) > 1 and fits(above))

    def is_names(self, row: Row) -> bool:
        pattern, cells = self.pattern, len(row.cells)
        words, values = pattern.count(row)
        loose = cells == pattern.extent - 1 or (cells > pattern.extent and not self.aligned)
        if not (pattern.fits(row) or (loose and row.line not in self.comments)):
            return False
        enough = min(max(2, len(pattern.used) / 2), len(pattern.used))
        wordy = words > values or not pattern.sorts
        return wordy and filled(row) + (not row.cells[0]) >= enough and not self._recurs(row)

    def _recurs(self, row: Row) -> bool:
        """Whether a row's cells come again in the block, as data does and names do not."""
        others = [other.cells for other in self.block if other.cells != row.cells]
        judged = list(enumerate(row.cells[: min(self.pattern.width, JUDGED)]))
        words = [(place, cell) for place, cell in judged if cell and not cell.isdigit()]
        repeats = sum(any(cells[place] == cell for cells in others) for place, cell in words)
        return 2 * repeats > len(judged) or repeats > 1

    def _as_names(self, row: Row) -> Row:
        """The row without a comment's mark, and with each bracketed unit joined to its name."""
        first, *rest = row.cells
        alone = row.line - 1 not in self._places
        if not re.match(r"#\s+of\b|%" if alone else r"#\s+of\b", first):  # "# of items", "% fat"
            first = re.sub(r"^(#+|%+|//)\s*", "", first)
        cells = [first or row.cells[0], *rest]
        if row.cells[0] and not first and len(rest) >= self.pattern.width:
            cells = rest
        if self.aligned and len(cells) > self.pattern.width:
            glued = _NAME_AND_UNIT.findall(" ".join(cells))
            cells = glued if len(glued) == self.pattern.width else cells
        return row._replace(cells=cells)

    def _is_numbered(self, row: Row) -> bool:
        """Whether the numbers in a row are names, such as years, wavelengths or 0, 1, 2."""
        words, sorts = self.pattern.count(row)[0], enumerate(sorts_of(row.cells))
        places = [n for n, sort in sorts if sort is NUMBER is self.pattern.sorts.get(n)]
        below = [each for each in self.block if each.line > row.line][:100]
        if len(places) < 2 or len(below) < 3 or not self.pattern.fits(row):
            return False
        names = np.array([numbers.value(row.cells[n]) for n in places])
        steps = np.diff(names) if np.isfinite(names).all() else np.zeros(1)
        if not ((steps > 0).all() or (steps < 0).all()):
            return False
        data = np.array([[numbers.value(each.cells[n]) for n in places] for each in below])
        data[~np.isfinite(data)] = np.nan
        low, high = np.fmin.reduce(data), np.fmax.reduce(data)
        distance = np.maximum(low - names, names - high)
        if (distance > (2 if len(below) > 8 else 5) * (high - low)).all() and (high > low).any():
            return True
        if len(places) + words < 3 or not np.allclose(steps, steps[0]):
            return False
        even = len(places) > 2 and np.isclose(np.diff(data, 2), 0).all(axis=1).any()
        return not even and (len(places) > 3 or words > 0 or bool(np.any(data % 1 > 0)))


def trimmed(rows: Sequence[Row]) -> list[Row]:
    """The rows that hold anything, without the blanks around their cells."""
    rows = [row._replace(cells=[cell.strip(BLANKS) for cell in row.cells]) for row in rows]
    return list(filter(filled, rows))
