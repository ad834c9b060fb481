import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import FLAWS, keywords, linear, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing, refits
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.linalg.elastic_net.long_path import ColumnProblem
from foldwise.linalg.elastic_net.problem import GramProblem

THREE = KFold(3, shuffle=True, random_state=0)
TIGHT = {"tol": 1e-12, "max_iter": 200_000}
SCALERS = st.sampled_from([[], [StandardScaler()], [StandardScaler(with_mean=False)]])
# On these, the estimator's own descent converges, and so can serve as the answer.
MILD = ("none", "duplicate", "constant", "singleton", "ties")


def gram_of(X, y):
    table = np.column_stack([X, y])
    table -= table.mean(axis=0)
    return table.T @ table


@given(
    st.data(),
    tables(flaws=MILD)
    | tables((14, 20), (12, 40), flaws=MILD)
    | tables((14, 20), (257, 300), flaws=MILD),
    SCALERS,
    st.sampled_from([1.0, 1.0, 0.5, 0.0]),
)
def test_equals_refitting(data, table, scaler, ratio):
    final = ElasticNet(l1_ratio=ratio, fit_intercept=data.draw(st.booleans()), **TIGHT)
    grid, drawn = {"elasticnet__alpha": [0.5, 9.0, 0.2]}, data.draw(keywords(len(table[1])))
    model = make_pipeline(*scaler, final)
    assert_shortcut_changes_nothing(model, *table, grid, shortcut="lasso", rtol=1e-6, **drawn)


@given(tables((14, 90), (1, 80), flaws=tuple(FLAWS)), st.sampled_from([1.0, 0.9, 0.1]))
def test_solutions_meet_the_conditions_for_an_optimum(table, ratio):
    products = gram_of(*table)
    gram, cross = products[:-1, :-1], products[-1, :-1]
    alphas = len(table[1]) * np.geomspace(3, 1e-3, 12)
    l1, l2 = ratio * alphas[:, None], (1 - ratio) * alphas[:, None]
    slopes = GramProblem(products).solve(l1.ravel(), l2.ravel(), 1e-12).slopes
    net = cross - slopes @ gram - l2 * slopes
    excess = np.where(slopes == 0, np.abs(net) - l1, np.abs(net - l1 * np.sign(slopes)))
    assert (excess <= 1e-9 * np.sqrt(gram.diagonal() * products[-1, -1])).all()


def test_orthogonal_columns_are_soft_thresholded():
    sizes, cross = np.array([1.0, 4.0, 9.0]), np.array([3.0, -2.0, 0.5])
    products = np.diag([*sizes, 20.0])
    products[-1, :-1] = products[:-1, -1] = cross
    solved = GramProblem(products).solve(np.array([2.5, 1.0]), np.array([0.0, 2.0]), 1e-12)
    np.testing.assert_allclose(solved.slopes, [[0.5, 0, 0], [2 / 3, -1 / 6, 0]])


@pytest.mark.parametrize("shape", [(90, 8), (90, 70), (30, 400)])
@pytest.mark.parametrize("leading", [[], [SimpleImputer(), StandardScaler()]])
def test_a_grid_over_both_penalties_needs_no_refit(shape, leading):
    X, y = linear(*shape)
    grid = {"elasticnet__alpha": [0.1, 2.0, 0.1, 0.3], "elasticnet__l1_ratio": [0.2, 1.0]}
    model, weights = make_pipeline(*leading, ElasticNet(**TIGHT)), np.linspace(0, 3, len(y))
    curve = assert_equals_plain_loop(
        model, X + 3, y, grid, THREE, shortcut="lasso", rtol=1e-7, sample_weight=weights
    )
    assert refits(curve) == 0


@pytest.mark.parametrize("shape", [(60, 20), (60, 300)])
def test_rows_drawn_twice_count_twice(shape):
    X, y = linear(*shape)
    drawn = np.random.default_rng(0).integers(0, 45, 60)
    splits = [(drawn, np.arange(45, 60))]
    curve = fw.curve(Lasso(**TIGHT), X, y, {"alpha": [0.1]}, cv=splits)
    errors = Lasso(0.1, **TIGHT).fit(X[drawn], y[drawn]).predict(X[45:]) - y[45:]
    assert (curve.plan.shortcut, refits(curve)) == ("lasso", 0)
    assert curve.scores[0] == pytest.approx(np.mean(errors**2), rel=1e-8)


@pytest.mark.parametrize("columns", [30, 400])
@pytest.mark.parametrize("scaler", [[], [StandardScaler(with_mean=False)]])
@pytest.mark.parametrize("intercept", [False, True])
def test_sparse(columns, scaler, intercept):
    X, y = linear(90, columns)
    model = make_pipeline(*scaler, Lasso(fit_intercept=intercept, **TIGHT))
    grid, weights = {"lasso__alpha": [0.05, 0.5]}, np.linspace(0.5, 2, 90)
    thin = sparse.csr_matrix(X * (X > 0.8))
    curve = assert_equals_plain_loop(
        model, thin, y, grid, THREE, shortcut="lasso", rtol=1e-7, sample_weight=weights
    )
    assert refits(curve) == 0


