"""Reach: two workers against one, a data set beyond memory, and growth with the rows.

    python -m benchmarks.scale [--size 0.1] [--only workers]

It makes its own data in a temporary folder, and needs 13 GB of disk at full size.
"""

import argparse
import json
import logging
import math
import os
import pickle
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import ravine
from benchmarks.harness import free_blas, print_table, seconds, spread
from ravine.cli.app import app
from ravine.data.rows import RowsOnDisk
from ravine.halt import Halt
from ravine.kernels.workspace import Problem
from ravine.objective import Want
from ravine.trainers import LBFGS, Adam, LevenbergMarquardt
from ravine.training.sources import as_rows
from ravine.workflows.opening import Table

ROUNDS = 3
LAYERS = 20, 32, 1
PROBLEM = Problem(LAYERS, "tanh", "linear", "squared", 1.0, "float32")
NOISE = 0.1


def made_up(rows, inputs, seed):
    """inputs x rows in float32, and a smooth target of the first four with noise."""
    random = np.random.default_rng(seed)
    x = random.random((inputs, rows), np.float32) * 2 - 1
    noise = NOISE * random.standard_normal(rows, np.float32)
    return x, np.sin(2 * x[0]) + x[1] * x[2] + x[3] ** 2 + noise


def write_files(folder, rows, inputs, ending, each=250_000):
    folder.mkdir()
    for number, start in enumerate(range(0, rows, each)):
        x, y = made_up(min(each, rows - start), inputs, number)
        table = pa.table({f"x{place}": cells for place, cells in enumerate(x)} | {"y": y})
        path = folder / f"{number:04}.{ending}"
        if ending == "csv":
            pyarrow.csv.write_csv(table, path)
        else:
            pq.write_table(table, path, use_dictionary=False, compression="none")
    return folder


@contextmanager
def cluster_of(workers):
    from distributed import LocalCluster

    options = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    options["silence_logs"] = logging.CRITICAL  # a heartbeat may cross the closing
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", **options) as found,
        found.get_client() as client,
    ):
        yield client


