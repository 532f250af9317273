"""Training one network on its free-run error: a sum over rows, of outputs that were fed back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from ravine import kernels
from ravine.arrays import Bools, Floats
from ravine.dynamics import tuning
from ravine.dynamics.lags import Lags
from ravine.dynamics.narx import Narx, from_tiles, to_tiles
from ravine.dynamics.runs import Runs, Signals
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
    sizes: Floats  # of a new unit's weight on each feature; with 0, only the linear map sees it

    def weights(self) -> Floats:
        """Return the flat weights of `origin`: those of the units, the linear map and the top."""
        units = np.linalg.lstsq(self.whitening, self.origin.units.T, rcond=1e-14)[0].T
        units = np.pad(units[: self.origin.hidden], [(0, self.effects.shape[1]), (0, 0)])
        return np.append(units, np.linalg.pinv(self.effects) @ self.origin.top)

    def network(self, weights: Floats) -> Narx:
        origin, hidden, equations = self.origin, self.origin.hidden, self.effects.shape[1]
        split = len(weights) - equations * hidden
        units = weights[:split].reshape(hidden + equations, -1) @ self.whitening.T
        units = np.vstack([units[:hidden], origin.units[hidden:] + self.effects @ units[hidden:]])
        top = self.effects @ weights[split:].reshape(equations, hidden)
        return Narx(origin.lags, origin.channels, units, top, origin.states)

    def gradient(self, network: Narx, given: Floats, tiles: Floats, errors: Floats) -> Floats:
        """Return the gradient of Σ errors × outputs, for finished runs. Overwrites `errors`."""
        sums = np.zeros((network.units.size + network.top.size, tiles.shape[-1]))
        fed_back = np.count_nonzero(network.channels < network.outputs)
        pull_back = kernels.recurrent.pull_back[np.float64]
        pull_back(tiles, *network.laid_out(tiles), fed_back, given, errors, sums)
        found, hidden, split = sums.sum(axis=1), network.hidden, network.units.size
        units = found[:split].reshape(network.units.shape) @ self.whitening
        top = self.effects.T @ found[split:].reshape(network.top.shape)
        return np.concatenate([units[:hidden], self.effects.T @ units[hidden:], top], axis=None)

    def jacobian(self, network: Narx, runs: Floats, is_free: Bools) -> Floats:
        """Return runs x steps x outputs x weights, for finished runs x steps x channels."""
        hidden, back = network.hidden, network.channels < network.outputs
        steps = np.arange(network.reach, runs.shape[1])
        lagged = runs[:, steps[:, None] - network.lags, network.channels]
        features = lagged @ self.whitening[:-1] + self.whitening[-1]
        values = np.tanh(lagged @ network.units[:hidden, :-1].T + network.units[:hidden, -1])
        # The slopes of each output by each unit's sum, and by the outputs that were fed back.
        is_free, taps = is_free[:, steps, : network.outputs, None], network.units[:, :-1][:, back]
        slopes, effects = network.top * (1 - values[:, :, None] ** 2), self.effects * is_free
        feedback = (np.tensordot(slopes, taps[:hidden], 1) + taps[hidden:]) * is_free
        slopes = np.concatenate([slopes * is_free, effects], axis=-1)
        # The direct effect of each weight within one step. Broadcasting so few numbers is slow.
        size = slopes.shape[-1] * features.shape[-1]
        width = size + effects.shape[-1] * hidden
        jacobian = np.zeros((*slopes.shape[:3], kernels.layout.padded(width, 8)))
        for a, b, own in (slopes, features, slice(size)), (effects, values, slice(size, width)):
            tiled = np.tile(b, a.shape[-1])[:, :, None]
            np.multiply(a.repeat(b.shape[-1], axis=-1), tiled, out=jacobian[..., own])
        # Then its effect through the earlier steps.
        carry = kernels.recurrent.carry[np.float64]
        carry(jacobian, np.ascontiguousarray(feedback), network.lags[back], network.channels[back])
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

    def add_up(self, problem: Problem, weights: Floats, want: Want, halt: Halt) -> Sums:
        halt.check()
        tiles, truth, known = self._tiles
        networks = [self.coordinates.network(each) for each in np.atleast_2d(weights)]
        ran = [each.fill(tiles) for each in networks]
        errors = (ran[-1] - truth) * known
        squares = np.vdot(errors, errors)
        totals = np.array([squares / 2, squares, np.vdot(known, known)])
        if want == Want.CURVATURE:
            return Sums(totals, self._curvature(networks[0], ran[0], problem, halt))
        if want == Want.GRADIENT:
            slopes = self.coordinates.gradient(networks[0], tiles, ran[0], errors)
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

    def _curvature(self, network: Narx, tiles: Floats, problem: Problem, halt: Halt) -> Floats:
        runs, given = (from_tiles(each, len(self.runs)) for each in (tiles, self._tiles[0]))
        size = problem.sizes[0] + 1
        curvature = np.zeros((size, size))
        count = max(1, _BLOCK // (size * runs.shape[1] * network.outputs))  # runs in a block
        for start in range(0, len(runs), count):
            halt.check()
            some = slice(start, start + count)
            jacobian = self.coordinates.jacobian(network, runs[some], np.isnan(given[some]))
            jacobian[np.isnan(self.runs.truth[some])] = 0
            rows = jacobian.reshape(-1, size).astype(problem.dtype, copy=False)
            curvature += rows.T @ rows
        return curvature


class FreeRunError(Objective):
    """Half the squared error of the runs, plus ½ l2 Σ w² over the weights of the tanh layer."""

    def __init__(self, runs: Runs, coordinates: Coordinates, l2: float, halt: Halt) -> None:
        hidden, equations = coordinates.origin.hidden, coordinates.effects.shape[1]
        units = np.zeros((hidden + equations, coordinates.whitening.shape[1]))
        units[:hidden, :-1] = np.where(coordinates.sizes, 1, _FORBIDDING)
        penalised = np.append(units, np.ones(equations * hidden))
        sizes = len(penalised) - 1, 1  # to a trainer, the weights are all of one layer
        problem = Problem(sizes, "linear", "linear", "squared", 1.0, "float32")
        rows: Any = FreeRuns(runs, coordinates)  # with no `blocks`, as runs cannot be swept
        super().__init__(problem, rows, l2, halt, may_refine=True)
        self.penalised, self._penalty = np.sign(penalised), l2 * penalised


def linear_start(signals: Signals, rows: Bools, lags: Lags) -> Coordinates:
    """Return the least-squares linear map for one step ahead."""
    values, outputs = signals.values, signals.outputs
    chosen = np.flatnonzero(rows & signals.complete & (signals.age >= lags.reach))
    (lag, channel), own = lags.taps(outputs), np.eye(lags.outputs)
    own = np.diff(own) if lags.integrating else own  # the mixtures of taps that are given weights
    mixtures = block_diag(*[own] * outputs, np.eye(lags.inputs * signals.inputs))
    chosen = chosen[:: len(chosen) * len(mixtures) // tuning.START_CELLS + 1]
    lagged = np.column_stack([values[chosen[:, None] - lag, channel], np.ones(len(chosen))])
    whitening, sizes = _whitening(lagged[:, :-1], mixtures)
    units = np.zeros((outputs, lagged.shape[1]))
    if lags.integrating:  # each output starts from its own last value
        units[:, :-1] = (lag == 1) & (channel == np.arange(outputs)[:, None])
    residuals = values[chosen, :outputs] - lagged @ units.T
    units += (whitening @ np.linalg.lstsq(lagged @ whitening, residuals)[0]).T
    scale = (values[chosen, :outputs] - lagged @ units.T).std(axis=0) * tuning.GAIN + 1e-9
    network = Narx(lag, channel, units, np.zeros((outputs, 0)))
    return Coordinates(network, whitening, np.diag(scale), sizes)


def _whitening(lagged: Floats, mixtures: Floats) -> tuple[Floats, Floats]:
    """Return the matrix of `Coordinates`, and the sizes that give a unit's sum a deviation of 1."""
    features = lagged @ mixtures
    sizes = np.where(features.std(axis=0) > 1e-12, features.std(axis=0), np.inf)
    centred = (features - features.mean(axis=0)) / sizes / np.sqrt(len(features))
    _, stds, axes = np.linalg.svd(np.linalg.qr(centred, "r"), full_matrices=False)
    kept = stds > tuning.LEAST_STD
    matrix = mixtures / sizes @ axes[kept].T / stds[kept] ** tuning.WHITENING
    whitening = np.pad(matrix, (0, 1))
    whitening[-1] = np.append(-lagged.mean(axis=0) @ matrix, 1)
    return whitening, np.ones(kept.sum()) / np.linalg.norm(stds[kept] ** (1 - tuning.WHITENING))


