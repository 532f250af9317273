"""What any store of partitions offers, and the stores in memory and on the disk."""

import os
import pickle
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from ravine.errors import InputError
from ravine.halt import Halt

P = TypeVar("P")
T = TypeVar("T")


class Parts(ABC, Generic[P]):
    """Partitions in a fixed order. A task gets a partition's number and the partition.

    Tasks must be picklable. Outside memory, every method raises `Halted` soon after `halt` is set.
    """

    client: Any = None  # of the cluster that holds them, if one does

    @abstractmethod
    def each(self, task: Callable[[int, P], T], halt: Halt) -> Iterator[T]:
        """Yield the task's results in order. They come to the caller, so they should be small."""

    @abstractmethod
    def map(self, task: Callable[[int, P], T], halt: Halt) -> "Parts[T]":
        """The results as new partitions, which stay where these are."""

    def total(self, task: Callable[[int, P], T], halt: Halt) -> T:
        """The sum of the results, added in a fixed order."""
        return reduce(add, self.each(task, halt))

    def close(self) -> None:
        """Give up any space on the disk or the cluster now."""


class InMemory(Parts[P]):
    """Partitions in a list."""

    def __init__(self, parts: Iterable[P]) -> None:
        self._parts = list(parts)

    def each(self, task: Callable[[int, P], T], halt: Halt) -> Iterator[T]:
        return (task(number, part) for number, part in enumerate(self._parts))

    def map(self, task: Callable[[int, P], T], halt: Halt) -> "InMemory[T]":
        return InMemory(self.each(task, halt))


class View(Parts[P]):
    """Other partitions, each passed through `make` whenever it is used. Nothing more is stored."""

    def __init__(self, parts: Parts[Any], make: Callable[[Any], P]) -> None:
        self._parts, self._make, self.client = parts, make, parts.client

    def each(self, task: Callable[[int, P], T], halt: Halt) -> Iterator[T]:
        return self._parts.each(partial(_after, self._make, task), halt)

    def map(self, task: Callable[[int, P], T], halt: Halt) -> Parts[T]:
        return self._parts.map(partial(_after, self._make, task), halt)

    def total(self, task: Callable[[int, P], T], halt: Halt) -> T:
        return self._parts.total(partial(_after, self._make, task), halt)


def _after(make: Callable[[Any], P], task: Callable[[int, P], T], number: int, part: Any) -> T:
    return task(number, make(part))


class OnDisk(Parts[P]):
    """Partitions in a scratch file. Only one is in memory at a time."""

    def __init__(self, parts: Iterable[P], halt: Halt) -> None:
        self._file = scratch_file()
        self._places: list[int] = []  # where each partition starts in it
        for part in parts:
            self._places.append(self._file.tell())
            with writing_scratch():
                pickle.dump(part, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            halt.check()

    def each(self, task: Callable[[int, P], T], halt: Halt) -> Iterator[T]:
        for number, place in enumerate(self._places):
            halt.check()
            self._file.seek(place)
            yield task(number, pickle.load(self._file))

    def map(self, task: Callable[[int, P], T], halt: Halt) -> "OnDisk[T]":
        return OnDisk(self.each(task, halt), halt)

    def close(self) -> None:
        with suppress(OSError):  # after a full disk, there is a rest that cannot be written
            self._file.close()

    __del__ = close


def scratch_file(buffering: int = -1) -> IO[bytes]:
    """A file with no name, so that it is gone however the program ends."""
    # /tmp is often kept in memory, and /var/tmp never is.
    usual = Path("/var/tmp")
    folder = usual if "TMPDIR" not in os.environ and os.access(usual, os.W_OK) else None
    return tempfile.TemporaryFile(buffering=buffering, dir=folder)


@contextmanager
def writing_scratch() -> Iterator[None]:
    """Turn a failure to write a scratch file into an error that says what to do."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write the rows to a scratch file ({error.strerror or error}). Set TMPDIR to a "
            f"folder with room for two copies of the table."
        ) from error


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Say which file or partition an error is about."""
    try:
        yield
    except InputError as error:
        if not source:
            raise
        raise InputError(f"In {source}: " + str(error)) from error
