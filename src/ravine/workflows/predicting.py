"""Using a model on a table: adding its predictions to the rows, or scoring it on known targets."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ravine.data.parts import naming
from ravine.dynamics.model import DynamicModel, tabulate
from ravine.encoding import Column, to_values
from ravine.errors import InputError, setting
from ravine.evaluation import new_rows
from ravine.evaluation.assessment import Assessment
from ravine.maps.model import MapModel
from ravine.model import Measures, Model, drift, wording
from ravine.model.drift import Drift, told
from ravine.notices import worded
from ravine.prediction import blocks, load_kernel
from ravine.tables import Known, as_kind, reading_of
from ravine.text import count
from ravine.workflows.opening import Table

Piece = tuple[pd.DataFrame, pd.DataFrame]  # some rows, and the columns to add to them

if TYPE_CHECKING:
    from ravine.workflows.reporting import Subject

_PAGE_ROWS, _PAGE_CELLS = 200_000, 10_000_000  # a larger table's page is drawn from a sample
_CHECKED_ROWS = 10_000  # without a page, these show whether a worse error is chance
_MOST_TABULATED = 30  # classes in a printed confusion table


@dataclass
class Predictions:
    """A table's rows with their predictions, a piece at a time, so that any file fits in memory.

    The counts and the notices are complete once all the pieces have been taken.
    """

    model: Model | MapModel | DynamicModel
    table: Table
    interval: float | None = None
    ahead: int | None = None
    threads: int | None = None
    why: bool = False
    horizon: int | None = None

    def __post_init__(self) -> None:
        self.rows, self.outside, self.kept = 0, 0, 0
        self.drift = Drift(self.model.columns, self.model.histograms)

    def frames(self, numeric_targets: bool = False) -> Iterator[pd.DataFrame]:
        """Yield the pieces. True values stay as they are written, unless `numeric_targets`."""
        for frame, added in self._pieces():
            self.rows += len(frame)
            self.outside += int(added["outside_training"].sum())
            if self.model.histograms:
                self.drift.add(to_values(self.model.columns, frame))
            numeric = self.model.targets if numeric_targets else ()
            yield _beside(_for_writing(self.model.known, numeric, frame), added)

    @property
    def notices(self) -> list[str]:
        flagged = f"{self.outside:,} {'is' if self.outside == 1 else 'are'} outside"
        where = ": see the column outside_training" if self.outside else ""
        rest = f", and left the other {self.kept:,} unchanged" if self.kept else ""
        total = f"Predicted {count(self.rows - self.kept, 'row')}{rest}."
        return [f"{total} {flagged} what training covered{where}.", *told(self.drift.moves)]

    def facts(self) -> dict[str, Any]:
        moved = list(map(asdict, self.drift.moves))
        return {"rows": self.rows, "outside_training": self.outside, "moved": moved}

    def _pieces(self) -> Iterator[Piece]:
        model = self.model
        if isinstance(model, DynamicModel):  # each row depends on those before it
            if self.why:
                raise InputError(setting("why") + " cannot apply to a dynamic model.")
            frame = self.table.loaded(model.known).head.frame
            frame, added = tabulate(model, frame, self.interval, self.ahead, self.horizon)
            self.kept = int(((added["steps_ahead"] == 0) | added.iloc[:, 0].isna()).sum())
            yield frame, added
            return
        if self.ahead is not None or self.horizon is not None:
            named = setting("horizon" if self.ahead is None else "ahead")
            raise InputError(named + " is for a model fitted with " + setting("dynamic") + ".")
        width = 1 + sum(len(each.levels) or 1 for each in model.targets)  # of the added columns
        for source, chunk in self.table.chunks(model.known):
            load_kernel((self.rows + len(chunk)) * model.cost)
            for some in blocks(len(chunk), width):
                frame = chunk.iloc[some]
                with naming(source):
                    added = model.tabulate(frame, self.interval, self.threads)
                if self.why:
                    names = model.why_outside(to_values(model.columns, frame))
                    added["outside_because"] = names.to_numpy()
                yield frame, added


def _for_writing(known: Known, numeric: Sequence[Column], frame: pd.DataFrame) -> pd.DataFrame:
    """Mark as UTC the times that the reader has converted, and make the `numeric` ones numbers."""
    frame = frame.copy(deep=False)
    for name, kind in known.kinds.items():
        if kind == "date" and name in frame and reading_of(frame[name]).notation.zoned:
            frame[name] = frame[name].dt.tz_localize("UTC")
    for target in numeric:  # a spreadsheet's sums would skip text
        if target.kind == "number" and target.name in frame and not target.is_clock:
            with suppress(InputError):  # a remark among them keeps them all as text
                frame[target.name] = as_kind(frame[target.name], "number", (), target.notation)
    return frame


def _beside(frame: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Join the columns. Any of the same name, such as earlier predictions, stay under another."""
    for name in frame.columns.intersection(added.columns):
        spare = f"input_{name}"
        while spare in frame.columns:
            spare = f"input_{spare}"
        frame = frame.rename(columns={name: spare})
    return pd.concat([frame, added.set_axis(frame.index)], axis="columns")


