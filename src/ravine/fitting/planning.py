"""The second step of a fit: choosing its candidates and its split."""

import math
from dataclasses import replace

import numpy as np

from ravine.arrays import Floats
from ravine.data import Dataset, Examples, Moments, thinned
from ravine.data.split import FOLDS, FORWARD_FOLDS, TINY, Split, make_folds
from ravine.encoding import FeatureOptions
from ravine.errors import InputError
from ravine.fitting import tuning
from ravine.fitting.blend import blend_networks
from ravine.fitting.candidates import candidates
from ravine.fitting.plan import Budget, Plan
from ravine.fitting.race import race
from ravine.fitting.recipes import named_recipe
from ravine.fitting.resuming import resumed_plan
from ravine.fitting.runner import cross_validate
from ravine.fitting.settings import Settings
from ravine.halt import Watch
from ravine.model import Member, Model, Recipe
from ravine.trainers import Bayesian

_HELD_SHARE = 0.2  # for a single network
_REFITS = 3  # networks on all the rows, where the folds' own will not do
_RESTARTS = 3  # of a lone small network, which may settle in a poor minimum

_PROBE = Recipe((10,), "tanh", Bayesian(), 40, FeatureOptions(keep=16))
_ROWS, _MOST_TARGETS = 600, 64
_LEAST_RATIO = 2  # a smaller ratio of noise is within what the probe can tell
_MOST_RATIO = 100  # beyond this ratio, float32 could no longer follow the noisier target


def make_plan(
    data: Dataset, settings: Settings, earlier: Model | None, budget: Budget, watch: Watch
) -> Plan:
    """Return the plan of a fit's first race.

    On a table in partitions, candidates are compared on its sample, and that race is a pilot.
    """
    if earlier:
        return resumed_plan(data, settings, earlier, budget)
    if data.partitions and (settings.is_auto or budget.is_limited):
        if settings.validation_share:  # the partitions have had their share taken
            settings = replace(settings, validation_share=None)
        plan = replace(fresh_plan(data.sample(), settings, budget.part()), is_pilot=True)
    elif data.partitions and not data.examples.given:  # no partition holds out a row
        plan = fresh_plan(data, replace(settings, validation_share=0), budget)
    else:
        plan = fresh_plan(data, settings, budget)
    if any(recipe.taught_rows for recipe in plan.recipes):  # a small network is to be distilled
        plan = replace(plan, teachers=_train_teachers(plan, watch))
    return plan


def fresh_plan(data: Dataset, settings: Settings, budget: Budget) -> Plan:
    """Return the plan of a fit that starts from nothing."""
    if settings.is_auto and settings.validation_share == 0:
        raise InputError(
            "The auto trainer chooses by held-out rows. To hold out none, name a trainer."
        )
    networks = _networks_wanted(settings)
    is_small = len(data.examples) < TINY or data.is_truth_table
    split, refits = _usual_split(data.examples, settings, networks, is_small)
    if not refits and _folds_fall_short(data.examples, settings, split):
        refits = networks or _REFITS
    picks_one = is_small or networks is not None
    plan = Plan(data, settings, split, refits=refits, picks_one=picks_one, budget=budget)

    if not settings.is_auto:
        return replace(plan, recipes=(named_recipe(data, settings, split, refits),))
    examples = data.examples
    has_usual_folds = not (picks_one or split.share or examples.given or examples.is_structured)
    if has_usual_folds and not examples.classes:
        enough = math.ceil(FOLDS * tuning.ENOUGH_HELD_ROWS / len(examples))
        plan = replace(plan, most_folds=max(enough, tuning.FEWEST_FOLDS))
    recipes = candidates(data, settings, budget.seconds)
    if settings.goal is None:
        noise = relative_noise(data.examples, settings.seed)
        # Adam's steps have one size for all outputs, which would shake those that are scaled down.
        recipes = [r if r.trainer.is_online else replace(r, target_noise=noise) for r in recipes]
    return replace(plan, recipes=tuple(recipes), restarts=_RESTARTS if refits == 1 else 1)


