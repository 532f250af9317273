"""One table, wherever its rows lie: a survey of all of them, a sample, and work on each part."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ravine import tables
from ravine.arrays import Floats, Ints
from ravine.data.cluster import OnCluster
from ravine.data.files import File, as_one_table, by_line, check_same_columns
from ravine.data.parts import InMemory, OnDisk, Parts, T, naming
from ravine.errors import InputError, setting
from ravine.halt import Halt
from ravine.limits import MAX_CLASSES
from ravine.tables import Kind, Known, Notation, ReadOptions, as_kind, folded, kind_of, record

SAMPLE_ROWS = 50_000
_SAMPLE_CELLS = 5_000_000  # a wide table gets fewer rows
_FEWEST_ROWS = 1000
_OF_EACH_CLASS = 20  # rows that a sample holds, if the table has so many
_MOST_NOTICES = 20


@dataclass(frozen=True)
class Survey:
    """A column's kind, gaps, extremes and categories. Those of different rows add with +."""

    name: str
    kind: Kind
    origin: str  # the first file or partition that shows its kind
    filled: int  # cells that are no gap
    counts: Counter[Any] | None  # of its values; None if it has too many, or they are not asked
    most: int  # different values that are counted
    reading: tables.Reading  # how it was written
    extremes: tuple[Any, ...] = ()  # of numbers and dates

    @classmethod
    def of(cls, cells: pd.Series, origin: str, most: int, counted: bool = False) -> "Survey":
        """The survey of some cells. Categories are counted, and with `counted` so are numbers."""
        name, kind, counts = str(cells.name), kind_of(cells), None
        reading, cells = tables.reading_of(cells), as_kind(cells, kind)
        if counted or kind == "category":
            found = cells.value_counts()
            counts = Counter(found.to_dict()) if len(found) <= most else None
        if kind == "category":
            return cls(name, kind, origin, int(cells.count()), counts, most, reading)
        array = cells.to_numpy()
        filled = int(np.count_nonzero(array == array))  # NaN and NaT differ from themselves
        extremes = (np.fmin.reduce(array), np.fmax.reduce(array)) if filled else ()
        return cls(name, kind, origin, filled, counts, most, reading, extremes)

    def __add__(self, other: "Survey") -> "Survey":
        if not (self.filled and other.filled):
            return self if self.filled else other
        if self.kind != other.kind:
            options = setting("numbers") + ", " + setting("categories") + " or " + setting("dates")
            raise InputError(
                f"Column {self.name!r} is read as a {self.kind} in {self.origin}, and as a "
                f"{other.kind} in {other.origin}. Make them agree, or say which with "
                + options
                + "."
            )
        counts = None if self.counts is None or other.counts is None else self.counts + other.counts
        ends = self.extremes + other.extremes
        return replace(
            self,
            reading=replace(self.reading, notation=self._common_notation(other)),
            filled=self.filled + other.filled,
            counts=counts if counts and len(counts) <= self.most else None,
            extremes=(min(ends), max(ends)) if ends else (),
        )

    def _common_notation(self, other: "Survey") -> Notation:
        """The notation of both. Each partition is read alone, so they may disagree."""
        own, theirs = vars(self.reading.notation), vars(other.reading.notation)
        for key in ("decimal", "unit", "day_first", "zoned"):
            if len({own[key], theirs[key]} - {None, ""}) > 1:
                raise InputError(
                    f"Column {self.name!r} is not written in {other.origin} as in {self.origin}: "
                    f"{key} is {theirs[key]!r}, not {own[key]!r}. Convert it first."
                )
        return Notation(**theirs | {key: each for key, each in own.items() if each is not None})

    @property
    def varies(self) -> bool:
        if self.extremes:
            return len(set(self.extremes)) > 1
        return self.counts is None or len(self.counts) > 1


class Part(NamedTuple):
    """One partition, as it was read."""

    frame: pd.DataFrame
    origin: str = ""  # its file or its number, for messages
    notices: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()  # the columns that the file itself calls outputs


