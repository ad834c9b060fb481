"""Ten numbers of trees, in LightGBM, XGBoost and CatBoost."""

from importlib import import_module

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit

import foldwise as fw
from benchmarks.race import Race
from benchmarks.workloads import grid_search, workload

ROWS, COLUMNS = 5_000, 20
SIZES = np.arange(30, 301, 30)
GRID = {"n_estimators": SIZES.tolist()}
QUIET = {"verbose": 0, "allow_writing_files": False}


def lightgbm_cv(X, y, splits):
    import lightgbm

    settings = {"objective": "regression", "verbose": -1}
    found = lightgbm.cv(settings, lightgbm.Dataset(X, y), SIZES[-1], splits)
    return np.array(found["valid l2-mean"])[SIZES - 1]


def xgboost_cv(X, y, splits):
    import xgboost

    found = xgboost.cv({}, xgboost.DMatrix(X, y), SIZES[-1], folds=splits)
    return (found["test-rmse-mean"] ** 2 + found["test-rmse-std"] ** 2).to_numpy()[SIZES - 1]


# `lightgbm.cv` bins all the rows at once, test rows included, so its models are not quite these.
LIBRARIES = [
    ("lightgbm", "LGBMRegressor", {"verbose": -1}, lightgbm_cv, 0.02),
    ("xgboost", "XGBRegressor", {}, xgboost_cv, 1e-6),
    ("catboost", "CatBoostRegressor", {"learning_rate": 0.1, **QUIET}, None, None),
]


def races_of(library, kind, settings, own_cv, tolerance):
    X, y, folds = workload(ROWS, COLUMNS)
    model = getattr(import_module(library), kind)(**settings)
    work, splits = f"{kind}, 10 sizes, {ROWS:,} × {COLUMNS}", list(PredefinedSplit(folds).split())

    def ours():
        return fw.curve(model, X, y, GRID, cv=fw.given(folds)).scores

    # Workers do best with one thread each.
    single = clone(model).set_params(**{"thread_count" if library == "catboost" else "n_jobs": 1})
    peers, parallel = grid_search(model, X, y, GRID, folds), "GridSearchCV(n_jobs=-1)"
    peers[parallel] = grid_search(single, X, y, GRID, folds)[parallel]
    yield Race(work, ours, peers, target=4)
    if own_cv:
        peer = {f"{library}.cv": lambda: own_cv(X, y, splits)}
        yield Race(f"{work}, against its own cv", ours, peer, target=1, tolerance=tolerance)


def races():
    for each in LIBRARIES:
        yield from races_of(*each)
