"""What a page says of new rows, of dynamic models, of a comparison and of a map."""

import re

import numpy as np
import pandas as pd
import pytest
from command_line import run
from matplotlib.figure import Figure
from samples import mixed_table

import ravine
from ravine.report.verdict import measures, verdict
from ravine.text import natural_order

LINEAR = {"hidden_layer_sizes": (), "trainer": "lm", "n_members": 3, "n_jobs": 1}


def line(rows, seed, noise=1.0, shift=0.0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"])
    return X, (50 + 5 * X.a + shift + noise * random.normal(size=rows)).rename("y")


@pytest.fixture(scope="module")
def model():
    return ravine.Regressor(**LINEAR).fit(*line(300, 0), independent=True)


def test_a_score_leads_with_an_error_that_has_doubled(model):
    X, y = line(300, 1, shift=1.7)
    headline, (lower, upper) = verdict(model.assess(X, y)).headline, model.predict_interval(X)
    rise = np.sqrt(np.mean((model.predict(X) - y) ** 2)) / model.validation_error_
    assert headline.startswith("The model does worse") and f"{rise:.1f} times" in headline
    assert f"interval held {np.mean((lower <= y) & (y <= upper)):.0%}" in headline
    assert f"{np.mean(model.predict(X) < y):.0%} of its predictions were too low" in headline


def test_the_text_of_a_score_warns_as_its_page_does(model, read, tmp_path):
    model.save("m.ravine")
    for rows, shift in (300, 1.7), (300, 0), (30_000, 1.7):
        X, y = line(rows, 1, shift=shift)
        X.assign(y=y).to_csv("new.csv", index=False)
        told = run("score m.ravine new.csv").stderr
        rms = np.sqrt(np.mean((model.predict(X) - y) ** 2))
        assert (f"than its fit stated. Its RMS error is {rms:.4g}" in told) == bool(shift)
        if shift and rows == 300:
            run("score m.ravine new.csv --report page.html")
            assert read(tmp_path / "page.html").select(".headline").strip() in told


def test_more_noise_is_not_called_a_bias(model):
    headline = verdict(model.assess(*line(200, 1, noise=2))).headline
    assert "does worse" in headline and "too low" not in headline and "too high" not in headline


def test_sound_rows_seldom_raise_the_alarm(model):
    tables = (line(rows, seed) for rows in (1, 5, 30, 300) for seed in range(1, 16))
    assert sum("does worse" in verdict(model.assess(*each)).headline for each in tables) <= 3


def test_a_classifier_that_has_stopped_working_is_told():
    (X, y), (new, truth) = line(300, 0), line(200, 1)
    model = ravine.Classifier((), n_members=3, n_jobs=1).fit(X, y > 50, independent=True)
    assert "does worse" not in verdict(model.assess(new, truth > 50)).headline
    assert "does worse" in verdict(model.assess(new, truth > 55)).headline
    one_class = model.assess(new[truth > 53], truth[truth > 53] > 50)
    assert measures(one_class)[1].log_loss == pytest.approx(-np.log(np.mean(y > 50)), rel=0.01)


def test_guessing_uses_the_training_rows(model):
    X, y = pd.DataFrame({"a": [2.0], "b": [0.0]}), pd.Series([60.0])
    assert measures(model.assess(X, y))[1].error == pytest.approx(60 - line(300, 0)[1].mean(), 0.01)
    assert "less error than guessing" in verdict(model.assess(X, y)).headline


@pytest.fixture
def plant():
    """A temperature and a pressure, read every ten minutes. The later table is 20 degrees off."""
    random, outputs = np.random.default_rng(0), np.full((400, 2), [40.0, 1e5])
    power = np.repeat(random.uniform(20, 80, 20), 20)
    for row in range(3, 400):
        forcing = [0.08, 400] * power[[row - 3, row - 1]] + random.normal(0, [0.3, 1500])
        outputs[row] = [0.9, 0.8] * outputs[row - 1] + forcing
    table = pd.DataFrame(outputs, columns=["temp", "pressure"]).assign(power=power)
    table["time"] = pd.date_range("2025-03-01", periods=400, freq="10min")
    table[:300].to_csv("old.csv", index=False)
    table[300:].assign(temp=table.temp + 20).to_csv("new.csv", index=False)


def test_a_dynamic_page_is_in_the_tables_own_terms(plant, read, tmp_path):
    run("fit old.csv -t temp -t pressure --dynamic --hidden none --threads 1 --report fit.html")
    page, stated = read(tmp_path / "fit.html"), ravine.load("model.ravine").model_.summary
    temp, pressure = stated.validation.rms
    assert f"{temp:.4g} for 'temp' and {pressure:.0f} for 'pressure'" in page.select(".headline")
    assert f"up to {10 * stated.horizon} minutes" in page.select(".headline")
    labels = page.labels()
    assert {"time", "Time ahead, in minutes", "Time after the step, in minutes"} <= set(labels)
    assert "Row" not in labels and not re.search(r"\de\+0|\d,\d ", page.text + " ".join(labels))
    assert f"rest at power = {pd.read_csv('old.csv').power.mean():.4g}" in page.text

    run("score model.ravine new.csv --report score.html")
    page, rms = read(tmp_path / "score.html"), run("score model.ravine new.csv").stdout.split()
    rows, own = rms[rms.index("temp:") + 1], rms[rms.index("temp:") + 3]
    assert f"new.csv · {rows} rows scored" in page.select("header")
    assert re.match(f"The model does worse .* its RMS error is {own} ", page.select(".headline"))
    assert (
        page.select(".headline").partition(" Running")[0].strip()
        in run("score model.ravine new.csv").stderr
    )
    share = float(page.soup.select_one(".bars dd").text.replace(",", "").rstrip("%"))
    assert share == pytest.approx(100 * float(own) / temp, rel=0.01)


def test_the_step_response_of_an_output_that_drifts_is_a_change_over_years(write):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"flow": np.repeat(random.uniform(1, 3, 30), 10), "year": np.arange(300)})
    y = pd.Series(np.cumsum(X.flow + random.normal(0, 0.05, 300)), name="level")
    model = ravine.DynamicRegressor(hidden_layer_sizes=(), n_jobs=1).fit(
        X[["flow"]], y, order=X.year
    )
    wanted = {"Change in level", "Time after the step, in years", "Time ahead, in years"}
    assert wanted <= set(write(model).labels())


