"""`ravine map`"""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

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

_FIELDS = {"units": "n_units", "segments": "n_segments", "restarts": "n_restarts"}
_FIELDS |= {"rate": "learning_rate", "epochs": "max_epochs", "seed": "random_state"}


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
    given = {key: each for key, each in locals().items() if each is not None and each is not False}
    from ravine.maps.settings import RATE, MapSettings

    for name in given:
        if units is None and name in ("update", "restarts"):
            raise InputError(f"--{name} is for a Kohonen layer: give --units too.")
        if units is not None and name in ("grid", "topology", "neighbourhood", "wrapped", "online"):
            raise InputError(f"--units makes no grid, so it cannot go with --{name}.")
    given["scale"] = not given.pop("unscaled", False)
    given["training"] = "online" if given.pop("online", False) else "batch"
    given = ({"segments": None, "rate": RATE} if units else {}) | given
    if grid is not None:
        with expecting("--grid", "rows and columns, such as 20x20", grid):
            rows, columns = map(int, re.split("[xX×*,]", grid))
        given["grid"] = rows, columns
    return MapSettings(**{_FIELDS.get(name, name): each for name, each in given.items()})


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
