"""A cluster that loses its workers, is kept busy, or lacks ravine."""

import threading
import time
from functools import partial

import dask.array as da
import joblib
import numpy as np
import pandas as pd
import pytest
from command_line import run, run_json
from distributed import Client, Event, LocalCluster

import ravine
from ravine import trainers
from ravine.data import cluster as clusters
from ravine.data.cluster import gathered
from ravine.data.roles import Roles
from ravine.data.source import Source
from ravine.evaluation.comparison import compare
from ravine.fitting import runner
from ravine.fitting.fit import fit
from ravine.fitting.settings import Settings
from ravine.halt import Halt, Halted, Watch
from ravine.workflows import saving

X = np.random.default_rng(0).normal(size=(900, 2))
Y = X[:, 0] * X[:, 1]
DX, DY = da.from_array(X, (300, 2)), da.from_array(Y, 300)
TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y})
NET, MODEL = ravine.Network((2, 3, 1)), ravine.Regressor(trainer="lm", max_epochs=2)
SILENT = partial(pytest.raises, ravine.TrainingError, match="No Dask worker has answered")


@pytest.fixture
def lone():
    """A client of one worker in this process, which starts and stops in no time."""
    with (
        LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def lose_workers(client, monkeypatch, grace=0.3):
    client.cluster.scale(0)
    while client.nthreads():
        time.sleep(0.01)
    monkeypatch.setattr(clusters, "GRACE", grace)


@pytest.mark.parametrize(
    "work",
    [
        lambda: ravine.train(NET, DX, DY, time_limit=0.1),
        lambda: ravine.train(NET, DX[DY > 0], Y[Y > 0]),
        lambda: MODEL.fit(DX, DY),
        lambda: MODEL.fit(X, Y),
        lambda: ravine.evaluate(MODEL, X, Y),
        lambda: ravine.evaluate(MODEL, DX, DY),
        lambda: ravine.SelfOrganizingMap().fit(DX),
    ],
)
def test_no_wait_outlasts_the_workers(lone, monkeypatch, work):
    lose_workers(lone, monkeypatch)
    with joblib.parallel_config("dask"), SILENT():
        work()


def test_losing_the_last_worker_leaves_the_checkpoint(lone, monkeypatch):
    TABLE.to_csv("data.csv", index=False)
    save = saving.Destination.checkpoint
    monkeypatch.setattr("ravine.halt.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(
        saving.Destination, "checkpoint", lambda *a: (save(*a), lose_workers(lone, monkeypatch))
    )
    result = run(f"fit data.csv -t y --trainer rprop --scheduler {lone.scheduler.address}", 1)
    assert "No Dask worker has answered" in result.stderr
    assert run_json("score model.checkpoint.ravine data.csv")


def test_a_last_worker_that_comes_back_changes_nothing(lone, monkeypatch):
    def replace_worker(line):
        if line.epoch == 2:
            lose_workers(lone, monkeypatch, clusters.GRACE)
            threading.Timer(0.5, lone.cluster.scale, [1]).start()

    calm = ravine.train(NET, DX, DY, trainers.Rprop(), 4)
    hurt = ravine.train(NET, DX, DY, trainers.Rprop(), 4, callback=replace_worker)
    assert np.array_equal(hurt.network.weights, calm.network.weights)


def test_a_long_task_is_waited_for_only_while_its_worker_is_heard(lone, monkeypatch):
    monkeypatch.setattr(clusters, "GRACE", 2.5)
    assert gathered(lone, [lone.submit(time.sleep, 3.5)], Halt()) == [None]
    monkeypatch.setattr(clusters, "GRACE", 1.2)
    (worker,) = lone.cluster.workers.values()
    lone.loop.add_callback(worker.periodic_callbacks["heartbeat"].stop)
    with SILENT():
        gathered(lone, [lone.submit(int, resources={"none": 1})], Halt())


@pytest.mark.parametrize(
    "job", [fit, lambda s, r, how, watch: compare(s, r, {"": how}, 2, 1, watch)]
)
def test_an_interruption_ends_a_wait_for_whole_fits(lone, job):
    def interrupt_once_waiting():
        while not (lone.cluster.scheduler.tasks or halt):
            time.sleep(0.01)
        halt.set()

    halt = Halt()
    with joblib.parallel_config("dask", resources={"none": 1}), pytest.raises(Halted):
        threading.Thread(target=interrupt_once_waiting, daemon=True).start()
        job(Source.of(TABLE), Roles(("y",)), Settings(trainer="lm"), watch=Watch(halt))


def test_a_time_limit_gives_up_fits_that_do_not_come_back(lone, monkeypatch):
    spread, event = runner.run_on_cluster, Event("free")
    monkeypatch.setattr(runner, "GRACE", 0)

    def one_comes_back(calls, stop):
        yield from spread(calls[:1], bool)  # first, or the other could take the only thread
        yield from spread([event.wait], stop)
        event.set()  # a later stage may still begin within the limit, and needs the thread

    monkeypatch.setattr(runner, "run_on_cluster", one_comes_back)
    with joblib.parallel_config("dask"):
        try:
            model = ravine.Regressor(trainer="lm", n_members=2, time_limit=0.3).fit(X, Y)
        finally:
            event.set()
    assert model.stop_ == "time_limit" and len(model.model_.members) == 1


@pytest.mark.parametrize("found", ["0.0.1", "none"])
def test_all_that_lack_this_ravine_are_named_at_once(lone, monkeypatch, found):
    probe = lambda _: __import__("no_ravine") if found == "none" else found  # noqa: E731
    monkeypatch.setattr(clusters, "resolve_name", probe)
    address, (worker,) = lone.scheduler.address, lone.nthreads()
    named = f"scheduler at {address} has {found}.* worker at {worker} has {found}"
    for x, y in (DX, DY), (X, Y):
        with joblib.parallel_config("dask"), pytest.raises(ravine.InputError, match=named):
            MODEL.fit(x, y)
    TABLE.to_csv("data.csv", index=False)
    assert f"{address} has {found}" in run(f"fit data.csv -t y --scheduler {address}", 2).stderr
