"""Models are fitted to the follow-up, and scored as two classes at the horizon."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import keyword
from foldwise.data import Data, Outcome, Predictions
from foldwise.data.outcome import MissingResponse
from foldwise.metrics.concordance import Concordance
from foldwise.outcomes.classes import Classes
from foldwise.outcomes.survival import risks
from foldwise.outcomes.survival.censoring import check_horizon, horizon_weights
from foldwise.outcomes.survival.target import COMPETING, EVENT, held, packed

# A `stage` ranks the times. Being censored at a time comes after an event then.
FOLLOWUP = np.dtype(
    [("time", float), ("weight", float), ("stage", np.int64), ("event", bool)], True
)


@dataclass(frozen=True, eq=False)
class Survival(Classes):
    """`y` has each row's time and cause. Predictions are those of the classes 0 and 1."""

    horizon: float | None = None
    closes: bool = False  # follow-up ends at the horizon, so rows that end there were followed
    has_competing: bool = False

    kind, model_noun = "survival", "model of a time to an event"
    is_scored_as_it_is = False

    @classmethod
    def read(cls, y: Any, n: int, fitted: Any = None) -> tuple[Outcome, np.ndarray]:
        """Check and encode a time to an event."""
        rows = held(y, n)
        if not (rows["cause"] == EVENT).any():
            raise FoldwiseError("No row has the event; check which status is the event.")
        return cls(np.arange(2), 1, has_competing=len(y.dtype) > 2), rows

    @property
    def point(self) -> str:  # type: ignore[override]
        return "decision_first" if self.horizon is None else "label"

    @property
    def shown(self) -> tuple[str, ...]:  # type: ignore[override]
        return () if self.horizon is None else ("probability",)

    @property
    def default_metrics(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("concordance",) if self.horizon is None else ("brier", "concordance")

    @property
    def audit_metrics(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("concordance",) if self.horizon is None else ("auc", "concordance")

    def with_horizon(self, horizon: float | None, data: Data) -> Outcome:
        if horizon is None:
            return self
        closes = check_horizon(data.y, data.weights, horizon)
        return replace(self, horizon=float(horizon), closes=closes)

    def with_event(self, event: Any, threshold: float | None) -> Outcome:
        if event not in (None, 1):
            raise FoldwiseError("y says which status is the event; pass event to fw.survival.")
        if threshold is not None:
            self._require_horizon(keyword("threshold"))
        return super().with_event(None, threshold)

    def check_models(self, models: Sequence[Any]) -> None:
        for model in models:
            name = type(model).__name__
            if self.fits_scored(model):
                self._require_horizon(f"{name}, which is a classifier,")
            elif hasattr(model, "__sklearn_tags__") and is_regressor(model) and _is_plain(model):
                raise FoldwiseError(
                    f"{name} predicts numbers, and can't allow for censoring; use fw.Cox, a model "
                    "of scikit-survival's, or a classifier with a horizon."
                )
            elif self.has_competing and not hasattr(risks.final_step(model), "predict_risk"):
                raise FoldwiseError(
                    f"{name} doesn't know of competing events, so its risks would be too high; "
                    "use fw.Cox, or a classifier with a horizon."
                )

    def _require_horizon(self, what: str) -> None:
        if self.horizon is None:
            raise FoldwiseError(
                f"{what} needs the time by which to predict the event; give {keyword('horizon')}, "
                "in the unit of the follow-up."
            )

    def scored_by(self, metric: Any) -> Any:
        if not isinstance(metric, Concordance):
            self._require_horizon(f"The metric {metric.name!r}")
        return metric

    def scored(self, data: Data) -> Data:
        y, weights = data.y, data.weights
        followup = np.empty(data.n, FOLLOWUP)
        followup["time"], followup["event"] = y["time"], y["cause"] == EVENT
        followup["stage"] = 2 * np.unique_inverse(y["time"])[1] + ~followup["event"]
        followup["weight"] = 1 if weights is None else weights
        if self.horizon is not None:
            own = followup["weight"]
            weights = own * horizon_weights(y, own, self.horizon, self.closes)
        classes = Classes(self.classes, 1, self.threshold)
        return replace(
            data, y=self._by_horizon(y), outcome=classes, weights=weights, followup=followup
        )

    def fits_scored(self, model: Any) -> bool:
        return hasattr(model, "__sklearn_tags__") and is_classifier(model)

    def by_site(self, data: Data, sites: Any) -> Data:
        y = data.y.copy()
        y["site"] = sites
        return replace(data, y=y)

    def _by_horizon(self, y: np.ndarray) -> np.ndarray:
        is_early = y["time"] <= (np.inf if self.horizon is None else self.horizon)
        return ((y["cause"] == EVENT) & is_early).astype(np.intp)

    def decode(self, y: np.ndarray) -> np.ndarray:
        is_rival = y["cause"] == COMPETING if self.has_competing else None
        return packed(y["time"], y["cause"] == EVENT, is_rival)

    def class_codes(self, y: np.ndarray) -> None:  # type: ignore[override]
        return None

    def strata(self, y: np.ndarray, stratify: bool | None) -> np.ndarray | None:
        """Next to each other, early and late events are balanced apart and together."""
        kinds = np.where(y["cause"] == EVENT, self._by_horizon(y), 2 + (y["cause"] == COMPETING))
        return None if stratify is False else np.unique_inverse(kinds)[1]

    def may_give(self, model: Any, response: str) -> bool:
        if self.fits_scored(model):
            return super().may_give(model, response)
        return "decision" in self.sources(response) or risks.gives_risk(model)

    def response_of(
        self, model: Any, response: str, X: Any, call: Callable[[Any, str, Any], Any]
    ) -> np.ndarray | None:
        if self.fits_scored(model):
            return super().response_of(model, response, X, call)
        if response == "decision":
            return self.from_scores(risks.hazard_score_of(model, X))
        if self.horizon is None or not risks.gives_risk(model):
            return None
        return self.from_risks(risks.risk_of(model, X, self.horizon))[response]

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        """Lay out what is higher for an earlier event as decision values."""
        return np.stack([-scores, scores], axis=-1)

    def from_risks(self, risk: np.ndarray) -> Predictions:
        """Lay out risks by the horizon as probabilities and labels."""
        probability = np.stack([1 - risk, risk], axis=-1)
        return Predictions(probability=probability, label=(risk > 0.5).astype(np.intp))

    def lacks(self, response: str) -> MissingResponse:
        return MissingResponse(
            "This model doesn't predict the risk by a given time; drop the horizon to score its "
            "concordance, or use a model such as fw.Cox."
        )

    def columns(self, y: np.ndarray | None, predicted: Predictions) -> dict[str, np.ndarray]:
        """`y` is whether the event came by the horizon, and `prediction` its risk."""
        name = next(each for each in ("probability", *self.either, "label") if each in predicted)
        best = predicted[name][0] if name == "label" else predicted[name][0, :, 1]
        shown = Predictions({"label": np.zeros((1, len(best)), int), **predicted})
        columns = Classes(self.classes, 1).columns(y, shown) | {"prediction": best}
        if self.threshold is not None and "label" in predicted:
            columns["label"] = predicted["label"][0]
        return {k: values for k, values in columns.items() if self.horizon or "_" not in k}

    def described(self, y: np.ndarray) -> dict[Any, float]:
        rows = self.scored(Data(None, y, self))
        risk = float(np.average(rows.y, weights=rows.weights))
        return {0: 1 - risk, 1: risk}


def _is_plain(regressor: Any) -> bool:
    """Some of scikit-survival's models derive from regressors."""
    return not type(risks.final_step(regressor)).__module__.startswith("sksurv")
