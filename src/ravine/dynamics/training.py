"""Training one network on its free-run error: a sum over rows, of outputs that were fed back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ravine import kernels
from ravine.arrays import Bools, Floats
from ravine.dynamics import tuning
from ravine.dynamics.narx import Narx, from_tiles, to_tiles
from ravine.dynamics.runs import Runs
from ravine.halt import Halt
from ravine.kernels.workspace import Problem
from ravine.objective import Objective, Sums, Want
from ravine.trainers import Trainer
from ravine.training.loop import Budget, Course, Epoch, run

_CORRELATED_ROWS = 12  # neighbouring rows, which tell a sample as much as one row of a table does
_FORBIDDING = 1e6  # times the penalty, which keeps a weight at 0
_BLOCK = 2**18  # numbers of the Jacobian that are made at once


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The flat weights that a trainer moves, and the network that they stand for.

    Lagged values are nearly equal, so weights on them are badly scaled. These apply to whitened
    features instead, and those of the linear map count from where `origin` has them.
    """

    origin: Narx
    whitening: Floats  # (taps + 1) x (features + 1); the last of each is the constant 1
    effects: Floats  # outputs x equations: how far a weight of 1 in an equation moves each output
    stds: Floats  # of the features
    unseen: tuple[int, ...] = ()  # features that only the linear map may use

    def weights(self) -> Floats:
        """Return the flat weights of `origin`: those of the units, the linear map and the top."""
        origin = self.origin
        units = np.linalg.lstsq(self.whitening, origin.units[: origin.hidden].T, rcond=1e-14)[0].T
        units = np.pad(units, [(0, self.effects.shape[1]), (0, 0)])
        return np.append(units, np.linalg.pinv(self.effects) @ origin.top)

    def network(self, weights: Floats) -> Narx:
        origin, hidden, equations = self.origin, self.origin.hidden, self.effects.shape[1]
        units, top = np.split(weights, [len(weights) - equations * hidden])
        units = units.reshape(hidden + equations, -1) @ self.whitening.T
        units = np.vstack([units[:hidden], origin.units[hidden:] + self.effects @ units[hidden:]])
        return replace(origin, units=units, top=self.effects @ top.reshape(equations, hidden))

    def gradient(self, by_network: Floats) -> Floats:
        """Turn a gradient by a network's `units` and `top` into one by the flat weights."""
        origin, hidden = self.origin, self.origin.hidden
        units, top = np.split(by_network, [origin.units.size])
        units = units.reshape(origin.units.shape) @ self.whitening
        top = self.effects.T @ top.reshape(origin.top.shape)
        return np.append(np.vstack([units[:hidden], self.effects.T @ units[hidden:]]), top)

    def jacobian(self, network: Narx, runs: Floats, is_free: Bools) -> Floats:
        """Return runs x steps x outputs x weights, for finished runs x steps x channels."""
        hidden, back = network.hidden, network.channels < network.outputs
        steps = np.arange(network.reach, runs.shape[1])
        lagged = runs[:, steps[:, None] - network.lags, network.channels]
        features = lagged @ self.whitening[:-1] + self.whitening[-1]
        values, slopes = network.slopes(lagged)
        is_free = is_free[:, network.reach :, : network.outputs, None]
        feedback = np.tensordot(slopes, network.units[:, :-1][:, back], 1) * is_free
        effects = self.effects * is_free
        slopes = np.concatenate([slopes[..., :hidden] * is_free, effects], axis=-1)
        # The direct effect of each weight within one step.
        size = slopes.shape[-1] * features.shape[-1]
        width = size + effects.shape[-1] * hidden
        jacobian = np.zeros((*slopes.shape[:3], kernels.layout.padded(width, 8)))
        by_units = jacobian[..., :size].reshape(*slopes.shape, -1)
        np.multiply(slopes[..., None], features[:, :, None, None], out=by_units)
        by_top = jacobian[..., size:width].reshape(*effects.shape, hidden)
        np.multiply(effects[..., None], values[:, :, None, None], out=by_top)
        # Then its effect through the earlier steps.
        carry = kernels.recurrent.carry[np.float64]
        carry(jacobian, feedback, network.lags[back], network.channels[back])
        return jacobian[:, network.lead - network.reach :, : network.seen, :width]


