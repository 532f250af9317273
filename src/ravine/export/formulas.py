"""A model's arithmetic as sheets of formulas. No formula holds any of the user's text.

Each step is a block with a row for each output: its name in column A, its result in column B, and
its numbers further on. A result is a number, or "" for a gap.
"""

import re
from datetime import datetime
from io import BytesIO
from math import isnan
from typing import Any, NamedTuple

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name as letter

from ravine.errors import InputError, setting
from ravine.export.outline import Outline
from ravine.functions import FUNCTIONS
from ravine.primitives import LOOKUP, Dense, Distances, Elementwise

_INPUT = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#BBBBBB", "align": "right"}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "heading": {"bold": True, "bottom": 1},
    "result": {"bold": True, "bg_color": "#DDEBF7", "align": "right"},
    "share": {"num_format": "0.0%"},
    "note": {"font_color": "#555555", "indent": 1},
    "warning": {"font_color": "#B34700", "bold": True, "indent": 1},
    "fixed": {"font_name": "Courier New", "font_size": 9},
    "number": _INPUT,
    "date": _INPUT | {"num_format": "yyyy-mm-dd hh:mm"},
    "clock": _INPUT | {"num_format": "[h]:mm:ss"},
    "category": _INPUT | {"num_format": "@"},  # what is typed here stays text, as 01234 or =1+1
}

Signal = list[tuple[str, str]]  # each number's name, and its cell


class Formula(NamedTuple):
    text: str
    result: float | str = ""  # for a viewer that does not calculate


class Styled(NamedTuple):
    cell: float | str | Formula
    style: str


Cell = float | str | Formula | Styled


class Book(xlsxwriter.Workbook):  # type: ignore[misc]
    def __init__(self, file: BytesIO) -> None:
        super().__init__(file, {"in_memory": True})
        self.set_properties({"created": datetime(2000, 1, 1)})  # equal models, equal bytes
        self.styles = {name: self.add_format(style) for name, style in _STYLES.items()}

    def sheet(self, name: str, *widths: int) -> "Sheet":
        sheet: Sheet = self.add_worksheet(name, Sheet)
        sheet.book = self
        for place, width in enumerate(widths):
            sheet.set_column(place, place, width)
        return sheet


class Sheet(xlsxwriter.worksheet.Worksheet):  # type: ignore[misc]
    book: Book
    row = 1  # the next one, counted as formulas count

    def add(self, *cells: Cell) -> int:
        """Write the next row, and return its number."""
        if self.row > self.xls_rowmax or len(cells) > self.xls_colmax:
            advice = "Export it as .onnx, .c or .py, or fit with " + setting("max_weights", 10000)
            raise InputError("The model needs more rows or columns than a sheet has. " + advice)
        for place, each in enumerate(cells):
            cell, name = each if isinstance(each, Styled) else (each, "")
            where, style = (self.row - 1, place), self.book.styles.get(name)
            if isinstance(cell, Formula):
                self.write_formula(*where, cell.text, style, cell.result)
            elif not isinstance(cell, str):
                self.write_number(*where, _Exact(cell), style)
            else:
                (self.write_string if cell else self.write_blank)(*where, cell, style)
        self.row += 1
        return self.row - 1

    def heading(self, *names: str) -> None:
        if self.row > 1:
            self.add()
        self.add(*(Styled(name, "heading") for name in names))

    def at(self, cells: str) -> str:
        """A reference to these cells from another sheet."""
        return f"'{self.name}'!{cells}"


class _Exact(float):
    """XlsxWriter would keep 16 digits, and a column near 1e9 with a spread of 1 needs all 17."""

    __slots__ = ()

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


def calculate(book: Book, outline: Outline, values: list[str]) -> list[str]:
    """The cells of `outline.results`, from a cell for each column's value."""
    model, sheet, parts = outline.model, book.sheet("Scores", 24), []
    for number, (share, steps) in enumerate(outline.chains, 1):
        own = book.sheet("Map" if outline.kind == "map" else f"Network {number}", 24)
        x = [(column.name, value) for column, value in zip(model.columns, values, strict=True)]
        for step in steps:
            if isinstance(step, Elementwise):
                x = _elementwise(own, step, x)
            else:
                x = _units(own, step, x)
        parts.append([Formula(f"{share}*{own.at(cell)}") for _, cell in x])
    if outline.kind == "map":
        return _nearest(sheet, model.segments.tolist(), [own.at(cell) for _, cell in x])
    sheet.heading("", "Score", *(f"Network {number + 1}" for number in range(len(parts))))
    for name, *row in zip(model.names, *parts, strict=True):
        sheet.add(name, Formula(f"SUM(C{sheet.row}:{letter(len(parts) + 1)}{sheet.row})"), *row)
    if outline.kind == "regression":
        cells = [f"B{row}" for row in range(2, sheet.row)]
        for place, function, limit in outline.limits:
            kept = Formula(f"{function[1:].upper()}({cells[place]},{limit!r})")
            cells[place] = f"B{sheet.add('Within its limit', kept)}"
        return [sheet.at(cell) for cell in cells]
    return _chosen(sheet, model.names, outline.lead)


