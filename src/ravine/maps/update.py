"""Teaching a map further rows, with the earlier ones remembered only by each unit's sums."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.data import Source
from ravine.data.columns import choose_columns
from ravine.data.outliers import with_wider_bounds
from ravine.encoding.columns import UNSEEN, Column, to_values, without_outliers
from ravine.halt import Halt
from ravine.maps import finishing, som
from ravine.maps.fit import learn
from ravine.maps.grid import Grid
from ravine.maps.model import MapModel
from ravine.maps.preparation import MOST_LEVELS, encode_rows, learn_space, measure_columns
from ravine.maps.rows import MapRows, RowSample
from ravine.maps.space import Space, nearest
from ravine.maps.stats import UnitStats, add_by
from ravine.model.domain_learning import with_further_rows
from ravine.notices import Notice
from ravine.tables import as_frame, as_kind, readings_of, record
from ravine.threads import one_blas_thread
from ravine.training.loop import Budget

_EPOCHS = 3  # at the last width, for rows like those before
_NOVEL = 0.1  # the share of far rows from which the whole map is ordered afresh
_ENOUGH = 100  # rows; fewer seldom reach the 99th percentile, so can only raise the threshold
_SAMPLE = 1_000  # rows that part the segments


@dataclass
class _AllRows(MapRows):
    """New rows, and the earlier rows of each unit as one heavy row at their mean."""

    model: MapModel

    def add_up(
        self, codebook: Floats, grid: Grid | None, halt: Halt | None = None, exact: bool = True
    ) -> UnitStats:
        sums = np.nan_to_num(self.means) * self.model.stats.counts
        return super().add_up(codebook, grid, halt, exact) + self.earlier(codebook, sums)

    @cached_property
    def means(self) -> Floats:
        stats = self.model.stats
        return self.space.project(stats.sums / np.where(stats.counts, stats.counts, np.nan))

    def earlier(self, codebook: Floats, sums: Floats) -> UnitStats:
        """The model's sums, each moved to the unit that is now nearest to its mean."""
        old = self.model.stats
        winners, apart = nearest(self.means, codebook, self.space.shares)
        before = np.nansum(np.square(self.means - self.model.codebook), axis=1)
        squares = (old.squares + old.hits * np.nan_to_num(apart**2 - before)).clip(0)
        moved = partial(add_by, winners.clip(0), size=len(codebook))
        # Their distances cannot be measured again, so they keep their ratio to the RMS.
        distances = float(old.distances * np.sqrt(squares.sum() / (old.loss or 1)))
        by_unit = moved(sums), moved(old.counts), moved(old.hits), moved(squares)
        return UnitStats(*by_unit, distances, old.misses, old.worst)

    def sample(self) -> RowSample:
        """A sample of the new rows, and of stand-ins for the earlier ones round their means."""
        old, features = self.model.stats, len(self.space)
        random = np.random.default_rng([self.model.settings.random_state, self.model.rows])
        every = old.rows + self.usable
        picks = random.choice(every, min(every, _SAMPLE), replace=False)
        units = np.searchsorted(np.cumsum(old.hits), picks[picks < old.rows], side="right")
        scatter = np.sqrt(old.squares / np.maximum(old.hits, 1) / features)
        noise = scatter[units, None] * random.standard_normal((len(units), features))
        new = self.take(picks[picks >= old.rows] - old.rows)
        return RowSample(np.vstack([self.means[units] + noise, new]), self.space, every)


@one_blas_thread()
def update_map(model: MapModel, frame: pd.DataFrame, threads: int) -> tuple[MapModel, MapRows]:
    """The map after learning these rows too, and the rows. Its scales and its grid stay."""
    for name in [name for name in frame if model.inputs.get(name) is not None]:
        model = _with_new_column(model, name, frame)
    for place in [place for place, column in enumerate(model.columns) if column.levels]:
        model = _with_new_levels(model, place, frame)
    grid, plan, space = model.grid, model.settings, model.space
    halt = Halt()
    assert grid is not None
    values = to_values(model.columns, frame)
    columns, unseen = _widen_columns(model, values)
    compared = space.compared(without_outliers(columns, values))
    new, notices = encode_rows(Source.of(frame), columns, space, threads=threads)
    rows = _AllRows(new.parts, space, new.size, new.edges, model)
    epochs = som.default_epochs(new.size)
    if finishing.count_beyond(new, model.fence, model.codebook, grid) <= _NOVEL * new.size:
        last = som.widths(grid, plan)[1]
        plan, epochs = replace(plan, widths=(last, last)), _EPOCHS
    learner = som.batch_epochs(model.codebook, rows, grid, plan, epochs, halt)
    codebook, history, stop = learn(model.codebook, learner, Budget(epochs), halt)
    stats = rows.add_up(codebook, grid)
    segments, codebook = finishing.segment_units(
        codebook, grid, rows.sample(), stats, model.settings
    )
    stats = finishing.final_stats(new, codebook, grid) + rows.earlier(codebook, model.stats.sums)
    threshold = _blended_threshold(model, new, codebook)
    notices += unseen + finishing.shortfall_notices(stats, segments, model.settings)
    optimism = model.optimism
    updated = replace(
        model,
        columns=columns,
        codebook=codebook,
        segments=stats.by_size(segments),
        fence=threshold,
        stats=stats,
        rows=model.rows + new.size,
        far=model.far + finishing.count_beyond(new, threshold, codebook, grid),
        optimism=None if optimism is None else optimism * model.stats.rows / stats.rows,
        domain=model.domain and with_further_rows(model.domain, columns, compared),
        labels=None,  # they were counted by the units as they stood
        history=np.vstack([model.history, history]),
        stop=stop,
        notices=(*model.notices, *(each for each in notices if each not in model.notices)),
    )
    return updated, new


