import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import special_ortho_group
from sklearn.datasets import make_blobs

from ravine import InputError, SelfOrganizingMap

SQUARE = np.random.default_rng(0).random((600, 2))
BLOBS, TRUTH = make_blobs(1500, 4, centers=5, random_state=3)


def som(*given, **options):
    return SelfOrganizingMap(*given, **{"n_segments": None} | options)


def test_a_batch_epoch_is_the_weighted_mean_of_all_rows():
    start = som((3, 4), max_epochs=0, scale=False).fit(SQUARE)
    after = som((3, 4), max_epochs=1, scale=False, widths=(0.9, 0.9)).fit(SQUARE)
    places = start.grid_.positions
    pull = np.exp(-((places[:, None] - places[start.labels_]) ** 2).sum(axis=2) / (2 * 0.9**2))
    np.testing.assert_allclose(after.codebook_, pull @ SQUARE / pull.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("topology", "neighbourhood", "training"),
    [*product(["hexagonal", "rectangular"], ["gaussian", "bubble"], ["batch", "online"])],
)
def test_every_kind_of_map_unfolds_from_a_random_start(topology, neighbourhood, training):
    options = {"neighbourhood": neighbourhood, "training": training, "init": "random"}
    fitted = som((8, 8), topology, **options).fit(SQUARE)
    assert fitted.quantization_error_ < 0.25 and fitted.topographic_error_ < 0.1
    assert fitted.quantization_error(SQUARE) == pytest.approx(fitted.quantization_error_, rel=1e-6)
    assert fitted.topographic_error(SQUARE) == fitted.topographic_error_
    last = fitted.history_.iloc[-1]
    assert last["epoch"] == fitted.n_iter_ == 40
    assert last["quantization_error"] == fitted.quantization_error_
    assert last["topographic_error"] == fitted.topographic_error_


@pytest.mark.parametrize("training", ["batch", "online"])
def test_a_wrapped_row_of_units_closes_round_a_circle_of_directions(training):
    angles, lengths = 2 * np.pi * SQUARE[:, 0], 1 + 99 * SQUARE[:, 1:]
    rows = lengths * np.column_stack([np.cos(angles), np.sin(angles)])
    options = {"wrapped": True, "metric": "cosine", "init": "random", "training": training}
    fitted = som((1, 12), "rectangular", **options).fit(rows)
    assert fitted.topographic_error_ == 0 and fitted.u_matrix_.max() < 0.7
    np.testing.assert_allclose(np.linalg.norm(fitted.codebook_, axis=1), 1)


def test_searching_fewer_units_in_wide_epochs_costs_little(monkeypatch):
    rows = make_blobs(6000, 6, centers=12, cluster_std=3, random_state=0)[0]
    quick = som((20, 20), max_epochs=10).fit(rows)
    monkeypatch.setattr("ravine.maps.som._LARGE", np.inf)
    full = som((20, 20), max_epochs=10).fit(rows)
    assert quick.quantization_error_ != full.quantization_error_
    assert quick.quantization_error_ < 1.02 * full.quantization_error_
    assert quick.labels_.tolist() == quick.predict(rows).tolist()


def test_the_grid_follows_the_size_and_the_shape_of_the_data():
    assert som().fit(SQUARE[:400]).grid_.units in range(90, 101)
    long = som().fit(SQUARE @ [[1, 1], [0, 0.1]]).grid_
    assert long.columns == pytest.approx(2 * long.rows, abs=1)
    assert som(wrapped=True).fit(SQUARE).grid_.rows % 2 == 0


@pytest.mark.parametrize("options", [{}, {"scale": False}, {"training": "online"}])
def test_a_large_offset_changes_nothing(options):
    plain, shifted = (som((5, 5), **options).fit(SQUARE + by) for by in ([0, 0], [1e9, 0]))
    assert shifted.quantization_error_ == pytest.approx(plain.quantization_error_, rel=1e-3)
    np.testing.assert_allclose(shifted.codebook_ - [1e9, 0], plain.codebook_, atol=0.01)