def _chosen(sheet: Sheet, classes: tuple[str, ...], lead: float) -> list[str]:
    scores, names = (f"${c}$2:${c}${1 + len(classes)}" for c in "BA")
    sheet.heading("", "Odds", "Probability")
    odds, found = f"$B${sheet.row}:$B${sheet.row + len(classes) - 1}", []
    for row, name in enumerate(classes, 2):
        power = Formula(f"EXP(MAX(-700,B{row}-MAX({scores})))")
        found.append(sheet.add(name, power, Formula(f"B{sheet.row}/SUM({odds})")))
    sheet.add()
    place = f"MATCH(MAX({scores}),{scores},0)"
    if lead:
        place = f"IF(B3-B2>B{sheet.add('Threshold, in log odds', lead)},2,1)"
    best = sheet.add("Chosen" if lead else "Likeliest", Formula(f"INDEX({names},{place})"))
    return [sheet.at(f"B{best}"), *(sheet.at(f"C{row}") for row in found)]


def _nearest(sheet: Sheet, segments: list[int], distances: list[str]) -> list[str]:
    sheet.heading("Unit", "Segment", "Distance")
    for unit, (segment, distance) in enumerate(zip(segments, distances, strict=True)):
        last = sheet.add(unit, segment, Formula(distance))
    sheet.heading("Nearest", "Segment", "Distance")
    found = (f"INDEX({c}2:{c}{last},MATCH(MIN(C2:C{last}),C2:C{last},0))" for c in "ABC")
    row = sheet.add(*(Formula(f'IF(C2="","",{each})') for each in found))
    return [sheet.at(f"{c}{row}") for c in "ABC"]


def _elementwise(sheet: Sheet, step: Elementwise, inputs: Signal) -> Signal:
    if len(step.table):
        sheet.heading("Lookups", "Value")
    rows, outputs = [sheet.add("", entry) for entry in step.table.tolist()], []
    sheet.heading("Each", "Result", "Scaled", "Offset", "Scale", "Gain", "Shift", "If missing")
    for function, source, *numbers, at_gap in step.terms():
        r, (name, x) = sheet.row, inputs[source]
        y = f"INDEX(B${rows[0]}:B${rows[-1]},1+C{r})" if function == LOOKUP else _of(function, r)
        gap: tuple[str, Cell] = ('""', "") if isnan(at_gap) else (f"H{r}", at_gap)
        result = Formula(f'IF(C{r}="",{gap[0]},G{r}+F{r}*({y}))')
        sheet.add(name, result, Formula(f'IF({x}="","",({x}-D{r})/E{r})'), *numbers, gap[1])
        outputs.append((name, f"B{r}"))
    return outputs


def _units(sheet: Sheet, step: Dense | Distances, inputs: Signal) -> Signal:
    """Each input has a column from D on, and each unit a row of weights or its centre."""
    (names, cells), dense = zip(*inputs, strict=True), isinstance(step, Dense)
    headings = ["Sum", *names, "Bias"] if dense else ["Distance", *names]
    sheet.heading(step.function, "Result", *headings)
    span = f"D{{0}}:{letter(2 + len(inputs) + dense)}{{0}}".format

    def add(label: str, formula: str, *more: float) -> str:
        return span(sheet.add(label, "", "", *(Formula(formula.format(x)) for x in cells), *more))

    if isinstance(step, Dense):
        rows, total = step.units, f"SUMPRODUCT({add('Input', '{}', 1)},{{}})"
    else:
        known, x = add("Known", 'IF({}="",0,1)'), add("Input", 'IF({0}="",0,{0})')
        shares = span(sheet.add("Share", "", "", *step.shares.tolist()))
        at = sheet.add("Share known", "", Formula(f"SUMPRODUCT({known},{shares})"))
        share = measure = f"C{at}"
        if step.metric == "cosine":
            length = Formula(f"IF({share}=0,0,SQRT(SUMSQ({x})/{share}))")
            measure = f"C{sheet.add('Length', '', length)}"
            x += f"/{measure}"
        power = 1 if step.metric == "manhattan" else 2
        mean = f"SUMPRODUCT({known},ABS({x}-{{}})^{power})/{share}"
        rows, total = step.centres, f'IF({measure}=0,"",({mean})^{1 / power})'
    outputs = []
    for number, row in enumerate(rows.tolist(), dense):  # a map counts its units from 0
        r = sheet.row
        result = Formula(f'IF(C{r}="","",{_of(step.function, r)})')
        sheet.add(f"Unit {number}", result, Formula(total.format(span(r))), *row)
        outputs.append((f"Unit {number}", f"B{r}"))
    return outputs


def _of(function: str, row: int) -> str:
    """The function's formula, of that row's column C."""
    # Excel's ASINH loses digits far below 0.
    formula = FUNCTIONS[function].formula.replace("asinh(x)", "sign(x) * asinh(fabs(x))")
    formula = re.sub(r"\bf(?=abs|max|min)|=(?==)| ", "", re.sub(r"\bx\b", f"C{row}", formula))
    return formula.upper()
