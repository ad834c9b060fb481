"""Kernel ridge, partial least squares, the ridge classifier and support vector machines."""

import contextlib
import io
from functools import partial

import numpy as np
from himalaya.kernel_ridge import solve_kernel_ridge_cv_eigenvalues
from ikpls.fast_cross_validation.numpy import PLS
from sklearn.base import is_classifier
from sklearn.cross_decomposition import PLSRegression
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import foldwise as fw
from benchmarks.race import Race
from benchmarks.workloads import grid_search, workload

ALPHAS = np.geomspace(1e-3, 1e2, 20)


def kernel_ridge(rows, columns):
    X, y, folds = workload(rows, columns)

    def with_himalaya():
        errors = []

        def score(truth, predicted):  # it returns only the best penalty's score
            errors.append(((predicted - truth) ** 2).sum(axis=(-2, -1)))
            return -errors[-1][:, None]

        cv = PredefinedSplit(folds)
        solve_kernel_ridge_cv_eigenvalues(rbf_kernel(X), y[:, None], ALPHAS, score, cv)
        return np.sum(errors, axis=0) / rows

    model, design = KernelRidge(kernel="rbf"), fw.given(folds)
    return Race(
        f"kernel ridge, {rows:,} × {columns}, 20 penalties, 10 folds",
        lambda: fw.curve(model, X, y, {"alpha": ALPHAS}, cv=design).scores,
        {"himalaya": with_himalaya},
        target=10,
    )


def squared_errors(truth, predicted):
    return ((predicted - truth) ** 2).sum(axis=(1, 2))


def pls(rows, columns, most, target):
    X, y, folds = workload(rows, columns)

    def with_ikpls(n_jobs):
        with contextlib.redirect_stdout(io.StringIO()):
            by_fold = PLS(algorithm=2, ddof=1, copy=False).cross_validate(
                X, y[:, None], most, folds, squared_errors, n_jobs=n_jobs, verbose=0
            )
        return sum(by_fold.values()) / rows

    grid, design = {"n_components": range(1, most + 1)}, fw.given(folds)
    return Race(
        f"partial least squares, {rows:,} × {columns}, {most} sizes, 10 folds",
        lambda: fw.curve(PLSRegression(), X, y, grid, cv=design).scores,
        {"ikpls": partial(with_ikpls, 1), "ikpls(n_jobs=-1)": partial(with_ikpls, -1)},
        target,
    )


def searched(name, estimator, shape, grid):
    """Race `GridSearchCV` on all cores, which is its fastest on work of these sizes."""
    classify = is_classifier(estimator)
    X, y, folds = workload(*shape, classes=classify)
    metric, scoring = ("accuracy",) * 2 if classify else ("mse", "neg_mean_squared_error")
    peers, design = grid_search(estimator, X, y, grid, folds, scoring), fw.given(folds)
    del peers["GridSearchCV"]
    return Race(
        f"{name}, {shape[0]:,} × {shape[1]:,}, 10 folds",
        lambda: fw.curve(estimator, X, y, grid, cv=design, metric=metric, train=False).scores,
        peers,
        target=2,
    )


def races():
    yield kernel_ridge(2_000, 20)
    scaled = make_pipeline(StandardScaler(), KernelRidge(kernel="rbf"))
    grid = {"kernelridge__alpha": ALPHAS}
    yield searched("scaler and kernel ridge, 20 penalties", scaled, (1_000, 20), grid)
    yield pls(5_000, 500, 30, target=1.5)
    yield searched(
        "ridge classifier, 20 penalties", RidgeClassifier(), (20_000, 50), {"alpha": ALPHAS}
    )
    costs = {"C": np.geomspace(0.01, 10, 7)}
    yield searched("SVC, 7 values of C", SVC(), (3_000, 20), costs)
    yield searched("SVR, 7 values of C", SVR(), (2_000, 20), costs)
