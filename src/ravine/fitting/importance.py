"""How much each input matters: the rise in error when it is shuffled (Breiman, 2001) or missing."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.data import Examples, Moments, thinned
from ravine.encoding import probabilities
from ravine.halt import Halt
from ravine.model.intervals import GAP_COVERAGE
from ravine.model.measures import row_losses
from ravine.model.member import Member, chains_of

Group = tuple[Sequence[Member], Floats, Floats]  # networks, and values and truth new to them
_BUDGET_BY_ROOT_OF_ROWS = 2e8  # multiplications: at most about a tenth of a fit's time
ROWS = 200, 2000  # the fewest and the most that are shuffled together
MOST_COLUMNS = 1000  # among more, none is measured unless the user asks
_MOST_SHUFFLES = 10  # of few rows, so that the luck of one evens out
FEW_COLUMNS = 100  # among which it is quicker to predict afresh than to mend the first sums


def importance(
    groups: Sequence[Group], seed: int, halt: Halt | None = None, rows: int = ROWS[1]
) -> Floats:
    """Return 2 x columns: the rise in the RMS error or the log loss, and its standard error.

    If the groups have fewer than so many `rows`, they are shuffled several times.
    """
    classes, random = groups[0][0][0].decoder is None, np.random.default_rng(seed)
    unit = 1 if classes else Moments.of(groups[0][2]).std.max() or 1  # so no square vanishes
    count = sum(len(values) for _, values, _ in groups)
    shuffles, sums = int(np.clip(rows / count, 1, _MOST_SHUFFLES)), []
    for members, values, truth in groups:
        losses = np.zeros((values.shape[1] + 1, len(values)))  # the last is with none shuffled
        for _ in range(shuffles):
            score = _replacing(members, values, random.permutation(values), halt)
            for column in range(len(losses)):
                predicted = probabilities(score(column)) if classes else score(column) / unit
                losses[column] += row_losses(truth / unit, predicted, classes) / shuffles
        sums.append([losses.sum(axis=1), np.square(losses - losses[-1]).sum(axis=1)])
    errors, squares = np.sum(sums, axis=0) / count
    stds = np.sqrt(np.maximum(squares - (errors - errors[-1]) ** 2, 0) / max(count - 1, 1))
    if not classes:
        errors, stds = unit * np.sqrt(errors), unit * stds / (2 * np.sqrt(errors) + 1e-300)
    return np.array([errors - errors[-1], stds])[:, :-1]


def gap_reaches(groups: Sequence[Group], halt: Halt) -> Floats:
    """Return what a column's absence adds, in squares, to how far the errors reach on each side.

    The result is (columns + 1) x 2 x targets. The last is the most that any absences may add.
    """
    errors = []
    for members, values, truth in groups:
        some = thinned(np.arange(len(values)), ROWS[0])
        gaps = np.full(values[some].shape, np.nan)
        score = _replacing(members, values[some], gaps, halt)
        scores = [*map(score, range(values.shape[1] + 1)), chains_of(members).total(gaps)]
        errors.append(truth[some] - np.array(scores))
    sides = 0.5 + GAP_COVERAGE * np.array([-0.5, 0.5])
    ends = np.quantile(np.nan_to_num(np.hstack(errors)), sides, axis=1).swapaxes(0, 1)
    reaches = np.maximum(ends * [[-1], [1]], 0)
    usual = reaches[-2]
    added = np.sqrt(np.maximum(reaches - usual, 0)) * np.sqrt(reaches + usual)
    return np.concatenate([added[:-2], added.max(axis=0, keepdims=True)])


def affordable_groups(
    examples: Examples, folds: Sequence[tuple[Sequence[Member], Ints]]
) -> tuple[list[Group], int]:
    """Return the groups of some folds, and the number of rows that a fit can afford to shuffle.

    Each fold is its networks and its held-out rows.
    """
    columns = len(examples.schema.columns)
    if not folds or columns > MOST_COLUMNS or len(folds[0][1]) < 4:
        return [], 0
    cost_of_a_row = columns * sum(map(_shuffling_cost, folds[0][0]))
    rows = max(ROWS[0], int(_BUDGET_BY_ROOT_OF_ROWS * math.sqrt(len(examples)) / cost_of_a_row))
    folds = folds[: math.ceil(rows / 100)]
    some = [(members, thinned(held, min(rows // len(folds), ROWS[1]))) for members, held in folds]
    groups = [(members, examples.values[own], examples.truth[own]) for members, own in some]
    return groups, min(rows, ROWS[1])


def _shuffling_cost(member: Member) -> int:
    """Return the multiplications that it takes to shuffle one column of one row."""
    spared = 0 if member.placed_layer else member.network.layers[0][0].size
    return member.cost - spared + 500


def _replacing(
    members: Sequence[Member], values: Floats, others: Floats, halt: Halt | None
) -> Callable[[int], Floats]:
    """Return what scores the rows with one column taken from the `others`."""
    chains, columns = chains_of(members), np.arange(values.shape[1])
    is_wide = len(columns) > FEW_COLUMNS
    menders = [_mending(member, values, others) for member in members if is_wide]

    def scores(column: int) -> Floats:
        if halt:
            halt.check()
        if is_wide:
            return np.asarray(sum(mend(column) for mend in menders))
        return chains.total(np.where(columns == column, others, values))

    return scores


def _mending(member: Member, values: Floats, others: Floats) -> Callable[[int], Floats]:
    """Return the same for one member's share, by mending its first layer's sums."""
    (first, from_sums), features = member.around_first_sums, member.encoder.encode(values)
    sums, changes = first.sums(features), member.encoder.encode(others) - features

    def scores(column: int) -> Floats:
        own = member.encoder.column == column
        return from_sums.total(sums + changes[:, own] @ first.weights[:, own].T)

    return scores
