"""Saving a trained model, with its checkpoints and backups."""

import shutil
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from ravine.errors import InputError, setting
from ravine.files import is_stream, replacing
from ravine.loading import AnyModel, load_model
from ravine.model.file import is_model_file
from ravine.workflows import Tell


def checkpoint_of(model: Path) -> Path:
    return model.with_name(f"{model.stem}.checkpoint{model.suffix}")


def latest(model: Path, tell: Tell) -> Path:
    """Return the model's path, or that of a checkpoint which a killed fit left beside it."""
    checkpoint = checkpoint_of(model)
    saved = model.stat().st_mtime if model.exists() else 0
    if checkpoint.is_file() and is_model_file(checkpoint) and checkpoint.stat().st_mtime >= saved:
        tell(f"Resuming from the checkpoint {checkpoint}.")
        return checkpoint
    return model


def _is_foreign(path: Path) -> bool:
    """Whether it holds something other than one of ravine's models."""
    return path.is_file() and path.stat().st_size > 0 and not is_model_file(path)


@dataclass
class Destination:
    """Where a model is saved. Checkpoints go beside it, so a failed fit harms no earlier model."""

    path: Path
    named: bool  # by the user, who then means to replace what is there
    tell: Tell = lambda _: None
    _checkpointed: bool = False
    _warned: bool = False

    def __post_init__(self) -> None:
        if _is_foreign(self.path):
            raise InputError(
                f"Cannot replace {self.path}, which is not one of ravine's models. Choose another "
                "name with " + setting("output") + "."
            )

    def checkpoint(self, model: AnyModel) -> None:
        """Save the model so far. A failure is told once, and the fit carries on."""
        if is_stream(self.path):
            return
        try:
            path = checkpoint_of(self.path)
            if _is_foreign(path):
                raise InputError(f"Cannot replace {path}, which is not one of ravine's models.")
            model.save(path)
            self._checkpointed = True
        except InputError as failure:
            if not self._warned:
                self.tell(f"{failure} The fit carries on without that checkpoint.")
            self._warned = True

    def save(self, model: AnyModel, interrupted: bool = False) -> None:
        """Save the model. An earlier one is kept beside it, unless the user meant to replace it."""
        if self.path.is_file() and (interrupted or not self.named):
            endings = chain([""], (f"-{number}" for number in count(2)))
            names = (self.path.with_stem(f"{self.path.stem}.previous{end}") for end in endings)
            previous = next(name for name in names if not name.exists())
            with replacing(previous) as draft:
                shutil.copyfile(self.path, draft)
            self.tell(f"The earlier {self.path} is now {previous}.")
        model.save(self.path)
        checkpoint = checkpoint_of(self.path)
        if checkpoint.is_file() and not _is_foreign(checkpoint):
            checkpoint.unlink()
        self.tell(f"Saved {self.path}.")

    def save_checkpoint(self) -> None:
        """Save the last checkpoint as the model, for a fit that cannot wind up in time."""
        if self._checkpointed:
            self.save(load_model(checkpoint_of(self.path)), interrupted=True)
        else:
            self.tell("Interrupted before there was a model to save.")

    def discard_checkpoint(self) -> None:
        if self._checkpointed:
            checkpoint_of(self.path).unlink(missing_ok=True)
