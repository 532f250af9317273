"""The evidence about one column, gathered a block at a time in bounded memory."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravine.tables.cells import clocks, dates, numbers, quick
from ravine.tables.cells.categories import without_point_zero
from ravine.tables.cells.forms import GAPS, MARKED, NUMBERS, Form, form_of
from ravine.tables.cells.shapes import Shaped, shaped
from ravine.tables.notation import Notation
from ravine.tables.options import ReadOptions
from ravine.tables.sheet import BLANKS, TEXT

FREE_TEXT = 25_000  # distinct texts; beyond this there is no more to learn about a column
FEW = 12  # distinct numbers that might be grades or codes
_PLAIN = {Form.WHOLE, Form.PADDED, Form.UNMARKED, Form.POINT, Form.UNSURE_POINT}

Lines = NDArray[np.int64]
Numbers = NDArray[np.float64 | np.int64]


class Example(NamedTuple):
    line: int
    text: str
    file: str = ""  # if the table has several


class Parsed(NamedTuple):
    values: NDArray[Any]  # numbers or dates
    mark: str  # under which the numbers were read


class ColumnSurvey:
    """Counts and first examples of each way in which a column's cells are written."""

    def __init__(self, name: str, options: ReadOptions, known: Notation | None = None) -> None:
        self.name = name
        if known and (known.gaps or known.not_gaps):  # a model's markers hold, unless overruled
            gaps = [gap for gap in known.gaps if gap not in options.not_gaps]
            not_gaps = [gap for gap in known.not_gaps if gap not in options.gaps]
            options = replace(
                options,
                gaps=tuple(dict.fromkeys([*gaps, *options.gaps])),
                not_gaps=tuple(dict.fromkeys([*not_gaps, *options.not_gaps])),
            )
        self.options = options
        self.stored: pa.DataType = TEXT  # the column's type in the file
        self.counts: Counter[Form] = Counter()
        self.first: dict[Form, Example] = {}
        self.texts: Counter[str] = Counter()  # the cells that are words
        self.markers: Counter[str] = Counter()  # the cells that may be gaps
        self.units: dict[str, Example] = {}  # of the numbers; "" for none
        self.late_minus: Example | None = None  # (4.5) or 4.5-
        self.some_numbers: set[float] = set()  # just enough to tell if there are more than FEW
        self.total = 0.0
        self.mark = options.decimal or "."  # under which `total` was added up
        self.too_long = False  # for int64
        self.outer_blanks = False  # around some cell
        self.date_patterns: dict[str, Example] = {}
        self.orders: dict[bool | None, Example] = {}  # day first, month first, or either
        self.separators: set[str] = set()  # the points and commas among the numbers' digits
        self.short_years: set[int] = set()
        self.zones: dict[bool, Example] = {}  # times with a zone, and without
        self.clocks: dict[str, Example] = {}  # "long" as 1:02:03, and "short" as 59:30
        self.pointed = False  # a workbook stores fractions here, which are written out with a "."
        self.cells: pa.Array | None = None  # all of them, if they are kept to be read again

    def count(self, forms: Collection[Form]) -> int:
        return sum(count for form, count in self.counts.items() if form in forms)

    def example(self, forms: Collection[Form]) -> Example | None:
        return min((first for form, first in self.first.items() if form in forms), default=None)

    @property
    def is_free_text(self) -> bool:
        return len(self.texts) > FREE_TEXT

    def add(self, cells: pa.Array, lines: Lines) -> Parsed | None:
        """Take in a block, and return its values if they had to be worked out anyway."""
        self.stored = cells.type
        if cells.type != TEXT:
            self.counts[Form.EMPTY] += cells.null_count
            if pa.types.is_timestamp(cells.type) and cells.null_count < len(cells):
                row = pc.index(cells.is_valid(), True).as_py()
                example = Example(int(lines[row]), cells[row : row + 1].cast(TEXT)[0].as_py())
                self.zones.setdefault(bool(cells.type.tz), example)
            return None
        if self.is_free_text:
            return None
        cells = without_gaps(cells, self.options)
        if self.first.keys() - GAPS == {Form.TEXT} and self._add_known_texts(cells):
            return None
        if parsed := self._add_quickly(cells, lines):
            return parsed
        column = shaped(cells)
        self.outer_blanks |= column.cells is not cells
        return self._add_shapes(column, lines)

    def absorb(self, other: "ColumnSurvey", file: str) -> None:
        """Take in the survey of the same column in one of a table's files."""
        if not self.is_free_text:
            self.texts.update(other.texts)
        self.counts.update(other.counts)
        self.markers.update(other.markers)
        for name in ("first", "units", "date_patterns", "orders", "zones", "clocks"):
            for key, example in getattr(other, name).items():
                getattr(self, name).setdefault(key, example._replace(file=file))
        self.late_minus = self.late_minus or other.late_minus
        self.some_numbers.update(other.some_numbers if len(self.some_numbers) <= FEW else ())
        self.separators |= other.separators
        self.short_years |= other.short_years
        self.too_long |= other.too_long
        self.outer_blanks |= other.outer_blanks
        self.pointed |= other.pointed

    def _add_known_texts(self, cells: pa.Array) -> bool:
        """Just count the cells, if all of them have been met before."""
        counts = _counted(cells)
        gaps = counts.pop("", 0)
        if not counts.keys() <= self.texts.keys():
            return False
        self.texts.update(counts)
        self.counts.update({Form.EMPTY: gaps, Form.TEXT: len(cells) - gaps})
        return True

    def _add_quickly(self, cells: pa.Array, lines: Lines) -> Parsed | None:
        """Take in a block with one cast, if it is written just as the cells before it."""
        first = self.first or _opening(cells, lines)
        seen = first.keys() - {Form.EMPTY}
        cast: pa.Array | None = None
        if seen == {Form.WHOLE}:
            form, cast = Form.WHOLE, quick.whole_numbers(cells)
        elif Form.POINT in seen and seen <= _PLAIN and self.mark == "." and not any(self.units):
            form, cast = Form.POINT, quick.decimals(cells)
        elif seen == {Form.DATE} and all(dates.is_iso(e.text) for e in self.date_patterns.values()):
            form, cast = Form.DATE, quick.iso_dates(cells)
        if cast is None:
            return None
        self.counts[Form.EMPTY] += cast.null_count
        self.counts[form] += len(cast) - cast.null_count
        self.first, values = first, cast.to_numpy(zero_copy_only=False)
        if form is not Form.DATE:
            self.units.setdefault("", first[form])
            self._tally(values)
        return Parsed(values, self.mark)

    def _add_shapes(self, column: Shaped, lines: Lines) -> Parsed | None:
        forms = [form_of(shape) for shape in column.shapes]
        if self.options.not_gaps:
            pairs = zip(column.shapes, forms, strict=True)
            forms = [
                Form.TEXT if f is Form.GAP and s in self.options.not_gaps else f for s, f in pairs
            ]
        sizes = np.bincount(column.index, minlength=len(forms))
        for form, add in (Form.DATE, self._add_dates), (Form.CLOCK, self._add_clocks):
            if any(alike := [each is form for each in forms]):  # only the digits show 31 February
                sizes[alike] = 0
                valid = add(column, lines)
                self._count(Form.TEXT, column, column.where(alike) & ~valid, lines)
                self._count(form, column, valid, lines)
        for place, (form, size) in enumerate(zip(forms, sizes.tolist(), strict=True)):
            self.counts[form] += size
            if form not in self.first and size:
                self.first[form] = _first(column, column.index == place, lines)
            if form is Form.GAP:
                self.markers[column.shapes[place]] += size
        if Form.TEXT in forms or Form.TRUTH in forms:
            self._add_texts(column, [form in (Form.TEXT, Form.TRUTH) for form in forms], sizes)
        if NUMBERS.isdisjoint(forms):
            return None
        values = self._add_numbers(column, forms, lines)
        return Parsed(values, self.mark) if (NUMBERS | GAPS).issuperset(forms) else None

    def _add_texts(self, column: Shaped, chosen: list[bool], sizes: NDArray[np.intp]) -> None:
        if not any("9" in shape for shape, c in zip(column.shapes, chosen, strict=True) if c):
            for place in np.flatnonzero(chosen):  # each shape is the text itself
                self.texts[column.shapes[place]] += int(sizes[place])
            return
        self.texts.update(_counted(column.cells.filter(column.where(chosen))))

    def _add_numbers(self, column: Shaped, forms: list[Form], lines: Lines) -> Numbers:
        for place, shape in enumerate(column.shapes):
            if spelt := numbers.spelling(shape):
                self.separators.update(set(spelt.digits) & set(".,"))
                if spelt.unit not in self.units:
                    self.units[spelt.unit] = _first(column, column.index == place, lines)
                if shape.endswith((")", "-")) and not self.late_minus:
                    self.late_minus = _first(column, column.index == place, lines)
        seen = MARKED.intersection(self.first)
        commas = Form.COMMA in seen or seen == {Form.UNSURE_COMMA}
        self.mark = self.options.decimal or ("," if commas else ".")
        whole = set(forms) == {Form.WHOLE}
        try:
            values = numbers.values(column, self.mark, whole)
        except pa.ArrowInvalid:
            self.too_long = True
            values = numbers.values(column, self.mark, whole=False)
        self._tally(values)
        return values

    def _tally(self, values: Numbers) -> None:
        with np.errstate(all="ignore"):
            total = values.sum(dtype=float)
            self.total += float(total if total == total else values.sum(where=values == values))
        if len(self.some_numbers) <= FEW:
            start = values[:1000]
            self.some_numbers.update(islice(set(start[start == start].tolist()), FEW + 1))

    def _add_dates(self, column: Shaped, lines: Lines) -> NDArray[np.bool_]:
        """Note how the dates are written, and return which cells are dates."""
        patterns = [dates.pattern(shape) for shape in column.shapes]
        for place, found in enumerate(patterns):
            if found and found not in self.date_patterns:
                self.date_patterns[found] = _first(column, column.index == place, lines)
                self.zones.setdefault("%z" in found, self.date_patterns[found])
        by_day = dates.values(column, day_first=True)
        by_month = dates.values(column, False) if any(map(dates.has_order, patterns)) else by_day
        day, month = ~np.isnat(by_day), ~np.isnat(by_month)
        either = day & month & (by_day != by_month)
        for order, chosen in ((True, day & ~month), (False, month & ~day), (None, either)):
            if chosen.any():
                self.orders.setdefault(order, _first(column, chosen, lines))
        short = np.where(day, by_day, by_month)[dates.has_short_year(column) & (day | month)]
        self.short_years.update(np.unique(dates.years_of(short) % 100).tolist())
        return day | month

    def _add_clocks(self, column: Shaped, lines: Lines) -> NDArray[np.bool_]:
        """Note how the times are written, and return which cells are times."""
        seconds = clocks.seconds(column.cells)
        valid, colons = ~np.isnan(seconds), [shape.count(":") for shape in column.shapes]
        long = valid & column.where(count == 2 for count in colons)
        short = (seconds > clocks.DAY) & column.where(count == 1 for count in colons)
        for key, chosen in ("long", long), ("short", short):
            if chosen.any():
                self.clocks.setdefault(key, _first(column, chosen, lines))
        return valid

    def _count(self, form: Form, column: Shaped, chosen: NDArray[np.bool_], lines: Lines) -> None:
        if chosen.any():
            self.counts[form] += int(chosen.sum())
            self.first.setdefault(form, _first(column, chosen, lines))
            if form is Form.TEXT:
                self.texts.update(_counted(column.cells.filter(chosen)))


