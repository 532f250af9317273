"""The one fit of a map, for a table in memory, on disk or on a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.data import Source
from ravine.encoding import Column, to_values
from ravine.encoding.lookups import column_means
from ravine.errors import InputError
from ravine.halt import Halt, Watch
from ravine.limits import MAX_WEIGHTS
from ravine.maps import finishing, kohonen, preparation, som
from ravine.maps.grid import Grid
from ravine.maps.labels import Label
from ravine.maps.model import MapModel
from ravine.maps.rows import MapPart, MapRows, RowSample, Winners
from ravine.maps.settings import MapSettings
from ravine.maps.space import Space
from ravine.maps.stats import ERRORS, UnitStats
from ravine.tables import as_frame, made_up, match_name, match_names
from ravine.text import count
from ravine.threads import one_blas_thread
from ravine.training.loop import Budget, Callback, Course, Epoch, run


@one_blas_thread()
def fit_map(
    source: Source,
    settings: MapSettings,
    watch: Watch,
    threads: int = 1,
    label: str | pd.Series | None = None,
    ignore: Sequence[str] = (),
    start: Any = None,
) -> tuple[MapModel, MapRows]:
    """Fit a map, and return it with the rows that it learned. The source is used up.

    `label` is only measured. `start` is a codebook in the user's units, a row for each unit.
    """
    settings.check_place(source.in_memory)
    if len(source) < 2:
        raise InputError(f"A map needs at least two rows, and got {count(len(source), 'sample')}.")
    threads = 1 if source.client else threads
    sample, label_reader = _set_aside(source.sample(settings.random_state), label, ignore)
    cosine = settings.metric == "cosine"
    columns, inputs, column_notices = preparation.choose_inputs(source, sample, cosine)
    columns, moments = preparation.measure_columns(source, sample, columns, watch.halt)
    space = preparation.learn_space(source, columns, moments, settings)
    _check_size(settings.units or 1, len(space))
    if start is not None:
        start = _encode_start(start, list(inputs), columns, space, settings.units)
    rows, row_notices = preparation.encode_rows(
        source, columns, space, settings.dtype, threads, watch.halt, label_reader
    )
    source.parts.close()
    domain = preparation.learn_domain(sample, columns, moments, space, settings)

    random = np.random.default_rng(settings.random_state)
    row_sample = RowSample.of(rows, settings.n_units or 0, random)
    grid, (codebook, history, stop) = train(rows, row_sample, start, settings, watch, random)
    has_learned = len(history) > 0
    if has_learned:
        codebook = finishing.merge_duplicate_units(codebook, rows.add_up(codebook, grid))
    stats = rows.add_up(codebook, grid)
    segments, moved = finishing.segment_units(codebook, grid, row_sample, stats, settings)
    if has_learned and stop != "goal":  # a given codebook or a met goal must stand
        codebook = moved

    stats = finishing.final_stats(rows, codebook, grid)
    segments = stats.by_size(segments)
    optimism = reach = 0.0
    if has_learned:
        optimism, reach = finishing.leave_one_out(row_sample, codebook, grid, stats, settings)
    threshold = finishing.find_far_threshold(rows, codebook, grid, reach)
    labels = None
    if label_reader:
        sums = rows.total(partial(_label_sums, label_reader, row_sample.has_copies), codebook, grid)
        labels = label_reader.measure(sums, segments)
    shortfalls = finishing.shortfall_notices(stats, segments, settings)
    model = MapModel(
        columns=columns,
        inputs=inputs,
        space=space,
        grid=grid,
        codebook=codebook,
        segments=segments,
        fence=threshold,
        stats=stats,
        rows=rows.size,
        far=finishing.count_beyond(rows, threshold, codebook, grid),
        optimism=optimism,
        domain=domain,
        labels=labels,
        history=history,
        stop=stop,
        settings=settings,
        notices=(*column_notices, *row_notices, *shortfalls),
    )
    return model, rows


def _set_aside(
    sample: pd.DataFrame, label: str | pd.Series | None, ignore: Sequence[str]
) -> tuple[pd.DataFrame, Label | None]:
    """The sample without the ignored columns and the label, and how that label is read."""
    spare = match_names(ignore, list(sample))
    if isinstance(label, str):
        label = match_name(label, sample.columns)
        spare.append(label)
    reader = None if label is None else Label.of(label, sample)
    if spare:
        sample = sample.drop(columns=spare)
    return sample, reader


def _label_sums(label: Label, once: bool, part: MapPart, search: Winners) -> Floats:
    return label.add_up(part.labels, search.winners, search.distances, len(search.codebook), once)


def _check_size(units: int, features: int) -> None:
    if units * features > MAX_WEIGHTS:
        raise InputError(
            f"{count(units, 'unit')} of {features:,} features make too many weights. The "
            f"limit is {MAX_WEIGHTS:,}. Use fewer units or fewer columns."
        )


def _encode_start(
    start: Any, names: list[str], columns: Sequence[Column], space: Space, units: int | None
) -> Floats:
    """A codebook in the user's units as features. Columns that have no names go by place."""
    if isinstance(start, pd.DataFrame) and made_up(names) and start.columns.dtype.kind == "i":
        start = start.sort_index(axis="columns")  # they are an array's places
    frame = as_frame(start, names)
    if not hasattr(start, "columns"):
        if frame.shape[1] != len(names):
            raise InputError(f"init has {frame.shape[1]} columns, and X has {len(names)}.")
        frame.columns = names
    if len(frame) != units:
        wanted = f"There are {units:,} units" if units else "Give the grid too"
        raise InputError(f"The starting codebook has {count(len(frame), 'row')}. {wanted}.")
    codebook = space.encode(to_values(columns, frame))
    if not (np.abs(codebook) < 1e15).all():
        raise InputError(
            "The starting codebook has a gap, a value absurdly far from the data, or under cosine "
            "distance a row of zeros."
        )
    return np.ascontiguousarray(codebook)


