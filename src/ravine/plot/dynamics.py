"""The plots of a dynamic model's report."""

import numpy as np
from matplotlib.axes import Axes

from ravine.arrays import Floats
from ravine.dynamics import diagnosis
from ravine.dynamics.fit import DynamicFit
from ravine.dynamics.model import DynamicModel
from ravine.dynamics.summary import repeating
from ravine.plot.style import BLUE, GREY, INK, RED, axes, legend, plain, plain_log_ticks, series

_MOST_LINES = 6


def free_run(ax: Axes, fit: DynamicFit, output: int, rows: slice) -> None:
    layout, ax = fit.model.layout, axes(ax)
    measured, ran = (layout.decode(each)[rows, output] for each in (fit.signals.measured, fit.ran))
    steps = np.arange(len(fit.ran))[rows]
    ax.plot(steps, measured, color="#b4bcc6", linewidth=2.5, label="Measured", rasterized=True)
    ax.plot(steps, ran, color=BLUE, linewidth=1, label="Running free", rasterized=True)
    ax.set(xlabel="Row", ylabel=plain(fit.model.names[output]))
    legend(ax)


def free_run_errors(ax: Axes, fit: DynamicFit, output: int) -> None:
    errors = (fit.ran - fit.signals.measured)[:, output] * fit.model.layout.scale[output]
    axes(ax).plot(errors, color=RED, linewidth=0.7, rasterized=True)
    ax.axhline(0, color=INK, linewidth=0.7)
    ax.set(xlabel="Row", ylabel="Run less measured")


def by_horizon(ax: Axes, model: DynamicModel, output: int) -> None:
    found, ax = model.summary.horizons, axes(ax)
    lines = {"This model": found.model, "Linear": found.linear}
    lines[repeating(model.lags)] = found.repeating
    for number, (label, errors) in enumerate(lines.items()):
        ax.loglog(found.ends, errors[:, output], marker=".", label=label, **series(number))
    for axis, (low, high) in (ax.xaxis, ax.get_xlim()), (ax.yaxis, ax.get_ylim()):
        plain_log_ticks(axis, high / low)
    ax.set(xlabel="Steps ahead", ylabel=f"RMS error of {plain(model.names[output], 20)}")
    legend(ax)


def correlations(ax: Axes, fit: DynamicFit, output: int) -> None:
    errors, layout = (fit.signals.measured - fit.ran)[:, output], fit.model.layout
    lines = {"Itself": diagnosis.correlation(errors, errors)}
    for channel in range(fit.signals.outputs, len(layout.sources)):
        lines[layout.names[channel]] = diagnosis.correlation(errors, fit.signals.values[:, channel])
    strongest = sorted(lines, key=lambda name: -np.abs(lines[name]).max())[:_MOST_LINES]
    _lines(ax, {name: lines[name] for name in strongest})
    chance = 2 / np.sqrt(np.count_nonzero(~np.isnan(errors)))
    ax.axhspan(-chance, chance, color=GREY, alpha=0.2, linewidth=0)
    ax.set(xlabel="Rows earlier", ylabel="Correlation of the error", ylim=(-1.05, 1.05))


def step_response(ax: Axes, model: DynamicModel, channel: int, output: int) -> None:
    responses = diagnosis.step_responses(model, channel)
    _lines(ax, {name: each[:, output] for name, each in responses.items()})
    ax.set(xlabel="Rows after the step", ylabel=f"Change in {plain(model.names[output], 20)}")


def _lines(ax: Axes, lines: dict[str, Floats]) -> None:
    for number, (name, values) in enumerate(lines.items()):
        axes(ax).plot(values, label=plain(name, 16), **series(number))
    legend(ax, 4)
