"""Weighing the candidates by their held-out scores, and dropping those that cannot help."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data import TINY, Examples, Moments, thinned
from ravine.encoding import probabilities
from ravine.fitting.smooth.network import SEARCH_ROWS
from ravine.fitting.trial import Trial
from ravine.model.measures import row_losses

CLEARLY_BETTER = 0.8  # times the loss
_MOST_SCORES, _FEWEST_ROWS = 200_000, 500  # of each candidate, to settle a few shares by

_MOST = 10.0  # of one candidate's logits
_NEWTON_STEPS, _TOLERANCE = 50, 1e-7


class _Strictness(NamedTuple):
    """How readily a candidate gets a share of the blend."""

    least_share: float  # a smaller one is not worth its networks
    # The pull towards equal shares, in rows' worth of loss. It steadies them, and it favours the
    # less steady candidates, which gain the most when their folds' networks are averaged.
    evenness: float


_IN_THE_RACE, _IN_THE_MODEL = _Strictness(0.12, 100), _Strictness(0.08, 40)
_EVENNESS_A_ROW = 0.25  # at most, so that a few rows can still tell a much better candidate
# A smooth network counts as so many candidates in that pull, since it is a blend of several
# already. That holds for a table so small that the evidence has weighed those on all its rows.
_SMOOTH_PRIOR = 5


@dataclass(frozen=True)
class HeldOutScores:
    """Scores on the rows that every one of the candidates has held out."""

    rows: Ints
    candidates: list[int]
    scores: Floats  # candidates x rows x outputs
    priors: Floats | None = None  # the shares, in proportion, that the rows have to argue against

    def blended(self, shares: Floats) -> Floats:
        return np.tensordot(shares, self.scores, 1)


def pool(examples: Examples, trials: Sequence[Trial]) -> HeldOutScores:
    """Return each candidate's held-out scores, averaged where several trials hold out a row."""
    candidates = sorted({trial.candidate for trial in trials})
    counts = np.zeros((len(candidates), len(examples)), np.int16)
    for trial in trials:
        counts[candidates.index(trial.candidate), trial.task.fold.held] += 1
    is_shared = np.asarray(counts.all(axis=0))
    rows = np.flatnonzero(is_shared)
    place_of_row = np.cumsum(is_shared) - 1
    sums = np.zeros((len(candidates), len(rows), examples.outputs))
    for trial in trials:
        held = trial.task.fold.held
        kept = slice(None) if is_shared[held].all() else is_shared[held]  # a slice copies nothing
        sums[candidates.index(trial.candidate), place_of_row[held[kept]]] += trial.scores[kept]
    sums /= counts[:, rows, None]
    favour = _SMOOTH_PRIOR if len(examples) <= SEARCH_ROWS else 1
    priors = {t.candidate: favour if t.task.recipe.is_smooth else 1 for t in trials}
    return HeldOutScores(rows, candidates, sums, np.array([priors[each] for each in candidates]))


def as_predictions(examples: Examples, scores: Floats) -> Floats:
    return probabilities(scores) if examples.classes else scores


def weigh(
    examples: Examples, held: HeldOutScores, picks_one: bool, rule: _Strictness = _IN_THE_MODEL
) -> Floats:
    """Return each candidate's share. For classes, their sum also calibrates the probabilities.

    The weakest is dropped until all have a fair share, so none ends up negative.
    """
    chosen = np.arange(len(held.candidates))
    if picks_one:
        best = losses_alone(examples, held).mean(axis=1).argmin()
        chosen = np.array([best])
    while True:
        shares = np.zeros(len(held.candidates))
        shares[chosen] = _best_shares(examples, held, chosen, rule.evenness)
        weakest = shares[chosen].argmin()
        if shares[chosen[weakest]] >= rule.least_share * shares.sum():
            return shares
        chosen = np.delete(chosen, weakest)


def losses_alone(examples: Examples, held: HeldOutScores) -> Floats:
    """Return candidates x rows of the loss that each candidate has by itself, once calibrated."""
    unit = 1 if examples.classes else _least_errors(examples, held)
    truth, weights = examples.truth[held.rows] / unit, examples.weights_at(held.rows)
    losses = []
    for place, scores in enumerate(held.scores):
        calibrated = scores * _best_shares(examples, held, np.array([place]), evenness=0)
        predicted = as_predictions(examples, calibrated) / unit
        losses.append(row_losses(truth, predicted, bool(examples.classes)) * weights)
    return np.array(losses)


def survivors(examples: Examples, held: HeldOutScores) -> list[int]:
    """Return the candidates that stay in the race: those with a fair share of a blend."""
    shares = weigh(examples, held, picks_one=False, rule=_IN_THE_RACE)
    return [held.candidates[place] for place in np.flatnonzero(shares)]


