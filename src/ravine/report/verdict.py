"""How good a model is, compared with what, and what to beware of, in plain words."""

import numpy as np

from ravine.arrays import Floats
from ravine.data import thinned
from ravine.data.split import is_truth_table
from ravine.errors import Aside
from ravine.evaluation import new_rows
from ravine.evaluation.assessment import Assessment
from ravine.model import Model, Summary
from ravine.model.intervals import COVERAGE
from ravine.model.measures import Measures, measure_guesses
from ravine.model.wording import dependence_line, error_text, few_found, figure, guessing
from ravine.report import decisions
from ravine.report.page import Bar, Verdict, short
from ravine.text import count, curve_positions, listing
from ravine.training.loop import STOPS

_USEFUL_AUC = 0.55
GUESSING_RATE = "Guessing the overall rate"
_HANDLED = ("copies",)  # notices of what the fit has dealt with, which are no cautions
_ROWS = {
    "held-out": "rows that it had not seen",
    "training": "its training rows",
    "given": "the rows given",
}


def verdict(assessment: Assessment) -> Verdict:
    model, (own, guess) = assessment.model, measures(assessment)
    classes = bool(model.classes)
    headline, judged, baseline = _headline(assessment, own, guess), "error", guessing(classes)
    what = "Rows misclassified" if classes else "RMS error"
    if model.decision and own.log_loss is not None and guess.log_loss:
        what, judged, baseline = "Log loss of the probabilities", "log_loss", GUESSING_RATE
    errors = {"This model": getattr(own, judged)} | _rival(assessment, judged)
    errors[baseline], are_shares = getattr(guess, judged), classes and judged == "error"
    bars = [Bar(k, v, error_text(v, are_shares), k == "This model") for k, v in errors.items()]
    if len(shares := _shares(model, own, guess)) > 1:  # their units may differ, so none is added up
        low, high = min(shares.values()), max(shares.values())
        headline = f"On {_ROWS[assessment.source]}, the model's error is {low:.1%} to {high:.1%} "
        headline += "of that of guessing the mean, depending on the target."
        what = "RMS error, beside that of guessing"
        ranked = sorted(shares, key=shares.__getitem__)  # the best and the worst are always shown
        shown = {ranked[round(place)] for place in np.linspace(0, len(ranked) - 1, 6)}
        bars = [Bar(short(k), v, f"{v:.1%}", True) for k, v in shares.items() if k in shown]
        bars.append(Bar(guessing(False), 1, "100%", False))
    details = [each for each in _details(assessment, own) if each != headline]
    details.append(_method(assessment))
    found = new_rows.findings(assessment, own)
    if alarm := new_rows.alarm(found):
        headline, details = alarm, [headline, *details]
    details[:0] = filter(None, [" ".join(each.text for each in found if not each.is_alarm)])
    details += [str(notice) for notice in model.notices if notice.kind == "truth_table"]
    handled = [str(notice) for notice in model.notices if notice.kind in _HANDLED]
    cautions, measure = _cautions(assessment), f"{what} (less is better)"
    return Verdict(headline, details, cautions, measure, bars, handled)


def _shares(model: Model, own: Measures, guess: Measures) -> dict[str, float]:
    """Each numeric target's RMS error over that of guessing."""
    pairs = zip(model.names, own.rms, guess.rms, strict=False)
    return {name: rms / spread for name, rms, spread in pairs if spread and rms is not None}


def measures(assessment: Assessment) -> tuple[Measures, Measures]:
    """The model's and those of guessing, on the same rows. The fit's own are kept to the digit."""
    summary, examples, rows = assessment.model.summary, assessment.examples, assessment.rows
    if summary and summary.validation and assessment.source == "held-out":
        return summary.validation, summary.guess
    own = summary.training if summary and assessment.source == "training" else assessment.measures
    guessed = examples.guess(rows, len(rows))
    if summary and assessment.source == "given":  # nobody knows these rows' own mean beforehand
        guessed[:] = _training_guess(assessment.model, summary)
    return own, measure_guesses(examples, rows, guessed)


def _training_guess(model: Model, summary: Summary) -> Floats:
    """Return each class's share of the training rows, or each target's mean in them."""
    if summary.training.confusion is not None:
        sizes = summary.training.confusion.sum(axis=1)
        return np.asarray(sizes / sizes.sum())
    decoders = [member.decoder for member in model.committee if member.decoder]
    decoders = [each for each in decoders if not each.log_target] or decoders
    return np.asarray(np.mean([each.target_means for each in decoders], axis=0))


