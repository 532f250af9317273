"""From a command's parameters to the options that Typer parses, and from their values back.

An option that is given twice has its values compared or refused, and never dropped.
"""

from collections.abc import Callable, Iterator
from inspect import Parameter, Signature, signature
from itertools import product
from pathlib import Path
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin

import typer

from ravine.cli import importing
from ravine.cli.flags import OPPOSITES, flag_of
from ravine.cli.options import Group, Option
from ravine.errors import InputError

_METAVARS = {int: "N", float: "X", Path: "FILE", str: "NAME"}
_SHORT = {"--output": ["-o"], "--target": ["-t"]}


def for_typer(command: Callable[..., Any]) -> Callable[..., Any]:
    """Return the command as a function of all its options, with those of its groups."""

    def run(**given: Any) -> Any:
        return _build(Group(command), given)

    parameters = list(_declared(command))
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    run.__doc__ = command.__doc__
    return run


def _declared(command: Callable[..., Any]) -> Iterator[Parameter]:
    for parameter in signature(command).parameters.values():
        if isinstance(parameter.default, Group):
            yield from _declared(parameter.default.build)
        elif isinstance(parameter.default, Option):
            yield _declared_option(parameter.name, _type_of(parameter), parameter.default)
        else:
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY)


def _declared_option(name: str, kind: Any, option: Option) -> Parameter:
    flag, text = flag_of(name), option.text
    metavar, default = None, option.default
    if kind is not bool:  # a list even for one value, since the parser would keep only the last
        if get_origin(kind) is list:
            (kind,), text = get_args(kind), f"{text} Repeatable."
        metavar, kind = option.metavar or _METAVARS[kind], GenericAlias(list, kind)
        default = Parameter.empty if default is ... else None
    elif name in OPPOSITES:
        flag = f"{flag}/{OPPOSITES[name]}"
    info = typer.Option(flag, *_SHORT.get(flag, ()), help=text, metavar=metavar, show_default=False)
    annotation = Annotated[kind | None, info]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _type_of(parameter: Parameter) -> Any:
    """Return the type of an option's value, without any `| None`."""
    kind = parameter.annotation
    return ({*get_args(kind)} - {NoneType}).pop() if isinstance(kind, UnionType) else kind


def _build(group: Group, given: dict[str, Any]) -> Any:
    """Call the group's function with the `given` values of its parameters."""
    choices = {name: _values(p, given) for name, p in signature(group.build).parameters.items()}
    varied = [name for name, values in choices.items() if len(values) > 1]
    if varied and not group.varies:
        shown = " and as ".join(map(str, choices[varied[0]]))
        raise InputError(f"{flag_of(varied[0])} takes one value, but is given as {shown}.")
    built = {}
    for values in product(*choices.values()):
        chosen = dict(zip(choices, values, strict=True))
        label = " ".join(f"{flag_of(name)} {chosen[name]}" for name in varied)
        built[label] = group.build(**chosen)
    return built if group.varies else built[""]


def _values(parameter: Parameter, given: dict[str, Any]) -> list[Any]:
    """Return each different value that a parameter was given, or else its default."""
    default, kind = parameter.default, _type_of(parameter)
    if isinstance(default, Group):
        with importing():  # the options' classes bring pandas
            return [_build(default, given)]
    if isinstance(default, Option) and kind in _METAVARS:
        return list(dict.fromkeys(given[parameter.name] or [default.default]))
    return [given[parameter.name]]
