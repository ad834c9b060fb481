"""A metric's mean over several targets, with the statistics that follow from each one's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.data import Data, Outcome, Predictions
from foldwise.data.outcome import Constant
from foldwise.metrics import HeldOut, Metric, Truth
from foldwise.metrics.arithmetic import mean_of_defined
from foldwise.metrics.averaged import Averaged
from foldwise.metrics.influence import Term
from foldwise.metrics.metric import BuiltIn, as_that_of
from foldwise.metrics.scorers import Scorer


@dataclass(frozen=True)
class OverTargets(Metric):
    """Its sums are those of `inner`, target after target."""

    inner: Any = None
    count: int = 0
    is_averaged: bool = True  # else each score has a last axis of targets

    adds_rows, adds_splits, compares_rows, is_squared_error, is_linear = as_that_of(
        "inner", "adds_rows adds_splits compares_rows is_squared_error is_linear"
    )
    scale, power, perfect, counts_pairs, varies_by_the_fit_alone, rule_for_many_columns = (
        as_that_of(
            "inner",
            "scale power perfect counts_pairs varies_by_the_fit_alone rule_for_many_columns",
        )
    )
    value_of, score_of, slope, overfitting, inflated, bias = as_that_of(
        "inner", "value_of score_of slope overfitting inflated bias"
    )
    # A mean of roots, or of ratios, is no function of one mean loss.
    has_row_losses, averages_losses = as_that_of("inner", "is_linear is_linear")

    @classmethod
    def of(cls, metric: Metric, count: int) -> "OverTargets":
        """Average a metric of one target."""
        inner = metric.inner if isinstance(metric, cls) else metric
        return cls(inner.name, inner.function, inner.needs, inner.best, inner, count)

    @property
    def rule(self) -> str | None:  # type: ignore[override]
        """DeLong's degrees of freedom are for two classes."""
        return "delta" if self.inner.rule == "delong" else self.inner.rule

    def on(self, data: Data) -> Metric:
        # Any target may lie outside a built-in metric's domain. Others are probed, which is slow.
        targets = data.by_target if isinstance(self.inner, BuiltIn) else data.by_target[:1]
        first, *_ = map(self.inner.on, targets)
        return replace(self, inner=first)

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        if self.inner.power is None:
            return np.hstack([self.inner.sums(*each) for each in _apart(truth, predicted)])
        errors = self.function(truth, predicted[self.needs])  # of all the targets at once
        return self.sums_from_total(truth.weights @ errors, truth)

    def sums_from_total(self, total: np.ndarray, truth: Truth) -> np.ndarray:
        return self.inner.sums_from_total(total, truth).reshape(len(total), -1)

    def sums_and_losses(
        self, truth: Truth, predicted: Predictions
    ) -> tuple[np.ndarray, np.ndarray]:
        each = (self.inner.sums_and_losses(*target) for target in _apart(truth, predicted))
        sums, losses = zip(*each, strict=True)
        return np.hstack(sums), np.mean(losses, axis=0)

    def per_mean_loss(self, sums: np.ndarray) -> np.ndarray:
        return self.inner.per_mean_loss(self.by_target(sums)[..., 0, :])

    def by_target(self, sums: np.ndarray) -> np.ndarray:
        """Give sums (..., t s) an axis of targets: (..., t, s)."""
        return sums.reshape(*sums.shape[:-1], self.count, -1)

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return self._combined(self.inner.finish(self.by_target(sums)))

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        if self.adds_rows:
            return super().pooled(truth, predicted, splits)
        each = [self.inner.pooled(*target, splits) for target in _apart(truth, predicted)]
        return self._combined(np.column_stack(each))

    def _combined(self, scores: np.ndarray) -> np.ndarray:
        if not self.is_averaged:
            return scores
        # A mean of losses is undefined only by the model's fault, which must not be passed over.
        return scores.mean(axis=-1) if self.inner.averages_losses else mean_of_defined(scores)

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        """Give each target's term the weight that it has in the mean of the scores."""
        each = (target_of(held_out, target) for target in range(self.count))
        terms = [
            term for one in each for term in self.inner.terms(one, units) if not np.isnan(term[0])
        ]
        values = np.array([value for value, _, _ in terms])
        whole = self.value_of(np.mean(self.score_of(values)))
        stretch = whole / values.mean() if values.mean() else 1.0
        return [(v * stretch, g * (self.slope(v) / self.slope(whole)), s) for v, g, s in terms]

    def worst(self, outcome: Outcome) -> float:
        return self.inner.worst(outcome.single(0))

    def caution(self, held_out: HeldOut) -> str | None:
        each = (self.inner.caution(target_of(held_out, target)) for target in range(self.count))
        return next(filter(None, each), None)

    def why_unbounded(self, held_out: HeldOut) -> str | None:
        each = (self.inner.why_unbounded(target_of(held_out, t)) for t in range(self.count))
        return next(filter(None, each), None)

    def no_information(self, truth: Truth, fitted: Predictions) -> float:
        each = [self.inner.no_information(*target) for target in _apart(truth, fitted)]
        return float(mean_of_defined(np.array(each)))

    def best_constant(self, truth: Truth) -> Constant | None:
        each = [self.inner.best_constant(one) for one, _ in _apart(truth, Predictions())]
        return _OfEach(tuple(each)) if any(each) else None


