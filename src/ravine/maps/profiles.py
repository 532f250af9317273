"""What sets each segment apart, in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.encoding.columns import Column
from ravine.maps.space import Space
from ravine.maps.stats import Census, Labels, add_by

_TRAITS = 4  # the most that a profile names
_NOTABLE = 0.25  # standard deviations from the overall mean


@dataclass(frozen=True)
class Trait:
    column: str
    level: str | None  # of a category; the next two are then its shares of the rows
    mean: float  # in the segment; a date is in days since 1970
    overall: float
    strength: float  # their difference, in standard deviations; less where cells are empty
    text: str


@dataclass(frozen=True)
class Profile:
    segment: int
    rows: int
    share: float
    units: int
    traits: tuple[Trait, ...]  # strongest first
    label: str | None  # the commonest class with its share, or the mean


def profiles(
    columns: Sequence[Column], space: Space, census: Census, segments: Ints, labels: Labels | None
) -> tuple[Profile, ...]:
    overall = _means(space, census.totals.sum(axis=0), census.counts.sum(axis=0))
    means = _means(space, add_by(segments, census.totals), add_by(segments, census.counts))
    filled = add_by(segments, census.counts) / np.maximum(add_by(segments, census.hits), 1)[:, None]
    sizes, units = add_by(segments, census.hits).tolist(), np.bincount(segments).tolist()
    names = _name_labels(labels, segments) if labels else [None] * len(sizes)
    traits = [_traits(columns, space, overall, *own) for own in zip(means, filled, strict=True)]
    return tuple(
        Profile(i, size, size / sum(sizes), units[i], traits[i], names[i])
        for i, size in enumerate(sizes)
    )


def _means(space: Space, totals: Floats, counts: Floats) -> Floats:
    return np.asarray(totals / np.where(counts > 0, counts, np.nan) * space.scale + space.offset)


def _traits(
    columns: Sequence[Column], space: Space, overall: Floats, means: Floats, filled: Floats
) -> tuple[Trait, ...]:
    # A column that most of the segment's rows lack says little about it.
    shifts = np.nan_to_num((means - overall) / space.spread) * np.sqrt(filled)
    strengths = np.sqrt(np.bincount(space.column, shifts**2))
    traits = []
    for index in np.argsort(-strengths, kind="stable")[:_TRAITS]:
        if strengths[index] < _NOTABLE:
            break
        column, own = columns[index], space.runs[index]
        feature = own.start + shifts[own].argmax()  # of a category, the level that gains most
        mean, usual, level = float(means[feature]), float(overall[feature]), None
        if column.kind == "category":
            level = column.levels[space.level[feature]]
            mean, usual = round(abs(mean), 6), round(abs(usual), 6)
            text = f"{column.name} is {level} in {mean:.0%} (overall {usual:.0%})"
        else:
            here, there = (_show(column, value, space.spread[feature]) for value in (mean, usual))
            words = ("earlier", "later") if column.kind == "date" else ("low", "high")
            text = f"{column.name} {words[mean > usual]}: {here} (overall {there})"
        if filled[feature] < 0.8:
            text += f", among the {filled[feature]:.0%} that have it"
        traits.append(Trait(column.name, level, mean, usual, float(strengths[index]), text))
    return tuple(traits)


def _show(column: Column, value: float, spread: float) -> str:
    """With the digits that the column's spread makes meaningful, however large its offset."""
    if column.kind == "date":
        return column.show(np.floor(value) if spread > 10 else value)
    places = 1 - int(np.floor(np.log10(spread)))
    return f"{round(value, max(places, 0)) + 0.0:.15g}"


def _name_labels(labels: Labels, segments: Ints) -> list[str | None]:
    names: list[str | None] = []
    for value, counts in zip(labels.values(segments), add_by(segments, labels.counts), strict=True):
        share = f" in {counts.max() / max(counts.sum(), 1):.0%}" if labels.column.levels else ""
        verb = "is" if labels.column.levels else "averages"
        text = f"{labels.column.name} {verb} {labels.column.show(value)}{share}"
        names.append(text if counts.any() else None)
    return names
