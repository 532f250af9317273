"""The fifth step of a fit: the error to state for new rows, and the intervals.

Where rows may be related, the blend is measured again on folds of whole groups or later times. It
is not chosen again: that was no better for new rows, and was worse for known subjects.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data.dependence import DependenceCandidate
from ravine.data.split import FOLDS, FORWARD_FOLDS, Split, make_folds
from ravine.fitting import cautions
from ravine.fitting.blend import Blend
from ravine.fitting.plan import Budget, Plan
from ravine.fitting.runner import cross_validate
from ravine.fitting.scoring import HeldOut, measure_held_partitions
from ravine.fitting.trial import Trial
from ravine.halt import Halt, Halted, Watch
from ravine.model import Recipe
from ravine.model.intervals import Intervals, Widening
from ravine.model.measures import Measures, measure, measure_guesses
from ravine.model.summary import Dependence
from ravine.notices import Notice
from ravine.threads import count_threads

_CLEARLY_WORSE = 1.15  # times the usual RMS error, or its square times the usual log loss
_SLIGHT = 0.15  # of the usual squared error; neighbours that share less cannot raise it so far
_CONCLUSIVE_ROWS = 200  # a fold with fewer may hold out only easy subjects, by chance
_LONG_GAP, _MOST_GAPS = 10, 100  # so many usual steps with no row make a stretch of time unknown


@dataclass(frozen=True)
class Validation:
    """What held-out rows show of a blend. Without any, there is only the error of guessing."""

    rows: Ints  # of the examples: those on which the stated error was measured
    predicted: Floats  # for those rows
    guess: Measures
    measures: Measures | None = None  # the stated error
    notices: tuple[Notice, ...] = ()
    intervals: Intervals | None = None
    # Where rows depend on each other, the stated error is for new subjects or later times.
    dependence: tuple[Dependence, ...] = ()
    known: Measures | None = None  # the error for known ones
    recurring: tuple[Dependence, ...] = ()  # groups whose error is given only beside the stated one
    widenings: tuple[Widening, ...] = ()


def validate(plan: Plan, blend: Blend, budget: Budget, watch: Watch, overdue: Halt) -> Validation:
    """Measure a blend on the race's folds, and again on new subjects or later times if need be.

    Once `overdue` is set, intervals get one width everywhere, which takes no training.
    """
    examples, seed = plan.examples, plan.split.seed
    offsets = blend.class_offsets, blend.calibration
    usual = HeldOut.of(examples, blend.fold_trials, blend.shares, *offsets)
    if usual is None:
        return _without_held_out_rows(plan)
    intervals = usual.learn_intervals(seed, overdue)
    measures, guess = _usual_measures(plan, blend, usual, watch.halt)

    with watch.halt.within(max(budget.left, budget.reserved)) as halt:
        within_budget = Watch(halt, watch.progress)
        findings, notices = find_dependence(plan, blend, usual, measures, within_budget)
        widenings = tuple(filter(None, [each.widening(seed, halt) for each in findings]))

    recurring = [each for each in findings if each.candidate.recurs]
    dependent = [each for each in findings if not each.candidate.recurs]
    stated, known = usual, None
    if dependent:  # the largest error is stated, and that of the race's folds stands beside it
        stated, known = dependent[0].held_out, measures
        measures, guess = stated.measures, stated.guess_measures
    beats_guessing = usual.beats_guessing or stated.beats_guessing  # for some rows it is of use
    notices += cautions.about_the_error(examples, len(stated.rows), beats_guessing)
    notices += cautions.about_the_threshold(examples.schema, measures, notices)
    return Validation(
        rows=stated.rows,
        predicted=stated.predicted,
        guess=guess,
        measures=measures,
        notices=tuple(notices),
        intervals=intervals,
        dependence=tuple(each.dependence for each in dependent),
        recurring=tuple(each.dependence for each in recurring),
        known=known,
        widenings=widenings,
    )


def _without_held_out_rows(plan: Plan) -> Validation:
    examples, rows = plan.examples, plan.examples.own_rows
    guess = measure_guesses(examples, rows, examples.guess(rows, len(rows)))
    predicted = np.empty((0, examples.classes or examples.outputs))
    notices = (Notice("truth_table"),) if plan.data.is_truth_table else ()
    return Validation(rows[:0], predicted, guess, notices=notices)


def _usual_measures(
    plan: Plan, blend: Blend, held_out: HeldOut, halt: Halt
) -> tuple[Measures, Measures]:
    """Return the errors of the blend and of guessing, on any held-out partitions if time allows."""
    partitions = plan.data.partitions
    if partitions and partitions.held_rows and not halt:
        with suppress(Halted):
            return measure_held_partitions(blend.members, plan.data, plan.budget.seconds, halt)
    return held_out.measures, held_out.guess_measures


@dataclass(frozen=True, eq=False)
class Finding:
    """Groups or times for which the error is clearly larger than on the race's own folds."""

    candidate: DependenceCandidate
    held_out: HeldOut  # its examples have the candidate's groups or order

    @property
    def dependence(self) -> Dependence:
        groups = self.held_out.examples.groups
        count = 0 if groups is None else int(groups.max()) + 1
        error = self.held_out.measures.error
        return Dependence(self.candidate.kind, self.candidate.names, error, count)

    def widening(self, seed: int, halt: Halt) -> Widening | None:
        """Return the intervals for a new group or a later time, and the rule for using them."""
        examples, clock = self.held_out.examples, self.candidate.clock
        inputs = {column.name: column.kind for column in examples.schema.columns}
        kinds = [inputs.get(name) for name in self.candidate.names]
        can_tell_new_rows = all(kinds) if clock else kinds == ["category"]
        if self.candidate.recurs and not can_tell_new_rows:
            return None
        intervals = self.held_out.learn_intervals(seed, halt)
        if intervals is None:
            return None
        places = tuple(map(list(inputs).index, self.candidate.names)) if can_tell_new_rows else ()
        if clock is None or examples.order is None or not places:
            return Widening(intervals, places)
        times = np.unique(examples.order)
        last_always_learned = times[times < examples.order[self.held_out.rows].min()][-1]
        horizon = float(times[-1] - last_always_learned) / FORWARD_FOLDS
        span = float(times[0]), float(times[-1])
        return Widening(intervals, places, clock.lengths, span, horizon, _long_gaps(times))


