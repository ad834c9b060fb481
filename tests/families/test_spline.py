import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from scipy.interpolate import CubicSpline, make_smoothing_spline
from scipy.optimize import brentq
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import foldwise as fw
from foldwise.linalg.spline import Smoother

HORSEPOWER = np.c_[[20, 46, 70.5, 100, 151, 230, 300]]  # the data run from 46 to 230
# predict(smooth.spline(horsepower, mpg, w, df, all.knots = TRUE, control.spar = list(tol = 1e-10)))
FROM_R = {
    (None, 3): [42.20867, 35.82496, 29.79871, 22.99279, 15.25044, 9.738467, 5.875537],
    (None, 6.5): [41.11725, 36.42140, 30.81236, 21.82440, 14.98725, 13.29310, 15.77403],
    (None, 20): [26.76225, 33.83564, 30.58313, 20.40361, 14.57746, 15.17046, 34.37633],
    ("cylinders", 3): [41.31030, 35.11397, 29.27442, 22.70408, 15.22681, 10.30947, 7.056251],
    ("cylinders", 20): [28.83788, 33.86937, 30.43154, 20.05381, 14.57523, 15.21980, 35.55645],
}


@pytest.mark.parametrize(("weight", "df"), FROM_R)
def test_agrees_with_r_on_tied_x(auto, weight, df):
    weights = None if weight is None else auto[weight]
    model = fw.SmoothingSpline(df).fit(auto[["horsepower"]].to_numpy(), auto["mpg"], weights)
    found, expected = model.predict(HORSEPOWER), FROM_R[weight, df]
    # R's penalty has 0.333 for a third, which shows most in the slopes at the ends.
    np.testing.assert_allclose(found[1:-1], expected[1:-1], rtol=1e-5)
    np.testing.assert_allclose(found, expected, rtol=2e-4)


def test_agrees_with_scipy_at_the_penalty_that_has_the_same_df():
    rng = np.random.default_rng(0)
    x, y, w = np.cumsum(rng.uniform(0.3, 1, 12)), rng.normal(size=12), rng.uniform(0.5, 2, 12)

    def excess(penalty):
        units = enumerate(np.eye(12))
        return sum(make_smoothing_spline(x, unit, w, penalty)(x[i]) for i, unit in units) - 4.5

    at = np.linspace(x[0], x[-1], 50)
    expected = make_smoothing_spline(x, y, w, brentq(excess, 0.01, 100))(at)
    found = fw.SmoothingSpline(4.5).fit(x[:, None], y, w).predict(at[:, None])
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_the_extremes_are_a_line_and_the_natural_interpolant():
    X, y = fw.simulate.wiggly().draw(30)
    x, order = X[:, 0], np.argsort(X[:, 0])
    at = np.linspace(x.min(), x.max(), 77)
    line, through = (fw.SmoothingSpline(df).fit(X, y).predict(at[:, None]) for df in (2, 30))
    np.testing.assert_allclose(line, np.polyval(np.polyfit(x, y, 1), at), rtol=1e-12)
    natural = CubicSpline(x[order], y[order], bc_type="natural")
    np.testing.assert_allclose(through, natural(at), rtol=1e-9)


@given(tables(rows=(14, 20), columns=(1, 1)), st.floats(0, 1))
def test_the_leverages_add_up_to_df(table, share):
    X = table[0][:, :1]
    df = 2 + share * (len(np.unique(X)) - 2)
    fits = (fw.SmoothingSpline(df).fit(X, unit).predict(X) for unit in np.eye(len(X)))
    assert np.trace(list(fits)) == pytest.approx(df, rel=1e-9)


def test_weights_count_as_copies_and_the_scale_of_x_does_not_matter():
    X, y = fw.simulate.smooth().draw(40)
    X, copies = np.round(X * 1024), np.arange(40) % 4
    expected = fw.SmoothingSpline(6).fit(X.repeat(copies, 0), y.repeat(copies)).predict(X)
    for moved in (X, 1.7e9 + X, -1e-200 * X):
        found = fw.SmoothingSpline(6).fit(moved, y, 1e-30 * copies).predict(moved)
        np.testing.assert_allclose(found, expected, rtol=1e-11)


