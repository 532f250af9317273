"""Building an ONNX graph, node by node."""

import ast
from collections.abc import Collection
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

# onnxruntime refuses the newest versions, which onnx would choose.
_OPSETS = {"": 13, "ai.onnx.ml": 2}
_IR_VERSION = 7
# Where ONNX's name is not Python's or C's with a capital.
_OPERATORS = {"Mult": "Mul", "USub": "Neg", "Gt": "Greater", "Lt": "Less", "Eq": "Equal"}
_OPERATORS |= {"fabs": "Abs", "fmax": "Max", "fmin": "Min", "isnan": "IsNaN"}
_SPELT_OUT = {  # onnxruntime lacks these in float64
    "asinh": "sign(x) * log(fabs(x) + sqrt(x * x + 1))",
    "sinh": "(exp(x) - exp(-x)) / 2",
}


class Graph:
    """A tensor is known by its name. An argument that is not text becomes a constant."""

    def __init__(self, names: Collection[str]) -> None:
        """`names` are those of the inputs and outputs, which no other tensor may take."""
        self._mark = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in names))
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    def __call__(self, operator: str, *arguments: Any, **attributes: Any) -> str:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in arguments]
        name = f"{self._mark}{operator.lower()}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def formula(self, text: str, **names: Any) -> str:
        """The nodes for a formula, as `ravine.functions` spells one. Comparisons give 1 or 0."""

        def build(node: ast.AST) -> Any:
            match node:
                case ast.Name(name):
                    return names[name]
                case ast.Constant(int(number) | float(number)):
                    return float(number)
                case ast.Call(ast.Name(name), [x]) if name in _SPELT_OUT:
                    return self.formula(_SPELT_OUT[name], x=build(x))
                case ast.Call(ast.Name(name), arguments):
                    return self(_OPERATORS.get(name, name.capitalize()), *map(build, arguments))
                case ast.Compare(left, [operator], [right]):
                    return self.double(operate(operator, left, right))
                case ast.BinOp(left, operator, right):
                    return operate(operator, left, right)
                case ast.UnaryOp(operator, x):
                    return operate(operator, x)

        def operate(operator: ast.AST, *arguments: ast.AST) -> str:
            name = type(operator).__name__
            return self(_OPERATORS.get(name, name), *map(build, arguments))

        return str(build(ast.parse(text, mode="eval").body))

    def double(self, tensor: Any) -> str:
        return self("Cast", tensor, to=onnx.TensorProto.DOUBLE)

    def input(self, name: str, dtype: type, meaning: str) -> str:
        self._inputs.append(_declared(name, dtype, [], meaning))
        return name

    def output(self, name: str, tensor: str, dtype: Any, *width: int, meaning: str = "") -> None:
        self._nodes.append(helper.make_node("Identity", [tensor], [name]))
        self._outputs.append(_declared(name, dtype, list(width), meaning))

    def serialised(self, manual: str, metadata: dict[str, str]) -> bytes:
        domains = {node.domain for node in self._nodes}
        model = helper.make_model(
            helper.make_graph(self._nodes, "ravine", self._inputs, self._outputs, self._constants),
            opset_imports=[
                helper.make_opsetid(*each) for each in _OPSETS.items() if each[0] in domains
            ],
            ir_version=_IR_VERSION,
            producer_name="ravine",
            doc_string=manual,
        )
        helper.set_model_props(model, metadata)
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        name = f"{self._mark}constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _declared(name: str, dtype: Any, width: list[int], meaning: str) -> Any:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, ["rows", *width], meaning)
