"""`suggest` beside scikit-optimize's `gp_minimize`, from the same starting runs."""

import time

import numpy as np

import ravine
from benchmarks.harness import Peer, print_table
from benchmarks.questions.functions import REPORTED, STARTING, SUGGESTED, TUNING

SEEDS = 10


def minimise(function, seed, count):
    """CPU seconds, the regret, and the share of the results that fell within their intervals."""
    X, held, started = function.start(seed), [], time.process_time()
    box = dict.fromkeys(range(function.inputs), (0, 1))
    while len(X) < STARTING + SUGGESTED:
        runs = ravine.suggest(X, function.value(X), count, minimize=True, ranges=box)
        X = np.vstack([X, runs.iloc[:, : function.inputs]])
        results = function.value(X[-len(runs) :])
        held += list((runs.lower_y <= results) & (results <= runs.upper_y))
    return time.process_time() - started, function.value(X).min() - function.least, np.mean(held)


def line(name, function, theirs):
    single, fives = (
        np.array([minimise(function, seed, count) for seed in range(SEEDS)]) for count in (1, 5)
    )
    (took, regret, _), batched = np.median(single, axis=0).tolist(), float(np.median(fives[:, 1]))
    peer_took, peer_regret = np.median(theirs, axis=0).tolist() if theirs else ("", "")
    return name, regret, batched, peer_regret, took, peer_took, f"{fives[:, 2].mean():.0%}"


HEADER = "function", "regret", "in fives", "skopt's regret", "s", "skopt's s", "90% intervals held"


def report(options):
    with Peer(options.peers, "benchmarks.questions.with_skopt") as peer:
        lines = [
            line(name, function, peer and [peer("minimise", name, seed) for seed in range(SEEDS)])
            for name, function in REPORTED.items()
        ]
    print_table(f"The next experiments, beside {peer.version or peer.absence}", HEADER, lines)
    lines = [line(name, function, None) for name, function in TUNING.items()]
    print_table("The functions on which its settings were chosen", HEADER, lines)
