"""The command line, the model file, the report and the exports."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import run
from export.running import run_c_main
from samples import EXAMPLES, rms
from scipy.signal import lfilter

import ravine
from benchmarks.dynamics import systems

HEATER, PLAN = EXAMPLES / "heater.csv", EXAMPLES / "heater-plan.csv"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("heater") / "heater.ravine"
    run(f"fit {HEATER} -t temperature --dynamic --lags 3,4 --hidden 3 -o {path}")
    return path


def test_the_command_line_and_python_agree(saved):
    table = ravine.read_table(HEATER)
    y = table.pop("temperature")
    model = ravine.DynamicRegressor(lags=(3, 4), hidden_layer_sizes=3).fit(table, y)
    model.save("own.ravine")
    assert Path("own.ravine").read_bytes() == saved.read_bytes()
    facts = json.loads(run(f"inspect {saved} --json").stdout)
    assert (facts["task"], facts["validation_error"]) == ("dynamic", model.validation_error_)
    assert "Lags tried" in run(f"inspect {saved}").stdout

    run(f"predict {saved} {PLAN} --interval 0.9 -o out.csv")
    out, plan = pd.read_csv("out.csv"), ravine.read_table(PLAN)
    ran = ravine.load(saved).predict(plan, past=plan.temperature[:30])
    np.testing.assert_allclose(out.predicted_temperature, ran)
    assert list(out.steps_ahead[28:33]) == [0, 0, 1, 2, 3]
    assert (out.lower_temperature < out.upper_temperature)[30:].all()

    scored = json.loads(run(f"score {saved} {HEATER} --json --report page.html").stdout)
    assert "over this table" in Path("page.html").read_text("utf-8")
    start = 1000 - scored["rows"]
    assert scored["error"] == pytest.approx(rms(model.predict(table, y[:start])[start:], y[start:]))


def test_a_horizon_on_the_command_line(saved):
    assert "none ran free" in run(f"predict {saved} {HEATER} -o out.csv").stderr
    run(f"predict {saved} {HEATER} --horizon 3 -o out.csv")
    out = pd.read_csv("out.csv")
    assert list(out.steps_ahead[2:8]) == [0, 1, 2, 3, 3, 3]
    scored = json.loads(run(f"score {saved} {HEATER} --horizon 3 --json").stdout)
    out = out[-scored["rows"] :]
    assert scored["error"] == pytest.approx(rms(out.predicted_temperature, out.temperature))


def test_inputs_whose_times_follow_the_training_record_carry_it_on(saved):
    plan = pd.read_csv(PLAN).drop(columns="temperature")
    plan.to_csv("next.csv", index=False)
    rows = json.loads(run(f"predict {saved} next.csv --json").stdout)["predictions"]
    ran = [row["predicted_temperature"] for row in rows]
    np.testing.assert_allclose(ran, ravine.load(saved).forecast(200, plan))
    plan[5:].to_csv("later.csv", index=False)
    assert "starts from 3 measured rows" in run(f"predict {saved} later.csv", 2).stderr


def test_ahead_adds_months_to_each_record():
    months = pd.date_range("2015-01-31", periods=72, freq="ME")
    sales = [systems.monthly(np.random.default_rng(seed), 72)[1] for seed in (0, 1)]
    shops = [
        pd.DataFrame({"month": months, "shop": k, "sales": y})
        for k, y in zip("ab", sales, strict=True)
    ]
    pd.concat(shops).to_csv("sales.csv", index=False)
    fit = run("fit sales.csv -t sales --dynamic --group shop --order month --report page.html")
    for text in fit.stdout, Path("page.html").read_text("utf-8"):
        assert "Repeating the last season" in text and "A linear model" not in text
    told = run("predict model.ravine sales.csv --ahead 2 -o out.csv").stderr
    assert "Predicted 4 rows, and left the other 144 unchanged." in told
    added = pd.read_csv("out.csv")[144:]
    assert [*added.month, *added.shop] == ["2021-01-31", "2021-02-28"] * 2 + [*"aabb"]
    np.testing.assert_allclose(added.predicted_sales[2:], ravine.load("model.ravine").forecast(2))


def test_a_report_of_another_table(saved):
    model, table = ravine.load(saved), ravine.read_table(PLAN)[:30]
    ravine.write_report(model, "page.html", table, table.temperature)
    page = Path("page.html").read_text("utf-8")
    assert all(each in page for each in ("over this table", "by horizon", "fan = on → temp"))
    with pytest.raises(ravine.InputError, match="needs X and y"):
        ravine.write_report(model, "page.html")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit {data} -t temperature --dynamic --dropout 0.1", "--dropout cannot apply"),
        ("fit {data} -t temperature --dynamic --resume {model}", "--resume cannot apply"),
        ("fit {data} -t temperature --dynamic --stream", "--stream cannot apply"),
        ("fit {data} -t temperature --dynamic --weight power", "weights cannot apply"),
        ("fit {data} -t temperature --dynamic --lags x", "two numbers"),
        ("fit {data} -t temperature --lags 2,2", "Add --dynamic"),
        ("fit {data} -t temperature --season 12", "Add --dynamic"),
        ("fit {data} -t temperature --dynamic --season 12 --lags 2,2", "has no lags"),
        ("predict {model} {data} --horizon 0", "The horizon"),
        ("fit {data} -t fan --dynamic", "'fan'"),
        ("fit {data} --resume {model}", "dynamic model"),
        ("predict {model} {data} --ahead 50", "is missing from line 1002"),
        ("trace {data} --model {model}", "dynamic model"),
        ("explain {model} {data}", "dynamic model"),
        ("export {model} -o m.onnx", ".onnx cannot"),
        ("export {model} -o m.xlsx", ".xlsx cannot"),
    ],
)
def test_what_cannot_apply_is_refused_by_name(saved, line, words):
    assert words in run(line.format(data=HEATER, model=saved), 2).stderr


def heater(saved):
    plan = ravine.read_table(PLAN)
    plan.loc[[3, 60], "power"], plan.loc[10, "temperature"] = np.nan, np.nan
    return ravine.load(saved), plan[["power", "fan"]], plan[["temperature"]]


def coupled(_):
    u, y = systems.coupled(np.random.default_rng(0), 200)
    model = ravine.DynamicRegressor(lags=(2, 2), hidden_layer_sizes=2).fit(u, y)
    y[20:, 0], y[100:] = np.nan, np.nan
    return (
        model,
        pd.DataFrame(u, columns=model.model_.offered),
        pd.DataFrame(y, columns=["y1", "y2"]),
    )


def hidden(_):
    u, y = systems.coupled(np.random.default_rng(0), 200)
    model = ravine.DynamicRegressor(states=3, hidden_layer_sizes=2).fit(u, y)
    y[50:53], y[90:100, 0], y[100:], u[30] = np.nan, np.nan, np.nan, np.nan
    inputs = pd.DataFrame(u, columns=model.model_.offered)
    return model, inputs, pd.DataFrame(y, columns=["y1", "y2"])


def seasonal(_):
    y = systems.monthly(np.random.default_rng(0), 100)[1]
    past = pd.DataFrame({"y": y}).reindex(range(130))
    return ravine.DynamicRegressor().fit(None, y), past[[]], past


def cyclic(_):
    past = pd.DataFrame(
        {"y": lfilter([1], [1, -1.5, 0.9], np.random.default_rng(0).normal(size=100))}
    )
    model = ravine.DynamicRegressor().fit(None, past)
    assert model.model_.smoothers[0].level[2] < 0
    return model, past.reindex(range(130))[[]], past.reindex(range(130))


def promoted(_):
    """Two seasonal outputs with an input that echoes, a gap in it, a spike and a shift of level."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"offer": 1.0 * (random.random(130) < 0.2)})
    past = pd.DataFrame(
        {"a": systems.growing(random, 130)[1], "b": systems.monthly(random, 130)[1]}
    )
    past["b"] += 5 * X.offer + lfilter([0, 4], [1, -0.5], X.offer) - 22
    model = ravine.DynamicRegressor(season=12).fit(X[:100], past[:100])
    assert all(
        any(each)
        for each in zip(*((s.echo[1], s.bond) for s in model.model_.smoothers), strict=True)
    )
    X.loc[50], past.loc[60, "a"], past.loc[80:, "b"] = np.nan, 9, past.b + 40
    return model, X, past[:100].reindex(X.index)


