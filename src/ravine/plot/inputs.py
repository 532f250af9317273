"""Which inputs matter, and how the prediction answers to each."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ravine.errors import InputError
from ravine.evaluation import explain
from ravine.evaluation.assessment import Assessment
from ravine.model import Model
from ravine.plot import style
from ravine.plot.style import BLUE, MARKERS
from ravine.tables import match_name

MOST_BARS, _MOST_LEVELS, MOST_CURVES = 15, 12, 4
NARROW_NAMES, WIDE_NAMES, _NAME_LINES = 19, 40, 4  # letters on a line, by the plot's width
_LEVEL_LINES = 9  # shared among the categories of a response


def importance(model: Any, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The rise in error when an input is shuffled, for the 15 inputs that matter most.

    Without X and y, it is the fit's own, on its held-out rows. Whiskers are two standard errors.
    """
    if isinstance(model, Assessment):
        fitted, found = model.model, model.importance_with_std
    else:
        fitted = style.model_of(model)
        measured = None if X is None else model.importance(X, y, True)
        found = explain.ranked(fitted) if measured is None else pd.concat(measured, axis=1)
    if found.empty:
        raise InputError("This fit did not measure importance. Give X and y to measure it on.")
    ax = style.axes(ax)
    rises = found["importance"][:MOST_BARS]
    margins, whisker = 2 * found["std"][:MOST_BARS].fillna(0), {"ecolor": style.INK, "linewidth": 1}
    bars = ax.barh(range(len(rises)), rises, 0.68, xerr=margins, color=BLUE, error_kw=whisker)
    digits = style.decimals(rises.abs().max())
    form = f"z,.{digits}f" if 1e-9 < (rises.abs().max() or 1) < 1e12 else ".3g"
    for bar, rise, margin in zip(bars, rises, margins, strict=True):
        beside = max(rise + margin, 0), bar.get_center()[1]
        style.note(ax, format(rise, form), beside, (3, 0), va="center")
    letters = NARROW_NAMES if ax.bbox.width < 4 * ax.figure.dpi else WIDE_NAMES
    style.name_rows(ax, list(rises.index), letters, _NAME_LINES)
    if lines_of_names(rises, letters) > 1:
        ax.tick_params(axis="y", labelsize=8)
    ax.set_xlim(min((rises - margins).min(), 0), 1.3 * (rises.abs() + margins).max() or 1)
    ax.xaxis.set_major_locator(MaxNLocator(3))
    ax.set_xlabel(f"Rise in {'log loss' if fitted.classes else 'RMS error'}")
    return ax


def lines_of_names(rises: pd.Series, letters: int) -> int:
    """The lines that the longest name takes in the plot of importance."""
    names = [style.wrapped(name, letters, _NAME_LINES) for name in rises.index[:MOST_BARS]]
    return 1 + max(name.count("\n") for name in names)


def response(
    model: Any, X: Any, column: str, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """The mean prediction over the rows of X, as `column` is set to each of its values.

    `target` names one of several targets, or one class.
    """
    fitted = style.model_of(model)
    curve = model.response_curve(X, column)
    if curve.index.nlevels > 1:
        raise InputError("A curve is drawn along one column. Give them one at a time.")
    names = [match_name(target, fitted.names)] if target else outputs_to_draw(fitted, [curve])
    return draw_response(style.axes(ax), fitted, curve[names])


def outputs_to_draw(model: Model, curves: list[pd.DataFrame]) -> list[str]:
    """The first target, the positive class, or the classes that these curves move most."""
    if len(model.classes) < 3:
        return [model.names[model.decision.positive if model.decision else 0]]
    swings = np.sum([np.ptp(curve.to_numpy(), axis=0) for curve in curves], axis=0)
    return [model.classes[each] for each in np.sort(np.argsort(-swings)[:MOST_CURVES])]


def draw_response(ax: Axes, model: Model, curve: pd.DataFrame) -> Axes:
    """`curve` has a row for each setting of one input, and a column for each line."""
    dated = isinstance(curve.index, pd.DatetimeIndex)
    levels = not (dated or pd.api.types.is_numeric_dtype(curve.index))
    name = style.wrapped(curve.index.name, 28)
    if levels and len(curve) > _MOST_LEVELS:  # those that reach furthest each way
        order = np.argsort(curve.iloc[:, 0].to_numpy())
        name = style.wrapped(f"{curve.index.name} (lowest and highest)", 34)
        curve = curve.iloc[np.r_[order[: _MOST_LEVELS // 2], order[-_MOST_LEVELS // 2 :]]]
    x = np.arange(len(curve)) if levels else curve.index
    for number, (output, means) in enumerate(curve.items()):
        marker = MARKERS[number] if len(curve) <= _MOST_LEVELS else ""
        look = style.class_series(model, output, number)
        look |= {"linestyle": "", "ms": 7} if levels else {"ms": 4}
        ax.plot(x, means.to_numpy(), marker=marker, label=style.plain(output, 14), **look)
    if levels:
        names = [style.wrapped(level, 14, _LEVEL_LINES // len(curve) or 1) for level in curve.index]
        style.name_places(ax.xaxis, names, 27, size="small")
        ax.set_xlim(-0.5, len(names) - 0.5)
    elif dated:
        style.date_ticks(ax.xaxis)
    else:
        style.round_ticks(ax.xaxis, 5, whole=bool((curve.index % 1 == 0).all()))
    ax.set(xlabel=name, ylabel=style.wrapped(curve.columns[0], 18))
    if model.classes:
        ax.set_ylabel(f"P({style.class_label(model, curve.columns[0])})")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    if curve.shape[1] > 1:
        ax.set_ylabel("Probability")
        style.legend(ax, 2)
    return ax
