import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from ravine import InputError, Kohonen
from ravine.data.source import Source
from ravine.halt import Halt
from ravine.maps.kohonen import force_win
from ravine.maps.preparation import encode_rows
from ravine.tables import as_frame

GOLDEN = json.loads((Path(__file__).parents[1] / "golden" / "kohonen.json").read_text())
CASES, INPUTS = {case["name"]: case for case in GOLDEN["cases"]}, np.array(GOLDEN["inputs"])
BLOBS = make_blobs(300, 3, centers=6, cluster_std=1.5, random_state=1)[0]


def from_golden(case, **options):
    weights = case["raw_weights"]
    return Kohonen(len(weights), metric="cosine", init=weights, **options).fit(INPUTS)


@pytest.mark.parametrize("name", ["pass_subtractive", "pass_additive"])
def test_a_single_pass_matches_the_book(name):
    case = CASES[name]
    start, before = from_golden(case, max_epochs=0), case["before"]
    assert start.labels_.tolist() == before["winners"]
    assert start.hits_.tolist() == before["win_counts"]
    assert start.worst_error_ == pytest.approx(before["error"], abs=1e-12)
    activations = 1 - start.transform(INPUTS) ** 2 / 4
    np.testing.assert_allclose(activations, before["activations"], atol=1e-12)

    after = from_golden(case, max_epochs=1, update=case["method"], learning_rate=case["rate"])
    expected = case["weights_after"] / np.linalg.norm(case["weights_after"], axis=1, keepdims=True)
    np.testing.assert_allclose(after.codebook_, expected, rtol=0, atol=1e-12)


def test_the_forced_win_matches_the_book():
    case = CASES["forced_win"]
    model = from_golden(case, max_epochs=0).model_
    rows, _ = encode_rows(Source.of(as_frame(INPUTS)), model.columns, model.space)
    np.testing.assert_allclose(rows.take(np.arange(rows.size)), GOLDEN["normalised_inputs"])
    win = force_win(model.codebook, rows.add_up(model.codebook, None), rows, Halt())
    np.testing.assert_allclose(win.codebook, case["weights_after"], rtol=0, atol=1e-12)
    assert rows.add_up(win.codebook, None).hits.tolist() == case["after"]["win_counts"]
    assert rows.add_up(win.codebook, None).worst == pytest.approx(case["after"]["error"], abs=1e-12)


@pytest.mark.parametrize("name", ["run_subtractive", "run_additive"])
def test_a_whole_run_leaves_no_unit_idle_and_keeps_length_one(name):
    layer = from_golden(CASES[name], update=CASES[name]["method"])
    assert layer.hits_.min() > 0
    book = Kohonen(4, metric="cosine", init=CASES[name]["weights_after"], max_epochs=0).fit(INPUTS)
    assert layer.rms_error_ < book.rms_error_
    np.testing.assert_allclose(np.linalg.norm(layer.codebook_, axis=1), 1)


@pytest.mark.parametrize("update", ["subtractive", "additive"])
def test_it_reaches_the_error_of_k_means_and_reports_that_of_its_own_weights(update):
    layer = Kohonen(6, update=update).fit(BLOBS)
    best = KMeans(6, n_init=10, random_state=0).fit(BLOBS / BLOBS.std(axis=0)).inertia_
    assert layer.rms_error_ == pytest.approx(np.sqrt(best / len(BLOBS)), rel=0.005)
    apart = layer.distance(BLOBS)
    assert layer.rms_error_ == pytest.approx(np.sqrt(np.mean(apart**2)), rel=1e-12)
    assert layer.worst_error_ == pytest.approx(apart.max(), rel=1e-12)
    assert layer.rms_error_ == layer.history_["rms_error"].min()


def test_restarts_keep_the_best_run():
    rows = np.random.default_rng(0).random((200, 2))
    errors = [Kohonen(12, n_restarts=n).fit(rows).rms_error_ for n in (0, 2, 8)]
    assert errors[0] >= errors[1] >= errors[2] < errors[0]


def test_the_goal_ends_training():
    free = Kohonen(6).fit(BLOBS)
    layer = Kohonen(6, goal=1.05 * free.rms_error_).fit(BLOBS)
    assert layer.stop_ == "goal" and layer.rms_error_ <= layer.goal and layer.n_iter_ < free.n_iter_
    assert Kohonen(6, goal=0).fit(BLOBS).stop_ == "stalled"


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("init", [None, np.full((7, 2), 5.0)])
def test_it_ends_with_fewer_distinct_rows_than_units(metric, init):
    layer = Kohonen(7, metric=metric, init=init).fit([[1, 0], [0, 1], [1, 3]] * 5)
    assert sorted(layer.hits_) == [0, 0, 0, 0, 5, 5, 5] and layer.worst_error_ < 1e-9
    assert "4 units won no row, as the table has too few different rows." in layer.notices_


def test_cosine_distance_takes_a_row_and_its_double_for_one_and_keeps_a_constant_column():
    rows = np.array([[1, 2], [1, 9], [1, -4], [1, 0.5]])
    layer = Kohonen(4, metric="cosine").fit(rows)
    assert sorted(layer.predict(rows)) == [0, 1, 2, 3]
    assert layer.predict(2 * rows).tolist() == layer.labels_.tolist()
    assert layer.predict([[0, 0]]).tolist() == [-1]


def test_a_forced_win_by_a_row_with_a_gap_leaves_no_gap_in_the_unit():
    rows = [[0, 0], [0, 1], [1, 0], [np.nan, 9]]
    layer = Kohonen(2, init=[[0, 0], [-50, -50]]).fit(rows)
    assert np.isfinite(layer.codebook_).all() and layer.labels_.tolist() == [0, 0, 0, 1]


def test_units_can_be_joined_into_segments():
    rows, truth = make_blobs(300, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)
    layer = Kohonen(12, n_segments="auto").fit(rows)
    assert layer.n_segments_ == 3 == len(set(zip(layer.segment(rows), truth, strict=True)))


@pytest.mark.parametrize(
    "options",
    [{"n_units": 0}, {"n_units": 2.5}, {"update": "x"}, {"learning_rate": 2}, {"n_restarts": -1}],
)
def test_a_bad_setting_is_refused(options):
    with pytest.raises(InputError):
        Kohonen(**options).fit(BLOBS)
