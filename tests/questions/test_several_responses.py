"""Limits, trade-offs and failures in `suggest`, and tolerances and trade-offs in `optimize`."""

import numpy as np
import pandas as pd
import pytest
from command_line import run, run_json

import ravine
from ravine.questions.acquisition import log_hypervolume_gain

START = pd.DataFrame(np.random.default_rng(0).random((12, 2)), columns=["a", "b"])


def campaign(results, **request):
    X = START
    for _ in range(4):
        runs = ravine.suggest(X, results(X), 3, **request)
        X = pd.concat([X, runs[["a", "b"]]], ignore_index=True)
    return X[len(START) :], runs


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_the_expected_hypervolume_agrees_with_simulation(objectives):
    random = np.random.default_rng(0)
    front, mean = random.uniform(0.3, 1, (4, objectives)), np.full((1, objectives), 0.4)
    found = log_hypervolume_gain(mean, mean / 2, front, np.ones(objectives))
    outcomes = random.normal(0.4, 0.2, (400_000, objectives))
    probes = random.uniform(-0.5, 1, outcomes.shape)
    gained = (outcomes <= probes).all(axis=1) & ~(front[:, None] <= probes).all(axis=2).any(axis=0)
    assert np.exp(found[0]) == pytest.approx(gained.mean() * 1.5**objectives, rel=0.05)


def disc(X):
    return pd.DataFrame({"y": X.a + X.b, "waste": X.a**2 + X.b**2})


def test_a_limit_on_another_response_is_kept():
    new, last = campaign(disc, maximize=True, ranges={"waste": (None, 0.5)})
    assert disc(new).query("waste <= 0.5").y.max() > 0.99
    assert list(last)[2:4] == ["predicted_y", "predicted_waste"]
    assert (last.lower_waste < last.predicted_waste).all()


def test_exploring_keeps_to_a_limit_and_one_out_of_reach_is_told(caplog):
    runs = ravine.suggest(START, disc(START), 2, ranges={"waste": (None, 0.5)})
    assert disc(runs).waste.max() < 0.55 and "None of these" not in caplog.text
    np.testing.assert_allclose(runs.predicted_y, disc(runs).y, atol=0.05)
    ravine.suggest(START, disc(START), 2, maximize="y", ranges={"waste": (None, -5)})
    assert "None of these is predicted to meet" in caplog.text


def test_a_cost_is_minimised_under_a_limit():
    new, last = campaign(disc, minimize="3*a + b", ranges={"y": (1.2, None)})
    best = new[disc(new).y >= 1.2].eval("3*a + b").min()
    assert best == pytest.approx(3.6 - 2 * START.b.max(), abs=0.03)
    assert last["predicted_3*a + b"].to_numpy() == pytest.approx(last.eval("3*a + b"))


def test_two_goals_spread_the_runs_along_their_trade_off():
    new, _ = campaign(disc, maximize="y", minimize="waste")
    assert (new.a - new.b).abs().median() < 0.05
    assert np.diff(np.sort(disc(new).y)).max() < 0.35 and np.ptp(disc(new).y) > 1


def test_failed_runs_are_avoided():
    def results(X):
        return (X.a + 0.3 * X.b).where(X.a < 0.7).astype(object).fillna("Failed").rename("y")

    new, _ = campaign(results, maximize=True)
    assert (new.a >= 0.7).mean() <= 1 / 3 and new[new.a < 0.7].eval("a + 0.3*b").max() > 0.85


def test_the_command_takes_several_responses_and_failures():
    table = START.join(disc(START)).astype(object)
    table.loc[0, ["y", "waste"]] = "failed"
    table.to_csv("runs.csv", index=False)
    line = "-t y -t waste --range waste=:0.5 --range a+2*b=:1.2 --constraint a>=0.3 --count 2"
    facts = run_json(f"suggest runs.csv {line} --maximize y")
    runs = pd.DataFrame(facts["runs"])
    assert runs.eval("a >= 0.3 and a + 2*b <= 1.2").all()
    assert "Kept away from 1 run that failed." in facts["notices"]
    assert run_json(f"suggest --maximize runs.csv {line}") == facts
    assert "give it a range" in run(f"suggest runs.csv {line} --constraint y<1", 2).stderr


@pytest.fixture(scope="module")
def peaks():
    """A high, narrow peak at 0.25, and a lower, broad one at 0.7."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((600, 2)), columns=["a", "b"])

    def truth(X):
        narrow, broad = np.exp(-(((X.a - 0.25) / 0.06) ** 2)), np.exp(-(((X.a - 0.7) / 0.2) ** 2))
        return pd.DataFrame({"y": 10 * narrow + 8 * broad + X.b, "waste": 10 * X.b})

    Y = truth(X) + random.normal(0, 0.1, (600, 2))
    return ravine.Regressor(12, trainer="bayes", n_members=2, n_jobs=1).fit(X, Y), truth


def test_tolerances_prefer_a_broad_peak_and_state_a_true_share(peaks):
    model, truth = peaks
    request = {"maximize": "y", "ranges": {"waste": (None, 6), "y": (7, None)}, "count": 1}
    assert model.optimize(**request).a[0] == pytest.approx(0.25, abs=0.02)
    robust = model.optimize(**request, tolerances={"a": 0.04, "b": 0.05})
    assert robust.a[0] == pytest.approx(0.7, abs=0.03)
    random = np.random.default_rng(1)
    made = pd.DataFrame(
        random.normal(robust[["a", "b"]], [0.04, 0.05], (20_000, 2)), columns=["a", "b"]
    )
    share = (truth(made) + random.normal(0, 0.1, (20_000, 2))).eval("waste <= 6 and y >= 7").mean()
    assert robust.share_within_limits[0] == pytest.approx(share, abs=0.02) and share > 0.92


def test_with_only_limits_the_safest_setting_is_found(peaks):
    safest = peaks[0].optimize(ranges={"waste": (4, 6)}, tolerances={"b": 0.1})
    assert safest.b[0] == pytest.approx(0.5, abs=0.02)
    assert safest.share_within_limits[0] == pytest.approx(0.68, abs=0.02)


def test_three_objectives_give_answers_that_none_beats(peaks):
    request = {"maximize": "y", "minimize": ["waste", "a + b/10"]}
    front = peaks[0].optimize(**request)
    assert len(front) >= 5 and front.predicted_y.max() > 10.5 and front.a.min() < 0.02
