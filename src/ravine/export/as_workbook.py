"""A model as a workbook of live formulas, with no macros: type the inputs, read the prediction."""

from io import BytesIO
from math import isnan
from pathlib import Path

import numpy as np

from ravine.encoding import Column
from ravine.errors import InputError, setting
from ravine.export.formulas import Book, Formula, Sheet, Styled, calculate
from ravine.export.outline import MARK, Outline, spellings, takes
from ravine.limits import MAX_WORKBOOK_WEIGHTS

_EPOCH = 25569  # 1970-01-01, as a spreadsheet counts days
_DAY = 86_400  # seconds
_VALUE = "D"  # the column of the sheet Values that holds them


def files(outline: Outline, path: Path) -> dict[Path, bytes]:
    _check_size(outline)
    book, columns = Book(file := BytesIO()), outline.model.columns
    headline = 1 if outline.kind == "classification" else len(outline.results)
    front, middle = book.sheet("Predict", 28, 20, 52, 32), book.sheet("Values", 28, 12, 12, 12)
    first_input = headline + 7  # under the title, the prediction and their headings
    lists = _values(book, middle, columns, front, first_input)
    values = [middle.at(f"${_VALUE}${2 + place}") for place in range(len(columns))]
    pairs = zip(outline.results, calculate(book, outline, values), strict=True)
    results = [
        (name, Formula(f'IFERROR({cell},"Check the inputs")', result))
        for (name, result), cell in pairs
    ]

    front.hide_gridlines(2)
    front.set_landscape()
    front.fit_to_pages(1, 0)
    front.add(Styled(MARK, "title"))
    front.add("Type over the example in the yellow cells. An empty cell counts as missing.")
    _show(front, "Prediction", results[:headline], "result")
    _inputs(front, outline, values, lists)
    if chances := results[headline:]:
        _show(front, "Probability", chances, "share")
    front.heading("About the model", "", "", "")
    for line in outline.about:
        front.add(Styled(line, "fixed"))
    book.close()
    return {path: file.getvalue()}


def _check_size(outline: Outline) -> None:
    if outline.kind == "map":
        weights = outline.model.codebook.size
        advice = "Train a smaller map, with " + setting("grid") + " or " + setting("units")
    else:
        weights = sum(member.weight_count for member in outline.model.members)
        advice = "Fit a smaller model, as with " + setting("max_weights", 10000)
    if weights > MAX_WORKBOOK_WEIGHTS:
        size = f"The model has {weights:,} weights, and a workbook takes {MAX_WORKBOOK_WEIGHTS:,}. "
        raise InputError(size + advice + ", or export it as .onnx, .c or .py.")


def _show(sheet: Sheet, title: str, results: list[tuple[str, Formula]], style: str) -> None:
    sheet.heading(title, "", "", "")
    for name, formula in results:
        sheet.add(name, Styled(formula, style))


def _values(
    book: Book, sheet: Sheet, columns: tuple[Column, ...], front: Sheet, first: int
) -> dict[int, str]:
    """Turn what is typed into values. Returns where each category's levels are listed."""
    lists, categories = {}, None
    sheet.heading("Input", "Code", "Code, trimmed", "Value")
    for place, column in enumerate(columns):
        typed, r = front.at(f"B{first + place}"), sheet.row
        text = f'IF(ISLOGICAL({typed}),IF({typed},"TRUE","FALSE"),{typed}&"")'
        trimmed = f'TRIM(CLEAN(SUBSTITUTE({text},"\xa0"," ")))'
        if column.kind != "category":
            sheet.add(column.name, "", "", Formula(_number(column, typed, trimmed)))
            continue
        categories = categories or book.sheet("Categories", 28, 8)
        categories.heading(column.name, "Code")
        start = categories.row
        for spelt, code in spellings(column).items():
            if spelt:
                end = categories.add(spelt, -1 if isnan(code) else code + 1)
        lists[place] = categories.at(f"$A${start}:$A${start + max(len(column.levels) - 1, 0)}")
        # MATCH would ignore letter case, and take * and ? as patterns.
        texts, codes = (categories.at(f"${c}${start}:${c}${end}") for c in "AB")
        sheet.add(
            column.name,
            Formula(f"SUMPRODUCT(EXACT({texts},{text})*{codes})"),
            Formula(f"IF(B{r}<>0,B{r},SUMPRODUCT(EXACT({texts},{trimmed})*{codes}))"),
            Formula(f'IF(OR({trimmed}="",C{r}<0),"",C{r}-1)'),
        )
    return lists


def _number(column: Column, typed: str, trimmed: str) -> str:
    """The formula of a number's or a date's value. A spreadsheet counts times in days."""
    value = f"{typed}*{_DAY if column.is_clock else 1}-{_EPOCH * (column.kind == 'date')}"
    gaps = [f"{value}={code!r}" for code in column.gap_codes]
    gaps += [f"{value}<{column.fences[0]},{value}>{column.fences[1]}"] if column.fences else []
    value = f'IF(OR({",".join(gaps)}),"",{value})' if gaps else value
    return f'IF(OR(ISNUMBER({typed}),ISLOGICAL({typed})),{value},IF({trimmed}="","",NA()))'


def _inputs(sheet: Sheet, outline: Outline, values: list[str], lists: dict[int, str]) -> None:
    model = outline.model
    sheet.heading("Inputs", "", "", "")
    sheet.set_selection(sheet.row - 1, 1, sheet.row - 1, 1)
    for place, (column, x) in enumerate(zip(model.columns, outline.example.tolist(), strict=True)):
        example: float | str = x + _EPOCH if column.kind == "date" else x
        style, note = str(column.kind), takes(column)
        if column.is_clock:
            example, style, note = x / _DAY, "clock", "a time, such as 13:45"
        elif column.kind == "category":
            example = column.show(x)
            choices = {"validate": "list", "source": f"={lists[place]}", "show_error": False}
            sheet.data_validation(sheet.row - 1, 1, sheet.row - 1, 1, choices)
        check = Formula(_check(outline, place, values[place], f"B{sheet.row}"))
        notes = Styled(note, "note"), Styled(check, "warning")
        sheet.add(column.name, Styled(example, style), *notes)


def _check(outline: Outline, place: int, value: str, typed: str) -> str:
    kind, odd = outline.model.columns[place].kind, '""'
    if kind == "category":
        odd = f'IF({value}<0,"Not met in training","")'
    elif domain := getattr(outline.model, "domain", None):
        low, high = np.clip([domain.low[place], domain.high[place]], -1e100, 1e100)
        odd = f'IF(OR({value}<{low},{value}>{high}),"Outside what training covered","")'
    gap = f'IF(ISNUMBER({typed}),"A code or a slip: taken as missing","Missing")'
    return f'IFERROR(IF({value}="",{gap},{odd}),"Type a {kind}, or empty the cell")'
