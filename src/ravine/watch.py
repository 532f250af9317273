"""How a caller follows a fit of any kind, and ends it early."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ravine.halt import Halt

CHECKPOINT_SECONDS = 5.0


@dataclass(frozen=True)
class Watch:
    halt: Halt = field(default_factory=Halt)
    progress: Callable[[str, float], None] | None = None  # what is training, and the share done
    checkpoint: Callable[[Any], None] | None = None  # gets the best model so far
    interval: float = field(default_factory=lambda: CHECKPOINT_SECONDS)  # between checkpoints
