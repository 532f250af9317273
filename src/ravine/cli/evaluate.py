"""`ravine evaluate`"""

from typing import TYPE_CHECKING, Annotated, Any

from ravine.cli import console
from ravine.cli.options import AsJson, Files, group, option
from ravine.cli.reading import read_options
from ravine.cli.reporting import Report, save_report
from ravine.cli.scale import Scale, paths_of
from ravine.cli.training import (
    TRAINER_NAMES,
    Roles,
    read_labelled,
    read_labelled_parts,
    state_task,
    training_options,
)
from ravine.files import check_outputs

if TYPE_CHECKING:
    from ravine.fitting.labelled import Labelled
    from ravine.fitting.settings import Settings
    from ravine.tables import ReadOptions


def evaluate(
    data: Files,
    roles: Roles = group(Roles),
    splits: Annotated[int, option("--splits", "How many. Default: 5.", "N")] = 5,
    report: Report = None,
    as_json: AsJson = False,
    trainers: Annotated[
        list[str] | None, option("--trainer", f"{TRAINER_NAMES}. Repeatable.", "NAME")
    ] = None,
    training: dict[str, Any] = group(training_options),
    scale: Scale = group(Scale),
    reading: "ReadOptions" = group(read_options),
) -> None:
    """Compare trainers and baselines over several splits."""
    from ravine.cli.interrupting import Progress, interruptible
    from ravine.data.cluster import connected
    from ravine.evaluation.comparison import Comparison, compare
    from ravine.fitting.fit import Watch
    from ravine.fitting.settings import Settings
    from ravine.fitting.spreading import spread_over

    contenders = {name: Settings(trainer=name, **training) for name in trainers or ["auto"]}
    first = next(iter(contenders.values()))
    check_outputs([report], paths_of(data, reading))
    with connected(scale.scheduler) as client:
        if scale.beyond_memory(data, reading):
            table, notices = _read_sample(data, reading, roles, first, client)
        else:
            table, notices = read_labelled(data, reading, roles)
        state_task(table, first)

        def work(progress: Progress) -> Comparison:
            with spread_over(client):
                watch = Watch(interruption.halt, progress)
                return compare(table, contenders, splits, training["threads"], watch)

        with interruptible() as interruption:
            comparison = interruption.run(work)
    console.tell(*comparison.notices)
    if as_json:
        console.say_json(comparison.facts())
    else:
        console.say(*comparison.describe())
    if report:
        save_report(report, comparison, data, notices)


def _read_sample(
    data: str, reading: "ReadOptions", roles: Roles, settings: "Settings", client: Any
) -> "tuple[Labelled, tuple[str, ...]]":
    """Every fit of a comparison holds its rows in memory."""
    from ravine.fitting.parted.examples import draw_sample

    parted, parting = read_labelled_parts(data, reading, roles, client)
    drawn = draw_sample(parted, parting, settings)
    told = [
        f"Comparing on a random {len(drawn):,} of the {len(parted):,} rows (--no-stream takes all)."
    ] * (len(drawn) < len(parted))
    console.tell(*told)
    return parting(drawn), (*parted.head.notices, *told)
