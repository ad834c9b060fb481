"""Classical intervals: t, profile likelihood for logistic regression, Wald and sandwiches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import note
from foldwise.inference.coefficients.sandwich import sandwich
from foldwise.inference.coefficients.wald import Covariance, Wald, bounds
from foldwise.linalg.posterior import Posterior
from foldwise.studies.coefficients.hazards import cox_fit
from foldwise.studies.coefficients.log_linear import log_linear_fit
from foldwise.studies.coefficients.result import Bounded
from foldwise.studies.coefficients.terms import Terms

_RIGHT = "the model is right and the rows independent"


def confidence(terms: Terms, level: float, imputations: int, seed: int) -> Bounded:
    """Bound the coefficients of a fit by plain maximum likelihood."""
    if reason := terms.departure():
        raise FoldwiseError(
            f"Confidence intervals would not cover, since {reason}; "
            f"use {terms.link.plain} on terms chosen in advance, or method='bootstrap'."
        )
    if terms.link.event is not None and terms.gaps is None and _are_alike(terms):
        fit, rule = terms.likelihood(), "profile likelihood"
        found, meaning = np.vstack([fit.estimates, fit.profile_bounds(level)]), (rule, _RIGHT)
        if np.isnan(found).any():
            note("An interval lacks an end, because the terms all but separate the classes.")
    else:
        fits = plain_fits(terms, imputations, seed)
        found, meaning = bounds(fits, np.eye(len(fits[0].estimates)), level), rule_of(fits)
        if np.isinf(found).any():
            note("An interval is endless where a coefficient rests on a single row or group.")
    absent = 1 + terms.data.X.shape[1] - found.shape[1]  # an intercept that isn't fitted
    estimates, low, high = np.pad(found, [(0, 0), (absent, 0)])
    return Bounded.by_confidence(estimates, low, high, level, *meaning)


def plain_fits(terms: Terms, imputations: int, seed: int) -> list[Wald]:
    """Fit by maximum likelihood: once, or to each imputed table if there are gaps."""
    fitter: Any = terms.data.outcome.pick(
        "The confidence method",
        numbers=_linear if terms.link.power is None else _log_linear,
        classes=_logistic,
        survival=cox_fit,
    )
    if terms.gaps is None:
        return [fitter(terms)]
    note(
        f"The gaps in {terms.gaps.rows:,} of {terms.data.n:,} rows were imputed {imputations:,} "
        "times, by chained equations with predictive mean matching that used the outcome."
    )
    tables = terms.gaps.imputed(terms.data, imputations, seed)
    return [fitter(terms._replace(data=terms.data.with_X(X[:, terms.kept]))) for X in tables]


def rule_of(fits: Sequence[Wald]) -> tuple[str, str]:
    """Name the rule of the fits' intervals, and what it assumes."""
    rule, given = fits[0].rule, fits[0].given
    if len(fits) == 1:
        return rule, given
    return f"{rule}, pooled by Rubin's rules", f"{given}, and values are missing at random"


def _are_alike(terms: Terms) -> bool:
    return terms.data.weights is None and terms.data.groups is None


def _linear(terms: Terms) -> Wald:
    data = terms.data
    fit = Posterior.of(data.X, data.y, data.weights, terms.has_intercept)
    estimates = np.r_[fit.intercept, fit.slopes] if terms.has_intercept else fit.slopes
    if not _are_alike(terms):
        return _robust(terms, estimates, data.y - fit.mean_at(data.X), np.ones(data.n))
    given = "the model is right and its errors independent, with one variance"
    axes = fit.directions / np.sqrt(fit.precisions) / fit.scale[:, None]
    if terms.has_intercept:
        axes = np.block([[fit.mass**-0.5, -fit.centre @ axes], [0 * axes[:, :1], axes]])
    covariance = Covariance.along(np.sqrt(fit.noise_variance) * axes)
    return Wald(estimates, covariance, fit.freedom, "t", given)


def _logistic(terms: Terms) -> Wald:
    fit = terms.likelihood()
    risks = expit(fit.linear)
    if not _are_alike(terms):
        return _robust(terms, fit.estimates, fit.y - risks, risks * (1 - risks))
    covariance = Covariance.along(fit.readers @ np.linalg.cholesky(np.linalg.inv(fit.hessian)))
    freedom = len(risks) - len(fit.estimates)
    return Wald(fit.estimates, covariance, freedom, "Wald", _RIGHT, is_normal=True)


def _log_linear(terms: Terms) -> Wald:
    """Real counts vary more than Poisson's, so the likelihood's own intervals would not cover."""
    (estimates, means), power = log_linear_fit(terms), terms.link.power
    assert power is not None
    residuals = (terms.data.y - means) * means ** (1 - power)
    return _robust(terms, estimates, residuals, means ** (2 - power))


def _robust(
    terms: Terms, estimates: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray
) -> Wald:
    data = terms.data
    weights = np.ones(data.n) if data.weights is None else data.weights
    covariance = sandwich(terms.design(), weights * residuals, weights * curvatures, data.groups)
    units, freedom = "rows", int(np.count_nonzero(weights)) - len(estimates)
    if data.groups is not None:
        units, freedom = "groups", max(1, len(np.unique(data.groups[weights > 0])) - 1)
    given = f"the {units} are independent and not few"
    return Wald(estimates, covariance, freedom, "sandwich", given)
