"""`ravine export`"""

from pathlib import Path
from typing import Annotated

from ravine.cli import console
from ravine.cli.options import AsJson, ModelFile, option
from ravine.files import check_outputs


def export(
    model_file: ModelFile,
    output: Annotated[
        Path, option("--output -o", "The ending chooses the form: .onnx .c .py .xlsx", "FILE")
    ],
    force: Annotated[bool, option("--force", "Replace a file that ravine did not write.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a model as ONNX, C, Python or a workbook, to use where there is no ravine."""
    import ravine.export
    from ravine.loading import load_model

    check_outputs([output], [model_file])
    written = [str(path) for path in ravine.export.export(load_model(model_file), output, force)]
    console.tell(f"Wrote {' and '.join(written)}.")
    if as_json:
        console.say_json({"files": written})
