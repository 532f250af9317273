"""Where each weight and each row of a tile lies in a kernel's one block of working memory.

A hidden layer's weights lie as [input][unit], so its units fill the lanes of a vector. The output
layer is usually too narrow for that, and lies as [unit][input]. Rows of both are padded with
zeros to whole vectors, and so are the rows of a tile, except for its outputs.

Hidden layers are transposed on the way, a vector's worth of units at a time.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ravine.arrays import Array, Ints
from ravine.kernels.compiler import inner
from ravine.kernels.products import transpose
from ravine.kernels.vectors import Ptr, Record, fetch, lanes, pointer, store

TILE = 64  # rows that go forward and back together, while they are in the cache
MASKS = 4096  # different dropout masks; each is a window on one run of random draws


def _record(integers: str, floats: str = "") -> np.dtype[np.void]:
    fields = [(name, "i8") for name in integers.split()]
    return np.dtype(fields + [(name, "f8") for name in floats.split()])


# A row of the layer's values takes `width` numbers, and whole vectors cover `span` of them.
# `weights` to `deltas` are offsets in the working memory. `source` is the layer's input.
# The first layer's `inputs` leaves out the binned ones, whose weights follow the others'.
# `links` counts them all.
LAYER = _record(
    "inputs links units in_width width in_span span weights biases transposed source values deltas"
)

# `size` is the length of the padded weights. Five more arrays in their layout follow them.
# `targets`, `shares` (the rows' weights) and `ones` have the shape of a tile's outputs.
PLAN = _record(
    "activation output loss size gradient first second penalised average "
    "low high "  # bounds in the layout of the weights; 0 if there are none
    "targets shares ones zeros columns masks step "
    "runs lengths table knots found "  # of binned inputs
    "metric axes points centres",  # of radial units before the first layer
    "huber dropout gain",
)

# Addresses and item sizes of the caller's arrays, which are read where they lie.
ROWS = _record("inputs input_bytes targets target_bytes count")


@dataclass(frozen=True)
class Layout:
    layers: Array  # one LAYER each
    plan: Array  # one PLAN, with its offsets filled in
    penalised: Ints  # the offsets of the weights that are not biases
    places: Ints  # those of all the weights, in their flat order
    length: int


def padded(count: int, lanes: int) -> int:
    return -(-count // lanes) * lanes


def _stride(count: int, lanes: int) -> int:
    """Long rows take an odd number of cache lines, or a column would crowd into a few sets."""
    return padded(count, lanes) if count <= 112 else padded(count, 16) | 16


@lru_cache(maxsize=32)
def lay_out(
    sizes: tuple[int, ...],
    lanes: int,
    bins: tuple[int, ...] = (),
    axes: int = 0,
    bounded: bool = False,
) -> Layout:
    layers, plan = np.zeros(len(sizes) - 1, LAYER), np.zeros(1, PLAN)
    length = 0

    def reserve(count: int) -> int:
        nonlocal length
        start, length = length, length + padded(count, 16)
        return start

    penalised, places = [], []
    for index, (inputs, units) in enumerate(pairwise(sizes)):
        layer, last = layers[index], index == len(layers) - 1
        plain = inputs if index else inputs - sum(bins)
        columns = inputs if index else plain + len(bins)
        in_width, width = _stride(columns, lanes), units if last else _stride(units, lanes)
        layer["in_span"], layer["span"] = padded(columns, lanes), padded(units, lanes)
        layer["inputs"], layer["links"], layer["units"] = plain, inputs, units
        layer["in_width"], layer["width"] = in_width, width
        layer["weights"] = reserve(in_width * units if last else padded(inputs, lanes) * width)
        layer["biases"] = reserve(width)
        unit, source = np.ogrid[:units, :inputs]
        within = unit * in_width + source if last else source * width + unit
        penalised.append((layer["weights"] + within).ravel())
        places.append(np.hstack([layer["weights"] + within, layer["biases"] + unit]).ravel())
    plan["size"] = size = length
    for name in "gradient", "first", "second", "penalised", "average":
        plan[name] = reserve(size + 80)  # the gap keeps the arrays on different cache sets
    for layer in layers[1:-1]:
        layer["transposed"] = reserve(layer["in_width"] * layer["width"])
    source_offset = reserve(TILE * layers[0]["in_width"])
    for layer in layers:
        tile = TILE * layer["width"] + lanes  # the last row's vector may run over
        layer["source"] = source_offset
        layer["values"] = source_offset = reserve(tile)
        layer["deltas"] = reserve(tile)
    for name in "targets", "shares", "ones":
        plan[name] = reserve(tile)
    plan["runs"], plan["lengths"] = len(bins), reserve(len(bins))
    plan["found"] = reserve(2 * TILE * len(bins))
    for name in "table", "knots":
        plan[name] = reserve((sum(bins) + len(bins)) * layers[0]["width"])
    plan["axes"], plan["points"] = axes, reserve(TILE * axes + lanes)
    plan["centres"] = reserve((axes + 1) * layers[0]["in_span"] if axes else 0)
    widest = padded(max(sizes), lanes)
    plan["zeros"], plan["masks"] = reserve(widest), reserve(MASKS + widest)
    plan["columns"] = reserve(TILE * widest)
    for name in ("low", "high") * bounded:
        plan[name] = reserve(size)
    return Layout(layers, plan, np.concatenate(penalised), np.concatenate(places), length)


@inner
def pack(plan: Record, layers: Array, work: Ptr, offset: int, flat: Array) -> None:
    """Fill the array at `offset` in the working memory."""
    packed, spare, step, start = work + offset, work + plan.columns, lanes(work), 0
    for index in range(len(layers)):
        layer, is_last = layers[index], index == len(layers) - 1
        inputs, weights = layer.links, packed + layer.weights
        span = (inputs + step - 1) // step * step
        for unit in range(layer.units if is_last else layer.span):
            row = weights + unit * layer.in_width if is_last else spare + unit % step * span
            count = inputs if unit < layer.units else 0  # units beyond the end are zero
            for i in range(0, span, step):
                store(row + i, fetch(work, flat.ctypes.data, 8, start + i, count - i))
            if count:
                packed[layer.biases + unit] = flat[start + inputs]
                start += inputs + 1
            if unit % step == step - 1 and not is_last:
                transpose(weights + (unit + 1 - step), layer.width, spare, span, step, span)


@inner
def unpack(plan: Record, layers: Array, work: Ptr, offset: int, flat: Array, sign: float) -> None:
    packed, spare, step, out = work + offset, work + plan.columns, lanes(work), pointer(flat)
    for index in range(len(layers)):
        layer, is_last = layers[index], index == len(layers) - 1
        inputs, weights = layer.links, packed + layer.weights
        span = (inputs + step - 1) // step * step
        for unit in range(layer.units):
            if unit % step == 0 and not is_last:
                transpose(spare, span, weights + unit, layer.width, span, step)
            row = weights + unit * layer.in_width if is_last else spare + unit % step * span
            for i in range(inputs):
                out[i] = sign * row[i]
            out[inputs] = sign * packed[layer.biases + unit]
            out = out + (inputs + 1)
