"""From a table of runs to the runs that are worth making next."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ravine.arrays import Bools, Floats, Ints
from ravine.data import Source, thinned
from ravine.data.columns import why_unusable
from ravine.data.outliers import blank_outliers, outlier_notices, with_outlier_bounds
from ravine.data.targets import describe_targets
from ravine.encoding.columns import Column, describe_column, to_values, with_gap_codes
from ravine.errors import InputError, require, setting
from ravine.fitting.intervals import limits_of
from ravine.fitting.profile import extremes_of, whole_columns
from ravine.model.intervals import COVERAGE
from ravine.model.region import Region
from ravine.questions.acquisition import Planner, PointEncoder, Surrogate
from ravine.questions.evolution import row_keys
from ravine.questions.learning import findings, learned_space, narrowed
from ravine.questions.optimization import Proposals
from ravine.questions.request import Goals, Request, check_count
from ravine.questions.space import SearchSpace
from ravine.tables import as_kind, folded, kind_of, several
from ravine.text import count as counted
from ravine.text import listing
from ravine.threads import one_blas_thread

FEWEST_RUNS, _MOST_RUNS, _MOST_FEATURES = 5, 1000, 200
_FAILED = r"(?i)\s*(fail(ed|ure)?|error|crashed|aborted)\s*"
_MOST_FAILING = 0.25  # where a model of the runs that failed (1) and worked (0) is above it: avoid


def suggest(
    inputs: pd.DataFrame, responses: pd.DataFrame, request: Request, count: Any, seed: int = 0
) -> Proposals:
    """Choose the next `count` runs. A row with no result is a run under way."""
    check_count(count)
    require(seed >= 0, "The seed", seed, "0 or more")
    outputs, results, failed = _results(responses)
    columns, notices = _settable(inputs)
    goals = Goals(_with_names(request, list(responses)), columns, outputs, list(inputs))
    values = to_values(columns, inputs)
    outliers = blank_outliers(with_outlier_bounds(columns, values), values, inputs.index)
    notices += map(str, outlier_notices(outliers))
    region = Region.of(columns, values)
    learned = learned_space(columns, extremes_of(values), whole_columns(values), region)
    space = narrowed(learned, goals, rows=0)
    notices += findings(space, learned.constraints, rows=0)
    values = np.where(region.sums[:, :-1].any(axis=0), np.nan_to_num(values), values)

    is_made = failed | ~np.isnan(results).all(axis=1)
    pending = space.without_blanks(values[~is_made])[-_MOST_RUNS:]
    used = _used_rows(np.flatnonzero(is_made), goals.costs(values, results))
    if len(used) < is_made.sum():
        notices.append(f"Used {_MOST_RUNS:,} of the {is_made.sum():,} runs.")
    if len(pending):
        notices.append(f"Took {counted(len(pending), 'row')} with no result to be under way.")
    if failed.any():
        notices.append(f"Kept away from {counted(failed.sum(), 'run')} that failed.")
    if goals.objectives and not np.ptp(goals.costs(values, results)[used[~failed[used]]], 0).any():
        notices.append("Every run gave the same result, so these explore.")
        goals.objectives = []
    with one_blas_thread():
        surrogates = _surrogates(space, goals, values[used], results[used])
        planner = Planner(space, values[used], surrogates, goals.limits, goals.objectives)
        if failed.any():
            planner = _avoiding(planner, goals, results[used], failed[used])
        batch = planner.batch(count, pending, np.random.default_rng([seed, len(values)]))
    if len(batch) < count:
        notices.append(f"The ranges leave room for only {counted(len(batch), 'different run')}.")
    repeats = np.isin(row_keys(space.values(batch)), row_keys(values[is_made])).sum()
    if repeats:
        notices.append(f"No untried setting is left, so the last {repeats} repeat earlier runs.")
    table = _table(replace(planner, surrogates=surrogates), goals, learned, batch, results)
    predicted = table[[f"predicted_{column.name}" for column in outputs]].to_numpy()
    if (predicted != predicted.clip(*goals.limits)).any(axis=1).all():
        notices.append("None of these is predicted to meet the limits, but they might.")
    return Proposals(table, True, notices)


def _with_names(request: Request, responses: list[str]) -> Request:
    """Name the response that True stands for: the only one, or the only one with no range."""
    limited = {folded(str(name)) for name in several(request.ranges)}
    free = [name for name in responses if len(responses) == 1 or folded(name) not in limited]
    for key in "maximize", "minimize":
        given = several(getattr(request, key))
        names = [each for each in given if not isinstance(each, bool | np.bool_)]
        if any(isinstance(each, bool | np.bool_) and each for each in given):
            if len(free) != 1:
                raise InputError(f"Say which of {listing(responses)} to {key}.")
            names += free
        request = replace(request, **{key: names})
    return request


def _results(responses: pd.DataFrame) -> tuple[tuple[Column, ...], Floats, Bools]:
    """Return the responses' columns and numbers, and whether each run failed."""
    responses, failed = responses.copy(), np.zeros(len(responses), bool)
    for name, cells in responses.items():
        if kind_of(cells) != "number":
            has_failed = cells.astype(str).str.fullmatch(_FAILED).fillna(False).to_numpy(bool)
            failed |= has_failed
            try:
                responses[name] = as_kind(cells.astype(object).mask(has_failed), "number")
            except InputError as error:
                advice = "Runs are suggested for a target of numbers, or the word 'failed'. "
                raise InputError(advice + str(error)) from None
    for name, count in responses.count().items():
        if count + failed.sum() < FEWEST_RUNS or count < 2:
            raise InputError(
                f"Suggesting needs at least {FEWEST_RUNS} runs with a result for {name!r}, not "
                f"{count}. For the first runs, ask for a design."
            )
    columns, _ = describe_targets(responses, "regression")
    return columns, to_values(columns, responses), failed


