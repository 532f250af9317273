"""Reading tables: messy public files, and a clean 100 MB CSV against pandas.read_csv.

    python -m benchmarks.reading --data FOLDER

Each timed reading runs in a fresh process on one core. Time is the process's CPU time during the
call, over all its threads. Memory is the peak of the whole process.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.harness import one_core, print_table, spread
from ravine.tables import Known, read

ROWS = 20_000  # different ones, which a table repeats

# On Linux a child's ru_maxrss starts from its parent's peak, so this process stays the smaller.
TRIAL = """
import resource, sys, time
import pandas
{setup}
started = time.process_time()
frame = read(sys.argv[1])
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
print(time.process_time() - started, peak / 1e6, frame.size)
"""
READERS = ("from ravine import read_table as read", "from pandas import read_csv as read")

# As published, less empty rows and columns.
SHAPES = {
    "winequality-red.csv": (1599, 12),
    "AirQualityUCI.csv": (9357, 15),
    "auto-mpg.data": (398, 9),
    "breast-cancer-wisconsin.data": (699, 11),
    "horse-colic.data": (300, 28),
    "penguins_raw.csv": (344, 17),
    "labor.arff": (57, 17),
    "credit.g.arff": (1000, 21),
    "ENB2012_data.xlsx": (768, 10),
    "Concrete_Data.xls": (1030, 9),
}


def check_messy_files(raw):
    """Whether each file reads right with no options: its shape, or every cell before typing."""
    right = {name: read(raw / name).frame.shape == shape for name, shape in SHAPES.items()}
    for path in sorted((raw / "csv-spectrum" / "csvs").glob("*.csv")):
        expected = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_text("utf-8"))
        cells = read(path, known=Known()).frame.fillna("").to_dict("records")
        right[f"csv-spectrum/{path.name}"] = cells == expected
    rows = [[name, "right" if is_right else "WRONG"] for name, is_right in right.items()]
    print_table("Messy public files", ["file", "reading"], rows)
    return all(right.values())


def measurements(random):
    return pd.DataFrame(random.normal(0, 100, (ROWS, 20)).round(4)).add_prefix("x")


def counts(random):
    return pd.DataFrame(random.integers(0, 256, (ROWS, 40))).add_prefix("x")


def mixed(random):
    frame = pd.DataFrame(random.normal(0, 100, (ROWS, 6)).round(3)).add_prefix("x")
    return frame.mask(random.random(frame.shape) < 0.02).assign(
        time=np.datetime64("2026-01-01") + random.integers(0, 10**8, ROWS).astype("m8[s]"),
        count=random.integers(0, 10**6, ROWS),
        material=random.choice(["steel", "oak", "concrete", "glass, toughened"], ROWS),
        batch=random.choice([f"B{number}" for number in range(500)], ROWS),
    )


def wide(random):
    return pd.DataFrame(random.normal(0, 1, (60, 5000)).round(4)).add_prefix("x")


def write_table(path, make, megabytes):
    names, rows = make(np.random.default_rng(0)).to_csv(index=False).split("\n", 1)
    with path.open("w", newline="") as file:
        file.write(names + "\n")
        while file.tell() < megabytes * 1e6:
            file.write(rows)


def trial(setup, path):
    """Seconds, megabytes at the peak, and cells read."""
    command = [sys.executable, "-c", TRIAL.format(setup=setup), str(path)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return [float(figure) for figure in done.stdout.split()]


def compare(path, rounds):
    results = np.array([[trial(setup, path) for setup in READERS] for _ in range(rounds)])
    seconds, memory, cells = results.transpose(2, 1, 0)  # each is readers x rounds
    assert (cells[0] == cells[1]).all()
    return [
        figure
        for ours, theirs in (seconds, memory)
        for figure in (float(median(ours)), float(median(theirs)), spread(ours / theirs))
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds raw/")
    parser.add_argument("--peers", help="not used: the peer is pandas")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--megabytes", type=float, default=100)
    options = parser.parse_args()
    if options.data and not check_messy_files(options.data / "raw"):
        sys.exit("Some files were misread.")
    rows = []
    with tempfile.TemporaryDirectory() as folder, one_core():
        for make in (measurements, counts, mixed, wide):
            path = Path(folder) / "table.csv"
            write_table(path, make, 1 if make is wide else options.megabytes)
            rows.append([make.__name__, *compare(path, options.rounds)])
    header = ["table", "ravine s", "pandas s", "ratio", "ravine MB", "pandas MB", "ratio"]
    print_table(f"Reading a CSV of {options.megabytes:g} MB (lower is better)", header, rows)


if __name__ == "__main__":
    main()
