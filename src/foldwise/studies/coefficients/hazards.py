"""Wald intervals for Cox's model, with a sandwich for sampling weights and for groups."""

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.designs.design import units_of
from foldwise.inference.coefficients.wald import Covariance, Wald
from foldwise.models.cox import running_off
from foldwise.outcomes.survival.target import EVENT
from foldwise.studies.coefficients.terms import Terms


def cox_fit(terms: Terms) -> Wald:
    """Fit the event's log hazard ratios. A competing event counts as censored."""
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
    axes = np.diag(1 / problem.scales)
    if data.weights is None and data.groups is None:
        covariance = Covariance(axes, np.linalg.cholesky(inverse).T, axes[:0])
        freedom = max(int(problem.y["event"].sum()) - len(slopes), 1)
        given = "the hazards are proportional and the rows independent"
        return Wald(slopes, covariance, freedom, "Wald", given, is_normal=True)
    units, changes = units_of(data)[problem.order], problem.loss.scores(linear, weights[0])
    count = max(int(np.count_nonzero(np.bincount(units, weights[0]))), 2)
    by_unit = np.column_stack([np.bincount(units, each) for each in (changes @ inverse).T])
    root = np.asarray(np.linalg.qr(by_unit, mode="r")) * np.sqrt(count / (count - 1))
    given = f"the {'rows' if data.groups is None else 'groups'} are independent and not few"
    return Wald(slopes, Covariance(axes, root, axes[:0]), count - 1, "sandwich", given)
