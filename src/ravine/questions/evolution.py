"""A search for several answers at once, by differential evolution (Storn and Price, 1997).

It needs no slopes, so categories, whole numbers and limits are all the same to it. Each answer has
a population of its own, drawn afresh in every generation from all the settings that are alive.
"""

from collections.abc import Callable, Iterable

import numpy as np

from ravine.arrays import Array, Floats, Ints
from ravine.questions.space import SearchSpace

Measure = Callable[[Floats], Floats]  # settings -> settings x any facts about them
Rank = Callable[[Floats, Floats], Iterable[Ints]]  # for each answer, the settings from its best

_PARENTS, _CHILDREN, _LEADERS = 24, 48, 4  # for each answer


def evolve(
    space: SearchSpace,
    start: Floats,
    measure: Measure,
    generations: int,
    random: np.random.Generator,
    rank: Rank = lambda _, facts: [np.lexsort(facts.T[::-1])],  # one answer, by each fact in turn
) -> tuple[Floats, Floats]:
    """Return the best setting for each answer, and its facts."""
    points = _different(start)
    facts = measure(points)
    for _ in range(generations):
        parents = np.array([order[:_PARENTS] for order in rank(points, facts)])
        alive = np.unique(parents)
        points = _different(np.vstack([points[alive], _children(space, points[parents], random)]))
        facts, born = facts[alive], points[len(alive) :]
        facts = np.vstack([facts, measure(born)]) if len(born) else facts
    best = [order[0] for order in rank(points, facts)]
    return points[best], facts[best]


def _different(points: Floats) -> Floats:
    """Return the points in order, without repeats."""
    return points[np.sort(np.unique(row_keys(points), return_index=True)[1])]


def row_keys(points: Floats) -> Array:
    """Return one comparable item for each row."""
    return np.ascontiguousarray(points).view(f"V{8 * points.shape[1]}").ravel()


def _children(space: SearchSpace, parents: Floats, random: np.random.Generator) -> Floats:
    """Breed new settings from answers x parents x columns, with each answer's best parent first."""
    answers, size, _ = parents.shape
    parents, count = space.warp(parents), answers * _CHILDREN
    answer = np.repeat(np.arange(answers), _CHILDREN)
    leader = parents[answer, random.integers(min(_LEADERS, size), size=count)]
    one, other = parents[answer, random.integers(size, size=(2, count))]
    moved = leader + random.uniform(0.4, 1.2, (count, 1)) * (one - other)
    crossed = np.where(random.random(one.shape) < 0.3, one, leader)
    children = np.where(space.is_category, crossed, moved)
    # Parents soon agree on an input, so half the children also move a few, by steps of any size.
    chance = np.where(random.random((count, 1)) < 0.5, 1.5 / max(int(sum(space.span > 0)), 1), 0)
    steps = random.normal(size=one.shape) * 10 ** random.uniform(-2.5, -0.3, (count, 1))
    steps *= np.where(space.whole, space.span.clip(3), space.span)
    jumps = np.where(space.is_category, space.draw(count, random), children + steps)
    return space.snap(space.unwarp(np.where(random.random(one.shape) < chance, jumps, children)))
