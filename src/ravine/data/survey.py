"""What all the rows of a table show of one column."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ravine.errors import InputError
from ravine.tables import Kind, as_kind, kind_of


@dataclass(frozen=True)
class Survey:
    """A column's kind, gaps, extremes and categories. Those of different rows add with +."""

    name: str
    kind: Kind
    origin: str  # the first file or partition that shows its kind
    filled: int  # cells that are no gap
    counts: Counter[Any] | None  # of its values; None if it has too many, or they are not asked
    most: int  # different values that are counted
    extremes: tuple[Any, ...] = ()  # of numbers and dates

    @classmethod
    def of(cls, cells: pd.Series, origin: str, most: int, counted: bool = False) -> "Survey":
        """Categories are always counted, and with `counted` so are numbers."""
        name, kind, counts = str(cells.name), kind_of(cells), None
        cells = as_kind(cells, kind)
        if (counted or kind == "category") and len(found := cells.value_counts()) <= most:
            counts = Counter(found.to_dict())
        if kind == "category":
            return cls(name, kind, origin, int(cells.count()), counts, most)
        array = cells.to_numpy()
        filled = int(np.count_nonzero(array == array))
        extremes = (np.fmin.reduce(array), np.fmax.reduce(array)) if filled else ()
        return cls(name, kind, origin, filled, counts, most, extremes)

    def __add__(self, other: "Survey") -> "Survey":
        if not (self.filled and other.filled):
            return self if self.filled else other
        if self.kind != other.kind:
            raise InputError(
                f"Column {self.name!r} is read as a {self.kind} in {self.origin}, and as a "
                f"{other.kind} in {other.origin}. Make them agree, or say which with --number, "
                f"--category or --date."
            )
        counts = None if self.counts is None or other.counts is None else self.counts + other.counts
        ends = self.extremes + other.extremes
        return replace(
            self,
            filled=self.filled + other.filled,
            counts=counts if counts and len(counts) <= self.most else None,
            extremes=ends and (min(ends), max(ends)),
        )

    @property
    def varies(self) -> bool:
        if self.extremes:
            return len(set(self.extremes)) > 1
        return self.counts is None or len(self.counts) > 1
