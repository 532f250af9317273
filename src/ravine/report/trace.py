"""What the page of a trace holds: the arithmetic, its diagram, and the progress of learning.

What stands still is a Matplotlib picture. What moves is SVG in the same coordinates, worked out
here for each moment, so that the page's script has only to swap it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.path import Path

from ravine.arrays import Floats
from ravine.data import thinned
from ravine.errors import InputError, setting
from ravine.limits import MAX_TRACE_PAGE_LINES
from ravine.plot import style, surfaces
from ravine.plot.shading import Shade, Shading, Span, over_grid, read_outputs
from ravine.plot.training import draw_errors
from ravine.report.page import Picture
from ravine.report.pictures import picture
from ravine.text import shortened, visible
from ravine.trace.story import Answers, Frame, Story, number

_MOMENTS = 100  # every one of the first so many steps is shown, and as many of the rest
_POINTS = 61  # along a side of the grid
_MOST_REGIONS = 12
_ROOM = 800_000  # bytes; intricate shapes leave room for fewer moments
_SIDE = 1000  # of the moving layer's own coordinates, which are whole numbers
_STRAIGHT = 1.0  # in those: a line that bends less is drawn as straight

Transform = Callable[[Floats], Floats]  # points of the data -> points of the moving layer


def trace_facts(story: Story) -> dict[str, Any]:
    """The variables of trace.html."""
    frames, written = _frames_that_fit(story)
    weights, scenes = [frames[0].scene.weights], []
    taken = accumulate(int(frame.scene.updated) for frame in frames)
    for scene, steps in zip((frame.scene for frame in frames), taken, strict=True):
        if scene.weights != weights[-1]:
            weights.append(scene.weights)  # most frames change none
        scenes.append(vars(scene) | {"weights": len(weights) - 1, "step": steps})
    layers = [
        [(symbol, shortened(visible(name), 20)) for symbol, name in each] for each in story.layers
    ]
    return {
        "title": story.title,
        "subtitle": "Number by number",
        "story": story,
        "frames": frames,
        "written": written,
        "diagram": {"layers": layers, "sizes": story.sizes, "weights": weights, "scenes": scenes},
        "progress": progress_facts(story),
    }


def _frames_that_fit(story: Story) -> tuple[list[Frame], int]:
    """Those of as many whole steps as a page holds, and the number of those steps."""
    frames, lines = list[Frame](), 0
    for written in range(story.steps):
        step = list(story.tell(written + 1))
        if (lines := lines + sum(len(frame.lines) for frame in step)) > MAX_TRACE_PAGE_LINES:
            if not written:
                advice = "Ask for a smaller " + setting("batch_size") + ", or fewer units."
                raise InputError(
                    f"A page holds at most {MAX_TRACE_PAGE_LINES:,} lines of arithmetic, and the "
                    f"first step has {lines:,}. " + advice
                )
            return frames, written
        frames += step
    return frames, story.steps


def progress_facts(story: Story) -> dict[str, Any]:
    """Two pictures, of which the second may be None, and what moves on them at each moment."""
    later = thinned(np.arange(story.steps, _MOMENTS, -1), _MOMENTS)[::-1]
    steps = np.append(np.arange(min(story.steps, _MOMENTS) + 1), later)
    errors = np.array([story.error(int(step)) for step in steps])
    what = story.measure
    curve, place = _still("The error", lambda ax: draw_errors(ax, steps, errors, "Step", what))
    moments = [
        {"step": int(step), "error": number(error), "dot": dot.round().tolist()}
        for step, error, dot in zip(steps, errors, place(np.c_[steps, errors]), strict=True)
    ]
    answers, plane, colours = story.answers, None, list[str]()
    if answers and len(answers.names) <= _MOST_REGIONS:
        with suppress(InputError):  # an input may be empty in this table
            plane, colours = _add_plane(answers, moments)
    stride = 1 + len(str(moments)) // _ROOM
    moments = moments[:-1:stride] + moments[-1:]
    return {"curve": curve, "plane": plane, "colours": colours, "moments": moments}


def _add_plane(answers: Answers, moments: list[dict[str, Any]]) -> tuple[Picture, list[str]]:
    """Gives each moment its shapes. Returns the picture that lies over them, and their colours."""
    pairs = zip(answers.columns, answers.values.T, strict=True)
    across, up = spans = [Span.of(column, cells, _POINTS) for column, cells in pairs]
    shading, truth = read_outputs(answers.ideal, [style.plain(name, 24) for name in answers.names])
    if len(answers.classes) == 2:
        classes = [style.plain(name, 18) for name in answers.classes]
        shading = Shading(shading.label, classes, threshold=0.5)
        truth = answers.ideal[:, 0]
    shading = replace(shading.over(truth), sharp=answers.sharp)

    def draw(ax: Axes) -> Axes:
        surfaces.draw_rows_and_axes(style.axes(ax, grid=False), spans, shading, truth)
        ax.patch.set_visible(False)
        ax.figure.patch.set_visible(False)
        return ax

    plane, place = _still("The boundary" if shading.classes else "The output", draw)
    grid = np.stack(np.meshgrid(across.places, up.places), axis=-1)
    x, y = place(grid.reshape(-1, 2)).T.reshape(2, *grid.shape[:2])
    for moment in moments:
        outputs, units = answers.after(moment["step"])
        shades = shading.shades(over_grid(across, up, outputs))
        moment |= _shapes(x, y, shades)
        moment["units"] = "".join(f"M{a:.0f} {b:.0f}h0" for a, b in place(units))  # round dots
    return plane, [colour for shade in shades for colour in shade.colours]


def _shapes(x: Floats, y: Floats, shades: list[Shade]) -> dict[str, Any]:
    """SVG paths. Each colour covers all that lies above its level, and the next is laid on it."""
    fills, borders = [], list[Any]()
    for field, levels, _, border in shades:
        contours: Any = contour_generator(x, y, field, corner_mask=False, fill_type="OuterOffset")
        for level in np.nextafter(levels[:-1], -np.inf):
            areas = zip(*contours.filled(level, np.inf), strict=True)
            fills.append(_path([ring for ps, ends in areas for ring in np.split(ps, ends[1:-1])]))
        borders += [] if border is None else contours.lines(border)
    return {"fills": fills, "border": _path(borders)}


def _path(lines: Sequence[Floats]) -> str:
    words = []
    for line in lines:
        path = Path(line)
        path.simplify_threshold = _STRAIGHT
        corners = [point for point, _ in path.iter_segments(simplify=True)]
        words.append("M" + " ".join(f"{value:.0f}" for value in np.ravel(corners)))
    return "".join(words)


def _still(title: str, draw: Callable[[Axes], Axes]) -> tuple[Picture, Transform]:
    drawn = list[Axes]()
    still = picture(title, "", lambda ax: drawn.append(draw(ax)), pixels=True)
    [ax] = drawn
    box = ax.figure.bbox

    def place(points: Floats) -> Floats:
        x, y = ax.transData.transform(points).T
        return np.asarray(np.column_stack([x, box.height - y]) * _SIDE / box.width)

    return still, place
