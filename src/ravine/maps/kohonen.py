"""The Kohonen layer: winner takes all, with a forced win for idle units.

After J. Heaton, "Introduction to Neural Networks with Java", chapter 6. Unlike there, units keep
their length, the best weights are chosen by RMS distance, and every run ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import numpy as np

from ravine.arrays import Floats
from ravine.halt import Halt
from ravine.maps.rows import MapPart, MapRows, Search
from ravine.maps.settings import LayerSettings
from ravine.maps.space import Space, nearest
from ravine.maps.stats import UnitStats

EPOCHS = 200  # in each run
_DECAY, _LOWEST_RATE = 0.99, 0.01
_STALL = 1e-5  # the longest step over the rate, as a share of the RMS distance


@dataclass
class KohonenLayer:
    """Winner-take-all training of units that have no grid."""

    codebook: Floats
    rows: MapRows
    space: Space
    settings: LayerSettings
    halt: Halt

    def epochs(self) -> Iterator[UnitStats]:
        rate, stats = self.settings.rate, self.add_up()
        yield stats
        while True:
            for _ in range(len(self.codebook)):
                if not self.force_win(stats):
                    break
                stats = self.add_up()
            before, self.codebook = self.codebook, self.consolidate(stats, rate)
            stats = self.add_up()
            yield stats
            step = np.linalg.norm(self.codebook - before, axis=1).max() / rate
            if step <= _STALL * stats.rms or stats.worst <= self._rounding():
                return
            rate *= _DECAY if rate > _LOWEST_RATE else 1

    def add_up(self) -> UnitStats:
        return self.rows.add_up(self.codebook, None, self.halt)

    def force_win(self, stats: UnitStats) -> bool:
        """Set the idle unit nearest the worst-served row equal to it, if there are both.

        Once each distinct row has a unit, no row is badly served, and the spare units stay idle.
        """
        idle = np.flatnonzero(stats.hits == 0)[::-1]  # the highest wins a tie
        if not len(idle) or stats.worst <= self._rounding():
            return False
        row = max(self.rows.total(_worst_row, self.codebook, None, self.halt), key=itemgetter(0))[1]
        unit = idle[nearest(row, self.codebook[idle], self.space.shares)[0][0]]
        moved = self.codebook.copy()
        moved[unit] = np.where(np.isnan(row[0]), moved[unit], row[0])
        self.codebook = self.space.settle(moved, self.codebook)
        return True

    def consolidate(self, stats: UnitStats, rate: float) -> Floats:
        """The codebook after one pass with frozen weights."""
        change = self.pulls(stats, rate) / np.maximum(stats.counts, 1)
        return self.space.settle(self.codebook + change, self.codebook)

    def pulls(self, stats: UnitStats, rate: float) -> Floats:
        """units x features: the sum of the changes that each unit's rows ask of it."""
        if self.settings.update == "additive":
            if self.space.cosine:
                turns = partial(_turns, self.space, rate)
                return self.rows.total(turns, self.codebook, None, self.halt)
            rate /= 1 + rate  # with no length to restore, w + rate u is divided by its total weight
        return np.asarray(rate * (stats.sums - stats.counts * self.codebook))

    def _rounding(self) -> float:
        return 1e-12 * float(np.abs(self.codebook).max())


def _worst_row(part: MapPart, search: Search) -> list[tuple[float, Floats]]:
    """The distance and the features of the partition's worst-served row, if it has any."""
    if not search.stats.rows:
        return []
    return [(search.stats.worst, part.take(np.nanargmax(search.distances, keepdims=True)))]


def _turns(space: Space, rate: float, part: MapPart, search: Search) -> Floats:
    """Σ (unit(w + rate u) - w) over each unit's rows. A gap pulls nowhere."""
    total, won = np.zeros_like(search.codebook), np.flatnonzero(part.usable)
    for block in np.array_split(won, 1 + len(won) * len(space) // 2**18):
        u, winners = part.take(block), search.winners[block]
        w = search.codebook[winners]
        turned = space.settle(w + rate * np.where(np.isnan(u), w, u), w)
        np.add.at(total, winners, np.where(np.isnan(u), 0, turned - w))
    return total