@dataclass(frozen=True, eq=False)
class FreeRuns:
    """Runs as the `Rows` of an objective. A problem's precision is that of the curvature alone."""

    runs: Runs
    coordinates: Coordinates

    def __len__(self) -> int:
        return self.runs.size

    def sample(self, count: int, seed: int) -> "FreeRuns":
        runs = self.runs.at_most(_CORRELATED_ROWS * count, seed * np.sqrt(2) % 1)
        return self if runs is self.runs else replace(self, runs=runs)

    def blocks(self, random: np.random.Generator | None) -> Iterator[Any]:
        raise TypeError("The rows of a run depend on each other, so they cannot be swept.")

    def add_up(self, problem: Problem, weights: Floats, want: Want, halt: Halt) -> Sums:
        halt.check()
        tiles, truth, known = self._tiles
        networks = [self.coordinates.network(each) for each in np.atleast_2d(weights)]
        ran = [each.fill(tiles) for each in networks]
        errors = ran[-1] - truth
        errors *= known
        squares = np.vdot(errors, errors)
        totals = np.array([squares / 2, squares, np.vdot(known, known)])
        if want == Want.CURVATURE:
            return Sums(totals, self._curvature(networks[0], ran[0], problem.dtype, halt))
        if want == Want.GRADIENT:
            slopes = self.coordinates.gradient(networks[0].gradient(tiles, ran[0], errors))
            return Sums(np.append(totals, slopes))
        return Sums(totals)

    @cached_property
    def _tiles(self) -> tuple[Floats, Floats, Floats]:
        """The runs, their measured outputs, and 1 wherever there is one, all of one shape."""
        network, truth = self.coordinates.origin, self.runs.truth
        margins = [(0, 0), (network.lead, 0), (0, network.states + self.runs.signals.inputs)]
        measured, known = np.pad(np.nan_to_num(truth), margins), np.pad(~np.isnan(truth), margins)
        given = network.with_states(self.runs.given(network.lead))
        return to_tiles(given), to_tiles(measured), to_tiles(known.astype(float))

    def _curvature(self, network: Narx, tiles: Floats, dtype: str, halt: Halt) -> Floats:
        runs, gaps = from_tiles(tiles, len(self.runs)), np.isnan(self.runs.truth)
        is_free = np.isnan(from_tiles(self._tiles[0], len(self.runs)))
        size = len(self.coordinates.weights())
        curvature = np.zeros((size, size))
        count = max(1, _BLOCK // (size * runs.shape[1] * network.outputs))  # runs in a block
        for start in range(0, len(runs), count):
            halt.check()
            some = slice(start, start + count)
            jacobian = self.coordinates.jacobian(network, runs[some], is_free[some])
            jacobian[gaps[some]] = 0
            rows = jacobian.reshape(-1, size).astype(dtype, copy=False)
            curvature += rows.T @ rows
        return curvature


class FreeRunError(Objective):
    """Half the squared error of the runs, plus ½ l2 Σ w² over the weights of the tanh layer."""

    def __init__(self, runs: Runs, coordinates: Coordinates, l2: float, halt: Halt) -> None:
        hidden, equations = coordinates.origin.hidden, coordinates.effects.shape[1]
        units = np.zeros((hidden + equations, coordinates.whitening.shape[1]))
        units[:hidden, :-1] = 1
        penalised = np.append(units, np.ones(equations * hidden))
        sizes = len(penalised) - 1, 1  # to a trainer, the weights are all of one layer
        problem = Problem(sizes, "linear", "linear", "squared", 1.0, "float32")
        super().__init__(problem, FreeRuns(runs, coordinates), l2, halt, may_refine=True)
        self.penalised, self._penalty = penalised, l2 * penalised
        self._penalty[: units.size].reshape(units.shape)[:, coordinates.unseen] *= _FORBIDDING


def train(
    trainer: Trainer, start: Coordinates, runs: Runs, held: Runs | None, epochs: int, halt: Halt
) -> Coordinates:
    """Lower the error of the runs. With `held` ones, keep the weights that do best on those."""
    objective = FreeRunError(runs, start, _penalty(runs, start.origin), halt)
    state = trainer.start(start.weights(), 0)
    validate = FreeRunError(held, start, 0.0, halt).error if held else None
    steps = trainer.steps(objective, state, epochs)
    losses: list[float] = []

    def has_settled(epoch: Epoch) -> bool:
        losses.append(epoch.loss)
        earlier = losses[-tuning.PATIENCE] if len(losses) >= tuning.PATIENCE else np.inf
        return epoch.loss > (1 - tuning.SETTLED) * earlier

    course = Course(steps, lambda: state.weights, objective.error, validate)
    budget = Budget(epochs, patience=max(tuning.PATIENCE, epochs // 4))
    with np.errstate(over="ignore", invalid="ignore"):  # an unstable run is only a failed step
        outcome = run(course, budget, halt, has_settled)
    return replace(start, origin=start.network(outcome.weights))


def _penalty(runs: Runs, network: Narx) -> float:
    """Return the L2 penalty, which grows with the errors and the rows that share one."""
    errors = np.nan_to_num(runs.ran(network) - runs.truth)
    squares = np.vdot(errors, errors) + 1e-300
    overlap = runs.size / len(np.unique(runs.rows))
    correlation = np.vdot(errors[:, 1:], errors[:, :-1]) / squares
    sharing = min((1 + correlation) / (1 - correlation), tuning.MOST_CORRELATED) * overlap
    penalty = tuning.STATE_PENALTY if network.states else tuning.PENALTY
    return float(penalty * sharing * min(squares / runs.size / runs.signals.outputs, 1))
