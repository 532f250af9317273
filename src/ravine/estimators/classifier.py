"""Predicting classes."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.exceptions import DataConversionWarning

from ravine.arrays import Array, Floats
from ravine.errors import InputError
from ravine.estimators.base import as_tuple, by_partition
from ravine.estimators.supervised import Supervised
from ravine.fitting.settings import Settings
from ravine.model import Model
from ravine.tables import cell_text


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, Supervised):  # type: ignore[misc]
    __doc__ = f"""Predicts a class from a raw table, with calibrated probabilities.

    By default it trains a committee of networks, chosen by their error on held-out rows, and
    `validation_error_` is the share of those rows misclassified. {Supervised.__doc__}
    class_weight: "balanced", or a weight by label, which multiplies that class's odds.
    positive: of two classes, the one to find. By default 1, true or yes, or else the rarer.
    threshold: the probability above which it is chosen. Or give cost: (a miss, a false alarm)."""

    class_weight: dict[Any, float] | str | None = None
    positive: Any = None
    threshold: float | None = None
    cost: tuple[float, float] | None = None
    _task = "classification"

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Train for one more epoch, on these rows. The first call declares all the classes."""
        if classes is None and not hasattr(self, "model_"):
            raise InputError("The first call of partial_fit needs classes: all that may come.")
        if classes is not None and hasattr(self, "model_") and set(classes) != set(self.classes_):
            raise InputError(f"The classes cannot change from {self.classes_.tolist()}.")
        return self._fit_batch(X, y, sample_weight, None if classes is None else pd.Series(classes))

    @by_partition
    def predict(self, X: Any) -> Array:
        """Return each row's class."""
        chosen = self._by_block(X, lambda model, values: model.choose(model.predict(values)))
        return np.asarray(self.classes_[chosen])

    @by_partition
    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities as rows x classes, in the order of `classes_`."""
        return self._by_block(X, Model.predict)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose class is right."""
        return 1 - self._measure(X, y, sample_weight).error

    def _adopt(self, model: Model) -> Self:
        self.classes_ = model.labels
        decision = model.decision
        self.positive_ = decision and self.classes_[decision.positive]
        self.threshold_ = decision and decision.effective_threshold
        return super()._adopt(model)

    def _settings(self) -> Settings:
        weights = self.class_weight
        if isinstance(weights, dict):
            weights = {cell_text(label): each for label, each in weights.items()}
        return replace(
            super()._settings(),
            class_weights=weights,
            positive=None if self.positive is None else cell_text(self.positive),
            threshold=self.threshold,
            cost=as_tuple(self.cost),
        )

    def _targets(self, y: Any) -> pd.DataFrame:
        targets = super()._targets(y)
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        labels = targets.iloc[:, 0].dropna()
        if labels.dtype.kind == "f" and labels.nunique() > 2 and (labels % 1 > 0).any():
            raise InputError("Unknown label type: y is continuous. For numbers, use Regressor.")
        return targets
