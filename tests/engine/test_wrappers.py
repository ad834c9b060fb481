"""Samplers, transformed targets and selectors, against refitting the whole estimator."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_sampler
from imblearn.under_sampling import RandomUnderSampler
from refitting import assert_shortcut_changes_nothing
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE, SelectKBest, SelectPercentile, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw

SEEDS = st.integers(0, 10**6)


def problem(seed, n=60):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 6)) * rng.uniform(0.1, 10, 6)
    return X, np.exp(X @ rng.normal(size=6) / 20 + rng.normal(size=n) / 3), rng


@settings(max_examples=10)
@given(SEEDS, st.booleans(), st.sampled_from([4, fw.bootstrap(3), fw.holdout()]))
def test_transformed_target(seed, learns, cv):
    X, y, _ = problem(seed)
    how = (
        {"transformer": PowerTransformer()} if learns else {"func": np.log, "inverse_func": np.exp}
    )
    model = TransformedTargetRegressor(make_pipeline(StandardScaler(), Ridge()), **how)
    grid = {"regressor__ridge__alpha": [10, 100]}
    assert_shortcut_changes_nothing(model, X, y, grid, shortcut="least squares", cv=cv)


def test_target_that_can_t_be_transformed_fails_as_in_refitting():
    X, y, _ = problem(0)
    model = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
    for shortcuts in (True, False):
        with pytest.raises(ValueError, match=r"NaN|nan"):
            fw.assess(model, X, y - 1, shortcuts=shortcuts)


@settings(max_examples=12)
@given(SEEDS, st.sampled_from([None, 0, 1]), st.booleans(), st.booleans())
def test_filter_then_least_squares(seed, scaler_at, is_weighted, is_ridge):
    X, y, rng = problem(seed)
    steps = [SelectKBest(f_regression), Ridge() if is_ridge else LinearRegression()]
    if scaler_at is not None:
        steps.insert(scaler_at, StandardScaler())
    grid = {"selectkbest__k": [1, 3, 6]} | ({"ridge__alpha": [0.1, 30]} if is_ridge else {})
    weights = rng.uniform(0.2, 3, len(y)) if is_weighted else None
    keywords = {"cv": 4, "sample_weight": weights, "shortcut": "filtered least squares"}
    assert_shortcut_changes_nothing(make_pipeline(*steps), X, y, grid, **keywords)


@pytest.mark.parametrize(
    ("selector", "grid", "is_shared"),
    [
        (SelectKBest(f_regression), {"selectkbest__k": [1, 4, "all"]}, True),
        (SelectPercentile(f_regression), {"selectpercentile__percentile": [20, 50, 100]}, True),
        (RFE(Ridge()), {"rfe__n_features_to_select": [5, 2, 3, 0.7]}, True),
        (RFE(Ridge(), step=3), {"rfe__n_features_to_select": [5, 2]}, False),
    ],
    ids=["best", "percentile", "elimination", "elimination in steps"],
)
def test_one_ranking_serves_all_sizes(selector, grid, is_shared):
    X, y, _ = problem(1)
    model, frame = make_pipeline(selector, DecisionTreeRegressor(max_depth=3)), pd.DataFrame(X)
    found = assert_shortcut_changes_nothing(model, frame, y, grid, shortcut=None, cv=3)
    assert ("ranks the columns once" in found.plan.reason) == is_shared


@pytest.mark.parametrize("sampler", [SMOTE(random_state=0), RandomUnderSampler(random_state=0)])
def test_sampler_runs_once_a_split_and_never_on_test_rows(sampler):
    X, y, _ = problem(2, 200)
    y = np.where(y > np.quantile(y, 0.8), "ill", "well")
    model = with_sampler(StandardScaler(), sampler, LogisticRegression(tol=1e-10))
    grid = {"logisticregression__C": [0.01, 1]}
    ours = fw.curve(model, X, y, grid, cv=KFold(4))
    theirs = GridSearchCV(model, grid, cv=KFold(4), scoring="neg_log_loss").fit(X, y)
    np.testing.assert_allclose(ours.scores, -theirs.cv_results_["mean_test_score"], rtol=1e-6)
    assert ours.plan.shortcut == "logistic" and "once a split" in ours.plan.reason
