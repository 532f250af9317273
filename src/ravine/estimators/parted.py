"""Dask DataFrames and arrays in the estimators."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from ravine.data.collections import is_dask, lengths_of, parts_of, pieces_of
from ravine.data.parts import naming
from ravine.data.roles import is_joined_target
from ravine.data.source import Part, Source
from ravine.halt import Halt

Method = TypeVar("Method", bound=Callable[..., Any])


def parted_table(make: Callable[..., pd.DataFrame], *together: Any) -> Source:
    """`make` turns a partition of each collection into one frame."""
    parts = parts_of(partial(_part, make), together, Halt())
    return Source.scan(parts, counted=is_joined_target)


def by_partition(method: Method) -> Method:
    """For a Dask X, the method gives Dask arrays, which are worked out where the rows are."""

    @wraps(method)
    def lazily(self: Any, X: Any, *more: Any, **options: Any) -> Any:
        if not is_dask(X):
            return method(self, X, *more, **options)
        from dask import array, delayed

        call = partial(_call, self, method.__name__, more, options)
        like = call(X._meta if hasattr(X, "columns") else np.empty((0, *X.shape[1:]), X.dtype))
        model, several = delayed(call, traverse=False), isinstance(like, tuple)
        results = [delayed(_apply)(model, piece) for piece in pieces_of(X)]
        pairs = list(zip(results, lengths_of(X), strict=True))
        arrays = tuple(
            array.concatenate(
                [
                    array.from_delayed(
                        each[place] if several else each, (rows, *own.shape[1:]), own.dtype
                    )
                    for each, rows in pairs
                ]
            )
            for place, own in enumerate(like if several else [like])
        )
        return arrays if several else arrays[0]

    return cast(Method, lazily)


def _call(estimator: Any, name: str, more: tuple[Any, ...], options: dict[str, Any], X: Any) -> Any:
    return getattr(estimator, name)(X, *more, **options)


def _apply(call: Callable[[Any], Any], X: Any) -> Any:
    return call(X)


def _part(make: Callable[..., pd.DataFrame], number: int, X: Any, *others: Any) -> Part:
    with naming(source := f"partition {number}"):
        return Part(make(X, *others) if len(X) else pd.DataFrame(), source)