@dataclass(eq=False)
class Source:
    """A table in partitions. One in memory is a single partition, whose sample is the whole.

    Rows are numbered from 1 across the partitions, so how they are divided changes no choice.
    """

    parts: Parts[Part]
    edges: Ints  # the rows before each partition, and then all of them
    head: Part  # the reader's notices and the columns; in memory, the rows too
    _surveys: dict[str, Survey] = field(default_factory=dict)

    @classmethod
    def of(
        cls, frame: pd.DataFrame, notices: tuple[str, ...] = (), targets: tuple[str, ...] = ()
    ) -> "Source":
        """A table in memory. Nothing is copied, and a column is surveyed only on demand."""
        part = Part(frame, "", notices, targets)
        return cls(InMemory([part]), np.array([0, len(frame)]), part)

    @classmethod
    def scan(
        cls,
        parts: Parts[Part],
        spare: Collection[str] = (),
        counted: Callable[[str], bool] = lambda name: False,
    ) -> "Source":
        """Survey all columns but the `spare` in one pass. Count the values of `counted` ones."""
        sizes, first = [0], None
        surveys: dict[str, Survey] = {}
        origins: dict[str, str] = {}  # for each notice, the first partition that gave it
        task = partial(_scan, {folded(name) for name in spare}, counted)
        for rows, head, found in parts.each(task, Halt()):
            sizes.append(rows)
            if not rows:
                continue
            if first is None:
                first, surveys = head, {each.name: each for each in found}
            else:
                check_same_columns(first.origin, [*first.frame], head.origin, [*head.frame])
                surveys = {each.name: surveys[each.name] + each for each in found}
            origins = dict.fromkeys(head.notices, head.origin) | origins
        if first is None:
            raise InputError("The table has no rows.")
        return cls(parts, np.cumsum(sizes), first._replace(notices=_located(origins)), surveys)

    def __len__(self) -> int:
        return int(self.edges[-1])

    @property
    def names(self) -> list[str]:
        return list(self.head.frame.columns.tolist())

    @property
    def client(self) -> Any:
        return self.parts.client

    @property
    def in_memory(self) -> bool:
        return isinstance(self.parts, InMemory)

    @property
    def sample_size(self) -> int:
        return min(SAMPLE_ROWS, max(_FEWEST_ROWS, _SAMPLE_CELLS // len(self.names)))

    def survey(self, name: str, most: int = MAX_CLASSES) -> Survey:
        """One column's survey over all the rows, with its categories if it has at most `most`."""
        known = self._surveys.get(name)
        if known is None or (known.counts is None and most > known.most):
            self._surveys[name] = self.parts.total(partial(_survey, name, most), Halt())
        return self._surveys[name]

    def levels(self, name: str, most: int) -> tuple[str, ...] | None:
        """The categories of all the rows, or None if there are more than `most`."""
        counts = self.survey(name, most).counts
        return None if counts is None else tuple(sorted(counts))

    def sample(
        self, seed: int, classes: str | None = None, rows: int | None = None
    ) -> pd.DataFrame:
        """About `rows` random rows in their order, and some of every value of `classes`."""
        if self.in_memory:
            return self.head.frame
        share = (rows or self.sample_size) / len(self)
        survey = self.survey(classes) if classes else None
        task = partial(_numbered, partial(_sampled, seed, share, survey), self.edges)
        pieces = [piece for piece in self.parts.each(task, Halt()) if piece is not None]
        kinds = np.array([[d.kind for d in piece[self.names].dtypes] for piece in pieces])
        for name in np.compress((kinds != kinds[0]).any(axis=0), self.names).tolist():
            if name in self._surveys:  # its type differs, as when one file has only gaps
                for piece in pieces:
                    piece[name] = as_kind(piece[name], self._surveys[name].kind)
        readings = {name: each.reading for name, each in self._surveys.items()}
        return record(pd.concat(pieces)[self.names], readings)

    def map(self, work: Callable[[Ints, pd.DataFrame], T], halt: Halt) -> Parts[T | None]:
        """Apply `work(the rows' numbers, the rows)` to each partition. An empty one gives None."""
        return self.parts.map(partial(_numbered, work, self.edges), halt)


def read_parts(
    files: Sequence[File], options: ReadOptions, known: Known | None, client: Any
) -> Parts[Part]:
    """The files' rows as partitions on the disk, or on a cluster one for each file."""
    files = as_one_table(files, options, known, client)
    if client is None:
        return OnDisk((part for f in files for part in _parts(f, options, known, False)), Halt())
    return OnCluster(client, client.map(partial(_one_part, options, known), files, pure=False))


def hashed_uniform(numbers: Ints, seed: int, purpose: int) -> Floats:
    """Hash each number to one from 0 to 1 that looks random (Steele and others' SplitMix64)."""
    salt = np.random.SeedSequence([seed, purpose]).generate_state(1, np.uint64)
    z = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + salt
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        z = (z ^ z >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray((z >> np.uint64(11)) / 2.0**53)


def _located(origins: dict[str, str]) -> tuple[str, ...]:
    """The first few notices, each with its partition's name. `origins` has the latest first."""
    in_order = reversed(origins.items())
    notices = [f"{origin}: " + text if origin else text for text, origin in in_order]
    if len(notices) > _MOST_NOTICES:
        notices[_MOST_NOTICES:] = [f"There are {len(notices) - _MOST_NOTICES:,} more such notices."]
    return tuple(notices)


def _parts(file: File, options: ReadOptions, known: Known | None, whole: bool) -> Iterator[Part]:
    for table in file.tables(options, known, whole):
        # A copy holds the columns of one type in one array, which makes every later pass quicker.
        frame = by_line(table).copy()
        yield Part(frame, file.name, table.notices, table.targets)


def _one_part(options: ReadOptions, known: Known | None, file: File) -> Part:
    return next(_parts(file, options, known, True))


def _numbered(
    work: Callable[[Ints, pd.DataFrame], T], edges: Ints, number: int, part: Part
) -> T | None:
    if not len(part.frame):
        return None
    with naming(part.origin):
        return work(np.arange(edges[number], edges[number + 1]) + 1, part.frame)


def _sampled(
    seed: int, share: float, classes: Survey | None, numbers: Ints, frame: pd.DataFrame
) -> pd.DataFrame:
    """The partition's rows that are in the sample, labelled by their numbers."""
    shares: Any = share
    if classes and classes.counts:
        sizes = as_kind(frame[classes.name], classes.kind).map(dict(classes.counts))
        shares = np.fmax(share, _OF_EACH_CLASS / sizes.to_numpy(float, na_value=np.nan))
    kept = hashed_uniform(numbers, seed, 0) < shares
    return frame[kept].set_axis(numbers[kept])


def _scan(
    spare: set[str], counted: Callable[[str], bool], _: int, part: Part
) -> tuple[int, Part, list[Survey]]:
    with naming(part.origin):
        kept = [(name, cells) for name, cells in part.frame.items() if folded(name) not in spare]
        surveys = [
            Survey.of(cells, part.origin, MAX_CLASSES, counted(name)) for name, cells in kept
        ]
    head = record(pd.DataFrame(columns=part.frame.columns), tables.readings_of(part.frame))
    return len(part.frame), part._replace(frame=head), surveys


def _survey(name: str, most: int, _: int, part: Part) -> Survey:
    cells = part.frame[name] if name in part.frame else pd.Series(name=name, dtype=float)
    return Survey.of(cells, part.origin, most)
