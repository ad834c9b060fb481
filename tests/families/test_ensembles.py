import numpy as np
import pandas as pd
import pytest
from problems import labelled, linear
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from scipy import sparse
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise as fw
from foldwise.families.ensembles import path as ensembles

TWO = KFold(2, shuffle=True, random_state=0)
SIZES = [4, 1, 6]
MODELS = [
    (ensemble.RandomForestRegressor(max_features=2, max_samples=0.7), "forest"),
    (ensemble.RandomForestClassifier(class_weight="balanced_subsample"), "forest"),
    (ensemble.ExtraTreesRegressor(min_samples_leaf=2), "forest"),
    (ensemble.ExtraTreesClassifier(), "forest"),
    (ensemble.GradientBoostingRegressor(loss="huber", subsample=0.6), "boosting"),
    (ensemble.GradientBoostingClassifier(max_features=1), "boosting"),
    (ensemble.HistGradientBoostingRegressor(min_samples_leaf=3, max_features=0.5), "boosting"),
    (ensemble.HistGradientBoostingClassifier(min_samples_leaf=3), "boosting"),
]


def knob(model):
    return "max_iter" if hasattr(model, "max_iter") else "n_estimators"


@pytest.mark.parametrize(("model", "shortcut"), MODELS)
def test_smaller_models_are_the_start_of_the_largest(model, shortcut):
    classify = "Classifier" in type(model).__name__
    X, y = labelled(60, 3, classes=3) if classify else linear(60, 3)
    options = {"sample_weight": np.linspace(0.5, 2, 60), "groups": np.arange(60) % 7}
    for metric in ["error", "log_loss"] if classify else ["mse"]:
        curve = assert_equals_plain_loop(
            type(model)(**model.get_params() | {"random_state": 1}),
            *(X, y, {knob(model): SIZES}, GroupKFold(2)),
            shortcut=shortcut,
            metric=metric,
            n_jobs=1,
            **options,
        )
        assert curve.plan.fits == 3


@pytest.mark.parametrize(("model", "shortcut"), [MODELS[1], MODELS[5]])
def test_open_seeds_repeated_rows_and_a_missing_class(model, shortcut):
    X, y = labelled(60, 3, classes=3)
    labels, rng = np.array(["pear", "apple", "fig"])[y], np.random.default_rng(0)
    splits = [(rng.choice(np.flatnonzero(y[:40] != 1), 50), np.arange(40, 60))]
    assert_shortcut_changes_nothing(
        model, X, labels, {knob(model): SIZES}, shortcut=shortcut, cv=splits, metric="brier"
    )


@pytest.mark.parametrize(
    "model",
    [
        ensemble.GradientBoostingRegressor(),
        ensemble.HistGradientBoostingRegressor(early_stopping=True),
    ],
)
def test_a_model_that_stops_early_stays_as_it_stopped(model):
    model.set_params(n_iter_no_change=2, learning_rate=0.9, tol=0.1, random_state=0)
    grid = {knob(model): [1, 40, 50]}
    curve = assert_equals_plain_loop(model, *linear(120), grid, TWO, shortcut="boosting")
    assert curve.scores[0] != pytest.approx(curve.scores[1], rel=1e-12) == curve.scores[2]


def test_frames_gaps_sparse_rows_and_tiles(monkeypatch):
    monkeypatch.setattr(ensembles, "MOST_LEAVES", 100)
    (X, y), forest = linear(50, 2), ensemble.RandomForestRegressor(random_state=0)
    for table in (np.where(X > 1, np.nan, X), sparse.csr_matrix(X * (X > 0))):
        assert_equals_plain_loop(forest, table, y, {"n_estimators": SIZES}, TWO, shortcut="forest")
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(town=["x", "y"] * 25)
    columns = make_column_transformer((StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["town"]))
    grid = {
        "randomforestregressor__n_estimators": SIZES,
        "randomforestregressor__max_depth": [1, 3],
    }
    assert_equals_plain_loop(make_pipeline(columns, forest), frame, y, grid, TWO, shortcut="forest")


def test_the_plan_counts_the_real_fits(monkeypatch):
    kind, sizes = ensemble.ExtraTreesRegressor, []
    fit = kind.fit
    monkeypatch.setattr(kind, "fit", lambda m, X, y: sizes.append(m.n_estimators) or fit(m, X, y))
    curve = fw.curve(kind(), *linear(), {"n_estimators": SIZES}, cv=3, n_jobs=1)
    assert sizes == [6] * curve.plan.fits == [6] * 4
    assert fw.explain(kind(), *linear()).shortcut is None


def test_an_invalid_size_fails_alone():
    grid = {"n_estimators": [0, 2, 3]}
    curve = fw.curve(ensemble.ExtraTreesRegressor(), *linear(), grid, cv=2, n_jobs=1)
    assert np.isnan(curve.scores).tolist() == [True, False, False]
