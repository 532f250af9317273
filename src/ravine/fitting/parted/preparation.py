"""Bringing a preparation that was learned from the sample up to what all the rows show."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data.source import scatter
from ravine.encoding.features import Encoder, Shape
from ravine.encoding.lookups import MANY_LEVELS, summaries
from ravine.fitting.examples import Examples
from ravine.fitting.parted.examples import PartedExamples, Piece, Side
from ravine.fitting.trial import ideal_outputs
from ravine.halt import Halt
from ravine.model.member import Member
from ravine.network import Network

_LOTS = 5  # a row's lookups are learned from the lots that it is not in


def with_rare_features(member: Member, parted: PartedExamples) -> Member:
    """Add inputs for the levels, gaps and changes that the sample missed, with weights of 0."""
    encoder, moments, added = member.encoder, parted.moments, []
    for place, column in enumerate(parted.sample.schema.columns):
        own = encoder.column == place
        shapes, levels = encoder.shape[own], encoder.offset[own & (encoder.shape == Shape.LEVEL)]
        if 0 < moments.weight[place] < moments.rows and Shape.GAP not in shapes:
            added.append((place, Shape.GAP, 0.0, 1.0))
        if 1 < len(column.levels) <= MANY_LEVELS:
            missed = np.setdiff1d(np.arange(len(column.levels)), levels)
            added += [(place, Shape.LEVEL, level, 1.0) for level in missed]
        reach = moments.high[place] - moments.low[place]
        if not column.levels and reach > 0 and not (shapes <= Shape.SQUASH).any():
            added.append((place, Shape.LINE, moments.mean[place], reach))
    if not added:
        return member
    at, (columns, shapes, offsets, scales) = (
        len(encoder) - sum(encoder.bins[0]),
        np.transpose(added),
    )
    unfilled = np.isin(np.arange(len(encoder.fill)), columns[shapes == Shape.LINE])
    wider = Encoder(
        np.where(unfilled & (encoder.fill == 0), moments.mean, encoder.fill),
        np.insert(encoder.column, at, columns),
        np.insert(encoder.shape, at, shapes),
        np.insert(encoder.offset, at, offsets),
        np.insert(encoder.scale, at, scales),
        np.insert(encoder.gain, at, np.ones(len(added))),
        encoder.table,
    )
    net, ((first, biases), *later) = member.network, member.network.layers
    layers = [(np.insert(first, [at] * len(added), 0, axis=1), biases), *later]
    network = Network.from_layers(layers, activation=net.activation, output=net.output)
    return replace(member, encoder=wider, network=network, state={})


@dataclass(frozen=True)
class Features:
    """A member's features for training, in which no row's lookup has seen that row's target."""

    member: Member
    lookups: dict[int, Floats]  # for each such feature, lots x levels

    def __call__(self, rows: Examples, training: bool) -> Floats:
        encoder = self.member.encoder
        features = encoder.encode_compactly(rows.values)
        for feature, means in self.lookups.items() if training else ():
            codes = rows.values[:, encoder.column[feature]]
            known = codes >= 0
            features[known, feature] = means[_lots(rows)[known], codes[known].astype(int)]
        return features


def learn_lookups(member: Member, parted: PartedExamples, halt: Halt) -> Features:
    """A sample holds few rows of each of many levels, so their means are taken over all rows."""
    encoder, sample = member.encoder, parted.sample
    if not len(features := np.flatnonzero(encoder.shape == Shape.LOOKUP)):
        return Features(member, {})
    rows = np.arange(len(sample) - sample.given)
    ideal, numeric = (
        ideal_outputs(sample, rows, member),
        encoder.column[encoder.shape <= Shape.SQUASH],
    )
    targets = _Targets(member, np.nanmean(ideal, axis=0), np.sort(numeric)[:50], np.empty(0))
    # The summaries are linear in these terms, which lets each partition work out its own.
    wanted = summaries(ideal, sample.values[rows], encoder.fill, np.sort(numeric))
    terms = targets.terms(sample, rows)
    size = np.abs(terms).max(axis=0) + 1e-300
    targets = replace(targets, mix=np.linalg.lstsq(terms / size, wanted)[0] / size[:, None])
    sums = parted.pieces.total(partial(_level_sums, targets, parted.rows_of(False)), halt)

    table, lookups = encoder.table.copy(), {}
    for feature in features.tolist():
        span = _span(encoder, feature, sample)
        every = sums[:, :, span].sum(axis=1, keepdims=True)
        table[span], lookups[feature] = _shrunk(*every)[0], _shrunk(*(every - sums[:, :, span]))
    return Features(replace(member, encoder=replace(encoder, table=table)), lookups)


@dataclass(frozen=True)
class _Targets:
    member: Member
    centre: Floats
    numeric: Ints
    mix: Floats  # terms x summaries

    def terms(self, examples: Examples, rows: Ints) -> Floats:
        ideal = ideal_outputs(examples, rows, self.member) - self.centre
        x = examples.values[np.ix_(rows, self.numeric)] - self.member.encoder.fill[self.numeric]
        return np.nan_to_num(np.column_stack([ideal, x, np.ones(len(rows))]))


def _level_sums(targets: _Targets, side: Side, _: int, piece: Piece | None) -> Floats:
    """3 x lots x the encoder's table: the rows, their targets and the squares of those."""
    rows, encoder = side(piece), targets.member.encoder
    summary = targets.terms(rows, np.arange(len(rows))) @ targets.mix
    sums, lots = np.zeros((3, _LOTS, len(encoder.table))), _lots(rows)
    for feature in np.flatnonzero(encoder.shape == Shape.LOOKUP):
        known = (codes := rows.values[:, encoder.column[feature]]) >= 0
        places = lots[known], (encoder.offset[feature] + codes[known]).astype(int)
        # A lookup's scale is its target's place among the summaries, counted from 1.
        target = summary[known, int(encoder.scale[feature]) - 1]
        for power, each in enumerate(sums):
            np.add.at(each, places, target**power)
    return sums


def _span(encoder: Encoder, feature: int, examples: Examples) -> slice:
    start = int(encoder.offset[feature])
    return slice(start, start + len(examples.schema.columns[encoder.column[feature]].levels))


def _shrunk(counts: Floats, sums: Floats, squares: Floats) -> Floats:
    """As `level_means`, for each lot."""
    pairs = np.maximum((counts * (counts - 1)).sum(axis=1), 1)
    between = np.clip((sums**2 - squares).sum(axis=1) / pairs, 0.01, 0.9)[:, None]
    return np.asarray(sums / (counts + (1 - between) / between))


def _lots(rows: Examples) -> Ints:
    return (scatter(np.asarray(rows.index), 0, 2) * _LOTS).astype(int)
