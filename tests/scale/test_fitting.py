"""The estimators on Dask DataFrames that are larger than the sample."""

import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from samples import mixed_table, rms, said

import ravine
from ravine.data.parts import OnDisk
from ravine.data.roles import Roles
from ravine.data.source import Part, Source
from ravine.fitting import runner
from ravine.fitting.preparation import prepare
from ravine.fitting.settings import Settings
from ravine.halt import Halt

X, Y = mixed_table(4000)
NEW_X, NEW_Y = mixed_table(2000, seed=1)
QUICK = {"hidden_layer_sizes": 6, "trainer": "lm", "max_epochs": 8}


def parted(*tables, count=4):
    made = [dd.from_pandas(each.reset_index(drop=True), count) for each in tables]
    return made if len(made) > 1 else made[0]


def test_auto_gives_an_ordinary_model_with_an_honest_error():
    order = np.argsort(Y.to_numpy())
    model = ravine.Regressor().fit(*parted(X.iloc[order], Y.iloc[order]))
    model.save("m.ravine")
    model, error = ravine.load("m.ravine"), rms(model.predict(NEW_X), NEW_Y)
    assert error < 1.1  # the noise is 1
    assert model.validation_error_ == pytest.approx(error, rel=0.12)
    summary = model.model_.summary
    assert summary.rows == 4000 and 330 < summary.validation.rows < 470
    assert summary.guess.error == pytest.approx(Y.std(), rel=0.12)
    lower, upper = model.predict_interval(NEW_X, 0.8)
    assert 0.65 < ((lower <= NEW_Y) & (upper >= NEW_Y)).mean() < 0.95
    assert model.outside_training(NEW_X).mean() < 0.05
    assert model.outside_training(NEW_X.assign(heat=400)).all()
    assert model.importance_.index[-1] == "idle"


def test_columns_of_one_parquet_table_keep_the_same_partitions():
    wide = pd.DataFrame(np.random.default_rng(0).random((3000, 12))).add_prefix("x")
    wide["y"] = 2 * wide.x0 + wide.x1
    parted(wide, count=3).to_parquet("wide")
    table = dd.read_parquet("wide")  # Dask joins the partitions of a few of its columns
    for inputs in (table.drop(columns="y"), table[["x0", "x1"]]):
        model = ravine.Regressor(**QUICK).fit(inputs, table.y)
        assert rms(model.predict(inputs).compute(), wide.y) < 0.02


def test_auto_finishes_with_full_batch_trainers_on_a_cluster(client):
    model = ravine.Regressor(8, learning_rate=0.02, max_epochs=5).fit(*parted(X, Y))
    assert {member.recipe.trainer.name for member in model.model_.members} <= {"lm", "lbfgs"}
    assert model.validation_error_ == pytest.approx(rms(model.predict(NEW_X), NEW_Y), rel=0.15)


def test_a_radial_network_from_the_sample_goes_on_to_all_the_rows(anywhere):
    model = ravine.Regressor(trainer="rbf").fit(*parted(X, Y))
    error, sample = (
        rms(model.predict(NEW_X), NEW_Y),
        ravine.Regressor(trainer="rbf").fit(X[:400], Y[:400]),
    )
    assert error < 0.97 * rms(sample.predict(NEW_X), NEW_Y)
    assert model.validation_error_ == pytest.approx(error, rel=0.12)
    assert model.model_.members[0].basis.rows > 3500


def test_how_the_rows_are_cut_and_where_they_lie_changes_little(request):
    options = QUICK | {"trainer": "rprop"}
    on_disk = ravine.Regressor(**options).fit(*parted(X, Y, count=7))
    request.getfixturevalue("client")
    far = ravine.Regressor(**options).fit(parted(X, count=3), Y)
    assert far.predict(NEW_X) == pytest.approx(on_disk.predict(NEW_X), rel=1e-5)
    assert far.validation_error_ == pytest.approx(on_disk.validation_error_, rel=1e-5)


def test_a_table_within_the_sample_is_fitted_as_in_memory(anywhere):
    near = ravine.Regressor(**QUICK, n_members=2).fit(X[:300], Y[:300])
    far = ravine.Regressor(**QUICK, n_members=2).fit(*parted(X[:300], Y[:300]))
    assert np.array_equal(far.predict(NEW_X), near.predict(NEW_X))


