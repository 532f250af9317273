"""The operations on pointers and CPU vectors that kernels are written in.

`load(p)` reads one register's worth of numbers from a pointer. Vectors add, subtract, multiply
and divide with each other and with plain numbers. LLVM chooses the instructions for the CPU.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import DTypeLike

from ravine.kernels.compiler import VECTOR_BYTES
from ravine.kernels.intrinsics import I32, I64, Code, Pointer, Vector, nothing, operation

Ptr = Any  # a `Pointer`, in the annotations of kernels
Vec = Any  # a `Vector`
Record = Any  # one element of a structured array


def lanes_of(dtype: DTypeLike) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def aligned_zeros(size: int, dtype: DTypeLike) -> np.ndarray[Any, Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + 16, dtype)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size]


@operation(Pointer)
def pointer(code: Code, array: Any) -> Any:
    """The start of an array."""
    return array


@operation(lambda _: types.int64)
def lanes(code: Code, like: Any) -> Any:
    """How many numbers of this precision fill a vector: a constant."""
    return I64(code.lanes)


@operation(lambda _: types.boolean)
def is_single(code: Code, like: Any) -> Any:
    return ir.IntType(1)(code.dtype.bitwidth == 32)


@operation(Vector)
def load(code: Code, source: Any) -> Any:
    return code.load(source)


@operation(nothing, numbers=True)
def store(code: Code, destination: Any, value: Any) -> None:
    code.store(destination, value)


@operation(nothing)
def scatter(code: Code, destination: Any, stride: Any, value: Any) -> None:
    for lane in range(code.lanes):
        code.ir.store(code.ir.extract_element(value, I32(lane)), code.at(destination, stride, lane))


@operation(Vector, numbers=True)
def splat(code: Code, like: Any, number: Any) -> Any:
    """A number in every lane, in the precision of `like`."""
    return number


@operation(Vector, numbers=True)
def where_less(code: Code, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if a < b else otherwise`. A NaN in `a` or `b` gives `otherwise`."""
    return code.ir.select(code.ir.fcmp_ordered("<", a, b), then, otherwise)


@operation(Vector)
def sqrt(code: Code, value: Any) -> Any:
    return code.call(f"llvm.sqrt.v{code.lanes}f{code.dtype.bitwidth}", code.vector, value)


@operation(Vector)
def absolute(code: Code, value: Any) -> Any:
    return code.absolute(value)


@operation(Vector)
def as_exponent(code: Code, value: Any) -> Any:
    """Move each lane's lowest bits into its exponent field."""
    integers = ir.VectorType(ir.IntType(code.dtype.bitwidth), code.lanes)
    shift = integers([23 if code.dtype.bitwidth == 32 else 52] * code.lanes)
    return code.ir.bitcast(code.ir.shl(code.ir.bitcast(value, integers), shift), code.vector)


@operation(lambda dtype: dtype)
def total(code: Code, value: Any) -> Any:
    """The sum of the lanes."""
    while (half := value.type.count // 2) > 0:
        low = code.shuffle(value, value, list(range(half)))
        value = code.ir.fadd(low, code.shuffle(value, value, list(range(half, 2 * half))))
    return code.ir.extract_element(value, I32(0))


@operation(Vector)
def fetch(code: Code, like: Any, address: Any, itemsize: Any, index: Any, count: Any) -> Any:
    """Read from float32 or float64 data at `index`, converting to the precision of `like`.

    Lanes from `count` on are zero, and their memory is not touched.
    """
    builder, result = code.ir, cgutils.alloca_once(code.ir, code.vector)
    positions = ir.VectorType(I32, code.lanes)(list(range(code.lanes)))
    mask = builder.icmp_signed("<", positions, code.spread(builder.trunc(count, I32)))
    start = builder.add(address, builder.mul(index, itemsize))
    with builder.if_else(builder.icmp_signed("==", itemsize, I64(4))) as branches:
        for branch, element, bits in zip(
            branches, (ir.FloatType(), ir.DoubleType()), (32, 64), strict=True
        ):
            with branch:
                kind = ir.VectorType(element, code.lanes)
                source = builder.inttoptr(start, kind.as_pointer())
                name = f"llvm.masked.load.v{code.lanes}f{bits}.p0"
                value = code.call(name, kind, source, I32(4), mask, kind(None))
                convert = builder.fpext if bits < code.dtype.bitwidth else builder.fptrunc
                builder.store(convert(value, code.vector), result)
    return builder.load(result)
