"""Repeating the whole fit over several splits, for several trainers and two baselines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ravine.data import Examples, Roles, Source
from ravine.data.cluster import run_on_cluster, uses_cluster
from ravine.data.dataset import Dataset, draw_sample
from ravine.data.split import FORWARD_FOLDS, Fold, Split, forward_folds, is_truth_table, make_folds
from ravine.encoding import Column
from ravine.encoding.outputs import Decision
from ravine.errors import InputError, require
from ravine.fitting.cautions import about_the_table
from ravine.fitting.decisions import with_decision_and_directions
from ravine.fitting.fit import fit
from ravine.fitting.preparation import prepare
from ravine.fitting.settings import Settings
from ravine.halt import Halt, Watch
from ravine.model.measures import Measures, measure, measure_guesses
from ravine.model.wording import aligned, auc_text, dependence_line, error_text, figure, share_text
from ravine.notices import Notice, worded
from ravine.text import count
from ravine.threads import count_threads

LINEAR, GUESSING = "linear", "guessing"
MISCLASSIFIED, LATER_ROWS = "share misclassified", "later rows"


@dataclass(frozen=True)
class Comparison:
    """The measures of each trainer, and then of each baseline, on every split."""

    targets: tuple[Column, ...]
    method: str  # how the rows were split
    measures: dict[str, list[Measures]]
    notices: tuple[str, ...]
    scored_on: str = "new rows"
    finding: str = ""  # the subjects or the time that decided the method, in words

    @property
    def positive(self) -> str | None:
        """The class that the AUC, recall and precision are of, if there are two."""
        place = self.measures[GUESSING][0].positive
        return None if place is None else self.targets[0].levels[place]

    @property
    def errors(self) -> pd.DataFrame:
        """splits x trainers: the RMS error, or the share misclassified."""
        return self._by_split("error")

    @property
    def criterion(self) -> str:
        """What a report ranks the trainers by. For two classes, it judges the probabilities."""
        if self.positive is not None:
            return "log loss"
        return MISCLASSIFIED if self.targets[0].levels else "RMS error"

    def show(self, value: float) -> str:
        """A value of the `criterion`, as text."""
        return error_text(value, self.criterion == MISCLASSIFIED)

    @property
    def judged(self) -> pd.DataFrame:
        """splits x trainers: the `criterion`."""
        return self._by_split("error" if self.positive is None else "log_loss")

    def _by_split(self, measure: str) -> pd.DataFrame:
        """splits x trainers: a measure, or its mean over the targets."""
        splits = pd.DataFrame(self.measures).rename_axis("split")
        return splits.map(lambda each: pd.Series(getattr(each, measure), dtype=float).mean())

    @property
    def table(self) -> pd.DataFrame:
        """For each trainer, the error's mean and standard deviation, and other measures' means."""
        table = self.errors.agg(["mean", "std", "min", "max"]).T.rename(columns={"std": "spread"})
        names = ["log_loss"] if self.targets[0].levels else ["mae", "r2"]
        if self.positive is not None:
            names += ["auc", "recall", "precision"]
        return table.assign(**{name: self._by_split(name).mean() for name in names})

    @property
    def labels(self) -> dict[str, str]:
        """A short name for each, without the options or words that all contenders share."""
        names = [name for name in self.measures if name not in (LINEAR, GUESSING)]
        by_option = all(" --" in name for name in names)
        parts = {name: name.split(" --" if by_option else " ") for name in names}
        shared = set.intersection(*map(set, parts.values()))
        labels, separator = {name: name for name in self.measures}, ", " if by_option else " "
        for name, own in parts.items():
            labels[name] = separator.join(part for part in own if part not in shared) or name
        return labels if len({*labels.values()}) == len(labels) else {n: n for n in labels}

    def is_beyond_chance(self, gains: pd.Series) -> bool:
        """Whether the mean of a gain on each split differs from 0, at the 5% level.

        Splits share their training rows, which widens its error (Nadeau and Bengio, 2003). Those in
        time share their scored rows too, and so count as no more than the stretches that they span.
        """
        from scipy.special import stdtrit

        splits = min(len(gains), FORWARD_FOLDS) if self.scored_on == LATER_ROWS else len(gains)
        margin = stdtrit(splits - 1, 0.975) * gains.std() * np.sqrt(1 / splits + 1 / (splits - 1))
        return bool(abs(gains.mean()) > margin)

    @property
    def title(self) -> str:
        return f"The whole fit, repeated on {count(len(self.errors), 'split')} {self.method}"

    def cells(self, r2: Callable[[float | None], str] = figure) -> list[list[str]]:
        """`table` as text, under a row of headings. `r2` writes out R²."""
        classes = bool(self.targets[0].levels)
        heads = ["Misclassified" if classes else "RMS error", "Spread", "Best", "Worst"]
        more = {"Log loss": figure} if classes else {"Mean absolute error": figure, "R²": r2}
        if self.positive is not None:
            more |= {"AUC": auc_text, "Recall": share_text, "Precision": share_text}
        rows = [["", *heads, *more]]
        for name, row in zip(self.measures, self.table.to_numpy(), strict=True):
            cells = [None if np.isnan(x) else x for x in row]
            errors = [error_text(each, classes) for each in cells[:4]]
            rows.append([name, *errors, *map(call, more.values(), cells[4:])])
        return rows

    def describe(self) -> list[str]:
        lines = [f"{self.title}. {self.finding}".strip(), "", *aligned(self.cells())]
        return lines + ["", f"The positive class is {self.positive!r}."] * bool(self.positive)

    def facts(self) -> dict[str, Any]:
        names = self.targets[0].levels or tuple(target.name for target in self.targets)
        table = self.table.astype(object).where(self.table.notna(), None)
        results = {
            name: table.loc[name].to_dict() | {"splits": [each.facts(names) for each in splits]}
            for name, splits in self.measures.items()
        }
        first = next(iter(results.values()))
        finding = {name: first[name] for name in ("auc", "recall", "precision") if name in first}
        return {
            "task": "classification" if self.targets[0].levels else "regression",
            "splits": len(self.errors),
            "method": self.method,
            "finding": self.finding or None,
            "error": first["mean"],
            **({"positive": self.positive} | finding if finding else {}),
            "results": results,
            "notices": self.notices,
        }

    def __str__(self) -> str:
        return "\n".join(self.describe())


def compare(
    source: Source,
    roles: Roles,
    contenders: Mapping[str, Settings],
    splits: int = 5,
    threads: int | None = None,
    watch: Watch | None = None,
) -> Comparison:
    """Fit each contender and the baselines on every split, and measure them.

    Each fit sees only its split's training rows, from choosing the columns onwards.
    Every fit holds its rows in memory, so a table that outgrows its sample is compared on that.
    """
    require(2 <= splits <= 100, "The number of splits", splits, "from 2 to 100")
    watch, first = watch or Watch(), next(iter(contenders.values()))
    frame = draw_sample(source, roles, first.task, first.seed)
    data = prepare(Source.of(frame), roles, first)
    task = data.examples.schema.task
    probing = replace(first, task=task, threads=threads)
    examples, finding = _as_found(data, frame, roles, probing, watch)
    folds, method, scored_on = _split(examples, first.seed, splits)
    if len(folds) < 2:
        raise InputError("There are too few rows, groups or times to split more than once.")
    contenders = {**contenders, LINEAR: _linear_baseline(first)}
    decisions = _decisions(data, contenders)
    workers = min(count_threads(threads), len(folds) * len(contenders))
    # Every thread of a cluster takes a fit of its own.
    each = 1 if uses_cluster() else max(1, count_threads(threads) // workers)

    whole = is_truth_table(examples)  # then only the seeds differ
    with watch.halt.within(None) as halt:  # so that a failure ends the other fits
        scorer, jobs = _Scorer(frame.loc[examples.index], roles, examples, halt), []
        for name, own in contenders.items():
            for number, fold in enumerate(folds):
                seeded = replace(own, task=task, threads=each, seed=own.seed + number * whole)
                jobs.append(partial(scorer, seeded, decisions[name], fold))
        scored = _run(jobs, workers, watch)
    measures = {name: scored[i * len(folds) :][: len(folds)] for i, name in enumerate(contenders)}
    guesses = [(fold.held, examples.guess(fold.train, len(fold.held))) for fold in folds]
    measures[GUESSING] = [measure_guesses(examples, rows, guess) for rows, guess in guesses]
    notices = [*data.notices, *about_the_table(examples), *[Notice("truth_table")] * whole]
    if len(frame) < len(source):
        notices.insert(0, Notice("sampled", {"sample": len(frame), "rows": len(source)}))
    targets = examples.schema.targets
    return Comparison(targets, method, measures, worded(notices), scored_on, finding)


def _linear_baseline(like: Settings) -> Settings:
    shared = "class_weights", "positive", "threshold", "cost", "directions", "seed"
    return Settings(hidden=(), **{name: getattr(like, name) for name in shared})


def _decisions(data: Dataset, contenders: Mapping[str, Settings]) -> dict[str, Decision | None]:
    """Each contender's positive class and threshold.

    They go by all the rows, as a split of two classes of like size may find the other rarer.
    """
    decisions = {
        name: with_decision_and_directions(data, each, None).examples.schema.decision
        for name, each in contenders.items()
    }
    if len({each and each.positive for each in decisions.values()}) > 1:
        raise InputError("Those that are compared must have the same positive class.")
    return decisions


def _as_found(
    data: Dataset, frame: pd.DataFrame, roles: Roles, settings: Settings, watch: Watch
) -> tuple[Examples, str]:
    """The rows with the groups or the order that one whole fit finds, and that in words."""
    if not data.dependence_candidates:
        return data.examples, ""
    summary = fit(Source.of(frame), roles, settings, watch=watch).model.summary
    if not (summary and summary.dependence):
        return data.examples, ""
    found = summary.dependence[0]
    candidate = next(each for each in data.dependence_candidates if each.kind == found.kind)
    return candidate.applied(data.examples), dependence_line(summary, bool(data.examples.classes))


def _split(examples: Examples, seed: int, splits: int) -> tuple[list[Fold], str, str]:
    """The folds, how they were made, and what their scored rows are."""
    if is_truth_table(examples):
        folds = [Fold(examples.own_rows, examples.own_rows)] * splits
        return folds, "of all the rows, each with its own seed", "the table's rows"
    if examples.order is not None:  # each looks as far ahead as a fit's own, so they may overlap
        folds = forward_folds(examples.order, splits, 0.5 / min(splits, FORWARD_FOLDS))
        return folds, "forward in time", LATER_ROWS
    folds = make_folds(examples, Split(seed, splits))
    return folds, "stratified by the target" if examples.groups is None else "by group", "new rows"


def _run(jobs: list[Any], workers: int, watch: Watch) -> list[Measures]:
    """The jobs' results. They run on threads, unless joblib is configured otherwise."""
    results: dict[int, Measures] = {}
    if uses_cluster():
        finished = run_on_cluster(jobs, lambda: watch.halt)
    else:
        parallel = Parallel(workers, prefer="threads", return_as="generator")
        finished = enumerate(parallel(delayed(job)() for job in jobs))
    for place, result in finished:
        results[place] = result
        if watch.progress:
            watch.progress("Fitting the splits", len(results) / len(jobs))
    watch.halt.check()
    return [results[place] for place in range(len(jobs))]


