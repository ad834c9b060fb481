"""The estimator's own fit, whose first components are those of every smaller model."""

from collections.abc import Sequence
from functools import cache, partial

from scipy.linalg import pinv

from foldwise.engine.path import CandidateFailed, Fit
from foldwise.engine.paths.fallback import Fallback
from foldwise.engine.paths.leading import MappedFit
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate


def from_largest(members: Sequence[Candidate], train: Sample) -> list[Fit]:
    """Fit the largest model that the rows allow, and cut it down for the others."""
    shape = len(train), train.data.matrix.shape[1]
    sizes = {each.position: each.steps[-1].get("n_components") for each in members}
    allowed = [each for each in members if sizes[each.position] <= min(shape)]
    fallback, fits = Fallback(train), list[Fit]()
    seen = cache(partial(fallback.seen, members[0]))
    for member in sorted(allowed, key=lambda each: -sizes[each.position]):
        try:
            fit = fallback.fit(member, key="largest")
        except CandidateFailed:
            return []
        model = fit.model
        weights, loadings, effects = (
            each[:, : sizes[member.position]].copy()
            for each in (model.x_weights_, model.x_loadings_, model.y_loadings_)
        )
        slopes = weights.dot(pinv(loadings.T.dot(weights), check_finite=False)).dot(effects.T)
        model.coef_ = (slopes * model._y_std).T / model._x_std
        fits.append(MappedFit(fit, seen, tiled=False))
    return fits
