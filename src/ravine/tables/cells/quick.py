"""Short cuts for a block that is written just as its column's first cells are.

Each gives None at the first doubt, and the block is then judged shape by shape.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravine.tables.cells.shapes import raw


def whole_numbers(cells: pa.Array) -> NDArray[np.int64] | None:
    text, offsets = raw(cells)
    lengths = np.diff(offsets)
    if not lengths.all() or text.max() > ord("9"):  # a gap, or hexadecimal
        return None
    if ((text.take(offsets[:-1]) == ord("0")) & (lengths > 1)).any():
        return None
    return _cast(cells, pa.int64())


def decimals(cells: pa.Array) -> NDArray[np.float64] | None:
    text, _ = raw(cells)
    if len(text) and text.max() > ord("9") and ((text | 0x20) == ord("n")).any():  # nan or inf
        return None
    return _cast(_empty_as_null(cells), pa.float64())


def iso_dates(cells: pa.Array) -> NDArray[np.datetime64] | None:
    return _cast(_empty_as_null(cells), pa.timestamp("us"))


def _empty_as_null(cells: pa.Array) -> pa.Array:
    _, offsets = raw(cells)
    filled = offsets[1:] != offsets[:-1]
    if filled.all() or cells.offset:
        return cells
    valid = pa.py_buffer(np.packbits(filled, bitorder="little"))
    return pa.Array.from_buffers(cells.type, len(cells), [valid, *cells.buffers()[1:]])


def _cast(cells: pa.Array, to: pa.DataType) -> NDArray[Any] | None:
    try:
        values: NDArray[Any] = cells.cast(to).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return values
