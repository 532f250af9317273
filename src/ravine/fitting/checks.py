"""Measuring a fitted model again, on new subjects or on later times.

The model stays as it is. In trials, one chosen on such folds was no better for new rows, and was
worse for known subjects.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data.dataset import Dataset
from ravine.data.examples import Examples
from ravine.data.split import FOLDS, FORWARD_FOLDS, SplitPlan, make_folds
from ravine.data.suspects import Suspect
from ravine.errors import DivergenceError
from ravine.fitting import cautions
from ravine.fitting.assembly import Fit, held_guesses
from ravine.fitting.blend import as_predictions, pool
from ravine.fitting.noise import learn_intervals
from ravine.fitting.race import Standings
from ravine.fitting.runner import Runner
from ravine.fitting.settings import Settings
from ravine.fitting.tilt import class_tilt
from ravine.fitting.trial import TrainingTask
from ravine.halt import Halt
from ravine.model.measures import Measures, measure, measure_guesses
from ravine.model.model import Model
from ravine.model.recipe import Recipe
from ravine.model.summary import Dependence
from ravine.model.widening import Widening
from ravine.threads import count_threads
from ravine.watch import Watch

_CLEARLY = 1.15  # times the usual RMS error, or its square times the usual log loss
_SLIGHT = 0.15  # of the usual squared error; neighbours that share less cannot raise it so far


@dataclass(frozen=True, eq=False)
class _Check:
    """Predictions for rows whose subjects or times the networks had not seen."""

    suspect: Suspect
    examples: Examples  # with the suspect's groups or order
    rows: Ints
    scores: Floats
    tilt: Floats  # of the class weights
    guessed: Floats
    settled: bool  # False if it was cut short before it could tell

    @cached_property
    def predicted(self) -> Floats:
        return as_predictions(self.examples, self.scores + self.tilt)

    @cached_property
    def measures(self) -> Measures:
        return measure(self.examples, self.rows, self.predicted)


def checked(fit: Fit, data: Dataset, settings: Settings, watch: Watch) -> Fit:
    """The fit with the error for new subjects or later times, where that is clearly larger."""
    model, summary = fit.model, fit.model.summary
    if not (summary and summary.validation):  # it states no error, so none can flatter
        return _settled(fit, data.suspects)
    unexplained = min((1 - r2 for r2 in summary.validation.r2 if r2 is not None), default=0)
    slight = [each for each in data.suspects if each.shared < _SLIGHT * unexplained]
    runs = (_run(each, fit, data, settings, watch) for each in data.suspects if each not in slight)
    checks = list(filter(None, runs))
    found = [check for check in checks if _is_worse(check.measures, summary.validation)]
    found.sort(key=lambda check: -check.measures.error)
    fit = _settled(fit, slight + [each.suspect for each in checks if each.settled or each in found])
    if not found:
        return fit
    worst = found[0]
    outdated = "few_held_out", "no_gain", "few_found"
    notices = [notice for notice in fit.model.notices if notice.kind not in outdated]
    untilted = as_predictions(worst.examples, worst.scores)
    notices += cautions.about_the_error(worst.examples, worst.rows, untilted, worst.guessed)
    notices += cautions.about_the_cut(worst.examples.schema, worst.measures, notices)
    summary = replace(
        summary,
        validation=worst.measures,
        known=summary.validation,
        guess=measure_guesses(worst.examples, worst.rows, worst.guessed),
        dependence=tuple(
            Dependence(check.suspect.kind, check.suspect.names, check.measures.error)
            for check in found
        ),
        # Their errors are for known subjects and times, so none can stand beside the model's.
        candidates=tuple(replace(each, linear=False) for each in summary.candidates),
    )
    widenings = tuple(
        _widening(check, settings.seed, watch.halt) for check in found if model.intervals
    )
    model = replace(model, notices=tuple(notices), summary=summary, widenings=widenings)
    return Fit(model, fit.examples, worst.rows, worst.predicted)


def _settled(fit: Fit, suspects: Sequence[Suspect]) -> Fit:
    """The fit without its notices that these are still to be checked."""
    done = [suspect.notice for suspect in suspects]
    notices = tuple(notice for notice in fit.model.notices if notice not in done)
    return replace(fit, model=replace(fit.model, notices=notices))


def _run(
    suspect: Suspect, fit: Fit, data: Dataset, settings: Settings, watch: Watch
) -> _Check | None:
    """Train the model's recipes afresh, fold by fold. None if not even one fold was finished."""
    examples = suspect.applied(data.examples.take(data.examples.own_rows))
    count = FOLDS if suspect.kind == "subjects" else FORWARD_FOLDS
    folds = make_folds(examples, SplitPlan(settings.seed, count))
    recipes, shares = zip(*_recipes(fit.model), strict=True)
    runner = Runner(Dataset(examples), count_threads(settings.threads), watch)
    name = f"Holding out {'whole subjects' if suspect.kind == 'subjects' else 'later rows'}"
    standings, check = Standings(tuple(range(len(recipes)))), None
    task = partial(TrainingTask, goal=settings.goal)
    for stage in range(1), range(1, len(folds)):
        tasks = [
            task(c, recipe, n + 1, folds[n], settings.seed + c * count + n)
            for n in stage
            for c, recipe in enumerate(recipes)
        ]
        with suppress(DivergenceError):
            if tasks and not watch.halt:
                standings = runner.run(standings, tasks, name, watch.halt)
        trials = [trial for trial in standings.trials if trial.finished]
        held = pool(examples, trials)
        if len(held.candidates) < len(recipes) or not len(held.rows):
            break
        scores, tilt = held.blended(np.array(shares)), class_tilt(data, settings.class_weights)
        guessed = held_guesses(examples, trials, held.rows)
        check = _Check(suspect, examples, held.rows, scores, tilt, guessed, not watch.halt)
        if _is_no_worse(check, fit):
            break
    return check


