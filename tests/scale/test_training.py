"""`ravine.train` on Dask arrays, beside the same rows in memory."""

import os
import signal

import dask.array as da
import numpy as np
import pytest

import ravine
from ravine import trainers
from ravine.data import cluster as on_cluster

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(-1, 1, (3000, 3))
Y = np.sin(2 * X[:, :1]) + X[:, 1:2] * X[:, 2:] + 0.05 * RANDOM.normal(size=(3000, 1))
W = np.where(np.arange(3000) < 1000, 0, RANDOM.uniform(0, 2, 3000))  # a partition weighs nothing
NET = ravine.Network((3, 4, 1), seed=1)
DX, DY = da.from_array(X, ((1000, 0, 1300, 700), (2, 1))), da.from_array(Y, 900)
FULL_BATCH = [
    trainers.LevenbergMarquardt(),
    trainers.Bayesian(),
    trainers.LBFGS(),
    trainers.SCG(),
    trainers.Rprop(),
    trainers.Backprop(1e-4, 0.5, batch_size=None),
    trainers.Adam(batch_size=None),
]


@pytest.mark.parametrize("trainer", FULL_BATCH, ids=lambda each: each.name)
def test_full_batch_trainers_match_memory(trainer, anywhere):
    options = {"dtype": "float64", "row_weights": W, "l2": 0.1}
    near = ravine.train(NET, X, Y, trainer, 4, **options)
    far = ravine.train(NET, DX, DY, trainer, 4, **options)
    assert far.network.weights == pytest.approx(near.network.weights, abs=1e-6)
    assert far.rms == pytest.approx(near.rms, rel=1e-9) and far.epoch == near.epoch == 4


def test_sampled_curvature_and_validation_rows_match_memory(anywhere):
    near = ravine.train(NET, X, Y, epochs=1, validation=(X[:500], Y[:500]))
    far = ravine.train(NET, DX, Y, epochs=1, validation=(DX[:500], DY[:500]))
    assert far.network.weights == pytest.approx(near.network.weights, abs=2e-3)
    assert far.history[0].validation_rms == pytest.approx(near.history[0].validation_rms, 1e-3)


def test_unshuffled_online_learning_streams_exactly():
    trainer = trainers.Backprop(0.01, 0.5, shuffle=False)
    near, far = (ravine.train(NET, x, Y, trainer, 2, dtype="float64") for x in (X, DX))
    assert far.network.weights == pytest.approx(near.network.weights, abs=1e-9)


def test_adam_streams_sorted_rows_as_well_as_it_learns_them_in_memory():
    order = np.argsort(Y[:, 0])
    trainer = trainers.Adam(0.02, schedule="cosine")
    far = ravine.train(NET, da.from_array(X[order], 300), Y[order], trainer, 10)
    assert far.rms < 1.05 * ravine.train(NET, X, Y, trainer, 10).rms


def test_a_killed_worker_changes_nothing(client, monkeypatch):
    monkeypatch.setattr(on_cluster, "_FAN_IN", 2)
    before = client.run(os.getpid)

    def kill(line):
        if line.epoch == 2:
            holder = max(held := client.has_what(), key=lambda worker: len(held[worker]))
            os.kill(before[holder], signal.SIGKILL)

    calm = ravine.train(NET, DX, DY, trainers.Rprop(), 5)
    hurt = ravine.train(NET, DX, DY, trainers.Rprop(), 5, callback=kill)
    assert np.array_equal(hurt.network.weights, calm.network.weights)
    assert client.run(os.getpid) != before


def test_rows_stay_on_the_workers(client, monkeypatch):
    import pickle

    sizes, gather = [], client.gather

    async def measured(futures):
        sizes.append(len(pickle.dumps(results := await gather(futures))))
        return results

    monkeypatch.setattr(client, "gather", measured)
    ravine.train(NET, DX, DY, trainers.LBFGS(), 2)
    assert 0 < max(sizes) < X.nbytes / 20


def test_a_time_limit_ends_training_on_a_cluster(client):
    assert ravine.train(NET, DX, DY, trainers.Rprop(), 10**6, time_limit=0.2).stop == "time_limit"


def test_an_online_trainer_is_refused_on_a_cluster(client):
    with pytest.raises(ravine.InputError, match="cannot be shared over a cluster"):
        ravine.train(NET, DX, DY, trainers.Adam())


def test_bad_rows_are_refused_with_their_partition(anywhere):
    with pytest.raises(ravine.InputError, match=r"partition 2: X\[5, 0\] is nan"):
        ravine.train(NET, da.where(X[1005, 0] == DX, np.nan, DX), DY)
    with pytest.raises(ravine.InputError, match="3,000 rows in one argument, and 2,999"):
        ravine.train(NET, DX, DY[1:])
    with pytest.raises(ravine.InputError, match="nothing but missing values"):
        ravine.train(NET, DX, DY * np.nan)
