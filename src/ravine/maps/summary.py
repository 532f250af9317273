"""A map in words, and as plain data."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ravine.maps.profiles import Profile
from ravine.maps.stats import Labels
from ravine.text import count
from ravine.training.loop import STOPS

if TYPE_CHECKING:
    from ravine.maps.model import MapModel

_SHOWN = 30  # profiles; `facts` has them all


def describe(model: "MapModel") -> list[str]:
    census, history = model.census, model.history
    lines = [
        f"{_title(model)}, trained on {count(census.rows, 'row')} and "
        f"{count(len(model.columns), 'column')}.",
        f"Stopped after {count(len(history), 'epoch')}: {STOPS.get(history.stop, history.stop)}.",
        f"Distance from a row to its unit, {_measure(model)}: mean {census.quantization_error:.3g} "
        f"(the quantisation error), RMS {census.rms_error:.3g}, worst {census.worst_error:.3g}.",
    ]
    if census.topographic_error is not None:
        lines.append(
            f"Topographic error: {census.topographic_error:.1%} of rows have two nearest units "
            "that are not neighbours."
        )
    lines.append(
        f"Rows further than {model.fence:.3g} from their unit are flagged: "
        f"{count(census.far, 'training row')}."
    )
    if census.unassigned:
        lines.append(f"No unit for {count(census.unassigned, 'row')} with nothing to measure.")
    if model.labels:
        lines.append(_separation(model.labels, model.n_segments))
    return lines + _segments(model)


def facts(model: "MapModel") -> dict[str, Any]:
    census, labels = model.census, model.labels
    separation = ("by_unit", "by_segment", "baseline", "rand_index")
    return {
        "kind": "map",
        "rows": census.rows,
        "columns": [column.name for column in model.columns],
        "grid": asdict(model.grid) if model.grid else None,
        "units": len(model.codebook),
        "metric": model.settings.metric,
        "epochs": len(model.history),
        "stop": model.history.stop,
        "quantization_error": census.quantization_error,
        "topographic_error": census.topographic_error,
        "rms_error": census.rms_error,
        "worst_error": census.worst_error,
        "fence": model.fence,
        "far_rows": census.far,
        "unassigned_rows": census.unassigned,
        "segments": model.n_segments,
        "profiles": [asdict(profile) for profile in model.profiles],
        "label": labels
        and {"column": labels.column.name} | {name: getattr(labels, name) for name in separation},
        "notices": list(model.notices),
    }


def _title(model: "MapModel") -> str:
    if not (grid := model.grid):
        return f"A Kohonen layer of {count(len(model.codebook), 'unit')}"
    wrapped = "wrapped " if grid.wrapped else ""
    return f"A self-organising map on a {wrapped}{grid.topology} {grid.rows}x{grid.columns} grid"


def _measure(model: "MapModel") -> str:
    if model.space.cosine:
        return "both at length 1"
    return "in standard deviations" if model.settings.scale else "in the columns' own units"


def _separation(labels: Labels, segments: int) -> str:
    start = f"{labels.column.name} was kept out of training. The other rows of a row's unit"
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


def _segments(model: "MapModel") -> list[str]:
    asked, found = model.settings.segments, model.n_segments
    if found == 1:
        if asked != "auto":
            return []
        return [
            "Found no clear clusters, so every row is in the one segment. "
            "Give a number of segments to divide the map anyway."
        ]
    how = ", one for each unit" if asked is None else ", chosen from the data" * (asked == "auto")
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
