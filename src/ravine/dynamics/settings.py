"""What the user asked of a dynamic fit. None always means that ravine chooses."""

from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Self

from ravine.errors import InputError, check_shared_settings, require, setting
from ravine.limits import MAX_LAG, MAX_SEASON

_TRAINERS = "lm", "bayes"  # the valleys of a free-run error are too narrow for the gradient alone


@dataclass(frozen=True)
class DynamicSettings:
    """The options of a dynamic fit, which are checked as they are made."""

    lags: tuple[int, int] | None = None  # how many values of each output, and of each input
    delay: int | None = None  # rows before an input has any effect
    states: int | None = None  # hidden ones; 0 for lags alone
    hidden: tuple[int, ...] | None = None  # one layer, or none for a linear model
    season: int | None = None  # in rows; 0 for none
    trainer: str = "lm"
    time_limit: float | None = None
    seed: int = 0
    threads: int | None = None

    @classmethod
    def of(cls, trainer: str, given: dict[str, Any]) -> Self:
        """Make the settings from the options of any fit. One that cannot apply is an error."""
        own = {field.name for field in fields(cls)}
        flattened = given | {"options": {}} | given.get("options", {})
        for name, value in flattened.items():
            is_idle = value in (None, {}) or (name, value) == ("task", "regression")
            if name not in own and not is_idle:
                raise InputError(setting(name) + " cannot apply to a dynamic model. Leave it out.")
        trainer = cls.trainer if trainer == "auto" else trainer
        return cls(trainer=trainer, **{name: given[name] for name in own & given.keys()})

    def __post_init__(self) -> None:
        lags, hidden = self.lags, self.hidden
        pair = lags is None or (len(lags) == 2 and all(map(_is_count, lags)) and any(lags))
        require(pair, "The lags", lags, "two whole numbers, for the outputs and for the inputs")
        for name, most in ("delay", MAX_LAG), ("season", MAX_SEASON), ("states", MAX_LAG):
            value = getattr(self, name)
            allowed = value is None or (_is_count(value) and value <= most)
            require(allowed, f"The {name}", value, f"a whole number from 0 to {most:,}")
        if (self.season or 0) > 1 and self.states is None and self.asks_network:
            raise InputError("A model with a season has no lags, delay or tanh units to set.")
        if self.states and lags:
            raise InputError("Hidden states take the place of lags. Give one or the other.")
        one_layer = not hidden or (len(hidden) == 1 and _is_count(hidden[0]))
        require(one_layer, "A dynamic model's hidden layer", hidden, "one size, or none")
        named = f"one of {', '.join(_TRAINERS)}"
        require(self.trainer in _TRAINERS, "A dynamic model's trainer", self.trainer, named)
        check_shared_settings(self.seed, self.time_limit)

    @property
    def asks_network(self) -> bool:
        return bool(self.lags or {self.delay, self.states} != {None} or any(self.hidden or ()))


def _is_count(number: object) -> bool:
    return isinstance(number, Integral) and int(number) >= 0
