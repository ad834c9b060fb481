"""Fits the model that is to be saved, and finds out what it can promise."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from foldwise.calls.study import Study
from foldwise.common import notes
from foldwise.common.errors import FoldwiseError
from foldwise.common.result import jsonable
from foldwise.data import Outcome
from foldwise.engine.execution.running import Execution
from foldwise.engine.paths.as_scored import as_scored
from foldwise.engine.paths.refit import fit_model
from foldwise.engine.steps import Step
from foldwise.engine.tasks import all_rows_of
from foldwise.families.quantiles import quantiles_of
from foldwise.families.recipe import Recipe
from foldwise.saved.calibration import PROMISED_OF_RISKS, computable
from foldwise.saved.case_mix import case_mix_of
from foldwise.saved.errors import Errors
from foldwise.saved.model import HAS_RANGES, SavedModel
from foldwise.studies.assess.result import Assessment
from foldwise.studies.assess.study import assessment_of
from foldwise.studies.table.named_models import DEVIANCES, tuned
from foldwise.tables.problem.problem import Problem
from foldwise.tuning.tuned import Tuned

# The figures that a later validation is set beside.
_PROMISED = {
    "numbers": ("rmse", "mae", "r2", "observed_expected"),
    "classes": ("auc", "brier", "error", *PROMISED_OF_RISKS),
    "survival": ("auc", "concordance", *PROMISED_OF_RISKS),
}


def made_model(
    recipe: Recipe, X: Any, problem: Problem, keywords: Mapping[str, Any], finds_groups: bool
) -> tuple[SavedModel, Assessment]:
    """Assess the tuned recipe, and fit what its tuning chose on all rows.

    `finds_groups`: the user left it to the table to say which rows belong together.
    """
    keeps_errors = problem.outcome.pick("A saved model", **HAS_RANGES)
    if problem.roles.followup is not None:
        _check_gives_risks(recipe.estimator, problem.outcome)
    study = Study.of(tuned(recipe), X, problem.y, {**keywords, "predictions": keeps_errors})
    outcome = study.data.outcome
    is_usual = keywords.get("metric") in (None, *([each] for each in DEVIANCES.values()))
    if is_usual and study.metrics[0].needs == outcome.expected:
        promised = outcome.pick("A saved model", **_PROMISED)
        study = study.scored_also_by(computable(promised, outcome, problem.y))
    assessment = assessment_of(study)
    chosen = assessment.tuning.params if recipe.knob and assessment.tuning else {}
    # The same seed as in the assessment, where a tuned model brings its own.
    everything = all_rows_of(study.data, Execution() if chosen else study.options.execution)
    timing = _horizon_for(recipe.estimator, outcome.horizon)
    if outcome.fits_scored(recipe.estimator) and not timing:
        everything = as_scored(everything)
    with notes.collecting() as log:
        fitted = _as_tuned(fit_model(Step("", recipe.estimator, chosen | timing), everything))
        saved = SavedModel.of(
            fitted, problem, isinstance(X, pd.DataFrame), study.data.outcome.threshold
        )
    assessment = replace(assessment, notes=notes.distinct([*assessment.notes, *log.notes]))
    saved = replace(
        saved,
        schema=saved.schema.finding_groups(problem) if finds_groups else saved.schema,
        errors=Errors.of(assessment) if keeps_errors else None,
        case_mix=case_mix_of(saved.schema, problem, problem.X),
    )
    about = {
        "settings": jsonable(chosen),
        "rows": len(problem.y),
        "table": problem.table.checksum,
        "assessed_threshold": saved.threshold,
        "quantiles": quantiles_of([fitted]),
    }
    return replace(saved, about=about, assessment=assessment.to_dict()), assessment


def _horizon_for(model: Any, horizon: float | None, prefix: str = "") -> dict[str, float]:
    """Return the setting that hands the horizon to a `Tuned` at the model's end, as studies do."""
    if isinstance(model, Pipeline):
        return _horizon_for(model[-1], horizon, f"{prefix}{model.steps[-1][0]}__")
    return {f"{prefix}horizon": horizon} if horizon and isinstance(model, Tuned) else {}


def _check_gives_risks(model: Any, outcome: Outcome) -> None:
    if outcome.horizon is None:
        raise FoldwiseError(
            "A saved model predicts the risk by a given time; add --horizon, in the unit of the "
            "follow-up."
        )
    if not outcome.may_give(model, "probability"):
        raise FoldwiseError("This model predicts no risk to save; use one such as cox or forest.")


def _as_tuned(fitted: Any) -> Any:
    """Put what a `Tuned` chose in its place, since its curve has no part in a model file."""
    if isinstance(fitted, Tuned) and fitted.threshold is None:
        return fitted.best_estimator_
    if isinstance(fitted, Pipeline):
        name, last = fitted.steps[-1]
        fitted.steps[-1] = name, _as_tuned(last)
    return fitted
