"""Poisson and gamma regression. Every answer is the held-out deviance, for each penalty."""

import numpy as np
from sklearn.linear_model import GammaRegressor, PoissonRegressor

import foldwise as fw
from benchmarks.r_peer import in_r
from benchmarks.race import Race
from benchmarks.workloads import grid_search, workload

ALPHAS = np.geomspace(1, 1e-4, 20)
TIGHT = {"solver": "newton-cholesky", "tol": 1e-10}


def counts(rows, columns):
    """Return X, counts that are overdispersed given X, and each row's fold."""
    X, y, folds = workload(rows, columns)
    return X, np.random.default_rng([0, 1]).poisson(np.exp(0.7 * y / y.std())), folds


def race(name, model, X, y, folds, target, **other_peers):
    grid, metric = {"alpha": ALPHAS}, f"{name.lower()}_deviance"

    def searches(**settings):
        return grid_search(model(**settings), X, y, grid, folds, f"neg_mean_{metric}")

    return Race(
        f"{name}, {X.shape[0]:,} × {X.shape[1]:,}, {len(ALPHAS)} penalties, 10 folds",
        lambda: fw.curve(model(), X, y, grid, cv=fw.given(folds), metric=metric).scores,
        searches() | other_peers,
        target,
        converged=searches(**TIGHT)["GridSearchCV(n_jobs=-1)"],
    )


def poisson(X, y, folds, target):
    code = """cv.glmnet(X, y, family = "poisson", alpha = 0, lambda = alphas, foldid = folds + 1,
                        standardize = FALSE)$cvm"""
    glmnet = in_r("glmnet", code, X=X, y=y, alphas=ALPHAS, folds=folds)
    return race("Poisson", PoissonRegressor, X, y, folds, target, **{"cv.glmnet": glmnet})


def races():
    yield poisson(*counts(50_000, 50), target=5)
    yield poisson(*counts(500, 10), target=2)
    X, y, folds = workload(5_000, 30)
    amounts = np.random.default_rng(1).gamma(2, 500 * np.exp(0.7 * y / y.std()))
    yield race("gamma", GammaRegressor, X, amounts, folds, target=2)
