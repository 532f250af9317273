"""Predicting numbers."""

from statistics import fmean
from typing import Any, Self

from sklearn.base import RegressorMixin

from ravine.arrays import Floats
from ravine.estimators.parted import by_partition
from ravine.estimators.supervised import Supervised


class Regressor(RegressorMixin, Supervised):  # type: ignore[misc]
    """Predicts one or several numeric targets from a raw table, in the user's own units.

    By default it trains a committee of networks, chosen by their error on held-out rows, and
    `validation_error_` is the RMS error on those rows. docs/python.md lists the parameters.
    """

    _task = "regression"

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for one more epoch, on these rows."""
        return self._fit_batch(X, y, sample_weight)

    @by_partition
    def predict(self, X: Any, return_std: bool = False) -> Any:
        """With `return_std`, also how unsure the model itself is, apart from the noise."""
        values = self._values(X)
        predicted = self.model_.predict(values)
        if return_std:
            return _flat(predicted), _flat(self.model_.std(values, predicted))
        return _flat(predicted)

    @by_partition
    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold the truth for about that share of new rows."""
        values = self._values(X)
        lower, upper = self.model_.interval(values, self.model_.predict(values), coverage)
        return _flat(lower), _flat(upper)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the targets. As in scikit-learn, a constant one scores 1 or 0."""
        measures = self._measure(X, y, sample_weight)
        pairs = zip(measures.r2, measures.rms, strict=True)
        return fmean(rms == 0 if r2 is None else r2 for r2, rms in pairs if rms is not None)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _flat(predicted: Floats) -> Floats:
    return predicted[:, 0] if predicted.shape[1] == 1 else predicted
