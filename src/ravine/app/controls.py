"""What the app may ask of the command line, and how a form's fields become options."""

import tomllib
from importlib.resources import files

from starlette.datastructures import QueryParams

from ravine.errors import InputError

_LISTED = tomllib.loads((files(__package__) / "controls.toml").read_text("utf-8"))
COMMANDS, CONTROLS, REHEARSALS = _LISTED["commands"], _LISTED["controls"], _LISTED["rehearsals"]


def flag_in(option: str) -> str:
    """An option is one word, such as --target=mass, so that no value can pass for a flag."""
    return option.partition("=")[0]


def label(*options: str) -> str:
    """Word some options with one flag as the app's control for it is labelled."""
    flag, values = flag_in(options[0]), ", ".join(each.partition("=")[2] for each in options)
    name = CONTROLS[flag]["label"] if flag in CONTROLS else flag
    return f"“{name}: {values}”" if values else f"“{name}”"


def marked(mark: str, options: list[str]) -> list[str]:
    return [each for each in options if CONTROLS[flag_in(each)].get(mark)]


def options_in(form: QueryParams) -> list[str]:
    """Return a form's options. Where a flag takes one value, the last counts.

    A field is named "option" and holds a whole one, or is named for its flag. Fields such as
    "--range=heat" hold the ends of a range.
    """
    options = [each for each in form.getlist("option") if each]
    for name in form:
        values = form.getlist(name)
        if name.startswith("--") and "=" in name and any(values):
            options.append(f"{name}={':'.join(values)}")
        elif name.startswith("--"):
            options += [f"{name}={value}" for value in values if value]
    kept = {}
    for option, flag in zip(options, map(flag_in, options), strict=True):
        if flag not in CONTROLS:
            raise InputError(f"The app has no control for {flag!r}.")
        kept[option if CONTROLS[flag].get("many") else flag] = option
    return list(kept.values())
