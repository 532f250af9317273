"""From encoded rows and settings to a codebook, and from that to segments."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ravine.arrays import Floats, Ints
from ravine.halt import Halt
from ravine.limits import MAX_WEIGHTS
from ravine.maps import kohonen, som
from ravine.maps.course import Trained, learn
from ravine.maps.grid import Grid
from ravine.maps.preparation import Encoded
from ravine.maps.rows import Tally
from ravine.maps.settings import GridSettings, MapSettings
from ravine.maps.space import Space, nearest
from ravine.maps.start import choose_grid, far_apart, principal_plane
from ravine.maps.stats import add_by
from ravine.training.loop import Budget, Callback

_TWINS = 1e-5  # of the codebook's size: well above float32's rounding of a row


@dataclass(frozen=True)
class Controls:
    """How a fit runs. Short of a halt, none of it changes the result."""

    threads: int = 1
    halt: Halt = field(default_factory=Halt)
    progress: Callable[[str, float], None] | None = None  # what goes on, and the share done

    def callback(self, epochs: int) -> Callback | None:
        progress = self.progress
        return progress and (
            lambda line: progress(f"RMS distance {line.rms:.4g}", line.epoch / epochs)
        )


def one_blas_thread() -> AbstractContextManager[Any]:
    """The products are small, and BLAS's idle threads would spin against the kernel's."""
    limits: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limits


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def train(
    encoded: Encoded,
    sample: Floats,
    start: Floats | None,
    settings: MapSettings,
    controls: Controls,
    random: np.random.Generator,
) -> tuple[Grid | None, Trained]:
    rows, space = encoded.rows, encoded.space
    usual = som.default_epochs(len(rows)) if settings.grid else kohonen.EPOCHS
    budget = Budget(usual if settings.epochs is None else settings.epochs, settings.goal)
    callback = controls.callback(budget.epochs)
    with controls.halt.within(settings.time_limit) as halt:
        if settings.layer:
            options = settings.layer if start is None else replace(settings.layer, restarts=0)

            def fresh() -> Floats:
                return space.project(far_apart(sample, options.units, random, halt))

            layer = kohonen.Layer(fresh() if start is None else start, rows, space, options, halt)
            return None, kohonen.train_layer(layer, fresh, budget, callback)
        plan = settings.grid or GridSettings()
        grid, codebook = _lay_out(plan, sample, len(rows), space, random)
        widths = plan.widths or som.default_widths(grid, plan.neighbourhood)
        codebook = codebook if start is None else start
        shared = codebook, rows, space, grid, plan.neighbourhood, widths, budget.epochs, halt
        online = plan.training == "online"
        learner = (
            som.OnlineMap(*shared, plan.rate or 0.5, random) if online else som.BatchMap(*shared)
        )
        return grid, learn(learner, budget, halt, callback, keep_best=False)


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


def merge_twins(codebook: Floats, tally: Tally) -> Floats:
    """Units on one row but for rounding become equal, so that the lowest always wins it."""
    close = _TWINS * np.abs(codebook).max()
    exact = np.flatnonzero(tally.squares < tally.hits * close**2)
    idle = np.flatnonzero(tally.hits == 0)
    if not (len(exact) and len(idle)):
        return codebook
    shares = np.full(codebook.shape[1], 1 / codebook.shape[1])
    twins, _, apart = nearest(codebook[idle], codebook[exact], shares)
    merged = codebook.copy()
    merged[idle[apart < 2 * close]] = codebook[exact[twins[apart < 2 * close]]]
    return merged


def segment(
    codebook: Floats,
    grid: Grid | None,
    space: Space,
    sample: Floats,
    winners: Ints,
    tally: Tally,
    settings: MapSettings,
) -> tuple[Ints, Floats]:
    """Each unit's segment, and the codebook with any strays moved into their segments."""
    if settings.segments is None:
        return np.zeros(len(codebook), np.int64) if grid else np.arange(len(codebook)), codebook
    from ravine.maps.segments import divide  # SciPy's graphs are slow to import

    asked = None if settings.segments == "auto" else settings.segments
    segments, strays = divide(codebook, grid, tally.hits, sample, winners, asked)
    moved = codebook
    for each in np.unique(segments[strays & (tally.hits > 0)]):
        assert grid is not None
        own = (segments == each)[:, None] & ~strays[:, None]
        means = som.average(grid, tally.sums * own, tally.counts * own, "gaussian", 1.0, codebook)
        moving = (segments == each) & strays & (tally.hits > 0)
        moved = np.where(moving[:, None], space.settle(means, codebook), moved)
    return segments, moved


def by_size(segments: Ints, hits: Floats) -> Ints:
    """Number the segments from the largest."""
    return np.argsort(np.argsort(-add_by(segments, hits), kind="stable"))[segments]
