"""Figures that need no peer: two threads against one, memory, time limits and NIST's tables."""

import json
import math
import time
import tracemalloc

import numpy as np

import ravine
from benchmarks.harness import print_table, seconds, spread, standardised_training_rows
from benchmarks.speed import epochs, goals
from ravine.trainers import LevenbergMarquardt, Rprop


def threads(data):
    rows, sizes, count = epochs.SHAPES[-1]
    random, (hidden, goal) = epochs.random_rows(rows, sizes), goals.TABLES["naval"]
    naval, wall = standardised_training_rows(data, "naval"), time.perf_counter
    jobs = {
        "Rprop epoch, 65,536 rows, 32-64-64-1": lambda n: epochs.epoch(
            Rprop(), sizes, *random, count, n, wall
        ),
        "Levenberg-Marquardt to the goal on naval": lambda n: min(
            goals.to_goal(hidden, *naval, goal, 0, n, clock=wall) for _ in range(3)
        ),
        "The same without shortcuts": lambda n: goals.to_goal(
            hidden, *naval, goal, 0, n, LevenbergMarquardt(shortcuts=False), wall
        ),
    }
    table = []
    for name, job in jobs.items():
        one, two = np.transpose([(job(1), job(2)) for _ in range(5)])
        table.append([name, 1e3 * one.min(), 1e3 * two.min(), spread(one / two)])
    print_table(
        "Two threads against one, ms by the wall clock", ["Work", "one", "two", "one / two"], table
    )


def memory():
    """NumPy reports every array to tracemalloc, and kernels cannot allocate."""
    table, network = [], ravine.Network((8, 20, 1))
    for rows in 100, 100_000, 1_000_000:  # the first loads the kernels
        x, y = epochs.random_rows(rows, network.sizes)
        tracemalloc.start()
        ravine.train(network, x, y, LevenbergMarquardt(), epochs=3)
        table.append([f"{rows:,}", tracemalloc.get_traced_memory()[1] / 1e6])
        tracemalloc.stop()
    print_table("Levenberg-Marquardt's memory beyond the data, 8-20-1", ["Rows", "MB"], table[1:])


def limits():
    """By the wall clock, so it needs an idle core. Reading is a small part of these times."""
    random, table = np.random.default_rng(0), []
    codes = random.integers(1000, size=20_000)
    x = random.normal(size=(1000, 20))[codes] + 0.7 * random.normal(size=(len(codes), 20))
    jobs = {"20,000 x 20, 1,000 classes": (ravine.Classifier, x, codes)}
    for rows, columns, targets in (3000, 2000, 1), (1_000_000, 10, 1), (20_000, 20, 200):
        x = random.normal(size=(rows, columns))
        y = np.sin(x[:, :5]) @ random.normal(size=(5, targets))
        y += 0.1 * random.normal(size=y.shape)
        jobs[f"{rows:,} x {columns:,}, {targets} to predict"] = ravine.Regressor, x, y.squeeze()
    for name, (estimator, x, y) in jobs.items():
        fit = estimator(time_limit=3, n_jobs=1).fit
        table.append([name, min(seconds(fit, x, y) for _ in range(2))])  # the first may compile
    print_table("Seconds for a fit with time_limit=3", ["Table", "Seconds"], table)


def certified(data):
    table = []
    for name, facts in json.loads((data / "nist_certified.json").read_text()).items():
        rows = np.loadtxt(data / "tables" / f"{name}.csv", delimiter=",", skiprows=1)
        count, columns = rows.shape
        result = ravine.train(ravine.Network((columns - 1, 1)), rows[:, :-1], rows[:, -1])
        found, right = result.rms * math.sqrt(count / (count - columns)), facts["residual_sd"]
        digits = -math.log10(max(abs(found / right - 1), 1e-15))
        table.append([name, repr(found), repr(right), int(digits)])
    header = ["Table", "ravine", "certified", "digits"]
    print_table("Residual standard deviation on NIST's tables, unscaled", header, table)