def rows_on_workers(rows, partitions):
    import dask.array as da

    x, y = made_up(rows, LAYERS[0], 0)
    x, y = (da.from_array(np.ascontiguousarray(a), -(-rows // partitions)) for a in (x.T, y))
    return as_rows(PROBLEM, x, y, None, 1)


def workers(size, _):
    import dask
    import psutil

    rows, network, times = int(2e6 * size), ravine.Network(LAYERS), {}
    dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"})
    dask.config.set({"distributed.worker.profile.enabled": False})  # it only feeds the dashboard
    textbook = ravine.Network((LAYERS[0], 12, 1)), LevenbergMarquardt(shortcuts=False), 1
    cases = {
        "20-32-1, as by default, 2 epochs": (network, LevenbergMarquardt(), 2),
        "20-12-1, JᵀJ of all rows, 1 epoch": textbook,
    }

    def add_up(stored, want=Want.GRADIENT):
        return stored.add_up(PROBLEM, network.weights, want, Halt())

    def on_the_wire(work, repeats=10):
        before = psutil.net_io_counters(pernic=True)
        for _ in range(repeats):
            work()
        after = psutil.net_io_counters(pernic=True)
        loopback = next(name for name in after if name.startswith("lo"))
        return (after[loopback].bytes_sent - before[loopback].bytes_sent) / repeats

    for count in 1, 2:
        with cluster_of(count):
            stored = rows_on_workers(rows, 4)
            for name, (net, trainer, epochs) in cases.items():
                ravine.train(net, rows_on_workers(1000, 4), None, trainer, 1)  # kernels are loaded
                job = ravine.train, net, stored, None, trainer, epochs
                times[name, count] = [seconds(*job) for _ in range(ROUNDS)]
            if count == 1:
                a_row = min(seconds(add_up, stored) for _ in range(5)) / rows
                continue
            small = rows_on_workers(8000, 8)  # the bytes do not depend on the rows
            steps = {"gradient": (small, Want.GRADIENT), "JᵀJ": (small, Want.CURVATURE)}
            sent = {
                name: (len(pickle.dumps(add_up(*step))), on_the_wire(lambda s=step: add_up(*s)) / 8)
                for name, step in steps.items()
            }
            idle = rows_on_workers(100, 100)
            a_task = min(seconds(add_up, idle) for _ in range(5)) / 100

    pairs = {name: (times[name, 1], times[name, 2]) for name in cases}
    print_table(
        f"Levenberg-Marquardt on {rows:,} rows in 4 partitions (target: 1.6x)",
        ["", "One worker (s)", "Two workers (s)", "Speed-up"],
        [[name, min(a), min(b), spread(np.divide(a, b))] for name, (a, b) in pairs.items()],
    )
    print_table(
        f"Bytes for each partition in one sum, with {len(network.weights)} weights",
        ["Sum", "Weights out", "Sums back", "On the wire, both hops"],
        [
            [name, f"{network.weights.nbytes:,}", f"{back:,}", f"{wire:,.0f}"]
            for name, (back, wire) in sent.items()
        ],
    )
    # A sum takes a_row * rows / workers + a_task * workers, which is least where they are equal.
    print_table(
        "An estimate of where more workers stop helping",
        ["A row (ns)", "A task (ms)", "Best workers for these rows", "Rows for 100 to be best"],
        [
            [
                1e9 * a_row,
                1e3 * a_task,
                round(math.sqrt(a_row * rows / a_task)),
                f"{a_task * 1e4 / a_row:.1e}",
            ]
        ],
    )


def fits(size, folder):
    """Time whole fits, from reading Parquet files to the model, on one worker and on two."""
    import dask

    dask.config.set({"distributed.worker.profile.enabled": False})
    rows, times = int(1.5e6 * size), {}
    data = write_files(folder / "spread", rows, LAYERS[0], "parquet", each=rows // 4)
    first = write_files(folder / "first", 400, LAYERS[0], "parquet", each=100)
    for count in 1, 2:
        with cluster_of(count) as client:
            rest = ["-t", "y", "--scheduler", client.scheduler.address]
            rest += ["-o", str(folder / "spread.ravine")]
            quietly(["fit", str(first), *rest])  # the workers load their kernels
            for options in "--trainer auto", "--trainer lbfgs --hidden 64,64 --epochs 60":
                took = seconds(quietly, ["fit", str(data), *rest, *options.split()])
                times.setdefault(options, []).append(took)
    print_table(
        f"Whole fits of {rows:,} rows x {LAYERS[0]} inputs in 4 Parquet files (target: 1.6x)",
        ["", "One worker (s)", "Two workers (s)", "Speed-up"],
        [[name, one, two, one / two] for name, (one, two) in times.items()],
    )


def memory(size, folder):
    rows = int(1e7 * size)
    data = write_files(folder / "large", rows, 99, "parquet")
    stored, results = sum(path.stat().st_size for path in data.iterdir()), []
    for options in "--trainer adam --epochs 1 --batch-size 256", "--trainer auto":
        line = ["fit", data, "-t", "y", "--json", "--stream", "-o", folder / "large.ravine"]
        command, started = [sys.executable, "-c", MEASURED, *line], time.perf_counter()
        with subprocess.Popen([*command, *options.split()], stdout=subprocess.PIPE) as fit:
            *printed, peak = fit.stdout.read().splitlines()
        took, facts = time.perf_counter() - started, json.loads(b"".join(printed))
        results.append([options, stored / 1e9, int(peak) / 1e9, took, facts["validation_error"]])
    print_table(
        f"ravine fit on {rows:,} rows x 100 columns of float32 Parquet (target: under 1.5 GB)",
        ["Options", "Data (GB)", "Peak memory (GB)", "Seconds", f"Error (noise: {NOISE})"],
        results,
    )
    for path in data.iterdir():
        path.unlink()


# A child's peak starts from its parent's, so a small Python stands between.
MEASURED = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "ravine", *sys.argv[1:]], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak * (1 if sys.platform == "darwin" else 1024))
"""


def growth(size, folder):
    sizes, inputs, model = [int(rows * size) for rows in (1e5, 1e6, 1e7)], 5, folder / "m.ravine"
    network, (x, y) = ravine.Network((inputs, 20, 1)), made_up(2000, inputs, 0)
    names = {f"x{place}": cells for place, cells in enumerate(x)}
    ravine.Regressor(20, trainer="lm", max_epochs=5).fit(names, y).save(model)
    times = {}
    for rows in sizes:
        parquet, csv = (
            write_files(folder / f"{rows}{e}", rows, inputs, e) for e in ("parquet", "csv")
        )
        made = (made_up(min(250_000, rows - at), inputs, at) for at in range(0, rows, 250_000))
        stored = RowsOnDisk(((x.T, y[:, None]) for x, y in made), threads=1)
        predict = ["predict", str(model), str(parquet), "-o", str(folder / "out.parquet")]
        jobs = {
            "Reading Parquet": (Table(str(parquet)).partitioned,),
            "Reading CSV": (Table(str(csv)).partitioned,),
            "An epoch of Adam": (ravine.train, network, stored, None, Adam(), 1),
            "An epoch of L-BFGS": (ravine.train, network, stored, None, LBFGS(), 1),
            "Prediction": (quietly, predict),
        }
        for name, job in jobs.items():
            # The first round pays for the system's first touch of each page of the scratch file.
            times.setdefault(name, []).append(median(seconds(*job) for _ in range(ROUNDS)))
    print_table(
        f"Seconds by rows, streamed from disk, with {inputs} inputs (target: at most 12x a step)",
        ["", *(f"{rows:,}" for rows in sizes), "First step", "Second step"],
        [[name, a, b, c, f"{b / a:.1f}x", f"{c / b:.1f}x"] for name, (a, b, c) in times.items()],
    )


def quietly(line):
    with Path(os.devnull).open("w") as nowhere, redirect_stderr(nowhere), redirect_stdout(nowhere):
        if app(line, standalone_mode=False):
            raise RuntimeError(f"ravine {' '.join(line)} failed")


def main():
    parts = {each.__name__: each for each in (workers, fits, memory, growth)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", help="not used: the data are made up")
    parser.add_argument("--peers", help="not used: there is no peer")
    parser.add_argument("--size", type=float, default=1.0, help="a share of the full rows")
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    free_blas()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only or parts:
            parts[name](arguments.size, Path(folder))


if __name__ == "__main__":
    main()
