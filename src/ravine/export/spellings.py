"""The ways to spell a category, listed, so that an export needs no rules of its own."""

import unicodedata

import pandas as pd

from ravine.encoding.columns import UNSEEN, Column, to_values
from ravine.tables import MARKERS, TRUTHS


def spellings(column: Column) -> dict[str, float]:
    """Each text's value, as `predict` reads it: the place of its level, or NaN for a gap.

    The levels themselves come first, in order. Any text that is not listed is an unseen category.
    """
    texts = list(column.levels)
    for level in column.levels:
        texts += [level.lower(), level.capitalize(), level.title(), level.upper()]
        texts += [unicodedata.normalize("NFD", level), f"{level}.0"]
    texts = list(dict.fromkeys([*texts, *TRUTHS, "", *sorted(MARKERS), *column.gaps]))
    values = to_values([column], pd.DataFrame({column.name: texts}))[:, 0].tolist()
    return {text: value for text, value in zip(texts, values, strict=True) if value != UNSEEN}
