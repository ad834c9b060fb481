from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, linear, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import foldwise as fw
from foldwise.linalg import selection

MODELS = [fw.BestSubset(), fw.Stepwise(), fw.Stepwise(direction="backward")]
# From R's leaps::regsubsets on Hitters, with a letter for each column.
LARGE_IN_R = (
    "abfhklmop abfhklmopq abfhklmnopq abdfhklmnopq abdfhklmnopqr abcdfhklmnopqr abcdfhiklmnopqr "
    "abcdefhiklmnopqr abcdefhiklmnopqrs abcdefghiklmnopqrs abcdefghijklmnopqrs"
)
SMALL_IN_R = [
    "l bl blp blop ablop abflop bfhijop abfjkmop",
    "l bl blp blop ablop abflop abflmop abfklmop",
    "k bk bkp abkp abfkp abfkop abfkmop abfklmop",
]


def chosen(model, size, X, y, weights=None):
    fitted = clone(model).set_params(size=size).fit(X, y, sample_weight=weights)
    return tuple(np.flatnonzero(fitted.support_).tolist())


def residual(X, y, columns):
    centred, y = X[:, list(columns)] - X[:, list(columns)].mean(axis=0), y - y.mean()
    centred = centred[:, np.ptp(centred, axis=0) > 0]
    centred /= np.linalg.norm(centred, axis=0)
    return np.linalg.norm(y - centred @ np.linalg.lstsq(centred, y, 1e-9)[0]) / np.linalg.norm(y)


def first_best(X, y, subsets):
    residuals = np.array([residual(X, y, each) for each in subsets])
    return subsets[np.argmax(residuals < residuals.min() + 1e-11)]


def with_levels(seed, n=40):
    """Return numbers beside full sets of indicators, in any order, so that many subsets tie."""
    rng = np.random.default_rng(seed)
    levels = [np.eye(count)[rng.permutation(n) % count] for count in (2, 3, 3)]
    X = rng.permutation(np.hstack([rng.normal(size=(n, 2)), *levels]), axis=1)
    return X, X @ rng.normal(size=10) + rng.normal(size=n)


@pytest.mark.parametrize("model", MODELS)
def test_they_are_estimators(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize(("model", "small"), [*zip(MODELS, SMALL_IN_R, strict=True)])
@pytest.mark.parametrize("drop_first", [True, False])
def test_hitters_matches_r(model, small, drop_first, reference_file):
    table = pd.read_csv(reference_file("hitters.csv")).dropna()
    y, names = table.pop("Salary"), list(table)
    X = pd.get_dummies(table, drop_first=drop_first, dtype=float)
    letters = [chr(ord("a") + names.index(column.partition("_")[0])) for column in X]
    found = ["".join(sorted(letters[j] for j in chosen(model, k, X, y))) for k in range(1, 20)]
    assert found == f"{small} {LARGE_IN_R}".split()


@given(tables((12, 40), (1, 7)))
def test_best_subset_equals_brute_force(table):
    X, y = table
    for size in range(1, X.shape[1] + 1):
        least = min(residual(X, y, each) for each in combinations(range(X.shape[1]), size))
        model = fw.BestSubset(size).fit(X, y)
        found = np.linalg.norm(y - model.predict(X)) / np.linalg.norm(y - y.mean())
        assert (found, model.support_.sum()) == (pytest.approx(least, rel=1e-8), size)


@pytest.mark.parametrize("seed", range(4))
def test_ties_go_to_the_earliest_columns(seed):
    X, y = with_levels(seed)
    best, forward, backward = MODELS
    added, rank = (), 7
    for size in range(1, rank + 1):
        assert chosen(best, size, X, y) == first_best(X, y, list(combinations(range(10), size)))
        added = first_best(X, y, [tuple(sorted({*added, j})) for j in range(10) if j not in added])
        assert chosen(forward, size, X, y) == added
    left = tuple(range(10))
    for size in range(9, 0, -1):
        left = first_best(X, y, list(combinations(left, size)))
        assert size > rank or chosen(backward, size, X, y) == left


@pytest.mark.parametrize("model", MODELS)
def test_the_fit_is_weighted_least_squares_on_the_support(model):
    (X, y), counts = linear(40, 8), np.arange(40) % 4
    fitted = clone(model).set_params(size=3).fit(X, y, sample_weight=counts)
    assert chosen(model, 3, X.repeat(counts, axis=0), y.repeat(counts)) == chosen(
        model, 3, X, y, counts
    )
    plain = LinearRegression().fit(X[:, fitted.support_], y, sample_weight=counts)
    np.testing.assert_allclose(fitted.coef_[fitted.support_], plain.coef_)
    np.testing.assert_allclose(X @ fitted.coef_ + fitted.intercept_, fitted.predict(X))


@pytest.mark.parametrize("model", MODELS)
def test_exact_fits_weak_directions_and_nothing_to_fit(model):
    X, y = linear(60, 30)
    assert chosen(model, 2, X[:25], X[:25, 28] - 3 * X[:25, 29]) == (28, 29)
    exact = clone(model).set_params(size=15).fit(X, X[:, 7] + X[:, 20])
    assert (np.flatnonzero(exact.coef_).tolist(), exact.support_.sum()) == ([7, 20], 15)
    weak = np.column_stack([X[:, 0], X[:, 0] + 4e-6 * y])
    np.testing.assert_allclose(clone(model).fit(weak, y).predict(weak), y, atol=1e-7)
    for size, table in ((0, X), (2, np.full((60, 3), 0.1))):
        np.testing.assert_allclose(
            clone(model).set_params(size=size).fit(table, y).predict(table), y.mean()
        )


@given(
    st.data(),
    tables() | tables((14, 16), (11, 14)) | st.integers(0, 999).map(with_levels),
    st.sampled_from(MODELS),
    st.sampled_from([None, StandardScaler()]),
)
def test_the_path_equals_refitting(data, table, model, scaler):
    pipeline, grid = Pipeline([("scale", scaler), ("model", model)]), {"model__size": [3, 1, 7]}
    drawn = data.draw(keywords(len(table[1]), loo=len(table[1]) < 20))
    assert_shortcut_changes_nothing(pipeline, *table, grid, shortcut="subsets", **drawn)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("cv", [KFold(5), LeaveOneOut()])
def test_redundant_columns_need_no_refit(model, cv):
    X, y = with_levels(0, n=24)
    curve = assert_equals_plain_loop(model, X, y, {"size": [0, 2, 6, 12]}, cv, shortcut="subsets")
    assert curve.plan.fits == 0


def test_refusals_name_the_remedy(monkeypatch):
    X, y = linear(60, 41)
    with pytest.raises(fw.FoldwiseError, match=r"at most 40 columns.*Stepwise"):
        fw.BestSubset(2).fit(X, y)
    with pytest.raises(fw.FoldwiseError, match=r"at most 40 columns.*Stepwise"):
        fw.curve(fw.BestSubset(), X, y, {"size": [1, 2]})
    monkeypatch.setattr(selection, "MOST_WORK", 10**5)
    with pytest.raises(fw.FoldwiseError, match="smaller size, or Stepwise"):
        fw.curve(fw.BestSubset(), X[:20, :30], y[:20], {"size": [1, 12]})
    with pytest.raises(fw.FoldwiseError, match="did you mean 'backward'"):
        fw.Stepwise(2, "backwards").fit(X, y)
    with pytest.raises(fw.FoldwiseError, match="whole number"):
        fw.Stepwise(1.5).fit(X, y)
    with pytest.raises(fw.FoldwiseError, match="none below zero"):
        fw.Stepwise(1).fit(X, y, sample_weight=-np.ones(60))