def chain_start(signals: Signals, rows: Bools, lags: Lags) -> Coordinates:
    """Return hidden states that each lag behind the next, in small steps.

    The first mirror the outputs, and in an integrator only add up the second. An output less its
    mirror is the last row's error, which is 0 in a free run. Feeding that back starts a run.
    """
    outputs, states, (lag, channel) = signals.outputs, lags.states, lags.taps(signals.outputs)
    step, gain = _pace(signals.values[rows, :outputs])
    taps = np.eye(len(lag) + 1)  # each row picks one
    measured, state, inputs, constant = np.split(taps, [outputs, outputs + states, -1])
    errors, sums = measured - state[:outputs], outputs if lags.integrating else 0
    rates = np.eye(states, k=outputs) - np.diag(np.arange(states) >= sums)
    gains = np.sqrt(2 * gain) * np.eye(states) + gain / step * np.eye(states, k=-outputs)
    mirrored = np.vstack([np.eye(outputs, states), np.eye(states)])
    units = mirrored @ (state + step * rates @ state + gains[:, :outputs] @ errors)
    network = Narx(lag, channel, units, np.zeros((outputs + states, 0)), states)
    features = np.vstack([inputs, state[sums:], errors, constant])
    effects = min(tuning.GAIN * step, 1) * mirrored[:, sums:]
    # A controller ties a force to the speed, and units that saw both would mix them up.
    is_seen = np.arange(len(features) - 1) >= (len(inputs) if lags.integrating else 0)
    return Coordinates(network, features.T, effects, is_seen / np.sqrt(len(is_seen)))


