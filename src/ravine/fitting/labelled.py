"""The user's table, parted into inputs, targets and the columns that steer a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ravine.arrays import Ints
from ravine.encoding.columns import Column, describe_column
from ravine.errors import InputError
from ravine.limits import MAX_CLASSES
from ravine.model.model import LabelType, Task
from ravine.tables import cell_text, kind_of, match_name


@dataclass(frozen=True)
class Labelled:
    inputs: pd.DataFrame
    targets: pd.DataFrame
    weights: pd.Series | None = None
    groups: pd.Series | None = None  # rows of one group are held out together
    order: pd.Series | None = None  # only later rows are held out

    def __len__(self) -> int:
        return len(self.inputs)

    def __post_init__(self) -> None:
        for name, part in vars(self).items():
            if part is not None and len(part) != len(self):
                raise InputError(f"There are {len(self):,} rows, but {len(part):,} {name}.")
        if self.groups is not None and self.order is not None:
            raise InputError("Rows are held out by group or by order, not by both.")

    def take(self, rows: Ints) -> "Labelled":
        return Labelled(*(None if p is None else p.iloc[rows] for p in vars(self).values()))


def part_table(
    frame: pd.DataFrame,
    targets: Sequence[str],
    ignore: Sequence[str] = (),
    weight: str | None = None,
    group: str | None = None,
    order: str | None = None,
) -> Labelled:
    """The order column stays among the inputs, since a time can tell the season."""
    names = list(frame.columns)
    targets, ignore = ([match_name(name, names) for name in each] for each in (targets, ignore))
    weight, group, order = (name and match_name(name, names) for name in (weight, group, order))
    for name in targets:
        if targets.count(name) > 1 or name in (*ignore, weight):
            raise InputError(f"Column {name!r} is a target, so it cannot be named again.")
    inputs = frame.drop(columns=list({*targets, *ignore, weight, group} - {None}))
    steering = (frame[name] if name else None for name in (weight, group, order))
    return Labelled(inputs, frame[targets], *steering)


def infer_task(targets: pd.DataFrame) -> Task:
    """Text, truth values or just two values mean classes. Several targets are numbers."""
    if targets.shape[1] > 1:
        return "regression"
    cells = targets.iloc[:, 0].dropna()
    distinct = cells.nunique()
    if kind_of(cells) == "category" or distinct in (1, 2):
        return "classification"
    repeated = 3 <= distinct <= 20 and len(cells) >= 4 * distinct
    if repeated and cells.dtype.kind in "iuf" and (cells % 1 == 0).all():
        raise InputError(
            f"The target {cells.name!r} holds {distinct} whole numbers, from {cells.min():g} to "
            f"{cells.max():g}. They could be amounts or class codes: say which with "
            f"--task regression or --task classification."
        )
    return "regression"


def describe_targets(targets: pd.DataFrame, task: Task) -> tuple[tuple[Column, ...], LabelType]:
    for name, cells in targets.items():
        if not cells.count():
            raise InputError(f"The target {name!r} is empty in every row.")
        if kind_of(cells) == "date":
            raise InputError(f"The target {name!r} holds dates. Use a number, such as days.")
        if targets.shape[1] > 1 and (
            task != "regression" or isinstance(cells.dropna().iloc[0], str)
        ):
            raise InputError("Several targets must all be numbers. Fit classes one at a time.")
    if task == "regression":
        return tuple(Column(name, "number") for name in targets.columns), "text"
    column, label_type = describe_classes(targets.iloc[:, 0])
    if len(targets) >= 20 and len(column.levels) > 0.75 * targets.iloc[:, 0].count():
        raise InputError(
            f"The target {column.name!r} differs in nearly every row, so it holds no classes "
            f"to learn."
        )
    return (column,), label_type


def describe_classes(cells: pd.Series) -> tuple[Column, LabelType]:
    name, labels = str(cells.name), pd.Series(list(cells.dropna().unique()), name=cells.name)
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"The target {name!r} has {len(labels):,} classes. The limit is {MAX_CLASSES:,}."
        )
    types: dict[str, LabelType] = {"b": "truth", "i": "integer", "u": "integer", "f": "number"}
    label_type = types.get(labels.dtype.kind, "text")
    if label_type == "text":
        levels = describe_column(labels.astype("category")).levels
    elif np.isfinite(labels).all():
        levels = tuple(cell_text(label) for label in np.sort(labels))
    else:
        raise InputError(f"The target {name!r} holds an infinity.")
    if len(levels) < 2:
        raise InputError(
            f"The target {name!r} has one class only, {''.join(levels)!r}, so there is nothing "
            f"to learn."
        )
    return Column(name, "category", levels), label_type
