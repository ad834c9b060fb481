"""Nesting on the remaining folds, against scikit-learn's search inside a plain loop."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw

RNG = np.random.default_rng(3)
X = RNG.normal(size=(120, 6))
Y = X[:, 0] + np.sin(2 * X[:, 1]) + RNG.normal(size=120)


class Counted(RegressorMixin, BaseEstimator):
    fits = predicted = 0

    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        Counted.fits += 1
        self.slopes_ = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ y)
        return self

    def predict(self, X):
        Counted.predicted += len(X)
        return X @ self.slopes_


@pytest.fixture(autouse=True)
def _reset():
    Counted.fits = Counted.predicted = 0


@pytest.mark.parametrize(
    ("model", "grid", "y", "scoring"),
    [
        (Ridge(), {"alpha": [0.1, 3, 10, 30]}, Y, "neg_mean_squared_error"),
        (
            DecisionTreeRegressor(random_state=0),
            {"max_depth": [1, 2, 3]},
            Y,
            "neg_mean_absolute_error",
        ),
        (LogisticRegression(tol=1e-10), {"C": [0.1, 0.3, 1]}, Y > 0, "neg_log_loss"),
    ],
    ids=["ridge", "tree", "logistic"],
)
def test_inner_folds_are_the_other_outer_folds(model, grid, y, scoring):
    found = fw.assess(fw.Tuned(model, grid), X, y, cv=5, metric=scoring, n_jobs=1)
    folds = found.predictions["split"].to_numpy()
    for fold in range(5):
        kept = folds != fold
        search = GridSearchCV(model, grid, cv=PredefinedSplit(folds[kept]), scoring=scoring)
        assert found.chosen[fold] == search.fit(X[kept], y[kept]).best_params_
        assert found.fold_scores[fold] == pytest.approx(-search.score(X[~kept], y[~kept]))


@pytest.mark.parametrize("repeats", [1, 2])
def test_45_fits_do_for_90(repeats):
    tuned = fw.Tuned(Counted(), {"alpha": [1, 10, 100]})
    keywords = {"cv": fw.folds(10, repeats=repeats), "train": False, "n_jobs": 1}
    found = fw.assess(tuned, X, Y, **keywords)
    assert Counted.fits == repeats * (45 * 3 + 10) == found.plan.fits
    assert fw.explain(tuned, X, Y, **keywords).fits == Counted.fits


def test_a_fold_has_no_say_in_its_own_choice():
    folds, tuned = np.arange(120) % 6, fw.Tuned(Ridge(), {"alpha": np.geomspace(0.1, 1000, 30)})
    spoilt = np.where(folds == 2, -5 * Y, Y)
    a, b = (fw.assess(tuned, X, y, cv=fw.given(folds)).chosen for y in (Y, spoilt))
    assert a[2] == b[2] and a[0] != b[0]


def test_a_class_in_two_folds_leaves_tuning_to_its_own_splits():
    y = np.where(np.arange(120) < 4, "rare", np.where(Y > 0, "high", "low"))
    folds = np.r_[0, 0, 1, 1, np.arange(116) % 4]
    found = fw.explain(fw.Tuned(LogisticRegression(), {"C": [1, 2]}), X, y, cv=fw.given(folds))
    assert "serves both" not in found.reason


def test_racing_inside_splits_is_racing_on_each_training_set():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 4))
    y, folds = X.sum(axis=1) + rng.normal(size=900), np.arange(900) % 6
    grid = {"alpha": [1, 30, 1000, 3000, 10_000]}
    keywords = {"cv": fw.given(folds), "train": False, "n_jobs": 1}
    raced = fw.assess(fw.Tuned(Counted(), grid, race=True), X, y, **keywords)
    assert Counted.fits == raced.plan.fits < 0.7 * (15 * 5 + 6)
    assert raced.chosen == fw.assess(fw.Tuned(Counted(), grid), X, y, **keywords).chosen


def test_kept_models_are_whole_searches():
    tuned = fw.Tuned(Ridge(), {"alpha": [0.1, 10, 1000]})
    for model in (tuned, make_pipeline(StandardScaler(), tuned)):
        found = fw.assess(model, X, Y, cv=4, models=True)
        assert found.score == pytest.approx(fw.assess(model, X, Y, cv=4).score)
        for split, rows in found.predictions.groupby("split"):
            kept = found.models[split]
            np.testing.assert_allclose(kept.predict(X[rows["row"]]), rows["prediction"])
            search = kept if model is tuned else kept[-1]
            assert search.best_params_ == found.chosen[split]
            assert search.cv_results_["params"][search.best_index_] == search.best_params_
    assert not hasattr(tuned, "best_params_")


def test_extras_cost_a_fraction():
    fw.Tuned(Counted(), {"alpha": [1, 2, 3]}, cv=5, n_jobs=1).fit(X, Y)
    assert (Counted.fits, Counted.predicted) == (16, 3 * 120)
    Counted.predicted, rows = 0, np.random.default_rng(0).normal(size=(10_000, 2))
    fw.assess(Counted(), rows[:, :1], rows[:, 1], train=False, n_jobs=1)
    assert 10_000 < Counted.predicted < 11_200
