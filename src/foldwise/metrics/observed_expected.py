"""Calibration in the large, as a ratio."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.data import Data, Outcome, Predictions
from foldwise.data.outcome import Constant
from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Term, ratio_of_sums
from foldwise.metrics.metric import BuiltIn, Metric
from foldwise.metrics.scale import LOG


class ObservedOverExpected(BuiltIn):
    """The ratio of two totals. `function(truth, guesses)` gives their rows: (m,) and (c, m)."""

    adds_rows, rule, scale, counts_censored = True, "delta", LOG, True

    def for_models(self, models: Sequence[Any], outcome: Outcome) -> Metric:
        is_amount = outcome.expected == outcome.point
        return replace(self, function=_amounts if is_amount else _events, needs=outcome.expected)

    def on(self, data: Data) -> Metric:
        if self.function is _events:
            return self.with_event(data, also_for_several=True)
        if (data.y < 0).any():
            raise FoldwiseError(
                f"{self.name} is a ratio of totals, and the target has negative values; "
                "choose a metric such as 'mae'."
            )
        return self

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        observed, expected = self.function(truth, predicted[self.needs])
        totals = observed @ truth.weights, expected @ truth.own_weights
        return np.column_stack(np.broadcast_arrays(*totals))

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return ratio(sums[..., 0], sums[..., 1])

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        """Nothing is observed of rows that are all censored."""
        return super().pooled(truth, predicted, splits) * (1 if truth.weights.any() else np.nan)

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        observed, (expected,) = self.function(held_out.truth, held_out.predictions[self.needs])
        weights, own = held_out.truth.weights, held_out.truth.own_weights
        # Weights for censoring add up to the rows' own, so only their shares vary.
        rate = (weights @ observed) / weights.sum()
        tops = weights * observed + (own - weights) * rate
        value, gradients, shares = ratio_of_sums(tops, own * expected)
        scale = ratio(weights @ observed, tops.sum()) if tops.any() else 1.0
        return [(float(value * scale), gradients * scale, shares)]

    def overfitting(self, held_out: float, trained: float) -> float:
        return abs(1 - held_out / trained) if trained else 0.5

    def best_constant(self, truth: Truth) -> Constant | None:
        return truth.data.outcome.constants(truth.y, truth.weights)[0]

    def why_unbounded(self, held_out: HeldOut) -> str | None:
        observed, (expected,) = self.function(held_out.truth, held_out.predictions[self.needs])
        weights = held_out.truth.weights
        if weights @ observed and weights @ (observed != expected):
            return None
        lacking = "missed" if weights @ observed else "observed"
        instead = "brier" if self.function is _events else "mae"
        return f"these rows can't bound it: nothing was {lacking}. They can bound {instead}"


def _events(truth: Truth, probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    event = truth.data.outcome.positives[0]
    return 1.0 * (truth.y == event), probability[..., event]


def _amounts(truth: Truth, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return truth.y, values


OBSERVED_EXPECTED = ObservedOverExpected("observed_expected", _events, "probability", 1.0)
