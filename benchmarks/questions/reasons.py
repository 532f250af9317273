"""`explain` beside shap's KernelExplainer, whose result on every coalition is exact."""

import tempfile
import time
from pathlib import Path

import numpy as np

import ravine
from benchmarks.harness import Peer, print_table
from benchmarks.questions.processes import Process, friedman

TIMED, CHECKED = 200, 12  # rows
BACKGROUNDS = 100, 1000
COALITIONS = 2, 3, 4, 6, 8, 12, 16  # for each input
SUMMARIES = [(how, size) for how in ("kmeans", "sample") for size in (10, 30, 100, 300)]


def tables(data):
    for name in "concrete", "insurance":
        table = ravine.read_table(data / "tables" / f"{name}.csv").sample(frac=1, random_state=0)
        yield name, table.iloc[:, :-1], table.iloc[:, -1]
    yield "Friedman", *Process(friedman, 10).table(1000, 0.2, 0)


def report(options):
    lines = []
    with Peer(options.peers, "benchmarks.questions.with_shap") as peer:
        if not peer:
            return print(f"\nReasons: skipped, as {peer.absence}.")
        with tempfile.TemporaryDirectory() as folder:
            for name, X, y in tables(options.data):
                model = ravine.Regressor(n_jobs=1).fit(X, y)
                model.save(path := Path(folder, f"{name}.ravine"))
                for size in BACKGROUNDS:
                    found = compare(peer, path, model, X[-TIMED:], X[:size], y.std())
                    lines.append([name, X.shape[1], size, *found])
    header = ["table", "inputs", "background", "ms a row", "RMS error %", "largest %"]
    header += ["shap by default", "shap at equal error", "its setting"]
    return print_table(f"Reasons, beside {peer.version}", header, lines)


def compare(peer, path, model, rows, background, spread):
    model.explain(rows[:2])
    started = time.process_time()
    parts = model.explain(rows, background).to_numpy()[:CHECKED, 1:]
    ours = (time.process_time() - started) / len(rows)
    given = str(path), model.model_.values(rows[:CHECKED]), model.model_.values(background)
    default, exact = peer("explain", *given, "auto")  # up to 11 inputs, that is every coalition
    errors = 100 * (parts - exact) / spread
    rms, width = float(np.sqrt(np.mean(errors**2))), parts.shape[1]

    def seconds_if_accurate(coalitions, summary):
        took, found = peer("explain", *given, coalitions * width, *summary)
        return took if np.sqrt(np.mean((100 * (found - exact) / spread) ** 2)) <= rms else None

    # shap gets the quickest of its settings that proves to be as accurate.
    settings = [(default, "default")]
    for summary in [(None, None), *(each for each in SUMMARIES if each[1] < len(background))]:
        if summary[0] and not seconds_if_accurate(COALITIONS[-1], summary):
            continue
        for coalitions in COALITIONS:
            if took := seconds_if_accurate(coalitions, summary):
                how = f"{summary[0]} of {summary[1]}" if summary[0] else "all rows"
                settings.append((took, f"{coalitions * width} coalitions, {how}"))
                break
    best, setting = min(settings)
    ratios = (f"{each / ours:.0f}x" for each in (default, best))
    return 1000 * ours, rms, float(np.abs(errors).max()), *ratios, setting
