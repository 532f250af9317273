"""The CPU time of one epoch on random float32 rows: tanh units, a linear output, one thread.

Each figure is a tool's best epoch of many, except scikit-learn's, which is the mean over a `fit`.
ravine's is the time between two calls of `train`'s callback, so it includes the loop. No tool
shuffles the rows.
"""

import time
from itertools import pairwise
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits

import ravine
from benchmarks.harness import cpu_seconds, overall, print_table, spread
from ravine.trainers import Adam, Backprop, Rprop

# Rows, layer sizes, epochs in a call.
SHAPES = [(1024, (8, 16, 1), 200), (8192, (8, 32, 32, 1), 60), (65536, (32, 64, 64, 1), 20)]
ROUNDS = 3
# The first peer is the one that the ratio is taken to.
KINDS = {
    "full": ("Full-batch epoch (Rprop)", Rprop(), ["jax", "torch", "sklearn", "fann"]),
    "adam": ("Adam epoch, batch 32", Adam(batch_size=32, shuffle=False), ["jax", "sklearn"]),
    "online": ("Online backpropagation epoch", Backprop(0.001, shuffle=False), ["fann"]),
}


def random_rows(rows, sizes):
    random = np.random.default_rng(0)
    return [random.standard_normal((rows, n), np.float32) for n in (sizes[0], sizes[-1])]


def epoch(trainer, sizes, x, y, epochs, threads=1, clock=time.process_time):
    times, network = [], ravine.Network(sizes)
    ravine.train(
        network, x, y, trainer, epochs, threads=threads, callback=lambda _: times.append(clock())
    )
    return np.diff(times).min()


def compare(kind, peers):
    title, trainer, names = KINDS[kind]
    table, ratios = [], []
    for rows, sizes, epochs in SHAPES:
        job = sizes, *random_rows(rows, sizes), epochs
        times = {name: [] for name in ("ravine", *names)}
        for turn in range(ROUNDS):  # by turns, so that drift falls on both sides
            times["ravine"].append(epoch(trainer, *job))
            for name in names[: 1 if turn else None]:
                if peers[name]:
                    times[name].append(peers[name]("epoch", kind, *job))
        if peers[names[0]]:
            ratios.append(np.divide(times[names[0]], times["ravine"]))
        best = [1e3 * min(each) if each else "absent" for each in times.values()]
        shape = f"{rows:,}, {'-'.join(map(str, sizes))}"
        table.append([shape, *best, spread(ratios[-1]) if ratios else ""])
    if ratios:
        table.append(["geometric mean", *[""] * len(best), spread(overall(ratios))])
    print_table(f"{title}, ms", ["Rows, layers", *times, f"{names[0]} / ravine"], table)


def against_sgemm():
    """The gradient needs three products in each layer, but only two in the first."""
    rows, sizes, epochs = SHAPES[-1]
    operations = rows * (6 * sum(a * b for a, b in pairwise(sizes)) - 2 * sizes[0] * sizes[1])
    data, square = random_rows(rows, sizes), random_rows(2048, (2048,))
    ours, theirs = [], []
    for _ in range(2 * ROUNDS - 1):
        ours.append(operations / epoch(Rprop(), sizes, *data, epochs) / 1e9)
        with threadpool_limits(1):
            theirs.append(
                2 * 2048**3 / min(cpu_seconds(np.matmul, *square) for _ in range(3)) / 1e9
            )
    print_table(
        "Full-batch gradient on 32-64-64-1 against a 2048-square sgemm, GFLOP/s",
        ["ravine", "sgemm", "ravine / sgemm"],
        [[median(ours), median(theirs), spread(np.divide(ours, theirs))]],
    )
