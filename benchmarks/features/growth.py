"""Prediction at unusual sizes, on made-up tables: many classes, and many columns."""

import numpy as np
import pandas as pd

import ravine
from benchmarks.features.timing import least_seconds, run_command
from benchmarks.harness import print_table

CLASSES, ROWS, COLUMNS = 1000, 100_000, 2000


def report(options, _):
    rows = [*many_classes(options.folder), *many_columns()]
    print_table("Growth", ["work", "CPU seconds", "peak MB"], rows)


def many_classes(folder):
    random = np.random.default_rng(0)
    y = np.arange(ROWS) % CLASSES
    x = random.normal(size=(CLASSES, 10))[y] + random.normal(0, 0.3, (ROWS, 10))
    table = pd.DataFrame(x.round(4)).add_prefix("x").assign(y=[f"c{each}" for each in y])
    table.to_csv(folder / "classes.csv", index=False)
    some = table[: 5 * CLASSES]
    model = ravine.Classifier(32, trainer="adam", max_epochs=3).fit(some.iloc[:, :-1], some["y"])
    model.save(folder / "classes.ravine")
    for command, ending in ("predict", "-o wide.csv"), ("score", ""):
        found = run_command(f"{command} classes.ravine classes.csv {ending}", folder)
        yield f"ravine {command}, {CLASSES:,} classes and {ROWS:,} rows", found[0], round(found[1])
    (folder / "wide.csv").unlink()


def many_columns():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(300, COLUMNS))).add_prefix("x")
    model = ravine.Regressor(n_jobs=1).fit(x, x["x0"] + x["x1"] ** 2)
    for form, row in ("frame", x[:1]), ("dict", x.iloc[0].to_dict()):
        seconds = least_seconds(lambda row=row: model.predict(row), 10)
        yield f"one row of {COLUMNS:,} columns, as a {form}", seconds, ""
