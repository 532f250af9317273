"""Carrying on from a saved model's networks, with the rows that they held out still held out."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ravine.encoding.columns import UNSEEN
from ravine.errors import InputError
from ravine.fitting.examples import Examples
from ravine.fitting.job import Job
from ravine.fitting.recipes import obeying
from ravine.fitting.settings import Settings
from ravine.model.member import Member, Recipe
from ravine.model.model import Model
from ravine.model.summary import Scheme
from ravine.text import listing

_CHANGED = (
    "These are not the rows of the earlier fit, with or without more at the end. If the networks "
    "trained on some that are now held out, the validation error flatters them."
)


def resumed_job(examples: Examples, settings: Settings, earlier: Model) -> Job:
    if earlier.summary is None:
        raise InputError("An imported network holds no record of its training to resume from.")
    check_same_shape(settings, earlier)
    scheme, same = _scheme(examples, settings, earlier, earlier.summary.scheme)
    notices = [*examples.notices, *unlearnable(examples, earlier)]
    if scheme.folds and not examples.given and (not same or _CHANGED in earlier.notices):
        notices.append(_CHANGED)
    batch = len(examples) - examples.given < earlier.summary.rows / 2
    examples = replace(examples, notices=tuple(notices), batch=batch)

    recipes: list[Recipe] = []
    starts: dict[tuple[int, int | None, int], Member] = {}
    copies = Counter[int]()
    for member in earlier.members:
        assert member.recipe
        if member.recipe not in recipes:
            recipes.append(member.recipe)
        candidate = recipes.index(member.recipe)
        if not scheme.folds:
            starts[candidate, None, copies[candidate]] = member
        else:  # with given rows, all the folds are alike
            starts[candidate, copies[candidate] if examples.given else member.fold, 0] = member
        copies[candidate] += 1
    # A new network with fewer epochs than the others have had would only spoil them.
    fills = not settings.epochs or all(settings.epochs >= each.epochs for each in recipes)
    if not scheme.folds:
        scheme = replace(scheme, refits=max(copies.values()))
    elif fills:
        recipes += earlier.summary.untried
    recipes = [_carried_on(recipe, settings, scheme) for recipe in recipes]
    return Job(examples, settings, scheme, recipes, starts=starts, fills=fills)


def check_same_shape(settings: Settings, earlier: Model) -> None:
    networks = [member.network for member in earlier.members]
    for what, asked, held in (
        ("task", settings.task, {earlier.task}),
        ("hidden layers", settings.hidden, {network.sizes[1:-1] for network in networks}),
        ("activation", settings.activation, {network.activation for network in networks}),
    ):
        if asked is not None and {asked} != held:
            raise InputError(f"Training cannot resume with a different {what}. Fit afresh.")
    if settings.max_weights and sum(len(each.weights) for each in networks) > settings.max_weights:
        raise InputError("Training cannot resume with fewer weights. Fit afresh.")
    if settings.goal and any(m.decoder and m.decoder.knee.any() for m in earlier.members):
        raise InputError("These networks learn the target's logarithm, so no goal can apply.")
    scheme = earlier.summary and earlier.summary.scheme  # a fit that was cut short planned others
    if settings.members not in (None, len(networks), scheme and (scheme.refits or scheme.folds)):
        raise InputError("Training cannot resume with another number of members. Fit afresh.")


def unlearnable(examples: Examples, model: Model) -> list[str]:
    """A notice of what these rows hold that the networks have no input for."""
    values, lacking = examples.values, np.zeros(len(model.columns), bool)
    if (recipe := model.members[0].recipe) and recipe.style.partial:  # empty in the first batch
        lacking[:] = ~np.isnan(values).all(axis=0)
        lacking[model.members[0].encoder.column] = False
    lacking |= (values == UNSEEN).any(axis=0) & [each.kind == "category" for each in model.columns]
    if not lacking.any():
        return []
    names = listing([model.columns[place].name for place in np.flatnonzero(lacking)])
    return [
        f"The first rows lacked some or all of the values of {names}, so the networks have no "
        f"input for those. To learn from them, fit afresh."
    ]


def _scheme(
    examples: Examples, settings: Settings, earlier: Model, scheme: Scheme
) -> tuple[Scheme, bool]:
    """The split to go on with, and whether it is known to keep every row on its old side."""
    rows, known = len(examples), sum(scheme.parts)
    same = known <= rows and examples.fingerprint(known) == scheme.fingerprint
    if examples.is_structured:
        same &= known == rows
    parts = (*scheme.parts, *[rows - known] * (rows > known)) if same else (rows,)
    scheme = replace(scheme, parts=parts, fingerprint=examples.fingerprint(rows))
    saw_all = scheme.given or any(member.fold is None for member in earlier.members)
    if examples.given:
        most = max(Counter(str(member.recipe) for member in earlier.members).values())
        folds = max(most, scheme.refits or scheme.folds)
        return replace(scheme, folds=folds, share=None, refits=0), same
    if saw_all and settings.validation_share not in (None, 0, scheme.share):
        raise InputError("These networks have learned every row, so none can be held out.")
    if saw_all or settings.validation_share == 0:
        return replace(scheme, folds=0), same
    if settings.validation_share not in (None, scheme.share):
        raise InputError("Training cannot resume with a different validation share. Fit afresh.")
    return scheme, same


def _carried_on(recipe: Recipe, settings: Settings, scheme: Scheme) -> Recipe:
    # A rate, a momentum or a batch size leaves a committee's other trainers as they are.
    if settings.trainer == "auto" and recipe.trainer != "adam" and not scheme.solo:
        settings = replace(settings, options={})
    recipe = obeying(recipe, settings)
    if not scheme.folds:
        return replace(recipe, patience=None)
    # Its length was chosen for one run. In a second, the held-out rows must guard it.
    sized = not scheme.solo or recipe.options.get("schedule", "constant") != "constant"
    guard = sized and settings.goal is None
    return replace(recipe, patience=recipe.patience or recipe.epochs) if guard else recipe
