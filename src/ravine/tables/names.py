"""Column names: tidying them, making them up, and finding the one that a user means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from ravine.errors import InputError, unknown
from ravine.limits import MAX_COLUMNS

_MADE_UP = re.compile(r"(column|input|output)_(\d+)")


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "If its rows are written as columns, transpose it."
        )


def default_names(count: int, known: Collection[str] = (), stem: str = "column") -> list[str]:
    """Names for columns that have none. `known` are a model's, which may be made up too."""
    if made_up(known):
        if len(known) == count:  # just the model's columns, so a target among them is gone
            return sorted(known, key=lambda name: (name[0] == "o", int(name.split("_")[1])))
        stem = min(known).split("_")[0]
    return [f"{stem}_{place}" for place in range(1, count + 1)]


def made_up(names: Collection[str]) -> bool:
    return bool(names) and all(_MADE_UP.fullmatch(name) for name in names)


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def folded(name: str) -> str:
    """What stays the same when a name is typed another way: load_kN, Load kN, LoadKN."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name)).casefold()


def match_name(name: str, names: Iterable[str], what: str = "column") -> str:
    """The column called `name`, or the only one that differs in letter case or spacing."""
    names = list(names)
    alike = [name] if name in names else [each for each in names if folded(each) == folded(name)]
    if len(alike) != 1:
        raise unknown(what, name, names)
    return alike[0]


def match_names(patterns: Iterable[str], names: Collection[str]) -> list[str]:
    """Return the columns that are named. In a name that none has, * and ? stand for any letters."""
    found = []
    for pattern in patterns:
        if not {"*", "?"} & set(pattern) or folded(pattern) in map(folded, names):
            found.append(match_name(pattern, names))
        else:  # brackets stay as they are, since they often hold a unit
            plain = folded(pattern).replace("[", "[[]")
            matches = [name for name in names if fnmatchcase(folded(name), plain)]
            found += matches or [match_name(pattern, names)]
    return found


def as_known(names: Sequence[str], known: Collection[str]) -> list[str]:
    """Spell `names` as a model does, where only one pairing is possible."""
    if not (missing := set(known).difference(names)):
        return list(names)
    spare, wanted = defaultdict(list), defaultdict(list)
    for name in set(names).difference(known):
        spare[folded(name)].append(name)
    for name in missing:
        wanted[folded(name)].append(name)
    pairs = {spare[key][0]: to[0] for key, to in wanted.items() if len(to) == len(spare[key]) == 1}
    return [pairs.get(name, name) for name in names]
