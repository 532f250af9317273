"""What known directions cost: ravine with and without them, and CatBoost with the same ones."""

import argparse
import json
import logging
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

import ravine
from benchmarks.harness import Peer, free_blas, print_table

TRAINING_ROWS, TEST_ROWS = 600, 5000  # of a made-up table


def public(name, data, split):
    """A table's inputs and target, and the test rows of one of its fixed splits."""
    x = pd.read_csv(data / "tables" / f"{name}.csv")
    y = x.pop(x.columns[-1])
    test = json.loads((data / "splits" / f"{name}.json").read_text())[split]
    return x, y == "bad" if name == "credit-g" else y, x.index.isin(test)


def made_up(truth, noise, _, split):
    """Without `noise`, the truth gives the log odds of a class."""
    random = np.random.default_rng(split)
    x = pd.DataFrame(random.uniform(size=(TRAINING_ROWS + TEST_ROWS, 5)), columns=list("abcde"))
    y = truth(x) + (random.normal(0, noise, len(x)) if noise else random.logistic(size=len(x)))
    return x, y if noise else y > 0, x.index >= TRAINING_ROWS


def smooth(x):
    return np.sqrt(x.a) * (1.2 + np.sin(6 * x.c)) + np.exp(-3 * x.b) * (1 + x.d)


def stepped(x):
    return (x.a > 0.3) + (x.a > 0.7) * x.c - np.minimum(x.b, 0.5) * 2 + np.abs(x.d - 0.5)


def risk(x):
    return 4 * x.a**2 - 3 * np.sqrt(x.b) * (1 + x.c) + np.sin(6 * x.d)


# The number of splits, and the directions.
CASES = {
    "concrete": (5, {"cement": 1}),
    "yacht": (5, {"froude_number": 1}),
    "energy": (3, {"glazing_area": 1}),
    "power-plant": (1, {"ambient_temp": -1}),
    "insurance": (2, {"age": 1, "bmi": 1}),
    "toyota-corolla": (2, {"Age": -1, "KM": -1}),
    "credit-g": (2, {"duration": 1}),
    "smooth": (2, {"a": 1, "b": -1}),
    "stepped": (2, {"a": 1, "b": -1}),
    "risk": (2, {"a": 1, "b": -1}),
}
MADE_UP = {"smooth": (smooth, 0.1), "stepped": (stepped, 0.2), "risk": (risk, None)}


def predictions(x, y, new, directions, classes):
    if classes:
        model = ravine.Classifier(positive=True, monotonic_cst=directions, n_jobs=1)
        return model.fit(x, y).predict_proba(new)[:, 1]
    return ravine.Regressor(monotonic_cst=directions, n_jobs=1).fit(x, y).predict(new)


def mean_error(predict, directions, name, data):
    rows = partial(made_up, *MADE_UP[name]) if name in MADE_UP else partial(public, name)
    errors = []
    for x, y, test in (rows(data, split) for split in range(CASES[name][0])):
        classes = y.dtype == bool
        found = predict(x[~test], y[~test], x[test], directions, classes)
        errors.append((log_loss if classes else root_mean_squared_error)(y[test], found))
    return fmean(errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    parser.add_argument("--peers", help="a Python that has CatBoost")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    arguments, rows = parser.parse_args(), []
    free_blas()
    logging.disable(logging.WARNING)
    peer = Peer(arguments.peers, "benchmarks.directions_peers")
    for name in arguments.only:
        error, directions = partial(mean_error, name=name, data=arguments.data), CASES[name][1]
        free, own = error(predictions, None), error(predictions, directions)
        other = error(partial(peer, "predictions"), directions) if peer else np.nan
        rows.append([name, *(f"{x:.4g}" for x in (free, own, other)), own / free, own / other])
    rows.append(["Median", "", "", "", *(median(row[n] for row in rows) for n in (4, 5))])
    print_table(
        f"Test error with known directions, beside {peer.version or peer.absence}",
        ["Table", "Free", "With directions", "CatBoost", "Against free", "Against CatBoost"],
        [[*row[:4], *(f"{ratio - 1:+.1%}" for ratio in row[4:])] for row in rows],
    )


if __name__ == "__main__":
    main()
