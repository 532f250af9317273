"""Records as signals, cut into folds and into runs that each start from measured outputs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ravine.arrays import Bools, Floats, Ints
from ravine.dynamics import tuning
from ravine.dynamics.narx import Narx
from ravine.dynamics.timeline import ages, lasting_gaps


@dataclass(frozen=True, eq=False)
class Signals:
    """Records laid end to end, with a row for every step of time."""

    values: Floats  # rows x channels, scaled, with every gap filled
    measured: Floats  # rows x outputs, with NaN for a gap
    age: Ints  # for each row, how many come before it in its record, since any lasting gap
    origins: Ints  # for each row, the first of its record

    @classmethod
    def of(cls, channels: Floats, outputs: int, firsts: Bools) -> Self:
        """Fill the channels' gaps: an input keeps its value, and an output is interpolated."""
        lost = np.asarray(lasting_gaps(channels, firsts).any(axis=1))
        records = pd.DataFrame(channels).groupby(np.cumsum(firsts))
        values = np.array(records.ffill().fillna(0.0), float)
        values[:, :outputs] = records.obj.iloc[:, :outputs].interpolate(limit_direction="both")
        measured = np.where(lost[:, None], np.nan, channels[:, :outputs])
        origins = np.arange(len(firsts)) - ages(firsts)
        return cls(values, measured, ages(firsts | lost | np.roll(lost, 1)), origins)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def outputs(self) -> int:
        return int(self.measured.shape[1])

    @property
    def inputs(self) -> int:
        return int(self.values.shape[1]) - self.outputs

    @cached_property
    def complete(self) -> Bools:
        """Whether every output was measured, for each row."""
        return np.asarray(~np.isnan(self.measured).any(axis=1))

    def runs_over(self, rows: Bools, lead: int, length: int, fewest: int = 1) -> "Runs":
        """Divide the chosen rows into runs of `length` steps, which overlap to make `fewest`."""
        rows = rows & (self.age >= max(lead, 1))
        stride = max(1, min(length, np.count_nonzero(rows) // fewest))
        spans = [np.zeros((2, 0), int)]
        for first, end in np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2):
            # A run starts just after a row whose outputs were all measured.
            possible = first + np.flatnonzero(self.complete[first - 1 : end - 1])
            wanted = np.linspace(first, end, math.ceil((end - first) / stride), endpoint=False)
            starts = possible[np.setdiff1d(np.searchsorted(possible, wanted), len(possible))]
            spans.append(np.array([starts, np.minimum(starts + length, end)]))
        return Runs(self, *np.hstack(spans))


@dataclass(frozen=True, eq=False)
class Runs:
    """A set of free runs. Each sees the rows before its start, and then only inputs."""

    signals: Signals
    starts: Ints
    stops: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, picks: Ints | Bools) -> "Runs":
        return Runs(self.signals, self.starts[picks], self.stops[picks])

    def at_most(self, rows: int, offset: float = 0.5) -> "Runs":
        """Return evenly spaced runs, which together have about so many rows."""
        count = math.ceil(rows * len(self) / max(self.size, 1))
        if count >= len(self):
            return self
        return self.take(((np.arange(count) + offset) * len(self) / count).astype(int))

    @property
    def size(self) -> int:
        return int((self.stops - self.starts).sum())

    @cached_property
    def rows(self) -> Ints:
        """The row of each step, as runs x steps. A short run repeats its last row."""
        steps = np.arange((self.stops - self.starts).max(initial=1))
        return np.asarray(np.minimum(self.starts[:, None] + steps, self.stops[:, None] - 1))

    def pick(self, outputs: Floats) -> Floats:
        """Turn rows x outputs into runs x steps x outputs, with NaN after a run's end."""
        is_over = np.arange(self.rows.shape[1]) >= (self.stops - self.starts)[:, None]
        return np.where(is_over[..., None], np.nan, outputs[self.rows])

    @cached_property
    def truth(self) -> Floats:
        return self.pick(self.signals.measured)

    def given(self, lead: int) -> Floats:
        """Return runs x (lead + steps) x channels, in which only the lead has outputs."""
        before = self.starts[:, None] + np.arange(-lead, 0)
        runs: Floats = self.signals.values[np.hstack([before, self.rows])]
        runs[:, lead:, : self.signals.outputs] = np.nan
        return runs

    def ran(self, network: Narx, exact: bool = False) -> Floats:
        """Return the network's outputs, as runs x steps x outputs."""
        return network.run(self.given(network.lead), exact)[:, network.lead :, : network.seen]

    def resumed(self, network: Narx) -> Floats:
        """Return the same, but go on from the states of one run over all the rows."""
        whole = network.run(self.signals.values[None], exact=True)[0]
        signals = replace(self.signals, values=whole, measured=whole[:, : network.outputs])
        return replace(self, signals=signals).ran(replace(network, states=0), exact=True)


@dataclass(frozen=True, eq=False)
class Folds:
    """A division of the records into stretches, each of which is held out from one network."""

    signals: Signals
    lead: int  # the rows at a record's start that are never held out, as they begin its runs
    longest: int  # the most steps in a run

    @cached_property
    def number(self) -> Ints:
        """The fold of each row, or -1. Where there are many records, none is divided."""
        usable = self.signals.age >= self.lead
        number = (np.cumsum(usable) - usable) * tuning.FOLDS // usable.sum()
        by_record = number[np.arange(len(usable)) - self.signals.age]
        sizes = np.bincount(by_record[usable], minlength=tuning.FOLDS)
        is_even = sizes.min() > usable.sum() / tuning.FOLDS / 2
        return np.where(usable, by_record if is_even else number, -1)

    @cached_property
    def judged(self) -> list[Runs]:
        """The runs of each fold by which networks are chosen."""
        fewest = tuning.JUDGED_RUNS if self.signals.inputs else tuning.MANY_RUNS
        return [self.held([k], fewest).at_most(tuning.SEARCH_ROWS) for k in range(tuning.FOLDS)]

    def held(self, folds: list[int], fewest: int) -> Runs:
        """Return at least `fewest` runs over the rows of each of those folds."""
        each = [self.signals.runs_over(self.number == k, 1, self.longest, fewest) for k in folds]
        return Runs(self.signals, *np.hstack([[runs.starts, runs.stops] for runs in each]))

    def training(self, fold: int, lead: int, length: int) -> Runs:
        """Return runs of `length` steps over the rows of all the other folds."""
        fewest = max(tuning.FEWEST_RUNS, 0 if self.signals.inputs else tuning.STEPS // length)
        return self.signals.runs_over(self.number != fold, lead, length, fewest)
