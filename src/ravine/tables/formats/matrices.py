"""MATLAB, NumPy and JSON files, which do not say which way their rows run."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pandas as pd

from ravine.arrays import Array
from ravine.errors import InputError, hint, setting, unknown
from ravine.tables.names import check_width, default_names
from ravine.tables.options import ReadOptions
from ravine.tables.rows import JUDGED
from ravine.text import listing

_FEW, _MANY = 5, 15  # so few rows are no table beside many columns; so many may well be one
_JSON_LINES = re.compile(r"\s*\{(.*\}[ \t]*[\r\n]\s*\{|[^\[{\n]*\}\s*$)")
_MILLISECONDS = r"-?\d{11,13}"  # since 1970, as pandas writes a time


@dataclass(frozen=True)
class MatrixReader:
    """A reader that turns a table if it is sure to lie sideways, and refuses if it may."""

    stream: IO[bytes]
    options: ReadOptions
    known: Collection[str]  # the names that a model expects
    notices: list[str]

    def numpy(self) -> pd.DataFrame:
        array = np.load(self.stream, allow_pickle=False)
        frame = pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False))
        return frame.T if array.ndim == 2 and self._turns_matrix("column", array, []) else frame

    def matlab(self) -> pd.DataFrame:
        """Read the variables that have as many rows as the largest, side by side."""
        from scipy.io import loadmat

        saved = loadmat(self.stream, simplify_cells=True)
        every, wanted = _variables(saved), list(map(str, self.options.sheet))
        if absent := [name for name in wanted if name not in saved | every]:
            raise unknown("variable", absent[0], every)
        every = _variables({name: (saved | every)[name] for name in wanted}) if wanted else every
        arrays = {name: array for name, array in every.items() if array.ndim in (1, 2)}
        if not arrays:
            raise InputError("The file holds no vector or matrix. Save a table with writetable.")
        name, largest = max(arrays.items(), key=lambda item: item[1].size)
        beside = [a for a in arrays.values() if a is not largest and not _is_names(a)]
        beside = [a for a in beside if a.shape != largest.shape or len(a) <= _FEW]
        turned = largest.ndim == 2 and self._turns_matrix(name, largest, beside)
        rows = largest.shape[1 if turned else 0]
        used = {name: a if len(a) == rows else a.T for name, a in arrays.items() if rows in a.shape}
        others = {name: array for name, array in arrays.items() if name not in used}
        widths = [array.size // rows for array in used.values()]
        check_width(sum(widths))
        left_out = [name for name in every if name not in used]
        about = f"the variables of {rows:,} rows, not {listing(left_out)}"
        rivals = sum(a.size for a in others.values() if len(a) >= _MANY and not _is_names(a))
        if (wanted and rivals) or rivals > rows * sum(widths) / 10:
            use = "Name the variables of one: " + setting("sheet", *used)
            raise InputError("The file holds several tables. " + use + f" reads {about}.")
        if not wanted and _could_be_stacked(used, widths):
            use = "Name those to read with " + setting("sheet")
            raise InputError(f"{listing(list(used))} could be one table or two. " + use + ".")
        if left_out:
            self.notices.append(f"Read {about}" + hint("sheet") + ".")
        frames = []
        for (name, array), width in zip(used.items(), widths, strict=True):
            names = default_names(width, stem=name) if width > 1 else [name]
            headings = {tuple(a) for a in others.values() if len(a) == width and _is_names(a)}
            if len(headings) == widths.count(width) == 1:
                names = list(headings.pop())
            frames.append(pd.DataFrame(array, columns=names))
        return pd.concat(frames, axis="columns")

    def json(self) -> pd.DataFrame:
        """Read records, rows or columns, perhaps under the key "data"."""
        text = self.stream.read().decode(self.options.encoding or "utf-8-sig")
        if _JSON_LINES.match(text):
            text = "[" + ",".join(filter(str.strip, re.split("[\r\n]", text))) + "]"
        # Longer whole numbers are identifiers, which a column of floats would round.
        held = json.loads(text, parse_int=lambda digits: digits if digits[15:] else int(digits))
        about = held if isinstance(held, dict) else {}
        if isinstance(next(iter(about.get("data") or ()), 0), list | dict):
            held = about["data"]
        if isinstance(held, dict):
            frame = pd.DataFrame(held, dtype=object)  # so that each cell keeps its type
            frame = frame.T if self._turns(self._are_keys_rows(frame), frame.shape) else frame
        elif isinstance(held[0], dict):
            frame, schema = pd.json_normalize(held), about.get("schema", ())
            if "pandas_version" in schema and "primaryKey" in schema:
                frame = frame.set_index(schema["primaryKey"])
        else:
            names = about.get("columns", about.get("feature_names"))  # as in scikit-learn's data
            frame = pd.DataFrame(held, about.get("index"), names)
            frame = frame.assign(**{key: about[key] for key in about.keys() & {"target"}})
            frame = frame.T if not about and self._turns_matrix("column", frame, []) else frame
        if frame.index.name is None and frame.index.map(str).str.fullmatch(_MILLISECONDS).any():
            frame.index = pd.to_datetime(frame.index.astype(np.int64), unit="ms")
        return frame

    def _turns(self, sideways: bool | None, shape: tuple[int, ...]) -> bool:
        """Return whether to transpose: as the user says, or else as the file shows, if it does."""
        rows, columns = (f"{side:,}" for side in shape)
        if self.options.transpose is not None:
            return self.options.transpose
        if sideways is None:
            use = setting("transpose", False) + " for the first, or " + setting("transpose", True)
            raise InputError(f"The file could hold {rows} rows or {columns}. Use " + use + ".")
        if sideways:
            self.notices.append(f"Read {columns} rows, not {rows}" + hint("transpose", False) + ".")
        return sideways

    def _turns_matrix(self, name: str, matrix: Array, beside: list[Array]) -> bool:
        """Return whether a matrix has a sample in each column, by its shape and its neighbours'."""
        height, width = shape = matrix.shape
        expected = sum(each.startswith(f"{name}_") for each in self.known)
        shared = {side for each in beside for side in each.shape if side in shape}
        # Times or wavelengths may run along either side, so a rising vector shows nothing.
        telling = {side for each in beside if not _rises(each) for side in each.shape} & shared
        sideways: bool | None = None
        if expected and expected in shape:
            sideways = width != expected
        elif self.options.sheet and len(shared) == 1:
            sideways = height not in shared
        elif height >= width or not height:
            rival = width in shared and width > (_MANY if height in telling else _FEW)
            sideways = None if rival and height > width else False
        elif height <= _FEW and shared:
            sideways = True if shared == {width} or width in telling else None
        elif height < _MANY and telling == {width}:
            sideways = True
        elif (height >= _MANY and telling == {height}) or (not shared and 2 * height >= width):
            sideways = False
        return self._turns(sideways, shape)

    def _are_keys_rows(self, frame: pd.DataFrame) -> bool | None:
        """Return whether an object's keys, which are the frame's columns, label rows."""
        outer, inner = frame.columns, frame.index.map(str)
        if inner.isin(self.known).any() != outer.isin(self.known).any():
            return bool(inner.isin(self.known).any())
        if isinstance(frame.index, pd.RangeIndex) and not _are_row_labels(outer):  # lists, by name
            return False
        # A column's cells are of one type, where a row's may be of several.
        types = frame.iloc[:JUDGED, :JUDGED].map(type, na_action="ignore")
        mixed_outer, mixed_inner = (types.nunique(axis).max() > 1 for axis in (0, 1))
        if mixed_outer != mixed_inner:
            return bool(mixed_outer)
        # The kind of the keys has a vote, and so has a number that only rows could have.
        for_outer = _are_row_labels(outer) + (len(outer) >= _MANY and len(inner) <= _FEW)
        for_inner = _are_row_labels(inner) + (len(inner) >= _MANY and len(outer) <= _FEW)
        return None if for_outer == for_inner else for_outer > for_inner


