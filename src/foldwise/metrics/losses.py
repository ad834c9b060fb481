"""Metrics that are a function of the mean of a loss for each row."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from foldwise.data import Outcome, Predictions
from foldwise.data.outcome import Constant
from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.constants import Quantile
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Influence, Term, ratio_of_sums
from foldwise.metrics.metric import BuiltIn
from foldwise.metrics.scale import LOG, LOGIT

EPSILON = float(np.finfo(np.float64).eps)


class MeanLoss(BuiltIn):
    """The weighted mean of `function(truth, guesses)`, which is (c, m) and never negative.

    Its value is that mean, and with `best="high"` its score is one minus it.
    """

    adds_rows = has_row_losses = averages_losses = is_linear = True
    rule, scale = "log-t", LOG

    @property
    def perfect(self) -> float:  # type: ignore[override]
        return float(self.score_of(0))

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        return self.sums_and_losses(truth, predicted)[0]

    def sums_and_losses(
        self, truth: Truth, predicted: Predictions
    ) -> tuple[np.ndarray, np.ndarray]:
        losses = self.function(truth, predicted[self.needs])
        return self.sums_from_total(losses @ truth.weights, truth), losses

    def sums_from_total(self, total: np.ndarray, truth: Truth) -> np.ndarray:
        sums = np.empty((*total.shape, 2))
        sums[..., 0], sums[..., 1] = total, truth.weights.sum()
        return sums

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return self.score_of(ratio(sums[..., 0], self._divisor(sums)))

    def per_mean_loss(self, sums: np.ndarray) -> np.ndarray:
        divisor = self._divisor(sums)
        return np.abs(self.slope(ratio(sums[..., 0], divisor))) * ratio(sums[..., 1], divisor)

    def _divisor(self, sums: np.ndarray) -> np.ndarray:
        return sums[..., 1]

    def value_of(self, score: Any) -> Any:
        return score if self.best == "low" else 1 - score

    def score_of(self, value: Any) -> Any:
        return value if self.best == "low" else 1 - value

    def slope(self, value: Any) -> Any:
        return 1.0 if self.best == "low" else -1.0

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        weights = held_out.truth.weights
        losses = self.function(held_out.truth, held_out.predictions[self.needs])[0]
        return [ratio_of_sums(weights * losses, self._divisors(held_out.truth))]

    def _divisors(self, truth: Truth) -> np.ndarray:
        return truth.weights

    def overfitting(self, held_out: float, trained: float) -> float:
        return (held_out - trained) / held_out if held_out > 0 else 0.0

    def best_constant(self, truth: Truth) -> Constant | None:
        return truth.data.outcome.constants(truth.y, truth.weights)[0]


class SquaredError(MeanLoss):
    """The mean squared error."""

    is_squared_error, power, rule_for_many_columns = True, 2, "leave-one-out"

    def no_information(self, truth: Truth, fitted: Predictions) -> float:
        centre = np.average(truth.y, weights=truth.weights)
        total = truth.weights @ ((truth.y - centre) ** 2 + (fitted[self.needs] - centre) ** 2).T
        return float(self.finish(self.sums_from_total(total, truth))[0])


class RootSquaredError(SquaredError):
    """Its square root."""

    is_linear = False

    def value_of(self, score: Any) -> Any:
        return np.square(np.maximum(score, 0))

    def score_of(self, value: Any) -> Any:
        return np.sqrt(value)

    def slope(self, value: Any) -> Any:
        return 0.5 / np.sqrt(np.maximum(value, EPSILON**4))


class ShareExplained(SquaredError):
    """One minus the mean squared error over the variance of the tested rows."""

    averages_losses = is_linear = False

    def sums_from_total(self, total: np.ndarray, truth: Truth) -> np.ndarray:
        centred, sums = truth.y - truth.data.centre, np.empty((*total.shape, 4))
        sums[..., :2] = super().sums_from_total(total, truth)
        sums[..., 2], sums[..., 3] = truth.weights @ centred, truth.weights @ centred**2
        return sums

    def _divisor(self, sums: np.ndarray) -> np.ndarray:
        spread = sums[..., 3] - ratio(sums[..., 2] ** 2, sums[..., 1])
        return np.where(spread > 16 * EPSILON * sums[..., 3], spread, 0)

    def _divisors(self, truth: Truth) -> np.ndarray:
        return truth.weights * (truth.y - np.average(truth.y, weights=truth.weights)) ** 2

    def inflated(self, variance: float, influence: Influence, factor: float) -> float:
        """The model moves only the squared error, which a weak model's R² hardly shows.

        That doesn't grow with the tails of the noise, so it counts at most as for normal errors.
        """
        if not influence.value:
            return factor * variance
        weights = influence.weights / influence.weights.sum()
        of_terms = influence.gradients + influence.values[:, None] * (influence.shares - weights)
        of_error = of_terms.mean(axis=0) / influence.value
        most = max(variance, 2 * float(weights @ weights))
        return variance + (factor - 1) * min(float(np.sum(of_error**2 / (1 - weights))), most)


class AbsoluteError(MeanLoss):
    """The mean absolute error."""

    power, rule_for_many_columns = 1, "leave-one-out"

    def best_constant(self, truth: Truth) -> Constant | None:
        return Quantile(0.5)

    def no_information(self, truth: Truth, fitted: Predictions) -> float:
        y, guesses = truth.y - truth.data.centre, fitted[self.needs][0] - truth.data.centre
        order, shares = np.argsort(y), truth.weights / truth.weights.sum()
        below = np.searchsorted(y[order], guesses)
        mass, total = (np.r_[0, np.cumsum(each[order])] for each in (shares, shares * y))
        return float(shares @ (guesses * (2 * mass[below] - 1) + total[-1] - 2 * total[below]))


class Mistakes(MeanLoss):
    """The share of rows that are labelled wrongly, or rightly."""

    rule, scale, varies_by_the_fit_alone = "wilson", LOGIT, True


class LogLoss(MeanLoss):
    """The negative log-likelihood of a row."""

    rule_for_many_columns, varies_by_the_fit_alone = "bates", True

    def worst(self, outcome: Outcome) -> float:
        return float(-np.log(EPSILON))


class Brier(MeanLoss):
    """The squared error of the event's probability, or with more classes the sum over them."""

    varies_by_the_fit_alone = True

    def worst(self, outcome: Outcome) -> float:
        return 1.0 if len(outcome.classes) == 2 else 2.0


