"""The output layer: activations, the loss, its slope and its curvature."""

import math

import numpy as np

from ravine.codes import CROSS_ENTROPY, HUBER, LOGISTIC, RELU, SOFTMAX, STEP, TANH
from ravine.kernels import vectors
from ravine.kernels.activations import exp
from ravine.kernels.compiler import inlined, inner
from ravine.kernels.vectors import Ptr, Record, lanes, load, splat, store, total, where_less

Totals = tuple[float, float, float]  # loss, squared error, number of residuals; all weighted


@inlined
def _slope(output: int, y: float) -> float:
    if output == LOGISTIC:
        return y * (1.0 - y)
    if output == TANH:
        return 1.0 - y * y
    return 0.0 if output == RELU and y <= 0.0 else 1.0


@inlined
def score_linear(plan: Record, y: Ptr, delta: Ptr, ideal: Ptr, shares: Ptr, count: int) -> Totals:
    """Fill in the deltas of `count` linear outputs, whatever their rows, a vector at a time."""
    store(ideal + count, math.nan)  # the lanes beyond the end pass for gaps
    loss = squares = residuals = splat(y, 0.0)
    limit = splat(y, plan.huber if plan.loss == HUBER else math.inf)
    for i in range(0, count, lanes(y)):
        size = vectors.absolute(load(ideal + i))
        share = where_less(size, math.inf, load(shares + i), 0.0)
        error = where_less(size, math.inf, load(ideal + i) - load(y + i), 0.0)
        pull = where_less(limit, error, limit, where_less(error, 0.0 - limit, 0.0 - limit, error))
        store(delta + i, share * pull)
        loss += share * pull * (error - 0.5 * pull)
        squares += share * error * error
        residuals += share
    return np.float64(total(loss)), np.float64(total(squares)), np.float64(total(residuals))


@inlined
def score(plan: Record, y: Ptr, delta: Ptr, ideal: Ptr, units: int, weight: float) -> Totals:
    """Turn one row's weighted sums `y` into outputs, and fill in their deltas."""
    row = plan, y, delta, ideal, units, weight
    totals: Totals = _score_classes(*row) if plan.output == SOFTMAX else _score_units(*row)
    return totals


@inner
def _score_units(plan: Record, y: Ptr, delta: Ptr, ideal: Ptr, units: int, weight: float) -> Totals:
    loss = squares = count = 0.0
    for k in range(units):
        z = value = y[k] + 0.0
        small = 0.0
        if plan.output == LOGISTIC:
            small = math.exp(-abs(z))
            value = (1.0 if z >= 0 else small) / (1.0 + small)
        elif plan.output == TANH:
            value = math.tanh(z)
        elif plan.output == RELU and z < 0:
            value = 0.0
        elif plan.output == STEP:
            value = 1.0 if z > 0 else 0.0
        y[k], delta[k] = value, 0.0
        if ideal[k] != ideal[k]:  # a gap drops this residual alone
            continue
        error = ideal[k] - value
        squares += error * error
        count += 1.0
        if plan.loss == CROSS_ENTROPY:
            loss += math.log1p(small) + max(z, 0.0) - ideal[k] * z
            delta[k] = weight * error
        else:
            pull = error
            if plan.loss == HUBER and abs(error) > plan.huber:
                pull = math.copysign(plan.huber, error)
            loss += pull * (error - 0.5 * pull)
            delta[k] = weight * pull * _slope(plan.output, value)
    return weight * loss, weight * squares, weight * count


@inner
def _score_classes(
    plan: Record, y: Ptr, delta: Ptr, ideal: Ptr, units: int, weight: float
) -> Totals:
    largest = y[0]
    for k in range(1, units):
        largest = max(largest, y[k])
    loss = mass = norm = squares = along = 0.0
    for k in range(units):
        loss += ideal[k] * (largest - y[k])
        mass += ideal[k]
    if vectors.is_single(y):  # by way of the deltas, where running into the next row does no harm
        for k in range(0, units, lanes(y)):
            store(delta + k, exp(load(y + k) - largest))
    else:
        for k in range(units):
            delta[k] = math.exp(y[k] - largest)
    for k in range(units):
        norm += delta[k]
    for k in range(units):
        y[k] = delta[k] * (1.0 / norm)
        error = ideal[k] - y[k]
        squares += error * error
        along += error * y[k]
        delta[k] = weight * (ideal[k] - mass * y[k])
    if plan.loss == CROSS_ENTROPY:
        return weight * (loss + mass * math.log(norm)), weight * squares, weight * units
    for k in range(units):
        delta[k] = weight * y[k] * (ideal[k] - y[k] - along)
    return 0.5 * weight * squares, weight * squares, weight * units


@inlined
def seed(plan: Record, y: Ptr, delta: Ptr, ideal: Ptr, units: int, k: int, weight: float) -> None:
    """Set the deltas to the k-th of the vectors s whose Σ s sᵀ is the loss's curvature."""
    if plan.output == SOFTMAX:
        # diag(p) - p pᵀ = Σ p[k] (e[k] - p)(e[k] - p)ᵀ
        scale = math.sqrt(weight * y[k] * (1.0 if plan.loss == CROSS_ENTROPY else y[k]))
        for j in range(units):
            delta[j] = -scale * y[j]
        delta[k] += scale
        return
    for j in range(units):
        delta[j] = 0.0
    if ideal[k] == ideal[k]:
        slope, error = _slope(plan.output, y[k]), abs(ideal[k] - y[k])
        if plan.loss == HUBER and error > plan.huber:
            weight *= plan.huber / error
        delta[k] = math.sqrt(weight * slope * (1.0 if plan.loss == CROSS_ENTROPY else slope))