def _could_be_stacked(names: Collection[str], widths: list[int]) -> bool:
    """Return whether variables of one length pair up, as training and test sets do."""
    paired = len(set(widths)) > 1 and all(widths.count(width) > 1 for width in widths)
    roles = [re.sub("(?i)train(ing)?|test(ing)?|val(idation)?", "", name) for name in names]
    return paired or len(set(roles)) < len(roles)


def _variables(saved: dict[str, Any]) -> dict[str, Array]:
    """Return the variables and the fields of structs. Those with no cells have no dimensions."""
    arrays = {}
    for name, each in saved.items():
        if isinstance(each, list) and each and isinstance(each[0], dict):  # an array of structs
            each = {key: cells.to_numpy() for key, cells in pd.DataFrame(each).items()}
        if isinstance(each, dict):
            for key, array in _variables(each).items():
                arrays[f"{name}.{key}" if key in saved or key in arrays else key] = array
        elif isinstance(each, np.ndarray) and each.size and each.dtype.kind != "V":
            as_gaps = np.frompyfunc(lambda cell: cell if np.size(cell) else None, 1, 1)
            arrays[name] = np.asarray(as_gaps(each)) if each.dtype == object else each
        elif not name.startswith("__"):
            arrays[name] = np.array(None)
    return arrays


def _is_names(array: Array) -> bool:
    return all(isinstance(cell, str) for cell in array) and len(set(array)) == len(array)


def _rises(array: Array) -> bool:
    return array.ndim == 1 and array.dtype.kind in "fiu" and all(array[1:] > array[:-1])


def _are_row_labels(keys: pd.Index) -> bool:
    """Return whether keys are times or row numbers. Years and wavelengths may name columns."""
    if keys.str.fullmatch(r"\d{1,9}").all():
        numbers = keys.astype(int).to_series()  # rounding makes even steps differ by 1
        return bool(numbers.min() <= 1 or numbers.diff().max() - numbers.diff().min() > 1)
    return bool(keys.str.fullmatch(rf"{_MILLISECONDS}|\d{{4}}-\d\d-\d\d.*").any())
