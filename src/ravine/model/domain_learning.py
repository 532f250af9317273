"""Learning where some rows lie, and setting the alarm by rows that were held out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.copies import few_combinations, is_first_replicate, row_hashes
from ravine.encoding import Column, Encoder, Transform
from ravine.encoding.preparation import FeatureOptions, learn_encoder
from ravine.model.domain import Cloud, Domain, Hole

_MOST_ROWS = 8000  # that the cloud is learned and measured on
_MOST_CELLS, _MOST_FEATURES = 2**19, 2000  # likewise
_MOST_AXES, _ROWS_AN_AXIS = 100, 3
_MOST_CENTRES, _FEWEST_IN_CENTRE = 32, 5
_FEWEST_ROWS = 20  # different ones, or groups of them, that have a shape
_FOLDS, _ROWS_FOR_HALVES = 5, 2000  # with so many rows, one half learns and the other is held out
_MOST_GAPS = 0.1  # the share of gaps from which a column has no part in the shape
# A floor on each variance keeps rounding from looking like a new direction. A level's feature is
# scaled down, so that one that is merely rare does not either.
_LEAST_VARIANCE, _LEVEL_GAIN = 1e-4, 0.07
_DISTANCE_SHARE = 1 / 4  # of the cloud's alarms. The rest go to the misfits, which catch more
_TAIL = 10  # rows that show how a tail falls off
_STRAIGHT = 3  # times the range without the tails, within which a tail counts as exponential
_DEFYING = 0.1  # the share of further rows outside the cloud that ends it
_HOLE_SHARE = 0.1  # of a column's range, without its tails
_NEIGHBOURS = 8  # different values on each side of a hole, which show the usual step between rows
_HOLE_STEPS = 4  # such steps that a hole leaves at each end


def domain_of(
    columns: Sequence[Column],
    values: Floats,
    alarm_rate: float,
    seed: int,
    groups: Ints | None = None,
) -> Domain:
    """Return the domain outside which that share of new rows, of new `groups`, will fall."""
    low, high = _ranges(columns, _without_copies(values), alarm_rate / 2)
    gappy = np.asarray(np.isnan(values).any(axis=0))
    most = int(np.clip(_MOST_CELLS // len(columns), 300, _MOST_ROWS))
    rows = np.random.default_rng(seed).permutation(len(values))[:most]
    units = rows if groups is None or len(np.unique(groups)) < _FEWEST_ROWS else groups[rows]
    cloud = _cloud(columns, values[rows], units, alarm_rate)
    return Domain(low, high, gappy, cloud, _holes(columns, values), alarm_rate=alarm_rate)


def with_further_rows(domain: Domain, columns: Sequence[Column], values: Floats) -> Domain:
    """Return the domain with more rows. A cloud that these defy cannot be mended, and is lost."""
    cloud, most = domain.cloud, _DEFYING + domain.alarm_rate
    if cloud and (cloud.distances(values) > cloud.radius).mean() > most:
        cloud = None
    holes = domain.holes and tuple(
        (place, start, end)
        for place, start, end in domain.holes
        if not ((start < values[:, place]) & (values[:, place] < end)).any()
    )
    ends, gappy = (np.fmin.reduce(values), np.fmax.reduce(values)), np.isnan(values).any(axis=0)
    return replace(domain.spanning(columns, *ends, np.asarray(gappy)), cloud=cloud, holes=holes)


def _holes(columns: Sequence[Column], values: Floats) -> tuple[Hole, ...]:
    """Wide, empty stretches in a column that is filled closely on both sides of them.

    A column of a few levels has none: it was set so, and a value in between is no surprise.
    """
    holes, near = [], _NEIGHBOURS
    for place in (place for place, column in enumerate(columns) if column.kind == "number"):
        cells = np.sort(values[:, place])
        cells = np.concatenate([cells[:1], cells[1:][cells[1:] > cells[:-1]]])  # distinct, no gaps
        if len(cells) < 2 * (near + 1):
            continue
        gaps, reach = cells[near + 1 : -near] - cells[near : -near - 1], cells[-near] - cells[near]
        for at in ((gaps > _HOLE_SHARE * reach).nonzero()[0] + near).tolist():
            below, above = cells[at] - cells[at - near], cells[at + 1 + near] - cells[at + 1]
            # As at the ends of the range, the next few rows may fall a few steps further out.
            start = cells[at] + _HOLE_STEPS * below / near
            end = cells[at + 1] - _HOLE_STEPS * above / near
            if end - start > (cells[at + 1] - cells[at]) / 3:
                holes.append((place, float(start), float(end)))
    return tuple(holes)


def _without_copies(values: Floats) -> Floats:
    """Return a small table's different rows, unless new rows will repeat them too."""
    if len(values) > _ROWS_FOR_HALVES:
        return values
    distinct = values[~pd.Index(row_hashes(values)).duplicated()]
    is_copied = _FEWEST_ROWS <= len(distinct) < len(values)
    return distinct if is_copied and not few_combinations(distinct, len(distinct)) else values


