"""The functions beside the estimators: `load`, `evaluate`, `suggest` and `write_report`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ravine.data import Roles, Source
from ravine.data.collections import computed
from ravine.dynamics.model import DynamicModel
from ravine.errors import InputError
from ravine.estimators.base import Estimator
from ravine.estimators.classifier import Classifier
from ravine.estimators.dynamic import DynamicRegressor
from ravine.estimators.maps import map_estimator
from ravine.estimators.regressor import Regressor
from ravine.estimators.supervised import Supervised, told
from ravine.evaluation.assessment import assessed
from ravine.evaluation.comparison import GUESSING, LINEAR, Comparison, compare
from ravine.files import FilePath, check_outputs
from ravine.fitting.resuming import sole_recipe
from ravine.loading import load_model
from ravine.maps.model import MapModel
from ravine.model import Model
from ravine.questions import designs, experiments
from ravine.questions.request import Request
from ravine.report.page import Origin
from ravine.workflows.opening import with_defaults


def load(path: FilePath) -> Estimator:
    """Open a file from `save` or from the command line. No code in the file is ever run."""
    model = load_model(path)
    if isinstance(model, DynamicModel):
        return DynamicRegressor()._adopt(model)
    if isinstance(model, MapModel):
        return map_estimator(model)
    return (Classifier if model.classes else Regressor)(**_parameters(model))._adopt(model)


def _parameters(model: Model) -> dict[str, Any]:
    """Those that made the model, as far as it shows them."""
    if model.summary is None:
        return {}
    parameters: dict[str, Any] = {"random_state": model.summary.split.seed}
    if recipe := sole_recipe(model):
        parameters |= {"trainer": recipe.trainer.name, "hidden_layer_sizes": recipe.hidden}
    if weights := model.summary.split.class_weights:
        parameters["class_weight"] = weights
    if model.directions:
        parameters["monotonic_cst"] = model.schema.named_directions
    if (decision := model.decision) and (model.directions or not decision.is_default):
        parameters |= {"threshold": decision.threshold, "cost": decision.cost}
        parameters["positive"] = model.labels.tolist()[decision.positive]
    return parameters


def evaluate(
    estimators: Supervised | Mapping[str, Supervised],
    X: Any,
    y: Any,
    *,
    splits: int = 5,
    sample_weight: Any = None,
    groups: Any = None,
    order: Any = None,
    independent: bool = False,
    n_jobs: int | None = None,
) -> Comparison:
    """Repeat the whole fit of an estimator, or of several by name, beside two baselines.

    The splits keep `groups` together, or go forward in `order`. So they do by subjects or times
    that the table shows, unless it is declared `independent`. Otherwise they are stratified.
    They run through joblib, so `joblib.parallel_config` can send them to processes or to a cluster.
    """
    named = estimators if isinstance(estimators, Mapping) else {"": estimators}
    if not named or not all(isinstance(each, Supervised) for each in named.values()):
        raise InputError("evaluate takes a Regressor or a Classifier, or a dict of them by name.")
    if len({each._task for each in named.values()}) > 1 or named.keys() & {LINEAR, GUESSING}:
        raise InputError(f"They must share a task, and not be called {LINEAR!r} or {GUESSING!r}.")
    settings = {name: each._settings() for name, each in named.items()}
    given = map(computed, (X, y, sample_weight, groups, order))
    source = Source.of(next(iter(named.values()))._joined(None, *given))
    contenders = {name or each.trainer: each for name, each in settings.items()}
    roles = with_defaults(Roles.of_joined(source.names, independent), source)
    return compare(source, roles, contenders, splits, n_jobs)


def design(
    ranges: dict[Any, Any],
    count: int | None = None,
    *,
    constraints: Sequence[str] | str | None = None,
    results: Sequence[str] | str | None = None,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Return a first set of runs in a random order, with an empty column for each of `results`.

    In `ranges`, a tuple holds the ends of a range and a list holds levels.
    """
    seed = Regressor(random_state=random_state)._seed()
    return told(designs.design(ranges, constraints, count, results, seed))


def suggest(
    X: Any,
    y: Any,
    count: int = 5,
    *,
    maximize: Any = False,
    minimize: Any = False,
    fixed: dict[Any, Any] | None = None,
    ranges: dict[Any, Any] | None = None,
    constraints: Sequence[str] | str | None = None,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Return the runs to make next, from at least five, with what each is expected to give.

    `maximize` and `minimize` name columns of y or formulas of X; True serves for one response.
    With neither, the runs explore. `fixed`, `ranges` and `constraints` are as for `optimize`, and
    a range may reach beyond the runs. A row with no result is under way, and "failed" is avoided.
    """
    reader = Regressor(random_state=random_state)
    table = reader._labelled(X, y, None)
    request = Request(maximize, minimize, None, fixed, ranges, constraints)
    return told(experiments.suggest(table.inputs, table.targets, request, count, reader._seed()))


def write_report(
    subject: Estimator | Comparison,
    path: FilePath,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    rows: bool = False,
) -> None:
    """Write the report page of a fitted estimator or the result of `evaluate`.

    A regressor or classifier needs X and y. The table that it was fitted on gives its held-out
    predictions, and any other table is predicted afresh. The page holds no cell that it does not
    show, unless `rows`: then it has up to 400 rows and the worst in full, and says so at its top.
    """
    from ravine.workflows import reporting  # only a report needs Matplotlib

    if not isinstance(subject, Estimator | Comparison):
        raise InputError("A report is of a fitted estimator, or of the result of evaluate.")
    if not isinstance(subject, Supervised | DynamicRegressor) and not (X is None and y is None):
        raise InputError("Only the report of a Regressor or a Classifier takes X and y.")
    check_outputs([path])
    if isinstance(subject, Comparison):
        return reporting.write_report(subject, path, Origin())
    shown = subject.model_  # which refuses an estimator that is not fitted
    shown = assessed(subject, X, y, sample_weight) if isinstance(subject, Supervised) else shown
    shown = subject._shown(X, y) if isinstance(subject, DynamicRegressor) else shown
    command = f"ravine.{' '.join(repr(subject).split())}"
    return reporting.write_report(shown, path, Origin(command=command, rows=rows))
