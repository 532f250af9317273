"""A model in a form that needs no ravine. Each takes raw values and gives the user's units."""

from contextlib import ExitStack, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from ravine.errors import InputError, setting
from ravine.export.outline import MARK, outline_of
from ravine.files import FilePath, check_outputs, replacing
from ravine.loading import AnyModel, check_not_an_input
from ravine.model.fann import is_fann_network
from ravine.model.file import is_model_file

_WRITERS = {".onnx": "as_onnx", ".c": "as_c", ".py": "as_python", ".xlsx": "as_workbook"}
_LIBRARIES = {".onnx": "onnx", ".xlsx": "xlsxwriter"}  # each is in the extra named as its ending


def export(model: AnyModel, path: FilePath, force: bool = False) -> list[Path]:
    """The ending of `path` chooses the form. Returns the files written: C has a header too.

    Only an earlier export is replaced, unless `force`. A model file never is.
    """
    path = Path(path)
    ending = path.suffix.lower()
    if ending not in _WRITERS:
        raise InputError(f"Cannot tell what {path} should be. End it in .onnx, .c, .py or .xlsx.")
    if model.task == "dynamic" and ending in (".onnx", ".xlsx"):
        raise InputError(f"A dynamic model keeps a state, which {ending} cannot. Use .c or .py.")
    if (library := _LIBRARIES.get(ending)) and not find_spec(library):
        raise InputError(
            f"Writing {ending} needs the package {library}. "
            f'In ravine\'s folder, run: pip install ".[{ending[1:]}]"'
        )
    files = import_module(f"{__name__}.{_WRITERS[ending]}").files(outline_of(model), path)
    check_outputs(files)
    for each in filter(Path.is_file, files):
        _check_replacing(each, force)
        if force and ending == ".xlsx":
            check_not_an_input(model, each)
    with ExitStack() as drafts:  # no file is replaced until all are written
        for each, content in files.items():
            drafts.enter_context(replacing(each)).write_bytes(content)
    return list(files)


def _check_replacing(path: Path, force: bool) -> None:
    if is_model_file(path) or is_fann_network(path):
        raise InputError(f"Cannot write {path}: it holds a model. Choose another name.")
    if not (force or _is_export(path) or path.stat().st_size == 0):
        advice = "Choose another name, or give " + setting("force", True) + "."
        raise InputError(f"Cannot replace {path}, which ravine did not write. " + advice)


def _is_export(path: Path) -> bool:
    """By how it begins. A workbook that has been saved since may hold the user's own work."""
    with suppress(BadZipFile, KeyError), ZipFile(path) as book:
        untouched = b">2000-01-01T00:00:00Z</dcterms:modified>" in book.read("docProps/core.xml")
        return untouched and MARK.encode() in book.read("xl/sharedStrings.xml")
    with path.open("rb") as file:
        start = file.read(64)
    # An ONNX file gives its version in two bytes, and then its producer.
    return start[3:].startswith(MARK.encode()) or start[2:].startswith(b"\x12\x06ravine")
