"""scikit-learn's scorers, which have no public way to score predictions that are already made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import signature
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.common.spelling import keyword
from foldwise.data import Data, Outcome, Predictions
from foldwise.data.outcome import Constant
from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.metric import BoundedLike, Metric, takes
from foldwise.metrics.twins import EQUAL, twin_of


@dataclass(frozen=True)
class Scorer(BoundedLike):
    """Calls a scorer's function as the scorer would, and tells it of the event."""

    keywords: Mapping[str, Any] = field(default_factory=dict, hash=False)
    twin: Metric | None = None  # the metric of ours that it measures, which gives it an interval

    @classmethod
    def of(cls, scorer: Any, name: str, outcome: Outcome) -> "Scorer":
        """Unpack a scorer. The first of its methods that a model has gives the response."""
        methods = scorer._response_method
        methods = [methods] if isinstance(methods, str) else list(methods)
        by_method = {method: response for response, method in outcome.methods.items()}
        sources = tuple(by_method[each] for each in methods if each in by_method)
        if not sources:
            raise FoldwiseError(
                f"The metric {name!r} asks for {methods[0]}, which doesn't apply to a "
                f"{outcome.model_noun}; choose one such as {outcome.default_metrics[-1]!r}."
            )
        needs = next((k for k, each in outcome.either.items() if each == sources[:2]), sources[0])
        best = "high" if scorer._sign > 0 else "low"
        return cls(name, scorer._score_func, needs, best, scorer._kwargs)

    @property
    def _bounded_like(self) -> Metric:
        return self.twin or Metric(self.name, self.function)

    def for_models(self, models: Sequence[Any], outcome: Outcome) -> Metric:
        positive = self._positive(outcome) if len(outcome.classes) == 2 else None
        twin = twin_of(self.function, self.keywords, self.needs, positive, outcome)
        if twin and twin.best == self.best and self.function.__name__ in EQUAL:
            return replace(twin, name=self.name)
        return replace(self, twin=twin)

    def on(self, data: Data) -> Metric:
        classes = data.outcome.classes.tolist()
        if len(classes) == 2 and self._positive(data.outcome) not in (None, *classes):
            raise FoldwiseError(
                f"{self.name} depends on which class counts as positive; "
                f"name it, as in {keyword('event', classes[-1])}."
            )
        return super().on(data)

    def _positive(self, outcome: Outcome) -> Any:
        """Return the function's `pos_label`: the scorer's own, the event, or else its default."""
        if "pos_label" in self.keywords or self.keywords.get("average", "binary") != "binary":
            return self.keywords.get("pos_label")
        if not takes(self.function, "pos_label"):
            return None
        default = signature(self.function).parameters["pos_label"].default
        return default if outcome.event is None else outcome.event_label

    def arguments(
        self, outcome: Outcome, y: np.ndarray, guesses: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        keywords, classes = dict(self.keywords), outcome.classes.tolist()
        is_point, column = self.needs == outcome.point, 1
        if len(classes) == 2 and (positive := self._positive(outcome)) is not None:
            keywords["pos_label"], column = positive, classes.index(positive)
        elif len(classes) == 2 and outcome.event == 0 and self._goes_by_order(is_point):
            y, guesses, column = 1 - y, 1 - guesses if is_point else guesses, 0
        if is_point:
            return outcome.decode(y), outcome.decode(guesses), keywords
        return outcome.decode(y), guesses[..., column] if len(classes) == 2 else guesses, keywords

    def _goes_by_order(self, is_point: bool) -> bool:
        """Say whether the function takes the last class for the event, so that they must swap."""
        is_standard = getattr(self.function, "__module__", "").startswith("sklearn.")
        return not is_point or (is_standard and "labels" not in self.keywords)


class SeveralScores(FoldwiseError):
    """A scorer gave a dict. The arguments are its name and the dict's keys."""

    @property
    def keys(self) -> list[str]:
        """The names of the scores."""
        return list(self.args[1])

    def __str__(self) -> str:
        return (
            f"The scorer {self.args[0]!r} gave a dict, where one number is needed; give a dict of "
            "scorers, or in Tuned name the deciding score as refit."
        )


def by_key(scorer: Any, keys: Sequence[str]) -> dict[str, Any]:
    """Return a scorer for each of the scores that one gives as a dict."""
    return {key: OneScore(scorer, key) for key in keys}


@dataclass(frozen=True)
class OneScore:
    """Takes one entry of a scorer's dict, if it gives one."""

    scorer: Any
    key: str

    def __call__(self, model: Any, X: Any, y: Any, **keywords: Any) -> Any:
        if not isinstance(scores := self.scorer(model, X, y, **keywords), Mapping):
            return scores
        if self.key not in scores:
            raise unknown("score", self.key, scores)
        return scores[self.key]


class OfEstimator(Metric):
    """A function of (estimator, X, y). Its score is the splits' mean, weighted by their rows."""

    asks_estimator = adds_splits = True

    def for_models(self, models: Sequence[Any], outcome: Outcome) -> Metric:
        if outcome.threshold is not None:
            raise _needs_predictions(self, "a threshold wouldn't reach its predictions")
        if any(map(outcome.fits_scored, models)):
            raise _needs_predictions(self, "a classifier's risk is scored with censoring weights")
        return self

    def on(self, data: Data) -> Metric:
        self.check_weights(data)
        return self

    def sums_of_estimator(self, model: Any, X: Any, y: Any, weights: Any) -> np.ndarray:
        keywords = {} if weights is None else {"sample_weight": weights}
        score = self.function(model, X, y, **keywords)
        if isinstance(score, Mapping):
            raise SeveralScores(self.name, [*score])
        if np.ndim(score) or np.asarray(score).dtype.kind not in "fiub":
            raise FoldwiseError(
                f"The scorer {self.name!r} gave a {type(score).__name__}; have it return a number."
            )
        mass = (len(y) if weights is None else weights.sum()) * np.isfinite(score)
        return np.array([[score * mass if mass else 0, mass]], float)

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return ratio(sums[..., 0], sums[..., 1])

    def best_constant(self, truth: Truth) -> Constant | None:
        return None

    def defined(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        return self.pooled(truth, predicted, splits)

    def without_each(self, held_out: HeldOut, parts: np.ndarray) -> np.ndarray:
        return np.full((len(np.unique(parts)), held_out.predictions.shape[0]), np.nan)

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        raise _needs_predictions(self, "this study scores predictions")


def require_predictions(metrics: Sequence[Metric], because: str) -> None:
    """Refuse any function of (estimator, X, y)."""
    for metric in metrics:
        if metric.asks_estimator:
            raise _needs_predictions(metric, because)


def _needs_predictions(metric: Metric, because: str) -> FoldwiseError:
    return FoldwiseError(
        f"The scorer {metric.name!r} takes an estimator, and {because}; give a scorer from "
        "make_scorer, or fw.Metric(name, function, needs=..., best=...)."
    )
