"""Printing. Results go to standard output, and all else to standard error."""

import errno
import io
import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from ravine.cli.flags import in_shell
from ravine.errors import reworded
from ravine.text import visible

INTERRUPTED = 130
recorder: Any = None  # a `worker.Recorder`, where the app runs the command


def prepare_streams() -> None:
    """Make standard output and standard error behave alike on every platform."""
    sys.stdout, sys.stderr = _prepared(sys.stdout), _prepared(sys.stderr)


def _prepared(stream: Any) -> Any:
    """A terminal keeps its own encoding. A file or a pipe gets UTF-8, with \\n left as it is."""
    if not stream.isatty():
        buffer = io.BufferedWriter(_Redirected(stream.fileno(), "w", closefd=False))
        by_line = stream.line_buffering or stream.write_through
        stream = io.TextIOWrapper(buffer, "utf-8", newline="\n", line_buffering=by_line)
    stream.reconfigure(errors="backslashreplace")
    return stream


class _Redirected(io.FileIO):
    """A file or a pipe. Windows reports a closed pipe as an invalid argument."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error
            raise


def say(*lines: str) -> None:
    for line in lines:
        print(visible(reworded(line, in_shell)))


def tell(*lines: str) -> None:
    try:
        for line in lines:
            print(visible(reworded(line, in_shell)), file=sys.stderr)
            if recorder:
                recorder.tell(line)
    except BrokenPipeError:  # nobody listens, but the work must still be done and saved
        discard(sys.stderr)


def say_json(facts: dict[str, Any]) -> None:
    print(json.dumps(_with_flags(facts), indent=2))


def _with_flags(facts: Any) -> Any:
    if isinstance(facts, dict):
        return {key: _with_flags(value) for key, value in facts.items()}
    if isinstance(facts, list | tuple):
        return [_with_flags(value) for value in facts]
    return reworded(facts, in_shell) if facts == facts else None  # JSON has no NaN


def discard(stream: TextIO) -> None:
    """Send all that is still to be written to the stream nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())  # which keeps a message's settings, if it has no arguments


def show_notices() -> None:
    """Tell what the library logs, such as that it is compiling."""
    logger = logging.getLogger("ravine")
    logger.setLevel(logging.INFO)
    logger.handlers = [_NoticeHandler()]


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    """On a terminal, a function that shows what is going on and the share of it that is done."""
    if not sys.stderr.isatty():
        yield recorder.progress if recorder else None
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
