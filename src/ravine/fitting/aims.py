"""What the user asks of the model's answers, checked against the table and put in its schema."""

from dataclasses import replace

from ravine.data.dataset import Dataset
from ravine.encoding.decision import Decision
from ravine.errors import InputError, unknown
from ravine.fitting.settings import Settings
from ravine.model.model import Model
from ravine.tables import folded


def with_aims(data: Dataset, settings: Settings, earlier: Model | None) -> Dataset:
    """What the settings leave open stays as in the `earlier` model."""
    schema = replace(data.examples.schema, decision=decision_of(data, settings, earlier))
    return replace(data, examples=replace(data.examples, schema=schema))


def decision_of(data: Dataset, settings: Settings, earlier: Model | None = None) -> Decision | None:
    """None unless there are two classes."""
    classes = data.examples.schema.targets[0].levels
    threshold, cost = settings.threshold, settings.cost
    if len(classes) != 2:
        if (settings.positive, threshold, cost) != (None, None, None):
            what = f"has {len(classes):,}" if classes else "holds numbers"
            raise InputError(
                f"A positive class, a threshold and costs are for two classes. The target {what}."
            )
        return None
    decision = (earlier and earlier.decision) or Decision.for_the_rarer(data.class_sizes)
    if settings.positive is not None and _place(settings.positive, classes) != decision.positive:
        decision = decision.reversed()
    if threshold or cost:
        pair = cost and (float(cost[0]), float(cost[1]))
        decision = Decision(decision.positive, threshold and float(threshold), pair)
    if decision.cost and settings.class_weights:
        raise InputError("Costs and class weights both favour a class. Give only one of them.")
    return decision


def _place(label: str, classes: tuple[str, ...]) -> int:
    alike = [each for each in classes if folded(each) == folded(label)]
    if label not in classes and len(alike) != 1:
        raise unknown("class", label, classes)
    return classes.index(label if label in classes else alike[0])
