"""What a user should know before trusting a model."""

import numpy as np
import pandas as pd

from ravine.arrays import Bools, Floats, Ints
from ravine.data import Examples, Moments, thinned
from ravine.encoding import Schema
from ravine.model.measures import Measures, Ranking, row_losses
from ravine.model.wording import few_found
from ravine.notices import Notice

_FEW_ROWS, _RARE = 30, 5
_CLEAR_RANKING = 3  # standard errors of the AUC above a half
_LARGE_GAIN = 0.3  # of the loss of guessing
_MOST_ROWS, _MOST_CELLS = 4000, 2**21  # that are searched for a leak


def about_the_table(examples: Examples) -> list[Notice]:
    """Return notices of rare classes, classes in one group, and inputs that leak the target."""
    notices = _about_the_classes(examples) if examples.classes else []
    if leaks := _leaking_inputs(examples):
        notices.append(Notice("leak", {"names": leaks}))
    return notices


def about_the_error(examples: Examples, held_rows: int, beats_guessing: bool) -> list[Notice]:
    """Return notices if the held-out rows are few, or guessing does as well on them."""
    notices = []
    if held_rows < _FEW_ROWS:
        notices.append(Notice("few_held_out", {"rows": held_rows}))
    if not beats_guessing:
        what = "the commonest class" if examples.classes else "the mean"
        notices.append(Notice("no_gain", {"guess": what}))
    return notices


def beats_guessing(examples: Examples, rows: Ints, predicted: Floats, guesses: Floats) -> bool:
    """Return whether the predictions for held-out `rows` gain more than chance could."""
    if _has_a_lower_loss(examples, rows, predicted, guesses):
        return True
    return examples.classes == 2 and _ranks_well(examples, rows, predicted)


def about_the_threshold(schema: Schema, held: Measures, notices: list[Notice]) -> list[Notice]:
    """Return a notice if the usual threshold misses most positives of a model that is of use."""
    return [] if any(each.kind == "no_gain" for each in notices) else few_found(schema, held)


def _about_the_classes(examples: Examples) -> list[Notice]:
    notices = []
    sizes = np.bincount(examples.codes, minlength=examples.classes)
    levels = examples.schema.targets[0].levels
    rare = tuple(level for level, size in zip(levels, sizes, strict=True) if size < _RARE)
    if rare and len(examples) >= _FEW_ROWS:
        notices.append(Notice("rare_classes", {"rows": _RARE, "names": rare}))
    if examples.groups is not None:
        groups = pd.Series(examples.groups).groupby(examples.codes).nunique()
        confined = tuple(levels[code] for code in groups.index[groups == 1] if sizes[code] > 1)
        if confined:
            notices.append(Notice("class_in_one_group", {"names": confined}))
    return notices


def _has_a_lower_loss(examples: Examples, rows: Ints, predicted: Floats, guesses: Floats) -> bool:
    """Return whether the predictions clearly beat the guesses."""
    are_classes = bool(examples.classes)
    # In this unit, squares neither vanish nor overflow.
    unit = 1 if are_classes else Moments.of(examples.truth).std.max() or 1
    truth = examples.truth[rows] / unit
    guess_losses = row_losses(truth, guesses / unit, are_classes)
    gains = guess_losses - row_losses(truth, predicted / unit, are_classes)
    gains *= examples.weights_at(rows)
    # The gain must be beyond chance, since the best of several candidates is lucky. A large gain
    # may come from a few rows in a long tail, and counts all the same.
    by_chance = 2 * gains.std() / np.sqrt(len(rows))
    return bool(gains.mean() > min(by_chance, _LARGE_GAIN * guess_losses.mean()))


def _ranks_well(examples: Examples, rows: Ints, predicted: Floats) -> bool:
    """Return whether two classes are ranked better than by chance, by Mann and Whitney's test.

    With a rare class it tells a gain that the log loss, which a few rows sway, cannot.
    """
    is_second = examples.codes[rows] == 1
    auc = Ranking.of(is_second, predicted[:, 1], np.ones(len(rows))).auc
    if not auc:
        return False
    pairs = int(is_second.sum()) * int((~is_second).sum())
    standard_error = np.sqrt((len(rows) + 1) / (12 * pairs))
    return bool(auc - 0.5 > _CLEAR_RANKING * standard_error)


def _leaking_inputs(examples: Examples) -> tuple[str, ...]:
    """Return the columns that give some target away by themselves."""
    columns = examples.schema.columns
    if len(examples) < _FEW_ROWS or len(columns) < 2:
        return ()
    affordable = _MOST_CELLS // (len(columns) * examples.truth.shape[1])
    shuffled = np.random.default_rng(0).permutation(len(examples))
    rows = thinned(shuffled, max(_FEW_ROWS, min(_MOST_ROWS, affordable)))
    values, coded = examples.values[rows], np.array([each.kind == "category" for each in columns])
    leaks = [gives_away(values, coded, y, bool(examples.classes)) for y in examples.truth[rows].T]
    return tuple(columns[place].name for place in np.flatnonzero(np.any(leaks, axis=0)))


def gives_away(values: Floats, is_category: Bools, truth: Floats, are_classes: bool) -> Bools:
    """Return, for each column, whether rows with neighbouring values have all but one target."""
    values, truth = values[~np.isnan(truth)], truth[~np.isnan(truth)]
    if len(truth) < _FEW_ROWS:
        return np.zeros(len(is_category), bool)
    order = np.argsort(values, axis=0, kind="stable")
    steps = np.diff(np.take_along_axis(values, order, axis=0), axis=0)
    are_neighbours = ~(is_category & (steps > 0))  # the next level is no neighbour
    ranks = pd.Series(truth).rank().to_numpy() / len(truth)
    changes = np.diff(ranks[order], axis=0)
    # How much two rows' targets differ by chance, and how much all differ even in perfect order.
    if are_classes:
        shares = np.unique(truth, return_counts=True)[1] / len(truth)
        changes = changes != 0
        by_chance, unavoidable = 1 - shares @ shares, len(shares) - 1.0
    else:
        changes = changes**2
        by_chance, unavoidable = 2 * ranks.var(), 1 / len(truth)
    if by_chance * len(truth) <= 3 * unavoidable + 1:  # even chance would look like a leak
        return np.zeros(len(is_category), bool)
    pairs = are_neighbours.sum(axis=0)
    allowed = 0.002 * by_chance * pairs + np.where(is_category, 0, unavoidable)
    total_change = np.where(are_neighbours, changes, 0).sum(axis=0)
    return np.asarray((total_change <= allowed) & (pairs >= len(truth) / 2))