class Trained(NamedTuple):
    """The outcome of training a codebook."""

    codebook: Floats
    history: Floats  # epochs x ERRORS
    stop: str


def train(
    rows: MapRows,
    row_sample: RowSample,
    start: Floats | None,
    settings: MapSettings,
    watch: Watch,
    random: np.random.Generator,
) -> tuple[Grid | None, Trained]:
    """Train a map or a layer, and return any grid too. Without a `start`, the sample gives one."""
    sample = row_sample.features
    gaps = np.isnan(sample)
    if gaps.any():  # a unit cannot have one, so it starts at the mean there
        sample = np.where(gaps, column_means(sample), sample)
    usual = kohonen.EPOCHS if settings.n_units else som.default_epochs(rows.size)
    budget = Budget(usual if settings.max_epochs is None else settings.max_epochs, settings.goal)

    def callback(line: Epoch) -> None:
        if watch.progress:
            watch.progress(f"RMS distance {line.rms:.4g}", line.epoch / budget.epochs)
        watch.error(line.rms)

    with watch.halt.within(settings.time_limit) as halt:
        if not settings.n_units:
            size = rows.size if settings.grid else round(rows.size * row_sample.distinct_share)
            grid, laid_out = som.lay_out(sample, size, rows.space, settings, random)
            first = laid_out if start is None else start
            online = settings.training == "online"
            learner = partial(som.online_epochs, random) if online else som.batch_epochs
            epochs = learner(first, rows, grid, settings, budget.epochs, halt)
            return grid, learn(first, epochs, budget, halt, callback)
        if start is None:
            runs = 1 + settings.n_restarts if budget.epochs else 1
            draw = partial(kohonen.kmeans_plus_plus, sample, settings.n_units, random, halt)
            starts: Iterable[Floats] = (rows.space.project(draw()) for _ in range(runs))
        else:
            starts = [start]
        return None, _best_layer(starts, rows, settings, budget, halt, callback)


def _best_layer(
    starts: Iterable[Floats],
    rows: MapRows,
    settings: MapSettings,
    budget: Budget,
    halt: Halt,
    callback: Callback,
) -> Trained:
    """The best Kohonen layer from any of the starts. A met goal or a halt ends the search."""
    runs = []
    for start in starts:
        passes = kohonen.passes(start, rows, settings, halt)
        epochs = ((each.codebook, each.stats) for each in passes)
        last = learn(start, epochs, budget, halt, callback, keep_best=True)
        runs.append((rows.add_up(last.codebook, None).rms, last))
        _, best = min(runs, key=itemgetter(0))
        if last.stop not in ("stalled", "epochs"):
            return best._replace(stop=last.stop)
    return best


def learn(
    codebook: Floats,
    epochs: som.Epochs,
    budget: Budget,
    halt: Halt,
    callback: Callback | None = None,
    keep_best: bool = False,
) -> Trained:
    """Run the epochs of a map, which start from `codebook`, in the one training loop."""
    stats, history = None, []

    def steps() -> Iterator[UnitStats]:
        nonlocal codebook, stats
        for each in epochs:
            codebook, stats = each
            history.append(stats.errors)
            yield stats

    def score(_: Floats) -> UnitStats:  # the loop only asks about the current codebook
        return stats or next(latest)

    latest = steps()
    course = Course(latest, lambda: codebook, score, score if keep_best else None)
    outcome = run(course, budget, halt, callback)
    return Trained(outcome.weights, np.reshape(history[1:], (-1, len(ERRORS))), outcome.stop)
