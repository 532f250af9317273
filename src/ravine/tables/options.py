"""The user's overrides of what the reader would decide."""

import io
from dataclasses import dataclass
from typing import Any, Literal

from pandas.api.types import is_list_like

from ravine.errors import InputError, require, setting

Kind = Literal["number", "category", "date"]
Role = Literal["", "index", "weight"]  # of a column, as its file declares

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "none": ""}


@dataclass(frozen=True)
class ReadOptions:
    """One field for each decision. Lines count from 1, as in an editor or a spreadsheet."""

    sheet: tuple[str | int, ...] = ()  # a name, a position from 1, or MATLAB's variables
    encoding: str | None = None
    delimiter: str | None = None  # one character, or a key of DELIMITERS
    header_line: int | None = None
    no_header: bool = False
    skip_lines: tuple[int, ...] = ()
    keep_lines: tuple[int, ...] = ()  # data, though they look like units, comments or totals
    decimal: str | None = None  # "." or ","
    day_first: bool | None = None  # False means month first
    gaps: tuple[str, ...] = ()  # more markers of a missing value
    not_gaps: tuple[str, ...] = ()  # usual markers that are values here
    numbers: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    untyped: tuple[str, ...] = ()  # columns left as they are written, and so never refused
    typed: tuple[str, ...] = ()  # but for these, which a pattern there may also match
    exact_categories: bool = False
    transpose: bool | None = None  # a matrix has a sample in each column, or JSON one at each key

    def __post_init__(self) -> None:
        for name in ("gaps", "not_gaps", "numbers", "categories", "dates", "untyped", "typed"):
            object.__setattr__(self, name, tuple(map(str, several(getattr(self, name)))))
        for name in ("sheet", "skip_lines", "keep_lines"):
            object.__setattr__(self, name, tuple(several(getattr(self, name))))
        delimiter = DELIMITERS.get(self.delimiter or "", self.delimiter)
        object.__setattr__(self, "delimiter", delimiter)
        usable = not delimiter or (len(delimiter) == 1 and delimiter not in '"\r\n')
        require(usable, setting("delimiter"), delimiter, "one character, or tab, space or none")
        require(self.decimal in (None, ".", ","), setting("decimal"), self.decimal, "'.' or ','")
        if self.no_header and self.header_line is not None:
            either = setting("header_line") + " or " + setting("no_header")
            raise InputError("Give " + either + ", not both.")
        header = () if self.header_line is None else (self.header_line,)
        for line in (*self.skip_lines, *self.keep_lines, *header):
            if not isinstance(line, int) or line < 1:
                raise InputError(f"There is no line {line!r}: lines count from 1.")
        if both := set(self.skip_lines) & {*self.keep_lines, *header}:
            raise InputError(f"Cannot both skip and use line {min(both)}.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"There is no encoding {self.encoding!r}. Try utf-8, cp1252, cp1251 or shift_jis."
            ) from None


def several(given: Any) -> list[Any]:
    """Return None, one thing or several as a list. `gaps="n.d."` means one marker, not four."""
    if is_list_like(given):
        return list(given)
    return [] if given is None else [given]
