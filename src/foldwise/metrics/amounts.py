"""Row losses for counts, positive amounts and quantiles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from scipy.special import kl_div

from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.notes import note
from foldwise.common.spelling import either
from foldwise.data import Data, Outcome, Predictions
from foldwise.data.outcome import Constant
from foldwise.metrics.constants import LogMean, Quantile, RelativeMedian
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Influence
from foldwise.metrics.losses import EPSILON, MeanLoss, RootSquaredError
from foldwise.metrics.metric import Metric


class Outside(NamedTuple):
    """The numbers at which a loss is undefined."""

    words: str
    holds: Callable[[np.ndarray], np.ndarray]


NEGATIVE = Outside("below 0", lambda values: values < 0)
NOT_POSITIVE = Outside("0 or less", lambda values: values <= 0)
ZERO = Outside("0", lambda values: values == 0)
WITHOUT_LOG = Outside("-1 or less", lambda values: values <= -1)


class AmountLoss(MeanLoss):
    """It refuses `bad_targets`. A model that makes `bad_predictions` has no score."""

    bad_targets: Outside | None = None
    bad_predictions: Outside | None = None
    no_information = Metric.no_information

    def on(self, data: Data) -> Metric:
        if self.bad_targets and self.bad_targets.holds(data.y).any():
            raise FoldwiseError(f"{self.name} is undefined, because {self._of_targets()}.")
        return self

    def inflated(self, variance: float, influence: Influence, factor: float) -> float:
        """These losses are for skewed targets, whose samples usually understate the variance."""
        return 1.5 * factor * variance

    def _of_targets(self) -> str:
        assert self.bad_targets is not None
        return f"some targets are {self.bad_targets.words}; choose a metric such as 'mae'"

    def sums_and_losses(
        self, truth: Truth, predicted: Predictions
    ) -> tuple[np.ndarray, np.ndarray]:
        sums, losses = super().sums_and_losses(truth, predicted)
        bad = self.bad_predictions
        if bad and np.isnan(sums).any() and bad.holds(predicted[self.needs]).any():
            note(
                f"{self.name} is undefined for predictions of {bad.words}, which were made; use a "
                "model whose predictions stay positive, or a metric such as 'mae'."
            )
        return sums, losses


def _within(bad: Outside, truth: Truth, values: np.ndarray) -> np.ndarray:
    """Turn bad predictions into NaN, except in rows that don't count."""
    return np.where(bad.holds(values), np.where(truth.weights > 0, np.nan, 1), values)


class PoissonDeviance(AmountLoss):
    """For counts."""

    bad_targets, bad_predictions = NEGATIVE, NOT_POSITIVE


def _poisson(truth: Truth, values: np.ndarray) -> np.ndarray:
    return 2 * np.maximum(kl_div(truth.y, _within(NOT_POSITIVE, truth, values)), 0)


class GammaDeviance(AmountLoss):
    """For amounts whose spread grows with their size."""

    bad_targets, bad_predictions = NOT_POSITIVE, NOT_POSITIVE


def _gamma(truth: Truth, values: np.ndarray) -> np.ndarray:
    ratios = truth.y / _within(NOT_POSITIVE, truth, values)
    return 2 * np.maximum(ratios - 1 - np.log(ratios), 0)


class SquaredLogError(AmountLoss):
    """The mean squared error of log(1 + y)."""

    bad_targets, bad_predictions = WITHOUT_LOG, WITHOUT_LOG

    def best_constant(self, truth: Truth) -> Constant | None:
        return LogMean()


class RootSquaredLogError(SquaredLogError):
    """Its square root."""

    is_linear = False
    value_of: Any = RootSquaredError.value_of
    score_of: Any = RootSquaredError.score_of
    slope: Any = RootSquaredError.slope


def _squared_log(truth: Truth, values: np.ndarray) -> np.ndarray:
    return (np.log1p(_within(WITHOUT_LOG, truth, values)) - np.log1p(truth.y)) ** 2


class RelativeError(AmountLoss):
    """The absolute error as a share of the target."""

    bad_targets = ZERO

    def best_constant(self, truth: Truth) -> Constant | None:
        return RelativeMedian()


class FlooredRelativeError(RelativeError):
    """scikit-learn's, which divides by a tiny number where the target is 0."""

    def on(self, data: Data) -> Metric:
        return self

    def why_unbounded(self, held_out: HeldOut) -> str | None:
        has_zero = held_out.truth.weights @ ZERO.holds(held_out.truth.y)
        return f"it means nothing when {self._of_targets()}" if has_zero else None


def _relative(truth: Truth, values: np.ndarray) -> np.ndarray:
    return np.abs(values - truth.y) / np.maximum(np.abs(truth.y), EPSILON)


@dataclass(frozen=True)
class _Tilted:
    level: float | None  # None until the models are known

    def __call__(self, truth: Truth, values: np.ndarray) -> np.ndarray:
        assert self.level is not None
        errors = truth.y - values
        return np.maximum(self.level * errors, (self.level - 1) * errors)


class Pinball(AmountLoss):
    """The loss that a quantile makes least."""

    function: _Tilted

    def at(self, level: float) -> "Pinball":
        """Fix the quantile."""
        return replace(self, function=_Tilted(float(level)))

    def for_models(self, models: Sequence[Any], outcome: Outcome) -> Metric:
        if self.function.level is not None or self.needs not in outcome.methods:
            return self
        # The families lie above the metrics, so they are reached by name, as the engine does.
        levels = resolve_name("foldwise.families.quantiles:quantiles_of")(models)
        if len(levels) == 1:
            return self.at(levels[0])
        found = f"there are several ({listing(map('{:g}'.format, levels), most=4)})"
        scorer = "make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False)"
        raise FoldwiseError(
            f"{self.name} is taken at the model's quantile, and "
            f"{found if levels else 'none is set'}; use models of one quantile, or "
            + either(f"name it with {scorer}.", "a metric such as mae.")
        )

    def best_constant(self, truth: Truth) -> Constant | None:
        assert self.function.level is not None
        return Quantile(self.function.level)


PINBALL = Pinball("pinball", _Tilted(None), "value", "low")
AMOUNTS = (
    PoissonDeviance("poisson_deviance", _poisson, "value", "low"),
    GammaDeviance("gamma_deviance", _gamma, "value", "low"),
    PINBALL,
    RelativeError("mape", _relative, "value", "low"),
    RootSquaredLogError("rmsle", _squared_log, "value", "low"),
)
# Only scikit-learn's names lead to these.
MSLE = SquaredLogError("msle", _squared_log, "value", "low")
FLOORED_MAPE = FlooredRelativeError("mape", _relative, "value", "low")
