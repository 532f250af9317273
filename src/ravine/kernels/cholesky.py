"""The inverse of a Cholesky factor, which solves normal equations and Gaussian processes.

On the usual 100 to 400 unknowns LAPACK takes four to six times as long.
"""

import math

import numpy as np

from ravine.arrays import Array, Floats
from ravine.kernels import vectors
from ravine.kernels.compiler import Kernel, inlined
from ravine.kernels.layout import padded
from ravine.kernels.products import multiply
from ravine.kernels.vectors import Ptr, lanes, lanes_of, load, pointer, store

_BLOCK = 8  # rows finished together; a whole number of vectors on every CPU


class Solver:
    """Solves (H + diag(damping)) x = b for one size of system, reading H's upper triangle."""

    def __init__(self, size: int) -> None:
        half = padded(size, _BLOCK)
        stride = 2 * half | lanes_of(np.float64)  # an odd count of vectors spreads over the cache
        self.memory = vectors.aligned_zeros(size * stride, np.float64).reshape(size, stride)
        self._inverse = self.memory[:, half : half + size]

    def inverse_factor(self, matrix: Floats, damping: Floats) -> Floats | None:
        """The lower triangle L whose LᵀL is the system's inverse, good until the next call.

        None if the system is not positive definite to working precision.
        """
        return self._inverse if _factor[np.float64](matrix, damping, self.memory) else None

    def solve(self, right: Floats) -> Floats:
        """x for the system that was last factored."""
        half_way = np.einsum("ij,j", self._inverse, right)  # BLAS's threads would change the digits
        return np.asarray(np.einsum("i,ij", half_way, self._inverse))


@Kernel
def _factor(matrix: Array, damping: Array, memory: Array) -> bool:
    """Eliminate on the rows [A | I], which leaves [U | U⁻ᵀ] where A = UᵀU.

    A row is held negated until it is finished, because `multiply` only adds.
    """
    size, stride = len(matrix), memory.shape[1]
    u, identity, one = pointer(memory), (size + _BLOCK - 1) // _BLOCK * _BLOCK, np.int64(1)
    for top in range(0, size, _BLOCK):
        bottom = min(top + _BLOCK, size)
        end = identity + top + _BLOCK
        for i in range(top, bottom):
            row, source = u + (i * stride + i), pointer(matrix) + (i * size + i)
            for j in range(top, end, lanes(u)):
                store(u + (i * stride + j), 0.0)
            for j in range(size - i):
                row[j] = -source[j]
            row[0] -= damping[i]
            row[identity] = -1.0
        corner = u + (top * stride + top)
        multiply(
            corner, stride, corner, stride, u + top, one, stride,
            u + top, stride, bottom - top, top, identity - top,
        )  # fmt: skip
        for left in range(0, top, _BLOCK):  # U⁻ᵀ is zero above its diagonal
            block, above = u + (top * stride + identity + left), u + left * stride
            multiply(
                block, stride, block, stride, above + top, one, stride,
                above + (identity + left), stride, bottom - top, top - left, np.int64(_BLOCK),
            )  # fmt: skip
        if not _finish_rows(u, stride, top, bottom, end):
            return False
    return True


@inlined
def _finish_rows(u: Ptr, stride: int, top: int, bottom: int, end: int) -> bool:
    """Eliminate within one block of rows. False if a pivot is not positive."""
    for i in range(top, bottom):
        row = u + i * stride
        if not 0.0 < -row[i] < math.inf:
            return False
        scale = -1.0 / math.sqrt(-row[i])
        for j in range(top, end, lanes(u)):
            store(row + j, load(row + j) * scale)
        for k in range(i + 1, bottom):
            below, factor = u + k * stride, row[k]
            for j in range(top, end, lanes(u)):
                store(below + j, load(below + j) + load(row + j) * factor)
        for j in range(top, i):
            row[j] = 0.0
    return True
