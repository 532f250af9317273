"""What all the estimators share: taking any table, seeding, and saving."""

import logging
import secrets
from collections.abc import Callable, Iterable
from functools import cached_property, partial, wraps
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from ravine.arrays import Floats
from ravine.data.collections import computed, is_dask, lengths_of, parts_of, pieces_of
from ravine.data.roles import is_joined_target
from ravine.data.source import Part, Source
from ravine.encoding import to_values
from ravine.encoding.records import plain_values
from ravine.errors import InputError
from ravine.export import export
from ravine.files import FilePath
from ravine.halt import Halt
from ravine.notices import worded
from ravine.prediction import load_kernel
from ravine.tables import as_frame, made_up, renamed

Method = TypeVar("Method", bound=Callable[..., Any])


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A fitted one holds its model in `model_`, which has `offered`: its table's column names."""

    random_state: Any

    @cached_property
    def model_(self) -> Any:
        """The fitted model. A fit puts it in the place of this refusal."""
        raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def save(self, path: FilePath) -> None:
        """Write the file that the command line writes. `ravine.load` opens it."""
        self.model_.save(path)

    def export(self, path: FilePath, force: bool = False) -> None:
        """Write the model for use without ravine. The ending chooses: .onnx, .c, .py or .xlsx.

        A file that ravine did not write is replaced only with `force`.
        """
        export(self.model_, path, force)

    def describe(self) -> str:
        """The summary that the command line prints."""
        return "\n".join([*self.model_.describe(), *self.notices_])

    def why_outside(self, X: Any) -> pd.Series:
        """The input most to blame for each row that `outside_training` flags, or else missing."""
        X = computed(X)
        values = self._values(X)
        if self.model_.task == "dynamic":
            raise InputError("why_outside cannot apply to a dynamic model.")
        names: pd.Series = self.model_.why_outside(values)
        return names.set_axis(X.index) if isinstance(X, pd.DataFrame) else names

    def _adopt(self, model: Any) -> Self:
        self.model_, self.notices_ = model, worded(model.notices)
        self.n_features_in_ = len(model.offered)
        self.__dict__.pop("feature_names_in_", None)
        if not made_up(model.offered):
            self.feature_names_in_ = np.array(model.offered, object)
        return self

    def _new_frame(self, X: Any) -> pd.DataFrame:
        """A table to learn from."""
        frame = as_frame(_two_dimensional(computed(X)))
        if not frame.shape[1]:
            raise InputError(
                f"X has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required."
            )
        if not len(frame):
            raise InputError("The table has no rows.")
        return frame

    def _values(self, X: Any) -> Floats:
        """rows x the model's columns. The kernel serves every size, so that one row is quick."""
        load_kernel()
        columns = self.model_.columns
        values = plain_values(columns, self.model_.offered, X)
        return to_values(columns, self._known_frame(X)) if values is None else values

    def _known_frame(self, X: Any) -> pd.DataFrame:
        """A table for the fitted model. Columns go by name if both have names, else by place."""
        X = computed(X)
        offered = self.model_.offered
        if isinstance(X, pd.Series) and X.name not in offered and X.index.isin(offered).any():
            X = X.to_frame().T  # one row
        if isinstance(X, pd.DataFrame) and made_up(offered):
            X = _in_numbered_order(X)
        if _has_names(X) or not set(offered).isdisjoint(map(str, getattr(X, "columns", ()))):
            frame = as_frame(X, self.model_.table_names)
            if not (made_up(offered) and set(offered).isdisjoint(frame.columns)):
                return frame
        frame = as_frame(_two_dimensional(X), ())
        if frame.shape[1] != len(offered):
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(offered)} features as input."
            )
        return frame.set_axis(list(offered), axis="columns")

    def _targets(self, y: Any) -> pd.DataFrame:
        """Targets keep their names, or are called y, or y1, y2 and so on."""
        y = computed(y)
        named = hasattr(y, "columns") or isinstance(getattr(y, "name", None), str)
        y = y if named or isinstance(y, list | tuple | pd.Series) else np.asarray(y)
        frame = as_frame(y, known=())
        if named:
            return frame
        names = ["y"] if frame.shape[1] == 1 else [f"y{n + 1}" for n in range(frame.shape[1])]
        return renamed(frame, names)

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            return int.from_bytes(self.random_state.bytes(4))
        return secrets.randbits(32) if self.random_state is None else self.random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def warn(notices: Iterable[object], level: int = logging.WARNING) -> None:
    for notice in notices:
        logging.getLogger("ravine").log(level, notice)


