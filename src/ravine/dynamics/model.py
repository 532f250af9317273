"""A fitted model of a dynamic system, and its free runs over a table."""

import logging
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ravine.arrays import Bools, Floats, Ints
from ravine.dynamics.channels import Channels
from ravine.dynamics.lags import Lags
from ravine.dynamics.narx import Narx
from ravine.dynamics.runs import Runs, Signals
from ravine.dynamics.smoothing import Smoother, median_of
from ravine.dynamics.summary import DynamicSummary, describe, tried_table
from ravine.dynamics.timeline import Timeline, ages, lasting_gaps, since_measured
from ravine.encoding.columns import UNSEEN, Column, known_columns, name_row, to_values
from ravine.errors import InputError, check_parts, require, setting
from ravine.files import FilePath
from ravine.limits import MAX_AHEAD
from ravine.model import file
from ravine.model.wording import aligned
from ravine.notices import Notice, worded
from ravine.tables import Known, cell_text
from ravine.text import count, listing

_WORSE = 2  # times the stated error, from which a run earns a warning
# The middle three of five span about one standard deviation. The five share most of their rows, so
# the error of any one is (5 - 1) / √5 times as large (the jackknife).
_JACKKNIFE = 1.8


class Ending(NamedTuple):
    """The last rows of a training record, as channels, from which its forecast starts."""

    rows: Floats
    time: float | None  # of the last
    states: tuple[Floats, ...] = ()  # each smoother's, which stands in for all the earlier rows
    phase: int = 0  # the number of those


