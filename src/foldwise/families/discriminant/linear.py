"""Linear discriminant analysis: one covariance, pooled over the classes."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from foldwise.common.errors import is_count
from foldwise.engine.sample import Sample
from foldwise.families.discriminant.gaussians import Covariance
from foldwise.families.discriminant.path import ClassMoments, Discriminant, Scorer
from foldwise.families.linear.scaling import EPSILON, SCALER_PARAMETERS, squares
from foldwise.linalg.solve import CONDITION_LIMIT

MOST_ROUNDING = 2e-9  # in a log posterior, from the estimator's own uncentred arithmetic
ABSENT = 1e-13  # beside the largest variance, one that is only rounding


class Pooled(NamedTuple):
    """The pooled covariance, and for each candidate the least variance to trust."""

    covariance: Covariance
    floors: np.ndarray  # (c,)
    dropped: np.ndarray  # (p, d): the axes in which the rows don't vary


class LinearDiscriminant(Discriminant):
    name = "discriminant"
    covers = (
        "`LinearDiscriminantAnalysis`, alone or behind `StandardScaler`, over a numeric `shrinkage`"
    )
    pattern = "(StandardScaler )?LinearDiscriminantAnalysis"
    axes = ("shrinkage",)
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "LinearDiscriminantAnalysis": (
            *axes,
            *("solver", "priors", "n_components", "store_covariance", "tol"),
        ),
    }
    solvers = ("svd", "lsqr", "eigen")

    @property
    def _truncates(self) -> bool:
        """Whether the solver standardises the columns and drops weak directions."""
        return self.setting("solver") == "svd"

    def needs_moments(self, train: Sample) -> bool:
        return train.data.matrix.shape[1] < len(train)

    def classes_of(self, train: Sample) -> ClassMoments | None:
        classes, components = super().classes_of(train), self.setting("n_components")
        if classes is None or components is None:
            return classes
        most = min(len(classes.codes) - 1, classes.means.shape[1])
        return classes if is_count(components, 1) and components <= most else None

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        if len(scores) > 2:
            return super().probabilities(scores)
        second = expit(scores[1] - scores[0])
        return np.array([1 - second, second])

    def _weights(self, counts: np.ndarray) -> np.ndarray:
        """Return each class's scatter's weight in the pooled covariance."""
        return (counts / counts.sum() if self._truncates else self.priors(counts)) / counts

    def _pooled(self, classes: ClassMoments, counts: np.ndarray) -> Pooled | None:
        weights, scale = self._weights(counts), classes.frame.scale
        if self._truncates:
            scale = np.sqrt(weights @ [squares(each)[:-1] for each in classes.parts])
            if not scale.any():
                return None
            scale[scale == 0] = 1
        if self.needs_moments(classes.train):
            pairs = zip(weights, classes.parts, strict=True)
            matrix = sum(weight * each.spread[:-1, :-1] for weight, each in pairs)
            values, vectors = np.linalg.eigh(matrix / np.outer(scale, scale))
        elif self._truncates:
            values, vectors = _dual_spectrum(classes, weights, scale)
        else:
            values, vectors = _spanned_spectrum(classes, weights)
        axes, values = vectors / scale[:, None], np.maximum(values, 0)
        shrinkage, kept = self.shrinkage(), np.ones(len(values), bool)
        if self._truncates:
            cutoff = self.setting("tol") ** 2
            kept = values > 0.999 * cutoff - ABSENT * values[-1]
            covariance = Covariance(axes[:, kept], values[kept], shrinkage)
            floors = np.full(len(self.members), max(1.001 * cutoff, values[-1] / CONDITION_LIMIT))
        else:
            # Shrinking is towards the mean variance, which counts the axes that were left out.
            shrinkage = shrinkage._replace(share=shrinkage.share * len(values) / len(scale))
            covariance = Covariance(axes, values, shrinkage)
            floors = _floors(covariance, classes)
        floors[covariance.is_blurred(classes.means, classes.means - classes.total.mean[:-1])] = (
            np.inf
        )
        return Pooled(covariance, floors, axes[:, ~kept])

    def scorer(self, classes: ClassMoments) -> tuple[Scorer, np.ndarray] | None:
        pooled, priors = self._pooled(classes, classes.counts), self.priors(classes.counts)
        if pooled is None:
            return None
        variances, centre = pooled.covariance.variances, priors @ classes.means
        kept = variances.min(axis=1) > pooled.floors
        if not kept.any():
            return None
        axes, deviations = pooled.covariance.axes, np.sqrt(variances[kept])
        means = ((classes.means - centre) @ axes)[:, None] / deviations  # whitened: (k, c, r)
        if self._truncates and len(priors) > 2:
            between = np.sqrt(priors)[:, None] * means[:, 0]
            _, singular, directions = np.linalg.svd(between, full_matrices=False)
            cutoff = self.setting("tol") * singular[0]
            if (np.abs(singular[: len(priors) - 1] - cutoff) <= 1e-3 * cutoff).any():
                return None
            means = means @ directions[singular > cutoff].T @ directions[singular > cutoff]
        offsets = np.log(priors)[:, None] - np.einsum("kcr,kcr->kc", means, means) / 2
        slopes = (means / deviations).reshape(offsets.size, -1) @ axes.T

        def score(rows: np.ndarray) -> np.ndarray:
            rows -= centre
            return (slopes @ rows.T).reshape(*offsets.shape, -1) + offsets[..., None]

        return score, kept

    def left_out_scorers(self, classes: ClassMoments) -> list[Scorer] | None:
        if classes.counts.min() < 2 or len(classes.train) <= len(classes.counts) + 1:
            return None
        if self._truncates and not self.needs_moments(classes.train):
            return None  # each row has a direction of its own
        scorers: list[Scorer] = []
        pooled = None
        for own, counts in enumerate(classes.counts - np.eye(len(classes.counts))):
            if pooled is None or not (self._truncates or self.setting("priors") is None):
                pooled = self._pooled(classes, counts)
            if (
                pooled is None
                or not (pooled.covariance.variances.min(axis=1) > pooled.floors).all()
            ):
                return None
            scorers.append(partial(self._left_out, pooled, classes.means, counts, own))
        return scorers

    def _left_out(
        self, pooled: Pooled, means: np.ndarray, counts: np.ndarray, own: int, rows: np.ndarray
    ) -> np.ndarray:
        """Score rows of class `own`, where `counts` are those without the row."""
        covariance, priors, growth = pooled.covariance, self.priors(counts), 1 + 1 / counts[own]
        rows, means = rows - means[own], means - means[own]
        along, weight = rows @ covariance.axes, self._weights(counts)[own] * growth
        targets = along - (means @ covariance.axes)[:, None]
        targets[own] *= growth
        rest = covariance.without(along, weight, targets)
        scores = np.log(priors)[:, None, None] - rest.distances / 2
        is_sure = rest.least > pooled.floors[:, None]
        if pooled.dropped.size:  # what is dropped depends on the scales, unless nothing lies there
            outside = (
                np.abs(rows @ pooled.dropped).max(axis=1) + np.abs(means @ pooled.dropped).max()
            )
            is_sure &= outside < 1e-10
        if self._truncates and len(counts) > 2:
            is_sure &= self._keeps_all_means(
                means @ covariance.axes, along, covariance, counts, own, rest.slack[0]
            )
        scores[:, ~is_sure] = np.nan
        return scores

    def _keeps_all_means(
        self,
        means: np.ndarray,
        along: np.ndarray,
        covariance: Covariance,
        counts: np.ndarray,
        own: int,
        slack: np.ndarray,
    ) -> np.ndarray:
        """Say for which rows no direction between the class means can fall below the cutoff."""
        priors, deviations = self.priors(counts), np.sqrt(covariance.values)
        between = np.sqrt(priors)[:, None] * (means - priors @ means) / deviations
        singular = np.linalg.svd(between, compute_uv=False)[: len(counts) - 1]
        shift = np.linalg.norm(along / deviations, axis=1) * np.sqrt(priors[own]) / counts[own]
        return (singular[-1] - shift) * np.sqrt(slack) > 2 * self.setting("tol") * (
            singular[0] + shift
        )


def _within(classes: ClassMoments, weights: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the rows whose cross-products are the pooled covariance."""
    own = np.searchsorted(classes.codes, classes.train.y)
    return (classes.train.dense() - classes.means[own]) / scale * np.sqrt(weights[own, None])


def _dual_spectrum(
    classes: ClassMoments, weights: np.ndarray, scale: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Decompose the pooled covariance through the rows' inner products, where those are fewer."""
    rows = _within(classes, weights, scale)
    values, vectors = np.linalg.eigh(rows @ rows.T)
    return values, rows.T @ (vectors / np.sqrt(np.maximum(values, ABSENT * values[-1])))


def _spanned_spectrum(classes: ClassMoments, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Decompose it in the span of the rows, which holds the class means and so all the slopes."""
    span = np.linalg.qr(classes.frame.rows(classes.train).T)[0]
    rows = _within(classes, weights, classes.frame.scale) @ span
    values, vectors = np.linalg.eigh(rows.T @ rows)
    return values, span @ vectors


def _floors(covariance: Covariance, classes: ClassMoments) -> np.ndarray:
    """Return the least variances to trust for the solvers that don't centre the class means."""
    variances = covariance.variances
    along = (classes.means - classes.frame.centre) @ covariance.axes
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = (along**2 @ (variances**-2.0).T).max(axis=0)
        is_sound = EPSILON * variances.max(axis=1) * slopes < MOST_ROUNDING
    return np.where(is_sound, variances.max(axis=1) / CONDITION_LIMIT, np.inf)
