"""Users' text made safe to show, and lists and counts in words."""

import re
from collections.abc import Sequence

# Control codes and changes of direction, with which a table's text could command a terminal or
# reorder a page, and the code points that no XML or UTF-8 file may hold.
_COMMANDS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """With each character that is a command written out, as in \\x1b."""
    return _COMMANDS.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since long names often differ only in their ends."""
    tail = (most - 1) // 3
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def listing(names: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(map(repr, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
