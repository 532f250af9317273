"""Rows among the data, such as "North Total", that add up a run of the others."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravine.arrays import Bools, Floats
from ravine.errors import InputError
from ravine.tables.cells import numbers
from ravine.tables.cells.forms import NUMBERS, Form
from ravine.tables.cells.shapes import shaped
from ravine.tables.columns.survey import ColumnSurvey
from ravine.tables.layout.footer import TOTAL
from ravine.tables.options import ReadOptions
from ravine.tables.sheet import BLANKS, TEXT, RowBlock

_LABEL = re.compile(rf"({TOTAL})\b.*|.*\b({TOTAL}):?", re.IGNORECASE)
_ROUNDING = 2e-3  # by which a total may differ from the sum of the rounded cells
_MOST_NESTED = 200  # subtotals inside one of a higher level

Labels = dict[int, list[str]]  # by the place of their column


def find_labels(surveys: Sequence[ColumnSurvey], levels: Mapping[str, Sequence[str]]) -> Labels:
    """The texts by which rows call themselves totals, unless a model knows them as categories."""
    labels = {
        place: list({*filter(_LABEL.fullmatch, survey.texts)} - {*levels.get(survey.name, ())})
        for place, survey in enumerate(surveys)
        if not survey.is_free_text and re.search(TOTAL, " ".join(survey.texts).lower())  # quickly
    }
    return {place: texts for place, texts in labels.items() if texts}


def find_subtotals(
    blocks: Iterable[RowBlock],
    surveys: Sequence[ColumnSurvey],
    labels: Labels,
    options: ReadOptions,
) -> list[int]:
    """The lines of the labelled rows, if at least half of them add up. Otherwise they are data."""
    marks = {n: s.mark for n, s in enumerate(surveys) if s.count(NUMBERS) > s.counts[Form.TEXT]}
    if not marks:
        return []
    lines, stated = list[int](), []
    running = [so_far := np.zeros((1, 2, len(marks)))]  # the other rows' sums and counts
    for block in blocks:
        labelled = _labelled(block, labels) & ~np.isin(block.lines, options.keep_lines)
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
    for place in np.searchsorted(lines, [*options.skip_lines, *options.keep_lines]).astype(int):
        adds_up[max(place - 1, 0) : place + 1] = True  # the user has changed the run between them
    if not adds_up.all():
        line = lines[int(adds_up.argmin())]
        raise InputError(
            f"The table has subtotals, and line {line} is labelled like them, but does not add up "
            f"the rows beside it. Use --skip-line {line} or --keep-line {line}."
        )
    return lines


def _labelled(block: RowBlock, labels: Labels) -> Bools:
    found = [
        pc.is_in(pc.utf8_trim(block.columns[place], BLANKS), pa.array(texts, TEXT))
        for place, texts in labels.items()
    ]
    return np.array(reduce(pc.or_, found))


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
