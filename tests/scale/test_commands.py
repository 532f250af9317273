"""Folders, patterns, --stream and --scheduler on the command line."""

import shutil
import socket
import subprocess
import sys
from contextvars import Context
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import run, run_json
from samples import mixed_table

import ravine
from ravine.data import cluster as on_cluster
from ravine.data import files, source
from ravine.halt import Halt
from ravine.workflows import saving

QUICK = "-t load --trainer lm --hidden 5 --epochs 6"
X, Y = mixed_table(2000)
TABLE = X.assign(load=Y).sort_values("wood", ignore_index=True)


@pytest.fixture
def address():
    """A loopback port where nothing listens."""
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{spare.getsockname()[1]}"


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_folder_or_a_pattern_is_read_as_one_file_would_be(split, ending):
    table = TABLE.assign(idle=TABLE.idle.mask(TABLE.index < 500), wood=TABLE.wood.str.title())
    table.loc[1500:, "wood"] = table.wood.str.lower()
    table["day"] = pd.Series(pd.date_range("2020", periods=2000)).mask(table.index < 500)
    split(table, 4, ending)
    split(table, 1, ending, "one")
    split(table[:0], 1, ending, "data/none")
    Path("data/_SUCCESS").touch()
    Path(f"data/.0.{ending}").write_text("a draft")
    one = run_json(f"fit one/0.{ending} {QUICK}")
    for data in "data", f"data/*.{ending}":
        assert run_json(f"fit {data} {QUICK}") == one
    streamed = [run_json(f"fit {data} {QUICK} --stream") for data in ("data", f"one/0.{ending}")]
    assert streamed[0]["inputs"] == one["inputs"]
    assert streamed[0]["validation_error"] == pytest.approx(streamed[1]["validation_error"])
    scores = [run_json(f"score model.ravine {data}") for data in ("data", f"one/0.{ending}")]
    for name in "rows", "error", "mae", "r2":
        assert scores[0][name] == pytest.approx(scores[1][name])
    model = ravine.load("model.ravine")
    assert scores[0]["r2"] == pytest.approx(model.score(table, table.load))
    run("predict model.ravine data -o out.parquet")
    assert pd.read_parquet("out.parquet").predicted_load.to_numpy() == pytest.approx(
        model.predict(table)
    )


def folder_of(*texts):
    Path("data").mkdir()
    for number, text in enumerate(texts):
        Path(f"data/{number}.csv").write_text(text)


@pytest.mark.parametrize("place", ["", "--stream", "--scheduler {}"])
def test_the_files_of_a_folder_get_one_reading(place, cluster):
    def rows(loads, day, grades):
        pairs = zip(loads, cycle(grades))
        lines = (
            f'"{load}",{day},{grade},{1000 + 100 * n}\n' for n, (load, grade) in enumerate(pairs)
        )
        return "load,day,grade,y\n" + "".join(lines)

    folder_of(
        rows([f"1.{n}00" for n in range(10)], "03/01/2026", ["1", "2"]),
        rows([f"1.{n}00,0" for n in range(10)], "02/13/2026", ["more", "More", "more", "1"]),
    )
    line = f"fit data -t y --trainer lm --hidden none {place.format(cluster.scheduler_address)}"
    assert run_json(line)["training_error"] < 0.1
    load, day, grade = ravine.load("model.ravine").model_.columns
    assert (load.notation.decimal, day.notation.day_first) == (",", False)
    assert grade.levels == ("1", "2", "more")
    assert "\n1100,2026-03-01,2," in run("predict model.ravine data").stdout


@pytest.mark.parametrize("place", ["", "--stream", "--scheduler {}"])
def test_files_in_different_units_are_refused(place, cluster):
    folder_of("mass,y\n10 kg,20\n20 kg,40\n", "mass,y\n22 lb,20\n44 lb,40\n")
    told = run(f"fit data -t y {place.format(cluster.scheduler_address)}", 2).stderr
    assert "1.csv: Column 'mass' has '22 lb' on line 2, but '10 kg' on line 2 of data/0.csv" in told


