"""Train small neural networks on tables, fast, with an honest error."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ravine.calculation import ErrorCalculation as ErrorCalculation
    from ravine.errors import DivergenceError as DivergenceError
    from ravine.errors import InputError as InputError
    from ravine.errors import TrainingError as TrainingError
    from ravine.estimators.classifier import Classifier as Classifier
    from ravine.estimators.functions import evaluate as evaluate
    from ravine.estimators.functions import load as load
    from ravine.estimators.functions import write_report as write_report
    from ravine.estimators.maps import Kohonen as Kohonen
    from ravine.estimators.maps import SelfOrganizingMap as SelfOrganizingMap
    from ravine.estimators.regressor import Regressor as Regressor
    from ravine.network import Network as Network
    from ravine.tables import read_table as read_table
    from ravine.training.train import train as train

__version__ = "0.1.0"

# Each name's module is imported on first use, so that `import ravine` stays quick.
_HOMES = {
    "Classifier": "estimators.classifier",
    "DivergenceError": "errors",
    "ErrorCalculation": "calculation",
    "InputError": "errors",
    "Kohonen": "estimators.maps",
    "Network": "network",
    "Regressor": "estimators.regressor",
    "SelfOrganizingMap": "estimators.maps",
    "TrainingError": "errors",
    "evaluate": "estimators.functions",
    "load": "estimators.functions",
    "read_table": "tables",
    "train": "training.train",
    "write_report": "estimators.functions",
}
_MODULES = ("plot", "trainers")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"ravine.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'ravine' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"ravine.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES, "__version__"]
