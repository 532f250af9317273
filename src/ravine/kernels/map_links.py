"""Linking rows to their nearest, and joining what the links hold together."""

import numpy as np

from ravine.arrays import Array
from ravine.kernels.compiler import Kernel, inlined
from ravine.kernels.vectors import Ptr, lanes, load, pointer, splat, store, total, where_less

_AT_ONCE = 4  # rows measured, so that their sums do not wait for each other
_NEARNESS = 0.1  # of a link, for each row of two groups that lie as close as linked rows do


@Kernel
def link_nearest(
    rows: Array,  # features x rows, padded with infinite rows to whole vectors
    count: int,  # of real rows
    squares: Array,  # padded rows x lanes, to work in
    nearest: Array,  # links x padded rows, all infinite: the squared distances, in order
    links: Array,  # likewise, the numbers of those rows
) -> None:
    """Each lane of a vector looks for the nearest of one row. It starts with the rows beside it."""
    (features, width), step = rows.shape, lanes(rows)
    for start in range(0, count, step):
        for first in range(0, count, _AT_ONCE):
            _measure(pointer(squares) + first * step, pointer(rows), start, first, features, width)
        for lane in range(step):
            squares[start + lane, lane] = np.inf
        own = pointer(nearest) + start
        furthest = load(own)
        for turn in range(count):
            other = start - 1 - turn // 2 if turn % 2 else start + turn // 2
            other += count * ((other < 0) - (other >= count))
            square, row = load(pointer(squares) + other * step), splat(rows, other)
            if total(where_less(square, furthest, 1.0, 0.0)) > 0:
                new = square
                for at in range(0, len(links) * width, width):  # in it goes, and the rest move on
                    furthest, held = load(own + at), load(pointer(links) + (start + at))
                    store(own + at, where_less(new, furthest, square, furthest))
                    store(pointer(links) + (start + at), where_less(new, furthest, row, held))
                    square = where_less(new, furthest, furthest, square)
                    row = where_less(new, furthest, held, row)
                furthest = load(own + (len(links) - 1) * width)


@inlined
def _measure(squares: Ptr, rows: Ptr, start: int, first: int, features: int, width: int) -> None:
    """The squared distances from a vector of rows at `start` to four rows at `first`."""
    a = b = c = d = splat(rows, 0.0)
    for feature in range(features):
        x, y = load(rows + (feature * width + start)), rows + (feature * width + first)
        a += (x - y[0]) * (x - y[0])
        b += (x - y[1]) * (x - y[1])
        c += (x - y[2]) * (x - y[2])
        d += (x - y[3]) * (x - y[3])
    store(squares, a)
    store(squares + lanes(rows), b)
    store(squares + 2 * lanes(rows), c)
    store(squares + 3 * lanes(rows), d)


@Kernel
def span_points(points: Array, apart: Array, squares: Array, pairs: Array) -> None:
    """Prim's shortest tree over features x points. `apart` comes infinite, and `pairs` as zeros.

    Each point but the first gets a pair: itself, and the point by which it joined the tree.
    """
    last = 0
    for _ in range(len(apart)):
        apart[last], pairs[last, 0] = np.nan, last  # it is in the tree, and compares with nothing
        for each in range(len(apart)):
            squares[each] = 0
        for feature in range(len(points)):
            here = points[feature, last]
            for each in range(len(apart)):
                squares[each] += (points[feature, each] - here) * (points[feature, each] - here)
        joined, least = last, np.inf
        for each in range(len(apart)):
            if squares[each] < apart[each]:
                apart[each], pairs[each, 1] = squares[each], joined
            if apart[each] < least:
                last, least = each, apart[each]


@Kernel
def number_parts(pairs: Array, parts: Array) -> None:
    """Number the parts that `pairs` hold together, in order. `parts` comes as 0, 1, 2..."""
    for pair in range(len(pairs)):
        a, b = _root(parts, pairs[pair, 0]), _root(parts, pairs[pair, 1])
        parts[a if a > b else b] = b if a > b else a
    found = 0
    for each in range(len(parts)):
        alone = parts[each] == each
        parts[each] = found if alone else parts[parts[each]]
        found += alone


