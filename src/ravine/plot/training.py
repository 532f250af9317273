"""The error as training went on, and from one split of the rows to the next."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ravine.errors import InputError
from ravine.evaluation.comparison import GUESSING, LINEAR, Comparison
from ravine.maps.model import MapModel
from ravine.model.wording import error_text
from ravine.plot.style import (
    BLUE,
    GREY,
    INK,
    MARKERS,
    axes,
    legend,
    model_of,
    name_rows,
    plain,
    plain_log_ticks,
    series,
)


def history(model: Any, *, ax: Axes | None = None) -> Axes:
    """Training and validation error by epoch, for one network of the leading candidate.

    For a map, the distance from a row to its unit.
    """
    if isinstance(fitted := getattr(model, "model_", model), MapModel):
        return _map_history(axes(ax), fitted)
    if (summary := model_of(model).summary) is None:
        raise InputError("An imported network has no history.")
    ax, past = axes(ax), summary.history
    marker = "o" if len(past.epochs) <= 15 else ""
    for number, name in enumerate(["training", "validation"]):
        if np.isfinite(errors := getattr(past, name)).any():
            ax.plot(past.epochs, errors, marker=marker, ms=3, label=name.title(), **series(number))
    ax.axvline(past.kept_epoch, color=GREY, linestyle=":", label="Weights kept")
    both = np.append(past.training, past.validation)
    both = both[both > 0]
    if len(both) and both.max() > 6 * both.min():
        ax.set_yscale("log")
        plain_log_ticks(ax.yaxis, both.max() / both.min())
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="Epoch", ylabel=past.measure)
    legend(ax)
    return ax


def _map_history(ax: Axes, model: MapModel) -> Axes:
    past = model.history
    for number, (name, errors) in enumerate([("RMS", past[:, 1]), ("Mean", past[:, 0])]):
        marker = "o" if len(past) <= 15 else ""
        ax.plot(np.arange(len(past)) + 1, errors, marker=marker, ms=3, label=name, **series(number))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="Epoch", ylabel="Distance to the unit")
    legend(ax)
    return ax


def comparison(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each trainer's error on every split, and their mean, with any baseline that comes close."""
    ax, errors, classes = axes(ax), _contenders(result), bool(result.targets[0].levels)
    stagger = np.linspace(0, 0.03 * errors.shape[1], len(errors))  # so that equal errors stay apart
    for row, (name, own) in enumerate(errors.items()):
        colour = GREY if name in (LINEAR, GUESSING) else BLUE
        first = row == 0
        ax.plot(
            own, row + stagger, "o", color=colour, ms=5, mew=0, alpha=0.7, label="One split" * first
        )
        ax.plot(own.mean(), row, "|", color=INK, ms=14, mew=1.6, label="Mean" * first)
        ax.annotate(
            error_text(own.mean(), classes),
            (own.mean(), row),
            (0, 9),
            textcoords="offset points",
            ha="center",
            size="small",
        )
    name_rows(ax, list(errors))
    ax.margins(x=0.1)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    _name_error(ax.xaxis, classes)
    legend(ax)
    return ax


def splits(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The trainers' errors split by split, with any baseline that comes close."""
    ax, errors = axes(ax), _contenders(result)
    for number, (name, own) in enumerate(errors.items()):
        style: dict[str, Any] = series(number) | (
            {"color": GREY} if name in (LINEAR, GUESSING) else {}
        )
        style |= {"marker": MARKERS[number % 6], "markersize": 5, "linewidth": 1}
        ax.plot(own.index + 1, own, label=plain(name, 16), **style)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("Split")
    _name_error(ax.yaxis, bool(result.targets[0].levels))
    legend(ax, 4)
    return ax


def _contenders(result: Comparison) -> pd.DataFrame:
    """A baseline far behind would squeeze the trainers' spread into a dot."""
    errors, baselines = result.errors, [LINEAR, GUESSING]
    reach = 1.5 * errors.drop(columns=baselines).max().max()
    return errors.drop(columns=[name for name in baselines if errors[name].min() > reach])


def _name_error(axis: Any, classes: bool) -> None:
    axis.set_label_text("Misclassified" if classes else "RMS error")
    if classes:
        axis.set_major_formatter(PercentFormatter(1))