def without_gaps(cells: pa.Array, options: ReadOptions) -> pa.Array:
    """Empty the cells that are null, or that the user has called gaps."""
    if cells.null_count:
        cells = cells.fill_null("")
    if not options.gaps:
        return cells
    markers = pa.array([*options.gaps, *map(without_point_zero, options.gaps)], TEXT)
    return pc.if_else(pc.is_in(pc.utf8_trim(cells, BLANKS), markers), "", cells)


def _counted(cells: pa.Array) -> dict[str, int]:
    found = pc.value_counts(cells)
    return dict(zip(found.field("values").to_pylist(), found.field("counts").tolist(), strict=True))


def _opening(cells: pa.Array, lines: Lines) -> dict[Form, Example]:
    """The plain numbers that a column starts with, up to one that shows a decimal point."""
    found: dict[Form, Example] = {}
    for row in range(min(8, len(cells))):
        text = cells[row].as_py()
        if (form := form_of(text)) not in _PLAIN:
            break
        found.setdefault(form, Example(lines.item(row), text))
        if form is Form.POINT:
            break
    return found


def _first(column: Shaped, chosen: NDArray[np.bool_], lines: Lines) -> Example:
    row = int(chosen.argmax())
    return Example(int(lines[row]), column.cells[row].as_py())
