"""A model as an ONNX graph in float64, with one input for each column."""

import json
from itertools import groupby
from pathlib import Path

import numpy as np

from ravine.encoding.columns import UNSEEN, Column
from ravine.export.graph import Graph
from ravine.export.guide import Guide, guide_to, unique
from ravine.export.parts import STEPS, Feature, Net, net_of
from ravine.export.spellings import spellings
from ravine.files import replacing
from ravine.maps.model import MapModel
from ravine.maps.space import NUMERIC
from ravine.model.model import Model

_ACROSS = [1]  # the axis of the columns


def write(model: Model | MapModel, path: Path) -> list[Path]:
    guide, inputs = guide_to(model), [column.name for column in model.columns]
    outputs = unique(_output_names(model), inputs)
    g = Graph(inputs + outputs)
    each = [_value(g, *pair) for pair in zip(model.columns, guide.takes, strict=True)]
    values, metadata = g("Concat", *each, axis=1), {}
    if isinstance(model, MapModel):
        _place(g, model, values, outputs)
    else:
        _predict(g, model, values, outputs)
        metadata = {"classes": json.dumps(model.labels.tolist())} if model.classes else {}
    with replacing(path) as draft:
        draft.write_bytes(g.serialised(_manual(model.columns, guide, path, outputs), metadata))
    return [path]


def _output_names(model: Model | MapModel) -> list[str]:
    if isinstance(model, MapModel):
        return ["unit", "segment", "distance"]
    names = [f"predicted_{target.name}" for target in model.targets]
    return names + ["probabilities"] * bool(model.classes)


def _manual(columns: tuple[Column, ...], guide: Guide, path: Path, outputs: list[str]) -> str:
    cells = [
        f"        {column.name!r}: [{column.show(x) if column.kind == 'category' else x!r}],"
        f"  # {takes}"
        for column, x, takes in zip(columns, guide.example.tolist(), guide.takes, strict=True)
    ]
    return "\n".join(
        [
            *guide.about,
            "",
            "Each input is a vector with an entry for each row. A category is a string, and a gap",
            'in it is "". A number is a float64, and so is a date, as days since 1970-01-01. A gap',
            "in either is NaN. Example:",
            "",
            f"    onnxruntime.InferenceSession({path.name!r}).run({outputs!r}, {{",
            *cells,
            "    })",
            f"    # gives {guide.gives}",
        ]
    )


def _value(g: Graph, column: Column, takes: str) -> str:
    """rows x 1"""
    if column.kind != "category":
        unit = ", as days since 1970-01-01" * (column.kind == "date")
        value = g.input(column.name, float, takes + unit)
        for code in column.gap_codes:
            value = g("Where", g("Equal", value, code), np.nan, value)
        return g("Unsqueeze", value, _ACROSS)
    known = spellings(column)
    # ONNX cannot trim text, so the usual stray spaces are listed too.
    forms = " {}", "{} ", " {} "
    known = {form.format(text): code for text, code in known.items() for form in forms} | known
    codes = g(
        "LabelEncoder",
        g.input(column.name, object, takes),
        domain="ai.onnx.ml",
        keys_strings=list(known),
        values_floats=list(known.values()),
        default_float=float(UNSEEN),
    )
    return g("Unsqueeze", g.double(codes), _ACROSS)


def _predict(g: Graph, model: Model, values: str, names: list[str]) -> None:
    nets = [net_of(member) for member in model.members]
    scores = g("Sum", *(g("Mul", _scores(g, net, values), net.share) for net in nets))
    if not model.classes:
        for place, name in enumerate(names):
            g.output(name, g("Gather", scores, place, axis=1), float)
        return
    if len(model.classes) == 2:
        scores = g("Mul", scores, [0.0, 1.0])
    best = g("ArgMax", scores, axis=1, keepdims=0)
    g.output(names[0], g("Gather", model.labels, best), model.labels.dtype)
    meaning = "in the order of the metadata's classes"
    g.output(names[1], g("Softmax", scores, axis=1), float, len(model.classes), meaning=meaning)


