"""Using a saved model: `ravine predict`, `ravine score` and `ravine export`"""

from pathlib import Path

from ravine.cli import console, options
from ravine.cli.options import AS_JSON, THREADS, ModelFile, flag, group, option
from ravine.cli.output import Report, put_rows, show
from ravine.cli.reading import Data, table_at
from ravine.files import check_outputs

_LARGE = 1e6  # bytes
HORIZON = option("For a dynamic model: use what was measured so many rows before.")


def predict(
    model_file: ModelFile,
    output: Path | None = options.ROWS_FILE,
    interval: float | None = option("Add bounds that hold this share of the truth, as 0.9."),
    ahead: int | None = option("For a dynamic model: run so many rows past the last measured."),
    horizon: int | None = HORIZON,
    why: bool = flag("Name the input to blame for each flagged row."),
    threads: int | None = THREADS,
    as_json: bool = AS_JSON,
    table: Data = group(table_at),
) -> None:
    """Add a saved model's predictions to each row of a table."""
    from ravine.loading import check_not_an_input, load_model
    from ravine.workflows.predicting import Predictions
    from ravine.workflows.writing import check_rows_file

    check_rows_file(output, [*table.files, model_file])
    model = load_model(model_file)
    check_not_an_input(model, output)
    predictions = Predictions(model, table, interval, ahead, threads, why, horizon)
    to_workbook = output is not None and output.suffix.lower() == ".xlsx"
    listed = put_rows(predictions.frames(to_workbook), output, as_json, "predictions")
    console.tell(*predictions.notices)
    if as_json:
        console.say_json(predictions.facts() | listed)


def score(
    model_file: ModelFile,
    horizon: int | None = HORIZON,
    page: Report = group(Report),
    threads: int | None = THREADS,
    as_json: bool = AS_JSON,
    table: Data = group(table_at),
) -> None:
    """Measure a saved model's error on rows whose targets are known."""
    from ravine.loading import load_scorable
    from ravine.workflows import predicting

    check_outputs([page.report], [*table.files, model_file])
    result = predicting.score(load_scorable(model_file), table, threads, bool(page.report), horizon)
    console.tell(*result.notices)
    show(result.facts, result.lines, as_json)
    page.save(result.subject, table)


def export(
    model_file: ModelFile,
    output: Path = option("The ending chooses the form: .onnx .c .py .xlsx", default=...),
    force: bool = flag("Replace a file that ravine did not write."),
    as_json: bool = AS_JSON,
) -> None:
    """Write a model as ONNX, C, Python or a workbook, to use where there is no ravine."""
    import ravine.export
    from ravine.loading import load_model

    check_outputs([output], [model_file])
    model = load_model(model_file)
    written = [str(path) for path in ravine.export.export(model, output, force)]
    console.tell(f"Wrote {' and '.join(written)}.")
    size = sum(Path(path).stat().st_size for path in written)
    if size > _LARGE and model.task in ("regression", "classification"):
        console.tell(
            f"That is {size / 1e6:.1f} MB. For a small export that is nearly as accurate, fit with "
            f"--max-weights 2000."
        )
    if as_json:
        console.say_json({"files": written})
