"""What a dynamic fit found, with its error by horizon, as facts and in words."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ravine.arrays import Array, Floats, Ints
from ravine.dynamics.channels import Channels
from ravine.dynamics.lags import Lags
from ravine.model import Measures
from ravine.model.intervals import ErrorQuantiles, normal_reach
from ravine.model.wording import aligned, figure
from ravine.text import count, listing, shortened
from ravine.training.loop import STOPS

_COVERAGES = np.append(np.arange(1, 100) / 100, [0.995, 0.999])
# Powers of the horizon: a growth that chance could give, and that of twice integrated noise.
_LEVEL, _STEEPEST = 0.25, 1.5


@dataclass(frozen=True, eq=False)
class Horizons:
    """RMS errors on held-out rows by bands of steps ahead, as bands x outputs in their units."""

    ends: Ints  # the last step of each band
    model: Floats
    linear: Floats
    repeating: Floats  # of the last measured value, or of the last season
    widths: Floats  # `model`, with its dips filled in, unless they halve it and so are no chance
    growth: Floats  # for each output, the power of the horizon by which that goes on rising
    quantiles: tuple[ErrorQuantiles, ...]  # for each output, of the errors over their widths
    by_group: dict[str, list[float]] = field(default_factory=dict)  # over all the steps

    @classmethod
    def of(cls, errors: list[Floats], groups: Array, expected: Any, adds_up: bool) -> Self:
        """Summarise three sets of runs x steps x outputs. Smoothers say what they `expected`."""
        steps = int(np.flatnonzero(np.isfinite(errors[0]).sum(axis=0).min(axis=1))[-1]) + 1
        ends = np.union1d(2 ** np.arange(int(np.log2(steps / 1.5) + 1)), steps)
        bands = np.searchsorted(ends, np.arange(steps) + 1)
        own, linear, repeating = (np.nan_to_num(_rms_by(e[:, :steps], bands)) for e in errors)
        highest = np.maximum.accumulate(own)
        widths = np.where((own > 0) & (own < highest / 2), own, highest) + 1e-300
        middles, earlier = _middles(ends), max(len(ends) - 3, 0)
        rise = np.log(widths[-1] / widths[earlier]) / np.log(middles[-1] / middles[earlier] + 1e-9)
        # Summed noise grows as the root of the horizon, and a bias in step with it.
        least = 1 - widths[0] / widths[-1] / 2 if adds_up else 0
        growth = np.where(rise < _LEVEL, 0, rise).clip(least, _STEEPEST)
        rms = _rms_by(errors[0], groups[:, None]).dropna() + 1e-300
        found = cls(ends, own, linear, repeating, widths, growth, (), rms.T.to_dict("list"))
        shares = np.array([found.shares.get(each, found.shares[None]) for each in groups])[:, None]
        usual = found.at(np.arange(steps) + 1) * shares if expected is None else expected[:, :steps]
        sizes = (row[~np.isnan(row)] for row in (abs(errors[0][:, :steps]) / (usual + 1e-300)).T)
        return replace(found, quantiles=tuple(_quantiles(s, expected is not None) for s in sizes))

    def at(self, ahead: Ints) -> Floats:
        """Return the RMS error (rows x outputs) to expect so many steps after a measured row."""
        middles = _middles(self.ends)
        measured = np.transpose([np.interp(ahead, middles, own) for own in self.widths.T])
        beyond = np.maximum(ahead[:, None] / middles[-1], 1) ** self.growth
        return np.where(ahead[:, None] > 0, measured * beyond, 0.0)

    @cached_property
    def shares(self) -> dict[str | None, Floats]:
        """Each group's errors as shares of the usual ones. None stands for a new group."""
        every = np.array(list(self.by_group.values()) or [[1.0]])
        every /= np.hypot.reduce(every) / np.sqrt(len(every))
        return {None: every.max(axis=0), **dict(zip(self.by_group, every, strict=False))}


def _middles(ends: Ints) -> Floats:
    return np.asarray((np.append(0, ends[:-1]) + 1 + ends) / 2)


def _rms_by(errors: Floats, labels: Array) -> pd.DataFrame:
    """Return the RMS of runs x steps x outputs for each label, of which a run or a step has one."""
    squares = pd.DataFrame(np.concatenate(errors**2))
    return squares.groupby(np.broadcast_to(labels, errors.shape[:2]).ravel()).mean() ** 0.5


def _quantiles(sizes: Floats, is_standard: bool) -> ErrorQuantiles:
    """Return the errors' quantiles. Those of standard ones are 1 to 3 times the normal ones."""
    coverages = _COVERAGES[is_standard | (len(sizes) >= _COVERAGES * (len(sizes) + 1))]
    upper = np.quantile(sizes, coverages, method="higher")
    if is_standard:
        upper = upper.clip(*np.outer([1, 3], list(map(normal_reach, coverages))))
    return ErrorQuantiles(-upper, upper, coverages)


