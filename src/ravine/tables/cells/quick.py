"""Short cuts for a block that is written just as its column's first cells are.

Each gives None at the first doubt, and the block is then judged shape by shape.
"""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravine.tables.cells.shapes import raw

_cast_options = cache(pc.CastOptions)  # making them takes longer than casting a short column


def whole_numbers(cells: pa.Array) -> pa.Array | None:
    """In a type no wider than their digits need, as a whole file's may be held at once."""
    text, offsets = raw(cells)
    lengths = offsets[1:] - offsets[:-1]
    if not lengths.min() or text.max() > ord("9"):  # a gap, or hexadecimal
        return None
    if lengths[text.take(offsets[:-1]) == ord("0")].max(initial=1) > 1:
        return None
    digits = lengths.max()
    return _cast(cells, pa.int16() if digits < 5 else pa.int32() if digits < 10 else pa.int64())


def decimals(cells: pa.Array) -> pa.Array | None:
    text, _ = raw(cells)
    if len(text) and text.max() > ord("9") and ((text | 0x20) == ord("n")).any():  # nan or inf
        return None
    return _cast(empty_as_null(cells), pa.float64())


def iso_dates(cells: pa.Array) -> pa.Array | None:
    return _cast(empty_as_null(cells), pa.timestamp("us"))


def empty_as_null(cells: pa.Array) -> pa.Array:
    """The same text, not copied, with nulls for its empty cells."""
    _, bounds, text = cells.buffers()
    offsets = np.frombuffer(bounds, np.int64, cells.offset + len(cells) + 1)
    filled = offsets[1:] != offsets[:-1]
    if np.count_nonzero(filled) == len(filled):
        return cells
    valid = pa.py_buffer(np.packbits(filled, bitorder="little"))
    return pa.Array.from_buffers(cells.type, len(cells), [valid, bounds, text], offset=cells.offset)


def _cast(cells: pa.Array, to: pa.DataType) -> pa.Array | None:
    try:
        return pc.call_function("cast", [cells], _cast_options(to))
    except pa.ArrowInvalid:
        return None
