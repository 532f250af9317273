"""Compiling for other CPUs, with nowhere to keep the result, and twice at once."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ravine
from ravine.kernels.compiler import VECTOR_BYTES

SCRIPT = """
import json, logging, sys
import numpy as np
from ravine import Network, train, trainers
from ravine.kernels.cholesky import Solver
from ravine.kernels.compiler import VECTOR_BYTES

def errors(*names):
    if names == ("solver",):  # a kernel that compiles quickly
        return Solver(2).inverse_factor(np.eye(2), np.ones(2)).ravel().tolist()
    x = np.random.default_rng(0).normal(size=(150, 5))
    job = Network((5, 19, 9, 3), output="softmax"), x, np.eye(3)[x[:, :3].argmax(axis=1)]
    return [train(*job, trainers.TRAINERS[name](), 1, dtype="float32").rms for name in names]

if __name__ == "__main__":
    logging.basicConfig(level="INFO")
    print(json.dumps([VECTOR_BYTES, errors(*sys.argv[1:])]))
"""


def start(*names, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_"))}
    command, pipe = [sys.executable, "-c", SCRIPT, *names], subprocess.PIPE
    env = inherited | {name: str(value) for name, value in environment.items()}
    return subprocess.Popen(command, env=env, stdout=pipe, stderr=pipe, text=True), names


def finish(started):
    """Check its errors against this process's. Gives its vector size, and whether it compiled."""
    (process, names), here = started, {"__name__": "here"}
    out, notices = process.communicate()
    assert process.returncode == 0, notices
    exec(SCRIPT, here)
    vector_bytes, errors = json.loads(out)
    assert errors == pytest.approx(here["errors"](*names), rel=1e-3)
    return vector_bytes, "Compiling kernels" in notices


def test_a_generic_cpu():
    assert finish(start("lm", "adam", "backprop", NUMBA_CPU_NAME="generic"))[0] == 16


@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86 instructions")
def test_avx2_on_a_cpu_with_wider_vectors():
    if VECTOR_BYTES <= 32:
        pytest.skip("every other test runs on this CPU's widest vectors")
    assert finish(start("lm", NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma"))[0] == 32


@pytest.mark.skipif(os.name == "nt", reason="moves the home folder")
def test_nowhere_to_write(tmp_path):
    """A file stands where each folder would be made, which stops root too."""
    ignore = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(ravine.__file__).parent, tmp_path / "ravine", ignore=ignore)
    for blocked in tmp_path / "home", package / "kernels" / "__pycache__":
        blocked.touch()
    assert finish(start("scg", HOME=tmp_path / "home", PYTHONPATH=tmp_path))[1]
    assert not list(tmp_path.rglob("*.nb?"))


def test_two_first_runs_at_once_leave_a_cache_that_works(tmp_path):
    first_runs = [start("solver", NUMBA_CACHE_DIR=tmp_path) for _ in range(2)]
    assert True in [finish(each)[1] for each in first_runs]
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
    assert not finish(start("solver", NUMBA_CACHE_DIR=tmp_path))[1]
    assert kept
    assert kept == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
