"""Wald intervals for Cox's model, with a sandwich for sampling weights and for groups."""

import numpy as np
from scipy.special import ndtri, stdtrit

from foldwise.common.errors import FoldwiseError
from foldwise.designs.design import units_of
from foldwise.models.cox import running_off
from foldwise.outcomes.survival.target import EVENT
from foldwise.studies.coefficients.result import Bounded
from foldwise.studies.coefficients.terms import Terms


def wald(terms: Terms, level: float) -> Bounded:
    """Bound the event's log hazard ratios. A competing event counts as censored."""
    from foldwise.linalg.glm.hazards import Hazards

    data = terms.data
    problem = Hazards(data.X, data.y["time"], data.y["cause"] == EVENT, data.weights)
    weights = problem.weights(np.ones((1, data.n)))
    ((slopes,),), ((runs_off,),) = problem.slopes(weights, np.zeros(1), 0, np.ones_like(data.X[:1]))
    if runs_off.any() or np.isnan(slopes).any():
        names = np.array(terms.names, object)[terms.kept][runs_off | np.isnan(slopes)]
        raise FoldwiseError(running_off([*map(repr, names)]))
    linear = problem.design @ (slopes * problem.scales)
    inverse = np.linalg.inv(problem.loss.hessian(linear[None], weights)[0])
    variances, quantile = inverse.diagonal(), ndtri((1 + level) / 2)
    rule, given = "Wald", "the hazards are proportional and the rows independent"
    if data.weights is not None or data.groups is not None:
        units, changes = units_of(data)[problem.order], problem.loss.scores(linear, weights[0])
        count = max(int(np.count_nonzero(np.bincount(units, weights[0]))), 2)
        squares = [np.sum(np.bincount(units, each) ** 2) for each in (changes @ inverse).T]
        variances = np.array(squares) * count / (count - 1)
        quantile = stdtrit(count - 1, (1 + level) / 2)
        kind = "rows" if data.groups is None else "groups"
        rule, given = "sandwich", f"the {kind} are independent and not few"
    reach = quantile * np.sqrt(variances) / problem.scales
    estimates, low, high = (np.r_[0, slopes + side * reach] for side in (0, -1, 1))
    return Bounded.by_confidence(estimates, low, high, level, rule, given)