@dataclass(frozen=True, eq=False)
class DynamicModel:
    """Networks, or else smoothers, that each run on their own outputs. Their median is given."""

    layout: Channels
    offered: tuple[str, ...]  # every input column of the training table, used or not
    lags: Lags
    members: tuple[Narx, ...]
    last_rows: Floats  # the ending of the last record
    last_time: float | None
    summary: DynamicSummary
    smoothers: tuple[Smoother, ...] = ()
    endings: dict[str, Ending] = field(default_factory=dict)  # by group
    floored: bool = False  # an output that was never negative is never predicted so
    notices: tuple[Notice, ...] = ()

    task = "dynamic"
    histograms = None

    def __post_init__(self) -> None:
        outputs, inputs = len(self.targets), len(self.layout.sources) - len(self.targets)
        check_parts("its lags", self.members or self.smoothers, len(self.lags.delays) == inputs)
        for member in self.members:
            has_taps = np.array_equal((member.lags, member.channels), self.lags.taps(outputs))
            check_parts("a network", member.seen == outputs, has_taps)
        sizes = [4 + each.period + inputs * (1 + each.echo[0]) for each in self.smoothers]
        shapes = [(size + 3, size) for size in sizes]
        for ending in self.endings.values():
            check_parts("a smoother", [state.shape for state in ending.states] == shapes)

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.layout.inputs

    @property
    def targets(self) -> tuple[Column, ...]:
        return self.layout.targets

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(target.name for target in self.targets)

    @property
    def reach(self) -> int:
        """The longest lag of a network, or 0 for smoothing."""
        return max(self.members[0].reach, 1) if self.members else 0

    @property
    def floors(self) -> Floats:
        return np.where(self.floored & (self.layout.low[: len(self.targets)] >= 0), 0, -np.inf)

    def ending(self, group: object = None) -> Ending | None:
        """Return the end of that group's training record, or by default of the last one."""
        last = next(reversed(self.endings.values()), Ending(self.last_rows, self.last_time))
        return last if group is None else self.endings.get(cell_text(group))

    def simulate(self, channels: Floats, after: Ending | None = None) -> tuple[Floats, Floats]:
        """Return one record's scaled outputs, with each NaN run free, and their standard errors."""
        if self.members:
            return self._median([each.run(channels[None], True)[0] for each in self.members])
        measured, inputs = np.hsplit(channels, [len(self.targets)])
        states, phase = (after.states, after.phase) if after else ((), 0)
        starts = zip_longest(self.smoothers, map(np.copy, states))
        outs = (each.follow(each.rows(measured, inputs), state, phase)[0] for each, state in starts)
        outputs, errors = median_of(self.smoothers, outs)
        outputs[np.isnan(measured).cumprod(axis=0) > 0] = np.nan  # before the first measurement
        return np.where(np.isnan(measured), outputs, measured), errors * np.isnan(measured)

    def look_ahead(self, channels: Floats, first: int, horizon: int) -> tuple[Floats, Floats, Ints]:
        """Return the same from row `first` on, from `horizon` rows earlier, and the steps ahead."""
        rows, starts = np.arange(len(channels)), np.arange(first, len(channels))
        signals = Signals(channels, channels[:, : len(self.targets)], rows, 0 * rows)
        runs = Runs(signals, starts, np.minimum(starts + horizon, len(channels)))
        if self.members:
            outputs, errors = self._median([runs.resumed(each) for each in self.members])
        else:
            outputs, errors = median_of(self.smoothers, (s.forecast(runs) for s in self.smoothers))
        run = np.maximum(starts - first - horizon + 1, 0)
        step = starts - starts[run]
        ahead = step + 1 + since_measured(signals.measured)[starts[run] - 1]
        return outputs[run, step], errors[run, step], ahead

    def _median(self, runs: list[Floats]) -> tuple[Floats, Floats]:
        """The errors come from the quartiles, so that one unstable member does not decide them."""
        lower, median, upper = np.quantile(runs, [0.25, 0.5, 0.75], axis=0)[..., : len(self.names)]
        return median, _JACKKNIFE * (upper - lower)

    @property
    def table_names(self) -> tuple[str, ...]:
        return (*self.offered, *self.names, *filter(None, [self.layout.group]))

    @property
    def known(self) -> Known:
        order = [self.layout.order.column, *self.layout.order.parts] if self.layout.order else []
        return known_columns([*self.layout.columns, *order], self.table_names)

    @property
    def hidden(self) -> int:
        return self.members[0].hidden if self.members else 0

    @property
    def size(self) -> str:
        """Its members in words."""
        kind = "network" if self.hidden else "linear model" if self.members else "smoother"
        units = f" of {count(self.hidden, 'tanh unit')}" if self.hidden else ""
        return f"the median of {count(len(self.members or self.smoothers), kind)}{units}"

    def tabulate(
        self, frame: pd.DataFrame, coverage: float | None = None, threads: int | None = 1
    ) -> pd.DataFrame:
        """Return the columns that a prediction adds to whole records."""
        return tabulate(self, frame, coverage, None, None)[1]

    def describe(self) -> list[str]:
        return describe(self.summary, self.layout, self.lags, self.size)

    def describe_search(self) -> list[str]:
        return aligned(tried_table(self.summary, self.layout))

    def facts(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "targets": self.names,
            "inputs": [column.name for column in self.columns],
            "lags": asdict(self.lags),
            "past": self.lags.past,
            "hidden": self.hidden,
            "members": len(self.members or self.smoothers),
            **self.summary.facts(self.names),
            "notices": worded(self.notices),
        }

    def save(self, path: FilePath) -> None:
        file.write(path, "dynamic model", self)


class FreeRun(NamedTuple):
    """A model's run over a table. Each array has an entry for each of its rows."""

    outputs: Floats  # rows x targets; a measured one is as it was given
    errors: Floats  # rows x targets: the RMS error to expect
    ahead: Ints  # steps since every output was last measured
    outside: Bools  # whether the row rests on a value that training did not cover, or on a gap

    def interval(self, model: DynamicModel, coverage: float) -> tuple[Floats, Floats]:
        half = self.errors * [each.at(coverage)[1] for each in model.summary.horizons.quantiles]
        return np.clip(self.outputs - half, model.floors, self.outputs), self.outputs + half

    def warn(self, model: DynamicModel) -> None:
        """Log a warning if no row was predicted, or if the run may be far worse than was stated."""
        free, summary, log = self.errors[self.ahead > 0], model.summary, logging.getLogger("ravine")
        worst = summary.validation.error * summary.horizons.shares[None].max()
        if not free.size:
            log.warning(
                "Every row has its target, so none ran free, and each comes back as it is. Leave "
                "the later ones empty, or give " + setting("horizon") + "."
            )
        elif (expected := np.sqrt(np.mean(free**2))) > _WORSE * worst:
            log.warning(
                f"The RMS error could reach {expected:.2g} in this run of "
                f"{count(self.ahead.max(), 'step')}. The stated {summary.validation.error:.2g} is "
                f"of held-out runs of up to {summary.horizon:,}. Intervals allow for that."
            )


