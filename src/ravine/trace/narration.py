"""The trace of a network: each formula of each step, with its numbers filled in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ravine.arrays import Floats
from ravine.calculation import PatternError
from ravine.encoding.columns import name_row
from ravine.functions import FUNCTIONS
from ravine.network import Layer, Network, unit_names
from ravine.text import count
from ravine.trace import learning, preparing, story
from ravine.trace.lesson import Lesson, Request
from ravine.trace.story import Answers, Frame, Line, Node, Scene, Story, factor, number, products


def network_story(lesson: Lesson, request: Request) -> Story:
    steps, sizes = learning.take_steps(lesson, request), lesson.member.network.sizes
    inputs, outputs = preparing.input_names(lesson), preparing.output_names(lesson)
    layers = [[Node(unit) for unit in each[: story.shown(len(each))]] for each in unit_names(sizes)]
    for end, names in (0, inputs), (-1, outputs):
        named = zip(layers[end], names, strict=False)
        layers[end] = [Node(unit, name) for (unit, _), name in named]
    rule = "The delta rule" if lesson.trainer.name == "delta" else "Backpropagation"
    networks = [lesson.member.network, *(step.after for step in steps)]
    return Story(
        title=f"{rule} on a {'-'.join(map(str, sizes))} network",
        setting=[_rule(lesson), *lesson.notes, *story.cut_notice(sizes)],
        layers=layers,
        sizes=sizes,
        steps=len(steps),
        tell=lambda n: _Narrator(lesson, layers, steps[n - 1]).tell(n),
        measure="RMS error",
        error=lambda n: learning.table_rms(lesson, networks[n]),
        answers=_answers(lesson, networks, outputs) if len(lesson.columns) == 2 else None,
        outcome=[_outcome(lesson, steps[-1].after, len(steps))],
        facts=lambda: learning.facts(lesson, steps),
    )


def _answers(lesson: Lesson, networks: list[Network], outputs: list[str]) -> Answers:
    """The classes, or the first target in its own units."""
    member, rows, classes = lesson.member, lesson.labelled, lesson.targets[0].levels
    ideal = lesson.ideal(rows) if classes else lesson.truth[rows, :1]
    sharp = member.network.output == "step" and np.unique(lesson.ideal(rows)).tolist() == [0, 1]

    def answer(network: Network, values: Floats) -> Floats:
        if sharp:
            sizes, weights = network.sizes, network.weights
            network = Network(sizes, network.activation, "logistic", weights=weights)
        found = network.predict(member.encoder.encode(values))
        return member.decoder.decode(found)[:, :1] if member.decoder else found

    return Answers(
        caption="The network's output for every pair of inputs, under the table's rows.",
        columns=lesson.columns,
        values=lesson.values[rows],
        names=classes if len(classes) > 2 else outputs[:1],
        ideal=ideal,
        after=lambda n: (partial(answer, networks[n]), np.empty((0, 2))),
        classes=classes,
        sharp=sharp,
    )


def _rule(lesson: Lesson) -> str:
    network, trainer = lesson.member.network, lesson.trainer
    hidden = f"{network.activation} hidden units and " if len(network.sizes) > 2 else ""
    loss = lesson.loss.replace("squared", "squared error")
    momentum = f", with momentum {trainer.momentum:g}" if trainer.momentum else ""
    return (
        f"It has {hidden}{network.output} outputs. "
        f"The loss is {loss}, and the rate is {trainer.rate:g}{momentum}."
    )


def _outcome(lesson: Lesson, trained: Network, steps: int) -> str:
    before, after = (learning.table_rms(lesson, net) for net in (lesson.member.network, trained))
    rows, most = len(lesson.labelled), learning.SCORED_ROWS
    where = f"the table's {count(rows, 'row')}" if rows <= most else f"{most:,} of the table's rows"
    error = "RMS error in the target's units" if lesson.member.decoder else "outputs' RMS error"
    return (
        f"Over {where}, the {error} was {number(before)} with the first weights, and is "
        f"{number(after)} after {count(steps, 'step')}."
    )


@dataclass
class _Narrator:
    """Writes out one step. Layers count from the inputs, so layer n's weights are at n - 1."""

    lesson: Lesson
    layers: list[list[Node]]
    step: learning.Step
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
            if working and np.isnan(lesson.values[row, lesson.member.encoder.column[n]]):
                name += ": missing, so its median"
            lines.append(Line(x, working, number(pattern.inputs[n]), x, name))
            self.values[x] = story.brief(pattern.inputs[n])
        for n, (y, name) in enumerate(self.layers[-1]):
            working = preparing.ideal_working(lesson, lesson.truth[row], n)
            lines.append(Line(f"d{n + 1}", working, number(ideal[n]), y, name))
        why = "The row gives the inputs x, and the ideal outputs d that the network should give."
        return self._frame("Inputs and ideal outputs", "", why, lines, 0)

    def _sums(self, pattern: PatternError, layer: int) -> Frame:
        (w, b), x = self.step.before.layers[layer - 1], _signals(pattern)[layer - 1]
        sums, title = pattern.sums[layer - 1], f"Weighted sums of {self._name(layer)}"
        lines = self._lines(layer, "z", sums, lambda n: f"{products(w[n], x)} + {factor(b[n])}")
        why = "Each unit multiplies what reaches it by its weights, and adds its bias."
        return self._frame(title, "z = Σ w × input + b", why, lines, layer, "forward")

    def _activations(self, pattern: PatternError, layer: int) -> Frame:
        kind, sums, lines = self.step.before.activation_of(layer - 1), pattern.sums[layer - 1], []
        form, values = FUNCTIONS[kind].shown, pattern.activations[layer - 1]
        if kind == "softmax":
            if np.abs(sums).max() > 20:
                sums = sums - sums.max()  # the same shares, without overflow
            working = story.total(np.exp(sums), lambda n: f"exp({number(sums[n])})")
            lines.append(Line("Σ exp(z)", working, number(np.exp(sums).sum())))
        for n, (unit, _) in enumerate(self.layers[layer]):
            z = factor(sums[n]) if kind == "logistic" else number(sums[n])
            working = form.format(z=z, powers=lines[0].value if lines else "")
            remark = self._in_units(values, n) if layer == len(self.layers) - 1 else ""
            lines.append(Line(unit, working, number(values[n]), unit, remark))
            self.values[unit] = story.brief(values[n])
        formula = f"{self._letter(layer)} = {form.format(z='z', powers='Σ exp(z)')}"
        why = f"The {kind} function turns each sum into the unit's activation."
        return self._frame(f"Activations of {self._name(layer)}", formula, why, lines, layer)

    def _errors(self, pattern: PatternError, ideal: Floats) -> Frame:
        y, errors = pattern.outputs, pattern.errors[-1]
        lines = self._lines(-1, "e", errors, lambda n: f"{number(ideal[n])} - {factor(y[n])}")
        why = "How far each output falls short of its ideal."
        return self._frame("Output errors", "e = d - y", why, lines, len(self.layers) - 1)

    def _deltas(self, pattern: PatternError, layer: int) -> Frame:
        kind, output = self.step.before.activation_of(layer - 1), layer == len(self.layers) - 1
        e, a, lines = pattern.errors[layer - 1], pattern.activations[layer - 1], []
        form, mean = "{e} × " + FUNCTIONS[kind].shown_slope, float(e @ a)
        why = "The error times the activation's slope: how much a change of the sum would help."
        if output and (self.lesson.loss == "cross-entropy" or kind in ("step", "linear")):
            form, why = "{e}", "With this unit and this loss, the delta is the error itself."
        elif kind == "softmax":
            form = "{a} × ({e} - {mean})"
            lines.append(Line("Σ e × y", products(e, a), number(mean)))

        def working(n: int) -> str:
            filled = form.format(e=factor(e[n]), a=factor(a[n]), mean=factor(mean))
            return "" if form == "{e}" else filled

        lines += self._lines(layer, "δ", pattern.deltas[layer - 1], working)
        formula = f"δ = {form.format(e='e', a=self._letter(layer), mean='Σ e × y')}"
        return self._frame(f"Deltas of {self._name(layer)}", formula, why, lines, layer)

    def _responsibilities(self, pattern: PatternError, layer: int) -> Frame:
        weights, deltas = self.step.before.layers[layer][0], pattern.deltas[layer]
        errors = [pattern.input_responsibility, *pattern.errors][layer]
        lines = self._lines(layer, "e", errors, lambda n: products(weights[:, n], deltas))
        why = "The deltas flow back through the same weights, and give each its share of the error."
        if layer == 0:
            why += " Training does not need an input's share."
        title = f"Responsibility of {self._name(layer)}"
        return self._frame(title, "e = Σ w × δ", why, lines, layer, "back")

    def _changes(self) -> Frame:
        step, trainer, lines = self.step, self.lesson.trainer, []
        for symbol, unit, place, (layer, n, source) in self._each_weight():
            deltas = np.array([each.deltas[layer][n] for each in step.patterns])
            inputs = [1 if source < 0 else _signals(each)[layer][source] for each in step.patterns]
            pull = products(deltas, np.array(inputs))
            working = f"{number(trainer.rate)} × {f'({pull})' if len(deltas) > 1 else pull}"
            if trainer.momentum:
                working += f" + {number(trainer.momentum)} × {factor(step.last_change[place])}"
            lines.append(Line(f"Δ{symbol}", working, number(step.change[place]), unit))
        formula = f"Δw = rate × {'Σ ' * (len(step.rows) > 1)}δ × input"
        if trainer.momentum:
            formula += " + momentum × last Δw"
        why = "Each weight moves by its unit's delta times what it carried. A bias carries 1."
        self._show(step.by_layer(step.change), "Δ")
        self.notes = {unit: note for unit, note in self.notes.items() if note.startswith("δ")}
        return self._frame("Weight changes", formula, why, lines, None, "weights")

    def _new_weights(self) -> Frame:
        step, lines, why = self.step, [], "The next row meets these."
        for symbol, unit, place, _ in self._each_weight():
            working = f"{number(step.before.weights[place])} + {factor(step.change[place])}"
            lines.append(Line(symbol, working, number(step.after.weights[place]), unit))
        self._show(step.after.layers)
        self.values, self.notes = {}, {}
        return self._frame("New weights", "w ← w + Δw", why, lines, None, "weights", updated=True)

    def _global_error(self) -> Frame:
        step, errors = self.step, np.concatenate([each.errors[-1] for each in self.step.patterns])
        added = story.total(errors**2, lambda n: f"{factor(errors[n])}²")
        squares = f"{number(step.earlier_error)} + {added}"
        mean = f"√({number(step.global_error)} / ({step.scored} × {step.before.sizes[-1]}))"
        lines = [Line("S", squares, number(step.global_error)), Line("RMS", mean, number(step.rms))]
        why = "S adds up the squared errors so far in this pass, each from before its own update."
        formula = "S ← S + Σ e²,  RMS = √(S / (rows × outputs))"
        return self._frame("Global and RMS error", formula, why, lines, None)

    def _lines(
        self, layer: int, letter: str, each: Floats, working: Callable[[int], str]
    ) -> list[Line]:
        """A line for each unit's number, which is noted under the unit too."""
        units = [unit for unit, _ in self.layers[layer]]
        self.notes |= {unit: f"{letter} {story.brief(each[n])}" for n, unit in enumerate(units)}
        return [Line(f"{letter}({u})", working(n), number(each[n]), u) for n, u in enumerate(units)]

    def _each_weight(self) -> Iterator[tuple[str, str, int, tuple[int, int, int]]]:
        """Its symbol, its unit, its place among all, and as (layer, unit, source or -1)."""
        places = self.step.by_layer(np.arange(len(self.step.change)))
        for layer, (weights, biases) in enumerate(places):
            for n, (unit, _) in enumerate(self.layers[layer + 1]):
                for source, (sender, _) in enumerate(self.layers[layer]):
                    yield f"w({sender}→{unit})", unit, weights[n, source], (layer, n, source)
                yield f"b({unit})", unit, biases[n], (layer, n, -1)

    def _in_units(self, outputs: Floats, n: int) -> str:
        decoder = self.lesson.member.decoder
        value = (decoder.decode(outputs) if decoder else outputs)[n]
        return "" if value == outputs[n] else f"{self.layers[-1][n].name} of {number(value)}"

    def _show(self, layers: list[Layer], mark: str = "") -> None:
        cropped = [story.cropped(*layer) for layer in layers]
        self.weights = [[[mark + text for text in unit] for unit in units] for units in cropped]

    def _name(self, layer: int) -> str:
        hidden = "the hidden units" if len(self.layers) == 3 else f"hidden layer {layer}"
        return {0: "the inputs", len(self.layers) - 1: "the outputs"}.get(layer, hidden)

    def _letter(self, layer: int) -> str:
        return self.layers[layer][0].symbol[0]

    def _frame(
        self, title: str, formula: str, why: str, lines: list[Line],
        layer: int | None, flow: story.Flow = "", updated: bool = False,
    ) -> Frame:  # fmt: skip
        scene = Scene(self.weights, dict(self.values), dict(self.notes), layer, flow, updated)
        return Frame(self.chapter, title, formula, why, lines, scene)


def _signals(pattern: PatternError) -> list[Floats]:
    return [pattern.inputs, *pattern.activations]
