"""Columns as all the partitions show them: which are usable, and which of their cells."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.wild import blank_wild_cells
from ravine.encoding.columns import Column
from ravine.text import count

_WILD = 100  # times the sample's range


def find_fences(columns: Sequence[Column], sample: Floats) -> Floats:
    """2 x columns: values beyond these are absurdly far from all the others."""
    tamed = sample.copy()
    blank_wild_cells(columns, tamed, pd.RangeIndex(len(tamed)))
    fences = np.tile([[-np.inf], [np.inf]], len(columns))
    for place, column in enumerate(columns):
        cells = np.sort(tamed[~np.isnan(tamed[:, place]), place])
        # Where nearly all values are the same, the sample cannot tell how far the others go.
        ends = len(cells) // 200 + 2
        if column.kind == "number" and len(cells) >= 10 and cells[ends] < cells[-ends - 1]:
            fences[:, place] = cells[[0, -1]] + _WILD * np.ptp(cells) * np.array([-1, 1])
    return fences


def blank_beyond(fences: Floats, values: Floats) -> Ints:
    """Make gaps of the wild cells, and count them in each column."""
    wild = (values < fences[0]) | (values > fences[1])
    if not wild.any():
        return np.zeros(values.shape[1], int)
    values[wild] = np.nan
    return np.asarray(wild.sum(axis=0))


def wild_notices(columns: Sequence[Column], counts: Ints) -> list[str]:
    return [
        f"Column {column.name!r} holds {count(wild, 'value')} over {_WILD} times further out than "
        f"its other values reach. That was treated as a gap."
        for column, wild in zip(columns, counts.tolist(), strict=True)
        if wild
    ]
