"""Filling the templates of the C and Python exports."""

from typing import Any

import jinja2
import numpy as np

from ravine.arrays import Array
from ravine.export.parts import STEPS, axes_of, net_of
from ravine.maps.model import MapModel
from ravine.model.model import Model


def render(template: str, **context: Any) -> bytes:
    """Nothing is escaped here. A template passes the user's text through its language's quoting."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ravine.export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(context, lines=_lines, zip=zip).encode()


def arithmetic(model: Model | MapModel) -> dict[str, Any]:
    """What a template computes with. `uses` names the functions that it has to define."""
    if isinstance(model, MapModel):
        return {"model": model, "kind": "map", "axes": axes_of(model), "uses": set()}
    nets = [net_of(member) for member in model.members]
    uses = {feature.shape for net in nets for feature in net.features}
    uses |= {layer.activation for net in nets for layer in net.layers}
    uses |= {layer.units.dtype.name for net in nets for layer in net.layers}
    uses |= {"sinh" for net in nets for output in net.outputs if output.limit is not None}
    uses |= {"stepwise_symmetric"} if "stepwise" in uses else set()
    return {"model": model, "kind": model.task, "nets": nets, "uses": uses, "steps": STEPS}


def _lines(numbers: Array, gap: str, indent: str = "") -> str:
    """Each number in the fewest digits that give it back, then `gap`. Each row starts a line."""
    step = {"float32": 7, "float64": 4}.get(numbers.dtype.name, 20)
    return "\n".join(
        indent + (gap.join(row[start : start + step]) + gap).rstrip()
        for row in (each.astype(str).tolist() for each in np.atleast_2d(numbers))
        for start in range(0, len(row), step)
    )
