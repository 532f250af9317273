"""The evidence about one column, gathered a block at a time in bounded memory."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravine.arrays import Bools
from ravine.tables.cells import clocks, dates, numbers
from ravine.tables.cells.categories import without_point_zero
from ravine.tables.cells.forms import GAPS, MARKED, NUMBERS, Form, form_of
from ravine.tables.cells.shapes import Shaped, shaped
from ravine.tables.notation import CLOCK, Notation
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.rows import BLANKS, TEXT, Lines

FREE_TEXT = 25_000  # distinct texts; beyond this there is no more to learn about a column
FEW = 12  # distinct numbers that might be grades or codes
_SLIPS = 0.2  # the share of a column's dates that could be mistyped
_PLAIN = re.compile(r"-?\d*\.?\d+([eE][-+]?\d+)?", re.ASCII)
_MOMENT, _REAL = pa.timestamp("us"), pa.float64()


class Example(NamedTuple):
    line: int
    text: str
    file: str = ""  # if the table has several


class ColumnSurvey:
    """Counts and first examples of each way in which a column's cells are written."""

    def __init__(self, name: str, options: ReadOptions, known: Notation | None = None) -> None:
        if known and (known.gaps or known.not_gaps):  # a model's markers hold, unless overruled
            gaps = {*known.gaps} - {*options.not_gaps} | {*options.gaps}
            not_gaps = {*known.not_gaps} - {*options.gaps} | {*options.not_gaps}
            options = replace(options, gaps=tuple(sorted(gaps)), not_gaps=tuple(sorted(not_gaps)))
        self.name, self.options = name, options
        self.timed = name in options.numbers or (known is not None and known.unit == CLOCK)
        self.stored: pa.DataType = TEXT  # the column's type in the file
        self.plain: pa.DataType = TEXT  # the type to which Arrow may parse its next block
        self.parsed: set[Kind] = set()  # what some of its blocks were turned into
        self.counts: Counter[Form] = Counter()
        self.first: dict[Form, Example] = {}
        self.shapes: dict[str, Example] = {}  # of the numbers, dates and times
        self.texts: Counter[str] = Counter()  # the cells that are words
        self.markers: Counter[str] = Counter()  # the cells that may be gaps
        self.orders: dict[bool | None, Example] = {}  # day first, month first, or in doubt
        self.short_years: set[int] = set()
        self.some_numbers: set[float] = set()  # just enough to tell if there are more than FEW
        self.total = 0.0
        self.mark = options.decimal or "."  # under which `total` was added up
        self.too_long = False  # for int64, or if the file stores whole numbers, for float64
        self.pointed = False  # a workbook stores fractions here, which are written out with a "."
        self.cells: pa.Array | None = None  # all of them, if they are kept to be read again

    def count(self, forms: Collection[Form]) -> int:
        return sum(count for form, count in self.counts.items() if form in forms)

    def example(self, forms: Collection[Form]) -> Example | None:
        return min((first for form, first in self.first.items() if form in forms), default=None)

    @property
    def is_free_text(self) -> bool:
        return len(self.texts) > FREE_TEXT

    def preview(self, cells: Iterable[Example]) -> None:
        """Note the column's first cells, if they show that Arrow can parse it from the start."""
        first: dict[Form, Example] = {}
        for example in cells:
            first.setdefault(form_of(example.text), example)
            if Form.POINT in first:
                break
        shapes = {example.text: example for example in first.values() if example.text}
        if (plain := self._plain_type(first, shapes)) != TEXT:
            self.first, self.shapes, self.plain = first, shapes, plain

    def add(self, cells: pa.Array, lines: Lines) -> pa.Array:
        """Take in a block, and return it, as numbers if they had to be worked out anyway."""
        if cells.type != TEXT:
            self._add_typed(cells, lines)
        elif not (self.is_free_text or self._add_known(cells)):
            cells = self._add_shapes(shaped(without_gaps(cells, self.options)), lines) or cells
            self.plain = self._plain_type(self.first, self.shapes)
        return cells

    def absorb(self, other: "ColumnSurvey", file: str) -> None:
        """Take in the survey of the same column in one of a table's files."""
        self.texts.update(() if self.is_free_text else other.texts)
        for name in ("counts", "markers", "short_years"):
            getattr(self, name).update(getattr(other, name))
        for name in ("first", "shapes", "orders"):
            for key, example in getattr(other, name).items():
                getattr(self, name).setdefault(key, example._replace(file=file))
        self.some_numbers.update(other.some_numbers if len(self.some_numbers) <= FEW else ())
        self.too_long |= other.too_long
        self.pointed |= other.pointed

    def _plain_type(self, forms: Collection[Form], shapes: Collection[str]) -> pa.DataType:
        """The type that holds all that more cells like these could show, or else TEXT."""
        forms = {*forms} - {Form.EMPTY}
        if self.options.gaps or self.mark == "," or not forms:
            return TEXT
        if forms == {Form.DATE} and all(map(dates.ISO.fullmatch, shapes)):
            return _MOMENT
        if forms <= NUMBERS and all(map(_PLAIN.fullmatch, shapes)):
            digits = max(map(len, shapes))  # a narrow type, as a whole file may be held at once
            whole = pa.int16() if digits < 5 else pa.int32() if digits < 10 else pa.int64()
            return _REAL if Form.POINT in forms else whole if forms == {Form.WHOLE} else TEXT
        return TEXT

    def _add_typed(self, cells: pa.Array, lines: Lines) -> None:
        """Take in a block that the file stores with a type, or that Arrow has parsed."""
        self.counts[Form.EMPTY] += cells.null_count
        count = len(cells) - cells.null_count
        if not self.first:
            self.stored = cells.type
            if cells.type in (pa.int64(), pa.uint64()) and count:
                self.too_long |= pc.max(cells).as_py() > 2**53
            if pa.types.is_timestamp(cells.type) and count:
                row = pc.index(cells.is_valid(), True).as_py()
                # Arrow may know no zones: older releases lack offsets, and on Windows all of them.
                in_utc = cells[row : row + 1].view(pa.timestamp(cells.type.unit))
                text = in_utc.cast(TEXT)[0].as_py() + "Z" * bool(cells.type.tz)
                self.shapes = self.shapes or {text: Example(lines.item(row), text)}
        elif cells.type == _MOMENT:
            self.counts[Form.DATE] += count
            self.parsed.add("date")
        else:
            self.counts[Form.POINT if cells.type == _REAL else Form.WHOLE] += count
            self.parsed.add("number")
            self._tally(cells.to_numpy(zero_copy_only=False))

    def _add_known(self, cells: pa.Array) -> bool:
        """Just count the cells, if all of them are words that have been met before."""
        if self.first.keys() - GAPS != {Form.TEXT}:
            return False
        counts = _counted(without_gaps(cells, self.options))
        gaps = counts.pop("", 0)
        if known := counts.keys() <= self.texts.keys():
            self.texts.update(counts)
            self.counts.update({Form.EMPTY: gaps, Form.TEXT: len(cells) - gaps})
        return known

    def _add_shapes(self, column: Shaped, lines: Lines) -> pa.Array | None:
        """Take in a block of text, and return its numbers if it holds no more and they are sure."""
        words = {text for text in self.options.not_gaps if form_of(text) is Form.GAP}
        forms = [Form.TEXT if shape in words else form_of(shape) for shape in column.shapes]
        if self._are_dotted_times(column, [form is Form.DATE for form in forms]):
            forms = [Form.CLOCK if form is Form.DATE else form for form in forms]
        rows = np.searchsorted(np.maximum.accumulate(column.index), range(len(forms))).tolist()
        for shape, form, row in zip(column.shapes, forms, rows, strict=True):
            if shape not in self.shapes and (form in NUMBERS or form in (Form.DATE, Form.CLOCK)):
                self.shapes[shape] = Example(lines.item(row), column.cells[row].as_py())
        each = np.array(forms, np.int8).take(column.index)
        for form, add in (Form.DATE, self._add_dates), (Form.CLOCK, self._add_clocks):
            if form in forms:  # only the digits show 31 February
                each[(each == form) & ~add(column, lines)] = Form.TEXT
        for form in dict.fromkeys([*forms, Form.TEXT]):
            if count := _note(self.first, form, column, each == form, lines):
                self.counts[form] += count
                if form in (Form.TEXT, Form.TRUTH, Form.GAP):
                    counted = self.markers if form is Form.GAP else self.texts
                    counted.update(_counted(column.cells.filter(each == form)))
        return None if NUMBERS.isdisjoint(forms) else self._add_numbers(column, {*forms})

    def _are_dotted_times(self, column: Shaped, dated: list[bool]) -> bool:
        """Whether the `dated` shapes are all times, as 18.30.00, in a column that is no dates."""
        if not 0 < max(map(len, compress(column.shapes, dated)), default=0) <= len("18.30.00"):
            return False
        undated = np.isnat(dates.values(column, True)) & np.isnat(dates.values(column, False))
        rows = column.where(dated)
        seconds = clocks.seconds(column.cells)[rows]
        is_log = len(seconds) > 60 and np.ptp(np.diff(seconds)) == 0  # no dates run on so evenly
        self.timed = self.timed or is_log or undated[rows].mean() > _SLIPS
        return self.timed and not np.isnan(seconds).any()

    def _add_numbers(self, column: Shaped, forms: set[Form]) -> pa.Array | None:
        seen = MARKED.intersection(self.first)
        commas = Form.COMMA in seen or seen == {Form.UNSURE_COMMA}
        self.mark = self.options.decimal or ("," if commas else ".")
        try:
            values = numbers.values(column, self.mark, whole=forms == {Form.WHOLE})
        except pa.ArrowInvalid:
            self.too_long = True
            values = numbers.values(column, self.mark, whole=False)
        self._tally(values)
        sure = MARKED.isdisjoint(forms) or seen & {Form.POINT, Form.COMMA}
        if not (sure and forms <= NUMBERS | GAPS):
            return None
        self.parsed.add("number")
        return pa.array(values)

    def _tally(self, values: NDArray[Any]) -> None:
        with np.errstate(all="ignore"):
            total = values.sum(dtype=float)
            self.total += float(total if total == total else np.nansum(values))
        if len(self.some_numbers) <= FEW:
            start = values[:1000]
            self.some_numbers.update(islice(set(start[start == start].tolist()), FEW + 1))

    def _add_dates(self, column: Shaped, lines: Lines) -> Bools:
        """Note the orders of day and month and the short years, and return which are dates."""
        by_day = by_month = dates.values(column, day_first=True)
        if any(map(dates.has_order, column.shapes)):
            by_month = dates.values(column, day_first=False)
        day, month = ~np.isnat(by_day), ~np.isnat(by_month)
        either = day & month & (by_day != by_month)
        for order, chosen in ((True, day & ~month), (False, month & ~day), (None, either)):
            _note(self.orders, order, column, chosen, lines)
        short = np.where(day, by_day, by_month)[dates.has_short_year(column) & (day | month)]
        self.short_years.update(np.unique(dates.years_of(short) % 100).tolist())
        return day | month

    def _add_clocks(self, column: Shaped, lines: Lines) -> Bools:
        """Note a time that may be minutes and seconds, and return which cells are times."""
        seconds = clocks.seconds(column.cells)
        short = column.where(shape.count(":") == 1 for shape in column.shapes)
        _note(self.orders, None, column, short & (seconds > clocks.DAY), lines)
        return ~np.isnan(seconds)


def without_gaps(cells: pa.Array, options: ReadOptions) -> pa.Array:
    """Empty the cells that are null, or that the user has called gaps."""
    cells = cells.fill_null("") if cells.null_count else cells
    if not options.gaps:
        return cells
    markers = pa.array([*options.gaps, *map(without_point_zero, options.gaps)], TEXT)
    return pc.if_else(pc.is_in(pc.utf8_trim(cells, BLANKS), markers), "", cells)


def _counted(cells: pa.Array) -> dict[str, int]:
    found = pc.value_counts(cells)
    return dict(zip(found.field("values").to_pylist(), found.field("counts").tolist(), strict=True))


def _note(firsts: dict[Any, Example], key: Any, column: Shaped, chosen: Bools, lines: Lines) -> int:
    """Keep the first of the chosen cells under `key`, unless one is there, and count them."""
    if chosen[row := int(chosen.argmax())] and key not in firsts:
        firsts[key] = Example(lines.item(row), column.cells[row].as_py())
    return int(np.count_nonzero(chosen))
