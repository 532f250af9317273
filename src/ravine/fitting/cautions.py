"""What a user should know before trusting a model."""

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data.examples import Examples, thinned
from ravine.data.moments import Moments
from ravine.model.measures import row_losses
from ravine.notices import Notice

_FEW_ROWS, _RARE = 30, 5


def about_the_table(examples: Examples) -> list[Notice]:
    notices = []
    if examples.classes:
        sizes = np.bincount(examples.codes, minlength=examples.classes)
        levels = examples.schema.targets[0].levels
        rare = [level for level, size in zip(levels, sizes, strict=True) if size < _RARE]
        if rare and len(examples) >= _FEW_ROWS:
            notices.append(Notice("rare_classes", {"rows": _RARE, "names": tuple(rare)}))
        if examples.groups is not None:
            groups = pd.Series(examples.groups).groupby(examples.codes).nunique()
            if lone := [levels[code] for code in groups.index[groups == 1] if sizes[code] > 1]:
                notices.append(Notice("class_in_one_group", {"names": tuple(lone)}))
    if telling := _giveaways(examples):
        notices.append(Notice("leak", {"names": tuple(telling)}))
    return notices


def about_the_error(
    examples: Examples, rows: Ints, predicted: Floats, guess: Floats
) -> list[Notice]:
    """`predicted` and `guess` are for the held-out `rows`."""
    notices = []
    if len(rows) < _FEW_ROWS:
        notices.append(Notice("few_held_out", {"rows": len(rows)}))
    truth, classes = examples.truth[rows], bool(examples.classes)
    if not classes:  # in units whose squares neither vanish nor overflow
        unit = Moments.of(examples.truth).spread.max() or 1
        truth, guess, predicted = truth / unit, guess / unit, predicted / unit
    gains = row_losses(truth, guess, classes) - row_losses(truth, predicted, classes)
    gains *= examples.weights_at(rows)
    # The gain must be beyond chance, since the best of several candidates is lucky. A large gain
    # may come from a few rows in a long tail, and counts all the same.
    clear = gains.mean() > min(
        2 * gains.std() / np.sqrt(len(rows)), 0.3 * row_losses(truth, guess, classes).mean()
    )
    if not clear:
        what = "the commonest class" if classes else "the mean"
        notices.append(Notice("no_gain", {"guess": what}))
    return notices


def _giveaways(examples: Examples) -> list[str]:
    """Columns in which rows with neighbouring values have all but the same target."""
    columns = examples.schema.columns
    if len(examples) < _FEW_ROWS or len(columns) < 2:
        return []
    rows = np.random.default_rng(0).permutation(len(examples))
    rows, found = thinned(rows, max(_FEW_ROWS, min(4000, 2**21 // len(columns)))), set()
    is_category = np.array([column.kind == "category" for column in columns])
    for truth in examples.truth[rows].T:
        values, truth = examples.values[rows[~np.isnan(truth)]], truth[~np.isnan(truth)]
        if len(truth) < _FEW_ROWS:
            continue
        ranks = pd.Series(truth).rank().to_numpy() / len(truth)
        order = np.argsort(values, axis=0, kind="stable")
        steps = np.diff(np.take_along_axis(values, order, axis=0), axis=0)
        next_door = ~(is_category & (steps > 0))  # the next level is no neighbour
        changes = np.diff(ranks[order], axis=0)
        if examples.classes:  # by chance, and at the least, two neighbours differ so often
            shares = np.unique(truth, return_counts=True)[1] / len(truth)
            changes, chance, least = changes != 0, 1 - shares @ shares, len(shares) - 1.0
        else:
            changes, chance, least = changes**2, 2 * ranks.var(), 1 / len(truth)
        pairs = next_door.sum(axis=0)
        slack = 0.002 * chance * pairs + least * ~is_category
        if chance * len(truth) > 3 * least + 1:
            sure = ((changes * next_door).sum(axis=0) <= slack) & (pairs >= len(truth) / 2)
            found |= set(np.flatnonzero(sure))
    return [columns[place].name for place in sorted(found)]
