"""The columns that a model reads and predicts."""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from ravine.encoding.columns import Column, known_columns
from ravine.tables import Known, Reading, readings_of

Task = Literal["regression", "classification"]
LabelType = Literal["text", "integer", "number", "truth"]


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]  # the inputs that are used
    targets: tuple[Column, ...]  # numbers, or one category whose levels are the classes
    offered: tuple[str, ...]  # every input column of the training table, used or not
    label_type: LabelType

    @property
    def known(self) -> Known:
        """How the reader takes a table that has the targets too."""
        return known_columns(self.columns + self.targets, self.offered)

    def with_gaps_of(self, frame: pd.DataFrame) -> "Schema":
        """With any further markers of a gap that `frame` was read with."""
        readings = readings_of(frame)
        columns, targets = (
            tuple(c.with_gaps(readings.get(c.name, Reading()).notation.gaps) for c in part)
            for part in (self.columns, self.targets)
        )
        return replace(self, columns=columns, targets=targets)

    @property
    def task(self) -> Task:
        return "classification" if self.targets[0].levels else "regression"
