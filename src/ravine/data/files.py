"""The files of a folder or a pattern, which together hold one table."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from ravine import tables
from ravine.data.cluster import gathered
from ravine.data.parts import naming
from ravine.errors import InputError, setting
from ravine.halt import Halt
from ravine.tables import FirstPass, Known, ParsedTable, ReadOptions, SecondPass, decide, scan

MOST_CELLS_IN_MEMORY = 50_000_000
_ENDINGS = {".parquet", ".parq", ".pq", ".csv", ".tsv"}
_BYTES_A_CELL = 5  # in a text file
_GZIP_GAIN = 3
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    """One file of a table, and how to read it."""

    path: str
    name: str = ""  # for messages; "" if the user named just this file
    constants: Mapping[str, Any] = field(default_factory=dict)  # columns that its folders give
    decided: SecondPass | None = None  # how to read it, if it is one of several

    def tables(
        self, options: ReadOptions, known: Known | None, whole: bool = False
    ) -> Iterator[ParsedTable]:
        """Read the file in chunks, or whole."""
        options = self._without_constants(options)
        with naming(self.name):
            for table in tables.read_chunks(self.path, options, known, self.decided, whole):
                absent = {k: v for k, v in self.constants.items() if k not in table.frame}
                yield replace(table, frame=table.frame.assign(**absent)) if absent else table

    def scan(self, options: ReadOptions, known: Known | None) -> tuple[str, FirstPass | None]:
        """The file's name and its first pass, which is None if it has no rows."""
        with naming(self.name), suppress(tables.NoRowsError):
            return self.name, scan(self.path, self._without_constants(options), known)
        return self.name, None

    @property
    def cells(self) -> float:
        """The file's rows times its columns: exact for Parquet, or else a guess from its size."""
        if not Path(self.path).is_file():
            return 0
        import pyarrow.parquet as pq

        with suppress(ValueError, OSError):
            found = pq.read_metadata(self.path)
            return float(found.num_rows * found.num_columns)
        size = Path(self.path).stat().st_size
        return size / _BYTES_A_CELL * (_GZIP_GAIN if self.path.endswith(".gz") else 1)

    def _without_constants(self, options: ReadOptions) -> ReadOptions:
        """The options less those about the folders' columns, which the reader would not find."""
        lists: dict[str, Any] = {
            name: tuple(each for each in getattr(options, name) if each not in self.constants)
            for name in ("untyped", "typed", "numbers", "categories")
        }
        return replace(options, **lists)


def find_files(data: str, options: ReadOptions) -> list[File]:
    """The files of a folder or a pattern, sorted by path. Anything else is one file."""
    path = Path(data).expanduser()
    if path.is_dir():
        root = path
        found = [each for each in path.rglob("*") if _ending(each) in _ENDINGS]
    elif not path.exists() and glob.has_magic(data):
        root = next(folder for folder in path.parents if not glob.has_magic(str(folder)))
        found = [Path(each) for each in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    else:
        return [File(data)]
    # Spark and Dask leave markers and checksums beside the data.
    found = sorted(
        each
        for each in found
        if each.is_file() and not any(p[0] in "._" for p in each.relative_to(root).parts)
    )
    if not found:
        raise InputError(f"There is no Parquet or CSV file in {data}.")
    if len(found) > 1 and (options.skip_lines or options.keep_lines):
        both = setting("skip_lines") + " and " + setting("keep_lines")
        raise InputError(both + " are for one file, and there are several.")
    constants = _constants([each.relative_to(root) for each in found], options)
    return [
        File(os.path.abspath(each), str(each), own)  # noqa: PTH100
        for each, own in zip(found, constants, strict=True)
    ]


def as_one_table(
    files: Sequence[File], options: ReadOptions, known: Known | None, client: Any = None
) -> list[File]:
    """The files that have rows, set to read each column in the one way that suits them all."""
    if not files[0].name:
        return list(files)
    work = partial(File.scan, options=options, known=known)
    scans: Iterator[tuple[str, FirstPass | None]] = map(work, files)
    if client:
        scans = iter(gathered(client, client.map(work, files, pure=False), Halt()))
    decided = decide((name, first) for name, first in scans if first)
    return [replace(file, decided=decided[file.name]) for file in files if file.name in decided]


def by_line(table: ParsedTable) -> pd.DataFrame:
    """The table's frame, with its rows named by their lines in the file."""
    return table.frame.set_axis(table.lines).rename_axis("line")


def is_large(files: list[File]) -> bool:
    return sum(file.cells for file in files) > MOST_CELLS_IN_MEMORY


def check_same_columns(first: str, names: list[str], other: str, others: list[str]) -> None:
    for has, lacks, extra in (
        (first, other, {*names} - {*others}),
        (other, first, {*others} - {*names}),
    ):
        if extra:
            raise InputError(
                f"{has} has a column {min(extra)!r}, and {lacks} has none. All the files must "
                f"have the same columns."
            )


def _ending(path: Path) -> str:
    """A file's last ending, not counting .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _constants(paths: list[Path], options: ReadOptions) -> list[dict[str, Any]]:
    """The columns that each file's folders give it, such as year=2026 (Hive partitioning)."""
    pairs = [[unquote(part).split("=", 1) for part in path.parent.parts] for path in paths]
    given = pd.DataFrame([dict(pair for pair in each if len(pair) == 2) for each in pairs])
    given = given.mask(given == _NO_VALUE)
    for name, cells in given.items():
        numbers = cells.dropna().str.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?").all()
        if name in options.numbers or (numbers and name not in options.categories):
            given[name] = pd.to_numeric(cells, errors="coerce")
    return [{name: cells.iloc[row] for name, cells in given.items()} for row in range(len(paths))]
