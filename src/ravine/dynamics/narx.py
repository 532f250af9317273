"""A network that gives each output from earlier outputs and inputs (NARX), and its free runs.

Its signals are rows x channels, each scaled to a standard deviation of 1, with the outputs first.
A hidden state is one more output, which is never measured. Its channel lies before the inputs'.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ravine import kernels
from ravine.arrays import Floats, Ints
from ravine.dynamics.tuning import WARM_UP
from ravine.errors import check_parts
from ravine.primitives import Dense, Elementwise, Primitive

LIMIT = 1024.0  # standard deviations from the mean, where an unstable run is stopped


@dataclass(frozen=True, eq=False)
class Narx:
    """A linear map of the lagged values, plus a layer of tanh units, which may be empty."""

    lags: Ints  # of each tap; the taps on outputs come first
    channels: Ints  # of each tap
    units: Floats  # (tanh units + outputs) x (taps + 1); the linear map and the biases come last
    top: Floats  # outputs x tanh units
    states: int = 0  # how many of the outputs are hidden; the first of them mirror the others

    def __post_init__(self) -> None:
        parts = self.lags, self.channels, self.units, self.top
        taps, (outputs, hidden) = len(self.lags), self.top.shape
        shapes = [(taps,), (taps,), (hidden + outputs, taps + 1), (outputs, hidden)]
        check_parts("a network", [each.shape for each in parts] == shapes, self.states >= 0)
        check_parts("a network", [each.dtype for each in parts] == [np.int64] * 2 + [float] * 2)
        if self.channels.min() < 0 or (self.lags < (self.channels < outputs)).any():
            raise ValueError("a network looks ahead in time")

    @property
    def outputs(self) -> int:
        return len(self.top)

    @property
    def seen(self) -> int:
        """The number of outputs that can be measured."""
        return self.outputs - self.states

    @property
    def hidden(self) -> int:
        return int(self.top.shape[1])

    @cached_property
    def reach(self) -> int:
        """The longest lag."""
        return int(self.lags.max())

    @property
    def lead(self) -> int:
        """The rows that come before a free run."""
        return self.reach + (WARM_UP if self.states else 0)

    @property
    def steps(self) -> list[Primitive]:
        """The steps from the lagged values to the next outputs."""
        functions = ["tanh"] * self.hidden + ["linear"] * self.outputs
        return [
            Dense(self.units[:, :-1], self.units[:, -1]),
            Elementwise(functions, np.arange(len(functions))),
            Dense(np.hstack([self.top, np.eye(self.outputs)]), np.zeros(self.outputs)),
            Elementwise("clip", np.arange(self.outputs), scale=LIMIT, gain=LIMIT),
        ]

    def run(self, runs: Floats, exact: bool = False) -> Floats:
        """Return runs x steps x channels with the states, and each output that is NaN filled in."""
        return from_tiles(self.fill(to_tiles(self.with_states(runs)), exact), len(runs))

    def with_states(self, runs: Floats) -> Floats:
        """Add the states' channels. The mirrors start at the outputs, and the others at 0."""
        outputs, inputs = np.dsplit(runs, [self.seen])
        states = np.full((*runs.shape[:2], self.states), np.nan)
        states[:, : self.reach] = outputs[:, : self.reach] @ np.eye(self.seen, self.states)
        return np.dstack([outputs, states, inputs])

    def fill(self, tiles: Floats, exact: bool = False) -> Floats:
        """Run over a copy of the tiles. Unless `exact`, tanh is right to eight digits only."""
        tiles = tiles.copy()
        kernels.recurrent.run[np.float64](tiles, *self.laid_out(tiles), LIMIT, exact)
        return tiles

    def laid_out(self, tiles: Floats) -> tuple[int, Ints, Floats, Floats, Floats]:
        """Return the first step, each tap's offset within a tile, the weights and work space."""
        _, _, channels, lanes = tiles.shape
        taps = (self.lags * channels - self.channels) * lanes
        work = kernels.vectors.aligned_zeros((len(taps) + 1 + 2 * len(self.units)) * lanes, float)
        return self.reach, taps, np.ascontiguousarray(self.units), self.top.copy(), work


def side_by_side(networks: list[Narx], lags: Ints, channels: Ints) -> Narx:
    """Return one network with those taps that does the work of one for each output."""
    count, (outputs, hidden), states = len(networks), networks[0].top.shape, networks[0].states
    units = np.zeros(((hidden + outputs) * count, len(lags) + 1))
    top = np.zeros((outputs * count, hidden * count))
    for k, network in enumerate(networks):  # their channels and their units take turns
        is_own = np.append((channels % count == k) | (channels >= count * outputs), True)
        units[k::count, is_own], top[k::count, k::count] = network.units, network.top
    return Narx(lags, channels, units, top, count * states)


def to_tiles(runs: Floats) -> Floats:
    """Lay out runs x steps x channels with a run in each lane of a vector."""
    lanes = kernels.vectors.lanes_of(float)
    padded = np.pad(runs, [(0, -len(runs) % lanes), (0, 0), (0, 0)])
    return np.ascontiguousarray(np.moveaxis(padded.reshape(-1, lanes, *runs.shape[1:]), 1, -1))


def from_tiles(tiles: Floats, runs: int) -> Floats:
    return np.moveaxis(tiles, -1, 1).reshape(-1, *tiles.shape[1:3])[:runs]
