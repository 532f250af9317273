"""Whether the targets are numbers or classes, and which classes."""

import numpy as np
import pandas as pd

from ravine.encoding import Column, Task, describe_column
from ravine.encoding.columns import LabelType, name_row, with_gap_codes
from ravine.errors import InputError, setting
from ravine.limits import MAX_CLASSES
from ravine.tables import as_kind, cell_text, kind_of, reading_of


def infer_task(targets: pd.DataFrame) -> Task:
    """The task that the targets suggest: classes for one column of text or of two values."""
    if targets.shape[1] > 1:
        return "regression"
    cells = targets.iloc[:, 0].dropna()
    distinct = cells.nunique()
    if kind_of(cells) == "category" or distinct in (1, 2):
        return "classification"
    repeated = 3 <= distinct <= 20 and len(cells) >= 4 * distinct
    if repeated and cells.dtype.kind in "iuf" and (cells % 1 == 0).all():
        either = setting("task", "regression") + " or " + setting("task", "classification") + "."
        raise InputError(
            f"The target {cells.name!r} holds {distinct} whole numbers, from {cells.min():g} to "
            f"{cells.max():g}. They could be amounts or class codes: say which with " + either
        )
    return "regression"


def describe_targets(targets: pd.DataFrame, task: Task) -> tuple[tuple[Column, ...], LabelType]:
    """The targets' columns, and the type of any classes. What cannot be learned is refused."""
    for name, cells in targets.items():
        if not cells.count():
            raise InputError(f"The target {name!r} is empty in every row.")
        if kind_of(cells) == "date":
            raise InputError(f"The target {name!r} holds dates. Use a number, such as days.")
        are_numbers = task == "regression" and not isinstance(cells.dropna().iloc[0], str)
        if targets.shape[1] > 1 and not are_numbers:
            raise InputError("Several targets must all be numbers. Fit classes one at a time.")
    if task == "regression":
        return tuple(_describe_amounts(cells) for _, cells in targets.items()), "text"
    column, label_type = describe_classes(targets.iloc[:, 0])
    if len(targets) >= 20 and len(column.levels) > 0.75 * targets.iloc[:, 0].count():
        raise InputError(
            f"The target {column.name!r} differs in nearly every row, so it holds no classes "
            f"to learn."
        )
    return (column,), label_type


def _describe_amounts(cells: pd.Series) -> Column:
    """A numeric target's column. A code such as -9999 is refused, as it may be a gap or not."""
    column = Column(str(cells.name), "number", (), reading_of(cells).notation)
    _, codes = with_gap_codes(column, cells)
    if codes:
        code, where = codes[0], name_row(cells.index, int((cells == float(codes[0])).argmax()))
        either = setting("gaps", code) + " if it is one, or " + setting("not_gaps", code) + "."
        raise InputError(
            f"The target {column.name!r} holds {code} in {where}, far from its other values, "
            "like a code for a missing value. Use " + either
        )
    return column


def label_dtype(cells: pd.Series, label_type: LabelType) -> str:
    """The name of the NumPy type that the classes should come back in, or "" for the usual one."""
    dtype = getattr(cells.dtype, "categories", cells).dtype
    plain = isinstance(dtype, np.dtype) and dtype.kind in "biufO"
    return dtype.name if plain and label_type != "text" else ""


def describe_classes(cells: pd.Series) -> tuple[Column, LabelType]:
    name = str(cells.name)
    labels = pd.Series(list(cells.dropna().unique()), name=cells.name)
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"The target {name!r} has {len(labels):,} classes. The limit is {MAX_CLASSES:,}."
        )
    types: dict[str, LabelType] = {"b": "truth", "i": "integer", "u": "integer", "f": "number"}
    label_type = types.get(labels.dtype.kind, "text")
    if label_type == "text":
        label_type = "bytes" if all(isinstance(each, bytes) for each in labels) else "text"
        levels = describe_column(labels.astype("category")).levels
        if label_type == "text":  # the reader's spelling of "1.0" is "1"
            written = labels.map(cell_text).groupby(as_kind(labels, "category")).first()
            levels = tuple(sorted(written.get(level, level) for level in levels))
    elif np.isfinite(labels).all():
        levels = tuple(cell_text(label) for label in np.sort(labels))
    else:
        raise InputError(f"The target {name!r} holds an infinity.")
    if len(levels) < 2:
        raise InputError(
            f"The target {name!r} has one class only, {''.join(levels)!r}, so there is nothing "
            f"to learn."
        )
    return Column(name, "category", levels, reading_of(cells).notation), label_type
