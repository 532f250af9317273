"""Sums over chunks of rows: the error, its gradient, and the Gauss-Newton curvature."""

import numpy as np

from ravine.arrays import Array
from ravine.kernels.bins import sum_knots, tabulate
from ravine.kernels.compiler import Kernel, inner
from ravine.kernels.layout import TILE, pack, unpack
from ravine.kernels.losses import seed
from ravine.kernels.products import multiply
from ravine.kernels.tiles import accumulate, backward, clear, forward, gather, refresh
from ravine.kernels.vectors import Ptr, Record, lanes, load, pointer, store

TOTALS = 3  # a row of sums holds the loss, the squared error, the residual count, the gradient


@Kernel
def add_up(
    plans: Array,
    layers: Array,
    memory: Array,  # a row for each row of `weights`
    tables: Array,
    row_weights: Array,
    halt: Array,
    weights: Array,  # 1 x weights; or 2 x weights, where the second gives the residuals
    edges: Array,  # chunks + 1 row numbers
    sums: Array,  # chunks x TOTALS, or chunks x (TOTALS + weights) for the gradient too
    curvatures: Array,  # chunks x weights x padded weights, upper triangles; or empty
    jacobian: Array,  # working memory: (TILE + 1) x padded weights
) -> None:
    """Fill in each chunk's sums, unless the halt is set."""
    plan, rows, work, in_order = plans[0], tables[0], pointer(memory), edges[:0]
    last, other = layers[len(layers) - 1], pointer(memory[len(weights) - 1])
    with_gradient = sums.shape[1] > TOTALS
    for i in range(len(weights)):
        pack(plan, layers, pointer(memory[i]), np.int64(0), weights[i])
        tabulate(plan, layers[0], pointer(memory[i]))
    refresh(layers, work)
    for chunk in range(len(sums)):
        clear(work + plan.gradient, plan.size if with_gradient else 0)
        loss = squares = residuals = 0.0
        for first in range(edges[chunk], edges[chunk + 1], TILE):
            if halt[0]:
                return
            count = min(TILE, edges[chunk + 1] - first)
            a = b = c = 0.0
            for i in range(len(weights)):
                here = pointer(memory[i])
                shares = gather(plan, layers, here, rows, row_weights, in_order, first, count)
                a, b, c = forward(plan, layers, here, shares, count)
            if len(weights) > 1:
                for at in range(last.deltas, last.deltas + count * last.units, lanes(work)):
                    store(work + at, load(other + at))
            loss, squares, residuals = loss + a, squares + b, residuals + c
            if with_gradient:
                backward(plan, layers, work, count)
                accumulate(plan, layers, work, count)
            if len(curvatures):
                fresh = first == edges[chunk]
                _add_curvature(
                    plan, layers, work, shares, count, jacobian, curvatures[chunk], fresh
                )
        if with_gradient:
            sum_knots(plan, layers[0], work)
            unpack(plan, layers, work, plan.gradient, sums[chunk][TOTALS:], -1.0)
        sums[chunk, 0], sums[chunk, 1], sums[chunk, 2] = loss, squares, residuals


@inner
def _add_curvature(
    plan: Record,
    layers: Array,
    work: Ptr,
    shares: Ptr,
    count: int,
    jacobian: Array,
    curvature: Array,
    fresh: bool,
) -> None:
    """Add JᵀJ for one tile, an output at a time, so that memory never holds more of J."""
    last, j, h = layers[len(layers) - 1], pointer(jacobian), pointer(curvature)
    size, stride = curvature.shape
    outputs, deltas, targets = work + last.values, work + last.deltas, work + plan.targets
    step, one = lanes(work), np.int64(1)
    end = (size + step - 1) // step * step
    if fresh:
        clear(h, size * stride)
    for k in range(last.units):
        for r in range(count):
            at = r * last.units
            seed(plan, outputs + at, deltas + at, targets + at, last.units, k, shares[at] + 0.0)
        backward(plan, layers, work, count)
        for r in range(count):
            _jacobian_row(layers, work, r, j + r * stride)
        # Panels four vectors wide, each down to the diagonal, and the ragged one first.
        for right in range(end, 0, -4 * step):
            left = max(right - 4 * step, 0)
            above = h + left
            multiply(
                above, stride, above, stride, j, one, stride,
                j + left, stride, left, count, right - left,
            )  # fmt: skip
            for top in range(left, right, step):
                corner, height = h + (top * stride + top), min(step, size - top)
                multiply(
                    corner, stride, corner, stride, j + top, one, stride,
                    j + top, stride, height, count, right - top,
                )  # fmt: skip


@inner
def _jacobian_row(layers: Array, work: Ptr, r: int, out: Ptr) -> None:
    # A unit's last vector runs on into the next unit's place, which is written afterwards.
    for index in range(len(layers)):
        layer = layers[index]
        inputs, source = layer.inputs, work + (layer.source + r * layer.in_width)
        deltas = work + (layer.deltas + r * layer.width)
        for unit in range(layer.units):
            delta = deltas[unit]
            for i in range(0, inputs, lanes(work)):
                store(out + i, load(source + i) * delta)
            out[inputs] = delta
            out = out + (inputs + 1)
