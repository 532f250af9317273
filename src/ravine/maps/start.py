"""Where units begin, and how large a grid the data call for. Each works on a sample of rows."""

import math
from dataclasses import dataclass

import numpy as np

from ravine.arrays import Floats
from ravine.halt import Halt
from ravine.maps.grid import Grid, Topology

_MOST_UNITS = 2_500


@dataclass(frozen=True)
class PrincipalPlane:
    """The first two principal components."""

    centre: Floats
    axes: Floats  # 2 x features; each is one standard deviation long

    def spread(self, grid: Grid) -> Floats:
        """A flat codebook with the data's variance, and its long side on the first component."""
        positions = grid.positions - grid.positions.mean(axis=0)
        if np.ptp(positions[:, 0]) < np.ptp(positions[:, 1]):
            positions = positions[:, ::-1]
        deviations = positions.std(axis=0)
        return np.asarray(self.centre + positions / np.where(deviations, deviations, 1) @ self.axes)


def without_gaps(sample: Floats) -> Floats:
    """The sample with each gap at its feature's mean, since a unit cannot have one."""
    gaps = np.isnan(sample)
    if not gaps.any():
        return sample
    return np.where(gaps, np.nansum(sample, axis=0) / np.maximum((~gaps).sum(axis=0), 1), sample)


def principal_plane(sample: Floats) -> PrincipalPlane:
    centre = sample.mean(axis=0)
    if len(centre) <= 512:
        deviations = sample - centre
        variances, vectors = np.linalg.eigh(deviations.T @ deviations / len(sample))
        found = (vectors * np.sqrt(variances.clip(0))).T[::-1][:2]
    else:  # the rows x rows form is then the smaller
        deviations = sample[:: -(-len(sample) // 512)] - centre
        vectors = np.linalg.eigh(deviations @ deviations.T)[1]
        found = vectors.T[::-1][:2] @ deviations / math.sqrt(len(deviations))
    axes = np.zeros((2, len(centre)))
    for axis, vector in zip(axes, found, strict=False):
        axis[:] = vector * np.sign(vector[np.abs(vector).argmax()])  # LAPACK's sign is arbitrary
    return PrincipalPlane(centre, axes)


def choose_grid(
    rows: int, plane: PrincipalPlane, topology: Topology, wrapped: bool, most: int
) -> Grid:
    """About 5√rows units, wider than tall by the ratio of the first two components, up to 2."""
    units = min(5 * math.sqrt(rows), rows, _MOST_UNITS, most)
    first, second = np.linalg.norm(plane.axes, axis=1)
    aspect = first / second if first < 2 * second else 2
    height = max(1, round(math.sqrt(units / aspect)))
    height += wrapped and height % 2
    return Grid(height, max(height, int(units / height)), topology, wrapped)


def far_apart(sample: Floats, units: int, random: np.random.Generator, halt: Halt) -> Floats:
    """Rows chosen by greedy k-means++ (Arthur and Vassilvitskii, 2007). They may repeat."""
    centred = sample - sample.mean(axis=0)
    norms = np.square(centred).sum(axis=1)
    chosen = random.integers(len(sample), size=units)
    squares = np.square(centred - centred[chosen[0]]).sum(axis=1)
    for unit in range(1, units):
        if halt or not squares.any():
            break
        tried = random.choice(len(sample), 2 + int(math.log(units)), p=squares / squares.sum())
        left = (norms[tried, None] + norms - 2 * centred[tried] @ centred.T).clip(0, squares)
        best = left.sum(axis=1).argmin()
        chosen[unit], squares = tried[best], left[best]
    return np.asarray(sample[chosen])
