"""From the evidence about every column to one rule for each, and the notices that state them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pyarrow.compute as pc

from ravine.errors import hint, setting
from ravine.tables.cells import dates, gaps, numbers
from ravine.tables.cells.categories import TRUTHS, Speller, commonest_spellings, near_twins, tidy
from ravine.tables.cells.forms import GAPS, MARKED, NUMBERS, Form
from ravine.tables.columns import convert
from ravine.tables.columns.convert import Rule
from ravine.tables.columns.kinds import Refuser, find_kind, lone_zero
from ravine.tables.columns.styles import FileStyle, common_unit, common_zone
from ravine.tables.columns.survey import ColumnSurvey
from ravine.tables.notation import CLOCK, Known, Notation, Reading
from ravine.tables.sheet import RawSheet
from ravine.text import listed, quoted, some_columns

Decision = tuple[Rule, Notation]


class Judge:
    """Makes the rule for any column of one table, and notes how each was read."""

    def __init__(self, surveys: Sequence[ColumnSurvey], sheet: RawSheet, wanted: Known) -> None:
        """`wanted` is what a model, the user or the file has settled."""
        self._sheet, self._wanted = sheet, wanted
        self.kinds = {
            survey.name: wanted.kinds.get(survey.name) or find_kind(survey, sheet.stores_types)
            for survey in surveys
        }
        measured = [survey for survey in surveys if self.kinds[survey.name] != "category"]
        self._style = FileStyle(measured, sheet.delimiter, wanted.notations)
        self._markers = gaps.SURE.union(*(survey.markers for survey in measured)) - gaps.ANSWERS
        self.readings: dict[str, Reading] = {}
        self._remarks: dict[tuple[str, str], list[str]] = defaultdict(list)  # wording -> columns

    @property
    def notices(self) -> list[str]:
        """One line for each decision, however many columns share it."""
        remarks = self._remarks.items()
        return [text.replace("\0", some_columns(names)) + end for (text, end), names in remarks]

    def rule(self, survey: ColumnSurvey, stored: bool) -> Rule:
        """`stored` says that the file gives the column a type other than text."""
        name, wanted, options = survey.name, self._wanted, survey.options
        refuse = Refuser(survey, self._sheet.place, self._sheet.in_memory, name in wanted.kinds)
        known = wanted.notations.get(name) or Notation()
        if options.gaps or options.not_gaps:
            known = replace(known, gaps=options.gaps, not_gaps=options.not_gaps)
        rule: Rule
        if stored:
            kind, levels = wanted.kinds.get(name), wanted.levels.get(name, ())
            rule = partial(convert.as_stored, kind, levels, refuse)
            notation = replace(known, zoned=common_zone(survey, refuse, known.zoned))
        elif self.kinds[name] == "category":
            rule, notation = self._categories(survey), known
        else:
            self._remark_on_gaps(survey, list(survey.markers))
            clocks = survey.counts[Form.CLOCK] > survey.count(NUMBERS)
            numeric = self._clocks if clocks else self._numbers
            reader = self._dates if self.kinds[name] == "date" else numeric
            rule, notation = reader(survey, refuse, known)
        self.readings[name] = Reading(notation, role=self._sheet.roles.get(name, ""))
        if name in self._style.guessed:
            cells = () if survey.cells is None else pc.unique(survey.cells).drop_null().to_pylist()
            self.readings[name] = Reading(notation, True, tuple(cells), self._sheet.delimiter)
        return rule

    def _remark(self, survey: ColumnSurvey, wording: str, option: str = "", *values: bool) -> None:
        """Add a notice, with the option that overrides it. NUL stands for the columns."""
        ending = hint(option, *values) + "." if option else "."
        self._remarks[wording, ending].append(survey.name)

    def _remark_on_gaps(self, survey: ColumnSurvey, markers: list[str]) -> None:
        for marker in markers:
            self._remark(survey, f"Read {quoted(marker)} as missing in \0", "not_gaps")

    def _numbers(self, survey: ColumnSurvey, refuse: Refuser, known: Notation) -> Decision:
        if stray := survey.example({Form.TEXT, Form.TRUTH, Form.DATE, Form.CLOCK}):
            raise refuse.stray(stray, "number")
        if not refuse.settled and (stray := lone_zero(survey)):
            use = setting("numbers", survey.name) + " or " + setting("categories", survey.name)
            problem = "the only number with a leading zero, like a code"
            raise refuse.cell(stray, problem, "Use " + use + ".")
        mark, say = self._style.decimal_mark(survey, refuse, known), partial(self._remark, survey)
        thousands, unsure = (".", Form.UNSURE_POINT) if mark == "," else (",", Form.UNSURE_COMMA)
        if mark == "," and survey.count(MARKED):
            say("Read ',' as the decimal mark in \0", "decimal")
        if unsure in survey.first:
            say(f"Read {thousands!r} as the thousands mark in \0", "decimal")
        spelt = {shape: each for shape in survey.shapes if (each := numbers.spelling(shape))}
        units = {each.unit: survey.shapes[shape] for shape, each in reversed(spelt.items())}
        unit, sign = common_unit(units, refuse, known.unit), max(units, default="")
        if sign == "%":
            say("Read percentages as fractions, 15% as 0.15, in \0", "categories")
        elif sign:
            say(f"Left the unit {quoted(sign)} off the numbers in \0", "categories")
        if any(shape[-1] in ")-" for shape in spelt):
            say("Read numbers like (5) or 5- as negative in \0", "categories")
        if any(shape[-1] in numbers.FLAGS for shape in spelt):
            say("Left flags such as * off the numbers in \0", "categories")
        whole = survey.counts[Form.WHOLE] == survey.counts.total() and not survey.too_long
        grouped = any(thousands in each.digits for each in spelt.values())
        notation = replace(known, decimal=mark, grouped=grouped, unit=unit)
        return partial(convert.as_numbers, mark or ".", whole, survey.options), notation

    def _clocks(self, survey: ColumnSurvey, refuse: Refuser, known: Notation) -> Decision:
        if survey.name in self._wanted.notations and known.unit != CLOCK:
            raise refuse.stray(survey.first[Form.CLOCK], "number")
        if stray := survey.example({Form.TEXT, Form.TRUTH, Form.DATE, *NUMBERS}):
            raise refuse.stray(stray, "time")
        if survey.orders and any(shape.count(":") == 2 for shape in survey.shapes):
            problem = "which could be hours and minutes, or minutes and seconds"
            raise refuse.cell(survey.orders[None], problem, "Write it as h:mm:ss.")
        self._remark(survey, "Read \0 as times in hours, minutes and seconds", "categories")
        return partial(convert.as_clocks, survey.options), replace(known, unit=CLOCK)

    def _dates(self, survey: ColumnSurvey, refuse: Refuser, known: Notation) -> Decision:
        day_first, say = self._style.day_first(survey, refuse, known), partial(self._remark, survey)
        order = "day" if day_first else "month"
        if day_first is not None and any(map(dates.has_order, survey.shapes)):
            say(f"Read \0 as dates with the {order} first", "day_first", not day_first)
        else:
            say("Read \0 as dates", "categories")
        last_year = known.last_year
        if survey.short_years:
            last_year = last_year or dates.last_year(survey.short_years)
            years = sorted(last_year - (last_year - year) % 100 for year in survey.short_years)
            span = " to ".join(map(str, sorted({years[0], years[-1]})))
            say(f"Read the two-digit years in \0 as {span}")
        zoned, number = common_zone(survey, refuse, known.zoned), survey.example(NUMBERS)
        if zoned:
            say("Converted the times in \0 to UTC")
        if number and dates.pattern(number.text, expected=True) == dates.SERIAL:
            say("Read the numbers in \0 as a spreadsheet's count of days")
        notation = replace(known, day_first=day_first, last_year=last_year, zoned=zoned)
        return partial(convert.as_dates, notation, survey.options, refuse), notation

    def _categories(self, survey: ColumnSurvey) -> Rule:
        exact, known = survey.options.exact_categories, self._wanted.levels.get(survey.name)
        settled, filled = survey.name in self._wanted.kinds, survey.counts.total()
        truths = 0 < survey.counts[Form.TRUTH] == filled - survey.count(GAPS)
        truths = truths and not (exact or known)
        if truths and not survey.count(GAPS) and not settled:
            return convert.as_truths
        markers = gaps.MARKERS if known or truths else self._markers
        markers = markers.difference(survey.options.not_gaps, ["-"] if "+" in survey.texts else [])
        if survey.is_free_text and not known:
            return partial(convert.as_prose, markers, survey.options)
        levels = known or (["True", "False"] if truths else commonest_spellings(survey.texts))
        speller = Speller(levels if known or not exact else (), markers, exact)
        self._remark_on_gaps(survey, [text for text in survey.markers if speller(text) is None])
        if not known and (kept := [quoted(text) for text in survey.markers if speller(text)]):
            self._remark(survey, f"Read {listed(kept)} as a category in \0", "gaps")
        merged = [
            f"{quoted(text)} as {quoted(level)}"
            for text in survey.texts
            if (level := speller(text)) and level != tidy(text) and text not in TRUTHS
        ]
        if merged and not exact:
            self._remark(survey, f"Read {listed(merged)} in \0", "exact_categories")
        if not (known or exact) and (twins := near_twins(levels)):
            pairs = listed([f"{quoted(one)} from {quoted(other)}" for one, other in twins])
            self._remark(survey, f"Kept apart {pairs} in \0. If they are the same, respell one")
        if not settled and survey.count(NUMBERS) * 5 > filled:
            cause = "how it is stored"
            if odd := survey.example({Form.TEXT, Form.PADDED}):
                cause = f"{quoted(odd.text)} on {self._sheet.place} {odd.line}"
                cause += f" of {odd.file}" if odd.file else ""
            self._remark(survey, f"Read \0 as text, not numbers, because of {cause}", "numbers")
        return partial(convert.as_categories, speller, survey.options)
