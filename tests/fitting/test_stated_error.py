"""The error that a model states is the error that new rows show."""

import numpy as np
import pandas as pd
import pytest
from samples import mixed_table, rms, said

import ravine


@pytest.fixture(scope="module")
def default():
    return ravine.Regressor().fit(*mixed_table(300))


def test_the_default_nears_the_noise_and_knows_its_error(default):
    x, y = mixed_table(3000, seed=1)
    error = rms(default.predict(x), y)
    assert error < 1.15  # the noise is 1
    assert 0.9 < default.validation_error_ / error < 1.25
    assert not default.notices_


def test_the_validation_error_is_that_of_members_on_rows_they_did_not_see(default):
    x, y = mixed_table(300)
    assert default.validation_error_ == pytest.approx(rms(default.held_out_predictions_[:, 0], y))
    assert default.training_error_ == pytest.approx(rms(default.predict(x), y))
    assert default.training_error_ < default.validation_error_


def test_hopeless_candidates_are_dropped_early(default):
    folds = {each.name: each.folds for each in default.model_.summary.candidates}
    assert min(folds.values()) == 1 and folds["linear, bayes"] == 5  # the baseline runs on


def test_an_idle_input_is_the_least_important(default):
    for importance in default.importance_, default.importance(*mixed_table(500, seed=1)):
        assert importance.index[[0, -1]].tolist() == ["size", "idle"]
        assert abs(importance["idle"]) < 0.1


@pytest.mark.parametrize("kind", [ravine.Regressor, ravine.Classifier])
def test_a_model_no_better_than_guessing_says_so(kind):
    random = np.random.default_rng(0)
    model = kind(max_epochs=40).fit(random.normal(size=(200, 5)), random.integers(2, size=200))
    assert said(model, "no better than guessing")
    assert model.validation_error_ > 0.4


@pytest.mark.parametrize("classes", [False, True])
def test_an_input_that_gives_the_target_away_is_named(classes):
    x, y = mixed_table(200)
    model = (ravine.Classifier if classes else ravine.Regressor)(trainer="delta", max_epochs=2)
    y, leak = (y > 55, np.where(y > 55, "high", "low")) if classes else (y, np.log(y))
    assert not said(model.fit(x, y), "given away")
    assert said(model.fit(x.assign(later=leak), y), "given away by 'later' alone")


def memorable(copies, jitter):
    """Sixty subjects whose targets are pure noise, each measured several times."""
    random = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), copies)
    x = random.normal(size=(60, 5))[subjects] + jitter * random.normal(size=(len(subjects), 5))
    return x, random.normal(size=60)[subjects], subjects


def test_groups_are_held_out_together():
    x, y, subjects = memorable(5, 0.01)
    model = ravine.Regressor(20, trainer="bayes", max_epochs=40, n_members=3)
    assert model.fit(x, y).validation_error_ < 0.4
    assert model.fit(x, y, groups=subjects).validation_error_ > 0.8


def test_copies_of_rows_do_not_flatter_the_error():
    x, y, _ = memorable(3, 0)
    model = ravine.Regressor(20, trainer="bayes", max_epochs=40, n_members=3).fit(x, y)
    assert model.validation_error_ > 0.8 and said(model, "copies")


def test_with_an_order_only_later_rows_are_held_out_and_all_are_learned():
    x, y = mixed_table(200)
    times = np.random.default_rng(0).permutation(200)
    model = ravine.Regressor(max_epochs=20).fit(x, y, order=times)
    assert np.array_equal(~np.isnan(model.held_out_predictions_[:, 0]), times >= 100)
    assert all(member.fold is None for member in model.model_.members)


def test_intervals_cover_and_follow_the_local_noise():
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, (6000, 2))
    y = 10 * x[:, 0] + (0.1 + x[:, 0]) * random.normal(size=6000)
    model = ravine.Regressor(()).fit(x[:1500], y[:1500])
    lower, upper = model.predict_interval(x[1500:], coverage=0.9)
    covered, size = (lower <= y[1500:]) & (y[1500:] <= upper), x[1500:, 0]
    assert 0.87 < covered.mean() < 0.93
    assert covered[size > 0.9].mean() > 0.83 and covered[size < 0.1].mean() < 0.99
    assert (upper - lower)[size > 0.9].mean() > 3 * (upper - lower)[size < 0.1].mean()


