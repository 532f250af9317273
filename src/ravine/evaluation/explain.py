"""What a model has learned: which inputs matter, and how the prediction answers to each."""

from collections.abc import Sequence
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from ravine.arrays import Floats
from ravine.data import thinned
from ravine.encoding import Column
from ravine.errors import InputError
from ravine.fitting import importance as shuffling
from ravine.fitting.importance import ROWS
from ravine.model import Model
from ravine.prediction import blocks
from ravine.primitives import jacobian
from ravine.tables import match_name
from ravine.text import natural_order

_CURVE_ROWS, _MOST_LEVELS = 100, 30


def importance(model: Model, values: Floats, truth: Floats, rows: int = ROWS[1]) -> pd.DataFrame:
    """The rise in the RMS error, or in the log loss, when each input is shuffled, as `ranked`."""
    labelled = np.flatnonzero(~np.isnan(truth).all(axis=1))
    if len(labelled) < 2:
        raise InputError("Importance needs at least two rows with a target.")
    labelled = np.random.default_rng(0).permutation(labelled)
    parts = np.array_split(labelled, -(-len(labelled) // ROWS[1]))  # bounds the memory
    groups = [(model.members, model.without_outliers(values[own]), truth[own]) for own in parts]
    return ranked(model, shuffling.importance(groups, 0, rows=rows).tolist())


def ranked(model: Model, found: Sequence[Sequence[float]] = ()) -> pd.DataFrame:
    """Each input's `importance` and its `std`, the largest first; by default, those of the fit."""
    summary, names = model.summary, np.array([column.name for column in model.columns], object)
    rises, stds = found or ((summary.importance, summary.importance_std) if summary else ((), ()))
    figures = {"importance": rises, "std": stds or np.nan}
    table = pd.DataFrame(figures, names[: len(rises)], dtype=float)
    return table.sort_values("importance", ascending=False, kind="stable")


def response_curve(
    model: Model, values: Floats, columns: Any, points: int = 50, rows: int = _CURVE_ROWS
) -> pd.DataFrame:
    """Partial dependence (Friedman, 2001): a row for each setting, a column for each output.

    `columns` is a name or a position, or a list of two, whose settings are then paired in all ways.
    """
    names = [column.name for column in model.columns]
    asked = list(columns) if is_list_like(columns) else [columns]
    positions = dict(enumerate(model.offered))
    places = [names.index(match_name(str(positions.get(each, each)), names)) for each in asked]
    if len(places) not in (1, 2) or len(set(places)) < len(places):
        raise InputError(f"A response curve takes one column, or two that differ, not {asked}.")
    if not (isinstance(points, Integral) and points > 1):
        raise InputError(f"The number of points is a whole number above 1, not {points!r}.")
    values = model.without_outliers(values)
    axes = [_settings(model.columns[place], values[:, place], points) for place in places]
    settings = np.array(list(product(*axes))).reshape(-1, len(places))
    sample = values[thinned(np.arange(len(values)), rows)]
    grid = np.tile(sample, (len(settings), 1))
    grid[:, places] = np.repeat(settings, len(sample), axis=0)
    means = model.predict(grid).reshape(len(settings), len(sample), -1).mean(axis=1)
    index = axes[0].index if len(axes) == 1 else pd.MultiIndex.from_product([a.index for a in axes])
    return pd.DataFrame(means, index, list(model.names))


def _settings(column: Column, cells: Floats, points: int) -> pd.Series:
    """The values to try, each under the label that the user knows it by."""
    if column.kind == "category":
        counts = np.bincount(cells[cells >= 0].astype(int), minlength=len(column.levels))
        codes = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        settings = codes[natural_order([column.levels[code] for code in codes])].astype(float)
        index = pd.Index([column.show(each) for each in settings])
    elif np.isnan(cells).all():
        raise InputError(f"Column {column.name!r} is empty in these rows.")
    else:
        settings = np.unique(cells[~np.isnan(cells)])
        if len(settings) > points:
            low, high = np.nanquantile(cells, [0.01, 0.99])
            settings = np.linspace(low, high, points)
        index = pd.to_datetime(settings, unit="D") if column.kind == "date" else pd.Index(settings)
    return pd.Series(settings, index.rename(column.name))


def derivatives(model: Model, values: Floats) -> pd.DataFrame:
    """A column for each number or date (per day), under each target or class if there are several.

    At a gap the slope is NaN.
    """
    values = model.without_outliers(values)
    numeric = [place for place, column in enumerate(model.columns) if column.kind != "category"]
    widest = max(len(step) for member in model.members for step in member.steps)
    parts = blocks(len(values), 16 * len(model.names) * widest)  # which stay in the cache
    slopes = np.vstack([_slopes(model, values[some])[:, :, numeric] for some in parts])
    slopes = np.where(np.isnan(values[:, None, numeric]), np.nan, slopes)
    inputs = [model.columns[place].name for place in numeric]
    columns = inputs if len(model.names) == 1 else pd.MultiIndex.from_product([model.names, inputs])
    return pd.DataFrame(slopes.reshape(len(values), len(columns)), columns=columns)


def _slopes(model: Model, values: Floats) -> Floats:
    """rows x outputs x columns: the derivatives of the predictions."""
    slopes = np.sum([each.share * jacobian(each.steps, values) for each in model.members], axis=0)
    if model.limits is not None:  # a prediction that rests on a limit does not move
        slopes *= (model.predict(values) != model.limits[:, None]).all(axis=0)[:, :, None]
    if not model.classes:
        return np.asarray(slopes)
    if len(model.classes) == 2:
        slopes = np.concatenate([np.zeros_like(slopes), slopes], axis=1)
    chances = model.predict(values)[:, :, None]
    return np.asarray(chances * (slopes - (chances * slopes).sum(axis=1, keepdims=True)))