def test_partitions_of_text_in_different_units_are_refused():
    import dask.dataframe as dd

    X = dd.from_pandas(pd.DataFrame({"mass": ["1 kg", "2 kg", "3 lb", "4 lb"]}), npartitions=2)
    with pytest.raises(ravine.InputError, match="unit is 'lb', not 'kg'"):
        ravine.Regressor().fit(X, [1.0, 2.0, 3.0, 4.0])


def test_folders_named_by_a_column_give_that_column():
    TABLE.assign(year=2020 + TABLE.index % 3).to_parquet("data", partition_cols=["wood", "year"])
    facts = run_json("fit data -t wood --trainer lm --epochs 3 --hidden 3 --stream")
    assert facts["classes"] == ["ash", "elm", "oak"] and facts["inputs"]["year"] == "number"
    scored = run_json("score model.ravine data")
    assert np.sum(scored["confusion"], axis=1).tolist() == TABLE.groupby("wood").size().tolist()
    assert "year" not in run_json(f"fit data {QUICK} --ignore year")["inputs"]


def test_a_large_file_streams_by_itself_with_adam_too(split, monkeypatch):
    split(TABLE, 1)
    line = "fit data/0.parquet -t load --trainer adam --epochs 15 --report fit.html"
    assert "stay on the disk" not in run(line.removesuffix(" --report fit.html")).stderr
    in_memory = ravine.load("model.ravine").validation_error_
    monkeypatch.setattr(files, "MOST_CELLS_IN_MEMORY", 5000)
    assert "2,000 rows stay on the disk" in run(line).stderr
    assert ravine.load("model.ravine").validation_error_ < 1.3 * in_memory
    page = Path("fit.html").read_text()
    assert "fitted on 2,000 rows" in page and "separate table" not in page
    assert "Comparing on a random" in run(f"evaluate data {QUICK} --splits 2").stderr


def test_fit_map_and_evaluate_on_a_cluster(split, cluster):
    split(TABLE, 4, "csv")
    there = f"--scheduler {cluster.scheduler_address}"
    near, far = (run_json(f"fit data {QUICK} {where}") for where in ("--stream", there))
    assert far["rows"] == 2000 and far["validation"]["rows"] == near["validation"]["rows"]
    assert far["validation_error"] == pytest.approx(near["validation_error"], rel=0.05)
    line = "map data --grid 4x4 --epochs 3 --ignore load"
    near, far = run_json(line), run_json(f"{line} {there}")
    assert far["quantization_error"] == pytest.approx(near["quantization_error"])
    line = f"evaluate data {QUICK} --splits 2"
    assert run_json(f"{line} {there}") == run_json(line)


