"""A model's summary, as lines for people and as facts for programs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ravine.encoding import Column, Schema
from ravine.encoding.outputs import Decision
from ravine.errors import Aside, setting
from ravine.model.measures import Measures
from ravine.model.member import Member
from ravine.model.summary import Dependence, Summary
from ravine.notices import Notice
from ravine.text import count, listing
from ravine.training.loop import STOPS

# For each kind of dependence: which rows are alike, what they share, and what a new one is.
_DEPENDENCE = {
    "subjects": ("of one {}", "subjects", "a new {}"),
    "inputs": ("with equal inputs", "inputs", "new inputs"),
    "time": ("near in {}", "times", "a later {}"),
    "sorted": ("near in {}", "stretches", "a new stretch of {}"),
}
MOST_TARGETS_LISTED = 12  # more are summed up
_FEW_FOUND, _FEWEST_POSITIVES = 0.5, 10  # a low recall, and the rows that it takes to tell one


def figure(value: float | None) -> str:
    """A number to four digits, without an exponent for everyday sizes."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def error_text(error: float | None, classes: bool) -> str:
    return f"{100 * error:.3g}%" if classes and error is not None else figure(error)


def share_text(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def auc_text(auc: float | None) -> str:
    return "-" if auc is None else f"{auc:.3f}"


def threshold_text(decision: Decision, word: str = "threshold") -> str:
    article = "the usual" if decision.is_default else "a"
    text = f"{article} {word} of {decision.effective_threshold:.4g}"
    if decision.cost:
        miss, false_alarm = decision.cost
        text += f" (for costs of {miss:g} to {false_alarm:g})"
    return text


def decision_line(schema: Schema) -> str:
    """The positive class and its threshold, or "" unless there are two classes."""
    decision = schema.decision
    if not decision:
        return ""
    name = schema.targets[0].levels[decision.positive]
    above = threshold_text(decision, "cut")  # as released, and shown in the manual
    return f"The positive class is {name!r}. It is chosen above {above}."


def directions_line(schema: Schema) -> str:
    """The known directions, or "" if there are none."""
    parts = []
    for sign, verb in (1, "falls"), (-1, "rises"):
        names = [name for name, way in schema.named_directions.items() if way == sign]
        if names:
            parts.append(f"never {verb} with a rise in {listing(names, 12)}")
    if not parts:
        return ""
    what = "prediction"
    if schema.decision:
        what = f"probability of {schema.targets[0].levels[schema.decision.positive]!r}"
    return f"By construction, the {what} {', and '.join(parts)}."


def few_found(schema: Schema, measures: Measures | None) -> list[Notice]:
    """A notice if the user left the threshold alone, and it misses most of the positive class."""
    decision = schema.decision
    if not (decision and decision.is_default and measures and measures.confusion is not None):
        return []
    counts = measures.confusion[decision.positive]
    name = schema.targets[0].levels[decision.positive]
    found, rows = int(counts[decision.positive]), int(counts.sum())
    if rows < _FEWEST_POSITIVES or found >= _FEW_FOUND * rows:
        return []
    return [Notice("few_found", {"found": found, "rows": rows, "name": name})]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table, with its first column to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = [[first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])] for first, *rest in rows]
    return ["  ".join(cells).rstrip() for cells in padded]


def guessing(classes: bool) -> str:
    return "Guessing the commonest class" if classes else "Guessing the mean"


def r2_text(r2: float | None) -> str:
    return "-" if r2 is None else f"{r2:z.4f}"


