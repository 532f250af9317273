"""Tracing steps of learning on a table, from new weights or from a saved model's."""

from dataclasses import replace
from pathlib import Path

from ravine.data import Roles
from ravine.dynamics.model import DynamicModel
from ravine.errors import InputError, setting
from ravine.loading import load_model
from ravine.maps.model import MapModel
from ravine.model import Model
from ravine.tables import match_names
from ravine.trace.lesson import Request, new_lesson, saved_lesson
from ravine.trace.narration import network_story
from ravine.trace.story import Story
from ravine.workflows.opening import Table, with_defaults


def trace(table: Table, roles: Roles, request: Request, model: Path | None = None) -> Story:
    saved = load_model(model) if model else None
    if isinstance(saved, DynamicModel):
        raise InputError(f"{model} holds a dynamic model, which trace cannot follow.")
    layer_asked = request.trainer == "kohonen" or (request.units is not None and not roles.targets)
    if isinstance(saved, MapModel) or (saved is None and layer_asked):
        return _of_layer(table, roles, saved, request)
    return _of_network(table, roles, saved, request)


def _of_network(table: Table, roles: Roles, saved: Model | None, request: Request) -> Story:
    request.check(kohonen=False, saved=saved is not None)
    if saved and not roles.targets:
        roles = replace(roles, targets=tuple(each.name for each in saved.targets))
    source = table.sparing(roles).loaded(saved.schema.known if saved else None)
    rows = with_defaults(roles, source).apply(source.head.frame)
    lesson = saved_lesson(rows, saved, request) if saved else new_lesson(rows, request)
    return network_story(lesson, request)


def _of_layer(table: Table, roles: Roles, saved: MapModel | None, request: Request) -> Story:
    from ravine.trace.kohonen import kohonen_story  # it loads the kernels

    request.check(kohonen=True, saved=saved is not None)
    if roles.targets:
        advice = "Leave that column out with " + setting("ignore") + "."
        raise InputError("A Kohonen layer has no target. " + advice)
    head = table.sparing(roles).loaded(saved.known if saved else None).head
    frame = head.frame.drop(columns=match_names(roles.ignore, list(head.frame)))
    return kohonen_story(frame, saved, request)
