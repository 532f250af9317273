"""The README and the docs tell the truth: examples run, outputs are real, and links lead somewhere.

A page's blocks are told apart by the word after the opening fence:

    sh, python   are run in order, in a folder that holds examples/
    text         is part of what the last of those printed
    text 5%      is the same, but its decimals may be off by so much. Seeded fits need that,
                 since another CPU's vectors add in another order
    any other    is not run: console for commands, py for Python, c, formula

In a `text` block, `...` stands for the lines, or the part of a line, that are left out. Blank lines
and the widths of spaces do not count. Whole numbers must be equal, and a decimal may be rounded.
"""

import inspect
import io
import os
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from dataclasses import fields
from pathlib import Path

import pytest
import typer

import ravine
from ravine.cli.app import app
from ravine.tables import ReadOptions

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BENCHMARKS = sorted((ROOT / "benchmarks").rglob("*.py"))
COMMANDS = typer.main.get_command(app).commands
PLOTS = dict(inspect.getmembers(ravine.plot, inspect.isfunction))
PUBLIC = {name: getattr(ravine, name) for name in ravine.__all__} | PLOTS | ravine.trainers.TRAINERS
BLOCK = re.compile(r"^ *```(\w*) ?([^\n]*)\n(.*?)^ *```", re.M | re.S)
DECIMAL = r"-?\d+\.\d+(?:e[-+]?\d+)?"
NUMBER = r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run(language, code, names):
    """What an example prints. Python's examples share `names`."""
    if language == "python":
        with redirect_stdout(io.StringIO()) as printed:
            exec(code, names)
        return printed.getvalue()
    result = subprocess.run(["sh", "-ec", f"exec 2>&1\n{code}"], stdout=subprocess.PIPE)
    printed = result.stdout.decode()
    assert result.returncode == 0, f"{code}\n{printed}"
    return printed


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def is_near(shown, real, tolerance):
    digits, _, exponent = shown.partition("e")
    last_digit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return abs(float(shown) - float(real)) <= tolerance * abs(float(shown)) + 0.6 * last_digit


def line_matches(shown, real, tolerance):
    pieces = re.split(rf"( ?\.\.\. ?|{DECIMAL})", shown)  # plain text is at the even places
    pattern = "".join(
        re.escape(piece) if place % 2 == 0 else ".*?" if "..." in piece else f"({NUMBER})"
        for place, piece in enumerate(pieces)
    )
    decimals = [piece for piece in pieces[1::2] if "..." not in piece]
    found = re.fullmatch(pattern, real)
    return bool(found) and all(
        is_near(*pair, tolerance) for pair in zip(decimals, found.groups(), strict=True)
    )


def first_wrong_line(shown, real, tolerance=0.0):
    """The first shown line that the real output lacks at that place, or None."""
    real = lines_of(real)
    places = range(len(real))  # where the next shown line may be
    for line in lines_of(shown):
        if line == "...":
            places = range(min(places, default=len(real)), len(real))
            continue
        places = [i + 1 for i in places if i < len(real) and line_matches(line, real[i], tolerance)]
        if not places:
            return line
    return None


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def sections_of(page):
    """Each heading's anchor, as GitHub makes it, with its text and that of its subsections."""
    prose, sections = prose_of(page), {}
    for heading in re.finditer(r"^(#+) (.*)$", prose, re.M):
        anchor = re.sub(r"[^\w -]", "", heading[2].lower()).replace(" ", "-")
        peer = rf"^#{{1,{len(heading[1])}}} "
        sections.setdefault(anchor, re.split(peer, prose[heading.end() :], flags=re.M)[0])
    return sections


def links_in(text, page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text)
    return [(page.parent / path if path else page, anchor) for path, anchor in found]


def options_of(command):
    options = [each for each in command.params if each.param_type_name == "option"]
    return {name for each in options for name in each.opts + each.secondary_opts if "--" in name}


@each_page
def test_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")  # results and notices in a terminal's order
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    names, printed, faults = {}, "", []
    for language, percent, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        assert language, f"Name the language of this block:\n{body}"
        if language in ("python", "sh"):
            assert not re.search(r"print\(.*# .*\d", body), f"Show output in a text block:\n{body}"
            printed = run(language, body, names)
        elif language == "text":
            wrong = first_wrong_line(body, printed, float(percent.rstrip("%") or 0) / 100)
            if wrong:
                faults.append(f"The page shows\n{wrong}\nbut the example printed\n{printed}")
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@each_page
def test_links_lead_to_a_file_and_its_heading(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links_in(prose_of(page), page)
        if not target.exists() or (anchor and anchor not in sections_of(target))
    ]
    assert not broken


def test_the_command_reference_is_the_commands_help():
    written = runpy.run_path(ROOT / "docs" / "commands.py")["page"]()
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == written, "Run docs/commands.py"


@each_page
def test_the_options_that_a_page_names_exist(page):
    real = {"--help", "--version"}.union(*map(options_of, COMMANDS.values()))
    if page.name == "benchmarks.md":
        real |= set(re.findall(r"--[\w-]+", " ".join(map(Path.read_text, BENCHMARKS))))
    unknown = set(re.findall(r"`(?:ravine )?(?:\w+ )?(--\w[\w-]*)", prose_of(page))) - real
    assert not unknown


def test_the_reference_has_every_name():
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in [*ravine.__all__, *PLOTS] if f"`{name}`" not in page] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_help_names_every_parameter_and_describes_every_method(name):
    thing = PUBLIC[name]
    assert thing.__doc__
    if hasattr(thing, "fit") or name in ravine.trainers.TRAINERS:
        parameters = inspect.signature(thing).parameters
    else:
        parameters = [each.name for each in fields(ReadOptions)] if name == "read_table" else []
    shown = [thing, *thing.__bases__] if name in ravine.trainers.TRAINERS else [thing]
    assert {*parameters} - {*re.findall(r"\w+", " ".join(each.__doc__ for each in shown))} == set()
    if inspect.isclass(thing) and name in ravine.__all__:
        members = inspect.getmembers(thing, lambda x: callable(x) or isinstance(x, property))
        assert [key for key, each in members if key[0] != "_" and not inspect.getdoc(each)] == []


def test_the_manual_is_short_enough_to_finish():
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) <= 24_000


@pytest.mark.parametrize(
    ("shown", "tolerance", "wrong"),
    [
        ("Validation 282.3 0.8757\nTraining 242.9 -1.5e-03", 0, None),
        ("Fitted on 342 rows.\n...\nTraining 242.9 ...", 0, None),
        ("Validation 282.3 0.88", 0, None),
        ("Validation 290.0 0.87", 0.05, None),
        ("Validation 282.4 0.8757", 0, "Validation 282.4 0.8757"),
        ("Validation 300.0 0.87", 0.05, "Validation 300.0 0.87"),
        ("Training ... 1.5e-03", 0.05, "Training ... 1.5e-03"),
        ("Fitted on 344 rows.", 0.05, "Fitted on 344 rows."),
        ("Fitted on 342", 0, "Fitted on 342"),
        ("Fitted on 342 rows.\nTraining ...", 0, "Training ..."),
        ("Training ...\n...\nValidation ...", 0, "Validation ..."),
    ],
)
def test_a_shown_output_can_be_found_wrong(shown, tolerance, wrong):
    real = "Fitted on 342 rows.\n\nValidation   282.3  0.8757\nTraining  242.9  -0.0015\n"
    assert first_wrong_line(shown, real, tolerance) == wrong
