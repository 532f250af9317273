"""The linear layer of a radial-basis network, by L-BFGS on its heights at the centres.

With K the units' values at each other's centres, the penalty is ½ ridge wᵀKw, which holds back a
rough function and spares a smooth one. The weights themselves are very badly conditioned, as near
units are much alike. The heights v = (K + shift) w are not, so some ten passes over the rows do
(Rudi, Carratino and Rosasco, 2017; they take two factors where this takes one).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ravine.arrays import Floats
from ravine.errors import InputError
from ravine.objective import Error, Objective, dot
from ravine.threads import one_blas_thread
from ravine.trainers.base import Trainer
from ravine.trainers.lbfgs import LBFGS, descend

if TYPE_CHECKING:
    from ravine.kernels.workspace import Centres

# A step that promises a smaller share of the loss is not worth its pass. Among several targets,
# a precise one has a very small share.
_RESOLUTION, _FINE_RESOLUTION = 1e-3, 1e-5
# Added to K's diagonal for each unit. It outweighs float32's rounding, which grows with their
# number, so that K has a factor and the penalty a minimum even when centres are copies.
_JITTER = 5e-7
_SPACING_SHIFT = 0.3  # of the distance between centres: rows lie around a centre, not on it
_FEW_OUTPUTS = 5  # are solved one by one in less time than LAPACK takes to pack the factor
_CLASS_CURVATURE = 0.2  # a typical p(1 - p), summed over the outputs
_CLASS_SHIFT = 0.1  # where a class is sure, only the ridge bends the loss, and that wants more


@dataclass
class RBFState:
    weights: Floats


@dataclass(frozen=True)
class RBF(Trainer):
    """Trains a linear layer on radial units. It has no rate, and a fit places the units for it."""

    name = "rbf"
    converges = True
    default_epochs = 40
    default_hidden = (4000,)  # the most: a table gets as many as it needs
    default_activation = "manhattan"
    default_patience = None

    def start(self, weights: Floats, seed: int) -> RBFState:
        return RBFState(weights)

    def steps(self, objective: Objective, state: RBFState, epochs: int) -> Iterator[Error]:
        if objective.problem.centres is None:
            raise InputError("The rbf trainer needs a radial-basis network, which a fit makes.")
        heights = _Heights(objective, objective.problem.centres, state.weights)
        search = LBFGS().start(np.zeros(len(state.weights) - len(heights.start)), 0)
        for error in descend(heights, search, is_scaled=True):
            state.weights = heights.weights(heights.solve(search.weights))
            yield error


class _Heights:
    """The objective as a function of the change in heights, scaled to a curvature of about 1.

    K has 1 added throughout, which stands for the bias: that moves by the sum of the weights.
    """

    def __init__(self, objective: Objective, centres: "Centres", weights: Floats) -> None:
        problem, units = objective.problem, len(centres.points)
        self.objective, self.ridge = objective, centres.ridge[:, None]
        self.start = weights.reshape(-1, units + 1)  # outputs x (units, then the bias)
        classes = problem.output != "linear"
        curvature = _CLASS_CURVATURE / len(self.start) if classes else 1
        self.resolution = _RESOLUTION if classes or len(self.start) == 1 else _FINE_RESOLUTION
        rows = len(objective.rows) + centres.earlier_rows
        self.unit = math.sqrt(units / rows / curvature)
        self.shift = _CLASS_SHIFT * classes + self.ridge.min() * self.unit**2 / 2
        # Rows that are not at hand hold the heights where they are, and the ridge then applies
        # to the change alone. Otherwise it applies to all of w.
        self.held = centres.earlier_rows / rows
        self.bent = self._factorise(centres) * (not self.held)
        self.roughness = np.sum(self.ridge * self.bent * self.start[:, :-1])

    def _factorise(self, centres: "Centres") -> Floats:
        """Find the Cholesky factor of K + shift, and return Kw for the starting weights."""
        from scipy.linalg import cho_factor  # a prediction loads this file, and needs no SciPy

        gram, jitter = centres.gram(), _JITTER * len(centres.points)
        np.fill_diagonal(gram, 0)
        self.shift += _SPACING_SHIFT * (1 - float(gram.max(axis=1).mean())) / 2 + jitter
        gram += 1
        np.fill_diagonal(gram, 2 + jitter)
        bent = self.start[:, :-1].astype(np.float32) @ gram
        np.fill_diagonal(gram, 2 + jitter + self.shift)
        with one_blas_thread():  # SciPy has a BLAS of its own, which may only now be loaded
            self.factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)[0]
        self.objective.halt.check()
        return np.asarray(bent, float)

    def solve(self, flat: Floats) -> Floats:
        """outputs x units: (K + shift)⁻¹ times a vector in the search's own scale."""
        from scipy.linalg import blas, lapack

        rights, trsv = flat.reshape(len(self.start), -1), blas.strsv
        if len(rights) > _FEW_OUTPUTS:
            solved = lapack.spotrs(self.factor, rights.T)[0].T
        else:
            solved = [trsv(self.factor, trsv(self.factor, each, trans=True)) for each in rights]
        return np.asarray(self.unit * np.array(solved, float))

    def weights(self, change: Floats) -> Floats:
        return np.ravel(self.start + np.column_stack([change, change.sum(axis=1)]))

    def gradient(self, heights: Floats) -> tuple[Error, Floats]:
        change = self.solve(heights)
        error, gradient = self.objective.gradient(self.weights(change))
        gradient = gradient.reshape(self.start.shape)
        bent = self.unit * heights.reshape(change.shape) - self.shift * change  # K times the change
        penalty = self.roughness + np.sum(self.ridge * change * (bent + 2 * self.bent))
        penalty += self.held * dot(heights, heights)
        by_weight = gradient[:, :-1] + gradient[:, -1:] + self.ridge * (bent + self.bent)
        by_height = self.solve(by_weight).ravel() + self.held * heights
        return error._replace(loss=error.loss + penalty / 2), by_height