def _settable(inputs: pd.DataFrame) -> tuple[tuple[Column, ...], list[str]]:
    """Return the columns that an experimenter sets. One that is constant may be given a range."""
    source, columns, left_out = Source.of(inputs), list[Column](), list[str]()
    for name, cells in inputs.items():
        is_usable = why_unusable(source, cells, inputs.columns) in ("", "the same in every row")
        is_sole_number = inputs.shape[1] == 1 and kind_of(cells) == "number"
        if is_usable and (is_sole_number or not _is_log_entry(cells)):
            columns.append(with_gap_codes(describe_column(cells), cells)[0])
        else:
            left_out.append(name)
    if not columns:
        raise InputError("The table has no input that could be set.")
    width = sum(len(column.levels) or 1 for column in columns)
    if width > _MOST_FEATURES:
        raise InputError(
            f"The table has {width:,} inputs and categories, and the limit for suggesting is "
            f"{_MOST_FEATURES}. Leave some out with " + setting("ignore") + "."
        )
    why = "dates, counters, remarks, predictions and empty columns are no settings"
    return tuple(columns), [f"Left out {listing(left_out)}: {why}."] if left_out else []


def _is_log_entry(cells: pd.Series) -> bool:
    """Return whether a column holds the dates of the runs, their count, or a remark on a few."""
    filled = cells.dropna().tolist()
    if kind_of(cells) == "number":
        return len(filled) > 7 and filled[0] in (0, 1) and bool((np.diff(filled) == 1).all())
    return kind_of(cells) == "date" or len(set(filled)) == len(filled) < len(cells) / 2


def _used_rows(made: Ints, costs: Floats) -> Ints:
    """Return the runs, or of very many, the best and a sample of the others."""
    if len(made) <= _MOST_RUNS or not costs.size:
        return thinned(made, _MOST_RUNS)
    order = made[np.argsort(costs[made].argsort(axis=0).argsort(axis=0).min(axis=1), kind="stable")]
    best = _MOST_RUNS // 4
    return np.append(order[:best], thinned(order[best:], _MOST_RUNS - best))


def _surrogates(
    space: SearchSpace, goals: Goals, values: Floats, results: Floats
) -> list[Surrogate]:
    # A model is most exact at the end that is wanted, whether by an objective or by one limit.
    signs = np.isfinite(goals.limits[1]).astype(int) - np.isfinite(goals.limits[0])
    signs = np.where(goals.signs, goals.signs, signs).tolist()
    features = PointEncoder(values, space)
    return [Surrogate.fit(features, values, *each) for each in zip(results.T, signs, strict=True)]


def _avoiding(planner: Planner, goals: Goals, results: Floats, failed: Bools) -> Planner:
    """Return a planner that keeps away from failures, which also count as the worst results.

    Otherwise a trend would promise most just where no run has given a result.
    """
    worst = np.where(goals.signs > 0, np.nanmax(results, axis=0), np.nanmin(results, axis=0))
    padded = np.where(failed[:, None] & (goals.signs != 0), worst, results)
    surrogates = _surrogates(planner.space, goals, planner.made, padded)
    failing = Surrogate.fit(surrogates[0].features, planner.made, failed.astype(float), 0)
    limits = np.column_stack([planner.limits, [-np.inf, _MOST_FAILING]])
    return replace(planner, surrogates=[*surrogates, failing], limits=limits)


def _table(
    planner: Planner, goals: Goals, learned: SearchSpace, batch: Floats, results: Floats
) -> pd.DataFrame:
    values, names = planner.space.values(batch), [c.name for c in goals.columns[goals.width :]]
    forecasts = [(each.stated or each).forecast(values, COVERAGE) for each in planner.surrogates]
    for forecast, cells in zip(forecasts, results.T, strict=True):
        forecast.clip(*limits_of(cells[~np.isnan(cells)], forecast.max()), out=forecast)
    added = {
        f"{part}_{name}": forecast[at]
        for at, part in enumerate(("predicted", "lower", "upper"))
        for name, forecast in zip(names, forecasts, strict=True)
    }
    low, high = extremes_of(planner.made)
    outside = ((values < low) | (values > high)).any(axis=1) | ~learned.polytope.holds(batch)
    added |= {"outside_training": outside, **goals.formula_columns(batch)}
    return pd.concat([planner.space.frame(batch), pd.DataFrame(added)], axis="columns")