def _networks_wanted(settings: Settings) -> int | None:
    """Return how many networks the model is to have, or None for a committee of any size."""
    if settings.max_weights:
        return 1
    if settings.members:
        return settings.members
    return None if settings.is_auto else 1


def _usual_split(
    examples: Examples, settings: Settings, networks: int | None, is_small: bool
) -> tuple[Split, int]:
    """Return the split, and the refits: how many networks then train on all the rows.

    With no refits, the model is made of the folds' own networks.
    """
    share = settings.validation_share
    split = Split(settings.seed, networks or FOLDS, share, parts=(len(examples),))
    if share == 0:
        return replace(split, folds=0, share=None), networks or 1
    if share or examples.given:  # the user has set the held-out rows aside
        return split, 0
    if is_small or (settings.is_auto and networks == 1):  # no row can be spared from the model
        return replace(split, folds=FOLDS), networks or _REFITS
    if networks == 1:  # a named trainer trains once
        return replace(split, share=_HELD_SHARE), 0
    if examples.order is not None:  # no fold trains on the latest rows, which matter most
        return replace(split, folds=FORWARD_FOLDS), networks or _REFITS
    return split, 0


def _folds_fall_short(examples: Examples, settings: Settings, split: Split) -> bool:
    """Return whether groups or an order leave the folds' networks too few, or short of a class."""
    if examples.given or not examples.is_structured:
        return False
    one_fold_for_each_member = not split.share and split.folds == settings.members
    if one_fold_for_each_member and examples.groups is not None:
        group_count = examples.groups.max() + 1
        if group_count < split.folds:
            return True
    if not examples.classes:
        return False
    # A network would never give a class that lies wholly in its held-out groups or times.
    class_count = len(np.unique(examples.codes))
    folds = make_folds(examples, split)
    return any(len(np.unique(examples.codes[fold.train])) < class_count for fold in folds)


def _train_teachers(student: Plan, watch: Watch) -> dict[int | None, tuple[Member, ...]]:
    """Train a default committee on a student's folds, and return its members for each fold.

    The key None has the members that teach the student on all the rows.
    """
    own = student.settings
    settings = Settings(loss=own.loss, epochs=own.epochs, seed=own.seed, threads=own.threads)
    plan = replace(
        fresh_plan(student.data, settings, student.budget.part(tuning.TEACHER_TIME)),
        split=student.split,
        most_folds=None,
        refits=0 if student.examples.order is None else 1,
        restarts=1,
        picks_one=False,
    )
    blend = blend_networks(plan, race(plan, replace(watch, checkpoint=None)))
    return dict([(None, blend.members), *blend.members_by_fold.items()])


def relative_noise(examples: Examples, seed: int) -> tuple[float, ...]:
    """Return each target's noise over the least noisy one's, in their standard deviations.

    A small network learns each target alone. The result is empty if all are about alike.
    """
    if not 1 < examples.truth.shape[1] <= _MOST_TARGETS:
        return ()
    some = examples.take(thinned(examples.own_rows, _ROWS))
    noise = np.array([_noise(some, place, seed) for place in range(some.truth.shape[1])])
    ratios: Floats = np.nan_to_num(noise / np.fmin.reduce(noise), nan=1).clip(1, _MOST_RATIO)
    return tuple(ratios.tolist()) if ratios.max() > _LEAST_RATIO else ()


def _noise(examples: Examples, place: int, seed: int) -> float:
    """Return one target's held-out error over its standard deviation, or NaN if none is known."""
    truth = examples.truth[:, [place]]
    schema = replace(examples.schema, targets=(examples.schema.targets[place],))
    alone = Examples(schema, examples.values, truth, truth, examples.index, examples.weights)
    alone = alone.take(~np.isnan(truth[:, 0]))
    std = Moments.of(alone.truth).std[0]
    if len(alone) < TINY or not std:
        return np.nan
    trials = cross_validate(alone, [_PROBE], make_folds(alone, Split(seed, 1, share=0.25)), seed)
    if not trials:
        return np.nan
    errors = (trials[0].scores - alone.truth[trials[0].task.fold.held]) / std
    return max(float(np.sqrt(np.mean(errors**2))), 1e-9)
