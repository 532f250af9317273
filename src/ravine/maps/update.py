"""Teaching a map further rows, with the earlier ones remembered only by each unit's sums."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.data.wild import blank_wild_cells
from ravine.encoding.columns import UNSEEN, to_values
from ravine.halt import Halt
from ravine.maps import som
from ravine.maps.course import learn
from ravine.maps.fit import Fitted, fence_of, record, shortfalls, take_census
from ravine.maps.grid import Grid
from ravine.maps.model import MapModel
from ravine.maps.preparation import encode_more
from ravine.maps.rows import RowsInMemory, Tally
from ravine.maps.space import nearest
from ravine.maps.stats import Census, History
from ravine.maps.training import Controls, by_size, one_blas_thread, segment
from ravine.text import listing
from ravine.training.loop import Budget

_EPOCHS = 3  # at the last width, for rows like those before
_NOVEL = 0.1  # the share of far rows from which the whole map is ordered afresh
_SAMPLE = 1_000  # rows that part the segments


@dataclass(frozen=True)
class _AllRows:
    """New rows, and the earlier rows of each unit as one heavy row at their mean."""

    new: RowsInMemory
    model: MapModel

    def __len__(self) -> int:
        return len(self.new)

    def add_up(self, codebook: Floats, grid: Grid | None, halt: Halt, exact: bool = False) -> Tally:
        return self.new.add_up(codebook, grid, halt, exact) + self.earlier(codebook, grid)

    @property
    def means(self) -> Floats:
        census = self.model.census
        means = census.totals / np.where(census.counts > 0, census.counts, np.nan)
        return self.model.space.project(means)

    def earlier(self, codebook: Floats, grid: Grid | None, projected: bool = True) -> Tally:
        census, means, shares = self.model.census, self.means, self.model.space.shares
        winners, _, apart = nearest(means, codebook, shares)
        before = np.nansum(np.square(means - self.model.codebook), axis=1)
        squares = (census.squares + census.hits * np.nan_to_num(apart**2 - before)).clip(0)
        sums = np.nan_to_num(means) * census.counts if projected else census.totals

        def moved(each: Floats) -> Floats:
            total = np.zeros((len(codebook), *each.shape[1:]))
            np.add.at(total, winners.clip(0), each)
            return total

        # Their distances cannot be measured again, so they keep their ratio to the RMS.
        rows, growth = census.hits.sum(), np.sqrt(squares.sum() / (census.squares.sum() or 1))
        return Tally(
            sums=moved(sums),
            counts=moved(census.counts),
            hits=moved(census.hits),
            squares=moved(squares),
            distances=float(rows * census.quantization_error * growth),
            misses=float(rows * (census.topographic_error or 0)),
            worst=census.worst_error,
        )

    def sample(self, random: np.random.Generator) -> Floats:
        """New rows, and in proportion stand-ins for the earlier, scattered round their means."""
        census, new = self.model.census, np.flatnonzero(self.new.winners >= 0)
        old = int(census.hits.sum())
        picks = random.choice(old + len(new), min(old + len(new), _SAMPLE), replace=False)
        units = np.searchsorted(np.cumsum(census.hits), picks[picks < old], side="right")
        scatter = np.sqrt(census.squares / np.maximum(census.hits, 1) / len(self.model.space))
        noise = scatter[units, None] * random.standard_normal((len(units), len(self.model.space)))
        return np.vstack([self.means[units] + noise, self.new.take(new[picks[picks >= old] - old])])


def update_map(model: MapModel, frame: pd.DataFrame, controls: Controls) -> Fitted:
    """The scales, the categories and the grid stay those of the first table."""
    grid, plan, space = model.grid, model.settings.grid, model.space
    assert grid is not None and plan is not None
    values = to_values(model.columns, frame)
    notices = blank_wild_cells(model.columns, values, frame.index) + _unseen(model, values)
    encoded = encode_more(values, space, controls.threads)
    rows = _AllRows(encoded.rows, model)
    with one_blas_thread():
        rows.new.last_tally(model.codebook, grid)
        widths, epochs = plan.widths or som.default_widths(grid, plan.neighbourhood), _EPOCHS
        if np.mean(rows.new.distances > model.fence) > _NOVEL:
            epochs = som.default_epochs(len(rows))
        else:
            widths = widths[1], widths[1]
        course = rows, space, grid, plan.neighbourhood, widths, epochs, controls.halt
        learner = som.BatchMap(model.codebook, *course)
        trained = learn(learner, Budget(epochs), controls.halt, None, keep_best=False)
        codebook = trained.codebook
        tally = rows.new.last_tally(codebook, grid) + rows.earlier(codebook, grid)
        sample = rows.sample(np.random.default_rng([model.settings.seed, model.census.rows]))
        winners = nearest(sample, codebook, space.shares)[0]
        sample, winners = sample[winners >= 0], winners[winners >= 0]
        segments, codebook = segment(codebook, grid, space, sample, winners, tally, model.settings)
        new, earlier = rows.new.last_tally(codebook, grid), rows.earlier(codebook, grid, False)
    tally = new + earlier
    fence = _blend_fences(model, rows.new.distances, codebook)
    census = take_census(encoded.rows, tally, encoded.totals(new) + earlier.sums, grid, fence)
    notices += shortfalls(frame.index, rows.new.winners, tally, segments, model.settings)
    updated = replace(
        model,
        codebook=codebook,
        segments=by_size(segments, tally.hits),
        fence=fence,
        census=_carry(census, model.census),
        labels=None,  # they were counted by the units as they stood
        history=_extend(model.history, record(trained.history, trained.stop, grid)),
        notices=tuple(dict.fromkeys([*model.notices, *notices])),
    )
    return Fitted(updated, rows.new.winners)


def _unseen(model: MapModel, values: Floats) -> list[str]:
    pairs = zip(model.columns, values.T, strict=True)
    names = [column.name for column, cells in pairs if column.levels and (cells == UNSEEN).any()]
    text = f"Categories of {listing(names)} that the first rows lacked all count as one."
    return [text] if names else []


def _blend_fences(model: MapModel, distances: Floats, codebook: Floats) -> float:
    if not (new := int(np.isfinite(distances).sum())):
        return model.fence
    fences = model.fence, fence_of(distances, model.grid, codebook)
    # Fewer than 100 rows seldom reach the 99th percentile, so they can only widen the fence.
    fences = fences if new >= 100 else (fences[0], max(fences))
    return float(np.average(fences, weights=(model.census.hits.sum(), new)))


def _carry(census: Census, before: Census) -> Census:
    unassigned = before.unassigned + census.unassigned
    return replace(census, unassigned=unassigned, far=before.far + census.far)


def _extend(history: History, more: History) -> History:
    errors = {name: np.append(old, more.errors[name]) for name, old in history.errors.items()}
    return History(**errors, stop=more.stop)
