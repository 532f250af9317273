"""What a fit will do: its candidates, its folds, the networks to start from, and its time."""

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ravine.data import Dataset, Examples
from ravine.data.split import Fold, Split, folds_to_choose_by, make_folds
from ravine.fitting.radial.scales import Evidence
from ravine.fitting.settings import Settings
from ravine.fitting.trial import TrainingTask
from ravine.kernels.workspace import Centres
from ravine.model import Candidate, Member, Model, Recipe
from ravine.network import Network
from ravine.trainers import LBFGS, RBF, Adam, Bayesian, LevenbergMarquardt
from ravine.training.train import Training

# A stage beside the main training gets this share of the time: the pilot on a sample, the first
# linear fit, measuring the errors, or the check for subjects and time.
SIDE_SHARE = 1 / 3
_OVERTIME_SHARE = 0.1  # after the limit, for what a model can do without
MOMENT = 0.4  # seconds; less is too short for any stage

# A network's place in a plan: its candidate, its fold or None for all the rows, and its copy.
Place = tuple[int, int | None, int]


@dataclass(frozen=True)
class Budget:
    """Some seconds, and the moment at which they are up. Without a limit both are infinite."""

    seconds: float = math.inf
    deadline: float = math.inf  # by `time.monotonic`
    reserved: float = 0.0  # seconds that training must leave for checking subjects and time

    @classmethod
    def start(cls, settings: Settings, data: Dataset) -> "Budget":
        """Start the clock on the user's time limit. Compiling comes first, and does not count."""
        if settings.time_limit is None:
            return cls()
        _compile(settings)
        seconds = settings.time_limit
        reserved = SIDE_SHARE * seconds if data.dependence_candidates else 0.0
        return cls(seconds, time.monotonic() + seconds, reserved)

    @property
    def is_limited(self) -> bool:
        return self.seconds < math.inf

    @property
    def left(self) -> float:
        """The seconds until the deadline, which are negative after it."""
        return self.deadline - time.monotonic()

    @property
    def for_training(self) -> "Budget":
        return Budget(self.seconds - self.reserved, self.deadline - self.reserved)

    @property
    def left_with_overtime(self) -> float:
        return self.left + max(_OVERTIME_SHARE * self.seconds, MOMENT)

    def part(self, share: float = SIDE_SHARE) -> "Budget":
        """Return a share of the seconds, for a stage that starts now."""
        seconds = share * self.seconds
        return Budget(seconds, min(time.monotonic() + seconds, self.deadline))


def _compile(settings: Settings) -> None:
    """Run each kernel that the fit may need, on two rows."""
    trainers = [settings.trainer_class]
    if settings.is_auto:
        trainers = [Adam, Bayesian, LBFGS, LevenbergMarquardt, RBF]
    x = np.eye(2, 1, dtype=np.float32)
    centres = None
    if RBF in trainers:
        centres = Centres(x[:1], "euclidean", np.ones(1))
        Evidence(x, np.ones(2), np.arange(2), "euclidean").slopes(np.arange(2), x, 1.0)
    for trainer in trainers:
        Training(Network((1, 1)), x, x, trainer(), epochs=2, centres=centres, threads=1).run()


