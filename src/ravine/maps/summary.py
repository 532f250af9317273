"""A map in words, and as plain data."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ravine.arrays import Ints
from ravine.maps.labels import LabelStats
from ravine.maps.profiles import Profile
from ravine.maps.state import MapState
from ravine.notices import worded
from ravine.text import count
from ravine.training.loop import STOPS

_SHOWN = 30  # profiles; `facts` has them all


def describe(model: MapState) -> list[str]:
    """The summary that the command line prints."""
    mean, rms, worst, topographic = model.stats.errors
    lines = [
        f"{title(model)}, trained on {extent(model)}.",
        stopping(model),
        f"Distance from a training row to its unit, {measure(model)}: mean {mean:.3g} "
        f"(the quantisation error), RMS {rms:.3g}, worst {worst:.3g}.",
    ]
    if model.optimism:
        lines.append(f"For new rows, expect a mean distance of about {model.validation_error:.3g}.")
    if model.grid:
        lines.append(
            f"Topographic error: {topographic:.1%} of rows have two nearest units "
            "that are not neighbours."
        )
    far = "far from the map" if model.domain and model.domain.cloud else "flagged"
    lines.append(
        f"Rows further than {model.fence:.3g} from their unit are {far}: "
        f"{count(model.far, 'training row')}."
    )
    if model.labels:
        lines.append(separation(model.labels, model.segments, model.labels.column.name))
    return lines + _segments(model)


def facts(model: MapState) -> dict[str, Any]:
    """Return the summary as data for JSON."""
    return {
        "kind": "map",
        "rows": model.rows,
        "columns": [column.name for column in model.columns],
        "grid": asdict(model.grid) if model.grid else None,
        "units": len(model.codebook),
        "metric": model.settings.metric,
        "epochs": len(model.history),
        "stop": model.stop,
        **model.errors,
        "validation_error": model.validation_error,
        "fence": model.fence,
        "far_rows": model.far,
        "unassigned_rows": model.rows - model.stats.rows,
        "segments": model.n_segments,
        "profiles": [asdict(profile) for profile in model.profiles],
        "label": _label_facts(model.labels, model.segments) if model.labels else None,
        "notices": list(worded(model.notices)),
    }


def _label_facts(labels: LabelStats, segments: Ints) -> dict[str, Any]:
    figures = "by_unit", "by_segment", "baseline", "rand_index"
    found = {"column": labels.column.name} | {name: getattr(labels, name) for name in figures}
    if labels.rare is None:
        return found
    return found | {
        "rare_class": labels.column.levels[labels.rare],
        "overall_rate": labels.overall_rate,
        "segment_rates": [None if np.isnan(x) else x for x in labels.rates(segments).tolist()],
    }


def title(model: MapState) -> str:
    grid = model.grid
    if not grid:
        return f"A Kohonen layer of {count(len(model.codebook), 'unit')}"
    wrapped = "wrapped " if grid.wrapped else ""
    return f"A self-organising map on a {wrapped}{grid.topology} {grid.rows}x{grid.columns} grid"


def extent(model: MapState) -> str:
    return f"{count(model.rows, 'row')} and {count(len(model.columns), 'column')}"


def stopping(model: MapState) -> str:
    reason = STOPS.get(model.stop, model.stop)
    return f"Stopped after {count(len(model.history), 'epoch')}: {reason}."


def measure(model: MapState) -> str:
    """A phrase for the unit of the map's distances."""
    if model.space.cosine:
        return "both at length 1"
    return "in standard deviations" if model.settings.scale else "in the columns' own units"


def separation(labels: LabelStats, groups: Ints, name: str) -> str:
    """Sentences on how well the map separates its label. `groups` has each unit's segment."""
    segments = groups.max() + 1
    if labels.rare is not None:
        rates, rare = labels.rates(groups), labels.column.levels[labels.rare]
        text = f"{name} was kept out of training. It is {rare} in {labels.overall_rate:.1%} of rows"
        if segments > 1:
            text += f", and in {np.nanmin(rates):.1%} to {np.nanmax(rates):.1%} of a segment's"
        return f"{text}."
    start = f"{name} was kept out of training. The other rows of a row's unit"
    if not labels.column.levels:
        more = f", and those of its segment {labels.by_segment:.1%}" if segments > 1 else ""
        return f"{start} explain {labels.by_unit:.1%} of its variance{more}."
    text = (
        f"{start} give the right label for {labels.by_unit:.1%} of rows, against "
        f"{labels.baseline:.1%} for always giving the commonest."
    )
    if segments > 1 and labels.rand_index is not None:
        text += (
            f" Segments give {labels.by_segment:.1%} (adjusted Rand index {labels.rand_index:.2f})."
        )
    return text


def _segments(model: MapState) -> list[str]:
    asked, found = model.settings.n_segments, model.n_segments
    if found == 1:
        if asked != "auto":
            return []
        return [
            "Found no clear clusters, so every row is in the one segment. "
            "Give a number of segments to divide the map anyway."
        ]
    how = ""
    if asked is None:
        how = ", one for each unit"
    elif asked == "auto":
        how = ", chosen from the data"
    lines = ["", f"{found:,} segments{how}:"]
    for profile in model.profiles[:_SHOWN]:
        lines += _profile(profile)
    if found > _SHOWN:
        lines.append(f"... and {count(found - _SHOWN, 'more segment')}.")
    return lines


def _profile(profile: Profile) -> list[str]:
    label = f"; {profile.label}" if profile.label else ""
    traits = [trait.text for trait in profile.traits] or ["near the overall mean in every column"]
    return [
        f"Segment {profile.segment}: {count(profile.rows, 'row')} ({profile.share:.1%}){label}",
        *(f"  {trait}" for trait in traits if profile.rows),
    ]