@dataclass(frozen=True)
class Tried:
    """The error of one design in the search."""

    lags: Lags
    hidden: int
    error: float  # RMS, on the stretches that chose among them; several outputs are standardised


@dataclass(frozen=True, eq=False)
class DynamicSummary:
    """A dynamic fit's held-out errors, and the designs that it tried."""

    rows: int
    records: int
    horizon: int  # the most steps in a held-out run
    # Of free runs on held-out rows:
    validation: Measures
    linear: Measures
    repeating: Measures  # the last measured value, or the last season
    horizons: Horizons
    tried: tuple[Tried, ...]
    stop: str  # a key of `STOPS` if the fit was cut short, or ""

    def rivals(self, lags: Lags) -> dict[str, tuple[Measures, Floats]]:
        """Return by name the errors of the model and of simpler ones, in all and by horizon."""
        found = {"This model": (self.validation, self.horizons.model)}
        if not lags.smoothing:
            found["A linear model"] = self.linear, self.horizons.linear
        last = "season" if lags.season else "value"
        return found | {f"Repeating the last {last}": (self.repeating, self.horizons.repeating)}

    def facts(self, names: tuple[str, ...]) -> dict[str, Any]:
        kinds = {key: getattr(self.horizons, key) for key in ("model", "linear", "repeating")}
        return {
            "rows": self.rows,
            "records": self.records,
            "horizon": self.horizon,
            "validation_error": self.validation.error,
            "validation": self.validation.facts(names),
            "by_group": {name: rms for name, rms in self.horizons.by_group.items() if name},
            "linear_error": self.linear.error,
            "repeating_error": self.repeating.error,
            "by_horizon": [
                {"steps": end} | {key: errors[band].tolist() for key, errors in kinds.items()}
                for band, end in enumerate(self.horizons.ends.tolist())
            ],
            "candidates": list(map(asdict, self.tried)),
            "stop": self.stop or None,
        }


def design(lags: Lags, layout: Channels) -> str:
    """Say what a model sees, as in "the last 2 values of 'level'; 3 values of 'flow'"."""
    targets = listing([target.name for target in layout.targets])
    parts = {
        f"the level and slope of {targets}": lags.smoothing,
        f"the last {count(lags.outputs, 'value')} of {targets}": lags.outputs and not lags.states,
        f"{count(lags.states, 'hidden state')} behind {targets}": lags.states,
        "only as changes, so that it can follow a drift": lags.integrating,
        f"a season of {lags.season:,} rows": lags.season,
    }
    seen = [words for words, applies in parts.items() if applies]
    places = [place for place, _ in layout.sources[len(layout.targets) :]]
    for delay in sorted({*lags.delays}):
        own = {place for place, each in zip(places, lags.delays, strict=True) if each == delay}
        late = f", after a dead time of {count(delay, 'row')}" if delay else ""
        named = listing([layout.columns[place].name for place in sorted(own)])
        seen.append(f"{count(lags.inputs, 'value')} of {named}{late}")
    return "; ".join(seen)


def tried_table(summary: DynamicSummary, layout: Channels) -> list[list[str]]:
    rows = [["Lags tried", "tanh units", "RMS error"]]
    for each in sorted(summary.tried, key=lambda each: each.error):
        sees = shortened(design(each.lags, layout), 400)
        rows.append([sees, str(each.hidden or "none"), figure(each.error)])
    return rows


def describe(summary: DynamicSummary, layout: Channels, lags: Lags, size: str) -> list[str]:
    names = tuple(target.name for target in layout.targets)
    errors: dict[str, Any] = {label: own.rms for label, (own, _) in summary.rivals(lags).items()}
    if len(groups := list(summary.horizons.by_group.values())) > 1:
        errors |= {"Its best group": np.min(groups, 0), "Its worst group": np.max(groups, 0)}
    if summary.horizons.growth.any() and lags.delays:
        longer = 10 * summary.horizon
        errors[f"To expect after {longer:,} steps"] = summary.horizons.at(np.array([longer]))[0]
    cells = [[label, *(f"{rms or 0:.4g}" for rms in each)] for label, each in errors.items()]
    lines = [
        f"A dynamic model of {listing(names)}, from {count(summary.rows, 'row')} in "
        f"{count(summary.records, 'record')}: {size}.",
        f"It sees {design(lags, layout)}.",
        f"A run starts from {count(lags.past, 'measured row')}. The errors are of runs of up to "
        f"{count(summary.horizon, 'step')}, on {count(summary.validation.rows, 'held-out row')}.",
        "",
        *aligned([["RMS error, running free", *names], *cells]),
    ]
    if summary.stop:
        lines.append(f"The fit was cut short, as {STOPS[summary.stop]}.")
    return lines