@dataclass(frozen=True)
class _OfEach:
    constants: tuple[Constant | None, ...]

    def of(self, y: np.ndarray, weights: np.ndarray) -> Any:
        pairs = zip(self.constants, y.T, strict=True)
        return [c.of(one, weights) if c else np.average(one, weights=weights) for c, one in pairs]

    def left_out(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        means = (weights @ y - weights[:, None] * y) / (weights.sum() - weights)[:, None]
        each = zip(self.constants, y.T, means.T, strict=True)
        return np.column_stack([c.left_out(one, weights) if c else mean for c, one, mean in each])


class OfAllTargets(Scorer):
    """A scorer that takes the whole table of targets, as in scikit-learn."""

    @classmethod
    def like(cls, scorer: Scorer) -> "OfAllTargets":
        """Keep a twin only if it is an average over columns."""
        twin = scorer.twin if isinstance(scorer.twin, Averaged) else None
        return replace(cls(**vars(scorer)), twin=twin and replace(twin, columns_of=_labels))

    def best_constant(self, truth: Truth) -> Constant | None:
        """Try each target's usual constant, then its second, and so on."""
        each = [one.outcome.constants(one.y, truth.weights) for one in truth.data.by_target]
        return self.best_of([_OfEach(way) for way in zip(*each, strict=True)], truth)

    def arguments(
        self, outcome: Outcome, y: np.ndarray, guesses: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        return y, guesses if self.needs == outcome.point else guesses[..., 1], dict(self.keywords)


def _labels(held_out: HeldOut, needs: str) -> tuple[np.ndarray, np.ndarray]:
    guesses = held_out.predictions[needs][0]
    return held_out.truth.y == 1, guesses == 1 if guesses.ndim == 2 else guesses[..., 1]


def target_of(held_out: HeldOut, target: int) -> HeldOut:
    """Keep one target's outcomes and predictions."""
    rows, splits, (y, weights, data, _), predicted = held_out
    truth = Truth(y[:, target], weights, data.by_target[target])
    return HeldOut(rows, splits, truth, predicted.map(lambda each: each[:, :, target]))


def _apart(truth: Truth, predicted: Predictions) -> Iterator[tuple[Truth, Predictions]]:
    whole = HeldOut(truth.weights, truth.weights, truth, predicted)  # whose rows don't matter
    return (target_of(whole, target)[2:] for target in range(truth.y.shape[1]))
