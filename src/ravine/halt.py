"""Following work from outside, and ending it early: from a thread, a signal handler or a timer."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

CHECKPOINT_SECONDS = 5.0


class Halted(Exception):
    """Raised inside a computation whose `Halt` was set."""


class Halt:
    """A request to stop. Kernels read `flag` between tiles, so even a long epoch ends soon."""

    def __init__(self) -> None:
        self.flag = np.zeros(1, np.int64)
        self.reason = ""
        self.deadline = math.inf  # by the wall clock, for workers that `set` cannot reach
        self._children: list[Halt] = []

    def __bool__(self) -> bool:
        return bool(self.reason)

    def set(self, reason: str = "interrupted") -> None:
        self.reason = self.reason or reason
        self.flag[0] = 1
        for child in tuple(self._children):
            child.set(reason)

    def check(self) -> None:
        if self.reason:
            raise Halted(self.reason)

    @contextmanager
    def within(self, seconds: float | None) -> Iterator["Halt"]:
        """A halt that is set with this one, after `seconds`, or when the block is left."""
        child = Halt()
        child.deadline = min(self.deadline, math.inf if seconds is None else time.time() + seconds)
        self._children.append(child)
        if self or (seconds is not None and seconds <= 0):
            child.set(self.reason or "time_limit")
        timer = None
        if seconds is not None and seconds < threading.TIMEOUT_MAX:  # only 49 days on Windows
            timer = threading.Timer(seconds, child.set, ["time_limit"])
            timer.start()
        try:
            yield child
        finally:
            child.set()
            self._children.remove(child)
            if timer:
                timer.cancel()


@dataclass(frozen=True)
class Watch:
    halt: Halt = field(default_factory=Halt)
    progress: Callable[[str, float], None] | None = None  # what is training, and the share done
    checkpoint: Callable[[Any], None] | None = None  # gets the best model so far
    interval: float = field(default_factory=lambda: CHECKPOINT_SECONDS)  # between checkpoints
    error: Callable[[float], None] = lambda _: None  # gets each error so far, in the fit's scale
