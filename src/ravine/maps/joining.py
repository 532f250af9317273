"""Joining groups of linked rows, two at a time.

The next pair is the one with most links between them, relative to their sizes (T. Bonald and
others, "Hierarchical graph clustering using node pair sampling", 2018). So groups follow shapes of
any kind and part where the rows are sparse, and where they are not, they come out of like size.
"""

from collections.abc import Iterator

import numpy as np

from ravine.arrays import Ints
from ravine.kernels.map_links import join_groups
from ravine.maps.regions import components
from ravine.maps.valleys import NeighbourGraph


def cuts_of(graph: NeighbourGraph, groups: Ints, pairs: Ints, most: int) -> Iterator[Ints]:
    """The rows' groups when `most` are left, and after each later join.

    `groups` numbers the rows from 0. Only `pairs` of rows bring groups together. They start with
    the graph's links, and connect all the rows.
    """
    count = int(groups.max()) + 1
    joined = _join(graph, groups, groups[pairs], count)
    steps = np.column_stack([joined.ravel(), np.arange(count, 2 * count - 1).repeat(2)])
    for done in range(max(count - most, 0), count):
        yield components(steps[: 2 * done], 2 * count)[groups]


def _join(graph: NeighbourGraph, groups: Ints, pairs: Ints, count: int) -> Ints:
    """(count - 1) x 2: the two groups that made each new one, which takes the next number."""
    moments = np.zeros((2 * count, 2 + graph.rows.shape[1]))
    for k, each in enumerate([None, np.square(graph.rows).sum(axis=1), *graph.rows.T]):
        moments[:count, k] = np.bincount(groups, each)
    ties = (np.arange(len(pairs)) < graph.links.size).astype(np.int64).repeat(2)
    heirs, joined = np.arange(2 * count), np.empty((count - 1, 2), np.int64)
    (rings, seen, partners), pulls = np.full((3, 2 * count), -1), np.full(2 * count, -1.0)
    ends = pairs.ravel(), ties, np.empty_like(ties)
    join_groups[np.float64](
        *ends, rings, moments, heirs, seen, pulls, partners, graph.reach, joined
    )
    return joined
