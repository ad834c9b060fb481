"""Scores a saved model's outputs on new rows, through stand-ins for the estimator."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor

from foldwise.saved.model import SavedModel
from foldwise.studies.assess.result import Assessment
from foldwise.studies.assess.validate import validate
from foldwise.tables.problem.schema import NewRows


class Replay:
    """A model's `outputs` for labelled rows, to score whole or in part."""

    def __init__(self, model: SavedModel, rows: NewRows, level: float) -> None:
        self.rows, self.keywords = rows, rows.keywords | {"level": level}
        self.gives_points = model.about.get("scale") == "points"
        self.outputs = pd.DataFrame(model.outputs(rows), rows.frame.index)
        self.stand_in: Any = _StandIn(model, self.gives_points)
        if self.stand_in.has_exposure:
            self.outputs.insert(0, "exposure", rows.descriptors["exposure"])
        if model.outcome.horizon is not None:
            self.stand_in = _OfRisks()
            self.outputs["hazard score"] = model.hazard_scores(rows)
            if self.gives_points:  # a horizon needs risks, and ranks can stand in for AUC
                self.outputs[1] = self.outputs[1].rank(pct=True)
            self.keywords["threshold"] = model.threshold  # it has no labels of its own

    def scored(self, metric: Any, where: Any = slice(None), **keywords: Any) -> Assessment:
        """Validate on the rows that `where` picks."""
        assert self.rows.y is not None
        for name, value in self.keywords.items():
            keywords[name] = value[where] if isinstance(value, np.ndarray) else value
        found = validate(
            self.stand_in, self.outputs[where], self.rows.y[where], metric=metric, **keywords
        )
        if not self.gives_points or found.predictions is None:
            return found
        names = {"probability_0": "decision_0", "probability_1": "decision_1"}
        frame = found.predictions.rename(columns=names)
        if "followup" in frame:
            frame["decision_1"] = frame["prediction"] = self.outputs["hazard score"][where]
        return replace(found, predictions=frame)


class _StandIn:
    """Stands for a saved model in `validate`, where X is its outputs, after any exposure."""

    def __init__(self, model: SavedModel, gives_points: bool) -> None:
        self.has_exposure = "exposure" in model.schema.descriptors
        self.predict = lambda X: model.decide(np.asarray(X)[:, -model.outcome.width :])
        self.classes_ = model.outcome.classes
        if model.has_probabilities:
            self.predict_proba = np.asarray
        if gives_points:
            self.decision_function = lambda X: np.asarray(X)[:, 1]
        if quantiles := model.about.get("quantiles"):  # where `pinball` looks for them
            self.estimator = DummyRegressor(strategy="quantile", quantile=quantiles)


class _OfRisks:
    """The same for the time to an event, where X also has the hazard scores."""

    def predict(self, outputs: pd.DataFrame) -> np.ndarray:
        return outputs["hazard score"].to_numpy()

    def predict_risk(self, outputs: pd.DataFrame, horizon: float) -> np.ndarray:
        return outputs[1].to_numpy()
