"""The tuned numbers of the `auto` trainer's candidates, each with its reason.

They were chosen on inner folds of public tables and on made-up ones, and are one rule for all.
"""

from dataclasses import dataclass
from typing import NamedTuple

# The budget of operations for one network. More rows earn more work, but less than in proportion,
# until each is seen only a few times.
OPERATIONS_BY_ROOT_OF_ROWS, OPERATIONS_A_ROW = 8e8, 8e5
OPERATIONS_A_SECOND = 3e9  # under a time limit, when a slow core must train a whole committee
SOLVING_SHARE = 1 / 3  # of that budget for normal equations

# The linear candidate. It is solved exactly where some twenty-five steps fit the budget.
LINEAR_EPOCHS, LINEAR_STEPS, LINEAR_ALWAYS_SOLVED = 60, 25, 20
# Otherwise its penalty says that all the inputs together explain about half of the target.
PENALTY_A_FEATURE = {"regression": 1.0, "classification": 1 / 50}


class TanhShape(NamedTuple):
    depth: int
    units: int  # at most, in each layer
    epochs: int


# Small tanh networks with Bayesian regularisation: the best on smooth and precise data.
TANH_SHAPES = TanhShape(1, 24, 40), TanhShape(2, 14, 60)
TANH_WEIGHTS, TINY_TABLE_WEIGHTS = 400, 60  # the cost of a step grows with their square
CLASS_EPOCHS = 3 / 4  # of those epochs, since classes need no fine last digits
RELEVANCE_ROWS = 100  # with fewer, a penalty for each input cannot be estimated
# With noise and nearly as many weights as rows, the evidence no longer holds a network back.
# So one more network has this many rows for each weight, and starts from a firm penalty.
CAUTIOUS, ROWS_A_WEIGHT, FIRM_PENALTY = TanhShape(1, 8, 40), 5, 0.3

# Among many columns and few rows, a few columns may be all that matters.
SCREENED_FROM, ROWS_A_FEATURE = 30, 40  # screen from so many features, unless rows abound
SCREENED_INPUTS = 10, 100  # kept by the tanh network, and at most by the linear one
SCREENED_UNITS = 6, 16  # between these, one for each hundred rows
SCREENED_EPOCHS, SCREENED_STEPS = 50, 30


@dataclass(frozen=True)
class WideShape:
    """A ReLU network on binned inputs, trained by Adam."""

    first: int  # units
    second: int  # at least; 0 for none
    bins: float  # as a share of the usual number
    bin_gain: float
    effort: float  # as a share of the usual epochs
    rate: float  # as a share of the usual rate
    dropout: float
    weight_decay: float
    most_features: float = float("inf")


# The best on noisy data, and on targets with steps.
WIDE_SHAPES = (
    WideShape(240, 32, 1, 0.2, 0.7, 1, 0.1, 0.4),  # held back by decay and dropout
    WideShape(112, 64, 2 / 3, 0.3, 1, 1, 0.07, 0.1),  # free to follow fine detail
    WideShape(496, 0, 2 / 3, 0.3, 0.7, 1.5, 0.01, 0.4, 200),  # dropout would blur a precise target
)
UNITS_AN_OUTPUT, MOST_SECOND_UNITS = 3, 112  # many classes need a wider last layer
BINS, ROOT_OF_ROWS_A_BIN = (8, 64), 1.2  # a bin needs some rows to learn from
MOST_RAMPS = 1500  # every step updates the weights of all of them
NARROW_FROM = {1001: 2, 10_000: 4}  # from so many features, the first layer is divided by this
NARROW_BELOW_ROWS = 100  # likewise by two
BATCHES = {0: 32, 150: 64, 500: 128, 10_000: 256}  # from so many rows; larger ones are quicker
RATES = {0: 0.006, 3000: 0.004}  # from so many rows; more steps want smaller ones
WIDE_EPOCHS = 6, 300  # the least and the most, whatever the budget
BETA2 = 0.99  # runs are short, so Adam must forget sooner than by its usual 0.999

# A tiny table or a truth table may have to be learned by heart.
BY_HEART_WEIGHTS, BY_HEART_PENALTY, BY_HEART_EPOCHS_AN_INPUT = 400, 1e-3, 30

# When the user's layers are too large for normal equations, L-BFGS takes over with this penalty.
FALLBACK_PENALTY, ALWAYS_SOLVED = 0.1, 1000

# The finish on all the partitions starts near a minimum, so it needs few epochs.
FINISH_SOLVED = 1500  # weights, up to which Levenberg-Marquardt does it
FINISH_SMALL, FINISH_WIDE = (20, 3), (100, 10)  # epochs and patience, for it and for L-BFGS
