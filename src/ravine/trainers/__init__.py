"""The trainers. Each is frozen settings, a separate state, and a way to take steps."""

from importlib import import_module
from pkgutil import iter_modules

from ravine.trainers.adam import Adam as Adam
from ravine.trainers.backprop import Backprop as Backprop
from ravine.trainers.base import Trainer as Trainer
from ravine.trainers.bayesian import Bayesian as Bayesian
from ravine.trainers.delta import Delta as Delta
from ravine.trainers.lbfgs import LBFGS as LBFGS
from ravine.trainers.levenberg_marquardt import LevenbergMarquardt as LevenbergMarquardt
from ravine.trainers.rbf import RBF as RBF
from ravine.trainers.rprop import Rprop as Rprop
from ravine.trainers.scg import SCG as SCG

# Every trainer in this folder, by its name. The imports above are only for type checkers.
TRAINERS: dict[str, type[Trainer]] = {
    each.name: each
    for module in iter_modules(__path__)
    for each in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(each, type) and issubclass(each, Trainer) and each is not Trainer
}
globals().update({each.__name__: each for each in TRAINERS.values()})
