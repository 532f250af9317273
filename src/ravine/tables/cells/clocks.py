"""Times of day and durations: 13:45, 1:45 PM, 13.45.00, 27:15:00 or 2 days 03:00:00."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

DAY = 86_400  # seconds
_CLOCK = re.compile(
    r"(?i)^(?:(?P<days>-?[0-9]{1,6}) days?,? ?\+?)?"
    r"(?:(?P<minus>-)?(?P<hours>[0-9]{1,4}):(?P<minutes>[0-9]{2})"
    r"(?::(?P<seconds>[0-9]{2}(?:[.,][0-9]+)?))?"
    "(?:[ \xa0\u202f]?(?P<half>[ap])[.]?m[.]?| h| Uhr)?)?$"
)
_DOTTED = r"^([01]?\d|2[0-4])\.(\d\d)\.(\d\d)$"  # only its column can tell it from a date


def is_clock(text: str) -> bool:
    """Whether a cell or its shape, which is not empty, is written as one."""
    return _CLOCK.match(text) is not None


def seconds(cells: pa.Array) -> NDArray[np.float64]:
    """Each cell's seconds, since midnight or in all. NaN for a gap, or for such as 12:75."""
    groups = pc.dictionary_encode(cells)
    written = pc.replace_substring_regex(groups.dictionary, _DOTTED, r"\1:\2:\3")
    parts = pc.extract_regex(written, _CLOCK.pattern)
    names = "days", "hours", "minutes", "seconds"
    days, hours, minutes, rest = (_numbers(parts.field(name)) for name in names)
    half = np.array(pc.utf8_lower(parts.field("half")))
    valid = np.array(parts.is_valid()) & np.array(pc.not_equal(groups.dictionary, ""))
    valid &= (minutes < 60) & (rest < 61) & ((half == "") | (hours <= 12))
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "p"))
    sign = np.where(pc.equal(parts.field("minus"), "-"), -1, 1)
    total = days * DAY + sign * (hours * 3600 + minutes * 60 + rest)
    each: NDArray[np.float64] = np.where(valid, total, np.nan)[groups.indices.to_numpy()]
    return each


def written(total: float) -> str:
    """Seconds as 13:45:00, with as many hours as it takes."""
    minutes, micro = divmod(round(abs(total) * 1e6), 60_000_000)
    rest = f"{micro / 1e6:09.6f}".rstrip("0").removesuffix(".")
    return f"{'-' * int(total < 0)}{minutes // 60:02d}:{minutes % 60:02d}:{rest}"


def _numbers(texts: pa.Array) -> NDArray[np.float64]:
    texts = pc.if_else(pc.equal(texts, ""), "0", pc.replace_substring(texts, ",", "."))
    return np.array(texts.cast(pa.float64()))
