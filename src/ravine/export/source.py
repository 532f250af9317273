"""Filling the templates of the C and Python exports."""

from typing import Any

import jinja2
import numpy as np

from ravine.arrays import Array
from ravine.export.outline import MARK, Outline, takes
from ravine.functions import FUNCTIONS
from ravine.primitives import Dense, Distances, Primitive


def render(template: str, outline: Outline, **context: Any) -> bytes:
    """Nothing is escaped here. A template passes the user's text through its language's quoting."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ravine.export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["word"] = lambda name: name.replace("-", "_")
    steps = [step for _, chain in outline.chains for step in chain]
    used = {name for step in steps for name in np.unique(step.function)}
    context |= vars(outline) | {
        "mark": MARK,
        "formulas": {name: each.formula for name, each in FUNCTIONS.items() if name in used},
        "routines": set(map(_routine, steps)),
    }
    helpers = {"lines": _lines, "zip": zip, "takes": takes, "routine": _routine}
    return environment.get_template(template).render(context | helpers).encode()


def _routine(step: Primitive) -> str:
    """The name of the template's function that takes this step."""
    if isinstance(step, Dense):
        return "dense_float" if step.units.dtype == np.float32 else "dense_double"
    return step.metric if isinstance(step, Distances) else "elementwise"


def _lines(numbers: Array, gap: str, indent: str = "") -> str:
    """Each number in the fewest digits that give it back, then `gap`. Each row starts a line."""
    step = {"float32": 7, "float64": 4}.get(numbers.dtype.name, 20)
    return "\n".join(
        indent + (gap.join(row[start : start + step]) + gap).rstrip()
        for row in (each.astype(str).tolist() for each in np.atleast_2d(numbers))
        for start in range(0, len(row), step)
    )
