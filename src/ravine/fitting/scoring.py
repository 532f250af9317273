"""A finished model's errors on the rows of its fit."""

from dataclasses import replace
from functools import partial

import numpy as np

from ravine.arrays import Array, Floats, Ints
from ravine.data.dataset import Dataset
from ravine.data.examples import Examples, thinned
from ravine.data.source import scatter
from ravine.halt import Halt
from ravine.model.measures import ErrorSums, Measures, measure
from ravine.model.model import Model
from ravine.model.summary import Summary

_BUDGET = 3e9  # multiplications for the training error


def training_measures(model: Model, examples: Examples, rows: Ints, hurried: bool) -> Measures:
    """On an even sample of the rows, if all would take long beside the fit itself."""
    rows = thinned(rows, max(500, _affordable_rows(model) // (10 if hurried else 1)))
    return measure(examples, rows, model.predict(examples.values[rows]))


def measured_on_partitions(summary: Summary, model: Model, data: Dataset, halt: Halt) -> Summary:
    """The summary with errors over all the held-out rows, in place of the sample's."""
    assert data.partitions is not None
    own = data.examples.own_rows
    task = partial(_error_sums, model, data.examples.guess(own, 1))
    share = max(len(own), _affordable_rows(model)) / data.rows
    training, _ = data.partitions.training.total(partial(task, share), halt)
    if not data.partitions.held_rows:
        return replace(summary, training=training.measures)
    held, guess = data.partitions.held.total(partial(task, 1.0), halt)
    return replace(
        summary, training=training.measures, validation=held.measures, guess=guess.measures
    )


def _affordable_rows(model: Model) -> int:
    return int(_BUDGET / model.cost)


def _error_sums(model: Model, guess: Floats, share: float, _: int, rows: Examples) -> Array:
    """Of the model and of guessing, on that share of the rows. As an array, they add in pairs."""
    some = np.flatnonzero(scatter(np.asarray(rows.index), 0, 3) < share)
    rows = replace(rows, schema=model.schema)  # with its decision
    own = ErrorSums.at(rows, some, model.predict(rows.values[some]))
    return np.array([own, ErrorSums.of_guesses(rows, some, np.tile(guess, (len(some), 1)))])
