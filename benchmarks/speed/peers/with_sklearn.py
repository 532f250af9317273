"""scikit-learn's MLPRegressor. Its time to a goal is that of L-BFGS with no penalty."""

import math
import time
import warnings

import sklearn
from sklearn.neural_network import MLPRegressor

from benchmarks.harness import cpu_seconds, serve

warnings.simplefilter("ignore")  # that the epochs ran out


def epoch(kind, sizes, x, y, epochs):
    epochs, batch = (epochs, len(x)) if kind == "full" else (2, 32)
    model = MLPRegressor(hidden_layer_sizes=sizes[1:-1], activation="tanh", batch_size=batch)
    model.set_params(max_iter=epochs, n_iter_no_change=epochs, shuffle=False)
    return cpu_seconds(model.fit, x, y[:, 0]) / epochs


def to_goal(hidden, x, y, goal, seed, limit):
    class Watched(MLPRegressor):
        def _backprop(self, *arguments):  # `fit` takes no callback, and no goal
            loss, *gradients = super()._backprop(*arguments)
            if 2 * loss <= goal**2 or time.process_time() - started > limit:
                raise StopIteration(2 * loss <= goal**2)
            return loss, *gradients

    model = Watched(hidden_layer_sizes=(hidden,), activation="tanh", solver="lbfgs", alpha=0)
    model.set_params(tol=0, max_iter=10**9, max_fun=10**9, random_state=seed)
    started = time.process_time()
    try:
        model.fit(x.astype("float32"), y[:, 0].astype("float32"))
    except StopIteration as stop:
        if stop.value:
            return time.process_time() - started
    return math.inf


serve(f"scikit-learn {sklearn.__version__}", epoch, to_goal)
