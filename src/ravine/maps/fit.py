"""From a raw table and settings to a map with its segments."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.encoding.columns import Column, name_row, to_values
from ravine.errors import InputError
from ravine.limits import MAX_WEIGHTS
from ravine.maps.course import Errors
from ravine.maps.grid import Grid
from ravine.maps.labels import count_labels, read_label
from ravine.maps.model import MapModel
from ravine.maps.preparation import Chosen, Encoded, choose, encode
from ravine.maps.rows import RowsInMemory, Tally
from ravine.maps.settings import MapSettings
from ravine.maps.space import Space
from ravine.maps.start import without_gaps
from ravine.maps.stats import Census, History
from ravine.maps.training import (
    Controls,
    by_size,
    merge_twins,
    one_blas_thread,
    segment,
    train,
)
from ravine.text import count

SAMPLE = 3_000  # rows that place the first units and part the segments
_FENCE = 1.5  # times the distance that 99% of the training rows keep within


class Fitted(NamedTuple):
    model: MapModel
    winners: Ints  # of the training rows; -1 for a row with no unit


def fit_map(
    frame: pd.DataFrame,
    settings: MapSettings,
    controls: Controls,
    label: pd.Series | None = None,
    start: pd.DataFrame | None = None,
) -> Fitted:
    """`label` is only measured. `start` is a codebook in the user's units, a row for each unit."""
    if len(frame) < 2:
        raise InputError(f"A map needs at least two rows, and got {count(len(frame), 'sample')}.")
    chosen = choose(frame, settings.metric == "cosine")
    check_size(settings, chosen.features, start)
    known = None if label is None else read_label(label)
    random = np.random.default_rng(settings.seed)
    with one_blas_thread():
        encoded = encode(frame, chosen.columns, settings, controls.threads)
    picks = _pick_rows(encoded, settings, random)
    return fit_encoded(
        chosen, encoded, picks, known, start, frame.index, settings, controls, random
    )


def fit_encoded(
    chosen: Chosen,
    encoded: Encoded,
    picks: Ints,
    known: tuple[Column, Floats] | None,
    start: pd.DataFrame | None,
    index: Any,
    settings: MapSettings,
    controls: Controls,
    random: np.random.Generator,
) -> Fitted:
    """`picks` are the rows that place the first units, and `known` is the label."""
    rows, space = encoded.rows, encoded.space
    with one_blas_thread():
        sample = rows.take(picks)
        given = None if start is None else _encode_start(start, chosen.columns, space)
        grid, trained = train(encoded, without_gaps(sample), given, settings, controls, random)
        codebook, tally = trained.codebook, rows.last_tally(trained.codebook, grid)
        if trained.history:
            codebook = merge_twins(codebook, tally)
            tally = rows.last_tally(codebook, grid)
        segments, moved = segment(
            codebook, grid, space, sample, rows.winners[picks], tally, settings
        )
        if trained.history and trained.stop != "goal":  # a given codebook or a met goal must stand
            codebook, tally = moved, rows.last_tally(moved, grid)
    segments, fence = by_size(segments, tally.hits), fence_of(rows.distances, grid, codebook)
    notices = [*chosen.notices, *encoded.notices]
    notices += shortfalls(index, rows.winners, tally, segments, settings)
    model = MapModel(
        columns=chosen.columns,
        space=space,
        grid=grid,
        codebook=codebook,
        segments=segments,
        fence=fence,
        census=take_census(rows, tally, encoded.totals(tally), grid, fence),
        labels=known and count_labels(*known, rows.winners, segments),
        history=record(trained.history, trained.stop, grid),
        settings=settings,
        inputs=chosen.inputs,
        notices=tuple(notices),
    )
    return Fitted(model, rows.winners)


def take_census(
    rows: RowsInMemory, tally: Tally, totals: Floats, grid: Grid | None, fence: float
) -> Census:
    return Census(
        hits=tally.hits.astype(np.int64),
        squares=tally.squares,
        totals=totals,
        counts=tally.counts,
        unassigned=int((rows.winners < 0).sum()),
        far=int((rows.distances > fence).sum()),
        quantization_error=tally.distances / tally.rows,
        worst_error=tally.worst,
        topographic_error=tally.misses / tally.rows if grid else None,
    )


def record(epochs: list[Errors], stop: str, grid: Grid | None) -> History:
    mean, rms, worst, missed = np.reshape(epochs, (-1, 4)).T
    return History(mean, rms, worst, missed if grid else missed * np.nan, stop)


def check_size(settings: MapSettings, features: int, start: pd.DataFrame | None) -> None:
    shape = settings.grid.shape if settings.grid else None
    units = settings.layer.units if settings.layer else shape[0] * shape[1] if shape else None
    if start is not None and len(start) != units:
        wanted = f"There are {units:,} units" if units else "Give the grid too"
        raise InputError(f"The starting codebook has {count(len(start), 'row')}. {wanted}.")
    if (units or 1) * features > MAX_WEIGHTS:
        raise InputError(
            f"{count(units or 1, 'unit')} of {features:,} features make too many weights. The "
            f"limit is {MAX_WEIGHTS:,}. Use fewer units or fewer columns."
        )


def _pick_rows(encoded: Encoded, settings: MapSettings, random: np.random.Generator) -> Ints:
    """A sample of the rows that have something to measure."""
    usable = np.zeros(len(encoded.rows), bool)
    for own in encoded.space.runs:
        usable |= ~np.isnan(encoded.rows.data[own.start])
        if usable.all():
            break
    if not usable.any():
        raise InputError("No row has a direction: every one holds only zeros and gaps.")
    size = max(
        min(SAMPLE, 2**22 // len(encoded.space)), settings.layer.units if settings.layer else 0
    )
    rows = np.flatnonzero(usable)
    return rows if len(rows) <= size else np.sort(random.choice(rows, size, replace=False))


def _encode_start(start: pd.DataFrame, columns: tuple[Column, ...], space: Space) -> Floats:
    codebook = space.encode(to_values(columns, start))
    if not (np.abs(codebook) < 1e15).all():
        raise InputError(
            "The starting codebook has a gap, a value absurdly far from the data, or under cosine "
            "distance a row of zeros."
        )
    return np.ascontiguousarray(codebook)


def fence_of(distances: Floats, grid: Grid | None, codebook: Floats) -> float:
    distances = distances[~np.isnan(distances)]
    distances.partition(place := int(0.99 * (len(distances) - 1)))
    # A map with as many units as rows lies on its rows, but a row between two units is not far.
    spacing = float(np.median(grid.u_matrix(codebook))) if grid else 0.0
    return max(_FENCE * float(distances[place]), spacing, 1e-6 * float(np.abs(codebook).max()))


def shortfalls(
    index: Any, winners: Ints, tally: Tally, segments: Ints, settings: MapSettings
) -> list[str]:
    notices, found = [], int(segments.max()) + 1
    if len(lost := np.flatnonzero(winners < 0)):
        named = ", ".join(name_row(index, row) for row in lost[:5]) + " and more" * (len(lost) > 5)
        what = "gaps and zeros" if settings.metric == "cosine" else "gaps"
        notices.append(f"No unit for {count(len(lost), 'row')} of only {what}: {named}.")
    if settings.layer and (idle := int((tally.hits == 0).sum())):
        reason = ", as the table has too few different rows" if tally.worst < 1e-6 else ""
        notices.append(f"{count(idle, 'unit')} won no row{reason}.")
    if isinstance(settings.segments, int) and found < settings.segments:
        notices.append(
            f"Made {count(found, 'segment')}, not {settings.segments}: too few units won rows."
        )
    return notices
