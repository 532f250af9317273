"""Printing. Results go to standard output, and all else to standard error."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from ravine.text import visible

INTERRUPTED = 130


def say(*lines: str) -> None:
    _print(lines, sys.stdout)


def tell(*lines: str) -> None:
    try:
        _print(lines, sys.stderr)
    except BrokenPipeError:  # nobody listens, but the work must still be done and saved
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def say_json(facts: dict[str, Any]) -> None:
    print(json.dumps(facts, indent=2))


def _print(lines: tuple[str, ...], stream: TextIO) -> None:
    for line in lines:
        encoding = stream.encoding or "utf-8"
        print(visible(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def show_notices() -> None:
    """Tell what the library logs, such as that it is compiling."""
    logger = logging.getLogger("ravine")
    logger.setLevel(logging.INFO)
    logger.handlers = [_NoticeHandler()]


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    """On a terminal, a function that shows what is going on and the share of it that is done."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Preparing", total=1)
        yield lambda what, done: bar.update(task, description=what, completed=min(done, 0.99))