@pytest.mark.parametrize("factor", [1e-200, 1e90])
def test_the_size_of_a_columns_unit_changes_nothing(factor):
    plain, scaled = (som((5, 5)).fit(SQUARE * by) for by in ([1, 1], [factor, 1]))
    assert scaled.quantization_error_ == pytest.approx(plain.quantization_error_, rel=1e-3)


@pytest.mark.parametrize("training", ["batch", "online"])
def test_a_gap_is_left_out_of_the_distance(training):
    rows = [[0, 0], [0, 1], [9, 9], [9, 8], [np.nan, 9], [np.nan, np.nan]]
    fitted = SelfOrganizingMap((1, 2), training=training).fit(rows)
    low, _, high, *_ = labels = fitted.predict(rows).tolist()
    assert labels == fitted.labels_.tolist() == [low, low, high, high, high, -1] and low != high
    assert fitted.codebook_[high, 0] > 8.5  # a filled gap would have pulled it to 7.5
    assert fitted.segment(rows)[5] == -1 and fitted.outside_training(rows)[5]
    assert "No unit for 1 row of only empty cells: row 5." in fitted.notices_


@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_border_units_look_no_tighter_than_the_others(topology):
    fitted = som((3, 3), topology, init=np.eye(9), max_epochs=0, scale=False).fit(np.eye(9))
    np.testing.assert_allclose(fitted.u_matrix_, np.full((3, 3), np.sqrt(2)))


def test_winner_codebook_hits_and_position_point_at_one_cell():
    cells = np.arange(10.0)[:, None]
    rows = np.vstack([cells, [[4]] * 5])
    fitted = SelfOrganizingMap((2, 5), "rectangular", init=cells, max_epochs=0).fit(rows)
    assert fitted.predict([[4]]).tolist() == [4]
    np.testing.assert_allclose(fitted.codebook_, cells, atol=1e-12)
    assert fitted.hits_.tolist() == [[1, 1, 1, 1, 6], [1, 1, 1, 1, 1]]
    assert fitted.grid_.positions[4].tolist() == [4, 0]


@pytest.mark.parametrize("extra", [0, 600])
@pytest.mark.parametrize("shape", [(4, 6), (6, 4)])
def test_the_first_map_is_centred_and_spans_the_two_widest_directions(shape, extra):
    turn = special_ortho_group.rvs(3 + extra, random_state=0)[:3]
    rows = (1000 + np.array([*product([-0.1, 0.1], [-2, 2], [-9, 9])])) @ turn
    start = som(shape, "rectangular", max_epochs=0, scale=False).fit(rows).codebook_ @ turn.T
    np.testing.assert_allclose(start.mean(axis=0), 1000)
    np.testing.assert_allclose(start.std(axis=0), [0, 2, 9], atol=1e-6)
    assert len(np.unique(start[:, 2].round(5))) == 6


def test_a_category_weighs_as_much_as_a_number():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": SQUARE[:, 0], "kind": random.choice(list("abcdefg"), 600)})
    assert som((1, 1)).fit(table).rms_error_ ** 2 == pytest.approx(2, rel=1e-5)
    table["kind"] = random.random(600) < 0.2
    coded = som((1, 1)).fit(table.astype(float)).distance(table.astype(float))
    np.testing.assert_allclose(som((1, 1)).fit(table).distance(table), coded, rtol=1e-5)


def test_a_wild_cell_is_named_and_does_not_flatten_its_column():
    rows = SQUARE.copy()
    rows[7, 0] *= 1e6
    fitted, clean = som((6, 6)).fit(rows), som((6, 6)).fit(SQUARE)
    assert "row 7" in fitted.notices_[0] and fitted.outside_training(rows)[7]
    assert fitted.quantization_error(SQUARE) < 1.05 * clean.quantization_error_


