"""Optimistix's Levenberg-Marquardt, jitted whole, in float32 and with what makes it quickest.

That is Cholesky in place of QR, and a Jacobian that is taken row by row, which is five times as
quick as the default. Other constants for the trust region gained nothing. Compiling is not timed.
"""

import math
import os
import time
from functools import partial

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import jax
import jax.numpy as jnp
import lineax
import optimistix

from benchmarks.harness import serve

MOST_STEPS = 1000


class ToGoal(optimistix.LevenbergMarquardt):
    """Stops when the RMS error is `atol`, or after `options["steps"]`."""

    def terminate(self, fn, y, args, options, state, tags):
        reached = ~state.first_step & (jnp.mean(state.f_info.residual**2) <= self.atol**2)
        return reached | (state.num_steps >= options["steps"]), state.result


def plain_residuals(weights, rows):
    x, y = rows
    inputs = x.shape[-1]
    layers = weights[:-1].reshape(inputs + 2, -1)  # hidden weights, their biases, output weights
    return jnp.tanh(x @ layers[:inputs] + layers[inputs]) @ layers[-1] + weights[-1] - y


residuals = jax.custom_jvp(plain_residuals)


@residuals.defjvp
def _(point, tangents):
    values, jacobian = jax.vmap(jax.value_and_grad(plain_residuals), (None, 0))(*point)
    return values, jacobian @ tangents[0]


@partial(jax.jit, static_argnames="goal")
def solve(weights, rows, steps, goal):
    """Whether the goal is reached within `steps`."""
    solver = ToGoal(0, goal, linear_solver=lineax.Normal(lineax.Cholesky()))
    solution = optimistix.least_squares(
        lambda *point: residuals(*point),
        solver,
        weights,
        rows,
        {"steps": steps},
        max_steps=None,
        throw=False,
    )
    return solution.stats["num_steps"] < steps


def to_goal(hidden, x, y, goal, seed, limit):
    draw, keys = jax.nn.initializers.glorot_uniform(), jax.random.split(jax.random.key(seed))
    layers = draw(keys[0], (x.shape[1], hidden)), jnp.zeros((1, hidden)), draw(keys[1], (1, hidden))
    weights = jnp.append(jnp.vstack(layers), 0.0)
    rows = jnp.asarray(x, "float32"), jnp.asarray(y[:, 0], "float32")

    def timed(steps):
        started = time.process_time()
        reached = bool(solve(weights, rows, steps, goal))
        return time.process_time() - started, reached

    # Compiled code has no clock, so the limit becomes a generous number of steps.
    pace = min(timed(3)[0] for _ in range(2)) / 3
    taken, reached = timed(int(min(2 * limit / pace + 3, MOST_STEPS)))
    return taken if reached else math.inf


serve(f"Optimistix {optimistix.__version__}", to_goal)
