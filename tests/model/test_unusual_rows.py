"""The one test for unusual rows, in models and maps, and the input that it blames."""

import io

import numpy as np
import pandas as pd
import pytest
from command_line import run
from export.cases import PENGUINS

import ravine


def linear(X, **options):
    return ravine.Regressor((), trainer="lm", **options).fit(X, X.iloc[:, 0].rename("y"))


KINDS = {
    "regressor": linear,
    "classifier": lambda X, **options: ravine.Classifier((), trainer="lm", **options).fit(
        X, X.s0 > 0
    ),
    "map": lambda X, **options: ravine.SelfOrganizingMap((5, 5), **options).fit(X),
    "layer": lambda X, **options: ravine.Kohonen(4, **options).fit(X),
}


def sensors(rows, seed=1):
    """Ten sensors that follow three causes."""
    links, random = np.random.default_rng(0).normal(size=(3, 10)), np.random.default_rng(seed)
    readings = random.normal(size=(rows, 3)) @ links + random.normal(0, 0.1, (rows, 10))
    return pd.DataFrame(readings).add_prefix("s")


@pytest.mark.parametrize("kind", KINDS)
def test_a_biased_sensor_is_caught_and_named_and_a_saved_model_does_the_same(kind, tmp_path):
    KINDS[kind](sensors(1500)).save(tmp_path / "m")
    model, sound = ravine.load(tmp_path / "m"), sensors(2000, 2).rename(lambda row: row + 7)
    biased = sound.assign(s4=sound.s4 + sound.s4.std())
    assert model.outside_training(sound).mean() < 0.02
    why = model.why_outside(biased)
    assert why.index.equals(sound.index)
    assert np.array_equal(why.notna(), model.outside_training(biased))
    assert (why == "s4").mean() > 0.95


def test_under_cosine_distance_only_the_direction_can_be_unusual():
    model, sound = KINDS["layer"](sensors(1500), metric="cosine"), sensors(1000, 2)
    assert model.outside_training(100 * sound).mean() < 0.02
    assert model.why_outside(sound.assign(s4=sound.s4 + 3)).mode().tolist() == ["s4"]


@pytest.mark.parametrize("kind", ["regressor", "map"])
@pytest.mark.parametrize(("rows", "rate"), [(100, 0.05), (400, 0.01), (400, 0.2), (4000, 0.003)])
def test_the_alarm_rate_is_the_share_of_sound_rows_that_are_flagged(kind, rows, rate):
    models = (KINDS[kind](sensors(rows, seed), alarm_rate=rate) for seed in range(1, 7))
    flagged = np.mean([model.outside_training(sensors(5000, 0)) for model in models])
    assert 0.5 * rate < flagged < 1.5 * rate


def test_a_bump_on_a_spectrum_of_more_channels_than_rows_is_caught_where_it_is():
    random, at = np.random.default_rng(0), np.linspace(0, 1, 600)
    peaks = np.exp(-(((at - np.array([[0.2], [0.4], [0.6], [0.8]])) / 0.2) ** 2))
    X = pd.DataFrame(random.uniform(size=(280, 4)) @ peaks + random.normal(0, 0.001, (280, 600)))
    model = ravine.SelfOrganizingMap((3, 3)).fit(X[:80].add_prefix("x"))
    sound = X[80:].add_prefix("x")
    assert model.outside_training(sound).mean() < 0.08
    why = model.why_outside(sound + 0.02 * np.isin(np.arange(600), [480, 481]))
    assert why.isin(["x480", "x481"]).mean() > 0.9


@pytest.mark.parametrize("kind", ["regressor", "map"])
def test_an_odd_cell_takes_the_blame(kind):
    X = sensors(300).assign(line=["a", "b", "c"] * 100)
    rows = pd.DataFrame([X.iloc[:, :10].mean()] * 5).assign(line="a")
    rows.loc[1, "s2"], rows.loc[2, "s3"], rows.loc[3, "s5"] = 30, np.nan, 1e9
    rows.loc[4, "line"] = "new"
    assert KINDS[kind](X).why_outside(rows).fillna("").tolist() == ["", "s2", "s3", "s5", "line"]


def test_the_commands_set_the_rate_keep_it_and_say_why():
    table = sensors(600).assign(y=lambda X: X.s0 + X.s1)
    table.to_csv("rows.csv", index=False)
    table.assign(s4=table.s4 + 1).to_csv("biased.csv", index=False)
    run("fit rows.csv -t y --trainer lm --hidden none --alarm-rate 0.2")
    run("fit rows.csv --resume model.ravine")
    run("map rows.csv --ignore y --grid 4x4 --alarm-rate 0.2")
    for name in "model", "map":
        sound, biased = (
            pd.read_csv(io.StringIO(run(f"predict {name}.ravine {rows}.csv --why").stdout))
            for rows in ("rows", "biased")
        )
        assert 0.08 < sound.outside_training.mean() < 0.25
        assert sound.outside_because.notna().equals(sound.outside_training)
        assert (biased.outside_because == "s4").mean() > 0.9
    assert "alarm rate must be" in run("map rows.csv --alarm-rate 5", 2).stderr


def test_a_number_that_disagrees_is_blamed_and_not_a_category():
    X = ravine.read_table(PENGUINS).dropna()
    model = ravine.Regressor((), trainer="bayes").fit(X, X.pop("body_mass_g"))
    adelie = X[X.species == "Adelie"]
    why = model.why_outside(adelie.assign(flipper_length_mm=228))
    assert (why == "flipper_length_mm").mean() > 0.9


def test_few_rows_of_many_skewed_inputs_raise_few_false_alarms():
    shares = []
    for seed in range(5):
        X = pd.DataFrame(np.random.default_rng(seed).lognormal(size=(1060, 100))).add_prefix("s")
        shares.append(KINDS["layer"](X[:60]).outside_training(X[60:]).mean())
    assert np.median(shares) < 0.04
