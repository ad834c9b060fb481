"""Least squares and ridge regression."""

from pathlib import Path

import numpy as np
import pandas as pd
from cvmatrix.cvmatrix import CVMatrix
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.pipeline import make_pipeline

import foldwise as fw
from benchmarks.race import Race
from benchmarks.workloads import grid_search, workload

ALPHAS = np.geomspace(1e-2, 1e6, 100)


def with_cvmatrix(X, y, folds):
    matrices = CVMatrix(center_X=True, center_Y=True, scale_X=False, scale_Y=False, copy=False)
    matrices.fit(X, y[:, None])
    errors = np.zeros(len(ALPHAS))
    for fold in range(folds.max() + 1):
        rows = np.flatnonzero(folds == fold)
        (gram, cross), (centre, _, y_centre, _) = matrices.training_XTX_XTY(rows)
        values, vectors = np.linalg.eigh(gram)
        slopes = vectors @ (vectors.T @ cross / (values[:, None] + ALPHAS))
        residuals = (X[rows] - centre) @ slopes - (y[rows, None] - y_centre)
        errors += np.einsum("mc,mc->c", residuals, residuals)
    return errors / len(y)


def ridge_folds(rows, columns, target):
    X, y, folds = workload(rows, columns)
    grid, design = {"alpha": ALPHAS}, fw.given(folds)
    peers = {"cvmatrix and eigh": lambda: with_cvmatrix(X, y, folds)}
    if columns > rows:
        peers |= grid_search(Ridge(), X, y, grid, folds)
    return Race(
        f"ridge, {rows:,} × {columns:,}, 100 penalties, 10 folds",
        lambda: fw.curve(Ridge(), X, y, grid, cv=design).scores,
        peers,
        target,
    )


def ridge_left_out(rows, columns, target):
    X, y, _ = workload(rows, columns)
    return Race(
        f"ridge, {rows:,} × {columns:,}, 100 penalties, leave-one-out",
        lambda: fw.curve(Ridge(), X, y, {"alpha": ALPHAS}, cv="loo").scores,
        {
            "RidgeCV": lambda: (
                RidgeCV(ALPHAS, store_cv_results=True).fit(X, y).cv_results_.mean(axis=0)
            )
        },
        target,
    )


def auto():
    table = pd.read_csv(Path(__file__).parents[2] / "examples" / "auto.csv")
    X, y = table[["horsepower"]].to_numpy(float), table["mpg"].to_numpy()
    model = make_pipeline(fw.OrthogonalPolynomial(), LinearRegression())
    grid = {"orthogonalpolynomial__degree": range(1, 11)}
    return Race(
        "Auto, degrees 1 to 10, leave-one-out",
        lambda: fw.curve(model, X, y, grid, cv="loo").scores,
        grid_search(model, X, y, grid, np.arange(len(y))),
        target=2000,
    )


def races():
    yield auto()
    yield ridge_folds(200_000, 50, target=3)
    yield ridge_left_out(20_000, 200, target=25)
    for shape in [(100, 5), (2_000_000, 10), (200, 1_000)]:
        yield ridge_folds(*shape, target=2)
    for shape in [(100, 5), (500_000, 10), (200, 5_000)]:
        yield ridge_left_out(*shape, target=2)
