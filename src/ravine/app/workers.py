"""The processes that run the app's command lines: one for each, started before it is needed."""

import json
import os
import subprocess
import sys
from pathlib import Path

from ravine.app.controls import REHEARSALS
from ravine.app.runs import Run

EXAMPLES = Path(__file__).parent / "examples"
_PYTHON = [sys.executable, "-P", "-m"]  # -P imports nothing from the app's folder


def compile_kernels() -> None:
    """Make a tiny model of each kind, which leaves the compiled kernels on the disk."""
    for line in REHEARSALS:
        words = [*_PYTHON, "ravine", *line.split(), f"--output={os.devnull}"]
        subprocess.run(words, cwd=EXAMPLES, capture_output=True)


class Workers:
    """A worker reads its line from standard input. Closing that stops it, as the app's end does."""

    def __init__(self) -> None:
        self.spare = _spawn()

    def start(self, run: Run) -> None:
        run.process = self.spare if self.spare.poll() is None else _spawn()
        print(json.dumps([str(run.directory), *run.arguments]), file=run.process.stdin, flush=True)
        self.spare = _spawn()


def _spawn() -> subprocess.Popen[str]:
    line = [*_PYTHON, "ravine.cli.worker"]
    return subprocess.Popen(line, stdin=subprocess.PIPE, text=True, start_new_session=True)
