"""How fits, predictions and maps speed up with threads: python -m benchmarks.threads"""

import argparse
import os
from functools import partial
from statistics import median

import numpy as np

import ravine
from benchmarks.harness import free_blas, print_table, seconds
from ravine.trainers import Rprop


def table(rows):
    """Friedman's function of five inputs, among twenty, with noise."""
    random = np.random.default_rng(0)
    X = random.random((rows, 20))
    a, b, c, d, e = X.T[:5]
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return X, y + random.normal(size=rows)


def fit(rows, threads):
    return ravine.Regressor(n_jobs=threads).fit(X[:rows], y[:rows])


def predict(model, threads):
    model.set_params(n_jobs=threads).predict(X)


def train(threads):
    ravine.train(ravine.Network((20, 64, 64, 1)), X, y, Rprop(), epochs=10, threads=threads)


def make_map(threads):
    ravine.SelfOrganizingMap((30, 30), n_jobs=threads).fit(X)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", help="not used: the data are made up")
parser.add_argument("--peers", help="not used: there is no peer")
parser.parse_args()
free_blas()
X, y = table(500_000)
jobs = {
    "A default fit of 2,000 rows": partial(fit, 2000),
    "A default fit of 20,000 rows": partial(fit, 20_000),
    "Predicting 500,000 rows": partial(predict, fit(20_000, None)),
    "Ten Rprop epochs on those": train,
    "A 30x30 map of those": make_map,
}
counts = [count for count in (1, 2, 4, 8, 16) if count <= len(os.sched_getaffinity(0))]
lines = []
for name, job in jobs.items():
    job(counts[-1])  # to load the kernels
    one, *others = (median(seconds(job, count) for _ in range(3)) for count in counts)
    lines.append([name, one, *(one / each for each in others)])
heads = ["Work", "Seconds on one", *(f"On {count}" for count in counts[1:])]
print_table("Speed-up with threads, by the wall clock, as medians of three", heads, lines)
