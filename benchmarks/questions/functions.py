"""Test functions to minimise on the unit cube, and starting runs. Peers import this too."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

STARTING, SUGGESTED = 10, 30


@dataclass(frozen=True)
class Function:
    value: Callable  # of rows x inputs
    inputs: int
    least: float

    def start(self, seed):
        return np.random.default_rng(seed).uniform(size=(STARTING, self.inputs))


def branin(u):
    a, b = 15 * u[:, 0] - 5, 15 * u[:, 1]
    valley = b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def _hartmann(u, widths, centres):
    squares = np.array(widths) * (u[:, None] - 1e-4 * np.array(centres)) ** 2
    return -np.exp(-squares.sum(axis=2)) @ [1, 1.2, 3, 3.2]


def hartmann3(u):
    centres = [3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]
    return _hartmann(u, [[3, 10, 30], [0.1, 10, 35]] * 2, centres)


def hartmann6(u):
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return _hartmann(u, widths, centres)


def camel(u):
    a, b = 4 * u[:, 0] - 2, 2 * u[:, 1] - 1
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def rosenbrock(u):
    x = 4 * u - 2
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


def styblinski_tang(u):
    x = 10 * u - 5
    return (x**4 - 16 * x**2 + 5 * x).sum(axis=1) / 2


def ackley(u):
    x = 8 * u - 3
    ripple = np.exp(np.cos(2 * np.pi * x).mean(axis=1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=1))) - ripple


def two_wells(u):
    deep = np.exp(-((u - np.resize([0.7, 0.25, 0.4], u.shape[1])) ** 2).sum(axis=1) / 0.2)
    return -deep - 0.6 * np.exp(-((u - np.resize([0.1, 0.9], u.shape[1])) ** 2).sum(axis=1) / 0.3)


# No choice in `suggest` was made on the first three. Its settings were chosen on the others.
REPORTED = {
    "Branin": Function(branin, 2, 0.39788735773),
    "Hartmann-3": Function(hartmann3, 3, -3.86277979),
    "Hartmann-6": Function(hartmann6, 6, -3.32236801),
}
TUNING = {
    "Six-hump camel": Function(camel, 2, -1.03162845349),
    "Rosenbrock-3": Function(rosenbrock, 3, 0.0),
    "Styblinski-Tang-3": Function(styblinski_tang, 3, -39.16616570377 * 3),
    "Ackley-4": Function(ackley, 4, 0.0),
    "Two wells-5": Function(two_wells, 5, -1.0282),
}
FUNCTIONS = REPORTED | TUNING
