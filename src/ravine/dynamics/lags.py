"""Which earlier values a network sees, and which of them a fit tries."""

from dataclasses import dataclass, replace

import numpy as np

from ravine.arrays import Ints
from ravine.dynamics import tuning
from ravine.dynamics.runs import Signals
from ravine.dynamics.settings import DynamicSettings
from ravine.limits import MAX_LAG, MAX_NORMAL_WEIGHTS
from ravine.text import count

_LONGEST_DELAY, _MOST_ROWS = 150, 6000
_CLEAR = 20  # what an input must gain beyond its price, for its dead time to be believed


@dataclass(frozen=True)
class Lags:
    """The values that a network sees: the last of each output, and of each input after a delay."""

    outputs: int
    inputs: int
    delays: tuple[int, ...]  # for each input channel; with 0, an input acts within its own row
    integrating: bool = False  # it sees only the outputs' changes, and gives their next change
    season: int = 0  # in rows
    seasons: int = 0  # how many earlier ones a network of format 2 averages
    smoothing: bool = False  # the model is no network, but exponential smoothing
    states: int = 0  # hidden ones, which it sees in place of the outputs

    @property
    def past(self) -> int:
        """The number of measured rows from which a run starts."""
        if self.smoothing:
            return max(4, 3 * self.season // 2)
        return self.outputs + self.season * self.seasons + (tuning.WARM_UP if self.states else 0)

    @property
    def reach(self) -> int:
        """The number of rows before a run that it draws on."""
        earliest = max(self.delays, default=0) + self.inputs - 1
        return max(self.past, earliest + (tuning.WARM_UP if self.states else 0))

    def taps(self, outputs: int) -> tuple[Ints, Ints]:
        """Return the lag and the channel of each tap, which is one value that is seen."""
        each = [1 + np.arange(self.outputs + self.season * self.seasons)] * (outputs + self.states)
        each += [delay + np.arange(self.inputs) for delay in self.delays]
        return np.concatenate(each), np.repeat(np.arange(len(each)), list(map(len, each)))

    def count(self, outputs: int) -> int:
        """Count the features that are given weights, with a constant."""
        own = (self.states or self.outputs * outputs) - self.integrating * outputs
        return own + self.inputs * len(self.delays) + 1


def lag_grid(signals: Signals, settings: DynamicSettings) -> list[list[Lags]]:
    """Return a sequence of ever more lags for each form of network that the records allow."""
    length = 2 * int(np.median(signals.age[signals.complete])) + 1  # of a usual record
    choices = [(settings.delay or 0,) * signals.inputs]
    if signals.inputs and settings.delay is None:
        found = find_delays(signals, length // 3)
        choices += [found] if max(found) > 1 else []
    if settings.states:
        grids = (state_grid(signals.outputs, each, settings.states) for each in choices)
        return [form for each in grids for form in each]
    room, grid = min(length // 8, len(signals) // 16), []
    orders = [each for each in tuning.LAG_ORDERS if max(each[0], each[1] - 1) <= max(room, 1)]
    orders = [settings.lags] if settings.lags else orders
    for delays in choices:
        plain = [Lags(own, inputs if delays else 0, delays) for own, inputs in orders]
        grid += [plain, [replace(each, integrating=True) for each in plain if each.outputs]]
    return list(filter(None, grid))


def state_grid(outputs: int, delays: tuple[int, ...], states: int = 0) -> list[list[Lags]]:
    """Return a sequence of ever more hidden states, or of just so many, for each form."""
    sizes = [states] if states else [order * outputs for order in tuning.STATE_ORDERS]
    plain = [Lags(1, 1 if delays else 0, delays, states=size) for size in sizes]
    summing = [replace(each, integrating=True) for each in plain if each.states >= 2 * outputs]
    return [plain, summing] if summing else [plain]


def shortfall(signals: Signals, lags: Lags, hidden: int) -> str:
    """Return why the first lags of all, which are the user's or the fewest, cannot be used."""
    if not (lags.inputs if signals.inputs else lags.outputs):
        return "The model needs at least one lag of its inputs, or with none of its outputs."
    if 0 < lags.states < signals.outputs:
        return f"There must be a hidden state for each of the {signals.outputs} outputs."
    features, equations = lags.count(signals.outputs), lags.states or signals.outputs
    if lags.reach > MAX_LAG or (features + 1) * (hidden + equations) > MAX_NORMAL_WEIGHTS:
        return (
            f"A dynamic model looks back at most {MAX_LAG:,} rows, and has at most "
            f"{MAX_NORMAL_WEIGHTS:,} weights. Use fewer lags, states, inputs or units."
        )
    usable = np.count_nonzero(signals.complete & (signals.age >= lags.reach))
    needed = max(tuning.FEWEST_ROWS, 3 * features)
    if usable < needed:
        return (
            f"The record is too short. Lags that reach back {count(lags.reach, 'row')} leave "
            f"{usable:,} to learn from, and {needed:,} are needed."
        )
    return ""


def find_delays(signals: Signals, longest: int) -> tuple[int, ...]:
    """Return each input's dead time: the latest values that a long linear model can do without."""
    longest = min(longest, _LONGEST_DELAY, min(len(signals), _MOST_ROWS) // (6 * signals.inputs))
    rows = np.flatnonzero(signals.complete & (signals.age >= longest))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    lag, channel = Lags(min(10, longest), longest, (0,) * signals.inputs).taps(signals.outputs)
    if longest < 4 or len(rows) < 2 * len(lag):
        return (0,) * signals.inputs
    lagged = signals.values[rows[:, None] - lag, channel]
    table = np.column_stack([lagged, signals.measured[rows]])
    gram = np.cov(table.T) + 1e-9 * np.eye(table.shape[1])
    delays, targets = [], np.arange(-signals.outputs, 0)
    for is_own in channel == signals.outputs + np.arange(signals.inputs)[:, None]:
        # With this input's latest values last, the factor shows what each adds to all before it.
        order = [*np.flatnonzero(~is_own), *np.flatnonzero(is_own)[::-1], *targets]
        squares = np.linalg.cholesky(gram[np.ix_(order, order)])[targets] ** 2
        noise = squares[:, targets].sum(axis=1) / (len(rows) - len(lag))
        gains = squares.T[len(lag) - 1 :: -1][:longest] @ (1 / noise)
        # Dropping a value saves its price, which chance seldom reaches, and loses its gain.
        saved = np.append(0, np.cumsum(4 * signals.outputs - gains))
        delays.append(max(int(saved.argmax()) - 1, 0) if saved.max() - saved[-1] > _CLEAR else 0)
    return tuple(delays)
