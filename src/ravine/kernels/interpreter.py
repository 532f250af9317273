"""The kernel that predicts: it runs chains of instructions on tiles of rows, in float64.

Each number that a row holds on its way has a *slot*, in which a tile's rows lie side by side and
fill the lanes of its vectors. So every row meets the same arithmetic, whatever its batch.
`kernels.programs` writes the instructions.
"""

from typing import Any

import numpy as np

from ravine.arrays import Array
from ravine.kernels import vectors
from ravine.kernels.bins import interpolate
from ravine.kernels.compiler import Kernel, inlined
from ravine.kernels.formulas import TOGETHER, apply
from ravine.kernels.intrinsics import I64, Code, nothing, operation
from ravine.kernels.products import BLOCKS, gap, squared_gap, transpose, write_product
from ravine.kernels.vectors import Ptr, absolute, lanes, load, pointer, splat, store, where_less

LANES = vectors.lanes_of(np.float64)
TILE = TOGETHER * LANES  # rows; a batch that fits one vector gets a tile of just that
BLOCK = 8 * TILE  # rows that go through one chain while its weights are in the cache
COLUMNS = -1  # as a source: the rows' values

# An instruction reads `inputs` slots from `source` on, and writes `outputs` from `target` on.
# Its constants start at `numbers`.
INSTRUCTION = np.dtype(
    [(name, "i8") for name in "kind source inputs target outputs numbers option".split()]  # noqa: SIM905
)
(
    FILL,  # with a constant for each output
    PRODUCTS,  # add those of the inputs and outputs x inputs weights
    GAPS,  # the sums of |input - centre|, for outputs x inputs centres
    SQUARED_GAPS,  # likewise
    APPLY,  # function number `option`, in place
    APPLY_TO_ROOTS,  # likewise
    SCALE,  # (input - offset) / scale, with the six terms of each `Elementwise` output
    LOOK_UP,  # in place, in a table of `option` entries
    FINISH,  # times gain, plus shift; or `at_gap`. With the same terms
    LOCATE,  # among `inputs` ramps: the knot at or below the input, and the way to the next
    INTERPOLATE,  # sum what `inputs` such pairs find in knots x outputs
    LEAST,  # keep the least input so far and its place, counting these from `option`
) = range(12)


@Kernel
def run(
    out: Array, values: Array, work: Array,
    instructions: Array, numbers: Array, ends: Array, places: Array, shares: Array, width: int,
) -> None:  # fmt: skip
    """Add each chain's outputs, times its share, to the columns of `out` from its place on.

    A chain's instructions stop at its end, and the last one writes its outputs. `work` holds the
    slots of a block's values, then of its sums, then the tile's own. A slot is `width` rows wide.
    """
    (rows, columns), outputs = values.shape, out.shape[1]
    block = min(BLOCK, rows + -rows % width)
    inputs = pointer(work)
    sums = inputs + block * columns
    slots = sums + block * outputs
    for top in range(0, rows, block):
        count = min(block, rows - top)
        for row in range(count + -count % width):
            given = pointer(values) + (top + min(row, count - 1)) * columns
            cell = inputs + ((row - row % width) * columns + row % width)
            for column in range(columns):
                cell[column * width] = given[column]
        for i in range(0, block * outputs, lanes(sums)):
            store(sums + i, 0.0)
        for n in range(len(ends)):
            first, last = ends[n - 1] if n else 0, instructions[ends[n] - 1]
            for tile in range(0, count, width):
                for step in range(first, ends[n]):
                    _follow(
                        instructions[step], pointer(numbers), inputs + tile * columns, slots, width
                    )
                into = sums + (tile * outputs + places[n] * width)
                result = slots + last.target * width
                for i in range(0, last.outputs * width, lanes(sums)):
                    store(into + i, load(into + i) + shares[n] * load(result + i))
        for row in range(count):
            wanted = pointer(out) + (top + row) * outputs
            cell = sums + ((row - row % width) * outputs + row % width)
            for column in range(outputs):
                wanted[column] = cell[column * width]


