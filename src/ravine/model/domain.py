"""Where the training rows lay, and so whether a new row is one that the model can speak for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ravine.arrays import Bools, Floats
from ravine.encoding import Encoder
from ravine.encoding.columns import Column, outlier_mask
from ravine.errors import check_parts
from ravine.model.region import Region
from ravine.prediction import Chains, by_block
from ravine.primitives import Dense, Nearest, Step

ALARM_RATE = 0.01  # the share of sound rows that are flagged, unless the user sets it

Hole = tuple[int, float, float]  # a column's place, and the ends of a stretch of it with no row


@dataclass(frozen=True, eq=False)
class Cloud:
    """Some centres among the rows, on their whitened principal axes, and a radius.

    A row's distance from the nearest centre joins Hotelling's T² along the axes and the residual Q
    off them. One faulty feature shows more sharply in its misfit: how far it lies from what that
    centre and the other features suggest (Alcala and Qin, 2009). The largest of these counts.
    """

    encoder: Encoder
    whitening: Floats  # features x axes; the axes are orthogonal
    centres: Floats  # centres x axes
    radius: float
    usual: float = 0.5  # the share of the radius within which three rows in four lie
    # Before format 3 there was an axis for every feature, and no misfit counted.
    off_axes: float = 0.0  # one over the rows' variance in any direction off the axes
    middle: Floats | None = None  # for each feature, what the mean row has off the axes
    misfit_scales: Floats | None = None  # for each feature

    def __post_init__(self) -> None:
        shapes = {each.shape for each in (self.middle, self.misfit_scales) if each is not None}
        size = len(self.encoder)
        has_axes = self.whitening.shape == (size, *self.centres.shape[1:])
        check_parts("the rows' shape", has_axes, shapes <= {(size,)})

    def distances(self, values: Floats) -> Floats:
        """Return how far each row is from the rows. With a gap it may lie anywhere, and gets 0."""

        def of_block(block: Floats) -> Floats:
            distances, misfits = self.measure(block)
            if self.misfit_scales is None:
                return distances
            return np.asarray(np.maximum(distances, (misfits * self.misfit_scales).max(axis=1)))

        return by_block(of_block, values, 4 * len(self.encoder), threads=1)

    def blame(self, values: Floats) -> Floats:
        """Return rows x features: how much nearer a row could lie if that one feature were mended.

        Every centre is tried, since a fault may have taken the row nearer to a wrong one.
        """
        least, mended = np.full((len(values), 1), np.inf), np.full(len(self.encoder), np.inf)
        for centre in range(len(self.centres)):
            distances, misfits = self.measure(values, centre)
            least = np.minimum(least, distances[:, None] ** 2)
            mended = np.minimum(mended, distances[:, None] ** 2 - misfits**2)
        return np.asarray(np.sqrt(least - mended))

    def measure(self, values: Floats, centre: int | None = None) -> tuple[Floats, Floats]:
        """Return the rows' distances from a centre, by default the nearest, and their misfits."""
        encode, whiten, find, weigh = self._chains
        features = encode.total(values)
        points = whiten.total(features)
        nearest = find.total(points)[:, 1].astype(int) if centre is None else centre
        along, away = points - self.centres[nearest], features - self.positions[nearest]
        squares = (self.axis_weights * along**2).sum(axis=1) + self.off_axes * (away**2).sum(axis=1)
        misfits = np.abs(weigh.total(along) + self.off_axes * away) / self.misfit_units
        is_whole = ~np.asarray(np.isnan(values[:, self.columns]).any(axis=1))
        return np.sqrt(squares.clip(0)) * is_whole, misfits * is_whole[:, None]

    def features_at(self, points: Floats) -> Floats:
        """Return the features of points on the axes."""
        middle = 0 if self.middle is None else self.middle
        return np.asarray(points * self._variances @ self.whitening.T + middle)

    @cached_property
    def columns(self) -> list[int]:
        """The places of the columns that have a part in it."""
        return sorted(set(self.encoder.column.tolist()))

    @cached_property
    def positions(self) -> Floats:
        return self.features_at(self.centres)

    @cached_property
    def axis_weights(self) -> Floats:
        """What each axis counts for, given that the weight `off_axes` goes to every direction."""
        return 1 - self.off_axes * self._variances

    @cached_property
    def misfit_units(self) -> Floats:
        """The standard deviation of each feature's misfit, were the rows normal."""
        return np.asarray(np.sqrt(self.whitening**2 @ self.axis_weights + self.off_axes))

    @cached_property
    def layers(self) -> tuple[Dense, Dense]:
        """The step from features to the axes, and that from a move along them to the misfits."""
        features, axes = self.whitening.shape
        back = Dense(self.whitening * self.axis_weights, np.zeros(features))
        return Dense(self.whitening.T, np.zeros(axes)), back

    @cached_property
    def _variances(self) -> Floats:
        return np.asarray(1 / (self.whitening**2).sum(axis=0))

    @cached_property
    def _chains(self) -> list[Chains]:
        whiten, back = self.layers
        steps: list[Step] = [*self.encoder.steps, whiten, Nearest(self.centres), back]
        return [Chains([[step]]) for step in steps]


