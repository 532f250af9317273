"""Targets as a network's ideal outputs, and its outputs in the user's units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.functions import softmax
from ravine.primitives import Elementwise, forward


@dataclass(frozen=True, eq=False)
class Decoder:
    """The layer that turns a network's outputs into targets. Each array has an entry for each.

    With t = centre + spread * output, a target is t. One that was learned on a log scale is
    gain * sinh(t), with t clipped to ±limit so that it cannot run away.
    """

    centre: Floats
    spread: Floats
    knee: Floats  # 0, or the size of target below which the scale is straight
    gain: Floats
    limit: Floats

    def __post_init__(self) -> None:
        parts = self.centre, self.spread, self.knee, self.gain, self.limit
        if not all(p.shape == (len(self.centre),) and np.isfinite(p).all() for p in parts):
            raise ValueError("the parts of a decoder do not fit together")

    @classmethod
    def straight(cls, centre: Floats, spread: Floats) -> "Decoder":
        return cls(centre, spread, *np.zeros((3, len(centre))))

    def ideal(self, truth: Floats) -> Floats:
        return np.asarray((_bend(truth, self.knee) - self.centre) / self.spread)

    @cached_property
    def steps(self) -> tuple[Elementwise, ...]:
        places, logs = np.arange(len(self.centre)), self.knee != 0
        linear = Elementwise("linear", places, gain=self.spread, shift=self.centre)
        if not logs.any():
            return (linear,)
        limit, gain = np.where(logs, self.limit, 1), np.where(logs, self.gain, 1)
        clip = Elementwise(np.where(logs, "clip", "linear"), places, scale=limit, gain=limit)
        return linear, clip, Elementwise(np.where(logs, "sinh", "linear"), places, gain=gain)

    def decode(self, outputs: Floats) -> Floats:
        return forward(self.steps, outputs)


def learn_decoder(
    truth: Floats, bend: bool = False, one_scale: bool = False, partial: bool = False
) -> Decoder:
    """`bend` straightens the skewed targets. With `one_scale`, all keep their relative sizes.

    `partial` says that more rows will follow, so a constant target may yet vary.
    """
    truth = np.where(np.isnan(truth).all(axis=0), 0, truth)  # a target that these rows lack
    knee = knees(truth) if bend else np.zeros(truth.shape[1])
    bent = _bend(truth, knee)
    centre = np.nanmean(bent, axis=0)
    reach = np.nanmax(np.abs(bent - centre), axis=0)
    varies = reach > 1e-14 * np.abs(centre)
    reach = np.where(varies, reach, 1)
    # A constant target gets a spread so small that the network cannot disturb it.
    floor = np.where(centre, np.abs(centre), 1) * (1 if partial else 1e-12)
    spread = np.where(varies, np.nanstd((bent - centre) / reach, axis=0) * reach, floor)
    if one_scale:
        spread = np.full_like(spread, spread.max())
    limit = np.where(knee, np.nanmax(np.abs(bent), axis=0) + 1, 0)
    return Decoder(centre, spread, knee, knee, limit)


def knees(truth: Floats) -> Floats:
    """For each target that is never negative and has a long upper tail, a small value of it."""
    found = np.zeros(truth.shape[1])
    for place, cells in enumerate(truth.T):
        cells = cells[~np.isnan(cells)]
        if len(cells) >= 20 and cells.min() >= 0 and (cells > 0).mean() > 0.5:
            scaled = (cells - cells.mean()) / cells.max()
            if (scaled**3).mean() > 1.5 * (scaled**2).mean() ** 1.5:
                # Zeros must not lie far below all the rest, as they would on a true logarithm.
                found[place] = np.quantile(cells[cells > 0], 0.1) / (10 if cells.all() else 1)
    return found


def _bend(truth: Floats, knee: Floats) -> Floats:
    if not knee.any():
        return truth
    return np.where(knee, np.arcsinh(truth / np.where(knee, knee, 1)), truth)


def one_hot(codes: Ints, classes: int) -> Floats:
    """Ideal outputs in float32. Two classes need only one: that of the second."""
    return np.asarray(codes.reshape(-1, 1) == np.arange(classes == 2, classes), np.float32)


def probabilities(logits: Floats) -> Floats:
    """rows x outputs -> rows x classes"""
    return softmax(np.hstack([np.zeros_like(logits), logits]) if logits.shape[1] == 1 else logits)
