"""Maps of tables in partitions, beside the same rows in memory."""

import dask.dataframe as dd
import numpy as np
import pytest
from samples import mixed_table

import ravine

X = mixed_table(5000)[0].sort_values("wood", ignore_index=True)
X.loc[4990:, "wood"] = "yew"
X.loc[[7, 2500]] = np.nan
PARTED = dd.from_pandas(X, 4)


def assert_alike(far, near):
    assert far.model_.codebook == pytest.approx(near.model_.codebook, abs=1e-6)
    assert np.array_equal(far.hits_, near.hits_) and np.array_equal(far.segments_, near.segments_)
    assert far.quantization_error_ == pytest.approx(near.quantization_error_)
    assert far.model_.stats.sums == pytest.approx(near.model_.stats.sums, abs=1e-3)
    assert (far.model_.rows, far.hits_.sum()) == (5000, 4998)
    assert far.model_.fence == pytest.approx(near.model_.fence, rel=1e-6)
    assert far.model_.far == (far.distance(X) > far.model_.fence).sum()


def test_the_batch_map_matches_memory(anywhere):
    near, far = (ravine.SelfOrganizingMap((5, 6), max_epochs=6).fit(x) for x in (X, PARTED))
    assert_alike(far, near)
    assert far.topographic_error_ == near.topographic_error_
    assert np.array_equal(far.predict(PARTED).compute(), near.labels_)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ravine.SelfOrganizingMap(scale=False, max_epochs=4),
        lambda: ravine.SelfOrganizingMap((4, 4), metric="cosine", max_epochs=4),
        lambda: ravine.Kohonen(5, max_epochs=8, n_restarts=1),
        lambda: ravine.Kohonen(3, metric="cosine", update="additive", max_epochs=3, n_restarts=0),
        lambda: ravine.Kohonen(3, max_epochs=4, init=X.dropna()[:3].assign(heat=[300, 9e3, 9e3])),
    ],
    ids=["unscaled", "cosine", "layer", "additive", "forced wins"],
)
def test_other_maps_match_memory(make):
    assert_alike(make().fit(PARTED), make().fit(X))


@pytest.mark.parametrize("label", [np.where(X.heat > 300, "yes", "no"), X.heat * 2 + 1e9])
def test_a_label_is_kept_out_and_measured_on_all_the_rows(label, anywhere):
    table = X.assign(hot=label)
    near, far = (
        ravine.SelfOrganizingMap((8, 8), max_epochs=4).fit(x, label="hot").model_
        for x in (table, dd.from_pandas(table, 3))
    )
    assert [column.name for column in far.columns] == list(X) and far.labels.by_unit > 0.5
    assert np.array_equal(far.labels.counts, near.labels.counts)
    assert far.facts()["label"] == pytest.approx(near.facts()["label"])


def test_an_empty_partition_changes_nothing_and_a_lost_row_is_named_with_its_partition():
    pieces = X[:1000], X[:0], X[1000:]
    parted = dd.from_map(pieces.__getitem__, range(3), meta=X)
    far, near = (ravine.Kohonen(3, max_epochs=2, n_restarts=0).fit(x) for x in (parted, X))
    assert_alike(far, near)
    assert "row 7 of partition 0, row 1500 of partition 2." in far.notices_[-1]


def test_online_learning_is_refused():
    with pytest.raises(ravine.InputError, match="needs its rows in memory"):
        ravine.SelfOrganizingMap(training="online").fit(PARTED)