@pytest.mark.parametrize("case", [heater, coupled, hidden, seasonal, cyclic, promoted])
def test_the_exports_match_predict(saved, case, tmp_path):
    model, X, past = case(saved)
    given = X if X.shape[1] else None
    free, one_step = (model.predict(given, past, horizon=h).reshape(past.shape) for h in (None, 1))
    expected = np.where(past.isna(), free, one_step)
    checked = slice(model.n_past_, None)  # the first rows only start a run
    model.export("rig.py")
    module = runpy.run_path("rig.py")
    state, several = module["start"](), past.shape[1] > 1
    found = [
        module["step"](state, dict(X.iloc[t]), dict(past.iloc[t]) if several else past.iat[t, 0])
        for t in range(len(X))
    ]
    found = np.array(pd.DataFrame(found))
    np.testing.assert_allclose(found[checked], expected[checked], rtol=0, atol=1e-9)

    def listed(frame):
        rows = (", ".join(map(json.dumps, row)) for row in frame.astype(object).to_numpy())
        return ", ".join(f"{{{row}}}" for row in rows).replace("NaN", "NAN")

    model.export(path := tmp_path / "rig.c")
    inputs = f"const rig_inputs in[] = {{{listed(X)}}};" * bool(X.shape[1])
    show = "".join(f'printf("%.17g ", out.{name});' for name in past)
    printed = run_c_main(
        path,
        f"""{inputs} const rig_outputs past[] = {{{listed(past)}}};
        rig_state state = {{0}};
        for (int t = 0; t < {len(X)}; t++) {{
            rig_outputs out = rig_step(&state, {"in + t, " * bool(inputs)}t < 110 ? past + t : 0);
            {show}
        }}""",
    )
    found = np.array(printed.split(), float).reshape(past.shape)
    np.testing.assert_allclose(found[checked], expected[checked], rtol=0, atol=1e-9)
