"""Which columns can teach a model anything."""

import re

import numpy as np
import pandas as pd

from ravine.data.source import Source
from ravine.encoding.columns import Column
from ravine.errors import InputError
from ravine.limits import MAX_CATEGORIES, MAX_COLUMNS
from ravine.notices import Notice, worded
from ravine.tables import kind_of

_ID_WORDS = {"id", "uid", "key", "index", "idx", "row", "rowid", "no", "nr", "number", "serial"}
_COUNT_WORDS = {"sample", "record", "case", "row", "serial", "line", "item", "order", "customer"}


def choose_columns(source: Source, sample: pd.DataFrame) -> tuple[tuple[Column, ...], list[Notice]]:
    """The usable columns of `sample`, and a notice for each reason for leaving others out.

    What the sample lacks, such as a rare category, the source's other rows may have.
    """
    if sample.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"The table has {sample.shape[1]:,} columns. The limit is {MAX_COLUMNS:,}."
        )
    columns, left_out = [], dict[str, list[str]]()
    for name, cells in sample.items():
        if reason := why_unusable(source, cells, only=sample.shape[1] == 1):
            left_out.setdefault(reason, []).append(name)
        else:
            columns.append(_describe(source, cells))
    notices = [
        Notice("left_out_columns", {"names": tuple(names), "reason": reason})
        for reason, names in left_out.items()
    ]
    if not columns:
        raise InputError(" ".join(["The table has no usable input column.", *worded(notices)]))
    return tuple(columns), notices


def why_unusable(source: Source, cells: pd.Series, only: bool) -> str:
    """The reason for leaving out a column, or "". `cells` are those of the source's sample."""
    if _is_plainly_measured(cells):
        return ""
    name, kind, filled = str(cells.name), kind_of(cells), cells.count()
    if kind == "category" and filled >= 10 and (distinct := cells.nunique()) > 0.75 * filled:
        # A large table may repeat what its sample does not. Counting an identifier is costly.
        levels = source.levels(name, MAX_CATEGORIES) if distinct <= 0.95 * filled else None
        if levels is None or len(levels) > 0.75 * source.survey(name).filled:
            return "an identifier or free text, as it differs in nearly every row"
    survey = source.survey(name)
    if not survey.filled:
        return "empty"
    if not survey.varies and survey.filled == len(source):
        return "the same in every row"
    numbering = kind == "number" and not only and _named_as_identifier(name)
    if numbering and cells.nunique() >= 0.9 * len(cells) and (cells.dropna() % 1 == 0).all():
        return "a row identifier"
    return ""


def _describe(source: Source, cells: pd.Series) -> Column:
    name = str(cells.name)
    kind = "number" if _is_plainly_measured(cells) else source.survey(name).kind
    if kind != "category":
        return Column(name, kind)
    if (levels := source.levels(name, MAX_CATEGORIES)) is None:
        raise InputError(
            f"Column {name!r} has more than {MAX_CATEGORIES:,} categories, which is the limit. "
            f"Leave it out with --ignore."
        )
    return Column(name, kind, levels)


def _is_plainly_measured(cells: pd.Series) -> bool:
    """Whether its first cells hold different fractions, which spares a pass over all of them."""
    head = cells.to_numpy()[:16].tolist() if cells.dtype in (np.float32, np.float64) else []
    return len({cell for cell in head if cell % 1 > 0}) > 1


def _named_as_identifier(name: str) -> bool:
    """True of "PassengerId" and "Sample Number"; not of "paid" or "Reynolds number"."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    if name.strip() == "#" or words[:1] == ["unnamed"]:
        return True
    if len(words) > 1:
        return "id" in (words[0], words[-1]) or (
            words[-1] in _ID_WORDS and words[0] in _COUNT_WORDS
        )
    return bool(words) and words[0] in _ID_WORDS
