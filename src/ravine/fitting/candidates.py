"""The candidates of the `auto` trainer, sized from the table's shape and a budget of operations."""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ravine.data import FOLDS, TINY, Dataset, Examples, thinned
from ravine.encoding import FeatureOptions, Task, Transform
from ravine.encoding.outputs import linear_widths
from ravine.errors import InputError
from ravine.fitting import tuning
from ravine.fitting.recipes import obeying, radial_recipe, sizing_encoder, widest, within_limit
from ravine.fitting.settings import Settings
from ravine.fitting.smooth.network import MOST_ROWS, SEPARATE_TARGETS
from ravine.limits import MAX_NORMAL_WEIGHTS
from ravine.model import Recipe
from ravine.network import count_weights
from ravine.text import curve_positions
from ravine.trainers import LBFGS, RBF, Adam, Bayesian, LevenbergMarquardt

T = TypeVar("T")

_CAUTIOUS = Bayesian(penalty=tuning.FIRM_PENALTY, relevance=True)


@dataclass(frozen=True)
class Size:
    """What the candidates are sized by."""

    rows: int  # in a fold's training part
    features: int  # without bins
    long_tailed: bool  # whether any of them is
    outputs: int
    task: Task
    distinct: tuple[int, ...]  # values in each numeric column that could be binned
    operations: float  # for one network

    @property
    def can_stop(self) -> bool:
        """Whether enough rows are held out to choose a network's epoch."""
        return self.rows >= tuning.STOPPING_ROWS

    @property
    def has_several_targets(self) -> bool:
        return self.task == "regression" and self.outputs > 1

    def binned(self, bins: int) -> tuple[int, int]:
        """Return as many of the bins as can be afforded, and the ramps that they make in all."""
        ramps = sum(min(bins, distinct - 1) for distinct in self.distinct)
        if ramps <= tuning.MOST_RAMPS:
            return (bins, ramps) if ramps else (0, 0)
        return self.binned(bins * 2 // 3 if bins > 4 else 0)

    def solvable(self, steps: int) -> float:
        """Return the most weights for which so many Gauss-Newton steps fit the budget."""
        step = self.operations * tuning.SOLVING_SHARE / steps
        return min(math.sqrt(step / (self.rows * self.outputs)), step ** (1 / 3))

    def is_wide_enough(self, units: int) -> bool:
        """Return whether a hidden layer of so many units is worth a trial."""
        return units >= max(tuning.FEWEST_UNITS, self.outputs / 2)

    def layers(self, depth: int, weights: float, units: int) -> tuple[int, ...]:
        return widest(self.features, depth, self.outputs, weights, units)


def candidates(data: Dataset, settings: Settings, seconds: float = math.inf) -> list[Recipe]:
    """Return the recipes to race within so many seconds, cheapest first.

    For a tiny table, the last can learn it by heart.
    """
    examples = data.examples
    size = _size_of(examples, seconds)
    if settings.options:  # a rate, a momentum, a batch size or dropout: only Adam has them
        recipes = _wide(size)
    elif settings.hidden == ():
        recipes = [_linear(size), *_screened(size)[:1]]
    elif data.is_truth_table:
        recipes = [_by_heart(size)]
    elif len(examples) < TINY:
        recipes = [_linear(size), *_bayesian(size, tuning.TINY_TABLE_WEIGHTS)]
        recipes += [*_smooth(data, size, settings), _by_heart(size)]
    else:
        recipes = _committee(examples, size, settings) + _smooth(data, size, settings)
    if settings.goal is not None:  # it replaces an early stop
        recipes = [replace(recipe, patience=None) for recipe in recipes]
    if settings.max_weights and settings.hidden is None:
        recipes = [_small(recipe, size, settings.max_weights) for recipe in recipes]
        if not (settings.options or settings.goal) and len(examples) >= tuning.TEACHING_FROM:
            recipes += _students(size, settings.max_weights)
    return _obeying_all(recipes, size, settings)


def _committee(examples: Examples, size: Size, settings: Settings) -> list[Recipe]:
    linear, wide = [_linear(size)], _wide(size)
    if size.long_tailed and not settings.max_weights:
        linear.append(with_tails_pulled_in(linear[0]))
    allows_radial = not (settings.hidden or settings.activation or settings.max_weights)
    radial = []
    if allows_radial and not examples.schema.directions:
        radial = [_radial(size, metric) for metric in tuning.NORMS[size.task]]
    tanh = _bayesian(size, tuning.TANH_WEIGHTS)
    if radial and not (examples.classes or settings.members):  # such a blend steadies itself
        wide = wide[1:] if size.can_stop else wide[:1]
        tanh = [each for each in tanh if not (size.can_stop and each.trainer == _CAUTIOUS)]
    recipes = [*linear, *tanh, *_screened(size), *wide, *_for_many_targets(size), *radial]
    if not examples.classes and settings.goal is None and linear_widths(examples.truth).any():
        recipes += [replace(each, log_target=True) for each in (linear[-1], wide[0])]
    if allows_radial and _can_add_detail(examples) and not settings.members:
        recipes.append(replace(_radial(size, "manhattan"), is_detail=True))
    return recipes


def with_tails_pulled_in(recipe: Recipe) -> Recipe:
    return replace(recipe, features=replace(recipe.features, squash="tails"))


def _size_of(examples: Examples, seconds: float) -> Size:
    rows = max(1, round((1 - 1 / FOLDS) * len(examples.own_rows)))
    numeric = [column.kind != "category" for column in examples.schema.columns]
    sample = np.sort(examples.values[thinned(np.arange(len(examples)), 1000)][:, numeric], axis=0)
    distinct = 1 + (np.diff(sample, axis=0) > 0).sum(axis=0)
    by_root_of_rows = tuning.OPERATIONS_BY_ROOT_OF_ROWS * math.sqrt(rows)
    operations = max(by_root_of_rows, tuning.OPERATIONS_A_ROW * rows)
    encoder = sizing_encoder(examples, FeatureOptions())
    long_tailed = Transform.ASINH in encoder.transform
    binnable = tuple(distinct[distinct > 2].tolist())
    operations = min(operations, seconds * tuning.OPERATIONS_A_SECOND)
    task = examples.schema.task
    return Size(rows, len(encoder), long_tailed, examples.outputs, task, binnable, operations)


def _linear(size: Size) -> Recipe:
    recipe = Recipe((), "tanh", Bayesian(), tuning.LINEAR_EPOCHS, FeatureOptions(squash="none"))
    most = max(size.solvable(tuning.LINEAR_STEPS), tuning.LINEAR_ALWAYS_SOLVED)
    if (size.features + 1) * size.outputs <= most:
        return recipe
    if size.has_several_targets and size.rows >= tuning.ROWS_A_WEIGHT * size.features:
        return replace(recipe, trainer=LBFGS(), l2=tuning.SLIGHT_PENALTY)
    return replace(recipe, trainer=LBFGS(), l2=size.features * tuning.PENALTY_A_FEATURE[size.task])


def _bayesian(size: Size, most_weights: float) -> list[Recipe]:
    """Return small tanh networks with Bayesian regularisation."""
    recipes = []
    for depth, units, epochs in tuning.TANH_SHAPES:
        epochs = epochs if size.task == "regression" else int(epochs * tuning.CLASS_EPOCHS)
        weights = min(size.solvable(epochs), most_weights, 40 + 2 * size.rows * size.outputs)
        hidden = size.layers(depth, weights, units)
        if hidden and size.is_wide_enough(hidden[0]):
            trainer = Bayesian(relevance=depth == 1 and size.rows >= tuning.RELEVANCE_ROWS)
            overfits = depth > 1 or size.task == "classification"
            patience = tuning.TANH_PATIENCE if overfits and size.can_stop else None
            recipes.append(Recipe(hidden, "tanh", trainer, epochs, patience=patience))
    depth, units, epochs = tuning.CAUTIOUS
    safe_layers = size.layers(depth, size.rows * size.outputs / tuning.ROWS_A_WEIGHT, units)
    safe_units = safe_layers[0] if safe_layers else 2
    if recipes and size.rows >= TINY and safe_units <= recipes[0].hidden[0] / 2:
        recipes.insert(0, Recipe((max(safe_units, 3),), "tanh", _CAUTIOUS, epochs))
    return recipes


def _for_many_targets(size: Size) -> list[Recipe]:
    """Return tanh networks with units for each target, which normal equations cannot afford."""
    if not size.has_several_targets:
        return []
    units = int(np.clip(tuning.UNITS_A_TARGET * size.outputs, *tuning.SHARED_UNITS))
    patience = tuning.SHARED_PATIENCE if size.can_stop else None
    l2 = tuning.SLIGHT_PENALTY if size.can_stop else tuning.FALLBACK_PENALTY
    recipes = []
    for hidden in (units,), (units, units):
        operations_an_epoch = 6 * size.rows * count_weights((size.features, *hidden, size.outputs))
        epochs = round(np.clip(size.operations / operations_an_epoch, *tuning.SHARED_EPOCHS))
        recipes.append(Recipe(hidden, "tanh", LBFGS(), epochs, l2=l2, patience=patience))
    return recipes


def _screened(size: Size) -> list[Recipe]:
    """Return a linear and a tanh network on the most telling inputs, if there are many."""
    if size.features < max(tuning.SCREENED_FROM, size.rows / tuning.ROWS_A_FEATURE):
        return []
    few, most = tuning.SCREENED_INPUTS
    linear_inputs = int(np.clip(size.rows // 4, few, most))
    units = int(np.clip(size.rows / 100, *tuning.SCREENED_UNITS))
    return [
        Recipe(hidden, "tanh", _CAUTIOUS, tuning.SCREENED_EPOCHS, FeatureOptions(keep=keep))
        for keep, hidden in ((linear_inputs, ()), (few, (units,)))
        if keep < size.features
        if count_weights((keep, *hidden, size.outputs)) <= size.solvable(tuning.SCREENED_STEPS)
    ]


def _smooth(data: Dataset, size: Size, settings: Settings) -> list[Recipe]:
    """Return smooth networks for a small table, unless a setting rules them out."""
    examples = data.examples
    asked = settings.hidden, settings.activation, settings.max_weights, settings.members
    asked_of_training = settings.goal, settings.l2, settings.loss
    if examples.schema.directions or any(asked) or any(asked_of_training):
        return []
    has_every_target = not np.isnan(examples.truth).any()
    most_rows = tuning.SMOOTH_CLASS_ROWS if examples.classes else MOST_ROWS
    if data.all_rows > most_rows or not (has_every_target or size.outputs <= SEPARATE_TARGETS):
        return []
    recipe = Recipe((tuning.SMOOTH_CENTRES,), "smooth", RBF(), tuning.SMOOTH_STEPS)
    if size.features <= tuning.SMOOTH_FEATURES:
        return [recipe]
    names = [column.name for column in examples.schema.columns]
    is_curve = len(curve_positions(names)) > size.features / 2
    fronts = ("principal", "slope") if is_curve else ("principal",)
    return [replace(recipe, front=each, features=FeatureOptions("none")) for each in fronts]


def _radial(size: Size, metric: str) -> Recipe:
    shape = tuning.MOST_CENTRES, size.features, len(size.distinct), tuning.RADIAL_EPOCHS
    return radial_recipe(metric, *shape)


def _can_add_detail(examples: Examples) -> bool:
    """Return whether a radial network can learn residuals from the inputs with no direction."""
    directions = examples.schema.directions
    is_partly_directed = any(directions) and not all(directions)
    return is_partly_directed and not examples.classes and len(examples) >= tuning.DETAIL_ROWS


def _wide(size: Size) -> list[Recipe]:
    shapes = tuning.STOPPED[size.task], _step(tuning.FINE[size.task], size.rows)
    return [_adam(size, shape) for shape in shapes]


def _adam(size: Size, shape: tuning.WideShape) -> Recipe:
    """Return a wide ReLU network on binned inputs, sized for the table."""
    growth = math.sqrt(size.rows / tuning.USUAL_ROWS)
    bins, ramps = size.binned(int(np.clip(shape.bins * growth, *tuning.BINS)))
    hidden = _wide_layers(size, shape)
    batches = math.ceil(size.rows / (shape.batch * _step(tuning.BATCHES, size.rows)))
    batch = math.ceil(size.rows / batches)  # no small batch is left over

    binned_columns = len(size.distinct) if bins else 0
    later_weights = count_weights((*hidden, size.outputs))
    operations_a_row = (  # as the kernels were timed
        6 * later_weights
        + hidden[0] * (4 * size.features + 16 * binned_columns)
        + 60 * sum(hidden)  # activations
        + 60 * (later_weights + hidden[0] * (size.features + ramps)) / batch  # the update
    )
    affordable = size.operations / (operations_a_row * size.rows)
    wants_a_stop = shape.trainer.average
    lacks_a_stop = wants_a_stop and not size.can_stop
    wanted = tuning.UNSTOPPED_EPOCHS if lacks_a_stop else shape.epochs / growth
    epochs = round(np.clip(min(wanted, affordable), *tuning.WIDE_EPOCHS))
    patience = max(tuning.LEAST_PATIENCE, round(tuning.PATIENCE_SHARE * epochs))
    trainer = replace(shape.trainer, batch_size=batch)
    features = FeatureOptions("all", bins, shape.bin_gain / math.sqrt(max(bins, 1) / 16))
    stop = patience if wants_a_stop and size.can_stop else None
    recipe = Recipe(hidden, "relu", trainer, epochs, features, patience=stop)
    return replace(recipe, smoothing=shape.smoothing)


def _wide_layers(size: Size, shape: tuning.WideShape) -> tuple[int, ...]:
    divisor = 2 if size.rows < tuning.NARROW_BELOW_ROWS else 1
    first = shape.first // _step({0: divisor} | tuning.NARROW_FROM, size.features)
    if not shape.second:
        return (first,)
    for_the_outputs = min(tuning.UNITS_AN_OUTPUT * size.outputs, tuning.MOST_SECOND_UNITS)
    return first, max(shape.second, for_the_outputs)


def _step(table: dict[int, T], size: int) -> T:
    """Return the entry for the greatest key that `size` reaches."""
    return table[max(key for key in table if key <= size)]


def _by_heart(size: Size) -> Recipe:
    """Return a network that can learn every row of a small table exactly."""
    hidden = size.layers(1, tuning.BY_HEART_WEIGHTS, max(8, 3 * size.features)) or (4,)
    solvable = count_weights((size.features, *hidden, size.outputs)) <= tuning.BY_HEART_WEIGHTS
    epochs = tuning.BY_HEART_EPOCHS_AN_INPUT * min(size.features, 10)
    trainer = LevenbergMarquardt() if solvable else LBFGS()
    return Recipe(hidden, "tanh", trainer, epochs, l2=tuning.BY_HEART_PENALTY)


def _small(recipe: Recipe, size: Size, most: int) -> Recipe:
    """Return the same kind of network within a limit on the weights, and with plain inputs."""
    depth, features = min(len(recipe.hidden), 2), recipe.features.keep or size.features
    hidden = widest(features, depth, size.outputs, most, max(recipe.hidden, default=0))
    if isinstance(recipe.trainer, Adam):
        trainer = replace(recipe.trainer, dropout=0.0)
        recipe = replace(recipe, trainer=trainer, features=FeatureOptions())
    return replace(recipe, hidden=hidden)


def _students(size: Size, most: int) -> list[Recipe]:
    """Return a network of at most so many weights for a committee to teach, if one fits."""
    hidden = size.layers(2, most, tuning.STUDENT_UNITS)
    if not (hidden and size.is_wide_enough(hidden[0])):
        return []
    rows = min(max(tuning.TAUGHT_ROWS, size.rows), tuning.TAUGHT_CELLS // size.features)
    return [Recipe(hidden, "relu", tuning.STUDENT, tuning.STUDENT_EPOCHS, taught_rows=rows)]


def _obeying_all(recipes: list[Recipe], size: Size, settings: Settings) -> list[Recipe]:
    """Return the recipes under the user's settings. Of those that end up alike, the first stays."""
    obedient: dict[object, Recipe] = {}
    for recipe in recipes:
        if not recipe.hidden and (settings.hidden or settings.activation):
            continue
        recipe = obeying(recipe, settings)
        if settings.max_weights or not recipe.hidden:
            recipe = replace(recipe, features=replace(recipe.features, bins=0))
        if isinstance(recipe.trainer, Adam) and not recipe.hidden:
            recipe = replace(recipe, trainer=replace(recipe.trainer, scale_rate=0.0))
        features = min(recipe.features.keep or size.features, size.features)
        recipe = within_limit(recipe, features, size.outputs, settings.max_weights)
        weights = count_weights((recipe.features.keep or features, *recipe.hidden, size.outputs))
        most = min(MAX_NORMAL_WEIGHTS, max(tuning.ALWAYS_SOLVED, 3 * size.solvable(60)))
        if recipe.trainer.uses_curvature and weights > most:
            recipe = replace(recipe, trainer=LBFGS(), l2=settings.l2 or tuning.FALLBACK_PENALTY)
        obedient.setdefault(_design(recipe), recipe)
    if not obedient:
        raise InputError(f"No hidden layer fits within {settings.max_weights:,} weights.")
    return list(obedient.values())


def _design(recipe: Recipe) -> object:
    """Return what must differ for two candidates to be both worth trying."""
    activation = recipe.activation if recipe.hidden else None
    epochs = recipe.epochs if recipe.has_fixed_length else None
    inputs = recipe.features.bins, recipe.features.keep, recipe.features.squash == "none"
    targets = recipe.log_target, recipe.taught_rows, recipe.front
    return recipe.hidden, activation, type(recipe.trainer), epochs, inputs, targets
