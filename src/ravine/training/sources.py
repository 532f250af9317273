"""Checking the arrays that `train` is given, and making rows of them."""

from typing import Any

import numpy as np

from ravine.arrays import Array, Ints
from ravine.data import InMemory
from ravine.data.collections import is_dask, parts_of
from ravine.data.rows import Arrays, RowsOnCluster, RowsOnDisk, stored_rows
from ravine.errors import InputError
from ravine.halt import Halt
from ravine.kernels.workspace import Problem
from ravine.objective import Rows, RowsInMemory

_BAD_WEIGHTS = "Row weights must be finite, not negative, and not all zero."
# If all the rows together lack what `_census` looks for.
_LACKS = (
    "X has 0 rows and Y has 0. They need the same, above 0.",
    "Y holds nothing but missing values.",
    _BAD_WEIGHTS,
)


def as_rows(problem: Problem, inputs: Any, targets: Any, row_weights: Any, threads: int) -> Rows:
    """Dask collections stay on the user's cluster, or without one go to a scratch file."""
    if isinstance(inputs, RowsInMemory | RowsOnDisk | RowsOnCluster):
        return inputs
    given, halt = (inputs, targets, row_weights), Halt()
    if any(map(is_dask, given)):
        parts = parts_of(lambda _, *pieces: _checked(problem, *pieces), given, halt)
    else:
        parts = InMemory([_checked(problem, *given)])
    for found, message in zip(parts.total(_census, halt), _LACKS, strict=True):
        if not found:
            raise InputError(message)
    return stored_rows(parts, lambda _, arrays: arrays, threads, halt)


def checked_arrays(inputs: Any, targets: Any, columns: int, outputs: int) -> tuple[Array, Array]:
    """X as rows x columns of finite numbers, and Y as rows x outputs."""
    x, y = matrix("X", inputs, columns), matrix("Y", targets, outputs)
    if len(x) != len(y):
        raise InputError(f"X has {len(x)} rows and Y has {len(y)}. They need the same, above 0.")
    # Extremes find a NaN or an infinity without a temporary array as large as the data.
    if not np.isfinite([x.min(initial=0), x.max(initial=0)]).all():
        row, column = np.argwhere(~np.isfinite(x))[0]
        raise InputError(f"X[{row}, {column}] is {x[row, column]}. Inputs must be finite.")
    return x, y


def _checked(problem: Problem, inputs: Any, targets: Any, row_weights: Any) -> Arrays:
    """What must hold of any of the rows."""
    x, y = checked_arrays(inputs, targets, problem.columns, problem.sizes[-1])
    low, high = (each.reduce(y, axis=None, initial=np.nan) for each in (np.fmin, np.fmax))
    if np.isinf([low, high]).any():
        raise InputError("Y holds an infinity.")
    if problem.loss == "cross-entropy" and (low < 0 or high > 1):
        raise InputError(f"Cross-entropy needs Y between 0 and 1, not from {low:g} to {high:g}.")
    if problem.output == "softmax" and np.isnan(y.min(initial=0)):
        raise InputError("Y has a missing value, which a softmax output cannot leave out.")
    return (x, y) if row_weights is None else (x, y, _weights(row_weights, len(x)))


def _census(_: int, arrays: Arrays) -> Ints:
    """Whether there is a row, a target and a weight above zero."""
    x, y, *weights = arrays
    target = not np.isnan(np.fmax.reduce(y, axis=None, initial=np.nan))
    return np.array([len(x) > 0, target, all(each.any() for each in weights)], int)


def _weights(row_weights: Any, rows: int) -> Array:
    weights = np.asarray(row_weights, float)
    if weights.shape != (rows,):
        raise InputError(f"{rows} rows need {rows} weights, not the shape {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.min(initial=0) >= 0):
        raise InputError(_BAD_WEIGHTS)
    return weights


def matrix(name: str, data: Any, columns: int) -> Array:
    """The user's `data` as rows x columns of floats."""
    try:
        array = np.asarray(data)
        array = array if array.dtype == np.float32 else array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a table of numbers: {error}.") from error
    if array.ndim == 1 and columns == 1:
        return array[:, None]
    if array.ndim != 2 or array.shape[1] != columns:
        raise InputError(f"The network needs {name} as rows x {columns}, not {array.shape}.")
    return array
