"""The flag of each setting, and how the command line words one that a message names."""

import re
import shlex
from typing import Any

from ravine.errors import LISTS, Setting
from ravine.text import argument

# The flags that are not their keys with hyphens. A list's flag gives one item, and is singular.
_FLAGS = {
    "as_json": "--json",
    "categories": "--category",
    "directions": "--increasing or --decreasing",
    "fixed": "--fix",
}
_PLURALS = *LISTS, "class_weights", "constraints", "ranges", "targets", "tolerances", "trainers"
OPPOSITES = {
    "day_first": "--month-first",
    "stream": "--no-stream",
    "scale": "--unscaled",
    "transpose": "--no-transpose",
}


def flag_of(key: str) -> str:
    word = key.removesuffix("s") if key in _PLURALS else key
    return _FLAGS.get(key, "--" + word.replace("_", "-"))


def in_shell(named: Setting) -> str:
    """Word a setting as its flag, with its values quoted so that it can be pasted."""
    flag = flag_of(named.key)
    return " ".join(_given(named.key, flag, value) for value in named.values) or flag


def _given(key: str, flag: str, value: Any) -> str:
    if isinstance(value, bool):
        return flag if value else OPPOSITES[key]
    if isinstance(value, range):
        return f"{flag} {value[0]}-{value[-1]}"
    if key not in LISTS or not isinstance(value, str):
        return f"{flag} {shlex.quote(str(value))}"
    if key in ("gaps", "not_gaps") and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value):
        return f"{flag}={value}"
    return f"{flag} {argument(value)}"
