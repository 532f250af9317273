"""The section of a fit's report in which the model runs, and the data that it runs on."""

from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from ravine.arrays import Floats, Ints
from ravine.data import thinned
from ravine.data.split import is_truth_table
from ravine.encoding import Column
from ravine.evaluation.assessment import Assessment
from ravine.export.as_script import Tree, model_tree, packed
from ravine.model import Model
from ravine.model.intervals import COVERAGE
from ravine.plot.style import COLOURS, decimals
from ravine.primitives import Dense
from ravine.report import decisions, tables
from ravine.report.live import live, room
from ravine.report.page import Page, Panel, Section
from ravine.report.verdict import measures
from ravine.text import count, curve_positions, natural_order

TITLE = "Try the model"
_MOST_CURVES, _MOST_LEVELS = 8, 12
_MOST_ROWS, _MOST_CELLS = 400, 40_000  # of the rows on the surface
_ROW_STEPS = 250  # along an axis, to which those rows are rounded: about a pixel or two
_CROWD = 5  # rows whose middle may be where the sliders start, so that it is no row itself
_TAILS = 0.005, 0.03  # the least and the most of the rows that lie beyond each end of an axis
_TARGET_TAILS = 0.05, 0.05  # a target's axis grows when a curve needs it to
_UNIT_WORK = 10  # a unit's function, in multiplications
_MOST_WORK = 200_000  # multiplications for a point of a curve, so that all take under 50 ms


def with_model(page: Page, assessment: Assessment, model: Model, *notes: str) -> Page | None:
    """Return the page with `model` running in it, or None if that is too large or too slow."""
    space = room(page.sections)
    if _work(model) > _MOST_WORK or sum(each.weight_count for each in model.members) > space:
        return None
    tree = _page_tree(assessment)
    if page.origin.rows or is_truth_table(assessment.examples):  # whose rows are all there are
        tree |= _rows(assessment, tree)
    data = packed(tree | {"model": model_tree(model, COVERAGE)})
    if len(data) > space:
        return None
    lead = "Move an input or type its value, and the model answers."
    section = Section(TITLE, lead, [_panel(assessment, tree)], notes, live=True)
    holds = "and no row of the table"
    if "rows" in tree:
        holds = f"{len(tree['truths'][0]):,} rows of the table, rounded, and its worst rows in full"
    script = live("fit", data, f"This file holds the model, {holds}.")
    return replace(page, sections=[section, *page.sections], live=script)


def _work(model: Model) -> int:
    """Multiplications for a row that differs from the last in one input, which spares a layer."""
    pairs = (pair for member in model.members for pair in pairwise(member.steps[1:]))
    return sum(len(a) * (len(b) + _UNIT_WORK) for a, b in pairs if isinstance(b, Dense))


def _panel(assessment: Assessment, tree: Tree) -> Panel:
    others = len(tree["order"]) - len(tree["curved"])
    facts = {
        "model": assessment.model,
        "coverage": tree["coverage"] if assessment.model.has_interval(COVERAGE) else "",
        "others": count(others, "input") if others else "",
        "dots": "rows" in tree,
        "is_curve": bool(tree.get("along")),
    }
    return Panel("profiler.html", facts)


def _page_tree(assessment: Assessment) -> Tree:
    """Return what `profiler.js` needs, apart from the model and the rows."""
    model, some = assessment.model, thinned(np.arange(len(assessment.examples)), 5000)
    values = model.without_outliers(assessment.examples.values[some])
    usual = [_usual(column, cells) for column, cells in zip(model.columns, values.T, strict=True)]
    order = assessment.leading_columns(len(model.columns))
    tree: Tree = {
        "names": model.names,
        "order": order,
        "curved": order[:_MOST_CURVES],
        # Two numbers make the more telling surface.
        "pair": sorted(order[:3], key=lambda place: bool(model.columns[place].levels))[:2],
        "usual": usual,
        "grains": [_grain(cells) for cells in values.T],
        "listed": [natural_order(column.levels) for column in model.columns],
        "start": _typical(model, values, usual),
        "palette": COLOURS,
        "coverage": f"{COVERAGE:.0%}",
        "assurance": "Nothing here is far from the training rows." if model.domain else "",
    }
    if not model.classes:
        places = list(map(decimals, measures(assessment)[0].rms))
        pairs = zip(model.targets, assessment.examples.truth.T, strict=True)
        spans = [_widened(target, _span(cells, _TARGET_TAILS)) for target, cells in pairs]
        along = curve_positions(model.names)
        tree["along"] = [[model.names.index(name), place] for name, place in along.items()]
        tree["target"] = len(along) // 3 if along else 0
        return tree | {"spans": spans, "places": places}
    tree |= {"spans": [[0, 1]], "label": model.targets[0].name}
    if decision := model.decision:
        top = max(np.quantile(assessment.predicted[:, decision.positive], 1 - _TAILS[0]), 0.01)
        tree |= {"positive": decision.positive, "spans": [[0, top]]}
        tree["cuts"] = decisions.cuts(assessment, decision)
    return tree


