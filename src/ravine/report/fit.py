"""The report of a regressor or a classifier."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ravine import plot
from ravine.data.split import is_truth_table
from ravine.evaluation.assessment import Assessment
from ravine.model import Model
from ravine.model.intervals import COVERAGE
from ravine.model.wording import directions_line, stop_line
from ravine.plot import classes, diagram, inputs, regression, style
from ravine.report import decisions, tables
from ravine.report.page import Origin, Page, Part, Picture, Section, short
from ravine.report.pictures import picture
from ravine.report.verdict import verdict
from ravine.text import count, curve_positions, listed

_MOST_TARGETS = 4
_LEADS = {
    "held-out": "Each row here was predicted by networks that did not train on it.",
    "training": "These are training rows, whose answers the model had seen.",
    "given": "These are the finished model's predictions for the rows given.",
}


def fit_page(assessment: Assessment, origin: Origin) -> Page:
    """Return the page without its running model, which `profiler.with_model` adds."""
    model = assessment.model
    names = [short(target.name) for target in model.targets]
    task = f"Classification into {len(model.classes):,} classes" if model.classes else "Regression"
    source = f", fitted on {count(model.summary.rows, 'row')}" if model.summary else ""
    is_given = assessment.source == "given"
    scored = f"{count(len(assessment.rows), 'row')} scored · " if is_given else ""
    left_out = [str(notice) for notice in model.notices if notice.is_omission]
    reading_notes = [*origin.reading, *left_out]
    sections = [
        _errors(assessment),
        *_moves(assessment),
        _inputs(assessment, origin.rows),
        *_worst(assessment, origin.rows),
        _networks(model),
        Section("How the table was read", "", [tables.columns(assessment)], reading_notes),
    ]
    return Page(
        f"Predicting {listed(names, most=3 if len(names) == 3 else 2)}",
        f"{scored}{task} from {count(len(model.columns), 'input')}{source}",
        verdict(assessment),
        sections,
        origin,
    )


def _errors(assessment: Assessment) -> Section:
    model, lead = assessment.model, _LEADS[assessment.source]
    parts: list[Part] = []
    if is_truth_table(assessment.examples):  # a curve through its few rows would say nothing
        parts += [_surface(assessment, rows=True)] if len(model.columns) == 2 else []
        parts += [_confusion(assessment)] if model.classes else []
        parts.append(tables.errors(assessment))
    elif model.classes:
        parts += _class_pictures(assessment)
        parts += decisions.gains(assessment) if model.decision else ()
        parts += [tables.errors(assessment), tables.by_class(assessment)]
    else:
        for name in _drawn_targets(assessment):
            parts += _target_pictures(assessment, name)
        parts.append(tables.errors(assessment))
        if len(model.targets) > _MOST_TARGETS:
            lead += f" The plots of single targets show {len(_drawn_targets(assessment))} of them."
    return Section("How close it gets", lead, parts)


def _drawn_targets(assessment: Assessment) -> list[str]:
    known = ~np.isnan(assessment.truth).all(axis=0)
    places = np.flatnonzero(known)
    if curve_positions(assessment.model.names):  # its ends are often fixed, and tell little
        places = places[[len(places) // 3, 2 * len(places) // 3]]
    return [assessment.model.names[place] for place in places[:_MOST_TARGETS]]


def _target_pictures(assessment: Assessment, name: str) -> list[Picture]:
    which = f": {short(name)}" if len(assessment.model.targets) > 1 else ""
    crowded = len(assessment.rows) > regression.MOST_POINTS
    marks = "Darker cells hold more rows" if crowded else "Each point is a row"
    banded = assessment.interval(np.arange(1), COVERAGE) is not None
    band = " The band is the interval's usual width; each row has its own."
    return [
        picture(
            f"Predicted against true{which}",
            f"{marks}. The nearer the line, the better.{band * banded}",
            partial(plot.predictions, assessment, target=name, coverage=COVERAGE),
            pixels=True,
        ),
        picture(
            f"Residuals{which}",
            "An even cloud round zero is good. A bend means a pattern was missed, and a funnel "
            "that some predictions are less sure than others.",
            partial(plot.residuals, assessment, target=name),
            pixels=True,
        ),
    ]


def _confusion(assessment: Assessment) -> Picture:
    number = len(assessment.model.classes)
    some = f" These are the {classes.MOST_CLASSES} classes with the most mistakes."
    return picture(
        "Confusion matrix",
        "Rows on the diagonal are right. The shade is a cell's share of its true class."
        + (some if number > classes.MOST_CLASSES else ""),
        partial(plot.confusion, assessment),
        *(("wide", 5.2) if number > 10 else ()),
    )


def _surface(assessment: Assessment, rows: bool) -> Picture:
    title = "Decision boundary" if assessment.model.classes else "Two inputs at once"
    caption = "The shades are the model's. Dots are rows, coloured by the truth." if rows else ""
    draw = partial(plot.surface, assessment, rows=rows)
    return replace(picture(title, caption, draw), still=True)


def _class_pictures(assessment: Assessment) -> list[Part]:
    number = len(assessment.model.classes)
    hardest = f" The {classes.NAMED_CURVES} hardest classes are named."
    pictures: list[Part] = [
        replace(_confusion(assessment), still=number == 2),
        picture(
            "ROC curve",
            "What a lower threshold finds, and at what cost. An area of 1 is perfect, and 0.5 is "
            "chance." + (hardest if number > classes.NAMED_CURVES else ""),
            partial(plot.roc, assessment),
        ),
        picture(
            "Calibration",
            "Where the bars cross the line, a stated probability can be taken at its word. Below "
            "the line, it is too high.",
            partial(plot.calibration, assessment),
        ),
    ]
    if assessment.model.decision:
        caption = "A lower threshold finds more of the class, and is right for fewer of its picks."
        draw = partial(plot.precision_recall, assessment)
        pictures.insert(2, picture("Precision against recall", caption, draw))
        pictures.insert(0, decisions.cut_panel(assessment, assessment.model.decision))
    return pictures


def _worst(assessment: Assessment, rows: bool) -> list[Section]:
    if is_truth_table(assessment.examples) and not assessment.measures.error:
        return []
    lead = "Check these first: a large miss is often a mistake in the table."
    return [Section("The worst rows", lead, [tables.worst_rows(assessment, rows)])]


def _moves(assessment: Assessment) -> list[Section]:
    if assessment.source != "given" or not assessment.model.histograms:
        return []
    if not assessment.moves:
        return [Section("Since training", "No input's distribution has clearly moved.")]
    lead = "These inputs have clearly moved, so the error that the fit stated may no longer hold."
    return [Section("Since training", lead, [tables.moves(assessment)])]


def _inputs(assessment: Assessment, rows: bool) -> Section:
    model, parts, bars = assessment.model, [], min(len(assessment.importance), inputs.MOST_BARS)
    lead = "Importance is the rise in error when one input is shuffled. " if bars else ""
    if bars:
        lead += "A whisker spans two standard errors either way. "
        caption = tables.first_of(bars, len(model.columns), "inputs")
        lines = partial(inputs.lines_of_names, assessment.importance)
        size, height = "tall" if bars * lines(inputs.NARROW_NAMES) > 10 else "small", None
        if lines(inputs.NARROW_NAMES) > 2:
            size, height = "wide", 0.8 + bars * (0.1 + 0.12 * lines(inputs.WIDE_NAMES))
        bar_chart = partial(plot.importance, assessment)
        parts.append(picture("Importance", caption, bar_chart, size, height))
    if is_truth_table(assessment.examples):  # its inputs take no values in between
        return Section("What drives it", lead.strip(), parts)
    targets = [] if model.classes else _drawn_targets(assessment)
    most = 2 if len(targets) > 2 else 4 if len(targets) == 2 else 7 if bars > 10 else 5
    places = assessment.leading_columns(most)
    places = [p for p in places if not np.isnan(assessment.examples.values[:, p]).all()]
    curves = [assessment.response(model.columns[place].name) for place in places]
    few = len(assessment.examples) < 50  # so that a curve's points are the rows' own values
    for names in [[name] for name in targets] or [inputs.outputs_to_draw(model, curves)]:
        own = [curve[names] for curve in curves]
        for curve in own:
            title = f"Response to {short(curve.index.name)}"
            draw = partial(_response, model, curve, own)
            parts.append(picture(title, "", draw, "small", pixels=few))
    if len(model.columns) > 1 and len(model.classes) <= classes.MOST_CLASSES:
        parts.append(_surface(assessment, rows))
    lead += (
        "A response moves one input, keeps the others as they are in the table, and shows the "
        "mean prediction. That is what the model does, which need not be cause and effect."
    )
    if bars > 1:
        lead += " An important input with a flat response acts only together with others."
    if len(model.classes) > inputs.MOST_CURVES:
        lead += f" The lines are the {inputs.MOST_CURVES} classes that move most."
    return Section("What drives it", f"{lead} {directions_line(model.schema)}".strip(), parts)


def _response(model: Model, curve: pd.DataFrame, peers: list[pd.DataFrame], ax: Axes) -> None:
    """On one scale with its peers, so that a weak input looks weak."""
    inputs.draw_response(style.axes(ax), model, curve)
    ends = [(0, end) for each in peers for end in (each.min(axis=None), each.max(axis=None))]
    low, high = min(end for _, end in ends), max(end for _, end in ends)
    if model.classes and high - low < 0.1:  # a flat line, however it is magnified
        ends = [(0, max(0, low - 0.05)), (0, min(1, high + 0.05))]
    ax.update_datalim(ends, updatex=False)
    ax.autoscale_view(scalex=False)


def _networks(model: Model) -> Section:
    members, summary = model.members, model.summary
    weights = count(sum(member.weight_count for member in members), "weight")
    several, leader = len(members) > 1, diagram.leader(model)
    lead = f"One network of {weights}."
    if several:
        lead = f"A committee of {len(members)} networks with {weights} in all."
    parts: list[Part] = []
    if summary:
        lead += f" {stop_line(summary, members)}"
    # Of a race that only linear or radial members won, the curve would be of a step or two.
    networks = [each for each in members if each.recipe and each.recipe.is_network]
    if summary and len(summary.history.epochs) and (networks or len(summary.candidates) < 2):
        caption = "Where the training error falls alone, the network is learning its rows by heart."
        caption = caption if np.isfinite(summary.history.validation).any() else "On all the rows."
        recipe = max(networks or members, key=lambda member: member.share).recipe
        if recipe and recipe.trainer.settings.get("dropout"):
            caption += " Its training error is with some units silenced (dropout)."
        if several:
            caption += " This is one of the committee's networks."
        parts.append(picture("Learning curve", caption, partial(plot.history, model)))
    if not leader.smooth:  # whose lines would show nothing
        caption = "A thicker line is a larger weight."
        if leader.basis:
            caption += " A grey one shows how much its column counts in the distance to a centre."
        elif len(leader.encoder) > len(set(leader.encoder.column)):
            caption += " A grey one stands for the several weights of one column."
        if max(len(model.columns), *leader.network.sizes[1:]) > diagram.MOST_NODES:
            caption += f" Only {diagram.MOST_NODES} units of a wide layer are drawn."
        title = "One of the networks" if several else "The network"
        parts.append(picture(title, caption, partial(plot.network, model)))
    if summary and len(summary.candidates) > 1:
        parts.append(tables.candidates(summary, bool(model.classes)))
    return Section("The model", lead, parts)
