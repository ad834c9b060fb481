"""The fit that every linear regression family returns."""

from collections.abc import Collection

import numpy as np
from scipy import sparse

from foldwise.data import Predictions
from foldwise.engine.path import Fit
from foldwise.engine.sample import Sample
from foldwise.engine.summaries import is_at_hand, summary
from foldwise.families.linear.scaling import Coordinates
from foldwise.linalg.moments import Moments

MOST_CANCELLATION = 1e5  # a residual smaller than this beside its terms is taken from the rows


def scores_about(centre: np.ndarray, slopes: np.ndarray, sample: Sample) -> np.ndarray:
    """Return `slopes @ (X - centre).T`, keeping sparse rows sparse where there is no centre."""
    matrix = sample.data.matrix
    if sparse.issparse(matrix) and not centre.any():
        return slopes @ matrix[sample.rows].T
    rows = sample.dense()
    rows -= centre
    return slopes @ rows.T


class LinearFit(Fit):
    """Predicts `y_centre + (X - centre) @ slopes.T`, with slopes (c, p) in the units of X."""

    def __init__(self, candidates: np.ndarray, solutions: np.ndarray, frame: Coordinates) -> None:
        self.candidates, self.slopes = candidates, solutions / frame.scale
        self.centre, self.y_centre = frame.centre, frame.y_centre

    @classmethod
    def of_trusted(
        cls, candidates: np.ndarray, solutions: np.ndarray, frame: Coordinates
    ) -> "LinearFit | None":
        """Keep the candidates whose solutions, in the model's coordinates, are not NaN."""
        trusted = np.isfinite(solutions.sum(axis=1))
        if trusted.all():
            return cls(candidates, solutions, frame)
        return cls(candidates[trusted], solutions[trusted], frame) if trusted.any() else None

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        rows = sample.dense()
        rows -= self.centre
        values = self.slopes @ rows.T
        values += self.y_centre
        return Predictions(value=values)

    def squared_error(self, sample: Sample) -> np.ndarray | None:
        if len(sample) <= 2 * len(self.centre) or not is_at_hand(sample, Moments, weighted=True):
            return None
        moments = summary(sample, Moments, weighted=True)
        products, slopes = moments.spread, self.slopes
        bias = moments.mean[-1] - self.y_centre - slopes @ (moments.mean[:-1] - self.centre)
        explained = np.einsum(
            "cp,cp->c", slopes @ products[:-1, :-1] - 2 * products[-1, :-1], slopes
        )
        errors = products[-1, -1] + explained + moments.mass * bias**2
        terms = products[-1, -1] + slopes**2 @ products.diagonal()[:-1]
        return errors if (errors * MOST_CANCELLATION >= terms).all() else None
