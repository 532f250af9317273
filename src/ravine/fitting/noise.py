"""Learning how large the errors are from place to place, for the intervals."""

from dataclasses import replace

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data.dataset import Dataset
from ravine.data.examples import Examples, thinned
from ravine.data.split import SplitPlan, make_folds
from ravine.encoding.preparation import FeatureOptions
from ravine.fitting.trial import TrainingTask, run_trial
from ravine.model.intervals import Intervals, Scores
from ravine.model.member import Member
from ravine.model.recipe import Recipe
from ravine.trainers import Bayesian

_RECIPE = Recipe((5,), "tanh", Bayesian(penalty=1.0), 40, FeatureOptions("all", keep=16))
_FOLDS, _FEWEST_ROWS, _MOST_ROWS, _MOST_TARGETS, _MOST_SCORES = 3, 60, 10_000, 8, 2000


def learn_intervals(
    examples: Examples, rows: Ints, predicted: Floats, seed: int, local: bool
) -> Intervals:
    """From held-out predictions. Unless `local`, the width is the same everywhere."""
    some = thinned(np.arange(len(rows)), _MOST_ROWS)
    rows, predicted = rows[some], predicted[some]
    errors = np.abs(predicted - examples.truth[rows])
    noise, logs = list[Member](), np.zeros_like(errors)
    enough = (errors > 0).sum(axis=0).min() >= _FEWEST_ROWS
    if local and enough and errors.shape[1] <= _MOST_TARGETS:
        # The floor keeps a lucky hit from counting as a place with no noise at all.
        sizes = np.log(errors + 0.05 * np.nanmean(errors, axis=0))
        columns = examples.schema.columns + examples.schema.targets
        values = np.hstack([examples.values[rows], predicted])
        spread = Examples(replace(examples.schema, columns=columns), values, sizes, sizes, rows)
        # A row's error is set against a network that never saw it.
        for number, fold in enumerate(make_folds(spread, SplitPlan(seed, _FOLDS)), 1):
            trial = run_trial(
                Dataset(spread), TrainingTask(0, _RECIPE, number, fold, seed + number)
            )
            logs[fold.held] = trial.scores
            noise.append(replace(trial.member, share=1 / _FOLDS, recipe=None, fold=None, state={}))
    bounds = np.quantile(logs, [0.01, 1], axis=0)
    ratios = errors / np.exp(logs.clip(*bounds))
    return Intervals(tuple(noise), bounds, tuple(_scores(each) for each in ratios.T))


def _scores(ratios: Floats) -> Scores:
    """The k-th smallest of n covers a new row with a chance of k / (n + 1)."""
    ordered = np.sort(ratios[~np.isnan(ratios)])
    ranks = thinned(np.arange(len(ordered))[::-1], _MOST_SCORES)[::-1]
    return Scores(ordered[ranks], (ranks + 1) / (len(ordered) + 1))