def test_an_interval_that_the_rows_cannot_support_is_refused():
    x, y = mixed_table(40)
    model = ravine.Regressor(3, trainer="lm", max_epochs=3).fit(x, y)  # holds out 8 rows
    assert np.less(*model.predict_interval(x, 0.8)).all()
    for coverage, message in (0.9, "at least 9 held-out"), (90, "between 0 and 1"):
        with pytest.raises(ravine.InputError, match=message):
            model.predict_interval(x, coverage)


def test_probabilities_are_calibrated_even_for_an_overfitted_network():
    random = np.random.default_rng(0)
    x = random.normal(size=(8000, 6))
    y = random.random(8000) < 1 / (1 + np.exp(-2 * x[:, 0]))
    model = ravine.Classifier(trainer="adam", max_epochs=60, n_members=3, goal=0)
    chance = model.fit(x[:600], y[:600]).predict_proba(x[600:])[:, 1]
    bins = pd.DataFrame({"said": chance, "seen": y[600:]}).groupby(pd.qcut(chance, 5)).mean()
    assert (bins.said - bins.seen).abs().max() < 0.08


def test_validation_rows_that_were_trained_on_are_pointed_out():
    x, y = mixed_table(100)
    model = ravine.Regressor(trainer="delta", max_epochs=2)
    assert said(model.fit(x, y, validation=(x[:30], y[:30])), "30 of the 30 validation rows")
    assert not said(model.fit(x[30:], y[30:], validation=(x[:30], y[:30])), "flatters")


def test_two_spellings_of_a_group_are_held_out_together():
    x, y = mixed_table(100)
    groups = [f"{'Site' if row < 50 else ' site'} {row % 10}" for row in range(100)]
    model = ravine.Regressor(trainer="delta", max_epochs=2).fit(x, y, groups=groups)
    held = np.isfinite(model.held_out_predictions_[:, 0])
    assert held.any() and np.array_equal(held[:50], held[50:])


def test_a_group_with_most_of_the_rows_is_not_the_one_held_out():
    x, y = mixed_table(100)
    for seed in range(6):
        model = ravine.Regressor(trainer="delta", max_epochs=1, random_state=seed)
        model.fit(x, y, groups=np.maximum(np.arange(100) // 10, 7))
        assert np.isfinite(model.held_out_predictions_).sum() == 10


@pytest.mark.parametrize("steering, trainer", [("order", "lm"), ("groups", "auto")])
def test_a_class_of_one_group_or_of_the_latest_rows_is_learned(steering, trainer):
    x = np.random.default_rng(0).normal(size=(120, 2))
    y = np.where(np.arange(120) >= 105, "new", np.where(x[:, 0] > 0, "up", "down"))
    x[105:, 1] += 8
    model = ravine.Classifier(trainer=trainer, max_epochs=15)
    model.fit(x, y, **{steering: np.arange(120) // 15})
    assert set(model.predict(x[105:])) == {"new"} and model.validation_error_ > 0.1
    assert said(model, "'new' are in one group") == (steering == "groups")


def test_a_category_met_only_in_rows_with_no_target_is_unseen():
    x, y = mixed_table(60)
    x.loc[0, "wood"], y[0] = "yew", np.nan
    model = ravine.Regressor(trainer="delta", max_epochs=1).fit(x[["wood"]], y)
    assert model.outside_training(x).tolist() == [True] + [False] * 59


@pytest.mark.parametrize("seed", range(3))
def test_even_noise_gets_even_intervals(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(1200, 8))
    y = X[:, 0] + random.normal(size=1200)
    model = ravine.Regressor(trainer="bayes", hidden_layer_sizes=(), n_members=5)
    lower, upper = model.fit(X[:200], y[:200]).predict_interval(X[200:])
    narrow, wide = np.quantile(upper - lower, [0.05, 0.95])
    assert wide < 1.5 * narrow
