"""`ravine map`"""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ravine.cli import console, options
from ravine.cli.options import (
    AS_JSON,
    IGNORE,
    SEED,
    THREADS,
    expecting,
    flag,
    group,
    option,
)
from ravine.cli.output import Report, train
from ravine.cli.reading import Data, large_table_at
from ravine.errors import InputError
from ravine.files import check_outputs

if TYPE_CHECKING:
    from ravine.maps.settings import MapSettings


def map_options(
    grid: str | None = option("Rows x columns, as 20x20. Default: by the data.", "RxC"),
    units: int | None = option("Train a Kohonen layer of so many units, with no grid.", "K"),
    segments: int | None = option("How many. Default: the clear clusters.", "K"),
    topology: str | None = option("hexagonal (the default) or rectangular."),
    wrapped: bool = flag("Join the grid's opposite edges."),
    neighbourhood: str | None = option("gaussian (the default) or bubble."),
    online: bool = flag("Move the units after every row."),
    update: str | None = option("With --units: subtractive (default) or additive."),
    restarts: int | None = option("With --units: further runs. Default: 4."),
    rate: float | None = option("With --units or --online. Default: 0.5."),
    metric: str = option("euclidean (the default) or cosine.", default="euclidean"),
    unscaled: bool = flag("Keep the columns in their own units."),
    epochs: int | None = option("The most passes over the rows."),
    goal: float | None = option("Stop at this RMS distance from row to unit."),
    time_limit: float | None = option("Stop training after so long.", "SECONDS"),
    alarm_rate: float | None = options.ALARM_RATE,
    seed: int = SEED,
) -> "MapSettings":
    from ravine.maps.settings import RATE, MapSettings

    for_grid = _given(grid=grid, topology=topology, neighbourhood=neighbourhood)
    for_grid |= _given(wrapped=wrapped or None, online=online or None)
    if units is None and (for_layer := _given(update=update, restarts=restarts)):
        raise InputError(f"--{next(iter(for_layer))} is for a Kohonen layer: give --units too.")
    if units is not None and for_grid:
        raise InputError(f"--units makes no grid, so it cannot go with --{next(iter(for_grid))}.")
    shape, training = None if grid is None else _shape(grid), "online" if online else "batch"
    given: dict[str, Any] = {"n_segments": None, "learning_rate": RATE} if units else {}
    given |= _given(topology=topology, neighbourhood=neighbourhood, training=training, grid=shape)
    given |= _given(n_units=units, update=update, n_restarts=restarts, learning_rate=rate)
    given |= _given(metric=metric, n_segments=segments, max_epochs=epochs, time_limit=time_limit)
    given |= _given(wrapped=wrapped, scale=not unscaled, goal=goal, alarm_rate=alarm_rate)
    return MapSettings(**given, random_state=seed)


def map_table(
    label: str | None = option("Keep this out, and say how well the map parts it.", "COL"),
    ignore: list[str] | None = IGNORE,
    output: Path | None = option("Where to save it. Default: map.ravine."),
    page: Report = group(Report),
    as_json: bool = AS_JSON,
    settings: "MapSettings" = group(map_options),
    threads: int | None = THREADS,
    table: Data = group(large_table_at),
) -> None:
    """Find the segments of a table with a self-organising map, describe them, and save it."""
    from ravine.workflows.mapping import fit_table_map
    from ravine.workflows.saving import Destination

    destination = Destination(output or Path("map.ravine"), output is not None, console.tell)
    check_outputs([destination.path, page.report], table.files)
    work = partial(fit_table_map, table, settings, label, tuple(ignore or ()), threads)
    page.save(train(work, destination, as_json), table)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _shape(text: str) -> tuple[int, int]:
    with expecting("--grid", "rows and columns, such as 20x20", text):
        rows, columns = map(int, re.split("[xX×*,]", text))
    return rows, columns
