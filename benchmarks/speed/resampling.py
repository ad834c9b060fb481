"""Nested cross-validation, and the bootstrap's optimism correction."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    cross_val_score,
)

import foldwise as fw
from benchmarks.race import Race
from benchmarks.workloads import workload


def nested_ridge():
    X, y, folds = workload(1_000, 30)
    grid, inner, scoring = {"alpha": np.logspace(-3, 3, 30)}, KFold(10), "neg_mean_squared_error"
    search = GridSearchCV(Ridge(), grid, cv=inner, scoring=scoring)
    tuned = fw.Tuned(Ridge(), grid, cv=inner)

    def peer(n_jobs):
        cv = PredefinedSplit(folds)
        return -cross_val_score(search, X, y, cv=cv, scoring=scoring, n_jobs=n_jobs)

    return Race(
        "nested 10 × 10 ridge, 30 penalties, 1,000 × 30",
        lambda: fw.assess(tuned, X, y, cv=fw.given(folds), train=False).fold_scores,
        {"cross_val_score": lambda: peer(None), "cross_val_score(n_jobs=-1)": lambda: peer(-1)},
        target=100,
    )


def nested_on_the_other_folds():
    """`Tuned` at its default, which tunes on each split's nine training folds."""
    X, y, folds = workload(1_000, 30)
    grid, scoring = {"alpha": np.logspace(-3, 3, 30)}, "neg_mean_squared_error"
    tuned = fw.Tuned(Ridge(), grid)

    def peer(n_jobs):
        search = GridSearchCV(Ridge(), grid, cv=LeaveOneGroupOut(), scoring=scoring)
        settings = {"scoring": scoring, "params": {"groups": folds}, "n_jobs": n_jobs}
        return -cross_val_score(search, X, y, cv=PredefinedSplit(folds), **settings)

    return Race(
        "nested ridge on the other 9 of 10 folds, 30 penalties, 1,000 × 30",
        lambda: fw.assess(tuned, X, y, cv=fw.given(folds), train=False).fold_scores,
        {"cross_val_score": lambda: peer(None), "cross_val_score(n_jobs=-1)": lambda: peer(-1)},
        target=100,
    )


def optimism():
    X, y, _ = workload(1_000, 30, classes=True)
    design = fw.bootstrap(200)
    draws = [train for train, _ in design.split(X, y)]

    def gap(rows, settings):
        chances = LogisticRegression(**settings).fit(X[rows], y[rows]).predict_proba(X)[:, 1]
        return log_loss(y[rows], chances[rows]), log_loss(y, chances)

    def loop(n_jobs=None, **settings):
        own, on_all = np.mean(Parallel(n_jobs)(delayed(gap)(rows, settings) for rows in draws), 0)
        return gap(slice(None), settings)[0] - (own - on_all)

    return Race(
        "200 optimism draws of logistic regression, 1,000 × 30",
        lambda: fw.assess(LogisticRegression(), X, y, cv=design).bootstrap.optimism_corrected,
        {"scikit-learn loop": loop, "scikit-learn loop on all cores": lambda: loop(-1)},
        target=5,
        converged=lambda: loop(solver="newton-cholesky", tol=1e-12),
    )


def races():
    yield nested_ridge()
    yield nested_on_the_other_folds()
    yield optimism()