def _pace(outputs: Floats) -> tuple[float, float]:
    """Return 1 over the rows that the outputs take to move, and an α-β filter's β for them."""
    spans = np.unique(np.geomspace(1, len(outputs) // 4, 40).astype(int))
    moved = np.array([np.mean((outputs[span:] - outputs[:-span]) ** 2) for span in spans])
    step = 1 / (1 + spans[np.argmax(moved >= min(1, moved.max() / 2))])
    noise = np.quantile(abs(np.diff(outputs, 2, axis=0)), 0.7) + 1e-12  # a deviation, but for joins
    return step, float(np.clip(tuning.TRACKING * step**2 / noise, *tuning.FEEDBACK))


def enlarged(start: Coordinates, hidden: int, random: np.random.Generator) -> Coordinates:
    """Return a network of `hidden` units that behaves as `start`: the new units weigh 0."""
    earlier, sizes, added = start.origin, np.append(start.sizes, 1), hidden - start.origin.hidden
    drawn = random.normal(0, tuning.INITIAL_STD, (added, len(sizes))) * sizes
    units = np.vstack([drawn @ start.whitening.T, earlier.units])
    top = np.pad(earlier.top, [(0, 0), (added, 0)])
    return replace(start, origin=replace(earlier, units=units, top=top))


def train(
    trainer: Trainer, start: Coordinates, runs: Runs, held: Runs | None, epochs: int, halt: Halt
) -> Coordinates:
    """Lower the error of the runs. With `held` ones, keep the weights that do best on those."""
    objective = FreeRunError(runs, start, _penalty(runs, start.origin), halt)
    state = trainer.start(start.weights(), 0)
    validate = FreeRunError(held, start, 0.0, halt).error if held else None
    steps, losses = trainer.steps(objective, state, epochs), [np.inf] * tuning.PATIENCE

    def has_settled(epoch: Epoch) -> bool:
        losses.append(epoch.loss)
        return epoch.loss > (1 - tuning.SETTLED) * losses[-tuning.PATIENCE]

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
