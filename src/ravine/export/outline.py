"""A model as every export sees it: primitive steps, what they take, and an example."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.dynamics.model import DynamicModel
from ravine.encoding import UNSEEN, Column, to_values
from ravine.errors import Aside, in_python, reworded
from ravine.loading import AnyModel
from ravine.maps.model import MapModel
from ravine.model import Model
from ravine.primitives import Elementwise, Primitive
from ravine.tables import BLANKS, MARKERS, TRUTHS
from ravine.text import listed, quoted, visible

MARK = "A model exported by ravine"  # by these first words, a later export knows what to replace

_NUMBER = re.compile(r"(-?[0-9]+)(?:[.,]([0-9]*?)0*)?")  # its whole part, and its decimals
_MOST_DECIMALS = 6  # as C's %f writes


@dataclass(frozen=True, eq=False)
class Outline:
    """Each chain of steps turns a row of values into scores, which are added up by their shares.

    The scores are the targets, or a logit for each class, or the distance to each unit of a map.
    Of a dynamic model, the first chain gives its channels, and each other one a member's outputs.
    """

    kind: Literal["regression", "classification", "map", "dynamic"]
    model: Any  # for its columns, and for its targets, classes or segments
    chains: list[tuple[float, list[Primitive]]]  # each with its share
    about: list[str]  # the model's summary, with its validation error
    example: Floats  # one row of values
    results: list[tuple[str, Any]]  # the example's, by name; a class, then each probability
    gives: str  # those results in words
    lead: float = 0.0  # if not 0, the second of two classes is chosen where it leads by more
    # For each score that has a floor or a ceiling: its place, fmax or fmin, and that limit.
    limits: tuple[tuple[int, str, float], ...] = ()


def outline_of(model: AnyModel) -> Outline:
    about = [visible(reworded(line, in_python, omit=(Aside,))) for line in model.describe()]
    kinds: dict[str, Callable[..., Outline]] = {"map": _outline_map, "dynamic": _outline_dynamic}
    return kinds.get(model.task, _outline_committee)(model, about)


def _outline_committee(model: Model, about: list[str]) -> Outline:
    if not (model.summary and model.summary.validation):
        about.append("Its validation error is unknown: ravine held out no rows from it.")
    # Of two classes, a network scores only the second. The first keeps a logit of 0.
    both = [Elementwise(["zero", "linear"], 0)] if len(model.classes) == 2 else []
    chains = [(float(member.share), [*member.steps, *both]) for member in model.members]
    example = _as_typed(model.columns, model.members[0].encoder.fill)
    predicted = model.predict(example[None])[0]
    results: list[tuple[str, Any]] = list(zip(model.names, predicted.tolist(), strict=True))
    gives = listed([f"{value:.6g}" for value in predicted[:4]], len(predicted))
    if model.classes:
        best = model.choose(predicted[None])[0]
        results.insert(0, (model.targets[0].name, visible(model.classes[best])))
        gives = f"{model.labels.tolist()[best]!r}, with probability {predicted[best]:.3f}"
    lead = model.decision.logit_margin if model.decision else 0.0
    limits = tuple(
        (place, function, limit)
        for place, ends in enumerate([] if model.limits is None else model.limits.T.tolist())
        for function, limit in zip(("fmax", "fmin"), ends, strict=True)
        if np.isfinite(limit)
    )
    return Outline(model.task, model, chains, about, example, results, gives, lead, limits)


def _outline_map(model: MapModel, about: list[str]) -> Outline:
    space = model.space
    spreads = space.spread[[run.start for run in space.runs]]
    step = np.minimum(10 ** np.floor(np.log10(spreads) - 1), 1)
    typical = np.round(model.unit_values()[model.stats.hits.argmax()] / step) * step
    example = _as_typed(model.columns, typical + 0.0)  # adding 0 turns -0 into 0
    placed = model.locate(example[None])
    results = [(name, getattr(placed, name).item()) for name in ("unit", "segment", "distance")]
    gives = f"unit {placed.unit[0]}, segment {placed.segment[0]}"
    return Outline("map", model, [(1.0, model.steps)], about, example, results, gives)


def _outline_dynamic(model: DynamicModel, about: list[str]) -> Outline:
    layout = model.layout
    chains: list[list[Primitive]] = [[layout.encoding], *(member.steps for member in model.members)]
    means = {place: mean for (place, _), mean in zip(layout.sources, layout.centre, strict=True)}
    example = _as_typed(model.columns, np.array(list(means.values())[len(model.targets) :]))
    return Outline("dynamic", model, [(1.0, steps) for steps in chains], about, example, [], "")


def _as_typed(columns: Iterable[Column], typical: Floats) -> Floats:
    """The values, rounded as a person would type them."""
    values = []
    for column, value in zip(columns, np.nan_to_num(typical), strict=True):
        if column.kind == "category":
            values.append(max(round(value), 0) if column.levels else np.nan)
        else:
            whole = column.kind == "date" or abs(value) >= 1000
            values.append(round(value) if whole else float(f"{value:.4g}"))
    return np.array(values, float)


def takes(column: Column) -> str:
    """What to give for this column."""
    if column.levels:
        return f"one of {listed(list(map(quoted, column.levels[:6])), len(column.levels), 6)}"
    if column.is_clock:
        return "a time, in seconds"
    if unit := column.notation.unit:
        return "a number, with 1% as 0.01" if unit == "%" else f"a number, in {visible(unit)}"
    zone = ", in UTC" * bool(column.notation.zoned)
    return "text" if column.kind == "category" else f"a {column.kind}{zone}"


def spellings(column: Column) -> dict[str, float]:
    """Each text's value, as `predict` reads it: the place of its level, or NaN for a gap.

    The levels themselves come first, in order. Any text that is not listed is an unseen category.
    """
    known = *column.levels, *column.gaps, "0", "1"  # the last two may be False and True
    texts = [*column.levels, *(text for each in known for text in _variants(each))]
    texts = list(dict.fromkeys([*texts, *TRUTHS, "", *sorted(MARKERS), *column.gaps]))
    values = to_values([column], pd.DataFrame({column.name: texts}))[:, 0].tolist()
    return {text: value for text, value in zip(texts, values, strict=True) if value != UNSEEN}


def _variants(text: str) -> Iterator[str]:
    """What may mean the same. `predict` is the judge."""
    text = unicodedata.normalize("NFC", text.strip(BLANKS)).replace("\xa0", " ")
    for cased in text, text.lower(), text.capitalize(), text.title(), text.upper():
        yield from (cased, unicodedata.normalize("NFD", cased), cased.replace(" ", "\xa0"))
    if number := _NUMBER.fullmatch(text):
        whole, decimals = number.groups("")
        for places in range(_MOST_DECIMALS + 1):
            padded = decimals.ljust(places, "0")
            yield from (f"{whole}{mark}{padded}" if padded else whole for mark in ".,")
