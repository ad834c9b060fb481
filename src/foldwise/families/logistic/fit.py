"""The fit that logistic regression returns."""

from collections.abc import Collection

import numpy as np

from foldwise.data import Predictions
from foldwise.engine.path import Fit
from foldwise.engine.sample import Sample
from foldwise.families.linear.fit import scores_about
from foldwise.linalg.glm.logistic import softmax


class LogisticFit(Fit):
    """Scores `classes`, those that it saw, by `intercepts + X @ slopes`.

    For each candidate, `slopes` (c, 1 or classes, p) and `intercepts` (c, 1 or classes) are laid
    out as `coef_` and `intercept_` are, in the units of X. `levels` are the scores at `centre`.
    """

    def __init__(
        self,
        candidates: np.ndarray,
        classes: np.ndarray,
        slopes: np.ndarray,
        levels: np.ndarray,
        centre: np.ndarray,
    ) -> None:
        self.candidates, self.classes = candidates, classes
        self.slopes, self.levels, self.centre = slopes, levels, centre

    @property
    def intercepts(self) -> np.ndarray:
        """The scores where X is zero."""
        return self.levels - self.slopes @ self.centre

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        scores = scores_about(self.centre, self.slopes.reshape(-1, len(self.centre)), sample)
        scores = scores.reshape(*self.levels.shape, -1)
        scores += self.levels[:, :, None]
        return predictions_from(scores, self.classes, sample.data.n_classes, wanted)


def predictions_from(
    scores: np.ndarray, classes: np.ndarray, n_classes: int, wanted: Collection[str]
) -> Predictions:
    """Turn scores (c, 1 or classes, m), which it overwrites, into the `wanted` responses."""
    is_binary, predicted = len(classes) == 2, Predictions()
    shape = len(scores), n_classes, scores.shape[2]
    if "label" in wanted:
        best = (scores[:, 0] > 0).astype(np.intp) if is_binary else scores.argmax(axis=1)
        predicted["label"] = best if len(classes) == n_classes else classes[best]
    if "decision" in wanted:
        margins = np.full(shape, np.finfo(np.float64).min)
        margins[:, classes] = scores * [[-1], [1]] if is_binary else scores
        predicted["decision"] = margins.mT
    if "probability" in wanted:
        probability = np.zeros(shape)
        if is_binary:
            with np.errstate(over="ignore"):
                odds = np.exp(np.negative(scores, out=scores), out=scores)[:, 0]
            odds += 1
            second = np.divide(1, odds, out=probability[:, classes[1]])
            np.subtract(1, second, out=probability[:, classes[0]])
        else:
            probability[:, classes] = softmax(scores)
        predicted["probability"] = probability.mT
    return predicted
