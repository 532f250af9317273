"""Rows that are copies of others."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.examples import Examples
from ravine.data.split import TINY
from ravine.notices import Notice

_CHANCE = 0.1  # that a row meets its like by accident; above it, the inputs have few combinations


def group_copies(examples: Examples) -> tuple[Examples, list[Notice]]:
    """Hold out copies of a row together, if there are many and chance cannot explain them.

    A table that was pasted twice, or oversampled, would otherwise be scored on rows that it saw.
    """
    rows = len(examples)
    if examples.is_structured or rows < TINY:
        return examples, []
    # The first columns are enough to tell rows apart, and bound the work on a wide table.
    cells = pd.DataFrame(np.hstack([examples.truth, examples.values[:, :200]]), copy=False)
    groups, distinct = pd.factorize(pd.util.hash_pandas_object(cells, index=False))
    own = rows - examples.given
    learned = int(np.isin(groups[own:], groups[:own]).sum())
    many = learned > examples.given / 4 if examples.given else len(distinct) < 0.75 * rows
    if not many or len(distinct) < TINY:
        return examples, []
    originals = examples.values[np.unique(groups, return_index=True)[1][:10_000], :200]
    if few_combinations(originals, len(distinct)):
        return examples, []
    if examples.given:
        return examples, [Notice("validation_copies", {"copies": learned, "rows": examples.given})]
    notice = Notice("copies", {"copies": rows - len(distinct), "rows": rows})
    return replace(examples, groups=groups), [notice]


def row_hashes(*arrays: Floats) -> Ints:
    """A number for each row of the arrays side by side, which is the same for its copies."""
    random, hashes = np.random.default_rng(0), np.zeros(len(arrays[0]), np.uint64)
    for array in arrays:
        factors = random.integers(2**63, size=array.shape[1], dtype=np.uint64) * np.uint64(2) + 1
        step = max(1, 2**16 // max(array.shape[1], 1))  # the temporaries stay in the cache
        for start in range(0, len(array), step):
            cells = array[start : start + step]
            bits = np.where(np.isnan(cells), np.inf, cells + 0.0).view(np.uint64)  # -0 + 0 is 0
            hashes[start : start + step] += (bits ^ bits >> np.uint64(33)) @ factors
    return hashes.view(np.int64)


def few_combinations(values: Floats, rows: float) -> bool:
    """Whether, among so many distinct `rows`, chance often gives two the same `values`."""
    chance = rows
    for cells in values.T:
        shares = np.unique(cells, return_counts=True)[1] / len(cells)
        if (chance := chance * float(shares @ shares)) <= _CHANCE:
            return False
    return True
