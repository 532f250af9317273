"""Format 1 of the model file, and its migration to today's types.

The fields of these records never change. When a runtime type does, its record's `becomes` follows.
"""

from typing import Any, ClassVar, Literal

import msgspec

from ravine.encoding.columns import Column
from ravine.tables import Notation


class Stored(msgspec.Struct, frozen=True):
    """A record of an old format. `becomes` takes its fields, already migrated, by name."""

    becomes: ClassVar[Any]


def migrate(value: Any) -> Any:
    """`value` with today's types in place of the stored records."""
    if isinstance(value, Stored):
        fields = msgspec.structs.asdict(value)
        return value.becomes(**{name: migrate(each) for name, each in fields.items()})
    return tuple(map(migrate, value)) if isinstance(value, tuple) else value


class ColumnV1(Stored, frozen=True):
    name: str
    kind: Literal["number", "category", "date"]
    levels: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()

    @staticmethod
    def becomes(gaps: tuple[str, ...], **rest: Any) -> Column:
        return Column(notation=Notation(gaps=gaps), **rest)
