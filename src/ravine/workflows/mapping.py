"""Fitting a map to a table."""

from ravine.data import Roles
from ravine.halt import Watch
from ravine.maps.fit import fit_map
from ravine.maps.model import MapModel
from ravine.maps.settings import MapSettings
from ravine.threads import count_threads
from ravine.workflows.opening import Table


def fit_table_map(
    table: Table,
    settings: MapSettings,
    label: str | None,
    ignore: tuple[str, ...],
    threads: int | None,
    watch: Watch,
) -> MapModel:
    """Fit a map to a table. The `label` is kept out of training, and judges the map."""
    threads = count_threads(threads)
    settings.check_place(in_memory=not table.streams)  # before any row is read
    with table.sparing(Roles(ignore=ignore)).opened() as source:
        watch.halt.check()
        return fit_map(source, settings, watch, threads, label, ignore)[0]
