"""Pipelines whose leading steps cost more than their model."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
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


def races():
    yield components()
    yield mixed_frame()
