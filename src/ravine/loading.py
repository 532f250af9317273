"""Opening any kind of saved model."""

from contextlib import suppress
from pathlib import Path

from ravine.dynamics.model import DynamicModel
from ravine.encoding.columns import known_columns
from ravine.errors import InputError
from ravine.files import FilePath
from ravine.maps.model import MapModel
from ravine.maps.version1 import MapModelV1
from ravine.model import file
from ravine.model.fann import is_fann_network, read_fann_network
from ravine.model.model import Model
from ravine.model.version1.networks import ModelV1
from ravine.tables import read_chunks

AnyModel = Model | MapModel | DynamicModel
_SCHEMAS: dict[str, dict[int, type]] = {
    "network": {1: ModelV1, 2: Model},
    "map": {1: MapModelV1, 2: MapModel},
    "dynamic model": {2: DynamicModel},
}


def load_model(path: FilePath) -> AnyModel:
    """One of ravine's, or a network that FANN saved."""
    return read_fann_network(path) if is_fann_network(path) else file.read(path, _SCHEMAS)


def is_model(path: Path) -> bool:
    """By its ending or its first bytes. It may yet prove to be damaged."""
    if path.suffix == ".ravine" or is_fann_network(path):
        return True
    return path.is_file() and file.is_model_file(path)


def check_not_an_input(model: AnyModel, path: Path) -> None:
    """Refuse to replace a table of the model's inputs, such as the one that it was fitted on."""
    if not path.is_file():
        return
    with path.open("rb") as file:  # earlier predictions need not be read through
        if b"outside_training" in file.readline(2**20):
            return
    names: set[str] = set()
    with suppress(InputError, StopIteration):  # then it is no such table
        names = {*next(read_chunks(path, known=known_columns(model.columns))).frame}
    added = any(name == "outside_training" or name.startswith("predicted_") for name in names)
    inputs = {column.name for column in model.columns} or {*model.table_names}
    if names >= inputs and not (added or "base" in names - inputs):  # explanations have a base
        raise InputError(
            f"Cannot replace {path}: it is a table of this model's inputs. Choose another name."
        )


def load_supervised(path: FilePath) -> Model:
    return supervised(load_model(path), path)


def supervised(model: AnyModel, path: FilePath) -> Model:
    """The regressor or classifier that was loaded from `path`. Any other kind is refused."""
    if isinstance(model, DynamicModel):
        raise InputError(f"{path} holds a dynamic model, to which this command cannot apply.")
    if not isinstance(model, Model):
        raise InputError(f"{path} holds a map, which has no target. Use ravine predict.")
    return model
