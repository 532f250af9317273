"""python -m benchmarks.speed.picture --data FOLDER draws each trainer's error against time."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

import ravine
from benchmarks.harness import ROOT, standardised_training_rows
from ravine.trainers import LBFGS, SCG, Adam, Backprop, Bayesian, Delta, LevenbergMarquardt, Rprop

# Each trainer's colour (Okabe and Ito's) and line.
LINES = {
    LevenbergMarquardt(): ("#d55e00", "-"),
    Bayesian(): ("#e69f00", "--"),
    LBFGS(): ("#009e73", "-"),
    SCG(): ("#56b4e9", "--"),
    Rprop(): ("#cc79a7", "-."),
    Adam(): ("#0072b2", "-"),
    Backprop(): ("#1c2430", ":"),
    Delta(rate=0.001): ("#8a939e", "-."),
}


def trace(trainer, network, x, y, seconds):
    """CPU seconds, and the lowest RMS error so far, after each epoch."""
    ravine.train(network, x, y, trainer, 2, threads=1)  # loads the kernels
    times, started = [], time.thread_time()

    def note(_):
        times.append(time.thread_time() - started)
        return times[-1] > seconds

    result = ravine.train(network, x, y, trainer, 10**9, dtype="float32", threads=1, callback=note)
    return times, np.minimum.accumulate([each.rms for each in result.history])


def draw(axes, title, network, x, y, seconds):
    for trainer, (colour, dashes) in LINES.items():
        start, label = network, type(trainer).__name__
        if isinstance(trainer, Delta):
            start = ravine.Network((x.shape[1], y.shape[1]), output=network.output)
            label += " (no hidden layer)"
        if len(start.weights) < 1000 or not isinstance(trainer, LevenbergMarquardt):
            axes.loglog(*trace(trainer, start, x, y, seconds), c=colour, ls=dashes, label=label)
    axes.set(title=title, xlabel="Seconds on one core", xlim=(seconds / 1000, seconds))
    low, high = axes.get_ylim()  # an error that falls to nothing would squash the other lines
    axes.set_ylim(max(low, 0.002), min(high, 0.6))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e3e7ec")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds tables/ and splits/")
    data = parser.parse_args().data
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    energy = standardised_training_rows(data, "energy")
    draw(left, "Energy: 691 rows, 8-16-1 tanh", ravine.Network((8, 16, 1)), *energy, 0.5)
    table = pd.read_csv(data / "tables" / "letter.csv")
    y = pd.get_dummies(table.pop("class")).to_numpy(float)
    x = ((table - table.mean()) / table.std()).to_numpy()
    network = ravine.Network((16, 96, 96, 26), "relu", "softmax")
    draw(right, "Letter: 20,000 rows, 16-96-96-26 ReLU", network, x, y, 4)
    right.set_xlim(0.02, 4)
    left.set_ylabel("Lowest RMS error on the training rows")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.legends[0].set_frame_on(False)
    figure.savefig(ROOT / "docs" / "pictures" / "trainers.png", dpi=110)


main()
