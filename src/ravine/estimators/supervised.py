"""What `Regressor` and `Classifier` share: turning their parameters and data into a fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, astuple, dataclass, field, fields, replace
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from ravine.arrays import Bools, Floats
from ravine.data import Labelled, Roles
from ravine.encoding import Schema, Task, to_values
from ravine.errors import InputError
from ravine.estimators import base
from ravine.estimators.base import Estimator, as_column, as_tuple, by_partition, named_like, warn
from ravine.evaluation import explain
from ravine.evaluation.assessment import Assessment
from ravine.fitting.partial import fit_batch
from ravine.fitting.settings import Settings
from ravine.model import Measures, Model
from ravine.model.drift import Move
from ravine.prediction import Result
from ravine.questions import attributions, optimization
from ravine.questions.optimization import Proposals
from ravine.questions.request import Request
from ravine.tables import as_frame
from ravine.trainers import TRAINERS, Trainer
from ravine.workflows.fitting import fit_source
from ravine.workflows.opening import declared_weight


@dataclass(eq=False, repr=False)
class Supervised(Estimator):
    """A parameter that is None is left to ravine. One that cannot apply is an error.

    trainer: "auto", or a name or object from `ravine.trainers`, which gives one network.
    hidden_layer_sizes, activation: such as (20, 20); "tanh", "relu", "logistic" or "linear".
    loss, alpha: "squared", "huber" or "cross-entropy"; a penalty on the squared weights.
    learning_rate, momentum, batch_size: for "adam", "backprop" and "delta". dropout: for "adam".
    max_epochs, time_limit, goal: stop after so many epochs or seconds, or at this RMS error.
    max_weights: give one network of at most this size. n_members: give so many of one kind.
    validation_fraction, patience: the share of rows to hold out, and epochs to wait for a gain.
    monotonic_cst: by input, 1 if the prediction may only rise with it, and -1 if only fall.
    alarm_rate: the share of sound rows that `outside_training` flags, by default 0.01.
    warm_start: whether `fit` goes on from the last. random_state, n_jobs: a seed, and threads.
    """

    hidden_layer_sizes: tuple[int, ...] | int | None = None
    activation: str | None = None
    _: KW_ONLY
    trainer: str | Trainer = "auto"
    loss: str | None = None
    learning_rate: float | None = None
    momentum: float | None = None
    batch_size: int | Literal["auto"] | None = None
    dropout: float | None = None
    alpha: float | None = None
    max_epochs: int | None = None
    goal: float | None = None
    time_limit: float | None = None
    max_weights: int | None = None
    n_members: int | None = None
    validation_fraction: float | None = None
    patience: int | None = None
    monotonic_cst: Mapping[Any, int] | Sequence[int] | None = None
    alarm_rate: float | None = None
    warm_start: bool = False
    random_state: int | None = 0
    n_jobs: int | None = None
    model_: Model = field(init=False)
    _task: ClassVar[Task]

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        order: Any = None,
        validation: tuple[Any, Any] | None = None,
        independent: bool = False,
    ) -> Self:
        """Learn from a raw table.

        Rows of one of the `groups` are held out together. With an `order`, such as each row's
        date, only later rows are held out. `validation` is your own (X, y) to hold out.
        Otherwise subjects and times are sought in the table, unless it is declared `independent`.
        """
        earlier = getattr(self, "model_", None) if self.warm_start else None
        is_pair = isinstance(validation, tuple | list) and len(validation) == 2
        if validation is not None and not is_pair:
            raise InputError("validation takes a pair: (X, y).")
        source = base.source_of(partial(self._joined, earlier), X, y, sample_weight, groups, order)
        given = partial(self._labelled_like, *validation) if validation else None
        roles = Roles.of_joined(source.names, independent)
        fitted = fit_source(source, roles, self._settings(), earlier, validation=given)
        warn(self._adopt(fitted.model).notices_)
        if source.in_memory:
            self.held_out_predictions_ = np.full((len(source), len(self.model_.names)), np.nan)
            if validation is None:
                rows = fitted.examples.index[fitted.held_rows]
                self.held_out_predictions_[rows] = fitted.held_predictions
        return self

    @by_partition
    def outside_training(self, X: Any) -> Bools:
        """For each row, whether it has a value or a combination that training never met."""
        return self._by_block(X, Model.outside)

    def drift(self, X: Any) -> pd.DataFrame:
        """The inputs whose distribution has clearly moved since training, the furthest first.

        Each has `where` its rows changed most, and their `share` there now and in training.
        """
        values = self._values(X)
        if self.model_.histograms is None:
            raise InputError("This model keeps no summary of its inputs. Fit it again.")
        moves = map(astuple, self.model_.moves(values))
        return pd.DataFrame(moves, columns=[each.name for each in fields(Move)]).set_index("column")

    def explain(self, X: Any, background: Any = None, *, target: Any = None) -> pd.DataFrame:
        """For each row, "base" and each input's Shapley part, which add up to its prediction.

        The base is the mean prediction for the `background` rows, or for X. Classes are explained
        in log odds. `target` names one of several targets, or one class.
        """
        values = self._values(X)
        others = values if background is None else self._values(background)
        frame = attributions.explain(self.model_, values, others, target).frame()
        return frame.set_axis(X.index) if isinstance(X, pd.DataFrame) else frame

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of `importance_`, in the table's order."""
        if (rises := explain.ranked(self.model_)["importance"]).empty:
            raise AttributeError("This fit did not measure importance. Use importance(X, y).")
        shares = rises.reindex(self.model_.offered, fill_value=0.0).to_numpy().clip(0)
        return np.asarray(shares / (shares.sum() or 1))

    def optimize(
        self,
        *,
        maximize: Any = None,
        minimize: Any = None,
        aim: dict[Any, Any] | None = None,
        fixed: dict[Any, Any] | None = None,
        ranges: dict[Any, Any] | None = None,
        constraints: Sequence[str] | str | None = None,
        tolerances: dict[Any, float] | None = None,
        count: int | None = None,
        coverage: float | None = None,
    ) -> pd.DataFrame:
        """The best settings that the training rows vouch for, with their predictions.

        `maximize` and `minimize` take names or formulas, and several give their trade-off. By name,
        `aim` and `fixed` give values, `ranges` (low, high) or lists of levels, and `tolerances`
        standard deviations. `constraints` are texts such as "a + b <= 80". If nothing meets the
        request, `attrs["met"]` is false, and the one row is the nearest miss.
        """
        request = Request(maximize, minimize, aim, fixed, ranges, constraints, tolerances)
        return told(optimization.optimize(self.model_, request, count, coverage))

    def importance(self, X: Any, y: Any, return_std: bool = False) -> Any:
        """The rise in error on these rows when each input is shuffled, the largest first.

        With `return_std`, its standard errors come as a second Series.
        """
        table = self._labelled(X, y, self.model_)
        truth = to_values(self.model_.targets, table.targets)
        found = explain.importance(self.model_, self.model_.values(table.inputs), truth)
        return (found["importance"], found["std"]) if return_std else found["importance"]

    def assess(self, X: Any, y: Any, sample_weight: Any = None) -> Assessment:
        """Predictions beside the truth, for plots. The fit's own table gets its held-out ones."""
        table = self._weighed(X, y, self.model_, sample_weight)
        held = getattr(self, "held_out_predictions_", None)
        found = Assessment.of_table(self.model_, table, held)
        return found.named(X.index) if isinstance(X, pd.DataFrame) else found

    def response_curve(self, X: Any, column: Any, points: int = 50) -> pd.DataFrame:
        """The mean prediction over these rows, as `column`, or a list of two, takes each value."""
        return explain.response_curve(self.model_, self._values(X), column, points)

    def derivatives(self, X: Any) -> pd.DataFrame:
        """Each prediction's exact slope along each numeric input, in the user's units."""
        return explain.derivatives(self.model_, self._values(X))

    def _measure(self, X: Any, y: Any, sample_weight: Any) -> Measures:
        """As `ravine score` does: targets go by name, and a row without one is left out."""
        sums = self.model_.errors_of(self._weighed(X, y, self.model_, sample_weight), self.n_jobs)
        if not sums.truth.rows:
            raise InputError("No row has a target, so there is nothing to score.")
        return sums.measures

    def _fit_batch(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        earlier = getattr(self, "model_", None)
        table = self._weighed(X, y, earlier, sample_weight)
        warn(self._adopt(fit_batch(table, self._settings(), earlier, classes)).notices_)
        return self

    def _adopt(self, model: Model) -> Self:
        self.__dict__.pop("held_out_predictions_", None)
        self.networks_ = [member.network for member in model.members]
        if summary := model.summary:
            history = summary.history
            self.training_error_, self.stop_ = summary.training.error, summary.stop
            self.validation_error_ = summary.validation.error if summary.validation else np.nan
            errors = {"training_error": history.training, "validation_error": history.validation}
            self.history_ = pd.DataFrame({"epoch": history.epochs, **errors})
            self.n_iter_ = int(history.epochs.max(initial=0))
            found = explain.ranked(model)
            self.importance_, self.importance_std_ = found["importance"], found["std"]
        return super()._adopt(model)

    def _by_block(self, X: Any, method: Callable[[Model, Floats], Result]) -> Result:
        return self.model_.by_block(partial(method, self.model_), self._values(X), self.n_jobs)

    def _labelled(self, X: Any, y: Any, earlier: Model | None, *steering: Any) -> Labelled:
        base.refuse_names(y, *steering)
        inputs = self._known_frame(X) if earlier else self._new_frame(X)
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        targets = self._targets(y)
        if earlier:
            targets = named_like(targets, [target.name for target in earlier.targets])
        return Labelled(inputs, targets, *(as_column(each) for each in steering))

    def _weighed(self, X: Any, y: Any, earlier: Model | None, sample_weight: Any) -> Labelled:
        """Return the rows, weighed as given, or else by the fit's column or by their file's."""
        table = self._labelled(X, y, earlier, sample_weight)
        summary = earlier.summary if earlier else None
        name = (summary.split.weight if summary else None) or declared_weight(table.inputs)
        if sample_weight is not None or name not in table.inputs:
            return table
        inputs = table.inputs if earlier else table.inputs.drop(columns=name)
        return replace(table, inputs=inputs, weights=table.inputs[name])

    def _joined(self, earlier: Model | None, X: Any, y: Any, *steering: Any) -> pd.DataFrame:
        return self._labelled(X, y, earlier, *steering).joined(_index_columns(X))

    def _labelled_like(self, X: Any, y: Any, schema: Schema) -> Labelled:
        inputs, targets = list(schema.offered), [target.name for target in schema.targets]
        return Labelled(named_like(X, inputs), named_like(self._targets(y), targets))

    def _settings(self) -> Settings:
        trainer, options = self.trainer, {}
        if isinstance(trainer, Trainer) and type(trainer) in TRAINERS.values():
            options, trainer = trainer.settings, trainer.name
        elif not isinstance(trainer, str):
            raise InputError(f"The trainer is a name or one of ravine.trainers, not {trainer!r}.")
        asked = {
            "rate": self.learning_rate,
            "momentum": self.momentum,
            "batch_size": None if self.batch_size == "auto" else self.batch_size,
            "dropout": self.dropout,
        }
        alike = "activation", "loss", "goal", "time_limit", "max_weights", "patience", "alarm_rate"
        return Settings(
            **{name: getattr(self, name) for name in alike},
            task=self._task,
            trainer=trainer,
            options=options | {name: value for name, value in asked.items() if value is not None},
            hidden=as_tuple(self.hidden_layer_sizes),
            l2=self.alpha,
            epochs=self.max_epochs,
            members=self.n_members,
            validation_share=self.validation_fraction,
            directions=_directions(self.monotonic_cst),
            seed=self._seed(),
            threads=self.n_jobs,
        )


def _directions(given: Any) -> dict[str, int] | tuple[int, ...] | None:
    if isinstance(given, Mapping | pd.Series):
        return {str(name): way for name, way in given.items()}
    return None if given is None or not any(ways := np.ravel(given).tolist()) else tuple(ways)


def _index_columns(X: Any) -> pd.DataFrame | None:
    """The levels of a frame's index that may hold subjects or times: dates, and named ones."""
    index = X.index if isinstance(X, pd.DataFrame) else pd.Index([])
    levels = {
        str(level.name or "date"): level
        for level in map(index.get_level_values, range(index.nlevels))
        if level.inferred_type in ("datetime64", "period", "date")
        or (level.name and level.inferred_type in ("string", "categorical", "integer", "floating"))
    }
    return as_frame(pd.DataFrame(levels)) if levels else None


def told(answers: Proposals) -> pd.DataFrame:
    """The answers' table, after logging their notices."""
    warn(answers.notices)
    answers.table.attrs["met"] = answers.met
    return answers.table