def _rows(assessment: Assessment, tree: Tree) -> Tree:
    """Return some rows with every input, and the worst in full."""
    model, examples = assessment.model, assessment.examples
    most = np.clip(_MOST_CELLS // len(model.columns), 1, _MOST_ROWS)
    shown = np.random.default_rng(0).permutation(assessment.rows)[:most]
    truth = examples.observed[shown].T
    each = zip(model.columns, examples.values[shown].T, tree["usual"], strict=True)
    return {
        "rows": [own if c.levels else _rounded(own, span) for c, own, span in each],
        "truths": list(truth if model.classes else map(_rounded, truth, tree["spans"])),
        "worst": _worst(assessment),
    }


def _grain(cells: Floats) -> float:
    """Return the step, such as 1 for a count, of which nearly all values are multiples, or 0."""
    cells = cells[~np.isnan(cells) & (cells != 0)]
    steps = (step for step in (1, 0.5, 0.25) if (cells % step != 0).sum() <= 0.1 * len(cells))
    return next(steps, 0)


def _round_step(column: Column, span: list[float]) -> float:
    """Return a round step of which a span holds a hundred or more."""
    step = float(10 ** np.floor(np.log10(np.ptp(span)) - 2))
    if column.kind == "date":  # whole days, or else minutes
        return max(step, 1) if np.ptp(span) > 10 else 1 / 1440
    return step


def _widened(column: Column, span: list[float]) -> list[float]:
    """Move a span's ends out to round numbers, since each was a cell of the table."""
    step = _round_step(column, span)
    first, last = np.floor(span[0] / step + 1e-9), np.ceil(span[1] / step - 1e-9)
    return [float(first * step), float(last * step)]


def _usual(column: Column, cells: Floats) -> list[float]:
    """A category's commonest levels, or a number's span, without any long tail."""
    if column.kind != "category":
        usual, whole = _span(cells), _span(cells, (0, 0))
        return _widened(column, whole if np.ptp(whole) <= 2 * np.ptp(usual) else usual)
    sizes = np.bincount(cells[cells >= 0].astype(int), minlength=len(column.levels))
    return list(np.argsort(-sizes, kind="stable")[:_MOST_LEVELS].tolist())


def _span(cells: Floats, shares: tuple[float, float] = _TAILS) -> list[float]:
    """Without the far tails, unless the rest are all alike. It is never a single point."""
    cells = np.sort(cells[~np.isnan(cells)])
    if not len(cells):
        return [0.0, 1.0]
    tails = (int(share * len(cells)) for share in (*shares, 0.25))
    outer, inner, quartiles = (cells[[tail, -1 - tail]] for tail in tails)
    ways = np.array([-1, 1])
    fences = quartiles + ways * 3 * np.ptp(quartiles)  # Tukey's, beyond which a value is far out
    usual = np.median([outer, inner, fences], axis=0)
    spans = usual, cells[[0, -1]], cells[0] + ways * max(abs(cells[0]) / 10, 1)
    return list(next(span for span in spans if span[0] < span[1]).tolist())


def _rounded(cells: Floats, span: list[float]) -> Floats:
    """To what a picture can show, so that the page tells no more of a row than it must."""
    step = (span[1] - span[0]) / _ROW_STEPS
    return np.asarray(span[0] + np.round((cells - span[0]) / step) * step)


def _typical(model: Model, values: Floats, usual: list[list[float]]) -> Floats:
    """Return each input's middle value; if no row is like that, the middle of a few that are."""
    ranks = pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
    coded = np.array([column.kind == "category" for column in model.columns])
    start = _middle(model, values, usual)

    def nearest(to: Floats, to_ranks: Floats | float, most: int) -> Ints:
        apart = np.where(coded, (values != to) / 2, np.abs(ranks - to_ranks)).sum(axis=1)
        return np.argsort(apart, kind="stable")[:most]

    crowds = (nearest(values[row], ranks[row], _CROWD) for row in nearest(start, 0.5, 10))
    others = (_middle(model, values[crowd], usual) for crowd in crowds)
    return next((each for each in chain([start], others) if not model.outside(each[None])), start)


def _middle(model: Model, values: Floats, usual: list[list[float]]) -> Floats:
    """Return the commonest level of each category, and the rounded median of each number."""
    middle = np.full(len(model.columns), np.nan)
    for place, (column, cells) in enumerate(zip(model.columns, values.T, strict=True)):
        known = np.sort(cells[~np.isnan(cells)])
        if len(known) and column.kind == "category":
            middle[place] = pd.Series(known).mode()[0]
        elif len(known):
            step = _round_step(column, usual[place])
            middle[place] = float(f"{np.round(known[len(known) // 2] / step) * step:.15g}")
    return middle


def _worst(assessment: Assessment) -> list[Tree]:
    """The rows of the table of the worst. The finished model may since have learned them."""
    table, (places, targets) = tables.worst_rows(assessment, True), tables.worst(assessment)
    truth, held = table.heads.index("True"), assessment.source == "held-out"
    return [
        {
            "values": assessment.examples.values[assessment.rows[place]],
            "target": target,
            "note": f"{table.heads[0]} {cells[0]}: the truth was {cells[truth]}."
            + (f" Networks that had not seen it predicted {cells[truth + 1]}." if held else ""),
        }
        for place, target, cells in zip(places, targets.tolist(), table.rows, strict=True)
    ]
