"""A network's linear behaviour about steady inputs."""

from typing import Any

import numpy as np
import scipy  # its parts load on first use

from ravine.arrays import Floats
from ravine.dynamics.model import DynamicModel
from ravine.dynamics.narx import Narx
from ravine.encoding.columns import SECONDS_A_DAY
from ravine.errors import InputError, setting
from ravine.primitives import jacobian

_SETTLING = 5000  # rows in which the outputs come to rest
CYCLES = np.geomspace(1e-4, 0.5, 200)  # in a row: the frequencies of a response


def linearize(model: DynamicModel, rest: Floats) -> Any:
    """Return a `StateSpace` for small changes about those channels: the most typical member's."""
    if not (model.members and model.columns):
        raise InputError("This takes a network with inputs. Give " + setting("states") + ".")
    order, scale, outputs = model.layout.order, model.layout.scale, len(model.targets)
    to, of = scale[:outputs, None], scale[outputs:]
    step = order.step * (SECONDS_A_DAY if order.is_dated and not order.slots else 1) if order else 1
    channels = np.tile(rest, (1, model.reach + _SETTLING, 1))
    channels[:, model.reach :, :outputs] = np.nan
    systems = []
    for member in model.members:
        a, b, c, d = _matrices(member, member.run(channels)[0])
        systems.append(scipy.signal.StateSpace(a, b / of, c * to, d * to / of, dt=step))
    responses = np.array([response(each) * of / to for each in systems])
    return systems[abs(responses[:, None] - responses).sum(axis=(1, 2, 3, 4)).argmin()]


def response(system: Any) -> Any:
    """Return the complex gains, as `CYCLES` x outputs x inputs."""
    moves, ones = scipy.sparse.csc_array(system.A), scipy.sparse.eye(len(system.A)).tocsc()
    factors = (scipy.sparse.linalg.splu(ones * z - moves) for z in np.exp(2j * np.pi * CYCLES))
    return np.array([system.C @ each.solve(system.B + 0j) + system.D for each in factors])


def _matrices(network: Narx, run: Floats) -> list[Floats]:
    """Return A, B, C and D at the end of a run. The states are the channels' earlier values."""
    lags, channels, seen = network.lags, network.channels, network.seen
    slopes = jacobian(network.steps[:-1], run[-1 - lags, channels][None])[0]  # but for the clip
    if network.states:  # a free run's outputs are their mirrors
        channels = np.where(channels < seen, channels + seen, channels)
    longest = {each: lags[channels == each].max() for each in channels}
    states = [(lag + 1, each) for each in longest for lag in range(longest[each])]
    known = states + [(0, each) for each in range(network.outputs, run.shape[1])]
    rows = dict(zip(known, np.eye(len(known)), strict=True))  # each value, as a sum of those
    outputs = slopes @ [rows[tap] for tap in zip(lags, channels, strict=True)]
    rows |= {(0, each): row for each, row in enumerate(outputs)}
    later = np.reshape([rows[lag - 1, each] for lag, each in states], (-1, len(known)))
    return [*np.hsplit(later, [len(states)]), *np.hsplit(outputs[:seen], [len(states)])]
