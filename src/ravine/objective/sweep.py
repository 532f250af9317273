"""A sweep: one pass over the batches, for trainers that update too often to return to Python."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ravine import kernels
from ravine.arrays import Floats
from ravine.halt import Halt
from ravine.objective.rows import LONG_CALL, Rows
from ravine.threads import run_all

if TYPE_CHECKING:
    from ravine.kernels.workspace import Workspace

_IN_ORDER = np.empty(0, np.int64)


@dataclass(frozen=True)
class Rule:
    """How weights change after each batch: by descent with momentum, or by Adam."""

    rate: Callable[[Floats], Floats] | float  # or a function of the share of the epoch done
    batch_size: int
    shuffle: bool
    momentum: float
    adam: bool = False
    memory: float = 0.0  # Adam's second β
    epsilon: float = 0.0
    decay: float = 0.0
    dropout: float = 0.0
    scale_rate: float = 0.0  # of the inputs' scales, as a multiple of the rate
    scale_decay: float = 0.0


@dataclass
class SweepState:
    weights: Floats
    # A row for a velocity, or two for Adam's averages. If there is a third, it holds the weights
    # that take the steps, and `weights` is their average.
    moments: Floats
    seed: int
    epoch: int = 0
    steps: int = 0
    # At least inputs x 3, if scales are learned: the scale less 1, and Adam's two averages for it.
    scales: Floats = field(default_factory=lambda: np.zeros((0, 3)))


def sweep(
    rows: Rows, workspace: Workspace, rule: Rule, l2: float, state: SweepState, halt: Halt
) -> Floats:
    """Advance `state` by one epoch, and return the running totals of its error."""
    # Seeded by the epoch, so that a resumed run shuffles as an unbroken one does.
    random = np.random.default_rng((state.seed, state.epoch)) if rule.shuffle else None
    workspace.drop_out(rule.dropout, state.seed)
    batch = min(rule.batch_size, len(rows))
    numbers = rule.momentum, rule.memory, rule.epsilon, rule.decay, l2 / len(rows)
    scaling = rule.scale_rate, rule.scale_decay
    record = np.array([(rule.adam, batch, state.steps, *numbers, *scaling)], kernels.sweeps.RULE)
    totals, done = np.zeros(3), 0
    for block in rows.blocks(random):
        order = _IN_ORDER if random is None else random.permutation(len(block))
        if callable(rule.rate):
            rates = rule.rate((done + np.arange(0, len(block), batch)) / len(rows))
        else:
            rates = np.full(-(-len(block) // batch), float(rule.rate))
        arrays = state.weights, state.moments, state.scales
        task = partial(workspace.sweep, block, halt, record, rates, order, *arrays)
        long = 3 * len(block) * len(state.weights) > LONG_CALL
        totals += run_all([task], 1, halt)[0] if long else task()
        halt.check()
        done += len(block)
    state.epoch, state.steps = state.epoch + 1, int(record["steps"][0])
    return totals
