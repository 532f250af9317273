"""How unsure a regressor is of its own prediction, apart from the noise in the target."""

from typing import TYPE_CHECKING

import numpy as np

from ravine.arrays import Floats
from ravine.errors import InputError
from ravine.model.domain import Domain
from ravine.model.summary import Summary

if TYPE_CHECKING:
    from ravine.model.model import Model

_LENGTH = 0.1  # of a column's range: so far from the rows, they say little more of its curve
_LEAST_CURVE = 0.1  # of the target's spread: even a straight line may bend where no row shows it


def standard_deviation(model: "Model", values: Floats, predicted: Floats) -> Floats:
    """rows x targets. Its parts add in squares.

    They are the members' disagreement, the doubt that any fit of so many rows leaves, and what the
    target could do unseen between the row and the training domain.
    """
    summary = model.summary
    if not (summary and model.domain):
        raise InputError("An imported network holds no record of how sure it is.")
    values, (shares, scores) = model.fenced(values), model.opinions(values)
    spread = np.array(summary.guess.rms, float)
    unit = np.where(spread > 0, spread, 1)  # in which no square vanishes
    apart = (scores - predicted[:, None]) / unit
    disagreement = np.einsum("m,rmt->rt", shares / shares.sum(), apart**2)
    noise = np.nan_to_num(np.array((summary.validation or summary.training).rms, float)) / unit
    sampling = noise**2 * min(1, (len(model.columns) + 1) / summary.rows)
    # Far from the rows, the true curve and the model's each go their own way: hence twice.
    unseen = 2 * _curved_share(summary) * _remoteness(model, model.domain, summary, values)[:, None]
    return np.asarray(unit * np.sqrt(disagreement + sampling + unseen * (spread > 0)))


def _remoteness(model: "Model", domain: Domain, summary: Summary, values: Floats) -> Floats:
    """For each row, 0 within the domain, rising to 1 far from it along the inputs that matter."""
    unit, error = summary.guess.error or 1, (summary.validation or summary.training).error
    rises = np.maximum(summary.importance or np.full(len(model.columns), unit), 0) / unit
    variances = rises * (rises + 2 * error / unit)  # that each input accounts for
    # A later time is as usual as a date gets, and has a wider interval of its own if it needs one.
    measured = np.array([column.kind == "number" for column in model.columns])
    measured[[place for each in model.widenings for place in each.places]] = False
    shares = measured * variances / (variances.sum() or 1)
    lengths = _LENGTH * np.maximum(domain.high - domain.low, 1e-300)
    along = np.tanh(np.minimum(domain.depths(values), 20 * lengths) / lengths) ** 2 @ shares
    if not domain.cloud or not domain.cloud.radius:
        return np.asarray(along)
    beyond = np.maximum(domain.cloud.distances(values) / domain.cloud.radius - 1, 0)
    return np.asarray(np.maximum(along, np.tanh(beyond / 2) ** 2 * shares.sum()))


def _curved_share(summary: Summary) -> float:
    """Of the target's variance, what the model explains and a linear one does not."""
    error, spread = (summary.validation or summary.training).error, summary.guess.error or 1
    linear = [each.error for each in summary.candidates if each.linear and each.error is not None]
    share = (min(linear, default=spread) / spread) ** 2 - (error / spread) ** 2
    return float(np.clip(share, _LEAST_CURVE**2, 1))