def against(error: float, baseline: float, name: str, what: str = "error") -> str:
    """Such as "77% less error than guessing the mean"."""
    if error >= 0.995 * baseline:
        return f"no better than {name}"
    gain = 100 * (1 - error / baseline)
    return f"{'over 99' if 99 < gain < 100 else f'{gain:.0f}'}% less {what} than {name}"


def about_probabilities(log_loss: float, guess: float, auc: float | None) -> str:
    """A sentence. Probabilities that are too sure, or tilted, may still put the rows in order."""
    gain = against(log_loss, guess, "guessing", "log loss")
    if not gain.startswith("no"):
        return f"Its probabilities have {gain}."
    if (auc or 0) >= _USEFUL_AUC:
        return "Trust the order of its probabilities more than their size."
    return f"Its probabilities are {gain}."


def _headline(assessment: Assessment, own: Measures, guess: Measures) -> str:
    model, where = assessment.model, _ROWS[assessment.source]
    name = guessing(bool(model.classes)).lower()
    gain = against(own.error, guess.error, name)
    # The fit's own test knows how much of a gain chance could explain.
    guesses = assessment.source == "held-out" and any(n.kind == "no_gain" for n in model.notices)
    if guesses:
        gain = f"no better than {name}, allowing for chance"
    elif assessment.source == "held-out" and model.summary and model.summary.dependence:
        is_no_better = gain.startswith("no") or (own.log_loss or 0) > (guess.log_loss or 0)
        if is_no_better:  # but it is for rows like the known ones, so one figure would mislead
            return dependence_line(model.summary, bool(model.classes))
    if model.classes:
        right = f"{np.floor(1000 * (1 - own.error) + 0.5) / 10:g}%"
        right = "over 99.9%" if own.error and right == "100%" else right
        text = f"The model gets the class right for {right} of {where}."
        if guesses or own.log_loss is None or guess.log_loss is None:
            return f"{text} That is {gain}."
        # Where one class is rare, hardly any model is right more often than guessing.
        loss = about_probabilities(own.log_loss, guess.log_loss, own.auc)
        if own.auc is not None and own.error:
            return (
                f"Shown a row of {decisions.positive_name(assessment)} and one other, the model "
                f"tells which is which {own.auc:.0%} of the time (AUC), where guessing gets 50%. "
                f"That is on {where}. {loss}"
            )
        return f"{text} {loss}" if gain.startswith("no") else f"{text} That is {gain}."
    what = "RMS error over all targets" if len(model.targets) > 1 else "RMS error"
    return f"The model is typically off by {figure(own.error)} ({what}) on {where}. That is {gain}."


def _rival(assessment: Assessment, measure: str) -> dict[str, float]:
    """Return the linear candidate's error or log loss on the same rows, or else the stated one."""
    summary = assessment.model.summary
    if summary and summary.validation and assessment.source == "given":
        return {"As its fit stated": getattr(summary.validation, measure)}
    if not summary or assessment.source != "held-out":
        return {}
    folds = max((each.folds for each in summary.candidates), default=0)
    lines = [each for each in summary.candidates if each.linear and each.share < 1]
    errors = [getattr(each, measure) for each in lines if each.folds == folds]
    known = [error for error in errors if error is not None]
    return {"A linear model": min(known)} if known else {}


def _details(assessment: Assessment, own: Measures) -> list[str]:
    model, details = assessment.model, []
    if model.summary and (found := dependence_line(model.summary, bool(model.classes))):
        details.append(found)
    if model.decision:
        details += decisions.at_the_threshold(assessment, model.decision, own)
        details += decisions.tenth_line(assessment)
        details.append(f"It misclassifies {error_text(own.error, True)} of the rows.")
    if not model.classes:
        ends = assessment.interval(thinned(np.arange(len(assessment.rows)), 2000), COVERAGE)
        misses = np.abs(assessment.truth - assessment.predicted)
        for place, name in enumerate([] if curve_positions(model.names) else model.names[:3]):
            if (rms := own.rms[place]) is None:
                continue
            median = figure(np.nanmedian(misses[:, place]))
            text = f"Half of its predictions are within {median} of the truth"
            if len(model.names) > 1:
                text = f"For {short(name)!r}, the RMS error is {figure(rms)}"
            if ends is not None:
                usual = figure(np.median((ends[1] - ends[0])[:, place]))
                text += f", and its {COVERAGE:.0%} interval is typically {usual} wide"
            details.append(f"{text}.")
    if len(model.columns) > 1:
        rises = assessment.importance
        if telling := list(rises[rises > max(0, 0.1 * rises.max())].index[:3]):
            details.append(f"It relies most on {listing([short(name) for name in telling])}.")
    return details