def _scores(g: Graph, net: Net, values: str) -> str:
    runs = groupby(net.features, lambda feature: feature.shape)
    signal = g("Concat", *(_features(g, list(run), net, values) for _, run in runs), axis=1)
    for activation, units in net.layers:
        sums = g("Gemm", signal, g.double(units[:, :-1]), g.double(units[:, -1]), transB=1)
        signal = _activate(g, activation, sums)
    if not net.outputs:
        return signal
    centre, spread, gain, limit = np.array(net.outputs, float).T  # None becomes NaN
    straight = g("Add", g("Mul", signal, spread), centre)
    if np.isnan(limit).all():
        return straight
    t = g("Max", g("Min", straight, np.nan_to_num(limit)), -np.nan_to_num(limit))
    # onnxruntime has no Sinh or Asinh in float64.
    bent = g("Mul", g("Sub", g("Exp", t), g("Exp", g("Neg", t))), gain / 2)
    return g("Where", np.isnan(limit), straight, bent)


def _features(g: Graph, run: list[Feature], net: Net, values: str) -> str:
    """A stretch of features with one shape."""
    _, column, fill, offset, scale, gain = map(np.array, zip(*run, strict=True))
    raw, shape = g("Gather", values, column, axis=1), run[0].shape
    gaps = g("IsNaN", raw)
    if shape == "gap":
        return g("Mul", g.double(gaps), gain)
    x = g("Where", gaps, fill, raw)
    if shape == "level":
        return g("Mul", g.double(g("Equal", g.whole(x), offset.astype(np.int64))), gain)
    if shape == "lookup":
        found = g("Gather", net.table, g.whole(g("Add", g("Max", x, 0.0), offset)))
        return g("Mul", g("Where", g("Less", x, 0.0), 0.0, found), gain)
    z = g("Div", g("Sub", x, offset), scale)
    if shape == "squash":
        root = g("Sqrt", g("Add", g("Mul", z, z), 1.0))
        z = g("Mul", g("Sign", z), g("Log", g("Add", g("Abs", z), root)))
    elif shape == "ramp":
        z = g("Clip", z, -1.0, 1.0)
    elif shape == "wave":
        z = g("Sin", g("Mul", z, 2 * np.pi))
    return g("Mul", z, gain)


def _activate(g: Graph, activation: str, sums: str) -> str:
    if activation == "linear":
        return sums
    if not activation.startswith("stepwise"):
        return g({"relu": "Relu", "tanh": "Tanh", "logistic": "Sigmoid"}[activation], sums)
    within = g("Sum", *(g("Mul", g("Clip", sums, -knot, knot), slope) for knot, slope in STEPS))
    both = g("Where", g("Greater", g("Abs", sums), STEPS[-1][0]), g("Sign", sums), within)
    return g("Add", g("Mul", both, 0.5), 0.5) if activation == "stepwise" else both


def _place(g: Graph, model: MapModel, values: str, names: list[str]) -> None:
    space, codebook = model.space, model.codebook
    raw = g("Gather", values, space.column, axis=1)
    gaps = g("IsNaN", raw)
    x, present = g("Where", gaps, 0.0, raw), g.double(g("Not", gaps))
    at_level = g.double(g("Less", g("Abs", g("Sub", x, space.level.astype(float))), 0.5))
    x = g("Where", space.level == NUMERIC, x, at_level)
    point = g("Mul", g("Div", g("Sub", x, space.offset), space.scale), present)
    share = g("ReduceSum", g("Mul", present, space.shares), _ACROSS)
    measured = g("Greater", share, 0.0)
    if space.cosine:
        squares = g("ReduceSum", g("Mul", point, point), _ACROSS)
        measured = g("Greater", squares, 0.0)
        point = g("Div", point, g("Where", measured, g("Sqrt", g("Div", squares, share)), 1.0))
    # Squared distances, less the row's own squared length, in rows x units of memory.
    lengths = g("Gemm", present, codebook**2, transB=1)
    unit = g(
        "ArgMin", g("Gemm", point, codebook, lengths, alpha=-2.0, transB=1), axis=1, keepdims=0
    )
    apart = g("Mul", g("Sub", point, g("Gather", codebook, unit)), present)
    distance = g("Sqrt", g("Div", g("ReduceSum", g("Mul", apart, apart), _ACROSS), share))
    measured, none = g("Squeeze", measured, _ACROSS), "{} if nothing is known of the row"
    for name, found in (names[0], unit), (names[1], g("Gather", model.segments, unit)):
        g.output(name, g("Where", measured, found, -1), np.int64, meaning=none.format(-1))
    distance = g("Where", measured, g("Squeeze", distance, _ACROSS), np.nan)
    g.output(names[2], distance, float, meaning=none.format("NaN"))
