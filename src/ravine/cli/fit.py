"""`ravine fit` and `ravine evaluate`"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ravine.cli import console, importing
from ravine.cli.options import AS_JSON, REPORT, group, option, variants
from ravine.cli.output import Report, show, train
from ravine.cli.reading import Data, large_table_at
from ravine.cli.training import TRAINER_NAMES, dynamic_options, role_options, training_options
from ravine.errors import InputError
from ravine.files import check_outputs

if TYPE_CHECKING:
    from ravine.data.roles import Roles


def fit(
    roles: "Roles" = group(role_options),
    output: Path | None = option("Where to save it. Default: model.ravine."),
    page: Report = group(Report),
    as_json: bool = AS_JSON,
    validation: str | None = option("A table of your own rows to hold out.", "DATA"),
    resume: Path | None = option("Carry on training this model.", "MODEL"),
    trainer: str = option(f"{TRAINER_NAMES}.", default="auto"),
    training: dict[str, Any] = group(training_options),
    dynamic: dict[str, Any] | None = group(dynamic_options),
    table: Data = group(large_table_at),
) -> None:
    """Train a model on a table, say how good it is, and save it."""
    with importing():
        from ravine.dynamics.settings import DynamicSettings
        from ravine.fitting.settings import Settings
        from ravine.workflows.fitting import fit_dynamic_table, fit_table
        from ravine.workflows.saving import Destination

    path, held_out = output or resume or Path("model.ravine"), table.beside(validation)
    check_outputs([path, page.report], table.files + (held_out.files if held_out else []))
    check_outputs([page.report], filter(None, [resume]))
    destination = Destination(path, output is not None, console.tell)
    work: Callable[..., Any]
    if dynamic is None:
        settings = Settings(trainer=trainer, **training)
        work = partial(fit_table, table, roles, settings, destination, resume, held_out)
    else:
        flags = {"stream": table.stream or None, "independent": roles.independent or None}
        others = {"resume": resume, "validation": validation, "scheduler": table.scheduler}
        given = {**training, **dynamic, **flags, **others}
        work = partial(fit_dynamic_table, table, roles, DynamicSettings.of(trainer, given))
    page.save(train(work, destination, as_json), table)  # an interrupted fit ends with no page


def evaluate(
    roles: "Roles" = group(role_options),
    splits: int = option("How many. Default: 5.", default=5),
    report: Path | None = REPORT,
    as_json: bool = AS_JSON,
    trainers: list[str] | None = option(f"{TRAINER_NAMES}."),
    training: dict[str, dict[str, Any]] = variants(training_options),
    table: Data = group(large_table_at),
) -> None:
    """Compare trainers and baselines over several splits.

    Repeat a training option to compare its values.
    """
    from ravine.cli.interrupting import run_interruptibly
    from ravine.fitting.settings import Settings
    from ravine.workflows.fitting import compare_on_table

    contenders = {
        f"{name} {variant}".strip(): Settings(trainer=name, **fields)
        for name in trainers or ["auto"]
        for variant, fields in training.items()
    }
    if len({(each.task, each.threads) for each in contenders.values()}) > 1:
        raise InputError("--task and --threads each take one value, and cannot be compared.")
    check_outputs([report], table.files)
    comparison = run_interruptibly(partial(compare_on_table, table, roles, contenders, splits))
    console.tell(*comparison.notices)
    show(comparison.facts(), comparison.describe(), as_json)
    Report(report, with_rows=False).save(comparison, table)
