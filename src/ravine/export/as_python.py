"""A model as one Python file that needs only the standard library."""

import keyword
from math import isnan
from pathlib import Path

from ravine.encoding.columns import Column
from ravine.export.guide import guide_to
from ravine.export.source import arithmetic, render
from ravine.export.spellings import spellings
from ravine.files import replacing
from ravine.maps.model import MapModel
from ravine.model.model import Model
from ravine.tables import BLANKS, MARKERS


def write(model: Model | MapModel, path: Path) -> list[Path]:
    guide = guide_to(model)
    text = render(
        "model.py.jinja",
        **arithmetic(model),
        guide=guide,
        module=path.stem if path.stem.isidentifier() and not keyword.iskeyword(path.stem) else None,
        example=list(map(_cell, model.columns, guide.example.tolist())),
        codes=list(map(_codes, model.columns)),
        gaps=["", *sorted(MARKERS), *model.columns[0].gaps],
        gap_codes=sorted({code for column in model.columns for code in column.gap_codes}),
        blanks=BLANKS,
        literal=repr,
        in_docstring=_in_docstring,
    )
    with replacing(path) as draft:
        draft.write_bytes(text)
    return [path]


def _cell(column: Column, value: float) -> float | str:
    return value if column.kind == "number" else column.show(value)


def _codes(column: Column) -> dict[str, int | None]:
    """Those of `spellings`, less the marks of a gap, which all columns share."""
    found = spellings(column) if column.kind == "category" else {}
    return {text: int(value) for text, value in found.items() if not isnan(value)}


def _in_docstring(text: str) -> str:
    return text.replace("\\", "\\\\").replace('""', '\\"\\"')
