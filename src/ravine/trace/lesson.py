"""The network, the rule and the rows that a trace follows."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data import Labelled, Source
from ravine.data.columns import choose_columns
from ravine.data.targets import describe_targets, infer_task
from ravine.encoding import Encoder, Transform
from ravine.encoding.columns import UNSEEN, Column, Task, describe_column, name_row, to_values
from ravine.encoding.outputs import Decoder, learn_decoder, one_hot
from ravine.encoding.preparation import FeatureOptions, learn_encoder
from ravine.errors import InputError, hint, require, setting, unknown
from ravine.limits import MAX_TRACE_NUMBERS, MAX_TRACE_ROWS
from ravine.model import Member, Model
from ravine.network import Network
from ravine.notices import worded
from ravine.tables import kind_of
from ravine.trace.story import AS_WRITTEN
from ravine.trainers import Backprop, Delta

RULES = "delta", "backprop", "kohonen"
_SMALL = 3  # scaled values mostly lie within this, so a table that does needs no scaling
_OF_A_NETWORK = "hidden", "activation", "output_activation", "task"
_FOR_NETWORKS = *_OF_A_NETWORK, "loss", "momentum", "batch_size", "member"
_FOR_LAYERS = "units", "metric", "update"
_IN_A_MODEL = "weights", *_OF_A_NETWORK, "scale", "units", "metric"


@dataclass(frozen=True)
class Request:
    row: int = 1
    steps: int = 1
    trainer: str | None = None
    rate: float | None = None
    weights: str | None = None
    scale: bool | None = None
    seed: int = 0
    # For a network.
    hidden: tuple[int, ...] | None = None
    activation: str | None = None
    output_activation: str | None = None
    loss: str | None = None
    momentum: float | None = None
    batch_size: int | None = None
    task: Task | None = None
    member: int | None = None
    # For a Kohonen layer.
    units: int | None = None
    metric: str | None = None
    update: str | None = None

    def __post_init__(self) -> None:
        if self.trainer not in (None, *RULES):
            raise InputError(f"A trace follows delta, backprop or kohonen, not {self.trainer!r}.")
        if self.task not in (None, "regression", "classification"):
            raise unknown("task", self.task, ("regression", "classification"))
        require(self.steps > 0, "The number of steps", self.steps, "1 or more")
        require(self.seed >= 0, "The seed", self.seed, "0 or more")
        if self.weights is not None:
            why = "with " + setting("weights") + ", which give the sizes"
            self._refuse(("hidden", "units"), why)

    def check(self, kohonen: bool, saved: bool) -> None:
        """An option that cannot apply is an error."""
        if kohonen:
            self._refuse(_FOR_NETWORKS, "to a Kohonen layer")
        else:
            why = "to a network. For a Kohonen layer, give no " + setting("target")
            self._refuse(_FOR_LAYERS, why)
        if self.trainer and (self.trainer == "kohonen") != kohonen:
            kind = "Kohonen layer" if kohonen else "network"
            raise InputError(f"The {self.trainer} rule cannot train a {kind}.")
        if saved:
            self._refuse(_IN_A_MODEL, "with " + setting("model"))
        else:
            self._refuse(("member",), "without " + setting("model"))

    def check_size(self, rows: int, rows_a_step: int, weights: int) -> None:
        require(1 <= self.row <= rows, "The row", self.row, f"from 1 to {rows:,}")
        most = min(MAX_TRACE_ROWS, MAX_TRACE_NUMBERS // weights)
        if self.steps * rows_a_step > most:
            raise InputError(
                f"That would show {self.steps * rows_a_step:,} rows. With {weights:,} weights, the "
                f"limit of a trace is {most:,}. Ask for fewer steps or fewer units."
            )

    def scales(self, cells: Floats | None) -> bool:
        """Whether to scale the table. `cells` is None unless it holds only numbers."""
        if self.scale is not None:
            return self.scale
        return self.weights is None and (cells is None or not (np.abs(cells) <= _SMALL).all())

    def _refuse(self, names: tuple[str, ...], where: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(setting(name) + " cannot apply " + where + ".")


def parse_weights(text: str, inputs: int, biases: bool) -> list[Floats]:
    """Each layer as units x (weights, and then the bias). `;` parts units, and `|` layers."""
    layers = []
    for place, layer in enumerate(text.replace("−", "-").strip().split("|"), 1):
        units = [unit.replace(",", " ").split() for unit in re.split("[;\n]", layer)]
        if not (units := [unit for unit in units if unit]):
            raise InputError(f"Layer {place} of " + setting("weights") + " is empty.")
        for number, unit in enumerate(units, 1):
            if len(unit) != inputs + biases:
                then = ", then its bias" if biases else ""
                raise InputError(
                    "In " + setting("weights") + f", unit {number} of layer {place} needs "
                    f"{inputs + biases} numbers, not {len(unit)}: a weight for each of its inputs"
                    f"{then}. Part units with ; and layers with |, and write decimals with a point."
                )
        layers.append(np.array([[_weight(word) for word in unit] for unit in units]))
        inputs = len(units)
    return layers


def _weight(word: str) -> float:
    with suppress(ValueError):
        if abs(weight := float(word)) <= 1e12:
            return weight
    raise InputError(setting("weights") + f" holds {word!r}, which is not a number within ±1e12.")


@dataclass(frozen=True)
class Lesson:
    columns: tuple[Column, ...]
    targets: tuple[Column, ...]
    values: Floats  # rows x columns
    truth: Floats  # rows x targets
    index: pd.Index  # the rows' names
    member: Member
    trainer: Backprop
    loss: str
    notes: list[str]  # where the weights and the numbers come from

    @property
    def labelled(self) -> Ints:
        """The rows that have every target. Learning passes over the others."""
        return np.flatnonzero(~np.isnan(self.truth).any(axis=1))

    def inputs(self, rows: Ints) -> Floats:
        return self.member.encoder.encode(self.values[rows])

    def ideal(self, rows: Ints) -> Floats:
        if decoder := self.member.decoder:
            return decoder.ideal(self.truth[rows])
        return one_hot(self.truth[rows, 0].astype(int), len(self.targets[0].levels)).astype(float)


def new_lesson(table: Labelled, request: Request) -> Lesson:
    """With typed weights, or weights drawn from the seed."""
    if not (len(table) and table.inputs.shape[1]):
        raise InputError("A trace needs a row, and an input column beside the target.")
    scale = request.scales(_numbers(table))
    inputs = table.inputs
    columns, left_out = (
        choose_columns(Source.of(inputs), inputs) if scale else (_as_written(inputs), [])
    )
    notes = list(worded(left_out))
    text = any(kind_of(cells) == "category" for _, cells in table.targets.items())
    task = request.task or (infer_task(table.targets) if scale or text else "regression")
    targets = describe_targets(table.targets, task)[0]
    values, truth = to_values(columns, table.inputs), to_values(targets, table.targets)
    classes = len(targets[0].levels)
    if scale:
        encoder = learn_encoder(columns, values, None, FeatureOptions(squash="none"))
        decoder = learn_decoder(truth)
    else:
        ones, places = np.ones(len(columns)), np.arange(len(columns))
        zeros, transforms = np.zeros_like(ones), np.full_like(places, Transform.LINEAR)
        encoder = Encoder(zeros, places, transforms, zeros, ones, ones, ones[:0])
        decoder = Decoder.linear(np.zeros(len(targets)), np.ones(len(targets)))
    shares = not scale and 0 <= np.nanmin(truth) <= np.nanmax(truth) <= 1
    network = _network(request, len(encoder), len(targets), classes, shares)
    source = "yours" if request.weights else f"drawn from seed {request.seed}"
    scaling = "Numbers are scaled to a mean of 0 and a spread of 1." if scale else AS_WRITTEN
    notes += [f"The weights are {source}.", scaling]
    usual = 0.5 if network.output == "logistic" and len(network.sizes) > 2 else 0.1
    usual = min(usual, round(0.5 / sum(network.sizes[:-1]), 3) or 1e-4) if scale else usual
    trainer, loss = _rule(request, network, usual)
    member = Member(encoder, network, None if classes else decoder)
    index = table.inputs.index
    return Lesson(columns, targets, values, truth, index, member, trainer, loss, notes)


def saved_lesson(table: Labelled, model: Model, request: Request) -> Lesson:
    """With one network of a model: the one asked for, or the smallest."""
    members = model.members
    place = request.member
    if place is None:
        place = min((bool(m.placed_layer), m.weight_count, n) for n, m in enumerate(members))[2]
    require(0 <= place < len(members), "The member", place, f"from 0 to {len(members) - 1}")
    member, truth = members[place], to_values(model.targets, table.targets)
    if member.placed_layer:
        advice = "Fit with " + setting("trainer", "lm") + "."
        if not all(each.placed_layer for each in members):
            advice = "Choose another " + setting("member") + "."
        raise InputError("A trace cannot follow a radial-basis network. " + advice)
    if model.classes and (unseen := truth[:, 0] == UNSEEN).any():
        where = name_row(table.targets.index, int(unseen.argmax()))
        raise InputError(f"The class in {where} is not one that the model knows.")
    which = f"member {place} of the model's {len(members)} networks" + hint("member")
    owner = which if len(members) > 1 else "the model"
    notes = ["The weights and the scaling are those of " + owner + "."]
    recipe, usual = member.recipe, 0.01
    if recipe and isinstance(recipe.trainer, Backprop):
        usual = recipe.trainer.rate
    elif recipe:
        notes.append(
            f"It was trained by {recipe.trainer.name}. These are the next steps under this rule."
        )
    usual_loss = "cross-entropy" if model.classes else None
    trainer, loss = _rule(request, member.network, usual, usual_loss)
    values, index = model.without_outliers(model.values(table.inputs)), table.inputs.index
    return Lesson(model.columns, model.targets, values, truth, index, member, trainer, loss, notes)


def _numbers(table: Labelled) -> Floats | None:
    """The inputs and any numeric targets, if every input is a number."""
    if any(kind_of(cells) != "number" for _, cells in table.inputs.items()):
        return None
    targets = table.targets.select_dtypes("number").fillna(0)
    return np.hstack([table.inputs.to_numpy(float), targets.to_numpy(float)])


def _as_written(inputs: pd.DataFrame) -> tuple[Column, ...]:
    for name, cells in inputs.items():
        if kind_of(cells) != "number" or cells.isna().any():
            problem = f"Column {name!r} holds text, dates or empty cells, so it needs preparing."
            advice = setting("scale") + ", or leave it out with " + setting("ignore")
            raise InputError(problem + " Give " + advice + ".")
    return tuple(describe_column(cells) for _, cells in inputs.items())


def _network(request: Request, inputs: int, targets: int, classes: int, shares: bool) -> Network:
    """With `shares`, every ideal output lies between 0 and 1."""
    outputs = (1 if classes == 2 else classes) or targets
    hidden, weights = request.hidden, None
    if hidden is None:
        hidden = () if request.trainer == "delta" else (3,)
    if request.weights is not None:
        layers = parse_weights(request.weights, inputs, biases=True)
        if len(layers[-1]) != outputs:
            raise InputError(
                "The last layer of " + setting("weights") + " needs a unit for each output: "
                f"{outputs}, not {len(layers[-1])}. Part layers with |."
            )
        hidden = tuple(map(len, layers[:-1]))
        weights = np.concatenate([each.ravel() for each in layers])
    if request.activation and not hidden:
        problem = "Without a hidden layer, " + setting("activation") + " cannot apply."
        raise InputError(problem + " See " + setting("output_activation") + ".")
    backprop = bool(hidden) or request.trainer == "backprop"
    is_logistic = classes or (shares and backprop)
    output = "softmax" if classes > 2 else "logistic" if is_logistic else "linear"
    activation, output = request.activation or "logistic", request.output_activation or output
    return Network((inputs, *hidden, outputs), activation, output, request.seed, weights)


def _rule(
    request: Request, network: Network, rate: float, loss: str | None = None
) -> tuple[Backprop, str]:
    layer = len(network.sizes) == 2 and network.output not in ("tanh", "relu")
    kind = Delta if (request.trainer or ("delta" if layer else "backprop")) == "delta" else Backprop
    rate = rate if request.rate is None else request.rate
    batch = 1 if request.batch_size is None else request.batch_size
    trainer = kind(rate, request.momentum or 0.0, batch, shuffle=False)
    trainer.check(network)
    loss = request.loss or loss or trainer.default_loss(network)
    if loss == "cross-entropy" and network.output not in ("logistic", "softmax"):
        raise InputError(f"Cross-entropy needs logistic or softmax outputs, not {network.output}.")
    return trainer, loss
