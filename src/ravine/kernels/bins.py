"""The first layer's work for binned inputs, at a cost for each row that is not one for each bin.

A run of B inputs holds the ramps gain * (2 clip(p - j, 0, 1) - 1), j = 0 .. B - 1, of one
position p. Their weighted sum is linear in p between whole numbers, so it is read from a table
of B + 1 rows. Going back, deltas are added up at those knots, and summed into the ramps' gradient
once for each batch.
"""

from itertools import chain
from typing import Any

from numba.core import cgutils

from ravine.kernels.compiler import REGISTERS, inner
from ravine.kernels.intrinsics import I64, Code, nothing, operation
from ravine.kernels.layout import TILE
from ravine.kernels.products import strides
from ravine.kernels.vectors import Ptr, Record, lanes, load, splat, store


@inner
def tabulate(plan: Record, head: Record, work: Ptr) -> None:
    """Bring the table of every run's weighted sums, at each knot, up to date."""
    width = head.width
    weights, table = work + (head.weights + head.inputs * width), work + plan.table
    for run in range(plan.runs):
        length = int(work[plan.lengths + run]) * width
        for j in range(0, width, lanes(work)):
            level = splat(work, 0.0)
            for at in range(j, length, width):
                level = level - load(weights + at)
            store(table + j, level * plan.gain)
        for at in range(0, length, lanes(work)):
            store(table + (at + width), load(table + at) + load(weights + at) * (2 * plan.gain))
        weights, table = weights + length, table + (length + width)


@inner
def add_to_sums(plan: Record, head: Record, work: Ptr, count: int) -> None:
    """Find each row's knots, which are kept for the way back, and add what the table has there."""
    found, first, stride = work + plan.found, 0, head.in_width
    for run in range(plan.runs):
        bins, positions = int(work[plan.lengths + run]), work + (head.source + head.inputs + run)
        for row in range(count):
            position = min(max(positions[row * stride], 0.0), bins)
            number = min(int(position), bins - 1)
            found[row], found[TILE + row] = first + number, position - number
        found, first = found + 2 * TILE, first + bins + 1
    table, sums = work + plan.table, work + head.values
    interpolate(sums, table, work + plan.found, plan.runs, head.width, TILE, count)


@operation(nothing)
def interpolate(
    code: Code, out: Any, table: Any, x: Any, runs: Any, units: Any, width: Any, rows: Any
) -> None:
    """Add to each row of `out` what lies between two rows of the table. Both are `units` wide.

    `x` is runs x 2 x `width`: each row's knot, and how far beyond it the row lies.
    """
    build, done, height = code.ir, I64(0), min(REGISTERS // 8, code.lanes)

    def add_run(sums: list[Any], found: Any, band: Any) -> None:
        below = code.at(band, build.mul(build.fptosi(build.load(found), I64), units))
        part = code.spread(build.load(code.at(found, width)))
        for share, knot in (
            (build.fsub(code.vector(1.0), part), below),
            (part, code.at(below, units)),
        ):
            for j, total in enumerate(sums):
                entry = code.load(code.at(knot, j * code.lanes))
                build.store(code.fma(share, entry, build.load(total)), total)

    for count in 4, 2, 1:
        bands, done = strides(build, done, units, count * code.lanes)
        with (
            bands as (first, _),
            cgutils.for_range_slice(build, I64(0), rows, I64(height)) as (top, _),
        ):
            corner = code.at(code.at(out, first), build.mul(top, units))
            lines = (code.at(corner, units, i) for i in range(height))
            places = [[code.at(line, j * code.lanes) for j in range(count)] for line in lines]
            sums = [[cgutils.alloca_once_value(build, code.load(p)) for p in row] for row in places]
            with cgutils.for_range(build, runs) as each:
                found = code.at(code.at(x, top), build.mul(each.index, width), 2)
                for i, row in enumerate(sums):
                    add_run(row, code.at(found, i), code.at(table, first))
            for place, total in zip(chain(*places), chain(*sums), strict=True):
                code.store(place, build.load(total))


@inner
def add_to_knots(plan: Record, head: Record, work: Ptr, count: int) -> None:
    """Add each row's deltas to its two knots, in a second table of the same shape."""
    width, found, knots = head.width, work + plan.found, work + plan.knots
    for _ in range(plan.runs):
        deltas = work + head.deltas
        for row in range(count):
            below, part = knots + int(found[row]) * width, splat(work, found[TILE + row])
            for j in range(0, width, lanes(work)):
                delta = load(deltas + j)
                store(below + j, load(below + j) + delta - delta * part)
                store(below + (width + j), load(below + (width + j)) + delta * part)
            deltas = deltas + width
        found = found + 2 * TILE


@inner
def sum_knots(plan: Record, head: Record, work: Ptr) -> None:
    """A ramp is +gain at the knots above it and -gain at the rest. The bias has all the deltas."""
    width, knots, twice = head.width, work + plan.knots, splat(work, 2 * plan.gain)
    ramps = work + (plan.gradient + head.weights + head.inputs * width)
    for run in range(plan.runs):
        length = int(work[plan.lengths + run]) * width
        for j in range(0, width, lanes(work)):
            running = load(work + (plan.gradient + head.biases + j)) * -plan.gain
            for at in range(length - width + j, -1, -width):
                running = running + load(knots + (at + width)) * twice
                store(ramps + at, running)
                store(knots + (at + width), 0.0)
        ramps, knots = ramps + length, knots + (length + width)
