"""Exponential smoothing: a level, a damped slope, a cycle, a season and inputs, moved by errors.

Each record has its own states and its own noise, so records of any size share one model.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress, product
from typing import Any

import numpy as np

from ravine import kernels
from ravine.arrays import Floats
from ravine.dynamics.runs import Runs, Signals
from ravine.dynamics.tuning import MEMORY, UPSET
from ravine.halt import Halt
from ravine.limits import MAX_SEASON

_SHORT = 160  # rows; the trend of far fewer may end soon, however likely it is
# In log likelihood: the prices of a season, an unusual one, a smooth one, a fading swing, a cycle.
_PRICES = 2, 4, 2, 0.5, 4.5
_HOPELESS = 3  # what rules out a member
# For each kind of member, the slope's damping, first variance and noise.
_TRENDS: Any = (
    [(1, 0, 0)],
    [(1, 0.1, 0), (1, 0.01, 0), (1, 0.001, 0), (1, 1, 0), (1, 1000, 0)],
    [(0.95, 0.1, 2e-4), (0.9, 0.3, 0.02), (0.85, 1, 0.2), (1, 1, 0.002), (1, 1, 0.05)],
)
_LEVELS = [(share, 0.0, 0) for share in (1e-4, 0.002, 0.02, 0.1, 0.3, 0.6, 1)]
_LEVELS += [(1e-4, 0.6, 0), (1e-4, 0.85, 0), (1e-4, 0.95, 0), (0.1, 0.6, 0)]
_CYCLES = np.array([0.8, 0.9, 0.97])  # the damping of a cycle, which unlike a season may slip
_KINDS = (1e-4, 1), (0.1, 1), (1e-4, -1)  # of cycle: rough, on a level that wanders, and smooth
_SEASONS = [(0.3, 0), (3, 0), (30, 0), (1000, 0), (1, 0.03), (10, 0.03), (10, 0.2), (100, 0.6)]
_BONDS = 4, 1, 0.1  # by how much the correlation of its rows falls over a whole season
_EFFECTS = 0.01, 1, 1e4
_ECHOES = (0, 0), (1, 0), (3, 0), (6, 0), (1, 0.5), (1, 0.8), (3, 0.4), (3, 0.7), (3, 0.9)
_MOST_ECHOES = 30


@dataclass(frozen=True)
class Smoother:
    """The settings of one filter of one output. Variances count in units of a record's noise."""

    output: int
    zero: float | None = None  # if it smooths logarithms, the scaled output that stands for 0
    period: int = 1  # of the season
    level: tuple[float, float, float] = (0.1, 0, 0)  # its share of the noise, and the rest's pole
    trend: tuple[float, float, float] = (1, 0.1, 0)  # the slope's damping, first variance and noise
    season: tuple[float, float] = (30, 0)  # the first variance of each of its rows, and their noise
    effect: float = 1  # the first variance of each input's effect
    echo: tuple[int, float] = (0, 0)  # how many follow an input, and what each keeps in a row
    bond: float = 0  # the first correlation of neighbouring rows of the season

    def __post_init__(self) -> None:
        if not (1 <= self.period <= MAX_SEASON and 0 <= self.echo[0] < 10):
            raise ValueError("a smoother has an impossible season or echo")

    def rows(self, outputs: Floats, inputs: Floats) -> Floats:
        """Return its own output and the inputs, as the kernel takes them."""
        own = outputs[:, self.output]
        if self.zero is not None:
            own = np.log(np.where(own > self.zero, own - self.zero, np.nan))
        return np.column_stack([own, inputs])

    def follow(self, rows: Floats, state: Any = None, phase: int = 0) -> tuple[Floats, Floats]:
        """Return each row's prediction and its variance, and the state, which changes in place."""
        if state is None:
            first = [1e6, self.trend[1], 1, 1, *[self.season[0]] * self.period]
            first += [self.effect] * (rows.shape[1] - 1) * (1 + self.echo[0])
            state = np.eye(len(first) + 3, len(first)) * first
            places, season = np.arange(self.period), slice(4, 4 + self.period)
            bonds = self.bond ** np.minimum(places, self.period - places)
            state[season, season] = self.season[0] * bonds[places[:, None] - places]
        out, smooth = np.empty((len(rows), 2)), kernels.smoothing.smooth[np.float64]
        settings = np.array(self.level + self.trend + self.season + self.echo, float)
        smooth(rows, phase, settings, state, out)
        return out, state

    def forecast(self, runs: Runs) -> Floats:
        """Return runs x steps x 2 of the same, each run from the rows of its record before it."""
        signals, outs, state, done = runs.signals, [], None, 0
        rows = self.rows(signals.measured, signals.values[:, signals.outputs :])
        blank = np.column_stack([np.full(len(rows), np.nan), rows[:, 1:]])
        for start, ahead in zip(runs.starts, runs.rows, strict=True):
            earliest = max(signals.origins[start], start - MEMORY)
            if earliest >= done:
                state, done = None, earliest
            state, done = self.follow(rows[done:start], state, done)[1], start
            outs.append(self.follow(blank[ahead], state.copy(), start)[0])
        return np.array(outs)


