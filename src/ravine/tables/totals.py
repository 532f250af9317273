"""Rows that add up others: subtotals among the data, and totals and statistics below it."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravine.arrays import Bools, Floats
from ravine.errors import InputError, setting
from ravine.tables.cells import numbers
from ravine.tables.cells.forms import GAPS, NUMBERS, Form
from ravine.tables.cells.shapes import shaped
from ravine.tables.columns.survey import ColumnSurvey
from ravine.tables.rows import BLANKS, TEXT, Row, RowBlock
from ravine.text import quoted

_TOTAL = (
    r"(grand |sub-? ?)?total[se]?|sum|(zwischen)?summe|(gesamt|teil)?ergebnis|gesamt(summe)?"
    r"|somme|suma|totaal|итого|[合小][计計]"
)
_MEAN = r"mean|average|avg|all|overall|mittelwert|moyenne"
_OTHER = r"median|min(imum)?|max(imum)?|std\.?( ?dev)?|stdev|sd|count|\d\d%"  # none is checked
_SURE = re.compile(rf"(?i)({_TOTAL}):?")
_SUBTOTAL = re.compile(rf"(?i)({_TOTAL})\b.*|.*\b({_TOTAL}):?")
_CHECKED = re.compile(rf"(?i)({_TOTAL})\b.{{0,30}}|({_MEAN}):?")
_STATISTIC = re.compile(rf"{_CHECKED.pattern}|({_OTHER}):?")
_ROUNDING = 2e-3  # by which a subtotal may differ from the sum of the rounded cells
_MOST_NESTED = 200  # subtotals inside one of a higher level

Surveys = Sequence[ColumnSurvey]
Levels = Mapping[str, Sequence[str]]  # the categories that a model knows, which are never labels


def find_footer(
    rows: Iterable[Row], surveys: Surveys, levels: Levels, totals: list[int]
) -> list[int]:
    """The lines of more totals and statistics among `rows`, which run from the last one up."""
    tail, labels = [], list[tuple[str, ColumnSurvey]]()
    for row in rows:
        tail.append(row)
        pairs = zip(row.cells, surveys, strict=False)
        # The quartiles of pandas' describe() are labels only in a column that has its "std".
        once = ((c, s) for c, s in pairs if s.texts["std" if c[-1:] == "%" else c] == 1)
        lone = ((c, s) for c, s in once if c not in levels.get(s.name, ()))
        if not (label := next((each for each in lone if _STATISTIC.fullmatch(each[0])), None)):
            break
        labels.append(label)
    footer = tail[:-1]
    if tail and not footer:
        return [tail[0].line] if _is_bare_total(tail[0], surveys) else []
    for place, (cell, survey) in reversed(list(enumerate(labels[: len(footer)]))):
        row, (sums, means) = tail[place], _matches(tail[place], footer, surveys)
        # One mean may be chance. Min and Max count if they stand with a row that leaves them out.
        if _CHECKED.fullmatch(cell) and (any(sums) or 2 * sum(means) > len(means)):
            return [row.line for row in footer]
        sure, set_apart = _SURE.fullmatch(cell), row.line > tail[place + 1].line + 1
        among_values = survey.count(NUMBERS | {Form.DATE, Form.CLOCK}) > survey.texts.total()
        if among_values or row.line - 1 in totals or (sure and (set_apart or not sums)):
            return [row.line for row in footer[: place + 1]]
        if sure:
            raise InputError(
                f"Column {quoted(survey.name)} has {quoted(cell)} on line {row.line}, but that row "
                f"does not add up the others. " + _skip_or_keep(row.line)
            )
    return []


def _is_bare_total(row: Row, surveys: Surveys) -> bool:
    """Whether a row with no label is a total: all its numbers add up, and not by chance."""
    sums, _ = _matches(row, [row], surveys)
    if not sums or not all(sums) or {"", "0", "1", "0.0", "1.0"}.issuperset(row.cells):
        return False
    # The blank is where a label would be, not in a column that is waiting for predictions.
    pairs, above = zip(row.cells, surveys, strict=False), surveys[0].counts.total() - 1
    blank = any(not cell and survey.count(GAPS) == 1 for cell, survey in pairs)
    return above >= 3 if blank else above >= 5 and len(sums) > 1


def _matches(row: Row, footer: Sequence[Row], surveys: Surveys) -> tuple[list[bool], list[bool]]:
    """For each number but 0 in `row`, whether it is the sum, and the mean, above `footer`."""
    sums, means = [], []
    for place, (cell, survey) in enumerate(zip(row.cells, surveys, strict=False)):
        if abs(stated := numbers.value(cell, survey.mark)) > 0:
            below = [numbers.value(each.cells[place], survey.mark) for each in footer]
            below = [value for value in below if value == value]
            total, count = survey.total - sum(below), survey.count(NUMBERS) - len(below)
            decimals = len(re.findall(r"\d", cell.partition(survey.mark)[2])) + 2 * ("%" in cell)
            slack = min(0.51 * 10.0**-decimals, 0.01 * abs(stated)) + 1e-9 * abs(stated)
            sums.append(count > 1 and abs(stated - total) <= slack)
            means.append(count > 1 and abs(stated - total / count) <= slack)
    return sums, means


def find_subtotals(blocks: Iterable[RowBlock], surveys: Surveys, levels: Levels) -> list[int]:
    """The lines of the labelled rows, if at least half of them add up. Otherwise they are data."""
    asked = surveys[0].options
    labels = {
        place: pa.array({*filter(_SUBTOTAL.fullmatch, s.texts)} - {*levels.get(s.name, ())}, TEXT)
        for place, s in enumerate(surveys)
        if s.texts and not s.is_free_text and re.search(_TOTAL, " ".join(s.texts).lower())
    }
    marks = {n: s.mark for n, s in enumerate(surveys) if s.count(NUMBERS) > s.texts.total()}
    if not (marks and any(map(len, labels.values()))):
        return []
    lines, stated = list[int](), []
    running = [so_far := np.zeros((1, 2, len(marks)))]  # the other rows' sums and counts
    for block in blocks:
        found = [pc.is_in(pc.utf8_trim(block.columns[n], BLANKS), labels[n]) for n in labels]
        labelled = np.any(found, axis=0) & ~np.isin(block.lines, asked.keep_lines)
        values = np.column_stack(
            [numbers.values(shaped(block.columns[n]), mark, False) for n, mark in marks.items()]
        )
        counted = np.isfinite(values) & ~labelled[:, None]
        sums = so_far + np.stack([np.where(counted, values, 0), counted], axis=1).cumsum(axis=0)
        lines += block.lines[labelled].tolist()
        stated.append(values[labelled])
        running.append(sums[labelled])
        so_far = sums[-1:]
    adds_up = _adding_up(np.vstack(stated), np.vstack([*running, so_far]))
    if not adds_up.any():
        return []
    for place in np.searchsorted(lines, [*asked.skip_lines, *asked.keep_lines]).astype(int):
        adds_up[max(place - 1, 0) : place + 1] = True  # the user has changed the run between them
    if not adds_up.all():
        line = lines[int(adds_up.argmin())]
        raise InputError(
            f"The table has subtotals, and line {line} is labelled like them, but does not add up "
            f"the rows beside it. " + _skip_or_keep(line)
        )
    return lines


def _adding_up(stated: Floats, running: Floats) -> Bools:
    """Which labelled rows are totals. `running` is at the top, at each of them and at the end."""
    here, rows = running[1:-1], np.arange(len(stated))
    found = _sums(stated, here - running[:-2]) | _sums(stated, here)
    found |= _sums(stated, running[2:] - here) | _sums(stated, running[-1:])  # above their rows
    if 2 * found.sum() < len(found):
        return np.zeros_like(found)
    for inner in range(1, _MOST_NESTED if not found.all() else 0):
        found |= _sums(stated, here - running[np.maximum(rows - inner, 0)])
        found |= _sums(stated, running[np.minimum(rows + 2 + inner, len(running) - 1)] - here)
    return found


def _sums(stated: Floats, run: Floats) -> Bools:
    """Whether each row has sums of its run, and not so few among its numbers as to be chance."""
    total, count, given = run[:, 0], run[:, 1], np.isfinite(stated) & (stated != 0)
    sums = given & np.isclose(stated, total, _ROUNDING, 0)
    means = given & np.isclose(stated, total / np.maximum(count, 1), _ROUNDING, 0)
    # A run of one row is repeated whole.
    needed = np.where(count.max(axis=1) > 1, 1 / 3, 1) * given.sum(axis=1)
    found: Bools = sums.any(axis=1) & ((sums | means).sum(axis=1) >= needed)
    return found


def _skip_or_keep(line: int) -> str:
    return "Use " + setting("skip_lines", line) + " or " + setting("keep_lines", line) + "."
