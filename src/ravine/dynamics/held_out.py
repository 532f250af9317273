"""The errors that a fit states, from free runs over rows that the model had not learned from."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.dynamics import tuning
from ravine.dynamics.lags import Lags
from ravine.dynamics.narx import Narx
from ravine.dynamics.runs import Folds, Runs
from ravine.dynamics.smoothing import Smoother, median_of


@dataclass(frozen=True)
class Candidate:
    """Smoothers, which only look back, or networks, each by the fold that it never saw."""

    folds: Folds
    lags: Lags
    smoothers: tuple[Smoother, ...] = ()
    networks: dict[int, Narx] = field(default_factory=dict)
    linear: dict[int, Narx] = field(default_factory=dict)  # the best that have no tanh units
    scores: dict[tuple[Lags, int], float] = field(default_factory=dict)  # of each design tried
    stop: str = ""  # why the search was cut short

    def runs(self, fewest: int) -> Runs:
        """Return at least `fewest` runs for each fold, or as many over each record's later half."""
        if self.networks:
            return self.folds.held(list(self.networks), fewest).at_most(tuning.MOST_ROWS)
        signals = self.folds.signals
        known = pd.Series(signals.complete).groupby(signals.origins)
        is_late = known.transform("sum") - known.cumsum() < known.cumsum().clip(upper=tuning.MEMORY)
        runs = signals.runs_over(is_late.to_numpy(), 1, self.folds.longest, 2 * fewest - 1)
        return runs.at_most(tuning.MOST_ROWS)

    def ran(self, runs: Runs) -> tuple[Floats, Floats | None]:
        """Return the held-out outputs of the runs, and any standard errors that go with them.

        The network that never saw a run stands in for the median of all. But the median does not
        share one network's faults. So one that strays from it more than is usual, on rows that it
        learned, is drawn in by that factor. Where either diverges, the median itself counts.
        """
        if self.smoothers:
            return median_of(self.smoothers, (each.forecast(runs) for each in self.smoothers))
        every = np.array([runs.ran(network) for network in self.networks.values()])
        places = np.searchsorted(list(self.networks), self.folds.number[runs.starts])
        own, median = every[places, np.arange(len(runs))], np.median(every, axis=0)
        learned = places != np.arange(len(every))[:, None]
        strays = np.einsum("nrso,nr->no", (every - median) ** 2, learned) ** 0.5 + 1e-300
        shares = np.minimum(np.median(strays, axis=0) / strays, 1)[places, None]
        diverged = (abs(np.array([own, median]) - runs.truth) > tuning.DIVERGED).any(axis=(0, 2, 3))
        return median + (own - median) * np.where(diverged[:, None, None], 0, shares), None

    def compared(self, runs: Runs) -> tuple[list[Floats], Floats | None]:
        """Return its outputs, a linear model's and those of repeating, and its standard errors."""
        own, expected = self.ran(runs)
        linear = replace(self, networks=self.linear).ran(runs)[0] if self.networks else own
        starts, period = runs.starts[:, None], self.lags.season or 1
        earlier = np.maximum(starts - period + (runs.rows - starts) % period, 0)
        return [own, linear, runs.signals.values[earlier, : runs.signals.outputs]], expected

    def laid_out(self) -> Floats:
        """Return runs laid end to end, as scaled rows x outputs, with NaN where none went."""
        runs, ran = self.runs(1), np.full_like(self.folds.signals.measured, np.nan)
        is_run = np.diff(runs.rows, prepend=-1) > 0  # a short run repeats its last row
        ran[runs.rows[is_run]] = self.ran(runs)[0][is_run]
        return ran


def better(smoothed: Candidate, trained: Candidate, is_series: bool) -> Candidate:
    """Return smoothing for a series and networks for a system, unless the other clearly wins."""
    runs = smoothed.runs(tuning.MANY_RUNS)
    runs = runs.take(np.isin(trained.folds.number[runs.starts], list(trained.networks)))
    usual, other = (smoothed, trained) if is_series else (trained, smoothed)
    if not len(runs):
        return usual
    # As logarithms, so that a small record counts as much as a large one.
    squares = [np.nansum((each.ran(runs)[0] - runs.truth) ** 2, axis=1) for each in (usual, other)]
    gain = np.subtract(*np.log(np.sqrt(squares) + tuning.EXACT)).mean(axis=1)
    return other if np.average(gain, weights=runs.stops - runs.starts) > tuning.UPSET else usual
