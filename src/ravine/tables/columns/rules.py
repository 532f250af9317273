"""From the evidence about every column to one rule for each, and the notices that state them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ravine.tables.cells import dates, gaps
from ravine.tables.cells.categories import TRUTHS, Speller, commonest_spellings, near_twins, tidy
from ravine.tables.cells.forms import GAPS, MARKED, NUMBERS, Form
from ravine.tables.columns.convert import (
    AsDates,
    AsNumbers,
    AsStored,
    AsText,
    Rule,
    as_truths,
    as_written,
)
from ravine.tables.columns.kinds import Refuser, find_kind, lone_zero
from ravine.tables.columns.styles import FileStyle, common_unit
from ravine.tables.columns.survey import ColumnSurvey
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.sheet import TEXT, RawSheet
from ravine.tables.wording import listed, quoted, some_columns


@dataclass(frozen=True)
class Wanted:
    """What a model, the user or the file has settled about the columns."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    untyped: frozenset[str] = frozenset()
    in_memory: bool = False


class Judge:
    """Makes the rule for any column of one table."""

    def __init__(
        self, surveys: Sequence[ColumnSurvey], sheet: RawSheet, options: ReadOptions, wanted: Wanted
    ) -> None:
        self._sheet, self._options, self._wanted = sheet, options, wanted
        self._kinds = {
            survey.name: wanted.kinds.get(survey.name) or find_kind(survey, sheet.stores_types)
            for survey in surveys
        }
        measured = [survey for survey in surveys if self._kinds[survey.name] != "category"]
        pointed = {surveys[place].name for place in sheet.pointed}
        self._style = FileStyle(measured, options, sheet.delimiter, pointed)
        self._markers = gaps.SURE.union(*(survey.markers for survey in measured))
        self._remarks: dict[str, list[str]] = defaultdict(list)  # wording -> its columns

    @property
    def notices(self) -> list[str]:
        """One line for each decision, however many columns share it."""
        remarks = self._remarks.items()
        return [remark.replace("\0", some_columns(names)) for remark, names in remarks]

    def rule(self, survey: ColumnSurvey) -> Rule:
        name, wanted = survey.name, self._wanted
        if name in wanted.untyped:
            return as_written
        refuse = Refuser(name, self._sheet.place, wanted.in_memory, name in wanted.kinds)
        if survey.stored != TEXT:
            kind, levels = wanted.kinds.get(name), wanted.levels.get(name, ())
            return AsStored(kind, levels, bool(survey.count(GAPS)), self._options, refuse)
        if self._kinds[name] == "category":
            return self._categories(survey)
        self._remark_on_gaps(survey, list(survey.markers))
        if self._kinds[name] == "date":
            return self._dates(survey, refuse)
        return self._numbers(survey, refuse)

    def _remark(self, survey: ColumnSurvey, wording: str) -> None:
        """Add a notice. In `wording`, NUL stands for the columns: quoted text never holds one."""
        self._remarks[wording].append(survey.name)

    def _remark_on_gaps(self, survey: ColumnSurvey, markers: list[str]) -> None:
        for marker in markers:
            self._remark(survey, f"Read {quoted(marker)} as a gap in \0 (--not-gap).")

    def _numbers(self, survey: ColumnSurvey, refuse: Refuser) -> Rule:
        if stray := survey.example({Form.TEXT, Form.TRUTH, Form.DATE}):
            raise refuse.stray(stray, "number")
        if not refuse.settled and (stray := lone_zero(survey)):
            name = quoted(survey.name)
            advice = f"Use --number {name} or --category {name}."
            raise refuse.cell(stray, "the only number with a leading zero, like a code", advice)
        mark = self._style.decimal_mark(survey, refuse)
        if mark == "," and survey.count(MARKED):
            self._remark(survey, "Read ',' as the decimal mark in \0 (--decimal).")
        if (Form.UNSURE_COMMA if mark == "." else Form.UNSURE_POINT) in survey.first:
            thousands = "," if mark == "." else "."
            self._remark(survey, f"Read {thousands!r} as the thousands mark in \0 (--decimal).")
        if (unit := common_unit(survey, refuse)) == "%":
            self._remark(survey, "Read percentages as fractions, 15% as 0.15, in \0 (--category).")
        elif unit:
            self._remark(
                survey, f"Left the unit {quoted(unit)} off the numbers in \0 (--category)."
            )
        if survey.late_minus:
            self._remark(survey, "Read numbers like (5) or 5- as negative in \0 (--category).")
        whole = survey.counts[Form.WHOLE] == survey.counts.total() and not survey.too_long
        return AsNumbers(mark, whole, self._options)

    def _dates(self, survey: ColumnSurvey, refuse: Refuser) -> Rule:
        day_first = self._style.day_first(survey, refuse)
        wording = "Read \0 as dates (--category)."
        if any(map(dates.has_order, survey.date_patterns)):
            order, other = ("day", "month") if day_first else ("month", "day")
            wording = f"Read \0 as dates with the {order} first (--{other}-first)."
        self._remark(survey, wording)
        if any("%z" in found for found in survey.date_patterns):
            self._remark(survey, "Converted the times in \0 to UTC.")
        number = survey.example(NUMBERS)
        if number and dates.pattern(number.text, expected=True) == dates.SERIAL:
            self._remark(survey, "Read the numbers in \0 as a spreadsheet's count of days.")
        return AsDates(day_first, self._options, refuse)

    def _categories(self, survey: ColumnSurvey) -> Rule:
        exact, known = self._options.exact_categories, self._wanted.levels.get(survey.name)
        settled = survey.name in self._wanted.kinds
        truths = survey.counts[Form.TRUTH] == survey.counts.total() - survey.count(GAPS)
        truths = truths and Form.TRUTH in survey.first and not (exact or known)
        if truths and not survey.count(GAPS) and not settled:
            return as_truths
        markers = gaps.MARKERS if known or truths else self._markers
        markers = markers.difference(self._options.not_gaps, ["-"] if "+" in survey.texts else [])
        if survey.is_free_text and not known:
            return AsText(None, markers, self._options)
        levels = known or (["True", "False"] if truths else commonest_spellings(survey.texts))
        speller = Speller(levels if known or not exact else (), markers, exact)
        self._remark_on_gaps(survey, [text for text in survey.markers if speller(text) is None])
        if not known and (kept := [quoted(text) for text in survey.markers if speller(text)]):
            self._remark(survey, f"Read {listed(kept)} as a category in \0 (--gap).")
        merged = [
            f"{quoted(text)} as {quoted(level)}"
            for text in survey.texts
            if (level := speller(text)) and level != tidy(text) and text not in TRUTHS
        ]
        if merged and not exact:
            self._remark(survey, f"Read {listed(merged)} in \0 (--exact-categories).")
        if not (known or exact) and (twins := near_twins(levels)):
            pairs = listed([f"{quoted(one)} from {quoted(other)}" for one, other in twins])
            self._remark(survey, f"Kept apart {pairs} in \0. If they are the same, respell one.")
        if not settled and survey.count(NUMBERS) * 5 > survey.counts.total():
            self._remark_on_digits(survey)
        return AsText(speller, markers, self._options)

    def _remark_on_digits(self, survey: ColumnSurvey) -> None:
        if example := survey.example({Form.TEXT, Form.PADDED}):
            cause = f"{quoted(example.text)} on {self._sheet.place} {example.line}"
        else:
            cause = "how it is stored"
        self._remark(survey, f"Read \0 as text, not numbers, because of {cause} (--number).")
