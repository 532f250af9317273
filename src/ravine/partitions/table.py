"""One table in partitions: what is true of all its rows, and a sample of them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ravine.arrays import Bools, Floats, Ints
from ravine.errors import InputError
from ravine.halt import Halt
from ravine.limits import MAX_CLASSES
from ravine.partitions.cluster import OnCluster
from ravine.partitions.files import File, check_same_columns
from ravine.partitions.parts import OnDisk, Parts, T, naming
from ravine.tables import Kind, ReadOptions, as_kind, commonest_spellings, folded, kind_of

SAMPLE_ROWS, _SAMPLE_CELLS, _FEWEST_ROWS = 50_000, 5_000_000, 1000
_OF_EACH_CLASS = 20  # rows that a sample holds, if the table has so many


class Part(NamedTuple):
    frame: pd.DataFrame
    source: str  # its file or its number, for messages
    notices: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()  # the columns that the file itself calls outputs


@dataclass(frozen=True)
class Facts:
    """About one column. Those of different rows add with +."""

    name: str
    kind: Kind
    source: str  # the first that shows its kind
    filled: int
    counts: Counter[Any] | None  # of its values; None if it has too many, or they are not asked
    most: int  # different values that are counted
    extremes: tuple[Any, ...] = ()  # of numbers and dates

    def __add__(self, other: "Facts") -> "Facts":
        if not (self.filled and other.filled):
            return self if self.filled else other
        if self.kind != other.kind:
            raise InputError(
                f"Column {self.name!r} is read as a {self.kind} in {self.source}, and as a "
                f"{other.kind} in {other.source}. Make them agree, or say which with --number, "
                f"--category or --date."
            )
        counts = None if self.counts is None or other.counts is None else self.counts + other.counts
        ends = self.extremes + other.extremes
        return replace(
            self,
            filled=self.filled + other.filled,
            counts=counts if counts and len(counts) <= self.most else None,
            extremes=ends and (min(ends), max(ends)),
        )

    @property
    def varies(self) -> bool:
        return len(set(self.extremes)) > 1 if self.extremes else len(self.counts or "..") > 1


def read_parts(
    files: Sequence[File], options: ReadOptions, known: dict[str, Any], client: Any, halt: Halt
) -> Parts[Part]:
    """On a cluster each file is a partition, which a worker reads. `known` is for the reader."""
    if client is None:
        return OnDisk((part for f in files for part in _parts(f, options, known, False)), halt)
    return OnCluster(client, client.map(partial(_one_part, options, known), files, pure=False))


def _parts(file: File, options: ReadOptions, known: dict[str, Any], whole: bool) -> Iterator[Part]:
    for table in file.tables(options, whole, **known):
        # A copy holds the columns of one type in one array, which makes every later pass quicker.
        frame = table.frame.copy().set_axis(table.lines).rename_axis("line")
        yield Part(frame, file.name, table.notices, table.targets)


def _one_part(options: ReadOptions, known: dict[str, Any], file: File) -> Part:
    return next(_parts(file, options, known, True), Part(pd.DataFrame(), file.name))


class PartedTable:
    """Rows are numbered from 1 across the partitions, so how they are cut changes no choice.

    `spare` columns are not looked at. The values of `counted` ones are counted, even if they are
    numbers. With `respell`, 'Oak' in one partition and 'oak' in another are one category.
    """

    def __init__(
        self,
        parts: Parts[Part],
        halt: Halt,
        spare: Collection[str] = (),
        counted: Callable[[str], bool] = lambda name: False,
        respell: bool = False,
    ) -> None:
        self.parts, self.halt, self._respell = parts, halt, respell
        self.facts: dict[str, Facts] = {}
        sizes, notices, heads = [0], dict[str, str](), list[Part]()
        task = partial(_survey, {*map(folded, spare)}, counted)
        for rows, head, facts in parts.each(task, halt):
            sizes.append(rows)
            if rows:
                heads = heads or [head]
                first = heads[0]
                check_same_columns(first.source, [*first.frame], head.source, [*head.frame])
                self.facts = {f.name: self.facts[f.name] + f if self.facts else f for f in facts}
                notices = dict.fromkeys(head.notices, head.source) | notices
        if not heads:
            raise InputError("The table has no rows.")
        self.edges = np.cumsum(sizes)
        self.names, self.targets = list(heads[0].frame), heads[0].targets
        told = [f"{source}: {text}" if source else text for text, source in notices.items()][::-1]
        self.notices = (
            *told[:20],
            *[f"There are {len(told) - 20:,} more such notices."] * (len(told) > 20),
        )

    def __len__(self) -> int:
        return int(self.edges[-1])

    @cached_property
    def sample_size(self) -> int:
        return min(SAMPLE_ROWS, max(_FEWEST_ROWS, _SAMPLE_CELLS // len(self.names)))

    def whole(self) -> pd.DataFrame:
        return self.sample(0, rows=len(self))

    def sample(
        self, seed: int, classes: str | None = None, rows: int | None = None
    ) -> pd.DataFrame:
        """About `rows` random rows in their order, and some of every value of `classes`."""
        facts = self.facts[classes] if classes else None
        chosen = partial(_chosen, seed, (rows or self.sample_size) / len(self), facts)
        pieces = [p for p in self.parts.each(self.task(chosen), self.halt) if p is not None]
        kinds = np.array([[d.kind for d in piece[self.names].dtypes] for piece in pieces])
        for name in np.compress((kinds != kinds[0]).any(axis=0), self.names).tolist():
            for piece in pieces if name in self.facts else ():  # as when one file has only gaps
                piece[name] = as_kind(piece[name], self.facts[name].kind)
        frame = pd.concat(pieces)[self.names]
        for name, each in self.facts.items():
            if self._respell and each.kind == "category" and frame[name].dtype != bool:
                counts = each.counts or Counter(frame[name].value_counts().to_dict())
                if len(levels := commonest_spellings(counts)) < len(counts):
                    frame[name] = as_kind(frame[name], "category", levels)
        return frame

    def task(self, work: Callable[[Ints, pd.DataFrame], T]) -> Callable[[int, Part], T | None]:
        """A task that calls `work` with the rows' numbers and the rows, if there are any."""
        return partial(_numbered, work, self.edges)

    def levels(self, name: str, most: int = MAX_CLASSES) -> tuple[str, ...] | None:
        """The categories of all the rows, or None if there are more than `most`."""
        if self.facts[name].counts is None and most > self.facts[name].most:
            self.facts[name] = self.parts.total(partial(_recount, name, most), self.halt)
        if (counts := self.facts[name].counts) is None:
            return None
        return tuple(sorted(commonest_spellings(counts) if self._respell else counts))


