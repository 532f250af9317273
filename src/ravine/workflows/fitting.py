"""Fitting a model to a table, and comparing ways to fit."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ravine.data import Labelled, Roles, Source
from ravine.data.cluster import connected, using_cluster
from ravine.dynamics.fit import DynamicFit, fit_dynamic
from ravine.dynamics.settings import DynamicSettings
from ravine.encoding import Schema
from ravine.errors import DivergenceError
from ravine.fitting import fit as fitting
from ravine.fitting.assembly import Fit
from ravine.fitting.resuming import resumed_roles
from ravine.fitting.settings import Settings
from ravine.halt import Watch
from ravine.loading import load_supervised
from ravine.model import Model
from ravine.tables import folded
from ravine.workflows.opening import Table, with_defaults
from ravine.workflows.saving import Destination, latest

if TYPE_CHECKING:
    from ravine.evaluation.comparison import Comparison


def fit_source(
    source: Source,
    roles: Roles,
    settings: Settings,
    earlier: Model | None = None,
    watch: Watch | None = None,
    validation: Callable[[Schema], Labelled] | None = None,
) -> Fit:
    """Fit a regressor or a classifier to an open table, with its file's targets and weights."""
    roles = with_defaults(roles, source)
    weighed = partial(_weighed, validation, roles.weight) if validation else None
    return fitting.fit(source, roles, settings, earlier, watch, weighed)


def fit_table(
    table: Table,
    roles: Roles,
    settings: Settings,
    destination: Destination,
    resume: Path | None,
    validation: Table | None,
    watch: Watch,
) -> Fit:
    """Fit a table, or carry on from the model at `resume`. The fit keeps checkpoints."""
    if table.scheduler is not None:
        settings.check_cluster()
    earlier, known = None, None
    if resume:
        earlier = load_supervised(latest(resume, table.tell))
        roles, known = resumed_roles(roles, earlier), earlier.schema.known
    given = partial(_read_validation, validation) if validation else None
    with table.sparing(roles).opened(roles.targets, known) as source:
        watch.halt.check()
        watch = replace(watch, checkpoint=destination.checkpoint)
        try:
            return fit_source(source, roles, settings, earlier, watch, given)
        except DivergenceError:  # only then: after a lost cluster it is worth resuming
            destination.discard_checkpoint()
            raise


def fit_dynamic_table(
    table: Table, roles: Roles, settings: DynamicSettings, watch: Watch
) -> DynamicFit:
    """Fit a dynamic model. Its rows are always in memory."""
    source = table.sparing(roles).loaded()
    watch.halt.check()
    return fit_dynamic(source.head.frame, with_defaults(roles, source), settings, watch)


def compare_on_table(
    table: Table, roles: Roles, contenders: Mapping[str, Settings], splits: int, watch: Watch
) -> "Comparison":
    """Compare settings on a table. A cluster takes whole fits, and keeps no rows."""
    from ravine.evaluation.comparison import compare  # a fit need not wait for joblib

    table, threads = table.sparing(roles), next(iter(contenders.values())).threads
    with connected(table.scheduler) as client:
        source = table.partitioned(client, roles.targets) if table.beyond_memory else table.loaded()
        with using_cluster(client):
            return compare(source, with_defaults(roles, source), contenders, splits, threads, watch)


def _read_validation(table: Table, schema: Schema) -> Labelled:
    """Read another table, whose columns are read as those of the training table were."""
    options = replace(table.options, skip_lines=(), keep_lines=())  # those were the other file's
    source = replace(table, options=options).loaded(schema.known)
    return Roles(tuple(target.name for target in schema.targets)).apply(source.head.frame)


def _weighed(read: Callable[[Schema], Labelled], weight: str | None, schema: Schema) -> Labelled:
    """Return the validation rows, weighed by the same column as the training rows."""
    rows = read(schema)
    columns = {folded(name): cells for name, cells in rows.inputs.items()}
    return replace(rows, weights=columns.get(folded(weight))) if weight else rows
