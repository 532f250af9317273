"""Radial units: each gives exp(-distance) from a row to its centre, in the L1 or the L2 norm.

Centres lie as [axis][unit], so that units fill the lanes of a vector.
"""

import math

import numpy as np
from numpy.typing import DTypeLike

from ravine.arrays import Array
from ravine.codes import MANHATTAN, METRICS
from ravine.kernels import vectors
from ravine.kernels.activations import exp
from ravine.kernels.compiler import Kernel, inlined, inner
from ravine.kernels.layout import padded
from ravine.kernels.products import sum_gaps, sum_squared_gaps
from ravine.kernels.vectors import Ptr, lanes, load, pointer, splat, store, where_less

_BAND, _PANEL = 8, 128  # rows and units that stay in the nearest cache until they are finished


def across(centres: Array, width: int, dtype: DTypeLike) -> Array:
    """(axes + 1) x width: the centres as columns, and then the row of zeros that starts a sum."""
    units, axes = centres.shape
    table = vectors.aligned_zeros((axes + 1) * width, dtype).reshape(-1, width)
    table[:axes, :units] = centres.T
    return table


def distances(rows: Array, centres: Array, metric: str, decayed: bool = False) -> Array:
    """rows x centres, in the rows' precision. With `decayed`, exp(-distance) instead."""
    if rows.shape[1:] != centres.shape[1:]:
        raise ValueError(f"Rows of {rows.shape} do not fit centres of {centres.shape}.")
    dtype, width = rows.dtype.name, padded(len(centres), vectors.lanes_of(rows.dtype))
    out, table = np.empty((len(rows), width), dtype), across(centres, width, dtype)
    _distances[dtype](out, np.require(rows, None, ("C", "W")), table, METRICS[metric], decayed)
    return out[:, : len(centres)]


def pulls(pairs: Array, points: Array, metric: str) -> Array:
    """points x axes: for each point i, the derivative of Σⱼ pairs[i, j] distance(i, j) by it."""
    count, dtype = len(points), points.dtype.name
    if pairs.shape != (count, count):
        raise ValueError(f"Pairs of {pairs.shape} do not fit {count} points.")
    width = padded(count, vectors.lanes_of(dtype))
    wide, out = np.zeros((count, width), dtype), np.empty(points.shape, dtype)
    if metric == "manhattan":
        wide[:, :count] = pairs
    else:
        lengths = distances(points, points, metric)
        np.divide(pairs, lengths, out=wide[:, :count], where=lengths > 0)
    _pulls[dtype](out, wide, across(points, width, dtype), METRICS[metric])
    return out


@inner
def measure(
    out: Ptr, out_row: int, rows: Ptr, rows_row: int, count: int,
    table: Ptr, axes: int, width: int, metric: int, decayed: bool,
) -> None:  # fmt: skip
    """Fill `count` rows of `out` with their distances to the centres, or with exp(-distance)."""
    zero, one = np.int64(0), np.int64(1)
    for left in range(0, width, _PANEL):
        centres, span = table + left, min(_PANEL, width - left)
        zeros = centres + axes * width
        for top in range(0, count, _BAND):
            band, x = out + (top * out_row + left), rows + top * rows_row
            height = min(_BAND, count - top)
            if metric == MANHATTAN:
                sum_gaps(
                    band, out_row, zeros, zero, x, rows_row, one, centres, width, height, axes, span
                )  # fmt: skip
            else:
                sum_squared_gaps(
                    band, out_row, zeros, zero, x, rows_row, one, centres, width, height, axes, span
                )  # fmt: skip
            for r in range(height):
                _finish(band + r * out_row, span, metric, decayed)


@inlined
def _finish(row: Ptr, span: int, metric: int, decayed: bool) -> None:
    for j in range(0, 0 if metric == MANHATTAN else span, lanes(row)):
        store(row + j, vectors.sqrt(load(row + j)))
    if decayed and vectors.is_single(row):
        for j in range(0, span, lanes(row)):
            store(row + j, exp(0.0 - load(row + j)))
    elif decayed:
        for j in range(span):
            row[j] = math.exp(-row[j])


@Kernel
def _distances(out: Array, rows: Array, table: Array, metric: int, decayed: bool) -> None:
    (count, axes), width = rows.shape, out.shape[1]
    measure(
        pointer(out), width, pointer(rows), axes, count,
        pointer(table), axes, width, metric, decayed,
    )  # fmt: skip


@Kernel
def _pulls(out: Array, pairs: Array, table: Array, metric: int) -> None:
    """For L2, the pairs have been divided by their distances."""
    (count, axes), width = out.shape, pairs.shape[1]
    for i in range(count):
        row = pointer(pairs) + i * width
        for axis in range(axes):
            others = pointer(table) + axis * width
            own, pull = splat(row, others[i]), splat(row, 0.0)
            for j in range(0, width, lanes(row)):
                gap = own - load(others + j)
                if metric == MANHATTAN:
                    gap = where_less(gap, 0.0, -1.0, where_less(0.0, gap, 1.0, 0.0))
                pull += gap * load(row + j)
            out[i, axis] = vectors.total(pull)
