"""All the rows of a fit as arrays in partitions, with those that are held out, and a sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.columns import choose_columns
from ravine.data.moments import Moments
from ravine.data.parts import Parts
from ravine.data.source import Source
from ravine.errors import InputError
from ravine.fitting.examples import Examples, Schema, convert_rows, weigh_classes, with_validation
from ravine.fitting.labelled import Labelled, describe_targets, infer_task
from ravine.fitting.parted.columns import blank_beyond, find_fences, wild_notices
from ravine.fitting.parted.split import Split, choose_split
from ravine.fitting.settings import Settings
from ravine.halt import Halt
from ravine.limits import MAX_CLASSES
from ravine.model.model import Model
from ravine.tables import as_kind
from ravine.text import count

Parting = Callable[[pd.DataFrame], Labelled]  # gives each column its role

_FEW_CLASSES = 20  # different numbers in a target that might be classes


class Piece(NamedTuple):
    """The usable rows of one partition."""

    values: Floats
    truth: Floats
    weights: Floats | None
    numbers: Ints  # in the whole table
    keys: Floats  # the rows with the highest are held out
    wild: Ints  # cells that were made gaps, in each column and then each target


Side = Callable[[Piece | None], Examples]  # a partition's rows on one side of the split


@dataclass(frozen=True)
class PartedExamples:
    pieces: Parts[Piece | None]
    sample: Examples  # its `given` rows are held out
    cut: float  # rows whose keys reach it are held out
    moments: Moments  # of the values
    held: int  # rows
    mean_weight: float

    def rows_of(self, held: bool) -> Side:
        like = self.sample
        like = Examples(
            like.schema, like.values[:0], like.truth[:0], np.empty(0, int), None, like.class_weights
        )
        return partial(_side, like, self.cut, self.mean_weight, held)


def draw_sample(
    table: Source, parting: Parting, settings: Settings, earlier: Model | None = None
) -> pd.DataFrame:
    """With some rows of every class, however rare."""
    settings = as_before(settings, earlier)
    # One row that holds the columns' names shows which of them become the targets.
    targets = parting(pd.DataFrame([table.names], columns=table.names)).targets.iloc[0].tolist()
    facts = table.survey(targets[0])
    if facts.kind == "category" and facts.counts is None:
        raise InputError(f"The target {facts.name!r} has more than {MAX_CLASSES:,} classes.")
    few = facts.kind == "category" or 0 < len(facts.counts or ()) <= _FEW_CLASSES
    classes = settings.task == "classification" or (few and not settings.task)
    return table.sample(settings.seed, targets[0] if classes and len(targets) == 1 else None)


def as_before(settings: Settings, earlier: Model | None) -> Settings:
    """A resumed fit must draw the same sample, and hold out the same rows."""
    if not (earlier and earlier.summary):
        return settings
    return replace(settings, seed=earlier.summary.scheme.seed, task=settings.task or earlier.task)


def gather_parts(
    table: Source,
    parting: Parting,
    drawn: pd.DataFrame,
    settings: Settings,
    share: float,
    validation: Labelled | None,
    schema: Schema | None,
    halt: Halt,
) -> PartedExamples:
    """Hold out `share` of the rows, or none if the user has `validation` rows of their own."""
    labelled, notices = parting(drawn), list[str]()
    if schema is None:
        task = settings.task or infer_task(labelled.targets)
        targets, label_type = describe_targets(labelled.targets, task)
        columns, left_out = choose_columns(table, labelled.inputs)
        notices += map(str, left_out)
        schema = Schema(columns, targets, tuple(labelled.inputs.columns), label_type)
    settings.check_task("classification" if schema.targets[0].levels else "regression")
    rough = convert_rows(labelled, schema, [], tame=False)
    split = choose_split(labelled, rough, len(table), share, settings.seed)
    fences = find_fences(schema.columns + schema.targets, np.hstack([rough.values, rough.truth]))
    reader, cut = _Reader(parting, schema, fences, split), split.cut
    own = reader(drawn.index.to_numpy(), drawn)
    assert own is not None
    pieces = table.map(reader, halt)
    tally = pieces.total(partial(_Tally.of, rough.values[:0], rough.classes, cut), halt)
    table.parts.close()

    if missing := len(table) - tally.moments.rows:
        notices.append(f"Left out {count(missing, 'row')} with no target, or a weight of 0.")
    notices += wild_notices(schema.columns + schema.targets, tally.wild + 0 * own.wild)
    mean_weight = tally.weight / tally.moments.rows
    training, held = (_side(rough, cut, mean_weight, side, own) for side in (False, True))
    if validation is not None:
        held = convert_rows(validation, schema, notices, tame=False)
    sample = with_validation(training, held) if len(held) else training
    if sample.is_structured:  # the choice on the sample must respect them too
        keys = own.keys[np.argsort(own.keys >= cut, kind="stable")]
        groups = None if sample.groups is None else pd.factorize(keys)[0]
        sample = replace(sample, groups=groups, order=None if sample.order is None else keys)
    emphasis = _emphasis(rough, tally.classes, settings)
    sample = replace(sample, class_weights=emphasis, notices=tuple(notices))
    return PartedExamples(pieces, sample, cut, tally.moments, tally.held, mean_weight)


@dataclass(frozen=True)
class _Reader:
    parting: Parting
    schema: Schema
    fences: Floats
    split: Split

    def __call__(self, numbers: Ints, frame: pd.DataFrame) -> Piece | None:
        table, width = self.parting(frame), len(self.schema.columns)
        weights = None if table.weights is None else as_kind(table.weights, "number").to_numpy()
        counted = True if weights is None else weights != 0
        if not (table.targets.notna().any(axis=1) & counted).any():
            return None
        found = convert_rows(table, self.schema, [], tame=False)
        places = frame.index.get_indexer(found.index)
        wild = [
            blank_beyond(self.fences[:, :width], found.values),
            blank_beyond(self.fences[:, width:], found.truth),
        ]
        keys = self.split.keys(table, found, numbers[places])
        kept = ~np.isnan(found.truth).all(axis=1)
        rows = slice(None) if kept.all() else kept
        return Piece(
            found.values[rows],
            found.truth[rows],
            None if weights is None else weights[places][rows],
            numbers[places][rows],
            keys[rows],
            np.concatenate(wild),
        )


class _Tally(NamedTuple):
    moments: Moments
    held: int
    weight: float
    classes: Floats  # the weight of each
    wild: Ints | int

    @classmethod
    def of(cls, none: Floats, classes: int, cut: float, _: int, piece: Piece | None) -> "_Tally":
        if piece is None:
            return cls(Moments.of(none), 0, 0, np.zeros(classes), 0)
        weights = np.ones(len(piece.keys)) if piece.weights is None else piece.weights
        codes = piece.truth[:, 0].astype(int) if classes else None
        sizes = np.zeros(0) if codes is None else np.bincount(codes, weights, classes)
        held = int((piece.keys >= cut).sum())
        return cls(Moments.of(piece.values), held, weights.sum(), sizes, piece.wild)

    def __add__(self, other: "_Tally") -> "_Tally":  # type: ignore[override]
        return _Tally(*(a + b for a, b in zip(self, other, strict=True)))  # type: ignore[operator,arg-type]


def _side(
    like: Examples, cut: float, mean_weight: float, held: bool, piece: Piece | None
) -> Examples:
    if piece is None:
        return like
    rows = (piece.keys >= cut) == held
    return replace(
        like,
        values=piece.values[rows],
        truth=piece.truth[rows],
        index=pd.Index(piece.numbers[rows]),
        weights=None if piece.weights is None else piece.weights[rows] / mean_weight,
    )


def _emphasis(sample: Examples, sizes: Floats, settings: Settings) -> Floats | None:
    """Class weights, from one row for each class that weighs as much as all its rows."""
    codes = np.arange(len(sizes), dtype=float)[:, None]
    return weigh_classes(Examples(sample.schema, codes, codes, None, sizes), settings.class_weights)
