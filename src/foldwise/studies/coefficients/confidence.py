"""Classical intervals: t for least squares, and profile likelihood for logistic regression."""

import numpy as np
from scipy.special import expit, stdtrit

from foldwise.errors import FoldwiseError
from foldwise.inference.sandwich import sandwich_errors
from foldwise.linalg.posterior import Posterior
from foldwise.notes import note
from foldwise.studies.coefficients.result import Bounded
from foldwise.studies.coefficients.terms import Terms


def confidence(terms: Terms, level: float) -> Bounded:
    """Bound the coefficients of a fit by plain maximum likelihood."""
    data = terms.data
    if reason := terms.departure():
        plain = "LinearRegression()" if data.classes is None else "LogisticRegression(C=np.inf)"
        raise FoldwiseError(
            f"Confidence intervals would not cover, since {reason}; "
            f"use {plain} on terms chosen in advance, or method='bootstrap'."
        )
    if data.classes is None:
        fit = Posterior.of(data.X, data.y, data.weights, terms.has_intercept)
        estimates = np.r_[fit.intercept, fit.slopes][not terms.has_intercept :]
        residuals, curvatures = data.y - fit.mean_at(data.X), np.ones(data.n)
    else:
        likelihood = terms.likelihood()
        estimates, fitted = likelihood.estimates, expit(likelihood.linear)
        residuals, curvatures = likelihood.y - fitted, fitted * (1 - fitted)
    if data.weights is not None or data.groups is not None:
        ends = _robust(terms, estimates, residuals, curvatures, level)
        units = "rows" if data.groups is None else "groups"
        rule, given = "sandwich", f"the {units} are independent and not few"
    elif data.classes is None:
        half_widths = fit.half_widths(fit.coefficient_spreads(), level)[not terms.has_intercept :]
        ends = estimates + np.outer([-1, 1], half_widths)
        rule, given = "t", "the model is right and its errors independent, with one variance"
    else:
        ends = likelihood.profile_bounds(level)
        if np.isnan(ends).any():
            note("An interval lacks an end, because the terms all but separate the classes.")
        rule, given = "profile likelihood", "the model is right and the rows independent"
    estimates, low, high = (np.r_[[0.0] * (not terms.has_intercept), x] for x in (estimates, *ends))
    return Bounded(
        estimates,
        low,
        high,
        f"Over repeated samples, {level * 100:g}% of such confidence intervals ({rule}) hold the "
        f"true coefficient, if {given}.",
    )


def _robust(
    terms: Terms,
    estimates: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    level: float,
) -> np.ndarray:
    data = terms.data
    weights = np.ones(data.n) if data.weights is None else data.weights
    errors = sandwich_errors(terms.design(), weights * residuals, weights * curvatures, data.groups)
    if np.isinf(errors).any():
        note("An interval is endless where a coefficient rests on a single row or group.")
    freedom = int(np.count_nonzero(weights)) - len(estimates)
    if data.groups is not None:
        freedom = max(1, len(np.unique(data.groups[weights > 0])) - 1)
    return estimates + np.outer([-1, 1], stdtrit(freedom, (1 + level) / 2) * errors)
