"""Opening any kind of saved model."""

from pathlib import Path

from ravine.files import FilePath
from ravine.maps.model import MapModel
from ravine.maps.version1 import MapModelV1
from ravine.model import file
from ravine.model.fann import is_fann_network, read_fann_network
from ravine.model.model import Model
from ravine.model.version1.networks import ModelV1

AnyModel = Model | MapModel
_SCHEMAS: dict[str, dict[int, type]] = {
    "network": {1: ModelV1, 2: Model},
    "map": {1: MapModelV1, 2: MapModel},
}


def load_model(path: FilePath) -> AnyModel:
    """One of ravine's, or a network that FANN saved."""
    return read_fann_network(path) if is_fann_network(path) else file.read(path, _SCHEMAS)


def is_model(path: Path) -> bool:
    """By its ending or its first bytes. It may yet prove to be damaged."""
    if path.suffix == ".ravine" or is_fann_network(path):
        return True
    return path.is_file() and file.is_model_file(path)
