"""Chains of primitives as instructions for `kernels.interpreter`."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ravine.arrays import Floats, Ints
from ravine.kernels import interpreter as op
from ravine.kernels.formulas import NAMES, TOGETHER
from ravine.kernels.interpreter import BLOCK, LANES, TILE
from ravine.kernels.layout import padded
from ravine.kernels.vectors import aligned_zeros
from ravine.primitives import LOOKUP, Dense, Distances, Elementwise, Nearest, Step

_BAND = 64  # outputs that are finished, and used, while they are in the first cache


class Program:
    """Chains that start from the same columns. No `Distances` step of theirs may meet a gap."""

    def __init__(self, chains: Sequence[Sequence[Step]]) -> None:
        writer, ends = _Writer(), []
        for steps in chains:
            writer.chain(steps)
            ends.append(len(writer.instructions))
        self._instructions = np.array(writer.instructions, op.INSTRUCTION)
        self._numbers = aligned_zeros(writer.size, np.float64)
        for start, numbers in writer.numbers:
            self._numbers[start : start + numbers.size].reshape(numbers.shape)[...] = numbers
        self._ends, self._slots, self._columns = np.array(ends), writer.slots, writer.columns

    def run(self, values: Floats, places: Ints, shares: Floats, outputs: int) -> Floats:
        """rows x outputs, to which each chain's, times its share, are added from its place on."""
        values = np.require(values, np.float64, ("C", "W"))
        rows, columns = values.shape
        if columns < self._columns:
            raise ValueError(f"The steps read {self._columns} columns, not {columns}.")
        out, width = np.empty((rows, outputs)), LANES if rows <= LANES else TILE
        size = min(BLOCK, padded(rows, width)) * (columns + outputs) + self._slots * width
        if rows:
            program = self._instructions, self._numbers, self._ends, places, shares
            op.run["float64"](out, values, aligned_zeros(size, np.float64), *program, width)
        return out


