"""Arguments and options that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from ravine.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Group:
    """Options that several commands take: the parameters of `build`."""

    build: Callable[..., Any]
    varies: bool = False


def group(build: Callable[..., T]) -> T:
    """As a parameter's default: the command takes `build`'s options, and gets what it returns."""
    return Group(build)  # type: ignore[return-value]


def variants(build: Callable[..., T]) -> dict[str, T]:
    """As `group`, but an option may be given several values, and each combination is built.

    The keys tell them apart, as in "--rate 0.1".
    """
    return Group(build, varies=True)  # type: ignore[return-value]


@dataclass(frozen=True)
class Option:
    """As a parameter's default: an option with this help. A list's may be repeated."""

    text: str
    metavar: str = ""  # by default it goes by the type
    default: Any = None  # ... if the option is required


option: Any = Option  # so that it can be the default of a parameter of any type


def flag(text: str) -> Any:
    return option(text, default=False)


@contextmanager
def expecting(name: str, what: str, given: object) -> Iterator[None]:
    """Refuse an option's value if the block cannot parse it."""
    try:
        yield
    except ValueError:
        raise InputError(f"{name} takes {what}, not {given!r}.") from None


Files = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A table: CSV, Excel, Parquet and more; a folder or a quoted pattern; - for stdin.",
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")]
AS_JSON = flag("Print one JSON object and nothing else.")
SEED = option("The same seed gives the same result. Default: 0.", default=0)
ALARM_RATE = option("The share of sound rows to flag. Default: 0.01.", "P")
THREADS = option("Default: one for each core.")
TARGETS = option("The column to predict.", "COL")
IGNORE = option("Leave this column out.", "COL")
REPORT = option("Also write a page that shows it.", "FILE.html")
WITH_ROWS = flag("Let that page hold rows of the table, for its readers to try.")
ROWS_FILE = option("A .csv, .tsv, .parquet or .xlsx file. Default: stdout.")
