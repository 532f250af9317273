"""Letting Ctrl-C or SIGTERM end a long piece of work soon, and with what it has so far."""

import os
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import typer

from ravine.cli import console
from ravine.halt import Halt, Halted, Watch
from ravine.threads import TICK

T = TypeVar("T")
_GRACE = 1.5  # seconds for the work to wind up; compiling or a large solve cannot be halted


def run_interruptibly(
    work: Callable[[Watch], T],
    keep: Callable[[T, bool], None] = lambda result, interrupted: None,
    otherwise: Callable[[], None] = lambda: None,
) -> T:
    """Return the work's result, once `keep` has had it. Until then, a signal only asks to stop.

    The command then ends with that signal's status, after `otherwise` if there is no result.
    """
    halt, status, deadline = Halt(), 0, float("inf")

    def on_signal(number: int, _: object) -> None:
        nonlocal status, deadline
        halt.set()
        if not (console.recorder and number == signal.SIGINT):  # the app's Stop awaits the report
            status, deadline = status or 128 + number, min(deadline, time.monotonic() + _GRACE)

    earlier = {each: signal.signal(each, on_signal) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        with console.progress_bar() as progress:
            follow = {"error": console.recorder.error} if console.recorder else {}
            future = ThreadPoolExecutor(1).submit(work, Watch(halt, progress, **follow))
            while not future.done() and time.monotonic() < deadline:
                wait([future], TICK)
        if not future.done() or isinstance(future.exception(), Halted):
            otherwise()
            sys.stdout.flush()
            os._exit(status)  # a normal exit would wait for the threads that are still at work
        keep(future.result(), bool(halt))
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    if status:
        raise typer.Exit(status)
    return future.result()
