"""From a table to the signals that a dynamic fit learns from."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from ravine.arrays import Array, Floats
from ravine.data import Labelled, Source
from ravine.data.clocks import Clock, find_clocks
from ravine.data.columns import choose_columns
from ravine.data.outliers import blank_outliers, outlier_notices, with_outlier_bounds
from ravine.data.targets import describe_targets
from ravine.dynamics import tuning
from ravine.dynamics.channels import Channels
from ravine.dynamics.runs import Signals
from ravine.dynamics.timeline import SHORT_GAP, Order, Timeline, lasting_gaps
from ravine.encoding.columns import Column, outlier_mask, to_values
from ravine.errors import InputError, setting
from ravine.limits import MAX_CHANNELS
from ravine.notices import Notice
from ravine.tables import cell_text


@dataclass(frozen=True, eq=False)
class Records:
    """A table as signals, with what it takes to get back to its columns and rows."""

    layout: Channels
    timeline: Timeline
    signals: Signals
    truth: Floats  # steps x outputs in their units, with any outliers
    groups: Array  # the name of each step's, or ""
    notices: list[Notice]


def prepare(frame: pd.DataFrame, table: Labelled, time: str | None) -> Records:
    """Put the rows in order of time, choose the inputs, and scale them as signals."""
    if not len(table):
        raise InputError("The table has no rows.")
    if table.weights is not None:
        raise InputError("Row weights cannot apply to a dynamic model. Leave them out.")
    targets = describe_targets(table.targets, "regression")[0]
    truth, group = to_values(targets, table.targets), getattr(table.groups, "name", None)
    cells = dict(table.inputs.items())
    # A signal named "step" repeats its values, where a time has more.
    clocks = sorted(find_clocks(cells), key=lambda clock: -len(np.unique(clock.times(cells))))
    order = _find_order(frame, clocks, time or "", group or "")
    notices = [Notice("found_order", {"name": order.name})] if order and not time else []
    offered = table.inputs.drop(columns=order.name if order else [], errors="ignore")
    inputs, left_out = choose_columns(Source.of(offered), offered, needed=False)
    values = to_values(inputs, offered)
    known = values[~np.isnan(truth).all(axis=1)]
    rare = lasting_gaps(known, np.zeros(len(known), bool)).mean(axis=0) > 0.5
    idle = np.isnan(np.hstack([truth, values[:, ~rare]])).all(axis=1)
    timeline = Timeline.of(frame, order, group, idle, True)
    rising = [clock for clock in clocks if (_changes(timeline, clock.times(cells)) >= 0).all()]
    timed = np.fromiter(map(partial(_is_time, rising, timeline), inputs, values.T), bool)
    for reason, marked in ("mostly empty", rare), ("a time, which is no input to a system", timed):
        if names := tuple(column.name for column in compress(inputs, marked)):
            left_out.append(Notice("left_out_columns", {"names": names, "reason": reason}))

    values = np.hstack([truth, values[:, ~rare & ~timed]])
    columns = targets + tuple(compress(inputs, ~rare & ~timed))
    columns = _with_bounds(columns, timeline.scatter(values), len(targets))
    notices += left_out + outlier_notices(blank_outliers(columns, values, offered.index))
    inputs, unscaled = columns[len(targets) :], np.array([[0.0], [1], [0], [0]])
    layout = Channels(targets, inputs, timeline.order, group, *unscaled)
    if len(layout.sources) - len(targets) > MAX_CHANNELS:
        raise InputError(
            f"A dynamic model takes at most {MAX_CHANNELS} inputs, and a category is one for each "
            "level after its first. Leave some out with " + setting("ignore") + "."
        )
    channels = layout.encode(timeline.scatter(values))
    lost = lasting_gaps(channels, timeline.firsts).any(axis=1)
    if dropped := int(np.count_nonzero(lost & (timeline.rows >= 0))):
        notices.append(Notice("long_gaps", {"rows": dropped}))
    kept = channels[~lost]
    _check(kept, targets, int(np.sum(~lost & ~timeline.firsts)))
    low, high, centre = np.nanmin(kept, axis=0), np.nanmax(kept, axis=0), np.nanmean(kept, axis=0)
    scale = np.where(low < high, np.nanstd(kept, axis=0), 1)
    layout = replace(layout, centre=centre, scale=scale, low=low, high=high)
    signals = Signals.of((channels - centre) / scale, len(targets), timeline.firsts)
    labels = frame[group].map(cell_text) if group else pd.Series("", frame.index)
    groups = labels.to_numpy(object)[timeline.rows[signals.origins]]
    return Records(layout, timeline, signals, timeline.scatter(truth), groups, notices)


def _find_order(frame: pd.DataFrame, clocks: list[Clock], time: str, group: str) -> Order | None:
    """Return the order that is named, or the first clock's. Its parts count if its times repeat."""
    for clock in clocks:
        if time in ("", clock.names[0]):
            repeats = frame.duplicated([clock.names[0], *filter(None, [group])]).mean() > 1 / 3
            return Order.of(frame, clock.names[0], clock.columns[1:] if repeats else ())
    return Order.of(frame, time, ()) if time else None


def _changes(timeline: Timeline, values: Floats) -> Floats:
    found = np.diff(timeline.scatter(values[:, None])[:, 0])[~timeline.firsts[1:]]
    return np.asarray(found[~np.isnan(found)])


def _is_time(clocks: list[Clock], timeline: Timeline, column: Column, values: Floats) -> bool:
    """Return whether a column is a date, counts the rows, or belongs to one of the clocks."""
    changes = _changes(timeline, values)
    is_steady = bool(changes.any()) and np.allclose(changes, changes[0], rtol=0.01, atol=0)
    return is_steady or column.kind == "date" or any(column.name in each.names for each in clocks)


def _with_bounds(columns: tuple[Column, ...], values: Floats, outputs: int) -> tuple[Column, ...]:
    """Return the columns with bounds for outliers, unless the outputs answer those of an input."""
    bounded = with_outlier_bounds(columns, values)
    doses = outlier_mask(bounded, values)[:, outputs:].any(axis=1)
    if not doses.any():
        return bounded
    jumps = pd.DataFrame(values[:, :outputs]).diff().abs()
    answers = jumps[::-1].rolling(SHORT_GAP, 1).max()[::-1]
    return columns if (answers[doses].median() > 3 * answers.quantile(0.9)).any() else bounded


def _check(channels: Floats, targets: tuple[Column, ...], usable: int) -> None:
    if usable < tuning.FEWEST_VALUES:
        raise InputError(
            f"The record is too short, or has too many gaps: {usable} rows follow another and have "
            f"all their columns, and {tuning.FEWEST_VALUES} are needed."
        )
    for target, own in zip(targets, channels.T, strict=False):
        if np.nanmin(own) == np.nanmax(own):
            raise InputError(f"The target {target.name!r} never changes, so it cannot be learned.")
