"""Untrained networks, each with a preparation from its own rows, and the rows so prepared."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ravine.arrays import Array, Floats, Ints
from ravine.data import Examples, Moments, Parts
from ravine.data.rows import Arrays
from ravine.encoding import Column, Encoder, Transform
from ravine.encoding.lookups import MANY_LEVELS, LevelSums, LookupTargets, lookup_folds
from ravine.encoding.outputs import Decoder, learn_decoder, linear_widths, one_hot
from ravine.encoding.preparation import learn_encoder
from ravine.halt import Halt
from ravine.model.member import Member, Recipe, directed
from ravine.network import Network


def new_member(rows: Examples, recipe: Recipe, seed: int, one_scale: bool = False) -> Member:
    """Return an untrained member. With `one_scale`, targets keep their relative sizes."""
    decoder = None
    if not rows.classes:
        widths = linear_widths(rows.truth) if recipe.log_target else None
        decoder = learn_decoder(rows.truth, widths, one_scale, recipe.features.partial)
        decoder = replace(decoder, spread=decoder.spread * (recipe.target_noise or 1))
    ideal = ideal_outputs(rows, decoder)
    encoder = learn_encoder(
        rows.schema.columns,
        rows.values,
        ideal,
        recipe.features,
        bool(recipe.hidden),
        rows.schema.directions,
        skip_redundant_lookups=not (recipe.trainer.is_online or recipe.is_radial),
    )
    output = {0: "linear", 2: "logistic"}.get(rows.classes, "softmax")
    # A radial layer comes later, since it takes time to learn.
    hidden, activation = ((), "linear") if recipe.is_radial else (recipe.hidden, recipe.activation)
    network = Network((len(encoder), *hidden, rows.outputs), activation, output, seed)
    if not hidden:  # no symmetry to break, and no random weight left on an idle input
        network = network.with_weights(np.zeros_like(network.weights))
    return directed(Member(encoder, network, decoder), rows.schema.directions)


def ideal_outputs(rows: Examples, decoder: Decoder | None) -> Floats:
    """Return rows x outputs of what a network should give."""
    if rows.soft_labels is not None:
        return rows.soft_labels[:, -rows.outputs :]
    return decoder.ideal(rows.truth) if decoder else one_hot(rows.codes, rows.classes)


def with_rare_features(member: Member, columns: tuple[Column, ...], moments: Moments) -> Member:
    """Add inputs, with weights of 0, for the levels, gaps and changes that a sample missed.

    `moments` are those of all the rows.
    """
    encoder = member.encoder
    added = []  # each is a column, a transform, an offset and a scale
    for place, column in enumerate(columns):
        own = encoder.column == place
        transforms = encoder.transform[own]
        levels = encoder.offset[own & (encoder.transform == Transform.ONE_HOT)]
        if 0 < moments.weight[place] < moments.rows and Transform.GAP not in transforms:
            added.append((place, Transform.GAP, 0.0, 1.0))
        if 1 < len(column.levels) <= MANY_LEVELS:
            missed = np.setdiff1d(np.arange(len(column.levels)), [*levels, *column.rare])
            added += [(place, Transform.ONE_HOT, level, 1.0) for level in missed]
        span = moments.high[place] - moments.low[place]
        if not column.levels and span > 0 and not (transforms <= Transform.ASINH).any():
            added.append((place, Transform.LINEAR, moments.mean[place], span))
    if not added:
        return member
    at = len(encoder) - sum(encoder.bins[0])  # the bins stay last
    places, transforms, offsets, scales = np.transpose(added)
    unfilled = np.isin(np.arange(len(encoder.fill)), places[transforms == Transform.LINEAR])
    wider = Encoder(
        np.where(unfilled & (encoder.fill == 0), moments.mean, encoder.fill),
        np.insert(encoder.column, at, places),
        np.insert(encoder.transform, at, transforms),
        np.insert(encoder.offset, at, offsets),
        np.insert(encoder.scale, at, scales),
        np.insert(encoder.gain, at, np.ones(len(added))),
        encoder.table,
    )
    net = member.network
    (first, biases), *later = net.layers
    layers = [(np.insert(first, [at] * len(added), 0, axis=1), biases), *later]
    network = Network.from_layers(layers, activation=net.activation, output=net.output)
    return replace(member, encoder=wider, network=network, state={})


@dataclass(frozen=True)
class Featurizer:
    """A function from a partition's rows to its arrays.

    With `sums`, no row's lookup has seen its own target. Otherwise a network would trust a lookup
    more than it deserves on new rows.
    """

    member: Member
    sums: dict[int, LevelSums] = field(default_factory=dict)  # for each lookup feature
    smoothing: float = 0.0  # this share of each ideal output gives way to the prior
    prior: Floats | float = 0.0

    @classmethod
    def for_training(
        cls, member: Member, sample: Examples, training: Parts[Examples], halt: Halt
    ) -> "Featurizer":
        encoder = member.encoder
        features = np.flatnonzero(encoder.transform == Transform.LOOKUP).tolist()
        if not features:
            return cls(member)
        numeric = np.sort(encoder.column[encoder.transform <= Transform.ASINH])
        ideal = ideal_outputs(sample, member.decoder)
        targets = LookupTargets.of(ideal, sample.values, encoder.fill, numeric)
        sums = training.total(partial(_level_sums, member, targets, features), halt)
        return cls(member, dict(zip(features, sums, strict=True)))

    def __call__(self, _: int, rows: Examples) -> Arrays:
        encoder = self.member.encoder
        features = encoder.encode_compactly(rows.values)
        for feature, sums in self.sums.items():
            codes = rows.values[:, encoder.column[feature]]
            known = codes >= 0
            folds = lookup_folds(np.asarray(rows.index)[known])
            features[known, feature] = sums.out_of_fold_means[folds, codes[known].astype(int)]
        if basis := self.member.basis:
            features = Stretch(encoder, basis.axis).points(features, basis.scale)
        ideal = ideal_outputs(rows, self.member.decoder)
        arrays = features, (1 - self.smoothing) * ideal + self.smoothing * self.prior
        return arrays if rows.weights is None else (*arrays, rows.weights)

    def with_all_means(self) -> Member:
        """Return the member with lookups from all the training rows, and not only the sample."""
        encoder, table = self.member.encoder, self.member.encoder.table.copy()
        for feature, sums in self.sums.items():
            start = int(encoder.offset[feature])
            table[start : start + len(sums.means)] = sums.means
        return replace(self.member, encoder=replace(encoder, table=table))


def _level_sums(
    member: Member, targets: LookupTargets, features: list[int], _: int, rows: Examples
) -> Array:
    """Return a `LevelSums` for each feature. As an array, they add up place by place."""
    each: Floats = targets(ideal_outputs(rows, member.decoder), rows.values)
    folds, sums = lookup_folds(np.asarray(rows.index)), []
    for feature in features:
        # A lookup's scale is its target's place, counted from 1.
        column, target = member.encoder.column[feature], int(member.encoder.scale[feature]) - 1
        levels = len(rows.schema.columns[column].levels)
        sums.append(LevelSums.of(rows.values[:, column], each[:, target], levels, folds))
    return np.array(sums)


class Stretch:
    """The map to points on the axes from compact features, where a run of ramps is one number."""

    def __init__(self, encoder: Encoder, axis: Ints) -> None:
        lengths, self.gain = encoder.bins
        self.axis = axis  # of each feature
        self.axes = int(axis.max()) + 1
        self.plain = len(axis) - sum(lengths)  # the features before the ramps
        # For each compact feature: how many features it stands for, and the first of them.
        self.lengths = np.array([1] * self.plain + lengths)
        self.starts = np.cumsum(self.lengths) - self.lengths

    def points(self, features: Array, scale: Floats) -> Array:
        """Return rows x axes, in float32."""
        place, part = self._located(features)
        # A ramp rises from -gain to gain. Those before it are up, and those after it down.
        half = np.where(np.arange(len(scale)) >= self.plain, self.gain * scale, 0)
        whole = np.repeat(np.add.reduceat(half, self.starts), self.lengths)
        base = 2 * (self._running_sums(half) - half) - whole
        slope = np.append(scale[: self.plain], 2 * half[self.plain :])
        moves = base.astype(np.float32)[place] + slope.astype(np.float32)[place] * part
        points = np.zeros((len(features), self.axes), np.float32)
        points[:, self.axis[: self.plain]] = moves[:, : self.plain]
        points[:, self.axis[self.starts[self.plain :]]] += moves[:, self.plain :]
        return points

    def by_scale(self, features: Array, by_point: Array) -> Floats:
        """Return derivatives by the scales. Those by the points add up to 0 on each axis."""
        place, part = self._located(features)
        pulls, size = by_point[:, self.axis[self.starts]], len(self.axis)
        slopes = np.bincount(place.ravel(), (pulls * part).ravel(), size)
        # The rows beyond a ramp feel all of it, and they pull against all the other rows.
        beyond = -self._running_sums(np.bincount(place.ravel(), pulls.ravel(), size))
        slopes[self.plain :] = 2 * self.gain * (slopes + beyond)[self.plain :]
        return np.asarray(slopes)

    def _located(self, features: Array) -> tuple[Ints, Array]:
        """Return the feature that each cell lies in, and how far along it."""
        whole = np.minimum(np.maximum(np.floor(features), 0), self.lengths.astype(np.float32) - 1)
        return whole.astype(int) + self.starts, features - whole

    def _running_sums(self, values: Floats) -> Floats:
        """Return running sums that start afresh in each run of ramps."""
        sums = values.cumsum()
        return np.asarray(sums - np.repeat((sums - values)[self.starts], self.lengths))
