"""`ravine explain`, `optimize` and `suggest`, run in this process."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
from command_line import run
from samples import mixed_table

import ravine

X, Y = mixed_table(120)
X["start"] = [f"{8 + row % 9}:{row % 4 * 15:02}:00" for row in X.index]
X["grade=a"] = ["<=5, low", ">5"] * 60


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("asking")
    X.assign(load=Y).to_csv(folder / "data.csv", index=False)
    X.assign(load=Y)[:12].to_csv(folder / "runs.csv", index=False)
    table, quick = ravine.read_table(folder / "data.csv"), {"trainer": "bayes", "max_epochs": 20}
    ravine.Regressor(5, **quick).fit(table[list(X)], Y).save(folder / "m.ravine")
    ravine.Regressor(2, **quick).fit(table[["size"]], table[["load", "heat"]]).save(
        folder / "two.ravine"
    )
    ravine.Classifier(2, **quick).fit(table[["size", "load"]], X.wood).save(folder / "wood.ravine")
    return folder


@pytest.fixture(autouse=True)
def folder(fitted, monkeypatch):
    monkeypatch.chdir(fitted)


def test_explain_agrees_with_python_in_every_form():
    parts = ravine.load("m.ravine").explain(ravine.read_table("data.csv"))
    for _ in range(2):  # its own output may be replaced
        run("explain m.ravine data.csv -o parts.csv")
    pd.testing.assert_frame_equal(pd.read_csv("parts.csv"), parts, check_dtype=False)
    facts = json.loads(run("explain m.ravine runs.csv --background data.csv --row 3 --json").stdout)
    assert facts["parts"] == [pytest.approx(parts.iloc[2].to_dict())]
    lines = run("explain m.ravine data.csv --row 3 --plot why.svg").stdout.splitlines()
    assert lines[-1].split() == ["Prediction", f"{parts.iloc[2].sum():.4g}"]
    assert "<svg" in Path("why.svg").read_text()


def test_explain_names_the_target_or_class_of_each_line():
    both = pd.read_csv(io.StringIO(run("explain two.ravine runs.csv").stdout))
    assert both.pop("explained").tolist() == ["load", "heat"] * 12
    predicted = ravine.load("two.ravine").predict(X[:12])
    assert both.sum(axis=1).to_numpy() == pytest.approx(predicted.ravel())
    woods = pd.read_csv(io.StringIO(run("explain wood.ravine runs.csv").stdout)).explained
    assert woods.tolist() == ravine.load("wood.ravine").predict(X.assign(load=Y)[:12]).tolist()
    assert "Log odds of oak" in run("explain wood.ravine runs.csv --row 1 -t oak").stdout


def test_optimize_reads_values_as_a_table_writes_them():
    line = "optimize m.ravine --maximize load --range heat=:300 --range wood=ash,elm --count 2"
    line += " --range start=9:00:00:10:30:00 --fix 'grade=a=<=5, low' --range size=-0.0005:0"
    facts = json.loads(run(f"{line} --json").stdout)
    answers = pd.DataFrame(facts["answers"])
    assert (facts["met"], len(answers), set(answers["grade=a"])) == (True, 2, {"<=5, low"})
    assert answers.heat.max() <= 300
    assert "oak" not in set(answers.wood)
    assert answers["size"].between(-0.0005, 0).all()
    assert pd.to_timedelta(answers.start).dt.seconds.between(9 * 3600, 10.5 * 3600).all()
    run(f"{line} -o best.csv")
    again = pd.read_csv(io.StringIO(run("predict m.ravine best.csv").stdout))
    assert again.predicted_load.to_numpy() == pytest.approx(answers.predicted_load)


def test_a_miss_is_shown_and_ends_with_status_1():
    result = run("optimize m.ravine --aim load=500 --json", 1)
    facts = json.loads(result.stdout)
    assert (facts["met"], len(facts["answers"])) == (False, 1)
    assert "nearest miss" in result.stderr


def test_suggest_agrees_with_python():
    line = "suggest runs.csv -t load --maximize --count 2 --range heat=290:330 --ignore start"
    runs = pd.DataFrame(json.loads(run(f"{line} --json").stdout)["runs"])
    table = ravine.read_table("runs.csv").drop(columns="start")
    own = ravine.suggest(table, table.pop("load"), 2, maximize=True, ranges={"heat": (290, 330)})
    pd.testing.assert_frame_equal(runs, own, check_dtype=False)


def test_a_sheet_of_next_runs_has_an_empty_column_where_the_results_go():
    run("suggest runs.csv -t load --maximize --count 2 --ignore start -o next.csv")
    sheet = pd.read_csv("next.csv")
    assert sheet.load.isna().all() and sheet.predicted_load.notna().all()
    assert sheet.columns.get_loc("load") == sheet.columns.get_loc("predicted_load") - 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("explain m.ravine data.csv --row 0", "from 1 to 120"),
        ("explain m.ravine data.csv --plot why.png", "one --row"),
        ("explain m.ravine runs.csv -o data.csv", "Cannot replace"),
        ("optimize m.ravine", "Say what is wanted"),
        ("optimize m.ravine --maximize lode", "Did you mean 'load'"),
        ("optimize m.ravine --maximize load --range heat=310:290", "is empty"),
        ("optimize m.ravine --maximize load --range heat=300", "two ends"),
        ("optimize m.ravine --maximize load --range heat=a:b", "must be a number"),
        ("optimize m.ravine --maximize load --fix heat", "and then a value"),
        ("optimize m.ravine --maximize load --fix heat=290 --fix heat=300", "twice"),
        ("optimize m.ravine --maximize load -o data.csv", "Cannot replace"),
        ("optimize wood.ravine --maximize wood", "Name one of them"),
        ("suggest runs.csv -t lode", "Did you mean 'load'"),
        ("suggest runs.csv -t wood", "target of numbers"),
        ("suggest runs.csv -t load --maximize --minimize", "not both"),
        ("suggest runs.csv -t load -o runs.csv", "one of the inputs"),
    ],
)
def test_a_bad_request_gets_one_message_and_status_2(line, words):
    result = run(line, 2)
    assert (result.stdout, result.stderr.count("Error:")) == ("", 1)
    assert words in result.stderr
