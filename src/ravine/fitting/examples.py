"""The rows of a fit as arrays, checked once."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.columns import choose_columns
from ravine.data.source import Source
from ravine.data.wild import blank_wild_cells
from ravine.encoding.columns import UNSEEN, Column, name_row, to_values
from ravine.errors import InputError, unknown
from ravine.fitting.labelled import Labelled, describe_targets, infer_task
from ravine.fitting.settings import Settings
from ravine.model.measures import Measures, measure
from ravine.model.model import LabelType, Model
from ravine.notices import worded
from ravine.tables import as_frame, kind_of
from ravine.text import count, listing


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    targets: tuple[Column, ...]
    offered: tuple[str, ...]
    label_type: LabelType

    @classmethod
    def of(cls, model: Model) -> "Schema":
        return cls(model.columns, model.targets, model.offered, model.label_type)


@dataclass(frozen=True)
class Examples:
    schema: Schema
    values: Floats  # rows x columns
    truth: Floats  # rows x targets; a class is its code
    index: Any  # each row's label in the user's table
    weights: Floats | None = None  # the user's, with a mean of 1
    class_weights: Floats | None = None  # for each class
    groups: Ints | None = None
    order: Floats | None = None
    given: int = 0  # the last so many rows are the user's own validation rows
    notices: tuple[str, ...] = ()
    batch: bool = False  # these are a few more rows, for networks that were prepared on others

    def __len__(self) -> int:
        return len(self.values)

    @property
    def classes(self) -> int:
        return len(self.schema.targets[0].levels)

    @property
    def outputs(self) -> int:
        return (1 if self.classes == 2 else self.classes) or self.truth.shape[1]

    @property
    def is_structured(self) -> bool:
        """Whether groups or an order decide which rows are held out."""
        return self.groups is not None or self.order is not None

    @cached_property
    def codes(self) -> Ints:
        return self.truth[:, 0].astype(int)

    def weights_at(self, rows: Ints) -> Floats | None:
        """What the rows count for in an error that is reported."""
        return None if self.weights is None else self.weights[rows]

    def emphasis_at(self, rows: Ints) -> Floats | None:
        """What they count for in training, where class weights apply too."""
        if self.class_weights is None:
            return self.weights_at(rows)
        by_class: Floats = self.class_weights[self.codes[rows]]
        return by_class if self.weights is None else by_class * self.weights[rows]

    def measure(self, rows: Ints, predicted: Floats) -> Measures:
        return measure(self.truth[rows], predicted, bool(self.classes), self.weights_at(rows))

    def fingerprint(self, rows: int) -> str:
        digest = hashlib.sha256()
        for part in self.values, self.truth, self.groups, self.order:
            digest.update(b"" if part is None else np.ascontiguousarray(part[:rows]).data)
        return digest.hexdigest()[:32]


def gather(
    table: Labelled,
    settings: Settings,
    validation: Labelled | None = None,
    schema: Schema | None = None,
) -> Examples:
    """With an earlier model's `schema`, the columns are read as they were then."""
    if not len(table):
        raise InputError("The table has no rows.")
    notices: list[str] = []
    if schema is None:
        task = settings.task or infer_task(table.targets)
        targets, label_type = describe_targets(table.targets, task)
        labelled = table.targets.notna().any(axis=1).to_numpy()
        if labelled.sum() == 1:
            raise InputError("One row has a target, and nothing can be learned from 1 sample.")
        inputs = table.inputs if labelled.all() else table.inputs[labelled]
        columns, left_out = choose_columns(Source.of(inputs), inputs)
        notices += worded(left_out)
        schema = Schema(columns, targets, tuple(table.inputs.columns), label_type)
    settings.check_task("classification" if schema.targets[0].levels else "regression")
    examples = convert_rows(table, schema, notices, tame=True)
    examples = replace(examples, class_weights=weigh_classes(examples, settings.class_weights))
    if validation is not None:
        if examples.is_structured or settings.validation_share is not None:
            raise InputError("With your own validation rows, no other way of splitting can apply.")
        examples = with_validation(examples, convert_rows(validation, schema, notices, tame=False))
    return replace(examples, notices=tuple(notices))


