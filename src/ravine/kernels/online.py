"""Online learning: one pass that changes the weights after every row.

Each row must wait for the one before, so this avoids every call and every stored gradient.
"""

import numpy as np

from ravine.arrays import Array
from ravine.codes import LINEAR, SQUARED
from ravine.kernels.activations import slope
from ravine.kernels.compiler import Kernel, inlined
from ravine.kernels.layout import TILE, pack, unpack
from ravine.kernels.losses import Totals, score
from ravine.kernels.products import dots, multiply_row
from ravine.kernels.sweeps import flushed
from ravine.kernels.tiles import activate_rows, gather
from ravine.kernels.vectors import Ptr, Record, lanes, load, pointer, splat, store


@Kernel
def online(
    plans: Array,
    layers: Array,
    memory: Array,
    tables: Array,
    row_weights: Array,
    halt: Array,
    rules: Array,
    rates: Array,  # one for each row
    order: Array,  # the rows to take, or empty for all in turn
    weights: Array,
    moments: Array,  # 1 x weights: the velocity
    _: Array,  # the scales that only `sweep` learns
) -> Totals:
    plan, rule, rows, work = plans[0], rules[0], tables[0], pointer(memory)
    head, last = layers[0], layers[len(layers) - 1]
    pack(plan, layers, work, np.int64(0), weights)
    pack(plan, layers, work, plan.first, moments[0])
    loss = squares = residuals = 0.0
    for first in range(0, rows.count, TILE):
        if halt[0]:
            break
        count = min(TILE, rows.count - first)
        shares = gather(plan, layers, work, rows, row_weights, order, first, count)
        for r in range(count):
            inputs, at = work + (head.source + r * head.in_width), r * last.units
            a, b, c = _forward(plan, layers, work, inputs, work + (plan.targets + at), shares[at])
            loss, squares, residuals = loss + a, squares + b, residuals + c
            _learn(plan, layers, work, inputs, rule, rates[first + r])
        rule.steps += count
    unpack(plan, layers, work, np.int64(0), weights, 1.0)
    unpack(plan, layers, work, plan.first, moments[0], 1.0)
    return loss, squares, residuals


@inlined
def _forward(
    plan: Record, layers: Array, work: Ptr, source: Ptr, ideal: Ptr, weight: float
) -> Totals:
    for index in range(len(layers) - 1):
        layer = layers[index]
        values, biases, weights = work + layer.values, work + layer.biases, work + layer.weights
        multiply_row(values, biases, source, weights, layer.width, layer.inputs, layer.span)
        activate_rows(plan.activation, layer, values, np.int64(1))
        source = values
    last = layers[len(layers) - 1]
    outputs, deltas, units = work + last.values, work + last.deltas, last.units
    for k in range(units):
        unit, bias = work + (last.weights + k * last.in_width), work[last.biases + k]
        dots(outputs + k, units, bias, source, last.in_width, unit, np.int64(1), last.in_span)
    if units == 1 and plan.output == LINEAR and plan.loss == SQUARED and ideal[0] == ideal[0]:
        error = ideal[0] - outputs[0]
        store(deltas, weight * error)
        square = np.float64(weight) * error * error
        return 0.5 * square, square, np.float64(weight)
    totals: Totals = score(plan, outputs, deltas, ideal, units, weight)
    return totals


@inlined
def _learn(plan: Record, layers: Array, work: Ptr, inputs: Ptr, rule: Record, rate: float) -> None:
    """From the outputs down: send a layer's deltas back, and only then change its weights."""
    one, activation, momentum = np.int64(1), plan.activation, rule.momentum
    for index in range(len(layers) - 1, -1, -1):
        layer, is_last = layers[index], index == len(layers) - 1
        source = work + layer.source if index else inputs
        deltas, weights, span = work + layer.deltas, work + layer.weights, layer.span
        if index:
            below = work + layers[index - 1].deltas
            if not is_last:
                dots(below, one, work[plan.zeros], weights, layer.width, deltas, layer.inputs, span)
            for j in range(0, layer.in_span, lanes(work)):
                blame = load(weights + j) * deltas[0] if is_last else load(below + j)
                for k in range(1, layer.units if is_last else 0):
                    blame += load(weights + (k * layer.in_width + j)) * deltas[k]
                store(below + j, blame * slope(activation, load(source + j)))
        biases, ones = work + layer.biases, work + plan.ones
        _move(biases, plan.first, span, ones, one, deltas, span, rate, momentum, 0.0)
        a, height, b, width = source, layer.inputs, deltas, layer.width
        if is_last:
            a, height, b, width, span = deltas, layer.units, source, layer.in_width, layer.in_span
        _move(weights, plan.first, width, a, height, b, span, rate, momentum, rule.penalty)


@inlined
def _move(
    weights: Ptr, to_velocity: int, width: int, a: Ptr, height: int, b: Ptr, span: int,
    rate: float, momentum: float, penalty: float,
) -> None:  # fmt: skip
    """Change weights[i][j] by rate·a[i]·b[j], with momentum and the penalty."""
    shrink = splat(weights, rate * penalty)
    for j in range(0, span, lanes(weights)):
        across = load(b + j) * rate
        for i in range(height):
            place = weights + (i * width + j)
            weight = load(place)
            velocity = load(place + to_velocity) * momentum + across * a[i] - weight * shrink
            store(place + to_velocity, flushed(velocity))
            store(place, weight + velocity)
