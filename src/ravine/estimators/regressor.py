"""Predicting numbers."""

from functools import partial
from statistics import fmean
from typing import Any, Self

from sklearn.base import MultiOutputMixin, RegressorMixin

from ravine.arrays import Floats
from ravine.estimators.base import by_partition, flattened
from ravine.estimators.supervised import Supervised
from ravine.model import Model


class Regressor(MultiOutputMixin, RegressorMixin, Supervised):  # type: ignore[misc]
    __doc__ = f"""Predicts one or several numeric targets from a raw table, in the user's own units.

    By default it trains a committee of networks, chosen by their error on held-out rows, and
    `validation_error_` is the RMS error on those rows. {Supervised.__doc__}"""

    _task = "regression"

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for one more epoch, on these rows."""
        return self._fit_batch(X, y, sample_weight)

    @by_partition
    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return the targets, and with `return_std` their uncertainty, apart from the noise."""
        if return_std:
            return tuple(map(flattened, self._by_block(X, _with_std)))
        return flattened(self._by_block(X, Model.predict))

    @by_partition
    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold the truth for about that share of new rows."""
        _, _, lower, upper = self._by_block(X, partial(Model.answers, coverage=coverage))
        return flattened(lower), flattened(upper)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the targets. As in scikit-learn, a constant one scores 1 or 0."""
        measures = self._measure(X, y, sample_weight)
        pairs = zip(measures.r2, measures.rms, strict=True)
        return fmean(rms == 0 if r2 is None else r2 for r2, rms in pairs if rms is not None)


def _with_std(model: Model, values: Floats) -> tuple[Floats, Floats]:
    predicted = model.predict(values)
    return predicted, model.std(values, predicted)
