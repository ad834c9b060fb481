"""Cox's model by name, plain or with a penalty."""

import numpy as np

from foldwise.families.recipe import Facts, Recipe, rounded
from foldwise.linalg.nelson_aalen import hazard_so_far
from foldwise.models.cox import Cox


def cox(facts: Facts) -> Recipe:
    return facts.recipe([("model", Cox())])


def ridge(facts: Facts) -> Recipe:
    # A scaled column's information is about the share of rows with the event.
    share, top = facts.problem.y["event"].mean(), round(np.log10(facts.width)) + 1
    return facts.scaled(Cox(), "alpha", rounded(share * np.logspace(top - 5, top, 16)))


def lasso(facts: Facts, share: float = 1.0) -> Recipe:
    y, events = facts.problem.y, facts.problem.rarest
    # Martingale residuals are the gradient without predictors.
    largest = facts.emptying_penalty(y["event"] - hazard_so_far(y["followup"], y["event"])) / share
    # With few events for its columns, the likelihood has no optimum for a weak penalty to near.
    least = 1e-3 if events > 10 * facts.width else 1e-2 if events > 2 * facts.width else 0.1
    return facts.scaled(Cox(l1_ratio=share), "alpha", rounded(largest * np.geomspace(1, least, 20)))


def elastic_net(facts: Facts) -> Recipe:
    return lasso(facts, 0.5)
