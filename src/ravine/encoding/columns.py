"""A table's cells as values: one float64 for each cell, with NaN for a gap.

A category becomes the position of its level, or `UNSEEN`. A date becomes days since 1970-01-01.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ravine import tables
from ravine.arrays import Array, Bools, Floats
from ravine.encoding.outputs import Decision
from ravine.errors import InputError, setting
from ravine.limits import MAX_CATEGORIES
from ravine.tables import CLOCK, Known, Notation, Reading, as_kind, cell_text, gap_codes, kind_of
from ravine.text import listing

UNSEEN = -1
LARGEST = 1e100  # squares and sums of anything smaller stay finite
SECONDS_A_DAY = 86_400
CYCLES = 1, 7, 365.2425  # the days in a day, a week and a year
_EPOCH, _DAY = np.datetime64("1970-01-01"), np.timedelta64(1, "D")

Task = Literal["regression", "classification"]
LabelType = Literal["text", "integer", "number", "truth", "bytes"]

_READ_LABEL: dict[LabelType, Callable[[str], object]] = {
    "text": str,
    "integer": int,
    "number": float,
    "truth": lambda level: level == "True",
    "bytes": str.encode,
}


@dataclass(frozen=True)
class Column:
    """An input or a target, with all that is needed to read its cells as in training."""

    name: str
    kind: Literal["number", "category", "date"]
    levels: tuple[str, ...] = ()
    notation: Notation = field(default_factory=Notation)  # how the training table wrote its cells
    fences: tuple[float, float] | None = None  # beyond these, a number is an outlier, and so a gap
    rare: tuple[int, ...] = ()  # the levels with one training row, which a feature would give away

    @property
    def gaps(self) -> tuple[str, ...]:
        """The markers of a gap in the training table, beyond the usual ones."""
        return self.notation.gaps

    @property
    def is_clock(self) -> bool:
        """Whether it holds times of day or durations. Their values are seconds."""
        return self.notation.unit == CLOCK

    @property
    def gap_codes(self) -> list[float]:
        """The numbers among those markers, such as -200."""
        return gap_codes(self.gaps) if self.gaps and self.kind == "number" else []

    @cached_property
    def codes(self) -> dict[str, int]:
        """Each level's value."""
        return {level: code for code, level in enumerate(self.levels) if level not in self.gaps}

    def with_gaps(self, more: Iterable[str]) -> "Column":
        gaps = tuple(dict.fromkeys((*self.gaps, *more)))
        return replace(self, notation=replace(self.notation, gaps=gaps))

    def show(self, value: float) -> str:
        """A value as the user would write it."""
        if np.isnan(value):
            return ""
        if self.kind == "category":
            return self.levels[int(value)] if value != UNSEEN else "(unseen)"
        if self.kind == "date":
            moment = str(_EPOCH + np.timedelta64(round(value * SECONDS_A_DAY), "s"))
            return f"{moment}Z" if self.notation.zoned else moment.removesuffix("T00:00:00")
        return cell_text(timedelta(seconds=round(value, 3))) if self.is_clock else f"{value:.6g}"


def describe_column(cells: pd.Series) -> Column:
    """The column that holds these cells."""
    name, kind, notation = str(cells.name), kind_of(cells), tables.reading_of(cells).notation
    if kind != "category":
        return Column(name, kind, (), notation)
    levels = as_kind(cells, kind).dropna().unique()
    if len(levels) > MAX_CATEGORIES:
        raise InputError(
            f"Column {name!r} has {len(levels):,} categories. The limit is {MAX_CATEGORIES:,}. "
            "Leave it out with " + setting("ignore") + "."
        )
    return Column(name, kind, tuple(sorted(levels)), notation)


def plain_numbers(cells: pd.Series) -> Array:
    """A column's values, or none if it does not hold integers or floats."""
    if cells.dtype.kind not in "iuf":
        return np.empty(0)
    plain = cells if isinstance(cells.dtype, np.dtype) else as_kind(cells, "number")
    return np.ascontiguousarray(plain.to_numpy())


def with_gap_codes(column: Column, cells: pd.Series | Array) -> tuple[Column, list[str]]:
    """The column with the codes for a gap that its cells hold, such as -9999, and those codes."""
    if column.kind != "number":
        return column, []
    values = plain_numbers(cells) if isinstance(cells, pd.Series) else cells
    codes = tables.find_codes(values, column.notation.not_gaps)
    if codes:
        column = column.with_gaps(codes)
    return column, codes


def known_columns(columns: Sequence[Column], others: Iterable[str] = ()) -> Known:
    """What the reader needs to take a table as a model knows it. `others` are its other names."""
    kinds = {column.name: column.kind for column in columns}
    levels = {column.name: column.levels for column in columns if column.levels}
    notations = {column.name: column.notation for column in columns}
    return Known(kinds, levels, notations, tuple(others))


def to_values(columns: Sequence[Column], frame: pd.DataFrame) -> Floats:
    """The frame's cells as values, rows x columns. Names match exactly, and no kind changes."""
    values = np.empty((len(frame), len(columns)))
    # Taking all the frame's floats at once pays only if most of them are wanted.
    floats = tables.float_columns(frame) if 2 * len(columns) > frame.shape[1] else {}
    readings = tables.readings_of(frame)
    for index, column in enumerate(columns):
        alike = column.name not in readings or readings[column.name].notation == column.notation
        ready = column.name in floats and column.kind == "number" and alike
        values[:, index] = floats[column.name] if ready else _column_values(column, frame)
        for code in column.gap_codes:
            values[values[:, index] == code, index] = np.nan
    huge = (values > LARGEST) | (values < -LARGEST)
    if huge.any():
        row, index = np.argwhere(huge)[0]
        raise InputError(
            f"Column {columns[index].name!r} holds {values[row, index]:g} in "
            f"{name_row(frame.index, row)}. Numbers must be finite and within ±{LARGEST:g}: "
            f"correct the cell, or leave it empty."
        )
    return values


