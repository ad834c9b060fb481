"""Racing, against the full search and a paired t test."""

import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw

GRID = {"alpha": np.geomspace(1, 1e5, 11)}


def problem(seed, n=600):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5))
    return X, X.sum(axis=1) + rng.normal(size=n)


class Shifted(RegressorMixin, BaseEstimator):
    """Predicts one column of X, so that a test sets each candidate's errors."""

    def __init__(self, column=0, fails_at=None):
        self.column, self.fails_at = column, fails_at

    def fit(self, X, y):
        if self.column == 0 and len(X) == self.fails_at:
            raise ValueError("no fit")
        return self

    def predict(self, X):
        return X[:, self.column]


@pytest.mark.parametrize("seed", range(3))
def test_first_drops_are_those_of_a_paired_t_test(seed):
    (X, y), folds = problem(seed), np.arange(600) % 10
    curve = fw.Tuned(Ridge(), GRID, cv=fw.given(folds), race=True).fit(X, y).curve_
    test = folds == 0
    fits = [Ridge(alpha).fit(X[~test], y[~test]) for alpha in GRID["alpha"]]
    losses = np.array([(fit.predict(X[test]) - y[test]) ** 2 for fit in fits])
    best = losses[losses.mean(axis=1).argmin()]
    p = [
        ttest_rel(each + 1e-15 * X[test, 0], best, alternative="greater").pvalue for each in losses
    ]
    np.testing.assert_array_equal(curve.dropped == 1, np.array(p) < 0.05)


@pytest.mark.parametrize("metric", ["log_loss", "auc", "error", "f1_macro", "calibration_slope"])
def test_survivors_have_the_full_search_s_scores(metric):
    X, y = problem(0)
    model, grid = LogisticRegression(l1_ratio=1, solver="liblinear"), {"C": [0.006, 0.008, 0.01, 1]}
    full, raced = (
        fw.Tuned(model, grid, metric=metric, race=race, n_jobs=1).fit(X, y > 0)
        for race in (False, True)
    )
    assert raced.best_params_ == full.best_params_
    kept = np.ones(4, bool) if raced.curve_.dropped is None else raced.curve_.dropped == 0
    np.testing.assert_allclose(raced.curve_.scores[kept], full.curve_.scores[kept])
    assert np.isnan(raced.curve_.scores[~kept]).all()


def test_result_shows_who_was_dropped_and_when():
    X, y = problem(1)
    grid = {"max_depth": [1, 2, 6, 7]}
    tuned = fw.Tuned(DecisionTreeRegressor(), grid, race=True, train=True, n_jobs=1).fit(X, y)
    curve = tuned.curve_
    ran = np.isfinite(curve.fold_scores).sum(axis=1)
    np.testing.assert_array_equal(ran, np.where(curve.dropped, curve.dropped, 10))
    assert curve.dropped[0] and curve.plan.fits == ran.sum() + (ran == 10).sum()
    assert f"dropped after {curve.dropped[0]} split" in str(curve)
    assert tuned.cv_results_["rank_test_score"][0] > 1
    np.testing.assert_array_equal(np.isfinite(curve.train_scores), ran == 10)


@pytest.mark.parametrize("kind", ["groups", "time"])
def test_rows_that_move_together_count_once(kind):
    """Each of 30 runs of rows favours one candidate by chance, which rows alone take for proof."""
    runs, drops = np.arange(1500) // 50, {True: 0, False: 0}
    for seed in range(12):
        X = np.random.default_rng(seed).normal(size=(30, 2))[runs]
        for knows in drops:
            rows = {kind: runs if kind == "groups" else np.arange(1500)} if knows else {}
            cv = fw.given(runs % 3) if kind == "groups" or not knows else 3
            tuned = fw.Tuned(Shifted(), {"column": [0, 1]}, cv=cv, race=True)
            drops[knows] += tuned.fit(X, np.zeros(1500), **rows).curve_.dropped is not None
    assert drops[True] <= 3 and drops[False] >= 9


@pytest.mark.parametrize("seed", range(4))
def test_one_se_keeps_what_it_would_choose(seed):
    X, y = problem(seed)
    full, raced = (fw.Tuned(Ridge(), GRID, rule="one_se", race=race) for race in (False, True))
    assert raced.fit(X, y).best_params_ == full.fit(X, y).best_params_
    assert raced.curve_.dropped.any()


def test_a_leader_that_fails_late_lets_the_others_back_in():
    X = np.random.default_rng(0).normal(size=(100, 2)) * [0.1, 1]
    folds = np.repeat([0, 1, 2], [40, 40, 20])
    tuned = fw.Tuned(Shifted(fails_at=80), {"column": [0, 1]}, cv=fw.given(folds), race=True)
    assert tuned.fit(X, np.zeros(100)).best_params_ == {"column": 1}
    assert tuned.best_score_ < 0


def test_race_resumes_from_a_checkpoint(tmp_path, monkeypatch):
    X, y = problem(2)
    tuned = fw.Tuned(DecisionTreeRegressor(), {"max_depth": [1, 5, 6]}, race=True, refit=False)
    first = tuned.set_params(checkpoint=tmp_path, n_jobs=1).fit(X, y).curve_
    monkeypatch.setattr(DecisionTreeRegressor, "fit", None)
    np.testing.assert_array_equal(tuned.fit(X, y).curve_.fold_scores, first.fold_scores)