def run_free(
    model: DynamicModel, frame: pd.DataFrame, past: Floats, horizon: int | None, carry_on: bool
) -> FreeRun:
    """Run free wherever `past`, which is rows x targets, has a gap, or else from `horizon` back.

    A record with no measured row follows on from training, if its times say so or to `carry_on`.
    """
    layout, outputs = model.layout, len(model.targets)
    timeline, values = timeline_of(model, frame, past)
    channels, age, rows = layout.encode(values), ages(timeline.firsts), timeline.steps
    if horizon is not None:
        check_ahead(horizon, "The horizon", 20 * MAX_AHEAD // channels.size)
    _check_inputs(model, channels, timeline, frame.index)
    unusual = np.isnan(channels[:, outputs:]).any(axis=1)
    unusual |= (values[:, [bool(each.levels) for each in layout.columns]] == UNSEEN).any(axis=1)
    inputs = pd.DataFrame(channels[:, outputs:]).groupby(np.cumsum(timeline.firsts))
    channels[:, outputs:] = inputs.ffill().fillna(0.0)

    errors, ahead, seen = np.zeros((len(age), outputs)), np.zeros_like(age), age.copy()
    horizons, last = model.summary.horizons, [None, *model.endings][-1] if carry_on else None
    for steps in timeline.records:
        record, row = channels[steps], frame.iloc[timeline.rows[steps][:1]]
        group = cell_text(row[layout.group].iloc[0]) if layout.group in row else last
        before = _carried(model, record, row, carry_on) or Ending(record[:0], None)
        whole, own = np.vstack([before.rows, record]), slice(-len(record), None)
        ahead[steps] = since_measured(whole[:, :outputs])[own]
        seen[steps] += len(before.rows) + before.phase
        whole = whole if before.states else _started(model, whole, name_row(row.index, 0))
        record[:, :outputs], errors[steps] = (each[own] for each in model.simulate(whole, before))
        first = max(len(whole) - len(record), model.reach + model.lags.past)
        if horizon and first < len(whole) and not before.states:
            later = slice(steps.stop + first - len(whole), steps.stop)
            found = model.look_ahead(whole, first, horizon)
            channels[later, :outputs], errors[later], ahead[later] = found
        errors[steps] *= layout.scale[:outputs]
        if model.members:
            usual = horizons.at(ahead[steps]) * horizons.shares.get(group, horizons.shares[None])
            errors[steps] = np.maximum(usual, errors[steps])

    outside = ages(unusual | layout.outside(channels)) <= np.minimum(age, model.reach)
    outside |= (ahead > 0) & (seen < model.lags.reach)  # it needs inputs from before its record
    predicted = np.maximum(layout.decode(channels[:, :outputs]), model.floors)[rows]
    is_given = ~np.isnan(past) & (ahead[rows, None] == 0 if horizon else True)
    return FreeRun(np.where(is_given, past, predicted), errors[rows], ahead[rows], outside[rows])


def _carried(model: DynamicModel, record: Floats, row: pd.DataFrame, always: bool) -> Ending | None:
    """Return the ending that a record follows on from, `always` or by its first `row`'s time."""
    order, group, outputs = model.layout.order, model.layout.group, len(model.targets)
    ending = model.ending(row[group].iloc[0] if group in row else None)
    if ending is None or not np.isnan(record[:, :outputs]).all():
        return None
    overlap = 0 if always else -1
    if order and order.name in row and ending.time is not None:
        overlap = round((ending.time - order.times(row)[0]) / order.step) + 1
    # It may begin among the last rows of training, if those had no outputs.
    blank = since_measured(ending.rows[:, :outputs])[-1]
    kept = ending.rows[: len(ending.rows) - overlap]
    return ending._replace(rows=kept) if 0 <= overlap <= blank else None


def _started(model: DynamicModel, record: Floats, where: str) -> Floats:
    """Return the record after some steady rows. Short gaps among its first outputs are bridged."""
    outputs, needed = record[:, : len(model.targets)], model.lags.past
    if np.isnan(outputs[:needed]).any():
        gaps = lasting_gaps(outputs, np.arange(len(outputs)) == 0)
        is_short = np.isfinite(outputs).all(axis=1).sum() < needed
        if gaps[:needed].any() if model.members else is_short:
            raise InputError(
                f"A run starts from {count(needed, 'measured row')} of {listing(model.names)}, and "
                f"the record that begins in {where} has fewer. Give them (in Python, as past), or "
                "the times that follow a training record's, or use " + setting("ahead") + "."
            )
        if model.members:
            outputs[:needed] = pd.DataFrame(outputs).interpolate().to_numpy()[:needed]
    return np.vstack([np.tile(record[0], (model.reach, 1)), record])


def timeline_of(model: DynamicModel, frame: pd.DataFrame, past: Floats) -> tuple[Timeline, Floats]:
    """Return a table's timeline, by the fit's order and groups, and its values by step."""
    if not len(frame):
        raise InputError("The table has no rows.")
    layout, values = model.layout, np.hstack([past, to_values(model.columns, frame)])
    order = layout.order if layout.order and layout.order.name in frame else None
    idle = np.isnan(values).all(axis=1)
    timeline = Timeline.of(frame, order, layout.group, idle, bridge=not model.members)
    return timeline, timeline.scatter(values)


def tabulate(
    model: DynamicModel, frame: pd.DataFrame, coverage: float | None, ahead: Any, horizon: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table, lengthened by `ahead` rows, and the columns that a prediction adds."""
    frame = frame if ahead is None else _lengthened(model, frame, ahead)
    past = to_values(model.targets, frame.reindex(columns=model.names))
    run = run_free(model, frame, past, horizon, carry_on=ahead is not None)
    run.warn(model)
    parts = {"predicted": run.outputs}
    if coverage is not None:
        parts["lower"], parts["upper"] = run.interval(model, coverage)
    added = {f"{k}_{name}": parts[k][:, i] for k in parts for i, name in enumerate(model.names)}
    rest = {"steps_ahead": run.ahead, "outside_training": run.outside}
    return frame, pd.DataFrame(added | rest, frame.index)


def _lengthened(model: DynamicModel, frame: pd.DataFrame, ahead: int) -> pd.DataFrame:
    """Add enough rows to the table for `ahead` to follow each group's last measured one."""
    check_ahead(ahead)
    past = to_values(model.targets, frame.reindex(columns=model.names))
    timeline, values = timeline_of(model, frame, past)
    order, group, added = timeline.order, model.layout.group, {}
    for steps in timeline.records:
        last = frame.iloc[timeline.rows[steps][-1:]]
        blank = since_measured(values[steps, : len(model.names)])[-1]
        more = pd.DataFrame(index=range(ahead - blank))
        if order:
            more = more.assign(**order.cells(order.after(order.times(last)[0], len(more))))
        name = last[group].iloc[0] if group in frame else None
        added[name] = more if name is None else more.assign(**{str(group): name})
    longer = pd.concat([frame, *added.values()])
    numbers = frame.index.max() + 1 + np.arange(len(longer) - len(frame))
    longer.index = pd.Index(np.append(frame.index, numbers), name=frame.index.name)
    longer.attrs = frame.attrs
    return longer


def check_ahead(ahead: int, what: str = "The rows ahead", most: int = MAX_AHEAD) -> None:
    allowed = isinstance(ahead, int | np.integer) and 0 < ahead <= most
    require(allowed, what, ahead, f"a whole number from 1 to {most:,}")


def _check_inputs(
    model: DynamicModel, channels: Floats, timeline: Timeline, index: pd.Index
) -> None:
    """Refuse to run free on an input that is missing for more than a short gap."""
    layout, outputs = model.layout, len(model.targets)
    age, lacking = ages(timeline.firsts), lasting_gaps(channels[:, outputs:], timeline.firsts)
    free = np.isnan(channels[:, :outputs]).any(axis=1) & (timeline.rows >= 0)
    for channel, delay in enumerate(model.lags.delays):
        needing = np.roll(lacking[:, channel], delay) & (age >= delay) & free
        if needing.any():
            name = layout.columns[layout.sources[outputs + channel][0]].name
            rows = timeline.rows[: needing.argmax() - delay + 1]
            raise InputError(
                f"The input {name!r} is missing from {name_row(index, rows[rows >= 0][-1])} on. A "
                f"free run needs its future values: give one for every row to be predicted."
            )
