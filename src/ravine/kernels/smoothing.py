"""Exponential smoothing as a Kalman filter, whose gains start high and then settle.

The states are a level, its slope, two for a swing that fades and may turn in a cycle, one for each
row of the season, and one for the effect of each input and of each of its echoes, which lag ever
further behind it. Variances count in units of the record's noise, which is found on the way.
"""

import math

from ravine.arrays import Array
from ravine.kernels.compiler import Kernel, inlined

_FAR = 25  # the squared standard deviations from which an error is an outlier


@Kernel
def smooth(
    rows: Array,  # steps x (1 + inputs); the first column is the output, or NaN
    phase: int,  # of the first step
    settings: Array,  # a smoother's level, trend, season and echo
    state: Array,  # (states + 3) x states: their covariance and means, work space, and totals
    out: Array,  # steps x 2: the prediction, and its variance in the output's units
) -> None:
    """Predict each step from those before it, and feed back the error wherever there is one."""
    size, share = state.shape[1], settings[0]
    swing = 3 if settings[2] < 0 else 2  # a cycle that turns backwards is the smooth kind
    mean, link, totals = state[size], state[size + 1], state[size + 2]
    inputs, kept = rows.shape[1] - 1, settings[9]
    row = totals[4 : 4 + inputs * (1 + int(settings[8]))]  # the inputs, and then their echoes
    for step in range(len(rows)):
        now, season = rows[step], 4 + (phase + step) % (size - len(row) - 4)
        for i in range(len(row) - 1, -1, -1):
            row[i] = now[1 + i] if i < inputs else kept * row[i] + (1 - kept) * row[i - inputs]
        for i in range(size):
            _move(state[:, i], settings)
        for i in range(size + 1):  # the last is the means
            _move(state[i], settings)
        for i, noise in (0, share), (1, settings[5]), (swing, 1 - share), (season, settings[7]):
            state[i, i] += noise
        for i in range(size):
            link[i] = _seen(state[i], row, season)
        predicted, variance = _seen(mean, row, season), _seen(link, row, season)
        count, squares, was_far = totals[0], totals[1], totals[2] > 1
        out[step, 0], out[step, 1] = predicted, variance * squares / max(count - 1, 1)
        error = now[0] - predicted
        if math.isnan(error):
            continue
        if count == 0:  # the level starts at the first value
            mean[0], error = error, 0.0
        excess = error**2 / (_FAR * out[step, 1]) if count > size + 2 and squares > 1e-12 else 0.0
        if excess > 1 and was_far:  # one outlier is passed over, and a second moves the level
            state[0, 0] += variance * (excess - 1)
            link[0] += variance * (excess - 1)
        variance *= max(excess, 1.0)
        totals[0], totals[1], totals[2] = count + 1, squares + error**2 / variance, excess
        totals[3] += math.log(variance)
        for i in range(size):
            gain = link[i] / variance
            mean[i] += gain * error
            for j in range(size):
                state[i, j] -= gain * link[j]


@inlined
def _move(x: Array, settings: Array) -> None:
    x[0], x[1] = x[0] + x[1], x[1] * settings[3]
    x[2], x[3] = settings[1] * x[2] + settings[2] * x[3], settings[1] * x[3] - settings[2] * x[2]


@inlined
def _seen(states: Array, row: Array, season: int) -> float:
    """Return the sum of the level, the swing, this row of the season and the inputs' effects."""
    total: float = states[0] + states[2] + states[season]
    for i in range(len(row)):
        total += states[len(states) - len(row) + i] * row[i]
    return total