def _long_gaps(times: Floats) -> tuple[tuple[float, float], ...]:
    """Return the longest stretches between sorted times, where they are far longer than usual."""
    steps = np.diff(times)
    longest = np.argsort(-steps)[:_MOST_GAPS]
    places = np.sort(longest[steps[longest] > _LONG_GAP * np.median(steps)])
    return tuple((float(times[place]), float(times[place + 1])) for place in places)


def find_dependence(
    plan: Plan, blend: Blend, usual: HeldOut, measures: Measures, watch: Watch
) -> tuple[list[Finding], list[Notice]]:
    """Return the findings, the largest error first, and any notices, as of a check cut short.

    `usual` and its `measures` come from the race's own folds.
    """
    unexplained = min((1 - r2 for r2 in measures.r2 if r2 is not None), default=0)
    numbers = {column.name for column in plan.examples.schema.columns if column.kind == "number"}
    findings, notices = [], []
    for candidate in plan.data.dependence_candidates:
        if candidate.residuals.covariance < _SLIGHT * unexplained:
            continue
        held_out = _hold_out(candidate, plan, blend, usual, watch)
        if held_out and _is_worse(held_out.measures, measures):
            findings.append(Finding(candidate, held_out))
            if candidate.recurs and candidate.names and candidate.names[0] in numbers:
                notices.append(Notice("like_labels", {"name": candidate.names[0]}))
        elif (watch.halt or not held_out) and not candidate.recurs:
            notices.append(candidate.unchecked_notice)
    return sorted(findings, key=lambda each: -each.held_out.measures.error), notices


def _hold_out(
    candidate: DependenceCandidate, plan: Plan, blend: Blend, usual: HeldOut, watch: Watch
) -> HeldOut | None:
    """Train the blend's recipes afresh on the candidate's folds. None if no fold was finished."""
    if watch.halt:
        return None
    examples = candidate.applied(plan.examples.take(plan.examples.own_rows))
    by_group = candidate.clock is None
    folds = make_folds(examples, Split(plan.split.seed, FOLDS if by_group else FORWARD_FOLDS))
    shares = dict(enumerate(blend.shares.values()))

    def blended(trials: list[Trial]) -> HeldOut | None:
        return HeldOut.of(examples, trials, shares, blend.class_offsets)

    trials = cross_validate(
        examples,
        [_recipe_as_trained(blend, each) for each in blend.shares],
        folds,
        plan.split.seed,
        watch,
        name="Holding out whole groups" if by_group else "Holding out later rows",
        threads=count_threads(plan.settings.threads),
        goal=plan.settings.goal,
        base=next((trial.base.recipe for trial in blend.final_trials if trial.base), None),
        is_enough=lambda trials: _is_no_worse(blended(trials), usual, by_group),
    )
    return blended(trials)


def _recipe_as_trained(blend: Blend, candidate: int) -> Recipe:
    """Return a candidate's recipe, for as many epochs as the model's networks have had.

    Stopping by the held-out subjects would give better networks than the model's own.
    """
    trials = [trial for trial in blend.final_trials if trial.candidate == candidate]
    recipe = trials[0].task.recipe
    epochs = int(np.median([trial.member.epochs for trial in trials]))
    if recipe.is_radial:
        epochs = recipe.epochs
    elif not epochs:  # a file of format 1 does not say
        epochs = 1 if recipe.patience else recipe.epochs
    return replace(recipe, epochs=epochs, patience=None)


def _is_no_worse(held_out: HeldOut | None, usual: HeldOut, by_group: bool) -> bool:
    """Return whether the rows so far were predicted as well as in the race, so a check can end."""
    if held_out is None:
        return False
    rows, here, there = np.intersect1d(held_out.rows, usual.rows, return_indices=True)
    # In time the latest fold decides, since the earlier ones may not have seen a whole season.
    if len(rows) < max(len(held_out.rows) / 2, _CONCLUSIVE_ROWS if by_group else 0):
        return False
    new_error = _size(measure(held_out.examples, rows, held_out.predicted[here]))
    usual_error = _size(measure(held_out.examples, rows, usual.predicted[there]))
    return bool(new_error < _CLEARLY_WORSE**0.5 * usual_error)


def _is_worse(new: Measures, usual: Measures) -> bool:
    return new.error > usual.error and _size(new) > _CLEARLY_WORSE * _size(usual)


def _size(measures: Measures) -> float:
    """Return the RMS error, or the root of the log loss, which wavers less than a count does."""
    return measures.error if measures.log_loss is None else float(np.sqrt(measures.log_loss))
