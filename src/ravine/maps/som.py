"""The self-organising map: T. Kohonen, "Essentials of the self-organizing map", 2013.

A batch epoch makes each unit the mean of all rows, weighted by the neighbourhood of their winners.
Rows are added up by winner first, so the grid is smoothed once an epoch, never once a row.
Unlike the paper's, only the last step goes exactly to the mean.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ravine.arrays import Floats
from ravine.halt import Halt
from ravine.maps.grid import Grid, Neighbourhood
from ravine.maps.rows import MapRows
from ravine.maps.settings import GridSettings
from ravine.maps.space import Space
from ravine.maps.stats import UnitStats

_WIDE = {"gaussian": 1.25, "bubble": 3.0}  # a neighbourhood that blurs every second unit away
_LARGE = 2e6  # rows x units from which a search is worth shortening
# Of a batch step. Units lag behind a shrinking Gaussian. A bubble gives many units one mean, and
# if they went all the way, they would tie for ever.
_OVERSHOOT = {"gaussian": 0.5, "bubble": -0.1}
_STAGES = 8  # times in an online epoch that the rate and the width shrink
_RATE, _LAST_RATE = 0.5, 0.02  # the first, and the last as a share of it


def default_epochs(rows: int) -> int:
    """The usual number of epochs. Few rows are cheap, and order better with more of them."""
    return int(np.clip(400_000 // rows, 10, 40))


def widths(grid: Grid, plan: GridSettings) -> tuple[float, float]:
    """The first and last width: by default a quarter of the map, to about one unit."""
    if plan.widths:
        return plan.widths
    side = max(grid.shape)
    if plan.neighbourhood == "bubble":
        return max(side / 2.5, 1.0), 1.0 if side > 3 else 0.5
    last = min(0.65, 0.15 * side)
    return max(side / 4, last), last


def average(
    grid: Grid, sums: Floats, counts: Floats, kind: Neighbourhood, width: float, before: Floats
) -> Floats:
    """Each unit's mean of the rows round it. A unit that no row reaches stays as `before`."""
    if (counts == counts[:, :1]).all():  # no gaps
        counts = counts[:, :1]
    sums, counts = np.hsplit(grid.smooth(np.hstack([sums, counts]), kind, width), [sums.shape[1]])
    return np.divide(sums, counts, out=before.copy(), where=counts > 1e-200)


@dataclass
class BatchMap:
    """Batch training of a self-organising map."""

    codebook: Floats
    rows: MapRows
    space: Space
    grid: Grid
    plan: GridSettings
    budget: int  # epochs
    halt: Halt

    def epochs(self) -> Iterator[UnitStats]:
        kind, ends = self.plan.neighbourhood, widths(self.grid, self.plan)
        for epoch in range(self.budget):
            width = _between(*ends, epoch / (self.budget - 1) if self.budget > 1 else 1)
            stats = self._add_up(width)
            yield stats
            means = average(self.grid, stats.sums, stats.counts, kind, width, self.codebook)
            means = self.space.settle(means, self.codebook)
            beyond = _OVERSHOOT[kind]
            if epoch < self.budget - 1 and (epoch or beyond < 0):  # a start is no guide to follow
                means = self.space.settle(means + beyond * (means - self.codebook), means)
            self.codebook = means
        yield self.rows.add_up(self.codebook, self.grid, self.halt)

    def _add_up(self, width: float) -> UnitStats:
        """The rows' sums. While the neighbourhood is wide, a large map searches fewer units."""
        large = len(self.rows) * self.grid.units >= _LARGE
        if not (large and width >= _WIDE[self.plan.neighbourhood] and self.grid.halved):
            return self.rows.add_up(self.codebook, self.grid, self.halt, exact=False)
        half, units = self.grid.halved
        stats = self.rows.add_up(self.codebook[units], half, self.halt, exact=False)
        sums, counts = np.zeros((2, *self.codebook.shape))
        sums[units], counts[units] = stats.sums, stats.counts
        return replace(stats, sums=sums, counts=counts)


@dataclass
class OnlineMap(BatchMap):
    """Online training, in which each row pulls the units at once. It needs rows in memory."""

    random: np.random.Generator

    def epochs(self) -> Iterator[UnitStats]:
        stages = self.budget * _STAGES
        [rows] = self.rows.parts.each(lambda _, part: part, self.halt)
        yield self.rows.add_up(self.codebook, self.grid, self.halt)
        for epoch in range(self.budget):
            parts = np.array_split(self.random.permutation(len(self.rows)), _STAGES)
            for stage, order in enumerate(parts, epoch * _STAGES):
                # The last fifth settles at the last width.
                width = _between(*widths(self.grid, self.plan), min(1.25 * stage / (stages - 1), 1))
                rate = (self.plan.rate or _RATE) * _between(1, _LAST_RATE, stage / (stages - 1))
                reach = rate * self.grid.reach(self.plan.neighbourhood, width)
                moved = rows.pull(
                    order, self.codebook, self.grid, reach, self.space.cosine, self.halt
                )
                self.codebook = self.space.settle(moved, self.codebook)
            yield self.rows.add_up(self.codebook, self.grid, self.halt)


def _between(first: float, last: float, share: float) -> float:
    return first * math.pow(last / first, share)
