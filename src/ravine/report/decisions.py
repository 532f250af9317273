"""For two classes: what the threshold finds, what another would, and that in words."""

import numpy as np

from ravine.encoding.outputs import Decision
from ravine.evaluation.assessment import Assessment
from ravine.export.as_script import Tree
from ravine.model import Measures
from ravine.model.wording import figure, share_text, threshold_text
from ravine.report.page import Panel, Table, short

_PARTS = 10
_CUTS = 1000  # that can be typed, from 0 to 1


def positive_name(assessment: Assessment) -> str:
    model = assessment.model
    assert model.decision is not None
    return repr(short(model.classes[model.decision.positive]))


def gains(assessment: Assessment) -> list[Table]:
    """The rows by tenths, the likeliest first. Rows with equal scores are shared out evenly."""
    ranking, name = assessment.ranking, positive_name(assessment)
    if ranking.auc is None or len(assessment.rows) < _PARTS:
        return []
    taken, members = ranking.cumulative.sum(axis=0), ranking.cumulative[1]
    ends, rate = np.linspace(0, taken[-1], _PARTS + 1), members[-1] / taken[-1]
    so_far = np.interp(ends, taken, members)
    lowest = ranking.scores[np.searchsorted(taken[1:-1], ends[1:] * (1 - 1e-12))]
    rows = [
        [
            f"{part + 1}",
            share_text(lowest[part]),
            share_text((so_far[part + 1] - so_far[part]) / ends[1]),
            share_text(so_far[part + 1] / members[-1]),
            share_text(precision := so_far[part + 1] / ends[part + 1]),
            f"{precision / rate:.2f}",
        ]
        for part in range(_PARTS)
    ]
    heads = ["Tenth", "Lowest probability", f"Rate of {name}"]
    heads += ["Found so far (recall)", "Rate so far (precision)", "Lift so far"]
    caption = (
        f"The rows in order of their probability of {name}, the highest first. To act on the rows "
        f"down to a tenth, take its lowest probability as the threshold. The lift is the rate so "
        f"far over that of all the rows, which is {share_text(rate)}."
    )
    return [Table("Gains by tenths", caption, heads, rows, "nfffff")]


def cut_panel(assessment: Assessment, decision: Decision) -> Panel:
    other = repr(short(assessment.model.classes[1 - decision.positive]))
    facts = {"positive": positive_name(assessment), "other": other, "cost": decision.cost}
    return Panel("cut.html", facts)


def cuts(assessment: Assessment, decision: Decision) -> Tree:
    """For `cut.js`: how many rows of each class lie above each threshold, and what they weigh."""
    tried = np.union1d(np.arange(_CUTS + 1) / _CUTS, decision.effective_threshold)
    below = np.searchsorted(tried, assessment.predicted[:, decision.positive])  # cuts below a row
    members = assessment.codes == decision.positive
    tree: Tree = {"cuts": tried, "own": decision.effective_threshold, "cost": decision.cost}
    own_weights = assessment.examples.weights_at(assessment.rows)
    own_weights = own_weights / own_weights.mean()  # or a step in their sum would be a cell
    totals = {}
    for name, weights in ("counts", 1.0), ("weights", own_weights):
        sums = [np.bincount(below, weights * own, len(tried) + 1) for own in (~members, members)]
        above = np.cumsum(np.fliplr(sums), axis=1)[:, ::-1]
        tree[name], totals[name] = list(above[:, 1:]), above[:, 0]
    return tree | {"totals": totals}


def at_the_threshold(assessment: Assessment, decision: Decision, own: Measures) -> list[str]:
    """What the model's threshold finds, and what that costs if the user gave costs."""
    name = positive_name(assessment)
    if own.recall is None:
        return []
    text = f"At {threshold_text(decision)}, it finds {share_text(own.recall)} of the rows of {name}"
    if own.precision is not None:
        text += f", and is right for {share_text(own.precision)} of those that it picks"
    if not decision.cost:
        return [f"{text}."]
    miss, alarm = decision.cost
    others, members = assessment.ranking.cumulative[:, -1] / assessment.ranking.weights.sum()
    missed = members * (1 - own.recall)
    cost = miss * missed + alarm * max(own.error - missed, 0)
    return [
        f"{text}.",
        f"Its mistakes cost {figure(cost)} a row, against {figure(miss * members)} for picking no "
        f"row and {figure(alarm * others)} for picking all.",
    ]


def tenth_line(assessment: Assessment) -> list[str]:
    """What acting on the likeliest tenth gives, where the positive class is scarce."""
    taken = assessment.ranking.cumulative
    rows, members = taken.sum(axis=0), taken[1]
    if not 0 < members[-1] < rows[-1] / 3 or len(assessment.rows) < _PARTS:
        return []
    share = np.interp(rows[-1] / _PARTS, rows, members) / members[-1]
    name = positive_name(assessment)
    return [f"The tenth of the rows that it ranks highest holds {share:.0%} of those of {name}."]
