"""A prediction over two inputs, or a decision boundary, with the rows on it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from pandas.api.types import is_list_like

from ravine.arrays import Bools, Floats
from ravine.data import thinned
from ravine.encoding import Column
from ravine.errors import InputError
from ravine.evaluation.assessment import Assessment, assessed
from ravine.model import Model
from ravine.network import Network, unit_names
from ravine.plot import style
from ravine.plot.shading import Shading, Span, over_grid, read_outputs
from ravine.plot.style import INK, MARKERS
from ravine.tables import match_name
from ravine.text import count
from ravine.training.sources import matrix

MOST_ROWS = 1000  # that are drawn
_POINTS, _POINTS_OF_MEANS = 120, 40  # along a number; each point of a mean costs many rows
_BUDGET, _FEWEST_ROWS, _MOST_ROWS = 3e9, 10, 100  # multiplications, and the rows behind a mean
_MOST_KEYS = 8  # more classes are named in their regions


@dataclass(frozen=True)
class _Subject:
    """A model or a network, and its rows."""

    columns: tuple[Column, ...]
    positions: list[str]  # the names that a number stands for
    leading: list[int]  # the places of the columns, the most important first
    values: Floats  # rows x columns
    truth: Floats  # each row's class or number; NaN if unknown
    model: Model | Network
    outputs: list[int]  # those that are shaded
    shading: Shading


def surface(
    model: Any,
    X: Any = None,
    across: Any = None,
    up: Any = None,
    *,
    y: Any = None,
    target: str | int | None = None,
    rows: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The prediction over two inputs, or for classes the decision boundary, with the rows of X.

    `model` is an estimator or a `Network`. The inputs go by name or position, and are by default
    the two that matter most. Any others are averaged over the rows, as in `response`. The rows are
    coloured by `y`, which may also come third, or by the target in X. `target` picks one output.
    Without `rows`, none is drawn.
    """
    if is_list_like(across):
        y, across = across, None
    read = _of_network if isinstance(model, Network) else _of_model
    subject = read(model, X, y, target)
    places, others = _places(subject, across, up), len(subject.columns) - 2
    points = _POINTS_OF_MEANS if others else _POINTS
    spans = [Span.of(subject.columns[n], subject.values[:, n], points) for n in places]
    outputs = over_grid(spans[0], spans[1], partial(_means, subject, places))
    # Means vary less than rows do, so the rows' range would leave them few colours.
    shading = subject.shading.over(outputs, subject.truth[: 0 if others else None])

    ax = style.axes(ax, grid=False)
    _shade(ax, spans, shading, outputs)
    draw_rows_and_axes(ax, spans, shading, subject.truth, rows)
    if others:
        style.footnote(ax, f"Averaged over {count(others, 'other input')}")
    return ax


def draw_rows_and_axes(
    ax: Axes, spans: list[Span], shading: Shading, truth: Floats, rows: bool = True
) -> None:
    """Draw all of a surface but its shades."""
    _draw_rows(ax, spans, shading, truth, MOST_ROWS if rows else 0)
    if shading.label and not shading.sharp:
        _draw_scale(ax, shading, truth)
    for axis, span in zip((ax.xaxis, ax.yaxis), spans, strict=True):
        _name_axis(axis, span)
    ax.set(xlim=spans[0].places[[0, -1]], ylim=spans[1].places[[0, -1]])


def _of_model(estimator: Any, X: Any, y: Any, target: Any) -> _Subject:
    model = estimator.model if isinstance(estimator, Assessment) else style.model_of(estimator)
    if y is None and {each.name for each in model.targets} <= set(getattr(X, "columns", ())):
        y = X[[each.name for each in model.targets]]
    if y is not None or X is None:
        assessment = assessed(estimator, X, y)
        values, truth = assessment.examples.values, assessment.examples.observed
    else:
        values = estimator._values(X)
        truth = np.full((len(values), len(model.targets)), np.nan)
    shading, outputs, truth = _read_model(model, truth, target)
    rises = model.summary.importance if model.summary else ()
    leading = np.argsort(-np.array(rises or [0] * len(model.columns)), kind="stable").tolist()
    names, values = list(model.offered), model.without_outliers(values)
    return _Subject(model.columns, names, leading, values, truth, model, outputs, shading)


def _read_model(model: Model, truth: Floats, target: Any) -> tuple[Shading, list[int], Floats]:
    """The shading, the outputs that it shows, and each row's class or number."""
    names = list(model.names)
    asked = None if target is None else names.index(match_name(str(target), names))
    if not model.classes:
        return Shading(style.wrapped(names[asked or 0])), [asked or 0], truth[:, asked or 0]
    labels, decision = [style.class_label(model, name) for name in names], model.decision
    if decision is None and asked is None:
        return Shading("", labels), list(range(len(names))), truth[:, 0]
    if decision and asked not in (None, decision.positive):
        decision = decision.reversed()
    own = decision.positive if decision else asked or 0
    classes = labels[1 - own] if decision else "Others", labels[own]
    codes = np.where(np.isnan(truth[:, 0]), np.nan, truth[:, 0] == own)
    threshold = decision.effective_threshold if decision else 0.5
    return Shading(f"P({labels[own]})", classes, (0, 1), threshold), [own], codes