def convert_rows(table: Labelled, schema: Schema, notices: list[str], tame: bool) -> Examples:
    values, truth = to_values(schema.columns, table.inputs), _truth(table.targets, schema)
    index, weights = table.inputs.index, _weights(table.weights)
    if not (labelled := ~np.isnan(truth).all(axis=1)).all():
        notices.append(f"Left out {count((~labelled).sum(), 'row')} with no target.")
    if tame:
        notices += blank_wild_cells(schema.columns, values, index)
        notices += blank_wild_cells(schema.targets, truth, index)
    keep = ~np.isnan(truth).all(axis=1) & (True if weights is None else weights > 0)
    if not keep.any():
        raise InputError("No row has a target, with a weight above zero.")
    rows = slice(None) if keep.all() else keep
    return Examples(
        schema,
        values[rows],
        truth[rows],
        index[rows],
        weights=None if weights is None else weights[rows] / weights[rows].mean(),
        groups=None if table.groups is None else _groups(_whole(table.groups[rows])),
        order=None if table.order is None else _times(_whole(table.order[rows])),
    )


def _truth(targets: pd.DataFrame, schema: Schema) -> Floats:
    truth = to_values(schema.targets, targets)
    if (classes := schema.targets[0].levels) and (unseen := truth[:, 0] == UNSEEN).any():
        strangers = targets.iloc[unseen, 0].unique().tolist()
        raise InputError(
            f"The target holds {listing(strangers)}, but the classes are {listing(classes)}."
        )
    return truth


def _weights(cells: pd.Series | None) -> Floats | None:
    if cells is None:
        return None
    name = str(cells.name or "weight")
    weights = to_values([Column(name, "number")], cells.to_frame(name))[:, 0]
    if len(bad := np.flatnonzero(~(weights >= 0))):
        raise InputError(
            f"The weight in {name_row(cells.index, bad[0])} is empty or negative. "
            f"Every row needs a weight of 0 or more."
        )
    return weights


def _whole(cells: pd.Series) -> pd.Series:
    if len(gaps := np.flatnonzero(cells.isna())):
        raise InputError(
            f"There is no {cells.name or 'group or time'} in {name_row(cells.index, gaps[0])}. "
            f"It is needed to split the rows."
        )
    return cells


def _groups(cells: pd.Series) -> Ints:
    """Two spellings of one name must not put its rows on both sides of a split."""
    codes, names = pd.factorize(cells)
    plain = [name.strip().casefold() if isinstance(name, str) else name for name in names]
    return np.asarray(pd.factorize(pd.Series(plain))[0][codes])


def _times(cells: pd.Series) -> Floats:
    name = str(cells.name or "order")
    cells = as_frame(cells.to_frame(name))[name].set_axis(cells.index)  # text may yet be times
    if (kind := kind_of(cells)) == "category":
        raise InputError(f"The order of the rows must be numbers or dates, and {name!r} is text.")
    return to_values([Column(name, kind)], cells.to_frame(name))[:, 0]


def weigh_classes(examples: Examples, asked: Mapping[str, float] | str | None) -> Floats | None:
    if asked is None:
        return None
    classes = examples.schema.targets[0].levels
    sizes = np.bincount(examples.codes, examples.weights, len(classes))
    if not isinstance(asked, Mapping):
        if asked != "balanced":
            raise InputError(f"Class weights are 'balanced' or given by label, not {asked!r}.")
        weights = 1 / np.where(sizes, sizes, 1)
    else:
        for label in asked.keys() - set(classes):
            raise unknown("class", label, classes)
        weights = pd.to_numeric(np.array([asked.get(label, 1) for label in classes]), "coerce")
        if not (np.isfinite(weights).all() and weights.min() > 0):
            raise InputError("Class weights must be above 0.")
    return np.asarray(weights * sizes.sum() / (weights @ sizes))


def with_validation(own: Examples, given: Examples) -> Examples:
    weights = [np.ones(len(e)) if e.weights is None else e.weights for e in (own, given)]
    return replace(
        own,
        values=np.vstack([own.values, given.values]),
        truth=np.vstack([own.truth, given.truth]),
        index=own.index.append(given.index),
        weights=None if own.weights is given.weights is None else np.concatenate(weights),
        given=len(given),
    )
