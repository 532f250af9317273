"""Learning each feature's scale, and the ridge: Adam climbs the evidence, one block a step.

The network approximates a Gaussian process whose covariance is 1 + exp(-distance), and the
evidence is that process's marginal likelihood. A block holds one row's neighbours, and ever fewer
of the rows beyond. Only its core is scored, given the rest (Vecchia, 1988): scoring all of it
would favour the broad scales that suit a sparse table.
"""

import math

import numpy as np

from ravine.arrays import Array, Floats, Ints
from ravine.fitting.members import Stretch
from ravine.fitting.radial.centres import copies
from ravine.halt import Halt
from ravine.kernels.cholesky import Solver
from ravine.kernels.radial import distances, pulls

# Chosen on inner folds of public tables. The steps are a factor times the root of the rows, within
# two bounds. For classes, more of them fit the blocks' noise.
_NUMBER_STEPS, _CLASS_STEPS = (3, 50, 140), (1.7, 50, 110)
_RATE, _BIN_RATE = 0.2, 0.1  # for logarithms; both fall to 0
_MOMENTUM, _MEMORY = 0.8, 0.95
_AXIS_PRIOR, _BIN_PRIOR = 0.5, 4.0  # precisions of the belief that axes, and bins, are alike
_FIRST_RIDGE, _LEAST_RIDGE = 0.1, 1e-4
# a and b of a first scale a / axes^b, which puts two random rows less than 1 apart.
_FIRST_REACH = {"manhattan": (0.7, 1.0), "euclidean": (0.35, 0.5)}

_BLOCK = 128  # rows; twice as many cost four times the time, and gave no better scales
_NEIGHBOURS, _CORE = 0.6, 0.5  # shares of a block
_SEARCHES = 10  # blocks whose neighbours are found at once
_FRESHNESS = 0.2  # of the signal's running variance, which differs from place to place
_ROUNDING = 2e-5  # in float32 units, which must not outweigh the noise of a much-copied row


def learn_scales(
    rows: tuple[Array, Floats, Floats],
    stretch: Stretch,
    classes: bool,
    metric: str,
    random: np.random.Generator,
    halt: Halt,
) -> tuple[Floats, Floats]:
    """Return a scale for each feature, and a ridge for each output.

    `rows` are compact features, ideal outputs and weights. Numeric targets take turns, so that
    each has its own rows and its own noise.
    """
    features, ideal, weights = rows
    axis = stretch.axis
    first = _first_scales(features, stretch, metric)
    points = stretch.points(features, first)
    _, sets = copies(points)
    groups = [ideal] if classes else np.hsplit(ideal, ideal.shape[1])
    targets = [Evidence(each, weights, sets, metric) for each in groups]
    turns = [(place, target) for place, target in enumerate(targets) if target.varies]
    factor, least, most = _CLASS_STEPS if classes else _NUMBER_STEPS
    steps = int(np.clip(factor * math.sqrt(len(points)), least, most)) if turns else 0
    # Logarithms of factors: a scale has its axis's and its own, a ridge a common one and its own.
    by_axis = _Ascent(stretch.axes, _RATE, steps)
    by_feature = _Ascent(len(axis), np.where(np.bincount(axis)[axis] > 1, _BIN_RATE, 0), steps)
    by_all, by_target = _Ascent(1, _RATE, steps), _Ascent(len(targets), _RATE, steps)
    for step in range(steps):
        halt.check()
        place, target = turns[step % len(turns)]
        scale = first * np.exp(by_axis.logs[axis] + by_feature.logs)
        ridge = _FIRST_RIDGE * math.exp(by_all.logs[0] + by_target.logs[place])
        block = target.next_block(points, np.exp(by_axis.logs), random)
        own = features[target.rows[block]]
        by_point, by_ridge = target.slopes(block, stretch.points(own, scale), ridge + _LEAST_RIDGE)
        slopes = stretch.by_scale(own, by_point) * scale
        prior_weight = 1 / len(target.rows)  # as the slopes are those of one row
        unlike = by_axis.logs - by_axis.logs.mean()
        by_axis.move(np.bincount(axis, slopes) + prior_weight * _AXIS_PRIOR * unlike)
        by_feature.move(slopes + prior_weight * _BIN_PRIOR * by_feature.logs)
        by_all.move(np.array([by_ridge * ridge]))
        if len(targets) > 1:
            by_target.move(np.where(np.arange(len(targets)) == place, by_ridge * ridge, 0))
    ridges = _FIRST_RIDGE * np.exp(by_all.logs + by_target.logs) + _LEAST_RIDGE
    return first * np.exp(by_axis.logs[axis] + by_feature.logs), np.resize(ridges, ideal.shape[1])


