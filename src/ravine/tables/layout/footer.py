"""The totals and notes that people put below a table."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from ravine.errors import InputError
from ravine.tables.cells import numbers
from ravine.tables.cells.forms import GAPS, NUMBERS, Form, form_of
from ravine.tables.columns.survey import ColumnSurvey
from ravine.tables.layout.top import trimmed
from ravine.tables.sheet import Row
from ravine.tables.wording import quoted

TAIL = 12  # rows in which a footer is looked for

TOTAL = (
    r"(grand |sub-? ?)?total[se]?|sum|(zwischen)?summe|(gesamt|teil)?ergebnis|gesamt(summe)?"
    r"|somme|suma|totaal|итого|[合小][计計]"
)
_MEAN = r"mean|average|avg|all|overall|mittelwert|moyenne"
_OTHER = r"median|min(imum)?|max(imum)?|std\.?( ?dev)?|stdev|sd|count"  # these cannot be checked
_SURE_LABEL = re.compile(rf"({TOTAL}):?", re.IGNORECASE)
_CHECKED_LABEL = re.compile(rf"({TOTAL})\b.{{0,30}}|({_MEAN}):?", re.IGNORECASE)
_LABEL = re.compile(rf"{_CHECKED_LABEL.pattern}|({_OTHER}):?", re.IGNORECASE)
_NOTE = re.compile(r"(sources?|notes?|quelle)\b.*:|\(\d+ rows?\b|```|\*+ ?\w|©", re.IGNORECASE)


class Footer:
    """Judges a table's last rows. The surveys cover all `rows`, these included."""

    def __init__(
        self, surveys: Sequence[ColumnSurvey], rows: int, levels: Mapping[str, Sequence[str]]
    ) -> None:
        self._surveys, self._rows, self._levels = surveys, rows, levels

    def find(self, tail: Sequence[Row], keep: Collection[int]) -> dict[int, str]:
        """A notice for each line that is not data."""
        tail = [trimmed(row) for row in tail]
        start = len(tail)  # of the rows whose words make them suspect
        while start > 1 and tail[start - 1].line not in keep and self._is_suspect(tail, start - 1):
            start -= 1
        found: dict[int, str] = {}
        last = tail[start - 1]
        unlabelled = all(self._label(row) is None for row in tail[start:])
        if unlabelled and last.line not in keep and self._is_bare_total(last, tail[start - 1 :]):
            found[last.line] = "totals"
        # Min and Max are statistics if they stand with a mean or a total that leaves them out.
        summary = any(self._summarises(row, tail[start:]) for row in tail[start:])
        for place in range(start, len(tail)):
            if what := self._judge(tail, place, bool(found) or summary):
                found[tail[place].line] = what
        text = {row.line: quoted(" ".join(filter(None, row.cells))) for row in tail}
        return {
            n: f"Skipped line {n} as {what}: {text[n]} (--keep-line)." for n, what in found.items()
        }

    def _is_suspect(self, tail: Sequence[Row], place: int) -> bool:
        cells = list(filter(None, tail[place].cells))
        alone = len(cells) == 1 < len(self._surveys) and form_of(cells[0]) is Form.TEXT
        return alone or self._label(tail[place]) is not None

    def _label(self, row: Row) -> int | None:
        """The column in which a row calls itself a total, unless that is one of its categories."""
        for place, (cell, survey) in enumerate(zip(row.cells, self._surveys, strict=True)):
            usual = survey.texts[cell] > 1 or cell in self._levels.get(survey.name, ())
            if not usual and _LABEL.fullmatch(cell):
                return place
        return None

    def _judge(self, tail: Sequence[Row], place: int, in_footer: bool) -> str | None:
        row, label = tail[place], self._label(tail[place])
        set_apart = in_footer or row.line > tail[place - 1].line + 1
        if label is None:
            column, text = next((i, cell) for i, cell in enumerate(row.cells) if cell)
            out_of_place = self._holds_values(column) and re.search(r"[^\W\d]{3}", text)
            is_usual = self._surveys[column].texts[text] > 1
            is_note = (set_apart and not is_usual) or out_of_place or _NOTE.match(text)
            return "a note" if is_note else None
        sure = _SURE_LABEL.fullmatch(row.cells[label])
        if in_footer or self._summarises(row, tail[place:]) or self._holds_values(label):
            return "totals"
        if sure and (set_apart or not list(self._matches(row, tail[place:], means=False))):
            return "totals"
        if sure:
            raise InputError(
                f"Column {quoted(self._surveys[label].name)} has {quoted(row.cells[label])} on "
                f"line {row.line}, but that row does not add up the others. "
                f"Use --skip-line {row.line} or --keep-line {row.line}."
            )
        return None

    def _summarises(self, row: Row, footer: Sequence[Row]) -> bool:
        """Whether a row is the total or the mean that it calls itself. One mean may be chance."""
        label = self._label(row)
        if label is None or not _CHECKED_LABEL.fullmatch(row.cells[label]):
            return False
        matches = list(self._matches(row, footer, means=True))
        return 2 * sum(matches) > len(matches) or any(self._matches(row, footer, means=False))

    def _holds_values(self, column: int) -> bool:
        survey = self._surveys[column]
        return survey.count(NUMBERS | {Form.DATE, Form.CLOCK}) > survey.counts[Form.TEXT]

    def _is_bare_total(self, row: Row, footer: Sequence[Row]) -> bool:
        """Whether a row with no label is a total: all its numbers add up, and not by chance."""
        if not all(self._matches(row, footer, means=False)):
            return False
        sums, above = sum(self._matches(row, footer, means=False)), self._rows - len(footer)
        if not sums or {"0", "1"}.issuperset(filter(None, row.cells)):
            return False
        # The blank is where a label would be, not in a column that is waiting for predictions.
        pairs = zip(row.cells, self._surveys, strict=True)
        blank = any(not cell and survey.count(GAPS) <= len(footer) for cell, survey in pairs)
        return above >= 3 if blank else above >= 5 and sums > 1

    def _matches(self, row: Row, footer: Sequence[Row], means: bool) -> Iterator[bool]:
        """For each number but 0 in `row`, whether it sums the rows above `footer`, as rounded."""
        for place, (cell, survey) in enumerate(zip(row.cells, self._surveys, strict=True)):
            stated = numbers.value(cell, survey.mark)
            if stated != stated or not stated or not (spelt := numbers.spelling(cell)):
                continue
            below = [numbers.value(each.cells[place], survey.mark) for each in footer]
            below = [value for value in below if value == value]
            total, count = survey.total - sum(below), survey.count(NUMBERS) - len(below)
            decimals = len(spelt.digits.partition(survey.mark)[2]) + 2 * (spelt.unit == "%")
            slack = min(0.51 * 10.0**-decimals, 0.01 * abs(stated)) + 1e-9 * abs(stated)
            aims = [total, total / max(count, 1)] if means else [total]
            yield count > 1 and any(abs(stated - aim) <= slack for aim in aims)
