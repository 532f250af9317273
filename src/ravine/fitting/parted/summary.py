"""Making a model that was put together on the sample speak for all the rows."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from ravine.arrays import Array, Floats
from ravine.data.source import scatter
from ravine.fitting.parted.examples import PartedExamples, Piece, Side
from ravine.fitting.parted.scoring import Errors
from ravine.fitting.race import guesses
from ravine.halt import Halt, Halted
from ravine.model.model import Model
from ravine.model.summary import Summary

_SCORING = 3e9  # multiplications for the training error


def completed(
    model: Model, parted: PartedExamples, first: Model | None = None, halt: Halt | None = None
) -> Model:
    """`first` chose its networks. Without a `halt`, or after one, the errors stay the sample's."""
    assert model.summary is not None and model.domain is not None
    # The sample has too many rows of a rare class, and too few to calibrate the probabilities by.
    total = sum(member.share for member in model.members)
    members = tuple(replace(member, share=member.share / total) for member in model.members)
    moments, domain = parted.moments, model.domain
    numeric = np.array([column.kind != "category" for column in model.columns])
    domain = replace(
        domain,
        low=np.where(numeric, np.fmin(domain.low, moments.low), domain.low),
        high=np.where(numeric, np.fmax(domain.high, moments.high), domain.high),
        gappy=moments.weight < moments.rows,
    )
    scheme = replace(model.summary.scheme, given=bool(parted.sample.given and not parted.held))
    summary = replace(model.summary, rows=moments.rows, scheme=scheme, untried=())
    if first and first.summary and len(first.summary.candidates) > 1:
        tried = [replace(c, name=f"{c.name} (sample)", share=0.0) for c in first.summary.candidates]
        summary = replace(summary, candidates=(*summary.candidates, *tried))
    if halt is not None:
        with suppress(Halted):
            summary = _measured(summary, replace(model, members=members), parted, halt)
    return replace(model, members=members, summary=summary, domain=domain)


def _measured(summary: Summary, model: Model, parted: PartedExamples, halt: Halt) -> Summary:
    sample = parted.sample
    rows = np.arange(len(sample) - sample.given)
    bare = replace(model, summary=None, domain=None, intervals=None)  # it goes to every partition
    weights = sum(len(member.network.weights) for member in model.members)
    stride = max(1, int(parted.moments.rows / max(len(rows), _SCORING / weights)))

    sides, guess = (parted.rows_of(False), parted.rows_of(True)), guesses(sample, rows, rows[:1])
    errors = parted.pieces.total(partial(_errors, bare, guess, stride, sides), halt)
    summary = replace(summary, training=errors[0].measures)
    if not parted.held:
        return summary
    return replace(summary, validation=errors[1].measures, guess=errors[2].measures)


def _errors(
    model: Model, guess: Floats, stride: int, sides: tuple[Side, Side], _: int, piece: Piece | None
) -> Array:
    """Of the model on one training row in `stride` and on the held-out rows, and of guessing."""
    training, held = (side(piece) for side in sides)
    some = np.flatnonzero(scatter(np.asarray(training.index), 0, 3) * stride < 1)
    every, classes = np.arange(len(held)), bool(model.classes)
    cases = (
        (training, some, model.predict(training.values[some])),
        (held, every, model.predict(held.values)),
        (held, every, np.tile(guess, (len(held), 1))),
    )
    # As an array, they add up place by place.
    return np.array([Errors.of(e.truth[at], p, classes, e.weights_at(at)) for e, at, p in cases])
