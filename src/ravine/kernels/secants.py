"""The two-loop recursion of L-BFGS. On a small network NumPy's would outlast the gradient."""

import numpy as np

from ravine.arrays import Array, Floats
from ravine.kernels.cholesky import Solver
from ravine.kernels.compiler import Kernel, inner
from ravine.kernels.vectors import lanes, load, pointer, splat, total


def newton_step(
    moves: Floats,  # memory x weights, used as a ring
    changes: Floats,  # the gradient's change over each move
    bends: Floats,  # each move times its change
    stored: int,
    gradient: Floats,
) -> Floats:
    """Minus the inverse curvature times the gradient."""
    step = -gradient
    _plain_step[np.float64](moves, changes, bends, stored, np.empty(len(bends)), step)
    return step


class Preconditioned:
    """L-BFGS steps whose first guess of the curvature is the system that `solver` last factored.

    With that system as UᵀU, they are plain L-BFGS steps in the coordinates U w.
    """

    def __init__(self, solver: Solver, size: int, memory: int) -> None:
        self._factor, self._stored = solver.memory, 0
        self._pairs = np.zeros((2, memory + 1, size))  # moves, and the gradient's changes
        self._numbers = np.zeros((2, memory))  # bends, and room for shares

    def begin(self, gradient: Floats) -> None:
        """Forget all moves. The first is the solver's own step from where `gradient` was taken."""
        self._stored = 0
        self.step(gradient, 0.0)

    def step(self, gradient: Floats, taken: float) -> tuple[Floats, float]:
        """The next step, after the share `taken` of the last, and the fall that its slope gives."""
        step = gradient.copy()
        self._stored, fall = _next_step[np.float64](
            self._factor, self._pairs, self._numbers, self._stored, taken, step
        )
        return step, fall


@Kernel
def _plain_step(
    moves: Array, changes: Array, bends: Array, stored: int, shares: Array, x: Array
) -> None:
    i = (stored - 1) % len(bends)
    _two_loops(moves, changes, bends, stored, bends[i] / _dot(changes[i], changes[i]), shares, x)


@Kernel
def _next_step(
    factor: Array, pairs: Array, numbers: Array, stored: int, taken: float, x: Array
) -> tuple[int, float]:
    """Turn the gradient x into a step. The last pair holds the step and the gradient before."""
    moves, changes, bends = pairs[0], pairs[1], numbers[0]
    i = min(stored, len(bends) - 1)  # when the memory is full, the newest pair is replaced
    step, gradient = moves[len(bends)], changes[len(bends)]
    half = factor.shape[1] // 16 * 8  # where the solver keeps the inverse
    for j in range(len(x) - 1, -1, -1):  # x becomes U⁻ᵀx
        x[j] = _dot(factor[j][half : half + j + 1], x)
    for j in range(len(x)):
        moves[i, j], changes[i, j] = taken * step[j], x[j] - gradient[j]
        gradient[j], step[j] = x[j], -x[j]
    bends[i] = _dot(moves[i], changes[i])
    stored = i + (taken > 0 and bends[i] > 0)
    # The system ages as the weights move, and its full step would then overshoot. Twice the
    # usual scale of L-BFGS, and never more than the system's own, took the fewest gradients.
    i = stored - 1
    scale = min(1.0, 2 * bends[i] / _dot(changes[i], changes[i])) if stored else 1.0
    _two_loops(moves, changes, bends, stored, scale, numbers[1], step)
    for j in range(len(x)):  # x becomes U⁻¹ times the step
        x[j] = 0.0
        _add(x[: j + 1], factor[j][half:], step[j])
    return stored, -_dot(step, gradient)


@inner
def _two_loops(
    moves: Array, changes: Array, bends: Array, stored: int, scale: float, shares: Array, x: Array
) -> None:
    """Multiply x by the inverse curvature: `scale` times the identity, corrected by the moves."""
    oldest = max(0, stored - len(bends))
    for count in range(stored - 1, oldest - 1, -1):
        i = count % len(bends)
        shares[i] = _dot(moves[i], x) / bends[i]
        _add(x, changes[i], -shares[i])
    for j in range(len(x)):
        x[j] *= scale
    for count in range(oldest, stored):
        i = count % len(bends)
        _add(x, moves[i], shares[i] - _dot(changes[i], x) / bends[i])


@inner
def _dot(a: Array, b: Array) -> float:
    left, right = pointer(a), pointer(b)
    sums, whole = splat(left, 0.0), len(a) - len(a) % lanes(left)
    for j in range(0, whole, lanes(left)):
        sums += load(left + j) * load(right + j)
    result: float = total(sums)
    for j in range(whole, len(a)):
        result += left[j] * right[j]
    return result


@inner
def _add(x: Array, other: Array, factor: float) -> None:
    for j in range(len(x)):
        x[j] += factor * other[j]
