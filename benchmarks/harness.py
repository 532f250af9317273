"""What the benchmarks share: peers in their own Python, the fixed splits, ratios and tables.

Peers' scripts import this too, so it needs only NumPy.
"""

import csv
import itertools
import json
import os
import pickle
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

ROOT = Path(__file__).parent.parent
_table_numbers = itertools.count(1)


class Peer:
    """A module that calls `serve`, running in another Python and staying warm between jobs.

    `peer("name", *arguments)` returns the result of that function of the module. A peer is false,
    and `absence` says why, if there is no such Python or the module cannot import its tool.
    """

    def __init__(self, python, module, threads=1):
        self.version, self.absence, self._process = None, "no --peers Python was given", None
        if python is None:
            return
        limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
        try:
            self._process = subprocess.Popen(
                [Path(python).absolute(), "-m", module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=ROOT,
                env=os.environ | limits,
            )
            self.version = pickle.load(self._process.stdout)
        except (OSError, EOFError):
            self.absence = f"{module} did not start under {python}"

    def __bool__(self):
        return self.version is not None

    def __call__(self, function, *arguments, **options):
        pickle.dump((function, arguments, options), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.communicate()


def serve(version, *functions):
    """Answer a `Peer`'s calls until it closes. Whatever the tool prints goes to standard error."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    by_name, answer = {each.__name__: each for each in functions}, version
    with suppress(EOFError):
        while True:
            pickle.dump(answer, answers)
            answers.flush()
            name, arguments, options = pickle.load(sys.stdin.buffer)
            answer = by_name[name](*arguments, **options)


def free_blas():
    """Start again without settings that hold OpenBLAS to an older CPU, if there are any."""
    if [os.environ.pop(n) for n in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE") if n in os.environ]:
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


@contextmanager
def one_core():
    """Keep this thread, and any process that it starts, on one core where the system allows."""
    if not hasattr(os, "sched_getaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def seconds(function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def cpu_seconds(function, *arguments, **options):
    """Of the whole process. Unlike the wall clock, it does not count waiting for a shared core."""
    started = time.process_time()
    function(*arguments, **options)
    return time.process_time() - started


def standardised_training_rows(data, name):
    """Inputs and target of a numeric table's first split, each column to mean 0 and spread 1."""
    table = np.loadtxt(data / "tables" / f"{name}.csv", delimiter=",", skiprows=1)
    test_rows = json.loads((data / "splits" / f"{name}.json").read_text())[0]
    table = np.delete(table, test_rows, axis=0)
    table = (table - table.mean(axis=0)) / np.where(np.ptp(table, axis=0), table.std(axis=0), 1)
    return table[:, :-1].copy(), table[:, -1:].copy()


def spread(values, form=".2f", unit="x"):
    """The median of several rounds' values, by default ratios, with the lowest and the highest."""
    return f"{median(values):{form}}{unit} ({min(values):{form}} to {max(values):{form}})"


def overall(cases):
    """Each round's geometric mean over the cases, given each case's ratios by round."""
    return [geometric_mean(each) for each in zip(*cases, strict=True)]


def print_table(title, header, rows):
    """Print a table as Markdown, with three digits for floats.

    If the variable BENCHMARK_CSV names a folder, the table goes there too, with all its digits.
    """
    rows = list(rows)
    if folder := os.environ.get("BENCHMARK_CSV"):
        _write_csv(Path(folder), title, [header, *rows])
    cells = [[f"{c:.3g}" if isinstance(c, float) else str(c) for c in r] for r in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)


def _write_csv(folder, title, rows):
    words = re.findall(r"[a-z0-9]+", title.lower())[:8]
    path = folder / f"{next(_table_numbers):02}-{'-'.join(words)}.csv"
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
