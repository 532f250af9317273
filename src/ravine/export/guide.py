"""What every export tells its user: what the model is, what it takes, and an example."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ravine.arrays import Floats
from ravine.encoding.columns import Column
from ravine.maps.model import MapModel
from ravine.model.model import Model
from ravine.tables import listed, quoted


@dataclass(frozen=True, eq=False)
class Guide:
    about: list[str]  # the model's summary, with its validation error
    takes: list[str]  # for each column, what to give it
    example: Floats  # one row of values
    gives: str  # the example's result, in words


def guide_to(model: Model | MapModel) -> Guide:
    example = _example(model)
    about = model.describe()
    if isinstance(model, Model) and not (model.summary and model.summary.validation):
        about.append("Its validation error is unknown: ravine held out no rows from it.")
    takes = list(map(_takes, model.columns))
    return Guide(list(map(printable, about)), takes, example, _gives(model, example[None]))


def printable(text: str) -> str:
    """One line, with control codes spelled out."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def unique(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with a number added to any that is taken or repeated."""
    used, repeats, found = set(taken), dict[str, int](), []
    for stem in names:
        name = stem
        while name in used:
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}_{repeats[stem]}"
        used.add(name)
        found.append(name)
    return found


def _example(model: Model | MapModel) -> Floats:
    """Typical values, rounded as a person would type them."""
    if isinstance(model, MapModel):
        typical = model.unit_values()[model.census.hits.argmax()]
        spreads = model.space.spread[[run.start for run in model.space.runs]]
        step = np.minimum(10 ** np.floor(np.log10(spreads) - 1), 1)
        typical = np.round(typical / step) * step + 0.0  # adding 0 turns -0 into 0
    else:
        typical = model.members[0].encoder.fill
    values = []
    for column, value in zip(model.columns, np.nan_to_num(typical), strict=True):
        if column.kind == "category":
            values.append(max(round(value), 0) if column.levels else np.nan)
        else:
            whole = column.kind == "date" or abs(value) >= 1000
            values.append(round(value) if whole else float(f"{value:.4g}"))
    return np.array(values, float)


def _takes(column: Column) -> str:
    if not column.levels:
        return "text" if column.kind == "category" else f"a {column.kind}"
    return f"one of {listed(list(map(quoted, column.levels[:6])), len(column.levels), 6)}"


def _gives(model: Model | MapModel, values: Floats) -> str:
    if isinstance(model, MapModel):
        placed = model.place(values)
        return f"unit {placed.unit[0]}, segment {placed.segment[0]}"
    predicted = model.predict(values)[0]
    if model.classes:
        best = predicted.argmax()
        return f"{model.labels.tolist()[best]!r}, with probability {predicted[best]:.3f}"
    return listed([f"{value:.6g}" for value in predicted[:4]], len(predicted))
