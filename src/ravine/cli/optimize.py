"""`ravine optimize`, `ravine suggest` and `ravine design`"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand

from ravine.cli import console
from ravine.cli.options import AS_JSON, IGNORE, ROWS_FILE, SEED, ModelFile, group, option
from ravine.cli.output import put_rows
from ravine.cli.reading import Data, table_at
from ravine.errors import InputError

if TYPE_CHECKING:
    from ravine.questions.optimization import Proposals

_MOST_TURNED = 10  # answers

FIXED = option("Hold an input at this.", "COL=V")
RANGES = option("Either end may be empty. For levels, COL=A,B.", "NAME=LO:HI")
CONSTRAINTS = option("Such as 'a + b <= 80'.", "TEXT")
MAXIMIZE = option("A result, a class, an input or a formula.")
MINIMIZE = option("Up to three objectives give a trade-off.")


class SuggestCommand(TyperCommand):
    """A parser that lets --maximize and --minimize stand with no name, for the only result."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = []
        for word, following in zip(args, [*args[1:], "-"], strict=False):
            is_bare = following.startswith("-") or os.path.exists(following)  # noqa: PTH110
            named.append(f"{word}=" if word in ("--maximize", "--minimize") and is_bare else word)
        return super().parse_args(ctx, named)


def optimize(
    model_file: ModelFile,
    maximize: list[str] | None = MAXIMIZE,
    minimize: list[str] | None = MINIMIZE,
    aim: list[str] | None = option("Hit this value of a target.", "NAME=V"),
    fixed: list[str] | None = FIXED,
    ranges: list[str] | None = RANGES,
    constraints: list[str] | None = CONSTRAINTS,
    tolerances: list[str] | None = option("How far an input wanders.", "COL=SD"),
    count: int | None = option("Answers. Default: 3, or 7 of a trade-off."),
    interval: float | None = option("The intervals' coverage. Default: 0.9."),
    output: Path | None = ROWS_FILE,
    as_json: bool = AS_JSON,
) -> None:
    """Find the inputs that give the best result, where the training rows vouch for the model."""
    from ravine.loading import check_not_an_input, load_supervised
    from ravine.questions import optimization
    from ravine.questions.request import Request
    from ravine.workflows.writing import check_rows_file

    check_rows_file(output, [model_file])
    model = load_supervised(model_file)
    check_not_an_input(model, output)
    names = [*model.table_names, *model.classes]
    categories = {column.name: column.levels for column in model.columns if column.levels}
    given = _pairs("--aim", aim, names), _pairs("--fix", fixed, names)
    limits = _ranges(ranges, names, categories), constraints
    request = Request(maximize, minimize, *given, *limits, _pairs("--tolerance", tolerances, names))
    answers = optimization.optimize(model, request, count, interval)
    _show(answers, output, as_json, "answers", {"met": answers.met})
    if not answers.met:
        raise typer.Exit(1)


def suggest(
    targets: list[str] = option("A result.", "COL", default=...),
    maximize: list[str] | None = MAXIMIZE,
    minimize: list[str] | None = MINIMIZE,
    fixed: list[str] | None = FIXED,
    ranges: list[str] | None = RANGES,
    constraints: list[str] | None = CONSTRAINTS,
    count: int = option("Runs to propose. Default: 5.", default=5),
    ignore: list[str] | None = IGNORE,
    seed: int = SEED,
    output: Path | None = ROWS_FILE,
    as_json: bool = AS_JSON,
    table: Data = group(table_at),
) -> None:
    """Propose the next experiments, from as few as five.

    With one result, --maximize and --minimize need no name. With neither, the runs explore.
    """
    from ravine.data.roles import Roles
    from ravine.questions import experiments
    from ravine.questions.request import Request
    from ravine.tables import kind_of
    from ravine.workflows.asking import read_runs
    from ravine.workflows.writing import check_rows_file

    check_rows_file(output, table.files)
    runs = read_runs(table, Roles(tuple(targets), tuple(ignore or ())))
    names = [*runs.inputs, *runs.targets]
    texts = [name for name, cells in runs.inputs.items() if kind_of(cells) == "category"]
    categories = {name: list(runs.inputs[name].dropna().unique()) for name in texts}
    high, low = ([name or True for name in given or ()] for given in (maximize, minimize))
    limits = _pairs("--fix", fixed, names), _ranges(ranges, names, categories), constraints
    request = Request(high, low, None, *limits)
    answers = experiments.suggest(runs.inputs, runs.targets, request, count, seed)
    if output:  # a sheet to fill in, whose predictions cannot be pasted over the results
        for place, name in enumerate(runs.targets, answers.table.columns.isin(names).sum()):
            answers.table.insert(place, name, float("nan"))
    _show(answers, output, as_json, "runs", {})


