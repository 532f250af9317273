"""The two suites of tables, their fixed splits, and the published figures."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

RMS, MISCLASSIFIED, LOG_LOSS = "RMS error", "share misclassified", "log loss"
KINDS = "numeric regression", "numeric classes", "mixed regression", "mixed classes"


class Case(NamedTuple):
    data: Path
    name: str
    wide: bool
    measure: str
    splits: int  # on which the peers run
    apart: bool  # from the tables that the defaults were tuned on

    @property
    def classes(self):
        return self.measure != RMS


# The measure, and the number of splits.
_CLASSIC = {
    "yacht": (RMS, 5),
    "energy": (RMS, 5),
    "concrete": (RMS, 5),
    "wine-quality-red": (RMS, 5),
    "kin8nm": (RMS, 2),
    "power-plant": (RMS, 2),
    "naval": (RMS, 2),
    "airfoil": (RMS, 5),
    "california-housing": (RMS, 2),
    "protein": (RMS, 2),
    "vehicle": (MISCLASSIFIED, 5),
    "segment": (MISCLASSIFIED, 5),
    "phoneme": (MISCLASSIFIED, 5),
    "spambase": (MISCLASSIFIED, 5),
    "satimage": (MISCLASSIFIED, 1),
    "pendigits": (MISCLASSIFIED, 1),
    "letter": (MISCLASSIFIED, 1),
    "adult": (MISCLASSIFIED, 1),
}

# Yarin Gal's grid-searched dropout networks (yaringal/DropoutUncertaintyExps), on all splits.
PUBLISHED = {
    "yacht": 0.67,
    "energy": 0.54,
    "concrete": 4.82,
    "wine-quality-red": 0.62,
    "kin8nm": 0.08,
    "power-plant": 4.01,
    "naval": 0.0007,
    "protein": 4.27,
}


def cases(data):
    """The wide suite, then the classic one. In each, every third table by name is set apart."""
    wide = {
        name: (RMS if about["task"] == "regression" else LOG_LOSS, len(test_rows(data, name)))
        for name, about in json.loads((data / "suite.json").read_text()).items()
    }
    return [
        Case(data, name, suite is wide, *suite[name], apart=place % 3 == 2)
        for suite in (wide, _CLASSIC)
        for place, name in enumerate(sorted(suite))
    ]


def test_rows(data, name):
    return json.loads((data / "splits" / f"{name}.json").read_text())


def read(case):
    return pd.read_csv(case.data / "tables" / f"{case.name}.csv")


@cache
def kind(case):
    """Return one of `KINDS`. A table is mixed if any input is text, which slows CatBoost down."""
    has_text = not read(case).iloc[:, :-1].select_dtypes(exclude="number").empty
    return KINDS[2 * has_text + case.classes]


def split(case, number):
    """Training inputs and target, then test inputs and target. The target is the last column."""
    table = read(case)
    tested = np.isin(np.arange(len(table)), test_rows(case.data, case.name)[number])
    train, test = table[~tested], table[tested]
    return train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:, :-1], test.iloc[:, -1].to_numpy()


def error(case, model, inputs, truth):
    """The case's measure, for a fitted estimator with scikit-learn's methods."""
    if case.measure == LOG_LOSS:
        is_true = truth[:, None] == np.asarray(model.classes_)
        chances = (model.predict_proba(inputs) * is_true).sum(axis=1)
        return float(-np.log(chances.clip(1e-15)).mean())
    predicted = np.ravel(model.predict(inputs))
    if case.measure == MISCLASSIFIED:
        return float(np.mean(truth != predicted))
    return float(np.sqrt(np.mean((truth - predicted) ** 2)))
