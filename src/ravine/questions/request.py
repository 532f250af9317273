"""What the user asks of a search, read against a table's columns.

Linear formulas and constraints, such as "resin <= 2*filler", are parsed and never run.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from ravine.arrays import Floats, Ints
from ravine.encoding import UNSEEN, Column, to_values
from ravine.errors import InputError, require, unknown
from ravine.tables import folded, match_name, several

_NAME = re.compile(r"`([^`]+)`|((?<![\w.])[^\W\d][\w.]*)")
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "×": "*", "·": "*", "−": "-"})
_COMPARISONS = frozenset({ast.Eq, ast.Lt, ast.LtE, ast.Gt, ast.GtE})
_MOST_SIGNS = 500  # in a formula, since each may nest the parser one call deeper
_STRICT = 1e-7  # of a constraint's largest number: the margin of < and >

MOST_ANSWERS, MOST_OBJECTIVES = 100, 3


@dataclass(frozen=True, eq=False)
class Constraint:
    """The demand that a weighted sum of the inputs lies from `low` to `high`."""

    text: str
    weights: Floats  # for each column
    low: float
    high: float


@dataclass(frozen=True)
class Parser:
    """A parser of formulas in `width` columns. `place_of` finds a column, or refuses its name."""

    width: int
    place_of: Callable[[str], int]

    def formula(self, text: str) -> Floats:
        """Return each column's weight, and then the constant."""
        return self._with_an_input(self._terms(self._tree(text), text), text)

    def constraints(self, text: str) -> list[Constraint]:
        """Return one constraint for each comparison, as 10 <= a + b <= 50 has two."""
        is_text = isinstance(text, str)
        require(is_text, "A constraint", text, "text, such as 'a + b <= 100'")
        match self._tree(text):
            case ast.Compare(left, signs, others) if _COMPARISONS.issuperset(map(type, signs)):
                sides = [self._terms(side, text) for side in (left, *others)]
            case _:
                raise InputError(f"The constraint {text!r} needs =, <= or >= between two sides.")
        found = []
        for sign, (first, second) in zip(signs, pairwise(sides), strict=True):
            terms = second - first if isinstance(sign, ast.Gt | ast.GtE) else first - second
            margin = _STRICT * np.abs(terms).max() if isinstance(sign, ast.Lt | ast.Gt) else 0
            high = -self._with_an_input(terms, text)[-1] - margin
            low = high if isinstance(sign, ast.Eq) else -np.inf
            found.append(Constraint(text, terms[:-1], low, high))
        return found

    def _tree(self, text: str) -> ast.expr:
        signs = len(re.findall(r"[-+*/(×·−]", text))
        require(signs <= _MOST_SIGNS, "A formula's signs", signs, f"at most {_MOST_SIGNS}")
        try:
            ast.parse(_as_python(text, lambda _: 0), mode="eval")  # before any name is refused
        except (SyntaxError, ValueError, MemoryError):
            raise InputError(
                f"Cannot read {text!r}. Write a formula as 2*resin + 0.5*`wet filler`, with a "
                "name that holds spaces or signs in backticks."
            ) from None
        return ast.parse(_as_python(text, self.place_of), mode="eval").body

    def _terms(self, node: ast.expr, text: str) -> Floats:
        unit: Floats = np.eye(1, self.width + 1, self.width)[0]
        match node:
            case ast.Name(name):
                return np.roll(unit, 1 + int(name[1:]))
            case ast.Constant(int(number) | float(number)) if abs(number) < 1e100:
                return np.asarray(number * unit)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                terms = self._terms(operand, text)
                return -terms if isinstance(sign, ast.USub) else terms
            case ast.BinOp(left, operator, right):
                a, b = self._terms(left, text), self._terms(right, text)
                if isinstance(operator, ast.Add | ast.Sub):
                    return a + b if isinstance(operator, ast.Add) else a - b
                if isinstance(operator, ast.Mult) and not (a[:-1].any() and b[:-1].any()):
                    return np.asarray(a * b[-1] if a[:-1].any() else a[-1] * b)
                if isinstance(operator, ast.Div) and b[-1] and not b[:-1].any():
                    return np.asarray(a / b[-1])
        raise InputError(
            f"{text!r} is not linear. Inputs may only be added, or multiplied by numbers, so "
            "write a ratio such as a/b <= 2 as a <= 2*b."
        )

    def _with_an_input(self, terms: Floats, text: str) -> Floats:
        if not (terms[:-1].any() and np.isfinite(terms).all()):
            raise InputError(f"{text!r} does not depend on any input.")
        return terms