@pytest.mark.parametrize(("shape", "ratio"), [((150, 100), 0.5), ((45, 400), 0.1), ((45, 400), 1)])
def test_the_default_tolerance_comes_closer_than_the_estimator(shape, ratio):
    X, y = linear(*shape)
    grid = {"alpha": np.geomspace(3, 0.1, 8)}

    def scores(shortcuts, **settings):
        model = ElasticNet(l1_ratio=ratio, **settings)
        return fw.curve(model, X, y, grid, cv=THREE, n_jobs=1, shortcuts=shortcuts).scores

    converged = scores(False, **TIGHT)
    ours, theirs = scores(True), scores(False)
    # Where the estimator stops short by enough to matter, the score is its own.
    is_optimum = ours != theirs
    assert is_optimum.sum() >= 2
    assert np.abs(ours - converged)[is_optimum].max() <= max(
        np.abs(theirs - converged).max() / 5, 1e-8
    )
    np.testing.assert_allclose(ours, theirs, rtol=0.01)


def test_a_full_set_of_dummies_needs_no_refit():
    X, y = linear(90, 3)
    dummies = np.column_stack([X, X[:, 0] > 0, X[:, 0] <= 0])
    model, grid = Lasso(**TIGHT), {"alpha": [0.01, 0.1]}
    curve = assert_equals_plain_loop(
        model, dummies, y + 3 * dummies[:, 3], grid, THREE, shortcut="lasso"
    )
    assert refits(curve) == 0


@pytest.mark.parametrize("columns", [4, 300])
def test_columns_that_differ_only_in_the_test_rows_are_refitted(columns):
    X, y = linear(60, columns)
    y += 9 * X[:, 0]
    X[20:, 1] = X[20:, 0]
    model = Lasso(selection="random", random_state=3, **TIGHT)
    curve = assert_equals_plain_loop(
        model, X, y, {"alpha": [1.0, 99.0]}, KFold(3), shortcut="lasso"
    )
    assert refits(curve) == 1


@pytest.mark.parametrize("shape", [(60, 8), (30, 300)])
def test_a_lowered_max_iter_is_refitted_where_it_stops_the_fit(shape):
    X, y = linear(*shape)
    X[:, 1:] += 2 * X[:, :1]
    grid = {"alpha": [0.01, 0.1, 1e3]}
    curve = assert_equals_plain_loop(Lasso(max_iter=5), X, y, grid, THREE, shortcut="lasso")
    assert refits(curve) >= 8
    assert any("ConvergenceWarning" in note for note in curve.notes)


def test_a_fit_that_the_default_max_iter_would_stop_is_refitted():
    X, y = linear(60, 8)
    tangled, grid = X + 40 * X[:, :1], {"alpha": [1e-4, 1e-3]}
    curve = assert_equals_plain_loop(Lasso(), tangled, y, grid, THREE, shortcut="lasso")
    assert any("ConvergenceWarning" in note for note in curve.notes)
    assert fw.curve(Lasso(), X, y, grid).plan.fits == 0


def test_uncovered_settings_refit():
    X, y = linear()
    assert_equals_plain_loop(Lasso(0.1, positive=True), X, y, {}, THREE, shortcut=None)
    curve = assert_equals_plain_loop(
        Lasso(**TIGHT), X, y, {"alpha": [0, 1]}, THREE, shortcut="lasso"
    )
    assert refits(curve) == 4


@pytest.mark.parametrize("shape", [(400, 150), (80, 900)])
def test_threads_and_containers_change_nothing(shape):
    X, y = linear(*shape)
    grid = {"alpha": np.geomspace(3, 0.05, 25)}
    one, two = (fw.curve(ElasticNet(), X, y, grid, cv=THREE, n_jobs=n) for n in (1, 2))
    np.testing.assert_array_equal(one.scores, two.scores)
    framed = fw.curve(ElasticNet(), pd.DataFrame(X.astype(np.float32)), y, grid, cv=THREE)
    np.testing.assert_allclose(framed.scores, one.scores, rtol=1e-4)


@pytest.mark.parametrize("thin", [False, True])
def test_descent_on_columns_equals_the_exact_path_and_finds_twins(thin):
    X, y = linear(60, 90)
    X *= X > 0.5
    X[:, 1] = X[:, 0]
    y = y + 20 * X[:, 0]
    l1, l2, centre = np.array([40.0, 20, 15, 10]), np.array([0.0, 0, 0, 3]), X.mean(axis=0)
    rows, centre = (sparse.csc_array(X), centre) if thin else (X - centre, 0 * centre)
    problem = ColumnProblem(rows, np.ones(60), centre, y - y.mean())
    slopes, slack = problem.solve(np.zeros(90), l1, l2, 1e-12)
    exact = GramProblem(gram_of(X, y)).solve(l1, l2, 1e-12)
    np.testing.assert_allclose(slopes @ X.T, exact.slopes @ X.T, atol=1e-8)
    for found in (slack, exact.slack):
        assert np.argwhere(np.abs(found) > 1e-9).tolist() == [
            [c, j] for c in range(3) for j in (0, 1)
        ]
