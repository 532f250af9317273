"""A run: one command line that the app has given, with its files and what it told."""

import csv
import json
import shlex
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from subprocess import Popen
from typing import Any, Literal

from ravine.app.controls import COMMANDS, flag_in

_SHOWN, _CHARTED = 100, 2000  # rows


@dataclass
class Run:
    """Paths are relative to the app's folder, which is the working directory."""

    number: int
    command: str
    options: list[str]
    table: str = ""
    parent: int = 0  # the run that showed its table, or made its model
    model: str = ""  # the file of that model
    ending: Literal["csv", "xlsx", "onnx", "c", "py"] = "csv"  # of what it writes
    started: float = field(default_factory=time.time)

    def __post_init__(self) -> None:
        self.directory = Path("results", str(self.number))
        self.process: Popen[str] | None = None
        self._facts: dict[str, Any] = {}

    @property
    def running(self) -> bool:
        if (process := self.process) and process.poll() is not None:
            self.process = None  # which frees its pipe
        return self.process is not None

    @property
    def _words(self) -> list[str]:
        paths = {"model": self.model, "table": f"tables/{self.table}"}
        inputs = [paths[each] for each in COMMANDS[self.command]["inputs"]]
        return [self.command, *inputs, *self.options]

    @property
    def shell_line(self) -> str:
        """The command that repeats it. That replaces none of its files."""
        output = [f"--output=model.{self.ending}"] if self.command == "export" else []
        return shlex.join(["ravine", *self._words, *output])

    @property
    def arguments(self) -> list[str]:
        """The words that are run, which put the results in its directory."""
        outputs = COMMANDS[self.command]["outputs"]
        paths = {flag: self.directory / name.format(self.ending) for flag, name in outputs.items()}
        return [*self._words, *(f"{flag}={path}" for flag, path in paths.items()), "--json"]

    def values(self, flag: str) -> list[str]:
        return [each.partition("=")[2] for each in self.options if flag_in(each) == flag]

    @property
    def facts(self) -> dict[str, Any]:
        """What it printed, which is nothing if it failed or has not ended."""
        if not (self._facts or self.running):
            with suppress(OSError, ValueError):
                self._facts = json.loads((self.directory / "facts.json").read_bytes())
        return self._facts

    def events(self, kind: str) -> list[list[Any]]:
        """Return the facts of each event of this kind that its worker has recorded."""
        path = self.directory / "events.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [facts for own, *facts in map(json.loads, lines) if own == kind]

    @property
    def files(self) -> list[str]:
        return sorted(path.name for path in self.directory.glob("[!.]*"))

    def rows(self, name: str, only_flagged: bool, last: bool) -> list[Any]:
        """Return the first or the last rows of a CSV file of its own, each with its number."""
        with (self.directory / name).open(encoding="utf-8", newline="") as file:
            rows: Any = enumerate(csv.DictReader(file), 1)
            if only_flagged:
                rows = (each for each in rows if each[1].get("outside_training") == "True")
            return list(deque(rows, _CHARTED) if last else islice(rows, _SHOWN))