def scatter(numbers: Ints, seed: int, purpose: int) -> Floats:
    """For each number, a share from 0 to 1 that looks random (Steele and others' SplitMix64)."""
    salt = np.random.SeedSequence([seed, purpose]).generate_state(1, np.uint64)
    z = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + salt
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        z = (z ^ z >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray((z >> np.uint64(11)) / 2.0**53)


def _numbered(
    work: Callable[[Ints, pd.DataFrame], T], edges: Ints, number: int, part: Part
) -> T | None:
    if not len(part.frame):
        return None
    with naming(part.source):
        return work(edges[number] + 1 + np.arange(len(part.frame)), part.frame)


def _chosen(
    seed: int, share: float, classes: Facts | None, numbers: Ints, frame: pd.DataFrame
) -> pd.DataFrame:
    shares: Any = share
    if classes and classes.counts:
        sizes = as_kind(frame[classes.name], classes.kind).map(dict(classes.counts))
        shares = np.fmax(share, _OF_EACH_CLASS / sizes.to_numpy(float, na_value=np.nan))
    kept: Bools = scatter(numbers, seed, 0) < shares
    return frame[kept].set_axis(numbers[kept])


def _survey(
    spare: set[str], counted: Callable[[str], bool], _: int, part: Part
) -> tuple[int, Part, list[Facts]]:
    with naming(part.source):
        facts = [
            _facts(cells, part.source, MAX_CLASSES, counted(name))
            for name, cells in part.frame.items()
            if folded(name) not in spare
        ]
    return len(part.frame), part._replace(frame=pd.DataFrame(columns=part.frame.columns)), facts


def _recount(name: str, most: int, _: int, part: Part) -> Facts:
    cells = part.frame.get(name, pd.Series(name=name, dtype=float))
    return _facts(cells, part.source, most, True)


def _facts(cells: pd.Series, source: str, most: int, counted: bool) -> Facts:
    kind, counts = kind_of(cells), None
    cells = as_kind(cells, kind)
    if (counted or kind == "category") and len(found := cells.value_counts()) <= most:
        counts = Counter(found.to_dict())
    if kind == "category":
        return Facts(str(cells.name), kind, source, int(cells.count()), counts, most)
    array = cells.to_numpy()
    filled = int(np.count_nonzero(array == array))
    extremes = (np.fmin.reduce(array), np.fmax.reduce(array)) if filled else ()
    return Facts(str(cells.name), kind, source, filled, counts, most, extremes)
