"""Self-organising maps: speed beside fastersom and MiniSom, a million rows, segments, a report.

python -m benchmarks.maps --data DATA --peers .venv-peers/bin/python [--only PART ...]
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean, median

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import ravine
from benchmarks.harness import Peer, free_blas, one_core, print_table, seconds, spread

SIDE, EPOCHS, ROUNDS = 20, 10, 5
TABLES = "flow-cytometry", "letter", "kin8nm", "protein"  # the speed was tuned on the first two
BATCH_SIZES = None, 512, 1024, 2048, 4096  # fastersom gets the fastest


def quality(rows, codebook):
    """Quantisation and topographic error (8 neighbours), measured alike for every tool."""
    apart = cdist(rows, codebook)
    row, column = np.divmod(np.argpartition(apart, 1, axis=1)[:, :2], SIDE)
    missed = np.maximum(np.ptp(row, axis=1), np.ptp(column, axis=1)) > 1
    return apart.min(axis=1).mean(), missed.mean()


def ours(rows, seed, n_segments=None):
    started = time.process_time()
    som = ravine.SelfOrganizingMap(
        (SIDE, SIDE),
        "rectangular",
        max_epochs=EPOCHS,
        n_segments=n_segments,
        random_state=seed,
        n_jobs=1,
    ).fit(rows)
    return time.process_time() - started, som.codebook_


def speed(data, python):
    lines = []
    with one_core(), Peer(python, "benchmarks.maps_peers") as peer:
        for name in TABLES:
            rows = ravine.read_table(data / "tables" / f"{name}.csv").iloc[:, :-1].to_numpy(float)
            rows = ((rows - rows.mean(axis=0)) / rows.std(axis=0)).astype(np.float32)
            lines += [[name, *line] for line in _race(rows, peer, name == TABLES[0])]
    header = "Table", "Tool", "CPU seconds", "Quantisation", "Topographic", "Speed over fastersom"
    title = f"A {SIDE}x{SIDE} rectangular map, {EPOCHS} epochs, one thread, {ROUNDS} seeds"
    print_table(f"{title} ({peer.version or peer.absence})", header, lines)


def _race(rows, peer, with_minisom):
    tools = {
        "ravine": lambda seed: ours(rows, seed),
        "ravine, with segments": lambda seed: ours(rows, seed, "auto"),
    }
    if peer:
        size = min(BATCH_SIZES, key=lambda n: peer("fastersom", rows, SIDE, EPOCHS, 0, n)[0])
        tools["fastersom"] = lambda seed: peer("fastersom", rows, SIDE, EPOCHS, seed, size)
    runs = {tool: [] for tool in tools}
    for seed in range(ROUNDS):
        for tool, fit in tools.items():
            runs[tool].append(min((fit(seed) for _ in range(3)), key=lambda run: run[0]))
    if peer and with_minisom:
        runs["MiniSom, one seed"] = [peer("minisom", rows, SIDE, EPOCHS, 0)]
    for tool, own in runs.items():
        errors = zip(*(quality(rows, codebook) for _, codebook in own), strict=True)
        ratios = [a[0] / b[0] for a, b in zip(runs.get("fastersom", ()), own, strict=False)]
        shown = [f"{mean(each):.3f}" for each in errors]
        yield (
            tool,
            median(run[0] for run in own),
            *shown,
            spread(ratios) if ratios and tool != "fastersom" else "-",
        )


def _resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _fit_million(threads):
    """In a fresh process: seconds, and the peak memory beyond start-up over the data's size."""
    som, random = ravine.SelfOrganizingMap((40, 40), n_jobs=threads), np.random.default_rng(0)
    ravine.SelfOrganizingMap().fit(random.normal(size=(200, 20)))
    before = _resident("VmRSS")
    rows = random.standard_normal((1_000_000, 20), np.float32)
    for block in np.array_split(rows, 10):
        block += 2 * random.standard_normal(20, np.float32)
    return seconds(som.fit, rows), (_resident("VmHWM") - before) / rows.nbytes, som.n_segments_


def million(*_):
    runs = {1: [], 2: []}
    for threads in [*runs] * 2:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            runs[threads].append(pool.submit(_fit_million, threads).result())
    lines = [
        [n, min(own)[0], f"{min(runs[1])[0] / min(own)[0]:.2f}x", max(r[1] for r in own), own[0][2]]
        for n, own in runs.items()
    ]
    header = "Threads", "Seconds", "Speed", "Peak memory over the data, which it includes", "Found"
    print_table("A million float32 rows by 20 in 10 clusters, 40x40, default fit", header, lines)


def segments(data, _):
    lines = []
    for name in "hepta", "tetra", "chainlink", "atom", "golfball":
        table = ravine.read_table(data / "tables" / f"fcps-{name}.csv")
        truth = table.pop("class")
        given = ravine.SelfOrganizingMap(n_segments=truth.nunique()).fit(table)
        index = adjusted_rand_score(truth, given.segment(table))
        found = ravine.SelfOrganizingMap().fit(table).n_segments_
        lines.append([name, truth.nunique(), f"{index:.3f}" if truth.nunique() > 1 else "-", found])
    header = "Table", "Clusters", "Adjusted Rand index, number given", "Number found"
    print_table("Segments with default settings", header, lines)


def report(data, _):
    table = ravine.read_table(data / "tables" / "letter.csv")
    lines = []
    for side in 20, 50, 200:
        som = ravine.SelfOrganizingMap((side, side), max_epochs=4).fit(
            table, label=table.columns[-1]
        )
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            ravine.write_report(som, path := Path(folder) / "map.html")
            lines.append(
                [f"{side}x{side}", time.process_time() - started, path.stat().st_size / 1e6]
            )
    print_table("The report of a map of letter", ["Grid", "CPU seconds", "MB"], lines)


def main():
    parts = {part.__name__: part for part in (speed, million, segments, report)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tables/")
    parser.add_argument("--peers", help="a Python that has fastersom and MiniSom")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    free_blas()
    for name in arguments.only:
        parts[name](arguments.data, arguments.peers)


if __name__ == "__main__":
    main()
