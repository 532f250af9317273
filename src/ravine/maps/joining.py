"""Joining groups of linked rows, two at a time.

The next pair is the one with most links between them, relative to their sizes (T. Bonald and
others, "Hierarchical graph clustering using node pair sampling", 2018). So groups follow shapes of
any kind and part where the rows are sparse, and where they are not, they come out of like size.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from ravine.arrays import Ints
from ravine.maps.valleys import NeighbourGraph

_NEARNESS = 0.1  # of a link, for each row of two groups that lie as close as linked rows do


def joins(graph: NeighbourGraph, groups: Ints, pairs: Ints) -> Iterator[tuple[int, Ints]]:
    """After each join: how many groups are left, and the present number of each first group.

    `groups` numbers the rows from 0, and only `pairs` of them, which connect all, may join. No
    number is given to two different groups.
    """
    count = int(groups.max()) + 1
    sizes, squares = np.zeros((2, 2 * count))
    sums = np.zeros((2 * count, graph.rows.shape[1]))
    for total, each in (sizes, 1), (squares, np.square(graph.rows).sum(axis=1)), (sums, graph.rows):
        np.add.at(total, groups, each)
    ties = _count_pairs(np.broadcast_arrays(groups[:, None], groups[graph.links]), count)
    beside = _count_pairs(pairs.T, count)

    def best_join(group: int) -> tuple[float, int, int]:
        others = list(beside[group])
        own, theirs = sizes[group], sizes[others]
        # The mean squared distance between their rows orders the groups that have no links.
        apart = (
            squares[group] / own + (squares[others] - 2 * sums[others] @ sums[group] / own) / theirs
        )
        nearness = _NEARNESS * (own + theirs) * graph.reach / (graph.reach + apart.clip(0))
        pulls = (nearness + [ties[group].get(other, 0) for other in others]) / theirs
        return -pulls.max() / own, group, others[pulls.argmax()]

    cut = np.arange(count)
    yield count, cut
    queue = sorted(best_join(group) for group in range(count) if beside[group])
    for new in range(count, 2 * count - 1):
        _, a, b = heapq.heappop(queue)
        while a not in ties or b not in ties:
            if a in ties:
                heapq.heappush(queue, best_join(a))
            _, a, b = heapq.heappop(queue)
        for total in sizes, squares, sums:
            total[new] = total[a] + total[b]
        _merge(ties, a, b, new)
        _merge(beside, a, b, new)
        if beside[new]:
            heapq.heappush(queue, best_join(new))
        cut = np.where((cut == a) | (cut == b), new, cut)
        yield len(ties), cut


def _count_pairs(ends: Ints | tuple[Ints, ...], groups: int) -> dict[int, dict[int, int]]:
    """For each group, how often it is paired with each other."""
    a, b = (end[ends[0] != ends[1]] for end in ends)
    codes, counts = np.unique([a * groups + b, b * groups + a], return_counts=True)
    found: dict[int, dict[int, int]] = {group: {} for group in range(groups)}
    for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
        found[code // groups][code % groups] = count
    return found


def _merge(counts: dict[int, dict[int, int]], a: int, b: int, new: int) -> None:
    both = counts.pop(a).keys() | counts.pop(b).keys()
    counts[new] = {}
    for other in sorted(both - {a, b}):
        theirs = counts[other]
        theirs[new] = counts[new][other] = theirs.pop(a, 0) + theirs.pop(b, 0)
