"""How far predictions are from the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data.examples import Examples
from ravine.data.moments import Moments

_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False)
class Measures:
    """`error` is the RMS error over all targets, or the share of rows misclassified."""

    rows: int
    error: float
    # For regression, an entry for each target. None where the rows cannot tell.
    rms: tuple[float | None, ...] = ()
    mae: tuple[float | None, ...] = ()
    r2: tuple[float | None, ...] = ()
    # For classes.
    log_loss: float | None = None
    confusion: Ints | None = None  # rows counted by [true class][predicted class]

    def facts(self, names: tuple[str, ...]) -> dict[str, Any]:
        """For JSON. `names` are the targets', or the classes'."""
        facts: dict[str, Any] = {"rows": self.rows, "error": self.error}
        if self.confusion is not None:
            confusion = self.confusion.tolist()
            return facts | {"log_loss": self.log_loss, "classes": names, "confusion": confusion}
        each = zip(names, self.rms, self.mae, self.r2, strict=True)
        targets = {name: {"rms": rms, "mae": mae, "r2": r2} for name, rms, mae, r2 in each}
        return facts | (targets[names[0]] if len(names) == 1 else {}) | {"targets": targets}


@dataclass(frozen=True)
class ErrorSums:
    """The sums behind `Measures`. Those of different rows add with +."""

    truth: Moments
    norms: Floats  # for each target, the root of the summed squared errors, which cannot underflow
    sums: Floats  # for each target, the absolute errors; for classes, the misses and the log loss
    confusion: Ints  # 0 x 0 for regression

    @classmethod
    def of(
        cls, truth: Floats, predicted: Floats, classes: bool, weights: Floats | None
    ) -> "ErrorSums":
        """`predicted` holds targets, or a probability for each class, whose codes `truth` holds.

        A class that the model does not know, coded -1, is always an error.
        """
        weights = np.ones(len(truth)) if weights is None else weights
        if not classes:
            sizes = np.abs(np.nan_to_num(predicted - truth))
            unit = np.where(largest := sizes.max(axis=0, initial=0), largest, 1)
            norms = unit * np.sqrt(weights @ (sizes / unit) ** 2)
            return cls(Moments.of(truth, weights), norms, weights @ sizes, np.zeros((0, 0), int))
        codes, chosen, count = truth[:, 0].astype(int), predicted.argmax(axis=1), predicted.shape[1]
        losses = row_losses(truth, predicted, True)
        sums = np.array([weights @ (codes != chosen), weights @ losses])
        pairs = np.bincount((codes * count + chosen)[codes >= 0], minlength=count**2)
        return cls(Moments.of(truth, weights), np.zeros(0), sums, pairs.reshape(count, count))

    @classmethod
    def at(cls, examples: Examples, rows: Ints, predicted: Floats) -> "ErrorSums":
        """Of predictions for some rows of a fit."""
        truth, weights = examples.observed[rows], examples.weights_at(rows)
        return cls.of(truth, predicted, bool(examples.classes), weights)

    def __add__(self, other: "ErrorSums") -> "ErrorSums":
        return ErrorSums(
            self.truth + other.truth,
            np.hypot(self.norms, other.norms),
            self.sums + other.sums,
            self.confusion + other.confusion,
        )

    @property
    def measures(self) -> Measures:
        truth = self.truth
        if self.confusion.size:
            error, log_loss = (self.sums / truth.weight).tolist()
            return Measures(truth.rows, error, log_loss=log_loss, confusion=self.confusion)
        with np.errstate(divide="ignore", invalid="ignore"):
            roots = self.norms / np.sqrt(truth.weight)
            figures = roots, self.sums / truth.weight, 1 - (roots / truth.spread) ** 2
        known = (tuple(float(x) if np.isfinite(x) else None for x in each) for each in figures)
        rms, mae, r2 = known
        error = float(np.hypot.reduce(self.norms) / np.sqrt(truth.weight.sum()))
        return Measures(truth.rows, error, rms, mae, r2)


def measure(examples: Examples, rows: Ints, predicted: Floats) -> Measures:
    return ErrorSums.at(examples, rows, predicted).measures


def row_losses(truth: Floats, predicted: Floats, classes: bool) -> Floats:
    """Each row's squared error, averaged over the targets, or its log loss."""
    if not classes:
        known = np.maximum((~np.isnan(truth)).sum(axis=1), 1)
        return np.asarray(np.nansum((predicted - truth) ** 2, axis=1) / known)
    codes = truth[:, 0].astype(int)
    given = np.where(codes < 0, 0, predicted[np.arange(len(codes)), codes])
    return np.asarray(-np.log(np.maximum(given, _LEAST_PROBABILITY)))
