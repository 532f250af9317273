"""What the default committee's candidates, race and file are there for."""

import numpy as np
import pytest
from samples import rms

import ravine
from ravine.fitting.weighing import least_log_loss


def long_tailed(rows, seed):
    x = (random := np.random.default_rng(seed)).normal(size=(rows, 3))
    x[:, 2] = np.exp(2 * x[:, 2])
    return x, random.normal(size=rows)


def test_a_far_value_in_a_long_tail_does_not_carry_the_prediction_away():
    x, noise = long_tailed(300, 0)
    model = ravine.Regressor(max_epochs=15).fit(x, x[:, 0] + 0.1 * np.log(x[:, 2]) + noise)
    assert model.model_.summary.candidates[0].share == 0
    assert abs(model.predict([[0, 0, 50 * x[:, 2].max()]])[0]) < 4


def test_a_straight_line_in_a_long_tail_is_still_found():
    (x, noise), (new, _) = long_tailed(300, 0), long_tailed(300, 1)
    model = ravine.Regressor(max_epochs=15).fit(x, x[:, 0] + x[:, 2] + 0.01 * noise)
    assert rms(model.predict(new), new[:, 0] + new[:, 2]) < 0.01


def test_wide_networks_take_two_bytes_a_weight_and_come_back_the_same(tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 20))
    model = ravine.Regressor(learning_rate=0.005, max_epochs=5).fit(x, x[:, 0])
    model.save(path := tmp_path / "m.ravine")
    weights = sum(member.weight_count for member in model.model_.members)
    assert 2 * weights < path.stat().st_size < 3 * weights
    loaded = ravine.load(path)
    assert loaded.model_.members[0].network.weights.dtype == np.float64
    assert np.array_equal(loaded.predict(x), model.predict(x))


def test_stopping_early_on_pure_noise_does_not_flatter():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(260, 8)), random.normal(size=260)
    assert ravine.Regressor().fit(x, y).validation_error_ > 0.98 * y.std()


def test_evenness_pulls_the_shares_together_and_leaves_their_sum_free():
    random = np.random.default_rng(0)
    logits = random.normal(size=(2, 2000, 1))
    codes = (logits[0, :, 0] + 0.2 * logits[1, :, 0] > random.logistic(size=2000)).astype(int)
    free, even = (least_log_loss(logits, codes, np.ones(2000), each) for each in (0, 1e6))
    assert free == pytest.approx([1, 0.2], abs=0.15)
    assert even == pytest.approx([0.55, 0.55], abs=0.08)
