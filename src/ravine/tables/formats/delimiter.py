"""Finding what separates the columns: a character, runs of spaces, or nothing at all."""

import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from ravine.errors import InputError
from ravine.tables.cells.forms import is_value
from ravine.tables.formats.records import ALIGNED, SINGLE, SPACED, Records
from ravine.tables.names import check_width
from ravine.tables.sheet import BLANKS

_CANDIDATES = ",;\t|"
_SAMPLE = 100_000  # characters, since CleverCSV is slow


class _Trial(NamedTuple):
    """How well one delimiter makes a table of the sample."""

    rows: list[list[str]]
    width: int
    regular: int  # rows of that width
    values: float  # the share of their cells that are numbers or dates


def find_delimiter(lines: list[str], decimal: str | None, above_blank: int) -> str:
    """The delimiter of `lines`: the first of the file, without comments and blank lines.

    The first `above_blank` of them have a blank line below, as a title has.
    """
    lines = _sample(lines)
    present = _present(lines)
    if decimal == "," and _split(lines, SINGLE).values == 1:
        return SINGLE
    found = _detect(lines, present) if len(present) > 1 else "".join(present)
    # CleverCSV knows nothing of decimal commas, single columns or aligned ones.
    if found == "," and len(present) > 1:
        table = lines[above_blank:] if 2 * above_blank < len(lines) else lines
        found = max(present, key=lambda each: _merit(_split(table, each)))
    if found in (",", SINGLE) and _is_one_column(lines):
        return SINGLE
    aligned = find_alignment(lines)
    return aligned if _is_aligned(_split(lines, aligned), _split(lines, found), found) else found


def _present(lines: list[str]) -> list[str]:
    """The candidates that stand on most lines, outside quotes, or else on the first."""
    unquoted = re.sub(r'"[^"]*"', '""', "".join(lines)).splitlines()
    later = unquoted[len(unquoted) // 2 :]  # clear of any title
    check_width(max(later[0].count(each) for each in _CANDIDATES) + 1)
    check_width(len(re.findall(r"[0-9]\s+[-+.0-9]", later[0])))
    present = [each for each in _CANDIDATES if 2 * sum(each in x for x in later) >= len(later)]
    return present or [each for each in _CANDIDATES if each in unquoted[0]]


def _detect(lines: list[str], candidates: list[str]) -> str:
    from clevercsv import Detector

    dialect = Detector().detect("".join(lines), delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def find_alignment(lines: list[str]) -> str:
    """ALIGNED if single spaces separate cells, or SPACED if they stand inside them."""
    lines = _sample(lines)
    single, double = _split(lines, ALIGNED), _split(lines, SPACED)
    better = double.regular > single.regular or double.values >= single.values
    usable = double.width > 1 and double.regular >= single.regular and not _crowded(double)
    return (
        SPACED
        if usable and better and double.width < single.width + (double.regular > single.regular)
        else ALIGNED
    )


def _sample(lines: list[str]) -> list[str]:
    return lines[: max(3, _SAMPLE // max(map(len, lines)))]


def _split(lines: list[str], delimiter: str) -> _Trial:
    rows: list[list[str]] = []
    with suppress(InputError):  # the sample may end inside a quoted cell
        rows.extend([cell.strip(BLANKS) for cell in row.cells] for row in Records(lines, delimiter))
    if not rows:
        return _Trial([], 0, 0, 0.0)
    later = rows[len(rows) // 2 :]
    width = Counter(map(len, later)).most_common(1)[0][0]
    cells = [cell for row in later[-20:] if len(row) == width for cell in row[:50] if cell]
    values = sum(map(is_value, cells)) / max(len(cells), 1)
    return _Trial(later, width, sum(len(row) == width for row in rows), values)


def _merit(split: _Trial) -> tuple[bool, int, float]:
    """A score that is low for a split at decimal commas, which leaves delimiters inside cells."""
    tabbed = sum("\t" in "".join(row) for row in split.rows)
    return 2 * tabbed < len(split.rows), split.regular, split.values


def _is_one_column(lines: list[str]) -> bool:
    """Whether the lines are a name and then one value each, such as 1,5 or 31 Jan 2024."""
    name, *cells = (line.strip(BLANKS) for line in lines)
    if not cells or "," in name or 2 * sum(map(is_value, cells)) <= len(cells):
        return False
    if not is_value(cells[0]) and "," in cells[0]:  # a title, then a header
        return False
    if is_value(name):
        return not any(re.search(r"[, ]", cell) for cell in cells) or " " not in name
    return len(name.split()) == 1 or any(len(cell.split()) != len(name.split()) for cell in cells)


def _is_aligned(aligned: _Trial, found: _Trial, delimiter: str) -> bool:
    if aligned.width < 2 or 2 * aligned.regular < len(aligned.rows):
        return False
    if delimiter == SINGLE:  # or else it is one column of words
        return aligned.values > 0 or aligned.regular == found.regular
    if any(cell.endswith(delimiter) for row in aligned.rows for cell in row):  # as in "1, 2"
        return False
    if aligned.values == 0 or (
        aligned.values < found.values and found.regular >= len(aligned.rows)
    ):
        return False
    better = aligned.values > found.values or _crowded(found)
    return aligned.regular > found.regular or (aligned.regular == found.regular and better)


def _crowded(split: _Trial) -> bool:
    """Whether most rows have a cell that is really several."""

    def several(cell: str) -> bool:
        parts = cell.split()
        return len(parts) > 1 and not is_value(cell) and ("  " in cell or all(map(is_value, parts)))

    return 2 * sum(any(map(several, row[:50])) for row in split.rows) >= len(split.rows)
