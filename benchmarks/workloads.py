"""Data for the races: neighbouring columns correlate at 0.5, and ten of them matter."""

import numpy as np
from scipy.special import expit
from sklearn.model_selection import GridSearchCV, PredefinedSplit


def workload(rows, columns, classes=False, seed=0):
    """Return X, y, and each row's fold out of ten."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    for previous, column in zip(X.T, X.T[1:], strict=False):
        column *= np.sqrt(0.75)
        column += previous / 2
    count, effects = min(10, columns), np.zeros(columns)
    sizes = rng.choice([-1, 1], count) * rng.uniform(0.3, 1, count)
    effects[rng.choice(columns, count, replace=False)] = sizes
    mean = X @ effects
    if classes:
        y = 1.0 * (rng.random(rows) < expit(mean))
    else:
        y = mean + 0.7 * mean.std() * rng.standard_normal(rows)
    return X, y, rng.permutation(rows) % 10


def grid_search(estimator, X, y, grid, folds, scoring="neg_mean_squared_error"):
    """Return `GridSearchCV` as peers, on one core and on all, each giving un-negated scores."""
    cv = PredefinedSplit(folds)
    sizes = np.bincount(folds)

    def search(n_jobs):
        found = GridSearchCV(estimator, grid, scoring=scoring, cv=cv, refit=False, n_jobs=n_jobs)
        results = found.fit(X, y).cv_results_
        by_fold = [results[f"split{fold}_test_score"] for fold in range(len(sizes))]
        return np.average(by_fold, axis=0, weights=sizes) * (-1 if "neg_" in scoring else 1)

    return {"GridSearchCV": lambda: search(None), "GridSearchCV(n_jobs=-1)": lambda: search(-1)}
