"""R's nnet: BFGS on logistic units, timed inside R."""

import math
import resource
import subprocess
import tempfile
from functools import partial

import numpy as np

from benchmarks.harness import serve

SCRIPT = """
a <- commandArgs(TRUE); n <- as.numeric(a[-1])
rows <- matrix(scan(a[1], quiet=TRUE), ncol=n[1], byrow=TRUE)
fit <- function(steps) nnet::nnet(rows[, -n[1]], rows[, n[1]], size=n[2], linout=TRUE,
    abstol=n[3], reltol=0, maxit=steps, trace=FALSE)
warm <- fit(1); set.seed(n[4]); started <- proc.time(); model <- fit(1e6)
cat(if (model$value <= n[3]) sum((proc.time() - started)[1:2]) else Inf)
"""
START_UP = 0.5  # CPU seconds allowed for R to start and read the rows


def r(script, *arguments, seconds=60):
    command = ["Rscript", "-e", script.strip().replace(",\n", ",").replace("\n", ";")]
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (math.ceil(seconds),) * 2)
    return subprocess.check_output([*command, *map(str, arguments)], text=True, preexec_fn=limit)


def to_goal(hidden, x, y, goal, seed, limit):
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/rows", np.hstack([x, y]), "%.10g")
        arguments = f"{folder}/rows", x.shape[1] + 1, hidden, goal**2 * len(x), seed
        try:
            return float(r(SCRIPT, *arguments, seconds=limit + START_UP))
        except subprocess.CalledProcessError as failure:
            if failure.returncode > 0:  # it was not ended by the limit's signal
                raise
            return math.inf


serve("R nnet " + r('cat(format(packageVersion("nnet")))'), to_goal)
