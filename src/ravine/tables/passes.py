"""The two passes through a sheet. The first finds and surveys its rows, and the second converts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, takewhile
from operator import methodcaller
from typing import get_args

from ravine.errors import InputError, Quote, filled, hint, setting
from ravine.tables.cells.forms import Form
from ravine.tables.columns.convert import Rule, Values, as_written, is_opaque
from ravine.tables.columns.rules import Judge
from ravine.tables.columns.survey import ColumnSurvey, Example
from ravine.tables.layout.top import KEEP, Layout, text_of
from ravine.tables.names import as_known, check_width, match_name, match_names
from ravine.tables.notation import Known, Reading
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.rows import TEXT, Lines, Row, RowBlock, Types
from ravine.tables.sheet import NEW_TABLE, RawSheet, Skipped, data_blocks
from ravine.tables.totals import find_footer, find_subtotals
from ravine.text import count, distinct, listed, quoted, some_columns, some_lines

_FEW_ROWS = 10_000  # whose texts stay with a frame, where their reading had to be guessed
_MOST_RAGGED = 10_000  # rows, after which there is no point in reading on

Converted = tuple[Lines, dict[str, Values]]  # some rows: their lines, and their values by column


class NoRowsError(InputError):
    """The table has column names and nothing below them."""


class FirstPass:
    """What one sheet holds. It keeps no hold on the file, so it can be sent between machines.

    With `keep` it holds on to what it parses, which usually saves the second pass.
    """

    def __init__(
        self, sheet: RawSheet, options: ReadOptions, known: Known | None, keep: bool = False
    ) -> None:
        if not sheet.names:
            raise InputError("The table is empty.")
        check_width(len(sheet.names))
        self.sheet, self._keep, self.notices = replace(sheet, blocks=list), keep, [*sheet.notices]
        self.names = self._name_columns(model := known or Known())
        numbers = tuple(match_name(name, self.names) for name in options.numbers)
        self.options = replace(options, numbers=numbers)  # as the rules look them up
        kinds = _settled_kinds(self.names, options, model)
        levels = {**sheet.levels, **model.levels}
        self.wanted = Known({**sheet.kinds, **kinds}, levels, model.notations)
        self.untyped = set(match_names(options.untyped, self.names))
        self.untyped -= set(match_names(options.typed, self.names) if self.untyped else ())
        self.untyped = {*self.names} - {*kinds} if known else self.untyped
        self.skip = set(options.skip_lines)
        if self.skip:
            self.notices.append(f"Skipped {some_lines(sorted(self.skip))}, as asked.")
        self._survey(sheet)
        if lines := self._skipped.get(NEW_TABLE):
            rest = range(lines[0], self._last[0].lines.item(-1) + 1)
            first = "Use " + setting("skip_lines", rest) + " for the first alone, "
            later = setting("header_line") + " for a later one, or " + setting("skip_lines", *lines)
            problem = f"Another table with the same names starts on line {lines[0]}. "
            raise InputError(problem + first + later + " to join them.")
        if sheet.layout:
            self._skip_notes_and_totals(sheet, sheet.layout)
        self._refuse_ragged()
        for text, lines in self._skipped.items():
            self.notices.append(filled(text, methodcaller("format", some_lines(sorted(lines)))))
        self.used = self._used_columns(sheet.layout)
        self._last.clear()

    def _name_columns(self, known: Known) -> list[str]:
        written = distinct(self.sheet.names, self.notices)
        pairs = zip(written, as_known(written, {*known.kinds, *known.others}), strict=True)
        changed = {old: new for old, new in pairs if old != new and new in known.kinds}
        if changed:
            spelt = [f"{quoted(old)} as {quoted(new)}" for old, new in changed.items()]
            self.notices.append(f"Read the column {listed(spelt)}.")
        return [changed.get(name, name) for name in written]

    def _survey(self, sheet: RawSheet) -> None:
        """Go through the rows that are not skipped, forgetting any earlier pass."""
        notations = self.wanted.notations
        self.surveys = [ColumnSurvey(n, self.options, notations.get(n)) for n in self.names]
        opening = sheet.layout.opening if sheet.layout else []
        opening = [row for row in opening if row.line not in self.skip]
        for place, survey in enumerate(self.surveys):
            survey.pointed = place in sheet.pointed
            survey.preview(Example(r.line, r.cells[place]) for r in opening if r.cells[place:])
        self.kept, self._last, self._ragged = list[RowBlock](), list[RowBlock](), dict[int, int]()
        types, self._skipped = [survey.plain for survey in self.surveys], Skipped(list)
        for block in data_blocks(sheet, self.skip, self.options.keep_lines, types, self._skipped):
            self._ragged |= block.ragged
            if len(self._ragged) > _MOST_RAGGED:
                self._refuse_ragged()
            pairs = list(zip(self.surveys, block.columns, strict=True))
            parsed = [survey.add(cells, block.lines) for survey, cells in pairs]
            types[:], self._last = [s.plain for s in self.surveys], [block, *self._last[:1]]
            if self._keep:
                for survey, cells in pairs:
                    survey.cells = None if self.kept or len(cells) > _FEW_ROWS else cells
                self.kept.append(RowBlock(block.lines, parsed))
        if not self._last:
            advice = " If they are data, use " + setting("no_header", True) + "."
            problem = "The table has column names but no rows."
            raise NoRowsError(problem + advice if sheet.layout else problem)

    def _skip_notes_and_totals(self, sheet: RawSheet, layout: Layout) -> None:
        """Find them from the bottom up, and survey the rest again after each find."""

        def tail() -> Iterator[Row]:
            return chain.from_iterable(block.upwards() for block in self._last)

        def skip(lines: Sequence[int], what: str) -> None:
            if lines := sorted({*lines} - {*keep}):
                self.notices.append(f"Skipped {some_lines(lines)} as " + what + KEEP)
                self.skip.update(lines)
                self._survey(sheet)

        keep, levels = self.options.keep_lines, self.wanted.levels
        if notes := layout.notes(tail(), self._ragged):
            skip([row.line for row in notes], "a note" + Quote(f": {quoted(text_of(notes[0]))}"))
        blocks = data_blocks(sheet, self.skip, keep, (), Skipped(list))
        skip(totals := find_subtotals(blocks, self.surveys, levels), "totals")
        rows = takewhile(lambda row: row.line not in keep, tail())
        skip(find_footer(rows, self.surveys, levels, totals), "totals")

    def _refuse_ragged(self) -> None:
        if not self._ragged:
            return
        (line, cells), width = min(self._ragged.items()), len(self.names)
        grouped = groupby(enumerate(sorted(self._ragged)), lambda each: each[1] - each[0])
        runs = [[line for _, line in run] for _, run in grouped]
        lines = [range(run[0], run[-1] + 1) if len(run) > 1 else run[0] for run in runs]
        advice = "Correct it, or use " + setting("skip_lines", *lines)
        if len(runs) > 10 or len(self._ragged) > _MOST_RAGGED:
            advice = "Many lines are like it. Correct them, or give the " + setting("delimiter")
        problem = f"{count(width, 'column')}, but line {line} has {count(cells, 'cell')}"
        raise InputError(f"The table has {problem}. " + advice + ".")

    def _used_columns(self, layout: Layout | None) -> list[int]:
        """The places of the columns that have a name or a value, and are no notes."""
        names, aside = self.names, layout.aside if layout else 0
        nameless = {n for n, name in enumerate(self.sheet.names) if not (name and self.sheet.named)}
        blank = {n for n in nameless if {*self.surveys[n].first} == {Form.EMPTY}}
        empty = sorted(n for n in blank if n >= aside and names[n] not in self.wanted.kinds)
        opaque = [n for n, each in enumerate(self.surveys) if is_opaque(each.stored)]
        opaque = [n for n in opaque if names[n] not in {*self.untyped, *self.wanted.kinds}]
        used = sorted({*range(aside, len(names))} - {*empty, *opaque})
        why = ", whose cells are bytes or lists" + hint("categories", *(names[n] for n in opaque))
        for start, places, end in (
            ("Left out ", range(aside), " as notes beside the table"),
            ("Left out the empty ", empty, ""),
            ("Left out ", opaque, why),
            ("The header has no name for ", [n for n in used if not self.sheet.names[n]], ""),
        ):
            if places:
                self.notices.append(start + some_columns([names[n] for n in places]) + end + ".")
        return used


def _settled_kinds(names: Sequence[str], options: ReadOptions, model: Known) -> dict[str, Kind]:
    """The kinds that a model or the user has fixed."""
    kinds, asked = dict(model.kinds), (options.numbers, options.categories, options.dates)
    for kind, columns in zip(get_args(Kind), asked, strict=True):
        for name in (match_name(column, names) for column in columns):
            if (settled := kinds.setdefault(name, kind)) != kind:
                raise InputError(f"Column {quoted(name)} cannot be both a {settled} and a {kind}.")
    return kinds


@dataclass(frozen=True)
class SecondPass:
    """Everything that is decided about one file."""

    skip: set[int]
    keep: tuple[int, ...]
    rules: Mapping[int, tuple[str, Rule]]  # by place, each column's name and rule
    types: Types
    served: bool  # the rules can use what the first pass has parsed
    readings: Mapping[str, Reading]
    notices: tuple[str, ...]

    def convert(self, sheet: RawSheet, kept: list[RowBlock]) -> Iterator[Converted]:
        """The rows, a block at a time: from those `kept`, which are let go, or else anew."""
        blocks: Iterable[RowBlock] = (kept.pop(0) for _ in range(len(kept)))
        if not (kept and self.served):
            kept.clear()
            blocks = data_blocks(sheet, self.skip, self.keep, self.types, Skipped(list))
        for block in blocks:
            cells, lines = block.columns, block.lines
            yield lines, {name: rule(cells[n], lines) for n, (name, rule) in self.rules.items()}


def decide(files: Iterable[tuple[str, FirstPass]]) -> dict[str, SecondPass]:
    """The second pass of each named file. Their columns are judged as if they were one file's."""
    surveys, firsts = dict[str, ColumnSurvey](), dict[str, FirstPass]()
    for file, first in files:
        firsts[file] = first
        for own in first.surveys:
            if own.name not in surveys:
                surveys[own.name] = ColumnSurvey(own.name, own.options) if file else own
            if file:
                surveys[own.name].absorb(own, file)
                own.texts.clear()  # there may be thousands, in each of thousands of files
    if not firsts:
        raise InputError("The table has no rows.")
    judged = next(iter(firsts.values()))  # its format and options speak for all
    judge = Judge(list(surveys.values()), judged.sheet, judged.wanted)
    used = {file: {n: first.surveys[n] for n in first.used} for file, first in firsts.items()}
    needed = {(s.name, s.stored != TEXT): None for own in used.values() for s in own.values()}
    rules = {
        (name, stored): as_written if name in judged.untyped else judge.rule(surveys[name], stored)
        # Where only some files store a column's type, the others' text has the last word.
        for name, stored in sorted(needed, key=lambda each: not each[1])
    }
    kinds = {name: kind for name, kind in judge.kinds.items() if name not in judged.untyped}
    passes = {}
    for file, first in firsts.items():
        serves = [own.parsed <= {kinds.get(own.name)} and own.parsed for own in first.surveys]
        passes[file] = SecondPass(
            first.skip,
            first.options.keep_lines,
            {n: (own.name, rules[own.name, own.stored != TEXT]) for n, own in used[file].items()},
            [own.plain if ok else TEXT for own, ok in zip(first.surveys, serves, strict=True)],
            all(serves[n] or not own.parsed for n, own in used[file].items()),
            judge.readings,
            (*first.notices, *judge.notices),
        )
    return passes
