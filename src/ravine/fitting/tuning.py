"""The tuned numbers of the `auto` trainer's candidates, each with its reason.

They were chosen on inner folds of public tables and on made-up ones, and are one rule for all.
"""

from dataclasses import dataclass, replace

from ravine.trainers import Adam

# The budget of operations for one network. More rows earn more work, but less than in proportion,
# until each is seen only a few times.
OPERATIONS_BY_ROOT_OF_ROWS, OPERATIONS_A_ROW = 8e8, 8e5
OPERATIONS_A_SECOND = 3e9  # under a time limit, when a slow core must train a whole committee
SOLVING_SHARE = 1 / 3  # of that budget for normal equations

# A large table's numeric target needs only so many of the folds as hold out these rows. More would
# take their time in fitting and in predicting, and lower the error by a tenth of a percent each.
ENOUGH_HELD_ROWS, FEWEST_FOLDS = 2400, 3

# The linear candidate. It is solved exactly where some twenty-five steps fit the budget.
LINEAR_EPOCHS, LINEAR_STEPS, LINEAR_ALWAYS_SOLVED = 60, 25, 20
# Otherwise its penalty says that all the inputs together explain about half of the target.
PENALTY_A_FEATURE = {"regression": 1.0, "classification": 1 / 50}

# Small tanh networks with Bayesian regularisation: the best on smooth and precise data.
TANH_SHAPES = (1, 24, 40), (2, 14, 60)  # layers, the most units in each, and epochs
TANH_WEIGHTS, TINY_TABLE_WEIGHTS = 400, 60  # the cost of a step grows with their square
FEWEST_UNITS = 4  # in a hidden layer that is worth a trial, if there are few outputs
CLASS_EPOCHS = 3 / 4  # of those epochs, since classes need no fine last digits
TANH_PATIENCE = 8  # for those that the evidence holds back too late: deep ones, and classifiers
RELEVANCE_ROWS = 100  # with fewer, a penalty for each input cannot be estimated
# With noise and nearly as many weights as rows, the evidence no longer holds a network back.
# So one more network has this many rows for each weight, and starts from a firm penalty.
CAUTIOUS, ROWS_A_WEIGHT, FIRM_PENALTY = (1, 8, 40), 5, 0.3

# Several targets share the hidden units of a tanh network, so it needs some for each of them.
UNITS_A_TARGET, SHARED_UNITS = 2.5, (24, 256)
SHARED_EPOCHS, SHARED_PATIENCE = (50, 3000), 100  # of L-BFGS, whose epoch is one small step
SLIGHT_PENALTY = 0.001  # where held-out or plentiful rows guard a network, so precision is kept

# Among many columns and few rows, a few columns may be all that matters.
SCREENED_FROM, ROWS_A_FEATURE = 30, 40  # screen from so many features, unless rows abound
SCREENED_INPUTS = 10, 100  # kept by the tanh network, and at most by the linear one
SCREENED_UNITS = 6, 16  # between these, one for each hundred rows
SCREENED_EPOCHS, SCREENED_STEPS = 50, 30


@dataclass(frozen=True)
class WideShape:
    """A ReLU network on binned inputs, trained by Adam with a learned scale for each input.

    Bins grow with the root of the rows, as each needs some to learn from, and epochs fall with it.
    """

    first: int  # units
    second: int  # at least; 0 for none
    bins: int  # at USUAL_ROWS
    bin_gain: float
    epochs: int  # likewise; the most, where the trainer averages and held-out rows stop it
    batch: float  # as a share of the usual size
    trainer: Adam
    smoothing: float = 0.0


