"""What a report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    source: str  # a data: address
    size: str  # "small", "tall", "half" or "wide"


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    heads: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # a letter for each column: a name, a figure, or text that may wrap
    size: str = "wide"


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    parts: Sequence[Picture | Table] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    text: str
    own: bool  # the model's, and not a baseline's


@dataclass(frozen=True)
class Verdict:
    headline: str
    details: Sequence[str]
    cautions: Sequence[str]
    measure: str = ""  # what the bars show
    bars: Sequence[Bar] = ()


@dataclass(frozen=True)
class Origin:
    """Where a result came from."""

    data: str = ""  # the file's name
    command: str = ""  # that repeats the run
    reading: Sequence[str] = ()  # the reader's notices


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    verdict: Verdict
    sections: Sequence[Section]
    origin: Origin
