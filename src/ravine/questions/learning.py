"""The search space that a table's rows and the user's request give together."""

from dataclasses import replace
from typing import Any

import numpy as np

from ravine.arrays import Floats
from ravine.encoding import Column
from ravine.errors import InputError
from ravine.model.region import Region
from ravine.questions.request import Constraint, Goals, lists_levels, read_range, read_value
from ravine.questions.space import SearchSpace
from ravine.tables import several
from ravine.text import listing

_MANY_ROWS = 200  # fewer may hold only whole numbers, or only two, just by habit
_FEW_WHOLE = 20  # steps in a range of whole numbers, which leave the search little room
_PROBES, _MOST_DIGITS = 200, 14
_DECADES = 1000  # the ratio of a range's ends, from which it is searched on a logarithmic scale


def learned_space(
    columns: tuple[Column, ...], extremes: Floats, whole: tuple[int, ...], region: Region
) -> SearchSpace:
    """Return the space that the rows show. Coded levels, such as -1, 0 and 1, are no counts."""
    low, high = extremes
    is_whole = np.array([bool(each.levels) or n in whole for n, each in enumerate(columns)])
    is_coded = (low == -high) & np.isin(high, (1, 2)) & (region.rows < _MANY_ROWS)
    sums = tuple(Constraint(_sum_text(columns, s), s[:-1], s[-1], s[-1]) for s in region.sums)
    is_blank_part = region.sums[:, :-1].any(axis=0) & np.isin(range(len(low)), region.usual_gaps)
    low = np.where(is_blank_part, 0, low)
    whole_numbers = is_whole & ~is_coded
    return SearchSpace(columns, low, high, whole_numbers, region.knees, {}, sums, region.never)


def narrowed(space: SearchSpace, goals: Goals, rows: int) -> SearchSpace:
    """Return the space within the user's values, ranges and constraints."""
    space = replace(space, low=space.low.copy(), high=space.high.copy(), whole=space.whole.copy())
    space = replace(space, knees=space.knees.copy(), levels=dict(space.levels))
    for place, value in goals.fixed.items():
        _set_levels(space, place, [value])
    for place, given in goals.ranges.items():
        if space.columns[place].kind == "category" or lists_levels(given):
            _set_levels(space, place, several(given))
        else:
            _set_range(space, place, given, rows)
    # A constraint on the same sum as the rows keep takes its place.
    kept = [c for c in space.constraints if not any(_is_parallel(c, o) for o in goals.constraints)]
    space = replace(space, constraints=(*kept, *goals.constraints))
    # Constraints may leave so little room that a setting needs more digits.
    probes = space.draw(_PROBES, np.random.default_rng(0))
    while space.digits < _MOST_DIGITS and len(space.snap(probes)) < _PROBES / 20:
        space = replace(space, digits=space.digits + 2)
    is_set = space.polytope.involved | np.isin(np.arange(len(space.low)), list(goals.fixed))
    return replace(space, never=tuple(rule for rule in space.never if not is_set[rule[2]]))


def findings(space: SearchSpace, sums: tuple[Constraint, ...], rows: int) -> list[str]:
    """Say what the search took from the rows, which kept those `sums`."""
    names = np.array([column.name for column in space.columns])
    is_coarse = space.whole & ~space.is_category & (space.high - space.low < _FEW_WHOLE)
    is_coarse &= (space.span > 1) & (rows < _MANY_ROWS)
    is_coarse[list(space.levels)] = False
    pairs = [at for at, codes in space.levels.items() if len(codes) == 2 and np.ptp(codes) != 1]
    pairs = [at for at in pairs if not space.is_category[at]]
    found = {
        "Kept {}, as the rows do.": [c.text for c in sums if c in space.constraints],
        "Searched {} on a logarithmic scale.": names[(space.span > 0) & (space.knees > 0)].tolist(),
        "Left {} blank for a category that never has it.": [names[r[2]] for r in space.never],
        "Kept {} whole. A range that ends in a fraction frees one.": names[is_coarse].tolist(),
        "Kept {} to two values, which the rows or a list gave.": names[pairs].tolist(),
    }
    return [text.format(listing(sorted({*map(str, own)}))) for text, own in found.items() if own]


def _set_levels(space: SearchSpace, place: int, levels: list[Any]) -> None:
    column = space.columns[place]
    if not levels:
        raise InputError(f"The range of {column.name!r} is empty. List the values to allow.")
    space.levels[place] = codes = np.unique([read_value(column, each) for each in levels])
    space.low[place], space.high[place] = codes[0], codes[-1]
    space.whole[place] = not (codes % 1).any()


def _set_range(space: SearchSpace, place: int, given: Any, rows: int) -> None:
    column, known = space.columns[place], space.levels.pop(place, np.empty(0))
    low, high = read_range(column, given)
    if rows < _MANY_ROWS and (np.floor(low) != low or np.floor(high) != high):
        space.whole[place], known = False, np.empty(0)
    if space.whole[place]:
        low, high = np.ceil(low), np.floor(high)
    if low > high:
        raise InputError(f"{column.name!r} takes whole numbers, and its range holds none.")
    # An open end is that of the rows, unless the other end lies beyond it.
    low = low if np.isfinite(low) else min(space.low[place], high)
    high = high if np.isfinite(high) else max(space.high[place], low)
    is_new = not (space.low[place] < 100 * low and high < 100 * space.high[place])
    if is_new and column.kind == "number" and 0 < _DECADES * low <= high:
        space.knees[place] = low / 100
    space.low[place], space.high[place] = low, high
    known = known[(low <= known) & (known <= high)]
    if len(known):
        space.levels[place] = known


def _is_parallel(learned: Constraint, given: Constraint) -> bool:
    """Return whether the given one holds the learned sum, perhaps among further parts."""
    weights = np.where(learned.weights != 0, given.weights, 0)
    sizes = np.linalg.norm(learned.weights) * np.linalg.norm(weights)
    return bool(abs(learned.weights @ weights) > (1 - 1e-9) * sizes)


def _sum_text(columns: tuple[Column, ...], terms: Floats) -> str:
    parts = [f"{w:+g}*{column.name}" for column, w in zip(columns, terms, strict=False) if w]
    parts = [f"{part[0]} {part[1:].removeprefix('1*')}" for part in parts]
    return f"{' '.join(parts).removeprefix('+ ')} = {terms[-1]:g}"
