"""From a raw table to the rows that a map learns from, a column at a time to spare memory."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data import Moments
from ravine.data.columns import choose_columns
from ravine.data.outliers import Outlier, blank_outliers, outlier_notices, with_outlier_bounds
from ravine.data.source import Part, Source
from ravine.encoding.columns import Column, describe_column, name_row, to_values, without_outliers
from ravine.halt import Halt
from ravine.limits import MAX_CATEGORIES
from ravine.maps.labels import Label
from ravine.maps.rows import MapPart, MapRows
from ravine.maps.settings import MapSettings
from ravine.maps.space import NUMERIC, Space
from ravine.model.domain import ALARM_RATE, Domain
from ravine.model.domain_learning import domain_of
from ravine.notices import Notice
from ravine.tables import cell_text

MOST_LEVELS = 64  # of one category, that get a feature
_BLOCK = 2**18  # features whose lengths are taken at once
_DOMAIN_ROWS = 4000  # enough to set an alarm by, and quick beside the map's training
_NAMED = 5  # rows in a notice

Inputs = dict[str, float | str | None]  # as in `MapModel`


def choose_inputs(
    source: Source, sample: pd.DataFrame, cosine: bool
) -> tuple[tuple[Column, ...], Inputs, list[Notice]]:
    """The columns that a map uses, all that it was offered, and notices about them."""
    chosen, notices = choose_columns(source, sample)
    found = {column.name: column for column in chosen}
    inputs = Inputs.fromkeys(sample.columns)
    for survey in (source.survey(name) for name in inputs if name not in found):
        if not survey.filled:
            inputs[survey.name] = ""
        elif survey.filled == len(source) and not survey.varies:
            cell = sample[survey.name].iloc[0]
            is_number = survey.kind == "number"
            inputs[survey.name] = float(survey.extremes[0]) if is_number else cell_text(cell)
    constant = [name for name in inputs if isinstance(inputs[name], float)]
    if cosine and constant:
        # A constant is part of a row's direction.
        found |= {name: describe_column(sample[name]) for name in constant}
        inputs |= dict.fromkeys(constant)
        notices = choose_columns(source, sample.drop(columns=constant))[1]
    crowded = tuple(column.name for column in chosen if len(column.levels) > MOST_LEVELS)
    if crowded:
        notices.append(Notice("many_levels", {"names": crowded, "most": MOST_LEVELS}))
    return tuple(found[name] for name in inputs if name in found), inputs, notices


def measure_columns(
    source: Source, sample: pd.DataFrame, columns: Sequence[Column], halt: Halt
) -> tuple[tuple[Column, ...], dict[str, Moments]]:
    """The columns with the sample's outlier bounds, and the moments of all numbers within those."""

    def bound(column: Column) -> tuple[Column, Moments]:
        values = to_values([column], sample)
        [column] = with_outlier_bounds([column], values)
        blank_outliers([column], values, sample.index)
        return column, Moments.of(values)

    numeric = [column for column in columns if not column.levels]
    found = list(map(bound, numeric))
    bounded = {column.name: column for column, _ in found}
    moments = [own for _, own in found]
    if len(sample) < len(source):

        def measure(_: Ints, frame: pd.DataFrame) -> list[Moments]:
            return [Moments.of(_read(column, frame)[0]) for column in bounded.values()]

        parts = filter(None, source.map(measure, halt).each(lambda _, own: own, halt))
        moments = [reduce(add, own) for own in zip(*parts, strict=True)]
    columns = tuple(bounded.get(column.name, column) for column in columns)
    return columns, dict(zip(bounded, moments, strict=True))


def learn_space(
    source: Source, columns: Sequence[Column], moments: dict[str, Moments], settings: MapSettings
) -> Space:
    """The centre and the scale of each feature, over all the rows."""
    euclidean, features = settings.metric == "euclidean", []
    for place, column in enumerate(columns):
        if column.levels:
            shares = _level_shares(source, column)
            levels = np.sort(np.argsort(-shares, kind="stable")[:MOST_LEVELS])
            means = shares[levels]
            # With this scale the features' variances add up to 1, as those of one number do.
            std = np.sqrt(means @ (1 - means)) or 1.0
        else:
            own = moments[column.name]
            levels, means, std = np.array([NUMERIC]), own.mean, own.std[0] or 1.0
        scale = std if euclidean and settings.scale else 1.0
        for level, mean in zip(levels, means, strict=True):
            features.append((place, level, mean if euclidean else 0.0, scale, std))
    places, level, offset, scale, std = map(np.array, zip(*features, strict=True))
    return Space(places, level, offset, scale, std, not euclidean)


