"""One number for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.data import Outcome, Predictions
from foldwise.data.columns import as_column, numbers
from foldwise.data.outcome import Constant
from foldwise.metrics.constants import Quantile

LEVELS = (0.5, 0.01, *(np.arange(1, 40) / 40).tolist(), 0.99)


@dataclass(frozen=True, eq=False)
class Numbers(Outcome):
    """`y` is float64."""

    kind, point, expected = "numbers", "value", "value"
    model_noun, column_kind = "regressor", "number"
    methods = {"value": "predict"}  # noqa: RUF012
    default_metrics = audit_metrics = ("mse",)

    @classmethod
    def read(cls, y: Any, n: int, fitted: Any = None) -> tuple[Outcome, np.ndarray]:
        """Check and encode a target."""
        return cls(), numbers("y", as_column("y", y, n), remedy="use a classifier for labels")

    def centre(self, y: np.ndarray) -> Any:
        return y.mean(axis=0)

    def strata(self, y: np.ndarray, stratify: bool | None) -> np.ndarray | None:
        """Tenths, but only on request."""
        return np.searchsorted(np.sort(y), y) * min(10, len(y)) // len(y) if stratify else None

    def statistics(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    def from_means(self, means: np.ndarray) -> Predictions:
        return Predictions(value=means[..., 0])

    def constants(self, y: np.ndarray, weights: np.ndarray) -> Sequence[Constant | None]:
        return [None, *map(Quantile, LEVELS)]

    def encode_response(self, response: str, given: Any, model: Any) -> np.ndarray:
        if np.size(given) != len(given):
            raise FoldwiseError("The model predicts several numbers; give y a column for each.")
        return np.asarray(given, np.float64).reshape(len(given))

    def described(self, y: np.ndarray) -> dict[Any, float]:
        return {"mean": y.mean(), "sd": y.std(ddof=1) if len(y) > 1 else np.nan}
