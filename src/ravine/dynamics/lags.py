"""Which earlier values a network sees, and how dead times and seasons are found."""

from dataclasses import dataclass

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.dynamics.runs import Signals

_LONGEST_DELAY, _LONGEST_SEASON, _MOST_ROWS = 150, 750, 6000
_WAVE = 0.5  # of the variance; the slowest swing of a random walk seldom has so much
_CLEAR = 20  # what an input must gain beyond its price, for its dead time to be believed


@dataclass(frozen=True)
class Lags:
    """The last values of each output, and of each input from its delay on."""

    outputs: int
    inputs: int
    delays: tuple[int, ...]  # for each input channel; with 0, an input acts within its own row
    integrating: bool = False  # it sees only the outputs' changes, and gives their next change
    season: int = 0  # in rows
    seasons: int = 0  # how many earlier ones it averages

    @property
    def past(self) -> int:
        """The measured rows from which a run starts."""
        return self.outputs + self.season * self.seasons

    @property
    def reach(self) -> int:
        return max([self.past, *(delay + self.inputs - 1 for delay in self.delays)])

    def taps(self, outputs: int) -> tuple[Ints, Ints]:
        """The lag and the channel of each value."""
        each = [np.arange(1, self.past + 1)] * outputs
        each += [delay + np.arange(self.inputs) for delay in self.delays]
        return np.concatenate(each), np.repeat(np.arange(len(each)), list(map(len, each)))

    def features(self, outputs: int) -> Floats:
        """taps x features: the mixtures of those values that are given weights."""
        from scipy.linalg import block_diag  # only a fit needs SciPy

        lag, season = np.arange(1, self.past + 1), self.season
        own = [lag == each for each in range(1, self.outputs + 1)]
        if season:  # the usual values at this point of the season, and the level then and now
            earlier = season * np.arange(1, self.seasons + 1)
            own += [np.isin(lag, earlier + shift) for shift in range(-1, self.outputs + 1)]
            own += [lag == season, lag <= season, lag <= earlier[-1]]
        means = np.array([each / each.sum() for each in own]).reshape(len(own), len(lag)).T
        mixtures = np.diff(means, axis=1) if self.integrating else means
        inputs = np.eye(self.inputs * len(self.delays))
        return np.asarray(block_diag(*[mixtures] * outputs, inputs))


def find_delays(signals: Signals, longest: int) -> tuple[int, ...]:
    """For each input, how many of its latest values a long linear model can do without."""
    longest = min(longest, _LONGEST_DELAY, min(len(signals), _MOST_ROWS) // (6 * signals.inputs))
    rows = np.flatnonzero(signals.complete & (signals.age >= longest))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    memory = min(10, longest)
    taps = Lags(memory, longest, (0,) * signals.inputs).taps(signals.outputs)
    if longest < 4 or len(rows) < 2 * len(taps[0]):
        return (0,) * signals.inputs
    table = np.column_stack([np.ones(len(rows)), signals.lagged(rows, *taps), signals.values[rows]])
    table = table[:, : 1 + len(taps[0]) + signals.outputs]
    gram = table.T @ table + 1e-9 * len(rows) * np.eye(table.shape[1])
    delays, targets = [], np.arange(-signals.outputs, 0)
    for channel in range(signals.outputs, signals.outputs + signals.inputs):
        own = np.append(False, taps[1] == channel)
        # With this input's latest values last, the factor shows what each adds to all before it.
        order = np.concatenate([np.flatnonzero(~own), np.flatnonzero(own)[::-1], targets])
        factor = np.linalg.cholesky(gram[np.ix_(order, order)])[targets]
        noise = (factor[:, targets] ** 2).sum(axis=1) / (len(rows) - len(own))
        gains = (factor[:, len(own) - longest : len(own)] ** 2).T[::-1] @ (1 / noise)
        # Dropping a value saves its price, which chance seldom reaches, and loses its gain.
        saved = np.append(0, np.cumsum(4 * signals.outputs - gains))
        delay = int(saved.argmax())
        delays.append(max(delay - 1, 0) if saved[delay] - saved[-1] > _CLEAR else 0)
    return tuple(delays)


def find_seasons(series: Floats) -> list[int]:
    """Periods with which rows x outputs may repeat, about a smooth trend."""
    series = series[-4 * _MOST_ROWS :]
    periods = np.arange(1, min(_LONGEST_SEASON, len(series) // 3) + 1)
    if len(periods) < 2:
        return []
    trend = np.vander(np.linspace(-1, 1, len(series)), 4)
    series = series - trend @ np.linalg.lstsq(trend, series)[0]
    found = {_pattern(series, periods), _wave(series)}
    return sorted(period for period in found if 1 < period <= periods[-1])


def _wave(series: Floats) -> int:
    """The period of a sine that has much of the variance, or 0. It finds a long, smooth season."""
    size = 64 * len(series)  # padding tells neighbouring periods apart
    power = (np.abs(np.fft.rfft(series, size, axis=0)) ** 2).sum(axis=1)
    is_strong = 2 * power.max() > _WAVE * len(series) * (series**2).sum()
    return round(size / max(int(power.argmax()), 1)) if is_strong else 0


def _pattern(series: Floats, periods: Ints) -> int:
    """The period for which a mean at each point adds the most likelihood beyond its price, or 0."""
    misfits = np.array([[_misfit(each, period) for period in periods] for each in series.T])
    gains = ((len(series) - periods) * (misfits[:, :1] - misfits) - 2 * periods - 4).sum(axis=0)
    return int(periods[gains.argmax()]) if gains.max() > 0 else 0


def _misfit(values: Floats, period: int) -> float:
    """The log of the squares that those means and the row before leave unexplained.

    Without the row before, any slow wander would pass for a season.
    """
    phases = np.arange(len(values) - 1) % period
    now, before = (
        each - (np.bincount(phases, each) / np.bincount(phases))[phases]
        for each in (values[1:], values[:-1])
    )
    floor = 1e-9 * len(values)
    return float(np.log(now @ now - (now @ before) ** 2 / (before @ before + floor) + floor))
