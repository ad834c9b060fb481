"""Plain Poisson, gamma or Tweedie regression of all rows."""

import numpy as np

from foldwise.common.errors import FoldwiseError, listing
from foldwise.linalg.glm.newton import Objective, newton
from foldwise.linalg.glm.tweedie import Tweedie
from foldwise.metrics.amounts import NEGATIVE, NOT_POSITIVE
from foldwise.studies.coefficients.terms import Terms

ACCURACY = 1e-12


@np.errstate(all="ignore")
def log_linear_fit(terms: Terms) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients of `terms.design()` and the fitted means, or refuse to."""
    data, power, design = terms.data, terms.link.power, terms.design()
    assert power is not None
    outside = NOT_POSITIVE if power == 2 else NEGATIVE
    if outside.holds(data.y).any():
        raise FoldwiseError(
            f"Some targets are {outside.words}, which {type(terms.model).__name__} can't take; "
            "correct them, or use another model."
        )
    weights = np.ones(data.n) if data.weights is None else data.weights
    # About the means, where zero is a good start and no term passes for the intercept.
    centre, mean = np.zeros(design.shape[1]), 1.0
    if terms.has_intercept:
        centre[1:], mean = data.X.mean(axis=0), np.average(data.y, weights=weights)
    loss, zeros = Tweedie(design - centre, data.y / mean, power), np.zeros((1, len(centre)))
    found = newton(Objective(loss, weights[None], zeros), zeros, ACCURACY)[0]
    if np.isnan(found).any():
        raise _without_optimum(terms, weights)
    estimates, means = found[0], mean * np.exp(loss.linear(found)[0])
    estimates[0] += np.log(mean) - estimates @ centre
    return estimates, means


def _without_optimum(terms: Terms, weights: np.ndarray) -> FoldwiseError:
    with_events = terms.data.X[weights * terms.data.y > 0]
    names = np.array(terms.names, object)[terms.kept][(with_events == with_events[:1]).all(axis=0)]
    which = f" ({listing(map(repr, names))})" if len(names) else ""
    return FoldwiseError(
        f"Some terms{which} set apart rows whose targets are all zero, or all but repeat other "
        "terms, so a ratio has no finite estimate; merge rare labels, or drop those terms."
    )
