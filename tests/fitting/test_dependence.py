"""On rows that are not independent, the stated error and the intervals hold for new rows."""

import html
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import run, run_json
from samples import rms

import ravine
from benchmarks.dependence import cases
from ravine.data import source
from ravine.data.roles import Roles
from ravine.fitting.fit import fit
from ravine.fitting.preparation import prepare
from ravine.fitting.settings import Settings
from ravine.halt import Watch
from ravine.model.intervals import Widening

Quick = partial(ravine.Regressor, 4, trainer="bayes", max_epochs=25, n_members=3, n_jobs=1)
QUICK = "--trainer bayes --hidden 4 --epochs 25 --threads 1"
PATIENTS, NEW_PATIENTS = cases.subjects(1, traits=0.9)
DAYS, LATER_DAYS = cases.series(0, course="bend", noise=0.1)


def parts(table):
    return table.drop(columns="y"), table["y"]


def error(model, table):
    return rms(model.predict(parts(table)[0]), table["y"])


def widths(model, table):
    lower, upper = model.predict_interval(parts(table)[0])
    return upper - lower


def covered(model, table):
    lower, upper = model.predict_interval(parts(table)[0])
    return np.mean((lower <= table["y"]) & (table["y"] <= upper))


def kinds(model):
    return [each.kind for each in model.model_.summary.dependence]


@pytest.fixture(scope="module")
def patients():
    return ravine.Regressor(n_jobs=1).fit(*parts(PATIENTS))


def test_the_stated_error_is_for_new_subjects_with_that_for_known_ones_beside_it(patients):
    assert 0.7 < patients.validation_error_ / error(patients, NEW_PATIENTS) < 1.4
    assert 0.45 < patients.model_.summary.known.error < 0.7
    assert patients.validation_error_ == pytest.approx(
        rms(patients.held_out_predictions_[:, 0], PATIENTS["y"])
    )
    assert "Rows of one 'patient_id' are alike" in patients.describe()


def test_only_a_new_subject_gets_the_wider_interval(patients):
    patients.save("m.ravine")
    for model in patients, ravine.load("m.ravine"):
        assert 0.8 < covered(model, NEW_PATIENTS) < 0.97
        assert np.median(widths(model, PATIENTS)) < widths(model, NEW_PATIENTS).min() / 2


def test_the_report_says_what_was_found(patients, tmp_path):
    ravine.write_report(patients, "page.html", *parts(PATIENTS))
    page = (tmp_path / "page.html").read_text()
    assert "for a new &#39;patient_id&#39;, and" in page and "--group" not in page
    lower, upper = patients.assess(*parts(PATIENTS)).interval(np.arange(9), 0.9)
    assert (upper - lower).min() > 2 * patients.validation_error_


@pytest.mark.parametrize("table", [PATIENTS, DAYS], ids=["subjects", "time"])
def test_the_search_changes_no_prediction_and_can_be_turned_off(table):
    found, plain = (Quick().fit(*parts(table), independent=each) for each in (False, True))
    assert (found.predict(parts(table)[0]) == plain.predict(parts(table)[0])).all()
    assert found.model_.summary.known.error == plain.validation_error_ < found.validation_error_
    assert not kinds(plain)


def test_classes_of_new_subjects():
    old, new = cases.SUBJECTS["classes of patients"](1)
    model = ravine.Classifier(4, trainer="bayes", max_epochs=25, n_members=3).fit(*parts(old))
    assert 0.7 < model.validation_error_ / (1 - model.score(*parts(new))) < 1.4


def test_numbered_subjects_are_not_carried_off_along_a_slope():
    old, new = cases.subjects(0, name="g", label=None)
    model = Quick().fit(*parts(old))
    assert 0.7 < model.validation_error_ / error(model, new.assign(g=new["g"] + 10**4)) < 1.4


def test_a_new_subject_is_not_taken_for_the_one_rare_subject():
    old, new = cases.SUBJECTS["numbered subjects"](2)
    model = ravine.Regressor((), n_jobs=1).fit(*parts(old))
    assert 0.7 < model.validation_error_ / error(model, new) < 1.4