def measures_rows(names: Sequence[str], measures: dict[str, Measures]) -> list[list[str]]:
    """A row of headings, then one for each of the measures and each of the targets named."""
    if any(each.confusion is not None for each in measures.values()):
        rows = [[k, error_text(m.error, True), figure(m.log_loss)] for k, m in measures.items()]
        if all(each.positive is None for each in measures.values()):
            return [["", "Misclassified", "Log loss"], *rows]
        for row, each in zip(rows, measures.values(), strict=True):
            row += [auc_text(each.auc), share_text(each.recall), share_text(each.precision)]
        return [["", "Misclassified", "Log loss", "AUC", "Recall", "Precision"], *rows]
    rows = [["", "RMS error", "Mean absolute error", "R²"]]
    if len(names) > MOST_TARGETS_LISTED:
        for label, each in measures.items():
            figures = figure(each.error), figure(_mean(each.mae)), r2_text(_mean(each.r2))
            rows.append([f"{label}, over {len(names):,} targets", *figures])
        return rows
    for place, name in enumerate(names):
        for label, each in measures.items():
            head = f"{name}: {label.lower()}" if len(names) > 1 else label
            figures = figure(each.rms[place]), figure(each.mae[place]), r2_text(each.r2[place])
            rows.append([head, *figures])
    return rows


def _mean(figures: Sequence[float | None]) -> float | None:
    known = [each for each in figures if each is not None]
    return sum(known) / len(known) if known else None


def measures_table(targets: Sequence[Column], measures: dict[str, Measures]) -> list[str]:
    return aligned(measures_rows([target.name for target in targets], measures))


def candidate_heading(summary: Summary) -> str:
    return f"Error, {_known(summary)}" if summary.dependence else "Held-out error"


def candidates_table(summary: Summary, classes: bool) -> list[str]:
    rows = [
        [each.name, error_text(each.error, classes), str(each.folds), f"{each.share:.0%}"]
        for each in summary.candidates
    ]
    return aligned([["Candidate", candidate_heading(summary), "Folds", "Share"], *rows])


def held_out_measures(summary: Summary, label: str) -> dict[str, Measures]:
    """Any validation error under its label, and any error for known subjects or times."""
    if not (summary.validation and summary.known):
        return {label: summary.validation} if summary.validation else {}
    kind = summary.dependence[0].kind
    new = "later times" if kind == "time" else f"new {_DEPENDENCE[kind][1]}"
    return {f"{label}, {new}": summary.validation, f"{label}, {_known(summary)}": summary.known}


def dependence_line(summary: Summary, classes: bool) -> str:
    """Return what ties the rows together, with the error for new ones and for known ones."""
    usual = summary.known or summary.validation
    if usual is None:
        return ""
    sentences = []
    for found in *summary.dependence, *summary.recurring:
        alike, _, new = (text.format(listing(found.columns)) for text in _DEPENDENCE[found.kind])
        known = f"these {found.groups:,}" if found.groups else "those that it knows"
        sentences.append(
            f"Rows {alike} are alike: the error is {error_text(found.error, classes)} for {new}, "
            f"and {error_text(usual.error, classes)} for {known}."
        )
    in_time = not classes and any(each.kind == "time" for each in summary.dependence)
    advice = Aside(" To predict each row from those before it, fit with ", setting("dynamic"), ".")
    return " ".join(sentences) + advice if in_time else " ".join(sentences)


def _known(summary: Summary) -> str:
    return f"known {' and '.join(_DEPENDENCE[each.kind][1] for each in summary.dependence)}"


def _dependence_facts(dependence: Dependence) -> dict[str, Any]:
    return {"kind": dependence.kind, "columns": dependence.columns, "error": dependence.error}


def describe(schema: Schema, members: Sequence[Member], summary: Summary | None) -> list[str]:
    """The lines that a fit prints: its errors, its networks and why it stopped."""
    lines = [_heading(schema, summary)]
    if summary:
        classes = schema.task == "classification"
        measures = held_out_measures(summary, "Validation")
        measures |= {"Training": summary.training, guessing(classes): summary.guess}
        lines += ["", *measures_table(schema.targets, measures), ""]
        lines += filter(None, [dependence_line(summary, classes)])
    lines += filter(None, [decision_line(schema), directions_line(schema)])
    lines += _networks(members)
    if summary:
        lines += filter(None, [_findings_line(summary), _importance_line(schema, summary)])
        lines.append(stop_line(summary, members))
    return lines


