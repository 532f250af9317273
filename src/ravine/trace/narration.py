"""A network's steps as frames: each formula, and then each with its numbers filled in."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ravine.arrays import Floats
from ravine.calculation import PatternError
from ravine.encoding.columns import name_row
from ravine.functions import FUNCTIONS
from ravine.network import Layer
from ravine.trace import preparing
from ravine.trace.learning import Step
from ravine.trace.lesson import Lesson
from ravine.trace.story import (
    Flow,
    Frame,
    Line,
    Node,
    Scene,
    brief,
    cropped,
    factor,
    number,
    products,
    total,
)


@dataclass
class Teller:
    """Tells one step. Layers of nodes count from the inputs; layer n's weights are at n - 1."""

    lesson: Lesson
    layers: list[list[Node]]
    step: Step
    chapter: str = ""
    weights: list[list[list[str]]] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    def tell(self, number: int) -> Iterator[Frame]:
        step, last = self.step, len(self.layers) - 1
        self._show(step.before.layers)
        for row, ideal, pattern in zip(step.rows, step.ideal, step.patterns, strict=True):
            self.chapter = f"Step {number}, row {row + 1} ({name_row(self.lesson.index, row)})"
            self.values, self.notes = {}, {}
            yield self._inputs(row, pattern, ideal)
            for layer in range(1, last + 1):
                yield self._sums(pattern, layer)
                yield self._activations(pattern, layer)
            yield self._errors(pattern, ideal)
            for layer in range(last, 0, -1):
                yield self._deltas(pattern, layer)
                yield self._responsibilities(pattern, layer - 1)
        if len(step.rows) > 1:
            self.chapter = f"Step {number}, after its {len(step.rows)} rows"
            self.values, self.notes = {}, {}
        yield self._changes()
        yield self._new_weights()
        yield self._global_error()

    def _inputs(self, row: int, pattern: PatternError, ideal: Floats) -> Frame:
        lesson, lines = self.lesson, []
        for n, (x, name) in enumerate(self.layers[0]):
            working = preparing.input_working(lesson, lesson.values[row], n)
            gap = working and np.isnan(lesson.values[row, lesson.member.encoder.column[n]])
            lines.append(
                Line(
                    x,
                    working,
                    number(pattern.inputs[n]),
                    x,
                    name + ": a gap, so its median" * bool(gap),
                )
            )
            self.values[x] = brief(pattern.inputs[n])
        for n, (y, name) in enumerate(self.layers[-1]):
            working = preparing.ideal_working(lesson, lesson.truth[row], n)
            lines.append(Line(f"d{n + 1}", working, number(ideal[n]), y, name))
        why = "The row gives the inputs x, and the ideal outputs d that the network should give."
        return self._frame("Inputs and ideal outputs", "", why, lines, 0)

    def _sums(self, pattern: PatternError, layer: int) -> Frame:
        weights, biases = self.step.before.layers[layer - 1]
        sources, sums, lines = _signals(pattern)[layer - 1], pattern.sums[layer - 1], []
        for n, (unit, _) in enumerate(self.layers[layer]):
            working = f"{products(weights[n], sources)} + {factor(biases[n])}"
            lines.append(Line(f"z({unit})", working, number(sums[n]), unit))
            self.notes[unit] = f"z {brief(sums[n])}"
        why = "Each unit multiplies what reaches it by its weights, and adds its bias."
        return self._frame(
            f"Weighted sums of {self._name(layer)}",
            "z = Σ w × input + b",
            why,
            lines,
            layer,
            "forward",
        )

    def _activations(self, pattern: PatternError, layer: int) -> Frame:
        kind, sums, lines = self.step.before.activation_of(layer - 1), pattern.sums[layer - 1], []
        form, values = FUNCTIONS[kind].shown, pattern.activations[layer - 1]
        if kind == "softmax":
            sums = sums - sums.max() * (
                np.abs(sums).max() > 20
            )  # the same shares, without overflow
            lines.append(
                Line(
                    "Σ exp(z)",
                    total(np.exp(sums), lambda n: f"exp({number(sums[n])})"),
                    number(np.exp(sums).sum()),
                )
            )
        for n, (unit, _) in enumerate(self.layers[layer]):
            z = factor(sums[n]) if kind == "logistic" else number(sums[n])
            working = form.format(z=z, powers=lines[0].value if lines else "")
            lines.append(
                Line(unit, working, number(values[n]), unit, self._in_units(layer, values, n))
            )
            self.values[unit] = brief(values[n])
        formula = f"{self._letter(layer)} = {form.format(z='z', powers='Σ exp(z)')}"
        why = f"The {kind} function turns each sum into the unit's activation."
        return self._frame(f"Activations of {self._name(layer)}", formula, why, lines, layer)

    def _errors(self, pattern: PatternError, ideal: Floats) -> Frame:
        lines = []
        for n, (y, _) in enumerate(self.layers[-1]):
            working = f"{number(ideal[n])} - {factor(pattern.outputs[n])}"
            lines.append(Line(f"e({y})", working, number(pattern.errors[-1][n]), y))
            self.notes[y] = f"e {brief(pattern.errors[-1][n])}"
        why = "How far each output falls short of its ideal."
        return self._frame("Output errors", "e = d - y", why, lines, len(self.layers) - 1)

    def _deltas(self, pattern: PatternError, layer: int) -> Frame:
        kind, output = self.step.before.activation_of(layer - 1), layer == len(self.layers) - 1
        errors, values, lines = pattern.errors[layer - 1], pattern.activations[layer - 1], []
        why = "The error times the activation's slope: how much a change of the sum would help."
        if output and (self.lesson.loss == "cross-entropy" or kind in ("step", "linear")):
            form, why = "{e}", "With this unit and this loss, the delta is the error itself."
        elif kind == "softmax":
            form = "{a} × ({e} - {mean})"
            lines.append(Line("Σ e × y", products(errors, values), number(float(errors @ values))))
        else:
            form = "{e} × " + FUNCTIONS[kind].shown_slope
        for n, (unit, _) in enumerate(self.layers[layer]):
            working = form.format(
                e=factor(errors[n]), a=factor(values[n]), mean=factor(float(errors @ values))
            )
            lines.append(
                Line(
                    f"δ({unit})",
                    working * (form != "{e}"),
                    number(pattern.deltas[layer - 1][n]),
                    unit,
                )
            )
            self.notes[unit] = f"δ {brief(pattern.deltas[layer - 1][n])}"
        formula = f"δ = {form.format(e='e', a=self._letter(layer), mean='Σ e × y')}"
        return self._frame(f"Deltas of {self._name(layer)}", formula, why, lines, layer)

    def _responsibilities(self, pattern: PatternError, layer: int) -> Frame:
        weights, deltas, lines = self.step.before.layers[layer][0], pattern.deltas[layer], []
        errors = [pattern.input_responsibility, *pattern.errors][layer]
        for n, (unit, _) in enumerate(self.layers[layer]):
            lines.append(
                Line(f"e({unit})", products(weights[:, n], deltas), number(errors[n]), unit)
            )
            self.notes[unit] = f"e {brief(errors[n])}"
        why = "The deltas flow back through the same weights, and give each its share of the error."
        why += " Training does not need an input's share." * (layer == 0)
        return self._frame(
            f"Responsibility of {self._name(layer)}", "e = Σ w × δ", why, lines, layer, "back"
        )

    def _changes(self) -> Frame:
        step, trainer, lines = self.step, self.lesson.trainer, []
        changes, lasts = (
            list(map(np.column_stack, step.by_layer(each)))
            for each in (step.change, step.last_change)
        )
        for symbol, unit, layer, n, source in self._each_weight():
            deltas = np.array([each.deltas[layer][n] for each in step.patterns])
            inputs = np.array(
                [1 if source < 0 else _signals(each)[layer][source] for each in step.patterns]
            )
            pull = products(deltas, inputs)
            working = f"{number(trainer.rate)} × {f'({pull})' if len(deltas) > 1 else pull}"
            if trainer.momentum:
                working += f" + {number(trainer.momentum)} × {factor(lasts[layer][n, source])}"
            lines.append(Line(f"Δ{symbol}", working, number(changes[layer][n, source]), unit))
        formula = f"Δw = rate × {'Σ ' * (len(step.rows) > 1)}δ × input"
        formula += " + momentum × last Δw" * bool(trainer.momentum)
        why = "Each weight moves by its unit's delta times what it carried. A bias carries 1."
        self._show(step.by_layer(step.change), "Δ")
        self.notes = {unit: note for unit, note in self.notes.items() if note.startswith("δ")}
        return self._frame("Weight changes", formula, why, lines, None, "weights")

    def _new_weights(self) -> Frame:
        step, lines = self.step, []
        flats = step.before.weights, step.change, step.after.weights
        blocks = [list(map(np.column_stack, step.by_layer(each))) for each in flats]
        for symbol, unit, layer, n, source in self._each_weight():
            old, change, new = (each[layer][n, source] for each in blocks)
            lines.append(Line(symbol, f"{number(old)} + {factor(change)}", number(new), unit))
        self._show(step.after.layers)
        self.values, self.notes = {}, {}
        return self._frame(
            "New weights", "w ← w + Δw", "The next row meets these.", lines, None, "weights"
        )

    def _global_error(self) -> Frame:
        step, errors = self.step, np.concatenate([each.errors[-1] for each in self.step.patterns])
        squares = (
            f"{number(step.earlier_error)} + {total(errors**2, lambda n: f'{factor(errors[n])}²')}"
        )
        mean = f"√({number(step.global_error)} / ({step.scored} × {step.before.sizes[-1]}))"
        lines = [Line("S", squares, number(step.global_error)), Line("RMS", mean, number(step.rms))]
        why = "S adds up the squared errors so far in this pass, each from before its own update."
        return self._frame(
            "Global and RMS error", "S ← S + Σ e²,  RMS = √(S / (rows × outputs))", why, lines, None
        )

    def _each_weight(self) -> Iterator[tuple[str, str, int, int, int]]:
        """Its symbol, its unit, and its place as layer, unit and source. A bias's source is -1."""
        for layer, units in enumerate(self.layers[1:]):
            for n, (unit, _) in enumerate(units):
                for source, (sender, _) in enumerate(self.layers[layer]):
                    yield f"w({sender}→{unit})", unit, layer, n, source
                yield f"b({unit})", unit, layer, n, -1

    def _in_units(self, layer: int, outputs: Floats, n: int) -> str:
        decoder = self.lesson.member.decoder
        if (
            layer < len(self.layers) - 1
            or not decoder
            or (value := decoder.decode(outputs)[n]) == outputs[n]
        ):
            return ""
        return f"{self.layers[-1][n].name} of {number(value)}"

    def _show(self, layers: list[Layer], mark: str = "") -> None:
        self.weights = [
            [[mark + text for text in unit] for unit in cropped(*layer)] for layer in layers
        ]

    def _name(self, layer: int) -> str:
        hidden = "the hidden units" if len(self.layers) == 3 else f"hidden layer {layer}"
        return {0: "the inputs", len(self.layers) - 1: "the outputs"}.get(layer, hidden)

    def _letter(self, layer: int) -> str:
        return self.layers[layer][0].symbol[0]

    def _frame(
        self,
        title: str,
        formula: str,
        why: str,
        lines: list[Line],
        layer: int | None,
        flow: Flow = "",
    ) -> Frame:
        scene = Scene(self.weights, dict(self.values), dict(self.notes), layer, flow)
        return Frame(self.chapter, title, formula, why, lines, scene)


def _signals(pattern: PatternError) -> list[Floats]:
    return [pattern.inputs, *pattern.activations]
