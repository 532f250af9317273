"""The fit of a dynamic system: records in, and out comes a model with its held-out runs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.data import Roles
from ravine.dynamics import tuning
from ravine.dynamics.held_out import Candidate, better
from ravine.dynamics.lags import Lags, lag_grid, shortfall
from ravine.dynamics.model import DynamicModel, Ending, run_free, timeline_of
from ravine.dynamics.preparation import Records, prepare
from ravine.dynamics.runs import Folds, Signals
from ravine.dynamics.search import train_networks
from ravine.dynamics.settings import DynamicSettings
from ravine.dynamics.smoothing import fit_smoothers
from ravine.dynamics.summary import DynamicSummary, Horizons, Tried
from ravine.encoding import to_values
from ravine.errors import InputError
from ravine.halt import Halt, Watch
from ravine.model import Measures
from ravine.notices import Notice
from ravine.tables import match_name
from ravine.text import count
from ravine.threads import one_blas_thread


@dataclass(frozen=True, eq=False)
class DynamicFit:
    """A model, with its free runs beside the measured signals."""

    model: DynamicModel
    signals: Signals
    ran: Floats  # rows x outputs, scaled; NaN where no run went
    times: Floats | None = None  # each row's value of the order, if there is one; NaN at a gap
    fresh: Measures | None = None  # the errors, if the runs are of another table


def fit_dynamic(
    frame: pd.DataFrame, roles: Roles, settings: DynamicSettings, watch: Watch
) -> DynamicFit:
    """Fit a dynamic model. Raises `Halted` if it is stopped before its first linear model."""
    table = replace(roles, order=None).apply(frame)  # records may have both groups and an order
    records = prepare(frame, table, roles.order and match_name(roles.order, [*frame]))
    with one_blas_thread(), watch.halt.within(settings.time_limit) as halt:
        chosen = _choose(records, settings, watch, halt)
        summary = _summarise(records, chosen, chosen.stop or halt.reason)
    endings = _endings(records, frame, chosen)
    model = DynamicModel(
        records.layout,
        tuple(table.inputs.columns),
        chosen.lags,
        tuple(chosen.networks.values()),
        *list(endings.values())[-1][:2],
        summary,
        smoothers=chosen.smoothers,
        endings=endings if records.layout.group or chosen.smoothers else {},
        floored=bool(chosen.smoothers or not records.signals.inputs),
        notices=(*records.notices, *_cautions(summary, records.layout.scale)),
    )
    return DynamicFit(model, records.signals, chosen.laid_out(), records.timeline.stamps(frame))


def _choose(records: Records, settings: DynamicSettings, watch: Watch, halt: Halt) -> Candidate:
    """Fit whichever of smoothers and networks the settings allow, and return the better."""
    signals, grid = records.signals, lag_grid(records.signals, settings)
    fault = shortfall(signals, grid[0][0], sum(settings.hidden or ()))
    has_season = (settings.season or 0) > 1
    if settings.asks_network and fault:
        raise InputError(fault)
    if settings.asks_network and not has_season:
        return train_networks(signals, grid, settings, watch, halt)
    smoothed = _smooth(records, settings.season, halt)
    is_series = not signals.inputs or smoothed.lags.season > 0
    is_short = is_series and 2 * np.median(signals.age) < tuning.LONG_SERIES
    if fault or ((has_season or is_short) and not settings.states):
        return smoothed
    trained = train_networks(signals, grid, settings, watch, halt)
    return replace(better(smoothed, trained, is_series), scores=trained.scores, stop=trained.stop)


def _smooth(records: Records, season: int | None, halt: Halt) -> Candidate:
    signals, layout = records.signals, records.layout
    usual = layout.order.seasons if layout.order and layout.order.is_dated else tuning.USUAL_SEASONS
    smoothers = []
    for output, zero in enumerate((-layout.centre / layout.scale)[: signals.outputs].tolist()):
        smoothers += fit_smoothers(signals, output, zero, usual, season, halt)
    season, taps = max(s.period for s in smoothers), 1 + max(s.echo[0] for s in smoothers)
    lags = Lags(0, taps, (0,) * signals.inputs, season=season if season > 1 else 0, smoothing=True)
    longest = max(tuning.FORECAST, 2 * season, len(signals) // 5 if signals.inputs else 0)
    return Candidate(Folds(signals, 1, longest), lags, tuple(smoothers))


def _summarise(records: Records, chosen: Candidate, stop: str) -> DynamicSummary:
    layout, signals, runs = records.layout, records.signals, chosen.runs(tuning.MANY_RUNS)
    outputs, expected = chosen.compared(runs)
    truth, scale = runs.pick(records.truth), layout.scale[: signals.outputs]
    # Each number of steps ahead counts alike, though only the longest runs reach the last.
    weights = 1 / np.isfinite(truth).any(axis=2).sum(axis=0).clip(1)
    rows = int(np.count_nonzero(signals.complete[np.unique(runs.rows)]))  # runs overlap
    found = [replace(layout.measure(truth, layout.decode(y), weights), rows=rows) for y in outputs]
    errors = [(each - runs.truth) * scale for each in outputs]
    expected = None if expected is None else expected * scale
    unit = float(scale[0]) if signals.outputs == 1 else 1.0
    horizons = Horizons.of(errors, records.groups[runs.starts], expected, chosen.lags.integrating)
    return DynamicSummary(
        int(np.count_nonzero(signals.complete)),
        len(records.timeline.records) if chosen.smoothers else int(np.sum(signals.age == 1)),
        runs.rows.shape[1],
        *(found[0], found[1], found[2]),
        horizons=horizons,
        tried=tuple(Tried(*design, error * unit) for design, error in chosen.scores.items()),
        stop=stop,
    )


def _endings(records: Records, frame: pd.DataFrame, chosen: Candidate) -> dict[str, Ending]:
    """Return the end of each group's last record, which is its last row that has every input."""
    layout, timeline, signals = records.layout, records.timeline, records.signals
    has_inputs = np.isnan(timeline.scatter(to_values(layout.inputs, frame))).sum(axis=1) == 0
    times, endings = layout.order.times(frame) if layout.order else None, {}
    channels = np.hstack([signals.measured, signals.values[:, signals.outputs :]])
    for record in timeline.records:
        known = record.start + np.flatnonzero(signals.complete[record])
        if known.size:
            first = known[-(1 if chosen.smoothers else max(chosen.lags.reach, 1)) :][0]
            earlier = np.hsplit(channels[known[-tuning.MEMORY :][0] : first], [signals.outputs])
            states = tuple(each.follow(each.rows(*earlier))[1] for each in chosen.smoothers)
            last = record.start + np.flatnonzero(has_inputs[record] | signals.complete[record])[-1]
            time = None if times is None else float(times[timeline.rows[last]])
            rows, phase = channels[first : last + 1].copy(), len(earlier[0]) if states else 0
            endings[records.groups[last]] = Ending(rows, time, states, phase)
    return endings


