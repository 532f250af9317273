"""What the training loop asks of a trainer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

from ravine.arrays import Floats
from ravine.errors import InputError, require
from ravine.network import Network
from ravine.objective import Error, Objective


class Trainer(ABC):
    """A way to lower the error. Each subclass is a frozen dataclass of its settings."""

    name: ClassVar[str]
    default_epochs: ClassVar[int] = 1000
    # Whether an epoch's error was added up while the weights moved, and so describes none of them.
    running_error: ClassVar[bool] = False
    # Whether every accepted step lowers the loss, so that the trainer knows when it is done.
    converges: ClassVar[bool] = False
    # Whether it solves a system as large as the network, which must therefore be small.
    uses_curvature: ClassVar[bool] = False
    # What a fit gives it unless the user says otherwise. With no hidden layer here, it takes none.
    default_hidden: ClassVar[tuple[int, ...]] = (20,)
    default_activation: ClassVar[str] = "tanh"
    default_patience: ClassVar[int | None] = 50  # None if it needs no early stop
    aliases: ClassVar[dict[str, str]] = {}  # its own names for a fit's options

    @classmethod
    def defaults_for(
        cls, inputs: int, hidden: tuple[int, ...], rows: int, asked: dict[str, Any]
    ) -> dict[str, Any]:
        """Settings that suit a fit of this size, where the user has `asked` for some."""
        return {}

    @property
    def settings(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def is_online(self) -> bool:
        """Whether it updates the weights after every few rows, so that no cluster can share it."""
        return bool(self.settings.get("batch_size") or self.settings.get("dropout"))

    @property
    def anneals(self) -> bool:
        """Whether its steps settle over one run, so that another run starts afresh."""
        return bool(self.settings.get("schedule", "constant") != "constant")

    @abstractmethod
    def start(self, weights: Floats, seed: int) -> Any:
        """A fresh state: a dataclass of numbers and arrays, one of them `weights`.

        It holds nothing that depends on the rows, so training may resume on others.
        """

    @abstractmethod
    def steps(self, objective: Objective, state: Any, epochs: int) -> Iterator[Error]:
        """Advance `state` an epoch at a time. Ending means that no step helps any more."""

    def check(self, network: Network) -> None:
        """Refuse a network that this trainer cannot train."""
        if network.output == "step":
            raise InputError("A step unit has no slope. Only the delta rule can train it.")

    def default_loss(self, network: Network) -> str:
        return "cross-entropy" if network.output == "softmax" else "squared"

    def findings(self, state: Any) -> dict[str, float]:
        """What the trainer learned besides the weights."""
        return {}


def check_batches(rate: float, batch_size: int | None) -> None:
    require(0 < rate < float("inf"), "The rate", rate, "above 0")
    whole = batch_size is None or (isinstance(batch_size, Integral) and batch_size > 0)
    require(whole, "The batch size", batch_size, "a whole number above 0")


def check_share(setting: str, value: float) -> None:
    require(0 <= value < 1, setting, value, "at least 0 and below 1")
