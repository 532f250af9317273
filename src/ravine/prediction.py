"""Taking many rows through chains of primitives: in NumPy or in a kernel, and on several threads.

The two ways agree to rounding. NumPy starts at once, and the kernel is many times quicker once
Numba is loaded. So a process uses the kernel if it has loaded Numba, or meets work that repays it.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from ravine import kernels
from ravine.arrays import Array, Floats
from ravine.primitives import Step, forward
from ravine.threads import count_threads

Result = TypeVar("Result", bound=Array | tuple[Array, ...])

_WORTH_LOADING = 3e9  # multiplications, over which NumPy takes as long as Numba does to load
_MOST_ROWS, _MOST_CELLS = 4096, 2**21  # of a block


def load_kernel(work: float = np.inf) -> None:
    """Use the kernel from now on, if so many multiplications repay the wait."""
    if work > _WORTH_LOADING:
        kernels.programs  # noqa: B018


def _has_kernel() -> bool:
    return "ravine.kernels.compiler" in sys.modules


class Chains:
    """Chains of steps that start from the same values, and give equally many outputs."""

    def __init__(self, chains: Sequence[Sequence[Step]], shares: Sequence[float] = (1,)):
        self._chains, self._shares = chains, np.array(shares, float)
        self._outputs = len(chains[0][-1])

    def total(self, values: Floats) -> Floats:
        """rows x outputs: the sum of the chains' outputs, each times its share."""
        if _has_kernel():
            places = np.zeros(len(self._chains), np.int64)
            return np.asarray(self._program.run(values, places, self._shares, self._outputs))
        pairs = zip(self._shares, self._chains, strict=True)
        return np.asarray(sum(share * forward(steps, values) for share, steps in pairs))

    def each(self, values: Floats) -> Floats:
        """rows x chains x outputs"""
        if _has_kernel():
            count, outputs = len(self._chains), self._outputs
            places = outputs * np.arange(count, dtype=np.int64)
            flat = self._program.run(values, places, np.ones(count), count * outputs)
            return np.reshape(flat, (len(values), count, outputs))
        return np.stack([forward(steps, values) for steps in self._chains], axis=1)

    @cached_property
    def _program(self) -> Any:
        return kernels.programs.Program(self._chains)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the program, which suits only this CPU."""
        return Chains, (self._chains, self._shares)


def blocks(rows: int, width: int, most_rows: int = _MOST_CELLS) -> list[slice]:
    """At least one block of rows, each of a bounded number of cells."""
    fitting = max(1, min(most_rows, _MOST_CELLS // width))
    step = 2 ** (fitting.bit_length() - 1)  # so that it is made of whole tiles
    return [slice(start, start + step) for start in range(0, rows or 1, step)]


def by_block(
    function: Callable[[Floats], Result], values: Floats, width: int, threads: int | None
) -> Result:
    """function(values), which gives one array or several, and holds `width` numbers for a row."""
    parts = blocks(len(values), width + values.shape[1], _MOST_ROWS)
    threads = count_threads(threads)
    if len(parts) == 1:
        return function(values)
    like = function(values[:0])
    wholes = [np.empty((len(values), *each.shape[1:]), each.dtype) for each in _several(like)]

    def fill(rows: slice) -> None:
        for whole, part in zip(wholes, _several(function(values[rows])), strict=True):
            whole[rows] = part

    # `map` drops the blocks that are still waiting when one fails, or at Ctrl-C.
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, parts))
    return cast(Result, tuple(wholes) if isinstance(like, tuple) else wholes[0])


def _several(result: Array | tuple[Array, ...]) -> tuple[Array, ...]:
    return result if isinstance(result, tuple) else (result,)
