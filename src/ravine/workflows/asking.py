"""Asking about a table or a model: how it is read, what it holds, and why a row is so predicted."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.data import Labelled, Roles, Source
from ravine.data.clocks import find_clocks
from ravine.data.columns import why_unusable
from ravine.encoding.columns import LARGEST
from ravine.errors import InputError, require, setting
from ravine.fitting.cautions import gives_away
from ravine.loading import AnyModel, is_model, load_model
from ravine.model import Model
from ravine.questions import attributions
from ravine.questions.attributions import Attributions
from ravine.tables import cell_text, kind_of
from ravine.text import count, listing
from ravine.workflows.opening import Table

Description = tuple[dict[str, Any], list[str]]  # as facts for JSON, and as lines
_MOST_COMPARED = 2**22  # cells, over all pairs of columns, in the search for leaks


def explain(
    model: Model, table: Table, background: Table | None, row: int | None, target: str | None
) -> Attributions:
    """Explain each row, or the one numbered `row` from 1, against `background` or the table."""
    values = _values(model, table)
    others = _values(model, background) if background else values
    if row is not None:
        require(1 <= row <= len(values), setting("row"), row, f"from 1 to {len(values):,}")
        values = values if len(values) == 1 else values[[row - 1]]
    return attributions.explain(model, values, others, target)


def read_runs(table: Table, roles: Roles) -> Labelled:
    """Read a table of experiments, in which a result may be the word "failed"."""
    table = table.sparing(roles)
    as_text = replace(table.options, categories=(*table.options.categories, *roles.targets))
    if table.path != "-":  # which can be read only once
        with suppress(InputError):
            return roles.apply(table.loaded().head.frame)
    return roles.apply(replace(table, options=as_text).loaded().head.frame)


def parts_table(found: Attributions) -> pd.DataFrame:
    """Return the parts as a flat table. If its lines explain several outputs, each says which."""
    table, names = found.frame(), np.array(found.model.names)
    if table.columns.nlevels > 1:
        table = table.stack(0, future_stack=True)
    if found.outputs.shape[1] > 1 or len(found.model.classes) > 2:
        table = table.rename(columns={"explained": "input_explained"})
        table.insert(0, "explained", names[found.outputs.ravel()])
    return table


def _values(model: Model, table: Table) -> Floats:
    return np.vstack([model.values(frame) for _, frame in table.chunks(model.known)])


def inspect(file: Table) -> Description:
    """Describe a file, which may prove to be a model."""
    if is_model(Path(file.path)):
        return _of_model(load_model(file.path))
    return _of_table(replace(file, tell=lambda _: None).loaded())  # the lines hold the notices


def _of_model(model: AnyModel) -> Description:
    lines = [*model.describe(), *map(str, model.notices), ""]
    lines.append("Inputs:" if model.columns else "No inputs.")
    width = max((len(column.name) for column in model.columns), default=0)
    for each in model.columns:
        lines.append(f"  {each.name:{width}}  {each.kind:8}  {listing(each.levels, 5)}".rstrip())
    if tried := model.describe_search():
        lines += ["", *tried]
    return model.facts(), lines


def _of_table(source: Source) -> Description:
    table, frame, columns = source.head, source.head.frame, []
    lines = [f"{count(len(frame), 'row')} and {count(frame.shape[1], 'column')}.", *table.notices]
    if table.targets:
        lines.append(f"The file's own targets: {listing(table.targets)}.")
    width = max(map(len, ["Column", *frame.columns]))
    lines += ["", f"{'Column':{width}}  {'Kind':8}  {'Gaps':>7}  Values"]
    inputs = frame.columns[:-1] if frame.shape[1] == 2 else frame.columns
    for name, cells in frame.items():
        kind, gaps = kind_of(cells), int(cells.isna().sum())
        unusable = why_unusable(source, cells, inputs)
        column = {"name": name, "kind": kind, "gaps": gaps, "left_out": unusable or None}
        columns.append(column | _distribution(cells))
        remark = f" (no input: {unusable})" if unusable else ""
        lines.append(f"{name:{width}}  {kind:8}  {gaps:7,}  {columns[-1]['values']}{remark}")
    facts = {"rows": len(frame), "columns": columns, "targets": table.targets}
    facts["first_rows"] = frame.head(8).map(cell_text).to_numpy().tolist()
    facts["times"] = [name for clock in find_clocks(dict(frame.items())) for name in clock.names]
    facts["given_away_by"] = _leaks(frame[[c["name"] for c in columns if not c["left_out"]]])
    return facts | {"notices": table.notices}, lines


def _distribution(cells: pd.Series) -> dict[str, Any]:
    """Return a column's commonest categories or its range, and the counts of a histogram."""
    if kind_of(cells) == "category":
        counts = cells.dropna().value_counts()
        levels = [cell_text(each) for each in counts.index]
        return {"values": listing(levels, 4), "levels": levels[:50], "counts": counts[:50].tolist()}
    known = cells.array[~cells.array.isna()]  # a Series' own methods take several times as long
    ends = f"{cell_text(known.min())} to {cell_text(known.max())}" if len(known) else ""
    numbers = np.asarray(known).astype(float).clip(-LARGEST, LARGEST)
    return {"values": ends, "counts": np.histogram(numbers - numbers[:1], 20)[0].tolist()}


def _leaks(frame: pd.DataFrame) -> dict[str, list[str]]:
    """Return, for each column, the others that would give it away as a target."""
    rows = min(len(frame), 4000, _MOST_COMPARED // (1 + frame.shape[1] ** 2))
    ranks = frame.sample(rows, random_state=0).rank(method="dense").to_numpy(float, na_value=np.nan)
    coded = np.array([kind_of(cells) == "category" for _, cells in frame.items()])
    names = frame.columns.to_numpy()
    found = (names[gives_away(ranks, coded, *each)] for each in zip(ranks.T, coded, strict=True))
    return {name: own[own != name].tolist() for name, own in zip(names, found, strict=True)}
