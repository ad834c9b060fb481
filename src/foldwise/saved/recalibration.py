"""Refits the intercept and slope of a saved model's predictions to new rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import (
    GammaRegressor,
    LinearRegression,
    PoissonRegressor,
)

from foldwise.calls.study import Study
from foldwise.common import notes
from foldwise.common.errors import FoldwiseError
from foldwise.families.linear.doubts import THOROUGH
from foldwise.metrics.calibration import slope
from foldwise.models.logistic import LogisticRegression
from foldwise.models.rates import PoissonRates
from foldwise.outcomes import data_of
from foldwise.saved.errors import Errors
from foldwise.saved.model import HAS_RANGES, SavedModel
from foldwise.saved.validation import Recalibration
from foldwise.stages.kinds import Affine, Exp, LogOdds, Softmax, Stage
from foldwise.studies.assess.study import assessment_of
from foldwise.tables.problem.problem import with_exposure
from foldwise.tables.problem.schema import NewRows

_OF_RISKS = ("brier", "ici", "observed_expected")
_MENDED = {"numbers": ("rmse", "mae", "r2"), "classes": _OF_RISKS, "survival": _OF_RISKS}


def recalibrated(
    model: SavedModel, rows: NewRows, level: float
) -> tuple[SavedModel, Recalibration]:
    """Refit the intercept and slope to new rows. The order of the predictions stays."""
    X, y = model.outputs(rows), rows.y
    prepare = model.outcome.pick(
        "Recalibrating", numbers=_straight, classes=_on_log_odds, survival=_on_log_odds
    )
    kept, method, exposure = model.stages, {}, rows.descriptors.get("exposure")
    if is_log_linear := bool(kept) and isinstance(kept[-1], Exp):
        # On its own scale, so that predictions stay positive and in proportion to the exposure.
        prepare, kept = _on_logarithms, kept[:-1]
        X = with_exposure(
            np.log(X if exposure is None else X / exposure[:, None]), rows.descriptors
        )
        method["metric"] = model.assessment["metric"]
    known, seen = _as_seen(model, rows)
    X, line, before, behind = prepare(model, X, known, seen)
    with notes.collecting():  # the assessment below repeats any warning that matters
        line.fit(X, known, seen)
    found = line if exposure is None else line.rates_
    if not (steepness := float(np.ravel(found.coef_)[0])) > 0:
        raise FoldwiseError(
            "On these rows the predictions don't rise with the outcome, which recalibrating "
            "can't mend; fit a new model."
        )
    keeps_errors = model.outcome.pick("Recalibrating", **HAS_RANGES)
    study = Study.of(
        line, X, y, {"predictions": keeps_errors, "level": level} | method | rows.keywords
    )
    after = assessment_of(study.scored_also_by(model.outcome.pick("Recalibrating", **_MENDED)))
    affine = Affine(np.array([[steepness]]), np.atleast_1d(found.intercept_))
    added = [*before, affine, *behind]
    shift = float(affine.offset[0]) * (-1 if model.outcome.event == 0 else 1)
    about = {**model.about, "recalibrated_on": rows.table.checksum}
    changed = replace(
        model,
        stages=[*kept, *added],
        about=about,
        assessment=after.to_dict(),
        errors=Errors.of(after) if keeps_errors else None,
    )
    return changed, Recalibration(shift, steepness, after, is_log_linear)


def _as_seen(model: SavedModel, rows: NewRows) -> tuple[np.ndarray, np.ndarray]:
    """Return the outcomes and their weights, which at a horizon allow for censoring."""
    assert rows.y is not None
    weights, horizon = rows.keywords.get("sample_weight"), model.outcome.horizon
    if horizon is None:
        return rows.y, np.ones(len(rows.y)) if weights is None else weights
    data = data_of([], rows.X, rows.y, horizon=horizon, sample_weight=weights).scored
    assert data.weights is not None
    return data.y, data.weights


# What the line is fitted to, its model, and the stages before and behind it.
_Line = tuple[np.ndarray, Any, list[Stage], list[Stage]]


def _straight(model: SavedModel, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> _Line:
    return outputs, LinearRegression(), [], []


def _on_logarithms(
    model: SavedModel, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> _Line:
    if y.min() < 0 or not weights @ y:
        raise FoldwiseError(
            "This model's predictions are positive, so it can't be recalibrated to outcomes that "
            "are negative or all zero; give other rows, or fit a new model."
        )
    if "exposure" in model.schema.descriptors:
        return outputs, PoissonRates(), [], [Exp()]
    is_gamma = model.assessment["metric"] == "gamma_deviance" and y.min() > 0
    line = (GammaRegressor if is_gamma else PoissonRegressor)(alpha=0, **THOROUGH)
    return outputs, line, [], [Exp()]


def _on_log_odds(
    model: SavedModel, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> _Line:
    classes = model.outcome.classes
    if len(classes) > 2 or not model.has_probabilities:
        raise FoldwiseError(
            "Only numbers and the probabilities of two classes can be recalibrated."
        )
    X = LogOdds().apply(outputs)
    if np.isnan(slope(X[:, 0], y == classes[1], 1.0 * (weights > 0), np.zeros(len(y), int))):
        raise FoldwiseError(
            "The classes don't overlap in these rows, so no slope fits them; give more rows."
        )
    return X, LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000), [LogOdds()], [Softmax()]