class _Writer:
    """Each step's outputs get slots of their own, after those of the step before."""

    def __init__(self) -> None:
        self.instructions: list[tuple[int, ...]] = []
        self.numbers: list[tuple[int, Floats]] = []
        self.size = TILE  # of the constants, which start with a slot of zeros
        self.slots = self.columns = self._free = 0

    def chain(self, steps: Sequence[Step]) -> None:
        source, self._free, rest = op.COLUMNS, 0, list(steps)
        first = rest[0]
        reads = (
            first.source.max() + 1 if isinstance(first, Elementwise) else _matrix(first).shape[1]
        )
        self.columns = max(self.columns, int(reads))
        if not isinstance(first, Elementwise):  # a band of the columns has no slot's number
            rest.insert(0, Elementwise("linear", np.arange(reads)))
        while rest:
            step, after = rest.pop(0), rest[0] if rest else None
            if isinstance(step, Distances):
                dense = after if isinstance(after, Dense) else None
                source, rest = self._distances(step, source, dense), rest[bool(dense) :]
            elif isinstance(step, Nearest):
                source = self._nearest(step, source)
            elif isinstance(step, Dense):
                source = self._dense(step, source)
            elif isinstance(after, Dense) and (runs := _runs_of_ramps(step)):
                source, rest = self._binned(step, runs, source, after), rest[1:]
            else:
                source = self._elementwise(step, source, len(step))
        self._add(op.APPLY, source, len(steps[-1]), option=-1)  # it only names the outputs

    def _elementwise(self, step: Elementwise, source: int, count: int) -> int:
        """Its first `count` outputs."""
        target, terms = self._take(count), self._keep(np.column_stack(step.arrays[1:])[:count])
        for name, run in step.runs:
            if (length := min(run.stop, count) - run.start) > 0:
                place, own = target + run.start, terms + 6 * run.start
                self._add(op.SCALE, place, length, own, source)
                if name == LOOKUP:
                    table = self._keep(step.table)
                    self._add(op.LOOK_UP, place, length, table, option=len(step.table))
                else:
                    self._apply(name, place, length)
        self._add(op.FINISH, target, count, terms, source)
        return target

    def _dense(self, step: Dense, source: int) -> int:
        target = self._take(len(step))
        self._add(op.FILL, target, len(step), self._keep(step.biases))
        self._terms(op.PRODUCTS, target, step.weights, source)
        self._apply(step.function, target, len(step))
        return target

    def _distances(self, step: Distances, source: int, dense: Dense | None) -> int:
        """With a `dense` step after it, which takes in each band of distances as it comes."""
        kind = {"manhattan": op.GAPS, "euclidean": op.SQUARED_GAPS}[step.metric]
        band, target = self._take(_BAND), self._take(len(dense or step))
        if dense:
            self._add(op.FILL, target, len(dense), self._keep(dense.biases))
        for start in range(0, len(step), _BAND):
            centres, place = step.centres[start : start + _BAND], band if dense else target + start
            self._terms(kind, place, centres, source)
            self._apply(step.function, place, len(centres), kind == op.SQUARED_GAPS)
            if dense:
                self._terms(op.PRODUCTS, target, dense.weights[:, start : start + _BAND], band)
        if dense:
            self._apply(dense.function, target, len(dense))
        return target

    def _nearest(self, step: Nearest, source: int) -> int:
        band, target = self._take(_BAND), self._take(2)
        self._add(op.FILL, target, 2, self._keep([np.inf, 0]))
        for start in range(0, len(step.centres), _BAND):
            centres = step.centres[start : start + _BAND]
            self._terms(op.SQUARED_GAPS, band, centres, source)
            self._add(op.LEAST, target, 2, source=band, inputs=len(centres), option=start)
        return target

    def _binned(self, step: Elementwise, runs: list[slice], source: int, dense: Dense) -> int:
        """Ramps and a dense step in one, at a cost that hardly grows with the ramps."""
        plain, units = runs[0].start, padded(len(dense), LANES)
        features, found = self._elementwise(step, source, plain), self._take(2 * len(runs))
        ramps = np.column_stack([step.offset - step.scale, 2 * step.scale])
        # For each run: its weighted sums at a gap, and then at each of its knots.
        table, knot = np.zeros((len(step) - plain + 2 * len(runs), units)), 0
        for number, run in enumerate(runs):
            weights, count, gain = dense.weights.T[run], run.stop - run.start, step.gain[run]
            own, column = self._keep(np.append(knot, ramps[run])), step.source[run.start]
            self._add(op.LOCATE, found + 2 * number, 2, own, source, count, column)
            at_gap, lowest = np.array([step.at_gap[run], step.shift[run] - gain])
            sums = table[knot : knot + count + 2, : len(dense)]
            sums[0], sums[1] = np.einsum("ij,jk->ik", [at_gap, lowest], weights)
            sums[2:] = sums[1] + np.cumsum(2 * gain[:, None] * weights, axis=0)
            sums += 0 if number else dense.biases
            knot += len(sums)
        target = self._take(units + TILE)
        for start in range(0, units, TILE):
            band = table[:, start : start + TILE]
            own = self._keep(band)
            self._add(op.INTERPOLATE, target + start, band.shape[1], own, found, len(runs))
        self._terms(op.PRODUCTS, target, dense.weights[:, :plain], features)
        self._apply(dense.function, target, len(dense))
        return target

    def _terms(self, kind: int, target: int, matrix: Floats, source: int) -> None:
        self._add(kind, target, len(matrix), self._keep(matrix), source, matrix.shape[1])

    def _apply(self, name: str, target: int, count: int, rooted: bool = False) -> None:
        if rooted or name != "linear":
            self._add(op.APPLY + rooted, target, count, option=NAMES.index(name))

    def _add(
        self, kind: int, target: int, outputs: int,
        numbers: int = 0, source: int = 0, inputs: int = 0, option: int = 0,
    ) -> None:  # fmt: skip
        self.instructions.append((kind, source, inputs, target, outputs, numbers, option))

    def _keep(self, numbers: ArrayLike) -> int:
        """Where these constants will start, which is on a whole vector."""
        start, array = self.size, np.asarray(numbers)
        self.numbers.append((start, array))
        self.size += padded(array.size, LANES)
        return start

    def _take(self, count: int) -> int:
        """The first of so many free slots, with room after them for `apply` to overrun."""
        start = self._free
        self._free += count + TOGETHER
        self.slots = max(self.slots, self._free)
        return start


def _matrix(step: Dense | Distances | Nearest) -> Floats:
    return step.weights if isinstance(step, Dense) else step.centres


def _runs_of_ramps(step: Elementwise) -> list[slice]:
    """The step's last outputs by input, if they are clips that rise one after another."""
    name, last = step.runs[-1]
    if name != "clip":
        return []
    offset, scale, same = step.offset[last], step.scale[last], np.diff(step.source[last]) == 0
    overlaps = (offset + scale)[:-1] - (offset - scale)[1:] > 1e-14 * (abs(offset) + scale)[1:]
    if (overlaps & same).any() or scale.min() <= 0:
        return []
    edges = [last.start, *(last.start + 1 + np.flatnonzero(~same)).tolist(), last.stop]
    return [slice(*each) for each in pairwise(edges)]
