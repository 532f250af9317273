"""The first step of a fit: from a source to checked rows, with their schema."""

import logging
from collections.abc import Callable
from dataclasses import replace

from ravine.data import Labelled, Roles, Source
from ravine.data.dataset import Dataset, draw_sample, gather, learn_schema
from ravine.data.dependence import DependenceCandidate, find_dependence_candidates, with_labels
from ravine.encoding import Schema
from ravine.errors import InputError, hint, setting
from ravine.fitting.decisions import asked_directions, class_offsets, with_decision_and_directions
from ravine.fitting.settings import Settings
from ravine.halt import Watch
from ravine.model import Model
from ravine.notices import Notice

_HELD_SHARE = 0.1  # of a table that outgrows its sample

ValidationReader = Callable[[Schema], Labelled]  # reads the user's own held-out rows by a schema


def prepare(
    source: Source,
    roles: Roles,
    settings: Settings,
    earlier: Model | None = None,
    watch: Watch | None = None,
    read_validation: ValidationReader | None = None,
    check_dependence: bool = True,
) -> Dataset:
    """Return the rows of a fit. If there is an `earlier` model, they are read as it read them.

    With `check_dependence`, they come with any subjects or times that may tie them together.
    """
    if source.client:
        settings.check_cluster()
    is_user_split = bool(roles.group or roles.order)
    if read_validation and (is_user_split or settings.validation_share is not None):
        raise InputError("With your own validation rows, no other way of splitting can apply.")

    frame = draw_sample(source, roles, settings.task, settings.seed)
    sample = roles.apply(frame)
    notices: list[Notice] = []
    if earlier:
        schema = earlier.schema.with_gaps_of(sample.inputs)
    else:
        schema, notices = learn_schema(source, sample, settings.task)
    settings.check_task(schema.task)
    _log_choices(source, sample, schema, settings)

    held_share = 0.0 if read_validation else _held_share(settings, earlier)
    candidates: tuple[DependenceCandidate, ...] = ()
    if held_share and not (is_user_split or roles.independent):
        candidates = find_dependence_candidates(sample, roles.ignored(frame), schema)
    if not earlier:
        amounts = asked_directions(schema, settings)
        schema, label_notices = with_labels(schema, candidates, amounts)
        notices += label_notices

    data = gather(
        source,
        roles,
        sample,
        schema,
        validation=read_validation(schema) if read_validation else None,
        held_share=held_share,
        seed=settings.seed,
        halt=watch.halt if watch else None,
    )
    class_offsets(data, settings.class_weights)  # a wrong label is refused before any training
    data = with_decision_and_directions(data, settings, earlier).noting(before=notices)
    return replace(data, dependence_candidates=candidates) if check_dependence else data


def _held_share(settings: Settings, earlier: Model | None) -> float:
    """Return the share of a table in partitions to hold out. It is 0 if no row may be."""
    if settings.validation_share is not None:
        return settings.validation_share
    if not (earlier and earlier.summary):
        return _HELD_SHARE
    record = earlier.summary.split
    if record.given or not record.folds:  # its networks have seen every row
        return 0.0
    return _HELD_SHARE if record.share is None else record.share


def _log_choices(source: Source, sample: Labelled, schema: Schema, settings: Settings) -> None:
    log = logging.getLogger("ravine")
    if settings.task is None:
        why = "holds numbers" if schema.task == "regression" else "holds text, or just two values"
        choice = f"The task is {schema.task}, as the target {why}. "
        log.info(choice + setting("task") + " overrides that.")
    if len(sample) < len(source):
        where = "on the workers" if source.client else "on the disk" + hint("stream", False)
        but = f", but for a sample of {len(sample):,}."
        log.info(f"The {len(source):,} rows stay " + where + but)
