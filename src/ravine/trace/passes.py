"""The passes of a Kohonen layer, recorded as the trainer itself makes them."""

from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data import Source
from ravine.data.outliers import blank_outliers
from ravine.encoding import to_values
from ravine.errors import InputError, setting
from ravine.halt import Halt, Watch
from ravine.maps.fit import fit_map
from ravine.maps.kohonen import Pass, passes
from ravine.maps.model import MapModel
from ravine.maps.preparation import encode_rows
from ravine.maps.settings import MapSettings
from ravine.primitives import Distances
from ravine.tables import kind_of
from ravine.trace.lesson import Request, parse_weights
from ravine.trace.story import shown


@dataclass(frozen=True)
class Recording:
    """A layer's passes, and the rows whose search is written out."""

    model: MapModel  # with the space and the settings that the passes used
    index: pd.Index
    rows: Ints
    values: Floats  # of all the rows
    passes: list[Pass]  # the start, and then each pass

    @property
    def features(self) -> Floats:
        """Of the rows that are written out."""
        return self.model.space.encode(self.values[self.rows])

    def distances(self, codebook: Floats) -> Floats:
        """shown rows x units"""
        space = self.model.space
        origin = Distances(np.zeros((1, len(space))), unequal=space.shares)
        # Differences keep their digits where the search's products would lose them.
        return np.vstack([origin.forward(x - codebook).T for x in self.features])


def take_passes(frame: pd.DataFrame, saved: MapModel | None, request: Request) -> Recording:
    """As many passes as were asked for, unless the layer comes to rest sooner."""
    model = saved or _untrained(frame, request)
    if model.grid:
        raise InputError(
            "This map has a grid, where a winner pulls its neighbours along. A trace follows a "
            "Kohonen layer, as `ravine map " + setting("units", "K") + "` makes."
        )
    asked: dict[str, Any] = {"learning_rate": request.rate, "update": request.update}
    settings = replace(model.settings, **{k: each for k, each in asked.items() if each is not None})
    request.check_size(len(frame), shown(len(frame)), model.codebook.size)
    space, codebook = model.space, model.codebook
    if (space.scale == 1).all():  # training centres the rows, which changes no distance
        space, codebook = replace(space, offset=0 * space.offset), codebook + space.offset
    encoded, _ = encode_rows(Source.of(frame), model.columns, space)
    if not encoded.usable:
        raise InputError("No row has anything to measure.")
    taken = list(islice(passes(codebook, encoded, settings, Halt()), request.steps + 1))
    rows = (request.row - 1 + np.arange(shown(len(frame)))) % len(frame)
    blank_outliers(model.columns, values := to_values(model.columns, frame), frame.index)
    model = replace(model, space=space, settings=settings)
    return Recording(model, frame.index, rows, values, taken)


def _untrained(frame: pd.DataFrame, request: Request) -> MapModel:
    """The layer that `ravine map` would start from."""
    numeric = all(kind_of(cells) == "number" for _, cells in frame.items())
    start, units = None, 2 if request.units is None else request.units
    if request.weights is not None:
        layers = parse_weights(request.weights, frame.shape[1], biases=False)
        if len(layers) > 1 or not numeric:
            weights = "A Kohonen layer's " + setting("weights")
            raise InputError(weights + " are one layer, over columns of numbers.")
        start, units = pd.DataFrame(layers[0], columns=frame.columns), len(layers[0])
    metric: Any = request.metric or "euclidean"
    if request.scale and metric == "cosine":
        raise InputError(
            setting("scale") + " cannot apply with the cosine metric, which never scales."
        )
    scale = request.scales(frame.to_numpy(float) if numeric else None)
    settings = MapSettings(units, metric=metric, scale=scale, n_segments=None, max_epochs=0)
    settings = replace(settings, random_state=request.seed)
    return fit_map(Source.of(frame), settings, Watch(), start=start)[0]


def facts(record: Recording) -> dict[str, Any]:
    """Every number of the trace, for JSON."""
    return {
        "trainer": "kohonen",
        "metric": record.model.settings.metric,
        "update": record.model.settings.update,
        "inputs": record.model.feature_names(),
        "weights": record.passes[0].codebook.tolist(),
        "steps": [
            _step_facts(record, last.codebook, each) for last, each in pairwise(record.passes)
        ],
        "rms_after": record.passes[-1].stats.rms,
    }


def _step_facts(record: Recording, first: Floats, step: Pass) -> dict[str, Any]:
    rows = [
        {
            "row": int(row) + 1,
            "line": int(record.index[row]),
            "inputs": x.tolist(),
            "distances": far.tolist(),
            "winner": None if np.isnan(far[0]) else int(far.argmin()),
        }
        for row, x, far in zip(record.rows, record.features, record.distances(first), strict=True)
    ]
    return {
        "rate": step.rate,
        "rows": rows,
        "forced_wins": [{"unit": win.unit, "row": win.row + 1} for win in step.forced],
        "wins": step.won.hits.tolist(),
        "changes": step.change.tolist(),
        "weights": step.codebook.tolist(),
        "global_error": step.stats.loss,
        "rms": step.stats.rms,
        "worst": step.stats.worst,
    }