@dataclass(frozen=True)
class Score:
    """A model's errors on a table."""

    lines: Sequence[str]
    facts: dict[str, Any]  # the same, for JSON
    notices: Sequence[str]
    subject: "Subject"  # what a report is drawn from


def score(
    model: Model | DynamicModel,
    table: Table,
    threads: int | None = None,
    for_report: bool = False,
    horizon: int | None = None,
) -> Score:
    """Score a table of any size. A random sample of it is kept, which is larger `for_report`."""
    if isinstance(model, DynamicModel):
        return _score_free_run(model, table, horizon)
    if horizon is not None:
        raise InputError(setting("horizon") + " is only for a dynamic model.")
    errors, total, known = None, 0, model.schema.known
    weight = model.summary.split.weight if model.summary else None
    if weight:
        known = replace(known, kinds={**known.kinds, weight: "number"})
    watch, random = drift.Drift(model.columns, model.histograms), np.random.default_rng(0)
    most = _PAGE_ROWS if for_report else _CHECKED_ROWS
    most = min(most, _PAGE_CELLS // (len(model.offered) + len(model.names)))
    sample, keys = None, np.empty(0)
    for source, frame in table.chunks(known):
        total += len(frame)
        load_kernel(total * model.cost)
        with naming(source):
            found = model.errors(frame, threads)
        errors = errors + found if errors else found
        watch.add(model.values(frame))
        sample, keys = pd.concat([sample, frame]), np.append(keys, random.random(len(frame)))
        kept = np.sort(keys.argsort()[:most])
        sample, keys = sample.iloc[kept], keys[kept]
    if not (errors and errors.truth.rows):
        raise InputError("No row has a target, so there is nothing to score.")
    measures, moves = errors.measures, watch.moves
    table.notices.extend(counted := _counted(measures, total))
    notices = [*counted, *worded(wording.few_found(model.schema, measures))]
    assessment = Assessment.of_sample(model, sample, total)
    notices += filter(None, [new_rows.alarm(new_rows.findings(assessment, measures))])
    if weight:
        how = "count by their {!r}" if weight in frame else "count alike, as the table lacks {!r}"
        notices.insert(0, f"The rows {how.format(weight)}.")
    facts = {"task": model.task} | measures.facts(model.names)
    if model.decision:
        facts["threshold"] = model.decision.effective_threshold
    facts |= {"moved": list(map(asdict, moves)), "notices": notices}
    told = [*notices, *drift.told(moves)]
    return Score(_lines(model, measures), facts, told, assessment)


def _score_free_run(model: DynamicModel, table: Table, horizon: int | None) -> Score:
    from ravine.dynamics.fit import replay  # it loads the kernels

    frame = table.loaded(model.known).head.frame
    run = replay(model, frame, to_values(model.targets, frame), horizon)
    assert run.fresh is not None
    lines = wording.measures_table(model.targets, {count(run.fresh.rows, "row"): run.fresh})
    facts = {"task": model.task} | run.fresh.facts(model.names)
    notice = f"Each record's first {count(model.lags.reach, 'measured row')} only started its run."
    alarm = new_rows.free_run_alarm(run.fresh, model.summary.validation)
    return Score(lines, facts, [notice, alarm] if alarm else [notice], run)


def _counted(measures: Measures, total: int) -> list[str]:
    """Say which of the rows could not be scored as usual."""
    lines = []
    if unlabelled := total - measures.rows:
        lines.append(f"Left out {count(unlabelled, 'row')} with no target, or a weight of 0.")
    strange = 0 if measures.confusion is None else measures.rows - measures.confusion.sum()
    if strange:
        lines.append(f"Counted as errors: {count(strange, 'row')} of an unknown class.")
    return lines


def _lines(model: Model, measures: Measures) -> list[str]:
    lines = wording.measures_table(model.targets, {count(measures.rows, "row"): measures})
    if measures.confusion is not None and len(model.classes) <= _MOST_TABULATED:
        rows = zip(model.classes, measures.confusion.astype(str), strict=True)
        table = [["True \\ predicted", *model.classes], *([name, *row] for name, row in rows)]
        lines += ["", *wording.aligned(table)]
    if model.decision:
        lines += ["", wording.decision_line(model.schema)]
    return lines
