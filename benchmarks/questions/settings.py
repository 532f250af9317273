"""`optimize` on made-up noisy processes whose best result is known, and on concrete."""

import time
from statistics import median

import numpy as np

import ravine
from benchmarks.harness import print_table
from benchmarks.questions.processes import PROCESSES

ROWS, NOISE = 400, 0.2
SEEDS = range(20, 25)  # the search's settings were chosen on others


def timed(X, y):
    """The best settings, and the CPU seconds of the fit and of the search."""
    started = time.process_time()
    model = ravine.Regressor(n_jobs=1).fit(X, y)
    fitted = time.process_time()
    answers = model.optimize(maximize=y.name)
    return answers, fitted - started, time.process_time() - fitted


def report(options):
    lines = []
    for name, process in PROCESSES.items():
        best, runs = process.best(), []
        for seed in SEEDS:
            X, y = process.table(ROWS, NOISE, seed)
            answers, *seconds = timed(X, y)
            truth, first = process.truth(answers)[0], answers.iloc[0]
            shares = np.array([best - truth, first.predicted_yield - truth]) / np.ptp(y)
            runs.append([*100 * shares, *seconds])
        medians = [float(median(each)) for each in zip(*runs, strict=True)]
        lines.append([name, medians[0], float(max(run[0] for run in runs)), *medians[1:]])
    header = ["process", "shortfall %", "worst %", "overclaim %", "fit s", "search s"]
    print_table(f"The best settings: medians of {len(SEEDS)} tables", header, lines)
    table = ravine.read_table(options.data / "tables" / "concrete.csv")
    answers, fit, search = timed(table.iloc[:, :-1], table.strength)
    line = answers.predicted_strength.max(), table.strength.max(), fit, search
    print_table("Concrete", ["most claimed", "most in the table", "fit s", "search s"], [line])