def _with_new_column(model: MapModel, name: str, frame: pd.DataFrame) -> MapModel:
    """The model with features for a column that was constant or empty, if it now varies.

    They are centred on the constant, so that they are 0 in every unit and earlier row.
    """
    if not frame[name].count():
        return model
    # The earlier rows count as much as these, so that a small batch gives no tiny scale.
    cells = [model.inputs[name]] * len(frame) + frame[name].tolist()
    both = record(as_frame(pd.DataFrame({name: cells}, dtype=object)), readings_of(frame))
    source = Source.of(both)
    columns, _ = choose_columns(source, both, needed=False)
    if not (columns and source.survey(name).varies):
        return model
    columns, moments = measure_columns(source, both, columns, Halt())
    added = learn_space(source, columns, moments, model.settings)
    earlier = added.step.forward(to_values(columns, both[:1]))[0]
    added = replace(added, offset=added.offset + np.nan_to_num(earlier) * added.scale)
    stats, zeros = model.stats, np.zeros((len(model.codebook), len(added)))
    counts = np.hstack([stats.counts, np.outer(stats.hits, ~np.isnan(earlier))])
    return replace(
        model,
        columns=model.columns + columns,
        inputs=model.inputs | {name: None},
        domain=None,  # it knows nothing of the new column
        space=model.space.followed_by(added),
        codebook=np.hstack([model.codebook, zeros]),
        stats=replace(stats, sums=np.hstack([stats.sums, zeros]), counts=counts),
        notices=tuple(_no_longer_left_out(name, model.notices)),
    )


def _no_longer_left_out(name: str, notices: Sequence[Notice]) -> Iterator[Notice]:
    for notice in notices:
        names = notice.facts.get("names")
        if notice.kind != "left_out_columns" or not isinstance(names, tuple):
            yield notice
            continue
        others = tuple(each for each in names if each != name)
        if others:
            yield replace(notice, facts=notice.facts | {"names": others})


def _with_new_levels(model: MapModel, place: int, frame: pd.DataFrame) -> MapModel:
    """The model with a feature for each new category of one column, as far as there is room.

    The new features are 0 in every unit and earlier row, so no distance changes.
    """
    column, space, stats = model.columns[place], model.space, model.stats
    unseen = frame[column.name][to_values([column], frame)[:, 0] == UNSEEN]
    room = max(0, MOST_LEVELS - len(column.levels))
    levels = tuple(as_kind(unseen, "category").value_counts().index[:room])
    if not levels:
        return model
    last = space.runs[place].stop - 1
    order = np.insert(np.arange(len(space)), last, [last] * len(levels))  # more copies of the last
    old = np.diff(order, prepend=-1) > 0
    level = space.level[order]
    level[~old] = len(column.levels) + np.arange(len(levels))
    offset = np.where(old, space.offset[order], 0)
    scales = space.scale[order], space.spread[order]
    columns = list(model.columns)
    columns[place] = replace(column, levels=column.levels + levels)
    return replace(
        model,
        columns=tuple(columns),
        space=Space(space.column[order], level, offset, *scales, space.cosine),
        codebook=np.where(old, model.codebook.take(order, axis=1), 0),
        stats=replace(
            stats, sums=np.where(old, stats.sums[:, order], 0), counts=stats.counts[:, order]
        ),
    )


def _widen_columns(model: MapModel, values: Floats) -> tuple[tuple[Column, ...], list[Notice]]:
    """The columns with their bounds widened to new values, and a notice of unseen categories."""
    # The units stand for the earlier rows.
    columns = with_wider_bounds(model.columns, np.vstack([values, model.unit_values()]))
    pairs = zip(columns, (values == UNSEEN).any(axis=0), strict=True)
    names = tuple(column.name for column, unseen in pairs if column.levels and unseen)
    notice = Notice("unseen_levels", {"names": names, "most": MOST_LEVELS})
    return columns, [notice] if names else []


def _blended_threshold(model: MapModel, new: MapRows, codebook: Floats) -> float:
    if not new.usable:
        return model.fence
    threshold = finishing.find_far_threshold(new, codebook, model.grid)
    if new.usable < _ENOUGH:
        threshold = max(threshold, model.fence)
    return float(np.average([model.fence, threshold], weights=[model.stats.rows, new.usable]))
