"""The networks that training starts from: linear ones, and wider copies of trained ones."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from ravine.arrays import Bools, Floats
from ravine.dynamics import tuning
from ravine.dynamics.lags import Lags
from ravine.dynamics.narx import Narx
from ravine.dynamics.runs import Signals
from ravine.dynamics.training import Coordinates


def linear_start(signals: Signals, rows: Bools, lags: Lags) -> Coordinates:
    """Return the least-squares linear map for one step ahead."""
    values, outputs = signals.values, signals.outputs
    chosen = np.flatnonzero(rows & signals.complete & (signals.age >= lags.reach))
    (lag, channel), own = lags.taps(outputs), np.eye(lags.outputs)
    own = np.diff(own) if lags.integrating else own  # the mixtures of taps that are given weights
    mixtures = block_diag(*[own] * outputs, np.eye(lags.inputs * signals.inputs))
    chosen = chosen[:: len(chosen) * len(mixtures) // tuning.START_CELLS + 1]
    lagged = np.column_stack([values[chosen[:, None] - lag, channel], np.ones(len(chosen))])
    whitening, stds = _whitening(lagged[:, :-1], mixtures)
    units = np.zeros((outputs, lagged.shape[1]))
    if lags.integrating:  # each output starts from its own last value
        units[:, :-1] = (lag == 1) & (channel == np.arange(outputs)[:, None])
    residuals = values[chosen, :outputs] - lagged @ units.T
    units += (whitening @ np.linalg.lstsq(lagged @ whitening, residuals)[0]).T
    scale = (values[chosen, :outputs] - lagged @ units.T).std(axis=0) * tuning.GAIN + 1e-9
    network = Narx(lag, channel, units, np.zeros((outputs, 0)))
    return Coordinates(network, whitening, np.diag(scale), stds)


def _whitening(lagged: Floats, mixtures: Floats) -> tuple[Floats, Floats]:
    """Return the matrix of `Coordinates`, and the standard deviations that it leaves."""
    features = lagged @ mixtures
    sizes = np.where(features.std(axis=0) > 1e-12, features.std(axis=0), np.inf)
    centred = (features - features.mean(axis=0)) / sizes / np.sqrt(len(features))
    _, stds, axes = np.linalg.svd(np.linalg.qr(centred, "r"), full_matrices=False)
    kept = stds > tuning.LEAST_STD
    matrix = mixtures / sizes @ axes[kept].T / stds[kept] ** tuning.WHITENING
    whitening = np.pad(matrix, (0, 1))
    whitening[-1] = np.append(-lagged.mean(axis=0) @ matrix, 1)
    return whitening, stds[kept] ** (1 - tuning.WHITENING)


def chain_start(signals: Signals, lags: Lags) -> Coordinates:
    """Return hidden states that each lag behind the next, in small steps.

    The first mirror the outputs, and in an integrator only add up the second. The difference
    between an output and its mirror is the last row's error, which is 0 in a free run. Feeding
    it back starts a run, looks a few steps ahead and crosses a gap.
    """
    outputs, states, (lag, channel) = signals.outputs, lags.states, lags.taps(signals.outputs)
    step, gain = _pace(signals.values[:, :outputs])
    # Each of these has a row for each of its values, which picks that from the taps.
    taps = np.eye(len(lag) + 1)
    measured, state, inputs, constant = np.split(taps, [outputs, outputs + states, -1])
    errors, sums = measured - state[:outputs], outputs if lags.integrating else 0
    rates = np.eye(states, k=outputs) - np.diag(np.arange(states) >= sums)
    gains = np.sqrt(2 * gain) * np.eye(states, outputs)
    gains += gain / step * np.eye(states, outputs, -outputs)
    mirrored = np.vstack([np.eye(outputs, states), np.eye(states)])
    units = mirrored @ (state + step * rates @ state + gains @ errors)
    network = Narx(lag, channel, units, np.zeros((outputs + states, 0)), states)
    features = np.vstack([state[sums:], inputs, errors, constant])
    effects = min(tuning.GAIN * step, 1) * mirrored[:, sums:]
    # A controller ties a force to the speed, and units that saw both would mix them up.
    forces = tuple(range(states - sums, states - sums + len(inputs))) if lags.integrating else ()
    return Coordinates(network, features.T, effects, np.ones(len(features) - 1), forces)


def _pace(outputs: Floats) -> tuple[float, float]:
    """Return how far the outputs move in a row, and the gain that tracks them through their noise.

    The first is 1 over the rows in which they move a standard deviation. The second is the β of
    an α-β filter, which is about their acceleration over their noise (Kalata, 1984).
    """
    spans = np.unique(np.geomspace(1, len(outputs) // 4, 40).astype(int))
    moved = np.array([np.mean((outputs[span:] - outputs[:-span]) ** 2) for span in spans])
    step = 1 / (1 + spans[np.argmax(moved >= min(1, moved.max() / 2))])
    noise = np.diff(outputs, 2, axis=0).std() + 1e-12
    return step, float(np.clip(tuning.TRACKING * step**2 / noise, *tuning.FEEDBACK))


def enlarged(start: Coordinates, hidden: int, random: np.random.Generator) -> Coordinates:
    """Return a network of `hidden` units that behaves as `start`: the new units weigh 0."""
    earlier, stds, added = start.origin, start.stds, hidden - start.origin.hidden
    sizes = np.append(np.ones(len(stds)) / np.linalg.norm(stds), 1)  # the bias is last
    sizes[list(start.unseen)] = 0
    drawn = random.normal(0, tuning.INITIAL_STD, (added, len(sizes))) * sizes
    units = np.vstack([drawn @ start.whitening.T, earlier.units])
    top = np.pad(earlier.top, [(0, 0), (added, 0)])
    return replace(start, origin=replace(earlier, units=units, top=top))