def test_many_rows_lose_no_digits():
    """Residuals are orthogonal to a line, and a row's left-out fit is that of the others."""
    X, y = fw.simulate.smooth().draw(50_000)
    residuals = y - fw.SmoothingSpline(4).fit(X, y).predict(X)
    np.testing.assert_allclose([residuals.mean(), residuals @ X[:, 0] / len(y)], 0, atol=1e-11)
    left_out, last = Smoother(X[:, 0], y, None).left_out(4), X.argmax()
    others = fw.SmoothingSpline(4).fit(np.delete(X, last, 0), np.delete(y, last))
    assert left_out[last] == pytest.approx(others.predict(X[[last]])[0], rel=1e-11)
    assert np.isfinite(left_out).all()  # no row needs refitting, so the work stays linear


@pytest.mark.parametrize("cv", [LeaveOneOut(), KFold(5, shuffle=True, random_state=0)])
@pytest.mark.parametrize("decimals", [1, 9])
def test_the_path_equals_a_plain_loop(cv, decimals):
    X, y = fw.simulate.smooth().draw(40)
    grid = {"df": [2, 2.001, 4, 8.5]}
    curve = assert_equals_plain_loop(
        fw.SmoothingSpline(), X.round(decimals), y, grid, cv, shortcut="spline", rtol=1e-10
    )
    assert curve.plan.fits == 0


@given(tables(columns=(1, 1)), st.data())
def test_the_path_equals_refitting_on_awkward_data(table, data):
    X, y = table[0][:, :1], table[1]
    grid = {"df": [2, data.draw(st.floats(2, 6)), data.draw(st.integers(3, len(y)))]}
    drawn = data.draw(keywords(len(y)))
    assert_shortcut_changes_nothing(fw.SmoothingSpline(), X, y, grid, shortcut="spline", **drawn)


@pytest.mark.parametrize("jitter", [1e-3, 1e-7, 1e-12])
def test_leave_one_out_equals_refitting_on_tight_clusters(jitter):
    X, y = fw.simulate.wiggly().draw(30)
    grid = {"smoothingspline__df": [3, 3.9, 4, 4.001, 5, 9]}
    model = make_pipeline(StandardScaler(with_std=False, with_mean=False), fw.SmoothingSpline())
    X = np.floor(4 * X) + jitter * X
    assert_shortcut_changes_nothing(model, X, y, grid, shortcut="spline", cv="loo")


@pytest.mark.parametrize("cv", ["loo", 5])
def test_too_large_a_df_fails_alone(cv):
    X, y = fw.simulate.smooth().draw(12)
    curve = fw.curve(fw.SmoothingSpline(), X, y, {"df": [3, 12]}, cv=cv)
    assert np.isnan(curve.scores).tolist() == [False, True]
    assert "df=12 needs at least as many distinct x" in curve.notes[0]


@pytest.mark.parametrize(
    ("df", "X", "words"),
    [
        (1.5, np.c_[0:6], "at least 2"),
        ("many", np.c_[0:6], "at least 2"),
        (np.nan, np.c_[0:6], "at least 2"),
        (3, np.c_[0:6] % 2, "have only 2"),
        (3, np.c_[0:6, 0:6], "one predictor"),
    ],
)
def test_bad_input_is_refused(df, X, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.SmoothingSpline(df).fit(X, np.arange(6.0))
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.assess(fw.SmoothingSpline(df), X, np.arange(6.0), cv=3)


def test_scikit_learn_objects_only_to_the_single_column():
    for check in check_estimator(fw.SmoothingSpline(), on_fail=None, on_skip=None):
        if check["status"] == "failed":
            error = check["exception"]
            assert "one predictor" in f"{error} {error.__context__}", check["check_name"]
    X, y = fw.simulate.smooth().draw(20)
    model = fw.SmoothingSpline().fit(X, y)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()
