"""Smooth networks, on small tables from simulations, designed experiments and spectrometers."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from command_line import run, run_json
from samples import rms
from scipy.spatial.distance import cdist

import ravine
from benchmarks.accuracy import functions
from benchmarks.accuracy import small_suites as suites
from ravine.fitting.smooth.process import _Evidence, fit_process
from ravine.fitting.smooth.units import place_units, prior_factor, unit_values
from ravine.text import curve_positions

SHAPES = "gaussian", "matern", "bent", "quadratic"
RANDOM = np.random.default_rng(0)
POINTS = RANDOM.uniform(-0.5, 0.5, (30, 3))
TARGETS = np.sin(3 * POINTS[:, :2]) + POINTS[:, 2:] ** 2


def fitted(x, y, **more):
    return ravine.Regressor(n_jobs=1, **more).fit(x, y)


@cache
def simulation():
    (part,) = suites.simulation(*functions.TUNED_ON["pipe"], 50, 0, seed=0)
    return fitted(part.x, part.y), part


@pytest.mark.parametrize("shape", SHAPES)
def test_the_evidence_has_the_slopes_of_finite_differences(shape):
    evidence = _Evidence(shape, POINTS, TARGETS, np.linspace(0.5, 2, 30))
    moves = np.random.default_rng(1).normal(0, 0.3, len(evidence.means)) * evidence.is_free
    steps = 1e-5 * np.diag(evidence.is_free)
    rises = [
        evidence.gradient(moves + s)[0].loss - evidence.gradient(moves - s)[0].loss for s in steps
    ]
    assert evidence.gradient(moves)[1] == pytest.approx(np.array(rises) / 2e-5, abs=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_units_have_the_covariance_of_their_process(shape):
    process = fit_process(shape, POINTS, TARGETS, np.ones(30), steps=5)
    units = place_units(process, POINTS, 400, np.random.default_rng(0))
    design, warped = (
        unit_values(units, POINTS) @ prior_factor(process, units),
        process.warped(POINTS)[0],
    )
    error = design @ design.T - process.covariance(warped, warped)[0]
    assert np.abs(error).max() < (0.05 if process.is_radial else 1e-10)


def test_a_simulation_is_learned_precisely_and_its_error_is_true():
    model, part = simulation()
    error = rms(model.predict(part.new_x), part.truth)
    lower, upper = model.predict_interval(part.new_x)
    assert error < 0.02 * part.truth.std() and 0.3 < model.validation_error_ / error < 3
    assert np.mean((lower <= part.truth) & (part.truth <= upper)) > 0.8


@pytest.mark.parametrize("readings", [1, 8])
def test_no_centre_is_a_row_or_a_mean_of_its_replicates(readings):
    random = np.random.default_rng(0)
    x = random.uniform(size=(25, 3)).repeat(readings, 0) + random.normal(
        0, 1e-3, (25 * readings, 3)
    )
    members = fitted(x, np.sin(4 * x).prod(axis=1)).model_.members
    (member,) = (each for each in members if each.smooth)
    assert any(len(units.centres) for units in member.smooth.units)
    z = member.encoder.encode(x)
    for step in member.smooth.steps[:3]:
        z = step.forward(z)
    for units, own in zip(member.smooth.units, np.hsplit(z, len(member.smooth.units)), strict=True):
        if len(units.centres):
            assert cdist(units.centres, own).min() > 0.01 * own.std()


def test_its_derivatives_are_those_of_its_predictions():
    model, part = simulation()
    rows, step = part.new_x[:20], 1e-4 * part.x.x1.std()
    rise = model.predict(rows.assign(x1=rows.x1 + step)) - model.predict(
        rows.assign(x1=rows.x1 - step)
    )
    assert model.derivatives(rows)["x1"].to_numpy() == pytest.approx(rise / (2 * step), rel=1e-3)


def test_a_far_row_gets_a_finite_answer_and_a_flag():
    model, part = simulation()
    far = part.x[:1] * 40
    assert np.isfinite(model.predict(far)).all() and model.outside_training(far).all()


def test_it_saves_resumes_and_learns_from_a_batch():
    model, part = simulation()
    model.save("m.ravine")
    again = ravine.load("m.ravine")
    assert np.array_equal(again.predict(part.new_x), model.predict(part.new_x))
    before = rms(again.predict(part.new_x), part.truth)
    again.set_params(warm_start=True)
    again.fit(pd.concat([part.x, part.new_x[:50]]), np.r_[part.y, part.truth[:50]])
    assert rms(again.predict(part.new_x), part.truth) < before
    level = again.predict(part.x).mean()
    assert again.partial_fit(part.x, 2 * part.y).predict(part.x).mean() > 1.05 * level


@pytest.mark.parametrize(
    "runs", [suites.central_composite(2, 5), suites.box_behnken(3, 3)], ids=len
)
def test_a_standard_design_does_as_well_as_least_squares(runs):
    ratios = []
    for seed in range(5):
        (part,) = suites.designed(runs, seed)
        coefficients = np.linalg.lstsq(suites.quadratic_terms(part.x.to_numpy()), part.y)[0]
        usual = suites.quadratic_terms(part.new_x.to_numpy()) @ coefficients
        ratios.append(
            rms(fitted(part.x, part.y).predict(part.new_x), part.truth) / rms(usual, part.truth)
        )
    assert np.median(ratios) < 1.3


def test_each_of_several_targets_has_its_own_scales_and_rows():
    X, new = np.split(np.random.default_rng(0).uniform(size=(540, 4)), [40])

    def truth(x):
        return np.column_stack([np.sin(5 * x[:, 0]), 1e4 * np.exp(2 * x[:, 1] - x[:, 2])])

    Y = truth(X)
    Y[::5, 0] = np.nan
    errors = np.sqrt(np.mean((fitted(X, Y).predict(new) - truth(new)) ** 2, axis=0))
    assert (errors < 0.01 * truth(new).std(axis=0)).all()


def test_an_input_over_decades_is_seen_on_a_logarithmic_scale():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"dose": 10 ** random.uniform(-5, 0, 335), "heat": random.uniform(size=335)})
    y = np.sin(np.log10(X.dose)) + X.heat
    assert rms(fitted(X[:35], y[:35]).predict(X[35:]), y[35:]) < 0.1 * y.std()


def test_noise_is_not_taken_for_a_pattern():
    random = np.random.default_rng(0)
    stated = [
        fitted(random.normal(size=(30, 8)), random.normal(size=30)).validation_error_
        for _ in range(5)
    ]
    assert np.median(stated) > 0.85


def test_a_spectrum_is_learned_from_its_components():
    (part,) = suites.mixtures([0, 0])
    model = fitted(part.x, part.y)
    error = rms(model.predict(part.new_x), part.truth)
    assert "components" in model.describe() and error < 0.5 * part.truth.std()
    assert model.validation_error_ == pytest.approx(error, rel=0.35)


def test_classes_on_either_side_of_a_curve():
    X = np.random.default_rng(0).uniform(-1, 1, (1080, 2))
    y = np.hypot(*X.T) > 0.8
    model = ravine.Classifier(n_jobs=1).fit(X[:80], y[:80])
    (smooth,) = (each for each in model.model_.summary.candidates if each.name == "smooth")
    assert smooth.error < 0.2 and model.score(X[80:], y[80:]) > 0.9


def test_a_pattern_names_the_targets_of_a_curve_and_the_summary_stays_short():
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (40, 2)), columns=["a", "b"])
    curve = {f"y{t} [V]": X.a * np.exp(-X.b * t / 50) for t in range(100)}
    pd.DataFrame({**X, "note1": "n/a?", "note2": ["1,5", "x"] * 20, **curve}).to_csv(
        "data.csv", index=False
    )
    text = run(["fit", "data.csv", "-t", "Y* [V]", "--ignore", "note?", "-o", "m.ravine"]).stdout
    facts = run_json("inspect m.ravine")
    assert len(text.splitlines()) < 20 and "over 100 targets" in text
    assert facts["targets"] == list(curve) and list(facts["inputs"]) == ["a", "b"]
    assert facts["validation_error"] < 1e-3
    assert (
        len(
            run_json("fit data.csv -t y3* --ignore y* --ignore note* --trainer lm --epochs 1")[
                "targets"
            ]
        )
        == 11
    )
    assert "no column 'z*'" in run("fit data.csv -t z*", 2).stderr


def test_a_name_with_a_star_is_itself():
    pd.DataFrame({"x": range(9), "L*": np.sqrt(range(9)), "Lb": np.cos(range(9))}).to_csv(
        "data.csv", index=False
    )
    assert run_json("fit data.csv -t L* --trainer lm")["targets"] == ["L*"]


def test_the_names_that_make_a_curve():
    names = [f"{400 + 2.5 * step} nm" for step in range(30)]
    assert list(curve_positions(["heat2", *names]).values()) == [400 + 2.5 * n for n in range(30)]
    assert not curve_positions(names[:10]) and not curve_positions(names[::2] + names[1::2])


@pytest.mark.parametrize("seed", range(3))
def test_a_target_over_decades_with_proportional_noise_is_right_in_each_decade(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(size=(530, 3))
    y = np.exp(6 * (np.sin(3 * x[:, 0]) + x[:, 2] ** 2 + random.normal(0, 0.02, 530)))
    predicted = fitted(x[:30], y[:30]).predict(x[30:])
    assert predicted.min() > 0
    assert np.median(np.abs(predicted / y[30:] - 1)) < 0.15  # the noise alone gives 0.08
