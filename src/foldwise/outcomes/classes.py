"""One class for each row."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError, check_share, listing, not_fitted
from foldwise.common.notes import note
from foldwise.common.spelling import keyword
from foldwise.data import Outcome, Predictions
from foldwise.data.columns import as_column, numbers
from foldwise.data.outcome import Ask, Constant
from foldwise.metrics.constants import Always

_UNSEEN = {"probability": 0.0, "decision": np.finfo(np.float64).min}  # so that it ranks last


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """`y` and "label" are positions in `classes`. The other responses have a column for each."""

    classes: np.ndarray = field()
    event: int | None = None
    threshold: float | None = None

    kind, point, expected, shown = "classes", "label", "probability", ("probability",)
    model_noun, column_kind = "classifier", "category"
    methods = {  # noqa: RUF012
        "label": "predict",
        "probability": "predict_proba",
        "decision": "decision_function",
    }
    either = {  # noqa: RUF012
        "ranking": ("probability", "decision"),
        "decision_first": ("decision", "probability"),
    }
    default_metrics, audit_metrics = ("log_loss", "error"), ("auc", "error")

    @classmethod
    def read(cls, y: Any, n: int, fitted: Any = None) -> tuple[Outcome, np.ndarray]:
        """Check and encode a target. The classes of a `fitted` model count even if y lacks them."""
        target = as_column("y", y, n)
        if fitted is not None and not hasattr(fitted, "classes_"):
            raise not_fitted()
        classes, codes = _coded(target) if fitted is None else _coded_like(fitted.classes_, target)
        return cls.of(classes), codes

    @classmethod
    def of(cls, classes: np.ndarray) -> "Classes":
        """Infer the event, which is known only for 0/1, booleans and yes/no."""
        words = [str(label).strip().casefold().removesuffix(".0") for label in classes.tolist()]
        for absent, present in (("0", "1"), ("false", "true"), ("no", "yes")):
            if sorted(words) == [absent, present]:
                return cls(classes, words.index(present))
        return cls(classes)

    @property
    def width(self) -> int:  # type: ignore[override]
        return len(self.classes)

    def with_event(self, event: Any, threshold: float | None) -> Outcome:
        found, labels = self, self.classes.tolist()
        if event is not None:
            if event not in labels:
                choices = listing(map(repr, labels))
                raise FoldwiseError(
                    f"event is {event!r}, which is no class; choose from {choices}."
                )
            found = replace(found, event=labels.index(event))
        if threshold is not None:
            check_share("threshold", threshold)
            if found.event is None:
                raise FoldwiseError(
                    f"{keyword('threshold')} needs to know the positive class; "
                    f"name it with {keyword('event')}."
                )
            found = replace(found, threshold=threshold)
        return found

    def without_threshold(self) -> Outcome:
        return replace(self, threshold=None)

    def decode(self, y: np.ndarray) -> np.ndarray:
        return self.classes[y]

    def class_codes(self, y: np.ndarray) -> np.ndarray:
        return y

    def strata(self, y: np.ndarray, stratify: bool | None) -> np.ndarray | None:
        return None if stratify is False else y

    def statistics(self, y: np.ndarray) -> np.ndarray:
        return y[:, None] == np.arange(self.width)

    def from_means(self, means: np.ndarray) -> Predictions:
        shares = np.asarray(means, np.float64)
        margins = shares - 1 / self.width
        return Predictions(label=shares.argmax(axis=-1), probability=shares, decision=margins)

    def constants(self, y: np.ndarray, weights: np.ndarray) -> Sequence[Constant | None]:
        commonest = np.argsort(-np.bincount(y, weights, self.width), kind="stable")
        return [Always(label) for label in commonest.tolist()]

    def encode_response(self, response: str, given: Any, model: Any) -> np.ndarray:
        if response == "label":
            return self.encode(given)
        known = np.asarray(given)
        if response == "decision" and known.ndim == 1:
            known = np.column_stack([-known, known])
        elif response == "decision" and _sets_pairs_apart(model):
            raise FoldwiseError(
                "Ranking needs a score for each class; set decision_function_shape='ovr'."
            )
        scores = np.full((len(known), self.width), _UNSEEN[response])
        scores[:, self.encode(model.classes_)] = known
        return scores

    def encode(self, target: Any) -> np.ndarray:
        labels = np.asarray(target).ravel()
        if labels.dtype.kind in "fiub" and self.classes.dtype.kind in "fiub":
            positions = np.searchsorted(self.classes, labels).clip(max=self.width - 1)
        else:
            positions = pd.Index(self.classes, dtype=object).get_indexer(labels.astype(object))
        if (strange := self.classes[positions] != labels).any():
            raise FoldwiseError(
                f"The model predicts {labels[strange].tolist()[0]!r}, which is not a class of y; "
                "spell the classes the same way in both."
            )
        return positions

    def columns(self, y: np.ndarray | None, predicted: Predictions) -> dict[str, np.ndarray]:
        columns = super().columns(y, predicted)
        # Where a model has no probabilities, any other scores are its decision values.
        for name in ("probability", "decision", *self.either):
            if name in predicted:
                title = name if name == "probability" else "decision"
                by_class = zip(self.classes.tolist(), predicted[name][0].T, strict=True)
                return columns | {f"{title}_{label}": scores for label, scores in by_class}
        return columns

    def described(self, y: np.ndarray) -> dict[Any, float]:
        shares = np.bincount(y, minlength=self.width) / len(y)
        return dict(zip(self.classes.tolist(), shares, strict=True))

    def sources(self, response: str) -> tuple[str, ...]:
        is_cut = response == "label" and self.threshold is not None
        return ("probability",) if is_cut else super().sources(response)

    def predictions(
        self, ask: Ask, needed: Collection[str], optional: Collection[str] = ()
    ) -> Predictions:
        found = super().predictions(ask, needed, optional)
        if self.threshold is not None and "label" in found:
            found["label"] = self.labels_from(found["label"])
        return found

    def labels_from(self, probability: np.ndarray) -> np.ndarray:
        """Predict the event from any `threshold` up, and otherwise the likeliest other class."""
        if self.threshold is None:
            return probability.argmax(axis=-1)
        others = probability.copy()
        others[..., self.event] = -np.inf
        is_event = probability[..., self.event] >= self.threshold
        return np.where(is_event, self.positives[0], others.argmax(axis=-1))


def _sets_pairs_apart(model: Any) -> bool:
    settings = model.get_params() if hasattr(model, "get_params") else {}
    return any(k.endswith("decision_function_shape") and v == "ovo" for k, v in settings.items())


def _coded(target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes and each row's position among them."""
    if target.dtype == object:
        kind = pd.api.types.infer_dtype(target)
        if kind in ("boolean", "integer", "floating", "mixed-integer-float"):
            target = np.array(target.tolist())
        elif kind != "string":
            raise FoldwiseError("Unknown label type: y mixes kinds of label; make them all text.")
    if target.dtype.kind == "f" and (numbers("y", target) % 1).any():
        raise FoldwiseError(
            "y is continuous but the estimator is a classifier; use a regressor, or give labels."
        )
    codes, classes = pd.factorize(target, sort=True)
    if len(classes) < 2:
        raise FoldwiseError(
            f"{keyword('y')} has only one class, {classes.tolist()[0]!r}; "
            "give rows of at least two classes."
        )
    return np.asarray(classes, dtype=target.dtype), codes


def _coded_like(known: Any, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Code a test set beside a model's classes, respelling equal labels, as True equals 1."""
    spellings = {label: label for label in np.asarray(known).tolist()}
    labels = [spellings.get(each, each) for each in target.tolist()]
    present = dict.fromkeys(labels)
    if spellings.keys().isdisjoint(present):
        raise FoldwiseError(
            f"{keyword('y')} has none of the model's classes, {listing(map(repr, spellings))}; "
            "spell the classes the same way in both."
        )
    classes, codes = _coded(np.array([*spellings, *labels], dtype=object))
    if strange := [repr(each) for each in classes.tolist() if each not in spellings]:
        note(f"The model never saw class {listing(strange)}, so it gives it probability 0.")
    if absent := [repr(each) for each in spellings if each not in present]:
        note(
            f"The test set has no row of class {listing(absent)}, so it can't show "
            "how the model does there."
        )
    return classes, codes[len(spellings) :]
