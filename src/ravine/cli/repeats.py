"""An option that is given twice: its values are compared or refused, and never dropped."""

from collections.abc import Iterable
from inspect import Parameter
from itertools import product
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin

from typer.models import OptionInfo

from ravine.cli.options import Group
from ravine.errors import InputError


def repeatable(parameter: Parameter) -> Parameter:
    """An option of one value as one of a list, since the parser would keep only the last."""
    if not (single := _single(parameter)):
        return parameter
    kind, info = single
    listed: Any = Annotated[GenericAlias(list, kind) | None, info]
    required = parameter.default is Parameter.empty
    return parameter.replace(annotation=listed, default=parameter.default if required else None)


def build(group: Group, parameters: Iterable[Parameter], given: dict[str, Any]) -> Any:
    """Call the group's function with the `given` values of its repeatable `parameters`."""
    fixed, varied = dict[str, Any](), list[list[tuple[str, Any, str]]]()
    for parameter in parameters:
        name, single = parameter.name, _single(parameter)
        values = (
            list(dict.fromkeys(given[name] or [parameter.default])) if single else [given[name]]
        )
        fixed[name] = values[0]
        if single and len(values) > 1:
            flag = single[1].default  # Typer keeps an option's first name there
            if not group.varies:
                shown = " and as ".join(map(str, values))
                raise InputError(f"{flag} takes one value, but is given as {shown}.")
            varied.append([(name, value, f"{flag} {value}") for value in values])
    if not group.varies:
        return group.build(**fixed)
    return {
        " ".join(text for _, _, text in each): group.build(**fixed | {n: v for n, v, _ in each})
        for each in product(*varied)
    }


def _single(parameter: Parameter) -> tuple[Any, OptionInfo] | None:
    """The type and the description of an option that takes one value."""
    kind, info = get_args(parameter.annotation)
    if isinstance(kind, UnionType):
        (kind,) = {*get_args(kind)} - {NoneType}
    single = isinstance(info, OptionInfo) and kind is not bool and get_origin(kind) is not list
    return (kind, info) if single else None