@dataclass(frozen=True)
class Plan:
    """The networks that a fit will train, on which rows, and which of them make the model."""

    data: Dataset
    settings: Settings
    split: Split
    recipes: tuple[Recipe, ...] = ()  # the candidates, which are known by their places here
    # The model is made of the folds' networks, or else of so many that are trained on all the rows.
    refits: int = 0
    most_folds: int | None = None  # the split's later ones are left out
    restarts: int = 1  # tries at a lone such network, of which the best is kept
    picks_one: bool = False  # the best candidate is taken alone, and none is blended
    budget: Budget = field(default_factory=Budget)
    is_pilot: bool = False  # `data` is only the sample of a table in partitions
    teachers: Mapping[int | None, tuple[Member, ...]] = field(default_factory=dict)  # by fold

    # The rest is for networks that have been trained before.
    starts: Mapping[Place, Member] = field(default_factory=dict)
    detail_base: Member | None = None  # the network whose residuals a detail network has learned
    adds_networks: bool = True  # a fold with no network to start from gets a new one
    is_small_update: bool = False  # these rows are few beside those that were learned before
    pilot_candidates: tuple[Candidate, ...] = ()  # those that were compared on a sample

    @property
    def examples(self) -> Examples:
        return self.data.examples

    @cached_property
    def folds(self) -> list[Fold]:
        return make_folds(self.examples, self.split)[: self.most_folds]

    @cached_property
    def _folds_to_choose_by(self) -> list[Fold]:
        return folds_to_choose_by(self.examples, self.split, self.folds)

    def networks_on_all_rows(self, candidate: int) -> int:
        """Return how many networks on all the rows take the place of a candidate's folds."""
        if self.refits or not self.folds:
            is_alone = self.recipes[candidate].is_detail or self.recipes[candidate].is_smooth
            return 1 if is_alone else max(self.refits, 1)
        # One radial network is as good as the mean of five, and has a fifth of their centres.
        every_row_is_held_out = not (self.split.share or self.examples.given)
        if self.recipes[candidate].is_radial and every_row_is_held_out and not self.picks_one:
            return 1
        return 0

    def keeps_only_the_best(self, candidate: int) -> bool:
        """Return whether the model takes just one of a candidate's networks."""
        return self.refits == 1 or self.recipes[candidate].is_detail

    def task(self, candidate: int, fold_number: int | None, copy: int = 0) -> TrainingTask:
        """Return the task of a candidate on one fold, or of one of its copies on all the rows."""
        recipe, goal = self.recipes[candidate], self.settings.goal
        rows = self.examples.own_rows
        if fold_number is None:
            fold, seed_of_fold = Fold(rows, rows[:0]), 0
        else:
            fold, seed_of_fold = self._folds_to_choose_by[fold_number], fold_number + 1
        seeds = np.random.SeedSequence((self.split.seed, candidate, copy, seed_of_fold))
        start = self.starts.get((candidate, fold_number, copy))
        is_default = self.settings.is_auto and goal is None
        return TrainingTask(
            candidate,
            recipe,
            fold_number,
            fold,
            seed=int(seeds.generate_state(1)[0]),
            start=start,
            base=self._base(start) if recipe.is_detail else None,
            goal=goal,
            # Where float32 stalls, a network has long since reached the noise of so many rows.
            dtype="float32" if is_default and self.data.partitions else None,
            teachers=self.teachers.get(fold_number, ()) if recipe.taught_rows else (),
            stands_for_all_rows=self.networks_on_all_rows(candidate) > 0,
            is_at_weight_limit=bool(self.settings.max_weights),
            is_small_update=self.is_small_update,
            # Adam's own noise is far above the rounding, and its networks are most of a file.
            half_precision=is_default and not self.picks_one and recipe.trainer.anneals,
        )

    def _base(self, start: Member | None) -> Member | Recipe:
        """Return what a detail network adds to: its old network, or the recipe of a smooth one."""
        if self.detail_base and start:
            return self.detail_base
        if self.detail_base and self.detail_base.recipe:
            return self.detail_base.recipe
        smooth = (r for r in self.recipes if r.is_network and not (r.features.bins or r.log_target))
        return next(smooth, self.recipes[0])


def resumable_networks(model: Model) -> list[tuple[Recipe, Member]]:
    """Return the members that can train further, each with its recipe.

    Of a pair for local detail that is the second. The first, whose residuals it learns, stays.
    """
    networks = [(member.recipe, member) for member in model.committee if member.recipe]
    if model.detail and (second := model.detail[-1]).recipe:
        networks.append((replace(second.recipe, is_detail=True), second))
    return networks


def starting_from(plan: Plan, earlier: Model, networks: Sequence[tuple[Recipe, Member]]) -> Plan:
    """Return the plan for these `networks` of a model. Those of one recipe are one candidate."""
    recipes = tuple(dict.fromkeys(recipe for recipe, _ in networks))
    starts: dict[Place, Member] = {}
    copies = Counter[int]()
    for recipe, member in networks:
        candidate = recipes.index(recipe)
        copy = copies[candidate]
        copies[candidate] += 1
        if not plan.split.folds:
            starts[candidate, None, copy] = member
        elif plan.examples.given:  # all the folds are alike
            starts[candidate, copy, 0] = member
        else:
            starts[candidate, member.fold, 0] = member

    most_copies = max(copies.values())
    if not plan.split.folds:
        plan = replace(plan, refits=most_copies)
    elif plan.examples.given:
        split = replace(plan.split, folds=max(most_copies, plan.split.folds))
        plan = replace(plan, split=split, refits=0)
    base = earlier.detail[0] if earlier.detail else None
    return replace(plan, recipes=recipes, starts=starts, detail_base=base, adds_networks=False)
