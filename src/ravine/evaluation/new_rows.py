"""Whether a model still works on new rows as its fit said that it would."""

from typing import NamedTuple

import numpy as np

from ravine.arrays import Floats
from ravine.evaluation.assessment import Assessment
from ravine.model.intervals import COVERAGE
from ravine.model.measures import Measures, row_losses
from ravine.model.wording import error_text, figure
from ravine.text import quoted

# A change is an alarm if it is both large and beyond chance.
_WORSE = 1.25  # times the stated error
_WORSE_RUN = 1.5  # the error of one free run varies too much for less to be an alarm
_LOST_COVERAGE, _BIAS = 0.05, 0.3  # a share of the rows, and of the RMS error
_CHANCE = 2.5  # standard errors


class Finding(NamedTuple):
    text: str
    is_alarm: bool


def alarm(found: list[Finding]) -> str:
    """Return the warning that the findings call for, or "" if the model works as it stated."""
    alarms = " ".join(each.text for each in found if each.is_alarm)
    return f"The model does worse on these rows than its fit stated. {alarms}" if alarms else ""


def free_run_alarm(own: Measures, stated: Measures) -> str:
    """Return the like warning for a dynamic model's run, or ""."""
    rise = max((a / b for a, b in zip(own.rms, stated.rms, strict=True) if a and b), default=0)
    text = f"The model does worse on this table: {rise:,.1f} times its stated error."
    return text if rise >= _WORSE_RUN else ""


def findings(assessment: Assessment, own: Measures) -> list[Finding]:
    """Set new rows' `own` errors beside the stated ones, for the worst of several targets."""
    model = assessment.model
    stated = model.summary.validation if model.summary else None
    if assessment.source != "given" or stated is None:
        return []
    if model.classes:
        return _of_classes(assessment, own, stated)
    ends = assessment.interval(np.arange(len(assessment.rows)), COVERAGE)
    each = (_of_target(assessment, own, stated, ends, at) for at in range(len(model.names)))
    return max(each, key=lambda found: [finding.is_alarm for finding in found])


def _of_classes(assessment: Assessment, own: Measures, stated: Measures) -> list[Finding]:
    chances = assessment.predicted
    wrong = (assessment.model.choose(chances) != assessment.codes).astype(float)
    errors = [error_text(each.error, True) for each in (own, stated)]
    text = f"It misclassifies {errors[0]} of these rows, where its fit stated {errors[1]}."
    rise = own.error / max(stated.error, 1 / stated.rows)
    found = [Finding(text, rise > _WORSE and _beyond_chance(rise, wrong, stated.rows))]
    if own.log_loss and stated.log_loss:  # a rare class can be lost with few more mistakes
        rise, losses = own.log_loss / stated.log_loss, row_losses(assessment.truth, chances, True)
        text = f"Its log loss is {figure(own.log_loss)}, against {figure(stated.log_loss)}."
        found.append(Finding(text, rise > _WORSE and _beyond_chance(rise, losses, stated.rows)))
    return found


def _of_target(
    assessment: Assessment, measures: Measures, stated: Measures, ends: Floats | None, place: int
) -> list[Finding]:
    own, before = measures.rms[place], stated.rms[place]
    if not (own and before):
        return []
    known = np.flatnonzero(~np.isnan(assessment.truth[:, place]))
    truth, names = assessment.truth[known, place], assessment.model.names
    misses = assessment.predicted[known, place] - truth
    weights = assessment.examples.weights_at(assessment.rows[known])
    noise = _CHANCE * np.linalg.norm(weights) / weights.sum()  # in a mean, for a deviation of 1
    which, rise = f" in {quoted(names[place])}" if len(names) > 1 else "", own / before
    text = f"Its RMS error{which} is {figure(own)}, which is {rise:,.1f} times the stated "
    worse = rise > _WORSE and _beyond_chance(rise**2, (misses / own) ** 2, stated.rows)
    found = [Finding(f"{text}{figure(before)}.", worse)]
    if ends is not None:
        inside = (ends[0, known, place] <= truth) & (truth <= ends[1, known, place])
        held = float(np.average(inside, weights=weights))
        chance = np.sqrt(COVERAGE * (1 - COVERAGE)) * np.hypot(noise, _CHANCE / stated.rows**0.5)
        text = f"Its {COVERAGE:.0%} interval held {held:.0%} of the true values."
        found.append(Finding(text, COVERAGE - held > max(_LOST_COVERAGE, chance)))
    bias = np.average(misses, weights=weights)
    if abs(bias) > max(_BIAS, noise) * own:
        share, way = np.average(misses * bias > 0, weights=weights), "high" if bias > 0 else "low"
        text = f"{share:.0%} of its predictions were too {way}. The bias is {figure(bias)}."
        found.append(Finding(text, True))
    return found


def _beyond_chance(ratio: float, losses: Floats, stated_rows: int) -> bool:
    """Whether chance fails to explain this ratio of the new rows' mean loss to the stated one."""
    # Few rows understate how much losses vary. Squared normal errors vary by √2 of their mean.
    variation = max(float(losses.std() / (losses.mean() or 1)), np.sqrt(2))
    return bool(np.log(ratio) > _CHANCE * variation * np.sqrt(1 / len(losses) + 1 / stated_rows))
