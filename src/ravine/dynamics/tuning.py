"""The tuned numbers of a dynamic fit.

They were set on made-up systems, the DaISy records and the training records of the benchmarks.
"""

# What is tried
# The lags of the outputs and of the inputs.
LAG_ORDERS = (1, 2), (2, 3), (3, 4), (4, 6), (6, 8), (9, 12), (12, 16), (16, 20), (20, 26)
STATE_ORDERS = 2, 3, 4  # hidden states for each output
FIRST_ORDERS = 3  # of every form of model; linear models on these say which forms to pursue
CONTENDER = 1.3  # times the least error, beyond which a form is given up
ORDERS_OF_PATIENCE = 2  # that may bring no gain before a form is given up
FIRST_UNITS = 4  # they are doubled for as long as that helps
MOST_WEIGHTS, ROWS_PER_WEIGHT = 900, 6
FEWEST_ROWS, FEWEST_VALUES = 20, 6  # to learn from: for a network, and for smoothing
LONG_SERIES = 150  # rows, from which a series tries networks
USUAL_SEASONS = 4, 7, 12, 24, 52  # where no dates say which are natural
UPSET = 0.1  # of the error, that networks must save on a series, and smoothing on a system
MEMORY = 2000  # rows that choose a smoother's settings, and that its states start from

# How it is judged
FOLDS = 5
JUDGED_ROWS = 10_000  # held-out rows that are enough to choose by
# What twice as many must take off the error. More lags make a run fragile, but more units do not.
PRICE_OF_LAGS, PRICE_OF_UNITS = 1.03, 1.003
PRICE_OF_CURVES, PRICE_OF_LEVELS = 1.05, 1.05  # against a linear model, and against an integrator
EXACT = 1e-6  # in standard deviations: errors below this count as equal
FEW_HELD_OUT, NO_GAIN = 50, 0.98  # rows, and a share of a guess's error, that earn a caution
DIVERGED = 3  # standard deviations: the error of an unstable run

# The runs
WARM_UP = 16  # measured rows in which hidden states settle
LONGEST_RUN = 2500  # steps; a drift shows in so many, and a long record still fills the lanes
FORECAST = 24  # steps of a run with no inputs, unless two seasons are longer
# The steps of the runs that a network learns first, with inputs and without.
SHORT_RUNS, SHORT_FORECASTS = (16, 48, 160), (1, 4)
FEWEST_RUNS, STEPS = 8, 3000  # a short record's runs overlap, to give more starts
JUDGED_RUNS, MANY_RUNS = 4, 32  # in a held-out stretch: to choose by, and to measure each horizon
START_CELLS = 400_000  # lagged values that give the first linear map
SEARCH_ROWS, MOST_ROWS = 20_000, 200_000  # that train a candidate, and the chosen one

# Training
EPOCHS, LINEAR_EPOCHS = (10, 30), (2, 6)  # on each length of short run, and on the long runs
LAST_EPOCHS = 40  # on all the rows of a long record
PATIENCE = 8
SETTLED = 0.006  # a smaller fall of the loss in `PATIENCE` epochs ends a training
SEARCH_TIME = 0.6  # of a time limit
WHITENING = 0.7  # as a power of each direction's deviation; at 1, units follow the noise
LEAST_STD = 1e-6  # a direction that varies less gets no weight
GAIN = 15  # a unit's effect, in errors of one step. A large gain favours gentle curves
INITIAL_STD = 0.5  # of a new unit's weighted sum
PENALTY = 0.4  # times the mean squared error, and the rows that share an error
STATE_PENALTY = 0.012  # with hidden states, whose features are not whitened
TRACKING, FEEDBACK = 5, (0.02, 0.5)  # an error's first gain on a speed: its factor and bounds
MOST_CORRELATED = 100  # rows that count as sharing an error
