"""One decision for each column, from all of a table's files, and the conversion of its cells."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import pyarrow as pa

from ravine.tables.cells.forms import MARKED
from ravine.tables.columns.convert import AsDates, AsNumbers, Rule, Values
from ravine.tables.columns.rules import Judge
from ravine.tables.columns.survey import ColumnSurvey, Lines, Parsed
from ravine.tables.first_pass import FirstPass
from ravine.tables.layout.body import Body
from ravine.tables.notation import Reading
from ravine.tables.sheet import TEXT, RawSheet

Converted = tuple[Lines, dict[str, Values]]  # some rows: their lines, and their values by column


@dataclass(frozen=True)
class SecondPass:
    """Everything that is decided about one file."""

    skip: set[int]
    keep: tuple[int, ...]
    rules: Mapping[int, tuple[str, Rule]]  # by place, each column's name and rule
    readings: Mapping[str, Reading]
    notices: tuple[str, ...]

    def convert(self, sheet: RawSheet, first: FirstPass | None = None) -> Iterator[Converted]:
        """The rows, a block at a time: from what `first` has kept if that serves, or else anew."""
        rules = self.rules.items()
        if first and first.kept and self._is_served_by(first):
            while first.kept:
                lines, pieces = first.kept.pop(0)
                yield lines, {name: _finish(rule, pieces[n], lines) for n, (name, rule) in rules}
            return
        if first:
            first.kept.clear()
        for block in Body(sheet, self.skip, self.keep):
            cells, lines = block.columns, block.lines
            yield lines, {name: rule(cells[place], lines) for place, (name, rule) in rules}

    def _is_served_by(self, first: FirstPass) -> bool:
        """Whether the values that were kept in place of cells are what the rules would give."""
        return all(
            _serves(pieces[place], rule, first.surveys[place])
            for _, pieces in first.kept
            for place, (_, rule) in self.rules.items()
        )


def decide(files: Iterable[tuple[str, FirstPass]]) -> dict[str, SecondPass]:
    """The second pass of each named file. Their columns are judged as if they were one file's."""
    surveys: dict[str, ColumnSurvey] = {}
    passes, columns = dict[str, SecondPass](), dict[str, list[tuple[int, str, bool]]]()
    judged: FirstPass | None = None  # the first file, whose format and options speak for all
    for file, first in files:  # one at a time, since a survey may hold thousands of texts
        for survey in first.surveys:
            if file:
                pooled = surveys.setdefault(survey.name, ColumnSurvey(survey.name, survey.options))
                pooled.absorb(survey, file)
            else:
                surveys[survey.name] = survey
        judged = judged or first
        columns[file] = [(n, first.names[n], first.surveys[n].stored != TEXT) for n in first.used]
        passes[file] = SecondPass(
            first.skip, first.options.keep_lines, {}, {}, tuple(first.notices)
        )
    if judged is None:
        return {}
    judge = Judge(list(surveys.values()), judged.sheet, judged.options, judged.wanted)
    needed = [(name, stored) for each in columns.values() for _, name, stored in each]
    # Where only some files store a column's type, the others' text has the last word on notation.
    needed = sorted(dict.fromkeys(needed), key=lambda each: not each[1])
    rules = {(name, stored): judge.rule(surveys[name], stored) for name, stored in needed}
    return {
        file: replace(
            each,
            rules={place: (name, rules[name, stored]) for place, name, stored in columns[file]},
            readings=judge.readings,
            notices=(*each.notices, *judge.notices),
        )
        for file, each in passes.items()
    }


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
