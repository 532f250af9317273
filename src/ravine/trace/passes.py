"""The passes of a Kohonen layer, recorded as the trainer itself makes them."""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.source import Source
from ravine.data.wild import blank_wild
from ravine.encoding.columns import to_values
from ravine.errors import InputError
from ravine.halt import Halt
from ravine.maps.fit import fit_map
from ravine.maps.kohonen import KohonenLayer
from ravine.maps.model import MapModel
from ravine.maps.preparation import encode_rows
from ravine.maps.settings import LayerSettings, MapSettings
from ravine.maps.space import Space
from ravine.maps.stats import UnitStats
from ravine.primitives import Distances
from ravine.tables import kind_of
from ravine.trace.request import Request, parse_weights
from ravine.trace.story import shown
from ravine.watch import Watch


class ForcedWin(NamedTuple):
    unit: int
    row: int
    distance: float  # from the row to its former winner
    codebook: Floats  # after it


@dataclass(frozen=True)
class Pass:
    first: Floats  # the codebook at its start
    first_hits: Ints
    forced: list[ForcedWin]
    stats: UnitStats  # after the forced wins
    rate: float
    pulls: Floats  # units x features: the change times the rows that made it
    after: Floats

    @property
    def before(self) -> Floats:
        return self.forced[-1].codebook if self.forced else self.first

    @property
    def change(self) -> Floats:
        return np.asarray(self.pulls / np.maximum(self.stats.counts, 1))


@dataclass(frozen=True)
class Recording:
    model: MapModel
    space: Space
    settings: LayerSettings
    index: pd.Index
    rows: Ints  # those whose search is written out
    values: Floats  # of those rows
    passes: list[Pass]
    results: list[UnitStats]  # after each pass

    def distances(self, codebook: Floats) -> Floats:
        """shown rows x units"""
        features = self.space.encode(self.values)
        origin = Distances(np.zeros((1, len(self.space))), unequal=self.space.shares)
        # Differences keep their digits where the search's products would lose them.
        return np.vstack([origin.forward(x - codebook).T for x in features])


@dataclass
class _Recorder(KohonenLayer):
    passes: list[Pass] = field(default_factory=list)
    forced: list[ForcedWin] = field(default_factory=list)
    start: tuple[Floats, Ints] | None = None

    def force_win(self, stats: UnitStats) -> bool:
        before = self.codebook
        self.start = self.start or (before, stats.hits)
        row = self.rows.total(lambda _, found: int(np.nanargmax(found.distances)), before, None)
        if forced := super().force_win(stats):
            unit = int(np.abs(self.codebook - before).sum(axis=1).argmax())
            self.forced.append(ForcedWin(unit, row, stats.worst, self.codebook))
        return forced

    def consolidate(self, stats: UnitStats, rate: float) -> Floats:
        after, pulls = super().consolidate(stats, rate), self.pulls(stats, rate)
        assert self.start is not None
        self.passes.append(Pass(*self.start, self.forced, stats, rate, pulls, after))
        self.forced, self.start = [], None
        return after


def take_passes(frame: pd.DataFrame, saved: MapModel | None, request: Request) -> Recording:
    """As many as were asked for, unless the layer comes to rest sooner."""
    model = saved or _untrained(frame, request)
    if (settings := model.settings.layer) is None:
        raise InputError(
            "This map has a grid, where a winner pulls its neighbours along. A trace follows a "
            "Kohonen layer, as `ravine map --units K` makes."
        )
    asked: dict[str, Any] = {"rate": request.rate, "update": request.update}
    settings = replace(settings, **{name: each for name, each in asked.items() if each is not None})
    request.check_size(len(frame), shown(len(frame)), model.codebook.size)
    values, space, codebook = to_values(model.columns, frame), model.space, model.codebook
    blank_wild(model.columns, values, frame.index)
    if (space.scale == 1).all():  # training centres the rows, which changes no distance
        space, codebook = replace(space, offset=0 * space.offset), codebook + space.offset
    encoded, _ = encode_rows(Source.of(frame), model.columns, space, 1, Halt())
    if not encoded.usable:
        raise InputError("No row has anything to measure.")
    layer = _Recorder(codebook, encoded, space, settings, Halt())
    results = list(islice(layer.epochs(), 1, request.steps + 1))
    rows = (request.row - 1 + np.arange(shown(len(frame)))) % len(frame)
    return Recording(model, space, settings, frame.index, rows, values[rows], layer.passes, results)


def _untrained(frame: pd.DataFrame, request: Request) -> MapModel:
    """The layer that `ravine map` would start from."""
    numeric = all(kind_of(cells) == "number" for _, cells in frame.items())
    start, units = None, 2 if request.units is None else request.units
    if request.weights is not None:
        layers = parse_weights(request.weights, frame.shape[1], biases=False)
        if len(layers) > 1 or not numeric:
            raise InputError("A Kohonen layer's --weights are one layer, over columns of numbers.")
        start, units = pd.DataFrame(layers[0], columns=frame.columns), len(layers[0])
    metric: Any = request.metric or "euclidean"
    if request.scale and metric == "cosine":
        raise InputError("--scale cannot apply with the cosine metric, which never scales.")
    scale = request.scales(frame.to_numpy(float) if numeric else None)
    settings = MapSettings(
        None, LayerSettings(units, restarts=0), metric, scale, None, 0, seed=request.seed
    )
    return fit_map(Source.of(frame), settings, Watch(), start=start)[0]


def facts(course: Recording, inputs: list[str]) -> dict[str, Any]:
    features = course.space.encode(course.values)
    return {
        "trainer": "kohonen",
        "metric": course.model.settings.metric,
        "update": course.settings.update,
        "inputs": inputs,
        "weights": course.passes[0].first.tolist(),
        "steps": [
            {
                "rate": each.rate,
                "rows": [
                    {
                        "row": int(row) + 1,
                        "line": int(course.index[row]),
                        "inputs": _with_nulls(x),
                        "distances": _with_nulls(far),
                        "winner": None if np.isnan(far[0]) else int(far.argmin()),
                    }
                    for row, x, far in zip(
                        course.rows, features, course.distances(each.first), strict=True
                    )
                ],
                "forced_wins": [{"unit": win.unit, "row": win.row + 1} for win in each.forced],
                "wins": each.stats.hits.astype(int).tolist(),
                "changes": each.change.tolist(),
                "weights": each.after.tolist(),
                "global_error": after.loss,
                "rms": after.rms,
                "worst": after.worst,
            }
            for each, after in zip(course.passes, course.results, strict=True)
        ],
        "rms_after": course.results[-1].rms,
    }


def _with_nulls(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]
