"""Free runs of a network that is fed its own past outputs, and their derivatives.

Each lane of a vector is one run, in float64. `signals` is tiles x steps x channels x lanes, and its
first channels are the outputs. `taps` says how many numbers before a step each lagged value lies,
those of the outputs first. `units` has a row for each tanh unit and then one for each output's
linear part, with the bias last. `top` is outputs x tanh units, and `work` is
(taps + 1 + 2 units) x lanes.
"""

import math

from ravine.arrays import Array
from ravine.codes import TANH
from ravine.kernels.activations import activate, tanh
from ravine.kernels.compiler import Kernel, inlined
from ravine.kernels.products import multiply
from ravine.kernels.vectors import Ptr, lanes, load, pointer, store, where_less


@Kernel
def run(
    signals: Array, first: int, taps: Array, units: Array, top: Array, work: Array,
    limit: float, exact: bool,
) -> None:  # fmt: skip
    """From step `first` on, fill in each output that is NaN. It stays within ±`limit`."""
    lagged, (outputs, hidden) = pointer(work), top.shape
    n = lanes(lagged)
    values = lagged + (len(taps) + 1) * n
    for tile in range(len(signals)):
        for step in range(first, signals.shape[1]):
            now = pointer(signals[tile, step])
            _layer(now, taps, units, hidden, exact, lagged, values)
            for output in range(outputs):
                y = load(values + (hidden + output) * n)
                for unit in range(hidden):
                    y += load(values + unit * n) * top[output, unit]
                y = where_less(y, limit, where_less(-limit, y, y, -limit), limit)
                known = load(now + output * n)
                store(now + output * n, where_less(known, math.inf, known, y))


@Kernel
def pull_back(
    signals: Array, first: int, taps: Array, units: Array, top: Array, work: Array, fed_back: int,
    given: Array,  # the runs before they were filled in; no weight moves a measured output
    errors: Array,  # shaped as `signals`; each step's are passed on to the steps before it
    gradient: Array,  # (numbers in `units` and `top`) x lanes
) -> None:  # fmt: skip
    """Add the gradient of finished runs, by backpropagation through time."""
    lagged, (outputs, hidden), width = pointer(work), top.shape, len(taps) + 1
    n = lanes(lagged)
    values = lagged + width * n
    deltas, by_top = values + len(units) * n, pointer(gradient) + units.size * n
    for tile in range(len(signals)):
        for step in range(signals.shape[1] - 1, first - 1, -1):
            now = pointer(errors[tile, step])
            _layer(pointer(signals[tile, step]), taps, units, hidden, False, lagged, values)
            for output in range(outputs):
                known = load(pointer(given[tile, step, output]))
                store(now + output * n, where_less(known, math.inf, 0.0, load(now + output * n)))
                store(deltas + (hidden + output) * n, load(now + output * n))
            for unit in range(hidden):
                value = load(values + unit * n)
                blame = value * 0.0
                for output in range(outputs):
                    error, cell = load(now + output * n), by_top + (output * hidden + unit) * n
                    blame += error * top[output, unit]
                    store(cell, load(cell) + error * value)
                store(deltas + unit * n, blame * (1.0 - value * value))
            for unit in range(len(units)):
                delta, row = load(deltas + unit * n), pointer(gradient) + unit * width * n
                for i in range(0, width * n, n):
                    store(row + i, load(row + i) + delta * load(lagged + i))
            for tap in range(fed_back):
                earlier = now + -taps[tap]
                blame = load(earlier)
                for unit in range(len(units)):
                    blame += load(deltas + unit * n) * units[unit, tap]
                store(earlier, blame)


@inlined
def _layer(
    now: Ptr, taps: Array, units: Array, hidden: int, exact: bool, lagged: Ptr, values: Ptr
) -> None:
    n, width = lanes(now), len(taps) + 1
    for tap in range(len(taps)):
        store(lagged + tap * n, load(now + -taps[tap]))
    store(lagged + len(taps) * n, 1.0)
    for unit in range(len(units)):
        store(values + unit * n, 0.0)
    one = width - len(taps)  # not a literal, for which `multiply` would be compiled anew
    multiply(values, n, values, n, pointer(units), width, one, lagged, n, len(units), width, n)
    if exact:
        activate(TANH, values, hidden * n)
    else:
        for unit in range(hidden):
            store(values + unit * n, tanh(load(values + unit * n)))


@Kernel
def carry(
    jacobian: Array,  # runs x steps x outputs x weights, padded to whole vectors
    feedback: Array,  # runs x steps x outputs x taps: the slope along each lagged output
    lags: Array,
    channels: Array,
) -> None:
    """Add to each step's own derivatives those that reach it through earlier outputs."""
    runs, steps, outputs, width = jacobian.shape
    for each in range(runs):
        for step in range(steps):
            for output in range(outputs):
                row = pointer(jacobian[each, step, output])
                for tap in range(len(lags)):
                    if lags[tap] <= step:
                        earlier = pointer(jacobian[each, step - lags[tap], channels[tap]])
                        slope = feedback[each, step, output, tap]
                        for i in range(0, width, lanes(row)):
                            store(row + i, load(row + i) + load(earlier + i) * slope)