@dataclass(frozen=True)
class _Scorer:
    """Fits a fold's training rows, and measures the model on its held-out ones."""

    frame: pd.DataFrame
    roles: Roles
    examples: Examples  # the same rows
    halt: Halt

    def __call__(self, settings: Settings, decision: Decision | None, fold: Fold) -> Measures:
        self.halt.check()
        schema, train, held = self.examples.schema, fold.train, fold.held
        if decision:
            settings = replace(settings, positive=schema.targets[0].levels[decision.positive])
        if isinstance(weights := settings.class_weights, Mapping):  # the split may lack a class
            levels = schema.targets[0].levels
            absent = {*levels} - {levels[code] for code in np.unique(self.examples.codes[train])}
            weights = {label: each for label, each in weights.items() if label not in absent}
            settings = replace(settings, class_weights=weights)
        source, watch = Source.of(self.frame.iloc[train]), Watch(self.halt)
        try:
            model = fit(source, self.roles, settings, watch=watch, check_dependence=False).model
        except InputError as error:
            rows = count(len(train), "training row")
            raise InputError(f"A split with {rows} cannot be fitted. " + str(error)) from error
        self.halt.check()
        predicted = model.predict(model.values(self.frame.iloc[held]))
        if classes := schema.targets[0].levels:  # the split may lack some
            predicted = pd.DataFrame(predicted, columns=model.classes)
            predicted = predicted.reindex(columns=classes, fill_value=0).to_numpy()
        examples = replace(self.examples, schema=replace(schema, decision=decision))
        return measure(examples, held, predicted)
