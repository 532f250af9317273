"""The tables of a fit's report."""

from collections.abc import Sequence

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.encoding import Column, Transform
from ravine.evaluation.assessment import Assessment
from ravine.model import Model, Summary, wording
from ravine.model.measures import row_losses
from ravine.model.wording import decision_line, error_text, guessing, measures_rows
from ravine.plot.style import decimals
from ravine.report.page import Table, short
from ravine.report.verdict import measures
from ravine.text import curve_positions, listing

MOST_COLUMNS, _MOST_CLASSES, _MOST_TARGETS, _WORST = 200, 30, 30, 10
_TREATMENTS = {
    Transform.LINEAR: "scaled",
    Transform.ASINH: "tails drawn in",
    Transform.RAMP: "binned",
    Transform.CYCLE: "daily, weekly or yearly cycles",
    Transform.ONE_HOT: "an input for each category",
    Transform.LOOKUP: "each category's mean target",
    Transform.GAP: "missing values marked",
}


def first_of(shown: int, total: int, things: str) -> str:
    return f"The first {shown:,} of {total:,} {things}." if shown < total else ""


def errors(assessment: Assessment) -> Table:
    model, summary = assessment.model, assessment.model.summary
    own, guess = measures(assessment)
    known = {"The rows given": own} if assessment.source == "given" else {}
    if summary:
        known |= wording.held_out_measures(summary, "Held-out rows")
        known |= {"Training rows": summary.training}
    known |= {guessing(bool(model.classes)): guess}
    heads, *rows = measures_rows(list(map(short, model.names)), known)
    if model.classes:
        size = "wide" if model.decision else "half"
        return Table("All the errors", decision_line(model.schema), heads, rows, "nfffff", size)
    return Table("All the errors", "In the target's own units.", heads, rows, "nfff")


def by_class(assessment: Assessment) -> Table:
    counts, names = assessment.confusion, assessment.model.classes
    hits, sizes, chosen = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    wrong, rows = counts - np.diag(hits), []
    order = np.argsort(np.where(sizes, hits / np.maximum(sizes, 1), 2), kind="stable")
    for code in order[:_MOST_CLASSES]:
        other = wrong[code].argmax()
        shares = [f"{hits[code] / n:.1%}" if n else "-" for n in (sizes[code], chosen[code])]
        mistake = f"{short(names[other])} ({wrong[code, other]:,})" if wrong[code].any() else "-"
        rows.append([short(names[code]), f"{sizes[code]:,}", *shares, mistake])
    heads = ["Class", "Rows", "Found (recall)", "Right when chosen (precision)"]
    caption = f"The hardest first. {first_of(len(rows), len(names), 'classes')}"
    return Table("Class by class", caption, [*heads, "Most often taken for"], rows, "nfffn")


def moves(assessment: Assessment) -> Table:
    rows = [
        [short(each.column), each.where, f"{each.training_share:.0%}", f"{each.share:.0%}"]
        for each in assessment.moves[:MOST_COLUMNS]
    ]
    caption = f"The furthest moved first. {first_of(len(rows), len(assessment.moves), 'inputs')}"
    heads = ["Input", "Rows where it is", "In training", "Now"]
    return Table("", caption, heads, rows, "ntff")


def worst(assessment: Assessment) -> tuple[Ints, Ints]:
    """The places of the worst rows among those assessed, and each one's worst target."""
    if assessment.model.classes:
        sizes = row_losses(assessment.truth, assessment.predicted, True)[:, None]
    else:  # each target's misses count against its own RMS error, whatever its units
        misses = np.abs(assessment.truth - assessment.predicted)
        sizes = np.nan_to_num(misses / [rms or 1 for rms in assessment.measures.rms], nan=-1)
    places = np.argsort(-sizes.max(axis=1), kind="stable")[:_WORST]
    return places, sizes[places].argmax(axis=1)