@inlined
def _root(heirs: Array, group: int) -> int:
    """The group that has taken this one in. The way to it is halved for the next time."""
    while heirs[group] != group:
        heirs[group] = heirs[heirs[group]]
        group = heirs[group]
    return group


@Kernel
def join_groups(
    others: Array,  # the groups at the two ends of each pair; then those at their other ends
    ties: Array,  # for each end, the links that it stands for
    following: Array,  # for each end, the next in the ring of its group's ends
    rings: Array,  # all -1; then one end of each group. These six have room for the joined groups
    moments: Array,  # groups x (rows, their sum of squares, their sum for each feature)
    heirs: Array,  # 0, 1, 2...
    seen: Array,  # all -1
    pulls: Array,  # all -1
    partners: Array,
    reach: float,
    joined: Array,  # (groups - 1) x 2: the two groups that made each new one
) -> None:
    """Join the two groups that pull hardest, until one is left.

    A group's pull stands until it is the greatest. If its partner is gone by then, it looks again.
    """
    for end in range(len(others)):
        group = others[end]
        if rings[group] < 0:
            rings[group] = following[end] = end
        following[end], following[rings[group]] = following[rings[group]], end
        if end % 2:
            others[end - 1], others[end] = group, others[end - 1]
    group, unasked, new = 0, 1, len(joined) + 1
    while new <= 2 * len(joined):
        _gather_ends(others, ties, following, rings, heirs, seen, group)
        pulls[group], end = -1, rings[group]
        while seen[others[end]] >= 0:
            other = others[end]
            seen[other] = -1
            pull = _pull(moments, group, other, ties[end], reach)
            if pull > pulls[group] or (pull == pulls[group] and other < partners[group]):
                pulls[group], partners[group] = pull, other
            end = following[end]
        if unasked <= len(joined):
            group, unasked = unasked, unasked + 1
            continue
        group = 0
        for each in range(new):
            group = each if pulls[each] > pulls[group] else group
        other = partners[group]
        if heirs[other] == other:
            joined[new - len(joined) - 1, 0], joined[new - len(joined) - 1, 1] = group, other
            for k in range(moments.shape[1]):
                moments[new, k] = moments[group, k] + moments[other, k]
            a, b = rings[group], rings[other]
            following[a], following[b] = following[b], following[a]  # two rings become one
            heirs[group] = heirs[other] = new
            pulls[group] = pulls[other] = -1
            rings[new], group, new = a, new, new + 1


@inlined
def _gather_ends(
    others: Array, ties: Array, following: Array, rings: Array, heirs: Array, seen: Array, own: int
) -> None:
    """Leave a group one end for each group beside it, and note that end in `seen`."""
    end = stop = following[rings[own]]
    first = last = -1
    while True:
        after, other = following[end], _root(heirs, others[end])
        if seen[other] >= 0:
            ties[seen[other]] += ties[end]
        elif other != own:
            first, last = (end, end) if first < 0 else (first, last)
            others[end], seen[other], following[last], last = other, end, end, end
        end = after
        if end == stop:
            break
    following[last] = rings[own] = first


@inlined
def _pull(moments: Array, a: int, b: int, ties: int, reach: float) -> float:
    own, theirs, inner = moments[a, 0], moments[b, 0], 0.0
    for k in range(2, moments.shape[1]):
        inner += moments[a, k] * moments[b, k]
    # The mean squared distance between their rows orders the groups that have no links.
    apart = moments[a, 1] / own + moments[b, 1] / theirs - 2 * inner / (own * theirs)
    nearness = _NEARNESS * (own + theirs) * reach / (reach + (apart if apart > 0 else 0.0))
    return (nearness + ties) / (own * theirs)  # type: ignore[no-any-return]
