"""What follows a map's training: its segments, the sums that it keeps, and when a row is far."""

from dataclasses import replace

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.maps import som
from ravine.maps.grid import Grid
from ravine.maps.rows import MapPart, MapRows, RowSample, Winners
from ravine.maps.settings import MapSettings
from ravine.maps.space import nearest
from ravine.maps.stats import UnitStats
from ravine.notices import Notice
from ravine.primitives import Distances

_ROUNDING = 1e-5  # of the codebook's size: well above float32's rounding of a row
# A row is far at so many times the distance that this share of the rows keep within.
_FAR, _WITHIN = 1.5, 0.99
# With more rows than both of these, no row moves its unit by much.
_MANY_ROWS, _MANY_A_UNIT = 10_000, 20
_MOST_DISTANCES = 200_000  # that are gathered to find that share
_LEFT_OUT = 2**20  # the most rows x units for leaving each row out


def merge_duplicate_units(codebook: Floats, stats: UnitStats) -> Floats:
    """Make units equal that lie on one row but for rounding, so that the lowest always wins it."""
    close = _ROUNDING * np.abs(codebook).max()
    exact = np.flatnonzero(stats.squares < stats.hits * close**2)
    idle = np.flatnonzero(stats.hits == 0)
    if not (len(exact) and len(idle)):
        return codebook
    closest, distances = nearest(codebook[idle], codebook[exact])
    same = distances < 2 * close
    merged = codebook.copy()
    merged[idle[same]] = codebook[exact[closest[same]]]
    return merged


def segment_units(
    codebook: Floats,
    grid: Grid | None,
    row_sample: RowSample,
    stats: UnitStats,
    settings: MapSettings,
) -> tuple[Ints, Floats]:
    """Each unit's segment, and the codebook with any strays moved into their segments."""
    if settings.n_segments is None:
        segments = np.zeros(len(codebook), np.int64) if grid else np.arange(len(codebook))
        return segments, codebook
    from ravine.maps.segments import find_segments  # SciPy's graphs are slow to import

    sample, space = row_sample.distinct, row_sample.space
    asked = None if settings.n_segments == "auto" else settings.n_segments
    winners, _ = nearest(sample, codebook, space.shares)
    kept = winners >= 0
    segments, strays = find_segments(codebook, grid, stats.hits, sample[kept], winners[kept], asked)
    moved = codebook
    for each in np.unique(segments[strays & (stats.hits > 0)]):
        assert grid is not None
        own = (segments == each)[:, None] & ~strays[:, None]
        means = som.average(grid, stats.sums * own, stats.counts * own, "gaussian", 1.0, codebook)
        moving = (segments == each) & strays & (stats.hits > 0)
        moved = np.where(moving[:, None], space.settle(means, codebook), moved)
    return segments, moved


def final_stats(rows: MapRows, codebook: Floats, grid: Grid | None) -> UnitStats:
    """The sums that a model keeps. Under cosine distance its rows have their lengths again."""
    stats = rows.add_up(codebook, grid)
    if not rows.space.cosine:
        return stats
    return replace(stats, sums=rows.total(_unprojected_sums, codebook, grid))


def leave_one_out(
    row_sample: RowSample,
    codebook: Floats,
    grid: Grid | None,
    stats: UnitStats,
    settings: MapSettings,
) -> tuple[float, float]:
    """How much further from its unit a new row lies on average, and what 99% of them keep within.

    A unit is a weighted mean of rows. Without a row's weight h, of the unit's total n, it lies
    n / (n - h) times as far from that row.
    """
    if row_sample.total > max(_MANY_ROWS, _MANY_A_UNIT * len(codebook)):
        return 0.0, 0.0
    some = slice(None, None, 1 + len(row_sample.distinct) * len(codebook) // _LEFT_OUT)
    rows, copies = row_sample.distinct[some], row_sample.copies[some]
    distances = Distances(codebook, unequal=row_sample.space.shares).forward(rows)  # rows x units
    won = distances.argmin(axis=1) == np.arange(len(codebook))[:, None]
    weights = np.column_stack([stats.hits, np.where(won, copies, 0)])  # of all rows, then of each
    if grid:
        weights = grid.smooth(weights, settings.neighbourhood, som.widths(grid, settings)[1])
    total = weights[:, 0]
    rest = total - weights[:, 1:].T
    without = np.divide(distances * total, rest, out=np.full_like(rest, np.inf), where=rest > 1e-6)
    seen, unseen = distances.min(axis=1), without.min(axis=1)
    unseen = np.where(np.isfinite(unseen), unseen, seen)  # a row that alone made every unit
    optimism = max(0.0, float(unseen.mean() - seen.mean()))
    return optimism, float(np.quantile(unseen, _WITHIN, method="lower"))


def find_far_threshold(
    rows: MapRows, codebook: Floats, grid: Grid | None, reach: float = 0.0
) -> float:
    """Return the distance beyond which a row is far from its unit.

    `reach` is the distance that nearly all new rows keep within, if that is known.
    """
    every = 1 + rows.usable // _MOST_DISTANCES
    some = rows.total(lambda part, found: [found.distances[part.usable][::every]], codebook, grid)
    # A map with as many units as rows lies on its rows, but a row between two units is not far.
    spacing = float(np.median(grid.u_matrix(codebook))) if grid else 0.0
    reach = max(reach, float(np.quantile(np.concatenate(some), _WITHIN, method="lower")))
    return max(_FAR * reach, spacing, 1e-6 * float(np.abs(codebook).max()))


def count_beyond(rows: MapRows, threshold: float, codebook: Floats, grid: Grid | None) -> int:
    return rows.total(lambda _, search: int((search.distances > threshold).sum()), codebook, grid)


def shortfall_notices(stats: UnitStats, segments: Ints, settings: MapSettings) -> list[Notice]:
    """Notices of units or segments that were asked for in vain."""
    notices, found = [], int(segments.max()) + 1
    idle = int((stats.hits == 0).sum())
    if settings.n_units and idle:
        reason = ", as the table has too few different rows" if stats.worst < 1e-6 else ""
        notices.append(Notice("idle_units", {"units": idle, "reason": reason}))
    if isinstance(settings.n_segments, int) and found < settings.n_segments:
        notices.append(Notice("few_segments", {"made": found, "asked": settings.n_segments}))
    return notices


def _unprojected_sums(part: MapPart, search: Winners) -> Floats:
    """The sum of each unit's rows at their own lengths, units x features."""
    bins, size = search.winners + 1, len(search.codebook) + 1
    sums = [np.bincount(bins, np.nan_to_num(x * part.lengths), size) for x in part.data]
    return np.array(sums).T[1:]
