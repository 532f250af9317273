"""The first pass through a sheet, which finds its rows of data and surveys its columns."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from itertools import repeat

import pyarrow as pa

from ravine.errors import InputError
from ravine.tables.cells.forms import Form
from ravine.tables.columns.rules import Wanted
from ravine.tables.columns.survey import ColumnSurvey, Lines, Parsed
from ravine.tables.layout.body import Body
from ravine.tables.layout.footer import TAIL, Footer
from ravine.tables.layout.subtotals import find_labels, find_subtotals
from ravine.tables.names import as_known, distinct, match_name
from ravine.tables.notation import Known
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.sheet import TEXT, RawSheet, Row, RowBlock
from ravine.tables.wording import listed, quoted, some_columns, some_lines

_THREADS = 4  # more would only wait for the parser
_FEW_ROWS = 10_000  # whose texts stay with a frame, where their reading had to be guessed
_WORTH_THREADS = 4096  # rows in a block


class NoRowsError(InputError):
    """The table has column names and nothing below them."""


class FirstPass:
    """What one sheet holds. It keeps no hold on the file, so it can be sent between machines.

    With `keep` it holds on to what it parses, which usually saves the second pass.
    """

    def __init__(
        self, sheet: RawSheet, options: ReadOptions, known: Known | None, keep: bool = False
    ) -> None:
        self.sheet, self._keep = replace(sheet, blocks=list), keep
        self.notices = list(sheet.notices)
        self.names = self._name_columns(known or Known())
        # With the names as the table spells them, which is how the rules look them up.
        self.options = replace(
            options, numbers=tuple(match_name(n, self.names) for n in options.numbers)
        )
        self.wanted = _wanted(self.names, sheet, options, known)
        self.skip = set(options.skip_lines)
        if self.skip:
            self.notices.append(f"Skipped {some_lines(sorted(self.skip))}, as asked.")
        self._survey(sheet)
        totals = self._skip_totals(sheet) if sheet.freehand else []
        self._refuse_ragged()
        self.notices += [*self._skipped, *totals]
        self.used = self._used_columns()

    def _name_columns(self, known: Known) -> list[str]:
        written = distinct(self.sheet.names, self.notices)
        names = as_known(written, {*known.kinds, *known.others})
        pairs = zip(written, names, strict=True)
        names = [new if new in known.kinds else old for old, new in pairs]
        pairs = zip(written, names, strict=True)
        if changed := [f"{quoted(old)} as {quoted(new)}" for old, new in pairs if old != new]:
            self.notices.append(f"Read the column {listed(changed)}.")
        return names

    def _survey(self, sheet: RawSheet) -> None:
        """Go through the rows that are not skipped, forgetting any earlier pass."""
        notations = self.wanted.notations
        self.surveys = [ColumnSurvey(n, self.options, notations.get(n)) for n in self.names]
        for place in sheet.pointed:
            self.surveys[place].pointed = True
        self.kept: list[tuple[Lines, list[pa.Array | Parsed]]] = []  # by block
        self._rows, self._ragged, last = 0, dict[int, int](), list[RowBlock]()
        body = Body(sheet, self.skip, self.options.keep_lines)
        threads = min(pa.cpu_count(), _THREADS)
        with ThreadPoolExecutor(threads) as pool:
            for block in _ahead(iter(body), pool) if threads > 1 else body:
                self._add(
                    block, pool if threads > 1 and len(block.lines) > _WORTH_THREADS else None
                )
                last = [*last[-1:], block] if len(block.lines) < TAIL else [block]
        if not self._rows:
            raise NoRowsError(
                "The table has column names but no rows. If they are data, use --no-header."
            )
        self._skipped = body.notices
        rows = (row for block in last if sheet.freehand for row in block.last_rows(TAIL))
        self._tail: list[Row] = list(rows)[-TAIL:]

    def _add(self, block: RowBlock, pool: Executor | None) -> None:
        self._rows += len(block.lines)
        self._ragged |= block.ragged
        if len(self._ragged) > TAIL:
            self._refuse_ragged()
        jobs = self.surveys, block.columns, repeat(block.lines)
        results = list(pool.map(ColumnSurvey.add, *jobs) if pool else map(ColumnSurvey.add, *jobs))
        if self._keep:
            few = not self.kept and len(block.lines) <= _FEW_ROWS
            for survey, cells in zip(self.surveys, block.columns, strict=True):
                survey.cells = cells if few else None
            pairs = zip(results, block.columns, strict=True)
            self.kept.append((block.lines, [parsed or cells for parsed, cells in pairs]))

    def _skip_totals(self, sheet: RawSheet) -> list[str]:
        """Find the subtotals and then the footer, survey the rest again, and give the notices."""
        notices, levels, keep = [], self.wanted.levels, self.options.keep_lines
        labels = find_labels(self.surveys, levels)
        count = sum(self.surveys[n].texts[text] for n, texts in labels.items() for text in texts)
        in_tail = any(row.cells[n].strip() in labels[n] for row in self._tail for n in labels)
        body = Body(sheet, self.skip, keep)
        if count > in_tail and (lines := find_subtotals(body, self.surveys, labels, self.options)):
            notices.append(f"Skipped {some_lines(lines)} as totals of other rows (--keep-line).")
            self.skip.update(lines)
            self._survey(sheet)
        if footer := Footer(self.surveys, self._rows, levels).find(self._tail, keep):
            self.skip.update(footer)
            self._survey(sheet)
        return [*notices, *footer.values()]

    def _refuse_ragged(self) -> None:
        if self._ragged:
            (line, cells), width = min(self._ragged.items()), len(self.names)
            raise InputError(
                f"The table has {width} column{'s' * (width > 1)}, but line {line} has "
                f"{cells} cell{'s' * (cells != 1)}. Correct it, or use "
                f"--skip-line {line}; or, if the table was misjudged, --delimiter or --header-line."
            )

    def _used_columns(self) -> list[int]:
        """The places of the columns that have a name or a value."""
        used, empty, unnamed = [], [], []
        for place, survey in enumerate(self.surveys):
            nameless = not (self.sheet.named and self.sheet.names[place])
            blank = survey.stored == TEXT and survey.counts[Form.EMPTY] == self._rows
            if nameless and blank and survey.name not in self.wanted.kinds:
                empty.append(survey.name)
                continue
            used.append(place)
            if not self.sheet.names[place]:
                unnamed.append(survey.name)
        if empty:
            self.notices.append(f"Left out the empty {some_columns(empty)}.")
        if unnamed:
            self.notices.append(f"The header has no name for {some_columns(unnamed)}.")
        return used


def _ahead(blocks: Iterator[RowBlock], pool: Executor) -> Iterator[RowBlock]:
    """Parse the next block while this one is surveyed."""
    coming = pool.submit(lambda: next(blocks, None))
    while block := coming.result():
        coming = pool.submit(lambda: next(blocks, None))
        yield block


def _wanted(
    names: Sequence[str], sheet: RawSheet, options: ReadOptions, known: Known | None
) -> Wanted:
    """The settled kinds: a model's first, then the user's, then those that the file declares."""
    model, forced = known or Known(), dict[str, Kind]()
    asked: Mapping[Kind, Sequence[str]]
    asked = {"number": options.numbers, "category": options.categories, "date": options.dates}
    for kind, columns in asked.items():
        for name in (match_name(column, names) for column in columns):
            settled = forced.setdefault(name, model.kinds.get(name, kind))
            if settled != kind:
                raise InputError(f"Column {quoted(name)} cannot be both a {settled} and a {kind}.")
    untyped = {match_name(name, names) for name in options.untyped}
    if known is not None:
        untyped = set(names).difference(model.kinds, forced)
    kinds, levels = {**sheet.kinds, **forced, **model.kinds}, {**sheet.levels, **model.levels}
    return Wanted(kinds, levels, model.notations, frozenset(untyped))