def _of_network(network: Network, X: Any, y: Any, target: Any) -> _Subject:
    (inputs, *_, width), units = network.sizes, unit_names(network.sizes)
    values = matrix("X", X, inputs).astype(float)
    ideal = np.full((len(values), width), np.nan) if y is None else matrix("Y", y, width)
    if len(ideal) != len(values):
        raise InputError(f"X has {len(values)} rows and Y has {len(ideal)}. They need the same.")
    names, targets = _names(X) or units[0], _names(y) or units[-1]
    outputs = [_place(target or 0, targets, targets)]
    if target is None and (network.output == "softmax" or _is_one_hot(ideal)):
        outputs = list(range(width))
    labels = [style.plain(targets[n], 24) for n in outputs]
    squashed = network.output in ("logistic", "step", "softmax")
    shading, truth = read_outputs(ideal[:, outputs], labels, squashed)
    if network.output == "step" and shading.threshold == 0.5:
        shading = replace(shading, sharp=True)
        network = Network(network.sizes, network.activation, "logistic", weights=network.weights)
    columns = tuple(Column(name, "number") for name in names)
    return _Subject(columns, names, list(range(inputs)), values, truth, network, outputs, shading)


def _is_one_hot(ideal: Floats) -> bool:
    marks = np.unique(ideal)
    return len(marks) == 2 and bool(((ideal == marks[1]).sum(axis=1) == 1).all())


def _names(table: Any) -> list[str]:
    """Those of a table's columns, if it has any."""
    own = list(getattr(table, "columns", [getattr(table, "name", None)]))
    return own if all(isinstance(name, str) for name in own) else []


def _place(asked: Any, positions: list[str], names: list[str]) -> int:
    return names.index(match_name(str(dict(enumerate(positions)).get(asked, asked)), names))


def _places(subject: _Subject, across: Any, up: Any) -> list[int]:
    names = [column.name for column in subject.columns]
    if len(names) < 2:
        raise InputError("A surface needs two inputs, and there is only one. See plot.response.")
    asked = [None if one is None else _place(one, subject.positions, names) for one in (across, up)]
    spare = [place for place in subject.leading if place not in asked]
    spare = sorted(spare[: asked.count(None)])
    places = [spare.pop(0) if place is None else place for place in asked]
    if places[0] == places[1]:
        raise InputError(f"A surface needs two inputs that differ, not {names[places[0]]!r} twice.")
    return places


def _means(subject: _Subject, places: list[int], pairs: Floats) -> Floats:
    """pairs x outputs: the mean over some rows, as two of their inputs take each pair."""
    cost = subject.model.cost if isinstance(subject.model, Model) else len(subject.model.weights)
    most = int(np.clip(_BUDGET / cost / len(pairs), _FEWEST_ROWS, _MOST_ROWS))
    rows = thinned(np.arange(len(subject.values)), most if len(subject.columns) > 2 else 1)

    def predict(row: Floats) -> Floats:
        settings = np.tile(row, (len(pairs), 1))
        settings[:, places] = pairs
        return subject.model.predict(settings)[:, subject.outputs]

    return np.asarray(sum(map(predict, subject.values[rows])) / len(rows))


def _shade(ax: Axes, spans: list[Span], shading: Shading, outputs: Floats) -> None:
    x, y = spans[0].places, spans[1].places
    for n, (field, levels, colours, border) in enumerate(shading.shades(outputs)):
        ax.contourf(x, y, field, levels, colors=colours, corner_mask=False)
        if border is not None and np.nanmin(field) < border < np.nanmax(field):
            line: dict[str, Any] = {"colors": INK, "linestyles": "-", "zorder": 4}
            ax.contour(x, y, field, [border], corner_mask=False, **line)
        if len(shading.classes) > _MOST_KEYS and (field > 0).any():
            inside = np.argwhere(field > 0)
            row, column = inside[np.square(inside - inside.mean(axis=0)).sum(axis=1).argmin()]
            patch = {"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8}
            at, name = (x[column], y[row]), shading.classes[n]
            style.note(ax, name, at, (0, 0), ha="center", va="center", bbox=patch, zorder=5)


def _draw_scale(ax: Axes, shading: Shading, truth: Floats) -> None:
    levels = shading.scale[0]
    beyond = not shading.classes and ((truth < levels[0]) | (truth > levels[-1])).any()
    ticks = levels[:: 4 if shading.classes else 2].tolist()
    ends = "both" if beyond else "neither"
    style.colour_bar(ax, _colours(shading), shading.label, ticks=ticks, extend=ends)


def _colours(shading: Shading) -> ScalarMappable:
    levels, colours = shading.scale
    return ScalarMappable(BoundaryNorm(levels, len(colours), clip=True), ListedColormap(colours))


def _draw_rows(ax: Axes, spans: list[Span], shading: Shading, truth: Floats, most: int) -> None:
    some = thinned(np.flatnonzero(~np.isnan(spans[0].rows + spans[1].rows)), most)
    x, y, truth = spans[0].rows[some], spans[1].rows[some], truth[some]
    size, known = np.clip(500 / np.sqrt(len(some) or 1), 12, 110), ~np.isnan(truth)

    def scatter(own: Bools, **look: Any) -> None:
        ax.scatter(x[own], y[own], size, linewidths=0.6, zorder=3, rasterized=len(x) > 400, **look)

    scatter(~known, color="white", edgecolors=INK)
    if not shading.classes:
        scatter(known, color=_colours(shading).to_rgba(truth[known]), edgecolors=INK)
    for n, (name, colour) in enumerate(zip(shading.classes, shading.colours, strict=True)):
        scatter(truth == n, color=colour, marker=MARKERS[n % 6], edgecolors="white", label=name)
    if 0 < len(shading.classes) <= _MOST_KEYS:
        style.legend(ax)


def _name_axis(axis: Axis, span: Span) -> None:
    axis.set_label_text(style.wrapped(span.column.name))
    if span.levels:
        names = [style.wrapped(level, 16, 9 // len(span.levels) or 1) for level in span.levels]
        style.name_places(axis, names, 36 if axis is axis.axes.xaxis else np.inf)
    elif span.column.kind == "date":
        style.date_ticks(axis)
    else:
        style.round_ticks(axis, whole=bool(np.nanmax(span.rows % 1) == 0))
