"""One tile of rows through a network: forward, the loss, and back.

`work` is the block of memory that `layout` describes. Deltas point downhill, as in the delta
rule, so the accumulated "gradient" is minus the loss's.
"""

import numpy as np

from ravine.arrays import Array
from ravine.codes import LINEAR, LOGISTIC
from ravine.kernels.activations import activate, slope
from ravine.kernels.bins import add_to_knots, add_to_sums
from ravine.kernels.compiler import inlined, inner
from ravine.kernels.layout import MASKS
from ravine.kernels.losses import Totals, score, score_linear
from ravine.kernels.products import dots, multiply, transpose
from ravine.kernels.radial import measure
from ravine.kernels.vectors import Ptr, Record, fetch, lanes, load, store


@inner
def _copy(
    out: Ptr, width: int, address: int, itemsize: int, columns: int,
    order: Array, first: int, count: int,
) -> None:  # fmt: skip
    if width == columns and not len(order):  # the rows are one run of numbers, at both ends
        address, first = address + first * columns * itemsize, 0
        count, columns = 1, count * columns
    for r in range(count):
        at = (order[first + r] if len(order) else first + r) * columns
        for j in range(0, columns, lanes(out)):
            store(out + (r * width + j), fetch(out, address, itemsize, at + j, columns - j))


@inner
def gather(
    plan: Record, layers: Array, work: Ptr, rows: Record, weights: Array,
    order: Array, first: int, count: int,
) -> Ptr:  # fmt: skip
    """Copy rows into the tile: those from `first` on, in `order` unless it is empty.

    Returns the weight of each residual.
    """
    head, units = layers[0], layers[len(layers) - 1].units
    inputs, targets = work + head.source, work + plan.targets
    columns = head.inputs + plan.runs
    if plan.metric:  # the first layer's inputs are the values of radial units
        points, axes = work + plan.points, plan.axes
        _copy(points, axes, rows.inputs, rows.input_bytes, axes, order, first, count)
        measure(
            inputs, head.in_width, points, axes, count,
            work + plan.centres, axes, head.in_span, plan.metric, axes > 0,
        )  # fmt: skip
    else:
        _copy(inputs, head.in_width, rows.inputs, rows.input_bytes, columns, order, first, count)
    _copy(targets, units, rows.targets, rows.target_bytes, units, order, first, count)
    if not len(weights):
        return work + plan.ones
    shares = work + plan.shares
    for r in range(count):
        for k in range(0, units, lanes(work)):
            store(shares + (r * units + k), weights[order[first + r] if len(order) else first + r])
    return shares


@inlined
def activate_rows(activation: int, layer: Record, values: Ptr, count: int) -> None:
    activate(activation, values, count * layer.width)
    if activation == LOGISTIC:  # it alone would turn the padding into live units
        for r in range(count):
            for j in range(layer.units, layer.width):
                values[r * layer.width + j] = 0.0


@inlined
def _mask(plan: Record, work: Ptr, layer: int, row: int) -> Ptr:
    """The dropout mask of one row at one layer: the same on the way forward and back."""
    mixed = np.uint64((plan.step * 64 + layer) * 64 + row) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return work + (plan.masks + np.int64(mixed >> np.uint64(40)) % MASKS)


