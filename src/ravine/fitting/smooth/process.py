"""Gaussian processes, whose settings maximise the evidence (MacKay, 1992).

A process is the prior of a network with a unit at every row. Its settings are the logarithm of a
scale for each input, a warp for each input, the logarithms of two parts' variances, and that of
the noise. Variances are shares of the signal's, which takes its likeliest value.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ravine.arrays import Bools, Floats
from ravine.errors import DivergenceError
from ravine.functions import FUNCTIONS
from ravine.halt import Halt
from ravine.kernels.cholesky import Solver
from ravine.model.radial import REACH, Shape
from ravine.objective import Error
from ravine.trainers.lbfgs import LBFGS, descend


class Priors(NamedTuple):
    """The mean and the deviation of each setting, which keep 20 rows from overfitting."""

    scale: tuple[float, float]  # a radial one is further divided by the root of the axes
    part: tuple[float, float]
    warp: tuple[float, float] = (0, 0.6)
    noise: tuple[float, float] = (-4, 4)


# Chosen for predicting, on made-up functions.
_PRIORS = {
    "gaussian": Priors((0, 1.7), (0.5, 2)),
    "matern": Priors((1.2, 1.7), (0.5, 2)),
    "bent": Priors((0.7, 1), (-2, 2)),
    "quadratic": Priors((0.7, 0.8), (0, 2)),
}
# From long scales and much noise, the search may take all curvature for noise. So one shape starts
# with scales this much shorter, and all start quiet but one, which is so much noisier.
_SHORTER_START, _NOISIER_START = 1.0, 3.0
LEVEL_PRIOR = 10.0  # the variance of the unknown level around which the function moves
# One-input units on so close a grid add up to a Gaussian kernel, wherever the grid lies.
_KNOT_STEP, _KNOT_MARGIN, _MOST_KNOTS = 0.35, 1.8, 80
_ROUNDING = 1e-14  # of a variance, which is the least noise
_SETTLED = 5e-3  # a smaller gain in the log evidence is not worth a step
_LOSS_OFFSET = 1e4  # makes the loss positive, as the search measures gains beside it


@dataclass(frozen=True, eq=False)
class Process:
    """A covariance between points, whose axes have a range of about 1 around 0."""

    shape: Shape
    scales: Floats
    warps: Floats
    # For a quadratic, of its squares and of its products. Otherwise the first is of the mean over
    # the axes of a one-input Gaussian unit, and the second is not used.
    variances: Floats
    noise: float
    signal: float = 1.0
    log_evidence: float = 0.0

    @property
    def is_radial(self) -> bool:
        return self.shape in ("gaussian", "matern")

    def warped(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the points as the units see them, and their derivatives by the warps."""
        if self.shape != "quadratic":
            points = points.clip(-REACH, REACH)
        rates = np.where(self.warps == 0, 1e-7, self.warps)
        bent = np.where(self.warps == 0, points, np.expm1(rates * points) / rates)
        by_rate = (points * (rates * bent + 1) - bent) / rates
        by_warp = np.where(self.warps == 0, points**2 / 2, by_rate)
        return self.scales * bent, self.scales * by_warp

    def covariance(
        self, a: Floats, b: Floats
    ) -> tuple[Floats, Callable[[Floats], tuple[Floats, Floats]]]:
        """Return the covariance of warped points, and for a = b, a function for its derivatives.

        That takes derivatives by the covariance, and gives those by the points and by the
        logarithms of the variances.
        """
        first, second = self.variances
        if not self.is_radial:
            linear, squares = a @ b.T, a**2 @ (b**2).T
            products = (linear**2 - squares) / 2

            def of_quadratic(by: Floats) -> tuple[Floats, Floats]:
                by_point = 2 * (by * (1 + second * linear)) @ a
                by_point += (4 * first - 2 * second) * a * (by @ a**2)
                by_variance = np.array([np.vdot(by, squares), np.vdot(by, products)])
                return by_point, by_variance * self.variances

            return linear + first * squares + second * products + LEVEL_PRIOR, of_quadratic

        unit = FUNCTIONS["decay" if self.shape == "gaussian" else "matern"]
        distances = squared_gaps(a, b)
        axis, place = knots(a).T
        axis = axis.astype(int)
        apart = a[:, axis] - place
        bumps = np.exp(-2 * apart**2)
        # NumPy multiplies a matrix by its own transpose in half the time.
        others = bumps if b is a else np.exp(-2 * (b[:, axis] - place) ** 2)
        additive = self.knot_variance * (bumps @ others.T)

        def of_radial(by: Floats) -> tuple[Floats, Floats]:
            pulls = unit.slope(distances) * by
            by_point = 4 * (pulls.sum(axis=1, keepdims=True) * a - pulls @ a)
            by_bump = (by @ bumps) * bumps * apart
            by_point -= 8 * self.knot_variance * (by_bump @ np.eye(a.shape[1])[axis])
            return by_point, np.array([np.vdot(by, additive), 0])

        return unit.apply(distances) + additive + LEVEL_PRIOR, of_radial

    @property
    def knot_variance(self) -> float:
        """The prior variance of a one-input unit's weight."""
        return float(self.variances[0] / len(self.scales) * 2 * _KNOT_STEP / np.sqrt(np.pi))


