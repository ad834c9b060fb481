"""Ridge regression for many targets at once."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit

import foldwise as fw
from benchmarks.race import Race, Unavailable
from benchmarks.workloads import workload


def race(rows, columns, targets, target):
    X, _, folds = workload(rows, columns)
    rng, alphas = np.random.default_rng(1), np.geomspace(1e-2, 1e4, 20)
    Y = X @ rng.normal(size=(columns, targets)) / columns**0.5 + rng.normal(size=(rows, targets))
    X, Y = X - X.mean(axis=0), Y - Y.mean(axis=0)
    model = Ridge(fit_intercept=False)  # himalaya would take an intercept from all the rows

    def himalaya():
        try:
            from himalaya.ridge import RidgeCV
        except ImportError as error:
            raise Unavailable("pip install himalaya") from error
        search = RidgeCV(alphas, cv=PredefinedSplit(folds), solver_params={"local_alpha": False})
        return -search.fit(X, Y).cv_scores_.mean()

    def ours(**keywords):
        return fw.curve(model, X, Y, {"alpha": alphas}, cv=fw.given(folds), **keywords).scores.min()

    return Race(
        f"ridge, {rows:,} × {columns:,}, {targets:,} targets, 20 penalties, 10 folds",
        ours,
        {"himalaya's RidgeCV": himalaya},
        target,
        converged=lambda: ours(shortcuts=False, train=False),
    )


def races():
    yield race(5_000, 200, 500, target=20)
    yield race(300, 20, 5, target=2)
    yield race(200, 1_000, 50, target=2)
