"""What a user may choose about a map."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np

from ravine.errors import InputError, check_shared_settings, require, unknown
from ravine.limits import MAX_SEGMENTS, MAX_UNITS
from ravine.maps.grid import Grid, Neighbourhood, Topology

RATE = 0.5  # the first learning rate, unless one is given


@dataclass(frozen=True)
class MapSettings:
    """The estimators' parameters. None leaves a choice to the data."""

    n_units: int | None = None  # of a Kohonen layer; None means a self-organising map
    update: Literal["subtractive", "additive"] = "subtractive"
    n_restarts: int = 4
    grid: tuple[int, int] | None = None
    topology: Topology = "hexagonal"
    wrapped: bool = False
    neighbourhood: Neighbourhood = "gaussian"
    widths: tuple[float, float] | None = None  # of the neighbourhood: the first and the last
    training: Literal["batch", "online"] = "batch"
    start: Literal["pca", "random"] = "pca"
    learning_rate: float | None = None
    metric: Literal["euclidean", "cosine"] = "euclidean"
    scale: bool = True  # cosine distance never scales
    n_segments: int | Literal["auto"] | None = "auto"
    max_epochs: int | None = None
    goal: float | None = None  # an RMS distance
    time_limit: float | None = None
    random_state: int = 0
    alarm_rate: float | None = None  # the share of sound rows to flag

    def __post_init__(self) -> None:
        for name in "update", "topology", "neighbourhood", "training", "start", "metric":
            known = get_args(MapSettings.__annotations__[name])
            value = getattr(self, name)
            if value not in known:
                raise unknown(name, value, known)
        _require_whole("units", self.n_units, 1, MAX_UNITS)
        _require_whole("restarts", self.n_restarts, 0)
        if self.n_segments != "auto":
            _require_whole("segments", self.n_segments, 1, MAX_SEGMENTS)
        _require_whole("epochs", self.max_epochs, 0)
        check_shared_settings(self.random_state, self.time_limit, self.alarm_rate)
        rate, goal = self.learning_rate, self.goal
        require(_is_within(rate, 1e-300, 1), "The rate", rate, "above 0 and at most 1")
        require(_is_within(goal, 0, 1e300), "The goal", goal, "an RMS distance of 0 or more")
        if rate is not None and not self.n_units and self.training == "batch":
            raise InputError("Batch training has no rate. Choose online training to set one.")
        grid, widths = self.grid, self.widths
        if grid is not None:
            require(_is_pair(grid, Integral), "A grid", grid, "two whole numbers: rows and columns")
            Grid(*grid, self.topology, self.wrapped)  # which refuses an impossible one
        if widths is not None:
            good = _is_pair(widths, Real) and math.inf > widths[0] >= widths[1] >= 0.01
            wanted = "two numbers from 0.01 up: the first, and then a last that is no larger"
            require(good, "The neighbourhood's widths", widths, wanted)

    @property
    def units(self) -> int | None:
        """The number of units, unless the data choose the grid."""
        return math.prod(self.grid) if self.grid else self.n_units

    @property
    def dtype(self) -> type:
        """The rows' precision. Unscaled numbers may overflow float32, and a layer is exact."""
        single = not self.n_units and self.scale and self.metric == "euclidean"
        return np.float32 if single else np.float64

    def check_place(self, in_memory: bool) -> None:
        """Refuse online training of rows in partitions, since it is no sum over rows."""
        if self.training == "online" and not in_memory:
            raise InputError("An online map needs its rows in memory. Use batch training instead.")


def _require_whole(what: str, value: Any, least: int, most: float = math.inf) -> None:
    good = type(value) is not bool and isinstance(value, Integral | None)
    span = f"of {least} or more" if most == math.inf else f"from {least} to {most:,}"
    name = f"The number of {what}"
    require(good and _is_within(value, least, most), name, value, f"a whole number {span}")


def _is_within(value: Any, least: float, most: float) -> bool:
    return value is None or (isinstance(value, Real) and least <= float(value) <= most)


def _is_pair(value: object, kind: type) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and all(isinstance(v, kind) for v in value)
