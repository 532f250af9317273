"""Learning how large the errors are from place to place, for the intervals."""

from dataclasses import replace

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data import Examples, Moments, Split, make_folds, thinned
from ravine.encoding import Decoder, FeatureOptions
from ravine.fitting.runner import cross_validate
from ravine.halt import Halt, Watch
from ravine.model import Member, Recipe
from ravine.model.intervals import ErrorQuantiles, Intervals
from ravine.trainers import Bayesian

_NOISE_RECIPE = Recipe((5,), "tanh", Bayesian(penalty=1.0), 40, FeatureOptions("all", keep=16))
_NOISE_FOLDS = 3
_FEWEST_ROWS, _MOST_TARGETS = 60, 8  # for which noise networks are trained
_MOST_ROWS, _MOST_QUANTILES = 10_000, 2000
_NOISE_RANGE = 0.01, 1  # the quantiles of the held-out rows' noise, within which a new row's stays
_FEWEST_AT_CAP, _SHARE_AT_CAP = 5, 0.01  # rows at one extreme value, for it to be a cap
_NEAR_WHOLE = 0.9  # of 1 or 100, which a share's largest value has to reach


def learn_intervals(
    examples: Examples, rows: Ints, predicted: Floats, limits: Floats, seed: int, halt: Halt
) -> Intervals:
    """Return the intervals that the predictions for held-out `rows` support.

    After a `halt`, their width is the same everywhere.
    """
    some = thinned(np.arange(len(rows)), _MOST_ROWS)
    held, predicted = examples.take(rows[some]), predicted[some]
    networks, log_noise = list[Member](), np.zeros_like(predicted)
    if not halt and _shows_local_noise(held, predicted):
        networks, log_noise = _learn_noise(held, predicted, seed, halt)
    noise_range = np.quantile(log_noise, _NOISE_RANGE, axis=0)
    ratios = (held.observed - predicted) / np.exp(log_noise.clip(*noise_range))
    if examples.order is not None:  # a few stretches that erred one way say little of the next
        alternating_signs = np.resize([1, -1], (len(ratios), 1))
        ratios = np.sort(np.abs(ratios), axis=0) * alternating_signs
    return Intervals(tuple(networks), noise_range, tuple(map(_quantiles, ratios.T)), limits)


def _shows_local_noise(held: Examples, predicted: Floats) -> bool:
    """Return whether there are enough independent errors to tell where the noise lies."""
    if held.order is not None or predicted.shape[1] > _MOST_TARGETS:
        return False
    if held.groups is not None and len(np.unique(held.groups)) < _FEWEST_ROWS:
        return False
    errors_of_each_target = (np.abs(held.truth - predicted) > 0).sum(axis=0)
    return bool(errors_of_each_target.min() >= _FEWEST_ROWS)


def _learn_noise(
    held: Examples, predicted: Floats, seed: int, halt: Halt
) -> tuple[list[Member], Floats]:
    """Return networks for the logarithm of the noise, and their held-out values for these rows."""
    errors = np.abs(held.truth - predicted)
    # The floor keeps a lucky hit from counting as a place with no noise at all.
    log_errors = np.log(errors + 0.05 * np.nanmean(errors, axis=0))
    # The networks see the predictions as further inputs.
    schema = replace(held.schema, columns=held.schema.columns + held.schema.targets, directions=())
    values = np.hstack([held.values, predicted])
    examples = Examples(schema, values, log_errors, log_errors, held.own_rows, groups=held.groups)
    folds = make_folds(examples, Split(seed, _NOISE_FOLDS))
    trials = cross_validate(examples, [_NOISE_RECIPE], folds, seed + 1, Watch(halt))
    log_noise = np.zeros_like(errors)
    if len(trials) < len(folds):
        return [], log_noise
    for trial in trials:
        log_noise[trial.task.fold.held] = trial.scores

    # On few rows the networks follow chance too, so they count only as far as these bear them out.
    bounded = log_noise.clip(*np.quantile(log_noise, _NOISE_RANGE, axis=0))
    slopes = [_slope(x, y) for x, y in zip(bounded.T, log_errors.T, strict=True)]
    shrinkage = np.clip(slopes, 0, 1)
    networks = [_shrunk(trial.member, shrinkage) for trial in trials] if shrinkage.any() else []
    return networks, shrinkage * log_noise


def _slope(x: Floats, y: Floats) -> float:
    """Return the slope of the least-squares line through the points where y is known."""
    x, y = x[~np.isnan(y)], y[~np.isnan(y)]
    x = x - x.mean()
    return float(x @ (y - y.mean()) / (x @ x or 1))


def _shrunk(member: Member, factors: Floats) -> Member:
    """Return a fold's noise network with its outputs scaled, and without its training record."""
    assert member.decoder is not None
    decoder = Decoder.linear(factors * member.decoder.centre, factors * member.decoder.spread)
    share = 1 / _NOISE_FOLDS
    return replace(member, decoder=decoder, share=share, recipe=None, fold=None, state={})


def _quantiles(ratios: Floats) -> ErrorQuantiles:
    """Return ever wider ranges of the ratios, and the coverage of each.

    A new row is as likely to fall in any of the n + 1 spaces that n rows leave.
    So the ranges take in one space after another, at each end in turn, and all hold the prediction.
    """
    ordered = np.sort(ratios[~np.isnan(ratios)])
    count = len(ordered)
    spaces = thinned(np.arange(count, 0, -1), _MOST_QUANTILES)[::-1]
    # The widest needs all the rows, and so mirrors the largest error.
    largest = np.abs(ordered).max(initial=0)
    first = np.maximum(count - 1 - spaces, 0) // 2
    lower = np.where(spaces == count, -largest, ordered[first].clip(max=0))
    upper = np.append(ordered, largest)[first + spaces].clip(min=0)
    return ErrorQuantiles(lower, upper, spaces / (count + 1))


def learn_limits(examples: Examples, rows: Ints, predicted: Floats) -> Floats:
    """Return 2 x targets of floors and ceilings, given the predictions for held-out `rows`."""
    errors = Moments.of(predicted - examples.truth[rows])
    highest = predicted.max(axis=0) + 2 * errors.std
    pairs = zip(examples.truth.T, highest, strict=True)
    return np.column_stack([limits_of(cells[~np.isnan(cells)], top) for cells, top in pairs])


def limits_of(cells: Floats, highest: float) -> tuple[float, float]:
    """Return the floor and the ceiling that a target plainly has, or ±infinity."""
    if len(np.unique(cells)) < 2:
        return -np.inf, np.inf
    floor = 0.0 - _ceiling(-cells)  # never -0
    ceiling = _ceiling(cells)
    # A percentage or a share. If not even the highest interval comes to it, it is only where the
    # rows stopped.
    for whole in 100, 1:
        if cells.min() >= 0 and _NEAR_WHOLE * whole <= cells.max() <= whole <= highest:
            ceiling = min(ceiling, whole)
    return floor, ceiling


def _ceiling(cells: Floats) -> float:
    """Return a cap at which many rows pile up; or 0, if the rows come near it and none passes."""
    levels, counts = np.unique(cells, return_counts=True)
    pile = max(_FEWEST_AT_CAP, _SHARE_AT_CAP * len(cells), 3 * counts[-2])
    if counts[-1] >= pile:
        return float(levels[-1])
    return 0.0 if 0 <= -levels[-1] <= np.ptp(levels) else np.inf
