"""The lasso and the elastic net."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import ElasticNet, ElasticNetCV
from sklearn.model_selection import PredefinedSplit

import foldwise as fw
from benchmarks.r_peer import in_r
from benchmarks.race import Race
from benchmarks.workloads import workload

GLMNET = "cv.glmnet(X, y, lambda = alphas, foldid = folds + 1, standardize = FALSE)$cvm"


def falling_alphas(X, y, count, depth, l1_ratio=1.0):
    largest = np.abs(X.T @ (y - y.mean())).max() / len(y) / l1_ratio
    return largest * np.geomspace(1, depth, count)


def with_scikit_learn(X, y, alphas, folds, l1_ratio=1.0, **settings):
    search = ElasticNetCV(l1_ratio=l1_ratio, alphas=alphas, cv=PredefinedSplit(folds), **settings)
    return np.average(search.fit(X, y).mse_path_, axis=1, weights=np.bincount(folds))


def sparse_workload(rows, columns):
    """Return X with one entry in a hundred, y from one column in fifty, and ten folds."""
    rng = np.random.default_rng(0)
    X = sparse.random_array(
        (rows, columns), density=0.01, rng=rng, data_sampler=rng.standard_normal
    )
    mean = X @ np.where(np.arange(columns) % 50, 0, rng.standard_normal(columns))
    return (
        X.tocsr(),
        mean + 0.5 * mean.std() * rng.standard_normal(rows),
        rng.permutation(rows) % 10,
    )


def race(data, depth, target, l1_ratio=1.0, glmnet=False):
    X, y, folds = data
    alphas, model = falling_alphas(X, y, 100, depth, l1_ratio), ElasticNet(l1_ratio=l1_ratio)
    name, peer = ("lasso", "LassoCV") if l1_ratio == 1 else ("elastic net", "ElasticNetCV")

    def scikit_learn(**settings):
        return lambda: with_scikit_learn(X, y, alphas, folds, l1_ratio, **settings)

    peers = {peer: scikit_learn(), f"{peer}(n_jobs=-1)": scikit_learn(n_jobs=-1)}
    if glmnet:  # it scales y, so only its lasso is the same model
        peers["cv.glmnet"] = in_r("glmnet", GLMNET, X=X, y=y, alphas=alphas, folds=folds)
    return Race(
        f"{name}, {'sparse ' * sparse.issparse(X)}{len(y):,} × {X.shape[1]:,}, "
        f"100 penalties down to {depth:g}",
        lambda: fw.curve(model, X, y, {"alpha": alphas}, cv=fw.given(folds)).scores,
        peers,
        target,
        converged=scikit_learn(tol=1e-7, max_iter=100_000, n_jobs=-1),
    )


def races():
    yield race(workload(100_000, 100), 1e-3, target=15)
    yield race(workload(200, 5_000), 1e-2, target=2, glmnet=True)
    yield race(workload(100, 5), 1e-3, target=2, glmnet=True)
    yield race(workload(300, 217), 1e-3, target=2, l1_ratio=0.5)
    yield race(sparse_workload(1_000, 3_000), 1e-2, target=2)
