"""LightGBM, XGBoost and CatBoost over the number of trees, against their own refits."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor, reset_parameter
from problems import labelled, linear
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

import foldwise as fw

TWO = KFold(2, shuffle=True, random_state=0)
ONE = fw.holdout(0.3)
SIZES = {"n_estimators": [4, 1, 9]}
LIGHT = {"verbose": -1, "n_jobs": 1, "min_child_samples": 3, "random_state": 0}
XGB = {"n_jobs": 1, "max_depth": 3, "random_state": 0}
CAT = {"verbose": 0, "allow_writing_files": False, "thread_count": 1, "depth": 2, "max_bin": 8}
REGRESSORS = {
    "lightgbm": lambda **k: LGBMRegressor(**LIGHT, **k),
    "xgboost": lambda **k: XGBRegressor(**XGB, **k),
    "catboost": lambda **k: CatBoostRegressor(**CAT | {"learning_rate": 0.3} | k),
}
CLASSIFIERS = {
    "lightgbm": lambda **k: LGBMClassifier(**LIGHT, **k),
    "xgboost": lambda **k: XGBClassifier(**XGB, **k),
    "catboost": lambda **k: CatBoostClassifier(**CAT | {"learning_rate": 0.3} | k),
}
OFFSETS = {"lightgbm": "init_score", "xgboost": "base_margin", "catboost": "baseline"}
VARIANTS = {
    "lightgbm": [
        {"subsample": 0.6, "subsample_freq": 2},
        {"extra_trees": True},
        {"boosting": "goss"},
    ],
    "xgboost": [{"subsample": 0.6}, {"num_parallel_tree": 2}, {"tree_method": "approx"}],
    "catboost": [{"rsm": 0.5}, {"boosting_type": "Ordered"}, {"grow_policy": "Lossguide"}],
}
each_library = pytest.mark.parametrize("library", REGRESSORS)


def squared_error(y, predicted):
    return predicted - y, np.ones(len(y))


def same(model, X, y, grid=SIZES, shortcut="boosting", **keywords):
    keywords = {"cv": ONE, "rtol": 1e-10} | keywords
    return assert_shortcut_changes_nothing(model, X, y, grid, shortcut=shortcut, **keywords)


@each_library
def test_one_fit_serves_every_size(library):
    keywords = {"shortcut": "boosting", "sample_weight": np.linspace(0.5, 2, 80), "n_jobs": 1}
    curve = assert_equals_plain_loop(REGRESSORS[library](), *linear(80, 3), SIZES, TWO, **keywords)
    assert curve.plan.fits == 3
    X, y = labelled(80, 3, classes=3)
    assert_equals_plain_loop(
        CLASSIFIERS[library](), X, y, SIZES, TWO, metric="log_loss", **keywords
    )


@settings(max_examples=12)
@given(
    library=st.sampled_from([*REGRESSORS]),
    variant=st.integers(0, 2),
    sizes=st.lists(st.integers(1, 25), min_size=2, max_size=3, unique=True),
    metric=st.sampled_from(["mse", "log_loss", "error", "auc"]),
    stops=st.booleans(),
    has_offset=st.booleans(),
    seed=st.integers(0, 99),
)
def test_the_shortcut_changes_nothing(library, variant, sizes, metric, stops, has_offset, seed):
    rng, (X, y) = np.random.default_rng(seed), linear(90, 3)
    X, y = np.where(rng.random(X.shape) < 0.1, np.nan, X), y + rng.normal(size=90)
    make = (REGRESSORS if metric == "mse" else CLASSIFIERS)[library]
    model = make(**VARIANTS[library][variant], **({"early_stopping_rounds": 3} if stops else {}))
    same(
        *(model, X, 1 * (y > np.median(y)) if is_classifier(model) else y),
        {"n_estimators": sizes},
        metric=metric,
        groups=np.arange(90) // 3,
        sample_weight=rng.uniform(0.5, 2, 90),
        params={OFFSETS[library]: rng.normal(size=90)} if has_offset else {},
        random_state=seed,
    )


@each_library
def test_categories_stay_categories(library):
    (X, y), kinds = linear(120, 2), np.resize([*"uvwxyz"], 120)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(kind=pd.Categorical(kinds))
    own = {"lightgbm": {"min_data_per_group": 2}, "xgboost": {"enable_categorical": True}}
    model = REGRESSORS[library](**own.get(library, {}))
    params = {"lightgbm": {"categorical_feature": ["kind"]}, "catboost": {"cat_features": ["kind"]}}
    y = y + 9 * np.isin(kinds, ["v", "y"])
    curve = same(model, frame, y, params=params.get(library, {}))
    assert 2 * curve.scores[2] < fw.curve(model, X, y, SIZES, cv=ONE).scores[2]


@each_library
def test_sparse_rows_behind_a_step_and_a_log_link(library):
    X, y = linear(80, 3)
    loss = {"lightgbm": "poisson", "xgboost": "count:poisson", "catboost": "Poisson"}[library]
    model = REGRESSORS[library](**{"loss_function" if library == "catboost" else "objective": loss})
    pipeline = make_pipeline(StandardScaler(with_mean=False), model)
    name = pipeline.steps[-1][0]
    grid, params = {f"{name}__n_estimators": [2, 5]}, {f"{name}__{OFFSETS[library]}": X[:, 0] / 9}
    same(pipeline, sparse.csr_matrix(X * (X > 0)), 1.0 * (y > y.mean()), grid, params=params)


@pytest.mark.parametrize(
    ("model", "shortcut"),
    [
        (LGBMRegressor(boosting_type="dart", **LIGHT), None),
        (LGBMRegressor(boosting="rf", colsample_bytree=0.5, **LIGHT), None),
        (LGBMRegressor(objective=squared_error, **LIGHT), "boosting"),
        (LGBMClassifier(objective="multiclassova", **LIGHT), "boosting"),
        (XGBRegressor(booster="dart", rate_drop=0.5, **XGB), None),
        (XGBRegressor(objective=squared_error, **XGB), "boosting"),
        (XGBClassifier(objective="multi:softmax", **XGB), None),
        (CatBoostRegressor(**CAT), None),
        (CatBoostRegressor(l2_leaf_reg=2, **CAT), "boosting"),
        (CatBoostRegressor(leaf_estimation_iterations=2, **CAT), "boosting"),
        (CatBoostRegressor(leaf_estimation_method="Gradient", **CAT), "boosting"),
        (CatBoostRegressor(learning_rate=0.3, monotone_constraints=[1, 0, 0], **CAT), None),
    ],
    ids=range(12),
)
def test_only_the_same_model_is_shared(model, shortcut):
    X, y = labelled(60, 3, classes=3) if is_classifier(model) else linear(60, 3)
    same(model, X, y, {"n_estimators": [2, 6]}, shortcut)


def test_a_callback_may_read_the_number_of_rounds():
    params = {"callbacks": [reset_parameter(learning_rate=lambda done: 1 / (2 + done))]}
    same(REGRESSORS["lightgbm"](), *linear(60, 3), shortcut=None, params=params)


def test_an_alias_overrides_n_estimators():
    curve = same(REGRESSORS["lightgbm"](), *linear(60, 3), {"num_iterations": [2, 6]})
    assert curve.scores[0] != curve.scores[1]
    curve = same(REGRESSORS["lightgbm"](num_trees=3), *linear(60, 3))
    assert len(set(curve.scores)) == 1


def test_rounds_that_add_no_tree():
    X = linear(80, 4)[0]
    model = REGRESSORS["lightgbm"](colsample_bytree=0.25, min_split_gain=150)
    y = 10 * X[:, 0]
    assert 1 < model.set_params(n_estimators=20).fit(X, y).n_estimators_ < 15
    same(model, X, y, {"n_estimators": [2, 5, 10, 20]})


@pytest.mark.parametrize(
    ("make", "columns", "has_categories", "fits"),
    [
        (REGRESSORS, 3, False, 1),
        (REGRESSORS, 3, True, 2),
        (CLASSIFIERS, 19, False, 2),
        (CLASSIFIERS, 20, False, 1),
    ],
    ids=["numbers", "categories", "narrow", "wide"],
)
def test_catboost_sets_small_models_up_otherwise(make, columns, has_categories, fits):
    X, y = labelled(60, columns)
    X = pd.DataFrame(X).apply(lambda each: each.round().astype(int))
    params = {"cat_features": [0, 1]} if has_categories else {}
    grid = {"iterations": [5, 199, 200]}
    assert same(make["catboost"](), X, y, grid, params=params).plan.fits == 2 * fits


@pytest.mark.parametrize(("metric", "fits"), [("auc", 2), (["auc", "binary_logloss"], 6)], ids=str)
def test_early_stopping_by_a_score_or_by_several(metric, fits):
    model = CLASSIFIERS["lightgbm"](early_stopping_rounds=4, metric=metric)
    assert same(model, *labelled(200, 3), {"n_estimators": [2, 6, 30]}).plan.fits == fits