def _column_values(column: Column, frame: pd.DataFrame) -> Any:
    if column.name not in frame.columns:
        names = listing(list(frame.columns), 12)
        raise InputError(f"There is no column {column.name!r}. The table has {names}.")
    cells = frame[column.name]
    if column.kind == "category":
        return _codes(column, cells)
    if column.kind != "number" or cells.attrs or cells.dtype != np.float32:  # spares a copy
        cells = as_kind(cells, column.kind, column.levels, column.notation)
    return days(cells.to_numpy("datetime64[us]")) if column.kind == "date" else cells.to_numpy()


def _codes(column: Column, cells: pd.Series) -> Floats:
    """Each cell's place among the levels: `UNSEEN` if it has none, and NaN for a gap."""
    if infer_dtype(cells) in ("string", "categorical", "integer", "boolean"):
        places, distinct = cells.factorize()  # a gap's place is -1
        found = [column.codes.get(cell_text(cell)) for cell in distinct.tolist()]
        if None not in found:  # each is spelt as a level is, so there is nothing to judge
            return np.asarray(np.array([*found, np.nan])[places])
    cells = as_kind(cells, column.kind, column.levels, column.notation)
    codes = pd.Index(column.levels, dtype=object).get_indexer(cells)
    if column.levels == ("False", "True"):  # they may come back as 0 and 1
        codes = np.maximum(codes, pd.Index(["0", "1"], dtype=object).get_indexer(cells))
    return np.asarray(np.where(cells.isna() | cells.isin(column.gaps), np.nan, codes))


def days(moments: Any) -> Any:
    """Convert `datetime64` dates to days since 1970."""
    return (moments - _EPOCH) / _DAY


def find_label(what: str, label: object, labels: Sequence[str]) -> int:
    """The place of a class or a target that the user names, in any case if that is unambiguous."""
    return labels.index(tables.match_name(cell_text(label), labels, what))


def outlier_mask(columns: Sequence[Column], values: Floats) -> Bools:
    """Whether each value lies beyond its column's bounds, rows x columns."""
    low, high = np.transpose([column.fences or (-np.inf, np.inf) for column in columns])
    return np.asarray((values < low) | (values > high))


def without_outliers(columns: Sequence[Column], values: Floats) -> Floats:
    """The values with a gap for each outlier, as in training."""
    outliers = outlier_mask(columns, values)
    return np.where(outliers, np.nan, values) if outliers.any() else values


def name_row(index: Any, position: int) -> str:
    """A row's name in a message: "line 7" if the index is named "line", otherwise "row 5"."""
    return f"line {index[position]}" if index.name == "line" else f"row {index[position]}"


@dataclass(frozen=True)
class Schema:
    """A fit's inputs and targets, and what the user asks of its answers."""

    columns: tuple[Column, ...]  # the inputs that are used
    targets: tuple[Column, ...]  # numbers, or one category whose levels are the classes
    offered: tuple[str, ...]  # every input column of the training table, used or not
    label_type: LabelType
    label_dtype: str = ""  # of the array that the classes came in, if it is one of NumPy's
    decision: Decision | None = None  # for two classes, once their sizes are known
    # Empty, or for each column: 1 if no score may fall as it rises, -1 if none may rise, or 0.
    directions: tuple[int, ...] = ()

    @property
    def labels(self) -> Array:
        """The classes in the type that they were given in."""
        labels = [_READ_LABEL[self.label_type](level) for level in self.targets[0].levels]
        dtype = self.label_dtype
        if dtype and dtype not in np.sctypeDict:
            raise ValueError("the classes are of no known type")
        return np.array(labels, dtype or (object if self.label_type == "text" else None))

    @property
    def known(self) -> Known:
        """How the reader takes a table that has the targets too."""
        return known_columns(self.columns + self.targets, self.offered)

    def with_gaps_of(self, frame: pd.DataFrame) -> "Schema":
        """The schema with any further markers of a gap that `frame` was read with."""
        readings = tables.readings_of(frame)

        def extended(column: Column) -> Column:
            return column.with_gaps(readings.get(column.name, Reading()).notation.gaps)

        columns, targets = tuple(map(extended, self.columns)), tuple(map(extended, self.targets))
        return replace(self, columns=columns, targets=targets)

    @property
    def named_directions(self) -> dict[str, int]:
        """The directions by name. For two classes, they are the positive one's probability's."""
        sign = -1 if self.decision and not self.decision.positive else 1
        pairs = zip(self.columns, self.directions, strict=False)
        return {column.name: sign * way for column, way in pairs if way}

    @property
    def outputs(self) -> int:
        """The number of a network's outputs. Two classes need only one."""
        classes = len(self.targets[0].levels)
        if not classes:
            return len(self.targets)
        return 1 if classes == 2 else classes

    @property
    def task(self) -> Task:
        return "classification" if self.targets[0].levels else "regression"
