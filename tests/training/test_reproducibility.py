"""The same weights come out, however the work is cut up."""

import pickle
import tracemalloc

import numpy as np
import pytest

from ravine import InputError, Network, train
from ravine.trainers import TRAINERS, Adam, Backprop, Bayesian, LevenbergMarquardt, Rprop

VARIANTS = [
    *(kind() for name, kind in TRAINERS.items() if name != "rbf"),
    Backprop(0.001, 0.9, 7),
    Backprop(0.00001, 0.9, None),
    Adam(dropout=0.2, weight_decay=0.1),
    Adam(batch_size=None),
    Bayesian(relevance=True),
]
every_variant = pytest.mark.parametrize("trainer", VARIANTS, ids=lambda trainer: trainer.name)


def table(rows, inputs=8):
    x = np.random.default_rng(0).normal(size=(rows, inputs))
    return x, np.sin(x[:, :1] * x[:, 1:2])


@every_variant
@pytest.mark.parametrize("dtype", [None, "float64"])
def test_many_short_calls_equal_one_long_one(trainer, dtype):
    x = np.linspace(-1, 1, 40)
    network, state = Network((1, 1) if trainer.name == "delta" else (1, 5, 1)), None
    whole = train(network, x, np.sin(3 * x), trainer, 60, dtype=dtype)
    for _ in range(60):
        result = train(network, x, np.sin(3 * x), trainer, 1, dtype=dtype, state=state)
        network, state = pickle.loads(pickle.dumps((result.network, result.state)))
    np.testing.assert_array_equal(network.weights, whole.network.weights)


def test_resuming_leaves_the_earlier_state_alone_and_refuses_a_foreign_one():
    first = train(Network((8, 3, 1)), *table(50), Adam(), 2)
    again = [train(first.network, *table(50), Adam(), 2, state=first.state).rms for _ in range(2)]
    assert again[0] == again[1] < first.rms
    for network, trainer in (first.network, Rprop()), (Network((8, 4, 1)), Adam()):
        with pytest.raises(InputError, match="another trainer or another network"):
            train(network, *table(50), trainer, state=first.state)


@every_variant
def test_threads_never_change_the_weights(trainer, monkeypatch):
    monkeypatch.setattr("ravine.objective.rows._WORTH_THREADS", 0)
    network, data = Network((8, 1) if trainer.name == "delta" else (8, 12, 1)), table(30_000)
    one, *others = (train(network, *data, trainer, 6, threads=n).network for n in (1, 2, 7))
    for other in others:
        np.testing.assert_array_equal(other.weights, one.weights)


def test_the_seed_decides_shuffling():
    errors = [train(Network((8, 3, 1)), *table(99), Adam(), 2, seed=n).rms for n in (0, 0, 1)]
    assert errors[0] == errors[1] != errors[2]


@pytest.mark.parametrize("name", ["rprop", "scg", "lbfgs", "lm", "bayes"])
def test_a_row_of_weight_two_is_two_rows(name):
    (x, y), counts = table(60), np.arange(60) % 3
    network, trainer = Network((8, 2, 1)), TRAINERS[name]()
    weighted = train(network, x, y, trainer, 12, row_weights=counts, dtype="float64")
    repeated = train(
        network, x.repeat(counts, 0), y.repeat(counts, 0), trainer, 12, dtype="float64"
    )
    assert weighted.network.weights == pytest.approx(repeated.network.weights, abs=1e-6)
    assert weighted.rms == pytest.approx(repeated.rms)


def test_the_layout_of_the_arrays_does_not_matter():
    x, y = (each.astype(np.float32) for each in table(70))
    frozen = x.copy()
    frozen.flags.writeable = False
    forms = x, frozen, x.tolist(), np.asfortranarray(x), x.repeat(2, 1)[:, ::2], x.astype(">f8")
    assert len({train(Network((8, 3, 1)), form, y, epochs=3).rms for form in forms}) == 1


def test_levenberg_marquardts_memory_does_not_grow_with_the_rows():
    peaks = []
    for rows in 100, 100_000, 400_000:  # the first loads the kernels
        data = table(rows)
        tracemalloc.start()
        train(Network((8, 5, 1)), *data, LevenbergMarquardt(), 2, threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 250_000  # under a byte for each added row
