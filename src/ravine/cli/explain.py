"""`ravine explain` and `ravine inspect`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ravine.cli import console
from ravine.cli.options import AS_JSON, ROWS_FILE, ModelFile, group, option
from ravine.cli.output import put_rows, show
from ravine.cli.reading import Data, read_options, table_at
from ravine.errors import InputError
from ravine.files import check_outputs, replacing

if TYPE_CHECKING:
    from ravine.questions.attributions import Attributions
    from ravine.tables import ReadOptions


def explain(
    model_file: ModelFile,
    row: int | None = option("Only this row, counted from 1."),
    background: str | None = option("The rows to compare with. Default: DATA.", "DATA"),
    target: str | None = option("One of several targets, or one class."),
    output: Path | None = ROWS_FILE,
    plot: Path | None = option("Draw that row, as .png, .svg or .pdf."),
    as_json: bool = AS_JSON,
    table: Data = group(table_at),
) -> None:
    """Give each input's part in each row's prediction."""
    from ravine.loading import check_not_an_input, load_supervised
    from ravine.workflows import asking
    from ravine.workflows.writing import check_rows_file

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("--plot takes a file that ends in .png, .svg or .pdf.")
    if plot and row is None:
        raise InputError("--plot draws one --row.")
    others = table.beside(background)
    check_rows_file(output)
    check_outputs([output, plot], [*table.files, *(others.files if others else ()), model_file])
    model = load_supervised(model_file)
    check_not_an_input(model, output)
    found = asking.explain(model, table, others, row, target)
    names = [model.names[at] for at in sorted(set(found.outputs.flat))]
    units = "log odds" if model.classes else "target"
    facts = {"rows": len(found.outputs), "units": units, "explained": names}
    if output or as_json or row is None:
        facts |= put_rows([asking.parts_table(found)], output, as_json, "parts")
    if as_json:
        console.say_json(facts)
    elif row is not None:
        console.say(*_lines(found))
    elif len(model.classes) == 2:
        console.tell(f"The parts are log odds of {model.classes[found.outputs[0, 0]]!r}.")
    if plot:
        from matplotlib.figure import Figure

        from ravine.plot import reasons, style

        figure = Figure((7, 4.5), layout="constrained")
        reasons.draw_reasons(style.axes(figure.subplots()), found)
        with replacing(plot) as draft:
            figure.savefig(draft, format=plot.suffix[1:].lower(), dpi=150)
        console.tell(f"Wrote {plot}.")


def _lines(found: "Attributions") -> list[str]:
    from scipy.special import expit

    from ravine.model.wording import aligned, figure

    model, lines = found.model, list[str]()
    for at, output in enumerate(found.outputs[0]):
        name, parts, base = model.names[output], found.of_row(0, at), found.base[0, at]
        total = base + parts.sum()
        rows = [["", f"Log odds of {name}" if model.classes else name], ["Base", figure(base)]]
        for label, part in parts.items():
            rows.append([f"  {label}", f"+{figure(part)}" if part > 0 else figure(part)])
        rows.append(["Prediction", figure(total)])
        if model.classes:
            rows.append(["As a probability", f"{expit(total):.1%}"])
        lines += ["", *aligned(rows)]
    return lines[1:]


def inspect_file(
    path: Annotated[str, typer.Argument(metavar="DATA|MODEL", help="A table or a saved model.")],
    as_json: bool = AS_JSON,
    reading: "ReadOptions" = group(read_options),
) -> None:
    """Show how a table is read, or what a model holds."""
    from ravine.workflows.asking import inspect

    facts, lines = inspect(table_at(path, reading))
    console.tell(*(facts.get("notices", ()) if as_json else ()))  # otherwise the lines hold them
    show(facts, lines, as_json)