def _method(assessment: Assessment) -> str:
    rows, summary = count(len(assessment.rows), "row"), assessment.model.summary
    weighted = " Rows count by their weights." if assessment.examples.weights is not None else ""
    if not summary or assessment.source != "held-out":
        return f"Measured on {rows}.{weighted}"
    split, how, found = summary.split, "", next(iter(summary.dependence), None)
    if split.given:
        how = " from a separate table"
    elif found and found.kind == "sorted":
        how = f", all further on in {found.columns[0]!r} than those that it learned from"
    elif found and found.kind == "inputs":
        how = ", held out with all those that have the same inputs"
    elif assessment.examples.order is not None or split.order or (found and found.kind == "time"):
        how = ", all later than those that it learned from"
    elif group := found.columns[0] if found else split.group:
        how = f", held out by {group!r}"
    return (
        f"Measured on {rows}{how}, each predicted by networks that did not train on it.{weighted}"
    )


def _cautions(assessment: Assessment) -> list[str]:
    model, examples, cautions = assessment.model, assessment.examples, [*assessment.remarks]
    complete = is_truth_table(examples)
    if moved := [short(each.column) for each in assessment.moves]:
        cautions.append(f"The distribution of {listing(moved)} has moved since training.")
    if assessment.source == "training" and not complete:
        cautions.append("These are the rows that it trained on. Expect a larger error on new rows.")
    if assessment.source == "given":
        cautions.append("If the model trained on any of these rows, these figures flatter it.")
    # What the fit left out is told with the columns.
    notices = [notice for notice in model.notices if not notice.is_omission]
    notices = [notice for notice in notices if notice.kind not in ("truth_table", *_HANDLED)]
    if assessment.source == "given":  # these rows tell afresh what the threshold finds
        notices = [notice for notice in notices if notice.kind != "few_found"]
        notices += few_found(model.schema, assessment.measures)
    cautions += map(str, notices)
    if model.summary:
        cautions += _about_training(model.summary, bool(model.classes))
    if model.classes and not any(notice.kind == "few_found" for notice in notices):
        cautions += _weak_classes(assessment)
    if model.summary and model.summary.split.class_weights:
        cautions.append("Class weights tilt its probabilities on purpose, so they are not chances.")
    if complete:
        return cautions
    flag = Aside(" Its predictions flag the others as outside_training.") if model.domain else ""
    return [*cautions, "The error holds only for rows like those that it learned from." + flag]


def _about_training(summary: Summary, classes: bool) -> list[str]:
    cautions, held, trained = [], summary.validation, summary.training
    if summary.stop in ("time_limit", "interrupted", "checkpoint", "diverged"):
        cautions.append(f"Training was cut short, as {STOPS[summary.stop]}.")
    if held and held.error > 1.5 * trained.error:
        size = "far lower" if len(held.rms) > 1 else f"only {error_text(trained.error, classes)}"
        cautions.append(
            f"Its error on its training rows is {size}. Do not expect that on new rows."
        )
    return cautions


def _weak_classes(assessment: Assessment) -> list[str]:
    """A good overall figure can hide a class that is mostly missed."""
    sizes, hits = assessment.confusion.sum(axis=1), assessment.confusion.diagonal()
    found = np.where(sizes >= 5, hits / np.maximum(sizes, 1), 1)
    weak = [code for code in np.argsort(found, kind="stable") if found[code] < 0.6]
    others = "one more class" if len(weak) == 2 else f"{len(weak) - 1:,} more classes"
    more = f", and under 60% for {others}" if len(weak) > 1 else ""
    names = [short(name) for name in assessment.model.classes]
    return [
        f"It finds only {found[code]:.0%} of the rows of {names[code]!r}{more}."
        for code in weak[:1]
    ]