@inlined
def _follow(step: vectors.Record, numbers: Ptr, columns: Ptr, slots: Ptr, width: int) -> None:
    kind, own, out = step.kind, numbers + step.numbers, slots + step.target * width
    x = columns if step.source == COLUMNS else slots + step.source * width
    if kind == FILL:
        _fill(out, own, step.outputs, width)
    elif kind <= SQUARED_GAPS:
        _sum_terms(out, kind, numbers, own, x, step.outputs, step.inputs, width)
    elif kind <= APPLY_TO_ROOTS:
        apply(out, step.outputs * width, step.option, kind - APPLY)
    elif kind == SCALE:
        _scale(out, x, own, step.outputs, width)
    elif kind == LOOK_UP:
        for i in range(step.outputs * width):
            out[i] = own[int(out[i]) if 0 <= out[i] < step.option else 0]
    elif kind == FINISH:
        _finish(out, x, own, step.outputs, width)
    elif kind == LEAST:
        _keep_least(out, x, step.inputs, step.option, width)
    elif kind == LOCATE:
        _locate(out, x + step.option * width, own, step.inputs, width)
    else:
        across = out + step.outputs * width  # rows x outputs, in the slots after the target's
        for i in range(0, step.outputs * width, lanes(out)):
            store(across + i, 0.0)
        interpolate(across, own, x, step.inputs, step.outputs, width, width)
        transpose(out, width, across, step.outputs, width, step.outputs)


@inlined
def _fill(out: Ptr, constants: Ptr, count: int, width: int) -> None:
    for j in range(count):
        for i in range(j * width, (j + 1) * width, lanes(out)):
            store(out + i, constants[j])


@inlined
def _scale(out: Ptr, x: Ptr, terms: Ptr, count: int, width: int) -> None:
    for j in range(count):
        source, offset, scale = x + int(terms[6 * j]) * width, terms[6 * j + 1], terms[6 * j + 2]
        for i in range(0, width, lanes(out)):
            moved = load(source + i) - offset
            store(out + (j * width + i), moved if scale == 1 else moved / scale)


@inlined
def _finish(out: Ptr, x: Ptr, terms: Ptr, count: int, width: int) -> None:
    for j in range(count):
        source, result = x + int(terms[6 * j]) * width, out + j * width
        gain, shift, at_gap = terms[6 * j + 3], terms[6 * j + 4], terms[6 * j + 5]
        for i in range(0, width, lanes(out)):
            known = load(result + i) * gain + shift
            store(result + i, where_less(-1.0, absolute(load(source + i)), known, at_gap))


@inlined
def _keep_least(out: Ptr, x: Ptr, count: int, first: int, width: int) -> None:
    for i in range(0, width, lanes(out)):
        least, place, here = load(out + i), load(out + (width + i)), splat(x, first)
        for j in range(count):
            value = load(x + (j * width + i))
            place = where_less(value, least, here, place)
            least = where_less(value, least, value, least)
            here += 1.0
        store(out + i, least)
        store(out + (width + i), place)


@inlined
def _locate(out: Ptr, x: Ptr, ramps: Ptr, count: int, width: int) -> None:
    """`ramps` starts with the knot that stands for a gap. Then each has its foot and its width."""
    for i in range(0, width, lanes(out)):
        value = load(x + i)
        knot, foot, run = splat(x, ramps[0] + 1), splat(x, ramps[1]), splat(x, ramps[2])
        for k in range(1, count):
            start = ramps[2 * k + 1]
            knot = where_less(start, value, ramps[0] + (k + 1), knot)
            foot = where_less(start, value, start, foot)
            run = where_less(start, value, ramps[2 * k + 2], run)
        part = (value - foot) / run
        store(out + i, where_less(-1.0, absolute(value), knot, ramps[0]))
        store(out + (width + i), where_less(0.0, part, where_less(part, 1.0, part, 1.0), 0.0))


@operation(nothing)
def _sum_terms(
    code: Code, out: Any, kind: Any, zeros: Any, a: Any, x: Any, count: Any, steps: Any, width: Any
) -> None:
    """Products are added to `out`, and gaps to a slot of `zeros`."""
    for number, term in (PRODUCTS, Code.fma), (GAPS, gap), (SQUARED_GAPS, squared_gap):
        start = (out, width) if number == PRODUCTS else (zeros, I64(0))
        arguments = out, width, *start, a, steps, I64(1), x, width, count, steps, width
        with code.ir.if_then(code.ir.icmp_signed("==", kind, I64(number))):
            write_product(code, (BLOCKS[0], BLOCKS[-1]), *arguments, term=term)
