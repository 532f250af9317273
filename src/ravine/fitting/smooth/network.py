"""Training a smooth network: the evidence chooses its units, and its last layer is solved."""

from dataclasses import astuple, dataclass, replace
from functools import partial

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data import Examples, thinned
from ravine.data.copies import row_hashes
from ravine.encoding.outputs import Decoder, learn_decoder, one_hot
from ravine.fitting.members import ideal_outputs
from ravine.fitting.radial.basis import class_biases
from ravine.fitting.smooth.process import Process, fit_process, inverse_factor
from ravine.fitting.smooth.units import (
    learn_projection,
    place_units,
    prior_factor,
    unexplained_variance,
    unit_values,
    with_log_scales,
)
from ravine.halt import Halt
from ravine.model import Member, Recipe
from ravine.model.radial import Shape, SmoothLayer
from ravine.network import Network
from ravine.primitives import forward

MOST_ROWS = 1000  # that the last layer learns; the time grows as their cube
SEARCH_ROWS, _FOLD_SEARCH_ROWS = 200, 100  # that choose the settings; the folds make do with fewer
SEPARATE_TARGETS = 4  # more share their settings and their units
# Shapes share by their evidence, tempered since their settings were fitted to the same rows.
_TEMPER, _LEAST_SHARE, _MOST_SHAPES = 3.0, 0.12, 3
_PLAIN_BONUS = 4.0  # in log evidence, for the plain quadratic, which has the fewest settings


@dataclass(frozen=True)
class _Rows:
    """The training rows and then any held-out ones, with the targets that are learned together."""

    points: Floats
    truth: Floats
    weights: Floats
    groups: Ints
    known: Ints  # the rows that have those targets
    learned: Ints  # and of those, the training rows

    @classmethod
    def of(cls, both: Examples, points: Floats, truth: Floats, training_rows: int) -> "_Rows":
        rows, is_known = np.arange(len(both)), np.isfinite(truth.sum(axis=1))
        if not is_known[:training_rows].any():  # then the target is taken as 0
            is_known[:] = True
        groups, known = rows if both.groups is None else both.groups, rows[is_known]
        learned = known[known < training_rows]
        return cls(points, np.nan_to_num(truth), both.weights_at(rows), groups, known, learned)


@dataclass(frozen=True)
class _Hypothesis:
    """A scale for some targets, and the processes that share in explaining them."""

    decoder: Decoder
    noises: Floats  # of each row on that scale, beside the others'
    processes: list[Process]

    def shares(self, most: int) -> list[tuple[Process, float]]:
        """Return the likeliest few processes, each with its share."""
        ranked = sorted(self.processes, key=lambda each: -each.log_evidence)
        if ranked[0].shape == "quadratic":  # the simplest shape needs no others beside it
            most = 1
        odds = np.exp([(each.log_evidence - ranked[0].log_evidence) / _TEMPER for each in ranked])
        odds = odds[odds >= _LEAST_SHARE * odds.sum()][:most]
        return list(zip(ranked, odds / odds.sum(), strict=False))


def train_smooth(
    member: Member, own: Examples, held: Examples | None, recipe: Recipe, seed: int, halt: Halt
) -> tuple[Member, Floats]:
    """Return an untrained member with its smooth layer and its weights, and scores for `held`.

    Those scores are from settings and units that the held-out rows had no part in. But the last
    layer is solved with all the rows except each one's own group, so they tell the error of a
    network on all the rows, where on a small table a fifth fewer would do far worse.
    """
    random = np.random.default_rng(seed)
    own = own.take(thinned(own.own_rows, MOST_ROWS))
    both = own.holding_out(held) if held else own
    if not recipe.front:
        member = replace(member, encoder=with_log_scales(member.encoder, own))
    features = member.encoder.encode(both.values)
    projection = learn_projection(features[: len(own)], recipe.front)
    points = features @ projection[:, :-1].T + projection[:, -1]

    targets = one_hot(both.codes, both.classes).astype(float) if both.classes else both.truth
    is_shared = both.classes or both.outputs > SEPARATE_TARGETS
    target_sets = np.split(targets, 1 if is_shared else both.outputs, axis=1)
    most_shapes = _MOST_SHAPES if len(target_sets) == 1 else 1  # to bound the layer's size
    units, decoders, left_out = [], [], []
    blocks: list[list[Floats]] = []
    for truth in target_sets:
        rows = _Rows.of(both, points, truth, len(own))
        chosen = _likeliest(rows, recipe, halt)
        ideal = chosen.decoder.ideal(rows.truth)
        decoders.append(chosen.decoder)
        blocks.append([])
        left_out.append(np.zeros_like(ideal))
        for process, share in chosen.shares(most_shapes):
            units.append(place_units(process, points[: len(own)], recipe.hidden[0], random))
            factor = prior_factor(process, units[-1])
            design = unit_values(units[-1], points) @ factor
            noises = process.noise * chosen.noises + unexplained_variance(units[-1], design)
            blocks[-1].append(share * factor @ _solve(design, ideal, noises, rows.learned))
            if held:
                left_out[-1] += share * _left_out(design, ideal, noises, rows)

    decoder = Decoder(*map(np.concatenate, zip(*map(astuple, decoders), strict=True)))
    layer = SmoothLayer(projection, tuple(units), len(own))
    weights, biases = _last_layer(blocks)
    held_outputs = np.hstack(left_out)[len(own) :]
    if not both.classes:
        network = Network.from_layers([(weights, biases)])
        trained = replace(member, smooth=layer, network=network, decoder=decoder)
        return trained, decoder.decode(held_outputs)

    # It has learned the classes' probabilities. Near their usual shares, a logit moves by
    # 1 / p(1 - p) times as much.
    base, variance = class_biases(targets[: len(own)], own.weights_at(own.own_rows))
    gains = decoder.spread / variance
    top = gains[:, None] * weights, gains * biases + base
    network = Network.from_layers([top], output=member.network.output)
    return replace(member, smooth=layer, network=network), gains * held_outputs + base


