"""Fits the model that is to be saved, and finds out what it can promise."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from foldwise import notes
from foldwise.engine.execution import Execution
from foldwise.engine.paths.refit import fit_model
from foldwise.engine.steps import Step
from foldwise.engine.tasks import all_rows_of
from foldwise.metrics import resolve_metrics
from foldwise.result import jsonable
from foldwise.saved.model import SavedModel
from foldwise.studies.assess import assessment_of
from foldwise.studies.assessment import Assessment
from foldwise.studies.catalogue import Recipe
from foldwise.studies.study import Study
from foldwise.tables.problem import Problem


def made_model(
    recipe: Recipe, X: Any, problem: Problem, keywords: Mapping[str, Any]
) -> tuple[SavedModel, Assessment]:
    """Assess the tuned recipe, and fit what its tuning chose on all rows."""
    study = Study.of(recipe.tuned(), X, problem.y, {**keywords, "predictions": False})
    if keywords.get("metric") is None:
        study = _with_usual_metrics(study)
    assessment = assessment_of(study)
    chosen = assessment.tuning.params if assessment.tuning else {}
    # The same seed as in the assessment, where a tuned model brings its own.
    everything = all_rows_of(study.data, Execution() if chosen else study.options.execution)
    with notes.collecting() as log:
        fitted = fit_model(Step("", recipe.estimator, chosen), everything)
        saved = SavedModel.of(fitted, problem, isinstance(X, pd.DataFrame), study.data.threshold)
    assessment = replace(assessment, notes=notes.distinct([*assessment.notes, *log.notes]))
    about = {
        "settings": jsonable(chosen),
        "rows": len(problem.y),
        "table": problem.table.checksum,
        "assessed_threshold": saved.threshold,
    }
    return replace(saved, about=about, assessment=assessment.to_dict()), assessment


def _with_usual_metrics(study: Study) -> Study:
    """Add the figures that a later validation will be set beside."""
    names = [study.metrics[0].name]
    if study.data.classes is None:
        names += ["rmse", "mae", "r2"]
    elif names == ["log_loss"]:
        has_pairs = study.scheme.split_sizes[1].max() > 1
        names += ["auc", "brier", "error"] if has_pairs else ["brier", "error"]
    return replace(study, metrics=resolve_metrics(names, study.data, study.estimator))
