"""The error as training went on, and from one split of the rows to the next."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ravine.arrays import Floats, Ints
from ravine.errors import InputError
from ravine.evaluation.comparison import GUESSING, LINEAR, MISCLASSIFIED, Comparison
from ravine.maps.model import MapModel
from ravine.plot import style
from ravine.plot.style import BLUE, GREY, INK, MARKERS


def history(model: Any, *, ax: Axes | None = None) -> Axes:
    """Training and validation error by epoch, for one network of the leading candidate.

    For a map, the distance from a row to its unit.
    """
    if isinstance(fitted := getattr(model, "model_", model), MapModel):
        curves = {"RMS": fitted.history[:, 1], "Mean": fitted.history[:, 0]}
        ax = _curves(ax, np.arange(len(fitted.history)) + 1, curves, "Distance to the unit")
        style.legend(ax)
        return ax
    if (summary := style.model_of(model).summary) is None:
        raise InputError("An imported network has no history.")
    past = summary.history
    curves = {"Training": past.training, "Validation": past.validation}
    ax = _curves(ax, past.epochs, curves, past.measure)
    ax.axvline(past.kept_epoch, color=GREY, linestyle=":", label="Weights kept")
    both = np.append(past.training, past.validation)
    both = both[both > 0]
    if len(both) and both.max() > 6 * both.min():
        ax.set_yscale("log")
        style.plain_log_ticks(ax.yaxis, both.max() / both.min())
    style.legend(ax)
    return ax


def _curves(ax: Axes | None, epochs: Ints, curves: dict[str, Floats], measure: str) -> Axes:
    ax, marker = style.axes(ax), "o" if len(epochs) <= 15 else ""
    for number, (name, errors) in enumerate(curves.items()):
        if np.isfinite(errors).any():
            ax.plot(epochs, errors, marker=marker, ms=3, label=name, **style.series(number))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="Epoch", ylabel=measure)
    return ax


def comparison(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each trainer's error on every split, and their mean, with any baseline that comes close."""
    ax, errors = style.axes(ax), _contenders(result)
    stagger = np.linspace(0, 0.03 * errors.shape[1], len(errors))  # so that equal errors stay apart
    for row, (name, own) in enumerate(errors.items()):
        colour = GREY if name in (LINEAR, GUESSING) else BLUE
        first = row == 0
        ax.plot(
            own, row + stagger, "o", color=colour, ms=5, mew=0, alpha=0.7, label="One split" * first
        )
        ax.plot(own.mean(), row, "|", color=INK, ms=14, mew=1.6, label="Mean" * first)
        style.note(ax, result.show(own.mean()), (own.mean(), row), (0, 9), ha="center")
    style.name_rows(ax, list(errors))
    ax.margins(x=0.1)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    _name_error(ax.xaxis, result)
    style.legend(ax)
    return ax


def splits(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The trainers' errors split by split, with any baseline that comes close."""
    ax, errors = style.axes(ax), _contenders(result)
    for number, (name, own) in enumerate(errors.items()):
        look: dict[str, Any] = style.series(number) | {"marker": MARKERS[number % 6]}
        if name in (LINEAR, GUESSING):
            look["color"] = GREY
        ax.plot(own.index + 1, own, label=style.plain(name, 16), ms=5, linewidth=1, **look)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("Split")
    _name_error(ax.yaxis, result)
    style.legend(ax, 4)
    return ax


def _contenders(result: Comparison) -> pd.DataFrame:
    """A baseline far behind would squeeze the trainers' spread into a dot."""
    errors, baselines = result.judged, [LINEAR, GUESSING]
    reach = 1.5 * errors.drop(columns=baselines).max().max()
    return errors.drop(columns=[name for name in baselines if errors[name].min() > reach])


def _name_error(axis: Any, result: Comparison) -> None:
    axis.set_label_text(result.criterion[0].upper() + result.criterion[1:])
    if result.criterion == MISCLASSIFIED:
        axis.set_major_formatter(PercentFormatter(1))
