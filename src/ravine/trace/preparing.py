"""How a row of the table becomes a network's inputs and ideal outputs, written out."""

import numpy as np

from ravine.arrays import Floats
from ravine.encoding import Transform
from ravine.functions import FUNCTIONS
from ravine.trace.lesson import Lesson
from ravine.trace.story import number

_KINDS = {
    Transform.RAMP: " (a bin)",
    Transform.CYCLE: " (a cycle)",
    Transform.GAP: " is missing",
    Transform.LOOKUP: " (mean target)",
}


def input_names(lesson: Lesson) -> list[str]:
    encoder, names = lesson.member.encoder, []
    for place, shape, offset in zip(encoder.column, encoder.transform, encoder.offset, strict=True):
        column = lesson.columns[place]
        kind = f" is {column.show(offset)}" if shape == Transform.ONE_HOT else _KINDS.get(shape, "")
        names.append(column.name + kind)
    return names


def output_names(lesson: Lesson) -> list[str]:
    target = lesson.targets[0]
    classes = [f"{target.name} is {level}" for level in target.levels[len(target.levels) == 2 :]]
    return classes or [target.name for target in lesson.targets]


def input_working(lesson: Lesson, values: Floats, feature: int) -> str:
    encoder = lesson.member.encoder
    place, gain = encoder.column[feature], encoder.gain[feature]
    function = FUNCTIONS.get(encoder.steps[0].function[feature])
    if not (function and function.shown):
        return ""
    value = encoder.fill[place] if np.isnan(values[place]) else values[place]
    text = function.shown.format(z=scaled(value, encoder.offset[feature], encoder.scale[feature]))
    return text if gain == 1 else f"{number(gain)} × {text}"


def ideal_working(lesson: Lesson, truth: Floats, output: int) -> str:
    if (decoder := lesson.member.decoder) is None:
        return ""
    value, width = truth[output], decoder.linear_width[output]
    value = f"asinh({value:.12g} / {width:.7g})" if width else value
    return scaled(value, decoder.centre[output], decoder.spread[output])


def scaled(value: float | str, offset: float, scale: float) -> str:
    """With the digits that a column of this scale needs, however small its unit."""
    places = 6 - int(np.floor(np.log10(abs(scale))))
    x, centre, spread = (
        each if isinstance(each, str) else f"{round(float(each), places):z.15g}"
        for each in (value, offset, scale)
    )
    centre = f"({centre})" if centre.startswith("-") else centre
    return x if (offset, scale) == (0, 1) else f"({x} - {centre}) / {spread}"