def _least_errors(examples: Examples, held: HeldOutScores) -> Floats:
    """Return each target's least RMS error. In those units all count alike, however noisy."""
    truth = examples.truth[held.rows]
    errors = [Moments.of(scores - truth) for scores in held.scores]
    least = np.min([np.hypot(each.mean, each.std) for each in errors], axis=0)
    std = Moments.of(truth).std
    return np.where(std > 0, np.maximum(least, 1e-6 * std), np.inf)


def _best_shares(examples: Examples, held: HeldOutScores, chosen: Ints, evenness: float) -> Floats:
    can_calibrate = examples.classes and len(held.rows) >= TINY
    if len(chosen) == 1 and not can_calibrate:
        return np.ones(1)
    some = thinned(np.arange(len(held.rows)), max(_FEWEST_ROWS, _MOST_SCORES // examples.outputs))
    rows, scores = held.rows[some], held.scores[np.ix_(chosen, some)]
    weights = examples.weights_at(rows)
    priors = np.ones(len(chosen)) if held.priors is None else held.priors[chosen]
    if examples.classes or priors.max() == 1:  # no candidate is known to suit few rows
        evenness = min(evenness, _EVENNESS_A_ROW * len(rows))
    if examples.classes:
        return least_log_loss(scores, examples.codes[rows], weights, evenness)
    residuals = (scores - examples.truth[rows]) / _least_errors(examples, held)
    residuals = np.nan_to_num(residuals * np.sqrt(weights)[:, None]).reshape(len(chosen), -1)
    # The pull is one more residual for each candidate, which grows with its share.
    pull = evenness * np.min(np.sum(residuals**2, axis=1)) / len(rows)
    return least_squares(np.hstack([residuals, np.diag(np.sqrt(pull / priors))]))


def least_squares(residuals: Floats) -> Floats:
    """Return shares that add up to 1, for candidates x residuals."""
    sizes = np.linalg.norm(residuals, axis=1) + 1e-100
    scaled = residuals / sizes[:, None]
    products = scaled @ scaled.T + 1e-12 * np.eye(len(sizes))  # candidates may be alike
    shares = np.linalg.solve(products, sizes.min() / sizes) / sizes
    return np.asarray(shares / shares.sum())


def least_log_loss(logits: Floats, codes: Ints, weights: Floats, evenness: float = 0.0) -> Floats:
    """Return factors for candidates x rows x outputs logits, by Newton's method.

    Their squared distance from their mean costs `evenness` times a row's loss under the best alone.
    """
    if logits.shape[2] == 1:
        logits = np.concatenate([np.zeros_like(logits), logits], axis=2)
    count, rows, _ = logits.shape
    # As in Platt (1999), labels are a little unsure, or flawless rows would call for certainty.
    ideal = logits[:, np.arange(rows), codes] * (1 - 0.5 / rows) + logits.mean(axis=2) * 0.5 / rows
    uneven = np.zeros((count, count))

    def loss(shares: Floats) -> tuple[float, Floats]:
        blended = np.tensordot(shares, logits, 1)
        largest = blended.max(axis=1)
        odds = np.exp(blended - largest[:, None])
        norms = odds.sum(axis=1)
        # A weak belief that the networks are calibrated already. It keeps the sum above 0.
        prior = np.log(shares.sum()) ** 2 if shares.sum() > 0 else np.inf
        prior += shares @ uneven @ shares
        return prior + weights @ (np.log(norms) + largest - shares @ ideal), odds / norms[:, None]

    if evenness:
        least = min(loss(alone)[0] for alone in np.eye(count)) / rows
        uneven = evenness * least * (np.eye(count) - 1 / count)
    shares = np.full(count, 1 / count)
    value, probabilities = loss(shares)
    for _ in range(_NEWTON_STEPS):
        means, total = np.einsum("crk,rk->cr", logits, probabilities), shares.sum()
        deviations = (logits - means[..., None]) * np.sqrt(probabilities * weights[:, None])
        deviations = deviations.reshape(count, -1)
        slopes = (means - ideal) @ weights + 2 * np.log(total) / total + 2 * uneven @ shares
        curvature = deviations @ deviations.T + 2 / total**2 + 2 * uneven
        step = -np.linalg.lstsq(curvature, slopes)[0]
        while -slopes @ step > _TOLERANCE:  # halve the step until the loss falls
            new_value, new_probabilities = loss(shares + step)
            if new_value < value:
                break
            step /= 2
        else:
            break
        shares, value, probabilities = shares + step, new_value, new_probabilities
    return shares.clip(max=_MOST)