def _as_python(text: str, place_of: Callable[[str], int]) -> str:
    """Return the text with each name replaced by one that holds its place, such as x3."""
    text = _NAME.sub(lambda name: f" x{place_of(name[1] or name[2])} ", text).translate(_SIGNS)
    return re.sub(r"(?<![<>=!])=(?!=)", "==", " ".join(text.split()))


@dataclass(frozen=True)
class Request:
    """The arguments of `optimize`, `suggest` or `design`, as they were given."""

    maximize: Any = None
    minimize: Any = None
    aim: Any = None
    fixed: Any = None
    ranges: Any = None
    constraints: Any = None
    tolerances: Any = None


class Objective(NamedTuple):
    """An output, or a formula of the inputs, that is to be made small or large."""

    name: str
    sign: int  # 1 to minimise, and -1 to maximise
    weights: Floats  # for each input, then for each output, and then a constant

    def of(self, points: Floats, outputs: Floats) -> Floats:
        both = np.nan_to_num(np.hstack([points, outputs]))
        return np.asarray(both @ self.weights[:-1] + self.weights[-1])


class Goals:
    """A request, read and checked. Places count through the inputs, and then the outputs."""

    def __init__(
        self,
        request: Request,
        inputs: Sequence[Column],
        outputs: Sequence[Column] = (),
        offered: Sequence[str] = (),
    ) -> None:
        """`offered` are all the table's inputs, of which some may have been left out."""
        self.columns, self.width = (*inputs, *outputs), len(inputs)
        self._names, self._offered = [column.name for column in self.columns], offered
        self._parser = Parser(self.width, self._input_in_formula)
        self.constraints = [*chain(*map(self._parser.constraints, several(request.constraints)))]
        self.fixed = self._by_place(request.fixed, "fixed")
        self.ranges = self._by_place(self._without_formulas(request.ranges), "ranges")
        aims = self._by_place(request.aim, "aim")
        signed = [(name, -1) for name in several(request.maximize)]
        signed += [(name, 1) for name in several(request.minimize)]
        self.objectives = [self._objective(name, sign) for name, sign in signed]
        self._check(aims)
        self.limits = np.outer([-np.inf, np.inf], np.ones(len(outputs)))  # 2 x outputs
        self.aims = np.full(len(outputs), np.nan)
        for at, column in enumerate(outputs):
            if self.width + at in self.ranges:
                self.limits[:, at] = read_range(column, self.ranges.pop(self.width + at))
            if self.width + at in aims:
                self.aims[at] = read_value(column, aims[self.width + at])
        self.tolerances = np.zeros(self.width)  # the standard deviation of each input
        for place, std in self._by_place(request.tolerances, "tolerances").items():
            name = self._names[place]
            std = read_value(self.columns[self._input_in_formula(name)], std)
            require(std >= 0, f"The tolerance of {name!r}", std, "0 or more")
            self.tolerances[place] = std

    @property
    def signs(self) -> Ints:
        """For each output, 1 if it is minimised, -1 if it is maximised, and otherwise 0."""
        signed = [each.sign * each.weights[self.width : -1] for each in self.objectives]
        return np.asarray(sum(signed, np.zeros(len(self.aims))), int)

    def costs(self, points: Floats, outputs: Floats) -> Floats:
        """Return points x objectives, with signs that make the least the best."""
        costs = [each.sign * each.of(points, outputs) for each in self.objectives]
        return np.reshape(costs, (-1, len(points))).T

    def formula_columns(self, points: Floats) -> dict[str, Floats]:
        """Return the value of each objective that is a formula, named as a prediction is."""
        nothing = np.zeros((len(points), len(self.aims)))
        formulas = [each for each in self.objectives if each.name not in self._names]
        return {f"predicted_{each.name}": each.of(points, nothing).round(12) for each in formulas}

    def _place(self, name: Any) -> int:
        """Return a column's place. The user may give its position among those offered."""
        if isinstance(name, Integral) and str(name) not in self._names:
            name = dict(enumerate(self._offered)).get(int(name), name)
        found = match_name(str(name).strip("`"), dict.fromkeys([*self._names, *self._offered]))
        if found not in self._names:
            raise InputError(f"Column {found!r} was left out of the model, so it has no effect.")
        return self._names.index(found)

    def _input_in_formula(self, name: str) -> int:
        place = self._place(name)
        if place >= self.width:
            raise InputError(f"{name!r} is a result, and no input. To limit it, give it a range.")
        if self.columns[place].kind != "number":
            raise InputError(f"{name!r} holds no numbers, so it has no sum and no tolerance.")
        return place

    def _is_formula(self, name: Any) -> bool:
        is_column = folded(str(name).strip("`")) in map(folded, [*self._names, *self._offered])
        return isinstance(name, str) and not is_column and bool(re.search(r"[-+*/^×]", name))

    def _by_place(self, given: Any, what: str) -> dict[int, Any]:
        require(given is None or isinstance(given, Mapping), what, given, "a dict by name")
        placed = {self._place(name): each for name, each in (given or {}).items()}
        if len(placed) < len(given or {}):
            raise InputError(f"A column is named twice among {list(given)}.")
        return placed

    def _without_formulas(self, ranges: Any) -> Any:
        """Return the ranges of columns. Those of formulas become constraints."""
        if not isinstance(ranges, Mapping):
            return ranges
        for text in filter(self._is_formula, ranges):
            terms = self._parser.formula(text)
            low, high = read_range(Column(text, "number"), ranges[text])
            words, ends = f"{low:g} <= {text} <= {high:g}", (low - terms[-1], high - terms[-1])
            self.constraints.append(Constraint(words, terms[:-1], *ends))
        return {name: ends for name, ends in ranges.items() if not self._is_formula(name)}

    def _objective(self, name: Any, sign: int) -> Objective:
        weights = np.zeros(len(self.columns) + 1)
        if self._is_formula(name):
            weights[[*range(self.width), -1]] = self._parser.formula(name)
            return Objective(name, sign, weights)
        place = self._place(name)
        if self._names[place] in self._names[self.width :]:  # a result may have an input's name
            place = self._names.index(self._names[place], self.width)
        if self.columns[place].kind == "category":
            raise InputError(f"{name!r} holds categories, which have no highest or lowest.")
        weights[place] = 1
        return Objective(self._names[place], sign, weights)

    def _check(self, aims: dict[int, Any]) -> None:
        if len(self.objectives) > MOST_OBJECTIVES:
            raise InputError("A trade-off has at most three objectives. Give the others a range.")
        asked = [each.name for each in self.objectives]
        asked += [self._names[place] for place in (*aims, *self.fixed)]
        asked += [self._names[place] for place in aims if place in self.ranges]
        for name in asked:
            if asked.count(name) > 1:
                raise InputError(f"{name!r} is asked for in two ways. Choose one, and not both.")
        for place, name in enumerate(self._names):
            if place in self.fixed and place >= self.width:
                raise InputError(
                    f"{name!r} is predicted, so it cannot be fixed. Aim at it instead."
                )
            if place in self.fixed and place in self.ranges:
                raise InputError(f"{name!r} is fixed, so it cannot have a range too.")
            if place in aims and place < self.width:
                raise InputError(f"{name!r} is an input, so fix it instead of aiming at it.")


