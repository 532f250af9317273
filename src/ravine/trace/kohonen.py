"""A Kohonen layer's passes as frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from ravine.arrays import Floats, Ints
from ravine.encoding.columns import name_row
from ravine.errors import hint
from ravine.maps.kohonen import ForcedWin, Pass
from ravine.maps.model import MapModel
from ravine.maps.stats import UnitStats
from ravine.text import count
from ravine.trace import story
from ravine.trace.lesson import Request
from ravine.trace.passes import Recording, facts, take_passes
from ravine.trace.preparing import scaled
from ravine.trace.story import AS_WRITTEN, Answers, Frame, Line, Node, Scene, Story, factor, number


def kohonen_story(frame: pd.DataFrame, saved: MapModel | None, request: Request) -> Story:
    record = take_passes(frame, saved, request)
    model, space, passes = record.model, record.model.space, record.passes
    sizes, names = (len(space), len(model.codebook)), model.feature_names()
    inputs = [Node(f"x{n + 1}", names[n]) for n in range(story.shown(sizes[0]))]
    units = [Node(f"u{n}") for n in range(story.shown(sizes[1]))]
    fresh = "yours" if request.weights else f"rows drawn from seed {request.seed}"
    source = "the model's" if saved else fresh
    numbers = AS_WRITTEN
    if space.cosine or (space.scale != 1).any():
        how = "brought to length 1" if space.cosine else "in standard deviations from the mean"
        numbers = f"Rows and weights are {how}."
    setting = [
        f"A step is a pass over all {count(len(frame), 'row')} with frozen weights, and then the "
        f"{model.settings.update} update at a rate of {passes[0].rate:g}.",
        f"The weights are {source}. {numbers}",
    ]
    if not saved:  # training has not begun, so idle units are no news
        setting += [str(notice) for notice in model.notices if notice.kind != "idle_units"]
    if len(record.rows) < len(frame):
        setting.append(
            f"The search is written out for {len(record.rows)} of the rows" + hint("row") + "."
        )
    outcome = (
        f"After {count(len(passes) - 1, 'step')}, the RMS distance from a row to its winner is "
        f"{number(passes[-1].stats.rms)}."
    )
    if len(passes) <= request.steps:
        outcome += " The layer has come to rest."
    return Story(
        title=f"Kohonen learning on a layer of {count(sizes[1], 'unit')}",
        setting=setting + story.cut_notice(sizes),
        layers=[inputs, units],
        sizes=sizes,
        steps=len(passes) - 1,
        tell=lambda n: _PassTeller(record, inputs, units, passes[n], f"Step {n}").tell(n),
        measure="RMS distance to the winner",
        error=lambda n: passes[n].stats.rms,
        answers=_answers(record) if len(model.columns) == 2 and sizes[1] > 1 else None,
        outcome=[outcome],
        facts=lambda: facts(record),
    )


def _answers(record: Recording) -> Answers:
    """Each unit's nearness. A unit has a place only among plain numbers."""
    model, space, units = record.model, record.model.space, len(record.model.codebook)
    placed = not space.cosine and all(column.kind != "category" for column in model.columns)

    def after(steps: int) -> tuple[Callable[[Floats], Floats], Floats]:
        codebook = record.passes[steps].codebook
        places = space.decode(codebook) if placed else np.empty((0, 2))
        return lambda values: -cdist(space.encode(values), codebook), places

    caption = "The region that each unit wins, under the table's rows."
    if placed:
        caption += " The large dots are the units."
    names = [f"u{n}" for n in range(units)]
    ideal = np.broadcast_to(np.nan, (len(record.values), units))
    return Answers(caption, model.columns, record.values, names, ideal, after)


