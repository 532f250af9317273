"""Shapley parts, against their definition."""

import tracemalloc
from math import comb

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from samples import mixed_table
from scipy.special import logit
from sklearn.feature_selection import SelectFromModel

import ravine
from ravine.questions import attributions

QUICK = {"hidden_layer_sizes": 6, "trainer": "bayes", "max_epochs": 30}
X, Y = mixed_table(150)


@pytest.fixture(scope="module")
def model():
    return ravine.Regressor(**QUICK).fit(X.assign(plant="north"), Y)


def exact(score, row, background):
    width = len(row)
    sets = np.arange(2**width)
    inside = (sets[:, None] >> np.arange(width) & 1).astype(bool)
    mixed = np.where(inside[:, None], row, background).reshape(-1, width)
    worth = score(mixed).reshape(len(sets), -1).mean(axis=1)
    weights = np.array([1 / width / (comb(width - 1, size) or 1) for size in inside.sum(axis=1)])
    return [weights @ (worth[sets | 1 << each] - worth) for each in range(width)]


@pytest.mark.parametrize(
    "function",
    [
        lambda u: np.sin(3 * u[:, 0] * u[:, 1]) + u[:, 2] ** 2 + u[:, 3:].sum(axis=1) / 4,
        lambda u: np.exp(-2 * (u[:, :5] ** 2).sum(axis=1)),
        lambda u: u[:, :4].max(axis=1) * (u[:, 9] > 0),
    ],
    ids=["pairs", "peak", "switch"],
)
def test_parts_are_within_a_twentieth_of_the_spread_on_ten_inputs(function):
    rows = np.random.default_rng(0).uniform(-1, 1, (200, 10))
    explainer = attributions.Shapley(lambda u: function(u)[:, None], rows, np.zeros(1))
    truth = [exact(function, row, rows) for row in rows[:12]]
    errors = explainer.parts(rows[:12])[:, :, 0] - truth
    assert np.abs(errors).max() < 0.05 * function(rows).std()


def test_a_rule_that_few_walks_meet_is_not_missed():
    def rule(u):
        return 100.0 * (u[:, :3] > 0.7).all(axis=1) + u[:, 3]

    rows = np.random.default_rng(0).uniform(size=(500, 6))
    explainer = attributions.Shapley(lambda u: rule(u)[:, None], rows, np.zeros(1))
    errors = explainer.parts(rows[:60])[:, :, 0] - [exact(rule, row, rows) for row in rows[:60]]
    assert np.abs(errors).max() < 0.1 * rule(rows).std()


def test_parts_are_exact_where_that_is_cheap(model):
    values = model.model_.values(X)
    truth = [exact(model.model_.scores, row, values) for row in values[:20]]
    assert model.explain(X[:20], X)[list(X)].to_numpy() == pytest.approx(np.array(truth), abs=1e-9)


def test_inputs_that_do_not_interact_are_exact_and_an_idle_one_gets_nothing():
    rows = np.random.default_rng(0).exponential(size=(500, 3))
    terms = rows**2 * [1, -3, 0]
    explainer = attributions.Shapley(lambda u: u**2 @ [[1], [-3], [0]], rows, np.zeros(1))
    assert explainer.parts(rows)[:, :, 0] == pytest.approx(terms - terms.mean(axis=0))


def test_a_thinned_background_still_gives_the_true_base_and_sum(model, monkeypatch):
    monkeypatch.setattr(attributions, "_EXACT_WORK", 0)
    monkeypatch.setattr(attributions, "_BACKGROUND_CELLS", 0)
    monkeypatch.setattr(attributions, "_FEWEST_IN_BACKGROUND", 40)
    parts = model.explain(X[:5], X)
    assert parts.base.to_numpy() == pytest.approx(model.predict(X).mean())
    assert parts.sum(axis=1).to_numpy() == pytest.approx(model.predict(X[:5]), rel=1e-12)


def test_a_raw_table_is_explained_by_its_own_columns_and_index(model):
    rows = X.set_axis(X.index + 100)[["wood", "idle", "heat", "size"]]
    parts = model.explain(rows)
    assert list(parts) == ["base", *X, "plant"]
    assert parts.index.equals(rows.index)
    assert not parts.plant.any()
    assert parts.sum(axis=1).to_numpy() == pytest.approx(model.predict(X), rel=1e-12)
    values = model.model_.values(X)
    truth = [exact(model.model_.scores, row, values) for row in values[:20]]
    assert parts[list(X)][:20].to_numpy() == pytest.approx(np.array(truth), abs=0.05 * Y.std())
    alone = model.explain(rows.iloc[[7]], background=rows)
    assert alone.to_numpy() == pytest.approx(parts.iloc[[7]].to_numpy())