def _heading(schema: Schema, summary: Summary | None) -> str:
    names = listing([target.name for target in schema.targets])
    what = f"Regression of {names}"
    if schema.task == "classification":
        what = f"Classification of {names} into {len(schema.targets[0].levels)} classes"
    fitted = f", fitted on {count(summary.rows, 'row')}" if summary else ""
    return f"{what} from {count(len(schema.columns), 'input')}{fitted}."


def _findings_line(summary: Summary) -> str:
    if "effective_weights" not in summary.findings:
        return ""
    line = f"Effective weights: {summary.findings['effective_weights']:.1f}."
    noise = summary.findings.get("noise")
    return f"{line} Estimated noise: {figure(noise)}." if noise else line


def _importance_line(schema: Schema, summary: Summary) -> str:
    if len(summary.importance) < 2:
        return ""
    ranked = sorted(zip(summary.importance, schema.columns, strict=True), key=lambda x: -x[0])
    names = [column.name for rise, column in ranked[:5] if rise > 0]
    return f"Most important: {listing(names)}." if names else ""


def stop_line(summary: Summary, members: Sequence[Member]) -> str:
    """A sentence on why training stopped; at a goal, also after how many epochs."""
    line = f"Training stopped because {STOPS[summary.stop]}"
    epochs = [member.epochs for member in members]
    least, most = min(epochs), max(epochs)
    if summary.stop != "goal" or most == 0:  # a file of format 1 counts no epochs
        return f"{line}."
    start = f"{least:,} to " if least < most else ""
    return f"{line}, after {start}{count(most, 'epoch')}."


def _networks(members: Sequence[Member]) -> list[str]:
    weights = count(sum(member.weight_count for member in members), "weight")
    if len(members) == 1:
        return [f"One network of {weights}: {members[0].recipe or members[0].network}."]
    pair = [member for member in members if member.is_detail]
    shares = [(each.share, " + ".join(str(m.recipe) for m in pair)) for each in pair[:1]]
    for recipe in dict.fromkeys(member.recipe for member in members if not member.is_detail):
        own = [m.share for m in members if m.recipe == recipe and not m.is_detail]
        shares.append((sum(own), f"{len(own)} × {recipe}"))
    total = sum(share for share, _ in shares) or 1
    shares.sort(key=lambda pair: -pair[0])
    rows = [f"  {share / total:4.0%}  {text}" for share, text in shares]
    return [f"A committee of {len(members)} networks, with {weights} in all:", *rows]


def facts(schema: Schema, members: Sequence[Member], summary: Summary | None) -> dict[str, Any]:
    """The summary as plain data, for JSON."""
    targets, columns = schema.targets, schema.columns
    names = targets[0].levels or tuple(target.name for target in targets)
    found: dict[str, Any] = {
        "targets": [target.name for target in targets],
        "classes": targets[0].levels or None,
        "inputs": {column.name: column.kind for column in columns},
        "directions": schema.named_directions,
        "networks": len(members),
        "weights": sum(member.weight_count for member in members),
    }
    decision = schema.decision
    if decision:
        found |= {"positive": names[decision.positive], "threshold": decision.effective_threshold}
        held = summary.validation if summary else None
        found |= {"cost": decision.cost} | (held or Measures(0, 0)).binary_metrics
    if summary is None:
        return found
    found |= {"rows": summary.rows, "stop": summary.stop}
    found["epochs"] = max(member.epochs for member in members) or None
    for label in "training", "validation", "known", "guess":
        each: Measures | None = getattr(summary, label)
        found[f"{label}_error"] = each.error if each else None
        found[label] = each.facts(names) if each else None
    return found | {
        "dependence": [_dependence_facts(each) for each in summary.dependence],
        "recurring": [_dependence_facts(each) for each in summary.recurring],
        "candidates": [asdict(candidate) for candidate in summary.candidates],
        "importance": dict(zip(found["inputs"], summary.importance, strict=False)),
        "importance_std": dict(zip(found["inputs"], summary.importance_std, strict=False)),
        **summary.findings,
    }