def test_held_out_rows_are_kept_from_the_pilot_and_from_the_finish():
    frame = X.assign(load=Y)
    source = Source.scan(
        OnDisk((Part(frame[at : at + 1000]) for at in range(0, 4000, 1000)), Halt())
    )
    data = prepare(source, Roles(("load",)), Settings())
    trained, held = (
        {number for rows in side.each(lambda _, rows: rows, Halt()) for number in rows.index}
        for side in (data.partitions.training, data.partitions.held)
    )
    assert trained.isdisjoint(held) and len(trained | held) == 4000
    assert (
        trained
        >= set(data.sample().examples.index)
        == set(data.examples.index[: -data.examples.given])
    )
    assert held >= set(data.examples.index[-data.examples.given :])
    assert ravine.Regressor(()).fit(*parted(X, Y)).model_.summary.validation.rows == len(held)


def test_classes_in_sorted_files_and_one_that_is_very_rare():
    labels = pd.Series(np.where(X.heat > 300, "hot", "cold"), name="state")
    x = X.copy()
    x.loc[:2, "heat"], labels[:3] = 400, "molten"
    order = np.argsort(labels.to_numpy(), kind="stable")
    model = ravine.Classifier(**QUICK).fit(*parted(x.iloc[order], labels.iloc[order]))
    assert list(model.classes_) == ["cold", "hot", "molten"]
    assert list(model.predict(x[:3])) == ["molten"] * 3 and model.validation_error_ < 0.02
    sizes = model.model_.summary.validation.confusion.sum(axis=1)
    assert min(sizes[:2]) > 150 and sizes[2] == 0


def test_what_only_a_few_rows_of_one_partition_show_is_learned():
    x, y = X.assign(alarm=0.0, site="north"), Y.copy()
    x.loc[3990:3992, "wood"], x.loc[3993:3995, "alarm"], x.loc[3996:, "site"] = "yew", 1, "south"
    x.loc[3987:3989, "heat"] = np.nan
    y[3987:] += 30
    model = ravine.Regressor(**QUICK | {"max_epochs": 30}).fit(*parted(x, y))
    assert "yew" in model.model_.columns[3].levels
    assert (model.predict(x[3987:]) - Y[3987:] > 15).mean() > 0.8
    assert not model.model_.domain.gappy[0] and model.model_.domain.gappy[1]


def test_many_levels_are_learned_from_all_their_rows():
    random = np.random.default_rng(0)
    codes, effects = np.sort(random.integers(300, size=6000)), random.normal(size=300)
    x = pd.DataFrame({"shop": [f"s{code}" for code in codes], "x": random.normal(size=6000)})
    y = pd.Series(effects[codes] + x.x + 0.3 * random.normal(size=6000))
    model = ravine.Regressor(**QUICK).fit(*parted(x, y))
    assert 0.27 < model.model_.summary.known.error < 0.36  # the stated one is for a new shop


@pytest.mark.parametrize("how", ["copies", "groups"])
def test_rows_that_belong_together_are_held_out_together(how):
    random = np.random.default_rng(0)
    x, y = pd.DataFrame(random.normal(size=(150, 8))), pd.Series(random.normal(size=150))
    x, y = pd.concat([x] * 10), pd.concat([y] * 10)
    groups = x.index.to_numpy() if how == "groups" else None
    x += 1e-3 * random.normal(size=x.shape) * (how == "groups")
    model = ravine.Regressor(30, trainer="lm", goal=0.1).fit(*parted(x, y), groups=groups)
    assert model.training_error_ < 0.15 and model.validation_error_ > 0.7