def _cautions(summary: DynamicSummary, stds: Floats) -> list[Notice]:
    validation, cautions = summary.validation, []
    if validation.rows < tuning.FEW_HELD_OUT:
        cautions.append(Notice("few_held_out", {"rows": validation.rows}))
    if validation.error > tuning.NO_GAIN * summary.repeating.error:
        cautions.append(Notice("no_gain", {"guess": "that what was last measured will repeat"}))
    if summary.horizons.growth.any():
        cautions.append(Notice("growing_error", {"steps": summary.horizon}))
    elif (np.array(validation.rms, float) > tuning.NO_GAIN * stds[: len(validation.rms)]).all():
        cautions.append(Notice("no_gain", {"guess": "the mean"}))
    return cautions


def replay(
    model: DynamicModel, frame: pd.DataFrame, truth: Floats, horizon: int | None = None
) -> DynamicFit:
    """Run each record of a table from its fewest measured rows, and score the rest on `truth`."""
    timeline, values = timeline_of(model, frame, truth)
    signals = Signals.of(model.layout.encode(values), len(model.names), timeline.firsts)
    earlier = pd.Series(signals.complete).groupby(signals.origins).cumsum() - signals.complete
    given = earlier.to_numpy()[timeline.steps, None] < model.lags.reach
    scored = np.where(given, np.nan, truth)
    if np.isnan(scored).all():
        start = count(model.lags.reach, "row")
        raise InputError(f"No row after the first {start} has a target, so none can be scored.")
    run = run_free(model, frame, np.where(given | bool(horizon), truth, np.nan), horizon, False)
    measures = model.layout.measure(scored, run.outputs)
    ran = timeline.scatter(np.where(run.ahead[:, None] > 0, run.outputs, np.nan))
    ran = (ran - model.layout.centre[: signals.outputs]) / model.layout.scale[: signals.outputs]
    return DynamicFit(model, signals, ran, timeline.stamps(frame), measures)
