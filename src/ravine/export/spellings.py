"""The ways to spell a category, listed, so that an export needs no rules of its own."""

import re
import unicodedata
from collections.abc import Iterator

import pandas as pd

from ravine.encoding.columns import UNSEEN, Column, to_values
from ravine.tables import BLANKS, MARKERS, TRUTHS

_NUMBER = re.compile(r"(-?[0-9]+)(?:[.,]([0-9]*?)0*)?")  # its whole part, and its decimals
_MOST_DECIMALS = 6  # as C's %f writes


def spellings(column: Column) -> dict[str, float]:
    """Each text's value, as `predict` reads it: the place of its level, or NaN for a gap.

    The levels themselves come first, in order. Any text that is not listed is an unseen category.
    """
    known = *column.levels, *column.gaps, "0", "1"  # the last two may be False and True
    texts = [*column.levels, *(text for each in known for text in _variants(each))]
    texts = list(dict.fromkeys([*texts, *TRUTHS, "", *sorted(MARKERS), *column.gaps]))
    values = to_values([column], pd.DataFrame({column.name: texts}))[:, 0].tolist()
    return {text: value for text, value in zip(texts, values, strict=True) if value != UNSEEN}


def _variants(text: str) -> Iterator[str]:
    """What may mean the same. `predict` is the judge."""
    text = unicodedata.normalize("NFC", text.strip(BLANKS)).replace("\xa0", " ")
    for cased in text, text.lower(), text.capitalize(), text.title(), text.upper():
        yield from (cased, unicodedata.normalize("NFD", cased), cased.replace(" ", "\xa0"))
    if number := _NUMBER.fullmatch(text):
        whole, decimals = number.groups("")
        for places in range(_MOST_DECIMALS + 1):
            padded = decimals.ljust(places, "0")
            yield from (f"{whole}{mark}{padded}" if padded else whole for mark in ".,")