def _first_scales(features: Array, stretch: Stretch, metric: str) -> Floats:
    """Return the starting scales. A binned number is the mean of its scaled value and rank."""
    stds, plain = features.std(axis=0, dtype=float), stretch.plain
    ranks = 1 / (2 * stretch.gain * np.maximum(stds[plain:], 0.1))
    scales = np.repeat(np.append(np.ones(plain), ranks), stretch.lengths)
    scales[np.isin(stretch.axis, stretch.axis[plain:])] /= 2
    reach, power = _FIRST_REACH[metric]
    return np.asarray(scales * reach / max(np.sum(stds[:plain] ** 2), 1) ** power)


class _Ascent:
    """Some logarithms that start at 0, and Adam's averages of their slopes."""

    def __init__(self, size: int, rate: Floats | float, steps: int) -> None:
        self.logs, self._mean, self._square = np.zeros((3, size))
        self._rate, self._steps, self._taken = rate, steps, 0

    def move(self, slopes: Floats) -> None:
        fading = 1 - self._taken / self._steps
        self._taken += 1
        self._mean += (slopes - self._mean) * ((1 - _MOMENTUM) / (1 - _MOMENTUM**self._taken))
        self._square += (slopes**2 - self._square) * ((1 - _MEMORY) / (1 - _MEMORY**self._taken))
        self.logs -= self._rate * fading * self._mean / (np.sqrt(self._square) + 1e-7)


class Evidence:
    """The marginal likelihood of one target, or of all the classes, on blocks of rows."""

    def __init__(self, ideal: Floats, weights: Floats, sets: Ints, metric: str) -> None:
        """Merge copies, which would deny any noise. `sets` gives them the same number."""
        known = np.flatnonzero(~np.isnan(ideal[:, 0]))
        _, first, sets = np.unique(sets[known], return_index=True, return_inverse=True)
        self.rows, self.metric = known[first], metric
        self._weights = np.bincount(sets, weights[known])
        sums = [np.bincount(sets, weights[known] * each) for each in ideal[known].T]
        values = np.column_stack(sums) / self._weights[:, None]
        self.varies = len(values) > 1 and np.ptp(values, axis=0).max() > 1e-9
        if self.varies:
            values -= values.mean(axis=0)
            self._values = (values / np.sqrt(np.mean(values**2))).astype(np.float32)
            self._ranks = _block_ranks(len(values))
            self._solver = Solver(len(self._ranks))
        self._signal, self._blocks = 0.0, list[Ints]()

    def next_block(self, points: Array, stretch: Floats, random: np.random.Generator) -> Ints:
        """Return a block's places among `rows`, the farthest first, with the axes stretched."""
        if not self._blocks:
            stretched = points[self.rows] * stretch.astype(np.float32)
            anchors = stretched[random.integers(len(stretched), size=_SEARCHES)]
            nearest = np.argsort(distances(anchors, stretched, self.metric), axis=1)
            self._blocks = list(nearest[:, self._ranks])
        return self._blocks.pop()

    def slopes(self, block: Ints, points: Array, ridge: float) -> tuple[Array, float]:
        """Return derivatives of a core row's -2 log likelihood, by each point and the ridge."""
        near = distances(points, points, self.metric, decayed=True)
        noise = 1 / self._weights[block]
        covariance = np.add(near, 1, dtype=float)
        inverse = self._solver.inverse_factor(covariance, ridge * noise + _ROUNDING)
        if inverse is None:
            return np.zeros_like(points), 0.0
        # Row i of the inverse factor gives row i's innovation, given the rows before it.
        inverse, rest = inverse.astype(np.float32), int(len(block) * (1 - _CORE))
        innovations = inverse @ self._values[block]
        signal = float(np.mean(innovations[rest:] ** 2)) + 1e-6
        self._signal += (signal - self._signal) * (_FRESHNESS if self._signal else 1)
        innovations /= (self._signal * innovations.shape[1]) ** 0.5
        core, whole = inverse[rest:], innovations.T @ inverse
        given = innovations[:rest].T @ inverse[:rest]
        by_pair = np.vstack([core, given, whole]).T @ np.vstack([core, given, -whole]) / len(core)
        return -2 * pulls(by_pair * near, points, self.metric), float(by_pair.diagonal() @ noise)


def _block_ranks(rows: int) -> Ints:
    """Return the ranks of the neighbours in a row's block: all the nearest, then ever fewer."""
    size = min(_BLOCK, rows)
    near = int(size * _NEIGHBOURS)
    gaps = np.geomspace(near, rows - size + near, size - near).round().astype(int)
    return np.append(np.arange(near), gaps + np.arange(size - near))[::-1]