@dataclass(frozen=True)
class _PassTeller:
    """Writes out one pass."""

    record: Recording
    inputs: list[Node]
    units: list[Node]
    step: Pass
    chapter: str

    def tell(self, number: int) -> Iterator[Frame]:
        step, last = self.step, self.record.passes[number - 1]
        for place, far in enumerate(self.record.distances(last.codebook)):
            yield self._search(place, last.codebook, far)
        yield self._wins("Wins", last.stats.hits, last.codebook)
        yield from map(self._forced, step.forced)
        if step.forced:
            yield self._wins("Wins after that", step.won.hits, step.before)
        yield from (self._changes(), self._new_weights(), self._error(step.stats))

    def _search(self, place: int, codebook: Floats, far: Floats) -> Frame:
        record, space, lines = self.record, self.record.model.space, []
        row = record.rows[place]
        values = record.values[row : row + 1]
        x, length = space.encode(values)[0], space.lengths(space.step.forward(values))[0]
        scene = Scene([story.cropped(codebook)], layer=1, flow="forward")
        for n, (symbol, name) in enumerate(self.inputs):
            value = values[0, space.column[n]]
            value = value if space.level[n] < 0 else float(value == space.level[n])
            working = scaled(value, space.offset[n], space.scale[n])
            working = f"{value:.12g} / {length:.7g}" if space.cosine else working
            shown = "" if np.isnan(x[n]) else working
            lines.append(Line(symbol, shown, number(x[n]), symbol, name))
            scene.values[symbol] = story.brief(x[n])
        if np.isnan(far[0]):
            lines.append(Line("winner", "", "none", remark="the row has nothing to measure"))
        else:
            for n, (unit, _) in enumerate(self.units):
                lines += self._distance(unit, x, codebook[n], far[n])
                scene.values[unit] = story.brief(far[n])
            scene.notes[winner := f"u{far.argmin()}"] = "winner"
            lines.append(Line("winner", "", winner, winner, f"at {number(far.min())}"))
        title = f"The winner of row {row + 1} ({name_row(record.index, row)})"
        formula = ("a = (Σ x × w + 1) / 2,  " if space.cosine else "") + "d = √(Σ (x - w)²)"
        why = f"The nearest{' and most active' * space.cosine} unit wins. No weight moves yet."
        return Frame(self.chapter, title, formula, why, lines, scene)

    def _distance(self, unit: str, x: Floats, w: Floats, far: float) -> list[Line]:
        space, has = self.record.model.space, ~np.isnan(x)
        x, w, lines, remark = x[has], w[has], [], ""
        squares = story.total((x - w) ** 2, lambda n: f"({number(x[n])} - {factor(w[n])})²")
        if not has.all():
            squares = f"({squares}) / {number(space.shares[has].sum())}"
            remark = "over the share of the row that is there"
        elif space.cosine:
            working = f"({story.products(x, w)} + 1) / 2"
            lines.append(Line(f"a({unit})", working, number((x @ w + 1) / 2), unit))
        return [*lines, Line(f"d({unit})", f"√({squares})", number(far), unit, remark)]

    def _wins(self, title: str, hits: Ints, codebook: Floats) -> Frame:
        lines = [Line(f"n({u})", "", str(hits[n]), u) for n, (u, _) in enumerate(self.units)]
        notes = {line.node: f"n {line.value}" for line in lines}
        scene = Scene([story.cropped(codebook)], notes=notes, layer=1)
        why = "How many of all the rows each unit won."
        return Frame(self.chapter, title, "", why, lines, scene)

    def _forced(self, win: ForcedWin) -> Frame:
        unit, weights = f"u{win.unit}", win.codebook[win.unit]
        lines = [Line("worst distance", "", number(win.distance), remark="that row's")]
        for n, (x, _) in enumerate(self.inputs):
            lines.append(Line(f"w({x}→{unit})", "", number(weights[n]), unit))
        title = f"Forced win: the idle {unit} takes row {win.row + 1}"
        why = "The row that is served worst goes to the idle unit nearest to it."
        scene = Scene([story.cropped(win.codebook)], {}, {unit: "forced"}, None, "weights")
        return Frame(self.chapter, title, "w ← x", why, lines, scene)

    def _changes(self) -> Frame:
        step, stats, settings = self.step, self.step.won, self.record.model.settings
        additive = settings.update == "additive"
        form = "{rate}" + (" / (1 + {rate})" if additive else "") + " × ({sum} - {n} × {w}) / {n}"
        form = "{pull} / {n}" if additive and self.record.model.space.cosine else form
        pulls = step.change * stats.counts
        figures = {"sum": stats.sums, "n": stats.counts, "w": step.before, "pull": pulls}

        def working(at: tuple[int, int]) -> str:
            filled = {name: factor(each[at]) for name, each in figures.items()}
            return form.format(rate=number(step.rate), **filled) if stats.counts[at] else ""

        pull = "Σ (unit(w + rate × x) - w)"
        formula = "Δw = " + form.format(rate="rate", sum="Σ x", n="n", w="w", pull=pull)
        why = "Each unit moves towards the n rows that it won."
        changes = [[f"Δ{w}" for w in unit] for unit in story.cropped(step.change)]
        scene = Scene([changes], flow="weights")
        lines = self._weight_lines("Δw", step.change, working)
        return Frame(self.chapter, "Weight changes", formula, why, lines, scene)

    def _new_weights(self) -> Frame:
        step, cosine, change = self.step, self.record.model.space.cosine, self.step.change
        lengths = np.linalg.norm(step.before + change, axis=1)

        def working(at: tuple[int, int]) -> str:
            moved = f"{number(step.before[at])} + {factor(change[at])}"
            return f"({moved}) / {number(lengths[at[0]])}" if cosine else moved

        formula = "w ← (w + Δw) / length" if cosine else "w ← w + Δw"
        lines, why = self._weight_lines("w", step.codebook, working), "The next pass meets these."
        scene = Scene([story.cropped(step.codebook)], flow="weights", updated=True)
        return Frame(self.chapter, "New weights", formula, why, lines, scene)

    def _error(self, stats: UnitStats) -> Frame:
        squares = story.total(stats.squares, lambda n: number(stats.squares[n]))
        lines = [
            Line("S", squares, number(stats.loss), remark="unit by unit"),
            Line("RMS", f"√({number(stats.loss)} / {stats.rows})", number(stats.rms)),
            Line("worst", "", number(stats.worst)),
        ]
        why = "With no ideal output, a row's error is its distance to its winner, after the change."
        formula, scene = "S = Σ d²,  RMS = √(S / rows)", Scene([story.cropped(self.step.codebook)])
        return Frame(self.chapter, "Global and RMS error", formula, why, lines, scene)

    def _weight_lines(
        self, symbol: str, values: Floats, working: Callable[[tuple[int, int]], str]
    ) -> list[Line]:
        return [
            Line(f"{symbol}({x}→{unit})", working((n, source)), number(values[n, source]), unit)
            for n, (unit, _) in enumerate(self.units)
            for source, (x, _) in enumerate(self.inputs)
        ]
