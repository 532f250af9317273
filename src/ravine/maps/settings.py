"""What a user may choose about a map. None leaves the choice to the data."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from ravine.errors import InputError, unknown
from ravine.limits import MAX_SEGMENTS, MAX_UNITS
from ravine.maps.grid import Grid, Neighbourhood, Topology

Metric = Literal["euclidean", "cosine"]
Training = Literal["batch", "online"]
Update = Literal["subtractive", "additive"]
Start = Literal["pca", "random"]


@dataclass(frozen=True)
class GridSettings:
    """The settings of a self-organising map."""

    shape: tuple[int, int] | None = None
    topology: Topology = "hexagonal"
    wrapped: bool = False
    neighbourhood: Neighbourhood = "gaussian"
    training: Training = "batch"
    start: Start = "pca"
    widths: tuple[float, float] | None = None  # of the neighbourhood: the first and the last
    rate: float | None = None  # the first, for online training

    def __post_init__(self) -> None:
        _choice("topology", self.topology, Topology)
        _choice("neighbourhood", self.neighbourhood, Neighbourhood)
        _choice("kind of training", self.training, Training)
        _choice("start", self.start, Start)
        if self.shape is not None:
            if not _pair(self.shape, Integral):
                raise InputError(
                    f"A grid is two whole numbers, its rows and columns, not {self.shape!r}."
                )
            Grid(*self.shape, self.topology, self.wrapped)
        if self.widths is not None and not (
            _pair(self.widths, Real) and math.inf > self.widths[0] >= self.widths[1] >= 0.01
        ):
            raise InputError(
                "The neighbourhood's widths are two numbers from 0.01 up, the first and then a "
                f"last that is no larger, not {self.widths!r}."
            )
        if self.rate is not None:
            if self.training == "batch":
                raise InputError("Batch training has no rate. Choose online training to set one.")
            _rate(self.rate)


@dataclass(frozen=True)
class LayerSettings:
    """The settings of a Kohonen layer."""

    units: int = 8
    update: Update = "subtractive"
    rate: float = 0.5
    restarts: int = 4

    def __post_init__(self) -> None:
        _whole("number of units", self.units, 1, MAX_UNITS)
        _choice("update", self.update, Update)
        _rate(self.rate)
        _whole("number of restarts", self.restarts, 0)


@dataclass(frozen=True)
class MapSettings:
    """The settings of either kind of map."""

    grid: GridSettings | None = None  # exactly one of these two is given
    layer: LayerSettings | None = None
    metric: Metric = "euclidean"
    scale: bool = True  # cosine distance never scales
    segments: int | Literal["auto"] | None = "auto"
    epochs: int | None = None
    goal: float | None = None  # an RMS distance
    time_limit: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if (self.grid is None) == (self.layer is None):
            raise InputError("A map has either a grid or a number of units.")
        _choice("metric", self.metric, Metric)
        _whole("seed", self.seed, 0)
        if self.segments not in (None, "auto"):
            _whole("number of segments", self.segments, 1, MAX_SEGMENTS)
        if self.epochs is not None:
            _whole("number of epochs", self.epochs, 0)
        if self.goal is not None and not (isinstance(self.goal, Real) and 0 <= self.goal < 1e300):
            raise InputError(f"The goal is an RMS distance of 0 or more, not {self.goal!r}.")
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and 0 < limit < 1e9):
            raise InputError(f"The time limit is a number of seconds above 0, not {limit!r}.")

    @property
    def units(self) -> int | None:
        """The number of units, unless the data choose the grid."""
        if self.grid and self.grid.shape:
            return math.prod(self.grid.shape)
        return self.layer.units if self.layer else None

    def check_place(self, in_memory: bool) -> None:
        """Refuse online training of rows in partitions, since it is no sum over rows."""
        if self.grid and self.grid.training == "online" and not in_memory:
            raise InputError("An online map needs its rows in memory. Use batch training instead.")


def _choice(what: str, value: object, choices: Any) -> None:
    if value not in get_args(choices):
        raise unknown(what, value, get_args(choices))


def _whole(what: str, value: Any, least: int, most: float = math.inf) -> None:
    if isinstance(value, bool) or not (isinstance(value, Integral) and least <= int(value) <= most):
        span = f"of {least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"The {what} must be a whole number {span}, not {value!r}.")


def _rate(value: Any) -> None:
    if not (isinstance(value, Real) and 0 < float(value) <= 1):
        raise InputError(f"The rate must be above 0 and at most 1, not {value!r}.")


def _pair(value: object, kind: type) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and all(isinstance(v, kind) for v in value)
