"""Made-up systems. Each takes a random generator and a length, and gives inputs and outputs."""

import numpy as np
from scipy.signal import butter, lfilter


def steps(random, rows, hold=12):
    """Random levels, each held for a random time."""
    return random.uniform(-1, 1, rows)[np.cumsum(random.random(rows) < 1 / hold)]


def smooth(random, rows, band=0.1):
    values = lfilter(*butter(3, band), random.normal(size=rows + 200))[200:]
    return values / np.sqrt(band)


def measured(random, u, y, noise):
    return u, y + random.normal(0, noise, y.shape)


def linear(random, rows):
    u = steps(random, rows)
    return measured(random, u, lfilter([0, 0.1, 0.1], [1, -1.5, 0.7], u), 0.02)


def noisy(random, rows):
    u = steps(random, rows)
    return measured(random, u, np.tanh(2 * lfilter([0, 0.1, 0.1], [1, -1.5, 0.7], u)), 0.25)


def disturbed(random, rows):
    """An unmeasured disturbance goes through the system too."""
    u = steps(random, rows)
    return measured(
        random, u, lfilter([0, 0.1], [1, -0.9], u + 0.5 * random.normal(size=rows)), 0.01
    )


def dead_time(random, rows):
    u = steps(random, rows)
    return measured(random, u, lfilter([0] * 27 + [0.15], [1, -0.85], u + 0.5 * u**2), 0.02)


def integrating(random, rows):
    u = steps(random, rows)
    return measured(random, u, np.cumsum(lfilter([0, 0.02], [1, -0.8], u)), 0.01)


def nonlinear(random, rows):
    """Narendra and Parthasarathy's plant."""
    u, y = 1.5 * steps(random, rows, 4), np.zeros(rows)
    for t in range(2, rows):
        a, b = y[t - 1], y[t - 2]
        y[t] = a * b * (a + 2.5) / (1 + a**2 + b**2) + u[t - 1]
    return measured(random, u, y, 0.03)


def spring(random, rows, force=1.0):
    """A mass on a hardening spring."""
    u, y, x, v = force * smooth(random, rows, 0.5), np.zeros(rows), 0.0, 0.0
    for t in range(1, rows):
        for part in range(8):
            push = u[t - 1] + (u[t] - u[t - 1]) * part / 8
            v += 0.08 * (0.3 * push - 0.1 * v - x - 0.15 * x**3)
            x += 0.08 * v
        y[t] = x
    return measured(random, u, y, 0.002)


def tanks(random, rows):
    """A pump fills one tank, which drains into another. Both can overflow."""
    u, y, upper, lower = 2.8 + 1.1 * smooth(random, rows, 0.025), np.zeros(rows), 4.0, 4.5
    for t in range(rows):
        flow, y[t] = 0.19 * np.sqrt(upper), lower
        upper += 0.15 * max(u[t], 0) - flow
        lower = np.clip(lower + flow - 0.18 * np.sqrt(lower) + max(upper - 10, 0) / 2, 0, 10)
        upper = np.clip(upper, 0, 10)
    return measured(random, u, y + lfilter([0.012], [1, -0.97], random.normal(size=rows)), 0.02)


def carriage(random, rows):
    """A controller drives a mass with dry friction from place to place. The input is its force."""
    goal = lfilter(*butter(2, 0.006), steps(random, rows, 250))
    u, y, x, v = 0.3 * steps(random, rows, 40), np.zeros(rows), 0.0, 0.0
    for t in range(rows):
        u[t] += 40 * (goal[t] - x) - 6 * v
        v += 0.02 * (u[t] - 2 * v - 0.5 * np.tanh(30 * v) + 0.1)
        y[t] = x = x + 0.02 * v
    return measured(random, u, y, 0.001)


def oven(random, rows):
    """An element that radiates heats a slow load, whose sensor lags and is noisy."""
    u, y, element, load = 1 + steps(random, rows, 50), np.zeros(rows), 1.0, 1.0
    for t in range(rows):
        flow = (element**4 - load**4) / 4 + (element - load) / 2
        element += 0.04 * (u[t] - flow)
        y[t] = load = load + 0.02 * (flow - load)
    return measured(random, u, lfilter([0.3], [1, -0.7], y - 1), 0.015)


def coupled(random, rows):
    """Three inputs, of which one is idle, and two outputs."""
    u, y = np.column_stack([steps(random, rows) for _ in range(3)]), np.zeros((rows, 2))
    for t in range(6, rows):
        a, b = y[t - 1]
        y[t] = 0.8 * a - 0.1 * b + 0.3 * np.tanh(2 * u[t - 1, 0]), 0.7 * b + 0.2 * a * u[t - 6, 1]
    return measured(random, u, y, 0.02)


def monthly(random, rows):
    """A trend and a season of 12."""
    t = np.arange(rows)
    y = 20 + 0.08 * t + 3 * np.sin(2 * np.pi * t / 12) + 2 * (t % 12 == 11)
    return measured(random, None, y, 0.7)


def growing(random, rows):
    """The season grows with the level, which wanders."""
    t = np.arange(rows)
    level = np.exp(0.008 * t + np.cumsum(random.normal(0, 0.01, rows)))
    return None, level * (1 + 0.2 * np.sin(2 * np.pi * t / 12) + random.normal(0, 0.03, rows))


def weekly(random, rows):
    """Hours, with a day and a week."""
    t = np.arange(rows)
    y = np.sin(2 * np.pi * t / 24) * (1 + (t % 168 < 120)) + (t % 168 < 120)
    return measured(random, None, y + lfilter([0.1], [1, -0.9], random.normal(size=rows)), 0.2)


def wandering(random, rows):
    return None, np.cumsum(random.normal(size=rows))


DRIVEN = {
    linear: 1000, noisy: 1500, disturbed: 1500, dead_time: 1500, integrating: 1500,
    nonlinear: 2000, spring: 4000, tanks: 1000, coupled: 2000, carriage: 2500, oven: 1500,
}  # fmt: skip
SERIES = {monthly: (120, 12), growing: (144, 12), weekly: (2000, 168), wandering: (300, 12)}