def test_classes_are_explained_in_log_odds():
    two = ravine.Classifier(**QUICK).fit(X, (Y > 68).map({False: "fine", True: "cracked"}))
    odds = logit(two.predict_proba(X[:9]))
    assert two.explain(X[:9]).sum(axis=1).to_numpy() == pytest.approx(odds[:, 0])
    assert two.explain(X[:9], target="fine").sum(axis=1).to_numpy() == pytest.approx(odds[:, 1])
    three = ravine.Classifier(**QUICK).fit(X, pd.qcut(Y, 3, labels=False))
    odds = logit(three.predict_proba(X[:9]))
    assert three.explain(X[:9]).sum(axis=1).to_numpy() == pytest.approx(odds.max(axis=1))
    assert three.explain(X[:9], target=2).sum(axis=1).to_numpy() == pytest.approx(odds[:, 2])


def test_several_targets_each_have_their_parts_and_an_input_may_be_called_base():
    rows = X.rename(columns={"heat": "base"})
    model = ravine.Regressor(**QUICK).fit(rows, pd.DataFrame({"a": Y, "b": X.heat}))
    parts = model.explain(rows[:9])
    assert parts["b"].sum(axis=1).to_numpy() == pytest.approx(model.predict(rows[:9])[:, 1])
    assert list(model.explain(rows[:9], target="A"))[:3] == ["base", "size", "input_base"]


def test_what_cannot_be_explained_is_refused(model):
    with pytest.raises(ravine.InputError, match="against other rows"):
        model.explain(X[:1])
    with pytest.raises(ravine.InputError, match="no rows"):
        model.explain(X, X[:0])
    with pytest.raises(ravine.InputError, match="Did you mean 'load'"):
        model.explain(X, target="lod")


def test_the_plot_steps_from_the_base_to_the_prediction(model):
    ax = ravine.plot.explanation(model, X, 3, ax=Figure().subplots())
    parts = model.explain(X).iloc[3]
    widths = [bar.get_width() for bar in ax.patches]
    assert widths == pytest.approx(sorted(parts[list(X)], key=abs, reverse=True))
    assert ax.patches[0].get_x() == pytest.approx(parts.base)
    assert f"wood = {X.wood[3]}" in [label.get_text() for label in ax.get_yticklabels()]


def test_select_from_model_keeps_the_inputs_that_matter():
    rows = np.random.default_rng(0).normal(size=(150, 6))
    rows[:, 0] = 1  # left out of the model, but it keeps its place
    selector = SelectFromModel(ravine.Regressor(**QUICK)).fit(rows, rows[:, 2] - rows[:, 5])
    assert selector.get_support(indices=True).tolist() == [2, 5]
    assert selector.estimator_.feature_importances_.sum() == pytest.approx(1)
    assert not hasattr(ravine.Regressor(), "feature_importances_")


def test_one_row_against_one_other_needs_little_memory_with_many_inputs():
    rows = np.random.default_rng(0).normal(size=(60, 21))
    model = ravine.Regressor((), n_members=1).fit(rows, rows.sum(axis=1))
    tracemalloc.start()
    parts = model.explain(rows[:1], background=rows[1:2])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e8
    assert parts.iloc[0, 1:].to_numpy() == pytest.approx(rows[0] - rows[1], abs=0.05)


@pytest.mark.parametrize("kind", [ravine.Regressor, ravine.Classifier])
def test_mending_the_first_sums_gives_the_scores_of_predicting_afresh(kind):
    x, y = mixed_table(300)
    x.iloc[::7, 0] = np.nan
    y = y if kind is ravine.Regressor else pd.qcut(y, 3, False)
    fitted, chosen = kind(max_epochs=5).fit(x, y).model_, np.array([0])
    starts, ends = np.split(fitted.values(x), 2)
    orders = np.random.default_rng(0).random(starts.shape).argsort(axis=1)
    way = attributions._mended_scores(fitted, chosen, starts, ends, orders)
    for step in range(way.shape[1]):
        mixed = np.where(orders.argsort(axis=1) < step, ends, starts)
        assert way[:, step] == pytest.approx(attributions._score(fitted, chosen, mixed), abs=1e-9)


def test_parts_among_many_columns_are_those_of_a_line():
    x = np.random.default_rng(0).normal(size=(400, 120))
    line = ravine.Regressor((), trainer="lm").fit(x, 3 * x[:, 0] - x[:, 119])
    expected = (x[:3] - x.mean(axis=0)) * np.r_[3, np.zeros(118), -1]
    assert line.explain(x[:3], x).to_numpy()[:, 1:] == pytest.approx(expected, abs=1e-4)
