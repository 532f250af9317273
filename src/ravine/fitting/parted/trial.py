"""Training one network on all the partitions."""

from functools import partial
from typing import Any

import numpy as np

from ravine.data.rows import Arrays, stored_rows
from ravine.fitting.examples import Examples
from ravine.fitting.parted.examples import PartedExamples, Piece, Side
from ravine.fitting.parted.preparation import Features, learn_lookups
from ravine.fitting.trial import (
    Entry,
    Peek,
    Trial,
    ideal_outputs,
    train_member,
    untrained,
    validation_rows,
)
from ravine.halt import Halt, Halted
from ravine.training.loop import Callback


def run_on_parts(
    parted: PartedExamples,
    dtype: str | None,
    examples: Examples,
    entry: Entry,
    goal: float | None,
    threads: int,
    halt: Halt,
    callback: Callback,
    peek: Peek,
) -> Trial:
    """As `run_trial`, whose `examples` are here the sample. The entry must have a start."""
    assert entry.start is not None
    try:
        features = learn_lookups(entry.start, parted, halt)
        rows = _stored(parted, features, False, threads, halt)
        validation: tuple[Any, ...] | None
        if parted.held and entry.recipe.patience:
            validation = _stored(parted, features, True, threads, halt), None
        else:  # the user's own rows, or enough for a learning curve
            validation = validation_rows(examples, entry.fold.held, features.member)
    except Halted:
        return untrained(examples, entry)
    return train_member(
        examples,
        entry,
        features.member,
        goal,
        peek,
        X=rows,
        Y=None,
        validation=validation,
        dtype=dtype,
        threads=threads,
        halt=halt,
        callback=callback,
    )


def _stored(
    parted: PartedExamples, features: Features, held: bool, threads: int, halt: Halt
) -> Any:
    task = partial(_arrays, features, parted.rows_of(held), not held)
    return stored_rows(parted.pieces, task, threads, halt)


def _arrays(features: Features, side: Side, training: bool, _: int, piece: Piece | None) -> Arrays:
    rows = side(piece)
    every = np.arange(len(rows))
    ideal = ideal_outputs(rows, every, features.member).astype(np.float32)
    weights = rows.emphasis_at(every)
    return features(rows, training), ideal, *([] if weights is None else [weights])
