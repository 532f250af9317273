"""Dask arrays and DataFrames as partitions."""

import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ravine.data.cluster import OnCluster, check_installed, current_client, gathered
from ravine.data.parts import OnDisk, Parts, T, naming
from ravine.errors import InputError
from ravine.halt import Halt

_MISALIGNED = (
    "X, y and any weights must have the same rows in each partition. Take them from one Dask "
    "DataFrame, or repartition them alike."
)


def is_dask(data: Any) -> bool:
    dask = sys.modules.get("dask")
    return dask is not None and bool(dask.is_dask_collection(data))


def computed(data: Any) -> Any:
    """A Dask collection brought into memory, or anything else as it is."""
    if not is_dask(data):
        return data
    client = current_client()
    if client:
        return gathered(client, client.compute([data]), Halt())[0]
    return data.compute()


def parts_of(make: Callable[..., T], together: Sequence[Any], halt: Halt) -> Parts[T]:
    """Partitions made by `make(name, *pieces)`, on the user's cluster if there is one.

    At least one of `together` is a Dask collection. The others are split as it is, or are None.
    """
    from dask import delayed

    leader = next(each for each in together if is_dask(each))
    leading = pieces_of(leader)
    count = len(leading)
    columns = []
    for each in together:
        if each is leader:
            columns.append(leading)
        elif each is None:
            columns.append([None] * count)
        else:
            columns.append(_split_like(leader, each))
    if any(len(column) != count for column in columns):
        raise InputError(_MISALIGNED)
    made = delayed(_checked, pure=False)
    tasks = [made(make, number, *each) for number, each in enumerate(zip(*columns, strict=True))]
    client = current_client()
    if client:
        check_installed(client)
        return OnCluster(client, client.compute(tasks))
    return OnDisk((task.compute() for task in tasks), halt)


def pieces_of(data: Any) -> list[Any]:
    """A delayed piece for each run of whole rows."""
    if hasattr(data, "chunks"):
        whole_rows = data.rechunk(dict.fromkeys(range(1, data.ndim), -1))
        return list(whole_rows.to_delayed().ravel())
    # Optimising would join the partitions of a narrow table, which then differ from its inputs'.
    return list(data.to_delayed(optimize_graph=False))


def lengths_of(data: Any) -> tuple[int, ...]:
    """The rows in each partition. Unless Dask knows them, this costs a pass."""
    from dask import delayed

    if hasattr(data, "chunks") and np.isfinite(data.shape[0]):
        return tuple(data.chunks[0])
    return tuple(computed(delayed([delayed(len)(piece) for piece in pieces_of(data)])))


def _split_like(leader: Any, data: Any) -> list[Any]:
    """The pieces of `data` that hold the same rows as the partitions of `leader`."""
    if is_dask(data) and not (hasattr(data, "chunks") and np.isfinite(data.shape[0])):
        return pieces_of(data)
    lengths = lengths_of(leader)
    if sum(lengths) != len(data):
        raise InputError(f"There are {sum(lengths):,} rows in one argument, and {len(data):,}.")
    if is_dask(data):
        return pieces_of(data.rechunk({0: lengths}))
    rows = data.iloc if hasattr(data, "iloc") else np.asarray(data)
    return [rows[start:end] for start, end in pairwise(np.cumsum([0, *lengths]))]


def _checked(make: Callable[..., T], number: int, *pieces: Any) -> T:
    if len({len(piece) for piece in pieces if piece is not None}) > 1:
        raise InputError(_MISALIGNED)
    origin = f"partition {number}"
    with naming(origin):
        return make(origin, *pieces)