def test_a_comparison_says_when_the_linear_model_wins_and_labels_what_differs(read, tmp_path):
    X, y = line(90, 0)
    X.assign(y=y).to_csv("t.csv", index=False)
    varied = "--rate 0.0001 --rate 0.0002 --batch-size 16 --batch-size 32"
    quick = "--trainer adam --epochs 1 --hidden 2 --members 1 --splits 2 --independent --threads 1"
    run(f"evaluate t.csv -t y {varied} {quick} --report page.html")
    page = read(tmp_path / "page.html")
    assert page.select(".headline").startswith("The linear model is better than every network")
    assert "loses to a model with no hidden layer ('linear') on 2 of 2" in page.text
    labels = {f"rate {rate}, batch-size {size}" for rate in (0.0001, 0.0002) for size in (16, 32)}
    assert labels <= set(page.labels()) and labels <= {row[0] for row in page.rows("Spread")}


def test_a_maps_profiles_and_verdict_keep_to_one_measure(write):
    X, _ = mixed_table(200)
    som = ravine.SelfOrganizingMap(grid=(4, 4), n_segments=3, n_jobs=1).fit(X)
    ax = ravine.plot.profiles(som, ax=Figure().subplots())
    row = [label.get_text() for label in ax.get_yticklabels()].index("wood is oak")
    oak = X["wood"] == "oak"
    shifts = (oak.groupby(som.segment(X)).mean() - oak.mean()) / oak.std(ddof=0)
    assert ax.images[0].get_array()[row].tolist() == pytest.approx(shifts.tolist(), abs=0.01)
    page, further = write(som), som.validation_error_ / som.quantization_error_ - 1
    assert f"about {further:.0%} further" in page.select(".verdict")
    assert "mean distance" not in page.select(".verdict") and "smoothed" in page.text


@pytest.mark.parametrize(
    "ordered",
    [
        ["Mon", "Tues", "Thursday", "sun", ""],
        ["Feb", "May", "Sept.", "Dec"],
        ["low", "Medium", "high"],
        ["-3", "2", "2.5", "10", "ash", "Lot 9", "lot 10", ""],
    ],
)
def test_levels_come_in_the_order_that_a_reader_expects(ordered):
    assert [sorted(ordered)[place] for place in natural_order(sorted(ordered))] == ordered
