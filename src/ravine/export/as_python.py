"""A model as one Python file that needs only the standard library."""

import keyword
from math import isnan
from pathlib import Path

from ravine.encoding.columns import Column
from ravine.export.outline import Outline, spellings
from ravine.export.source import render
from ravine.tables import BLANKS, MARKERS


def files(outline: Outline, path: Path) -> dict[Path, bytes]:
    columns = outline.model.columns
    text = render(
        "model.py.jinja",
        outline,
        module=path.stem if path.stem.isidentifier() and not keyword.iskeyword(path.stem) else None,
        cells=list(map(_cell, columns, outline.example.tolist())),
        codes=_codes,
        gaps=["", *sorted(MARKERS), *columns[0].gaps],
        gap_codes=sorted({code for column in columns for code in column.gap_codes}),
        blanks=BLANKS,
        literal=repr,
        in_docstring=_in_docstring,
    )
    return {path: text}


def _cell(column: Column, value: float) -> float | str:
    return value if column.kind == "number" else column.show(value)


def _codes(column: Column) -> dict[str, int]:
    """Those of `spellings`, less the marks of a gap, which all columns share."""
    return {text: int(value) for text, value in spellings(column).items() if not isnan(value)}


def _in_docstring(text: str) -> str:
    return text.replace("\\", "\\\\").replace('""', '\\"\\"')
