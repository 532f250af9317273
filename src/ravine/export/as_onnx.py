"""A model as an ONNX graph in float64, with one input for each column."""

import ast
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ravine.arrays import Ints
from ravine.encoding import UNSEEN, Column
from ravine.export.outline import Outline, spellings, takes
from ravine.functions import FUNCTIONS
from ravine.primitives import LOOKUP, Dense, Distances, Elementwise, Primitive
from ravine.text import distinct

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

_ACROSS = [1]  # the axis of the columns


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


def files(outline: Outline, path: Path) -> dict[Path, bytes]:
    model, metadata, parts = outline.model, {}, []
    inputs, outputs = [column.name for column in model.columns], ["unit", "segment", "distance"]
    if outline.kind != "map":
        outputs = [f"predicted_{target.name}" for target in model.targets]
    outputs += ["probabilities"] if outline.kind == "classification" else []
    outputs = distinct([*inputs, *outputs], [])[len(inputs) :]
    g = Graph(inputs + outputs)
    values = g("Concat", *(_value(g, column) for column in model.columns), axis=1)
    for share, steps in outline.chains:
        x = values
        for step in steps:
            x = _step(g, step, x)
        parts.append(g("Mul", x, share))
    scores = g("Sum", *parts)
    if outline.kind == "map":
        _place(g, model.segments, scores, outputs)
    elif outline.kind == "regression":
        each = [g("Gather", scores, place, axis=1) for place in range(len(outputs))]
        for place, function, limit in outline.limits:
            each[place] = g.formula(f"{function}(x, limit)", x=each[place], limit=limit)
        for name, predicted in zip(outputs, each, strict=True):
            g.output(name, predicted, float)
    else:
        held_back = g("Sub", scores, np.array([0, outline.lead])) if outline.lead else scores
        best = g("ArgMax", held_back, axis=1, keepdims=0)
        g.output(outputs[0], g("Gather", model.labels, best), model.labels.dtype)
        chances, meaning = g("Softmax", scores, axis=1), "in the order of the metadata's classes"
        g.output(outputs[1], chances, float, len(model.classes), meaning=meaning)
        metadata["classes"] = json.dumps(model.labels.tolist())
    return {path: g.serialised(_manual(outline, path, outputs), metadata)}


def _manual(outline: Outline, path: Path, outputs: list[str]) -> str:
    each = zip(outline.model.columns, outline.example.tolist(), strict=True)
    cells = [
        f"        {column.name!r}: [{column.show(x) if column.kind == 'category' else x!r}],"
        f"  # {takes(column)}"
        for column, x in each
    ]
    return "\n".join(
        [
            *outline.about,
            "",
            "Each input is a vector with an entry for each row. A category is a string, and a gap",
            'in it is "". A number is a float64, and so is a date, as days since 1970-01-01. A gap',
            "in either is NaN. Example:",
            "",
            f"    onnxruntime.InferenceSession({path.name!r}).run({outputs!r}, {{",
            *cells,
            "    })",
            f"    # gives {outline.gives}",
        ]
    )


def _value(g: Graph, column: Column) -> str:
    """rows x 1"""
    if column.kind != "category":
        unit = ", as days since 1970-01-01" * (column.kind == "date")
        value = g.input(column.name, float, takes(column) + unit)
        for code in column.gap_codes:
            value = g("Where", g("Equal", value, code), np.nan, value)
        if column.fences:
            low, high = column.fences
            outlying = g("Or", g("Less", value, low), g("Greater", value, high))
            value = g("Where", outlying, np.nan, value)
        return g("Unsqueeze", value, _ACROSS)
    known = spellings(column)
    # ONNX cannot trim text, so the usual stray spaces are listed too.
    forms = " {}", "{} ", " {} ", "\xa0{}", "{}\xa0", "\xa0{}\xa0"
    known = {form.format(text): code for text, code in known.items() for form in forms} | known
    codes = g(
        "LabelEncoder",
        g.input(column.name, object, takes(column)),
        domain="ai.onnx.ml",
        keys_strings=list(known),
        values_floats=list(known.values()),
        default_float=float(UNSEEN),
    )
    return g("Unsqueeze", g.double(codes), _ACROSS)


def _step(g: Graph, step: Primitive, x: str) -> str:
    if isinstance(step, Elementwise):
        return g("Concat", *(_elementwise(g, step, *run, x) for run in step.runs), axis=1)
    if isinstance(step, Dense):
        weights, biases = g.double(step.units[:, :-1]), g.double(step.units[:, -1])
        sums = g("Gemm", x, weights, biases, transB=1)
        return g.formula(FUNCTIONS[step.function].formula, x=sums)
    return g.formula(FUNCTIONS[step.function].formula, x=_distances(g, step, x))


def _elementwise(g: Graph, step: Elementwise, function: str, run: slice, inputs: str) -> str:
    """A stretch of outputs with one function."""
    source, offset, scale, gain, shift, at_gap = (array[run] for array in step.arrays[1:])
    x = g("Gather", inputs, source, axis=1)
    z = g.formula("(where(isnan(x), 0, x) - offset) / scale", x=x, offset=offset, scale=scale)
    if function == LOOKUP:
        y = g("Gather", step.table, g("Cast", z, to=onnx.TensorProto.INT64))
    else:
        y = g.formula(FUNCTIONS[function].formula, x=z)
    return g("Where", g("IsNaN", x), at_gap, g("Add", shift, g("Mul", gain, y)))


def _distances(g: Graph, step: Distances, x: str) -> str:
    """In rows x centres of memory. With nothing to measure, 0 / 0 gives the gaps."""
    known, x = g.formula("where(isnan(x), 0, 1)", x=x), g.formula("where(isnan(x), 0, x)", x=x)
    share = g("MatMul", known, step.shares[:, None])
    if step.metric == "manhattan":
        total = g("Mul", share, 0.0)
        for place, centres in enumerate(step.centres.T):
            k, a = (g("Gather", each, [place], axis=1) for each in (known, x))
            total = g.formula("total + k * fabs(a - c)", total=total, k=k, a=a, c=centres)
        return g("Div", total, share)
    length = g("ReduceSum", g("Mul", x, x), _ACROSS)  # squared
    if step.metric == "cosine":
        x, length = g.formula("x / sqrt(length / share)", x=x, length=length, share=share), share
    lengths = g("Gemm", known, step.centres**2, length, transB=1)
    squares = g("Gemm", x, step.centres, lengths, alpha=-2.0, transB=1)
    return g.formula("sqrt(fabs(squares) / share)", squares=squares, share=share)


def _place(g: Graph, segments: Ints, distances: str, names: list[str]) -> None:
    unit = g("ArgMin", distances, axis=1)
    least = g("Squeeze", g("GatherElements", distances, unit, axis=1), _ACROSS)
    unit, none = g("Squeeze", unit, _ACROSS), "{} if nothing is known of the row"
    for name, found in (names[0], unit), (names[1], g("Gather", segments, unit)):
        g.output(name, g("Where", g("IsNaN", least), -1, found), np.int64, meaning=none.format(-1))
    g.output(names[2], least, float, meaning=none.format("NaN"))
