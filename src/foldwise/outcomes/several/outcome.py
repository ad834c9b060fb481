"""A column for each target, all of one simpler kind."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.common.errors import FoldwiseError
from foldwise.data import Outcome, Predictions
from foldwise.data.columns import as_column, numbers
from foldwise.data.outcome import Ask
from foldwise.metrics.metric import as_that_of
from foldwise.metrics.scorers import Scorer
from foldwise.outcomes.classes import Classes
from foldwise.outcomes.numbers import Numbers
from foldwise.outcomes.several.metric import OfAllTargets, OverTargets


@dataclass(frozen=True, eq=False)
class Several(Outcome):
    """`y` is (n, t), and each response has an axis of targets after that of the rows."""

    each: Outcome
    target_names: Sequence[Any] = field()

    point, expected, methods, either, shown, default_metrics, model_noun, threshold = as_that_of(
        "each", "point expected methods either shown default_metrics model_noun threshold"
    )

    @classmethod
    def read(cls, y: Any, n: int, of_classes: bool) -> tuple[Outcome, np.ndarray]:
        """Check and encode a table of targets."""
        table = y.toarray() if sparse.issparse(y) else np.asarray(y)
        names = list(getattr(y, "columns", range(table.shape[1])))
        if len(set(map(str, names))) < len(names):
            raise FoldwiseError("Two columns of y have the same name; give each its own.")
        remedy = "give columns of numbers, or of 0 and 1 for a classifier"
        for name, column in zip(names, table.T, strict=True):
            numbers(f"y's column {name!r}", as_column(f"y's column {name!r}", column, n), remedy)
        if not of_classes:
            return cls(Numbers(), names), np.ascontiguousarray(table, np.float64)
        if not np.isin(codes := table.astype(np.float64), (0, 1)).all():
            raise FoldwiseError(
                "A classifier's y may have several columns only if they hold 0 and 1; "
                "study each column by itself."
            )
        return cls(Classes.of(np.arange(2)), names), codes.astype(np.intp)

    @property
    def kind(self) -> str:  # type: ignore[override]
        return self.each.pick("y", numbers="several numbers", classes="several labels")

    @property
    def width(self) -> int:  # type: ignore[override]
        return len(self.target_names) * self.each.width

    def single(self, target: int) -> Outcome:
        return self.each

    def with_event(self, event: Any, threshold: float | None) -> Outcome:
        if event not in (None, 1):
            raise FoldwiseError("With several labels the event is 1; drop event.")
        return replace(self, each=self.each.with_event(event, threshold))

    def without_threshold(self) -> Outcome:
        return replace(self, each=self.each.without_threshold())

    def centre(self, y: np.ndarray) -> Any:
        return self.each.centre(y)

    def strata(self, y: np.ndarray, stratify: bool | None) -> np.ndarray | None:
        """Labels are balanced by each row's rarest, and numbers on request by the first."""
        if stratify is False or self.each.class_codes(y) is None:
            return self.each.strata(y[:, 0], stratify)
        rarest_first = y[:, np.argsort(y.sum(axis=0), kind="stable")]
        return np.where(y.any(axis=1), rarest_first.argmax(axis=1), y.shape[1])

    def statistics(self, y: np.ndarray) -> np.ndarray:
        return self.each.statistics(y.ravel()).reshape(len(y), -1)

    def from_means(self, means: np.ndarray) -> Predictions:
        return self.each.from_means(means.reshape(*means.shape[:2], -1, self.each.width))

    def encode_response(self, response: str, given: Any, model: Any) -> np.ndarray:
        if isinstance(given, list):  # a table for each label, of the classes that were seen
            by_label = zip(given, model.classes_, strict=True)
            pairs = ((scores, SimpleNamespace(classes_=seen)) for scores, seen in by_label)
            return np.stack([self.each.encode_response(response, *each) for each in pairs], 1)
        given = given.toarray() if sparse.issparse(given) else np.asarray(given)
        if given.shape[1:] != (len(self.target_names),):
            raise FoldwiseError(
                f"y has {len(self.target_names)} columns, but the model predicts the shape "
                f"{given.shape}; give a model of as many targets."
            )
        cells = given.ravel()
        cells = np.column_stack([1 - cells, cells]) if response == "probability" else cells
        encoded = self.each.encode_response(response, cells, SimpleNamespace(classes_=(0, 1)))
        return encoded.reshape(*given.shape, *encoded.shape[1:])

    def columns(self, y: np.ndarray | None, predicted: Predictions) -> dict[str, np.ndarray]:
        tables = ({} if y is None else {"y": y}) | {"prediction": predicted[self.point][0]}
        tables |= {name: predicted[name][0, :, :, 1] for name in self.shown if name in predicted}
        return {
            f"{title}_{name}": column
            for title, table in tables.items()
            for name, column in zip(self.target_names, table.T, strict=True)
        }

    def scored_by(self, metric: Any) -> Any:
        # Scorers of labels, and some of numbers, have their own way to average over targets.
        is_whole = isinstance(metric, Scorer) and (
            metric.needs != "value" or "multioutput" in metric.keywords
        )
        if is_whole:
            return OfAllTargets.like(metric)
        is_wrapped = isinstance(getattr(metric, "inner", metric), OfAllTargets)
        return metric if is_wrapped else OverTargets.of(metric, len(self.target_names))

    def sources(self, response: str) -> tuple[str, ...]:
        return self.each.sources(response)

    def predictions(
        self, ask: Ask, needed: Collection[str], optional: Collection[str] = ()
    ) -> Predictions:
        return self.each.predictions(ask, needed, optional)
