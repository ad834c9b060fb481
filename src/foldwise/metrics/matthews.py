"""Matthews' correlation between observed and predicted labels, of any number of classes."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from foldwise.data import Predictions
from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Term
from foldwise.metrics.metric import Share


def _spread(totals: np.ndarray) -> np.ndarray:
    return np.sum(totals * (totals.sum(axis=-1, keepdims=True) - totals), axis=-1)


def mcc(right: np.ndarray, observed: np.ndarray, said: np.ndarray) -> np.ndarray:
    """Correlate labels, from each class's weights. A constant on either side scores 0."""
    total, spread = observed.sum(axis=-1), np.sqrt(_spread(observed) * _spread(said))
    covariance = right.sum(axis=-1) * total - np.sum(observed * said, axis=-1)
    return np.where((spread == 0) & (total > 0), 0, ratio(covariance, spread)).clip(-1, 1)


class Matthews(Share):
    """Its value is (1 + score) / 2, which lies between 0 and 1 as the other labels' metrics do."""

    adds_rows, rule = True, "wilson"

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        labels, (y, weights, data, _) = predicted[self.needs], truth
        sums = np.empty((len(labels), 3, data.n_classes))
        for k in range(data.n_classes):
            said, observed = labels == k, weights * (y == k)
            sums[:, 0, k], sums[:, 1, k] = said @ observed, observed.sum()
            sums[:, 2, k] = said @ weights
        return sums.reshape(len(labels), -1)

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return self.function(*np.split(sums, 3, axis=-1))

    def value_of(self, score: Any) -> Any:
        return (1 + score) / 2

    def score_of(self, value: Any) -> Any:
        return 2 * value - 1

    def slope(self, value: Any) -> Any:
        return 2.0

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        (y, weights, _, _), labels = held_out.truth, held_out.predictions[self.needs][0]
        right, observed, said = np.split(self.sums(held_out.truth, held_out.predictions)[0], 3)
        score, total = float(self.function(right, observed, said)), observed.sum()
        of_observed, of_said, gradients = _spread(observed), _spread(said), np.zeros(len(y))
        if of_observed and of_said:
            covariance = (y == labels) * total + right.sum() - said[y] - observed[labels]
            spreads = (total - observed[y]) / of_observed + (total - said[labels]) / of_said
            gradients = weights * (covariance / np.sqrt(of_observed * of_said) - score * spreads)
        # Each class has an equal say, so a rare one limits what the rows can show.
        shares = np.nan_to_num(ratio(weights, observed[y] * np.count_nonzero(observed)))
        return [(self.value_of(score), gradients / 2, shares)]


MCC = Matthews("mcc", mcc, "label", "high")