def worst_rows(assessment: Assessment, inputs: bool) -> Table:
    """List the worst rows. With `inputs`, each shows four of them, and loads into the model."""
    model, examples, (chosen, targets) = assessment.model, assessment.examples, worst(assessment)
    if model.classes:
        heads, align = ["True", "Predicted", "Probability of the truth"], "nnf"
        cells = [_class_miss(model, assessment.codes[i], assessment.predicted[i]) for i in chosen]
    else:
        heads, align, cells = ["True", "Predicted", "Miss"], "fff", []
        for row, target in zip(chosen, targets, strict=True):
            truth, predicted = assessment.truth[row, target], assessment.predicted[row, target]
            cells.append(_number_miss(truth, predicted, assessment.measures.rms[target]))
        if len(model.targets) > 1:
            heads, align = ["Target", *heads], f"n{align}"
            cells = [[short(model.names[t]), *own] for t, own in zip(targets, cells, strict=True)]
    places = assessment.leading_columns(4 if inputs else 0)
    rows = [
        [short(examples.index[row]), *own]
        + [_cell(model.columns[place], examples.values[row, place]) for place in places]
        for row, own in zip(assessment.rows[chosen], cells, strict=True)
    ]
    heads = ["Line" if examples.index.name == "line" else "Row", *heads]
    heads += [short(model.columns[place].name) for place in places]
    given = model.summary and model.summary.split.given and assessment.source == "held-out"
    caption = "They are from the validation table." if given else ""
    align += "".join("n" if model.columns[place].levels else "f" for place in places)
    return Table("", caption, heads, rows, f"n{align}", loads=inputs)


def _number_miss(truth: float, predicted: float, rms: float | None) -> list[str]:
    """With the digits that the error makes meaningful, however large the values."""
    places = decimals(rms)
    form = f",.{places}f" if places < 10 and abs(truth) + abs(predicted) < 1e15 else ".6g"
    return [f"{truth:z{form}}", f"{predicted:z{form}}", f"{truth - predicted:+z{form}}"]


def _class_miss(model: Model, code: int, chances: Floats) -> list[str]:
    names = model.classes[code], model.classes[model.choose(chances[None])[0]]
    return [*map(short, names), f"{chances[code]:.1%}" if chances[code] >= 0.001 else "under 0.1%"]


def candidates(summary: Summary, classes: bool) -> Table:
    rows = [
        [each.name, error_text(each.error, classes), str(each.folds), f"{each.share:.0%}"]
        for each in sorted(summary.candidates, key=lambda each: (-each.share, -each.folds))
        if each.folds or each.share
    ]
    caption = (
        "Named by their hidden layers and their trainer. One that fell behind ran on fewer folds, "
        "so its error is from fewer rows."
    )
    heads = ["Candidate", wording.candidate_heading(summary), "Folds", "Share of the answer"]
    return Table("The candidates", caption, heads, rows, "tfff")


def columns(assessment: Assessment) -> Table:
    model, examples = assessment.model, assessment.examples
    rows = [
        [*_described(target, examples.truth[:, place]), "the target"]
        for place, target in _listed(model.targets)[:_MOST_TARGETS]
    ]
    for place, column in _listed(model.columns)[:MOST_COLUMNS]:
        encoders = [member.encoder for member in model.members]
        shapes = {shape for each in encoders for shape in each.transform[each.column == place]}
        use = [text for shape, text in _TREATMENTS.items() if shape in shapes]
        if Transform.GAP in shapes and column.kind != "category":
            use[-1] += " and filled with the median"
        rows.append([*_described(column, examples.values[:, place]), "; ".join(use) or "not used"])
    total = len(model.targets) + len(model.columns)
    caption = f"These are {len(rows):,} of the {total:,} columns." if len(rows) < total else ""
    return Table("", caption, ["Column", "Read as", "Missing", "Use"], rows, "ntft")


def _listed(columns: Sequence[Column]) -> list[tuple[int, Column]]:
    """Return the columns with their places. A curve has only its two ends."""
    between = set(list(curve_positions([column.name for column in columns]))[1:-1])
    return [(place, column) for place, column in enumerate(columns) if column.name not in between]


def _cell(column: Column, value: float) -> str:
    """Six digits would make large numbers that differ little look equal."""
    large = column.kind == "number" and 1e5 <= abs(value) < 1e12
    return f"{round(value, 2):.15g}" if large else short(column.show(value)) or "-"


def _described(column: Column, values: Floats) -> Sequence[str]:
    """Its name, its values and its gaps."""
    filled = values[~np.isnan(values)]
    if column.kind == "category":
        sizes = np.bincount(filled[filled >= 0].astype(int), minlength=len(column.levels))
        commonest = np.argsort(-sizes, kind="stable")
        text = listing([short(column.levels[code]) for code in commonest], 4)
    else:
        ends = (filled.min(), filled.max()) if len(filled) else (np.nan,)
        text = " to ".join(_cell(column, end) for end in ends)
    return short(column.name), f"{column.kind}: {text}", f"{len(values) - len(filled):,}"
