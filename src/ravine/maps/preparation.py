"""A raw table as the rows that a map learns from, a column at a time to spare memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.columns import choose_columns
from ravine.data.source import Source
from ravine.data.wild import blank_wild_cells
from ravine.encoding.columns import Column, to_values
from ravine.halt import Halt
from ravine.maps.rows import RowsInMemory, Tally
from ravine.maps.settings import MapSettings
from ravine.maps.space import NUMERIC, Space
from ravine.notices import Notice
from ravine.tables import kind_of
from ravine.text import listing
from ravine.threads import run_all

MOST_LEVELS = 64  # of one category, that get a feature
_BLOCK = 2**18


class Chosen(NamedTuple):
    columns: tuple[Column, ...]
    inputs: dict[str, float | None]  # as in `MapModel`
    notices: list[str]

    @property
    def features(self) -> int:
        return sum(map(_width, self.columns))


@dataclass(frozen=True)
class Encoded:
    space: Space
    rows: RowsInMemory
    lengths: Floats | None  # of the rows, before a cosine space brought them to 1
    notices: list[str]

    def totals(self, tally: Tally) -> Floats:
        """The sums of `tally`, which was the last of these rows, before any projection."""
        if self.lengths is None:
            return tally.sums
        bins, size = self.rows.winners + 1, len(tally.hits) + 1
        sums = [np.bincount(bins, np.nan_to_num(x * self.lengths), size) for x in self.rows.data]
        return np.array(sums).T[1:]


def choose(frame: pd.DataFrame, cosine: bool) -> Chosen:
    plain = [name for name, cells in frame.items() if _plainly_measured(cells)]
    judged: tuple[Column, ...] = ()
    notices: list[Notice] = []
    if len(plain) < frame.shape[1]:
        # One goes along, so that the rest are not judged as the only column, or refused.
        judged, notices = choose_columns(Source.of(frame), frame.drop(columns=plain[1:]))
    found = {name: Column(name, "number") for name in plain} | {c.name: c for c in judged}
    inputs: dict[str, float | None] = dict.fromkeys(frame.columns)
    for name in [name for name in frame.columns if name not in found]:
        column = frame[name]
        if kind_of(column) == "number" and column.notna().all() and column.nunique() == 1:
            inputs[name] = float(to_values([Column(name, "number")], frame.head(1))[0, 0])
    if cosine and (constant := [name for name, value in inputs.items() if value is not None]):
        # A constant is part of a row's direction.
        found |= {name: Column(name, "number") for name in constant}
        inputs, notices = (
            dict.fromkeys(inputs),
            choose_columns(Source.of(frame), frame.drop(columns=constant))[1],
        )
    return Chosen(
        tuple(found[name] for name in frame.columns if name in found),
        inputs,
        list(map(str, notices)),
    )


def _plainly_measured(cells: pd.Series) -> bool:
    """Fractions that differ are usable. Counting a long column's values takes a whole epoch."""
    head = cells.to_numpy()[:16].tolist() if cells.dtype in (np.float32, np.float64) else []
    return len({cell for cell in head if cell % 1 > 0}) > 1


def encode(
    frame: pd.DataFrame, columns: Sequence[Column], settings: MapSettings, threads: int
) -> Encoded:
    """Learn each column's centre and scale, and apply them."""
    cosine, widths = settings.metric == "cosine", list(map(_width, columns))
    # A layer's units are exact means. Unscaled numbers may overflow float32, or lose their digits.
    single = settings.grid is not None and settings.scale and not cosine
    data = np.empty((sum(widths), len(frame)), np.float32 if single else np.float64)
    parts = zip(columns, np.split(data, np.cumsum(widths)[:-1]), strict=True)
    tasks = [partial(_encode_column, frame, column, out, settings) for column, out in parts]
    # Each thread holds a few copies of its column.
    crew = min(threads, len(columns) // 8, len(frame) // 50_000)
    learned = run_all(tasks, crew, Halt()) if crew > 1 else [task() for task in tasks]
    level, offset, scale, spread, notices = zip(*learned, strict=True)
    space = Space(
        np.repeat(np.arange(len(columns)), widths),
        np.concatenate(level),
        np.concatenate(offset),
        np.repeat(scale, widths),
        np.repeat(spread, widths),
        cosine,
    )
    said = [notice for each in notices for notice in each]
    if crowded := [column.name for column in columns if len(column.levels) > MOST_LEVELS]:
        said.append(
            f"The map tells apart only the {MOST_LEVELS} commonest categories of "
            f"{listing(crowded)}. It takes the others as one."
        )
    return _projected(data, space, threads, said)


def encode_more(values: Floats, space: Space, threads: int) -> Encoded:
    """Further rows, in a space that is already learned."""
    return _projected(np.ascontiguousarray(space.unprojected(values).T), space, threads, [])


def _projected(data: Floats, space: Space, threads: int, notices: list[str]) -> Encoded:
    lengths = None
    if space.cosine:
        blocks = np.array_split(data, 1 + data.size // _BLOCK, axis=1)
        lengths = np.concatenate([space.lengths(block.T) for block in blocks])
        data /= lengths
    return Encoded(space, RowsInMemory(data, space.shares, threads), lengths, notices)


def _width(column: Column) -> int:
    return min(len(column.levels), MOST_LEVELS) or 1


def _encode_column(
    frame: pd.DataFrame, column: Column, out: Floats, settings: MapSettings
) -> tuple[Ints, Floats, float, float, list[str]]:
    """Fill features x rows. Returns their levels and offsets, a scale, a spread and notices."""
    cells, notices = _read_column(frame, column)
    gaps = np.isnan(cells)
    present = cells[~gaps] if gaps.any() else cells
    if column.kind == "category":
        shares = np.bincount(present.astype(np.int64)) / len(present)
        levels = np.sort(np.argsort(-shares, kind="stable")[:MOST_LEVELS])
        # With this spread the features' variances add up to 1, as those of one number do.
        means, spread = shares[levels], float(np.sqrt(shares[levels] @ (1 - shares[levels])))
    else:
        levels, means = np.array([NUMERIC]), present.mean(keepdims=True)
        spread = _deviation(present - means) if present.min() < present.max() else 0.0
    spread, euclidean = spread or 1.0, settings.metric == "euclidean"
    offsets, scale = means * euclidean + 0.0, spread if euclidean and settings.scale else 1.0
    for feature, level, offset in zip(out, levels, offsets, strict=True):
        x = cells if level == NUMERIC else np.where(gaps, np.nan, cells == level)
        x -= offset
        np.divide(x, scale, out=feature, casting="same_kind")
    return levels, offsets, scale, spread, notices


def _read_column(frame: pd.DataFrame, column: Column) -> tuple[Floats, list[str]]:
    """A copy of its values. Numbers that lie together need no search for bad or wild cells."""
    dtype = (series := frame[column.name]).dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        cells = series.to_numpy().astype(np.float64)
        few = np.sort(cells[:: 1 + len(cells) // 64]).tolist()
        middle = few[-1 - len(few) // 4] - few[len(few) // 4]
        low, high = float(cells.min()), float(cells.max())  # NaN, if there is a gap
        if high - low < 50 * middle and max(-low, high) < 1e30:
            return cells, []
    values = to_values([column], frame)
    return values[:, 0], blank_wild_cells([column], values, frame.index)


def _deviation(centred: Floats) -> float:
    """Tiny numbers are scaled up first, since their squares would vanish."""
    largest = max(centred.max(), -centred.min())
    centred /= largest
    return float(largest * np.sqrt(np.einsum("i,i", centred, centred) / len(centred)))
