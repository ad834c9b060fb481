import pickle
import tracemalloc
from fractions import Fraction
from math import ceil

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostRegressor
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import _safe_indexing as take
from sklearn.utils.estimator_checks import check_estimator
from xgboost import XGBRegressor

import foldwise as fw
from foldwise.inference.cv_plus import HeldOutErrors


def rows(n=30, p=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(2, 1, (n + 6, p)) * rng.uniform(0.5, 5, p)
    y = X[:, 0] + rng.normal(size=n + 6)
    return X[:n], y[:n], X[n:]


def by_loop(model, X, y, new, splits, level=0.9, weights=None, **of_rows):
    """CV+ as its authors define it, with each error repeated as often as its whole weight."""
    lows, highs = [], []
    for train, test in splits:
        fitted = clone(model).fit(
            take(X, train), y[train], **{name: each[train] for name, each in of_rows.items()}
        )
        errors = np.abs(y[test] - fitted.predict(take(X, test)))
        errors = errors if weights is None else np.repeat(errors, weights[test])
        lows += [fitted.predict(new) - each for each in errors]
        highs += [fitted.predict(new) + each for each in errors]
    own = 1 if weights is None else Fraction(int(weights @ weights), int(weights.sum()))
    rank = ceil(Fraction(str(level)) * (len(highs) + own))
    return np.sort(lows, axis=0)[-rank], np.sort(highs, axis=0)[rank - 1]


LINEAR = [
    Ridge(3.0),
    Ridge(3.0, fit_intercept=False),
    LinearRegression(),
    make_pipeline(StandardScaler(), Ridge(8.0)),
    make_pipeline(StandardScaler(), Ridge(8.0, fit_intercept=False)),
    make_pipeline(StandardScaler(), LinearRegression()),
    make_pipeline(PolynomialFeatures(interaction_only=True), Ridge()),
]


@pytest.mark.parametrize("model", LINEAR, ids=range(len(LINEAR)))
@pytest.mark.parametrize("shape", ["tall", "wide", "awkward", "weighted", "wide and weighted"])
def test_the_shortcuts_equal_refitting(model, shape):
    X, y, new = rows(16, 20 if "wide" in shape else 4)
    weights, of_rows = None, {}
    if shape == "awkward":  # a column that one row holds, and one that repeats another
        X[1:, 1], X[:, 2] = 0, 2 * X[:, 3]
    if "weighted" in shape:
        weights = np.random.default_rng(1).integers(4, size=len(y))
        step = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
        of_rows = {f"{step}sample_weight": weights}
    for cv in (LeaveOneOut(), KFold(4, shuffle=True, random_state=0)):
        found = fw.Conformal(model, cv).fit(X, y, sample_weight=weights)
        expected = by_loop(model, X, y, new, cv.split(X), 0.8, weights, **of_rows)
        found = pickle.loads(pickle.dumps(found))
        np.testing.assert_allclose(found.predict_interval(new, 0.8), expected, rtol=1e-7)


@pytest.mark.parametrize("model", [LINEAR[0], LINEAR[3], LINEAR[6]], ids=range(3))
def test_jackknife_plus_for_ridge_fits_it_once(model, monkeypatch):
    calls, fit = [], Ridge.fit
    monkeypatch.setattr(Ridge, "fit", lambda *given: calls.append(1) or fit(*given))
    fw.Conformal(model, "loo").fit(*rows(200)[:2])
    assert len(calls) == 1


def with_labels(X):
    return pd.DataFrame(X, columns=list("abc")).assign(c=np.resize(["x", "y"], len(X)))


ENCODER = make_column_transformer((OneHotEncoder(), ["c"]), remainder="passthrough")


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (Lasso(0.1), np.asarray),
        (KNeighborsRegressor(), pl.DataFrame),
        (Ridge(), sparse.csr_array),
        (Ridge(), pd.DataFrame),
        (Ridge(), np.ndarray.tolist),
        (make_pipeline(ENCODER, Ridge()), with_labels),
        (fw.Tuned(Ridge(), {"alpha": [0.1, 10, 100]}), np.asarray),
        (
            LGBMRegressor(n_estimators=3, min_child_samples=2, random_state=0, verbose=-1),
            np.asarray,
        ),
        (XGBRegressor(n_estimators=3, random_state=0, n_jobs=1), pd.DataFrame),
        (CatBoostRegressor(3, random_seed=0, verbose=0, allow_writing_files=False), np.asarray),
    ],
    ids=range(10),
)
def test_any_regressor_on_any_table(model, form):
    X, y, new = rows()
    X, new = form(X), form(new)
    found = pickle.loads(pickle.dumps(clone(fw.Conformal(model, KFold(3))).fit(X, y)))
    expected = by_loop(model, X, y, new, KFold(3).split(y))
    np.testing.assert_allclose(found.predict_interval(new), expected, rtol=1e-6)
    np.testing.assert_allclose(found.predict(new), clone(model).fit(X, y).predict(new))


