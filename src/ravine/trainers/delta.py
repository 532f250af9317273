"""The delta rule (Widrow and Hoff, 1960), and with a step unit the perceptron's."""

from dataclasses import dataclass

from ravine.errors import InputError
from ravine.network import Network
from ravine.trainers.backprop import Backprop


@dataclass(frozen=True)
class Delta(Backprop):
    """W ← W + rate·(ideal − output)·xᵀ, for a single layer. The settings are `Backprop`'s.

    That is backpropagation on the loss that matches the unit: squared error for a linear unit,
    and cross-entropy for a logistic or softmax one.
    """

    name = "delta"
    default_hidden = ()

    def check(self, network: Network) -> None:
        if len(network.sizes) > 2:
            raise InputError("The delta rule trains one layer. For hidden layers use backprop.")
        if network.output not in ("linear", "logistic", "softmax", "step"):
            raise InputError(
                f"The delta rule needs linear, logistic, softmax or step units, not "
                f"{network.output}. Use backprop."
            )

    def default_loss(self, network: Network) -> str:
        return "cross-entropy" if network.output in ("logistic", "softmax") else "squared"
