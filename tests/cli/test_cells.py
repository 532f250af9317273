"""From fit to prediction, every cell keeps its meaning and every row is kept."""

import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from command_line import run, run_json

import ravine

LINEAR = "--trainer lm --hidden none"
LOADS = np.arange(1000.5, 5000, 100)
GERMAN = "load;y\n" + "".join(f"{x:_.1f};{x:.0f}\n" for x in LOADS).replace(".", ",").replace(
    "_", "."
)
DAYS = pd.date_range("2025-01-01", periods=60)
DOTTED = "day,y\n" + "".join(f"{day:%m.%d.%Y},{n}\n" for n, day in enumerate(DAYS))
KILOS = "mass,y\n" + "".join(f"{n} kg,{2 * n}\n" for n in range(40))
ZONED = "at,y\n" + "".join(f"{day:%Y-%m-%dT%H:%M}+01:00,{n}\n" for n, day in enumerate(DAYS))


def predicted(text):
    Path("new.csv").write_text(text)
    return pd.read_csv(io.StringIO(run("predict model.ravine new.csv").stdout))


def fit(text, more="", status=0):
    Path("old.csv").write_text(text)
    return run(f"fit old.csv -t y {LINEAR} {more}", status)


@pytest.mark.parametrize(
    ("old", "new", "meant"),
    [
        (GERMAN, "load,y\n1.250,1250\n980,980\n", [1250, 980]),
        (DOTTED, "day,y\n02.11.2025,41\n", [41]),
    ],
    ids=["decimal", "order"],
)
def test_every_command_and_python_settle_an_ambiguous_cell(old, new, meant):
    fit(old)
    assert predicted(new).predicted_y.tolist() == pytest.approx(meant, abs=1)
    assert json.loads(run("score model.ravine new.csv --json").stdout)["error"] < 1
    assert json.loads(fit(old, "--validation new.csv --json").stdout)["validation_error"] < 1
    table = ravine.read_table("old.csv")
    learned = ravine.Regressor((), trainer="lm").fit(table.drop(columns="y"), table["y"])
    for model in learned, ravine.load("model.ravine"):
        for rows in ravine.read_table("new.csv"), pd.read_csv("new.csv", dtype=str):
            assert model.predict(rows) == pytest.approx(meant, abs=1)


@pytest.mark.parametrize("stream", ["", "--stream"])
def test_every_command_refuses_another_unit(stream):
    fit(KILOS, stream)
    run(f"map old.csv --grid 2x2 {stream}")
    Path("new.csv").write_text(KILOS.replace("kg", "lb"))
    for line in (
        "predict model.ravine new.csv",
        "predict map.ravine new.csv",
        "score model.ravine new.csv",
        "fit new.csv --resume model.ravine",
        f"fit old.csv -t y --validation new.csv {stream}",
    ):
        assert (
            "'0 lb' on line 2, but the model was trained on numbers in 'kg'" in run(line, 2).stderr
        )


def test_a_target_keeps_its_unit_in_python():
    Path("old.csv").write_text(KILOS)
    Path("new.csv").write_text(KILOS.replace("kg", "lb"))
    old, new = ravine.read_table("old.csv"), ravine.read_table("new.csv")
    model = ravine.Regressor((), trainer="lm").fit(old[["y"]], old["mass"])
    with pytest.raises(ravine.InputError, match="'lb'"):
        model.assess(new[["y"]], new["mass"])


def test_predictions_of_zoned_times_can_be_scored_and_reported():
    fit(ZONED, "--report report.html")
    run("predict model.ravine old.csv -o out.csv")
    assert "2024-12-31 23:00:00+00:00" in Path("out.csv").read_text()
    assert json.loads(run("score model.ravine out.csv --json").stdout)["error"] < 0.01
    Path("new.csv").write_text("at\n2025-01-05 10:00\n")
    assert "with a zone" in run("predict model.ravine new.csv", 2).stderr


