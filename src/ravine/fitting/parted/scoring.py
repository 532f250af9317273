"""A model's errors on rows that come a chunk at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.moments import Moments
from ravine.encoding.columns import to_values
from ravine.model.measures import Measures, row_losses
from ravine.model.model import Model


@dataclass(frozen=True)
class Errors:
    """The sums behind `Measures`. Those of different rows add with +."""

    truth: Moments
    sums: Floats  # 2 x targets of squared and absolute errors; for classes, misses and log loss
    confusion: Ints | None

    @classmethod
    def of(
        cls, truth: Floats, predicted: Floats, classes: bool, weights: Floats | None
    ) -> "Errors":
        """The arguments are those of `measure`."""
        weights = np.ones(len(truth)) if weights is None else weights
        if not classes:
            residuals = np.nan_to_num(predicted - truth)
            sums = np.array([weights @ residuals**2, weights @ np.abs(residuals)])
            return cls(Moments.of(truth, weights), sums, None)
        codes, chosen, count = truth[:, 0].astype(int), predicted.argmax(axis=1), predicted.shape[1]
        sums = np.array(
            [[weights @ (codes != chosen)], [weights @ row_losses(truth, predicted, True)]]
        )
        pairs = np.bincount((codes * count + chosen)[codes >= 0], minlength=count**2)
        return cls(Moments.of(truth, weights), sums, pairs.reshape(count, count))

    def __add__(self, other: "Errors") -> "Errors":
        confusion = None if self.confusion is None else np.add(self.confusion, other.confusion)  # type: ignore[arg-type]
        return Errors(self.truth + other.truth, self.sums + other.sums, confusion)

    @property
    def measures(self) -> Measures:
        truth, (squares, absolute) = self.truth, self.sums
        if self.confusion is not None:
            error, log_loss = (self.sums[:, 0] / truth.weight).tolist()
            return Measures(truth.rows, error, log_loss=log_loss, confusion=self.confusion)
        with np.errstate(divide="ignore", invalid="ignore"):
            r2 = np.where(truth.low == truth.high, np.nan, 1 - squares / truth.scatter)
            figures = np.sqrt(squares / truth.weight), absolute / truth.weight, r2
        known = (tuple(float(x) if np.isfinite(x) else None for x in each) for each in figures)
        rms, mae, explained = known
        return Measures(
            truth.rows, float(np.sqrt(squares.sum() / truth.weight.sum())), rms, mae, explained
        )


def errors_on(model: Model, frame: pd.DataFrame) -> Errors:
    """On the rows that have a target."""
    truth = to_values(model.targets, frame)
    labelled = ~np.isnan(truth).all(axis=1)
    predicted = model.predict(model.values(frame)[labelled])
    return Errors.of(truth[labelled], predicted, bool(model.classes), None)
