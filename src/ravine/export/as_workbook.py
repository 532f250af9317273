"""A model as a workbook of live formulas, with no macros: type the inputs, read the prediction."""

from math import isnan
from pathlib import Path

import numpy as np

from ravine.arrays import Floats
from ravine.encoding.columns import Column
from ravine.errors import InputError
from ravine.export.book import Book, Formula, Sheet, Styled
from ravine.export.formulas import committee, nearest_unit
from ravine.export.guide import Guide, guide_to, printable
from ravine.export.spellings import spellings
from ravine.files import replacing
from ravine.limits import MAX_WORKBOOK_WEIGHTS
from ravine.maps.model import MapModel
from ravine.model.model import Model

_EPOCH = 25569  # 1970-01-01, as a spreadsheet counts days
_VALUE = "D"  # the column of the sheet Values that holds them

Result = tuple[str, float | str]  # its name, and what it is for the example


def write(model: Model | MapModel, path: Path) -> list[Path]:
    book, guide = Book(_check_size(model)), guide_to(model)
    headline, chances = _results(model, guide.example[None])
    front, middle = book.sheet("Predict", 28, 20, 52, 32), book.sheet("Values", 28, 12, 12, 12)
    first_input = len(headline) + 7  # under the title, the prediction and their headings
    lists = _values(book, middle, model.columns, front, first_input)
    values = [middle.at(f"${_VALUE}${2 + place}") for place in range(len(model.columns))]
    if isinstance(model, MapModel):
        references = nearest_unit(book, model, values)
    else:
        references = committee(book, model, values)

    front.page.hide_gridlines(2)
    front.page.set_landscape()
    front.page.fit_to_pages(1, 0)
    front.add(Styled("A model exported by ravine", "title"))
    front.add("Type over the example in the yellow cells. Leave a cell empty for a gap.")
    _show(front, "Prediction", headline, references[: len(headline)], "result")
    _inputs(front, model, guide, values, lists)
    if chances:
        _show(front, "Probability", chances, references[len(headline) :], "share")
    front.heading("About the model", "", "", "")
    for line in guide.about:
        front.add(Styled(line, "fixed"))
    with replacing(path) as draft:
        draft.write_bytes(book.close())
    return [path]


def _check_size(model: Model | MapModel) -> InputError:
    """Returns the error for a model that proves too wide or too long for one sheet."""
    if isinstance(model, MapModel):
        weights, advice = model.codebook.size, "Train a smaller map, with --grid or --units"
    else:
        weights = sum(len(each.network.weights) + len(each.encoder.table) for each in model.members)
        advice = "Fit a smaller model, as with --max-weights 10000"
    advice += ", or export it as .onnx, .c or .py."
    if weights > MAX_WORKBOOK_WEIGHTS:
        raise InputError(
            f"The model has {weights:,} weights, and a workbook takes {MAX_WORKBOOK_WEIGHTS:,}. "
            + advice
        )
    return InputError(f"The model needs more rows or columns than a sheet has. {advice}")


def _results(model: Model | MapModel, example: Floats) -> tuple[list[Result], list[Result]]:
    """The prediction, and any probabilities."""
    if isinstance(model, MapModel):
        placed = model.place(example)._asdict()
        return [(name, placed[name].item()) for name in ("unit", "segment", "distance")], []
    predicted = model.predict(example)[0]
    named: list[Result] = list(zip(model.names, predicted.tolist(), strict=True))
    if not model.classes:
        return named, []
    return [(model.targets[0].name, printable(model.classes[predicted.argmax()]))], named


def _show(sheet: Sheet, title: str, results: list[Result], found: list[str], style: str) -> None:
    sheet.heading(title, "", "", "")
    for (name, result), cell in zip(results, found, strict=True):
        sheet.add(name, Styled(Formula(f'IFERROR({cell},"Check the inputs")', result), style))


def _values(
    book: Book, sheet: Sheet, columns: tuple[Column, ...], front: Sheet, first: int
) -> dict[int, str]:
    """Turn what is typed into values. Returns where each category's levels are listed."""
    lists, categories = {}, None
    sheet.heading("Input", "Code", "Code, trimmed", "Value")
    for place, column in enumerate(columns):
        typed, r = front.at(f"B{first + place}"), sheet.row
        trimmed = f'TRIM(SUBSTITUTE({typed},"\xa0"," "))'
        if column.kind != "category":
            number = f"{typed}-{_EPOCH}" if column.kind == "date" else typed
            for code in column.gap_codes:
                number = f'IF({typed}={code!r},"",{number})'
            formula = f'IF(ISNUMBER({typed}),{number},IF({trimmed}="","",NA()))'
            sheet.add(column.name, "", "", Formula(formula))
            continue
        categories = categories or book.sheet("Categories", 28, 8)
        categories.heading(column.name, "Code")
        start = categories.row
        for text, code in spellings(column).items():
            if text:
                end = categories.add(text, -1 if isnan(code) else code + 1)
        lists[place] = categories.at(f"$A${start}:$A${start + max(len(column.levels) - 1, 0)}")
        # MATCH would ignore letter case, and take * and ? as patterns.
        texts, codes = (categories.at(f"${c}${start}:${c}${end}") for c in "AB")
        sheet.add(
            column.name,
            Formula(f'SUMPRODUCT(EXACT({texts},{typed}&"")*{codes})'),
            Formula(f"IF(B{r}<>0,B{r},SUMPRODUCT(EXACT({texts},{trimmed})*{codes}))"),
            Formula(f'IF(OR({trimmed}="",C{r}<0),"",C{r}-1)'),
        )
    return lists


def _inputs(
    sheet: Sheet, model: Model | MapModel, guide: Guide, values: list[str], lists: dict[int, str]
) -> None:
    sheet.heading("Inputs", "", "", "")
    sheet.page.set_selection(sheet.row - 1, 1, sheet.row - 1, 1)
    for place, (column, x) in enumerate(zip(model.columns, guide.example.tolist(), strict=True)):
        example: float | str = x + _EPOCH if column.kind == "date" else x
        if column.kind == "category":
            example = column.show(x)
            choices = {"validate": "list", "source": f"={lists[place]}", "show_error": False}
            sheet.page.data_validation(sheet.row - 1, 1, sheet.row - 1, 1, choices)
        check = Formula(_check(model, place, values[place]))
        takes = Styled(guide.takes[place], "note")
        sheet.add(column.name, Styled(example, column.kind), takes, Styled(check, "warning"))


def _check(model: Model | MapModel, place: int, value: str) -> str:
    kind, odd = model.columns[place].kind, '""'
    if kind == "category":
        odd = f'IF({value}<0,"Not met in training","")'
    elif isinstance(model, Model) and model.domain:
        low, high = np.clip([model.domain.low[place], model.domain.high[place]], -1e100, 1e100)
        odd = f'IF(OR({value}<{low},{value}>{high}),"Outside what training covered","")'
    return f'IFERROR(IF({value}="","A gap",{odd}),"Type a {kind}, or empty the cell")'
