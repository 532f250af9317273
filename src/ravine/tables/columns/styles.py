"""A column's decimal mark and its order of day and month: its own evidence, then the file's."""

from collections.abc import Sequence

from ravine.tables.cells.dates import has_order
from ravine.tables.cells.forms import Form
from ravine.tables.cells.numbers import CURRENCIES
from ravine.tables.columns.kinds import Refuser
from ravine.tables.columns.survey import ColumnSurvey
from ravine.tables.options import ReadOptions

_SURE = {".": Form.POINT, ",": Form.COMMA}
_UNSURE = {".": Form.UNSURE_POINT, ",": Form.UNSURE_COMMA}


class FileStyle:
    """The decimal marks and the orders of day and month that a file's columns show."""

    def __init__(
        self,
        surveys: Sequence[ColumnSurvey],
        options: ReadOptions,
        delimiter: str | None,
        pointed: set[str],  # the columns in which a workbook stores fractions
    ) -> None:
        self.options, self.delimiter, self.pointed = options, delimiter, pointed
        # A workbook's own numbers say nothing about those that were typed into it as text.
        typed = [survey for survey in surveys if survey.name not in pointed]
        self.marks = {mark for survey in typed for mark in _sure_marks(survey)}
        self.orders = {order for survey in surveys for order in survey.orders if order is not None}

    def decimal_mark(self, survey: ColumnSurvey, refuse: Refuser) -> str:
        own = _sure_marks(survey)
        if given := self.options.decimal:
            if other := own - {given}:
                problem = f"which is not a number with the decimal mark {given!r}"
                advice = "Correct it, or leave out --decimal."
                raise refuse.cell(survey.first[_SURE[other.pop()]], problem, advice)
            return given
        stored = survey.name in self.pointed
        point = survey.example({Form.POINT, Form.UNSURE_POINT} if stored else {Form.POINT})
        if point and "," in own:
            advice = "Correct one of them" + (", or use --decimal ," if stored else ".")
            raise refuse.clash(point, survey.first[Form.COMMA], "their decimal marks", advice)
        unsure = {mark for mark, form in _UNSURE.items() if form in survey.first}
        if stored and Form.UNSURE_COMMA in survey.first:
            unsure = {","}
        elif stored or not (own or unsure):
            return "."
        elif mark := (own.pop() if own else self._usual_mark(unsure)):
            return mark
        example = survey.first[_UNSURE[min(unsure)]]
        problem = f"where {min(unsure)!r} could mark decimals or thousands"
        raise refuse.cell(example, problem, "Give the decimal mark: --decimal . or --decimal ,")

    def _usual_mark(self, unsure: set[str]) -> str | None:
        """The mark for a column whose marks are all followed by just three digits."""
        if not self.marks:
            usual = "," if self.delimiter == ";" else "."
            return usual if unsure == {usual} else None
        if self.marks == {","} and self.delimiter == "," and "." in unsure:
            return None  # a quoted "1,2" may be a list, and is too little to multiply by 1000 on
        return min(self.marks) if len(self.marks) == 1 else None

    def day_first(self, survey: ColumnSurvey, refuse: Refuser) -> bool:
        own = {order for order in survey.orders if order is not None}
        if (given := self.options.day_first) is not None:
            if (not given) in own:
                problem = f"which is no date with the {'day' if given else 'month'} first"
                raise refuse.cell(survey.orders[not given], problem, "Correct it, or the option.")
            return given
        if len(own) == 2:
            examples = survey.orders[True], survey.orders[False]
            raise refuse.clash(*examples, "their orders of day and month", "Correct one of them.")
        if len(known := own or self.orders) == 1:
            return min(known)
        dotted = all(found[2] == "." for found in survey.date_patterns if has_order(found))
        if None not in survey.orders or dotted:  # the countries that write dots put the day first
            return True
        problem = "where either the day or the month could come first"
        raise refuse.cell(survey.orders[None], problem, "Use --day-first or --month-first.")


def common_unit(survey: ColumnSurvey, refuse: Refuser) -> str:
    """The unit written beside a column's numbers, or "". A currency may be left off some."""
    units = dict(survey.units)
    if len(units) > 1 and any(unit in CURRENCIES for unit in units if unit):
        units.pop("", None)
    if len(units) > 1:
        one, other, *_ = units.values()
        raise refuse.clash(one, other, "their units", "Use one unit, or --category.")
    return next(iter(units), "")


def _sure_marks(survey: ColumnSurvey) -> set[str]:
    return {mark for mark, form in _SURE.items() if form in survey.first}
