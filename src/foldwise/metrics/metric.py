"""What a metric is, and what it is given."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from foldwise.data import Data
from foldwise.errors import FoldwiseError, is_number, unknown

NEEDS = ("value", "label", "probability", "ranking")


class Truth(NamedTuple):
    """The observed side of m test rows."""

    y: np.ndarray
    weights: np.ndarray  # ones where the user gave none
    data: Data

    @classmethod
    def of(cls, data: Data, rows: Any) -> "Truth":
        """Take some rows of `data`."""
        y = data.y[rows]
        return cls(y, np.ones(len(y)) if data.weights is None else data.weights[rows], data)

    def take(self, rows: Any) -> "Truth":
        """Select among these rows."""
        return Truth(self.y[rows], self.weights[rows], self.data)

    @property
    def positives(self) -> list[int]:
        """The classes that are in turn set against the rest."""
        if self.data.event is not None:
            return [self.data.event]
        return [1] if self.data.n_classes == 2 else list(range(self.data.n_classes))


class Predictions(NamedTuple):
    """What c candidates predict for m rows."""

    point: np.ndarray  # (c, m): values, or class codes
    probability: np.ndarray | None = None  # (c, m, classes); decision values if there are no others

    def take(self, rows: Any) -> "Predictions":
        """Select rows."""
        is_listed = isinstance(rows, np.ndarray) and rows.dtype.kind == "i"

        def pick(values: np.ndarray) -> np.ndarray:
            is_quick = is_listed and values.flags.c_contiguous  # else `take` copies it all first
            return values.take(rows, axis=1) if is_quick else values[:, rows]

        return Predictions(
            pick(self.point), None if self.probability is None else pick(self.probability)
        )

    def of_class(self, position: Any) -> np.ndarray:
        """Return the probabilities of one class, or of a slice of them."""
        assert self.probability is not None
        return self.probability[:, :, position]

    @classmethod
    def join(cls, parts: Sequence["Predictions"], axis: int = 1) -> "Predictions":
        """Join along the rows, or with `axis=0` along the candidates."""
        if len(parts) == 1:
            return parts[0]
        points, probabilities = zip(*parts, strict=True)
        joined = None if probabilities[0] is None else np.concatenate(probabilities, axis)
        return cls(np.concatenate(points, axis), joined)


@dataclass(frozen=True)
class Metric:
    """A measure of your own: `function(y, prediction)`, on all held-out rows together.

    `needs` says what `prediction` is: a `"value"`, a `"label"`, or a `"probability"`. For two
    classes that is the event's, and `y` is then 1 for the event and 0 otherwise; for more, it has
    a column for each class. `"ranking"` also accepts decision values. `best` is `"low"`,
    `"high"`, or the ideal number. With weights, `function` must take `sample_weight`.

    >>> worst = Metric("worst", lambda y, guess: abs(y - guess).max(), needs="value", best="low")
    """

    name: str
    function: Callable[..., Any]
    needs: str = "value"
    best: str | float | None = None

    adds_splits: ClassVar[bool] = False  # the sums of splits add up to the pooled score's
    adds_rows: ClassVar[bool] = False  # and so do those of any sets of rows

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise FoldwiseError(
                f"The metric {self.name!r} has no function; give one of (y, guess)."
            )
        if self.needs not in NEEDS:
            raise unknown("kind of prediction", self.needs, NEEDS)
        if self.best not in ("low", "high", None) and not is_number(self.best):
            raise FoldwiseError(f"best is {self.best!r}; give 'low', 'high' or the ideal number.")

    @property
    def compares_rows(self) -> bool:
        """Whether it sets rows against each other, which misleads when each has its own fit."""
        return self.needs == "ranking"

    def check(self, data: Data) -> None:
        """Refuse data that this metric can't score."""
        if data.weights is not None and not _takes_weights(self.function):
            raise FoldwiseError(
                f"The metric {self.name!r} can't be weighted; "
                "give its function a sample_weight argument, or drop the weights."
            )

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        """Reduce one test set to a few numbers for each candidate: (c, s)."""
        try:
            return self.pooled(truth, predicted, np.zeros(len(truth.y), int))[:, None]
        except (ValueError, ZeroDivisionError):  # undefined on a small fold, such as of one class
            return np.full((len(predicted.point), 1), np.nan)

    def finish(self, sums: np.ndarray) -> np.ndarray:
        """Turn sums (..., s) into scores (...)."""
        return sums[..., 0]

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        """Score rows that came from several splits: (c,)."""
        data = truth.data
        y, guesses = truth.y, predicted.point
        if data.classes is not None and self.needs in ("probability", "ranking"):
            y, guesses = data.classes[y], predicted.of_class(slice(None))
            if data.n_classes == 2:
                event = truth.positives[0]
                y, guesses = (truth.y == event).astype(int), guesses[:, :, event]
        elif data.classes is not None:
            y, guesses = data.classes[y], data.classes[guesses]
        extra = {} if data.weights is None else {"sample_weight": truth.weights}
        return np.array([float(self.function(y, guess, **extra)) for guess in guesses])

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


class BuiltIn(Metric):
    """A metric whose `function` works on all candidates at once, and always takes weights."""

    def check(self, data: Data) -> None:
        """Accept any data of the right task."""

    def require_event(self, data: Data, also_for_several: bool = False) -> None:
        """Refuse to guess the positive class."""
        if data.event is None and (also_for_several or data.n_classes == 2):
            assert data.classes is not None
            raise FoldwiseError(
                f"{self.name} depends on which class counts as positive; "
                f"name it, as in event={data.classes.tolist()[-1]!r}."
            )


class Additive(BuiltIn):
    """A metric whose pooled score follows from the sums of its splits."""

    adds_splits = True

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        if self.adds_rows:
            return self.finish(self.sums(truth, predicted))
        sums = [self.sums(truth.take(rows), predicted.take(rows)) for rows in rows_by_label(splits)]
        return self.finish(np.sum(sums, axis=0))


def rows_by_label(labels: np.ndarray) -> list[np.ndarray]:
    """List the positions of each distinct label, in the labels' sorted order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def ratio(top: Any, bottom: Any) -> np.ndarray:
    """Divide, giving NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def mean_of_defined(values: np.ndarray) -> np.ndarray:
    """Average over the last axis, passing over NaN."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def _takes_weights(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return takes_any or "sample_weight" in parameters