def _recipes(model: Model) -> list[tuple[Recipe, float]]:
    """Each recipe of the model with its share, for as many epochs as its networks have had.

    Stopping by the held-out subjects would give better networks than the model's own.
    """
    found = []
    for recipe in dict.fromkeys(member.recipe for member in model.members):
        assert recipe is not None
        members = [member for member in model.members if member.recipe == recipe]
        epochs = int(np.median([member.epochs for member in members]))
        epochs = epochs or (1 if recipe.patience else recipe.epochs)  # old files do not say
        epochs = recipe.epochs if recipe.is_radial else epochs  # those of its scales
        share = sum(member.share for member in members)
        found.append((replace(recipe, epochs=epochs, patience=None), share))
    return found


def _widening(check: _Check, seed: int, halt: Halt) -> Widening:
    examples, clock = check.examples, check.suspect.clock
    intervals = learn_intervals(examples, check.rows, check.predicted, seed, halt)
    inputs = [column.name for column in examples.schema.columns]
    if not {*check.suspect.names} <= {*inputs}:
        return Widening(intervals, ())
    places = tuple(map(inputs.index, check.suspect.names))
    if clock is None or examples.order is None:
        return Widening(intervals, places)
    first, last = float(examples.order.min()), float(examples.order.max())
    horizon = float(last - examples.order[examples.order < examples.order[check.rows].min()].max())
    return Widening(intervals, places, clock.lengths, (first, last), horizon / FORWARD_FOLDS)


def _is_no_worse(check: _Check, fit: Fit) -> bool:
    """Whether the rows so far were predicted as well as in the fit itself, so the check can end."""
    rows, here, there = np.intersect1d(check.rows, fit.held_rows, return_indices=True)
    if len(rows) < len(check.rows) / 2:
        return False
    both = check.predicted[here], fit.held_predictions[there]
    new, usual = (_size(measure(check.examples, rows, each)) for each in both)
    return bool(new < _CLEARLY**0.5 * usual)


def _is_worse(new: Measures, usual: Measures) -> bool:
    return new.error > usual.error and _size(new) > _CLEARLY * _size(usual)


def _size(measures: Measures) -> float:
    """For classes, by the log loss, which wavers less than the share misclassified."""
    return measures.error if measures.log_loss is None else float(np.sqrt(measures.log_loss))
