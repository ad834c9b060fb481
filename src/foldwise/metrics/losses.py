"""Metrics that are a function of the mean of a loss for each row."""

from typing import Any

import numpy as np

from foldwise.metrics.metric import Additive, Predictions, Truth, ratio

EPSILON = float(np.finfo(np.float64).eps)


class MeanLoss(Additive):
    """The weighted mean of `function(truth, predicted)`, which is (c, m) and never negative."""

    adds_rows = True

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        return self.sums_from_total(self.function(truth, predicted) @ truth.weights, truth)

    def sums_from_total(self, total: np.ndarray, truth: Truth) -> np.ndarray:
        """Complete the sums, given each candidate's total weighted loss."""
        of_rows = self._sums_of_rows(truth)
        sums = np.empty((len(total), 1 + len(of_rows)))
        sums[:, 0], sums[:, 1:] = total, of_rows
        return sums

    def _sums_of_rows(self, truth: Truth) -> tuple[float, ...]:
        return (truth.weights.sum(),)

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return self.from_mean(self.mean(sums), sums)

    def mean(self, sums: np.ndarray) -> np.ndarray:
        """Return the mean loss."""
        return ratio(sums[..., 0], sums[..., 1])

    def from_mean(self, mean: Any, sums: np.ndarray) -> Any:
        """Map a mean loss, or a bound on it, to this metric's scale."""
        return mean

    def slope(self, mean: Any, sums: np.ndarray) -> Any:
        """Return the derivative of `from_mean`."""
        return np.where(np.isnan(mean), np.nan, 1.0 if self.best == "low" else -1.0)


class RootMeanLoss(MeanLoss):
    """The square root of a mean loss."""

    def from_mean(self, mean: Any, sums: np.ndarray) -> Any:
        return np.sqrt(mean)

    def slope(self, mean: Any, sums: np.ndarray) -> Any:
        return 0.5 / np.sqrt(np.maximum(mean, EPSILON**4))


class ShareRight(MeanLoss):
    """One minus a mean 0/1 loss."""

    def from_mean(self, mean: Any, sums: np.ndarray) -> Any:
        return 1 - mean


class ShareExplained(MeanLoss):
    """One minus the mean squared error over the variance of the tested rows."""

    def _sums_of_rows(self, truth: Truth) -> tuple[float, ...]:
        centred = truth.y - truth.data.centre
        return truth.weights.sum(), truth.weights @ centred, truth.weights @ centred**2

    def from_mean(self, mean: Any, sums: np.ndarray) -> Any:
        return 1 + mean * self.slope(mean, sums)

    def slope(self, mean: Any, sums: np.ndarray) -> Any:
        square = ratio(sums[..., 3], sums[..., 1])
        variance = square - ratio(sums[..., 2], sums[..., 1]) ** 2
        return ratio(-1, np.where(variance > 16 * EPSILON * square, variance, 0))


def squared(truth: Truth, predicted: Predictions) -> np.ndarray:
    """Squared error."""
    errors = predicted.point - truth.y
    return np.square(errors, out=errors)


def absolute(truth: Truth, predicted: Predictions) -> np.ndarray:
    """Absolute error."""
    return np.abs(predicted.point - truth.y)


def wrong(truth: Truth, predicted: Predictions) -> np.ndarray:
    """The 0/1 loss."""
    return (predicted.point != truth.y).astype(np.float64)


def surprise(truth: Truth, predicted: Predictions) -> np.ndarray:
    """The log loss, with probabilities kept off 0 and 1 as scikit-learn does."""
    c, m, classes = (probability := predicted.of_class(slice(None))).shape
    observed = probability.reshape(c, -1).take(np.arange(0, m * classes, classes) + truth.y, axis=1)
    return -np.log(np.minimum(np.maximum(observed, EPSILON), 1 - EPSILON))


def squared_probability(truth: Truth, predicted: Predictions) -> np.ndarray:
    """The Brier loss: of the event for two classes, and summed over more."""
    count = truth.data.n_classes
    classes = truth.positives if count == 2 else range(count)
    return np.sum([(predicted.of_class(each) - (truth.y == each)) ** 2 for each in classes], axis=0)


LOSSES = (
    MeanLoss("mse", squared, "value", "low"),
    RootMeanLoss("rmse", squared, "value", "low"),
    MeanLoss("mae", absolute, "value", "low"),
    ShareExplained("r2", squared, "value", "high"),
    MeanLoss("error", wrong, "label", "low"),
    ShareRight("accuracy", wrong, "label", "high"),
    MeanLoss("log_loss", surprise, "probability", "low"),
    MeanLoss("brier", squared_probability, "probability", "low"),
)
