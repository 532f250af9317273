"""The columns that a model reads and predicts."""

from dataclasses import dataclass
from typing import Literal

from ravine.encoding.columns import Column

Task = Literal["regression", "classification"]
LabelType = Literal["text", "integer", "number", "truth"]


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]  # the inputs that are used
    targets: tuple[Column, ...]  # numbers, or one category whose levels are the classes
    offered: tuple[str, ...]  # every input column of the training table, used or not
    label_type: LabelType

    @property
    def task(self) -> Task:
        return "classification" if self.targets[0].levels else "regression"
