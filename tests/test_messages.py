"""A message names a setting by its key, and each front door words it."""

import ast
import inspect
import logging
import pickle
import re
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

import ravine
from ravine.cli.app import app
from ravine.cli.flags import in_shell
from ravine.errors import Setting, hint, in_python, reworded, setting, settings_in
from ravine.notices import Notice
from ravine.tables import ReadOptions

SOURCE = Path(ravine.__file__).parent
TREES = {
    path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in SOURCE.rglob("*.py")
}


def names_a_setting(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("setting", "hint")


def named_settings(skipped=()):
    """Each key that the source spells out, with a value if that is True or False."""
    found = set()
    for path, tree in TREES.items():
        for node in filter(names_a_setting, () if path.startswith(skipped) else ast.walk(tree)):
            key, *values = (getattr(each, "value", None) for each in node.args)
            if isinstance(key, str):
                found.add(Setting(key, tuple(v for v in values if isinstance(v, bool))))
    assert len(found) > 20
    return found


def test_every_key_is_an_option_of_the_command_line():
    commands = get_command(app).commands.values()
    flags = {flag for c in commands for p in c.params for flag in (*p.opts, *p.secondary_opts)}
    assert not {in_shell(named) for named in named_settings()} - flags


def test_every_key_is_something_that_python_offers():
    estimators = [ravine.Regressor, ravine.Classifier, ravine.DynamicRegressor]
    estimators += [ravine.Kohonen, ravine.SelfOrganizingMap]
    calls = [*estimators, *(getattr(ravine, name) for name in ravine.__all__ if name.islower())]
    offered = {field.name + "=" for field in fields(ReadOptions)} | {"X.drop(", "X.compute("}
    for estimator in estimators:
        methods = dict(inspect.getmembers(estimator, inspect.isfunction))
        offered |= {estimator.__name__, *methods}
        calls += methods.values()
    for call in filter(callable, calls):
        offered |= {name + "=" for name in inspect.signature(call).parameters}
    # Python has no trace, gives the workflows no files, and says the task by the estimator.
    named = named_settings(("cli/", "trace/", "workflows/", "report/trace.py"))
    words = {in_python(each).split()[-1] for each in named if each.key != "task"}
    assert not {re.match(r"[\w.]+[=(]?", word)[0] for word in words} - offered


def test_no_library_string_names_a_flag():
    found = {
        (path, node.value)
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and re.search(r"(?<![\w-])--[a-z]", str(node.value))
        if not path.startswith(("cli/", "app/"))  # the app gives command lines
    }
    assert found <= {("notices.py", " (--ignore).")}  # as format 1 stored it


def test_no_f_string_drops_a_setting():
    for path, tree in TREES.items():
        strings = [node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr)]
        assert not [n for each in strings for n in ast.walk(each) if names_a_setting(n)], path


@pytest.mark.parametrize(
    ("named", "shell", "python"),
    [
        (setting("gaps", "it's", "x"), r"--gap 'it'\''s' --gap 'x'", """gaps=["it's", 'x']"""),
        (setting("gaps", "-200"), "--gap=-200", "gaps=['-200']"),
        (setting("skip_lines", 3, range(7, 9)), "--skip-line 3 --skip-line 7-8", "*range(7, 9)]"),
        (setting("day_first", False), "--month-first", "day_first=False"),
        (setting("ignore", "$a {0}"), "--ignore '$a {0}'", "X.drop(columns=['$a {0}'])"),
        (hint("decimal", ","), " (--decimal ,)", " (decimal=',')"),
    ],
)
def test_each_door_words_a_setting(named, shell, python):
    error = pickle.loads(pickle.dumps(ravine.InputError("Use " + named)))  # as from a worker
    assert reworded(str(error), in_shell) == f"Use {shell}"
    assert str(error).endswith(python)


def test_a_refusal_gives_its_settings_as_data_and_never_takes_a_cell_for_one(tmp_path, caplog):
    cell, path = "(--gap) gaps= {0}", tmp_path / "table.csv"
    path.write_text("x;y\n" + "".join(f"{n}.5;1\n" for n in range(20)) + f"{cell};2\n1.5;1\n")
    with pytest.raises(ravine.InputError) as caught:
        ravine.read_table(path)
    advice = [Setting("gaps", (cell,)), Setting("skip_lines", (22,)), Setting("categories", ("x",))]
    assert settings_in(str(caught.value)) == advice
    assert reworded(str(caught.value), in_shell).count(cell) == 2
    with caplog.at_level(logging.INFO, "ravine"):
        assert isinstance(ravine.read_table(path, gaps=advice[0].values), pd.DataFrame)
    assert "Split the lines at semicolons (delimiter=)." in caplog.messages


def test_a_notice_of_format_1_is_worded_for_each_door():
    stored = "If that will not be known when you predict, leave it out (--ignore)."
    text = str(Notice("other", {"text": stored}))
    assert "--" not in text and reworded(text, in_shell) == stored