def test_checkpoints_resume_with_the_same_rows_held_out(split, monkeypatch):
    split(TABLE)
    saved = []
    monkeypatch.setattr("ravine.halt.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(saving.Destination, "checkpoint", lambda _, model: saved.append(model))
    first = run_json("fit data -t load --trainer rprop --epochs 5 --members 2 --seed 3 --stream")
    assert (saved[0].summary.stop, saved[0].summary.rows) == ("checkpoint", 2000)
    saved[0].save("early.ravine")
    later = run_json("fit data --resume early.ravine --epochs 40 --stream")
    assert later["networks"] == 2 and not later["notices"]
    assert later["validation"]["rows"] == first["validation"]["rows"]
    assert later["validation_error"] < first["validation_error"]
    Path("data/0.parquet").unlink()
    assert "flatters" in run("fit data --resume early.ravine --epochs 1 --stream").stderr


def test_a_streamed_model_of_format_1_resumes_on_a_new_split_and_says_so(monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "model" / "version-1", "old")
    monkeypatch.setattr(source, "SAMPLE_ROWS", 100)  # as when it was fitted
    before = ravine.load("old/streamed.ravine").model_.summary
    for model in "old/streamed.ravine", "new.ravine":
        line = f"fit old/training.csv --resume {model} --epochs 20 --stream -o new.ravine"
        after = run_json(f"{line} --ignore grade --ignore shop --gap=-200")
        assert after["validation_error"] < before.validation.error
        assert any("flatters" in notice for notice in after["notices"])


def test_a_time_limit_and_an_interruption_keep_the_best_so_far(split, monkeypatch):
    split(TABLE)
    endless = "fit data -t load --trainer rprop --epochs 9999999 --patience 9999999 --stream"
    facts = run_json(f"{endless} --time-limit 0.6")
    assert facts["stop"] == "time_limit" and facts["validation_error"] < 3
    halts, start = [], Halt.__init__
    monkeypatch.setattr(Halt, "__init__", lambda self: (start(self), halts.append(self))[0])
    monkeypatch.setattr("ravine.halt.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(saving.Destination, "checkpoint", lambda *_: [h.set() for h in halts])
    facts = run_json(f"{endless}")
    assert (facts["stop"], facts["rows"]) == ("interrupted", 2000)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda part: part.drop(columns="heat"), "has a column 'heat', and data/2.csv has none"),
        (lambda part: part.assign(heat="warm"), "data/2.csv: Column 'heat' has 'warm' on line 2"),
        (lambda part: part.assign(heat=[1e200, *part.heat[1:]]), "data/2.csv: Column 'heat' holds"),
    ],
)
def test_files_that_disagree_are_named(split, change, message):
    split(TABLE, 4, "csv")
    change(pd.read_csv("data/2.csv")).to_csv("data/2.csv", index=False)
    assert message in run(f"fit data {QUICK} --stream", 2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit data -t load --trainer adam --scheduler ADDRESS", "cannot be shared over a cluster"),
        ("fit data -t load --no-stream --scheduler ADDRESS", "Leave out --stream"),
        ("fit - -t load --scheduler ADDRESS", "cannot read standard input"),
        ("map data --online --stream", "needs its rows in memory"),
        ("fit data/*.tsv -t load", "no Parquet or CSV file"),
        ("fit data -t load --skip-line 3", "for one file"),
        ("fit data -t lode --stream", "Did you mean 'load'"),
        ("fit data -t load -o data/1.parquet", "one of the inputs"),
    ],
)
def test_what_cannot_apply_is_refused(split, address, line, message):
    split(TABLE)
    assert message in run(line.replace("ADDRESS", address), 2).stderr


def test_an_unreachable_scheduler_is_a_clear_error(split, address):
    split(TABLE)
    assert (
        "Cannot reach a Dask scheduler" in run(f"fit data {QUICK} --scheduler {address}", 2).stderr
    )


def test_a_port_that_is_silent_or_a_workers_is_no_scheduler(split, client, monkeypatch):
    split(TABLE)
    line, worker = f"fit data {QUICK} --scheduler", next(iter(client.nthreads()))
    assert "that is a Worker" in run(f"{line} {worker}", 2).stderr
    monkeypatch.setattr(on_cluster, "_CONNECTING", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "no answer" in run(f"{line} 127.0.0.1:{silent.getsockname()[1]}", 2).stderr


def test_a_lost_cluster_leaves_the_checkpoint(split, cluster, monkeypatch):
    split(TABLE)
    save = saving.Destination.checkpoint
    monkeypatch.setattr("ravine.halt.CHECKPOINT_SECONDS", 0)

    def save_and_lose_the_cluster(*given):
        save(*given)
        # Closed within its own `with`, a client would stay Dask's scheduler for later tests.
        Context().run(on_cluster.current_client().close)

    monkeypatch.setattr(saving.Destination, "checkpoint", save_and_lose_the_cluster)
    result = run(f"fit data {QUICK} --scheduler {cluster.scheduler_address}", 1)
    assert "scheduler was lost" in result.stderr and Path("model.checkpoint.ravine").exists()


def test_all_but_a_cluster_works_without_dask(split, address):
    split(TABLE)
    script = (
        "import sys; sys.modules['dask'] = sys.modules['distributed'] = None\n"
        "from ravine.data import source; source.SAMPLE_ROWS = 400\n"
        "from ravine.cli.app import app\n"
        f"line = 'fit data {QUICK}'.split()\n"
        "print([app([*line, *more], standalone_mode=False) or 0"
        f" for more in (['--stream'], ['--scheduler', '{address}'])])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.endswith("[0, 2]\n") and 'pip install ".[dask]"' in result.stderr