def read_value(column: Column, cell: Any) -> float:
    """Read one cell as a table's would be read. A category's value is the code of a known level."""
    require(not is_list_like(cell), f"The value of {column.name!r}", cell, "one value")
    try:
        value = float(to_values([column], pd.DataFrame({column.name: [cell]}))[0, 0])
    except InputError:
        value = np.nan
    if column.kind == "category" and not value > UNSEEN:
        raise unknown(f"{column.name}", cell, column.levels)
    require(bool(np.isfinite(value)), f"The value of {column.name!r}", cell, f"a {column.kind}")
    return value


def read_range(column: Column, ends: Any) -> tuple[float, float]:
    """Read the two ends of a range. One that is None is infinite."""
    if not (is_list_like(ends, allow_sets=False) and len(ends) == 2):
        raise InputError(
            f"The range of {column.name!r} takes two ends, as 1:5 or (1, 5), not {ends!r}."
        )
    low, high = (
        far if end is None or (isinstance(end, Real) and end == far) else read_value(column, end)
        for end, far in zip(ends, (-np.inf, np.inf), strict=True)
    )
    if low > high:
        shown = f"{column.show(low)} is above {column.show(high)}"
        raise InputError(f"The range of {column.name!r} is empty: {shown}.")
    return low, high


def lists_levels(given: Any) -> bool:
    """Return whether a number's range lists its levels, as a list does and a tuple does not."""
    return is_list_like(given) and not isinstance(given, tuple) and None not in list(given)


def check_count(count: Any, most: int = MOST_ANSWERS) -> None:
    holds = isinstance(count, Integral) and 1 <= int(count) <= most
    require(holds, "The count", count, f"a whole number from 1 to {most}")
