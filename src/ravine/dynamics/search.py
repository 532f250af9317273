"""Choosing the lags and the size of a network, by its free runs on held-out stretches."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress, product
from statistics import geometric_mean
from typing import Any

import numpy as np

from ravine.dynamics import tuning
from ravine.dynamics.held_out import Candidate
from ravine.dynamics.lags import Lags, state_grid
from ravine.dynamics.narx import Narx, side_by_side
from ravine.dynamics.runs import Folds, Signals
from ravine.dynamics.settings import DynamicSettings
from ravine.dynamics.training import Coordinates, chain_start, enlarged, linear_start, train
from ravine.halt import Halt, Halted, Watch
from ravine.threads import count_threads, run_all
from ravine.trainers import TRAINERS

Design = tuple[Lags, int]  # with the number of tanh units, which is 0 for a linear model


def train_networks(
    signals: Signals, grid: list[list[Lags]], settings: DynamicSettings, watch: Watch, halt: Halt
) -> Candidate:
    """Search the grid, and train the chosen networks and the best linear ones."""
    lead = max(1, *(lags.reach for sequence in grid for lags in sequence))
    folds = Folds(signals, lead, tuning.LONGEST_RUN if signals.inputs else tuning.FORECAST)
    search, limit = DesignSearch(folds, settings, watch), settings.time_limit
    with halt.within(limit and limit * tuning.SEARCH_TIME) as search_halt:
        search.explore(grid, search_halt)
        stop = search_halt.reason
    best_linear = search.best(linear=True)
    best = search.best(None if settings.hidden is None else not any(settings.hidden))
    linear = search.finish(best_linear, halt)
    networks = linear if best == best_linear else search.finish(best, halt)
    return Candidate(folds, best[0], (), networks, linear, search.scores, stop)


class DesignSearch:
    """A search that trains each design once for each fold, and remembers its error."""

    def __init__(self, folds: Folds, settings: DynamicSettings, watch: Watch) -> None:
        self.folds, self.settings, self.watch = folds, settings, watch
        self.scores: dict[Design, float] = {}  # RMS errors, in standard deviations
        self._trained: dict[tuple[Design, int], Coordinates] = {}  # for each fold
        self._report = watch.progress or (lambda *_: None)
        self._trainer = TRAINERS[self.settings.trainer]()
        self._horizon = max(runs.rows.shape[1] for runs in self.folds.judged)
        # All the folds of a short record choose the design, and one of a long or a wide record.
        signals, outputs = folds.signals, folds.signals.outputs
        judges = max(1, tuning.JUDGED_ROWS * tuning.FOLDS // (len(signals) * outputs**2))
        self._judges = range(tuning.FOLDS)[::-1][:judges]
        self._alone: list[DesignSearch] = []  # one for each output, if there are several
        for k in range(outputs if outputs > 1 and not settings.asks_network else 0):
            values = signals.values[:, [k, *range(-signals.inputs, 0)]]
            own = replace(signals, values=values, measured=signals.measured[:, [k]])
            self._alone.append(DesignSearch(replace(folds, signals=own), settings, watch))

    def explore(self, grid: list[list[Lags]], halt: Halt) -> None:
        """Try the lags that linear models find promising, and then hidden states."""
        self._score((grid[0][0], 0), self.watch.halt)  # however short the time limit
        with suppress(Halted):
            self._pursue(grid, halt)
            if self.settings.states is None and not self.settings.lags and grid[0][0].delays:
                self._pursue(state_grid(self.folds.signals.outputs, self.best()[0].delays), halt)

    def best(self, linear: bool | None = None, among: Iterable[Design] = ()) -> Design:
        """Return the design with the least error for its size, of that kind if any was tried."""
        of_kind = [each for each in among or self.scores if (each[1] == 0) == linear]
        return min(of_kind or among or self.scores, key=self._cost)

    def finish(self, design: Design, halt: Halt) -> dict[int, Narx]:
        """Train the design's network for each fold to the end. A halt leaves those that exist."""
        found = {fold: self._network(design, fold, halt) for fold in self._judges}

        def polish(fold: int) -> None:
            self._report("Training", 0.7 + 0.3 * fold / tuning.FOLDS)
            found[fold] = self._network(design, fold, halt, is_final=True)

        with suppress(Halted):
            self._for_each(polish, range(tuning.FOLDS), halt)
        return dict(sorted(found.items()))

    def _pursue(self, grid: list[list[Lags]], halt: Halt) -> None:
        """Climb each form that begins well, and widen the best of their networks."""
        units = tuning.FIRST_UNITS if self.settings.hidden is None else sum(self.settings.hidden)
        # Linear models tell which lags are worth a network, but say little of hidden states.
        first, probe = (1, units) if grid[0][0].states else (tuning.FIRST_ORDERS, 0)
        errors = np.array([self._climb(form[:first], probe, halt) for form in grid])
        least = min(*errors, tuning.CONTENDER * min(self.scores.values()))
        forms = list(compress(grid, errors <= tuning.CONTENDER * least))
        is_curved = self.scores[self.best(linear=True)] > tuning.CONTENDER * errors.min()
        for hidden, form in product([units] if probe and is_curved else [0, units], forms):
            self._climb(form, hidden, halt)
        while forms and self.settings.hidden is None:
            own = [each for each in self.scores if any(each[0] in form for form in forms)]
            lags, hidden = self.best(linear=False, among=own)
            wider = lags, 2 * hidden
            if wider in self.scores or not self._has_room(*wider):
                break
            self._score(wider, halt)

    def _cost(self, design: Design) -> float:
        """Return the design's error, raised by a price for its size."""
        lags, hidden = design
        price = tuning.PRICE_OF_LAGS ** np.log2(lags.count(self.folds.signals.outputs))
        price *= 1 if lags.integrating else tuning.PRICE_OF_LEVELS
        if hidden:
            price *= tuning.PRICE_OF_CURVES * tuning.PRICE_OF_UNITS ** np.log2(hidden)
        return float((self.scores[design] + tuning.EXACT) * price)

    def _parts(self, lags: Lags) -> tuple[list["DesignSearch"], Lags]:
        """Return who trains a design. Each output's hidden states learn far better alone."""
        parts = self._alone if self._alone and lags.states else [self]
        return parts, replace(lags, states=lags.states // len(parts))

    def _has_room(self, lags: Lags, hidden: int) -> bool:
        parts, lags = self._parts(lags)
        signals = parts[0].folds.signals
        weights = (lags.count(signals.outputs) + lags.states) * (hidden + signals.outputs)
        most = tuning.MOST_WEIGHTS / (1 + lags.states / signals.outputs)  # each has derivatives
        return weights <= min(most, signals.measured.size / tuning.ROWS_PER_WEIGHT)

    def _climb(self, sequence: Sequence[Lags], hidden: int, halt: Halt) -> float:
        """Try ever more lags until they stop helping, and return the least error."""
        tried: list[Design] = []
        for lags in sequence:
            design = lags, hidden
            # The fewest lags are always tried with a linear model, and with the user's size.
            is_required = not tried and (hidden == 0 or bool(self.settings.hidden))
            if lags.reach > self.folds.lead or not (is_required or self._has_room(*design)):
                break
            self._score(design, halt)
            tried.append(design)
            if min(tried, key=self._cost) not in tried[-tuning.ORDERS_OF_PATIENCE :]:
                break
        return min((self.scores[design] for design in tried), default=np.inf)

    def _score(self, design: Design, halt: Halt) -> None:
        def judge(fold: int) -> float:
            runs, network = self.folds.judged[fold], self._network(design, fold, halt)
            return float(np.sqrt(np.nanmean((runs.ran(network) - runs.truth) ** 2))) + 1e-300

        if design not in self.scores:
            self._report("Choosing the lags", 0.7 * len(self.scores) / (len(self.scores) + 12))
            # The geometric mean keeps the hardest stretch from deciding alone.
            self.scores[design] = geometric_mean(self._for_each(judge, self._judges, halt))
            self.watch.error(self.scores[design])

    def _network(self, design: Design, fold: int, halt: Halt, is_final: bool = False) -> Narx:
        """Return the design's network. A final one also learns the rest of a long record."""
        parts, lags = self._parts(design[0])
        networks = []
        for part in parts:
            found = part._train((lags, design[1]), fold, halt)
            if is_final:
                runs = part.folds.training(fold, lags.reach, self._horizon)
                runs, held = runs.at_most(tuning.MOST_ROWS), part.folds.judged[fold]
                if runs.size > tuning.SEARCH_ROWS:
                    found = train(self._trainer, found, runs, held, tuning.LAST_EPOCHS, halt)
            networks.append(found.origin)
        return side_by_side(networks, *design[0].taps(self.folds.signals.outputs))

    def _train(self, design: Design, fold: int, halt: Halt) -> Coordinates:
        """Train a network, which learns short runs first or is grown from one half as wide."""
        if (design, fold) in self._trained:
            return self._trained[design, fold]
        halt.check()
        folds, (lags, hidden) = self.folds, design
        if hidden > tuning.FIRST_UNITS and not self.settings.hidden:
            start, short_lengths = self._train((lags, hidden // 2), fold, halt), []
        else:
            begin = chain_start if lags.states else linear_start
            start = begin(folds.signals, folds.number != fold, lags)
            lengths = tuning.SHORT_RUNS if folds.signals.inputs else tuning.SHORT_FORECASTS
            short_lengths = [length for length in lengths if 2 * length <= self._horizon]
        random = np.random.default_rng([self.settings.seed, fold, hidden])
        network = enlarged(start, hidden, random)
        first_epochs, epochs = tuning.EPOCHS if hidden or lags.states else tuning.LINEAR_EPOCHS
        for length in short_lengths:
            runs = folds.training(fold, lags.reach, length).at_most(tuning.SEARCH_ROWS // 2)
            network = train(self._trainer, network, runs, None, first_epochs, halt)
        runs = folds.training(fold, lags.reach, self._horizon).at_most(tuning.SEARCH_ROWS)
        held = folds.judged[fold] if hidden else None
        network = train(self._trainer, network, runs, held, epochs, halt)
        halt.check()
        self._trained[design, fold] = network
        return network

    def _for_each(self, work: Callable[[int], Any], folds: Iterable[int], halt: Halt) -> list[Any]:
        tasks = [partial(work, fold) for fold in folds]
        return run_all(tasks, count_threads(self.settings.threads), halt)
