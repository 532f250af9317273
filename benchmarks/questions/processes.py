"""Made-up processes whose best result is known. Each maps a table of settings to its true yield."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

from benchmarks.questions.functions import branin, hartmann3

CATALYSTS = {"iron": 0.0, "nickel": 1.0, "zinc": 2.0}


@dataclass(frozen=True)
class Process:
    value: Callable  # of rows x inputs on the unit cube
    inputs: int
    mixed: bool = False  # the first input is a category, and the second a whole number

    def table(self, rows, noise, seed):
        """Settings, and yields whose noise is that share of their spread."""
        random = np.random.default_rng(seed)
        X = pd.DataFrame(random.uniform(size=(rows, self.inputs))).add_prefix("x")
        if self.mixed:
            X["x0"], X["x1"] = random.choice(list(CATALYSTS), rows), random.integers(0, 9, rows)
        y = self.truth(X)
        return X, pd.Series(y + random.normal(0, noise * y.std(), rows), name="yield")

    def truth(self, X):
        X = X.iloc[:, : self.inputs]
        if self.mixed:
            X = X.assign(x0=X.x0.map(CATALYSTS).astype(float) / 2, x1=X.x1 / 8)
        return self.value(X.to_numpy(float))

    def best(self):
        box = [(0, 1)] * self.inputs
        found = differential_evolution(
            lambda u: -self.value(u.T), box, seed=0, tol=1e-8, vectorized=True, updating="deferred"
        )
        return -found.fun


def dome(u):
    z = u[:, :4] - [0.65, 0.3, 0.5, 0.75]
    return -(z**2) @ [1, 2, 1.5, 0.7] - z[:, 0] * z[:, 1]


def two_peaks(u):
    high = np.exp(-((u[:, :3] - [0.75, 0.3, 0.6]) ** 2).sum(axis=1) / 0.12)
    return high + 0.8 * np.exp(-((u[:, :3] - [0.2, 0.75, 0.3]) ** 2).sum(axis=1) / 0.2)


def reactor(u):
    """Each catalyst has its own best temperature."""
    heat = u[:, 2] - 0.3 - 0.4 * u[:, 0]
    return -4 * heat**2 - (u[:, 0] - 0.5) ** 2 - 2 * (u[:, 1] - 0.625) ** 2 + np.sin(3 * u[:, 3])


def slope(u):
    """The best lies in a corner of three inputs."""
    return np.sqrt(u[:, 0] + 0.1) + u[:, 1] * (1 - u[:, 2]) - 2 * (u[:, 3] - 0.4) ** 2


def friedman(u):
    return 10 * np.sin(np.pi * u[:, 0] * u[:, 1]) + 20 * (u[:, 2] - 0.5) ** 2 + u[:, 3:5] @ [10, 5]


PROCESSES = {
    "Dome, 4 of 6 inputs": Process(dome, 6),
    "Two peaks": Process(two_peaks, 3),
    "Reactor, with a category and a count": Process(reactor, 5, mixed=True),
    "Best in a corner": Process(slope, 4),
    "Friedman, 5 of 8 inputs": Process(friedman, 8),
    "Branin": Process(lambda u: -branin(u), 2),
    "Hartmann-3": Process(lambda u: -hartmann3(u), 3),
}
