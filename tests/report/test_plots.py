"""The plots show the right numbers."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from samples import mixed_table
from sklearn import metrics

import ravine
from ravine import plot
from ravine.model.measures import Ranking


@pytest.fixture
def ax():
    return Figure().add_subplot()


def points(ax):
    found = np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() in ("o", "x")])
    return found[np.argsort(found[:, 1])]


def fixed_map(codebook, grid, X, **options):
    options = {"n_segments": None} | options
    return ravine.SelfOrganizingMap(grid, init=codebook, max_epochs=0, **options).fit(X)


def test_the_fits_own_table_gives_held_out_predictions(regressor, ax):
    model, X, y = regressor
    assert plot.predictions(model, X[X.columns[::-1]], y, ax=ax) is ax
    assert_allclose(points(ax), np.c_[model.held_out_predictions_, y][np.argsort(y)])


def test_another_table_is_predicted_afresh_with_its_wild_cells(regressor, ax):
    model, (X, y) = regressor[0], mixed_table(100, seed=1)
    X.loc[3, "heat"] = 1e9
    plot.predictions(model, X, y, ax=ax)
    assert_allclose(points(ax), np.c_[model.predict(X), y][np.argsort(y)])
    lower, upper = model.predict_interval(X)
    [outside] = [line for line in ax.lines if line.get_marker() == "x"]
    assert_allclose(outside.get_ydata(), y[(y < lower) | (y > upper)])


def test_residuals_are_the_truth_less_the_prediction(regressor, ax):
    model, X, y = regressor
    plot.residuals(model, X, y, ax=ax)
    assert_allclose(points(ax)[:, 1], np.sort(y - model.held_out_predictions_[:, 0]))


def test_no_row_is_left_out_of_a_crowded_plot(regressor, ax):
    plot.predictions(regressor[0], *mixed_table(5000, seed=1), ax=ax)
    assert ax.collections[-1].get_array().sum() == 5000


def test_the_confusion_matrix_has_the_truth_in_rows(classifier, ax):
    model, X, y = classifier
    counts = metrics.confusion_matrix(y, model.classes_[model.held_out_predictions_.argmax(axis=1)])
    plot.confusion(model, X, y, ax=ax)
    written = {text.get_position()[::-1]: int(text.get_text()) for text in ax.texts}
    assert written == dict(np.ndenumerate(counts)) and counts[0, 1] != counts[1, 0]


def test_roc_agrees_with_scikit_learn_where_scores_tie():
    random = np.random.default_rng(0)
    members = random.random(300) < 0.3
    scores = np.round(members + random.normal(size=300))
    expected = metrics.roc_curve(members, scores, drop_intermediate=False)[:2]
    assert_allclose(Ranking.of(members, scores, np.ones(len(scores))).rates, expected)


def test_roc_states_its_area(classifier, ax):
    model, X, y = classifier
    area = metrics.roc_auc_score(y, model.held_out_predictions_[:, 1])
    assert plot.roc(model, X, y, ax=ax).lines[0].get_label() == f"light: area {area:.3f}"


def test_calibration_agrees_with_scikit_learn(classifier, ax):
    from sklearn.calibration import calibration_curve

    model, X, y = classifier
    came, said = calibration_curve(y == "light", model.held_out_predictions_[:, 1], n_bins=10)
    assert_allclose(plot.calibration(model, X, y, ax=ax).lines[1].get_data(), [said, came])


def test_importance_response_and_history_are_the_estimators(regressor):
    model, X, _ = regressor
    bars, curve, past = Figure().subplots(3)
    widths = [bar.get_width() for bar in plot.importance(model, ax=bars).patches]
    assert widths == model.importance_.tolist()
    drawn = plot.response(model, X, "heat", ax=curve).lines[0].get_ydata()
    assert_allclose(drawn, model.response_curve(X, "heat")["load"])
    drawn = plot.history(model, ax=past).lines[1].get_ydata()
    assert_allclose(drawn, model.history_["validation_error"])


def test_a_wide_network_is_cut_down(ax):
    plot.network(ravine.Network((300, 128, 26)), ax=ax)
    assert [len(lines.get_segments()) for lines in ax.collections] == [100, 100]
    assert {"+290", "+118", "+16"} <= {text.get_text() for text in ax.texts}


def test_winner_hits_and_plane_point_at_the_same_cell():
    som = fixed_map(np.arange(10.0)[:, None], (2, 5), pd.DataFrame({"x": [4.0, 4.1, 3.9, 9.0]}))
    hits, plane = Figure().subplots(2)
    cells = plot.hits(som, ax=hits).collections[0]
    assert cells.get_array().argmax() == som.predict([[4.0]])[0] == 4
    assert_allclose(cells.get_paths()[4].vertices[:6].mean(axis=0), [4, 0], atol=1e-12)
    assert hits.yaxis_inverted()  # so the first row is on top
    assert_allclose(plot.plane(som, "x", ax=plane).collections[0].get_array(), range(10), atol=1e-5)


@pytest.mark.parametrize(("topology", "corners"), [("hexagonal", 6), ("rectangular", 4)])
def test_borders_are_the_sides_that_two_segments_share(topology, corners, ax):
    X = np.random.default_rng(0).normal(size=(200, 2))
    som = ravine.SelfOrganizingMap((4, 5), topology, n_segments=3, max_epochs=5).fit(X)
    cells, _, borders = plot.u_matrix(som, ax=ax).collections
    assert_allclose(cells.get_array(), som.u_matrix_.ravel())
    assert ax.get_aspect() == 1
    outlines = [path.vertices[:-1] for path in cells.get_paths()]
    sides = np.linalg.norm(outlines[0] - np.roll(outlines[0], 1, axis=0), axis=1)
    assert len(sides) == corners and np.ptp(sides) < 1e-12

    def ends(points):
        return frozenset(map(tuple, np.round(points, 6) + 0.0))

    segments = som.segments_.ravel()
    shared = {
        ends(one) & ends(other)
        for one, this in zip(outlines, segments, strict=True)
        for other, that in zip(outlines, segments, strict=True)
        if this != that
    }
    assert {ends(line) for line in borders.get_segments()} == {s for s in shared if len(s) == 2}


def test_profiles_are_in_standard_deviations(ax):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)) * [1, 50], columns=["a", "b"])
    layer = ravine.Kohonen(3).fit(X)
    expected = (X.groupby(layer.segment(X)).mean() - X.mean()) / X.std(ddof=0)
    assert_allclose(plot.profiles(layer, ax=ax).images[0].get_array(), expected.T)


def test_without_axes_it_makes_its_own(regressor):
    from matplotlib import pyplot

    pyplot.switch_backend("Agg")
    ax = plot.residual_histogram(*regressor)
    assert ax is pyplot.gca() and ax.patches[0].get_data().values.sum() == 200
    pyplot.close()


def test_the_wrong_model_is_refused(regressor, classifier, ax):
    for draw, given, words in [
        (plot.roc, regressor, "for classes"),
        (plot.residuals, classifier, "for regression"),
        (plot.predictions, regressor[:1], "give X and y"),
        (plot.u_matrix, regressor[:1], "SelfOrganizingMap"),
        (plot.history, [ravine.Regressor()], "fitted"),
    ]:
        with pytest.raises(ravine.InputError, match=words):
            draw(*given, ax=ax)


@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_a_large_map_is_drawn_as_pixels_with_each_unit_in_its_place(topology, ax):
    X = np.random.default_rng(0).normal(size=(300, 2))
    som = ravine.SelfOrganizingMap((45, 60), topology, n_segments=None, max_epochs=1).fit(X)
    cells = plot.hits(som, ax=ax).collections[0]
    middles = [path.vertices[:-1].mean(axis=0) for path in cells.get_paths()]
    assert cells.get_rasterized()
    assert_allclose(middles, som.model_.grid.positions, atol=1e-9)
    assert_allclose(
        cells.get_array().filled(0), np.bincount(som.transform(X).argmin(axis=1), minlength=2700)
    )
