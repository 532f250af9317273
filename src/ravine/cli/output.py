"""Showing a command's result: its summary, its rows and its report."""

import io
import json
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ravine.cli import console
from ravine.cli.flags import in_shell
from ravine.errors import InputError
from ravine.files import replacing

if TYPE_CHECKING:
    import pandas as pd

    from ravine.loading import AnyModel
    from ravine.workflows.opening import Table
    from ravine.workflows.reporting import Subject
    from ravine.workflows.saving import Destination


def show(facts: dict[str, Any], lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        console.say_json(facts)
    else:
        console.say(*lines)


def conclude(
    model: "AnyModel", destination: "Destination", interrupted: bool, as_json: bool
) -> None:
    """Tell a new model's notices, save it, and show its summary."""
    console.tell(*map(str, model.notices))
    destination.save(model, interrupted)
    show(model.facts() | {"model": str(destination.path)}, model.describe(), as_json)


def check_with_rows(with_rows: bool, report: Path | None) -> None:
    if with_rows and not report:
        raise InputError("--with-rows is for a page. Add --report FILE.html.")


def save_report(
    path: Path,
    subject: "Subject",
    table: "Table",
    reading: Sequence[str],
    with_rows: bool = False,
) -> None:
    from ravine.report.page import Origin
    from ravine.workflows.reporting import write_report

    command = shlex.join(["ravine", *sys.argv[1:]])
    write_report(subject, path, Origin(table.name, command, reading, in_shell, with_rows))
    console.tell(f"Wrote {path}.")


def check_picture(path: Path | None) -> None:
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("--plot takes a file that ends in .png, .svg or .pdf.")


def save_picture(path: Path, draw: Callable[[Any], object]) -> None:
    """Save what `draw` puts on the axes that it is given."""
    from matplotlib.figure import Figure

    figure = Figure((7, 4.5), layout="constrained")
    draw(figure.subplots())
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=150)
    console.tell(f"Wrote {path}.")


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
    """With 13:45:00 where pandas would write P0DT13H45M0S."""
    from ravine.tables import cell_text

    clocks = frame.select_dtypes("timedelta").map(cell_text, na_action="ignore")
    text = frame.assign(**clocks).to_json(orient="records", date_format="iso", double_precision=15)
    return json.loads(text)
