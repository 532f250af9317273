"""What a fit tells its user: a kind of notice, the facts, and the wording of each kind."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from string import Formatter
from typing import Any

from ravine.errors import Aside, filled, hint, setting
from ravine.text import count, listing

# In a wording, {names} lists a tuple, and {rows:row} gives "1 row" or "2 rows".
WORDINGS = {
    "left_out_columns": "Left out {names}: {reason}.",
    "left_out_rows": "Left out {rows:row} with no target, or a weight of 0.",
    "gap_code": "Took {code} as missing in {names}" + hint("not_gaps", "{code}") + ".",
    "wild_cells": (
        "Column {name!r} holds {cells}, over {times} times further out than its other values "
        "reach. That was treated as missing."
    ),
    "wild_targets": (
        "The target {name!r} holds {cells}, beyond its other values by over {times} times their "
        "range. That was not learned from, but counts in the errors. If it is a slip, correct it."
    ),
    "copies": (
        "The {rows:,} rows hold {copies:duplicate}. The copies of a row are held out together, so "
        "that they do not flatter the validation error."
    ),
    "validation_copies": (
        "{copies:,} of the {rows:,} validation rows are among the training rows too, so the "
        "validation error flatters the model."
    ),
    "unchecked_subjects": (
        "Rows that share their {names} seem alike, and the fit ended before it could hold them out "
        "together. Expect a larger error for new subjects."
    ),
    "unchecked_inputs": (
        "Rows with equal inputs seem alike, and the fit ended before it could hold them out "
        "together. Expect a larger error for new inputs."
    ),
    "as_labels": "Took the numbers in {name!r} as labels, as near ones do not have near results.",
    "like_labels": "The numbers in {name!r} act like labels, but are used as amounts"
    + hint("categories", "{name}")
    + ".",
    "unchecked_time": (
        "Rows that are near in {names} seem alike, and the fit ended before it could hold out "
        "later ones. Expect a larger error on those."
    ),
    "rare_classes": (
        "There are fewer than {rows} rows of {names}: too few to learn a class well, or to tell "
        "its error."
    ),
    "class_in_one_group": (
        "All the rows of {names} are in one group. Where a class's only group is held out, its "
        "rows cannot be right, which raises the validation error."
    ),
    "leak": (
        "The target is given away by {names} alone. If that will not be known when you predict, "
        "leave it out" + hint("ignore") + "."
    ),
    "truth_table": (
        "The table lists every combination of its inputs, so there are no new rows to predict, and "
        "the error on its own rows is the one that counts."
    ),
    "sampled": "Comparing on a random {sample:,} of the {rows:,} rows"
    + Aside(" (", setting("stream", False), " takes all)")
    + ".",
    "few_held_out": "The error estimate is weak: it rests on only {rows:row}.",
    "no_gain": "On held-out rows this model is no better than guessing {guess}.",
    "few_found": (
        "The usual threshold of 0.5 finds only {found:,} of the {rows:,} rows of {name!r}. To find "
        "more, fit with a lower one"
        + hint("threshold")
        + ", or with the cost of a miss"
        + hint("cost")
        + "."
    ),
    "rows_changed": (
        "These are not the rows of the earlier fit, split as they were then. If the networks "
        "trained on some that are now held out, the validation error flatters them."
    ),
    "unlearnable": (
        "The first rows lacked some or all of the values of {names}, so the networks have no "
        "input for those. To learn from them, fit afresh."
    ),
    "found_order": "Took {name!r} as the time of each row" + hint("order") + ".",
    "long_gaps": "Left out {rows:row} in long gaps, or in gaps that begin or end a record.",
    "growing_error": (
        "Errors add up along a run, so the stated error holds only for runs of up to {steps:step}. "
        "Longer ones do worse, and their intervals widen" + hint("interval") + "."
    ),
    "many_levels": (
        "The map tells apart only the {most} commonest categories of {names}. It takes the others "
        "as one."
    ),
    "unseen_levels": "The map has room for {most} categories of {names}. Later ones count as one.",
    "no_unit": "No unit for {rows:row} of only {what}: {named}.",
    "idle_units": "{units:unit} won no row{reason}.",
    "few_segments": "Made {made:segment}, not {asked}: too few units won rows.",
}
_FORMAT_1_HINT = " (--ignore)."  # the one flag that its stored words could end in


@dataclass(frozen=True)
class Notice:
    """Code goes by its `kind`, a key of `WORDINGS`. `str` gives it in words.

    The fact "text" replaces the wording. It is all that a file of format 1 kept.
    """

    kind: str
    facts: dict[str, int | float | str | tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        str(self)  # a damaged file is refused when it is opened

    def __str__(self) -> str:
        if "text" in self.facts:
            text = str(self.facts["text"])
            bare = text.removesuffix(_FORMAT_1_HINT)
            return text if bare == text else bare + hint("ignore") + "."
        return filled(WORDINGS[self.kind], lambda words: _Wording().format(words, **self.facts))

    @property
    def is_omission(self) -> bool:
        """Whether it says what was left out of the table. The others are cautions."""
        return self.kind in ("left_out_columns", "left_out_rows", "found_order", "long_gaps")


def worded(notices: Iterable[Notice]) -> tuple[str, ...]:
    return tuple(map(str, notices))


class _Wording(Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        if isinstance(value, tuple):
            return listing(value)
        return count(value, spec) if len(spec) > 1 and spec.isalpha() else format(value, spec)
