"""The marks that people use for a missing value."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ravine.tables.wording import some_columns

_SPREADSHEET_ERRORS = "#N/A #NA #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #NV #WERT!"
_IN_ANY_COLUMN = rf"? N/A n/a NaN nan NAN -nan NaT <NA> NULL null \N {_SPREADSHEET_ERRORS}"
# Among text these may be a region, a grade or an answer.
_AMONG_NUMBERS = "NA na N.A. n.a. N/a Null None missing Missing - -- --- – — . .."
_CODE = re.compile(r"-[19]|-[1-9]00+|-?(9{2,}[89]?|7{3,}|8{3,})(\.9+)?|-?3276[78]|65535")

SURE = frozenset(_IN_ANY_COLUMN.split())
MARKERS = SURE.union(_AMONG_NUMBERS.split())


def point_out_codes(columns: Mapping[str, object]) -> list[str]:
    """Notices of repeated extreme values, such as -200 or 9999, that may stand for gaps."""
    found = defaultdict(list)
    for name, values in columns.items():
        if isinstance(values, np.ndarray) and values.dtype.kind in "if":
            for extreme in {float(np.fmin.reduce(values)), float(np.fmax.reduce(values))}:
                if _is_code(extreme, values):
                    found[f"{extreme:.15g}"].append(name)
    return [
        f"{code} is repeated at the extreme of {some_columns(names)}, like a code for a gap. "
        f"It was read as a number; if it is a code, use --gap={code}."
        for code, names in found.items()
    ]


def _is_code(extreme: float, values: NDArray[np.float64]) -> bool:
    if not _CODE.fullmatch(f"{extreme:.15g}"):
        return False
    is_code = values == extreme
    if np.count_nonzero(is_code) < 2:
        return False
    others = values[~is_code & np.isfinite(values)]
    if len(np.unique(others[:: len(others) // 10_000 + 1])) < 3:
        return False
    low, lower_quartile, upper_quartile, high = np.percentile(others, [0, 25, 75, 100])
    if extreme == -1:  # next to 0, so it stands out only among amounts that are never negative
        return bool(low >= 0 and high >= 10)
    distance = max(low - extreme, extreme - high)
    if extreme < 0 <= low:
        return True
    return bool(distance > max(upper_quartile - lower_quartile, (high - low) / 4))