# Held-out rows stop the first network early: the best on noisy data. For classes it is shallow, and
# its scales decay fast so that it keeps few inputs. That would blur a numeric target.
_SPARSE = Adam(0.006, weight_decay=0.1, scale_rate=0.12, scale_decay=0.1, average=True)
_DEEP = Adam(0.004, weight_decay=0.1, scale_rate=0.08, scale_decay=0.03, average=True)
STOPPED = {
    "classification": WideShape(96, 0, 8, 0.15, 100, 1, _SPARSE),
    "regression": WideShape(128, 64, 12, 0.25, 100, 1, _DEEP),
}
# The second runs to the end, and follows fine detail. It overfits, but in its own way on each fold,
# so for a number the mean of those is as good as the first, and a default committee has it alone.
_ANNEALED = Adam(0.01, None, 0.25, "one-cycle", 0.01, beta2=0.99, scale_rate=0.04)
_BOLD = replace(_ANNEALED, rate=0.014, weight_decay=0.12)
FINE = {  # from so many rows
    "classification": {0: WideShape(96, 48, 18, 0.3, 140, 2, _ANNEALED, smoothing=0.07)},
    "regression": {
        0: WideShape(64, 32, 18, 0.3, 140, 2, _BOLD),
        3000: WideShape(96, 48, 18, 0.3, 140, 2, _BOLD),
    },
}
USUAL_ROWS = 1000
UNITS_AN_OUTPUT, MOST_SECOND_UNITS = 3, 112  # many classes need a wider last layer
BINS = 4, 64  # the least and the most
MOST_RAMPS = 1500  # every step updates the weights of all of them
NARROW_FROM = {1001: 2, 10_000: 4}  # from so many features, the first layer is divided by this
NARROW_BELOW_ROWS = 100  # likewise by two
BATCHES = {0: 16, 150: 32, 1500: 64, 10_000: 128}  # from so many rows; larger ones are quicker
WIDE_EPOCHS = 6, 150  # the least and the most, whatever the budget
PATIENCE_SHARE, LEAST_PATIENCE = 0.15, 3  # of the epochs; an average's error is smooth
STOPPING_ROWS = 200  # with fewer, a choice of the epoch would flatter the held-out error
UNSTOPPED_EPOCHS = 30  # a typical choice, which then takes its place

# Radial-basis networks: the best where nearby rows tell the most. For a number, a second norm takes
# a fifth of the time and seldom helps.
NORMS = {"classification": ("manhattan", "euclidean"), "regression": ("manhattan",)}
MOST_CENTRES, RADIAL_EPOCHS = 2000, 30  # more centres cost time to predict, and gain little
DETAIL_ROWS = 200  # with fewer, chance would often pass for a gain under known directions

# Smooth networks: the best on small tables from simulations, experiments and spectrometers.
SMOOTH_CENTRES, SMOOTH_STEPS = 400, 60
SMOOTH_CLASS_ROWS = 250  # with more, they gain nothing on classes
SMOOTH_FEATURES = 30  # with more, there are too many scales to learn, and components stand in

# A tiny table or a truth table may have to be learned by heart.
BY_HEART_WEIGHTS, BY_HEART_PENALTY, BY_HEART_EPOCHS_AN_INPUT = 400, 1e-3, 30

# When the user's layers are too large for normal equations, L-BFGS takes over with this penalty.
FALLBACK_PENALTY, ALWAYS_SOLVED = 0.1, 1000

# The finish on all the partitions starts near a minimum, so it needs few epochs.
FINISH_SOLVED = 1500  # weights, up to which Levenberg-Marquardt does it
FINISH_SMALL, FINISH_WIDE = (20, 3), (100, 10)  # epochs and patience, for it and for L-BFGS

# A small network that a committee teaches. Its rows have no noise, so it needs next to no decay.
TEACHING_FROM = 100  # real rows; with fewer, a small Bayesian network is as good as any committee
TAUGHT_ROWS, TAUGHT_CELLS = 40_000, 20_000_000  # made-up rows, unless they would have more cells
NEIGHBOURS = 11  # a made-up row lies between a real one and one of so many nearest
STUDENT_UNITS, STUDENT_EPOCHS = 128, 110
STUDENT = Adam(0.01, 128, 0.01, "one-cycle", beta2=0.99, scale_rate=0.04)
TEACHER_TIME = 0.5  # of a time limit
