"""Quadratic discriminant analysis: a covariance for each class."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from foldwise.engine.steps import Step
from foldwise.families.discriminant.gaussians import Covariance, Shrinkage
from foldwise.families.discriminant.path import ClassMoments, Discriminant, Scorer, is_fraction
from foldwise.families.linear.scaling import SCALER_PARAMETERS
from foldwise.linalg.solve import CONDITION_LIMIT, scaled_condition_holds

MOST_CONDITION = CONDITION_LIMIT / 10  # distances carry their relative error into an exponent


class QuadraticDiscriminant(Discriminant):
    name = "discriminant"
    covers = (
        "`QuadraticDiscriminantAnalysis`, alone or behind `StandardScaler`, over `reg_param` "
        "and a numeric `shrinkage`"
    )
    pattern = "(StandardScaler )?QuadraticDiscriminantAnalysis"
    axes = ("reg_param", "shrinkage")
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "QuadraticDiscriminantAnalysis": (*axes, "solver", "priors", "store_covariance", "tol"),
    }
    solvers = ("svd", "eigen")

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_fraction(steps[-1].get("reg_param")) and super().takes(steps)

    def shrinkage(self) -> Shrinkage:
        if self.setting("solver") != "svd":  # the other solver ignores reg_param
            return super().shrinkage()
        ridge = self.values_of("reg_param") * 1.0
        return Shrinkage(1 - ridge, ridge, np.zeros(len(ridge)))

    def _covariances(self, classes: ClassMoments) -> tuple[list[Covariance], np.ndarray]:
        """Return each class's covariance, and for each candidate the least variance to trust."""
        covariances, shrinkage, is_svd = [], self.shrinkage(), self.setting("solver") == "svd"
        floors = np.full((len(classes.counts), len(self.members)), np.inf)
        for index, count in enumerate(classes.counts):
            matrix, limit = classes.scatter(index) / count, MOST_CONDITION
            values, vectors = np.linalg.eigh(matrix)
            is_uneven = is_svd and values[-1] > limit / 100 * values[0]
            if is_uneven and scaled_condition_holds(matrix, np.zeros(1))[0]:
                # The columns' units are to blame, and a root is as little harmed as the estimator.
                vectors, singular, _ = np.linalg.svd(np.linalg.cholesky(matrix))
                values, limit = singular**2, limit**2
            axes = vectors / classes.frame.scale[:, None]
            covariances.append(Covariance(axes, np.maximum(values, 0), shrinkage))
            if count > (len(values) if is_svd else 1):
                largest = covariances[-1].variances.max(axis=1)
                floors[index] = np.maximum(largest / limit, 1.001 * self.setting("tol"))
                floors[index, covariances[-1].is_blurred(classes.means[[index]])] = np.inf
        return covariances, floors

    def scorer(self, classes: ClassMoments) -> tuple[Scorer, np.ndarray] | None:
        covariances, floors = self._covariances(classes)
        kept = (_least(covariances) - floors).min(axis=0) > 0
        if not kept.any():
            return None
        shrinkage = Shrinkage(*(each[kept] for each in self.shrinkage()))
        covariances = [each._replace(shrinkage=shrinkage) for each in covariances]
        means, log_priors = classes.means, np.log(self.priors(classes.counts))

        def score(rows: np.ndarray) -> np.ndarray:
            columns, pairs = np.ascontiguousarray(rows.T), zip(covariances, means, strict=True)
            deviances = np.array([each.deviances(columns - mean[:, None]) for each, mean in pairs])
            return log_priors[:, None, None] - deviances / 2

        return score, kept

    def left_out_scorers(self, classes: ClassMoments) -> list[Scorer] | None:
        covariances, floors = self._covariances(classes)
        # Without a row, a scaler's variances grow by at most this much.
        floors *= len(classes.train) / (len(classes.train) - 1)
        if not (_least(covariances) > floors).all() or classes.counts.min() < 3:
            return None

        def score(own: int, rows: np.ndarray) -> np.ndarray:
            count, covariance = classes.counts[own], covariances[own]
            growth, counts = count / (count - 1), classes.counts - (np.arange(len(floors)) == own)
            along = (rows - classes.means[own]) @ covariance.axes
            covariance = covariance._replace(values=covariance.values * growth)
            rest = covariance.without(along, growth / (count - 1), growth * along[None])
            deviances = np.array(
                [
                    rest.distances[0] + rest.log_determinant
                    if index == own
                    else each.deviances((rows - classes.means[index]).T)
                    for index, each in enumerate(covariances)
                ]
            )
            deviances[:, ~(rest.least > growth * floors[own, :, None])] = np.nan
            if self.setting("solver") == "svd" and count - 1 <= len(covariance.values):
                deviances[:] = np.nan
            return np.log(self.priors(counts))[:, None, None] - deviances / 2

        return [partial(score, own) for own in range(len(covariances))]


def _least(covariances: Sequence[Covariance]) -> np.ndarray:
    """Return each class's least variance for each candidate."""
    return np.array([each.variances.min(axis=1) for each in covariances])
