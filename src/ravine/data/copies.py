"""Rows that are copies of others."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ravine.data.examples import Examples
from ravine.data.split import TINY
from ravine.notices import Notice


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
    sample = cells.iloc[np.unique(groups, return_index=True)[1][:10_000], examples.truth.shape[1] :]
    alike = [(c.value_counts(normalize=True, dropna=False) ** 2).sum() for _, c in sample.items()]
    if np.prod(alike) * len(distinct) > 0.1:
        return examples, []
    if examples.given:
        return examples, [Notice("validation_copies", {"copies": learned, "rows": examples.given})]
    notice = Notice("copies", {"copies": rows - len(distinct), "rows": rows})
    return replace(examples, groups=groups), [notice]