def test_later_rows_of_a_series():
    ratios, coverages = [], []
    for seed in range(9):  # one walk may go anywhere
        old, new = cases.series(seed, times=200)
        model = Quick().fit(*parts(old))
        ratios.append(model.validation_error_ / error(model, new))
        coverages.append(covered(model, new))
        assert ("DynamicRegressor" in model.describe()) == bool(model.model_.summary.dependence)
    assert 0.7 < np.median(ratios) < 1.4 and np.mean(coverages) > 0.7


def test_intervals_widen_beyond_the_times_of_the_fit_and_go_on_growing():
    model = Quick().fit(*parts(DAYS))
    later = widths(model, LATER_DAYS)
    assert np.median(widths(model, DAYS)) < np.median(later[:20]) < np.median(later[-5:])


def test_a_row_that_cannot_be_placed_counts_as_new(patients):
    wide, values = patients.model_.widenings[0].intervals, np.array([[np.nan], [3.0]])
    assert Widening(wide, (0,))._stretch(values).tolist() == [1, 0]
    assert Widening(wide, (0,), (1.0,), (0.0, 9.0))._stretch(values).tolist() == [1, 0]
    assert Widening(wide, ())._stretch(values).tolist() == [1, 1]


def test_a_panel_has_both_and_states_the_larger():
    old = cases.TIMES["panel of sensors"](0)[0]
    model = Quick().fit(*parts(old))
    assert sorted(kinds(model)) == ["subjects", "time"]
    assert model.validation_error_ == max(each.error for each in model.model_.summary.dependence)


@pytest.mark.parametrize("case", cases.UNNAMED)
def test_rows_tied_by_their_inputs_or_their_order_do_not_flatter(case):
    old, new = cases.UNNAMED[case](0)
    model = ravine.Regressor(n_jobs=1).fit(*parts(old))
    assert 0.6 < model.validation_error_ / error(model, new) < 1.7 and covered(model, new) > 0.7
    assert model.model_.summary.known.error < model.validation_error_ / 2


def jobs(protocols):
    """4,000 jobs in order of their protocol, which all but decides their class."""
    random = np.random.default_rng(0)
    code = np.sort(random.integers(14, size=4000))
    X = pd.DataFrame({"protocol": np.asarray(protocols)[code], "size": random.normal(size=4000)})
    return X, np.where(random.random(4000) < 0.15, random.integers(4, size=4000), code * 7 % 4)


@pytest.mark.parametrize("protocols", ["ABCDEFGHIJKLMN", "NACDEFGHIJKLMB"])
def test_a_category_that_recurs_gets_both_errors_and_no_slander(protocols):
    X, y = jobs(list(protocols))
    model = ravine.Classifier(4, trainer="bayes", max_epochs=20, n_members=3).fit(X, y)
    ravine.write_report(model, "page.html", X, y)
    page = html.unescape(Path("page.html").read_text())
    for text in model.describe(), page:
        assert "for a new 'protocol', and 11" in text and "for these 14." in text
    assert "no better than guessing" not in page.lower() + str(model.notices_)
    assert (model.validation_error_ < 0.15) == (protocols[0] == "A")


def test_a_replicated_factorial_keeps_the_error_of_its_replicates():
    levels = {"wood": list("abcd"), "glue": list("wxyz")}
    effects = np.random.default_rng(0).normal(size=16).repeat(6)
    old, new = cases.designed(0, levels, lambda *_: effects, noise=0.1, replicates=6)
    model = ravine.Regressor(n_jobs=1).fit(*parts(old))
    assert model.validation_error_ == pytest.approx(error(model, new), rel=0.5)
    assert "for new inputs, and" in model.describe() and "guessing" not in str(model.notices_)


