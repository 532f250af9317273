"""jax-sysid's residual state-space network, with the sizes and settings of its README."""

import time
from importlib.metadata import version

import jax
import numpy as np
from jax_sysid.models import Model

from benchmarks.harness import serve

STATES, UNITS = 3, 5


def moved(x, u, params):
    a, b, _, w1, w2, w3, b1, b2 = params[:8]
    return a @ x + b @ u + w3 @ jax.nn.sigmoid(w1 @ x + w2 @ u + b1) + b2


def seen(x, u, params):
    w4, w5, b3, b4 = params[8:]
    return params[2] @ x + w5 @ jax.nn.sigmoid(w4 @ x + b3) + b4


def trained(u, y, seed):
    draw, n, h = np.random.default_rng(seed).normal, STATES, UNITS
    linear = [0.5 * np.eye(n), draw(0, 0.1, (n, 1)), draw(0, 0.1, (1, n))]
    move = [draw(0, 0.1, (h, n)), draw(0, 0.5, (h, 1)), draw(0, 0.5, (n, h))]
    see = [draw(0, 0.5, (h, n)), draw(0, 0.5, (1, h)), np.zeros(h), np.zeros(1)]
    model = Model(n, 1, 1, state_fcn=jax.jit(moved), output_fcn=jax.jit(seen))
    model.init(params=[*linear, *move, np.zeros(h), np.zeros(n), *see])
    model.loss(rho_x0=1e-4, rho_th=1e-4)
    model.optimization(adam_epochs=1000, lbfgs_epochs=1000)
    model.fit(y, u)
    return model


def fit_and_run(training, test, past, seed):
    """The RMS error on the test, whose first state comes from `past` rows, and the CPU seconds."""
    means, stds = np.mean(training, axis=1), np.std(training, axis=1)

    def scaled(record):
        return np.hsplit((np.transpose(record) - means) / stds, 2)

    started = time.process_time()
    model, (u, y) = trained(*scaled(training), seed), scaled(test)
    seconds = time.process_time() - started
    ran = model.predict(model.learn_x0(u[:past], y[:past]), u)[0]
    return float(np.sqrt(np.mean((ran - y)[past:] ** 2)) * stds[1]), seconds


if __name__ == "__main__":
    serve(f"jax-sysid {version('jax-sysid')}", fit_and_run)
