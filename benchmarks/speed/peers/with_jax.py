"""JAX: a jitted gradient with no update, and Adam as one jitted scan over unshuffled batches."""

import os
from itertools import pairwise

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import jax
import jax.numpy as jnp

from benchmarks.harness import cpu_seconds, serve


def loss(layers, x, y):
    for weights, biases in layers[:-1]:
        x = jnp.tanh(x @ weights + biases)
    return jnp.mean((x @ layers[-1][0] + layers[-1][1] - y) ** 2)


gradient = jax.jit(jax.grad(loss))


def adam_step(state, batch):
    layers, mean, square, step = state
    slope = gradient(layers, *batch)
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, slope)
    square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, slope)
    pace = 0.003 * jnp.sqrt(1 - 0.999**step) / (1 - 0.9**step)
    layers = jax.tree.map(lambda w, m, s: w - pace * m / (jnp.sqrt(s) + 1e-8), layers, mean, square)
    return (layers, mean, square, step + 1), None


@jax.jit
def adam_epoch(layers, x, y):
    zeros = jax.tree.map(jnp.zeros_like, layers)
    batches = x.reshape(-1, 32, x.shape[1]), y.reshape(-1, 32, y.shape[1])
    return jax.lax.scan(adam_step, (layers, zeros, zeros, 1.0), batches)[0]


def epoch(kind, sizes, x, y, epochs):
    draw, key = jax.nn.initializers.glorot_uniform(), jax.random.key(0)
    layers = [(draw(key, shape), jnp.zeros(shape[1])) for shape in pairwise(sizes)]
    work, x, y = {"full": gradient, "adam": adam_epoch}[kind], jnp.asarray(x), jnp.asarray(y)
    return min(
        cpu_seconds(lambda: jax.block_until_ready(work(layers, x, y))) for _ in range(epochs)
    )


serve(f"JAX {jax.__version__}", epoch)
