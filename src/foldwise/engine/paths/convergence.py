"""The one policy for estimators that iterate: where one would stop short, it is refitted.

A shortcut finds the optimum, but the user's estimator may stop elsewhere, at `max_iter` or by its
`tol`. A family says which fits it can't be sure of, and a real fit settles those.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache

import numpy as np

from foldwise.common import notes
from foldwise.common.errors import is_count
from foldwise.data import Predictions
from foldwise.engine.path import CandidateFailed, Fit, Selected
from foldwise.engine.paths.fallback import Fallback
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate
from foldwise.metrics import BUILT_IN

MATTERS = 0.01  # the share by which a score may differ
MATTERS_BY_ROW = 0.03  # and the losses row by row, whose differences mostly cancel
HEADROOM = 0.75  # a trial may use this share of `max_iter`, since other splits may need more
FEWEST_ITERATIONS = 30  # what is near enough after a few stays so, which saves a long trial
MOST_COMPARED = 5000  # rows
# Small training sets differ most from each other and cost least to refit, so they get more care.
SMALL_CELLS, SMALL_SPLITS, SMALL_BY_ROW = 8000, 3, 0.005


def confirmed(
    chains: Sequence[Sequence[Candidate]],
    fits: Sequence[Fit | None],
    trains: Sequence[Sample],
    stands_for: int = 1,
) -> Sequence[Fit | None]:
    """Drop from `fits` the doubted candidates whose estimator stops short.

    Each chain has candidates in the order of their penalties. Each fit `stands_for` so many.
    """
    doubts = [{} if fit is None else fit.doubts for fit in fits]
    short = {position for each in doubts for position in each}

    def agrees(member: Candidate) -> bool:
        order = np.argsort([-each.get(member.position, -np.inf) for each in doubts], kind="stable")
        count = SMALL_SPLITS if _is_small(trains[0]) else 1
        tried = [(fits[k], trains[k]) for k in order[:count] if member.position in doubts[k]]
        return all(fit is not None and _reaches(member, fit, train) for fit, train in tried)

    if sum(map(len, doubts)) * stands_for > 1:  # otherwise the trial would be the refit
        for chain in chains:
            short -= _cleared([each for each in chain if each.position in short], agrees)
    return [fit if fit is None else _without(fit, short.intersection(fit.doubts)) for fit in fits]


def _is_small(train: Sample) -> bool:
    return bool(np.prod(train.data.matrix.shape) <= SMALL_CELLS)


def _cleared(chain: Sequence[Candidate], agrees: Callable[[Candidate], bool]) -> set[int]:
    """Try both ends, and bisect where they differ. Penalties in between are taken to be alike."""
    at = cache(lambda index: agrees(chain[index]))

    def between(first: int, last: int) -> set[int]:
        if at(first) == at(last):
            return set(range(first, last + 1) if at(first) else ())
        middle = (first + last) // 2
        return between(first, middle) | between(middle + (middle == first), last)

    passed = between(0, len(chain) - 1) if chain else set()
    # Next to one that stops short, a candidate may pass on this split and not on the others.
    beside = {index + side for index in set(range(len(chain))) - passed for side in (-1, 1)}
    return {chain[index].position for index in passed - beside}


def _reaches(member: Candidate, fit: Fit, train: Sample) -> bool:
    """Fit the estimator itself, and say whether it predicts as `fit` does, and in good time."""
    data, (*leading, model) = train.data, member.steps
    rows = train.select(np.arange(0, data.n, data.n // MOST_COMPARED + 1))
    loss, truth = BUILT_IN[data.outcome.default_metrics[0]], rows.truth
    # Stopping short shows most on the training rows, and matters on the others.
    is_trained = np.isin(rows.rows, train.rows)
    weights = np.array([is_trained, ~is_trained]) * truth.weights

    def losses(predicted: Predictions) -> np.ndarray:
        return loss.sums_and_losses(truth, predicted)[1][0]

    def scales(totals: np.ndarray) -> np.ndarray:
        masses = weights.sum(axis=1)
        return masses * np.max(totals / np.maximum(masses, 1e-300))

    ours = losses(fit.predict(rows, [loss.needs]).of(fit.candidates == member.position))
    for limit in _limits(model.get("max_iter")):
        limited = model._replace(changes={**model.changes, "max_iter": limit})
        trial, fallback = member._replace(steps=(*leading, limited)), Fallback(train)
        notes.count_fits(trials=1)
        try:
            with notes.collecting():  # its warnings are about a limit that isn't the user's
                theirs = losses(fallback.predict(trial, rows, [loss.needs]))
        except CandidateFailed:
            return False  # the refit will report it
        totals, gaps = weights @ ours, theirs - ours
        is_near = (
            weights @ np.abs(gaps)
            <= (SMALL_BY_ROW if _is_small(train) else MATTERS_BY_ROW) * totals
        )
        # A training loss near zero differs by much of itself, and by nothing that is read.
        if (is_near & (np.abs(weights @ gaps) <= MATTERS * scales(totals))).all():
            return True
        if limit is None or np.max(fallback.fit(trial, trial.position).model.n_iter_) < limit:
            return False
    return False


def _limits(max_iter: int | None) -> Sequence[int | None]:
    """List growing limits on a trial's iterations."""
    if max_iter is None or not is_count(max_iter, 2):
        return [max_iter]
    limits = [int(HEADROOM * max_iter)]
    while limits[0] >= 4 * FEWEST_ITERATIONS:
        limits.insert(0, limits[0] // 4)
    return limits


def _without(fit: Fit, dropped: Collection[int]) -> Fit | None:
    if not dropped:
        return fit
    kept = ~np.isin(fit.candidates, list(dropped))
    return Selected(fit, kept, fit.candidates[kept]) if kept.any() else None
