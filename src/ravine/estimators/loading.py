"""Opening a saved model as an estimator."""

from typing import Any

from ravine.estimators.base import Estimator
from ravine.estimators.classifier import Classifier
from ravine.estimators.maps import map_estimator
from ravine.estimators.regressor import Regressor
from ravine.files import FilePath
from ravine.fitting.resuming import sole_recipe
from ravine.loading import load_model
from ravine.maps.model import MapModel
from ravine.model.model import Model


def load(path: FilePath) -> Estimator:
    """Open a file from `save` or from the command line. No code in the file is ever run."""
    model = load_model(path)
    if isinstance(model, MapModel):
        return map_estimator(model)
    return (Classifier if model.classes else Regressor)(**_parameters(model))._adopt(model)


def _parameters(model: Model) -> dict[str, Any]:
    """Those that made the model, as far as it shows them."""
    if model.summary is None:
        return {}
    parameters: dict[str, Any] = {"random_state": model.summary.split.seed}
    if recipe := sole_recipe(model):
        parameters |= {"trainer": recipe.trainer.name, "hidden_layer_sizes": recipe.hidden}
    if weights := model.summary.split.class_weights:
        parameters["class_weight"] = weights
    return parameters