def design(
    ranges: list[str] = option("An input's ends, or its levels.", "COL=LO:HI|A,B", default=...),
    constraints: list[str] | None = CONSTRAINTS,
    count: int | None = option("Runs. Default: enough."),
    targets: list[str] | None = option("A column to fill in. Default: result.", "COL"),
    seed: int = SEED,
    output: Path | None = ROWS_FILE,
    as_json: bool = AS_JSON,
) -> None:
    """Plan the first experiments, in a random order."""
    from ravine.questions import designs
    from ravine.workflows.writing import check_rows_file

    check_rows_file(output, [])
    if output and output.is_file():
        raise InputError(f"{output} exists, and may hold results. Remove it, or name another file.")
    runs = designs.design(_ranges(ranges, [], {}), constraints, count, targets or "result", seed)
    _show(runs, output, as_json, "runs", {})


def _pairs(flag: str, texts: list[str] | None, names: Sequence[str]) -> dict[str, str]:
    """Read NAME=VALUE, where either may hold an equals sign."""
    pairs = dict[str, str]()
    for text in texts or ():
        known = [name for name in names if text.startswith(f"{name}=")]
        name = max(known, key=len, default=text.partition("=")[0])
        if not (value := text[len(name) + 1 :].strip()):
            raise InputError(f"{flag} takes a name, = and then a value, not {text!r}.")
        if pairs.setdefault(name, value) != value:
            raise InputError(f"{flag} is given twice for {name!r}.")
    return pairs


def _ranges(
    texts: list[str] | None, names: Sequence[str], categories: dict[str, Any]
) -> dict[str, Any]:
    from ravine.tables import folded

    ranges, levels = dict[str, Any](), {folded(name): each for name, each in categories.items()}
    for name, text in _pairs("--range", texts, names).items():
        pieces = text.split(":")
        # Times have colons of their own, and as many at one end as at the other.
        at = 1 if not pieces[0] else -1 if not pieces[-1] else len(pieces) // 2
        if text in levels.get(folded(name), ()):
            ranges[name] = [text]
        elif folded(name) in levels or ("," in text and len(pieces) != 2):
            ranges[name] = [level.strip() for level in text.split(",")]
        elif len(pieces) % 2 and all(pieces):
            ranges[name] = text  # refused once the name is known to be right
        else:
            ends = ":".join(pieces[:at]), ":".join(pieces[at:])
            ranges[name] = tuple(end.strip() or None for end in ends)
    return ranges


def _show(
    answers: "Proposals", output: Path | None, as_json: bool, key: str, facts: dict[str, Any]
) -> None:
    """Give the answers. A terminal gets a column for each of a few, which reads better."""
    from ravine.model.wording import aligned
    from ravine.tables import cell_text

    console.tell(*answers.notices)
    table = answers.table
    is_turned = sys.stdout.isatty() and len(table) <= _MOST_TURNED
    if output or as_json or not is_turned:
        facts |= put_rows([table], output, as_json, key)
    if as_json:
        console.say_json(facts | {"notices": answers.notices})
    elif is_turned:
        texts = table.map(lambda x: f"{x:.6g}" if isinstance(x, float) else cell_text(x))
        numbers = ["", *(str(number + 1) for number in range(len(table)))]
        console.say(*aligned([numbers, *([name, *cells] for name, cells in texts.items())]))
