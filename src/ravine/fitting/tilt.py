"""Class weights, as a shift of the logits.

Weighing a class by w multiplies its true odds by w (Elkan, 2001). A network that is trained on
weighted rows falls far short of that: it learns the few heavy rows by heart. So the networks learn
the rows as they are, and the finished model's biases get the shift.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.data.dataset import Dataset
from ravine.encoding.outputs import probabilities
from ravine.errors import InputError, unknown
from ravine.fitting.settings import ClassWeights
from ravine.model.model import Model
from ravine.network import split_layers

_SHIFT_STEPS = 5


def class_tilt(data: Dataset, asked: ClassWeights) -> Floats:
    """What is added to each output's logit."""
    classes = data.examples.schema.targets[0].levels
    if asked is None:
        return np.zeros(data.examples.outputs)
    if isinstance(asked, Mapping):
        for label in asked.keys() - set(classes):
            raise unknown("class", label, classes)
        weights = pd.to_numeric(np.array([asked.get(label, 1) for label in classes]), "coerce")
        if not (np.isfinite(weights).all() and weights.min() > 0):
            raise InputError("Class weights must be above 0.")
    elif asked == "balanced":  # a class that these rows lack gains nothing
        weights = 1 / np.where(data.class_sizes, data.class_sizes, data.class_sizes.max())
    else:
        raise InputError(f"Class weights are 'balanced' or given by label, not {asked!r}.")
    logs = np.log(weights, dtype=float)
    return np.asarray(np.diff(logs) if len(classes) == 2 else logs - logs.mean())


def base_rate_shift(logits: Floats, factor: float) -> Floats:
    """What to add to rows x outputs logits, once scaled by `factor`, to keep each class's rate.

    A factor that calibrates a lone network would otherwise make a rare class look common.
    """
    rates, shift = np.log(probabilities(logits).mean(axis=0) + 1e-300), np.zeros(logits.shape[1])
    for _ in range(_SHIFT_STEPS):  # iterative proportional fitting
        lack = rates - np.log(probabilities(factor * logits + shift).mean(axis=0) + 1e-300)
        shift += np.diff(lack) if len(shift) == 1 else lack
    return shift


def tilted(model: Model, tilt: Floats) -> Model:
    """The model with `tilt` added to its logits."""
    if not tilt.any():
        return model
    members, total = [], sum(member.share for member in model.members)
    for member in model.members:
        weights = member.network.weights.copy()
        split_layers(member.network.sizes, weights)[-1][1][:] += tilt / total
        members.append(replace(member, network=member.network.with_weights(weights)))
    return replace(model, members=tuple(members))


def untilted(model: Model, data: Dataset) -> Model:
    """The model as it was trained, from which training can go on."""
    return tilted(
        model, -class_tilt(data, model.summary.split.class_weights if model.summary else None)
    )
