"""Logistic regression. Every answer is the held-out log loss, for each penalty."""

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import PredefinedSplit

import foldwise as fw
from benchmarks.r_peer import in_r
from benchmarks.race import Race
from benchmarks.workloads import grid_search, workload


def classes_of(rows, columns, classes):
    """Return the usual workload, with more classes cut from its numeric target."""
    X, y, folds = workload(rows, columns, classes=classes == 2)
    if classes > 2:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    return X, y, folds


def ours(model, X, y, Cs, folds):
    return fw.curve(model, X, y, {"C": Cs}, cv=fw.given(folds), metric="log_loss").scores


def settings_for(X):
    """On a wide table the default `tol` stops far from the optimum, which is another answer."""
    return {"tol": 1e-8, "max_iter": 1_000_000} if X.shape[1] > X.shape[0] else {}


def path_search(X, y, Cs, folds, n_jobs=None, **settings):
    search = LogisticRegressionCV(
        Cs=Cs,
        l1_ratios=[0],
        cv=PredefinedSplit(folds),
        scoring="neg_log_loss",
        refit=False,
        use_legacy_attributes=False,
        n_jobs=n_jobs,
        **settings,
    )
    return -np.average(search.fit(X, y).scores_[:, 0], axis=0, weights=np.bincount(folds))


def ridge(X, y, folds, count, target):
    Cs = np.geomspace(1e-4, 100, count) if count > 1 else np.ones(1)
    peers = {
        "LogisticRegressionCV": lambda: path_search(X, y, Cs, folds),
        "LogisticRegressionCV(n_jobs=-1)": lambda: path_search(X, y, Cs, folds, -1),
    }
    if count == 1:
        peers |= grid_search(LogisticRegression(), X, y, {"C": Cs}, folds, "neg_log_loss")
    return Race(
        f"logistic L2, {described(X, y)}, {count} value{'s' * (count > 1)} of C, 10 folds",
        lambda: ours(LogisticRegression(**settings_for(X)), X, y, Cs, folds),
        peers,
        target,
        converged=lambda: path_search(X, y, Cs, folds, solver="newton-cg", tol=1e-10),
    )


def lasso(X, y, folds, target):
    indicators = y[:, None] == np.unique(y)
    largest = np.abs(X.T @ (indicators - indicators.mean(axis=0))).max() / len(y)
    lambdas = largest * np.geomspace(1, 1e-2, 100)
    Cs = 1 / (lambdas * (folds != 0).sum())  # the folds are equal in size
    family = "binomial" if indicators.shape[1] == 2 else "multinomial"

    def glmnet(extra=""):
        # Its own deviance clips probabilities at 1e-5, which log loss does not.
        code = f"""
            link <- cv.glmnet(X, y, family = "{family}", lambda = lambdas, foldid = folds + 1,
                              standardize = FALSE, keep = TRUE{extra})$fit.preval
            if (is.matrix(link)) colMeans(log1p(exp(link)) - y * link) else apply(
                link, 3, function(s) mean(log(rowSums(exp(s))) - s[cbind(seq_along(y), y + 1)]))
        """
        return in_r("glmnet", code, X=X, y=y, lambdas=lambdas, folds=folds)

    model = LogisticRegression(l1_ratio=1, solver="saga", **{"max_iter": 10_000, **settings_for(X)})
    return Race(
        f"logistic L1, {described(X, y)}, 100 penalties, 10 folds",
        lambda: ours(model, X, y, Cs, folds),
        {"cv.glmnet": glmnet()},
        target,
        converged=lambda: glmnet(", thresh = 1e-12")().answer,
    )


def described(X, y):
    classes = len(np.unique(y))
    shape = f"{X.shape[0]:,} × {X.shape[1]:,}"
    return shape + f", {classes} classes" * (classes > 2) + ", tol=1e-8" * bool(settings_for(X))


def races():
    yield ridge(*classes_of(20_000, 50, 2), count=20, target=3)
    yield lasso(*classes_of(2_000, 200, 2), target=2)
    yield ridge(*classes_of(100, 20, 2), count=1, target=2)
    for shape in [(700, 22, 2), (1_000, 40, 6), (200, 2_000, 2)]:
        yield ridge(*classes_of(*shape), count=13, target=2)
    for shape in [(500, 20, 3), (100, 500, 2)]:
        yield lasso(*classes_of(*shape), target=2)
