"""Logistic and Cox regression on a few predictors, selected by likelihood."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from foldwise.common.errors import FoldwiseError, check_count, unknown
from foldwise.common.notes import note
from foldwise.linalg.glm import stepwise
from foldwise.linalg.glm.logistic import Binomial, Multinomial, contrasts
from foldwise.linalg.glm.stepwise import Grouping, Likelihood, nested_fits
from foldwise.linalg.independent import centred
from foldwise.models.cox import Cox
from foldwise.models.encoder import TableEncoder
from foldwise.models.terms import TableTerms
from foldwise.outcomes.survival.target import COMPETING, EVENT, held

DIRECTIONS = {"forward": stepwise.forward, "backward": stepwise.backward}
RUNS_OFF = (
    "In some stepwise fits a coefficient runs off to infinity, as that of a category without "
    "events does, and was held at a large value; merge rare labels, or use the lasso."
)


class Selected(NamedTuple):
    """One fit for each of c sizes, with a linear predictor for each of k classes or causes."""

    order: list[int]  # of the terms
    slopes: np.ndarray  # (c, k, encoded columns)
    levels: list[Any]  # for each size, the intercepts or the baseline hazards
    runs_off: bool


class _Stepwise(BaseEstimator):
    """Takes X as a `TableEncoder` does, and encodes it itself, after adding any `terms`.

    So it knows which columns are one predictor's: a category's labels and a spline's bends enter
    or leave together, and count once in `size`. So does an interaction, which is in the model
    only with both its predictors.

    `selected_` lists the predictors by position, and then the interactions, in the order of
    selection. `coef_` is for the columns that the steps in `encoding_` give.
    """

    def __init__(
        self,
        size: int = 5,
        direction: str = "forward",
        categorical: Sequence[int] = (),
        terms: TableTerms | None = None,
    ) -> None:
        self.size, self.direction = size, direction
        self.categorical, self.terms = categorical, terms

    def encoded(self, X: Any) -> np.ndarray:
        """Return the columns that `coef_` is for."""
        check_is_fitted(self, "encoding_")
        X = np.asarray(X, np.float64)
        for step in self.encoding_:
            X = step.transform(X)
        return X

    @np.errstate(all="ignore")
    def search(self, X: Any, y: np.ndarray, weights: Any, sizes: Sequence[int]) -> Selected:
        """Learn the encoding, and then select once for all `sizes`."""
        if not (isinstance(self.direction, str) and self.direction in DIRECTIONS):
            raise unknown("direction", self.direction, DIRECTIONS)
        X = np.asarray(X, np.float64)
        weights = _check_sample_weight(weights, X, ensure_non_negative=True)
        columns, grouping = self._learn_encoding(X)
        if not np.isfinite(columns).all():
            raise FoldwiseError("X has an infinite value; correct it, or make it missing.")
        # With a mean of one, the weights' unit has no say in the AIC.
        counted = weights > 0
        weights = weights / weights[counted].mean()
        return self._select(columns[counted], y[counted], weights[counted], grouping, sizes)

    def _select(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, terms: Grouping, sizes: Any
    ) -> Selected:
        raise NotImplementedError

    def _learn_encoding(self, X: np.ndarray) -> tuple[np.ndarray, Grouping]:
        count, owners, pairs = X.shape[1], [*range(X.shape[1])], []
        self.n_features_in_, self.encoding_ = count, []
        if self.terms is not None:
            terms = clone(self.terms).fit(X)
            self.encoding_, X, pairs = [terms], terms.transform(X), [*terms.interactions]
            owners += [*terms.bent_, *(count + pairs.index(tuple(p)) for p in terms.factors_)]
        encoder = TableEncoder(self.categorical).fit(X)
        self.encoding_.append(encoder)
        labels = np.repeat(sorted(self.categorical), [*map(len, encoder.levels_)])
        X, owner = encoder.transform(X), np.r_[np.delete(owners, [*self.categorical]), labels]
        # A category's last column adds nothing to the others, so its commonest is the reference.
        by_use = np.argsort(np.count_nonzero(X, axis=0), kind="stable")
        columns = [by_use[owner[by_use] == term] for term in range(count + len(pairs))]
        return X, Grouping(columns, dict(enumerate(pairs, count)))

    def _fitted(self, X: Any, y: np.ndarray, weights: Any) -> tuple[np.ndarray, Any]:
        check_count("size", self.size, 0)
        found = self.search(X, y, weights, [self.size])
        if found.runs_off:
            note(RUNS_OFF)
        self.selected_ = found.order[: self.size]
        return found.slopes[0], found.levels[0]


class StepwiseLogistic(ClassifierMixin, _Stepwise):
    """Unpenalised logistic regression on `size` predictors, added or dropped one by one.

    >>> X = [[1, 3], [2, 1], [1, 2], [2, 4], [1, 5], [2, 6], [2, 3], [1, 4]]
    >>> StepwiseLogistic(1).fit(X, [0, 0, 0, 0, 1, 1, 1, 1]).selected_
    [1]
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select the predictors, and fit them."""
        self.classes_, codes = np.unique_inverse(np.asarray(y))
        if len(self.classes_) < 2:
            raise FoldwiseError("The training rows have only one class; give rows of another.")
        self.coef_, self.intercept_ = self._fitted(X, codes, sample_weight)
        return self

    def _select(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, terms: Grouping, sizes: Any
    ) -> Selected:
        scaled, centre, scales = _scaled(X, weights)
        design, count = np.column_stack([scaled, np.ones(len(y))]), len(self.classes_)
        basis = np.ones((1, 1)) if count == 2 else contrasts(count)
        loss = Binomial(design, y) if count == 2 else Multinomial(design, y, basis)
        likelihood = Likelihood(loss, weights, has_intercept=True)
        order = DIRECTIONS[self.direction](likelihood, terms, sizes)
        found, runs_off = nested_fits(likelihood, [terms.of(order[:size]) for size in sizes])
        found = basis @ found
        slopes = found[..., :-1] / scales
        return Selected(order, slopes, [*found[..., -1] - slopes @ centre], runs_off)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log odds of the second class, or with more classes a score for each."""
        scores = self.encoded(X) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's probability."""
        scores = self.decision_function(X)
        if scores.ndim > 1:
            return softmax(scores, axis=1)
        return np.column_stack([1 - expit(scores), expit(scores)])

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest class."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class StepwiseCox(_Stepwise, Cox):
    """Cox's model of `size` predictors, added or dropped one by one.

    They are selected for the event, and a competing event's hazard is fitted to the same ones.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select the predictors, and fit each cause."""
        slopes, baselines = self._fitted(X, held(y, len(X)), sample_weight)
        self.coef_, self.competing_coef_ = (*slopes, None)[:2]
        self.baselines_ = [*map(tuple, baselines)]
        return self

    def _checked(self, X: Any, reset: bool = False) -> np.ndarray:
        return self.encoded(X)

    def _select(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, terms: Grouping, sizes: Any
    ) -> Selected:
        from foldwise.linalg.glm.cox import PartialLikelihood
        from foldwise.linalg.glm.hazards import Hazards

        scaled, _, scales = _scaled(X, weights)
        causes = (EVENT, COMPETING) if (y["cause"] == COMPETING).any() else (EVENT,)
        slopes, baselines = np.zeros((len(sizes), len(causes), X.shape[1])), []
        order, runs_off = [*range(len(terms.columns))], False
        for index, cause in enumerate(causes):
            problem = Hazards(X, y["time"], y["cause"] == cause, weights)
            own = problem.y["weight"]
            if problem.y["event"].any():
                loss = PartialLikelihood(scaled[problem.order], problem.y)
                likelihood = Likelihood(loss, own, has_intercept=False)
                if cause == EVENT:
                    order = DIRECTIONS[self.direction](likelihood, terms, sizes)
                found, is_held = nested_fits(likelihood, [terms.of(order[:n]) for n in sizes])
                slopes[:, index], runs_off = found[:, 0] / scales, runs_off or is_held
            baselines.append([problem.baseline(each, own) for each in slopes[:, index]])
        return Selected(order, slopes, [*zip(*baselines, strict=True)], runs_off)


def _scaled(X: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the standardised columns, with zeros for a constant one, and the centre and scales."""
    rows, centre = centred(X, weights, intercept=True)
    scales = np.sqrt((rows**2).mean(axis=0))
    scales[scales == 0] = np.inf
    return (X - centre) / scales, centre, scales
