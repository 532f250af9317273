"""One network of a model: its recipe, its layers, and the signs that keep known directions.

Every activation rises with its sum. So under known directions each hidden unit is given a role: it
rises with the directed inputs, falls with them, or does not see them. A weight between units of one
role is never negative, and one between opposite roles never positive. Falling units matter for
ReLU, whose rising units alone could only bend upwards (compare Runje and Shankaranarayana, 2023).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ravine.arrays import Array, Bools, Floats
from ravine.codes import METRICS
from ravine.encoding import Decoder, Encoder, FeatureOptions, Transform
from ravine.errors import check_parts
from ravine.model.radial import RadialBasis, SmoothLayer
from ravine.network import Network, split_layers
from ravine.prediction import Chains
from ravine.primitives import Dense, Elementwise, Primitive
from ravine.trainers import Trainer

Directions = tuple[int, ...]  # as in `Schema`

_FIRST_SLOPE = 0.1  # of the usual random weights; those of one sign add up, and do not cancel


@dataclass(frozen=True)
class Recipe:
    """A network's layers, its features and its training."""

    hidden: tuple[int, ...]
    activation: str
    trainer: Trainer
    epochs: int
    features: FeatureOptions = field(default_factory=FeatureOptions)
    loss: str | None = None
    l2: float = 0.0
    log_target: bool = False  # learn skewed targets on a logarithmic scale
    patience: int | None = None  # with one, the held-out rows choose the epoch
    target_noise: tuple[float, ...] = ()  # each target's is divided by this, so that it counts less
    smoothing: float = 0.0  # the share of each label that is spread over all the classes
    taught_rows: int = 0  # if any, it learns so many made-up rows that a committee labels
    is_detail: bool = False  # it learns the residuals of a network that keeps to known directions
    front: str = ""  # of a smooth network: the kind of components that stand for its features

    @property
    def has_fixed_length(self) -> bool:
        """Whether the number of epochs is part of the design, and no mere limit."""
        return self.trainer.anneals and self.patience is None

    @property
    def is_radial(self) -> bool:
        """Whether its hidden layer is of radial units: at most `hidden[0]`, in the named norm."""
        return self.activation in METRICS or self.is_smooth

    @property
    def is_smooth(self) -> bool:
        """Whether the evidence chooses its units, of which at most `hidden[0]` have centres."""
        return self.activation == "smooth"

    @property
    def is_network(self) -> bool:
        """Whether it has hidden weights to learn, and so is neither linear nor radial."""
        return bool(self.hidden) and not self.is_radial

    @property
    def is_baseline(self) -> bool:
        """Whether it is a linear model of all the inputs, and of the target as it is."""
        return not (self.hidden or self.features.keep or self.log_target)

    def __str__(self) -> str:
        if self.is_smooth:
            name = f"smooth, {self.front} components" if self.front else "smooth"
            return f"{name}, log target" if self.log_target else name
        if self.is_radial:
            layers = f"{self.activation} radial"
        elif self.hidden:
            layers = f"{'-'.join(map(str, self.hidden))} {self.activation}"
        else:
            layers = "linear"
        features = self.features
        is_linear = not (self.hidden or features.keep)
        traits = {
            f"{self.epochs:,} epochs": self.has_fixed_length,
            f"{features.bins} bins": features.bins,
            f"best {features.keep} inputs": features.keep,
            "asinh of long tails": is_linear and features.squash != "none",
            "distilled": self.taught_rows,
            "on residuals": self.is_detail,
            "log target": self.log_target,
        }
        present = [text for text, applies in traits.items() if applies]
        return ", ".join([layers, self.trainer.name, *present])


