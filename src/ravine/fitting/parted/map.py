"""A map of a table in partitions. Each sends the sums of its rows by winner."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.columns import choose_columns
from ravine.data.moments import Moments
from ravine.data.source import Source
from ravine.encoding.columns import Column, find_column, to_values
from ravine.errors import InputError
from ravine.fitting.parted.columns import blank_beyond, find_fences, wild_notices
from ravine.fitting.parted.map_rows import MapPiece, PartedRows
from ravine.maps.fit import SAMPLE, check_size, fit_encoded, fit_map
from ravine.maps.labels import read_label
from ravine.maps.model import MapModel
from ravine.maps.preparation import MOST_LEVELS, Chosen, Encoded, encode_more
from ravine.maps.settings import MapSettings
from ravine.maps.space import NUMERIC, Space
from ravine.maps.training import Controls, one_blas_thread
from ravine.text import count, listing


def check_settings(settings: MapSettings) -> None:
    """Refuse, before any row is read, a way of learning that is no sum over rows."""
    if settings.grid and settings.grid.training == "online":
        raise InputError("An online map needs its rows in memory. Use batch training, the default.")
    if settings.layer and settings.layer.update == "additive" and settings.metric == "cosine":
        raise InputError(
            "The additive update under cosine distance needs its rows in memory. Use subtractive."
        )


def fit_map_parts(
    table: Source,
    settings: MapSettings,
    controls: Controls,
    label: str | None = None,
    ignore: Sequence[str] = (),
    start: pd.DataFrame | None = None,
) -> MapModel:
    """As `fit_map`, whose codebook it gives. The fence and the label's figures are a sample's."""
    drawn = table.sample(settings.seed)
    label = None if label is None else find_column(label, drawn)
    inputs = drawn.drop(
        columns=[find_column(name, drawn) for name in filter(None, [*ignore, label])]
    )
    if len(drawn) == len(table):
        return fit_map(inputs, settings, controls, label and drawn[label], start).model
    chosen = _choose(table, inputs, settings.metric == "cosine")
    check_size(settings, chosen.features, start)
    columns, random = chosen.columns, np.random.default_rng(settings.seed)
    with one_blas_thread():
        fences = find_fences(columns, values := to_values(columns, inputs))
        cells = table.map(partial(_values, columns, fences), controls.halt)
        census = cells.total(partial(_Census.of, columns), controls.halt)
        table.parts.close()
        space = _space(columns, census, settings)
        pieces = cells.map(partial(_encoded, space, settings), controls.halt)
        rows = PartedRows(pieces, space, len(table), controls.threads, controls.halt)
        cells.close()
        blank_beyond(fences, values)
        usable = ~np.isnan(space.encode(values)).all(axis=1)
        sample = _encoded(space, settings, 0, (values, census.wild))
        picks = rows.hold(sample.data, _pick(rows.usable, space, settings, random))
        known = None
        if label:
            column, truth = read_label(drawn[label])
            known = column, np.concatenate([truth[usable], np.full(len(picks) + 1, np.nan)])
        encoded = _Encoded(space, cast(Any, rows), None, _notices(columns, census, rows, label))
        given = chosen, encoded, picks, known, start, None
        model = fit_encoded(*given, settings, controls, random).model
        far = rows.beyond(model.codebook, model.fence)
    counted = replace(model.census, unassigned=len(table) - rows.usable, far=far)
    return replace(model, census=counted)


class _Encoded(Encoded):
    def totals(self, tally: Any) -> Floats:
        return cast(PartedRows, self.rows).totals() if self.space.cosine else super().totals(tally)


def _choose(table: Source, sample: pd.DataFrame, cosine: bool) -> Chosen:
    columns, notices = choose_columns(table, sample)
    inputs: dict[str, float | None] = dict.fromkeys(sample.columns)
    for name in sample.columns:
        facts = table.survey(name)
        if facts.kind == "number" and facts.filled == len(table) and not facts.varies:
            inputs[name] = float(facts.extremes[0])
    if cosine and (constant := [name for name, value in inputs.items() if value is not None]):
        found = {c.name: c for c in columns} | {name: Column(name, "number") for name in constant}
        columns = tuple(found[name] for name in inputs if name in found)
        inputs, notices = (
            dict.fromkeys(inputs),
            choose_columns(table, sample.drop(columns=constant))[1],
        )
    return Chosen(columns, inputs, list(map(str, notices)))


Cells = tuple[Floats, Ints] | None  # a partition's values, and its wild cells in each column


def _values(columns: Sequence[Column], fences: Floats, _: Ints, frame: pd.DataFrame) -> Cells:
    values = to_values(columns, frame)
    return values, blank_beyond(fences, values)


class _Census(NamedTuple):
    moments: Moments
    levels: Ints  # the rows of each level, for one category after another
    wild: Ints

    @classmethod
    def of(cls, columns: Sequence[Column], _: int, cells: Cells) -> "_Census":
        values, wild = cells or (np.empty((0, len(columns))), np.zeros(len(columns), int))
        levels = [
            np.bincount(codes[codes >= 0].astype(int), minlength=len(column.levels))
            for column, codes in zip(columns, values.T, strict=True)
            if column.levels
        ]
        return cls(Moments.of(values), np.concatenate([np.zeros(0), *levels]), wild)

    def __add__(self, other: "_Census") -> "_Census":  # type: ignore[override]
        return _Census(
            self.moments + other.moments, self.levels + other.levels, self.wild + other.wild
        )


def _space(columns: Sequence[Column], census: _Census, settings: MapSettings) -> Space:
    """As `map_features.encode` learns it."""
    sizes = np.split(census.levels, np.cumsum([len(column.levels) for column in columns]))
    euclidean, features = settings.metric == "euclidean", []
    for place, column in enumerate(columns):
        levels, means = np.array([NUMERIC]), census.moments.mean[[place]]
        spread = census.moments.spread[place]
        if column.levels:
            shares = sizes[place] / sizes[place].sum()
            levels = np.sort(np.argsort(-shares, kind="stable")[:MOST_LEVELS])
            means, spread = shares[levels], np.sqrt(shares[levels] @ (1 - shares[levels]))
        spread = spread or 1.0
        scale = spread if euclidean and settings.scale else 1.0
        features.append(np.broadcast_arrays(place, levels, means * euclidean + 0.0, scale, spread))
    places, level, offset, scale, spread = map(np.concatenate, zip(*features, strict=True))
    return Space(places, level, offset, scale, spread, not euclidean)


def _encoded(space: Space, settings: MapSettings, _: int, cells: Cells) -> MapPiece:
    """Rows with nothing to measure are left out."""
    values = cells[0] if cells else np.empty((0, len(space.runs)))
    encoded = encode_more(values, space, 1)
    usable = ~np.isnan(encoded.rows.data).all(axis=0)
    single = settings.grid is not None and settings.scale and not space.cosine
    data = np.ascontiguousarray(encoded.rows.data[:, usable], np.float32 if single else np.float64)
    return MapPiece(data, None if encoded.lengths is None else encoded.lengths[usable])


def _pick(usable: int, space: Space, settings: MapSettings, random: np.random.Generator) -> Ints:
    """The rows that a map in memory would start from, by their rank among the usable ones."""
    if not usable:
        raise InputError("No row has a direction: every one holds only zeros and gaps.")
    size = max(min(SAMPLE, 2**22 // len(space)), settings.layer.units if settings.layer else 0)
    return (
        np.sort(random.choice(usable, size, replace=False)) if usable > size else np.arange(usable)
    )


def _notices(
    columns: Sequence[Column], census: _Census, rows: PartedRows, label: str | None
) -> list[str]:
    notices = wild_notices(columns, census.wild)
    if crowded := [column.name for column in columns if len(column.levels) > MOST_LEVELS]:
        notices.append(
            f"The map tells apart only the {MOST_LEVELS} commonest categories of "
            f"{listing(crowded)}. It takes the others as one."
        )
    if lost := len(rows) - rows.usable:
        notices.append(f"No unit for {count(lost, 'row')} with nothing to measure.")
    if label:
        notices.append(f"The figures for {label!r} come from a random sample of the rows.")
    return notices
