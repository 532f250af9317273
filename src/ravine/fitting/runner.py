"""Running training tasks, on threads or on a Dask cluster: a race's stages, or plain folds."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ravine.data import Dataset, Examples, Fold
from ravine.data.cluster import GRACE, run_on_cluster, uses_cluster
from ravine.errors import DivergenceError
from ravine.fitting.trial import TrainingTask, Trial, run_trial, untrained
from ravine.halt import Halt, Halted, Watch
from ravine.model import Recipe
from ravine.threads import one_blas_thread, run_all
from ravine.training.loop import Epoch

Outcome = Trial | DivergenceError | None  # of a task; None if it has not had its turn

_CHECKPOINT_SHARE = 0.05  # of the time, at most, goes on checkpoints
_SLOWEST_SETUP = 3  # binned inputs take so many times as long to prepare as the quickest task's


@dataclass(frozen=True)
class Standings:
    """The candidates that are still in a race, and all its trials so far."""

    alive: tuple[int, ...]
    trials: tuple[Trial, ...] = ()
    stop: str = ""  # why the race was cut short, if it was

    def after(self, tasks: Sequence[TrainingTask], outcomes: Sequence[Outcome]) -> "Standings":
        """Return the standings with these tasks done. A candidate that diverged leaves the race."""
        alive = self.alive
        for task, outcome in zip(tasks, outcomes, strict=True):
            if isinstance(outcome, DivergenceError):
                alive = tuple(each for each in alive if each != task.candidate)
                if not alive:
                    raise outcome
        new_trials = [outcome for outcome in outcomes if isinstance(outcome, Trial)]
        return replace(self, alive=alive, trials=(*self.trials, *new_trials))

    @property
    def comparable_trials(self) -> list[Trial]:
        """The trials on folds by which the remaining candidates can be compared."""
        trials = [t for t in self.trials if t.candidate in self.alive and t.is_on_a_fold]
        # A new network that was cut short counts only for want of a finished one.
        finishers = {trial.candidate for trial in trials if trial.finished}
        trials = [t for t in trials if t.is_usable or t.candidate not in finishers]
        # All must have met on the first fold, or there would be no rows to compare them on.
        first_fold = min((trial.task.fold_number or 0 for trial in trials), default=0)
        met = {trial.candidate for trial in trials if trial.task.fold_number == first_fold}
        return [trial for trial in trials if trial.candidate in met]


class Runner:
    """Trains networks, a stage at a time. The watch's checkpoints get `Standings`."""

    def __init__(self, data: Dataset, threads: int, watch: Watch) -> None:
        self.data = data
        self.threads = threads
        self.watch = watch
        self.setup_seconds: list[float] = []  # that tasks took to prepare their rows
        self._next_checkpoint = time.monotonic() + watch.interval
        self._saving = threading.Lock()

    def run(
        self, standings: Standings, tasks: Sequence[TrainingTask], name: str, halt: Halt
    ) -> Standings:
        """Train the tasks, as a stage of that name, and return the standings after it."""
        stage, places = _Stage(self, standings, tasks, name, halt), range(len(tasks))
        if self.data.partitions and self.data.partitions.training.client:
            for place in places:  # in this thread, so that Ctrl-C ends any wait
                stage.train_in_turn(place)
        elif self.data.partitions:  # each network in turn has all the threads
            run_all([partial(stage.train_in_turn, place) for place in places], 1, halt)
        elif uses_cluster():
            stage.train_on_cluster()
        else:
            threads_each = max(1, self.threads // len(tasks))
            calls = [partial(stage.train, place, threads_each, halt) for place in places]
            run_all(calls, self.threads, halt)
        return stage.standings()

    def checkpoint(self, standings: Callable[[], Standings]) -> None:
        """Give the watch the standings, if it is time to and no other thread is doing so."""
        save, interval = self.watch.checkpoint, self.watch.interval
        started = time.monotonic()
        if not save or started < self._next_checkpoint or not self._saving.acquire(blocking=False):
            return
        save(standings())
        finished = time.monotonic()
        if interval:
            interval = max(interval, (finished - started) / _CHECKPOINT_SHARE)
        self._next_checkpoint = finished + interval
        self._saving.release()


class _Stage:
    """Tasks in progress, each with how far it has come. A task is known by its place."""

    def __init__(
        self,
        runner: Runner,
        before: Standings,
        tasks: Sequence[TrainingTask],
        name: str,
        halt: Halt,
    ) -> None:
        self._runner = runner
        self._before = before
        self._tasks = tasks
        self._name = name
        self._halt = halt
        self._shares_done = [0.0] * len(tasks)
        self._outcomes: dict[int, Outcome] = {}
        self._stand_ins: dict[int, Trial] = {}

    def standings(self) -> Standings:
        return self._before.after(self._tasks, list(map(self._outcome, range(len(self._tasks)))))

    def _outcome(self, place: int) -> Outcome:
        """Return a task's outcome. A resumed network is part of the model even before its turn."""
        outcome, task = self._outcomes.get(place), self._tasks[place]
        if outcome or not task.start:
            return outcome
        if place not in self._stand_ins:
            self._stand_ins[place] = untrained(self._runner.data.examples, task)
        return self._stand_ins[place]

    def train(self, place: int, threads: int, halt: Halt) -> None:
        task, started = self._tasks[place], time.time()
        setups, seconds_left = self._runner.setup_seconds, halt.deadline - started
        if self._before.trials and setups and seconds_left < _SLOWEST_SETUP * min(setups):
            halt.set("time_limit")  # preparing its rows would outlast the limit, and teach nothing
            return

        def follow(epoch: Epoch) -> None:
            if epoch.epoch == 1:
                setups.append(time.time() - started - epoch.seconds)
            self._show(place, epoch.epoch / task.recipe.epochs)
            self._runner.watch.error(epoch.rms)

        def peek(trial_so_far: Callable[[], Trial]) -> None:
            def standings() -> Standings:
                self._outcomes[place] = trial_so_far()
                return self.standings()

            self._runner.checkpoint(standings)

        how = {"threads": threads, "callback": follow, "peek": peek}
        self._outcomes[place] = _attempt(self._runner.data, place, task, halt, **how)
        self._show(place, 1)

    def train_in_turn(self, place: int) -> None:
        """Train one task on all the threads, with an even part of any time that is left."""
        seconds = (self._halt.deadline - time.time()) / (len(self._tasks) - place)
        with self._halt.within(seconds) as halt:
            self.train(place, self._runner.threads, halt)

    def train_on_cluster(self) -> None:
        interrupt, deadline = self._runner.watch.halt, self._halt.deadline

        def should_stop() -> bool:
            """Workers end their fits at the deadline, so only late ones are given up."""
            is_late = time.time() > deadline + GRACE
            return bool(interrupt or (is_late and self.standings().trials))

        attempt = partial(_attempt_remotely, self._runner.data, deadline)
        jobs = [partial(attempt, place, task) for place, task in enumerate(self._tasks)]
        for place, outcome in run_on_cluster(jobs, should_stop):
            self._outcomes[place] = outcome
            self._show(place, 1)
            self._runner.checkpoint(self.standings)
        if interrupt and not self.standings().trials:
            interrupt.check()

    def _show(self, place: int, share_done: float) -> None:
        self._shares_done[place] = share_done
        if progress := self._runner.watch.progress:
            progress(self._name, sum(self._shares_done) / len(self._shares_done))


def _attempt(data: Dataset, place: int, task: TrainingTask, halt: Halt, **how: Any) -> Outcome:
    """Train a task. After a halt only a fresh first one still runs, so that there is a model."""
    if halt and (task.start or place > 0):
        return None
    try:
        return run_trial(data, task, halt=halt, **how)
    except DivergenceError as failure:
        return failure


def _attempt_remotely(data: Dataset, deadline: float, place: int, task: TrainingTask) -> Outcome:
    with one_blas_thread(), Halt().within(deadline - time.time()) as halt:
        return _attempt(data, place, task, halt)


def cross_validate(
    examples: Examples,
    recipes: Sequence[Recipe],
    folds: Sequence[Fold],
    seed: int,
    watch: Watch | None = None,
    *,
    name: str = "",
    threads: int = 1,
    goal: float | None = None,
    base: Recipe | None = None,
    is_enough: Callable[[list[Trial]], bool] | None = None,
) -> list[Trial]:
    """Train a new network of each recipe on each fold, and return the trials that finished.

    If `is_enough` holds for the first fold's trials, the other folds are left out. A detail network
    learns the residuals of a `base` network, and progress is shown under the `name`.
    """
    watch = watch or Watch()
    runner = Runner(Dataset(examples), threads, watch)
    standings = Standings(alive=tuple(range(len(recipes))))
    numbers = range(len(folds))
    finished: list[Trial] = []
    for stage in (numbers[:1], numbers[1:]) if is_enough else (numbers,):
        if watch.halt or not stage or (finished and is_enough and is_enough(finished)):
            break
        tasks = [
            TrainingTask(
                candidate,
                recipe,
                number,
                folds[number],
                seed=seed + candidate * len(folds) + number,
                base=base if recipe.is_detail else None,
                goal=goal,
                keeps_curve=False,
            )
            for number in stage
            for candidate, recipe in enumerate(recipes)
        ]
        with suppress(DivergenceError, Halted):
            standings = runner.run(standings, tasks, name, watch.halt)
        finished = [trial for trial in standings.trials if trial.finished]
    return finished
