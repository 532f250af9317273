"""How well a map separates a column that it never saw."""

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.encoding.columns import Column, describe_column, to_values
from ravine.errors import InputError
from ravine.limits import MAX_CLASSES
from ravine.maps.stats import Labels, add_by

_CODES = 30  # the most distinct whole numbers that are taken for classes


def read_label(cells: pd.Series) -> tuple[Column, Floats]:
    """The label as classes or as a number, and each row's value."""
    column = describe_column(cells)
    values = to_values([column], cells.to_frame(column.name))[:, 0]
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    if len(distinct) < 2:
        raise InputError(f"The label {column.name!r} needs at least two different values.")
    if len(column.levels) > MAX_CLASSES:
        raise InputError(
            f"The label {column.name!r} has {len(column.levels):,} classes. "
            f"The limit is {MAX_CLASSES:,}."
        )
    few = len(distinct) <= min(_CODES, known.sum() // 2)
    if column.kind == "number" and few and (distinct % 1 == 0).all():
        column = Column(column.name, "category", tuple(f"{code:.0f}" for code in distinct))
        values[known] = np.searchsorted(distinct, values[known])
    return column, values


def count_labels(column: Column, values: Floats, winners: Ints, segments: Ints) -> Labels | None:
    known = ~np.isnan(values) & (winners >= 0)
    values, winners, units = values[known], winners[known].astype(np.int64), len(segments)
    if len(values) < 2 or values.min() == values.max():
        return None
    if not column.levels:
        sizes, totals = np.bincount(winners, None, units), np.bincount(winners, values, units)
        explained = _explained(values, winners), _explained(values, segments[winners])
        return Labels(column, sizes[:, None], totals, *explained, 0.0, None)
    classes = len(column.levels)
    counts = np.bincount(winners * classes + values.astype(np.int64), None, units * classes)
    counts = counts.reshape(units, classes)
    grouped, baseline = add_by(segments, counts), float(counts.sum(axis=0).max() / len(values))
    scores = _guessed(counts), _guessed(grouped), baseline, adjusted_rand_index(grouped)
    return Labels(column, counts, np.zeros(units), *scores)


def adjusted_rand_index(table: Ints) -> float:
    """Of two partitions, given the rows in each pair of their parts (Hubert and Arabie, 1985)."""
    both, first, second, every = (
        float(np.sum(sizes * (sizes - 1.0)))
        for sizes in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    chance = first * second / every
    most = (first + second) / 2
    return (both - chance) / (most - chance) if most > chance else 1.0


def _guessed(counts: Ints) -> float:
    """The share of rows whose class is the commonest among the other rows of their group."""
    # A tie, or a group of one row, goes to the class that is commoner overall.
    rank = np.argsort(np.argsort(counts.sum(axis=0), kind="stable"))
    votes = counts + rank / len(rank)
    ordered = np.sort(votes, axis=1)
    return float(counts[votes - 1 > ordered[:, -2:-1]].sum() / counts.sum())


def _explained(values: Floats, groups: Ints) -> float:
    """R² of the mean of the other rows of each row's group."""
    centred = values - values.mean()
    others = np.bincount(groups)[groups] - 1
    guesses = (np.bincount(groups, centred)[groups] - centred) / np.maximum(others, 1)
    return max(0.0, float(1 - np.square(centred - guesses).sum() / np.square(centred).sum()))
