"""Predicting the outputs of a dynamic system."""

from dataclasses import dataclass, field, fields
from statistics import fmean
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from ravine.arrays import Bools, Floats
from ravine.data import Roles
from ravine.data.collections import computed
from ravine.dynamics.fit import DynamicFit, fit_dynamic, replay
from ravine.dynamics.linear import linearize
from ravine.dynamics.model import DynamicModel, FreeRun, check_ahead, run_free
from ravine.dynamics.settings import DynamicSettings
from ravine.encoding.columns import find_label, to_values
from ravine.errors import InputError, unknown
from ravine.estimators import base
from ravine.estimators.base import Estimator, as_column, as_tuple, flattened, named_like, warn
from ravine.halt import Watch
from ravine.tables import as_frame, readings_of, record
from ravine.text import distinct


@dataclass(eq=False, repr=False, kw_only=True)
class DynamicRegressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Learns how outputs follow from their own past and from inputs, and then runs free.

    Free runs on held-out rows choose the kind of model, and every setting that is left as None.
    lags: a pair, of how many earlier values a network sees of each output and of each input.
    delay: the rows that pass before an input acts.
    states: how many hidden states a network carries in place of lags, or 0 for lags alone.
    season: the rows in a season, which asks for exponential smoothing, or 0 for no season.
    hidden_layer_sizes: the number of tanh units, or () for a linear model.
    trainer: "lm" for Levenberg-Marquardt, or "bayes" for Bayesian regularisation.
    time_limit, random_state, n_jobs: the most seconds, the seed, and the number of threads.

    After `fit`, `validation_error_` is the RMS error of the held-out runs, whose length `describe`
    gives. A run starts from `n_past_` measured rows. `lags_`, `delays_`, `states_`, `season_` and
    `hidden_layer_sizes_` are what was chosen.
    """

    lags: Any = None
    delay: int | None = None
    states: int | None = None
    season: int | None = None
    hidden_layer_sizes: Any = None
    trainer: str = "lm"
    time_limit: float | None = None
    random_state: int | None = 0
    n_jobs: int | None = None
    model_: DynamicModel = field(init=False)

    def fit(self, X: Any, y: Any, groups: Any = None, *, order: Any = None) -> Self:
        """Learn from rows in order of time. X is None for a series with no inputs.

        Each of the `groups` is one record. `order` gives each row's time. Without it, an index of
        dates or a column of times serves.
        """
        X, y = computed(X), computed(y)
        if y is None or isinstance(y, str):
            raise InputError("Give the outputs themselves as y, as in table['level'].")
        targets = self._targets(y)
        inputs = targets[[]] if X is None else self._new_frame(_as_table(X))
        if shared := [name for name in targets if name in inputs]:
            raise InputError(f"X holds the output {shared[0]!r}. Leave it out: its lags are made.")
        order = _dates(X, y) if order is None else order
        taken = [*inputs, *targets]
        group, time = _role(groups, "group", taken), _role(order, "time", taken)
        frame = _beside(inputs, targets, {group: groups, time: order})
        unoffered = (time,) if time and time not in inputs else ()
        roles = Roles(tuple(targets), unoffered, group=group, order=time)
        given = self.get_params() | {"seed": self._seed(), "threads": self.n_jobs}
        given |= {"lags": as_tuple(self.lags), "hidden": as_tuple(self.hidden_layer_sizes)}
        settings = DynamicSettings(*(given[each.name] for each in fields(DynamicSettings)))
        self._fit = fit_dynamic(frame, roles, settings, Watch())
        warn(self._fit.model.notices)
        return self._adopt(self._fit.model)

    def predict(
        self, X: Any, past: Any = None, groups: Any = None, *, horizon: int | None = None
    ) -> Floats:
        """A value for each row of X. `past` holds the outputs of its first rows; the rest run free.

        A row that `past` gives comes back as it is, unless it is predicted from the measurements
        up to `horizon` rows before it. NaN in `past` runs free, so each of `groups` has a start.
        """
        run = self._run(X, past, groups, horizon)
        run.warn(self.model_)
        return flattened(run.outputs)

    def predict_interval(
        self,
        X: Any,
        past: Any = None,
        groups: Any = None,
        coverage: float = 0.9,
        horizon: int | None = None,
    ) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold the truth for about that share of free-running rows."""
        lower, upper = self._run(X, past, groups, horizon).interval(self.model_, coverage)
        return flattened(lower), flattened(upper)

    def outside_training(self, X: Any, past: Any = None, groups: Any = None) -> Bools:
        """For each row, whether it rests on a gap, or on values beyond those of training."""
        return self._run(X, past, groups, None).outside

    def forecast(self, steps: int, X: Any = None, group: Any = None) -> Any:
        """The rows after a training record, by their times if it had any. X holds their inputs."""
        return self._forecast(steps, X, group, None)[0]

    def forecast_interval(
        self, steps: int, X: Any = None, coverage: float = 0.9, group: Any = None
    ) -> tuple[Any, ...]:
        """Lower and upper bounds for `forecast`, which hold about that share of the true values."""
        return self._forecast(steps, X, group, coverage)

    def score(self, X: Any, y: Any, groups: Any = None, horizon: int | None = None) -> float:
        """R² of a free run from each record's first rows, averaged over the outputs."""
        measures = replay(self.model_, *self._table(X, y, groups), horizon).fresh
        assert measures is not None
        return fmean(r2 or 0.0 for r2 in measures.r2)

    def linearize(self, at: dict[str, Any] | None = None) -> Any:
        """A discrete `scipy.signal.StateSpace` for small changes, once the outputs have settled.

        `at` gives steady inputs by name, and the others rest at their means. The system has the
        columns' units, and its `dt` is the step of time, in seconds for dates.
        """
        layout, names = self.model_.layout, [column.name for column in self.model_.columns]
        values = np.full(len(layout.columns), np.nan)
        for name, value in (at or {}).items():
            place = len(layout.targets) + find_label("input", name, names)
            levels = layout.columns[place].levels
            values[place] = find_label("category", value, levels) if levels else value
        return linearize(self.model_, np.nan_to_num(layout.encoding.forward(values[None])[0]))

    def _shown(self, X: Any, y: Any) -> DynamicFit:
        """For a report: a free run over this table, or with no table the fit's held-out runs."""
        if y is not None:
            return replay(self.model_, *self._table(X, y, None))
        if not hasattr(self, "_fit"):
            raise InputError("A saved model holds no rows, so its report needs X and y.")
        return self._fit

    def _run(self, X: Any, past: Any, groups: Any, horizon: int | None) -> FreeRun:
        return run_free(self.model_, *self._table(X, past, groups), horizon, carry_on=False)

    def _forecast(self, steps: int, X: Any, group: Any, coverage: float | None) -> tuple[Any, ...]:
        check_ahead(steps)
        model, order, ending = self.model_, self.model_.layout.order, self.model_.ending(group)
        if ending is None:
            raise unknown("group", group, list(model.endings))
        blank = pd.DataFrame(np.nan, range(steps), [column.name for column in model.columns])
        frame, past = self._table(blank if X is None else X, None, None)
        frame = frame if group is None else frame.assign(**{str(model.layout.group): group})
        if len(frame) != steps:
            raise InputError(f"A forecast of {steps:,} rows needs as many of X, not {len(past):,}.")
        run = run_free(model, frame, past, None, carry_on=True)
        run.warn(model)
        if run.outside.any():
            step = run.outside.argmax() + 1
            warn([f"The forecast goes outside what training covered, first in step {step}."])
        parts = (run.outputs,) if coverage is None else run.interval(model, coverage)
        if not order or ending.time is None:
            return tuple(map(flattened, parts))
        is_given = order.name in frame and not order.parts
        times = frame[order.name] if is_given else order.after(ending.time, steps)
        index = pd.Index(times, name=None if order.parts else order.name)
        return tuple(pd.DataFrame(each, index, model.names).squeeze("columns") for each in parts)

    def _table(self, X: Any, past: Any, groups: Any) -> tuple[pd.DataFrame, Floats]:
        """The rows, and their outputs with NaN for those that `past` does not give."""
        model, layout = self.model_, self.model_.layout
        if X is None and (model.columns or past is None):
            raise InputError("Give the inputs as X. For a series that has none, use forecast.")
        known = np.zeros((0, len(model.names)))
        if past is not None:
            known = to_values(model.targets, named_like(self._targets(past), list(model.names)))
        frame = pd.DataFrame(index=range(len(known))) if X is None else _as_table(X)
        frame = self._known_frame(frame) if model.columns else as_frame(frame, model.table_names)
        if len(known) > len(frame):
            raise InputError(f"X has {len(frame):,} rows, but there are {len(known):,} outputs.")
        if groups is not None and layout.group is None:
            raise InputError("This model was fitted without groups. Predict one record at a time.")
        dates, own = _dates(past if X is None else X), _dates(past)
        if dates is not None and own is not None and list(own) != list(dates[: len(own)]):
            raise InputError("The dates of past must be those of X's first rows. Begin X there.")
        order = layout.order
        time = order.name if order and not order.parts and order.name not in frame else None
        frame = _beside(frame, frame[[]], {layout.group: groups, time: dates})
        return frame, np.pad(known, [(0, len(frame) - len(known)), (0, 0)], constant_values=np.nan)

    def _adopt(self, model: DynamicModel) -> Self:
        summary, lags = model.summary, model.lags
        self.validation_error_ = summary.validation.error
        self.lags_ = lags.outputs, lags.inputs
        self.delays_, self.states_ = lags.delays, lags.states
        self.season_, self.n_past_ = lags.season or None, lags.past
        self.hidden_layer_sizes_ = (model.hidden,) if model.hidden else ()
        return super()._adopt(model)


