"""A process that loads the libraries, and then runs one command line for the app."""

import _thread
import json
import os
import shlex
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Thread
from typing import Any, TextIO

from ravine.app.controls import label
from ravine.cli import console, main
from ravine.cli.flags import in_shell
from ravine.errors import Aside, Setting, reworded, settings_in


class Recorder:
    """Writes what a command tells, and how far it has come, as lines of JSON."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a", buffering=1)
        self._next_progress, self._lowest_error = 0.0, float("inf")

    def record(self, kind: str, *facts: Any) -> None:
        self._file.write(json.dumps([kind, *facts]) + "\n")

    def tell(self, message: str) -> None:
        """Record a message in the app's words, with each set of options that it suggests."""
        text = reworded(message, lambda named: label(*_options(named)), omit=(Aside,))
        self.record("told", text, [_options(named) for named in settings_in(message)])

    def progress(self, stage: str, done: float) -> None:
        if time.time() > self._next_progress:
            self._next_progress = time.time() + 0.3
            self.record("progress", time.time(), stage, done)

    def error(self, error: float) -> None:
        if error < 0.99 * self._lowest_error:
            self._lowest_error = error
            self.record("error", time.time(), error)


def _options(named: Setting) -> list[str]:
    """Return a word for each value that a message suggests, or the bare flag."""
    alone = [Setting(named.key, (value,)) for value in named.values] or [named]
    return ["=".join(shlex.split(in_shell(each))) for each in alone]


def _interrupt_at_end(orders: TextIO, recorder: Recorder) -> None:
    orders.read()
    recorder.record("stopped")
    _thread.interrupt_main()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    orders = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Windows loads no library while 0 is being read
    line = ThreadPoolExecutor(1).submit(orders.readline)
    wait([line], 1)  # a spare leaves the cores to the run that has just begun, as most are brief
    import ravine.workflows.reporting  # noqa: F401 (it brings all the libraries)

    directory, *sys.argv[1:] = json.loads(line.result() or sys.exit())
    for number, name in (1, "facts.json"), (2, "log.txt"):
        os.dup2(os.open(Path(directory, name), os.O_WRONLY | os.O_CREAT, 0o666), number)
    console.recorder = recorder = Recorder(Path(directory, "events.jsonl"))
    Thread(target=_interrupt_at_end, args=[orders, recorder], daemon=True).start()
    main()
