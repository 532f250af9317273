"""What a time stamp means, and the columns that hold one: dates, named times and sorted ones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.encoding.columns import Column, days, describe_column, to_values
from ravine.tables import as_kind, cell_text, kind_of
from ravine.text import split_words

Cells = Mapping[str, pd.Series]  # a table's columns, by name

# Each part of a calendar: its length in days, and its greatest value if it goes round.
# The lengths only have to keep the order, so every month has 31 days.
_PARTS = {
    "year": (372, 0),
    "quarter": (93, 4),
    "month": (31, 12),
    "week": (7, 53),
    "day": (1, 366),
    "hour": (1 / 24, 24),
    "minute": (1 / 1440, 60),
    "second": (1 / 86400, 60),
    "clock": (1 / 86400, 86400),  # a time of day, in seconds
}
_SHORT = {"yr": "year", "mo": "month", "mnth": "month", "hr": "hour", "doy": "day"}
_STAMPS = {"date", "datetime", "timestamp"}
_COUNTERS = {"time", "timestep", "step", "tick", "period", "cycle", "epoch", "frame", "elapsed"}
_COUNTERS |= {"days", "hours", "minutes", "seconds"}
_ASIDES = {"no", "nr", "num", "number", "index", "idx", "id", "unix", "utc", "s", "sec", "ms", "h"}
_BIRTHS = {"birth", "birthday", "birthdate", "born", "dob"}
# Ways to write a date that a table's reader leaves as numbers or text. %q is a quarter.
_FORMS = ["%Y%m", "%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%YM%m"]
_FORMS += ["%b %Y", "%B %Y", "%Y %b", "%b-%Y", "%b-%y", "%YQ%q", "%Y-Q%q", "%Y Q%q", "Q%q %Y"]
_YEAR = re.compile(r"(?=.{6,14}$).*(18|19|20)\d\d|\D{3}-\d\d$")


@dataclass(frozen=True)
class Clock:
    """The time of a row: the sum of some columns' values, each times its length."""

    columns: tuple[Column, ...]
    lengths: tuple[float, ...]
    is_time: bool = True  # or else just a column by which the rows are sorted, such as a depth

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def is_calendar(self) -> bool:
        """Whether it tells the date, and not a time such as the one since an experiment began."""
        first = self.columns[0]
        return first.kind != "number" or _word(first.name) in (*_STAMPS, *list(_PARTS)[:4])

    def times(self, table: Cells) -> Floats:
        """Return each row's time, or NaN where it has none."""
        pairs = [(each, table[each.name]) for each in self.columns]
        values = [read_times(each, cells.to_frame(), date_form(cells)) for each, cells in pairs]
        return np.asarray(self.lengths @ np.array(values))


def read_times(column: Column, frame: pd.DataFrame, form: str) -> Floats:
    """Return a column's values. Dates are days since 1970, even those that `form` must read."""
    if not form:
        return to_values([column], frame)[:, 0]
    return np.asarray(days(_dates(frame[column.name], form).to_numpy()))


def join_parts(first: Floats, column: Column, finer: Sequence[Column], frame: pd.DataFrame) -> Any:
    """Return the days that a column's dates or years stand for, together with finer parts."""
    parts = {part_of(c): read_times(c, frame, "") for c in finer} | {part_of(column): first}
    months = 12 * (parts.get("year", 1970) - 1970) + np.zeros(len(frame))
    months += parts.get("month", 3 * parts.get("quarter", 1) - 2) - 1
    found = days(months.astype("M8[M]")) + np.floor(parts.get("date", parts.get("day", 1) - 1))
    if "week" in parts:  # as in ISO 8601, the first begins on the Monday up to 4 January
        found += 3 - (found + 6) % 7 + 7 * (parts["week"] - 1)
    return found + sum(parts.get(part, 0) * n for part, (n, _) in _PARTS.items() if n < 1)


def split_parts(columns: Sequence[Column], dates: pd.Series) -> dict[str, pd.Series]:
    """Return each column's part of the dates."""
    names, at = list(map(part_of, columns)), dates.dt
    parts = {"date": at.normalize(), "clock": dates - at.normalize()}
    if "month" not in names:
        parts["day"] = at.day_of_year if "year" in names else (dates - pd.Timestamp(0)).dt.days + 1
    if "week" in names:
        parts |= dict(at.isocalendar().items())
    cells = (parts[name] if name in parts else getattr(at, name) for name in names)
    return {column.name: each for column, each in zip(columns, cells, strict=True)}


def part_of(column: Column) -> str:
    """Return the part of a calendar that a clock's column holds, or "date" for a whole one."""
    word = "clock" if column.is_clock else _word(column.name)
    return word if word in _PARTS and column.kind == "number" else "date"


