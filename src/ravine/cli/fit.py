"""`ravine fit`"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from ravine.cli import console
from ravine.cli.options import AsJson, Files, group, option
from ravine.cli.reading import read_options
from ravine.cli.reporting import Report, save_report
from ravine.cli.saving import Destination, latest
from ravine.cli.scale import Scale, paths_of
from ravine.cli.training import (
    TRAINER_NAMES,
    Roles,
    read_labelled,
    read_labelled_parts,
    state_task,
    training_options,
    with_gaps_of,
)
from ravine.errors import DivergenceError, InputError
from ravine.files import check_outputs

if TYPE_CHECKING:
    from ravine.fitting.assembly import Fit
    from ravine.fitting.labelled import Labelled
    from ravine.fitting.settings import Settings
    from ravine.model.model import Model
    from ravine.tables import ReadOptions


def fit(
    data: Files,
    roles: Roles = group(Roles),
    output: Annotated[
        Path | None, option("--output -o", "Where to save it. Default: model.ravine.", "FILE")
    ] = None,
    report: Report = None,
    as_json: AsJson = False,
    validation: Annotated[
        str | None, option("--validation", "A table of your own rows to hold out.", "DATA")
    ] = None,
    resume: Annotated[
        Path | None, option("--resume", "Carry on training this model.", "MODEL")
    ] = None,
    trainer: Annotated[str, option("--trainer", f"{TRAINER_NAMES}.", "NAME")] = "auto",
    training: dict[str, Any] = group(training_options),
    scale: Scale = group(Scale),
    reading: "ReadOptions" = group(read_options),
) -> None:
    """Train a model on a table, say how good it is, and save it."""
    from ravine.cli.interrupting import interruptible
    from ravine.fitting import fit as fitting
    from ravine.fitting.settings import Settings

    path = output or resume or Path("model.ravine")
    tables = [file for each in filter(None, [data, validation]) for file in paths_of(each, reading)]
    check_outputs([path, report], tables)
    check_outputs([report], filter(None, [resume]))
    earlier = _earlier(resume) if resume else None
    if earlier and earlier.summary and training["class_weights"] is None:
        training["class_weights"] = earlier.summary.scheme.class_weights
    settings = Settings(trainer=_trainer_of(earlier, trainer), **training)
    roles, reading = _roles_of(earlier, roles), with_gaps_of(earlier, reading)
    destination = Destination(path, output is not None, reading.gaps)

    with _opened(data, reading, roles, settings, scale, earlier) as (table, notices, fit_table):
        given = _read_like(table, validation, reading, earlier) if validation else None
        if not earlier:
            state_task(table, settings)
        with interruptible() as interruption:
            halt = interruption.halt
            try:
                fitted = interruption.run(
                    lambda progress: fit_table(
                        settings,
                        given,
                        earlier,
                        fitting.Watch(halt, progress, destination.checkpoint),
                    ),
                    otherwise=destination.save_checkpoint,
                )
            except DivergenceError:  # after a lost cluster, the checkpoint is worth resuming
                destination.discard_checkpoint()
                raise
            destination.conclude(fitted.model, bool(halt), as_json)
    if report:  # an interrupted fit has ended by now
        save_report(report, fitted, data, notices)


@contextmanager
def _opened(
    data: str,
    reading: "ReadOptions",
    roles: Roles,
    settings: "Settings",
    scale: Scale,
    earlier: "Model | None",
) -> Iterator[tuple["Labelled", tuple[str, ...], Callable[..., "Fit"]]]:
    """The table or a sample of it, the reader's notices, and the function that fits it."""
    from ravine.fitting.fit import fit as fit_table

    known = earlier.columns + earlier.targets if earlier else ()
    if not scale.in_parts(data, reading):
        table, notices = read_labelled(data, reading, roles, known)
        yield table, notices, partial(fit_table, table)
        return
    from ravine.data.cluster import connected
    from ravine.fitting.parted.examples import draw_sample
    from ravine.fitting.parted.fit import check_trainer, fit_parts

    if scale.scheduler is not None:
        check_trainer(settings)
    with connected(scale.scheduler) as client:
        parted, parting = read_labelled_parts(data, reading, roles, client, known)
        drawn = draw_sample(parted, parting, settings, earlier)
        if len(drawn) < len(parted):
            where = "on the workers" if client else "on the disk (--no-stream)"
            console.tell(
                f"The {len(parted):,} rows stay {where}, but for a sample of {len(drawn):,}."
            )
        yield parting(drawn), parted.head.notices, partial(fit_parts, parted, parting, drawn)


def _earlier(path: Path) -> "Model":
    from ravine.loading import load_model
    from ravine.model.model import Model

    model = load_model(latest(path))
    if not isinstance(model, Model):
        raise InputError(f"{path} holds a map, which fit cannot resume.")
    return model


def _trainer_of(earlier: "Model | None", asked: str) -> str:
    """A model of one named trainer goes on with it, so that its options can be checked."""
    if asked == "auto" and earlier and earlier.summary and len(earlier.summary.candidates) <= 1:
        return earlier.members[0].recipe.trainer if earlier.members[0].recipe else asked
    return asked


def _roles_of(earlier: "Model | None", roles: Roles) -> Roles:
    from ravine.tables import folded

    if not (earlier and earlier.summary):
        return roles
    scheme, targets = earlier.summary.scheme, [target.name for target in earlier.targets]
    if {*map(folded, roles.targets or targets)} != {*map(folded, targets)}:
        raise InputError("Training cannot resume with a different target. Fit afresh.")
    spared = {folded(name) for name in (*(roles.ignore or ()), roles.weight, roles.group) if name}
    if lost := [column.name for column in earlier.columns if folded(column.name) in spared]:
        raise InputError(f"Training cannot resume without the input {lost[0]!r}. Fit afresh.")
    return replace(
        roles,
        targets=targets,
        weight=roles.weight or scheme.weight,
        group=roles.group or scheme.group,
        order=roles.order or scheme.order,
    )


def _read_like(
    table: "Labelled", data: str, reading: "ReadOptions", earlier: "Model | None"
) -> "Labelled":
    """Another table, whose columns get the kinds that they have in this one."""
    from ravine.data.columns import choose_columns
    from ravine.data.source import Source
    from ravine.encoding.columns import describe_column

    targets = tuple(describe_column(cells) for _, cells in table.targets.items())
    roles = Roles(list(table.targets.columns))
    reading = replace(reading, skip_lines=(), keep_lines=())  # those were the other file's
    columns = (
        earlier.columns if earlier else choose_columns(Source.of(table.inputs), table.inputs)[0]
    )
    given = read_labelled(data, reading, roles, columns + targets)[0]
    weight = None if table.weights is None else given.inputs.get(table.weights.name)
    return replace(given, weights=weight)
