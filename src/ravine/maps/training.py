"""From encoded rows and settings to a trained codebook."""

from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ravine.arrays import Floats
from ravine.limits import MAX_WEIGHTS
from ravine.maps import kohonen, som
from ravine.maps.grid import Grid
from ravine.maps.rows import MapRows
from ravine.maps.settings import GridSettings, MapSettings
from ravine.maps.space import Space
from ravine.maps.start import choose_grid, far_apart, principal_plane, without_gaps
from ravine.maps.stats import ERRORS, UnitStats
from ravine.training.loop import Budget, Callback, Course, Epoch, run
from ravine.watch import Watch


class Trained(NamedTuple):
    """The outcome of training a codebook."""

    codebook: Floats
    history: Floats  # epochs x ERRORS
    stop: str


def train(
    rows: MapRows,
    space: Space,
    sample: Floats,
    start: Floats | None,
    settings: MapSettings,
    watch: Watch,
    random: np.random.Generator,
) -> tuple[Grid | None, Trained]:
    """The grid, if there is one, and the outcome. `sample` places the units, or `start` does."""
    sample = without_gaps(sample)
    usual = som.default_epochs(len(rows)) if settings.grid else kohonen.EPOCHS
    budget = Budget(usual if settings.epochs is None else settings.epochs, settings.goal)

    def callback(line: Epoch) -> None:
        if watch.progress:
            watch.progress(f"RMS distance {line.rms:.4g}", line.epoch / budget.epochs)

    with watch.halt.within(settings.time_limit) as halt:
        if settings.layer:
            runs = []  # one that ends short of the goal restarts, and the best is kept
            for _ in range(1 + settings.layer.restarts * (start is None and budget.epochs > 0)):
                first = start
                if first is None:
                    first = space.project(far_apart(sample, settings.layer.units, random, halt))
                layer = kohonen.KohonenLayer(first, rows, space, settings.layer, halt)
                last = learn(layer, budget, callback, keep_best=True)
                runs.append((rows.add_up(last.codebook, None).rms, last))
                if cut_short := last.stop not in ("stalled", "epochs"):
                    break
            best = min(runs, key=itemgetter(0))[1]
            return None, best._replace(stop=last.stop) if cut_short else best
        plan = settings.grid or GridSettings()
        grid, codebook = _lay_out(plan, sample, len(rows), space, random)
        shared = codebook if start is None else start, rows, space, grid, plan, budget.epochs, halt
        online = plan.training == "online"
        learner = som.OnlineMap(*shared, random) if online else som.BatchMap(*shared)
        return grid, learn(learner, budget, callback)


def learn(
    learner: som.BatchMap | kohonen.KohonenLayer,
    budget: Budget,
    callback: Callback | None = None,
    keep_best: bool = False,
) -> Trained:
    """Run a learner in the one training loop.

    Its `epochs` moves its `codebook`, and yields the sums at the start and after each move.
    """
    epochs, latest, history = learner.epochs(), list[UnitStats](), []

    def steps() -> Iterator[UnitStats]:
        for stats in epochs:
            latest[:] = [stats]
            history.append(stats.errors)
            yield stats

    def score(_: Floats) -> UnitStats:  # the loop only asks about the current codebook
        latest[:] = latest or [next(epochs)]
        return latest[0]

    course = Course(steps(), lambda: learner.codebook, score, score if keep_best else None)
    outcome = run(course, budget, learner.halt, callback)
    return Trained(outcome.weights, np.reshape(history, (-1, len(ERRORS))), outcome.stop)


def _lay_out(
    plan: GridSettings, sample: Floats, rows: int, space: Space, random: np.random.Generator
) -> tuple[Grid, Floats]:
    plane = principal_plane(sample)
    if plan.shape:
        grid = Grid(*plan.shape, plan.topology, plan.wrapped)
    else:
        grid = choose_grid(
            rows, plane, plan.topology, plan.wrapped, MAX_WEIGHTS // 10 // len(space)
        )
    drawn = space.project(sample[random.integers(len(sample), size=grid.units)])
    return grid, drawn if plan.start == "random" else space.settle(plane.spread(grid), drawn)
