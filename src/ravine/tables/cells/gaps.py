"""The marks that people use for a missing value."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravine.errors import Aside, setting
from ravine.tables.cells import numbers
from ravine.text import some_columns

_SPREADSHEET_ERRORS = "#N/A #NA #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #NV #WERT!"
_IN_ANY_COLUMN = rf"? N/A n/a NaN nan NAN -nan NaT <NA> NULL null \N {_SPREADSHEET_ERRORS}"
# Among text these may be a region, a grade or an answer.
_AMONG_NUMBERS = "NA na N.A. n.a. N/a Null None missing Missing - -- --- – — . .. MM * ** *** ****"
_AMONG_NUMBERS += " ***** ****** ******* ********"  # as Fortran fills a field
_CODE = re.compile(r"-[19]|-[1-9]00+|-?(9{2,}[89]?|7{3,}|8{3,})(\.9+)?|-?3276[78]|65535")
_NINES = [sign * (10**n - 1) for sign in (1, -1) for n in (3, 4, 5)]  # may share a column

SURE = frozenset(_IN_ANY_COLUMN.split())
MARKERS = SURE.union(_AMONG_NUMBERS.split())
ANSWERS = frozenset({"None"})  # among text this is a category, however the numbers use it


def gap_codes(markers: Collection[str]) -> list[float]:
    """The numbers among gap markers, so that -200 also means -200.0 and -200,0."""
    return [numbers.value(marker) for marker in markers if numbers.spelling(marker)]


def find_codes(values: NDArray[Any], not_gaps: Collection[str], sure: bool = True) -> list[str]:
    """The extremes of a column that are codes for a gap, such as -200 or 9999.

    Without `sure`, also those that lie near enough to the other values to be measurements.
    """
    found = []
    while len(values):  # one code may hide another, as -9999 does -999
        ends = {float(np.fmin.reduce(values)), float(np.fmax.reduce(values))}
        spelt = {end for end in ends if _CODE.fullmatch(f"{end:.15g}")} - {*gap_codes(not_gaps)}
        if not (codes := [end for end in sorted(spelt) if _is_code(end, values, sure)]):
            break
        found += [f"{code:.15g}" for code in codes]
        values = values[~np.isin(values, codes)]
    return found


def point_out_codes(columns: Mapping[str, NDArray[Any]], not_gaps: Collection[str]) -> list[str]:
    """A notice for each extreme value that may stand for a gap."""
    found = defaultdict(list)
    for name, values in columns.items():
        if values.dtype.kind in "if":
            for code in find_codes(values, not_gaps, sure=False):
                found[code].append(name)
    return [
        f"{code} stands apart in {some_columns(names)}, like a code for a missing value"
        + Aside(" (", setting("gaps", code), ", ", setting("not_gaps", code), ")")
        + "."
        for code, names in found.items()
    ]


def _is_code(extreme: float, values: NDArray[Any], sure: bool) -> bool:
    is_code = values == extreme
    others = values[~is_code & np.isfinite(values) & ~np.isin(values, _NINES)]
    if len(np.unique(others[:: len(others) // 10_000 + 1])) < 3:
        return False
    low, high = float(others.min()), float(others.max())
    distance = max(low - extreme, extreme - high)
    if np.count_nonzero(is_code) < 2:
        return bool(abs(extreme) >= 999 and distance > 10 * (high - low))
    if extreme == -1 and not sure:  # next to 0, it stands out only among amounts
        return bool(low >= 0 and high >= 10)
    if extreme < -1 and low >= 0:
        return True
    if sure or distance <= (high - low) / 4:
        return distance > high - low
    return bool(distance > np.ptp(np.percentile(others, [25, 75])))
