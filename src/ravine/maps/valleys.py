"""Evidence from a sample of rows on where clusters part."""

import math
from dataclasses import dataclass

import numpy as np

from ravine.arrays import Bools, Floats, Ints

_NEAREST = 15  # links from each row
_DEPTH = 0.6  # a valley is at most this dense, beside the lower of its two peaks
_SIGMAS = 3.0  # and holds so many fewer rows, in standard errors
_NECK = 0.5  # the links across it, beside those across the middle of either group
_THREAD = 0.08  # so few links part two groups of any shape, with no valley along a line


@dataclass(frozen=True)
class NeighbourGraph:
    """A sample of rows, each linked to its nearest neighbours."""

    rows: Floats  # centred, blurred, and scaled to within ±1
    links: Ints  # rows x up to 15, the nearest first
    reach: float  # the usual squared distance from a row to one of those

    def separated(self, first: Bools, second: Bools) -> bool:
        """Whether the rows thin out between two groups."""
        own = self.links[first], self.links[second]
        across = second[own[0]].sum() + first[own[1]].sum()
        a, b = self.rows[first], self.rows[second]
        places = _along(a, b), 1 - _along(b, a)
        if min(len(a), len(b)) >= 3 and _gapes(*places):
            return True
        through = min(self._through(first, places[0]), self._through(second, places[1]))
        if across <= _THREAD * through and min(map(len, own)) > self.links.shape[1] == _NEAREST:
            return True
        # The halves of a ring dip along a line too, but are as closely linked as any other halves.
        return bool(across <= _NECK * through) and _dips(np.concatenate(places))

    def _through(self, group: Bools, places: Floats) -> int:
        """The links that cross the middle of a group."""
        side = np.zeros(len(group), np.int8)
        side[group] = np.where(places > np.median(places), 1, -1)
        return int((side[self.links[group]] * side[group, None] < 0).sum())


def link_rows(sample: Floats) -> NeighbourGraph:
    rows = _blur(sample - sample.mean(axis=0))
    rows /= np.abs(rows).max()
    count = max(1, min(_NEAREST, len(rows) // 4))
    norms, links = np.square(rows).sum(axis=1), np.empty((len(rows), count), np.int64)
    for start in range(0, len(rows), 32):
        ranks = -2 * rows[start : start + 32] @ rows.T
        ranks += norms
        np.fill_diagonal(ranks[:, start:], np.inf)
        near = np.argpartition(ranks, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(ranks, near, axis=1).argsort(axis=1)
        links[start : start + 32] = np.take_along_axis(near, order, axis=1)
    return NeighbourGraph(
        rows, links, float(np.median(np.square(rows - rows[links[:, -1]]).sum(axis=1)))
    )


def _blur(rows: Floats) -> Floats:
    """Undo rounding, so that the steps between whole numbers do not pass for valleys."""
    steps = np.diff(np.sort(rows, axis=0), axis=0)
    smallest = steps.min(axis=0, where=steps > 0, initial=np.inf)
    values = (steps > 0).sum(axis=0) + 1
    # A few values are a scale too, such as years, beside a measurement. Alone, they are clusters.
    rounded = values >= (3 if values.max() >= 20 else 5)
    grain = np.where(rounded, smallest, 0) + 1e-5 * (np.abs(rows).max() or 1)
    return np.asarray(rows + grain * np.random.default_rng(0).uniform(-0.5, 0.5, rows.shape))


def _along(own: Floats, other: Floats) -> Floats:
    """Each row's place on the line from its group's mean, at 0, to the other's, at 1.

    The row is left out of its own mean. With many columns and few rows it would otherwise pull
    the line towards itself, and any two groups would seem to part.
    """
    means = (own.sum(axis=0) - own) / (len(own) - 1) if len(own) > 1 else own
    lines = other.mean(axis=0) - means
    return np.asarray(np.einsum("ij,ij->i", own - means, lines) / np.square(lines).sum(axis=1))


def _gapes(low: Floats, high: Floats) -> bool:
    """Whether most of the line is empty, as it would be once in 1,000 times for even rows."""
    share = (high.min() - low.max()) / (high.max() - low.min())
    rows = len(low) + len(high)
    return bool(0.5 < share <= 1 and rows * (1 - share) ** (rows - 1) < 1e-3)


def _dips(places: Floats) -> bool:
    """Whether a window a quarter of the line long holds clearly fewer rows than one each side."""
    places, centres = np.sort(places), np.linspace(0, 1, 33)
    counts = np.searchsorted(places, centres + 0.125) - np.searchsorted(places, centres - 0.125)
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    return any(
        count <= _DEPTH * peak and peak - count > _SIGMAS * math.sqrt(peak + count)
        for count, peak in zip(counts.tolist(), peaks.tolist(), strict=True)
    )