@dataclass(frozen=True, eq=False)
class Member:
    """One network of a model, as a sequence of layers. Each lowers to its `steps`."""

    encoder: Encoder
    network: Network
    decoder: Decoder | None  # None for classes
    share: float = 1.0  # of its scores in the model's
    # What training needs in order to go on. An imported network has none of it.
    recipe: Recipe | None = None
    fold: int | None = None  # the one that it did not train on; None if it took all rows
    state: dict[str, Array] = field(default_factory=dict)  # the trainer's
    basis: RadialBasis | None = None  # between the encoder and the network
    epochs: int = 0  # that its weights have had, over all its runs
    is_detail: bool = False  # one of a pair beside the committee, whose sum is a prediction
    smooth: SmoothLayer | None = None  # in place of a basis

    def __post_init__(self) -> None:
        # A network from a file has not been through its own checks.
        object.__setattr__(self, "network", self.network.with_weights(self.network.weights))
        inputs, *_, outputs = self.network.sizes
        basis, features = self.basis, len(self.encoder)
        check_parts(
            "a network",
            inputs == len(self.placed_layer or self.encoder) and np.isfinite(self.share),
            not self.decoder or len(self.decoder.centre) == outputs,
            not basis or (len(basis.axis), len(basis.ridge)) == (features, outputs),
            not self.smooth or (not basis and self.smooth.projection.shape[1] == features + 1),
        )

    @property
    def placed_layer(self) -> RadialBasis | SmoothLayer | None:
        """Any hidden layer that was placed among the rows, and is no part of the network."""
        return self.basis or self.smooth

    @property
    def weight_count(self) -> int:
        """The number of weights and biases, with a radial layer's scales and centres."""
        placed = self.placed_layer.weight_count if self.placed_layer else 0
        return len(self.network.weights) + placed

    @property
    def cost(self) -> int:
        """The time to score a row, counted in multiplications."""
        return len(self.network.weights) + (self.placed_layer.cost if self.placed_layer else 0)

    @cached_property
    def steps(self) -> tuple[Primitive, ...]:
        """The steps from values to scores. For classes they stop at the logits."""
        placed = self.placed_layer.steps if self.placed_layer else ()
        steps: list[Primitive] = [*self.encoder.steps, *placed, *self.network.steps]
        if self.decoder:
            return *steps, *self.decoder.steps
        return *steps[:-1], Dense(*self.network.layers[-1])

    @cached_property
    def around_first_sums(self) -> tuple[Dense, Chains]:
        """The step that weighs the features, and the way from its sums to this share of the scores.

        Among many columns, mending those sums for one changed cell is far quicker than predicting.
        """
        _, first, *rest = self.steps
        assert isinstance(first, Dense)
        activation = Elementwise(first.function, np.arange(len(first)))
        return first, Chains([[activation, *rest]], [self.share])

    def scores(self, values: Floats) -> Floats:
        """The targets in the user's units, or the logits: rows x outputs."""
        return Chains([self.steps]).total(values)


def chains_of(members: Sequence[Member]) -> Chains:
    """The members' steps and shares, ready to give their summed scores."""
    return Chains([member.steps for member in members], [member.share for member in members])


def weight_bounds(member: Member, directions: Directions) -> Floats:
    """The least and the greatest value of each weight, 2 x weights. They are 0 or infinite."""
    sizes = member.network.sizes
    bounds = np.outer([-1, 1], np.full(len(member.network.weights), np.inf))
    lows, highs = split_layers(sizes, bounds[0]), split_layers(sizes, bounds[1])  # views
    rises, falls = _feature_directions(member.encoder, directions)
    for number, ((least, _), (most, _)) in enumerate(zip(lows, highs, strict=True), 1):
        role = np.resize(_roles(len(lows) - number, directions), (len(least), 1))
        least[(rises & (role >= 0)) | (falls & (role <= 0))] = 0
        most[(rises & (role <= 0)) | (falls & (role >= 0))] = 0
        rises, falls = role[:, 0] > 0, role[:, 0] < 0
    return np.asarray(bounds)


def _roles(later_layers: int, directions: Directions) -> tuple[int, ...]:
    """The roles that a layer's units take in turn: 1 rises, -1 falls, and 0 does not see."""
    if not later_layers:
        return (1,)
    # A unit that feeds the outputs loses nothing by a role, as its slope may be 0.
    if later_layers == 1 or all(directions):
        return 1, -1
    return 1, -1, 0


def directed(member: Member, directions: Directions) -> Member:
    """An untrained member with its random weights turned to the signs that they must have."""
    if not directions:
        return member
    network = member.network
    low, high = weight_bounds(member, directions)
    inside = (low <= network.weights) & (network.weights <= high)
    weights = np.where(inside, network.weights, -network.weights).clip(low, high)
    rises, falls = _feature_directions(member.encoder, directions)
    first_weights, _ = split_layers(network.sizes, weights)[0]
    first_weights[:, rises | falls] *= _FIRST_SLOPE
    return replace(member, network=network.with_weights(weights))


def obeys(member: Member, directions: Directions) -> bool:
    """Whether the signs of a member's weights prove that no score can move the wrong way."""
    decoder = member.decoder
    if member.share < 0 or (decoder and min(*decoder.spread, *decoder.gain) < 0):
        return False
    rises, falls = _feature_directions(member.encoder, directions)
    if member.placed_layer:  # it must not see those inputs at all
        return not (rises | falls).any()
    for weights, _ in member.network.layers:
        up, down = weights > 0, weights < 0
        rises, falls = up @ rises | down @ falls, up @ falls | down @ rises
    return not falls.any()


def _feature_directions(encoder: Encoder, directions: Directions) -> tuple[Bools, Bools]:
    """The features that can rise, and those that can fall, as an input goes its known way.

    A cycle does both. The mark of a gap does neither, as a gap is no value.
    """
    way = np.where(encoder.transform == Transform.GAP, 0, np.array(directions)[encoder.column])
    way = way * np.sign(encoder.scale) * np.sign(encoder.gain)
    both = (way != 0) & (encoder.transform > Transform.RAMP)
    return (way > 0) | both, (way < 0) | both
