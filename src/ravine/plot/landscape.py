"""The error over a plane of weights, with the paths that training took across it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D

from ravine.arrays import Bools, Floats
from ravine.data import thinned
from ravine.errors import InputError, require, unknown
from ravine.network import Network, unit_names
from ravine.plot import style
from ravine.plot.style import GREY, INK, MARKERS, PALETTE, named_runs
from ravine.training.loop import WeightPath
from ravine.training.sources import checked_arrays

_POINTS = 71  # along each side of the grid
_BUDGET, _FEWEST_ROWS, _MOST_ROWS = 5e9, 100, 5000  # multiplications, and the rows that they allow
_MARGIN, _MOST_STRETCH = 1.25, 4  # around the paths; and of one axis, to give both the same scale
_SHAPE = np.array([4, 3])
_REACH = 3  # around a network that has no path, or as far as its two weights are from 0
# A point is off the plane if it is this share of its path's extent away, or the error under it is
# wrong by this share. A difference too small for the contours, as a share of the highest, is none.
_OFF, _UNSEEN = 0.1, 0.01
_ROUND = 1, 1.5, 2, 3, 4, 5, 6, 8  # the levels within each power of ten
_MOST_MARKS = 100  # epochs; more marks would run together
_HEIGHTS = LinearSegmentedColormap.from_list("heights", ["#ffffff", "#e3e9f0", "#a3b1c2"])


@dataclass(frozen=True)
class _Plane:
    origin: Floats  # the weights at (0, 0)
    directions: Floats  # 2 x weights, of length 1 and at right angles
    names: Sequence[str]

    def project(self, weights: Floats) -> Floats:
        return np.asarray((weights - self.origin) @ self.directions.T)

    def weights(self, places: Floats) -> Floats:
        return np.asarray(self.origin + places @ self.directions)


def error_surface(
    network: Any,
    X: Any,
    Y: Any,
    runs: Any = (),
    *,
    weights: Sequence[int | str] | None = None,
    limits: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The RMS error over a plane of weights through `network`, with the path of each run on it.

    runs: a result of `ravine.train`, a list of them, or a dict that names them. Given in place of
        `network`, they put the plane through the end of the best.
    weights: the two to vary, by position or by a name such as "w(x1→h2)" or "b(y1)". By default
        the plane is that in which the runs moved most, or with no run that of the first two.
    limits: ((left, right), (bottom, top)).

    A path is dotted where it has left the plane, so that the contours do not give its error.
    """
    if not isinstance(network, Network):
        runs, given = runs or network, named_runs(network).values()
        require(bool(given), "The network", network, "a Network, or a result of ravine.train")
        network = min(given, key=lambda run: run.rms).network
    paths = _paths(network, runs)
    x, y = checked_arrays(X, Y, network.sizes[0], network.sizes[-1])
    most = int(np.clip(_BUDGET / _POINTS**2 / len(network.weights), _FEWEST_ROWS, _MOST_ROWS))
    rows = thinned(np.flatnonzero(~np.isnan(y).all(axis=1)), most)
    require(len(rows) > 0, "The number of rows with a target", len(rows), "above 0")
    error = partial(_rms, network, x[rows], y[rows])

    visited = np.vstack([network.weights, *(path.weights for path in paths.values())])
    plane = _choose_plane(network, visited, weights)
    ax, places = style.axes(ax, grid=False), plane.project(visited)
    highest = _draw_contours(ax, plane, error, _frame(ax, places, limits))
    offs = [_off_plane(plane, error, path.weights, highest) for path in paths.values()]
    for number, ((name, path), off) in enumerate(zip(paths.items(), offs, strict=True)):
        _draw_path(ax, plane.project(path.weights), off, style.plain(name), number)
    if not paths:
        ax.plot(*places[0], "*", color=INK, ms=12, mew=0, label="The network")
    keys = ax.get_legend_handles_labels()[0]
    if any(off.any() for off in offs):
        keys.append(Line2D([], [], color=GREY, linestyle=":", label="Off the plane"))
    style.legend(ax, keys=keys)
    style.footnote(ax, "\n".join(_remarks(plane, visited, paths, len(rows), len(x))))
    return ax


def _paths(network: Network, runs: Any) -> dict[str, WeightPath]:
    paths = {}
    for name, run in named_runs(runs).items():
        if repr(run.network) != repr(network):
            raise InputError(f"A run of {run.network} has no path among the weights of {network}.")
        if run.path is None:
            raise InputError("A run kept no path. Train it without keep_path=False.")
        paths[name] = run.path
    return paths


def _rms(network: Network, x: Floats, y: Floats, weights: Floats) -> float:
    return float(np.sqrt(np.nanmean((network.with_weights(weights).predict(x) - y) ** 2)))


def _choose_plane(network: Network, visited: Floats, asked: Sequence[int | str] | None) -> _Plane:
    moves, count = visited - network.weights, len(network.weights)
    if asked is None and count > 2 and moves.any():
        # The principal components of the paths (Li and others, 2018), pointing towards their ends.
        directions = np.linalg.svd(moves, full_matrices=False)[2][:2]
        directions *= np.copysign(1, directions @ (visited[-1] - visited[1]))[:, None]
        return _Plane(network.weights, directions, ["Main direction of travel", "Second direction"])
    asked, names = (0, 1) if asked is None else asked, _weight_names(network.sizes)
    require(np.shape(asked) == (2,), "weights", asked, "two positions or names")
    places = [_place(each, names) for each in asked]
    require(places[0] != places[1], "weights", asked, "two that differ")
    directions = np.equal.outer(places, range(count)).astype(float)
    labels = [f"{'Bias' if names[n][0] == 'b' else 'Weight'} {names[n]}" for n in places]
    return _Plane(network.weights * (1 - directions.sum(axis=0)), directions, labels)