def _steps(ratio: float) -> float:
    """Return the mean steps of an exponential tail after which 1 / `ratio` of it is left.

    That is the logarithm, and more since only the last few rows tell the mean (Lomax's law).
    """
    return float(_TAIL * (ratio ** (1 / _TAIL) - 1))


def _ranges(columns: Sequence[Column], values: Floats, share: float) -> tuple[Floats, Floats]:
    """Return the extremes, moved out so that at most that share of new rows will pass any."""
    low, high = np.zeros((2, len(columns)))
    steps = max(0, _steps(2 * len(columns) / (share * len(values))))
    for place, column in enumerate(columns):
        cells = np.sort(values[:, place])
        cells = cells[: cells.searchsorted(np.nan)]
        if column.kind == "category":
            high[place] = len(column.levels) - 1
        elif len(cells):
            tail = min(_TAIL, len(cells) // 4)
            first, last = cells[: tail + 1], cells[-tail - 1 :]
            least, unit = 0.02 * (last[-1] - first[0]), _STRAIGHT * (last[0] - first[-1])
            low[place] = first[0] - max(least, _reach(first[-1] - first, unit, steps))
            high[place] = last[-1] + max(least, _reach(last - last[0], unit, steps))
    return low, high


def _reach(tail: Floats, unit: float, steps: float) -> float:
    """Return the length of so many mean steps past a tail's end. Beyond `unit`, they grow."""
    unit = unit or tail.max() or 1
    drawn_in = np.arcsinh(tail / unit)
    further = drawn_in.max() + steps * drawn_in.sum() / max(len(tail) - 1, 1)
    return float(unit * np.sinh(further) - tail.max())


def _cloud(columns: Sequence[Column], values: Floats, units: Ints, rate: float) -> Cloud | None:
    """Return the cloud of shuffled rows. Those of one unit are held out together."""
    encoder = _encoder(columns, values)
    if encoder is None:
        return None
    cells = values[:, np.unique(encoder.column)]
    # A copy would pass for a new row that lies close, and a centre among copies would be that row.
    kept = ~np.isnan(cells).any(axis=1) & ~pd.Index(row_hashes(cells)).duplicated()
    if kept.sum() >= _FEWEST_ROWS:
        kept[kept] = is_first_replicate(encoder.encode(values[kept]))
    values, units = values[kept], pd.factorize(units[kept])[0]
    if units.max(initial=0) + 1 < _FEWEST_ROWS:
        return None
    is_large = len(values) >= _ROWS_FOR_HALVES
    held_masks = [units % 2 == 1] if is_large else [units % _FOLDS == n for n in range(_FOLDS)]
    axes = min(len(encoder), _MOST_AXES, len(values) // _ROWS_AN_AXIS)
    found = []
    for is_held in held_masks:
        known, fresh = values[~is_held], values[is_held]
        # Scales that had seen a far row would hide how far out a new one can lie.
        cloud = _shape(encoder if is_large else _encoder(columns, known) or encoder, known, axes)
        distances, misfits = cloud.measure(fresh)
        low, high = _ranges(columns, known, rate / 2)
        is_beyond = ((fresh < low) | (fresh > high)).any(axis=1)
        found.append([distances, (misfits * cloud.misfit_scales).max(axis=1), is_beyond])
    return _with_alarm(cloud if is_large else _shape(encoder, values, axes), np.hstack(found), rate)


def _encoder(columns: Sequence[Column], values: Floats) -> Encoder | None:
    """Return the encoder of numbers and levels that are seldom missing, if there are several."""
    if len(values) < _FEWEST_ROWS or len(columns) < 2:
        return None
    first = values[:, :_MOST_FEATURES]
    encoder = learn_encoder(columns[:_MOST_FEATURES], first, None, FeatureOptions())
    usable = np.isin(encoder.transform, (Transform.LINEAR, Transform.ASINH, Transform.ONE_HOT))
    usable &= np.isnan(first).mean(axis=0)[encoder.column] < _MOST_GAPS
    if usable.sum() < 2:
        return None
    encoder = encoder.select(np.flatnonzero(usable)[:_MOST_FEATURES])
    gain = np.where(encoder.transform == Transform.ONE_HOT, _LEVEL_GAIN, encoder.gain)
    fill = np.pad(encoder.fill, (0, len(columns) - len(encoder.fill)))
    return replace(encoder, fill=fill, gain=gain)


def _shape(encoder: Encoder, values: Floats, count: int) -> Cloud:
    """Return a cloud on so many principal axes of these rows, with no radius yet."""
    features = encoder.encode(values)
    mean = features.mean(axis=0)
    _, lengths, directions = np.linalg.svd(features - mean, full_matrices=False)
    variances, axes = lengths**2 / len(values), directions[:count].T
    whitening = axes / np.sqrt(variances[:count] + _LEAST_VARIANCE)
    left_out = len(encoder) - axes.shape[1]
    off_axes = (
        float(1 / (variances[count:].sum() / left_out + _LEAST_VARIANCE)) if left_out else 0.0
    )
    centres, middle = _centres(features @ whitening), mean - axes @ (mean @ axes)
    cloud = Cloud(encoder, whitening, centres, 0.0, off_axes=off_axes, middle=middle)
    # A feature with a long tail of misfits counts for less, or it would raise all the alarms.
    tails = np.sqrt(np.sqrt(np.mean(np.square(cloud.measure(values)[1] ** 2), axis=0)))
    return replace(cloud, misfit_scales=1 / np.maximum(tails, np.median(tails) + 1e-9))


def _with_alarm(cloud: Cloud, held_out: Floats, rate: float) -> Cloud:
    """Return the cloud with the radius that flags that share of rows, together with the ranges.

    `held_out` is 3 x rows: the distance, the largest misfit, and 1 where a range was passed.
    """
    assert cloud.misfit_scales is not None
    passed = held_out[2] > 0
    share = max(rate - passed.mean(), rate / 2)
    distances, misfits = held_out[:2] if passed.mean() > 0.5 else held_out[:2, ~passed]
    factor = _limit(distances, _DISTANCE_SHARE * share) / (_limit(misfits, share) or 1)
    joined = np.maximum(distances, factor * misfits)
    radius = _limit(joined, share)
    usual = float(np.quantile(joined, 0.75) / (radius or 1))
    return replace(cloud, radius=radius, usual=usual, misfit_scales=factor * cloud.misfit_scales)


def _limit(sizes: Floats, share: float) -> float:
    """Return the size that this share of new ones will pass, if the tail is exponential."""
    count = min(max(_TAIL, round(share * len(sizes))), len(sizes) // 2)
    start, *tail = np.sort(sizes)[-count - 1 :]
    steps = _steps((count + 1) / (len(sizes) + 1) / share)
    return float(start + steps * (np.mean(tail) - start))


def _centres(points: Floats) -> Floats:
    """Return centres by k-means. Each is the mean of several rows, so that none is given away."""
    centres = points[: int(np.clip(len(points) // 10, 1, _MOST_CENTRES))]
    for _ in range(8):
        nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        owns = nearest == np.arange(len(centres))[:, None]
        owns = owns[owns.sum(axis=1) >= _FEWEST_IN_CENTRE]
        centres = owns @ points / owns.sum(axis=1, keepdims=True)
    return centres
