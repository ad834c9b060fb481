"""The scale on which a model is a weighted sum of its terms."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from foldwise.common.errors import FoldwiseError
from foldwise.data import Outcome, Predictions
from foldwise.engine.steps import Step
from foldwise.families.tweedie.power import power_of
from foldwise.studies.coefficients.result import LOG_HAZARD, LOG_MEAN, LOG_RATE


class Link:
    """The prediction itself."""

    plain = "LinearRegression()"  # the model that fits by maximum likelihood
    step = 1.0  # along a term, in its standard deviations, that stays on the straight part
    limit = np.inf  # beyond which predictions have too few digits left
    event: Any = None
    power: float | None = None  # under a log link, of the mean that the variance follows
    response, quantity, has_level = "value", "prediction", True  # a level is an intercept

    def of(self, predicted: Predictions) -> np.ndarray:
        """Return one model's linear predictor."""
        return predicted["value"][0]

    def rounding(self, level: float) -> float:
        """Return what is lost on the way back from a prediction."""
        return 0.0


class Log(Link):
    """The logarithm of the mean, which for counts is a rate."""

    def __init__(self, model: Any, power: float) -> None:
        self.power, self.plain = power, f"{type(model).__name__} with alpha=0"
        self.quantity = LOG_RATE if power == 1 else LOG_MEAN

    def of(self, predicted: Predictions) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(predicted["value"][0])

    def rounding(self, level: float) -> float:
        return 1e-15


class Logit(Link):
    """The log odds of the event."""

    _no_penalty = "alpha=0" if hasattr(LogisticRegression(), "alpha") else "C=np.inf"
    plain = f"LogisticRegression({_no_penalty})"
    step, limit = 1e-3, 20.0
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
    power = power_of(Step("", model, {}))
    return outcome.pick(
        "A table of coefficients",
        numbers=lambda _: Link() if power is None else Log(model, power),
        classes=Logit,
        survival=lambda _: LogHazard(),
    )(outcome)
