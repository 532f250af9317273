"""The app's folder, which is the working directory: tables/, and results/ with one for each run."""

import filecmp
import re
import shutil
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

import msgspec
from starlette.datastructures import QueryParams

from ravine.app.controls import COMMANDS, marked, options_in
from ravine.app.runs import Run
from ravine.errors import InputError
from ravine.text import shortened, visible

TABLES, RESULTS = Path("tables"), Path("results")
# What some system forbids in a file's name, would hide, or takes for a device.
_UNSAFE = re.compile(r'(?i)[\\/:*?"<>|]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))|^$')


def tables() -> list[str]:
    """Return the tables' names, newest first. A link might lead out of the folder."""
    paths = [path for path in TABLES.glob("[!.]*") if path.is_file() and not path.is_symlink()]
    return [path.name for path in sorted(paths, key=lambda path: -path.stat().st_mtime)]


def add_table(source: Path, name: str) -> str:
    """Copy a file in and return its name there. It never replaces another, nor repeats one."""
    first = TABLES / _UNSAFE.sub("_", shortened(visible(name), 60))
    numbered = (first.with_stem(f"{first.stem} ({number})") for number in count(2))
    for path in chain([first], numbered):
        if path.name in tables() and filecmp.cmp(source, path, shallow=False):
            break
        with suppress(FileExistsError), source.open("rb") as original, path.open("xb") as copy:
            shutil.copyfileobj(original, copy)
            break
    return path.name


class Runs(dict[int, Run]):
    """All the runs by number, from this start of the app and from earlier ones."""

    def __init__(self) -> None:
        for each in TABLES, RESULTS:
            each.mkdir(exist_ok=True)
        for path in RESULTS.glob("*/run.json"):
            with suppress(msgspec.DecodeError):
                run = msgspec.json.decode(path.read_bytes(), type=Run)
                self[run.number] = run

    def inspection(self, table: str) -> Run | None:
        """Return the latest run that shows how a table is read."""
        own = [run for run in [*self.values()] if (run.command, run.table) == ("inspect", table)]
        return max(own, key=lambda run: run.number, default=None)

    def add(self, form: QueryParams) -> Run:
        """Record the run that a form asks for. The form can name no file outside the folder."""
        taken = [int(path.name) for path in RESULTS.iterdir() if path.name.isdecimal()]
        fields = {**form, "number": 1 + max([0, *self, *taken]), "options": options_in(form)}
        run = msgspec.convert(fields, Run, strict=False)
        if ("table" in COMMANDS[run.command]["inputs"] or run.table) and run.table not in tables():
            raise InputError(f"There is no table {run.table!r}. It may have been deleted.")
        parent = self.get(run.parent)
        earlier = parent if parent and parent.table == run.table else self.inspection(run.table)
        if earlier and "amends" not in form:  # the table is read as it was then
            run.options = [*marked("reading", earlier.options), *run.options]
        run.model = f"results/{run.parent}/model.ravine"
        if parent and parent.command == "inspect":  # it showed a table, or a model that was dropped
            run.model = f"tables/{parent.table}"
        elif run.command == "explain" and parent and parent.table in {*tables()} - {run.table}:
            alike = marked("layout", parent.options) == marked("layout", run.options)
            run.options += [f"--background=tables/{parent.table}"] if alike else []
        run.directory.mkdir()
        (run.directory / "run.json").write_bytes(msgspec.json.encode(run))
        self[run.number] = run
        return run

    def delete(self, run: Run) -> None:
        """Delete a table, but not its models; or a result, with all that was made from it."""
        is_table = run.command == "inspect"
        related = [each for each in self.values() if run.number in (each.number, each.parent)]
        if is_table:
            related = [each for each in self.values() if each.table == run.table]
        if any(each.running for each in related):
            raise InputError("It is in use. Stop that work first, or wait for it to end.")
        if is_table:
            (TABLES / run.table).unlink(missing_ok=True)
        for each in related:
            if each.command == "inspect" or not is_table:
                shutil.rmtree(self.pop(each.number).directory)
                each.directory.mkdir()  # its number stays taken, so no old tab shows another run
