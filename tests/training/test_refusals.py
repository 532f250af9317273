import math
import tracemalloc

import numpy as np
import pytest

from ravine import InputError, Network, train
from ravine.trainers import (
    LBFGS,
    SCG,
    Adam,
    Backprop,
    Bayesian,
    Delta,
    LevenbergMarquardt,
    Rprop,
)

GOOD = {"network": Network((2, 3, 1)), "X": [[0, 1], [1, 0]], "Y": [0, 1]}
LOGISTIC, SOFTMAX = Network((2, 1), output="logistic"), Network((2, 2), output="softmax")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[0, 1, 2]] * 2}, r"X as rows x 2, not \(2, 3\)"),
        ({"X": [["a", 1]] * 2}, "X must be a table of numbers"),
        ({"X": [[0, 1], [math.nan, 0]]}, r"X\[1, 0\] is nan"),
        ({"X": np.empty((0, 2)), "Y": []}, "above 0"),
        ({"Y": [0, 1, 2]}, "X has 2 rows and Y has 3"),
        ({"Y": [0, math.inf]}, "infinity"),
        ({"Y": [math.nan] * 2}, "nothing but missing values"),
        ({"validation": ([[1]], [1])}, "rows x 2"),
        ({"row_weights": [1]}, "2 rows need 2 weights"),
        ({"row_weights": [1, -1]}, "not negative"),
        ({"loss": "hubber"}, "Did you mean 'huber'"),
        ({"loss": "cross-entropy"}, "cannot apply to a linear output"),
        ({"network": LOGISTIC, "Y": [-1, 1], "loss": "cross-entropy"}, "between 0 and 1"),
        ({"network": SOFTMAX, "Y": [[0, 1], [math.nan, 0]]}, "missing value"),
        ({"network": Network((2, 1), output="step")}, "Only the delta rule"),
        ({"network": Network((2, 3, 1), "stepwise")}, "prediction only"),
        ({"trainer": Delta()}, "one layer"),
        ({"trainer": "lm"}, "such as Rprop"),
        ({"epochs": 2.5}, "whole number"),
        ({"goal": -1}, "goal"),
        ({"l2": -1}, "L2"),
        ({"time_limit": 0}, "time limit"),
        ({"dtype": "float16"}, "float32 or float64"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(InputError, match=message):
        train(**GOOD | change)


@pytest.mark.parametrize(
    ("kind", "setting", "value"),
    [
        (Backprop, "rate", 0),
        (Backprop, "rate", math.nan),
        (Backprop, "momentum", 1),
        (Delta, "batch_size", 0),
        (Adam, "dropout", 1),
        (Adam, "schedule", "cosin"),
        (Rprop, "grow", 1),
        (SCG, "sigma", 0),
        (LBFGS, "memory", 0),
        (LevenbergMarquardt, "damping", 0),
        (Bayesian, "penalty", 0),
    ],
)
def test_bad_settings(kind, setting, value):
    with pytest.raises(InputError, match=setting.replace("_", " ")):
        kind(**{setting: value})


@pytest.mark.parametrize("trainer", [LevenbergMarquardt(), Bayesian()])
def test_large_normal_equations_are_refused_before_any_allocation(trainer):
    network = Network((2, 300, 300, 1))
    tracemalloc.start()
    with pytest.raises(InputError, match=r"91,501\. Use the adam or lbfgs"):
        train(**GOOD | {"network": network, "trainer": trainer})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < network.weights.nbytes
