"""Drawing a map's grid: its cells, and the borders between its segments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ravine.arrays import Floats, Ints
from ravine.errors import InputError
from ravine.maps.grid import Grid
from ravine.maps.model import MapModel
from ravine.plot.style import COLOURS, INK, legend, plain

EMPTY, _OTHER = "#f2f4f6", "#b4bac2"  # the second is for categories beyond the colours
MOST_NAMES = 30  # written on one map
_MOST_VECTORS = 100  # more cells are drawn as pixels, which keeps a file small


def map_of(estimator: Any) -> MapModel:
    model = getattr(estimator, "model_", estimator)
    if not isinstance(model, MapModel):
        raise InputError("This plot needs a fitted SelfOrganizingMap or Kohonen layer.")
    return model


def grid_of(model: MapModel) -> Grid:
    if model.grid is None:
        raise InputError("A Kohonen layer has no grid to draw. See hits and profiles.")
    return model.grid


def draw_cells(ax: Axes, model: MapModel, values: Floats, scale: ScalarMappable) -> None:
    """A cell for each unit, the first at the top left, with the segments' borders over them."""
    grid, array = grid_of(model), np.ma.masked_invalid(values)
    sides = 6 if grid.topology == "hexagonal" else 4
    angles = 2 * np.pi * (np.arange(sides) + 0.5) / sides
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) / (2 * np.cos(np.pi / sides))
    (x, y), (across, down) = grid.positions.T, corners.max(axis=0)
    left, right, top, bottom = -across, x.max() + across, -down, y.max() + down
    pixels = grid.units > _MOST_VECTORS
    edges = {"edgecolors": "white", "linewidths": 0.5} if not pixels else {"linewidths": 0}
    style: dict[str, Any] = {"array": array, "cmap": scale.cmap, "norm": scale.norm, **edges}
    outlines = grid.positions[:, None] + corners
    ax.add_collection(PolyCollection(outlines, rasterized=pixels, antialiaseds=not pixels, **style))
    width = float(np.clip(25 / max(grid.shape), 0.6, 1.6))
    lines = borders(grid, model.segments)
    if pixels:  # one line with breaks is far quicker than thousands
        lines = np.insert(lines, 2, np.nan, axis=1).reshape(1, -1, 2)
    for colour, thickness in ("white", width + 1), (INK, width):  # seen on any shade
        look: dict[str, Any] = {"colors": colour, "linewidths": thickness, "capstyle": "round"}
        ax.add_collection(LineCollection(list(lines), rasterized=pixels, **look), autolim=False)
    ax.set(xlim=(left - 0.1, right + 0.1), ylim=(bottom + 0.1, top - 0.1), aspect="equal")
    ax.set_axis_off()


def borders(grid: Grid, segments: Ints) -> Floats:
    """sides x 2 ends x 2: each side between two segments, but for those across a wrapped edge."""
    pairs = grid.borders.compress(np.not_equal(*segments.take(grid.borders.T)), axis=0)
    one, other = grid.positions[pairs[:, 0]], grid.positions[pairs[:, 1]]
    near = np.linalg.norm(other - one, axis=1) < 1.01
    middle, step = (one + other)[near] / 2, (other - one)[near]
    half = step[:, ::-1] * [1, -1] / 2 / (np.sqrt(3) if grid.topology == "hexagonal" else 1)
    return np.stack([middle - half, middle + half], axis=1)


def draw_numbers(
    ax: Axes,
    model: MapModel,
    values: Floats,
    label: str = "",
    cmap: Any = "viridis",
    show: Any = None,
    top: float | None = None,
) -> Axes:
    """A value for each unit, with NaN left pale. `show` writes the scale's ticks."""
    scale = ScalarMappable(Normalize(vmax=top), colormaps.get_cmap(cmap).with_extremes(bad=EMPTY))
    scale.set_array(values)
    whole = bool((np.nan_to_num(values) % 1 == 0).all())
    bar = ax.figure.colorbar(
        scale,
        ax=ax,
        location="bottom",
        label=label,
        ticks=MaxNLocator(2 if show else 5, steps=[1, 2, 5, 10], integer=whole),
        format=FuncFormatter(lambda value, _: show(value)) if show else None,
        extend="max" if top is not None and top < np.nanmax(values) else "neither",
        pad=0.03,
        shrink=0.8,
        aspect=24,
    )
    bar.outline.set_visible(False)
    draw_cells(ax, model, values, scale)  # after the bar, which widens a scale of one value
    return ax


def draw_categories(ax: Axes, model: MapModel, codes: Floats, names: Sequence[str]) -> Axes:
    """A category for each unit, or NaN. Names stand on the map too, so colour is never alone."""
    present, sizes = np.unique(codes[~np.isnan(codes)].astype(int), return_counts=True)
    commonest = present[np.argsort(-sizes, kind="stable")]
    colours = dict(zip(np.sort(commonest[: len(COLOURS)]).tolist(), COLOURS, strict=False))
    fills = ListedColormap([colours.get(code, _OTHER) for code in range(len(names))])
    scale = ScalarMappable(Normalize(-0.5, len(names) - 0.5), fills.with_extremes(bad=EMPTY))
    draw_cells(ax, model, codes, scale)
    labels = {code: plain(names[code], 12) for code in commonest[:MOST_NAMES]}
    name_regions(ax, model, codes, labels)
    if any(len(names[code]) > 12 for code in colours):
        keys = [Patch(color=hue, label=plain(names[code], 20)) for code, hue in colours.items()]
        legend(ax, 2, keys)
    return ax


def name_regions(ax: Axes, model: MapModel, codes: Floats, names: dict[int, str]) -> None:
    """Write each name where its units lie thickest."""
    grid = grid_of(model)
    own = codes[:, None] == np.array(list(names))
    thickness = grid.smooth(own.astype(float), "gaussian", max(1, max(grid.shape) / 12))
    box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "none", "alpha": 0.88}
    em, taken = (grid.positions.max() + 1) / 34, list[Floats]()
    for (code, name), weights in zip(names.items(), thickness.T, strict=True):
        half = em * np.array([0.32 * len(name) + 0.3, 0.75])  # of its box, roughly
        units = np.flatnonzero(codes == code)
        places, weights = grid.positions[units], weights[units]
        for other in taken:
            weights[(np.abs(places - other[0]) < half + other[1]).all(axis=1)] *= 1e-3
        x, y = place = places[weights.argmax()]
        taken.append(np.array([place, half]))
        ax.text(x, y, name, ha="center", va="center", size="small", color=INK, bbox=box)
