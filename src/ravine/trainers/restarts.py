"""Leaving a local minimum that lies short of the goal.

A run that has all but stopped is given up for a rival, which starts part of the way from the best
weights to random ones. The best weights remain the result until a rival beats them, so the error
never rises.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ravine.arrays import Floats
from ravine.network import Network
from ravine.objective import Error, Objective
from ravine.trainers.damped import DampedState

WINDOW = 5  # epochs over which a run's pace is measured
SLOW = 0.03  # a window that lowers the RMS error by a smaller share is slow
HORIZON = 6  # windows; a slow run goes on if it would reach the goal within them
# Of the best weights, in the rivals' starts by turns. Half saves most of the way down, but cannot
# free units that are saturated.
KEPT = 0.5, 0.0
MOST_RESTARTS = 10  # after them the goal seems out of reach, and the best run goes on to its end


@dataclass(kw_only=True)
class RestartState(DampedState):
    """`weights` are the best so far. The other fields of `DampedState` are the current run's."""

    seed: int
    rival: Floats  # the current run's weights, while it is `behind`
    behind: bool = False
    restarts: int = 0
    mark: float = 0.0  # the RMS error as the window began; 0 before the first


def with_restarts(
    descend: Callable[[Objective, DampedState], Iterator[Error]],
    objective: Objective,
    state: RestartState,
    goal: float,
) -> Iterator[Error]:
    """Like `descend`, but each epoch gives the error of the best weights so far."""
    while True:
        run = replace(state, weights=state.rival if state.behind else state.weights)
        for error in descend(objective, run):
            best = objective.error(state.weights) if state.behind else error
            state.behind = best.loss < error.loss and not objective.meets_goal(error)
            state.weights, state.rival = state.weights if state.behind else run.weights, run.weights
            for name in "damping", "failures", "epoch", "doublings":
                setattr(state, name, getattr(run, name))
            restarted = _is_stuck(state, error.rms, goal) and _restart(objective, state)
            yield best if run.weights is not state.weights else error
            if restarted:
                break
        else:
            state.failures = run.failures
            if not _restart(objective, state):
                return


def _is_stuck(state: RestartState, rms: float, goal: float) -> bool:
    if state.epoch % WINDOW or rms <= goal:
        return False
    mark, state.mark = state.mark, rms
    return mark > 0 and math.log(mark / rms) < min(SLOW, math.log(rms / goal) / HORIZON)


def _restart(objective: Objective, state: RestartState) -> bool:
    """Set up the next run. False if the current one is the last."""
    if state.restarts < MOST_RESTARTS:
        problem, kept = objective.problem, KEPT[state.restarts % len(KEPT)]
        state.restarts += 1
        seed = np.random.SeedSequence([state.seed, state.restarts]).generate_state(1)[0]
        fresh = Network(problem.sizes, problem.activation, seed=int(seed)).weights
        state.rival, state.behind = kept * state.weights + (1 - kept) * fresh, True
    elif state.behind:
        state.behind = False
    else:
        return False
    state.damping, state.mark, state.epoch, state.doublings = 0.0, 0.0, 0, 0
    return True
