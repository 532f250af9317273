"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ravine.errors import InputError
from ravine.tables.names import check_width, tidy
from ravine.tables.sheet import RawSheet, RowBlock, plain

BLOCK = 1 << 21  # cells read at once
_NAMELESS_INDEX = "__index_level_", "__null_dask_index__"  # as pandas and Dask save row labels


def read_parquet(stream: IO[bytes]) -> RawSheet:
    with _refusing_damage():
        # Spark's 9999-12-31 would overflow a count of nanoseconds.
        file = pq.ParquetFile(
            stream, pre_buffer=False, buffer_size=1 << 16, coerce_int96_timestamp_unit="us"
        )
        check_width(file.metadata.num_columns)
        names = file.schema_arrow.names
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
    kept = [place for place, name in enumerate(names) if not name.startswith(_NAMELESS_INDEX)]
    if not kept:
        raise InputError("The table is empty.")

    def blocks() -> Iterator[RowBlock]:
        done = 0
        with _refusing_damage():
            for batch in file.iter_batches(max(BLOCK // len(names), 1024), use_threads=False):
                batch.validate(full=True)
                lines = done + 1 + np.arange(len(batch))
                done += len(batch)
                yield RowBlock(lines, [plain(batch.column(place)) for place in kept])

    return RawSheet(
        [tidy(names[place]) for place in kept],
        blocks,
        stores_types=True,
        place="row",
        roles={tidy(name): "index" for name in index if isinstance(name, str)},
    )


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, UnicodeError, JSONDecodeError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"The Parquet file is damaged or cut short ({reason}).") from error
