"""A first set of runs, chosen so that a quadratic fitted to them predicts best (I-optimality).

Runs are exchanged one at a time for better ones (Fedorov, 1972), from several random starts.
"""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from ravine.arrays import Floats
from ravine.encoding import describe_column
from ravine.errors import InputError, require
from ravine.questions.acquisition import PointEncoder
from ravine.questions.learning import findings, narrowed
from ravine.questions.optimization import Proposals
from ravine.questions.request import Goals, Request, check_count, lists_levels
from ravine.questions.space import SearchSpace
from ravine.tables import as_frame, several
from ravine.text import count as counted
from ravine.threads import one_blas_thread

_MOST_RUNS, _MOST_FEATURES = 200, 40  # the features are the numbers, and the categories' levels
_SPARE = 5  # runs beyond the model's terms, by default, which show the noise
_MOST_TERMS = 70  # of the model that sets the default count
_SAMPLE, _PASSES, _MOVES = 4000, 12, 20  # settings; and moves of each run in each pass
_STEPS = 20  # in a range
_WORK = 40_000  # runs times terms, over all the starts
_MODELS = "a full quadratic", "a curve for each input, with no interactions", "straight lines"

Terms = Callable[[Floats], Floats]  # settings -> settings x terms


def design(
    ranges: Any, constraints: Any, count: Any, results: Any = None, seed: int = 0
) -> Proposals:
    """Choose the runs, in a random order, with an empty column for each name in `results`."""
    require(isinstance(ranges, Mapping) and bool(ranges), "The ranges", ranges, "a dict by name")
    require(seed >= 0, "The seed", seed, "0 or more")
    check_count(_MOST_RUNS if count is None else count, _MOST_RUNS)
    space, random = _space(ranges, constraints), np.random.default_rng(seed)
    names = list(map(str, several(results)))
    if len({*names, *map(str, ranges)}) < len(names) + len(ranges):
        raise InputError("Each input and each result needs a name of its own.")
    with one_blas_thread():
        sample = space.sample(_SAMPLE, random)
        for model in _MODELS:
            terms = _orthonormal_terms(space, sample, model)
            needed = terms(sample[:1]).size
            if needed <= (count or _MOST_TERMS):
                break
        else:
            raise InputError(f"These inputs need at least {needed} runs, for straight lines alone.")
        count = count or needed + _SPARE
        starts = int(np.clip(_WORK // (count * needed), 1, 8))
        found = [_exchanged(space, sample, terms, count, random) for _ in range(starts)]
        runs = min(found, key=lambda runs: np.trace(_covariance(terms(runs))))
    table = space.frame(random.permutation(runs)).assign(**dict.fromkeys(names, np.nan))
    notice = f"Chose {count} runs to fit {model}, which has {counted(needed, 'term')}."
    return Proposals(table, True, [notice, *findings(space, (), rows=0)])


def _space(ranges: Mapping[Any, Any], constraints: Any) -> SearchSpace:
    columns = []
    for name, given in ranges.items():
        cells = as_frame([[cell] for cell in several(given) or [None]]).iloc[:, 0].rename(str(name))
        column = describe_column(cells)
        if cells.isna().any() or (column.kind == "category" and not lists_levels(given)):
            raise InputError(f"{name!r} needs both ends, as 1:5 or (1, 5), or a list of levels.")
        columns.append(column)
    if sum(len(column.levels) or 1 for column in columns) > _MOST_FEATURES:
        raise InputError(f"A design takes at most {_MOST_FEATURES} inputs and categories.")
    named = {str(name): given for name, given in ranges.items()}
    goals = Goals(Request(ranges=named, constraints=constraints), columns)
    unknown, zeros = np.full(len(columns), np.nan), np.zeros(len(columns))
    empty = SearchSpace(tuple(columns), unknown, unknown, zeros > 0, zeros, digits=2)
    return narrowed(empty, goals, rows=0)


def _orthonormal_terms(space: SearchSpace, sample: Floats, model: str) -> Terms:
    """Return a model's independent terms, whose mean products over the space are the identity."""
    features = PointEncoder(sample, space)
    column = features.column
    pairs = [(at, at) for at in range(len(column))] if model != _MODELS[2] else []
    if model == _MODELS[0]:
        pairs += [(a, b) for a, b in combinations(range(len(column)), 2) if column[a] != column[b]]
    first, second = np.array(pairs, int).reshape(-1, 2).T

    def raw(points: Floats) -> Floats:
        centred = features(points)
        products = centred[:, first] * centred[:, second]
        return np.column_stack([np.ones(len(points)), centred, products])

    _, sizes, axes = np.linalg.svd(raw(sample) / np.sqrt(len(sample)), full_matrices=False)
    whitening = axes[sizes > 1e-7].T / sizes[sizes > 1e-7]
    return lambda points: raw(points) @ whitening


def _exchanged(
    space: SearchSpace, sample: Floats, terms: Terms, count: int, random: np.random.Generator
) -> Floats:
    """Improve random runs. The trace of their covariance is the mean variance of a prediction."""
    runs = np.vstack([_on_grid(space, random.choice(sample, count)), sample])[:count]
    for step in np.geomspace(1, 1 / _STEPS, _PASSES):
        # A run may move along an input or two, or give way to any other run's move.
        moves = space.warp(np.repeat(runs, _MOVES, axis=0))
        moved = random.random(moves.shape) < 1.5 / len(space.span)
        shifted = space.unwarp(moves + moved * random.normal(0, step, moves.shape) * space.span)
        shifted = np.where(moved & space.is_category, space.draw(len(moves), random), shifted)
        pool = np.vstack([runs, _on_grid(space, np.vstack([shifted, random.choice(sample, 100)]))])
        candidates, rows = terms(pool), terms(runs)
        for at in range(count):
            spread = candidates @ _covariance(np.delete(rows, at, axis=0))
            gains = (spread**2).sum(axis=1) / (1 + (spread * candidates).sum(axis=1))
            runs[at], rows[at] = pool[gains.argmax()], candidates[gains.argmax()]
    return np.asarray(runs)


def _on_grid(space: SearchSpace, points: Floats) -> Floats:
    """Return settings at round shares of the ranges, as far as the constraints allow."""
    low, step = space.warp(space.low), np.where(space.span > 0, space.span / _STEPS, 1)
    rounded = space.unwarp(low + ((space.warp(points) - low) / step).round() * step)
    return space.snap(np.where(space.is_category, points, rounded))


def _covariance(rows: Floats) -> Floats:
    return np.asarray(np.linalg.inv(rows.T @ rows + 1e-4 * np.eye(rows.shape[1])))
