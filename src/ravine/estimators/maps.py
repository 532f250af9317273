"""The Kohonen layer and the self-organising map, with scikit-learn's contract."""

import logging
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from ravine.arrays import Array, Bools, Floats, Ints
from ravine.data import InMemory, Source
from ravine.data.collections import is_dask
from ravine.errors import InputError
from ravine.estimators.base import Estimator, by_partition, source_of, warn
from ravine.halt import Watch
from ravine.maps.grid import Grid
from ravine.maps.model import MapModel, Placement
from ravine.maps.profiles import Profile
from ravine.maps.settings import MapSettings
from ravine.maps.stats import ERRORS
from ravine.tables import as_frame
from ravine.threads import count_threads

if TYPE_CHECKING:
    from ravine.maps.rows import MapRows


@dataclass(eq=False, repr=False, kw_only=True)
class _Map(TransformerMixin, Estimator):  # type: ignore[misc]
    """metric: "euclidean", or "cosine" for the rows' directions. scale: whether to standardise.
    n_segments: a number of clusters, "auto" for the clear ones, or None for no search.
    max_epochs, time_limit, goal: stop after so many epochs or seconds, or at this RMS distance.
    alarm_rate: the share of sound rows to flag. random_state, n_jobs: a seed, and threads.
    """

    init: Any = None
    metric: str = "euclidean"
    scale: bool = True
    n_segments: int | str | None = None
    max_epochs: int | None = None
    goal: float | None = None
    time_limit: float | None = None
    alarm_rate: float | None = None
    random_state: int | None = 0
    n_jobs: int | None = None
    model_: MapModel = field(init=False)

    def fit(self, X: Any, y: Any = None, *, label: Any = None) -> Self:
        """Learn from a raw table. `y` is ignored.

        `label` is the name of a column, or a value for each row. It is kept out of training, and
        `describe` says how well the map separates it.
        """
        from ravine.maps.fit import fit_map  # only training needs the kernels

        (settings := self._settings()).check_place(in_memory=not is_dask(X))
        source = source_of(self._new_frame, X)
        label = None if label is None else _label(label, X, source)
        threads = count_threads(self.n_jobs)
        start = None if isinstance(self.init, str) else self.init
        return self._keep(*fit_map(source, settings, Watch(), threads, label, start=start))

    def fit_predict(self, X: Any, y: Any = None, *, label: Any = None) -> Ints:
        """Fit, and return each row's unit."""
        self.fit(X, label=label)
        return self.predict(X) if is_dask(X) else self.labels_

    @by_partition
    def predict(self, X: Any) -> Ints:
        """Each row's unit; -1 for a row of only gaps."""
        return self._locate(X).unit

    @by_partition
    def segment(self, X: Any) -> Ints:
        """Each row's segment; -1 for a row of only gaps."""
        return self._locate(X).segment

    @by_partition
    def distance(self, X: Any) -> Floats:
        """From each row to its unit."""
        return self._locate(X).distance

    @by_partition
    def outside_training(self, X: Any) -> Bools:
        """For each row, whether it has a value or a combination that training never met."""
        return self.model_.outside(self._values(X), self.n_jobs)

    @by_partition
    def transform(self, X: Any) -> Floats:
        """rows x units: the distance to every unit."""
        return self.model_.distances(self._values(X), self.n_jobs)

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its unit."""
        return self._errors(X)[0]

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the quantisation error, so that a search finds the higher the better."""
        return -self.quantization_error(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns of `transform`. Any `input_features` must be the fit's."""
        units = range(len(self.model_.codebook))
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # which checks them
        return np.array([f"unit_{unit}" for unit in units], object)

    @property
    def codebook_(self) -> Array:
        """units x columns, in the user's units. It holds objects if any column is text or dates."""
        return np.asarray(self.model_.unit_table().to_numpy())

    @property
    def profiles_(self) -> tuple[Profile, ...]:
        """Each segment's `rows`, `share`, and the `traits` that set it apart."""
        return self.model_.profiles

    @property
    def history_(self) -> pd.DataFrame:
        """The errors after each epoch."""
        table = pd.DataFrame(self.model_.history, columns=ERRORS)
        table.insert(0, "epoch", table.index + 1)
        return table if self.model_.grid else table.drop(columns="topographic_error")

    def _settings(self) -> MapSettings:
        parameters = self.get_params()
        given = {name: each for name, each in parameters.items() if hasattr(MapSettings, name)}
        for name in given.keys() & {"grid", "widths"}:  # a list or an array does for a pair
            if np.ndim(given[name]) == 1:
                given[name] = tuple(np.asarray(given[name]).tolist())
        start: Any = self.init if isinstance(self.init, str) else "pca"
        given["random_state"] = self._seed()
        return MapSettings(**given, start=start)

    def _keep(self, model: MapModel, rows: "MapRows") -> Self:
        warn(model.notices, logging.INFO)
        self.__dict__.pop("labels_", None)
        if isinstance(rows.parts, InMemory):  # one partition; a larger table's would not fit
            winners = rows.total(lambda _, search: search.winners, model.codebook, model.grid)
            self.labels_: Ints = winners.astype(np.int64)
        return self._adopt(model)

    def _adopt(self, model: MapModel) -> Self:
        shape = model.grid.shape if model.grid else -1
        self.hits_, self.segments_ = model.stats.hits.reshape(shape), model.segments.reshape(shape)
        self.n_segments_ = model.n_segments
        self.n_iter_, self.stop_ = len(model.history), model.stop
        self.quantization_error_, self.rms_error_, self.worst_error_, _ = model.stats.errors
        self.validation_error_ = model.validation_error
        return super()._adopt(model)

    def _locate(self, X: Any) -> Placement:
        return self.model_.locate(self._values(X), self.n_jobs)

    def _errors(self, X: Any) -> tuple[float, ...]:
        from ravine.maps.preparation import encode_rows

        source, model = Source.of(self._known_frame(X)), self.model_
        rows, _ = encode_rows(source, model.columns, model.space, model.settings.dtype)
        if not rows.usable:
            raise InputError("No row has anything to measure.")
        return rows.add_up(model.codebook, model.grid).errors


@dataclass(eq=False, repr=False)
class SelfOrganizingMap(_Map):
    __doc__ = f"""Finds groups in a raw table, by a grid of units with like rows on nearby units.

    grid: (rows, columns). topology: "hexagonal" or "rectangular". wrapped: join opposite edges.
    neighbourhood: "gaussian" or "bubble". widths: its (first, last) width, in units.
    training: "batch", or "online" at a learning_rate. init: "pca", "random" or a codebook.
    {_Map.__doc__}"""

    grid: tuple[int, int] | None = None
    topology: str = "hexagonal"
    _: KW_ONLY
    wrapped: bool = False
    neighbourhood: str = "gaussian"
    widths: tuple[float, float] | None = None
    training: str = "batch"
    learning_rate: float | None = None
    init: Any = "pca"
    n_segments: int | str | None = "auto"

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Fit the first rows, and from then on learn further rows without forgetting those."""
        from ravine.maps.update import update_map

        if not hasattr(self, "model_"):
            return self.fit(X)
        if not len(frame := self._known_frame(X)):
            raise InputError("The table has no rows.")
        return self._keep(*update_map(self.model_, frame, count_threads(self.n_jobs)))

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest units are not neighbours."""
        return self._errors(X)[3]

    @property
    def u_matrix_(self) -> Floats:
        """rows x columns: each unit's mean distance to those beside it."""
        return self.grid_.u_matrix(self.model_.codebook)

    def _adopt(self, model: MapModel) -> Self:
        assert model.grid is not None
        self.grid_: Grid = model.grid
        self.topographic_error_ = model.errors["topographic_error"]
        return super()._adopt(model)


@dataclass(eq=False, repr=False)
class Kohonen(_Map):
    __doc__ = f"""Finds `n_units` typical rows of a raw table, by winner-take-all learning.

    update: "subtractive" or "additive", at a learning_rate that falls with each pass.
    init: a codebook to start from. Without one, it keeps the best of 1 + n_restarts runs.
    {_Map.__doc__}"""

    n_units: int = 8
    _: KW_ONLY
    update: str = "subtractive"
    learning_rate: float = 0.5
    n_restarts: int = 4

    def _settings(self) -> MapSettings:
        if isinstance(self.init, str) or self.n_units is None:
            raise InputError("A Kohonen layer needs n_units, and its init is None or a codebook.")
        return super()._settings()


def _label(given: Any, X: Any, source: Source) -> str | pd.Series:
    """The name of the label's column, or the label's cells if the table does not hold them."""
    if np.ndim(given) == 0:  # it may be 2, in an array or in a frame with numbers for names
        own = list(getattr(X, "columns", range(len(source.names))))
        return source.names[own.index(given)] if given in own else str(given)
    if not source.in_memory:
        raise InputError("With a Dask DataFrame, the label must be the name of a column.")
    cells = as_frame(pd.Series(given).rename(getattr(given, "name", None) or "label")).iloc[:, 0]
    if len(cells) != len(source):
        raise InputError(f"There are {len(cells):,} labels for {len(source):,} rows.")
    # A column that is the label must not be trained on, or the map would seem to separate it.
    name = str(cells.name)
    return name if cells.equals(source.head.frame.get(name)) else cells


def map_estimator(model: MapModel) -> Estimator:
    """The estimator that would have made this model."""
    made = SelfOrganizingMap(init=model.settings.start) if model.grid else Kohonen()
    given = {name: each for name, each in vars(model.settings).items() if hasattr(made, name)}
    made.set_params(**given)
    return made._adopt(model)
