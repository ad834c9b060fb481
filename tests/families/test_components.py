import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, linear, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.families.components.problem import solver_of

NAME = "principal components"
THREE = KFold(3, shuffle=True, random_state=0)
SCALERS = st.sampled_from([[], [StandardScaler()], [StandardScaler(with_mean=False)]])
FINALS = st.sampled_from([LinearRegression, Ridge])


@given(st.data(), tables((24, 60), (3, 5)) | tables((16, 20), (12, 40)), SCALERS, FINALS)
def test_equals_refitting(data, table, scaler, final):
    whiten, intercept, loo = (data.draw(st.booleans()) for _ in range(3))
    model = make_pipeline(*scaler, PCA(whiten=whiten), final(fit_intercept=intercept))
    grid = {"pca__n_components": [3, 1, data.draw(st.sampled_from([2, 0.8, None]))]}
    drawn = data.draw(keywords(len(table[1]), loo=loo and len(table[1]) < 25))
    assert_shortcut_changes_nothing(model, *table, grid, shortcut=NAME, **drawn)


@pytest.mark.parametrize("shape", [(120, 6), (24, 50)])
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_ordinary_data_needs_no_refit(shape, whiten, weighted):
    X, y = linear(*shape)
    model = make_pipeline(StandardScaler(), PCA(whiten=whiten), Ridge())
    grid = {"pca__n_components": [6, 1, 0.7], "ridge__alpha": [0, 30.0]}
    weights = np.linspace(0.2, 3, len(y)) if weighted else None
    curve = assert_equals_plain_loop(
        model, X + 5, y, grid, THREE, shortcut=NAME, sample_weight=weights
    )
    assert curve.plan.fits == 0


@pytest.mark.parametrize("leading", [[], [SimpleImputer()]])
def test_explained_variance_is_that_of_all_rows(leading):
    X, y = linear(60, 5)
    model = make_pipeline(*leading, StandardScaler(), PCA(), LinearRegression())
    curve = fw.curve(model, X, y, {"pca__n_components": [4, 1, 5]})
    shares = PCA().fit(StandardScaler().fit_transform(X)).explained_variance_ratio_.cumsum()
    np.testing.assert_allclose(curve.to_frame()["explained variance"], shares[[3, 0, 4]])


@pytest.mark.parametrize("shape", [(100, 10), (99, 10), (500, 60), (501, 60), (30, 501)])
def test_the_solver_is_the_one_that_pca_picks(shape):
    X, asked = linear(*shape)[0], [2, int(0.8 * min(shape)), 0.5, None]
    picked = [PCA(each).fit(X)._fit_svd_solver for each in asked]
    assert solver_of("auto", shape, np.array([*asked[:-1], np.inf])).tolist() == picked


def test_a_randomised_solver_is_refitted():
    X, y = linear(45, 520)
    model, counts = make_pipeline(PCA(random_state=0), Ridge()), "pca__n_components"
    curve = assert_equals_plain_loop(model, X, y, {counts: [2]}, THREE, shortcut="least squares")
    assert curve.plan.fits == 4
    curve = assert_equals_plain_loop(model, X, y, {counts: [2, 27]}, THREE, shortcut=NAME)
    assert curve.plan.fits == 5  # on all rows, 27 components are few enough too


def test_ties_at_the_cut_are_refitted():
    levels = np.tile(np.eye(4), (12, 1))
    y = levels @ [1.0, 2, 4, 8] + linear(48)[1]
    model, grid = make_pipeline(PCA(), LinearRegression()), {"pca__n_components": [1, 3]}
    curve = assert_equals_plain_loop(model, levels, y, grid, KFold(3), shortcut=NAME)
    assert curve.plan.fits == 4


@pytest.mark.parametrize(("solver", "refits"), [("auto", 4), ("full", 0)])
def test_digits_that_the_solver_loses_are_refitted(solver, refits):
    X, y = linear(150, 4)
    model = make_pipeline(PCA(2, svd_solver=solver), LinearRegression())
    curve = assert_equals_plain_loop(model, X * [1, 2, 3, 4] + 3e5, y, {}, THREE, shortcut=NAME)
    assert curve.plan.fits == refits


@pytest.mark.parametrize("weights", [None, np.linspace(1, 2, 80)])
def test_directions_below_the_cutoff_are_dropped(weights):
    X, y = linear(80, 3)
    model, grid = make_pipeline(PCA(), LinearRegression(tol=0.05)), {"pca__n_components": [2, 3]}
    curve = assert_equals_plain_loop(
        model, X * [1, 0.5, 0.01], y, grid, THREE, shortcut=NAME, sample_weight=weights
    )
    assert curve.scores[1] == pytest.approx(curve.scores[0], rel=0.01)


def test_too_many_components_fail_as_they_do_in_pca():
    X, y = linear(40, 3)
    model = make_pipeline(PCA(), LinearRegression())
    curve = fw.curve(model, X, y, {"pca__n_components": [2, 4]})
    assert np.isnan(curve.scores).tolist() == [False, True]
    assert any("n_components=4" in note for note in curve.notes)