@pytest.mark.parametrize("how", ["groups", "order"])
def test_a_class_is_never_held_out_whole(how):
    labels, x = pd.Series(np.where(X.heat > 300, "hot", "cold")), X.copy()
    x.loc[3900:, "heat"], labels[3900:] = 400, "molten"
    steering = {how: np.arange(4000) // 100}
    for seed in range(4):  # half of the groups are held out, so some seed picks the last
        model = ravine.Classifier((), trainer="lm", max_epochs=8, validation_fraction=0.5)
        model.set_params(random_state=seed).fit(*parted(x, labels), **steering)
        assert model.model_.summary.training.confusion[2, 2] == 100


def test_only_later_rows_are_held_out():
    y = Y + 20 * (np.arange(4000) >= 3500)
    model = ravine.Regressor(**QUICK, validation_fraction=0.1)
    assert model.fit(*parted(X, y), order=np.arange(4000)).validation_error_ > 12


def test_weights_gaps_in_the_target_and_wild_cells():
    x, y, weights = X.copy(), Y.copy(), np.ones(4000)
    y[:1000], weights[1000:1500], x.loc[2345, "heat"], y[3456] = np.nan, 0, 1e12, 1e15
    y[1000:1500] = 0
    model = ravine.Regressor(**QUICK).fit(*parted(x, y), sample_weight=weights)
    assert said(model, "Left out 1,500 rows") and said(model, "'heat' holds 1e+12 in row")
    assert rms(model.predict(NEW_X), NEW_Y) < 1.3


def test_own_validation_rows_none_at_all_and_several_members():
    model = ravine.Regressor(**QUICK, n_members=2).fit(*parted(X, Y), validation=(NEW_X, NEW_Y))
    assert model.validation_error_ == pytest.approx(rms(model.predict(NEW_X), NEW_Y))
    assert len(model.networks_) == 2
    model = ravine.Regressor(**QUICK, validation_fraction=0).fit(*parted(X, Y))
    assert np.isnan(model.validation_error_)
    assert model.training_error_ == pytest.approx(rms(model.predict(X), Y))


def test_probabilities_and_class_weights_go_by_all_the_rows_and_not_the_sample():
    labels = pd.Series(np.random.default_rng(5).random(4000) < 0.01)
    model = ravine.Classifier((), trainer="lm").fit(*parted(X, labels))
    # The sample has 5%. The held-out rows, which choose the epoch, happen to have 1.6%.
    assert 0.008 < model.predict_proba(X)[:, 1].mean() < 0.02
    model = ravine.Classifier((), trainer="lm", class_weight="balanced", validation_fraction=0)
    assert 0.35 < model.fit(*parted(X, labels)).predict_proba(X)[:, 1].mean() < 0.55


def test_predictions_stay_in_partitions(anywhere):
    x = X[["size", "heat"]].to_numpy()
    model = ravine.Regressor(**QUICK).fit(da.from_array(x, 1500), da.from_array(Y.to_numpy(), 900))
    lazy = model.predict(da.from_array(x, 1500))
    assert lazy.chunks == ((1500, 1500, 1000),) and lazy.compute() == pytest.approx(
        model.predict(x)
    )
    model = ravine.Regressor(**QUICK).fit(X, Y)
    upper = model.predict_interval(parted(X), coverage=0.5)[1]
    assert upper.compute() == pytest.approx(model.predict_interval(X, 0.5)[1])
    model = ravine.Classifier(**QUICK).fit(X.drop(columns="wood"), X.wood)
    assert list(model.predict(parted(X)).compute()) == list(model.predict(X))


def test_partitions_that_do_not_match_are_refused():
    with pytest.raises(ravine.InputError, match="same rows in each partition"):
        ravine.Regressor().fit(parted(X), parted(Y, count=3))


def test_committees_and_comparisons_go_to_the_workers_and_change_nothing(client, monkeypatch):
    model, x, y = ravine.Regressor(**QUICK, n_members=3), X[:200], Y[:200]
    near = model.fit(x, y).predict(NEW_X), ravine.evaluate(model, x, y, splits=2).errors
    with joblib.parallel_config("dask"), monkeypatch.context() as patch:
        patch.setattr(runner, "run_all", None)  # so no network can be trained in this process
        assert np.array_equal(model.fit(x, y).predict(NEW_X), near[0])
        assert ravine.evaluate(model, x, y, splits=2).errors.equals(near[1])
        slow = ravine.Regressor(trainer="adam", max_epochs=10**7, patience=10**7, time_limit=0.3)
        assert slow.fit(x, y).stop_ == "time_limit"


def test_under_a_time_limit_a_share_of_the_held_out_rows_gives_the_error(monkeypatch):
    monkeypatch.setattr("ravine.fitting.scoring._MULTIPLICATIONS", 1)
    monkeypatch.setattr("ravine.fitting.scoring._FEWEST_HELD_ROWS", 200)
    model = ravine.Regressor(**QUICK, time_limit=1000).fit(*parted(X, Y))
    assert 150 < model.model_.summary.validation.rows < 250  # of about 400
    assert model.validation_error_ == pytest.approx(rms(model.predict(NEW_X), NEW_Y), rel=0.25)
