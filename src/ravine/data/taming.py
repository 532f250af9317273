"""Keeping a few wild cells from wrecking a fit."""

from dataclasses import dataclass, replace

from ravine.data.examples import Examples
from ravine.data.wild import WildCell, blank_wild, with_fences
from ravine.encoding.columns import Column
from ravine.encoding.schema import Schema


@dataclass(frozen=True)
class Tamer:
    """A wild input becomes a gap. A wild target is not learned, but still counts in the errors."""

    schema: Schema  # with the inputs' fences
    targets: tuple[Column, ...]  # with theirs, which the model does not keep

    @classmethod
    def of(cls, sample: Examples) -> "Tamer":
        """Fences that the columns already have, from an earlier fit, are only ever widened."""
        pairs = zip(
            sample.schema.columns, with_fences(sample.schema.columns, sample.values), strict=True
        )
        columns = tuple(_widened(*pair) for pair in pairs)
        targets = with_fences(sample.schema.targets, sample.truth)
        return cls(replace(sample.schema, columns=columns), targets)

    def __call__(self, rows: Examples) -> tuple[Examples, list[WildCell], list[WildCell]]:
        """The tamed rows, and the wild inputs and targets. The values change in place."""
        inputs, truth = blank_wild(self.schema.columns, rows.values, rows.index), rows.truth.copy()
        targets = blank_wild(self.targets, truth, rows.index)
        return replace(rows, schema=self.schema, truth=truth), inputs, targets


def _widened(old: Column, new: Column) -> Column:
    if not (old.fences and new.fences):
        return new
    ends = old.fences + new.fences
    return replace(new, fences=(min(ends), max(ends)))
