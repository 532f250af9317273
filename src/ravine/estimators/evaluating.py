"""Comparing estimators on the same splits."""

from collections.abc import Mapping
from typing import Any

from ravine.data.collections import is_dask
from ravine.data.roles import Roles
from ravine.data.source import Source
from ravine.errors import InputError
from ravine.estimators.supervised import Supervised
from ravine.evaluation.comparison import GUESSING, LINEAR, Comparison, compare


def evaluate(
    estimators: Supervised | Mapping[str, Supervised],
    X: Any,
    y: Any,
    *,
    splits: int = 5,
    sample_weight: Any = None,
    groups: Any = None,
    order: Any = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Repeat the whole fit of an estimator, or of several by name, beside two baselines.

    The splits are stratified, or keep `groups` together, or go forward in `order`. They run
    through joblib, so `joblib.parallel_config` can send them to processes or to a cluster.
    """
    named = estimators if isinstance(estimators, Mapping) else {"": estimators}
    if not named or not all(isinstance(each, Supervised) for each in named.values()):
        raise InputError("evaluate takes a Regressor or a Classifier, or a dict of them by name.")
    if len({each._task for each in named.values()}) > 1 or named.keys() & {LINEAR, GUESSING}:
        raise InputError(f"They must share a task, and not be called {LINEAR!r} or {GUESSING!r}.")
    settings = {name: each._settings() for name, each in named.items()}
    given = (
        each.compute() if is_dask(each) else each for each in (X, y, sample_weight, groups, order)
    )
    source = Source.of(next(iter(named.values()))._joined(None, *given))
    contenders = {name or each.trainer: each for name, each in settings.items()}
    return compare(source, Roles.of_joined(source.names), contenders, splits, n_jobs)
