"""Dividing a map's units into segments, on the evidence of a sample of rows."""

import numpy as np

from ravine.arrays import Bools, Floats, Ints
from ravine.maps.grid import Grid
from ravine.maps.joining import joins
from ravine.maps.regions import components, connect, grow
from ravine.maps.space import nearest
from ravine.maps.valleys import NeighbourGraph, link_rows

MOST_FOUND = 24  # clusters, when their number is not given
_MANY = 1_000  # groups of rows to start from
_SCRAP = 0.04  # a torn-off piece with a smaller share of the rows is given up


def divide(
    codebook: Floats,
    grid: Grid | None,
    hits: Floats,
    sample: Floats,
    winners: Ints,
    count: int | None,
) -> tuple[Ints, Bools]:
    """Each unit's segment, and whether it was put in another cluster's to keep that connected.

    There are `count` segments, if so many units won a sampled row; without it, the clear clusters.
    """
    occupied, homes = np.unique(winners, return_inverse=True)
    if len(occupied) == 1 or count == 1:
        return (np.zeros(len(codebook), np.int64), np.zeros(len(codebook), bool))
    graph = link_rows(_scatter_gaps(sample, codebook[winners]))
    groups = _cluster(graph, homes, _spanning_tree(codebook[occupied]), count)
    if grid is None:
        closest = nearest(codebook, codebook[occupied])[0]
        closest[occupied] = np.arange(len(occupied))
        return (groups[closest], np.zeros(len(codebook), bool))
    # A flat map can tear a cluster, so that even after mending it lies in several pieces.
    wanted = groups[grow(codebook, grid, occupied)]
    mended, pieces, main = connect(grid, wanted, hits)
    large = np.bincount(pieces, hits)[pieces] >= _SCRAP * hits.sum()
    kept = main if count else main | large
    seeds = np.flatnonzero(kept)
    segments = _renumber(pieces[seeds])[grow(codebook, grid, seeds)]
    return (segments, (mended != wanted) | ~(kept | large))


def _scatter_gaps(sample: Floats, units: Floats) -> Floats:
    """The sample with each gap filled by another row's offset from its unit, to avoid clumps."""
    random, filled = np.random.default_rng(0), sample.copy()
    for feature in np.flatnonzero(np.isnan(sample).any(axis=0)):
        offsets = sample[:, feature] - units[:, feature]
        gaps = np.isnan(offsets)
        borrowed = 0 if gaps.all() else random.choice(offsets[~gaps], gaps.sum())
        filled[gaps, feature] = units[gaps, feature] + borrowed / (1 - gaps.mean() / 2)
    return filled


def _cluster(graph: NeighbourGraph, homes: Ints, tree: Ints, count: int | None) -> Ints:
    """A cluster for each unit that is the home of a row, with no regard to the grid."""
    rows = np.arange(len(homes))
    links = np.column_stack([rows.repeat(graph.links.shape[1]), graph.links.ravel()])
    members = np.unique(homes, return_index=True)[1]  # a row of each unit
    pairs = np.vstack([links, members[tree], np.column_stack([rows, members[homes]])])
    # A unit between two clusters wins rows of both. Taken whole, it would tie them together.
    inside = links[np.equal(*homes[links.T])]
    atoms = components(inside, len(homes))
    if atoms.max() > _MANY:  # joining is slow, and a lone row would join its nearest anyway
        lone = np.column_stack([rows, graph.links[:, 0]])[np.bincount(atoms)[atoms] == 1]
        atoms = components(np.vstack([inside, lone]), len(homes))
    most = count or MOST_FOUND
    cuts = [cut[atoms] for left, cut in joins(graph, atoms, atoms[pairs]) if left <= most]
    if not count:
        return _majority(homes, _clearest(graph, cuts, pairs))
    if (groups := _majority(homes, cuts[0])).max() == count - 1:
        return groups
    # Some cluster was a minority in all its units, so the units must stay whole.
    return _renumber(next(cut for left, cut in joins(graph, homes, homes[pairs]) if left <= count))


def _clearest(graph: NeighbourGraph, cuts: list[Ints], pairs: Ints) -> Ints:
    """The most even division that any cut gives, once its unseparated groups are joined."""
    pieces = _renumber(cuts[0])
    count = pieces.max() + 1
    ties = np.bincount(pieces[pairs] @ [count, 1], None, count**2).reshape(count, count)
    verdicts: dict[frozenset[bytes], bool] = {}

    def separated(first: Bools, second: Bools) -> bool:
        if (key := frozenset([first.tobytes(), second.tobytes()])) not in verdicts:
            verdicts[key] = graph.separated(first[pieces], second[pieces])
        return verdicts[key]

    def join_blurred(groups: Ints) -> Ints:
        """One pair at a time, since a scrap between two clusters may blend into both."""
        members = groups == np.unique(groups)[:, None]
        sizes = members @ np.bincount(pieces)
        pulls = np.triu(members @ (ties + ties.T) @ members.T, 1) / np.outer(sizes, sizes)
        for pair in np.argsort(-pulls, axis=None, kind="stable")[: np.count_nonzero(pulls)]:
            first, second = members[list(divmod(pair, len(members)))]
            if not separated(first, second):
                return join_blurred(np.where(second, groups[first][0], groups))
        return _renumber(groups)[pieces]

    rows = np.unique(pieces, return_index=True)[1]  # one of each piece
    return max((join_blurred(cut[rows]) for cut in cuts[::-1]), key=_entropy)


def _entropy(groups: Ints) -> float:
    shares = np.sort(np.bincount(groups)) / len(groups)
    return -float(shares @ np.log(shares))


def _majority(homes: Ints, groups: Ints) -> Ints:
    groups = _renumber(groups)
    votes = np.zeros((homes.max() + 1, groups.max() + 1), np.int32)
    np.add.at(votes, (homes, groups), 1)
    return _renumber(votes.argmax(axis=1))


def _spanning_tree(units: Floats) -> Ints:
    """Short pairs of units, enough to join groups that no link joins (Prim's method)."""
    norms, pairs, last = np.square(units).sum(axis=1), [], 0
    apart, closest = np.full(len(units), np.inf), np.zeros(len(units), np.int64)
    for _ in range(len(units) - 1):
        squares = norms + norms[last] - 2 * (units @ units[last])
        norms[last] = squares[last] = apart[last] = np.inf  # it is in the tree
        closest[squares < apart] = last
        apart = np.minimum(apart, squares)
        last = int(apart.argmin())
        pairs.append((closest[last], last))
    return np.array(pairs)


def _renumber(groups: Ints) -> Ints:
    return np.unique(groups, return_inverse=True)[1]
