"""The error as training went on, and from one split of the rows to the next."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from ravine.arrays import Floats, Ints
from ravine.errors import InputError
from ravine.evaluation.comparison import GUESSING, LINEAR, MISCLASSIFIED, Comparison
from ravine.maps.model import MapModel
from ravine.model import Model
from ravine.model.summary import History
from ravine.plot import style
from ravine.plot.style import BLUE, GREY, INK, MARKERS, named
from ravine.training.loop import Epoch
from ravine.training.train import Result

_WIDE_ERRORS, _WIDE_LENGTHS = 6, 20  # ratios at which a plain axis flattens the least


def history(model: Any, *, ax: Axes | None = None) -> Axes:
    """Training and validation error by epoch. For a map, the distance from a row to its unit.

    It takes a result of `ravine.train`, or a model, which keeps the curve of one of its networks;
    or a list of either, or a dict that names them.
    """
    subjects = {name: getattr(each, "model_", each) for name, each in named(model).items()}
    pasts = {name: _history_of(each) for name, each in subjects.items()}
    if len(measures := {past.measure for past in pasts.values()}) != 1:
        raise InputError(f"Curves on one axis need one measure, not {sorted(measures)}.")
    ax, keys = style.axes(ax), []
    for number, (name, past) in enumerate(pasts.items()):
        is_map = isinstance(subjects[name], MapModel)
        first, second = ("RMS", "Mean") if is_map else ("Training", "Validation")
        if len(pasts) == 1:
            _curve(ax, past.epochs, past.training, label=first, **style.series(0))
            _curve(ax, past.epochs, past.validation, label=second, **style.series(1))
            if not is_map and np.isfinite(past.validation).any():
                ax.axvline(past.kept_epoch, color=GREY, linestyle=":", label="Weights kept")
            continue
        colour, label = style.series(number)["color"], style.plain(name)
        _curve(ax, past.epochs, past.training, label=label, color=colour)
        if _curve(ax, past.epochs, past.validation, color=colour, linestyle="--", linewidth=1):
            keys = [Line2D([], [], color=GREY, linestyle="--", linewidth=1, label=second)]
    _scale(ax, list(pasts.values()))
    ax.set(xlabel="Epoch", ylabel=measures.pop())
    style.legend(ax, keys=ax.get_legend_handles_labels()[0] + keys)
    return ax


def draw_errors(ax: Axes, times: Ints, errors: Floats, unit: str, measure: str) -> Axes:
    """One curve, on the scales that `history` would give it."""
    _curve(style.axes(ax), times, errors, color=BLUE)
    _scale(ax, [History(measure, times, errors, errors, 0)])
    ax.set(xlabel=unit, ylabel=measure)
    return ax


def _history_of(subject: Any) -> History:
    if isinstance(subject, Result):
        epochs, _, rms, _, validation, _ = np.reshape(subject.history, (-1, len(Epoch._fields))).T
        return History("RMS error", epochs.astype(int), rms, validation, subject.epoch)
    if isinstance(subject, MapModel):
        (mean, rms), epochs = subject.history.T[:2], len(subject.history)
        return History("Distance to the unit", np.arange(epochs) + 1, rms, mean, epochs)
    if not isinstance(subject, Model):
        raise InputError("This plot needs a fitted model, or a result of ravine.train.")
    if subject.summary is None:
        raise InputError("An imported network has no history.")
    return subject.summary.history


def _curve(ax: Axes, epochs: Ints, errors: Floats, **look: Any) -> bool:
    """Says whether there was anything to draw."""
    if drawn := bool(np.isfinite(errors).any()):
        ax.plot(epochs, errors, marker="o" if len(epochs) <= 15 else "", ms=3, **look)
    return drawn


def _scale(ax: Axes, pasts: list[History]) -> None:
    """Logarithmic axes where the errors, or the lengths of the runs, differ widely."""
    errors = np.concatenate([each for past in pasts for each in (past.training, past.validation)])
    errors = errors[errors > 0]
    if len(errors) and errors.max() > _WIDE_ERRORS * errors.min():
        ax.set_yscale("log")
        style.plain_log_ticks(ax.yaxis, errors.max() / errors.min())
    lengths = [past.epochs.max(initial=1) for past in pasts]
    if max(lengths) > _WIDE_LENGTHS * min(lengths):
        ax.set_xscale("log")
        style.plain_log_ticks(ax.xaxis, max(lengths))
    else:
        style.round_ticks(ax.xaxis, whole=True)


def comparison(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each trainer's error on every split, and their mean, with any baseline that comes close."""
    ax, errors = style.axes(ax), _contenders(result)
    stagger = np.linspace(0, 0.03 * errors.shape[1], len(errors))  # so that equal errors stay apart
    for row, (name, own) in enumerate(errors.items()):
        colour = GREY if name in (LINEAR, GUESSING) else BLUE
        each, mean = ("One split", "Mean") if row == 0 else ("", "")
        ax.plot(own, row + stagger, "o", color=colour, ms=5, mew=0, alpha=0.7, label=each)
        ax.plot(own.mean(), row, "|", color=INK, ms=14, mew=1.6, label=mean)
        style.note(ax, result.show(own.mean()), (own.mean(), row), (0, 9), ha="center")
    style.name_rows(ax, [result.labels[name] for name in errors], 22, lines=3)
    ax.margins(x=0.1)
    style.round_ticks(ax.xaxis, 5)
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
        label = style.wrapped(result.labels[name], 48, 2)
        ax.plot(own.index + 1, own, label=label, ms=5, linewidth=1, **look)
    style.round_ticks(ax.xaxis, 10, whole=True)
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
