"""Keys: columns whose repeated values may say who or what was measured.

Their names play no part. A key of subjects, such as patients, will hold other values in new rows.
A key that recurs, such as a town, will hold the same ones.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ravine.arrays import Ints
from ravine.tables import kind_of

# Fewer values than this are the levels of a factor, unless they look like serial numbers.
FEWEST_VALUES, _FEWEST_SERIAL = 10, 5
MOST_DISTINCT = 0.8  # of the rows; with more values, too few rows share one to matter
_MOST_ROWS_EACH = 100  # of a numbered subject; with more, it is rather a place or a product
_CATALOGUE = 1000  # values
_MOST_RUNS = 3  # for each value; one that comes round more often is a cycle, such as a weekday


@dataclass(frozen=True, eq=False)
class Key:
    """A column of repeated values, and how they lie in the file."""

    name: str
    codes: Ints  # a number for each row's value
    is_number: bool
    is_in_runs: bool  # each value fills a run of rows, or a very few
    recurs: bool

    @property
    def may_be_measured(self) -> bool:
        """Whether it holds scattered numbers, which are far more often amounts than labels."""
        return self.is_number and not self.is_in_runs


def group_codes(cells: pd.Series) -> Ints:
    """Return a number for each value, in order of appearance. Each missing one gets its own.

    Two spellings of one name must not put its rows on both sides of a split.
    """
    codes, names = pd.factorize(cells)
    if names.dtype.kind not in "iuf":
        plain = [name.strip().casefold() if isinstance(name, str) else name for name in names]
        codes = np.append(pd.factorize(pd.Series(plain))[0], -1)[codes]
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(cells)), codes))[0])


def as_key(cells: pd.Series) -> Key | None:
    """Return a column as a key, or None if it cannot be one. Its rows are in the file's order."""
    kind, filled = kind_of(cells), cells.dropna()
    if kind == "date" or (kind == "number" and cells.dtype.kind not in "iuf"):
        return None
    codes = group_codes(cells)
    sizes = np.bincount(codes)
    if len(sizes) > MOST_DISTINCT * len(codes) or sizes.max() > len(codes) / 2:
        return None
    values = filled.drop_duplicates()
    runs = 1 + np.count_nonzero(np.diff(codes[cells.notna()]))
    most_runs = _MOST_RUNS if len(values) >= FEWEST_VALUES else 1  # few that recur are a factor's
    is_in_runs = runs <= min(most_runs * len(values), (len(filled) + len(values)) / 2)
    if kind == "number":
        if (values % 1 != 0).any() and not is_in_runs:  # a rounded measurement
            return None
        is_serial = is_in_runs and (np.diff(np.sort(values)) == 1).all()
        is_sorted_category = False
    else:
        words = values[:100].astype(str).str.casefold()
        patterns = words.str.replace(r"\d+", "#", regex=True)  # "P#" for P1, P2 and P3
        is_serial = (patterns.str.count("#") == 1).all() and patterns.nunique() <= len(words) / 5
        is_sorted_category = words.is_monotonic_increasing or words.is_monotonic_decreasing
    if len(values) < (_FEWEST_SERIAL if is_serial else FEWEST_VALUES):
        return None
    # Subjects were written down one after another, or have few rows each.
    arrive_in_turn = is_in_runs and (is_serial or not is_sorted_category)
    are_numbered = is_serial and len(values) >= FEWEST_VALUES
    few_rows = max(len(values), _MOST_ROWS_EACH) if are_numbered else len(values)
    has_few_rows_each = len(filled) / len(values) <= few_rows
    # But very many values, as uneven as random draws, are a catalogue from which new rows draw too.
    is_catalogue = len(values) >= _CATALOGUE and sizes.var() > 0.8 * sizes.mean()
    are_subjects = arrive_in_turn or (has_few_rows_each and not is_catalogue)
    return Key(str(cells.name), codes, kind == "number", bool(is_in_runs), not are_subjects)
