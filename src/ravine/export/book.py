"""Writing a workbook row by row, in which only a `Formula` is ever a formula."""

from datetime import datetime
from io import BytesIO
from typing import Any, NamedTuple

import xlsxwriter

from ravine.errors import InputError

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


class Formula(NamedTuple):
    text: str
    result: float | str = ""  # for a viewer that does not calculate


class Styled(NamedTuple):
    cell: float | str | Formula
    style: str


Cell = float | str | Formula | Styled


class Book(xlsxwriter.Workbook):  # type: ignore[misc]
    def __init__(self, file: BytesIO, too_large: InputError) -> None:
        super().__init__(file, {"in_memory": True})
        self.set_properties({"created": datetime(2000, 1, 1)})  # equal models, equal bytes
        self.styles = {name: self.add_format(style) for name, style in _STYLES.items()}
        self.too_large = too_large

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
            raise self.book.too_large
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
