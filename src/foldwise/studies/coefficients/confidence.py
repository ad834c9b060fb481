"""Classical intervals: t, profile likelihood for logistic regression, and sandwiches."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import note
from foldwise.inference.coefficients.sandwich import sandwich_errors
from foldwise.linalg.posterior import Posterior
from foldwise.studies.coefficients.hazards import wald
from foldwise.studies.coefficients.log_linear import log_linear_fit
from foldwise.studies.coefficients.result import Bounded
from foldwise.studies.coefficients.terms import Terms


class _Fitted(NamedTuple):
    """A fit by maximum likelihood, and its classical intervals with what they assume."""

    estimates: np.ndarray
    residuals: np.ndarray
    curvatures: np.ndarray
    ends: Callable[[float], np.ndarray] | None = None  # None where they can't be trusted
    rule: str = ""
    given: str = ""


def confidence(terms: Terms, level: float) -> Bounded:
    """Bound the coefficients of a fit by plain maximum likelihood."""
    if reason := terms.departure():
        raise FoldwiseError(
            f"Confidence intervals would not cover, since {reason}; "
            f"use {terms.link.plain} on terms chosen in advance, or method='bootstrap'."
        )
    by_kind: dict[str, Any] = {
        "numbers": partial(_of_rows, _linear if terms.link.power is None else _log_linear),
        "classes": partial(_of_rows, _logistic),
    }
    return terms.data.outcome.pick("The confidence method", survival=wald, **by_kind)(terms, level)


def _of_rows(fitter: Callable[[Terms], _Fitted], terms: Terms, level: float) -> Bounded:
    data, fit = terms.data, fitter(terms)
    if fit.ends and data.weights is None and data.groups is None:
        ends, rule, given = fit.ends(level), fit.rule, fit.given
        if np.isnan(ends).any():
            note("An interval lacks an end, because the terms all but separate the classes.")
    else:
        units = "rows" if data.groups is None else "groups"
        rule, given = "sandwich", f"the {units} are independent and not few"
        ends = _robust(terms, fit, level)
    absent = [] if terms.has_intercept else [0.0]
    estimates, low, high = (np.r_[absent, each] for each in (fit.estimates, *ends))
    return Bounded.by_confidence(estimates, low, high, level, rule, given)


def _linear(terms: Terms) -> _Fitted:
    data, kept = terms.data, slice(0 if terms.has_intercept else 1, None)
    fit = Posterior.of(data.X, data.y, data.weights, terms.has_intercept)
    estimates = np.r_[fit.intercept, fit.slopes][kept]

    def ends(level: float) -> np.ndarray:
        half_widths = fit.half_widths(fit.coefficient_spreads(), level)[kept]
        return estimates + np.outer([-1, 1], half_widths)

    given = "the model is right and its errors independent, with one variance"
    return _Fitted(estimates, data.y - fit.mean_at(data.X), np.ones(data.n), ends, "t", given)


def _logistic(terms: Terms) -> _Fitted:
    fit = terms.likelihood()
    risks, given = expit(fit.linear), "the model is right and the rows independent"
    residuals, curvatures = fit.y - risks, risks * (1 - risks)
    return _Fitted(
        fit.estimates, residuals, curvatures, fit.profile_bounds, "profile likelihood", given
    )


def _log_linear(terms: Terms) -> _Fitted:
    """Real counts vary more than Poisson's, so the likelihood's own intervals would not cover."""
    (estimates, means), power = log_linear_fit(terms), terms.link.power
    assert power is not None
    return _Fitted(estimates, (terms.data.y - means) * means ** (1 - power), means ** (2 - power))


def _robust(terms: Terms, fit: _Fitted, level: float) -> np.ndarray:
    data, (estimates, residuals, curvatures, *_) = terms.data, fit
    weights = np.ones(data.n) if data.weights is None else data.weights
    errors = sandwich_errors(terms.design(), weights * residuals, weights * curvatures, data.groups)
    if np.isinf(errors).any():
        note("An interval is endless where a coefficient rests on a single row or group.")
    freedom = int(np.count_nonzero(weights)) - len(estimates)
    if data.groups is not None:
        freedom = max(1, len(np.unique(data.groups[weights > 0])) - 1)
    return estimates + np.outer([-1, 1], stdtrit(freedom, (1 + level) / 2) * errors)