def flattened(outputs: Floats) -> Floats:
    """rows x targets, or for one target just a value for each row."""
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def as_tuple(given: Any) -> tuple[Any, ...] | None:
    """A parameter that may be one number, a list or an array."""
    return None if given is None else tuple(np.atleast_1d(given).tolist())


def refuse_names(*columns: Any) -> None:
    for name in columns:
        if isinstance(name, str):
            raise InputError(f"Give the column itself, as in table[{name!r}], and not its name.")


def as_column(cells: Any) -> pd.Series | None:
    if cells is None:
        return None
    frame = as_frame(computed(cells) if hasattr(cells, "dtype") else np.asarray(cells), known=())
    if frame.shape[1] != 1:
        raise InputError("Weights, groups and an order each need one value for each row.")
    return frame.iloc[:, 0].rename(None)


def named_like(table: Any, names: list[str]) -> pd.DataFrame:
    """Columns go by their names, however typed. If they have none of them, they go in order."""
    frame = as_frame(computed(table), names)
    if set(names).isdisjoint(frame.columns) and frame.shape[1] == len(names):
        return renamed(frame, names)
    return frame


def _has_names(X: Any) -> bool:
    if isinstance(X, pd.DataFrame):
        return list(X.columns) != list(range(X.shape[1]))
    if isinstance(X, list | tuple):
        return bool(X) and isinstance(X[0], dict)
    return hasattr(X, "columns") or isinstance(X, dict) or bool(getattr(X, "name", None))


def _in_numbered_order(X: pd.DataFrame) -> pd.DataFrame:
    """Columns called 2, 1, 0 are those of an array, which must get their places back."""
    labels = [str(label) for label in X.columns]
    numbers = [str(place) for place in range(len(labels))]
    return X.set_axis(labels, axis="columns")[numbers] if set(labels) == set(numbers) else X


def _two_dimensional(X: Any) -> Any:
    """A flat list could be one row or one column, unless it is a column with a name."""
    if isinstance(X, list | tuple):
        flat = len(X) > 0 and np.isscalar(X[0])
    else:
        flat = not _has_names(X) and len(getattr(X, "shape", ())) == 1
    if flat:
        raise InputError(
            "X must have rows and columns, not one dimension. Reshape your data with "
            "X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    return X


def source_of(make: Callable[..., pd.DataFrame], *together: Any) -> Source:
    """One table of them all. `make` turns them, or a Dask partition of each, into one frame."""
    if not is_dask(together[0]):
        return Source.of(make(*together))
    parts = parts_of(partial(_part, make), together, Halt())
    return Source.scan(parts, counted=is_joined_target)


def by_partition(method: Method) -> Method:
    """For a Dask X, the method gives Dask arrays, which are worked out where the rows are."""

    @wraps(method)
    def lazily(self: Any, X: Any, *more: Any, **options: Any) -> Any:
        if not is_dask(X):
            return method(self, X, *more, **options)
        from dask import array, delayed

        empty = X._meta if hasattr(X, "columns") else np.empty((0, *X.shape[1:]), X.dtype)
        like = method(self, empty, *more, **options)
        remote = getattr(delayed(self, traverse=False), method.__name__)
        results = [remote(piece, *more, **options) for piece in pieces_of(X)]

        def joined(pieces: list[Any], like: Any) -> Any:
            shapes = [(rows, *like.shape[1:]) for rows in lengths_of(X)]
            chunks = map(partial(array.from_delayed, dtype=like.dtype), pieces, shapes)
            return array.concatenate(list(chunks))

        if isinstance(like, tuple):
            return tuple(joined([each[n] for each in results], own) for n, own in enumerate(like))
        return joined(results, like)

    return cast(Method, lazily)


def _part(make: Callable[..., pd.DataFrame], origin: str, X: Any, *others: Any) -> Part:
    return Part(make(X, *others) if len(X) else pd.DataFrame(), origin)
