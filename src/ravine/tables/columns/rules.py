"""From the evidence about every column to one rule for each, and the notices that state them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow.compute as pc

from ravine.tables.cells import dates, gaps
from ravine.tables.cells.categories import TRUTHS, Speller, commonest_spellings, near_twins, tidy
from ravine.tables.cells.forms import GAPS, MARKED, NUMBERS, Form
from ravine.tables.columns.convert import (
    AsClocks,
    AsDates,
    AsNumbers,
    AsStored,
    AsText,
    Rule,
    as_truths,
    as_written,
)
from ravine.tables.columns.kinds import Refuser, find_kind, lone_zero
from ravine.tables.columns.styles import FileStyle, common_unit, common_zone
from ravine.tables.columns.survey import ColumnSurvey
from ravine.tables.notation import CLOCK, Notation, Reading
from ravine.tables.options import Kind, ReadOptions
from ravine.tables.sheet import RawSheet
from ravine.tables.wording import listed, quoted, some_columns

Decision = tuple[Rule, Notation]


@dataclass(frozen=True)
class Wanted:
    """What a model, the user or the file has settled about the columns."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notations: Mapping[str, Notation] = field(default_factory=dict)
    untyped: frozenset[str] = frozenset()
    in_memory: bool = False


class Judge:
    """Makes the rule for any column of one table, and notes how each was read."""

    def __init__(
        self, surveys: Sequence[ColumnSurvey], sheet: RawSheet, options: ReadOptions, wanted: Wanted
    ) -> None:
        self._sheet, self._options, self._wanted = sheet, options, wanted
        self._kinds = {
            survey.name: wanted.kinds.get(survey.name) or find_kind(survey, sheet.stores_types)
            for survey in surveys
        }
        measured = [survey for survey in surveys if self._kinds[survey.name] != "category"]
        self._style = FileStyle(measured, options, sheet.delimiter, wanted.notations)
        self._markers = gaps.SURE.union(*(survey.markers for survey in measured)) - gaps.ANSWERS
        self.readings: dict[str, Reading] = {}
        self._remarks: dict[str, list[str]] = defaultdict(list)  # wording -> its columns

    @property
    def notices(self) -> list[str]:
        """One line for each decision, however many columns share it."""
        remarks = self._remarks.items()
        return [remark.replace("\0", some_columns(names)) for remark, names in remarks]

    def rule(self, survey: ColumnSurvey, stored: bool) -> Rule:
        """`stored` says that the file gives the column a type other than text."""
        name, wanted, options = survey.name, self._wanted, survey.options
        if name in wanted.untyped:
            return as_written
        refuse = Refuser(name, self._sheet.place, wanted.in_memory, name in wanted.kinds)
        known = Notation(gaps=options.gaps, not_gaps=options.not_gaps)
        if name in wanted.notations:
            known = replace(wanted.notations[name], gaps=known.gaps, not_gaps=known.not_gaps)
        rule: Rule
        if stored:
            kind, levels = wanted.kinds.get(name), wanted.levels.get(name, ())
            rule = AsStored(kind, levels, bool(survey.count(GAPS)), options, refuse)
            notation = replace(known, zoned=common_zone(survey, refuse, known.zoned))
        elif self._kinds[name] == "category":
            rule, notation = self._categories(survey), known
        else:
            self._remark_on_gaps(survey, list(survey.markers))
            clocks = survey.counts[Form.CLOCK] > survey.count(NUMBERS)
            numeric = self._clocks if clocks else self._numbers
            reader = self._dates if self._kinds[name] == "date" else numeric
            rule, notation = reader(survey, refuse, known)
        self.readings[name] = self._reading(survey, notation)
        return rule

    def _reading(self, survey: ColumnSurvey, notation: Notation) -> Reading:
        if survey.name not in self._style.guessed:
            return Reading(notation, role=self._sheet.roles.get(survey.name, ""))
        cells = () if survey.cells is None else pc.unique(survey.cells).drop_null().to_pylist()
        return Reading(notation, True, tuple(cells), self._sheet.delimiter)

    def _remark(self, survey: ColumnSurvey, wording: str) -> None:
        """Add a notice. In `wording`, NUL stands for the columns: quoted text never holds one."""
        self._remarks[wording].append(survey.name)

    def _remark_on_gaps(self, survey: ColumnSurvey, markers: list[str]) -> None:
        for marker in markers:
            self._remark(survey, f"Read {quoted(marker)} as a gap in \0 (--not-gap).")

    def _numbers(self, survey: ColumnSurvey, refuse: Refuser, known: Notation) -> Decision:
        if stray := survey.example({Form.TEXT, Form.TRUTH, Form.DATE, Form.CLOCK}):
            raise refuse.stray(stray, "number")
        if not refuse.settled and (stray := lone_zero(survey)):
            name = quoted(survey.name)
            advice = f"Use --number {name} or --category {name}."
            raise refuse.cell(stray, "the only number with a leading zero, like a code", advice)
        mark = self._style.decimal_mark(survey, refuse, known)
        thousands = "." if mark == "," else ","
        if mark == "," and survey.count(MARKED):
            self._remark(survey, "Read ',' as the decimal mark in \0 (--decimal).")
        if (Form.UNSURE_POINT if mark == "," else Form.UNSURE_COMMA) in survey.first:
            self._remark(survey, f"Read {thousands!r} as the thousands mark in \0 (--decimal).")
        unit = common_unit(survey, refuse, known.unit)
        if "%" in survey.units:
            self._remark(survey, "Read percentages as fractions, 15% as 0.15, in \0 (--category).")
        elif written := max(survey.units, default=""):
            wording = f"Left the unit {quoted(written)} off the numbers in \0 (--category)."
            self._remark(survey, wording)
        if survey.late_minus:
            self._remark(survey, "Read numbers like (5) or 5- as negative in \0 (--category).")
        whole = survey.counts[Form.WHOLE] == survey.counts.total() and not survey.too_long
        notation = replace(known, decimal=mark, grouped=thousands in survey.separators, unit=unit)
        return AsNumbers(mark or ".", whole, survey.options), notation

    def _clocks(self, survey: ColumnSurvey, refuse: Refuser, known: Notation) -> Decision:
        if survey.name in self._wanted.notations and known.unit != CLOCK:
            raise refuse.stray(survey.first[Form.CLOCK], "number")
        if stray := survey.example({Form.TEXT, Form.TRUTH, Form.DATE, *NUMBERS}):
            raise refuse.stray(stray, "time")
        if len(survey.clocks) > 1:
            problem = "which could be hours and minutes, or minutes and seconds"
            raise refuse.cell(survey.clocks["short"], problem, "Write it as h:mm:ss.")
        self._remark(survey, "Read \0 as times in hours, minutes and seconds (--category).")
        return AsClocks(survey.options), replace(known, unit=CLOCK)

    def _dates(self, survey: ColumnSurvey, refuse: Refuser, known: Notation) -> Decision:
        day_first = self._style.day_first(survey, refuse, known)
        wording = "Read \0 as dates (--category)."
        if day_first is not None and any(map(dates.has_order, survey.date_patterns)):
            order, other = ("day", "month") if day_first else ("month", "day")
            wording = f"Read \0 as dates with the {order} first (--{other}-first)."
        self._remark(survey, wording)
        last_year = known.last_year
        if survey.short_years:
            last_year = last_year or dates.last_year(survey.short_years)
            years = sorted(last_year - (last_year - year) % 100 for year in survey.short_years)
            span = " to ".join(map(str, sorted({years[0], years[-1]})))
            self._remark(survey, f"Read the two-digit years in \0 as {span}.")
        if zoned := common_zone(survey, refuse, known.zoned):
            self._remark(survey, "Converted the times in \0 to UTC.")
        number = survey.example(NUMBERS)
        if number and dates.pattern(number.text, expected=True) == dates.SERIAL:
            self._remark(survey, "Read the numbers in \0 as a spreadsheet's count of days.")
        notation = replace(known, day_first=day_first, last_year=last_year, zoned=zoned)
        return AsDates(day_first is not False, last_year, survey.options, refuse), notation

    def _categories(self, survey: ColumnSurvey) -> Rule:
        exact, known = self._options.exact_categories, self._wanted.levels.get(survey.name)
        settled = survey.name in self._wanted.kinds
        truths = survey.counts[Form.TRUTH] == survey.counts.total() - survey.count(GAPS)
        truths = truths and Form.TRUTH in survey.first and not (exact or known)
        if truths and not survey.count(GAPS) and not settled:
            return as_truths
        markers = gaps.MARKERS if known or truths else self._markers
        markers = markers.difference(survey.options.not_gaps, ["-"] if "+" in survey.texts else [])
        if survey.is_free_text and not known:
            return AsText(None, markers, survey.options)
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
        words = survey.counts[Form.TEXT] + survey.counts[Form.EMPTY] == survey.counts.total()
        untouched = words and not (
            survey.outer_blanks or survey.options.gaps or survey.is_free_text
        )
        if untouched and all(speller(text) == text for text in survey.texts):
            return as_written
        return AsText(speller, markers, survey.options)

    def _remark_on_digits(self, survey: ColumnSurvey) -> None:
        if example := survey.example({Form.TEXT, Form.PADDED}):
            cause = f"{quoted(example.text)} on {self._sheet.place} {example.line}"
            cause += f" of {example.file}" if example.file else ""
        else:
            cause = "how it is stored"
        self._remark(survey, f"Read \0 as text, not numbers, because of {cause} (--number).")
