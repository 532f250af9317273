"""Where a trained model goes, with its checkpoints, and where a report goes."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from ravine.cli import console
from ravine.files import replacing

if TYPE_CHECKING:
    from ravine.loading import AnyModel
    from ravine.report.writing import Subject


def save_report(path: Path, subject: "Subject", data: str, reading: Sequence[str]) -> None:
    from ravine.report.page import Origin
    from ravine.report.writing import write_report

    name = "" if data == "-" else Path(data).name
    write_report(subject, path, Origin(name, shlex.join(["ravine", *sys.argv[1:]]), reading))
    console.tell(f"Wrote {path}.")


def checkpoint_of(model: Path) -> Path:
    return model.with_name(f"{model.stem}.checkpoint{model.suffix}")


def latest(model: Path) -> Path:
    """The model, or the checkpoint that a fit left beside it when it was killed."""
    checkpoint = checkpoint_of(model)
    if checkpoint.exists() and not (
        model.exists() and model.stat().st_mtime > checkpoint.stat().st_mtime
    ):
        console.tell(f"Resuming from the checkpoint {checkpoint}.")
        return checkpoint
    return model


@dataclass
class Destination:
    """A checkpoint has a file of its own, so that a fit that fails harms no earlier model."""

    path: Path
    named: bool  # by the user, who then means to replace what is there
    _checkpointed: bool = False

    def checkpoint(self, model: "AnyModel") -> None:
        if self.path.is_file() or not self.path.exists():
            model.save(checkpoint_of(self.path))
            self._checkpointed = True

    def save(self, model: "AnyModel", interrupted: bool = False) -> None:
        if self.path.is_file() and (interrupted or not self.named):
            previous = self.path.with_name(f"{self.path.stem}.previous{self.path.suffix}")
            for number in count(2):  # a second Ctrl-C must not cost the last finished model
                if not (interrupted and previous.exists()):
                    break
                previous = self.path.with_stem(f"{self.path.stem}.previous-{number}")
            with replacing(previous) as draft:
                shutil.copyfile(self.path, draft)
            console.tell(f"The earlier {self.path} is now {previous}.")
        model.save(self.path)
        checkpoint_of(self.path).unlink(missing_ok=True)
        console.tell(f"Saved {self.path}.")

    def conclude(self, model: "AnyModel", interrupted: bool, as_json: bool) -> None:
        console.tell(*map(str, model.notices))
        self.save(model, interrupted)
        if as_json:
            console.say_json(model.facts() | {"model": str(self.path)})
        else:
            console.say(*model.describe())

    def save_checkpoint(self) -> None:
        """When the fit cannot wind up in time, its last checkpoint is the best there is."""
        from ravine.loading import load_model

        if self._checkpointed:
            self.save(load_model(checkpoint_of(self.path)), interrupted=True)
        else:
            console.tell("Interrupted before there was a model to save.")

    def discard_checkpoint(self) -> None:
        if self._checkpointed:
            checkpoint_of(self.path).unlink(missing_ok=True)
