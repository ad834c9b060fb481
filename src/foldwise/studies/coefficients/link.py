"""The scale on which a model is a weighted sum of its terms."""

from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.data import Outcome, Predictions
from foldwise.studies.coefficients.result import LOG_HAZARD


class Link:
    """The prediction itself."""

    plain = "LinearRegression()"  # the model that fits by maximum likelihood
    step = 1.0  # along a term, in its standard deviations, that stays on the straight part
    limit = np.inf  # beyond which predictions have too few digits left
    event: Any = None
    response, quantity, has_level = "value", "prediction", True  # a level is an intercept

    def of(self, predicted: Predictions) -> np.ndarray:
        """Return one model's linear predictor."""
        return predicted["value"][0]

    def rounding(self, level: float) -> float:
        """Return what is lost on the way back from a prediction."""
        return 0.0


class Logit(Link):
    """The log odds of the event."""

    plain, step, limit = "LogisticRegression(C=np.inf)", 1e-3, 20.0
    response = "probability"

    def __init__(self, outcome: Outcome) -> None:
        if len(outcome.classes) > 2:
            raise FoldwiseError(
                f"y has {len(outcome.classes)} classes, and log odds need two; "
                "set one class against the rest, as in y == label."
            )
        (self.position,) = outcome.positives
        self.event = outcome.classes.tolist()[self.position]
        self.quantity = f"log odds of {self.event!r}"

    def of(self, predicted: Predictions) -> np.ndarray:
        with np.errstate(divide="ignore"):
            event, other = np.log(predicted["probability"][0].T[[self.position, 1 - self.position]])
        return np.where(np.isfinite(event - other), event - other, np.nan)

    def rounding(self, level: float) -> float:
        return 1e-15 * np.exp(min(abs(level), self.limit))


class LogHazard(Link):
    """Cox's linear predictor."""

    plain, response, quantity, has_level = "fw.Cox()", "decision", LOG_HAZARD, False

    def of(self, predicted: Predictions) -> np.ndarray:
        return predicted["decision"][0, :, 1]


def link_for(outcome: Outcome, model: Any) -> Link:
    """Return the link for a kind of outcome."""
    if outcome.fits_scored(model):
        raise FoldwiseError("For a time to an event, coefficients come from fw.Cox; use that.")
    return outcome.pick(
        "A table of coefficients",
        numbers=lambda _: Link(),
        classes=Logit,
        survival=lambda _: LogHazard(),
    )(outcome)