@inner
def forward(plan: Record, layers: Array, work: Ptr, shares: Ptr, count: int) -> Totals:
    """Compute every unit's value, the output deltas and the tile's error."""
    for index in range(len(layers) - 1):
        layer = layers[index]
        values, width = work + layer.values, layer.width
        multiply(
            values, width, work + layer.biases, np.int64(0),
            work + layer.source, layer.in_width, np.int64(1),
            work + layer.weights, width, count, layer.inputs, layer.span,
        )  # fmt: skip
        if plan.runs and index == 0:
            add_to_sums(plan, layer, work, count)
        activate_rows(plan.activation, layer, values, count)
        if plan.dropout > 0:
            for r in range(count):
                row, mask = values + r * width, _mask(plan, work, index, r)
                for j in range(0, layer.span, lanes(work)):
                    store(row + j, load(row + j) * load(mask + j))
    last = layers[len(layers) - 1]
    outputs, deltas, targets = work + last.values, work + last.deltas, work + plan.targets
    source, units = work + last.source, last.units
    for k in range(units):
        unit, bias = work + (last.weights + k * last.in_width), work[last.biases + k]
        dots(outputs + k, units, bias, source, last.in_width, unit, count, last.in_span)
    if plan.output == LINEAR:
        totals: Totals = score_linear(plan, outputs, deltas, targets, shares, count * units)
        return totals
    loss = squares = residuals = 0.0
    for r in range(count):
        at = r * units
        a, b, c = score(plan, outputs + at, deltas + at, targets + at, units, shares[at])
        loss, squares, residuals = loss + a, squares + b, residuals + c
    return loss, squares, residuals


@inner
def backward(plan: Record, layers: Array, work: Ptr, count: int) -> None:
    """Send the output deltas back, through the transposed weights that `refresh` keeps."""
    activation = plan.activation
    for index in range(len(layers) - 1, 0, -1):
        layer, below = layers[index], layers[index - 1]
        above, deltas, values = work + layer.deltas, work + below.deltas, work + below.values
        width, span = below.width, below.span
        by_unit = work + (layer.weights if index == len(layers) - 1 else layer.transposed)
        multiply(
            deltas, width, work + plan.zeros, np.int64(0), above, layer.width, np.int64(1),
            by_unit, width, count, layer.units, span,
        )  # fmt: skip
        if plan.dropout > 0:
            kept = 1.0 - plan.dropout
            for r in range(count):
                mask = _mask(plan, work, index - 1, r)
                for j in range(0, span, lanes(work)):
                    at = r * width + j
                    factor = load(mask + j) * slope(activation, load(values + at) * kept)
                    store(deltas + at, load(deltas + at) * factor)
        else:
            for at in range(0, count * width, lanes(work)):
                store(deltas + at, load(deltas + at) * slope(activation, load(values + at)))


@inner
def accumulate(plan: Record, layers: Array, work: Ptr, count: int) -> None:
    """Add each delta times each input, over the tile's rows, to the gradient."""
    gradient, one = work + plan.gradient, np.int64(1)
    for index in range(len(layers)):
        layer = layers[index]
        sums, biases = gradient + layer.weights, gradient + layer.biases
        a, a_width, height = work + layer.source, layer.in_width, layer.inputs
        b, width, span = work + layer.deltas, layer.width, layer.span
        # The output biases' padding picks up the next rows' deltas. Nothing reads it.
        _add_rows(biases, b, width, count, span)
        if index == len(layers) - 1:
            a, a_width, height, b, width, span = b, width, layer.units, a, a_width, layer.in_span
        multiply(sums, width, sums, width, a, one, a_width, b, width, height, count, span)
    if plan.runs:
        add_to_knots(plan, layers[0], work, count)


@inlined
def _add_rows(sums: Ptr, rows: Ptr, width: int, count: int, span: int) -> None:
    for j in range(0, span, lanes(sums)):
        total = load(sums + j) + load(rows + j) * (count % 2)
        for at in range(j + count % 2 * width, count * width, 2 * width):  # pairs halve the wait
            total += load(rows + at) + load(rows + (at + width))
        store(sums + j, total)


@inner
def refresh(layers: Array, work: Ptr) -> None:
    """Bring the transposed weights up to date."""
    for index in range(1, len(layers) - 1):
        layer = layers[index]
        out, weights = work + layer.transposed, work + layer.weights
        transpose(out, layer.in_width, weights, layer.width, layer.in_span, layer.span)


@inlined
def clear(values: Ptr, count: int) -> None:
    for i in range(0, count, lanes(values)):
        store(values + i, 0.0)