@pytest.mark.parametrize(("count", "notice"), [(15, "act like labels"), (100, "as labels")])
def test_a_postcode_is_not_taken_for_an_amount_in_silence(count, notice):
    random = np.random.default_rng(0)
    codes, effects = random.choice(np.arange(10_000, 99_999), count), random.normal(0, 2, count)
    old, _ = cases.with_column(0, "zip", codes, effects.__getitem__)
    assert notice in str(Quick().fit(*parts(old)).notices_)


def test_a_number_with_a_direction_stays_an_amount():
    old = cases.subjects(0, name="g", label=None)[0]
    assert Quick(monotonic_cst={"g": 1}).fit(*parts(old)).model_.columns[0].kind == "number"


def test_a_frames_index_is_searched_too():
    days = cases.series(0, course="wander", slow=True)[0].set_index("date").rename_axis(None)
    for table, kind in (days, "time"), (PATIENTS.set_index("patient_id"), "subjects"):
        model = Quick().set_params(hidden_layer_sizes=12).fit(*parts(table))
        assert kinds(model) == [kind] and model.n_features_in_ == table.shape[1] - 1


def test_a_trend_that_the_networks_follow_is_left_alone():
    model = ravine.Regressor((), n_jobs=1).fit(*parts(cases.series(0, 1000, "drift")[0]))
    assert not kinds(model) and not model.model_.notices and model.validation_error_ < 0.56


def test_a_slight_likeness_costs_no_further_training():
    table, stages = cases.subjects(0, count=300, each=40, effect=0.14)[0], set()
    rows, roles = source.Source.of(table), Roles(("y",))
    settings = Settings(trainer="lm", hidden=(), threads=1)
    assert prepare(rows, roles, settings).dependence_candidates
    model = fit(rows, roles, settings, watch=Watch(progress=lambda name, _: stages.add(name))).model
    assert stages == {"Training"} and not model.notices


def test_a_resumed_fit_is_checked_again():
    model = Quick(warm_start=True).fit(*parts(PATIENTS))
    before = model.validation_error_
    model.set_params(max_epochs=1).fit(*parts(PATIENTS))
    assert kinds(model) == ["subjects"] and model.validation_error_ == pytest.approx(
        before, rel=0.1
    )


def test_a_fit_that_ends_before_its_check_says_so_until_it_is_resumed():
    watch = Watch(progress=lambda stage, _: stage.startswith("Holding") and watch.halt.set())
    rows, settings = source.Source.of(PATIENTS), Settings(trainer="lm", hidden=(3,), threads=1)
    cut = fit(rows, Roles(("y",)), settings, watch=watch).model
    assert "unchecked_subjects" in [notice.kind for notice in cut.notices]
    resumed = fit(rows, Roles(("y",)), settings, cut).model
    assert resumed.summary.dependence
    assert "unchecked_subjects" not in [notice.kind for notice in resumed.notices]


def test_the_commands_search_an_ignored_column_and_remember_independence():
    PATIENTS.to_csv("data.csv", index=False)
    facts = run_json(f"fit data.csv -t y --ignore patient_id {QUICK}")
    assert facts["dependence"] == [
        {"kind": "subjects", "columns": ["patient_id"], "error": facts["validation_error"]}
    ]
    assert facts["known_error"] < facts["validation_error"]
    run(f"fit data.csv -t y --independent -o plain.ravine {QUICK}")
    assert run_json("fit data.csv --resume plain.ravine")["dependence"] == []
    assert (
        "cannot be declared" in run("fit data.csv -t y --independent --group patient_id", 2).stderr
    )


@pytest.mark.parametrize("case", ["subjects", "time"])
def test_a_table_in_partitions(case, monkeypatch):
    monkeypatch.setattr(source, "SAMPLE_ROWS", 500)
    old, new = cases.subjects(0, each=50) if case == "subjects" else cases.series(1, 2000, "wander")
    old.to_csv("data.csv", index=False)
    facts = run_json(f"fit data.csv -t y --stream -o m.ravine {QUICK}")
    assert facts["rows"] == 2000 and [each["kind"] for each in facts["dependence"]] == [case]
    assert 0.7 < facts["validation_error"] / error(ravine.load("m.ravine"), new) < 1.4