def _last_layer(blocks: list[list[Floats]]) -> tuple[Floats, Floats]:
    """Join each target set's blocks of (units + the bias) x targets into weights and biases."""
    from scipy.linalg import block_diag  # a prediction loads this file, and needs no SciPy

    weights = block_diag(*(np.vstack([each[:-1] for each in own]) for own in blocks))
    return weights.T, np.concatenate([np.sum([each[-1] for each in own], axis=0) for own in blocks])


def nudged(member: Member, rows: Examples) -> Member:
    """Return a trained member moved towards a few more rows, by their share of all its rows."""
    assert member.smooth is not None
    rows = rows.take(thinned(rows.own_rows, MOST_ROWS))
    values = forward([*member.encoder.steps, *member.smooth.steps], rows.values)
    design = np.column_stack([values, np.ones(len(rows))])
    ((weights, biases),) = member.network.layers
    outputs = forward(member.network.steps, values)
    residuals = np.nan_to_num(ideal_outputs(rows, member.decoder) - outputs)
    # The earlier rows are gone, so only a heavily damped change is safe.
    noises = 0.1 * np.mean(np.sum(design**2, axis=1)) / rows.weights_at(rows.own_rows)
    layer = replace(member.smooth, rows=member.smooth.rows + len(rows))
    change = len(rows) / layer.rows * _solve(design, residuals, noises, rows.own_rows)
    top = weights + change[:-1].T, biases + change[-1]
    network = Network.from_layers([top], output=member.network.output)
    return replace(member, smooth=layer, network=network)


def _likeliest(rows: _Rows, recipe: Recipe, halt: Halt) -> _Hypothesis:
    """Return the likeliest hypothesis: the targets as they are, or a positive one's logarithm."""
    truth = rows.truth[rows.learned]
    # Each scale comes with a power: 2 if the noise has one size, and 0 if it grows with the target.
    scales = [(learn_decoder(truth), 2)]
    if truth.shape[1] == 1 and truth.min() > 0:
        scales += [(learn_decoder(truth, truth.min(axis=0) / 10), power) for power in (2, 0)]
    # Exact copies would deny any noise.
    originals = np.unique(row_hashes(rows.points[rows.learned], truth), return_index=True)[1]
    most = SEARCH_ROWS if len(rows.known) == len(rows.learned) else _FOLD_SEARCH_ROWS
    some = thinned(rows.learned[np.sort(originals)], most)
    hypotheses = []
    for decoder, power in scales:
        slopes = np.ones(len(rows.truth))  # by which the evidence is of the target's own units
        if decoder.log_target:
            slopes /= np.hypot(decoder.linear_width[0], rows.truth[:, 0])
        noises = (slopes / np.exp(np.log(slopes[some]).mean())) ** power / rows.weights
        jacobian = np.log(slopes[some]).sum() - len(some) * np.log(decoder.spread).sum()
        data = rows.points[some], decoder.ideal(rows.truth[some]), noises[some]
        search = partial(_search, data, jacobian, recipe.epochs, halt)
        hypotheses.append((_Hypothesis(decoder, noises, search("gaussian", "quadratic")), search))
    # The other shapes would hardly ever choose another scale, so they search only this one.
    best, search = max(hypotheses, key=lambda each: max(p.log_evidence for p in each[0].processes))
    return replace(best, processes=best.processes + search("matern", "bent"))


def _search(
    data: tuple[Floats, Floats, Floats], jacobian: float, steps: int, halt: Halt, *shapes: Shape
) -> list[Process]:
    processes = []
    for shape in shapes:
        found = fit_process(shape, *data, steps, halt)
        bonus = _PLAIN_BONUS if shape == "quadratic" else 0
        processes.append(replace(found, log_evidence=found.log_evidence + jacobian + bonus))
    return processes


def _solve(design: Floats, ideal: Floats, noises: Floats, rows: Ints) -> Floats:
    """Return the likeliest weights, given those rows and a standard normal prior."""
    factor = inverse_factor(design[rows] @ design[rows].T, noises[rows])
    return np.asarray(design[rows].T @ (factor.T @ (factor @ ideal[rows])))


def _left_out(design: Floats, ideal: Floats, noises: Floats, rows: _Rows) -> Floats:
    """Return each row's outputs, as all the rows outside its own group predict them."""
    known, groups = rows.known, rows.groups[rows.known]
    factor = inverse_factor(design[known] @ design[known].T, noises[known])
    weights = factor.T @ (factor @ ideal[known])
    residuals = weights / np.sum(factor**2, axis=0)[:, None]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        own = groups == group
        residuals[own] = np.linalg.lstsq(factor[:, own].T @ factor[:, own], weights[own])[0]
    outputs = np.zeros_like(ideal)
    outputs[known] = ideal[known] - residuals
    return outputs
