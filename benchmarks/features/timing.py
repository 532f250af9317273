"""CPU time of calls and of commands. Peers import this too."""

import os
import shlex
import subprocess
import sys
import time

from benchmarks.harness import one_core


def least_seconds(function, most_runs=3, budget=1.0, clock=time.process_time):
    """The quickest of some runs. A slow call runs once, as soon as the `budget` is spent."""
    times = []
    while len(times) < most_runs and sum(times) < budget:
        started = clock()
        function()
        times.append(clock() - started)
    return min(times)


def run_command(line, folder):
    """The CPU seconds and the peak megabytes of `ravine LINE`, as a whole process on one core."""
    # A child's peak starts from its parent's on Linux, so a small process stands in between.
    between = (
        "import resource as r, subprocess as s, sys;"
        "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
        "used = r.getrusage(r.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [sys.executable, "-c", between, sys.executable, "-m", "ravine", *shlex.split(line)]
    with one_core():
        limits = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(command, cwd=folder, env=limits, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"ravine {line}\n{done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6
