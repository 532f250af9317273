"""Matrix products and transposes, blocked so that their sums stay in registers.

Strides count numbers, not bytes. A `width` is always a whole number of vectors.
"""

from functools import partial
from itertools import product
from typing import Any

from numba.core import cgutils

from ravine.kernels.compiler import REGISTERS, inlined, inner
from ravine.kernels.intrinsics import I64, Code, Vector, nothing, operation
from ravine.kernels.vectors import Ptr, lanes, load, scatter, splat, total

# (vectors, heights) of the sums held at once, widest first. Each leaves registers for a row of B.
_WIDEST = [(4, (4, 1))] if REGISTERS == 32 else []
BLOCKS = (*_WIDEST, (2, (REGISTERS // 4, 1)), (1, (8, 1)))
_ROW_BLOCKS = (8, (1,)), (4, (1,)), (2, (1,)), (1, (1,))


@inner
def multiply(
    c: Ptr, c_row: int,
    start: Ptr, start_row: int,
    a: Ptr, a_row: int, a_step: int,
    b: Ptr, b_row: int,
    rows: int, steps: int, width: int,
) -> None:  # fmt: skip
    """C = start + A B, where A is rows x steps and B is steps x width.

    A has two strides, so it may be read transposed. `start` is C itself to accumulate, or one
    row with stride 0 for biases.
    """
    _multiply(c, c_row, start, start_row, a, a_row, a_step, b, b_row, rows, steps, width)


@operation(nothing)
def _multiply(code: Code, *arguments: Any) -> None:
    write_product(code, BLOCKS, *arguments)


@operation(nothing)
def multiply_row(
    code: Code, c: Any, start: Any, a: Any, b: Any, b_row: Any, steps: Any, width: Any
) -> None:
    """c = start + a B for one row, with no call in between."""
    zero, one = I64(0), I64(1)
    arguments = c, zero, start, zero, a, zero, one, b, b_row, one, steps, width
    write_product(code, _ROW_BLOCKS, *arguments)


def gap(code: Code, a: Any, b: Any, rest: Any) -> Any:
    return code.ir.fadd(code.absolute(code.ir.fsub(a, b)), rest)


def squared_gap(code: Code, a: Any, b: Any, rest: Any) -> Any:
    difference = code.ir.fsub(a, b)
    return code.fma(difference, difference, rest)


@operation(nothing)
def sum_gaps(code: Code, *arguments: Any) -> None:
    """`multiply`, with |a - b| in place of each product."""
    write_product(code, BLOCKS, *arguments, term=gap)


@operation(nothing)
def sum_squared_gaps(code: Code, *arguments: Any) -> None:
    """`multiply`, with (a - b)² in place of each product."""
    write_product(code, BLOCKS, *arguments, term=squared_gap)


def write_product(code: Code, blocks: Any, *arguments: Any, term: Any = Code.fma) -> None:
    """The instructions of `multiply`. No sum's order depends on the shapes."""
    c, c_row, start, start_row, a, a_row, a_step, b, b_row, rows, steps, width = arguments
    build = code.ir
    corner = partial(_entry, code)

    def add_step(sums: Any, row: Any, column: Any, step: Any) -> None:
        left, right = corner(a, a_row, row, build.mul(step, a_step)), corner(b, b_row, step, column)
        across = [code.load(code.at(right, j * code.lanes)) for j in range(len(sums[0]))]
        for i, line in enumerate(sums):
            factor = code.spread(build.load(code.at(left, a_row, i)))
            for cell, vector in zip(line, across, strict=True):
                build.store(term(code, factor, vector, build.load(cell)), cell)

    def block(row: Any, column: Any, height: int, vectors: int) -> None:
        cell = partial(cgutils.alloca_once_value, build, code.zero)
        sums = [[cell() for _ in range(vectors)] for _ in range(height)]
        source, target = corner(start, start_row, row, column), corner(c, c_row, row, column)
        with cgutils.for_range(build, steps) as loop:
            add_step(sums, row, column, loop.index)
        for i, j in product(range(height), range(vectors)):
            value = code.load(code.at(code.at(source, start_row, i), j * code.lanes))
            value = build.fadd(value, build.load(sums[i][j]))
            code.store(code.at(code.at(target, c_row, i), j * code.lanes), value)

    done_columns = I64(0)
    for vectors, heights in blocks:
        columns, done_columns = strides(build, done_columns, width, vectors * code.lanes)
        with columns as (column, _):
            done_rows = I64(0)
            for height in heights:
                bands, done_rows = strides(build, done_rows, rows, height)
                with bands as (row, _):
                    block(row, column, height, vectors)


def _entry(code: Code, matrix: Any, stride: Any, row: Any, column: Any) -> Any:
    """The address of one entry of a matrix."""
    return code.at(matrix, code.ir.add(code.ir.mul(row, stride), column))


def strides(build: Any, first: Any, limit: Any, size: int) -> tuple[Any, Any]:
    """A loop over whole steps of `size`, and where it ends."""
    end = build.sub(limit, build.urem(build.sub(limit, first), I64(size)))
    return cgutils.for_range_slice(build, first, end, I64(size)), end


@inlined
def dots(
    out: Ptr, out_row: int, start: float, a: Ptr, a_row: int, b: Ptr, rows: int, width: int
) -> None:
    """out[i] = start + (row i of A) . b, for products too narrow to fill a vector."""
    whole = rows - rows % lanes(a)
    for i in range(0, whole, lanes(a)):
        scatter(out + i * out_row, out_row, start + _side_by_side(a + i * a_row, a_row, b, width))
    for i in range(whole, rows):
        sums = splat(a, 0.0)
        for j in range(0, width, lanes(a)):
            sums += load(a + (i * a_row + j)) * load(b + j)
        out[i * out_row] = start + total(sums)


@operation(Vector)
def _side_by_side(code: Code, a: Any, a_row: Any, b: Any, width: Any) -> Any:
    """A vector of dot products: of each of the next rows of A with b."""
    build, n = code.ir, code.lanes
    cells = [cgutils.alloca_once_value(build, code.zero) for _ in range(n)]
    with strides(build, I64(0), width, n)[0] as (j, _):
        right = code.load(code.at(b, j))
        for i, cell in enumerate(cells):
            left = code.load(code.at(code.at(a, a_row, i), j))
            build.store(code.fma(left, right, build.load(cell)), cell)
    # Each round adds the halves of every row's lanes, and packs two vectors' rows into one.
    sums, half = [build.load(cell) for cell in cells], n // 2
    while half:
        low = [k for k in range(2 * n) if not k & half]
        high = [k + half for k in low]
        pairs = zip(sums[::2], sums[1::2], strict=True)
        sums = [build.fadd(code.shuffle(*p, low), code.shuffle(*p, high)) for p in pairs]
        half //= 2
    return sums[0]


@inner
def transpose(out: Ptr, out_row: int, a: Ptr, a_row: int, height: int, width: int) -> None:
    """out = the transpose of A. Both `height` and `width` are whole numbers of vectors."""
    for i in range(0, height, lanes(a)):
        for j in range(0, width, lanes(a)):
            _transpose_square(out + (j * out_row + i), out_row, a + (i * a_row + j), a_row)


@operation(nothing)
def _transpose_square(code: Code, out: Any, out_row: Any, a: Any, a_row: Any) -> None:
    # Interleaving row i with row i + n/2, log2(n) times over, transposes n rows.
    n, half = code.lanes, code.lanes // 2
    zips = [[first + k // 2 + k % 2 * n for k in range(n)] for first in (0, half)]
    rows = [code.load(code.at(a, a_row, i)) for i in range(n)]
    for _ in range(half.bit_length()):
        rows = [code.shuffle(rows[i], rows[i + half], picks) for i in range(half) for picks in zips]
    for i, row in enumerate(rows):
        code.store(code.at(out, out_row, i), row)
