"""Train a network on arrays as they are given: no scaling, no split, no hidden step."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial, wraps
from numbers import Integral
from typing import Any, ParamSpec

import numpy as np
from numpy.typing import DTypeLike

from ravine.arrays import Floats
from ravine.codes import HIDDEN_ACTIVATIONS, LOSSES, OUTPUT_ACTIVATIONS
from ravine.errors import DivergenceError, InputError, require, unknown
from ravine.halt import Halt
from ravine.kernels.workspace import Centres, Problem
from ravine.network import Network
from ravine.objective import Error, Objective
from ravine.threads import count_threads
from ravine.trainers import LevenbergMarquardt, Trainer
from ravine.training.loop import Budget, Callback, Course, Epoch, Outcome, Recorder, WeightPath, run
from ravine.training.sources import as_rows

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Result:
    network: Network
    rms: float  # of that network on the training rows; NaN if an interruption left no time
    stop: str  # a key of `loop.STOPS`
    epoch: int  # the one that gave the network
    history: list[Epoch] = field(repr=False)
    findings: dict[str, float]  # from `Bayesian`: effective_weights and noise
    state: Any = field(repr=False)  # to resume from; None if earlier weights were restored
    trainer: Trainer | None = field(default=None, repr=False)
    path: WeightPath | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Training:
    """Return a trained copy of `network`. X is rows x inputs, and Y is rows x outputs.

    trainer: Levenberg-Marquardt unless another is given.
    goal: stop at this RMS error on the training rows.
    validation: (X, Y) or (X, Y, row weights). The weights with the lowest loss on them are
        returned, and training stops `patience` epochs after it last fell. Without
        `restore_best` they are only scored, for the history.
    loss: "squared", "cross-entropy", or "huber", which turns linear at a residual of `huber`.
        A NaN in Y drops that residual alone.
    l2: adds ½ l2 Σ w² to the summed loss, sparing the biases.
    bounds: 2 x weights, the least and the greatest value of each. Steps are projected onto them.
    dtype: by default float32, moving to float64 when rounding stalls a converging trainer.
    threads: by default every core. They never change the result.
    seed: for shuffling, dropout and restarts.
    callback: gets each `Epoch`, and returns True to stop.
    state: an earlier result's, to go on exactly where it stopped.
    keep_path: whether the result has the weights on the way, for `plot.error_surface`.

    Raises `DivergenceError` if the error grows without bound.
    """

    network: Network
    X: Any
    Y: Any
    trainer: Trainer | None = None
    epochs: int | None = None
    goal: float | None = None
    _: KW_ONLY
    time_limit: float | None = None
    validation: tuple[Any, ...] | None = None
    patience: int | None = 50
    restore_best: bool = True
    loss: str | None = None
    huber: float = 1.0
    l2: float = 0.0
    row_weights: Any = None
    bounds: Floats | None = None
    dtype: DTypeLike | None = None
    threads: int | None = None
    seed: int = 0
    callback: Callback | None = None
    state: Any = None
    keep_path: bool = True
    # Only a fit gives the rest.
    # (lengths, gain): the last inputs are runs of ramps, of those lengths. X gives a run as one
    # position p, and its ramp j is gain (2 clip(p - j, 0, 1) - 1), which is much quicker.
    bins: tuple[Sequence[int], float] | None = None
    centres: Centres | None = None  # radial units, whose values are the inputs; X lies among them
    peek: Callable[[Callable[[], Result]], None] | None = None  # gets the result so far, on demand
    halt: Halt | None = None  # stops it from another thread

    def run(self) -> Result:
        trainer = LevenbergMarquardt() if self.trainer is None else self.trainer
        problem = self._checked_problem(trainer)
        budget = _budget(trainer, self.network, self.epochs, self.goal, self.patience)
        budget = replace(budget, restore_best=self.restore_best)
        network, bounds = self._bounded()
        state = _starting_state(trainer, network, self.state, self.seed)
        rows = as_rows(problem, self.X, self.Y, self.row_weights, count_threads(self.threads))
        recorder = Recorder(lambda: state.weights) if self.keep_path else None
        result, peek = partial(_result, network, trainer, state, recorder), self.peek

        with (Halt() if self.halt is None else self.halt).within(self.time_limit) as halt:
            may_widen = self.dtype is None
            objective = Objective(problem, rows, self.l2, halt, may_widen, self.goal, bounds)
            validate = self._validator(problem, halt)
            steps = trainer.steps(objective, state, budget.epochs)
            steps = steps if bounds is None else _projected(steps, objective, state)
            steps = recorder.follow(steps) if recorder else steps
            course = Course(
                steps, lambda: state.weights, objective.error, validate, trainer.running_error
            )
            glance = (lambda so_far: peek(lambda: result(so_far()))) if peek else None
            with np.errstate(over="ignore", invalid="ignore"):  # the loop looks for divergence
                outcome = run(course, budget, halt, self.callback, glance)

        score = outcome.score
        if score is None and outcome.stop not in ("interrupted", "diverged"):
            score = Objective(objective.problem, rows).error(outcome.weights)
        if outcome.stop == "diverged" or (score and not score.rms < outcome.ceiling):
            raise DivergenceError(_divergence(trainer, len(outcome.history) + 1))
        return result(replace(outcome, score=score))

    def _checked_problem(self, trainer: Trainer) -> Problem:
        network, limit = self.network, self.time_limit
        require(isinstance(trainer, Trainer), "trainer", trainer, "a trainer, such as Rprop()")
        trainer.check(network)
        require(0 <= self.l2 < math.inf, "The L2 penalty", self.l2, "at least 0")
        require(limit is None or limit > 0, "The time limit", limit, "above 0")
        loss = self.loss or trainer.default_loss(network)
        problem = _problem(network, loss, self.huber, self.dtype)
        if self.bins and len(self.bins[0]):
            problem = _with_bins(problem, trainer, *self.bins)
        if self.centres:
            units = len(self.centres.points)
            require(units == network.sizes[0], "The number of centres", units, "that of the inputs")
        return replace(problem, centres=self.centres)

    def _bounded(self) -> tuple[Network, Floats | None]:
        """Return the network with its weights within the bounds, and those as an array."""
        if self.bounds is None:
            return self.network, None
        bounds, weights = np.array(self.bounds, float), self.network.weights
        fit = bounds.shape == (2, len(weights)) and bool((bounds[0] <= bounds[1]).all())
        require(fit and not self.centres, "The bounds", bounds.shape, "2 x weights, the low first")
        return self.network.with_weights(weights.clip(*bounds)), bounds

    def _validator(self, problem: Problem, halt: Halt) -> Callable[[Floats], Error] | None:
        if self.validation is None:
            return None
        x, y, weights = (*self.validation, None)[:3]
        rows = as_rows(problem, x, y, weights, count_threads(self.threads))
        return Objective(problem, rows, halt=halt).error


def _run_at_once(training: Callable[Arguments, Training]) -> Callable[Arguments, Result]:
    @wraps(training, assigned=["__doc__"], updated=[])
    def train(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return training(*arguments, **options).run()

    train.__qualname__ = "train"  # so that it can be pickled
    return train


train = _run_at_once(Training)


def _result(
    network: Network, trainer: Trainer, state: Any, recorder: Recorder | None, outcome: Outcome
) -> Result:
    return Result(
        network=network.with_weights(outcome.weights),
        rms=outcome.score.rms if outcome.score else math.nan,
        stop=outcome.stop,
        epoch=outcome.epoch,
        history=outcome.history,
        findings=trainer.findings(state),
        state=state if np.array_equal(state.weights, outcome.weights) else None,
        trainer=trainer,
        path=recorder.path_to(outcome.epoch, outcome.weights) if recorder else None,
    )


def _projected(steps: Iterator[Error], objective: Objective, state: Any) -> Iterator[Error]:
    """The objective takes weights as if they were within its bounds. Each epoch ends there."""
    try:
        for error in steps:
            state.weights = objective.within_bounds(state.weights)
            yield error
    finally:
        state.weights = objective.within_bounds(state.weights)


def _problem(network: Network, loss: str, huber: float, dtype: DTypeLike | None) -> Problem:
    hidden = network.activation if len(network.sizes) > 2 else "linear"
    if hidden not in HIDDEN_ACTIVATIONS or network.output not in OUTPUT_ACTIVATIONS:
        raise InputError("Stepwise activations are for prediction only.")
    if loss not in LOSSES:
        raise unknown("loss", loss, LOSSES)
    suited = {"cross-entropy": ("logistic", "softmax"), "huber": tuple(HIDDEN_ACTIVATIONS)}
    if network.output not in suited.get(loss, OUTPUT_ACTIVATIONS):
        raise InputError(f"The {loss} loss cannot apply to a {network.output} output.")
    require(huber > 0, "Huber's threshold", huber, "above 0")
    precision = "float32" if dtype is None else np.dtype(dtype).name
    require(precision in ("float32", "float64"), "dtype", precision, "float32 or float64")
    return Problem(network.sizes, hidden, network.output, loss, huber, precision)


def _with_bins(problem: Problem, trainer: Trainer, lengths: Sequence[int], gain: float) -> Problem:
    if len(problem.sizes) < 3 or trainer.uses_curvature:
        raise InputError("Binned inputs need a hidden layer, and a trainer other than lm or bayes.")
    fit = min(lengths) >= 1 and sum(lengths) <= problem.sizes[0]
    require(fit, "The runs of bins", lengths, "within the network's inputs")
    return replace(problem, bins=tuple(map(int, lengths)), bin_gain=float(gain))


def _budget(
    trainer: Trainer, network: Network, epochs: int | None, goal: float | None, patience: int | None
) -> Budget:
    epochs = trainer.default_epochs if epochs is None else epochs
    require(isinstance(epochs, Integral) and epochs >= 0, "Epochs", epochs, "a whole number")
    require(goal is None or goal >= 0, "The goal", goal, "at least 0")
    require(patience is None or patience > 0, "Patience", patience, "above 0")
    stall = None
    # A falling rate may yet bring the error down, however long it has stood still.
    if goal is not None and not (trainer.anneals or trainer.converges):
        stall = 500 if len(network.sizes) > 2 else 200 if network.output == "step" else 50
    return Budget(int(epochs), goal, patience, stall)


def _starting_state(trainer: Trainer, network: Network, earlier: Any, seed: int) -> Any:
    fresh = trainer.start(network.weights.copy(), seed)
    if earlier is None:
        return fresh
    if type(earlier) is not type(fresh) or any(
        np.shape(value) != np.shape(getattr(earlier, name)) for name, value in vars(fresh).items()
    ):
        raise InputError("That state comes from another trainer or another network.")
    state = copy.deepcopy(earlier)
    state.weights = fresh.weights
    return state


def _divergence(trainer: Trainer, epoch: int) -> str:
    rate = getattr(trainer, "rate", None)
    advice = f"The rate {rate:g} is too high: lower it, or scale" if rate else "Scale"
    return (
        f"Training diverged: the error grew without bound in epoch {epoch}. "
        f"{advice} the inputs and targets."
    )
