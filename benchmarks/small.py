"""A network of 2,000 weights beside the default model, on the wide suite's regression tables."""

import argparse
import logging
import time
from pathlib import Path
from statistics import geometric_mean, median

import ravine
from benchmarks.accuracy import suite
from benchmarks.harness import print_table

WEIGHTS = 2000


def fitted(x, y, **options):
    started = time.process_time()
    return ravine.Regressor(n_jobs=1, **options).fit(x, y), time.process_time() - started


def compare(case):
    """On the first split."""
    x, y, test_x, test_y = suite.split(case, 0)
    (default, usual), (small, seconds) = fitted(x, y), fitted(x, y, max_weights=WEIGHTS)
    errors = [suite.error(case, model, test_x, test_y) for model in (default, small)]
    summary, kind = small.model_.summary, str(small.model_.members[0].recipe)
    stated = (summary.known or summary.validation).error  # the test rows are of known subjects
    return case.name, errors[1] / errors[0], stated / errors[1], seconds / usual, kind


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--peers", help="not needed here")
    logging.getLogger("ravine").addHandler(logging.NullHandler())
    cases = [c for c in suite.cases(parser.parse_args().data) if c.wide and not c.classes]
    fitted([[0], [1], [2]] * 40, range(120), max_epochs=1)  # compiles the kernels
    rows = [compare(case) for case in cases]
    apart = [row for row, case in zip(rows, cases, strict=True) if case.apart]
    summaries = [
        (f"{name}, {which}", *(summary([row[n] for row in some]) for n in (1, 2, 3)), "")
        for which, some in (("all", rows), ("not tuned on", apart))
        for name, summary in (("Geometric mean", geometric_mean), ("Median", median))
    ]
    header = "Table", "Error / default's", "Stated / test error", "CPU time / default's", "Network"
    print_table(f"At most {WEIGHTS:,} weights (target: 1.06)", header, rows + summaries)


if __name__ == "__main__":
    main()
