"""The scale on which a model is a weighted sum of its terms."""

from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.data import Outcome, Predictions


class Link:
    """The prediction itself."""

    plain = "LinearRegression()"  # the model that fits by maximum likelihood
    step = 1.0  # along a term, in its standard deviations, that stays on the straight part
    limit = np.inf  # beyond which predictions have too few digits left
    event: Any = None

    def of(self, predicted: Predictions) -> np.ndarray:
        """Return one model's linear predictor."""
        return predicted["value"][0]

    def rounding(self, level: float) -> float:
        """Return what is lost on the way back from a prediction."""
        return 0.0


class Logit(Link):
    """The log odds of the event."""

    plain, step, limit = "LogisticRegression(C=np.inf)", 1e-3, 20.0

    def __init__(self, outcome: Outcome) -> None:
        if len(outcome.classes) > 2:
            raise FoldwiseError(
                f"y has {len(outcome.classes)} classes, and log odds need two; "
                "set one class against the rest, as in y == label."
            )
        (self.position,) = outcome.positives
        self.event = outcome.classes.tolist()[self.position]

    def of(self, predicted: Predictions) -> np.ndarray:
        with np.errstate(divide="ignore"):
            event, other = np.log(predicted["probability"][0].T[[self.position, 1 - self.position]])
        return np.where(np.isfinite(event - other), event - other, np.nan)

    def rounding(self, level: float) -> float:
        return 1e-15 * np.exp(min(abs(level), self.limit))


def link_for(outcome: Outcome) -> Link:
    """Return the link for a kind of outcome."""
    return outcome.pick("A table of coefficients", numbers=lambda _: Link(), classes=Logit)(outcome)
