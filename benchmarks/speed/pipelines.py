"""Pipelines whose leading steps cost more than their model."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise as fw
from benchmarks.race import Race
from benchmarks.workloads import grid_search, workload


def against_grid_search(work, model, X, y, grid, folds, target):
    return Race(
        work,
        lambda: fw.curve(model, X, y, grid, cv=fw.given(folds)).scores,
        grid_search(model, X, y, grid, folds),
        target,
    )


def components():
    X, y, folds = workload(5_000, 30)
    model = make_pipeline(StandardScaler(), PCA(), LinearRegression())
    work = "scaler, PCA, least squares, 5,000 × 30, all sizes"
    return against_grid_search(work, model, X, y, {"pca__n_components": range(1, 31)}, folds, 50)


def mixed_frame():
    (X, y, folds), rng = workload(1_000, 11), np.random.default_rng(1)
    numbers, labels = list("abcdefgh"), list("ijk")
    frame = pd.DataFrame(X[:, :8], columns=numbers).mask(rng.random((len(y), 8)) < 0.1)
    frame[labels] = np.array(["low", "fair", "good", "high"])[np.digitize(X[:, 8:], [-1, 0, 1])]
    columns = make_column_transformer(
        (SimpleImputer(), numbers), (OneHotEncoder(handle_unknown="ignore"), labels)
    )
    model = make_pipeline(columns, StandardScaler(), Ridge())
    work = "imputer, one-hot, scaler, ridge on a frame of 1,000 rows, 20 penalties"
    grid = {"ridge__alpha": np.geomspace(1e-2, 1e4, 20)}
    return against_grid_search(work, model, frame, y, grid, folds, target=8)


def usual_pipeline(rows, classes):
    (X, y, folds), rng = workload(rows, 14, classes), np.random.default_rng(1)
    numbers, labels = list("abcdefghij"), list("klmn")
    frame = pd.DataFrame(X[:, :10], columns=numbers)
    frame[labels] = np.array(["low", "fair", "good", "high"])[np.digitize(X[:, 10:], [-1, 0, 1])]
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    encoder = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encoder), labels),
    )
    model = make_pipeline(columns, LogisticRegression() if classes else Ridge())
    cv, scoring = PredefinedSplit(folds), "neg_log_loss" if classes else "neg_mean_squared_error"

    def peer(n_jobs):
        return -cross_val_score(model, frame, y, cv=cv, scoring=scoring, n_jobs=n_jobs)

    return Race(
        f"assess: impute, one-hot, scale, {'logistic' if classes else 'ridge'}, {rows:,} × 14",
        lambda: fw.assess(model, frame, y, cv=fw.given(folds)).fold_scores,
        {"cross_val_score": lambda: peer(None), "cross_val_score(n_jobs=-1)": lambda: peer(-1)},
        target=3,
        tolerance=1e-2 if classes else 1e-8,  # scikit-learn stops at its tol
    )


def log_target():
    X, y, folds = workload(5_000, 30)
    ridge = make_pipeline(StandardScaler(), Ridge())
    model = TransformedTargetRegressor(ridge, func=np.log, inverse_func=np.exp)
    grid = {"regressor__ridge__alpha": np.geomspace(1e-2, 1e4, 20)}
    work = "log target around scaler and ridge, 5,000 × 30, 20 penalties"
    return against_grid_search(work, model, X, np.exp(y / 4), grid, folds, target=15)


def filtered():
    X, y, folds = workload(5_000, 100)
    model = make_pipeline(SelectKBest(f_regression), Ridge())
    work = "SelectKBest, then ridge, 5,000 × 100, 20 sizes"
    return against_grid_search(work, model, X, y, {"selectkbest__k": range(5, 101, 5)}, folds, 8)


def resampled():
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline as with_sampler

    X, y, folds = workload(5_000, 30)
    y, grid = y > np.quantile(y, 0.85), {"logisticregression__C": np.geomspace(1e-3, 100, 10)}
    model = with_sampler(StandardScaler(), SMOTE(random_state=0), LogisticRegression())
    exact = clone(model).set_params(
        logisticregression__solver="newton-cholesky", logisticregression__tol=1e-12
    )
    return Race(
        "scaler, SMOTE, logistic, 5,000 × 30, 10 values of C",
        lambda: fw.curve(model, X, y, grid, cv=fw.given(folds)).scores,
        grid_search(model, X, y, grid, folds, "neg_log_loss"),
        target=4,
        converged=grid_search(exact, X, y, grid, folds, "neg_log_loss")["GridSearchCV"],
    )


def races():
    yield components()
    yield mixed_frame()
    yield from (usual_pipeline(n, c) for n in (300, 5_000, 100_000) for c in (False, True))
    yield log_target()
    yield filtered()
    yield resampled()
