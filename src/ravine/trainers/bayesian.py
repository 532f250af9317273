"""Bayesian regularisation (MacKay, 1992; Foresee and Hagan, 1997).

Levenberg-Marquardt minimises βΣe² + αΣw², and α/β is re-estimated from the evidence. For
cross-entropy β is fixed. Departure: the estimate is made every few steps and may move by a
bounded factor, because early estimates are poor and could crush the weights for good.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.errors import require
from ravine.network import count_weights, split_layers
from ravine.objective import Error, Objective
from ravine.trainers import damped
from ravine.trainers.levenberg_marquardt import LevenbergMarquardt

_FIRST_ESTIMATE, _EVERY, _LARGEST_MOVE = 10, 5, 3.0


@dataclass(kw_only=True)
class BayesianState(damped.DampedState):
    prior: Floats  # α/β for each weight
    effective_weights: float = math.nan
    noise: float = math.nan


@dataclass(frozen=True)
class Bayesian(LevenbergMarquardt):
    """Learns its own weight penalty, so it needs no validation rows.

    `penalty` is the first α/β. With `relevance`, each input and each later layer has its own α,
    which silences inputs that do not matter.
    """

    name = "bayes"
    default_patience = None
    default_epochs = 300

    penalty: float = 0.01
    relevance: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.penalty > 0, "The penalty", self.penalty, "above 0")

    @classmethod
    def defaults_for(
        cls, inputs: int, hidden: tuple[int, ...], rows: int, asked: dict[str, Any]
    ) -> dict[str, Any]:
        """Hidden units fit the noise before the first estimate of α, unless they are held back."""
        return {"penalty": 0.3} if hidden else {}

    def start(self, weights: Floats, seed: int) -> BayesianState:
        prior = np.full(len(weights), float(self.penalty))
        return BayesianState(weights, self.damping or 0.0, prior=prior)

    def findings(self, state: BayesianState) -> dict[str, float]:
        found = {"effective_weights": state.effective_weights, "noise": state.noise}
        return {name: value for name, value in found.items() if math.isfinite(value)}

    def steps(self, objective: Objective, state: BayesianState, epochs: int) -> Iterator[Error]:
        descent = damped.Descent(objective, state, self.shortcuts)
        groups = self._groups(objective)
        while True:
            due = state.epoch % _EVERY == 0
            curvature = descent.curvature(exact=due)
            if due:
                prior = _estimate(descent, state, groups, curvature)
                state.prior = prior if state.epoch >= _FIRST_ESTIMATE else state.prior
            if not descent.step(curvature, state.prior):  # the bottom: on to the next penalty
                curvature = descent.curvature(exact=True)
                prior = _estimate(descent, state, groups, curvature)
                tolerance = 1e-3 if objective.problem.dtype == "float32" else 1e-5
                settled, state.prior = np.allclose(prior, state.prior, tolerance, 0), prior
                if settled and (_lost_in_noise(descent, state, curvature) or not descent.refine()):
                    return
            state.epoch += 1
            yield descent.error

    def _groups(self, objective: Objective) -> Ints:
        """For each weight, the number of the α that it shares."""
        sizes = objective.problem.sizes
        groups = np.zeros(count_weights(sizes))
        if self.relevance:
            for index, (weights, biases) in enumerate(split_layers(sizes, groups)):
                weights[:] = sizes[0] + index if index else np.arange(sizes[0])
                biases[:] = sizes[0] + index
        return groups.astype(int)


def _lost_in_noise(descent: damped.Descent, state: BayesianState, curvature: Floats) -> bool:
    """Whether the minimum is so near, beside the weights' uncertainty, that float64 is wasted."""
    variance = state.noise**2 if math.isfinite(state.noise) else 1.0
    return descent.fall_to_minimum(curvature, state.prior) < 0.01 * variance


def _estimate(
    descent: damped.Descent, state: BayesianState, groups: Ints, curvature: Floats
) -> Floats:
    """Note the effective number of weights and the noise, and return the next prior."""
    error, factor = descent.error, descent.solver.inverse_factor(curvature, state.prior)
    if factor is None:  # the penalty has sunk below the curvature's rounding
        state.failures += 1
        return state.prior * _LARGEST_MOVE
    determined = np.clip(1 - state.prior * np.einsum("ij,ij->j", factor, factor), 0, 1)
    state.effective_weights = float(determined.sum())
    variance = 1.0
    if descent.objective.problem.loss != "cross-entropy":
        variance = 2 * error.loss / max(error.residuals - state.effective_weights, 1e-3)
        state.noise = math.sqrt(variance)
    squares = np.bincount(groups, state.weights**2) + 1e-100
    wanted = (variance * np.bincount(groups, determined) / squares)[groups]
    moved = np.clip(wanted, state.prior / _LARGEST_MOVE, state.prior * _LARGEST_MOVE)
    return np.asarray(np.clip(moved, 1e-14, 1e14))
