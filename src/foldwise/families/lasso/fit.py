"""The lasso's fit, which reads only the columns in use and knows where it is not unique."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from foldwise.data import Predictions
from foldwise.engine.paths.fallback import Fallback
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate
from foldwise.families.linear.fit import LinearFit
from foldwise.families.linear.scaling import Coordinates

CANCELLED = 1e-7  # a sum this small beside its terms is zero


class LassoFit(LinearFit):
    """Columns that depend on each other in `train` may share their slopes in many ways.

    The slopes can then move along `slack` (c, m). That changes nothing for rows with the same
    dependence, such as a full set of dummies; for any others, the estimator itself decides.
    """

    def __init__(
        self,
        members: Sequence[Candidate],
        solutions: np.ndarray,
        slack: np.ndarray,
        columns: np.ndarray | None,
        frame: Coordinates,
        train: Sample,
    ) -> None:
        if columns is not None:
            frame = Coordinates(frame.centre[columns], frame.scale[columns], frame.y_centre)
        super().__init__(np.array([member.position for member in members]), solutions, frame)
        self.members, self.columns = members, columns
        self.movable = np.flatnonzero(slack.any(axis=1))
        self.slack = slack[self.movable] / frame.scale
        self.fallback = Fallback(train)

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        matrix, centre = sample.data.matrix, self.centre
        rows = matrix[sample.rows] if self.columns is None else matrix[sample.rows][:, self.columns]
        if not sparse.issparse(rows):
            rows, centre = rows - centre, np.zeros_like(centre)
        values = self.slopes @ rows.T + (self.y_centre - self.slopes @ centre)[:, None]
        if len(self.movable):
            moves = np.abs(self.slack @ rows.T - (self.slack @ centre)[:, None])
            terms = (
                np.abs(self.slack) @ abs(rows).T + (np.abs(self.slack) @ np.abs(centre))[:, None]
            )
            is_open = moves > CANCELLED * terms.max(axis=1, initial=0, keepdims=True)
            for index in self.movable[is_open.any(axis=1)]:
                values[index] = self.fallback.predict(self.members[index], sample, wanted)["value"][
                    0
                ]
        return Predictions(value=values)

    def squared_error(self, sample: Sample) -> np.ndarray | None:
        is_plain = self.columns is None and not len(self.movable)
        return super().squared_error(sample) if is_plain else None