@pytest.mark.parametrize("neighbourhood", ["gaussian", "bubble"])
@pytest.mark.parametrize("grid", [(1, 3), (9, 9)])
def test_a_few_much_repeated_rows_each_get_a_unit_that_predict_agrees_on(neighbourhood, grid):
    rows = np.repeat(SQUARE[:3], 50, axis=0)
    fitted = som(grid, neighbourhood=neighbourhood).fit(rows)
    assert fitted.predict(rows).tolist() == fitted.labels_.tolist()
    assert len(set(fitted.labels_)) == 3


def test_goal_and_time_limit_end_training():
    fitted = som((8, 8), goal=0.5).fit(SQUARE)
    assert fitted.stop_ == "goal" and fitted.rms_error_ <= 0.5 and fitted.n_iter_ < 40
    fitted = som((8, 8), max_epochs=10**9, time_limit=0.05).fit(SQUARE)
    assert fitted.stop_ == "time_limit"
    assert fitted.quantization_error(SQUARE) == pytest.approx(fitted.quantization_error_)


def test_memory_holds_no_rows_by_units_matrix():
    rows = np.random.default_rng(0).standard_normal((100_000, 20), np.float32)
    som().fit(rows[:50])
    tracemalloc.start()
    som((16, 16), max_epochs=1, n_jobs=1).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * rows.nbytes


@pytest.mark.parametrize("order", [np.arange(1500), np.argsort(TRUTH)], ids=["mixed", "sorted"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_partial_fit_learns_every_batch_and_forgets_none(order, metric):
    streamed = SelfOrganizingMap((8, 8), metric=metric)
    for batch in np.split(BLOBS[order], 10):
        streamed.partial_fit(batch)
    whole = som((8, 8), metric=metric).fit(BLOBS)

    def error(fitted):  # the two have different scales
        rows = BLOBS / np.linalg.norm(BLOBS, axis=1)[:, None] if metric == "cosine" else BLOBS
        return np.linalg.norm(rows - fitted.codebook_[fitted.predict(BLOBS)], axis=1).mean()

    assert error(streamed) < 1.2 * error(whole)
    assert streamed.hits_.sum() == 1500 and len(streamed.labels_) == 150
    assert streamed.outside_training(BLOBS).mean() < 0.01
    if metric == "euclidean":
        assert streamed.n_segments_ == 5
    trait = streamed.profiles_[0].traits[0]
    assert trait.overall == pytest.approx(BLOBS[:, int(trait.column[-1]) - 1].mean())


def test_partial_fit_takes_one_row_or_only_gaps():
    fitted = SelfOrganizingMap((4, 4)).fit(SQUARE)
    before = fitted.quantization_error(SQUARE)
    fitted.partial_fit(SQUARE[:1]).partial_fit([[np.nan, np.nan]])
    assert (fitted.hits_.sum(), fitted.model_.rows) == (601, 602)
    assert fitted.quantization_error(SQUARE) == pytest.approx(before, rel=0.01)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"grid": (0, 3)}, "impossible"),
        ({"grid": (2.5, 3)}, "two whole numbers"),
        ({"grid": 5}, "two whole numbers"),
        ({"topology": "hexagon"}, "Did you mean 'hexagonal'"),
        ({"metric": "manhattan"}, "no metric"),
        ({"learning_rate": 0.1}, "Batch training has no rate"),
        ({"widths": (1, 2)}, "no larger"),
        ({"n_segments": 0}, "number of segments"),
        ({"max_epochs": -1}, "number of epochs"),
        ({"init": np.zeros((4, 2))}, "Give the grid too"),
        ({"init": np.full((4, 2), np.nan), "grid": (2, 2)}, "has a gap"),
    ],
)
def test_a_bad_setting_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        SelfOrganizingMap(**options).fit(SQUARE)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"id": range(20), "same": [1] * 20, "empty": [None] * 20}, "no usable input column"),
        ({"x": [0.5, 1.5, np.inf]}, "holds inf in row 2"),
        ({"x": [0.5]}, "at least two rows"),
    ],
)
def test_a_table_that_cannot_be_mapped_is_refused(table, words):
    with pytest.raises(InputError, match=words):
        SelfOrganizingMap().fit(pd.DataFrame(table))
