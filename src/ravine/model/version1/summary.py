"""Format 1's record of a fit: its recipes, its splits and its errors."""

from ravine.arrays import Floats, Ints
from ravine.encoding.preparation import Style
from ravine.model.measures import Measures
from ravine.model.member import Recipe
from ravine.model.summary import Candidate, History, Scheme, Summary
from ravine.model.version1 import Stored


class StyleV1(Stored, frozen=True):
    squash: str
    bins: int
    bin_gain: float
    keep: int | None
    partial: bool
    becomes = Style


class RecipeV1(Stored, frozen=True):
    hidden: tuple[int, ...]
    activation: str
    trainer: str
    epochs: int
    options: dict[str, bool | int | float | str | None]
    style: StyleV1
    loss: str | None
    l2: float
    bend: bool
    patience: int | None
    becomes = Recipe


class MeasuresV1(Stored, frozen=True):
    rows: int
    error: float
    rms: tuple[float | None, ...]
    mae: tuple[float | None, ...]
    r2: tuple[float | None, ...]
    log_loss: float | None
    confusion: Ints | None
    becomes = Measures


class CandidateV1(Stored, frozen=True):
    name: str
    error: float | None
    folds: int
    share: float
    becomes = Candidate


class HistoryV1(Stored, frozen=True):
    measure: str
    epochs: Ints
    training: Floats
    validation: Floats
    kept_epoch: int
    becomes = History


class SchemeV1(Stored, frozen=True):
    seed: int
    folds: int
    share: float | None
    refits: int
    solo: bool
    parts: tuple[int, ...]
    fingerprint: str
    weight: str | None
    group: str | None
    order: str | None
    given: bool = False
    class_weights: dict[str, float] | str | None = None
    becomes = Scheme


class SummaryV1(Stored, frozen=True):
    rows: int
    stop: str
    training: MeasuresV1
    validation: MeasuresV1 | None
    guess: MeasuresV1
    candidates: tuple[CandidateV1, ...]
    history: HistoryV1
    scheme: SchemeV1
    importance: tuple[float, ...]
    findings: dict[str, float]
    untried: tuple[RecipeV1, ...] = ()
    becomes = Summary
