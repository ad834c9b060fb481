"""What a metric is, and the statistics that it owns."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np

from foldwise.common.errors import FoldwiseError, is_number, unknown
from foldwise.common.spelling import keyword
from foldwise.data import Data, Outcome, Predictions
from foldwise.data.outcome import Constant
from foldwise.metrics.arithmetic import mean_of_defined, ratio, rows_by_label
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Influence, Term
from foldwise.metrics.probe import ranks_rows
from foldwise.metrics.scale import LOGIT, PLAIN, Scale

NEEDS = ("value", "label", "probability", "decision", "ranking", "decision_first")
SHUFFLES = 20
ROWS_FOR_A_CONSTANT = 5000  # enough to tell which constant a metric likes best
UNDEFINED = ValueError, ZeroDivisionError  # what functions raise on few rows, such as of one class


@dataclass(frozen=True)
class Metric:
    """A measure of your own.

    It is taken on all held-out rows together. One that only ranks rows, as an AUC or a correlation
    does, is taken within each split and averaged, since each split's model has its own offset.

    Parameters
    ----------
    name : str
        What results call it.
    function : callable
        `function(y, prediction)`, which must also take `sample_weight` if there are weights.
    needs : {"value", "label", "probability", "decision", "ranking"}, default="value"
        What `prediction` is. For two classes a probability or decision value is the event's, and
        `y` is then 1 for the event and 0 otherwise; for more, it has a column for each class.
        "ranking" is the probability, or the decision value of a model that has none.
    best : {"low", "high"} or float, optional
        Which end is better, or the ideal number. It is needed wherever scores are ranked.

    Examples
    --------
    >>> worst = Metric("worst", lambda y, guess: abs(y - guess).max(), needs="value", best="low")
    """

    name: str
    function: Callable[..., Any]
    needs: str = "value"
    best: str | float | None = None

    # How scores combine.
    adds_rows: ClassVar[bool] = False  # the sums of any sets of rows add up to the pooled score's
    has_row_losses: ClassVar[bool] = False
    averages_losses: ClassVar[bool] = False  # its value is their mean
    is_linear: ClassVar[bool] = False  # and its score is linear in that
    is_squared_error: ClassVar[bool] = False  # its sums follow from the total squared error

    asks_estimator: ClassVar[bool] = False  # it has `sums_of_estimator`, and no others

    # What interval rules need to know. They work with its *value*, such as the mean loss.
    rule: ClassVar[str | None] = None  # for independent rows; None if it has no `terms`
    rule_for_many_columns: ClassVar[str | None] = None
    scale: ClassVar[Scale] = PLAIN  # frees the value of its limits
    power: ClassVar[int | None] = None  # of the error, where its loss is one
    perfect: ClassVar[float | None] = None  # the best score that there can be
    counts_pairs: ClassVar[bool] = False
    counts_censored: ClassVar[bool] = False  # rows whose fate at the horizon isn't known
    varies_by_the_fit_alone: ClassVar[bool] = False  # where there is no signal

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise FoldwiseError(
                f"The metric {self.name!r} has no function; give one of (y, guess)."
            )
        if self.needs not in NEEDS:
            raise unknown("kind of prediction", self.needs, NEEDS)
        if self.best not in ("low", "high", None) and not is_number(self.best):
            raise FoldwiseError(f"best is {self.best!r}; give 'low', 'high' or the ideal number.")

    def for_models(self, models: Sequence[Any], outcome: Outcome) -> "Metric":
        """Return the form that suits what these models predict, or refuse them."""
        return self

    def on(self, data: Data) -> "Metric":
        """Return the form that scores these rows, or refuse them."""
        self.check_weights(data)
        ranks = self.needs == "ranking" or ranks_rows(self.pooled, self.needs, data)
        return (
            WithinSplits(self.name, self.function, self.needs, self.best, self) if ranks else self
        )

    def check_weights(self, data: Data) -> None:
        """Refuse weights that the function can't take."""
        if data.weights is not None and not takes(self.function, "sample_weight", or_any=True):
            raise FoldwiseError(
                f"The metric {self.name!r} can't be weighted; "
                "give its function a sample_weight argument, or drop the weights."
            )

    @property
    def adds_splits(self) -> bool:
        """Whether the sums of splits add up to the pooled score's."""
        return self.adds_rows

    @property
    def compares_rows(self) -> bool:
        """Whether it sets rows against each other, which misleads when each has its own fit."""
        return False

    @property
    def gains_in_step(self) -> bool:
        """Whether it gains in step with a weak signal, where a loss gains with its square."""
        return self.needs not in ("value", "probability")

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        """Reduce one test set to a few numbers for each candidate: (c, s)."""
        return self.defined(truth, predicted, np.zeros(len(truth.y), int))[:, None]

    def finish(self, sums: np.ndarray) -> np.ndarray:
        """Turn sums (..., s) into scores (...)."""
        return sums[..., 0]

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        """Score rows that came from several splits: (c,)."""
        if self.adds_rows:
            return self.finish(self.sums(truth, predicted))
        if self.adds_splits:
            each = (self.sums(truth.take(r), predicted.take(r)) for r in rows_by_label(splits))
            return self.finish(np.sum(list(each), axis=0))
        y, guesses, keywords = self.arguments(truth.data.outcome, truth.y, predicted[self.needs])
        if truth.data.weights is not None:
            keywords["sample_weight"] = truth.weights
        return np.array([float(self.function(y, guess, **keywords)) for guess in guesses])

    def arguments(
        self, outcome: Outcome, y: np.ndarray, guesses: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        """Spell the outcomes and the candidates' predictions as `function` takes them."""
        if self.needs == outcome.point:
            return outcome.decode(y), outcome.decode(guesses), {}
        if guesses.shape[-1] > 2:
            return outcome.decode(y), guesses, {}
        (event,) = outcome.positives
        return (y == event).astype(int), guesses[..., event], {}

    def defined(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        """Do as `pooled`, with NaN where the metric is undefined on these rows."""
        try:
            return self.pooled(truth, predicted, splits)
        except UNDEFINED:
            return np.full(predicted.shape[0], np.nan)

    def score(self, held_out: HeldOut) -> np.ndarray:
        """Score each candidate's held-out predictions: (c,)."""
        return self.pooled(held_out.truth, held_out.predictions, held_out.splits)

    def without_each(self, held_out: HeldOut, parts: np.ndarray) -> np.ndarray:
        """Score with each part of the predictions left out, for a jackknife: (parts, c)."""
        kept = (held_out.take(parts != each) for each in np.unique(parts))
        return np.array([self.defined(each.truth, each.predictions, each.splits) for each in kept])

    def require_direction(self) -> None:
        """Refuse a bare function, where scores are to be ranked."""
        if self.best is None:
            raise FoldwiseError(
                f"It isn't known whether a high or a low {self.name!r} is better; "
                "wrap the function as fw.Metric(name, function, needs=..., best='low' or 'high')."
            )

    def badness(self, scores: np.ndarray) -> np.ndarray:
        """Map scores to a scale on which lower is better."""
        self.require_direction()
        if isinstance(self.best, str):
            return scores if self.best == "low" else -scores
        return np.abs(scores - self.best)

    def best_constant(self, truth: Truth) -> Constant | None:
        """Choose how to predict without predictors, by trying each way on these rows."""
        return self.best_of(truth.data.outcome.constants(truth.y, truth.weights), truth)

    def best_of(self, constants: Sequence[Constant | None], truth: Truth) -> Constant | None:
        """Return the constant that scores best, or of equals the first."""
        if self.needs != truth.data.outcome.point or self.best is None:
            return constants[0]
        if not self.adds_rows:  # its function is called for each constant
            counted = np.flatnonzero(truth.weights)
            truth = truth.take(counted[:: len(counted) // ROWS_FOR_A_CONSTANT + 1])
        y, weights, *_ = truth
        points = [
            np.average(y, weights=weights) if c is None else c.of(y, weights) for c in constants
        ]
        each = (Predictions({self.needs: np.full((1, *y.shape), point)}) for point in points)
        with warnings.catch_warnings(action="ignore"):  # of constants that are only being tried
            scores = np.concatenate([self.finish(self.sums(truth, guesses)) for guesses in each])
        badness = np.nan_to_num(self.badness(scores), nan=np.inf, posinf=np.inf)
        return constants[int(np.argmax(badness <= badness.min() + 1e-9 * abs(badness.min())))]

    def no_information(self, truth: Truth, fitted: Predictions) -> float:
        """Score one model as if each prediction could have gone with any outcome."""
        rng = np.random.default_rng(0)
        orders = (rng.permutation(len(truth.y)) for _ in range(SHUFFLES))
        return float(np.mean([self.finish(self.sums(truth, fitted.take(each))) for each in orders]))

    def sums_and_losses(
        self, truth: Truth, predicted: Predictions
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `sums`, and the rows' losses (c, m), if it `has_row_losses`."""
        raise NotImplementedError

    def sums_of_estimator(self, model: Any, X: Any, y: Any, weights: Any) -> np.ndarray:
        """Return `sums` for one fitted estimator, if it `asks_estimator`."""
        raise NotImplementedError

    def sums_from_total(self, total: np.ndarray, truth: Truth) -> np.ndarray:
        """Complete the sums from each candidate's total weighted loss, if it `has_row_losses`."""
        raise NotImplementedError

    def per_mean_loss(self, sums: np.ndarray) -> np.ndarray:
        """Return how fast the score moves with the mean loss, if it `has_row_losses`."""
        raise NotImplementedError

    def value_of(self, score: Any) -> Any:
        """Turn scores into the values that interval rules work with."""
        return score

    def score_of(self, value: Any) -> Any:
        """Turn values back into scores."""
        return value

    def slope(self, value: Any) -> Any:
        """Return the derivative of `score_of`."""
        return 1.0

    def worst(self, outcome: Outcome) -> float:
        """Return the largest value that there can be."""
        return self.scale.most

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        """Give one model's value as an average of terms, with each prediction's part in them."""
        raise NotImplementedError

    def influence(self, held_out: HeldOut, units: np.ndarray) -> Influence:
        """Measure how far each unit moves the value. `units` numbers rows or groups from zero."""
        return Influence.of(self.terms(held_out, units), units, self.counted(held_out.truth))

    def counted(self, truth: Truth) -> np.ndarray:
        """Return the weight with which each row counts."""
        return truth.own_weights if self.counts_censored else truth.weights

    def overfitting(self, held_out: float, trained: float) -> float:
        """Return the share by which the value on a fit's own rows flatters it."""
        raise NotImplementedError

    def inflated(self, variance: float, influence: Influence, factor: float) -> float:
        """Allow for the fitted model's own variation in a variance on the `scale`."""
        return factor * variance

    def bias(self, held_out: HeldOut, value: float) -> float:
        """Return how far the value is expected to lie above the truth."""
        return 0.0

    def caution(self, held_out: HeldOut) -> str | None:
        """Say why an interval from these rows is rough, if it is."""
        return None

    def why_unbounded(self, held_out: HeldOut) -> str | None:
        """Say why these rows can't bound the score, if they can't, and what they can bound."""
        return None


def as_that_of(owner: str, names: str) -> Any:
    """Make attributes that are those of another attribute."""
    return [property(attrgetter(f"{owner}.{name}")) for name in names.split()]


class BoundedLike(Metric):
    """A metric with its own scores, and all that interval rules need from `_bounded_like`."""

    rule, scale, counts_pairs, varies_by_the_fit_alone, worst = as_that_of(
        "_bounded_like", "rule scale counts_pairs varies_by_the_fit_alone worst"
    )
    value_of, score_of, slope, terms, sums_and_losses = as_that_of(
        "_bounded_like", "value_of score_of slope terms sums_and_losses"
    )
    overfitting, inflated, caution, why_unbounded = as_that_of(
        "_bounded_like", "overfitting inflated caution why_unbounded"
    )

    def no_information(self, truth: Truth, fitted: Predictions) -> float:
        """Take the scores from the terms, which is far quicker than calling the function."""
        if self.rule is None:
            return super().no_information(truth, fitted)
        rng, rows = np.random.default_rng(0), np.arange(len(truth.y))
        shuffled = (fitted.take(rng.permutation(rows)) for _ in range(SHUFFLES))
        each = (self.terms(HeldOut(rows, 0 * rows, truth, one), rows) for one in shuffled)
        values = [mean_of_defined(np.array([term[0] for term in terms])) for terms in each]
        return float(np.mean(self.score_of(np.array(values))))


@dataclass(frozen=True)
class WithinSplits(BoundedLike):
    """The average of the splits' scores, each counting for its rows' weight."""

    inner: Any = None

    adds_splits = compares_rows = True
    _bounded_like = property(attrgetter("inner"))

    def on(self, data: Data) -> Metric:
        return self.inner.on(data)

    def best_constant(self, truth: Truth) -> Constant | None:
        return self.inner.best_constant(truth)

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        scores = self.inner.sums(truth, predicted)
        mass = truth.weights.sum() * np.isfinite(scores)
        return np.hstack([np.where(mass, scores, 0) * mass, mass])

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return ratio(sums[..., 0], sums[..., 1])


class BuiltIn(Metric):
    """A metric whose `function` works on all candidates at once, and always takes weights."""

    def on(self, data: Data) -> Metric:
        return self

    def with_event(self, data: Data, also_for_several: bool = False) -> Metric:
        """Refuse to guess the positive class."""
        classes = data.outcome.classes
        if data.outcome.event is None and (also_for_several or len(classes) == 2):
            raise FoldwiseError(
                f"{self.name} depends on which class counts as positive; "
                f"name it, as in {keyword('event', classes.tolist()[-1])}."
            )
        return self

    def no_information(self, truth: Truth, fitted: Predictions) -> float:
        """Score the predictions against each class in turn, without forming the pairs."""
        shares = np.bincount(truth.y, truth.weights / truth.weights.sum())
        sums = sum(
            share * self.sums(truth._replace(y=np.full(len(truth.y), label)), fitted)
            for label, share in enumerate(shares)
        )
        return float(self.finish(np.asarray(sums))[0])


class Share(BuiltIn):
    """A score between 0 and 1, of which more is better."""

    scale, perfect, varies_by_the_fit_alone = LOGIT, 1.0, True

    def overfitting(self, held_out: float, trained: float) -> float:
        return (trained - held_out) / (1 - held_out) if held_out < 1 else 0.0


def takes(function: Callable[..., Any], keyword: str, or_any: bool = False) -> bool:
    """Say whether a function names a keyword, or with `or_any` has `**keywords`."""
    parameters = inspect.signature(function).parameters
    is_open = or_any and any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return is_open or keyword in parameters