def test_evaluate_splits_as_the_fit_finds():
    found, plain = (
        ravine.evaluate(Quick(), *parts(PATIENTS), splits=3, independent=each)
        for each in (False, True)
    )
    assert "by group. Rows of one 'patient_id' are alike: the" in str(found)
    assert found.facts()["error"] > 1.6 > 0.8 > plain.facts()["error"]
    assert ravine.evaluate(Quick(), *parts(DAYS), splits=2).method == "forward in time"


def test_copies_of_a_rare_class_do_not_flatter():
    X, y = np.random.default_rng(0).normal(size=(300, 4)), np.arange(300) < 30
    rows = np.r_[np.arange(300), np.tile(np.arange(30), 3)]  # nothing can beat 31% wrong
    assert ravine.Classifier(n_jobs=1).fit(X[rows], y[rows]).validation_error_ > 0.28


def test_no_copy_is_scored_by_a_network_that_saw_it():
    random = np.random.default_rng(0)
    rows = np.r_[np.arange(100), np.arange(25)]
    X, y = random.normal(size=(100, 6))[rows], random.normal(size=100)[rows]
    model = ravine.Regressor(30, trainer="lm", goal=0.01, n_members=5).fit(X, y)
    held = model.held_out_predictions_[:, 0]
    assert held[:25] == pytest.approx(held[100:]) and rms(held[:25], y[:25]) > 0.7


def test_a_truth_table_has_no_validation_error_and_one_figure_for_guessing():
    pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]}).to_csv(
        "xor.csv", index=False
    )
    facts = run_json("fit xor.csv -t y")
    assert (facts["validation_error"], facts["training_error"]) == (None, 0)
    results = run_json("evaluate xor.csv -t y --splits 2")["results"]
    assert facts["guess_error"] == results["guessing"]["mean"] == 0.5
    assert results["auto"]["mean"] == 0


def test_evaluate_compares_the_values_of_a_repeated_option():
    PATIENTS.to_csv("data.csv", index=False)
    line = "evaluate data.csv -t y --independent --splits 2 --trainer adam --epochs 5"
    results = run_json(f"{line} --rate 1e-6 --rate 0.03 --hidden 8")["results"]
    assert list(results) == ["adam --rate 1e-06", "adam --rate 0.03", "linear", "guessing"]
    assert results["adam --rate 1e-06"]["mean"] > 1.2 * results["adam --rate 0.03"]["mean"]


@pytest.mark.parametrize(
    "line",
    [
        "fit data.csv -t y --rate 0.1 --rate 0.2",
        "fit data.csv -t y --trainer lm --trainer adam",
        "fit data.csv -t y -o a.ravine --output b.ravine",
        "evaluate data.csv -t y --group a --group b",
        "evaluate data.csv -t y --threads 1 --threads 2",
        "map data.csv --seed 1 --seed 2",
        "predict m.ravine data.csv --interval 0.9 --interval 0.5",
    ],
)
def test_no_repeated_option_is_dropped(line):
    assert "one value" in run(line, status=2).stderr


@pytest.mark.parametrize("seed", range(4))
def test_a_first_fold_of_easy_subjects_does_not_end_the_check(seed):
    random = np.random.default_rng(seed)
    patient = np.repeat(np.arange(30), 6)
    # Most patients are alike, so one fold may well hold none of those that differ.
    levels = random.permutation([4.0, -4.0, 3.0, -3.0] + [0.0] * 26)
    x = pd.DataFrame({"patient": [f"P{each}" for each in patient], "dose": random.normal(size=180)})
    y = levels[patient] + x["dose"] + random.normal(0, 0.3, 180)
    assert kinds(Quick(random_state=seed).fit(x, y)) == ["subjects"]


def test_folds_that_have_not_seen_a_whole_year_do_not_raise_the_stated_error():
    two_years, later = cases.INDEPENDENT["seasons and a trend"](0)
    model = ravine.Regressor(n_jobs=1).fit(*parts(two_years))
    assert model.validation_error_ == pytest.approx(error(model, later), rel=0.2)
