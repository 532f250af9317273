"""The options that say what to learn and how."""

from typing import TYPE_CHECKING, Any

from ravine.cli.options import ALARM_RATE, IGNORE, SEED, TARGETS, THREADS, expecting, flag, option
from ravine.errors import InputError

if TYPE_CHECKING:
    from ravine.data.roles import Roles

TRAINER_NAMES = "auto (the default), or one such as lm, bayes, rbf, adam or backprop"


def role_options(
    targets: list[str] | None = TARGETS,
    ignore: list[str] | None = IGNORE,
    weight: str | None = option("How much each row counts.", "COL"),
    group: str | None = option("Hold out rows that share this together.", "COL"),
    order: str | None = option("Hold out only rows that are later by this.", "COL"),
    independent: bool = flag("Look for no subjects or times that make rows alike."),
) -> "Roles":
    from ravine.data.roles import Roles

    return Roles(tuple(targets or ()), tuple(ignore or ()), weight, group, order, independent)


def training_options(
    task: str | None = option("regression or classification. Default: by the target.", "TASK"),
    hidden: str | None = option("Units in each hidden layer, as 20,20; or none.", "SIZES"),
    activation: str | None = option(
        "linear, logistic, tanh or relu; for rbf, manhattan or euclidean."
    ),
    loss: str | None = option("squared, huber or cross-entropy."),
    rate: float | None = option("The learning rate of delta, backprop or adam."),
    momentum: float | None = option("For the same trainers, from 0 to below 1."),
    batch_size: int | None = option("For the same trainers: rows in each step."),
    dropout: float | None = option("For adam: the share of units silenced."),
    l2: float | None = option("A penalty on the squared weights."),
    epochs: int | None = option("The most passes over the rows."),
    goal: float | None = option("Stop at this RMS error, in the target's units."),
    time_limit: float | None = option("Keep the best model after so long.", "SECONDS"),
    max_weights: int | None = option("Give one network of at most this size."),
    members: int | None = option("Give so many networks, one for each fold."),
    validation_share: float | None = option("Hold out this share of the rows."),
    patience: int | None = option("Epochs to wait for a lower validation error."),
    class_weights: list[str] | None = option("balanced, or LABEL=WEIGHT.", "WEIGHT"),
    positive: str | None = option("Of two, the one to find. Default: yes, or the rarer.", "CLASS"),
    threshold: float | None = option("Choose it above this probability. Default: 0.5.", "P"),
    cost: str | None = option("Or set it by a miss's and a false alarm's cost.", "8:1"),
    increasing: list[str] | None = option("The prediction never falls as this rises.", "COL"),
    decreasing: list[str] | None = option("The prediction never rises as this rises.", "COL"),
    alarm_rate: float | None = ALARM_RATE,
    seed: int = SEED,
    threads: int | None = THREADS,
) -> dict[str, Any]:
    """The fields of `Settings`, but for the trainer."""
    fields = {name: value for name, value in locals().items() if value is not None}
    own = [name for name in ("rate", "momentum", "batch_size", "dropout") if name in fields]
    fields["options"] = {name: fields.pop(name) for name in own}
    if hidden is not None:
        fields["hidden"] = parse_layers(hidden)
    if cost is not None:
        with expecting("--cost", "that of a miss and that of a false alarm, as 8:1", cost):
            miss, false_alarm = map(float, cost.split(":"))
        fields["cost"] = miss, false_alarm
    fields["directions"] = _directions(fields.pop("increasing", []), fields.pop("decreasing", []))
    fields["class_weights"] = _class_weights(class_weights) if class_weights else None
    return fields


def parse_layers(text: str) -> tuple[int, ...]:
    with expecting("--hidden", "sizes such as 20,20, or none", text):
        return () if text in ("none", "0", "") else tuple(int(size) for size in text.split(","))


def _directions(increasing: list[str], decreasing: list[str]) -> dict[str, int]:
    for name in sorted({*increasing} & {*decreasing}):
        raise InputError(f"{name!r} cannot be both increasing and decreasing.")
    return dict.fromkeys(increasing, 1) | dict.fromkeys(decreasing, -1)


def _class_weights(given: list[str]) -> str | dict[str, float]:
    if given == ["balanced"]:
        return given[0]
    with expecting("--class-weight", "balanced, or LABEL=WEIGHT for a class", " ".join(given)):
        pairs = {(label, float(size)) for label, size in (each.rsplit("=", 1) for each in given)}
    if len(dict(pairs)) < len(pairs):
        raise InputError("--class-weight gives two weights for one class.")
    return dict(sorted(pairs))


def dynamic_options(
    dynamic: bool = flag("Rows are steps in time: learn a model that runs free."),
    lags: str | None = option("With --dynamic: of the outputs and the inputs.", "N,N"),
    delay: int | None = option("With --dynamic: rows before an input acts."),
    states: int | None = option("With --dynamic: hidden states to carry on; 0 for lags alone."),
    season: int | None = option("With --dynamic: rows after which a pattern repeats; 0 for none."),
) -> dict[str, Any] | None:
    """The settings that only a dynamic fit has, or None for any other fit."""
    given = {"delay": delay, "states": states, "season": season}
    if not dynamic:
        if {lags, *given.values()} != {None}:
            raise InputError("Lags, a delay, states and a season are about time. Add --dynamic.")
        return None
    with expecting("--lags", "two numbers such as 4,6", lags):
        return {"lags": None if lags is None else tuple(map(int, lags.split(",")))} | given
