"""The fit that logistic regression returns."""

import numpy as np
from scipy import sparse

from foldwise.engine.path import Fit, Want
from foldwise.engine.sample import Sample
from foldwise.linalg.logistic_loss import softmax
from foldwise.metrics import Predictions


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

    def predict(self, sample: Sample, want: Want) -> Predictions:
        matrix = sample.data.matrix
        if sparse.issparse(matrix) and not self.centre.any():
            rows = matrix[sample.rows]
        else:
            rows = sample.dense()
            rows -= self.centre
        scores = self.slopes.reshape(-1, len(self.centre)) @ rows.T
        scores = scores.reshape(*self.levels.shape, -1)
        scores += self.levels[:, :, None]
        return predictions_from(scores, self.classes, sample.data.n_classes, want)


def predictions_from(
    scores: np.ndarray, classes: np.ndarray, n_classes: int, want: Want
) -> Predictions:
    """Turn scores (c, 1 or classes, m), which it overwrites, into classes and probabilities."""
    is_binary, saw_all = len(classes) == 2, len(classes) == n_classes
    point = (scores[:, 0] > 0).astype(np.intp) if is_binary else scores.argmax(axis=1)
    point = point if saw_all else classes[point]
    if want is Want.POINT:
        return Predictions(point)
    probability = np.zeros((len(scores), n_classes, scores.shape[2]))
    if is_binary:
        with np.errstate(over="ignore"):
            odds = np.exp(np.negative(scores, out=scores), out=scores)[:, 0]
        odds += 1
        second = np.divide(1, odds, out=probability[:, classes[1]])
        np.subtract(1, second, out=probability[:, classes[0]])
    else:
        probability[:, classes] = softmax(scores)
    return Predictions(point, probability.transpose(0, 2, 1))
