"""Teaching a small network from a committee (Buciluă, Caruana and Niculescu-Mizil, 2006).

A small network has too few weights to learn noisy rows well, but it can copy a smooth answer that
is known everywhere. So the committee labels many made-up rows that lie among the real ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data.examples import Examples, thinned
from ravine.encoding.outputs import probabilities
from ravine.encoding.preparation import FeatureOptions, learn_encoder
from ravine.fitting import tuning
from ravine.model.member import Member

_BLOCK = 3000  # rows among which neighbours are sought, so that the cost is linear in the rows


def taught_rows(rows: Examples, teachers: Sequence[Member], count: int, seed: int) -> Examples:
    """`count` rows near these, each with the teachers' answer as its target."""
    random = np.random.default_rng(seed)
    rows = rows.take(thinned(random.permutation(len(rows)), count))
    sources = np.arange(count) % len(rows)
    partners = _neighbours(rows)[sources, random.integers(tuning.NEIGHBOURS, size=count)]
    own, other = rows.values[sources], rows.values[partners]
    # A number moves part of the way towards its partner's. A category or a gap goes all the way.
    between = own + random.random(own.shape) * (other - own)
    whole = np.isnan(between) | [bool(column.levels) for column in rows.schema.columns]
    moves = random.random(own.shape) < random.uniform(size=(count, 1))
    values = np.where(moves, np.where(whole, other, between), own)
    scores = np.sum([member.share * member.scores(values) for member in teachers], axis=0)
    made = replace(rows.take(sources), values=values, index=np.arange(count))
    if rows.classes:
        return replace(made, chances=probabilities(scores))
    return replace(made, truth=scores, observed=scores)


def _neighbours(rows: Examples) -> Ints:
    """rows x NEIGHBOURS: for each row, some near ones. The rows are in random order."""
    encoder = learn_encoder(rows.schema.columns, rows.values, None, FeatureOptions("all"))
    found = []
    for block in np.array_split(rows.own_rows, -(-len(rows) // _BLOCK)):
        points: Floats = encoder.encode(rows.values[block], np.float32)
        apart = (points**2).sum(axis=1) - 2 * points @ points.T
        np.fill_diagonal(apart, np.inf)
        found.append(block[np.argpartition(apart, tuning.NEIGHBOURS)[:, : tuning.NEIGHBOURS]])
    return np.vstack(found)
