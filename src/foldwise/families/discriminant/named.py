"""Discriminant analysis by name."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from foldwise.common.errors import FoldwiseError
from foldwise.families.recipe import Facts, Recipe

TRAINED = 0.8  # the share of a class that is left to fit to, inside ten folds


def lda(facts: Facts) -> Recipe:
    model = LinearDiscriminantAnalysis()
    return facts.recipe([("model", model)])


def qda(facts: Facts) -> Recipe:
    if int(TRAINED * facts.problem.rarest) <= facts.width:
        raise FoldwiseError(
            "qda needs more rows in each class than columns, in every training set; use lda or "
            "logistic."
        )
    model = QuadraticDiscriminantAnalysis()
    return facts.scaled(model, "reg_param", [0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0])