def median_of(smoothers: Sequence[Smoother], outs: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Return the smoothers' median for each output, and its standard error."""
    means, variances = np.moveaxis(np.array(list(outs)), -1, 0)
    for place, smoother in enumerate(smoothers):
        if smoother.zero is not None:
            size = np.exp(np.minimum(means[place], 30))
            means[place], variances[place] = smoother.zero + size, variances[place] * size**2
    owners = np.array([smoother.output for smoother in smoothers])
    groups = [owners == output for output in np.unique(owners)]
    medians = np.array([np.median(means[own], axis=0) for own in groups])
    squares = variances + (means - medians[owners]) ** 2
    errors = np.sqrt([np.median(squares[own], axis=0) for own in groups])
    return np.moveaxis(medians, 0, -1), np.moveaxis(errors, 0, -1)


def fit_smoothers(
    signals: Signals, output: int, zero: float, usual: Sequence[int], season: int | None, halt: Halt
) -> list[Smoother]:
    """Return one output's likeliest smoother with each kind of trend. A halt ends the tuning.

    Those of its logarithm follow, if it stays above `zero`, which is its scaled value of 0.
    """
    starts, sizes = np.unique(signals.origins, return_counts=True)
    longest = np.argsort(-sizes)[: max(1, int(MEMORY / np.median(sizes)))]
    records = [slice(max(a, b - MEMORY), b) for a, b in np.c_[starts, starts + sizes][longest]]
    zeros = [None, zero] if np.nanmin(signals.measured[:, output]) > zero else [None]
    inputs = signals.values[:, signals.outputs :]
    tables = {each: Smoother(output, each).rows(signals.measured, inputs) for each in zeros}

    @cache
    def cost(smoother: Smoother) -> float:
        """Return minus the log likelihood, with the price of its extra parts."""
        parts = smoother.period > 1, smoother.period not in (1, *usual), smoother.bond
        total = sum(compress(_PRICES, parts + smoother.level[1:]))
        for rows in (tables[smoother.zero][record] for record in records):
            count, squares, _, logs = smoother.follow(rows)[1][-1, :4]
            total += ((count - 1) * np.log(squares / max(count - 1, 1) + 1e-14) + logs) / 2
            if smoother.zero is not None:  # the density of the values, and not of their logarithms
                total += np.nansum(rows[1:, 0])
        return float(total)

    def tuned(best: Smoother, *choices: tuple[str, Sequence[Any]]) -> Smoother:
        for name, values in choices:
            if not halt:
                best = min((replace(best, **{name: value}) for value in values), key=cost)
        return best

    def missed(smoother: Smoother, steps: int) -> float:
        """Return the mean error of a forecast of the longest record's last steps."""
        rows = tables[smoother.zero][records[0]].copy()
        truth, rows[-steps:, 0] = rows[-steps:, 0].copy(), np.nan
        return float(np.nanmean(abs(smoother.follow(rows)[0][-steps:, 0] - truth)))

    periods, cycles = _rhythms(signals.values[records[0], output], usual, bool(signals.inputs))
    levels, forms = ("level", _LEVELS + cycles), []
    plain = tuned(Smoother(output, zeros[-1]), levels)
    for n in periods if season is None else [max(season, 1)]:
        bonds = "bond", [0, *(1 - fall / n for fall in _BONDS if fall < n)]
        quick = ("level", [*_LEVELS[1::2], plain.level]), bonds, ("season", _SEASONS[:4])
        forms.append(tuned(replace(plain, period=n), *quick) if n > 1 else plain)
    best = min(forms, key=cost)
    # A week of hours takes long to learn. So it may be less likely than a day, yet forecast better.
    for form in (each for each in forms if each.period >= 7 * best.period > 7):
        best = form if missed(form, form.period) < (1 - UPSET) * missed(best, form.period) else best
    echoes: Any = [each for each in _ECHOES if each[0] * signals.inputs <= _MOST_ECHOES]
    best = tuned(best, ("echo", echoes), levels, ("season", _SEASONS), ("effect", _EFFECTS))
    kinds = product(zeros, _TRENDS)
    members = [tuned(replace(best, zero=each), ("trend", trends), levels) for each, trends in kinds]
    enough = min(map(cost, members)) + max(_HOPELESS, (_SHORT / sizes.max()) ** 3)
    return [each for each in members if cost(each) < enough]


def _rhythms(series: Floats, usual: Sequence[int], is_driven: bool) -> tuple[list[int], list[Any]]:
    """Return the seasons to try, and the levels whose cycle is that of the strongest wave."""
    longest = min(168 if is_driven else MAX_SEASON, len(series) // 3)
    trend = np.vander(np.linspace(-1, 1, len(series)), 4)
    series = series - trend @ np.linalg.lstsq(trend, series)[0]
    size = 64 * len(series)  # padding tells neighbouring periods apart
    wave = size / max(int(abs(np.fft.rfft(series, size)).argmax()), 1)
    repeats = np.correlate(np.diff(series), np.diff(series), "full")[len(series) :][: longest - 1]
    found = [n for n in (round(wave), *(2 + np.argsort(-repeats)[:2]).tolist()) if n <= longest]
    weeks = [7 * n for n in found if n % 24 == 0]  # these may be the rows of a day
    found += [n for n in (*usual, *weeks) if n <= min(len(series) / 2, MAX_SEASON)]
    turns = (_CYCLES * np.exp(2j * np.pi / wave)).tolist() if 3 < wave < len(series) / 3 else []
    cycles = [(share, turn.real, way * turn.imag) for share, way in _KINDS for turn in turns]
    return sorted({1, *found}), cycles
