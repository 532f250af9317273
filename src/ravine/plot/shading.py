"""The parts of a picture over two inputs: its axes and its colours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb

from ravine.arrays import Floats
from ravine.encoding import Column
from ravine.errors import InputError
from ravine.plot.style import BLUE, COLOURS, RED, round_levels
from ravine.text import natural_order

MOST_LEVELS = 12  # of a category; the commonest
_MARGIN, _MARGIN_OF_FEW = 0.04, 0.25  # of the range; a truth table's rows lie in its corners
_HALF_STRIP = 0.47  # of a category, which leaves a gap between neighbours
_TINTS = 0.1, 0.22, 0.34, 0.46  # pale enough for the rows to stand out


@dataclass(frozen=True)
class Span:
    """One input along one axis. A number lies at its value, and a category in a strip."""

    column: Column
    places: Floats  # of the grid's points
    values: Floats  # at those points; NaN between two strips
    rows: Floats  # each row's place; NaN if it has none
    levels: Sequence[str] = ()  # at the places 0, 1, ...

    @classmethod
    def of(cls, column: Column, cells: Floats, points: int) -> "Span":
        known = cells[cells >= 0] if column.levels else cells[~np.isnan(cells)]
        if not len(known):
            raise InputError(f"Column {column.name!r} is empty in these rows.")
        if column.levels:
            return cls._of_category(column, cells, np.bincount(known.astype(int)))
        share = _MARGIN_OF_FEW if len(np.unique(known)) < 4 else _MARGIN
        margin = share * (np.ptp(known) or abs(known[0]) or 1)
        places = np.linspace(known.min() - margin, known.max() + margin, points)
        return cls(column, places, places.clip(*column.fences or (-np.inf, np.inf)), cells)

    @classmethod
    def _of_category(cls, column: Column, cells: Floats, counts: Floats) -> "Span":
        codes = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, (counts > 0).sum())]
        codes = codes[natural_order([column.levels[code] for code in codes])]
        places = np.add.outer(range(len(codes)), [-_HALF_STRIP, _HALF_STRIP, 0.5]).ravel()
        values = np.add.outer(codes, [0, 0, np.nan]).ravel()
        rows = np.where(np.isin(cells, codes), (cells[:, None] == codes).argmax(axis=1), np.nan)
        # Spread across the strip, so that the rows do not hide each other.
        rows += np.random.default_rng(list(column.name.encode())).uniform(-0.3, 0.3, len(rows))
        return cls(column, places[:-1], values[:-1], rows, [column.levels[n] for n in codes])


def over_grid(across: Span, up: Span, function: Callable[[Floats], Floats]) -> Floats:
    """up x across x outputs: a function of rows of the two inputs. It is NaN between strips."""
    pairs = np.stack(np.meshgrid(across.values, up.values), axis=-1)
    inside = ~np.isnan(pairs).any(axis=-1)
    found = function(pairs[inside])
    outputs = np.full((*inside.shape, found.shape[1]), np.nan)
    outputs[inside] = found
    return outputs


class Shade(NamedTuple):
    """A field on the grid, with a colour from each of its levels to the next."""

    field: Floats
    levels: Floats
    colours: list[str]
    border: float | None = None  # the level at which the answer changes


@dataclass(frozen=True)
class Shading:
    """How outputs are read: as a number, as one of two classes, or as the highest of several."""

    label: str  # of the one output; "" for several
    classes: Sequence[str] = ()
    ends: tuple[float, float] = (0, 1)  # of a number; or the outputs that stand for two classes
    threshold: float | None = None  # between two classes that one output gives
    sharp: bool = False  # the output is a step, given as a slope so that its border is smooth

    @property
    def colours(self) -> list[str]:
        """Of the classes."""
        if len(self.classes) <= len(COLOURS):
            return list(COLOURS[: len(self.classes)])
        spread = np.linspace(0.05, 0.95, len(self.classes))
        return [to_hex(each) for each in colormaps["turbo"](spread)]

    @property
    def scale(self) -> tuple[Floats, list[str]]:
        """The levels of one output, and the colours between them."""
        low, high = self.ends
        if self.threshold is not None and self.sharp:
            return np.array([low, self.threshold, high]), [_tints(BLUE)[-1], _tints(RED)[-1]]
        if self.threshold is not None:
            levels = np.interp(range(9), [0, 4, 8], [low, self.threshold, high])
            return levels, _tints(BLUE)[::-1] + _tints(RED)
        levels = round_levels(low, high)
        spread = np.linspace(0.12, 1, len(levels) - 1)
        return levels, [to_hex(each) for each in colormaps["viridis"](spread)]

    def shades(self, outputs: Floats) -> list[Shade]:
        """From up x across x outputs. Of several classes, each is shaded by its lead."""
        if outputs.shape[-1] == 1:
            levels, colours = self.scale
            values = outputs[..., 0].clip(levels[0], levels[-1])
            return [Shade(values, levels, colours, self.threshold)]
        second, first = np.moveaxis(np.sort(outputs)[..., -2:], -1, 0)
        leads = outputs - np.where(outputs == first[..., None], second[..., None], first[..., None])
        return [
            Shade(leads[..., n].clip(max=1), np.linspace(0, 1, 5), _tints(colour), 0)
            for n, colour in enumerate(self.colours)
        ]

    def over(self, *numbers: Floats) -> "Shading":
        """With a number's colours stretched over all of these."""
        if self.classes:
            return self
        known = np.concatenate([each[np.isfinite(each)] for each in numbers])
        return Shading(self.label, (), (known.min(), known.max()))


def read_outputs(
    ideal: Floats, names: Sequence[str], squashed: bool = False
) -> tuple[Shading, Floats]:
    """The shading of a network's outputs, and each row's class or number.

    `ideal` is rows x names. Several outputs are classes. So is one whose ideal takes two values,
    or is all NaN while the output is `squashed` to between 0 and 1.
    """
    if len(names) > 1:
        codes = np.where(np.isnan(ideal).any(axis=1), np.nan, ideal.argmax(axis=1))
        return Shading("", names), codes
    marks = np.unique(ideal[~np.isnan(ideal)]).tolist() or ([0, 1] if squashed else [])
    if len(marks) != 2:
        return Shading(names[0]), ideal[:, 0]
    (low, high), classes = marks, [f"{names[0]} = {mark:g}" for mark in marks]
    codes = (ideal[:, 0] - low) / (high - low)
    return Shading(names[0], classes, (low, high), (low + high) / 2), codes


def _tints(colour: str) -> list[str]:
    red, green, blue = 1 - np.outer(1 - np.array(to_rgb(colour)), _TINTS)
    return [to_hex(each) for each in zip(red, green, blue, strict=True)]
