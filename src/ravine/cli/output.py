"""Showing a command's result: its summary, its rows and its report."""

import io
import json
import shlex
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ravine.cli import console
from ravine.cli.flags import in_shell
from ravine.cli.options import REPORT, WITH_ROWS
from ravine.cli.reading import Data
from ravine.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from ravine.workflows.reporting import Subject
    from ravine.workflows.saving import Destination


def show(facts: dict[str, Any], lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        console.say_json(facts)
    else:
        console.say(*lines)


def train(work: Callable[..., Any], destination: "Destination", as_json: bool) -> Any:
    """Run a fit and return its result, after saving its model and showing its summary."""
    from ravine.cli.interrupting import run_interruptibly

    def keep(fitted: Any, interrupted: bool) -> None:
        model = getattr(fitted, "model", fitted)  # a map comes with nothing beside it
        console.tell(*map(str, model.notices))
        destination.save(model, interrupted)
        show(model.facts() | {"model": str(destination.path)}, model.describe(), as_json)

    return run_interruptibly(work, keep, destination.save_checkpoint)


@dataclass(frozen=True)
class Report:
    """The options that ask for a page."""

    report: Path | None = REPORT
    with_rows: bool = WITH_ROWS

    def __post_init__(self) -> None:
        if self.with_rows and not self.report:
            raise InputError("--with-rows is for a page. Add --report FILE.html.")

    def save(self, subject: "Subject", table: Data) -> None:
        """Write the page, if one was asked for."""
        if not self.report:
            return
        from ravine.report.page import Origin
        from ravine.workflows.reporting import write_report

        command = shlex.join(["ravine", *sys.argv[1:]])
        origin = Origin(table.name, command, table.notices, in_shell, self.with_rows)
        write_report(subject, self.report, origin)
        console.tell(f"Wrote {self.report}.")


def put_rows(
    frames: Iterable["pd.DataFrame"], output: Path | None, as_json: bool, key: str
) -> dict[str, Any]:
    """Write the rows, unless they belong in the JSON: those are returned, under `key`."""
    from ravine.workflows.writing import write

    if output:
        write(frames, output)
    elif as_json:
        return {key: [row for frame in frames for row in _records(frame)]}
    elif sys.stdout.isatty():
        write(frames, shown := io.StringIO())
        console.say(*shown.getvalue().split("\n")[:-1])
    else:
        write(frames, sys.stdout)
    return {}


def _records(frame: "pd.DataFrame") -> Any:
    """With 13:45:00 where pandas would write P0DT13H45M0S, and with bytes as text."""
    from ravine.tables import cell_text

    odd = [name for name, own in frame.dtypes.items() if own.kind == "m" or "binary" in str(own)]
    texts = frame[odd].astype(object).map(cell_text, na_action="ignore")
    text = frame.assign(**texts).to_json(orient="records", date_format="iso", double_precision=15)
    return json.loads(text)
