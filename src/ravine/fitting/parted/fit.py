"""Fitting a model to a table in partitions.

One split, made over all the rows, holds some out from every stage. Networks are chosen and started
on a sample of the others, by an ordinary fit, and then each is trained on all of them.
"""

import math
import time
from collections import Counter
from dataclasses import replace
from functools import partial

import pandas as pd
from threadpoolctl import threadpool_limits

from ravine.data.rows import NOT_ON_A_CLUSTER
from ravine.data.source import Source
from ravine.errors import InputError
from ravine.fitting.assembly import Fit, assemble
from ravine.fitting.examples import Examples, Schema
from ravine.fitting.fit import Watch, fit, fit_examples, steering_names
from ravine.fitting.folds import group_copies
from ravine.fitting.job import Job
from ravine.fitting.labelled import Labelled
from ravine.fitting.parted.examples import PartedExamples, Parting, as_before, gather_parts
from ravine.fitting.parted.members import chosen_members, fresh_members, resumed_members
from ravine.fitting.parted.summary import completed
from ravine.fitting.parted.trial import run_on_parts
from ravine.fitting.settings import Settings
from ravine.fitting.spreading import spread_over
from ravine.fitting.trial import untrained
from ravine.halt import Halted
from ravine.model.member import Member, Recipe
from ravine.model.model import Model
from ravine.model.summary import Scheme
from ravine.trainers import TRAINERS

HELD_SHARE = 0.1
_SAMPLE_TIME = 1 / 3  # of a time limit
_BY_ROW = "values", "truth", "index", "weights", "groups", "order"
_CHANGED = (
    "These are not the rows of the earlier fit, split in the same way. If the networks trained on "
    "some that are now held out, the validation error flatters them."
)


def check_trainer(settings: Settings) -> None:
    """Refuse, before any row is read, a trainer that a cluster cannot run."""
    name = settings.trainer
    if name != "auto" and _is_online(name, settings.options_for(name)):
        raise InputError(NOT_ON_A_CLUSTER.replace("This trainer", f"The {name} trainer"))


def fit_parts(
    table: Source,
    parting: Parting,
    drawn: pd.DataFrame,
    settings: Settings,
    validation: Labelled | None = None,
    earlier: Model | None = None,
    watch: Watch | None = None,
) -> Fit:
    """As `fit`. `drawn` is from `draw_sample`. A table no larger than that is fitted whole."""
    watch, labelled = watch or Watch(), parting(drawn)
    if len(drawn) == len(table):
        with spread_over(table.parts.client):
            return fit(labelled, settings, validation, earlier, watch)
    settings = as_before(settings, earlier)
    share = _share(settings, labelled, validation, earlier)
    schema = Schema.of(earlier) if earlier else None
    with threadpool_limits(1, "blas"):
        parted = gather_parts(
            table, parting, drawn, settings, share, validation, schema, watch.halt
        )
        started, own = time.monotonic(), _training_rows(parted.sample)
        scheme = Scheme(settings.seed, 1, share or None, parts=(parted.moments.rows,))
        scheme = replace(scheme, fingerprint=own.fingerprint(len(own)), **steering_names(labelled))
        first = None
        if earlier:
            members = resumed_members(earlier, parted, settings)
            parted = _cautioned(parted, earlier, scheme)
        elif settings.trainer == "auto" or settings.time_limit:  # however short, a sane model
            begun = _fit_sample(own, parted, settings, watch, scheme)
            if watch.halt:
                return begun
            first, members = begun.model, chosen_members(begun.model, parted, settings)
        else:
            members = fresh_members(parted, settings, scheme)
        job = _job(parted, settings, scheme, members, watch)
        _train(job, parted, started + (settings.time_limit or math.inf))
        if watch.halt and not (earlier or first or any(t.result.history for t in job.trials)):
            raise Halted(watch.halt.reason)
        fitted = assemble(job, job.trials, job.stopped, hurried=bool(watch.halt))
        model = completed(fitted.model, parted, first, watch.halt)
    # To a report, only the user's own validation rows are given ones.
    sample = replace(parted.sample, given=0) if parted.held else parted.sample
    return replace(fitted, model=model, examples=sample)


