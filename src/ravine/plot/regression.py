"""A regressor's predictions against the truth, and its residuals."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm

from ravine.arrays import Floats, Ints
from ravine.data import thinned
from ravine.errors import InputError
from ravine.evaluation.assessment import Assessment, assessed
from ravine.plot import style
from ravine.plot.style import BLUE, INK, ORANGE, RED, SKY
from ravine.tables import match_name

MOST_POINTS = 3000  # more rows are counted in cells, so that none is left out
_DENSITY = LinearSegmentedColormap.from_list("density", ["#b5d6ea", BLUE, "#04263b"])


def predictions(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    target: str | None = None,
    coverage: float = 0.9,
    ax: Axes | None = None,
) -> Axes:
    """Each row's true value against its prediction, with the interval's usual width as a band."""
    if not 0 < coverage < 1:
        raise InputError(f"The coverage lies between 0 and 1, such as 0.9, not {coverage:g}.")
    assessment = assessed(model, X, y)
    name, known, predicted, truth = _target(assessment, target)
    ax, place, name = style.axes(ax), assessment.model.names.index(name), style.wrapped(name)
    some = thinned(np.arange(len(known)), MOST_POINTS)
    outside = np.zeros(len(known), bool)
    if (interval := assessment.interval(known[some], coverage)) is not None:
        lower, upper = interval[:, :, place]
        runs = [_running(predicted[some], y - predicted[some], np.median) for y in (lower, upper)]
        x, (low, high) = runs[0][0], (np.clip(a + b, lower.min(), upper.max()) for a, b in runs)
        label = f"{100 * coverage:g}% interval"
        if len(some) < len(known):  # a band would be lost among the cells
            ax.plot(x, low, "--", color=ORANGE, linewidth=1.2, label=label)
            ax.plot(x, high, "--", color=ORANGE, linewidth=1.2)
        else:
            ax.fill_between(x, low, high, color=SKY, alpha=0.25, lw=0, label=label)
            outside = (truth < lower) | (truth > upper)
    _cloud(ax, predicted[~outside], truth[~outside])
    if outside.any():
        marks = {"marker": "x", "color": RED, "markersize": 4, "label": "Outside its interval"}
        ax.plot(predicted[outside], truth[outside], linestyle="", **marks)  # type: ignore[arg-type]
    ends = [min(predicted.min(), truth.min()), max(predicted.max(), truth.max())]
    ax.plot(ends, ends, color=INK, linewidth=0.9, label="Exact")
    ax.set(xlabel=f"Predicted {name}", ylabel=f"True {name}")
    style.round_ticks(ax.xaxis)
    style.legend(ax)
    return ax


def residuals(
    model: Any, X: Any = None, y: Any = None, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """Each row's truth less its prediction, against the prediction, with their running mean."""
    name, _, predicted, truth = _target(assessed(model, X, y), target)
    ax = style.axes(ax)
    _cloud(ax, predicted, truth - predicted)
    ax.axhline(0, color=INK, linewidth=0.9)
    if len(truth) >= 60:
        ax.plot(*_running(predicted, truth - predicted, np.mean), color=RED, label="Running mean")
        style.legend(ax)
    ax.set_xlabel(f"Predicted {style.wrapped(name)}")
    ax.set_ylabel("True − predicted")
    style.round_ticks(ax.xaxis)
    return ax


def residual_histogram(
    model: Any, X: Any = None, y: Any = None, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """How often each size of miss occurs."""
    name, _, predicted, truth = _target(assessed(model, X, y), target)
    ax, misses = style.axes(ax), truth - predicted
    reach, bins = np.abs(misses).max() or 1.0, int(np.clip(np.sqrt(len(misses)), 3, 30)) * 2 + 1
    ax.stairs(*np.histogram(misses, bins, (-reach, reach)), fill=True, color=BLUE)
    ax.axvline(0, color=INK, linewidth=0.9)
    ax.set(xlabel=f"True − predicted {style.wrapped(name)}", ylabel="Rows")
    style.round_ticks(ax.yaxis, whole=True)
    return ax


def _target(assessment: Assessment, name: str | None) -> tuple[str, Ints, Floats, Floats]:
    """A target's name, the rows that have it, and their predictions and true values."""
    if assessment.model.classes:
        raise InputError("This plot is for regression. For classes, see confusion and roc.")
    names = list(assessment.model.names)
    place = 0 if name is None else names.index(match_name(name, names))
    known = np.flatnonzero(~np.isnan(assessment.truth[:, place]))
    if not len(known):
        raise InputError(f"None of these rows has a value of {names[place]!r}.")
    return names[place], known, assessment.predicted[known, place], assessment.truth[known, place]


def _cloud(ax: Axes, x: Floats, y: Floats) -> None:
    if len(x) <= MOST_POINTS:
        size, alpha = (5, 0.9) if len(x) < 100 else (3.5, 0.55 if len(x) < 1000 else 0.35)
        ax.plot(x, y, "o", color=BLUE, ms=size, mew=0, alpha=alpha, rasterized=len(x) > 400)
        return
    counts, across, up = np.histogram2d(x, y, 80)
    norm = LogNorm(1, max(counts.max(), 2))
    cells = ax.pcolormesh(across, up, counts.T, cmap=_DENSITY, norm=norm, rasterized=True)
    ax.use_sticky_edges = False
    style.colour_bar(ax, cells, "Rows", format="{x:,.0f}")


def _running(x: Floats, y: Floats, middle: Any) -> tuple[Floats, Floats]:
    """The middle of y in equal groups of rows along x, drawn out to both ends."""
    groups = np.array_split(np.argsort(x), int(np.clip(len(x) // 30, 1, 12)))
    centres, middles = np.array([(np.median(x[rows]), middle(y[rows])) for rows in groups]).T
    return np.r_[x.min(), centres, x.max()], np.pad(middles, 1, "edge")