def learn_domain(
    sample: pd.DataFrame,
    columns: Sequence[Column],
    moments: dict[str, Moments],
    space: Space,
    settings: MapSettings,
) -> Domain:
    """Where the rows lie, by some of the sample and by the `moments` of all the numbers."""
    seed = settings.random_state
    some = np.random.default_rng(seed).choice(len(sample), min(len(sample), _DOMAIN_ROWS), False)
    values = without_outliers(columns, to_values(columns, sample.iloc[some]))
    domain = domain_of(columns, space.compared(values), settings.alarm_rate or ALARM_RATE, seed)
    low, high, gappy = domain.low.copy(), domain.high.copy(), domain.gappy.copy()
    for place, column in enumerate(columns):
        own = moments.get(column.name)
        gappy[place] |= own.weight[0] < own.rows if own else sample[column.name].hasnans
        if own and not space.cosine:
            low[place], high[place] = own.low[0], own.high[0]
    return domain.spanning(columns, low, high, gappy)


def encode_rows(
    source: Source,
    columns: Sequence[Column],
    space: Space,
    dtype: type = np.float64,
    threads: int = 1,
    halt: Halt | None = None,
    label: Label | None = None,
) -> tuple[MapRows, list[Notice]]:
    """The source's rows as features, kept where it is, and notices about single rows and cells."""
    halt = Halt() if halt is None else halt

    def encode(_: int, part: Part) -> MapPart:
        return _encode(part, columns, space, dtype, label, threads)

    parts = source.parts.map(encode, halt)
    found = parts.each(lambda _, part: (part.usable.sum(), part.lost, part.outliers), halt)
    usable, lost, outliers = zip(*found, strict=True)
    rows = MapRows(parts, space, len(source), np.cumsum([0, *usable]))
    notices = outlier_notices(reduce(add, outliers))
    missing = rows.size - rows.usable
    if missing:
        named = ", ".join(reduce(add, lost)[:_NAMED])
        if missing > _NAMED:
            named += " and more"
        what = "empty cells and zeros" if space.cosine else "empty cells"
        notices.append(Notice("no_unit", {"rows": missing, "what": what, "named": named}))
    return rows, notices


def _read(column: Column, frame: pd.DataFrame) -> tuple[Floats, list[Outlier]]:
    """A column's values as rows x 1, with gaps for its outliers, and those outliers."""
    values = to_values([column], frame) if len(frame) else np.empty((0, 1))
    return values, blank_outliers([column], values, frame.index)


def _level_shares(source: Source, column: Column) -> Floats:
    """Each level's share of the cells that are no gap. Several spellings may be one level."""
    counts = source.survey(column.name, MAX_CATEGORIES).counts or Counter()
    codes = to_values([column], pd.DataFrame({column.name: list(counts)}))[:, 0]
    return np.bincount(codes.astype(np.int64), list(counts.values())) / counts.total()


def _encode(
    part: Part,
    columns: Sequence[Column],
    space: Space,
    dtype: Any,
    label: Label | None,
    threads: int,
) -> MapPart:
    frame = part.frame
    origin = f" of {part.origin}" if part.origin else ""
    data = np.empty((len(space), len(frame)), dtype)

    def fill(place: int) -> list[Outlier]:
        column, own = columns[place], space.runs[place]
        values, outliers = _read(column, frame)
        cells, gaps = values[:, 0], np.isnan(values[:, 0])
        for feature in range(own.start, own.stop):
            x = np.where(gaps, np.nan, cells == space.level[feature]) if column.levels else cells
            x -= space.offset[feature]
            np.divide(x, space.scale[feature], out=data[feature], casting="same_kind")
        return [cell._replace(row=cell.row + origin) for cell in outliers]

    outliers = reduce(add, map(fill, range(len(columns))))
    lengths = None
    if space.cosine:
        blocks = np.array_split(data, 1 + data.size // _BLOCK, axis=1)
        lengths = np.concatenate([space.lengths(block.T) for block in blocks])
        data /= lengths
    usable = ~np.isnan(np.fmax.reduce(data))
    lost = [name_row(frame.index, row) + origin for row in np.flatnonzero(~usable)[:_NAMED]]
    labels = label.read(frame) if label and len(frame) else np.empty(0)
    return MapPart(data, space.shares, usable, threads, lengths, labels, lost, outliers)
