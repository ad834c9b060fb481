"""Plain refitting, which works for any estimator and defines the right answer."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.pipeline import Pipeline

from foldwise.data import Data
from foldwise.engine.path import CandidateFailed, Failed, Fit, Path, Want
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.errors import FoldwiseError
from foldwise.metrics import Predictions


class Refit(Path):
    """Clones and fits one candidate's model."""

    def __init__(self, candidate: Candidate, reason: str = "") -> None:
        (self.step,), self.reason = candidate.steps, reason
        self.candidates = np.array([candidate.position])

    def fit(self, train: Sample) -> Iterator[Fit]:
        try:
            model = fit_model(self.step, train)
        except Exception as error:
            yield Failed(self.candidates, error)
        else:
            yield EstimatorFit(self.candidates, model)

    def reasons(self) -> list[str]:
        return [self.reason]

    def fits(self, n_splits: int) -> int:
        return n_splits


def fit_model(step: Step, train: Sample) -> Any:
    """Fit a fresh copy of a final step, with its weights and fit parameters."""
    model, data = step.build(train.seed), train.data
    keywords = data.params_for(train.rows, step.prefix)
    if data.fit_weights is not None:
        keywords[weight_keyword(model)] = train.fit_weights
    # Keywords name their step, which a pipeline refuses while it routes them by request.
    is_named = keywords and isinstance(model, Pipeline)
    with config_context(enable_metadata_routing=False) if is_named else nullcontext():
        model.fit(train.X(), train.target, **keywords)
    return model


def weight_keyword(model: Any) -> str:
    """Name the keyword that takes weights to the final step of a pipeline's subclass."""
    if isinstance(model, Pipeline):
        return f"{model.steps[-1][0]}__{weight_keyword(model.steps[-1][1])}"
    return "sample_weight"


class EstimatorFit(Fit):
    """A fitted scikit-learn estimator."""

    tiled = False

    def __init__(self, candidates: np.ndarray, model: Any) -> None:
        self.candidates, self.model = candidates, model

    def predict(self, sample: Sample, want: Want) -> Predictions:
        try:
            return predictions_of(self.model, sample, want)
        except Exception as error:
            raise CandidateFailed from error


def predictions_of(model: Any, sample: Sample, want: Want) -> Predictions:
    """Ask a fitted estimator for its predictions, in the order of the data's classes."""
    data = sample.data
    if data.classes is None:
        return Predictions(
            np.asarray(model.predict(sample.X()), np.float64).reshape(1, len(sample))
        )
    probability = None if want is Want.POINT else _class_scores(model, sample.X(), data)[None]
    if probability is not None and want is Want.PROBABILITY:
        return Predictions(probability.argmax(axis=2), probability)
    return Predictions(class_positions(model.predict(sample.X()), data)[None], probability)


def class_positions(labels: Any, data: Data) -> np.ndarray:
    """Turn labels into class codes."""
    assert data.classes is not None
    labels = np.asarray(labels).ravel()
    if labels.dtype.kind in "fiub" and data.classes.dtype.kind in "fiub":
        positions = np.searchsorted(data.classes, labels).clip(max=data.n_classes - 1)
    else:
        positions = pd.Index(data.classes, dtype=object).get_indexer(labels.astype(object))
    if (strange := data.classes[positions] != labels).any():
        raise FoldwiseError(
            f"The model predicts {labels[strange].tolist()[0]!r}, which is not a class of y; "
            "spell the classes the same way in both."
        )
    return positions


def _class_scores(model: Any, X: Any, data: Data) -> np.ndarray:
    """Return a column for each class; one that the model never saw ranks last."""
    if hasattr(model, "predict_proba"):
        known, unseen = np.asarray(model.predict_proba(X)), 0.0
    elif len(model.classes_) > 2 and getattr(model, "decision_function_shape", None) == "ovo":
        raise FoldwiseError(
            "Ranking needs a score for each class; set decision_function_shape='ovr'."
        )
    else:
        known, unseen = np.asarray(model.decision_function(X)), np.finfo(np.float64).min
        known = np.column_stack([-known, known]) if known.ndim == 1 else known
    scores = np.full((len(known), data.n_classes), unseen)
    scores[:, class_positions(model.classes_, data)] = known
    return scores