def test_groups_stay_whole_in_the_folds_and_in_tuning():
    X, y, new = rows(12)
    X, y, groups = np.repeat(X, 4, axis=0), np.repeat(y, 4), np.repeat(list("abcdefghijkl"), 4)
    tuned = fw.Tuned(KNeighborsRegressor(), {"n_neighbors": [1, 12]}, cv="loo")
    splits = list(fw.leave_group_out().split(X, y, groups))
    for model, of_rows in [
        (Ridge(), {}),
        (make_pipeline(StandardScaler(), tuned), {"tuned__groups": groups}),
    ]:
        found = fw.Conformal(model, "loo").fit(X, y, groups=groups)
        expected = by_loop(model, X, y, new, splits, **of_rows)
        np.testing.assert_allclose(found.predict_interval(new), expected)
    memoriser = fw.Conformal(DecisionTreeRegressor()).fit(X, y, groups=groups)
    assert np.ptp(memoriser.predict_interval(new), axis=0).min() > 2


@given(st.integers(0, 999), st.integers(1, 8), st.sampled_from([0.0, 0.01, 1.0, 100.0]))
def test_skipping_far_errors_changes_no_end(seed, count, spread):
    rng = np.random.default_rng(seed)
    errors, models = rng.normal(size=39).round(1), rng.integers(count, size=39)
    predicted = spread * rng.normal(size=(count, 5))
    low, high = HeldOutErrors.of(errors, models, np.ones(39), 1).ends(predicted, 0.9)
    sizes = np.abs(errors)[:, None]
    np.testing.assert_allclose(low, np.sort(predicted[models] - sizes, axis=0)[3])
    np.testing.assert_allclose(high, np.sort(predicted[models] + sizes, axis=0)[35])


@pytest.mark.parametrize("cv", [None, "loo", fw.folds(4, repeats=5)])
def test_too_few_rows_bound_nothing(cv):
    X, y, new = rows(9)
    low, high = fw.Conformal(Ridge(), cv).fit(X[1:], y[1:]).predict_interval(new)
    assert (low == -np.inf).all() and (high == np.inf).all()
    assert np.isfinite(fw.Conformal(Ridge(), cv).fit(X, y).predict_interval(new)).all()


def test_memory_is_not_training_rows_times_new_rows():
    X, y, _ = rows(5_000)
    tracemalloc.start()
    fw.Conformal(Ridge(), "loo").fit(X, y).predict_interval(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(y) ** 2 / 3


def test_what_it_cannot_serve_is_refused():
    X, y, new = rows()
    for model, table, target, words in [
        (fw.Conformal(LogisticRegression()), X, y > y.mean(), "numbers"),
        (fw.Conformal(Ridge()), X, np.c_[y, y], "numbers"),
        (fw.Conformal(Ridge(), ShuffleSplit()), X, y, "all the other rows"),
        (fw.Conformal(SVR(kernel="precomputed")), X @ X.T, y, "precomputed"),
        (fw.Conformal(Ridge()), X * [1, 1, np.nan], y, "imputer"),
    ]:
        with pytest.raises(fw.FoldwiseError, match=words):
            model.fit(table, target)
    fitted = fw.Conformal(Ridge()).fit(pd.DataFrame(X, columns=list("abc")), y)
    with pytest.raises(fw.FoldwiseError, match="level"):
        fitted.predict_interval(new, 90)
    with pytest.raises(ValueError, match="same order"):
        fitted.predict_interval(pd.DataFrame(new, columns=list("cba")))


def test_scikit_learns_checks():
    check_estimator(fw.Conformal(Ridge()), on_skip=None)
