"""The plots of a dynamic model's report."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ravine.arrays import Array, Floats
from ravine.dynamics.fit import DynamicFit
from ravine.dynamics.linear import CYCLES
from ravine.dynamics.model import DynamicModel
from ravine.encoding.columns import SECONDS_A_DAY
from ravine.model.wording import figure
from ravine.plot import style
from ravine.plot.style import BLUE, GREY, INK, RED
from ravine.text import shortened

_MOST_LINES = 6
_LAGS = 40
_SETTLING, _LONGEST = 500, 600  # rows before a step, and after it
_SETTLED = 0.02  # of the largest change
_SECONDS = {"days": SECONDS_A_DAY, "hours": 3600, "minutes": 60, "seconds": 1}


def time_step(model: DynamicModel) -> tuple[float, str]:
    """Return the time from one row to the next, and its unit."""
    order = model.layout.order
    if order is None or order.workdays or order.slots:
        return 1, "working days" if order and order.workdays else "rows"
    if not order.is_dated and not order.column.is_clock:
        plural = order.name.lower().removesuffix("s") + "s"
        named = plural in (*_SECONDS, "weeks", "months", "years")
        unit = plural if named else f"units of {shortened(order.name, 20)}"
        return order.step, order.column.notation.unit or unit
    seconds = order.step if order.column.is_clock else order.step * SECONDS_A_DAY
    if months := order.months:
        return (months, "months") if months % 12 else (months // 12, "years")
    unit = next((name for name, size in _SECONDS.items() if seconds > 0.999 * size), "seconds")
    return float(f"{seconds / _SECONDS[unit]:.4g}"), unit


def _time_axis(ax: Axes, fit: DynamicFit) -> Floats:
    """Name the x axis by the table's own time, and return each row's place on it."""
    rows, order = np.arange(len(fit.ran), dtype=float), fit.model.layout.order
    if order is None or fit.times is None or (np.diff(pd.Series(fit.times).dropna()) < 0).any():
        ax.set_xlabel("Row, record after record" if fit.signals.origins.any() else "Row")
        return rows
    ax.set_xlabel(style.plain(order.name))
    if order.is_dated:
        style.date_ticks(ax.xaxis)
    elif order.column.is_clock:
        ax.xaxis.set_major_formatter(lambda x, _: order.column.show(x))
    return np.asarray(pd.Series(fit.times).interpolate())


def free_run(ax: Axes, fit: DynamicFit, output: int, rows: slice) -> None:
    layout, ax = fit.model.layout, style.axes(ax)
    measured, ran = (layout.decode(each)[rows, output] for each in (fit.signals.measured, fit.ran))
    steps = _time_axis(ax, fit)[rows]
    measured[1:][fit.signals.age[rows][1:] == 0] = np.nan  # no line joins two records
    ax.plot(steps, measured, color="#b4bcc6", linewidth=2.5, label="Measured", rasterized=True)
    ax.plot(steps, ran, color=BLUE, linewidth=1, label="Running free", rasterized=True)
    ax.set(ylabel=style.plain(fit.model.names[output]))
    style.legend(ax)


def free_run_errors(ax: Axes, fit: DynamicFit, output: int) -> None:
    errors = (fit.ran - fit.signals.measured)[:, output] * fit.model.layout.scale[output]
    style.axes(ax).plot(_time_axis(ax, fit), errors, color=RED, linewidth=0.7, rasterized=True)
    ax.axhline(0, color=INK, linewidth=0.7)
    ax.set(ylabel="Run less measured")


def by_horizon(ax: Axes, model: DynamicModel, output: int) -> None:
    lines = {name: own[:, output] for name, (_, own) in model.summary.rivals(model.lags).items()}
    _lines(ax, model, lines, "Time ahead", model.summary.horizons.ends)
    ax.set(xscale="log", yscale="log", ylabel=f"RMS error of {style.plain(model.names[output])}")
    for axis, (low, high) in (ax.xaxis, ax.get_xlim()), (ax.yaxis, ax.get_ylim()):
        style.plain_log_ticks(axis, high / low)


def correlations(ax: Axes, fit: DynamicFit, output: int) -> None:
    errors, outputs = (fit.signals.measured - fit.ran)[:, output], fit.signals.outputs
    inputs = zip(fit.model.layout.names[outputs:], fit.signals.values.T[outputs:], strict=True)
    lags = np.arange(min(_LAGS, len(errors) // 4) + 1)
    lines = {name: _correlation(errors, own, lags) for name, own in [("Itself", errors), *inputs]}
    strongest = sorted(lines, key=lambda name: -np.abs(lines[name]).max())[:_MOST_LINES]
    _lines(ax, fit.model, {name: lines[name] for name in strongest}, "Time earlier", lags)
    chance = 2 / np.sqrt(np.count_nonzero(~np.isnan(errors)))
    ax.axhspan(-chance, chance, color=GREY, alpha=0.2, linewidth=0)
    ax.set(ylabel="Correlation of the error", ylim=(-1.05, 1.05))


def step_response(ax: Axes, model: DynamicModel, channel: int, output: int) -> None:
    layout, is_level = model.layout, [level is not None for _, level in model.layout.sources]
    low, high = ((end - layout.centre) / layout.scale for end in (layout.low, layout.high))
    channels = np.tile(np.where(is_level, low, 0), (model.reach + _SETTLING + _LONGEST, 1))
    channels[model.reach :, : len(model.targets)] = np.nan
    resting, changes = model.simulate(channels)[0], {}
    sizes = np.array([1, 0.5, -0.5, -1]) * min(1, high[channel], -low[channel])
    for end in high[[channel]] if is_level[channel] else sizes:
        channels[-_LONGEST:, channel] = end
        name = f"to {figure(layout.centre[channel] + end * layout.scale[channel])}"
        changes[name] = (model.simulate(channels)[0] - resting)[-_LONGEST:, output]
    every = np.array(list(changes.values())) * layout.scale[output]
    moving = np.abs(every - every[:, -1:]) > _SETTLED * np.abs(every).max()
    rows = np.arange(_LONGEST)[: 10 + int(1.5 * np.flatnonzero(moving.any(axis=0)).max(initial=0))]
    _lines(ax, model, dict(zip(changes, every[:, rows], strict=True)), "Time after the step", rows)
    ax.set_ylabel(f"Change in {style.plain(model.names[output], 20)}")


def poles(ax: Axes, moves: Floats) -> None:
    circle, found = np.exp(np.linspace(0, 2j * np.pi, 200)), np.linalg.eigvals(moves)
    style.axes(ax).plot(circle.real, circle.imag, color=GREY, linewidth=0.7)
    ax.plot(found.real, found.imag, "x", color=BLUE)
    ax.set(xlabel="Real part", ylabel="Imaginary part", aspect="equal")


def bode(ax: Axes, model: DynamicModel, gains: dict[str, Array], phase: bool) -> None:
    ax, (step, unit) = style.axes(ax), time_step(model)
    for number, (name, own) in enumerate(gains.items()):
        shown = np.degrees(np.unwrap(np.angle(own))) if phase else abs(own)
        ax.semilogx(CYCLES / step, shown, label=style.plain(name), **style.series(number))
    ax.set_xlabel(style.plain(f"Frequency, in 1 / {unit}", 48))
    ax.set(ylabel="Degrees" if phase else "Output / input", yscale="linear" if phase else "log")
    style.legend(ax, 2)


def _lines(ax: Axes, model: DynamicModel, lines: dict[str, Floats], label: str, at: Array) -> None:
    """Draw each line against the time that the rows `at` stand for."""
    step, unit = time_step(model)
    style.axes(ax).set_xlabel(style.plain(f"{label}, in {unit}", 48))
    for number, (name, values) in enumerate(lines.items()):
        ax.plot(step * at, values, label=style.plain(name, 26), **style.series(number))
    style.legend(ax, 4)


def _correlation(errors: Floats, other: Floats, lags: Array) -> Floats:
    """Return the errors' correlation with the other signal so many rows earlier."""
    a, b = (np.nan_to_num(each - np.nanmean(each)) for each in (errors, other))
    products = [a[lag:] @ b[: len(b) - lag] for lag in lags]
    return np.asarray(np.divide(products, np.linalg.norm(a) * np.linalg.norm(b) + 1e-300))
