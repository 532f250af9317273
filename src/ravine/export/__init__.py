"""A model in a form that needs no ravine. Each takes raw values and gives the user's units."""

from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from ravine.errors import InputError
from ravine.export.outline import outline_of
from ravine.files import FilePath, check_outputs, replacing
from ravine.loading import AnyModel

_WRITERS = {".onnx": "as_onnx", ".c": "as_c", ".py": "as_python", ".xlsx": "as_workbook"}
_LIBRARIES = {".onnx": "onnx", ".xlsx": "xlsxwriter"}  # each is in the extra named as its ending


def export(model: AnyModel, path: FilePath) -> list[Path]:
    """The ending of `path` chooses the form. Returns the files written: C has a header too."""
    path = Path(path)
    ending = path.suffix.lower()
    if ending not in _WRITERS:
        raise InputError(f"Cannot tell what {path} should be. End it in .onnx, .c, .py or .xlsx.")
    if (library := _LIBRARIES.get(ending)) and not find_spec(library):
        raise InputError(
            f"Writing {ending} needs the package {library}. "
            f'In ravine\'s folder, run: pip install ".[{ending[1:]}]"'
        )
    check_outputs([path])
    files = import_module(f"{__name__}.{_WRITERS[ending]}").files(outline_of(model), path)
    with ExitStack() as drafts:  # no file is replaced until all are written
        for each, content in files.items():
            drafts.enter_context(replacing(each)).write_bytes(content)
    return list(files)
