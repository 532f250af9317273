"""A Kohonen layer's passes as frames."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ravine.arrays import Floats
from ravine.encoding.columns import name_row
from ravine.maps.model import MapModel
from ravine.maps.stats import UnitStats
from ravine.text import count
from ravine.trace.passes import ForcedWin, Pass, Recording, facts, take_passes
from ravine.trace.preparing import scaled
from ravine.trace.request import Request
from ravine.trace.story import (
    Frame,
    Line,
    Node,
    Scene,
    Story,
    brief,
    cropped,
    cut_notice,
    factor,
    number,
    products,
    shown,
    total,
)


def kohonen_story(frame: pd.DataFrame, saved: MapModel | None, request: Request) -> Story:
    course = take_passes(frame, saved, request)
    model, space, passes = course.model, course.space, course.passes
    names = model.feature_names()
    sizes = len(space), len(model.codebook)
    inputs = [Node(f"x{n + 1}", names[n]) for n in range(shown(sizes[0]))]
    units = [Node(f"u{n}") for n in range(shown(sizes[1]))]
    source = (
        "the model's"
        if saved
        else "yours"
        if request.weights
        else f"rows drawn from seed {request.seed}"
    )
    numbers = "The table's numbers are used as they are written."
    if space.cosine or (space.scale != 1).any():
        how = "brought to length 1" if space.cosine else "in standard deviations from the mean"
        numbers = f"Rows and weights are {how}."
    setting = [
        f"A step is a pass over all {count(len(frame), 'row')} with frozen weights, and then the "
        f"{course.settings.update} update at a rate of {course.settings.rate:g}.",
        f"The weights are {source}. {numbers}",
    ]
    if not saved:  # training has not begun, so idle units are no news
        setting += [str(notice) for notice in model.notices if notice.kind != "idle_units"]
    if len(course.rows) < len(frame):
        setting.append(f"The search is written out for {len(course.rows)} of the rows (--row).")
    rest = " The layer has come to rest." * (len(passes) < request.steps)
    return Story(
        title=f"Kohonen learning on a layer of {count(sizes[1], 'unit')}",
        setting=[*setting, *cut_notice(sizes)],
        layers=[inputs, units],
        sizes=sizes,
        frames=lambda: (
            frame
            for n, (each, after) in enumerate(zip(passes, course.results, strict=True), 1)
            for frame in _Teller(course, inputs, units, each, f"Step {n}").tell(after)
        ),
        outcome=[
            f"After {count(len(passes), 'step')}, the RMS distance from a row to its winner is "
            f"{number(course.results[-1].rms)}.{rest}"
        ],
        facts=lambda: facts(course, names),
    )


@dataclass(frozen=True)
class _Teller:
    course: Recording
    inputs: list[Node]
    units: list[Node]
    step: Pass
    chapter: str

    def tell(self, after: UnitStats) -> Iterator[Frame]:
        step = self.step
        for place, far in enumerate(self.course.distances(step.first)):
            yield self._search(place, far)
        yield self._wins("Wins", step.first_hits, step.first)
        yield from map(self._forced, step.forced)
        if step.forced:
            yield self._wins("Wins after that", step.stats.hits, step.before)
        yield self._changes()
        yield self._new_weights()
        yield self._error(after)

    def _search(self, place: int, far: Floats) -> Frame:
        course, space, codebook = self.course, self.course.space, self.step.first
        row, values = course.rows[place], course.values[place : place + 1]
        x, lines = space.encode(values)[0], []
        length = space.lengths(space.unprojected(values))[0]
        for n, (symbol, name) in enumerate(self.inputs):
            value = values[0, space.column[n]]
            value = value if space.level[n] < 0 else float(value == space.level[n])
            working = (
                f"{value:.12g} / {length:.7g}"
                if space.cosine
                else scaled(value, space.offset[n], space.scale[n])
            )
            lines.append(
                Line(symbol, "" if np.isnan(x[n]) else working, number(x[n]), symbol, name)
            )
        scene = Scene(
            [cropped(codebook)],
            {s: brief(x[n]) for n, (s, _) in enumerate(self.inputs)},
            {},
            1,
            "forward",
        )
        if np.isnan(far[0]):
            lines.append(Line("winner", "", "none", remark="the row has nothing to measure"))
        else:
            for n, (unit, _) in enumerate(self.units):
                lines += self._distance(unit, x, codebook[n], far[n])
                scene.values[unit] = brief(far[n])
            lines.append(
                Line("winner", "", winner := f"u{far.argmin()}", winner, f"at {number(far.min())}")
            )
            scene.notes[winner] = "winner"
        title = f"The winner of row {row + 1} ({name_row(course.index, row)})"
        formula = "a = (Σ x × w + 1) / 2,  " * space.cosine + "d = √(Σ (x - w)²)"
        why = f"The nearest{' and most active' * space.cosine} unit wins. No weight moves yet."
        return Frame(self.chapter, title, formula, why, lines, scene)

    def _distance(self, unit: str, x: Floats, w: Floats, far: float) -> list[Line]:
        space, has = self.course.space, ~np.isnan(x)
        x, w = x[has], w[has]
        squares = total((x - w) ** 2, lambda n: f"({number(x[n])} - {factor(w[n])})²")
        if not has.all():
            working = f"√(({squares}) / {number(space.shares[has].sum())})"
            return [
                Line(
                    f"d({unit})",
                    working,
                    number(far),
                    unit,
                    "over the share of the row that is there",
                )
            ]
        activation = Line(
            f"a({unit})", f"({products(x, w)} + 1) / 2", number((x @ w + 1) / 2), unit
        )
        return [activation] * space.cosine + [
            Line(f"d({unit})", f"√({squares})", number(far), unit)
        ]

    def _wins(self, title: str, hits: Floats, codebook: Floats) -> Frame:
        lines = [
            Line(f"n({unit})", "", f"{hits[n]:.0f}", unit) for n, (unit, _) in enumerate(self.units)
        ]
        scene = Scene(
            [cropped(codebook)], notes={line.node: f"n {line.value}" for line in lines}, layer=1
        )
        return Frame(
            self.chapter, title, "", "How many of all the rows each unit won.", lines, scene
        )

    def _forced(self, win: ForcedWin) -> Frame:
        unit, weights = f"u{win.unit}", win.codebook[win.unit]
        lines = [
            Line(f"w({x}→{unit})", "", number(weights[n]), unit)
            for n, (x, _) in enumerate(self.inputs)
        ]
        title = f"Forced win: the idle {unit} takes row {win.row + 1}"
        lines.insert(0, Line("worst distance", "", number(win.distance), remark="that row's"))
        why = "The row that is served worst goes to the idle unit nearest to it."
        scene = Scene([cropped(win.codebook)], {}, {unit: "forced"}, None, "weights")
        return Frame(self.chapter, title, "w ← x", why, lines, scene)

    def _changes(self) -> Frame:
        step, additive, lines = self.step, self.course.settings.update == "additive", []
        form = "{rate}" + " / (1 + {rate})" * additive + " × ({sum} - {n} × {w}) / {n}"
        form = "{pull} / {n}" if additive and self.course.space.cosine else form
        change = step.change
        for symbol, unit, place in self._each_weight():
            figures = {
                "sum": step.stats.sums,
                "n": step.stats.counts,
                "w": step.before,
                "pull": step.pulls,
            }
            working = form.format(
                rate=number(step.rate), **{k: factor(v[place]) for k, v in figures.items()}
            )
            lines.append(
                Line(
                    f"Δ{symbol}",
                    working * bool(step.stats.counts[place]),
                    number(change[place]),
                    unit,
                )
            )
        formula = form.format(
            rate="rate", sum="Σ x", n="n", w="w", pull="Σ (unit(w + rate × x) - w)"
        )
        why = "Each unit moves towards the n rows that it won."
        weights = [[f"Δ{text}" for text in unit] for unit in cropped(change)]
        return Frame(
            self.chapter,
            "Weight changes",
            f"Δw = {formula}",
            why,
            lines,
            Scene([weights], flow="weights"),
        )

    def _new_weights(self) -> Frame:
        step, cosine, lines = self.step, self.course.space.cosine, []
        change = step.change
        lengths = np.linalg.norm(step.before + change, axis=1)
        for symbol, unit, place in self._each_weight():
            working = f"{number(step.before[place])} + {factor(change[place])}"
            working = f"({working}) / {number(lengths[place[0]])}" if cosine else working
            lines.append(Line(symbol, working, number(step.after[place]), unit))
        formula = "w ← (w + Δw) / length" if cosine else "w ← w + Δw"
        scene = Scene([cropped(step.after)], flow="weights")
        return Frame(
            self.chapter, "New weights", formula, "The next pass meets these.", lines, scene
        )

    def _error(self, stats: UnitStats) -> Frame:
        lines = [
            Line(
                "S",
                total(stats.squares, lambda n: number(stats.squares[n])),
                number(stats.loss),
                remark="unit by unit",
            ),
            Line("RMS", f"√({number(stats.loss)} / {stats.rows:.0f})", number(stats.rms)),
            Line("worst", "", number(stats.worst)),
        ]
        why = "With no ideal output, a row's error is its distance to its winner, after the change."
        return Frame(
            self.chapter,
            "Global and RMS error",
            "S = Σ d²,  RMS = √(S / rows)",
            why,
            lines,
            Scene([cropped(self.step.after)]),
        )

    def _each_weight(self) -> Iterator[tuple[str, str, tuple[int, int]]]:
        for n, (unit, _) in enumerate(self.units):
            for source, (x, _) in enumerate(self.inputs):
                yield f"w({x}→{unit})", unit, (n, source)
