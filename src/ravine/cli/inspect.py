"""`ravine inspect`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ravine.cli import console
from ravine.cli.options import AsJson, group
from ravine.cli.reading import read_options
from ravine.cli.scale import read_whole

if TYPE_CHECKING:
    from ravine.encoding.columns import Column
    from ravine.loading import AnyModel
    from ravine.tables import ParsedTable, ReadOptions


def inspect_file(
    path: Annotated[str, typer.Argument(metavar="DATA|MODEL", help="A table or a saved model.")],
    as_json: AsJson = False,
    reading: "ReadOptions" = group(read_options),
) -> None:
    """Show how a table is read, or what a model holds."""
    from ravine.loading import is_model, load_model

    facts, lines = (
        _model(load_model(path)) if is_model(Path(path)) else _table(read_whole(path, reading))
    )
    if as_json:
        console.say_json(facts)
    else:
        console.say(*lines)


def _model(model: "AnyModel") -> tuple[dict[str, Any], list[str]]:
    from ravine.dynamics.model import DynamicModel
    from ravine.dynamics.summary import tried_table
    from ravine.model.model import Model
    from ravine.model.wording import aligned, candidates_table

    lines = [*model.describe(), *map(str, model.notices), "", *_listed(model.columns)]
    if isinstance(model, Model) and model.summary and len(model.summary.candidates) > 1:
        lines += ["", *candidates_table(model.summary, bool(model.classes))]
    if isinstance(model, DynamicModel):
        lines += ["", *aligned(tried_table(model.summary))]
    return model.facts(), lines


def _listed(columns: "tuple[Column, ...]") -> list[str]:
    from ravine.text import listing

    width = max((len(column.name) for column in columns), default=0)
    return ["Inputs:" if columns else "No inputs."] + [
        f"  {each.name:{width}}  {each.kind:8}  {listing(each.levels, 5)}".rstrip()
        for each in columns
    ]


def _table(table: "ParsedTable") -> tuple[dict[str, Any], list[str]]:
    from ravine.data.columns import why_unusable
    from ravine.data.source import Source
    from ravine.tables import cell_text, kind_of
    from ravine.text import count, listing

    frame, source, columns = table.frame, Source.of(table.frame), []
    width = max(map(len, ["Column", *frame.columns]))
    lines = [f"{'Column':{width}}  {'Kind':8}  {'Gaps':>7}  Values"]
    for name, cells in frame.items():
        kind, gaps = kind_of(cells), int(cells.isna().sum())
        if kind == "category":
            levels = [cell_text(each) for each in cells.dropna().value_counts().index]
            values = listing(levels, 4)
        else:
            values = (
                f"{cell_text(cells.min())} to {cell_text(cells.max())}" if cells.count() else ""
            )
        unusable = why_unusable(
            source, cells, frame.columns[:-1] if frame.shape[1] == 2 else frame.columns
        )
        columns.append({"name": name, "kind": kind, "gaps": gaps, "left_out": unusable or None})
        remark = f" (no input: {unusable})" if unusable else ""
        lines.append(f"{name:{width}}  {kind:8}  {gaps:7,}  {values}{remark}")
    head = [f"{count(len(frame), 'row')} and {count(frame.shape[1], 'column')}.", *table.notices]
    head += [f"The file's own targets: {listing(table.targets)}."] * bool(table.targets)
    facts = {"rows": len(frame), "columns": columns, "targets": table.targets}
    return facts | {"notices": table.notices}, [*head, "", *lines]