def squared_gaps(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.sum(a**2, axis=1)[:, None] + np.sum(b**2, axis=1) - 2 * a @ b.T)


def knots(points: Floats) -> Floats:
    """Return the axis and the centre of each one-input unit: a grid over the points, and beyond."""
    first = np.floor((points.min(axis=0) - _KNOT_MARGIN) / _KNOT_STEP)
    counts = (np.ceil((points.max(axis=0) + _KNOT_MARGIN) / _KNOT_STEP) - first).astype(int) + 1
    counts = np.minimum(counts, _MOST_KNOTS)
    steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - first, counts)
    return np.column_stack([np.repeat(np.arange(len(counts)), counts), _KNOT_STEP * steps])


def inverse_factor(covariance: Floats, noise: Floats | float = 0.0) -> Floats:
    """Return the lower triangle L for which LᵀL is the inverse of the covariance with its noise."""
    solver, rounding = Solver(len(covariance)), _ROUNDING * covariance.diagonal()
    for _ in range(8):
        factor = solver.inverse_factor(covariance, noise + rounding)
        if factor is not None:
            return factor
        rounding = 100 * rounding
    raise DivergenceError("The rows' covariance cannot be factorised.")


def fit_process(
    shape: Shape,
    points: Floats,
    targets: Floats,
    noises: Floats,
    steps: int,
    halt: Halt | None = None,
    priors: Priors | None = None,
) -> Process:
    """Return the likeliest process for rows x standardised targets, whose `noises` differ."""
    evidence = _Evidence(shape, points, targets, noises, priors)
    start = np.zeros(len(evidence.means))
    if shape == "gaussian":
        start[: points.shape[1]] = _SHORTER_START
    if shape == "matern":
        start[-1] = _NOISIER_START
    state = LBFGS().start(start, 0)
    error = evidence.gradient(start)[0]
    for error in islice(descend(evidence, state), steps):  # noqa: B007
        if halt:
            halt.check()
    process = evidence.process(state.weights)
    warped = process.warped(points)[0]
    factor = inverse_factor(process.covariance(warped, warped)[0], process.noise * noises)
    signal = float(np.mean((factor @ targets) ** 2))
    return replace(process, signal=signal, log_evidence=_LOSS_OFFSET - error.loss)


class _Evidence:
    """Minus the log probability of the targets and the settings, for L-BFGS to lower."""

    resolution = _SETTLED / _LOSS_OFFSET

    def __init__(
        self,
        shape: Shape,
        points: Floats,
        targets: Floats,
        noises: Floats,
        priors: Priors | None = None,
    ) -> None:
        self.shape, self.points, self.targets, self.noises = shape, points, targets, noises
        axes = points.shape[1]
        scale, part, warp, noise = priors or _PRIORS[shape]
        self.means, deviations = np.array([*[scale] * axes, *[warp] * axes, part, part, noise]).T
        if shape in ("gaussian", "matern"):
            self.means[:axes] -= np.log(axes) / 2
        can_bend = [shape != "quadratic" and len(np.unique(axis)) > 2 for axis in points.T]
        deviations[axes : 2 * axes] *= can_bend
        self.is_free: Bools = deviations > 0
        self.precisions = 1 / np.where(self.is_free, deviations, 1) ** 2

    def process(self, moves: Floats) -> Process:
        """Return the process whose settings lie so far from their priors' means."""
        settings, axes = self.means + moves, self.points.shape[1]
        # A model computes a warp as a difference of exponentials, which a slight one would spoil.
        warps = np.where(np.abs(settings[axes:-3]) < 1e-4, 0, settings[axes:-3])
        sizes = np.exp(settings.clip(-40, 15))
        return Process(self.shape, sizes[:axes], warps, sizes[-3:-1], sizes[-1])

    def gradient(self, moves: Floats) -> tuple[Error, Floats]:
        process, (rows, outputs) = self.process(moves), self.targets.shape
        prior = self.precisions @ moves**2 / 2
        if prior > _LOSS_OFFSET / 100:  # a wild step, on which a warp could overflow
            return Error(10 * _LOSS_OFFSET, 0, 0), moves
        points, by_warp = process.warped(self.points)
        covariance, backward = process.covariance(points, points)
        noises = process.noise * self.noises
        factor = inverse_factor(covariance, noises)
        innovations = factor @ self.targets
        signals = np.mean(innovations**2, axis=0) + 1e-300
        cost = rows / 2 * np.log(signals).sum() - outputs * np.log(factor.diagonal()).sum()

        weights = factor.T @ (innovations / np.sqrt(signals))
        by_covariance = factor.T @ factor * (outputs / 2) - weights.dot(weights.T / 2)
        by_point, by_variance = backward(by_covariance)
        by_setting = [
            (by_point * points).sum(axis=0),
            (by_point * by_warp).sum(axis=0),
            by_variance,
        ]
        gradient = np.append(np.concatenate(by_setting), by_covariance.diagonal() @ noises)
        gradient = np.where(self.is_free, gradient + self.precisions * moves, 0)
        return Error(_LOSS_OFFSET + cost + prior, 0, 0), gradient