def date_form(cells: pd.Series) -> str:
    """Return the format of numbers or text that stand for dates, such as 202312, or else ""."""
    some = cells[:10_000].dropna().drop_duplicates()[:200].map(cell_text)
    if cells.dtype.kind == "M" or some.empty or not _YEAR.match(some.iloc[0]):
        return ""
    return next((form for form in _FORMS if some.eq(written(_dates(some, form), form)).all()), "")


def written(dates: pd.Series, form: str) -> pd.Series:
    return dates.dt.to_period("s").dt.strftime(form)


def _dates(cells: pd.Series, form: str) -> pd.Series:
    by_month = cells.map(cell_text).replace({"Q4": "Q10", "Q3": "Q7", "Q2": "Q4"}, regex=True)
    return pd.to_datetime(by_month, format=form.replace("%q", "%m"), errors="coerce")


def find_clocks(table: Cells) -> list[Clock]:
    """Return the clocks that a table may have. Its rows are in the file's order."""
    kinds = {name: kind_of(cells) for name, cells in table.items() if cells.notna().any()}
    words = {name: _word(name) for name, kind in kinds.items() if kind == "number"}
    for name, word in words.items():
        if word and describe_column(table[name]).is_clock:
            words[name] = "clock"
    parts = {part: table[name] for part in _PARTS for name, word in words.items() if word == part}
    named = [name for name in kinds if words.get(name) != "" and _BIRTHS.isdisjoint(_words(name))]
    dates = [name for name in named if kinds[name] == "date" or date_form(table[name])]
    if dates:
        within_day = {part: cells for part, cells in parts.items() if _PARTS[part][0] < 1}
        return [_with_parts(table[name], 1, within_day) for name in dates]
    clocks = [_with_parts(table[n], 1, {}) for n in words if words[n] in (*_STAMPS, "time")]
    if parts:
        longest = next(iter(parts))
        cells = parts.pop(longest)
        length, greatest = _PARTS[longest]
        # An hour that recurs orders nothing. Days may count from the start, in each of many series.
        if np.nanmax(_numbers(cells)) > greatest or longest == "day" or _direction(cells):
            clocks.insert(0, _with_parts(cells, length, parts))
    return clocks


def sorting_clocks(columns: Sequence[Column], table: Cells) -> list[Clock]:
    """Return a clock for each of these columns by which the rows are sorted, with few ties."""
    clocks = []
    for column in columns:
        cells = table.get(column.name)
        if cells is not None and column.kind == "number":
            direction = _direction(cells)
            if direction and cells.nunique() > len(cells) / 4:
                clocks.append(Clock((column,), (direction,), is_time=False))
    return clocks


def _direction(cells: pd.Series) -> float:
    """Return 1 if the numbers never fall, -1 if they never rise, and otherwise 0."""
    steps = np.diff(_numbers(cells))
    if not (steps < 0).any():
        return 1.0
    return 0.0 if (steps > 0).any() else -1.0


def _with_parts(first: pd.Series, length: float, finer: Cells) -> Clock:
    """Return the clock of a date or a year, with those finer parts that go round within it."""
    most = {part: np.nanmax(_numbers(cells)) for part, cells in finer.items()}
    spare = {"quarter", "week"} if "month" in finer else set()
    if most.get("day", 0) > 31 or ("day" not in most and most.get("week", 0) > 6):  # of the year
        spare = {"quarter", "month", "week"} - {"day" if "day" in most else "week"}
    parts = [p for p in finer if p not in spare and most[p] <= _PARTS[p][1]]
    columns = map(describe_column, (first, *(finer[part] for part in parts)))
    return Clock(tuple(columns), (length, *(_PARTS[part][0] for part in parts)))


def _words(name: str) -> list[str]:
    """Return the words of a column's name, without a unit in brackets."""
    return split_words(re.sub(r"[(\[].*?[)\]]", "", name))


def _numbers(cells: pd.Series) -> Floats:
    return np.asarray(as_kind(cells, "number"))


def _word(name: str) -> str:
    """Return the word for a time that a name comes down to, which "lead_time" does not."""
    plain = _words(re.sub(r"(?i)[ _.]?of[ _.]?(day|month|year)$", "", name))  # as in day_of_month
    words = [_SHORT.get(word, word) for word in plain if word not in _ASIDES]
    if words == ["t"]:
        return "time" if name.startswith("t") else ""  # T is a temperature
    if words and words[-1] in _STAMPS and _BIRTHS.isdisjoint(words):
        return words[-1]
    if words and {*words} <= {*_COUNTERS, "stamp"}:
        return "time"
    return words[0] if len(words) == 1 and words[0] in _PARTS else ""