def test_a_code_for_a_gap():
    rows = [(n, n + 10) for n in range(40)]
    coded = "".join(f"{a},{b}\n" for a, b in [*rows, (5, -9999), (7, -9999)])
    assert "-9999 in line 42" in fit("x,y\n" + coded, status=2).stderr
    fit("x,y\n" + coded, "--gap=-9999")
    assert json.loads(run("score model.ravine old.csv --json").stdout)["rows"] == 40
    assert json.loads(fit("x,y\n" + coded, "--not-gap=-9999 --json").stdout)["rows"] == 42

    assert "Took -9999 as missing in 'x'" in fit("y,x\n" + coded).stderr
    found = predicted("x,note\n-9999,a\n,b\n20,c\n").predicted_y
    assert found[0] == found[1] and found[2] == pytest.approx(10, abs=0.1)
    fit("y,x\n" + coded, "--not-gap=-9999")
    assert not ravine.load("model.ravine").model_.columns[0].gaps


def test_a_resumed_fit_keeps_the_old_markers_and_adds_new_ones():
    fit(KILOS + "n.d.,5\n", "--gap n.d.")
    Path("more.csv").write_text(KILOS + "n.d.,5\n7 kg,lost\n")
    run("fit more.csv --resume model.ravine --gap lost")
    assert ravine.load("model.ravine").model_.targets[0].gaps == ("n.d.", "lost")


@pytest.mark.parametrize(
    ("old", "new"), [("D,d,y", "D\n5\n"), ("y,d,Y", "d,y\n5,6\n")], ids=["input", "target"]
)
def test_one_column_never_stands_in_for_another(old, new):
    fit(old + "\n" + "".join(f"{n},{n * n % 7},{n**3 % 31}\n" for n in range(40)))
    Path("new.csv").write_text(new)
    assert "There is no column" in run("predict model.ravine new.csv", 2).stderr
    with pytest.raises(ravine.InputError, match="no column"):
        ravine.load("model.ravine").predict(pd.read_csv("new.csv"))


def test_times_of_day_come_back_as_times():
    fit(
        "at,y\n"
        + "".join(
            f"{m // 60}:{m % 60:02d},{np.sin(m / 720 * np.pi):.4f}\n" for m in range(0, 1440, 17)
        )
    )
    found = predicted("at\n6:00:00\n06:00\n6:00 PM\n")
    assert found["at"].tolist() == ["06:00:00", "06:00:00", "18:00:00"]
    assert found.predicted_y.tolist() == pytest.approx([1, 1, -1], abs=0.01)
    rows = json.loads(run("predict model.ravine new.csv --json").stdout)["predictions"]
    assert rows[2]["at"] == "18:00:00"


def test_a_declared_index_is_no_input_and_declared_weights_count():
    pd.DataFrame({"x": LOADS % 7, "y": LOADS}, pd.Index(LOADS, name="visit")).to_parquet(
        "t.parquet"
    )
    assert "Left out 'visit': the file's row index" in run(f"fit t.parquet -t y {LINEAR}").stderr
    assert run("predict model.ravine t.parquet").stdout.startswith("x,y,visit,predicted_y")
    rows = "".join(f"{n},{n},{{1000}}\n{n},{n + 50}\n" for n in range(30))
    fit(f"@relation r\n@attribute x real\n@attribute y real\n@data\n{rows}")
    assert predicted("x\n10\n").predicted_y[0] == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize(("last", "expected"), [("NA", [2.5, None]), ("lost", ["2.50", "lost"])])
def test_a_workbook_gets_the_true_values_as_numbers_and_other_columns_as_text(last, expected):
    fit("x,y\n" + "".join(f"{n}.5,{2 * n}.5\n" for n in range(40)))
    Path("new.csv").write_text(f"part,x,y\n007,1.5,2.50\n12,3.5,{last}\n")
    run("predict model.ravine new.csv -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    parts, x, y, *_ = map(list, sheet.iter_cols(min_row=2, values_only=True))
    assert (parts, x, y) == (["007", "12"], [1.5, 3.5], expected)


def test_a_column_of_bytes_is_no_input_and_comes_back_with_the_predictions():
    x = [n + 0.5 for n in range(40)]
    pd.DataFrame({"x": x, "photo": [b"\xff", None] * 20, "y": x}).to_parquet("t.parquet")
    assert list(run_json(f"fit t.parquet -t y {LINEAR}")["inputs"]) == ["x"]
    rows = run_json("predict model.ravine t.parquet")["predictions"]
    assert [row["photo"] for row in rows[:2]] == ["\\xff", None]
