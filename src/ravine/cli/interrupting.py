"""Letting Ctrl-C or SIGTERM end a long piece of work soon, and with what it has so far."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from threading import Thread
from typing import TypeVar

import typer

from ravine.cli import console
from ravine.halt import Halt, Halted, Watch
from ravine.threads import TICK

T = TypeVar("T")
_GRACE = 1.5  # seconds for the work to wind up; compiling or a large solve cannot be halted


class Interruption:
    def __init__(self) -> None:
        self.halt, self.status, self._deadline = Halt(), 0, float("inf")

    def run(self, work: Callable[[Watch], T], otherwise: Callable[[], None] | None = None) -> T:
        """The work's result. If a signal leaves it none, call `otherwise` and end the program."""
        future: Future[T] = Future()

        def serve(watch: Watch) -> None:
            try:
                future.set_result(work(watch))
            except BaseException as failure:
                future.set_exception(failure)

        with console.progress_bar() as progress:
            follow = {"error": console.recorder.error} if console.recorder else {}
            Thread(target=serve, args=[Watch(self.halt, progress, **follow)], daemon=True).start()
            while not future.done() and time.monotonic() < self._deadline:
                wait([future], TICK)
        if future.done() and not isinstance(future.exception(), Halted):
            return future.result()
        if otherwise:
            otherwise()
        sys.stdout.flush()
        os._exit(self.status)  # a normal exit would wait for the threads that are still at work

    def on_signal(self, number: int, _: object) -> None:
        self.halt.set()
        if console.recorder and number == signal.SIGINT:
            return  # after the app's Stop, the result and its report are still to be shown
        self.status = self.status or 128 + number
        self._deadline = min(self._deadline, time.monotonic() + _GRACE)


@contextmanager
def interruptible() -> Iterator[Interruption]:
    """Within it, a signal only asks to stop. The command then ends with that signal's status."""
    interruption = Interruption()
    numbers = signal.SIGINT, signal.SIGTERM
    handlers = [signal.signal(number, interruption.on_signal) for number in numbers]
    try:
        yield interruption
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
    if interruption.status:
        raise typer.Exit(interruption.status)