def _weight_names(sizes: Sequence[int]) -> list[str]:
    """In the order of the weights, as a trace writes them."""
    return [
        name
        for senders, units in pairwise(unit_names(sizes))
        for unit in units
        for name in (*(f"w({sender}→{unit})" for sender in senders), f"b({unit})")
    ]


def _place(asked: int | str, names: list[str]) -> int:
    if isinstance(asked, Integral):
        last = len(names) - 1
        require(-last - 1 <= int(asked) <= last, "A weight's position", asked, f"from 0 to {last}")
        return int(asked) % len(names)
    if (name := str(asked).replace("->", "→").replace(" ", "")) not in names:
        raise unknown("weight", name, names)
    return names.index(name)


def _frame(ax: Axes, places: Floats, limits: Any) -> Floats:
    """2 x 2: the ends of each axis. Where it can, it gives both one scale, so angles are true."""
    if limits is not None:
        ends = np.array(limits, float)
        right = ends.shape == (2, 2) and np.isfinite(ends).all() and (np.diff(ends) > 0).all()
        require(bool(right), "limits", limits, "((left, right), (bottom, top))")
        return ends
    centre, reach = (places.min(axis=0) + places.max(axis=0)) / 2, np.ptp(places, axis=0) / 2
    if not reach.any():
        reach += max(_REACH, *np.abs(centre))
    even = (reach / _SHAPE).max() * _SHAPE
    reach = np.where(reach > 1e-6 * even, np.minimum(even, _MOST_STRETCH * reach), even)
    if (reach == even).all():
        ax.set_aspect("equal")
    return np.asarray(centre[:, None] + _MARGIN * np.outer(reach, [-1, 1]))


def _draw_contours(
    ax: Axes, plane: _Plane, error: Callable[[Floats], float], ends: Floats
) -> float:
    """Returns the highest error in the picture."""
    across, up = (np.linspace(low, high, _POINTS) for low, high in ends)
    errors = np.array([[error(plane.weights(np.array([a, b]))) for a in across] for b in up])
    levels = _levels(errors.min(), errors.max())
    colours = _HEIGHTS(np.linspace(0, 1, len(levels) - 1))
    filled = ax.contourf(across, up, errors, levels, colors=colours)
    ax.contour(filled, colors="#7d8a9a", linewidths=0.4)
    style.colour_bar(ax, filled, "RMS error", format="{x:g}")
    ax.set(xlabel=plane.names[0], ylabel=plane.names[1], xlim=ends[0], ylim=ends[1])
    return float(errors.max())


def _levels(low: float, high: float) -> Floats:
    """Round numbers that enclose the errors. They crowd near the bottom of a deep valley."""
    if high <= 5 * low or not high:
        return style.round_levels(low, high)
    floor = max(low, _UNSEEN * high)
    ticks = np.outer(10 ** (np.floor(np.log10(floor)) + np.arange(4)), _ROUND).ravel()
    return np.append(0, ticks[np.searchsorted(ticks, floor) : np.searchsorted(ticks, high) + 1])


def _off_plane(
    plane: _Plane, error: Callable[[Floats], float], path: Floats, highest: float
) -> Bools:
    shadows = plane.weights(plane.project(path))
    own, shown = (np.array([error(each) for each in points]) for points in (path, shadows))
    far = np.linalg.norm(path - shadows, axis=1) > _OFF * np.linalg.norm(np.ptp(path, axis=0))
    wrong = np.abs(own - shown) > np.maximum(_OFF * own, _UNSEEN * highest)
    return np.asarray(wrong | (far & ~np.isclose(path, shadows).all(axis=1)))


def _draw_path(ax: Axes, places: Floats, off: Bools, name: str, number: int) -> None:
    colour, marker = PALETTE[number % 6], MARKERS[number % 6]
    on, size = np.where(off[:, None], np.nan, places), 3.5 * (len(places) <= _MOST_MARKS + 1)
    ax.plot(*places.T, ":", color=colour, linewidth=1.5)
    ax.plot(*on.T, color=colour, linewidth=1.5, marker=marker, ms=size, mew=0, label=name)
    ax.plot(*places[-1], marker, color=colour, ms=9, mec="white", zorder=4)
    ax.plot(*places[0], "o", color="white", mec=INK, ms=7, zorder=5)
    if not number:
        style.note(ax, "Start", (*places[0],), (-7, 0), ha="right", va="center", zorder=5)


def _remarks(
    plane: _Plane, visited: Floats, paths: dict[str, WeightPath], rows: int, all_rows: int
) -> list[str]:
    """What the picture leaves out."""
    remarks, others = [], len(plane.origin) - 2
    if others and (spread := visited.var(axis=0).sum()):
        share = np.floor(1000 * plane.project(visited).var(axis=0).sum() / spread + 1e-6) / 10
        remarks.append(f"The plane holds {share:g}% of the movement of {others + 2:,} weights.")
    elif others:
        remarks.append(f"Of {others + 2:,} weights, the others are held still.")
    skips = [epoch for each, _ in paths.values() for epoch in each[:-1][np.diff(each) > 1]]
    if skips:
        remarks.append(f"After epoch {min(skips):,}, only some epochs are drawn.")
    sampled = f"The error is that of {rows:,} of the {all_rows:,} rows."
    return [*remarks, sampled] if rows < all_rows else remarks
