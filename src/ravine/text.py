"""Users' text made safe to show, and lists and counts in words."""

import re
from collections import Counter
from collections.abc import Sequence

# Control codes and changes of direction, with which a table's text could command a terminal or
# reorder a page, and the code points that no XML or UTF-8 file may hold.
_COMMANDS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_SEQUENCES = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april may june july august september october november december",
    "none low medium high",
)


def natural_order(names: Sequence[str]) -> list[int]:
    """Return the names' places as a reader would order them: days by the week, and 2 before 10."""
    words = [name.casefold().rstrip(".") for name in names]
    for sequence in map(str.split, _SEQUENCES):
        ranks = {word[:n]: rank for rank, word in enumerate(sequence) for n in (3, 4, 5, None)}
        if all(word in ranks for word in words if word):
            return sorted(range(len(words)), key=lambda place: ranks.get(words[place], len(ranks)))

    def key(place: int) -> list[str | float]:
        parts = re.split(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)", words[place])  # text and numbers in turn
        return [not words[place], *(float(p) if n % 2 else p for n, p in enumerate(parts))]

    return sorted(range(len(words)), key=key)


_FEWEST_ON_A_CURVE = 20


def visible(text: str) -> str:
    """With each character that is a command written out, as in \\x1b."""
    return _COMMANDS.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since long names often differ only in their ends."""
    tail = (most - 1) // 3
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def quoted(text: str) -> str:
    """In quotes, cut short, and with line breaks and control codes spelled out."""
    return repr(shortened(text, 60))


def argument(text: str) -> str:
    """Whole and in single quotes, so that a hint can be pasted into a shell and stays text."""
    return "'" + visible(text).replace("'", "'\\''") + "'"


def listed(items: Sequence[str], total: int | None = None, most: int = 4) -> str:
    """The first few of `total` items: "a, b and 7 more"."""
    shown = list(items[:most])
    if more := (len(items) if total is None else total) - len(shown):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def listing(names: Sequence[object], most: int = 8) -> str:
    """The first few names, each in quotes."""
    return listed(list(map(repr, names[:most])), len(names), most)


def some_lines(lines: Sequence[int]) -> str:
    return f"line{'s' * (len(lines) != 1)} {listed(list(map(str, lines[:4])), len(lines))}"


def some_columns(names: Sequence[str]) -> str:
    return f"column{'s' * (len(names) != 1)} {listed(list(map(quoted, names[:4])), len(names))}"


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def distinct(names: Sequence[str], notices: list[str]) -> list[str]:
    """Give each column a name of its own."""
    taken, repeats, result = set(names), Counter[str](), []
    for place, given in enumerate(names, 1):
        name = stem = given or f"column_{place}"
        while name in taken and (repeats[stem] or not given):
            repeats[stem] = max(repeats[stem], 1) + 1
            name = f"{stem}_{repeats[stem]}"
        repeats[name] = 1
        taken.add(name)
        result.append(name)
    pairs = zip(names, result, strict=True)
    if renamed := [f"{quoted(old)} to {quoted(new)}" for old, new in pairs if old not in ("", new)]:
        notices.append(f"Renamed the repeats of a column name: {listed(renamed)}.")
    return result


def split_words(text: str) -> list[str]:
    """Return the words of "PassengerID" or "passenger_id", in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]


def curve_positions(names: Sequence[str]) -> dict[str, float]:
    """Return the longest run of names that are places along a curve, each with its number.

    Such names are alike but for one number, which only rises or only falls, as in "nm400", "nm402".
    A short run is no curve, and gives nothing.
    """
    runs: dict[str, dict[str, float]] = {}
    for name in names:
        if number := re.search(r"\d+(\.\d+)?(?=\D*$)", name):
            rest = name[: number.start()] + "#" + name[number.end() :]
            runs.setdefault(rest, {})[name] = float(number[0])
    longest = max(runs.values(), key=len, default={})
    places = list(longest.values())
    is_ordered = places in (sorted(set(places)), sorted(set(places), reverse=True))
    return longest if is_ordered and len(longest) >= _FEWEST_ON_A_CURVE else {}