@dataclass(frozen=True, eq=False)
class Domain:
    """Each column's range in training, and the rows' shape. An unseen category is below `low`."""

    low: Floats
    high: Floats
    gappy: Bools  # for each column, whether training met a gap in it
    cloud: Cloud | None
    # None in a file of format 1, whose intervals therefore stay as they were.
    holes: tuple[Hole, ...] | None = None
    extremes: Floats | None = None  # 2 x columns: the rows' own, which `low` and `high` lie beyond
    whole: tuple[int, ...] = ()  # the places of the columns that held only whole numbers
    two_valued: tuple[int, ...] = ()  # and of those that held nothing between their extremes
    alarm_rate: float = ALARM_RATE  # that the ranges and the radius were set for
    region: Region | None = None  # None in files before format 3

    def __post_init__(self) -> None:
        check_parts(
            "the training domain",
            self.low.shape == self.high.shape == self.gappy.shape and self.gappy.dtype == bool,
            all(0 <= place < len(self.low) for place, _, _ in self.holes or ()),
            self.extremes is None or self.extremes.shape == (2, len(self.low)),
        )

    def fits(self, columns: Sequence[Column]) -> bool:
        sizes = {len(self.low), len(self.cloud.encoder.fill) if self.cloud else len(columns)}
        return sizes == {len(columns)}

    def spanning(
        self, columns: Sequence[Column], low: Floats, high: Floats, gappy: Bools
    ) -> "Domain":
        """Return the domain with ranges that take in those ends too, and those columns' gaps."""
        is_category = [column.kind == "category" for column in columns]  # what is unseen stays so
        low = np.fmin(self.low, np.where(is_category, 0, low))
        return replace(self, low=low, high=np.fmax(self.high, high), gappy=self.gappy | gappy)

    def depths(self, values: Floats) -> Floats:
        """How far each value lies beyond its range, or into a hole in it: rows x columns."""
        depths = np.fmax(np.maximum(self.low - values, values - self.high), 0)
        for place, start, end in self.holes or ():
            inside = np.minimum(values[:, place] - start, end - values[:, place])
            depths[:, place] = np.fmax(depths[:, place], inside)
        return np.asarray(depths)

    def odd_cells(self, values: Floats) -> Bools:
        """Whether each cell is a value or a gap that training lacked: rows x columns."""
        return np.asarray((self.depths(values) > 0) | (np.isnan(values) & ~self.gappy))

    def outside(self, values: Floats) -> Bools:
        """Whether each row has an odd cell, or is far from the cloud."""
        flags = np.asarray(self.odd_cells(values).any(axis=1))
        return flags | (self.cloud.distances(values) > self.cloud.radius) if self.cloud else flags

    def blame(self, values: Floats) -> Floats:
        """Return rows x columns of blame: from 1 up for an odd cell, and below 1 for a misfit."""
        blame = np.zeros(values.shape)
        if self.cloud:
            sizes = by_block(self.cloud.blame, values, 4 * len(self.cloud.encoder), threads=1)
            np.maximum.at(blame.T, self.cloud.encoder.column, (sizes / (1 + sizes)).T)
        depths = self.depths(values) / np.where(self.high > self.low, self.high - self.low, 1)
        return np.where(self.odd_cells(values), 1 + depths, blame)


def culprits(columns: Sequence[Column], values: Floats, blame: Floats, flags: Bools) -> pd.Series:
    """Return the name of the column most to blame for each flagged row, and a gap for the rest.

    `values` and `blame` are those of the flagged rows. An outlier takes the blame before all else.
    """
    places = np.where(outlier_mask(columns, values), np.inf, blame).argmax(axis=1)
    names = np.full(len(flags), None, object)
    names[flags] = np.array([column.name for column in columns], object)[places]
    return pd.Series(names, name="outside_because")
