"""What needs a process of its own: signals, limits, and what gets imported."""

import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from samples import EXAMPLES, mixed_table, rms

import ravine

X, Y = mixed_table(300)
ENDLESS = "fit data.csv --target load -o m.ravine --epochs 10000000 --json"
HEAVY = {"numba", "sklearn", "pandas", "numpy", "scipy", "matplotlib", "dask"}


@pytest.fixture(autouse=True)
def folder():
    X.assign(load=Y).to_csv("data.csv", index=False)


def start(line, before="", **how):
    program = f"{before}\nimport ravine.cli; ravine.cli.main()"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([sys.executable, "-c", program, *line.split()], **pipes | how)


SIGNALLING = """
import os, ravine.halt
from ravine.workflows.saving import Destination
ravine.halt.CHECKPOINT_SECONDS, save = 0.05, Destination.checkpoint
Destination.checkpoint = lambda *given: (save(*given), os.kill(os.getpid(), {number}))
"""


def start_until_checkpoint(line, number):
    """The fit signals itself once it has a checkpoint, so that it cannot end first."""
    return start(line, SIGNALLING.format(number=int(number)))


@pytest.mark.parametrize(
    "options, number, status",
    [
        ("--rate 0.003", signal.SIGINT, 130),
        # With no goal to stall short of and no rows to stop by, it cannot end before the signal.
        ("--trainer adam --validation-share 0", signal.SIGTERM, 143),
    ],
)
def test_a_signal_saves_the_best_model_so_far(options, number, status):
    ravine.Regressor((), trainer="lm").fit(X, Y).save("m.ravine")
    earlier = Path("m.ravine").read_bytes()
    process = start_until_checkpoint(f"{ENDLESS} {options}", number)
    out, errors = process.communicate()
    assert process.returncode == status and "Traceback" not in errors
    assert not out or json.loads(out)["stop"] == "interrupted"  # a busy machine saves a checkpoint
    assert ravine.load("m.ravine").history_.epoch.max() >= 1
    assert Path("m.previous.ravine").read_bytes() == earlier
    assert not Path("m.checkpoint.ravine").exists()


def test_sigterm_during_predict_leaves_no_draft():
    ravine.Regressor((), trainer="lm").fit(X, Y).save("m.ravine")
    process = subprocess.Popen(
        [sys.executable, "-m", "ravine", "predict", "m.ravine", "-", "-o", "out.csv"],
        stdin=subprocess.PIPE,
    )
    process.stdin.write(b"1" * 2**21)  # more than a pipe holds, so it has begun to read
    process.stdin.flush()
    assert list(Path().glob(".*out.csv"))
    process.terminate()
    assert process.wait() == 143 and not list(Path().glob("*out.csv"))
    process.stdin.close()


def test_a_fit_resumes_after_a_hard_kill():
    process = start_until_checkpoint(f"{ENDLESS} --trainer rprop --goal 0", signal.SIGKILL)
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    before = ravine.load("m.checkpoint.ravine").training_error_
    _, errors = start("fit data.csv --resume m.ravine --epochs 3").communicate()
    assert "Resuming from the checkpoint" in errors
    assert ravine.load("m.ravine").training_error_ <= before * 1.01


def imported_by(line, among=HEAVY):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    process = start(line, report)
    modules = set(process.communicate()[1].split())
    assert process.returncode == 0
    return among & modules


def test_help_loads_nothing_heavy_and_predict_compiles_nothing():
    assert not imported_by("--help") | imported_by("fit --help")
    ravine.Regressor(5, trainer="lm", max_epochs=30).fit(X, Y).save("m.ravine")
    assert imported_by("predict m.ravine data.csv -o out.csv") == {"numpy", "pandas"}
    assert rms(ravine.read_table("out.csv").predicted_load, Y) < 2


def test_a_warm_fit_loads_neither_the_compiler_nor_scipys_optimisers():
    line, slow = "fit data.csv --target load --epochs 5", {"scipy.optimize", "numba.np.arraymath"}
    imported_by(f"{line} -o first.ravine")  # compiles whatever is missing
    assert not imported_by(f"{line} -o second.ravine", slow)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_a_network_past_the_limit_is_refused_within_a_memory_cap():
    cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))"
    process = start("fit data.csv --target load --hidden 100000,100000", cap)
    assert "The limit is" in process.communicate()[1] and process.returncode == 2


AS_ON_WINDOWS = """
import os, types, typer.core
typer.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
"""


def test_patterns_and_names_reach_the_command_as_they_were_typed():
    for part in "ab":
        X.assign(**{"$PATH": Y}).to_csv(f"part-{part}.csv", index=False)
    process = start("fit part-*.csv --target $PATH --trainer delta --epochs 1", AS_ON_WINDOWS)
    _, errors = process.communicate()
    assert process.returncode == 0, errors
    assert ravine.load("model.ravine").model_.names == ("$PATH",)


def test_a_pipe_gets_utf8_whatever_the_code_page():
    Path("xor.csv").write_bytes((EXAMPLES / "xor.csv").read_bytes())
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "√" in start("trace xor.csv --target xor", env=env).communicate()[0]
    assert "Ω.csv" in start("inspect Ω.csv", env=env).communicate()[1]


@pytest.fixture(params=["EPIPE", "EINVAL"])
def closed_pipe(request):
    """Writing to an epoll object fails as writing to a closed pipe does on Windows."""
    if request.param == "EINVAL" and hasattr(select, "epoll"):
        with select.epoll() as stream:
            yield stream
    else:
        reading, writing = os.pipe()
        os.close(reading)
        with os.fdopen(writing, "wb") as stream:
            yield stream


@pytest.mark.parametrize("line", ["predict m.ravine data.csv", "inspect m.ravine --json"])
def test_a_reader_that_has_had_enough_is_no_error(line, closed_pipe):
    ravine.Regressor((), trainer="lm").fit(X, Y).save("m.ravine")
    process = start(line, stdout=closed_pipe)
    assert "Error" not in process.communicate()[1] and process.returncode == 0


def test_a_fit_is_saved_though_nobody_reads_its_notices(closed_pipe):
    process = start("fit data.csv --target load --trainer delta --epochs 1", stderr=closed_pipe)
    assert "Validation" in process.communicate()[0] and process.returncode == 0
    assert Path("model.ravine").exists()
