"""The steps of the delta rule and of backpropagation, with every number kept."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ravine.arrays import Floats, Ints
from ravine.calculation import ErrorCalculation, PatternError
from ravine.data import thinned
from ravine.encoding.columns import name_row
from ravine.errors import DivergenceError, InputError, setting
from ravine.network import Layer, Network, split_layers
from ravine.trace.lesson import Lesson, Request
from ravine.trace.preparing import input_names, output_names

SCORED_ROWS = 10_000  # for the error before and after the trace


@dataclass(frozen=True)
class Step:
    """One change of the weights, after one row or a batch of them."""

    rows: Ints
    ideal: Floats  # rows x outputs
    patterns: list[PatternError]
    before: Network
    last_change: Floats  # this and the next are in the order of the weights
    change: Floats
    after: Network
    # Since the pass over the table began, or the trace did.
    earlier_error: float
    global_error: float
    scored: int  # rows

    @property
    def rms(self) -> float:
        return float(np.sqrt(self.global_error / (self.scored * self.before.sizes[-1])))

    def by_layer(self, flat: Floats) -> list[Layer]:
        return split_layers(self.before.sizes, flat)


def take_steps(lesson: Lesson, request: Request) -> list[Step]:
    """From the requested row on, in order. As in training, no batch spans two passes."""
    network, trainer, order = lesson.member.network, lesson.trainer, lesson.labelled
    batch = min(trainer.batch_size or len(order), len(order))
    request.check_size(len(lesson.truth), batch, len(network.weights))
    if request.row - 1 not in order and (request.row > 1 or not len(order)):
        where = name_row(lesson.index, request.row - 1)
        advice = "Choose another with " + setting("row") + "."
        raise InputError(f"Row {request.row} ({where}) lacks a target. " + advice)
    place, change = int(np.searchsorted(order, request.row - 1)), np.zeros_like(network.weights)
    steps, error, scored = list[Step](), 0.0, 0
    for _ in range(request.steps):
        if place >= len(order):
            place, error, scored = 0, 0.0, 0
        rows, calculation = order[place : place + batch], ErrorCalculation(network, lesson.loss)
        ideal, last, earlier = lesson.ideal(rows), change, error
        with np.errstate(over="ignore", invalid="ignore"):
            pairs = zip(lesson.inputs(rows), ideal, strict=True)
            patterns = [calculation.add(*pair) for pair in pairs]
            change = trainer.momentum * last - trainer.rate * calculation.gradient
        place, error, scored = place + batch, error + calculation.global_error, scored + len(rows)
        if not (np.abs(change).max() < 1e30 and error < 1e250):
            advice = "Lower " + setting("rate") + ", give " + setting("scale")
            raise DivergenceError(
                f"The weights diverged in step {len(steps) + 1}: a rate of {trainer.rate:g} is too "
                "large for these numbers. " + advice + ", or trace fewer steps."
            )
        before, network = network, network.with_weights(network.weights + change)
        steps.append(
            Step(rows, ideal, patterns, before, last, change, network, earlier, error, scored)
        )
    return steps


def table_rms(lesson: Lesson, network: Network) -> float:
    """With the weights held still: in the target's own units, or for classes of the outputs."""
    rows, decoder = thinned(lesson.labelled, SCORED_ROWS), lesson.member.decoder
    outputs = network.predict(lesson.inputs(rows))
    truth = lesson.truth[rows] if decoder else lesson.ideal(rows)
    misses = (decoder.decode(outputs) if decoder else outputs) - truth
    return float(np.hypot.reduce(misses.ravel(), initial=0) / np.sqrt(misses.size))


def facts(lesson: Lesson, steps: list[Step]) -> dict[str, Any]:
    network, trainer = lesson.member.network, lesson.trainer
    return {
        "trainer": trainer.name,
        "sizes": network.sizes,
        "activation": network.activation if len(network.sizes) > 2 else None,
        "output_activation": network.output,
        "loss": lesson.loss,
        "rate": trainer.rate,
        "momentum": trainer.momentum,
        "inputs": input_names(lesson),
        "outputs": output_names(lesson),
        "layers": _layers(network.layers),
        "steps": [_step(lesson, step) for step in steps],
        "rms_before": table_rms(lesson, network),
        "rms_after": table_rms(lesson, steps[-1].after),
    }


def _step(lesson: Lesson, step: Step) -> dict[str, Any]:
    rows = [
        {
            "row": int(row) + 1,
            "line": int(lesson.index[row]),
            "inputs": pattern.inputs.tolist(),
            "ideal": ideal.tolist(),
            "sums": [each.tolist() for each in pattern.sums],
            "activations": [each.tolist() for each in pattern.activations],
            "output_errors": pattern.errors[-1].tolist(),
            "hidden_responsibilities": [each.tolist() for each in pattern.errors[:-1]],
            "input_responsibilities": pattern.input_responsibility.tolist(),
            "deltas": [each.tolist() for each in pattern.deltas],
        }
        for row, ideal, pattern in zip(step.rows, step.ideal, step.patterns, strict=True)
    ]
    return {
        "rows": rows,
        "changes": _layers(step.by_layer(step.change)),
        "layers": _layers(step.after.layers),
        "global_error": step.global_error,
        "rms": step.rms,
    }


def _layers(layers: list[Layer]) -> list[dict[str, Any]]:
    return [{"weights": weights.tolist(), "biases": biases.tolist()} for weights, biases in layers]
