"""A model taken apart into the plain pieces that every export writes out."""

from typing import NamedTuple

import numpy as np

from ravine.arrays import Array
from ravine.encoding.features import Shape
from ravine.errors import InputError
from ravine.maps.model import MapModel
from ravine.model.member import Member
from ravine.network import STEPWISE_SUMS, STEPWISE_VALUES

# FANN's symmetric stepwise sigmoid is Σ slope × clip(sum, ±knot) over these (knot, slope), and
# ±1 beyond the last knot. Its other one is half of that, plus a half.
_KNOTS = STEPWISE_SUMS[3:]
_SLOPES = np.diff(2 * STEPWISE_VALUES[3:] - 1, prepend=0) / np.diff(_KNOTS, prepend=0)
STEPS = list(zip(_KNOTS.tolist(), (-np.diff(_SLOPES, append=0)).tolist(), strict=True))


class Feature(NamedTuple):
    """One entry of an `Encoder`."""

    shape: str  # the name of a `Shape`, in lower case
    column: int
    fill: float
    offset: float
    scale: float
    gain: float


class Layer(NamedTuple):
    activation: str  # with _ for -
    units: Array  # units x (inputs + 1), the bias last; float32 where that loses nothing


class Output(NamedTuple):
    """t = centre + spread × output. With a limit, the score is gain × sinh(t within ±limit)."""

    centre: float
    spread: float
    gain: float
    limit: float | None


class Net(NamedTuple):
    share: float
    features: list[Feature]
    table: Array  # of its lookups
    layers: list[Layer]
    outputs: list[Output]  # none for classes, whose scores are the last layer's sums

    @property
    def sizes(self) -> list[int]:
        return [len(self.features), *(len(layer.units) for layer in self.layers)]


class Axis(NamedTuple):
    """One feature of a map's `Space`."""

    column: int
    level: int  # -1 for a number or a date
    offset: float
    scale: float
    share: float


def net_of(member: Member) -> Net:
    encoder, decoder, network = member.encoder, member.decoder, member.scoring_network
    shapes = [Shape(shape).name.lower() for shape in encoder.shape]
    arrays = encoder.column, encoder.fill[encoder.column], encoder.offset, encoder.scale
    features = list(map(Feature, shapes, *(each.tolist() for each in (*arrays, encoder.gain))))
    layers = []
    for index, layer in enumerate(network.layers):
        if (activation := network.activation_of(index)) in ("step", "softmax"):
            raise InputError(f"A regressor with a {activation} output cannot be exported.")
        layers.append(Layer(activation.replace("-", "_"), _narrowest(np.column_stack(layer))))
    outputs = []
    if decoder:
        limits = np.where(decoder.knee, decoder.limit, None)  # type: ignore[call-overload]
        each = decoder.centre, decoder.spread, decoder.gain, limits
        outputs = list(map(Output, *(array.tolist() for array in each)))
    table = encoder.table if "lookup" in shapes else np.empty(0)
    return Net(float(member.share), features, table, layers, outputs)


def axes_of(model: MapModel) -> list[Axis]:
    space = model.space
    each = space.column, space.level, space.offset, space.scale, space.shares
    return list(map(Axis, *(array.tolist() for array in each)))


def _narrowest(weights: Array) -> Array:
    with np.errstate(over="ignore"):
        narrow = weights.astype(np.float32)
    return narrow if (narrow == weights).all() else weights
