"""Opening a table: whole, in chunks, on the disk or on a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ravine.data import Roles
from ravine.data.cluster import connected
from ravine.data.files import as_one_table, by_line, check_same_columns, find_files, is_large
from ravine.data.source import Source, read_parts
from ravine.errors import InputError, setting
from ravine.tables import Known, ReadOptions, folded, match_names, read, readings_of
from ravine.text import listing
from ravine.workflows import Tell


@dataclass(frozen=True)
class Table:
    """A file, a folder or a pattern, with how to read it and where to keep its rows."""

    path: str  # "-" is standard input
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (it is frozen)
    stream: bool | None = None  # keep the rows out of memory; by default, if they are many
    scheduler: str | None = None  # the address of a Dask cluster, whose workers keep the rows
    tell: Tell = lambda _: None  # gets the reader's notices as they arise
    notices: list[str] = field(default_factory=list)  # those so far that a report repeats

    @property
    def name(self) -> str:
        return "" if self.path == "-" else Path(self.path).name

    @property
    def files(self) -> list[str]:
        return [file.path for file in find_files(self.path, self.options)]

    @property
    def beyond_memory(self) -> bool:
        return is_large(find_files(self.path, self.options)) if self.stream is None else self.stream

    @property
    def streams(self) -> bool:
        return self.scheduler is not None or self.beyond_memory

    def beside(self, path: str | None) -> Self | None:
        """Return another table that is read with the same options, if a `path` is given."""
        return replace(self, path=path, notices=[]) if path else None

    def sparing(self, roles: Roles) -> Self:
        """Leave untyped the columns that are not learned from, so that they are never refused."""
        typed = tuple(filter(None, (*roles.targets, roles.weight, roles.order)))
        untyped = tuple(filter(None, (*roles.ignore, roles.group)))
        return replace(self, options=replace(self.options, untyped=untyped, typed=typed))

    @contextmanager
    def opened(self, counted: Sequence[str] = (), known: Known | None = None) -> Iterator[Source]:
        """Open it in memory, on the disk or on the cluster, as its size and its settings say."""
        if self.scheduler is not None and self.stream is not None:
            why = "With " + setting("scheduler") + " the rows stay on the workers."
            raise InputError(why + " Leave out " + setting("stream") + ".")
        if self.scheduler is not None and self.path == "-":
            raise InputError("The workers cannot read standard input. Name a file or a folder.")
        with connected(self.scheduler) as client:
            yield self.partitioned(client, counted, known) if self.streams else self.loaded(known)

    def loaded(self, known: Known | None = None) -> Source:
        """Read it into memory. Rows are named by their lines, or numbered through several files."""
        if not find_files(self.path, self.options)[0].name:
            table = read(self.path, self.options, known)
            return self._told(Source.of(by_line(table), table.notices, table.targets))
        source = self._scanned(None, (), known)
        frame = source.sample(0, rows=len(source)).rename_axis("line")
        return self._told(Source.of(frame, source.head.notices, source.head.targets))

    def partitioned(
        self, client: Any = None, counted: Sequence[str] = (), known: Known | None = None
    ) -> Source:
        """Read it onto the disk or a cluster. The values of the `counted` columns are counted."""
        return self._told(self._scanned(client, counted, known))

    def chunks(self, known: Known) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield chunks with the same columns, each with its file's name if there may be several."""
        first, names, told = "", list[str](), set[str]()
        for file in as_one_table(find_files(self.path, self.options), self.options, known):
            for chunk in file.tables(self.options, known):
                frame = by_line(chunk)
                if not names:
                    first, names = file.name, list(frame)
                if file.name:  # a later file may store fractions where this one has whole numbers
                    check_same_columns(first, names, file.name, list(frame))
                    whole = [n for n in known.kinds if n in frame and frame[n].dtype.kind == "i"]
                    frame = frame[names].astype(dict.fromkeys(whole, float))
                for notice in chunk.notices:
                    if notice not in told:
                        self.tell(f"{file.name}: " + notice if file.name else notice)
                told.update(chunk.notices)
                yield file.name, frame

    def _scanned(self, client: Any, counted: Sequence[str], known: Known | None) -> Source:
        files, asked = find_files(self.path, self.options), {*map(folded, counted)}
        parts = read_parts(files, self.options, known, client)
        source = Source.scan(parts, self.options.untyped, lambda name: folded(name) in asked)
        if client and len(files) == 1 and len(source) > source.sample_size:
            self.tell("One file is one partition, for one worker. Split it to use the others.")
        return source

    def _told(self, source: Source) -> Source:
        self.notices.extend(source.head.notices)
        for notice in source.head.notices:
            self.tell(notice)
        return source


def with_defaults(roles: Roles, source: Source) -> Roles:
    """Return the roles with patterns spelled out, and with the file's own targets and weights."""
    targets = tuple(match_names(roles.targets, source.names)) or source.head.targets
    if not targets:
        advice = "Name the column to predict with " + setting("target")
        raise InputError(advice + f". The table has {listing(source.names, 20)}.")
    # A pattern passes over the targets, though one that is named outright is a mistake.
    named = set(map(folded, roles.ignore))
    matched = match_names(roles.ignore, source.names)
    ignore = tuple(name for name in matched if name not in targets or folded(name) in named)
    weight = roles.weight or declared_weight(source.head.frame, ignore)
    return replace(roles, targets=targets, ignore=ignore, weight=weight)


def declared_weight(frame: pd.DataFrame, ignored: Sequence[str] = ()) -> str | None:
    """Return the column that the table's file declares to hold its rows' weights, if any."""
    declared = (name for name, each in readings_of(frame).items() if each.role == "weight")
    return next((name for name in declared if name in frame and name not in ignored), None)
