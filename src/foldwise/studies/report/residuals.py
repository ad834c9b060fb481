"""Held-out errors of a regression, in bands of the prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.common.display import Summary, TextTable, column
from foldwise.common.errors import FoldwiseError
from foldwise.common.result import Result
from foldwise.studies.report.privacy import FEWEST_SUMMARISED

MOST_BANDS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Residuals(Result):
    """For each band: its `rows`, mean prediction and outcome, and the residuals' `spread` (SD)."""

    rows: np.ndarray
    predicted: np.ndarray
    observed: np.ndarray
    spread: np.ndarray

    view = "residuals"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each band."""
        return pd.DataFrame(vars(self))

    def summary(self) -> Summary:
        figures = self.predicted, self.observed, self.observed - self.predicted, self.spread
        cells = [[f"{each:,}" for each in self.rows], *(column(each, 2) for each in figures)]
        header = ["rows", "mean prediction", "mean outcome", "mean residual", "SD of residuals"]
        return [TextTable(header, list(zip(*cells, strict=True)))]


def residuals_of(predictions: pd.DataFrame) -> Residuals:
    """Band an assessment's predictions. A row that was tested repeatedly stays in one band."""
    frame = predictions if "weight" in predictions else predictions.assign(weight=1.0)
    frame = frame[frame["weight"] > 0]
    row = pd.factorize(frame["row"])[0]
    y, guess, weight = (frame[name].to_numpy(float) for name in ("y", "prediction", "weight"))
    typical = np.bincount(row, guess) / np.bincount(row)
    count = min(MOST_BANDS, len(typical) // FEWEST_SUMMARISED)
    if count < 2:
        raise FoldwiseError(
            f"{len(typical)} tested rows are too few to show without revealing them."
        )
    # Ties are broken at random, since the rows may be in the order of the outcome.
    order = np.lexsort((np.random.default_rng(0).random(len(typical)), typical))
    of_row = np.argsort(order) * count // len(typical)
    band = of_row[row]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(band, weight * values) / np.bincount(band, weight)

    about_the_mean = y - guess - mean(y - guess)[band]
    return Residuals(np.bincount(of_row), mean(guess), mean(y), np.sqrt(mean(about_the_mean**2)))
