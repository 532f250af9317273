"""The two passes through a sheet: one to make every decision, and one to convert the cells."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import repeat

import pyarrow as pa

from ravine.errors import InputError
from ravine.tables.cells.forms import MARKED, Form
from ravine.tables.columns.convert import AsDates, AsNumbers, Rule, Values
from ravine.tables.columns.rules import Judge, Wanted
from ravine.tables.columns.survey import ColumnSurvey, Lines, Parsed
from ravine.tables.layout.body import Body
from ravine.tables.layout.footer import TAIL, Footer, point_out_subtotals
from ravine.tables.names import as_known, distinct, match_name
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.sheet import TEXT, RawSheet, Row, RowBlock
from ravine.tables.wording import listed, quoted, some_columns, some_lines

_THREADS = 4  # more would only wait for the parser
_WORTH_THREADS = 4096  # rows in a block

Part = tuple[Lines, dict[str, Values]]  # some rows: their lines, and their values by column


class NoRowsError(InputError):
    """The table has column names and nothing below them."""


@dataclass
class _Pass:
    surveys: list[ColumnSurvey]
    rows: int = 0
    last: list[RowBlock] = field(default_factory=list)  # the final two
    ragged: dict[int, int] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    kept: list[tuple[Lines, list[pa.Array | Parsed]]] = field(default_factory=list)  # by block

    def add(self, block: RowBlock, pool: Executor | None, keep: bool) -> None:
        self.rows += len(block.lines)
        self.last = [*self.last[-1:], block]
        self.ragged |= block.ragged
        jobs = self.surveys, block.columns, repeat(block.lines)
        results = list(pool.map(ColumnSurvey.add, *jobs) if pool else map(ColumnSurvey.add, *jobs))
        if keep:
            pairs = zip(results, block.columns, strict=True)
            self.kept.append((block.lines, [parsed or cells for parsed, cells in pairs]))

    def tail(self) -> list[Row]:
        return [row for block in self.last for row in block.last_rows(TAIL)][-TAIL:]


class SheetReader:
    """Reads one sheet. With `keep` it holds on to what it parses, which usually saves a pass."""

    def __init__(
        self,
        sheet: RawSheet,
        options: ReadOptions,
        kinds: Mapping[str, Kind] | None,
        levels: Mapping[str, Sequence[str]],
        keep: bool,
    ) -> None:
        self._sheet, self._options = sheet, options
        self.notices = list(sheet.notices)
        self._names = self._name_columns(kinds or {})
        wanted = _wanted(self._names, sheet, options, kinds, levels)
        self._skip = set(options.skip_lines)
        self._pass = self._survey_data(wanted, keep)
        surveys = self._pass.surveys
        judge = Judge(surveys, sheet, options, wanted)
        self._rules: dict[int, Rule] = {
            place: judge.rule(surveys[place]) for place in self._used_columns(wanted)
        }
        self.notices += judge.notices
        if sheet.freehand:
            self.notices += point_out_subtotals(surveys)

    def parts(self) -> Iterator[Part]:
        rules, names = self._rules.items(), self._names
        if not self._kept_serves():
            self._pass.kept.clear()
            for block in Body(self._sheet, self._skip, self._options.keep_lines):
                cells, lines = block.columns, block.lines
                yield lines, {names[place]: rule(cells[place], lines) for place, rule in rules}
        while self._pass.kept:
            lines, pieces = self._pass.kept.pop(0)
            yield (
                lines,
                {names[place]: _finish(rule, pieces[place], lines) for place, rule in rules},
            )

    def _kept_serves(self) -> bool:
        """Whether the values that were kept in place of cells are what the rules would give."""
        return bool(self._pass.kept) and all(
            _serves(pieces[place], rule, self._pass.surveys[place])
            for _, pieces in self._pass.kept
            for place, rule in self._rules.items()
        )

    def _name_columns(self, known: Collection[str]) -> list[str]:
        written = distinct(self._sheet.names, self.notices)
        names = as_known(written, known)
        pairs = zip(written, names, strict=True)
        if changed := [f"{quoted(old)} as {quoted(new)}" for old, new in pairs if old != new]:
            self.notices.append(f"Read the column {listed(changed)}.")
        return names

    def _survey_data(self, wanted: Wanted, keep: bool) -> _Pass:
        """Survey the rows, and again without the footer if there proves to be one."""
        found, footer = self._survey(keep), {}
        if self._sheet.freehand:
            judge = Footer(found.surveys, found.rows, wanted.levels)
            footer = judge.find(found.tail(), self._options.keep_lines)
        self._refuse_ragged({n: cells for n, cells in found.ragged.items() if n not in footer})
        if self._skip:
            self.notices.append(f"Skipped {some_lines(sorted(self._skip))}, as asked.")
        if footer:
            self._skip.update(footer)
            found.kept.clear()
            found = self._survey(keep)
        self.notices += [*found.notices, *footer.values()]
        return found

    def _survey(self, keep: bool) -> _Pass:
        found = _Pass([ColumnSurvey(name, self._options) for name in self._names])
        body = Body(self._sheet, self._skip, self._options.keep_lines)
        threads = min(pa.cpu_count(), _THREADS)
        with ThreadPoolExecutor(threads) as pool:
            for block in _ahead(iter(body), pool) if threads > 1 else body:
                is_worth = threads > 1 and len(block.lines) > _WORTH_THREADS
                found.add(block, pool if is_worth else None, keep)
                if len(found.ragged) > TAIL:
                    self._refuse_ragged(found.ragged)
        if not found.rows:
            raise NoRowsError(
                "The table has column names but no rows. If they are data, use --no-header."
            )
        found.notices = body.notices
        return found

    def _refuse_ragged(self, ragged: Mapping[int, int]) -> None:
        if ragged:
            line, width = min(ragged), len(self._names)
            raise InputError(
                f"The table has {width} column{'s' * (width > 1)}, but line {line} has "
                f"{ragged[line]} cell{'s' * (ragged[line] != 1)}. Correct it, or use "
                f"--skip-line {line}; or, if the table was misjudged, --delimiter or --header-line."
            )

    def _used_columns(self, wanted: Wanted) -> list[int]:
        """The places of the columns that have a name or a value."""
        used, empty, unnamed = [], [], []
        for place, survey in enumerate(self._pass.surveys):
            nameless = not (self._sheet.named and self._sheet.names[place])
            blank = survey.stored == TEXT and survey.counts[Form.EMPTY] == self._pass.rows
            if nameless and blank and survey.name not in wanted.kinds:
                empty.append(survey.name)
                continue
            used.append(place)
            if not self._sheet.names[place]:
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


def _serves(piece: pa.Array | Parsed, rule: Rule, survey: ColumnSurvey) -> bool:
    if not isinstance(piece, Parsed):
        return True
    if piece.values.dtype.kind == "M":
        return isinstance(rule, AsDates)
    unmarked = piece.values.dtype.kind == "i" or MARKED.isdisjoint(survey.first)
    return isinstance(rule, AsNumbers) and (unmarked or rule.mark == piece.mark)


def _finish(rule: Rule, piece: pa.Array | Parsed, lines: Lines) -> Values:
    if not isinstance(piece, Parsed):
        return rule(piece, lines)
    return rule.finish(piece.values) if isinstance(rule, AsNumbers) else piece.values


def _wanted(
    names: Sequence[str],
    sheet: RawSheet,
    options: ReadOptions,
    kinds: Mapping[str, Kind] | None,
    levels: Mapping[str, Sequence[str]],
) -> Wanted:
    """The settled kinds: a model's first, then the user's, then those that the file declares."""
    forced: dict[str, Kind] = {}
    asked: dict[Kind, Sequence[str]]
    asked = {"number": options.numbers, "category": options.categories, "date": options.dates}
    for kind, columns in asked.items():
        for name in (match_name(column, names) for column in columns):
            settled = forced.setdefault(name, (kinds or {}).get(name, kind))
            if settled != kind:
                raise InputError(f"Column {quoted(name)} cannot be both a {settled} and a {kind}.")
    untyped = {match_name(name, names) for name in options.untyped}
    if kinds is not None:
        untyped = set(names).difference(kinds, forced)
    all_kinds = {**sheet.kinds, **forced, **(kinds or {})}
    return Wanted(all_kinds, {**sheet.levels, **levels}, frozenset(untyped))
