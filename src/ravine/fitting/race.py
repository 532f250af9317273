"""The third step of a fit: the candidates run fold after fold, and the hopeless ones drop out."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ravine.data import TINY
from ravine.fitting.blend import choose_shares
from ravine.fitting.candidates import with_tails_pulled_in
from ravine.fitting.plan import MOMENT, SIDE_SHARE, Plan
from ravine.fitting.runner import Runner, Standings
from ravine.fitting.trial import TrainingTask, Trial
from ravine.fitting.weighing import CLEARLY_BETTER, losses_alone, pool, survivors
from ravine.halt import Halt, Halted, Watch
from ravine.threads import count_threads

_SECONDS_A_SCORE = 1e-7  # kept back for blending and measuring, which cannot be left out

# Trains some tasks, as a stage with that name, and adds them to the standings.
Run = Callable[[Standings, list[TrainingTask], str, Halt], Standings]


def race(plan: Plan, watch: Watch) -> Standings:
    """Train the plan's networks within its budget. The watch's checkpoints get `Standings`."""
    run = Runner(plan.data, count_threads(plan.settings.threads), watch).run
    standings = Standings(alive=tuple(range(len(plan.recipes))))
    if plan.budget.is_limited and _starts_with_a_linear_fit(plan):
        # However short the limit, an epoch of the linear candidate gives a sane model.
        task = replace(plan.task(0, 0), seconds=max(plan.budget.part().left, MOMENT))
        standings = run(standings, [task], "Training", watch.halt)

    with watch.halt.within(plan.budget.left - _seconds_to_measure(plan)) as halt:
        standings = replace(run_stages(plan, standings, run, halt), stop=halt.reason)
    has_learned = plan.starts or any(trial.result.history for trial in standings.trials)
    if watch.halt and not has_learned:
        raise Halted(watch.halt.reason)
    return standings


def run_stages(plan: Plan, standings: Standings, run: Run, halt: Halt) -> Standings:
    """Run the plan's folds in stages, and then any networks that take all the rows."""
    # A straight line runs on when it is out, as users judge a model beside it.
    lines = [place for place, recipe in enumerate(plan.recipes) if recipe.is_baseline]
    stages = _stages(plan)
    for fold_numbers in stages:
        begun = {(trial.candidate, trial.task.fold_number) for trial in standings.trials}
        running = sorted({*standings.alive, *lines})
        due = [(candidate, number) for number in fold_numbers for candidate in running]
        tasks = [plan.task(*place) for place in due if place not in begun]
        if tasks and not _must_end(standings, halt):
            name = _stage_name(plan, standings, fold_numbers)
            standings = run(standings, _wanted(plan, tasks), name, halt)
        if _must_end(standings, halt):
            return standings
        if tasks and fold_numbers is not stages[-1]:
            held = pool(plan.examples, _trusted(plan, standings.comparable_trials))
            standings = replace(standings, alive=tuple(survivors(plan.examples, held)))

    if not any(map(plan.networks_on_all_rows, standings.alive)):
        return standings
    tasks = _wanted(plan, _tasks_on_all_rows(plan, standings))
    return run(standings, tasks, "Training on all rows", halt) if tasks else standings


def _must_end(standings: Standings, halt: Halt) -> bool:
    """Return whether the race was stopped, and has at least one network to make a model of."""
    return bool(halt) and bool(standings.trials)


def _stages(plan: Plan) -> list[range]:
    """Return each stage's folds. Candidates drop out between the stages."""
    numbers = range(len(plan.folds))
    resumed = {candidate for candidate, _, _ in plan.starts}
    is_decided = len(plan.recipes) in (1, len(resumed))
    if is_decided or len(plan.examples) < TINY:
        return [numbers]
    return [numbers[:1], numbers[1:2], numbers[2:]]


def _starts_with_a_linear_fit(plan: Plan) -> bool:
    first = plan.recipes[0]
    is_linear = not first.hidden and first.trainer.converges
    return bool(is_linear and len(plan.recipes) > 1 and plan.folds and not plan.starts)


def _seconds_to_measure(plan: Plan) -> float:
    scores = len(plan.folds[0].held) * plan.examples.outputs if plan.folds else 0
    return min(scores * _SECONDS_A_SCORE, SIDE_SHARE * plan.budget.seconds)


def _trusted(plan: Plan, trials: list[Trial]) -> list[Trial]:
    """Return the trials, less the plain linear one's unless it clearly beats the one on asinh.

    In a column with a long tail, one new value may be far larger than any so far. A straight line
    would follow it without bound, and held-out rows are too few to show that.
    """
    # `candidates` puts the two first, if the table has long tails.
    first_two = pool(plan.examples, [trial for trial in trials if trial.candidate < 2])
    if len(first_two.candidates) < 2 or plan.recipes[1] != with_tails_pulled_in(plan.recipes[0]):
        return trials
    straight, pulled_in = losses_alone(plan.examples, first_two).mean(axis=1)
    if straight < CLEARLY_BETTER * pulled_in:
        return trials
    return [trial for trial in trials if trial.candidate != 0]


def _wanted(plan: Plan, tasks: list[TrainingTask]) -> list[TrainingTask]:
    """Return the tasks, less any for new networks if the plan adds none and others remain."""
    if plan.adds_networks:
        return tasks

    def is_remade(task: TrainingTask) -> bool:
        """A radial network on all the rows has no networks on folds to resume."""
        return bool(not plan.refits and plan.networks_on_all_rows(task.candidate))

    return [task for task in tasks if task.start or is_remade(task)] or tasks


def _tasks_on_all_rows(plan: Plan, standings: Standings) -> list[TrainingTask]:
    chosen = choose_shares(plan, standings)
    tasks = []
    for copy in range(max(plan.refits, plan.restarts)):
        for candidate in chosen:
            copies = plan.networks_on_all_rows(candidate)
            if not plan.recipes[candidate].taught_rows:  # many rows leave no poor minimum to fear
                copies *= plan.restarts
            if copy < copies:
                on_folds = [t for t in standings.comparable_trials if t.candidate == candidate]
                tasks.append(_guided_by_folds(plan, plan.task(candidate, None, copy), on_folds))
    return tasks


def _guided_by_folds(plan: Plan, task: TrainingTask, on_folds: list[Trial]) -> TrainingTask:
    """Return a task on all the rows that stops where its folds did, as it holds out no rows."""
    if not on_folds or task.recipe.is_radial:
        return task
    if task.recipe.patience:
        epochs = max(1, int(np.median([trial.result.epoch for trial in on_folds])))
        task = replace(task, recipe=replace(task.recipe, epochs=epochs, patience=None))
    if plan.starts:  # those epochs came on top of the earlier run's
        resumed = [trial for trial in on_folds if trial.task.start]
        task = replace(task, start=(resumed or on_folds)[0].member)
    return task


def _stage_name(plan: Plan, standings: Standings, fold_numbers: range) -> str:
    if plan.data.partitions:
        return "Training on all rows"
    if len(plan.recipes) == 1:
        name = "Training"
    elif len(fold_numbers) > 1:
        name = "Training the committee"
    else:
        name = f"Comparing the candidates on fold {fold_numbers[0] + 1}"
    return f"{name} (sample)" if plan.is_pilot else name
