"""`ravine trace`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ravine.cli import console
from ravine.cli.options import AS_JSON, IGNORE, REPORT, SEED, TARGETS, group, option
from ravine.cli.output import Report
from ravine.cli.reading import Data, table_at
from ravine.cli.training import parse_layers
from ravine.files import check_outputs

if TYPE_CHECKING:
    from ravine.trace.lesson import Request


def trace_options(
    row: int = option("The row to start at. Default: 1, the first.", default=1),
    steps: int = option("Changes of the weights. Default: 1.", default=1),
    trainer: str | None = option("backprop, delta or kohonen. Default: what fits."),
    weights: str | None = option('Weights and bias by unit, as "1,2,0; 3,4,0 | 5,6,0".', "TEXT"),
    member: int | None = option("Of a committee, from 0. Default: the smallest."),
    hidden: str | None = option("Hidden units, as 3,2; or none. Default: 3.", "SIZES"),
    activation: str | None = option("logistic (the default), tanh, relu or linear."),
    output_activation: str | None = option("Any of those, softmax or step."),
    loss: str | None = option("squared or cross-entropy."),
    rate: float | None = option("The learning rate."),
    momentum: float | None = option("Default: 0."),
    batch_size: int | None = option("Rows in each step. Default: 1."),
    task: str | None = option("regression or classification.", "TASK"),
    units: int | None = option("Trace a Kohonen layer of so many units.", "K"),
    metric: str | None = option("For kohonen: euclidean (default) or cosine."),
    update: str | None = option("For kohonen: subtractive (default) or additive."),
    scale: bool | None = option("Default: unscaled with --weights, or if all is within ±3."),
    seed: int = SEED,
) -> "Request":
    given: dict[str, Any] = locals() | {"hidden": None if hidden is None else parse_layers(hidden)}
    from ravine.trace.lesson import Request

    return Request(**given)


def trace(
    targets: list[str] | None = TARGETS,
    ignore: list[str] | None = IGNORE,
    model: Path | None = option("Start from this saved model's weights.", "MODEL"),
    report: Path | None = REPORT,
    as_json: bool = AS_JSON,
    request: "Request" = group(trace_options),
    table: Data = group(table_at),
) -> None:
    """Show the error calculation and a step of learning, number by number."""
    from ravine.data.roles import Roles
    from ravine.workflows import tracing

    check_outputs([report], filter(None, [*table.files, model]))
    roles = Roles(tuple(targets or ()), tuple(ignore or ()))
    story = tracing.trace(table, roles, request, model)
    Report(report, with_rows=False).save(story, table)  # first, as `head` may not wait for the text
    if as_json:
        console.say_json(story.facts())
    else:
        console.say(*story.text())
