"""Stepwise selection for any likelihood, of terms that may have several columns each.

A step takes the term that leaves the lowest AIC, so among single columns the likeliest model.
Ties go to the earliest terms.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from foldwise.common.errors import FoldwiseError
from foldwise.linalg.glm.loss import Loss
from foldwise.linalg.glm.newton import FAINT_RIDGE, Objective, newton
from foldwise.linalg.glm.quasi_newton import quasi_newton
from foldwise.linalg.independent import independent_columns

ACCURACY, RANKING_ACCURACY = 1e-9, 1e-5
TIE = 1e-9  # in the mean loss
REDUNDANT = 1e-10  # of a column's sum of squares, left over by the others
PATIENCE = 20  # steps on the last model's Hessian
MOST_BATCH_CELLS = 2**21


class Grouping(NamedTuple):
    """Each term's columns, and the terms that must be in a model before one of them may be."""

    columns: Sequence[np.ndarray]
    needs: Mapping[int, Sequence[int]]

    def of(self, terms: Sequence[int]) -> np.ndarray:
        """List the columns of some terms."""
        return np.concatenate([np.zeros(0, int), *(self.columns[term] for term in terms)])


class Likelihood:
    """A loss of scaled columns, whose design may end with an intercept that is always fitted.

    The `weights` are positive, with a mean of one. A faint ridge keeps a fit finite where columns
    are redundant or separate the outcomes.
    """

    def __init__(self, loss: Loss, weights: np.ndarray, has_intercept: bool) -> None:
        self.loss, self.weights = loss, np.array([weights])
        self.always = np.arange(loss.width - has_intercept, loss.width)

    def places(self, columns: np.ndarray) -> np.ndarray:
        """Locate the coefficients of some columns and the intercept."""
        starts = self.loss.width * np.arange(self.loss.outputs)[:, None]
        return (starts + np.concatenate([columns, self.always])).ravel()

    def objective(self, count: int = 1) -> Objective:
        """Return so many fits of all columns, under the faint ridge."""
        ridge = np.full((count, self.loss.size), FAINT_RIDGE * self.loss.n)
        return Objective(self.loss, self.weights.repeat(count, 0), ridge)

    def fit(
        self, columns: np.ndarray, start: np.ndarray, ridges: Sequence[float] = (0,)
    ) -> np.ndarray:
        """Fit some columns under each ridge in turn. They get NaN if there is no clear optimum."""
        places, found = self.places(columns), np.zeros(self.loss.size)
        if len(places):
            loss = self.loss.on_columns(places[: len(places) // self.loss.outputs])
            at = start[None, places]
            for ridge in ridges:
                objective = Objective(loss, self.weights, np.full(at.shape, ridge * loss.n))
                at = newton(objective, at, ACCURACY)[0]
            found[places] = at[0]
        return found

    def held(self, columns: np.ndarray) -> np.ndarray:
        """Fit some columns under the faint ridge, which is neared from stronger ones."""
        return self.fit(columns, np.zeros(self.loss.size), FAINT_RIDGE * np.array([1e4, 1e2, 1]))

    def near(self, at: np.ndarray, models: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Fit each set of columns, steered by the one Hessian `at` a fit that is close to all.

        Returns the coefficients (b, d) and the losses (b,).
        """
        hessian, found, losses = self.objective().hessian(at[None])[0], [], []
        outputs, widest = self.loss.outputs, len(self.places(max(models, key=len)))
        at_once = max(1, MOST_BATCH_CELLS // max(self.loss.n * outputs, widest**2))
        for first in range(0, len(models), at_once):
            found.append(self._steered(at, hessian, models[first : first + at_once]))
            weights = self.weights.repeat(len(found[-1]), 0)
            losses.append(self.loss.values(self.loss.linear(found[-1]), weights))
        return np.concatenate(found), np.concatenate(losses)

    def _steered(
        self, at: np.ndarray, hessian: np.ndarray, models: Sequence[np.ndarray]
    ) -> np.ndarray:
        places, start = [*map(self.places, models)], np.zeros((len(models), len(at)))
        factors = [lapack.dpotrf(hessian[each[:, None], each]) for each in places]
        for row, each in zip(start, places, strict=True):
            row[each] = at[each]

        def inverse(fits: np.ndarray, gradients: np.ndarray) -> np.ndarray:
            # No step moves a coefficient that is outside its model.
            steps = np.zeros(gradients.shape)
            for step, gradient, fit in zip(steps, gradients, fits, strict=True):
                (factor, failed), free = factors[fit], places[fit]
                step[free] = np.nan if failed else lapack.dpotrs(factor, gradient[free])[0]
            return steps

        objective = self.objective(len(models))
        found, converged, _ = quasi_newton(objective, start, inverse, RANKING_ACCURACY, PATIENCE)
        for index in np.flatnonzero(~converged).tolist():
            found[index] = self.held(models[index])
        return found

    def counter(self) -> Callable[[np.ndarray], int]:
        """Return a function that counts the coefficients which some centred columns can tell."""
        products = (self.loss.design.T * self.weights) @ self.loss.design / self.loss.n

        def count(columns: np.ndarray) -> int:
            if not len(columns):
                return 0
            rank = lapack.dpstrf(products[columns[:, None], columns], tol=REDUNDANT)[2]
            return rank * self.loss.outputs

        return count


Search = Callable[[Likelihood, Grouping, Sequence[int]], list[int]]


def forward(likelihood: Likelihood, terms: Grouping, sizes: Sequence[int]) -> list[int]:
    """List the terms as they enter, up to the largest size. One that adds nothing comes last."""
    order, count = list[int](), likelihood.counter()
    at, used = likelihood.held(terms.of([])), 0
    while len(order) < min(max(sizes), len(terms.columns)):
        left = (term for term in range(len(terms.columns)) if term not in order)
        ready = [term for term in left if set(terms.needs.get(term, ())) <= set(order)]
        models = [terms.of([*order, term]) for term in ready]
        counts = np.array([*map(count, models)])
        found, losses = likelihood.near(at, models)
        best = _lowest(np.where(counts > used, losses + counts, np.inf), likelihood)[0]
        order.append(ready[best])
        at, used = found[best], counts[best]
    return order


def backward(likelihood: Likelihood, terms: Grouping, sizes: Sequence[int]) -> list[int]:
    """List the terms, with the first to leave last. One that adds nothing leaves first."""
    kept, dropped, count = [*range(len(terms.columns))], list[int](), likelihood.counter()
    at, used = likelihood.held(terms.of(kept)), count(terms.of(kept))
    while len(kept) > max(min(sizes), 1):
        needed = {other for term in kept for other in terms.needs.get(term, ())}
        ready = [term for term in kept if term not in needed]
        models = [terms.of([other for other in kept if other != term]) for term in ready]
        counts = np.array([*map(count, models)])
        found, losses = likelihood.near(at, models)
        best = _lowest(np.where(counts < used, losses + counts, -np.inf), likelihood)[-1]
        kept.remove(ready[best])
        dropped.append(ready[best])
        at, used = found[best], counts[best]
    return kept + dropped[::-1]


def _lowest(criteria: np.ndarray, likelihood: Likelihood) -> np.ndarray:
    criteria = np.where(np.isnan(criteria), np.inf, criteria)
    return np.flatnonzero(criteria <= criteria.min() + TIE * likelihood.loss.n)


def nested_fits(likelihood: Likelihood, models: Sequence[np.ndarray]) -> tuple[np.ndarray, bool]:
    """Fit sets of columns of which the longer extend the shorter, by maximum likelihood.

    Returns the coefficients (c, outputs, q), with zero for a column that adds nothing to those
    before it, and whether any fit had to be held back from infinity.
    """
    loss, longest = likelihood.loss, max(models, key=len)
    is_useful = np.zeros(loss.width, bool)
    if len(longest):
        is_useful[longest] = independent_columns(
            loss.design[:, longest], likelihood.weights[0], intercept=True
        )
    found, start, runs_off = np.zeros((len(models), loss.size)), np.zeros(loss.size), False
    for index in np.argsort([*map(len, models)]):
        columns = models[index][is_useful[models[index]]]
        if not runs_off:  # more columns separate whatever fewer do
            start = likelihood.fit(columns, start)
            if np.isnan(start).any():
                start = likelihood.fit(columns, np.zeros(loss.size))
            runs_off = bool(np.isnan(start).any())
        found[index] = likelihood.held(columns) if runs_off else start
    if np.isnan(found).any():
        raise FoldwiseError("The selected model has no clear optimum; use the ridge or the lasso.")
    return found.reshape(len(models), loss.outputs, loss.width), runs_off
