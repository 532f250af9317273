"""A model's predictions beside the truth: what plots and reports are drawn from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data import Examples, Labelled, Roles, Source, thinned, to_examples
from ravine.data.dataset import gather
from ravine.encoding import UNSEEN, to_values
from ravine.errors import InputError
from ravine.evaluation import explain
from ravine.fitting.importance import MOST_COLUMNS, ROWS
from ravine.model import Model
from ravine.model.drift import Move
from ravine.model.measures import Measures, Ranking, measure
from ravine.text import count

if TYPE_CHECKING:  # it loads the kernels, which scoring a small table does without
    from ravine.fitting.assembly import Fit

# Held-out rows were predicted by networks that never saw them. Of given rows, nothing is known.
RowsShown = Literal["held-out", "training", "given"]

_BUDGET = 1e9  # multiplications for one explanation
_POINTS = 25  # of a response curve


@dataclass(frozen=True, eq=False)
class Assessment:
    """Some rows, with their truth and a model's predictions for them."""

    model: Model
    examples: Examples
    rows: Ints  # of the examples
    predicted: Floats  # for those rows
    source: RowsShown
    remarks: tuple[str, ...] = ()  # on which of the user's rows these are

    @classmethod
    def of_fit(cls, fit: "Fit") -> "Assessment":
        """A fit's held-out rows, or its training rows if it held out none."""
        if len(fit.held_rows):
            return cls(fit.model, fit.examples, fit.held_rows, fit.held_predictions, "held-out")
        return cls.afresh(fit.model, fit.examples, "training")

    @classmethod
    def of_table(cls, model: Model, table: Labelled, held: Floats | None) -> "Assessment":
        """A table's rows. If they are the fit's, `held` has their held-out predictions, or NaN."""
        own = gather(Source.of(table.inputs), Roles(), table, model.schema).examples
        if not (model.summary and model.summary.split.fingerprint == own.fingerprint(len(own))):
            # These rows are taken as `predict` takes them.
            return cls.afresh(model, to_examples(table, model.schema), "given")
        if held is None or len(held) != len(table) or np.isnan(held).all():
            return cls.afresh(model, own, "training")
        held = held[own.index]
        rows = np.flatnonzero(~np.isnan(held[:, 0]))
        return cls(model, own, rows, held[rows], "held-out")

    @classmethod
    def of_sample(cls, model: Model, frame: pd.DataFrame, total: int) -> "Assessment":
        """Some or all of a table's `total` rows, with their targets."""
        remarks = []
        if len(frame) < total:
            remarks.append(f"This page shows {len(frame):,} of {total:,} rows, picked at random.")
        known = to_values(model.targets, frame)[:, 0] != UNSEEN
        if model.classes and not known.all():
            remarks.append(f"This page leaves out {count((~known).sum(), 'row')} of unknown class.")
            frame = frame[known]
        weights = frame.get(model.summary.split.weight) if model.summary else None
        table = Labelled(frame, frame[[target.name for target in model.targets]], weights)
        return replace(cls.of_table(model, table, None), remarks=tuple(remarks))

    @classmethod
    def afresh(cls, model: Model, examples: Examples, source: RowsShown) -> "Assessment":
        rows = np.arange(len(examples))
        if source == "training":  # the model's summary already has their error
            rows = thinned(rows, max(2000, int(3 * _BUDGET / model.cost)))
        return cls(model, examples, rows, model.predict(examples.values[rows]), source)

    def named(self, index: pd.Index) -> "Assessment":
        """The same, with the rows' labels in the user's table in place of their positions."""
        return replace(self, examples=replace(self.examples, index=index[self.examples.index]))

    @cached_property
    def truth(self) -> Floats:
        return self.examples.observed[self.rows]

    @cached_property
    def codes(self) -> Ints:
        return self.truth[:, 0].astype(int)

    @cached_property
    def measures(self) -> Measures:
        return measure(self.examples, self.rows, self.predicted)

    @cached_property
    def moves(self) -> list[Move]:
        """The inputs that have moved since training, if these are new rows."""
        return self.model.moves(self.examples.values) if self.source == "given" else []

    @cached_property
    def ranking(self) -> Ranking:
        """How well the positive one of two classes is ranked."""
        assert self.model.decision is not None
        return self.ranking_of(self.model.decision.positive, np.arange(len(self.rows)))

    def ranking_of(self, code: int, places: Ints) -> Ranking:
        """How well one class is ranked above the rest, on some of the rows."""
        weights = self.examples.weights_at(self.rows[places])
        return Ranking.of(self.codes[places] == code, self.predicted[places, code], weights)

    @property
    def confusion(self) -> Ints:
        assert self.measures.confusion is not None
        return self.measures.confusion

    @property
    def importance(self) -> pd.Series:
        return self.importance_with_std["importance"]

    @cached_property
    def importance_with_std(self) -> pd.DataFrame:
        """Each input's importance, in the fit or else in these rows. Empty among too many."""
        model = self.model
        # In a fold of one row, shuffling changes nothing.
        if model.summary and any(model.summary.importance) and self.source != "training":
            return explain.ranked(model)
        room = int(3 * _BUDGET / model.cost / len(model.columns))
        if room < 20 or len(self.rows) < 2 or len(model.columns) > MOST_COLUMNS:
            return explain.ranked(model, ((), ()))
        room = min(room, ROWS[1])
        some = self.examples.take(thinned(self.rows, room))
        return explain.importance(model, some.values, some.truth, room)

    def leading_columns(self, most: int) -> list[int]:
        """The places of the most important inputs, or failing that of the first."""
        places = {column.name: place for place, column in enumerate(self.model.columns)}
        return [places[name] for name in (list(self.importance.index) or list(places))[:most]]

    def response(self, column: str) -> pd.DataFrame:
        rows = int(np.clip(_BUDGET / _POINTS / self.model.cost, 20, 200))
        return explain.response_curve(self.model, self.examples.values, column, _POINTS, rows)

    def interval(self, places: Ints, coverage: float) -> Floats | None:
        """2 x rows x targets for some rows; None if the model has no interval of that coverage."""
        model = self.model
        if model.widenings and self.source == "held-out":  # each was new to its networks
            model = replace(model, intervals=model.widenings[0].intervals, widenings=())
        if not model.has_interval(coverage):
            return None
        values = self.examples.values[self.rows[places]]
        return model.interval(values, self.predicted[places], coverage)


def assessed(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Assessment:
    """An estimator's assessment on labelled rows. One that is already made passes through."""
    if isinstance(model, Assessment):
        return model
    if not hasattr(model, "assess"):
        raise InputError(f"This needs a Regressor or a Classifier, not a {type(model).__name__}.")
    if X is None or y is None:
        raise InputError("A model keeps none of its rows, so give X and y too.")
    assessment: Assessment = model.assess(X, y, sample_weight)
    return assessment
