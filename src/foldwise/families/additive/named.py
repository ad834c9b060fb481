"""The additive and the unpenalised model, each for any kind of outcome."""

from dataclasses import replace

import numpy as np

from foldwise.engine.family import load
from foldwise.families import NAMED
from foldwise.families.linear.doubts import THOROUGH
from foldwise.families.recipe import Facts, Recipe
from foldwise.models.logistic import LogisticRegression
from foldwise.tables.problem.problem import Problem


def all_bent(problem: Problem) -> Problem:
    """Ask for a spline on every number."""
    numbers = tuple(name for name in problem.frame if name not in problem.levels)
    return replace(problem, asked=replace(problem.asked, splines=numbers))


def additive(facts: Facts) -> Recipe:
    problem = facts.problem
    ridge = load(NAMED["ridge"][problem.outcome.kind])
    return ridge(Facts(problem, all_bent(problem).asked))


def unpenalised(facts: Facts) -> Recipe:
    return facts.problem.outcome.pick(
        "This model",
        numbers=load("least_squares.named:linear"),
        classes=lambda facts: facts.linear(LogisticRegression(C=np.inf, **THOROUGH)),
        survival=load("cox.named:cox"),
    )(facts)
