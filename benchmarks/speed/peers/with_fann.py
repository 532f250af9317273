"""FANN's float library, called in place. Its time to a goal is that of RPROP, its default."""

import ctypes
import ctypes.util
import math
import tempfile
import time
from contextlib import contextmanager
from ctypes import c_float, c_uint, c_void_p

import numpy as np

from benchmarks.harness import cpu_seconds, serve

fann = ctypes.CDLL(ctypes.util.find_library("floatfann") or "floatfann")
fann.fann_create_standard_array.restype = fann.fann_read_train_from_file.restype = c_void_p
fann.fann_train_epoch.restype = c_float
INCREMENTAL, RPROP, LINEAR, SYMMETRIC = 0, 2, 0, 5


@contextmanager
def training(sizes, x, y, algorithm, seed=0):
    """A function that trains for an epoch, and returns the mean squared error."""
    with tempfile.TemporaryDirectory() as folder:
        header = f"{len(x)} {x.shape[1]} {y.shape[1]}"
        np.savetxt(f"{folder}/rows", np.hstack([x, y]), "%.7g", header=header, comments="")
        rows = c_void_p(fann.fann_read_train_from_file(f"{folder}/rows".encode()))
    network = c_void_p(fann.fann_create_standard_array(len(sizes), (c_uint * len(sizes))(*sizes)))
    ctypes.CDLL(None).srand(seed + 1)
    fann.fann_randomize_weights(network, c_float(-0.1), c_float(0.1))
    fann.fann_set_activation_function_hidden(network, SYMMETRIC)
    fann.fann_set_activation_function_output(network, LINEAR)
    fann.fann_set_train_error_function(network, LINEAR)
    fann.fann_set_training_algorithm(network, algorithm)
    fann.fann_set_learning_rate(network, c_float(0.001))
    yield lambda: fann.fann_train_epoch(network, rows)
    fann.fann_destroy(network)
    fann.fann_destroy_train(rows)


def epoch(kind, sizes, x, y, epochs):
    with training(sizes, x, y, RPROP if kind == "full" else INCREMENTAL) as train:
        return min(cpu_seconds(train) for _ in range(max(2, epochs // 10)))


def to_goal(hidden, x, y, goal, seed, limit):
    with training((x.shape[1], hidden, 1), x, y, RPROP, seed) as train:
        started = time.process_time()
        while time.process_time() - started < limit:
            if train() <= goal**2:
                return time.process_time() - started
    return math.inf


serve("FANN", epoch, to_goal)