def _as_table(X: Any) -> Any:
    """A flat X is one input: rows are times, so it cannot be one row."""
    is_flat = not isinstance(X, dict) and np.ndim(X) == 1 and np.isscalar(next(iter(X), 0))
    return pd.DataFrame(X) if is_flat else X


def _dates(*tables: Any) -> pd.Series | None:
    """The first index that holds times."""
    for index in (getattr(table, "index", None) for table in tables):
        if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
            return pd.Series(index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index)
    return None


def _role(cells: Any, otherwise: str, taken: list[str]) -> str | None:
    """The name of the column that these cells will be."""
    base.refuse_names(cells)
    if cells is None:
        return None
    name = getattr(cells, "name", None)
    return name if isinstance(name, str) else distinct([*taken, otherwise], [])[-1]


def _beside(inputs: pd.DataFrame, targets: pd.DataFrame, more: dict[Any, Any]) -> pd.DataFrame:
    """One frame of them all."""
    given = {name: as_column(each) for name, each in more.items() if name and each is not None}
    for name, part in {"outputs": targets, **given}.items():
        if len(part) != len(inputs):
            raise InputError(f"There are {len(inputs):,} rows, but {len(part):,} of {name}.")
    frame = pd.concat([inputs, targets], axis="columns").assign(**given)
    return record(frame, {**readings_of(inputs), **readings_of(targets)})
