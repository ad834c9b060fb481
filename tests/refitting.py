"""The independent answer: plain scikit-learn, refitted on every split."""

import warnings

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

import foldwise as fw


def fitted(estimator, X, y, rows, weights=None):
    model, keywords = clone(estimator), {}
    if weights is not None:
        prefix = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
        keywords[f"{prefix}sample_weight"] = weights[rows]
    with warnings.catch_warnings(action="ignore"):
        return model.fit(_safe_indexing(X, rows), np.asarray(y)[rows], **keywords)


def row_losses(model, X, y, metric):
    if metric == "mse":
        return (model.predict(X) - y) ** 2
    if metric == "error":
        return 1.0 * (model.predict(X) != y)
    observed = (model.predict_proba(X) * (y[:, None] == model.classes_)).sum(axis=1)
    return -np.log(np.clip(observed, np.finfo(float).eps, 1 - np.finfo(float).eps))


def refit_scores(estimator, X, y, grid, splits, metric="mse", weights=None):
    """Return the pooled scores (candidates,) and the fold scores (candidates, splits)."""
    y, scoring = np.asarray(y), np.ones(len(y)) if weights is None else weights
    totals = []
    for setting in ParameterGrid(grid):
        candidate = clone(estimator).set_params(**setting)
        models = ((fitted(candidate, X, y, train, weights), test) for train, test in splits)
        totals.append(
            [scoring[t] @ row_losses(m, _safe_indexing(X, t), y[t], metric) for m, t in models]
        )
    masses = np.array([scoring[test].sum() for _, test in splits])
    return np.sum(totals, axis=1) / masses.sum(), totals / np.where(masses > 0, masses, np.nan)


def assert_equals_plain_loop(estimator, X, y, grid, cv, *, shortcut, rtol=1e-8, **keywords):
    """Check a curve against a plain loop, pooled and in each fold, and which path it took."""
    metric = keywords.pop("metric", "error" if is_classifier(estimator) else "mse")
    curve = fw.curve(estimator, X, y, grid, cv=cv, metric=metric, **keywords)
    splits = list(cv.split(X, y, keywords.get("groups")))
    pooled, folds = refit_scores(
        estimator, X, y, grid, splits, metric, keywords.get("sample_weight")
    )
    assert curve.plan.shortcut == shortcut
    np.testing.assert_allclose(curve.scores, pooled, rtol=rtol)
    if curve.fold_scores is not None:
        np.testing.assert_allclose(curve.fold_scores, folds, rtol=rtol)
    return curve


def assert_shortcut_changes_nothing(estimator, X, y, grid, *, shortcut, rtol=1e-8, **keywords):
    """Check `shortcuts=True` against `False`, and which path it took."""
    fast = fw.curve(estimator, X, y, grid, n_jobs=1, **keywords)
    slow = fw.curve(estimator, X, y, grid, n_jobs=1, shortcuts=False, **keywords)
    assert (fast.plan.shortcut, slow.plan.shortcut) == (shortcut, None)
    np.testing.assert_allclose(fast.scores, slow.scores, rtol=rtol)
    floor = rtol * np.nanmin(np.abs(slow.scores))  # a fold or a training score may be nearly zero
    np.testing.assert_allclose(fast.train_scores, slow.train_scores, rtol=rtol, atol=floor)
    if slow.fold_scores is not None:
        np.testing.assert_allclose(fast.fold_scores, slow.fold_scores, rtol=rtol, atol=floor)
    return fast


def refits(result):
    """Count the estimator's fits that gave scores, as against those that checked a shortcut."""
    return result.plan.fits - result.plan.trials