def _share(
    settings: Settings, table: Labelled, validation: Labelled | None, earlier: Model | None
) -> float:
    asked = settings.validation_share
    if validation is not None:
        if table.groups is not None or table.order is not None or asked is not None:
            raise InputError("With your own validation rows, no other way of splitting can apply.")
        return 0.0
    if earlier and earlier.summary and asked is None:
        scheme = earlier.summary.scheme
        asked = scheme.share if scheme.folds and not scheme.given else 0.0  # they saw every row
    return HELD_SHARE if asked is None else asked


def _training_rows(sample: Examples) -> Examples:
    rows = slice(len(sample) - sample.given)
    by_row = {name: getattr(sample, name) for name in _BY_ROW}
    return replace(sample, given=0, **{k: v[rows] for k, v in by_row.items() if v is not None})


def _fit_sample(
    own: Examples, parted: PartedExamples, settings: Settings, watch: Watch, scheme: Scheme
) -> Fit:
    """Its errors are those of the sample, by its own folds. The held-out rows play no part."""
    limit = settings.time_limit and settings.time_limit * _SAMPLE_TIME
    share = None if settings.validation_share else settings.validation_share  # 0 stays
    names = {name: getattr(scheme, name) for name in ("weight", "group", "order")}
    if progress := watch.progress:
        watch = replace(watch, progress=lambda what, done: progress(f"{what} (sample)", done))
    with spread_over(parted.pieces.client):
        settings = replace(settings, time_limit=limit, validation_share=share)
        return fit_examples(group_copies(own), settings, None, watch, names)


def _cautioned(parted: PartedExamples, earlier: Model, scheme: Scheme) -> PartedExamples:
    same = earlier.summary and earlier.summary.scheme.fingerprint == scheme.fingerprint
    if not parted.held or (same and _CHANGED not in earlier.notices):
        return parted
    notices = (*parted.sample.notices, _CHANGED)
    return replace(parted, sample=replace(parted.sample, notices=notices))


def _job(
    parted: PartedExamples, settings: Settings, scheme: Scheme, members: list[Member], watch: Watch
) -> Job:
    """A job on the sample, whose trials all share its one split."""
    held, recipes, copies = bool(parted.sample.given), list[Recipe](), Counter[int]()
    starts: dict[tuple[int, int | None, int], Member] = {}
    for member in members:
        assert member.recipe is not None
        recipe = member.recipe if held else replace(member.recipe, patience=None)
        recipes += [recipe] * (recipe not in recipes)
        copy = copies[candidate := recipes.index(recipe)]
        starts[(candidate, copy, 0) if held else (candidate, None, copy)] = member
        copies[candidate] += 1
    most = max(copies.values())
    scheme = replace(scheme, folds=most if held else 0, refits=0 if held else most)
    job = Job(parted.sample, settings, scheme, recipes, watch.halt, watch.progress, starts=starts)
    if save := watch.checkpoint:
        job.checkpoint = lambda job, trials: save(
            completed(assemble(job, trials, "checkpoint", hurried=True).model, parted)
        )
    return job


def _train(job: Job, parted: PartedExamples, deadline: float) -> None:
    """One network at a time has all the threads or workers, and its part of the time left."""
    entries = [job.entry(*key) for key in job.starts]
    job.trials = [untrained(job.examples, entry) for entry in entries]
    # Where float32 stalls, `auto` has long since reached the noise of so many rows.
    dtype = "float32" if job.settings.trainer == "auto" and job.settings.goal is None else None
    job.runner = partial(run_on_parts, parted, dtype)
    for done, entry in enumerate(entries):
        left = (deadline - time.monotonic()) / (len(entries) - done)
        with job.halt.within(left if left < math.inf else None) as halt:
            del job.trials[0]  # its stand-in
            job.run([entry], f"Training on all rows ({done + 1} of {len(entries)})", halt)
            job.stopped = job.halt.reason or halt.reason or job.stopped


def _is_online(name: str, options: dict[str, object]) -> bool:
    trainer = TRAINERS[name](**options)
    return bool(getattr(trainer, "batch_size", None) or getattr(trainer, "dropout", 0))
