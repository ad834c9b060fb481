"""Credible intervals, from the conjugate posterior of a linear regression."""

import numpy as np

from foldwise.common.errors import FoldwiseError, is_number
from foldwise.models.bayesian import BayesianLinear
from foldwise.studies.coefficients.result import Bounded
from foldwise.studies.coefficients.terms import Terms


def credible(terms: Terms, level: float) -> Bounded:
    """Bound the coefficients by their central posterior intervals."""
    data, model = terms.data, _as_bayesian(terms)
    if data.weights is not None or data.groups is not None:
        raise FoldwiseError(
            "The posterior takes the rows as independent and equally weighted; "
            "with groups or sample_weight, use the confidence or bootstrap method."
        )
    posterior = model.fit(data.X, data.y).posterior_
    estimates = np.r_[posterior.intercept, posterior.slopes]
    half_widths = posterior.half_widths(posterior.coefficient_spreads(), level)
    return Bounded(
        estimates,
        estimates - half_widths,
        estimates + half_widths,
        f"Given these data, a linear model with normal noise and the prior, a coefficient lies in "
        f"its credible interval with probability {level * 100:g}%. "
        f"The prior is {model.describe_prior()}.",
    )


def _as_bayesian(terms: Terms) -> BayesianLinear:
    """Return the model whose posterior mean is the user's fit."""
    step = terms.steps[0]
    remedy = "it is for linear regression, so use the confidence or bootstrap method"
    terms.data.outcome.require("The credible method", "numbers", remedy=remedy)
    if terms.link.power is not None:
        raise FoldwiseError(f"The credible method doesn't apply to a log link; {remedy}.")
    if step.kind == "BayesianLinear":
        return step.build(None)
    if (reason := terms.departure()) is None:
        return BayesianLinear(fit_intercept=terms.has_intercept)
    if step.kind == "Ridge" and is_number(step.get("alpha")) and not step.get("positive"):
        return BayesianLinear(step.get("alpha"), fit_intercept=terms.has_intercept)
    raise FoldwiseError(
        f"This fit is not the mean of a conjugate posterior, since {reason}; "
        "use BayesianLinear, Ridge or LinearRegression, or method='bootstrap'."
    )
