"""The report of trainers compared over several splits."""

from functools import partial

import numpy as np

from ravine import plot
from ravine.evaluation.comparison import GUESSING, LINEAR, Comparison
from ravine.model.wording import auc_text, error_text, guessing, r2_text
from ravine.report.page import Bar, Origin, Page, Picture, Section, Table, Verdict, short
from ravine.report.pictures import picture
from ravine.report.verdict import GUESSING_RATE, about_probabilities, against
from ravine.text import count, listed


def comparison_page(result: Comparison, origin: Origin) -> Page:
    errors, classes = result.judged, bool(result.targets[0].levels)
    parts: list[Picture | Table] = [
        picture(
            "Each trainer's spread",
            f"Each point is a whole fit, scored on {result.scored_on}. A baseline is drawn, "
            "in grey, only where it comes close.",
            partial(plot.comparison, result),
            height=max(3.6, 0.5 * errors.shape[1]),
        ),
        picture(
            "Split by split",
            "All had the same splits, and some splits are harder than others. Look for a line that "
            "stays below the rest.",
            partial(plot.splits, result),
            height=max(3.6, 2.6 + 0.17 * errors.shape[1]),
        ),
        _summary(result),
    ]
    rows = [[str(n + 1), *map(result.show, row)] for n, row in enumerate(errors.to_numpy())]
    every = Table(
        "",
        f"The {result.criterion}.",
        ["Split", *(short(result.labels[name]) for name in errors)],
        rows,
        "n" + "f" * errors.shape[1],
    )
    overall = Section("The error and its spread", "", parts)
    sections = [overall, Section("Every split", "", every.blocks())]
    if notes := [*origin.reading, *result.notices]:
        sections.append(Section("How the table was read", "", notes=notes))
    targets = [short(target.name) for target in result.targets]
    title = f"Comparing models of {listed(targets, most=3)}"
    return Page(title, result.title, _verdict(result, classes), sections, origin)


def _summary(result: Comparison) -> Table:
    heads, *cells = result.cells(r2_text)
    rows = [[short(result.labels[name]), *figures] for name, *figures in cells]
    caption = "Means over the splits. The spread is their standard deviation."
    return Table("In figures", caption, heads, rows, "n" + "f" * (len(heads) - 1))


def _verdict(result: Comparison, classes: bool) -> Verdict:
    errors, show = result.judged, result.show
    means = errors.mean().sort_values(kind="stable")
    best, *others = (name for name in means.index if name not in (LINEAR, GUESSING))
    names = {LINEAR: "A linear model", GUESSING: guessing(classes)}
    winner = LINEAR if means[LINEAR] <= means[best] else best
    subject = f"{short(best)!r} does best, and" if others else repr(short(best))
    if winner == LINEAR:
        always = (errors[LINEAR] < errors[best]).all()
        how = "is better than" if always else "does at least as well as"
        rival = "every network tried" if others else repr(short(best))
        subject = f"The linear model {how} {rival}, and is simpler. It"
    error = show(means[winner])
    does = f"misclassifies {error} of" if classes else f"has an RMS error of {error} on"
    gain = against(means[winner], means[GUESSING], names[GUESSING].lower())
    headline = f"{subject} {does} {result.scored_on}. That is {gain}."
    if result.positive is not None:
        headline, names[GUESSING] = f"{subject} {_two_classes(result, winner)}", GUESSING_RATE
    cautions = ["The splits share their training rows, so the spread understates the uncertainty."]
    if others:
        cautions.append("The best of several is a little lucky. Its true error may be larger.")
    if (fewest := min(each.rows for each in result.measures[best])) < 30:
        rows = count(fewest, "row")
        cautions.insert(0, f"The errors are weak estimates: a split tests as few as {rows}.")
    return Verdict(
        headline=headline,
        details=[
            *filter(None, [result.finding]),
            f"From split to split, the {result.criterion} of {short(best)!r} ranges from "
            f"{show(errors[best].min())} to {show(errors[best].max())}.",
            *(
                _duel(result, best, other, repr(short(result.labels[other])))
                for other in others[:1]
            ),
            _duel(result, best, LINEAR, "a model with no hidden layer ('linear')"),
        ],
        cautions=cautions,
        measure=f"Mean {result.criterion} (less is better)",
        bars=[
            Bar(names.get(name, short(result.labels[name])), mean, show(mean), name == winner)
            for name, mean in means.items()
        ],
    )


def _two_classes(result: Comparison, best: str) -> str:
    """Judge the probabilities too, as a rare class leaves few rows to get right."""
    own, guess = result.table.loc[best], result.table.loc[GUESSING]
    loss = about_probabilities(own["log_loss"], guess["log_loss"], own["auc"])
    auc = "" if np.isnan(own["auc"]) else f", with an AUC of {auc_text(own['auc'])}"
    return f"misclassifies {error_text(own['mean'], True)} of {result.scored_on}{auc}. {loss}"


def _duel(result: Comparison, best: str, other: str, name: str) -> str:
    gains = result.judged[other] - result.judged[best]
    is_clear = result.is_beyond_chance(gains)
    verdict = "is more than chance explains" if is_clear else "could be chance"
    how = f"beats {name} on {(gains > 0).sum()}"
    if gains.mean() < 0:
        how = f"loses to {name} on {(gains < 0).sum()}"
    return f"It {how} of {len(gains)} splits. The mean difference {verdict}."