def _squared(truth: Truth, values: np.ndarray) -> np.ndarray:
    errors = values - truth.y
    return np.square(errors, out=errors)


def _absolute(truth: Truth, values: np.ndarray) -> np.ndarray:
    return np.abs(values - truth.y)


def _wrong(truth: Truth, labels: np.ndarray) -> np.ndarray:
    return (labels != truth.y).astype(np.float64)


def _log_loss(truth: Truth, probability: np.ndarray) -> np.ndarray:
    c, m, classes = probability.shape
    observed = probability.reshape(c, -1).take(np.arange(0, m * classes, classes) + truth.y, axis=1)
    # Kept off 0 and 1, as scikit-learn does.
    return -np.log(np.minimum(np.maximum(observed, EPSILON), 1 - EPSILON))


def _brier(truth: Truth, probability: np.ndarray) -> np.ndarray:
    count = probability.shape[2]
    classes = truth.data.outcome.positives if count == 2 else range(count)
    return np.sum([(probability[..., each] - (truth.y == each)) ** 2 for each in classes], axis=0)


LOSSES = (
    SquaredError("mse", _squared, "value", "low"),
    RootSquaredError("rmse", _squared, "value", "low"),
    AbsoluteError("mae", _absolute, "value", "low"),
    ShareExplained("r2", _squared, "value", "high"),
    Mistakes("error", _wrong, "label", "low"),
    Mistakes("accuracy", _wrong, "label", "high"),
    LogLoss("log_loss", _log_loss, "probability", "low"),
    Brier("brier", _brier, "probability", "low"),
)
