"""One pass over the rows that changes the weights after every batch."""

import math

import numpy as np

from ravine.arrays import Array
from ravine.kernels import vectors
from ravine.kernels.bins import sum_knots, tabulate
from ravine.kernels.compiler import Kernel, inlined, inner
from ravine.kernels.layout import TILE, pack, unpack
from ravine.kernels.tiles import accumulate, backward, forward, gather, refresh
from ravine.kernels.vectors import Ptr, Record, Vec, lanes, load, sqrt, store, total, where_less

# `adam` is 0 for descent with momentum. `penalty` is one row's share of the L2 penalty.
RULE = np.dtype(
    [(name, "i8") for name in ("adam", "batch", "steps")]
    + [(name, "f8") for name in ("momentum", "memory", "epsilon", "decay", "penalty")]
    + [(name, "f8") for name in ("scale_rate", "scale_decay")]  # per unit of the rate
)
AVERAGE_EVERY = 4  # steps; the weights of successive ones hardly differ
AVERAGE_POWER = 8  # step t counts about as t to this power, so the average lags by a tenth
LEAST_SCALE = 0.02  # from which an input can still come back


@Kernel
def sweep(
    plans: Array,
    layers: Array,
    memory: Array,
    tables: Array,
    row_weights: Array,
    halt: Array,
    rules: Array,
    rates: Array,  # one for each batch
    order: Array,  # the rows to take, or empty for all in turn
    weights: Array,
    moments: Array,  # as in `SweepState`
    scales: Array,
) -> tuple[float, float, float]:
    plan, rule, rows, work = plans[0], rules[0], tables[0], vectors.pointer(memory)
    averaged, last_averaged = len(moments) > 2, rule.steps
    home, places = plan.average * averaged, (plan.first, plan.second, np.int64(0))
    pack(plan, layers, work, home, weights)
    for i in range(len(moments)):
        pack(plan, layers, work, places[i], moments[i])
    loss = squares = residuals = 0.0
    for batch in range(len(rates)):
        start = batch * rule.batch
        end = min(start + rule.batch, rows.count)
        refresh(layers, work)
        tabulate(plan, layers[0], work)
        for first in range(start, end, TILE):
            if halt[0]:
                break
            count = min(TILE, end - first)
            plan.step = rule.steps * 65536 + (first - start) // TILE
            shares = gather(plan, layers, work, rows, row_weights, order, first, count)
            a, b, c = forward(plan, layers, work, shares, count)
            loss, squares, residuals = loss + a, squares + b, residuals + c
            backward(plan, layers, work, count)
            accumulate(plan, layers, work, count)
        if halt[0]:
            break
        rule.steps += 1
        sum_knots(plan, layers[0], work)
        if rule.adam:
            _adam_step(plan, layers[0], work, rule, scales, rates[batch], end - start)
        else:
            _descend(plan, work, rule, rates[batch], end - start)
        if plan.low:
            _clip(plan, work)
        if averaged and (rule.steps % AVERAGE_EVERY == 0 or end == rows.count):
            _average(plan, work, rule.steps - last_averaged, rule.steps)
            last_averaged = rule.steps
    unpack(plan, layers, work, home, weights, 1.0)
    for i in range(len(moments)):
        unpack(plan, layers, work, places[i], moments[i], 1.0)
    return loss, squares, residuals


@inlined
def flushed(value: Vec) -> Vec:
    # An idle weight's averages decay into denormals, which are slow on many CPUs.
    return where_less(vectors.absolute(value), 1e-30, 0.0, value)


@inner
def _descend(plan: Record, work: Ptr, rule: Record, rate: float, count: int) -> None:
    """Apply the accumulated gradient with momentum, and clear it."""
    gradient, penalised, first = work + plan.gradient, work + plan.penalised, work + plan.first
    momentum, penalty = rule.momentum, rule.penalty * count
    for i in range(0, plan.size, lanes(work)):
        downhill = load(gradient + i) - load(work + i) * load(penalised + i) * penalty
        velocity = flushed(load(first + i) * momentum + downhill * rate)
        store(first + i, velocity)
        store(work + i, load(work + i) + velocity)
        store(gradient + i, 0.0)


@inner
def _adam_step(
    plan: Record, head: Record, work: Ptr, rule: Record, scales: Array, rate: float, count: int
) -> None:
    """Apply the accumulated gradient by Adam's rule, and clear it.

    A scaled input's weights hold its scale multiplied in. So they move by the scale times Adam's
    step, and grow or shrink with it. A run of bins has one scale.
    """
    root = math.sqrt(1.0 - math.pow(rule.memory, float(rule.steps)))
    pace = rate * root / (1.0 - math.pow(rule.momentum, float(rule.steps)))
    epsilon, decay, start = rule.epsilon * root, rule.decay * rate, np.int64(0)
    for column in range(head.inputs + plan.runs if rule.scale_rate else 0):
        links = 1 if column < head.inputs else int(work[plan.lengths + column - head.inputs])
        end, own = start + links * head.width, scales[column]
        along = vectors.splat(work, 0.0)
        for i in range(start, end, lanes(work)):
            along += load(work + i) * load(work + (plan.gradient + i))
        old = 1.0 + own[0]
        slope = -total(along) / (count * old)
        own[1] = own[1] * rule.momentum + slope * (1.0 - rule.momentum)
        own[2] = own[2] * rule.memory + slope * slope * (1.0 - rule.memory)
        step = pace * own[1] / (math.sqrt(own[2]) + epsilon) + rate * rule.scale_decay * old
        new = max(old - rule.scale_rate * step, LEAST_SCALE)
        own[0] = new - 1.0
        _adam_run(plan, work, rule, start, end, pace * new, decay + 1.0 - new / old, epsilon, count)
        start = end
    _adam_run(plan, work, rule, start, plan.size, pace, decay, epsilon, count)


@inlined
def _adam_run(
    plan: Record, work: Ptr, rule: Record, start: int, end: int,
    pace: float, decay: float, epsilon: float, count: int,
) -> None:  # fmt: skip
    gradient, penalised = work + plan.gradient, work + plan.penalised
    first, second = work + plan.first, work + plan.second
    momentum, memory, penalty = rule.momentum, rule.memory, rule.penalty * count
    for i in range(start, end, lanes(work)):
        weight = load(work + i)
        shrinkable = weight * load(penalised + i)
        slope = (shrinkable * penalty - load(gradient + i)) * (1.0 / count)
        mean = flushed(load(first + i) * momentum + slope * (1.0 - momentum))
        square = flushed(load(second + i) * memory + slope * slope * (1.0 - memory))
        store(first + i, mean)
        store(second + i, square)
        store(work + i, weight - shrinkable * decay - mean * pace / (sqrt(square) + epsilon))
        store(gradient + i, 0.0)


@inner
def _clip(plan: Record, work: Ptr) -> None:
    """Bring the weights back within their bounds."""
    for i in range(0, plan.size, lanes(work)):
        low, high = load(work + (plan.low + i)), load(work + (plan.high + i))
        weight = where_less(load(work + i), low, low, load(work + i))
        store(work + i, where_less(high, weight, high, weight))


@inlined
def _average(plan: Record, work: Ptr, new_steps: int, steps: int) -> None:
    """Move the average towards the weights, by the share of the new steps (Shamir and Zhang)."""
    share = 1.0 - math.pow(1.0 - new_steps / steps, AVERAGE_POWER + 1.0)
    average = work + plan.average
    for i in range(0, plan.size, lanes(work)):
        store(average + i, load(average + i) * (1.0 - share) + load(work + i) * share)
