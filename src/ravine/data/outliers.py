"""Outliers: lone numbers that lie absurdly far from all the others in their column.

They count as gaps. A column keeps the bounds beyond which a number is one in `Column.fences`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ravine.arrays import Floats
from ravine.data.examples import Examples
from ravine.encoding.columns import Column, Schema, name_row, outlier_mask
from ravine.notices import Notice
from ravine.text import listed

_LEAP = 100  # an outlier lies this many times the range of the other values beyond them
# A lone target needs only so many ranges, times the ratio of the range to the interquartile range,
# which spares long tails. Of 7,000 public columns it picks out 7, and the plain slips among them.
_SLIP = 1.5
_MOST_NAMED = 5  # cells of one column, in a notice


class Outlier(NamedTuple):
    """An outlying cell, as a notice names it."""

    column: str
    value: float
    row: str


@dataclass(frozen=True)
class OutlierFilter:
    """Turns outliers into gaps. An outlying target is not learned, but counts in the errors."""

    schema: Schema  # with the inputs' bounds
    targets: tuple[Column, ...]  # with theirs, which the model does not keep

    @classmethod
    def of(cls, sample: Examples) -> "OutlierFilter":
        """The filter with the sample's bounds. Those of an earlier fit are only ever widened."""
        schema = sample.schema
        columns = with_wider_bounds(schema.columns, sample.values)
        bounded = with_outlier_bounds(schema.targets, sample.truth)
        pairs = zip(bounded, sample.truth.T, strict=True)
        targets = tuple(_with_target_bounds(target, truth, sample) for target, truth in pairs)
        return cls(replace(schema, columns=columns), targets)

    def __call__(self, rows: Examples) -> tuple[Examples, list[Outlier], list[Outlier]]:
        """The filtered rows, and the outlying inputs and targets. The inputs change in place."""
        truth = rows.truth.copy()
        inputs = blank_outliers(self.schema.columns, rows.values, rows.index)
        targets = blank_outliers(self.targets, truth, rows.index)
        return replace(rows, schema=self.schema, truth=truth), inputs, targets


def with_outlier_bounds(columns: Sequence[Column], sample: Floats) -> tuple[Column, ...]:
    """The columns, each numeric one with the bounds that these rows x columns of values give."""
    return tuple(
        replace(column, fences=_find_bounds(cells)) if column.kind == "number" else column
        for column, cells in zip(columns, sample.T, strict=True)
    )


def blank_outliers(columns: Sequence[Column], values: Floats, index: Any) -> list[Outlier]:
    """Make gaps of the values beyond the columns' bounds, and list them."""
    mask = outlier_mask(columns, values)
    if not mask.any():
        return []
    outliers = [
        Outlier(columns[place].name, values[row, place], name_row(index, row))
        for place, row in np.argwhere(mask.T)
    ]
    values[mask] = np.nan
    return outliers


def outlier_notices(outliers: Sequence[Outlier], kind: str = "wild_cells") -> list[Notice]:
    """A notice for each column that has outliers."""
    notices, times = [], _LEAP if kind == "wild_cells" else _SLIP
    for name in dict.fromkeys(cell.column for cell in outliers):
        own = [cell for cell in outliers if cell.column == name]
        first = [f"{cell.value:g} in {cell.row}" for cell in own[:_MOST_NAMED]]
        cells = listed(first, len(own), _MOST_NAMED)
        rows = "a value in " + listed([cell.row for cell in own], most=_MOST_NAMED)
        notices.append(Notice(kind, {"name": name, "cells": cells, "rows": rows, "times": times}))
    return notices


def _find_bounds(cells: Floats) -> tuple[float, float] | None:
    """The numbers beyond which a cell is an outlier, or None if too few cells differ to tell.

    A long tail is safe: it has no such leap between one value and the next.
    """
    if len(cells) > 1000:  # numbers that lie together have no leap, and need no sorting
        few = np.sort(cells[:: len(cells) // 64]).tolist()
        quartile_range = few[-1 - len(few) // 4] - few[len(few) // 4]
        low, high = float(cells.min()), float(cells.max())  # NaN, if there is a gap
        if high - low < _LEAP / 2 * quartile_range:
            return low - _LEAP * (high - low), high + _LEAP * (high - low)
    ordered = np.sort(cells)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    if len(ordered) < 10:
        return None
    most = max(2, len(ordered) // 200)  # outliers at each end
    core = ordered.item(-most - 1) - ordered.item(most)
    if core == 0:
        return None
    low = _bound(ordered[most::-1].tolist(), core, -1)
    high = _bound(ordered[-most - 1 :].tolist(), core, 1)
    outliers = len(ordered) - ordered.searchsorted(high, "right") + ordered.searchsorted(low)
    # In a column that mostly holds one value, the few others are what it has to tell.
    if outliers and 4 * outliers > np.count_nonzero(ordered != ordered[len(ordered) // 2]):
        return None
    return low, high


def _bound(tail: list[float], core: float, side: int) -> float:
    """The bound at the first leap in a tail, which runs outwards from a core of that range."""
    for value, further in pairwise([*tail, side * np.inf]):
        allowed = _LEAP * (core + abs(value - tail[0]))
        if abs(further - value) > allowed:
            break
    return value + side * allowed


def _with_target_bounds(target: Column, truth: Floats, sample: Examples) -> Column:
    """Lift the bounds if the inputs explain the outliers, or narrow them to leave out a slip."""
    if target.fences is None or _is_explained(target, truth, sample):
        return replace(target, fences=None)
    row = np.nanargmax(np.abs(truth - np.nanmedian(truth)))
    low, first, third, high = np.nanquantile(np.delete(truth, row), [0, 0.25, 0.75, 1])
    if first == third or not target.fences[0] <= truth[row] <= target.fences[1]:
        return target
    allowed = _SLIP * (high - low) * ((high - low) / (third - first))
    if low - allowed <= truth[row] <= high + allowed:
        return target
    # Beyond all other rows in one input, or in a corner of a design, a target may really take off.
    own, others = sample.values[row], np.delete(sample.values, row, axis=0)
    inset = np.minimum(own - np.fmin.reduce(others), np.fmax.reduce(others) - own)
    is_at_an_edge = (inset < 0).any() or (inset == 0).all()
    return target if is_at_an_edge else replace(target, fences=(low - allowed, high + allowed))


def _is_explained(target: Column, truth: Floats, sample: Examples) -> bool:
    """Whether one input sets several outlying targets apart from all others, as no slip would."""
    outlying = outlier_mask([target], truth[:, None])[:, 0]
    if outlying.sum() < 2:
        return False
    own, others = sample.values[outlying], sample.values[~outlying]
    beyond = (own > np.fmax.reduce(others)).all(axis=0) | (own < np.fmin.reduce(others)).all(axis=0)
    # A rare category: all the outlying rows have it, and they are most of those that do.
    shared = (own == own[0]).all(axis=0) & ((others == own[0]).sum(axis=0) <= len(own))
    return bool((beyond | shared).any())


def with_wider_bounds(columns: Sequence[Column], sample: Floats) -> tuple[Column, ...]:
    """Return the columns with bounds that hold both their earlier ones and these rows'."""
    widened = []
    for old, new in zip(columns, with_outlier_bounds(columns, sample), strict=True):
        ends = [*(old.fences or ()), *(new.fences or ())]
        widened.append(replace(old, fences=(min(ends), max(ends)) if ends else None))
    return tuple(widened)
