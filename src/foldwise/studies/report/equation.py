"""The equation of the model that a report assessed, as far as a page may show it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.calls.study import Study
from foldwise.common.errors import FoldwiseError
from foldwise.data.levels import GAP
from foldwise.engine.execution.running import Execution
from foldwise.engine.paths.as_scored import as_scored
from foldwise.engine.paths.refit import fit_model
from foldwise.engine.steps import Step, candidates_of
from foldwise.engine.tasks import all_rows_of
from foldwise.stages.capturing import captured
from foldwise.stages.equation.deriving import equation_of
from foldwise.stages.equation.form import Equation, Factor, NoEquation, Term
from foldwise.stages.equation.statement import Statement, details_of
from foldwise.studies.report.privacy import FEWEST_NAMED, FEWEST_SUMMARISED, People
from foldwise.tables.problem.problem import Problem, matrix_of

MOST_TERMS = 100
_WEIGHTED_SUMS = ("linear", "log linear", "centred linear", "log hazards", "selected")


@dataclass(frozen=True)
class ShownEquation:
    """An equation without the terms that would give rows away."""

    statement: Statement
    hidden: int  # terms that set a few people apart
    has_labels: bool
    has_details: bool  # guesses for gaps, or hazards by step, which are too long for a page


def shown_equation(chosen: Any, study: Study, problem: Problem) -> ShownEquation:
    """Fit the `chosen` model to all the rows of the headline's `study`, and state it."""
    equation, people = _fitted_equation(chosen, study, problem), People(problem)
    X, places = problem.X, {name: j for j, name in enumerate(problem.frame)}
    for source in (each for each in equation.inputs if each.name in places):
        values = X[:, places[source.name]]
        is_behind = values == source.typical if source.levels else ~np.isnan(values)
        if people.among(is_behind) < (FEWEST_NAMED if source.levels else FEWEST_SUMMARISED):
            raise FoldwiseError(f"Too few cases share a typical value of {source.name!r}.")
    unknown = {places[name]: len(levels) for name, levels in problem.levels.items()}
    known = [
        term
        for term in equation.terms
        if not any(x.level is not None and x.level == unknown[x.column] for x in term.factors)
    ]
    if len(known) > MOST_TERMS:
        raise FoldwiseError(
            f"{len(known):,} terms are too many for a page; save the model with foldwise fit, and "
            "print them with foldwise show."
        )

    def apart(factor: Factor) -> np.ndarray:
        values = X[:, factor.column]
        if factor.level is None:
            return (values != np.nanmedian(values)) & ~np.isnan(values)
        return np.isnan(values) if factor.level == GAP else values == factor.level

    def is_shared(term: Term) -> bool:
        """A term that sets a few people apart has their outcome for a coefficient."""
        return people.among(np.all([apart(each) for each in term.factors], axis=0)) >= FEWEST_NAMED

    shown = [term for term in known if not term.factors or is_shared(term)]
    return ShownEquation(
        Statement.of(replace(equation, terms=shown)),
        len(known) - len(shown),
        any(each.levels for each in equation.inputs),
        bool(details_of(equation)),
    )


def _fitted_equation(chosen: Any, study: Study, problem: Problem) -> Equation:
    steps = candidates_of(chosen, [{}])[0].steps
    if steps[-1].family.saved_as not in _WEIGHTED_SUMS and problem.roles.exposure is None:
        raise NoEquation  # known without the cost of a fit
    rows = all_rows_of(study.data, Execution())
    if study.data.outcome.fits_scored(chosen):
        rows = as_scored(rows)
    fitted = fit_model(Step("", chosen, {}), rows)
    # Beside a model that takes the frame, the others have a first step that numbers it.
    is_numbered = getattr(steps[0].estimator, "func", None) is matrix_of
    takes_frame = isinstance(study.data.X, pd.DataFrame) and not is_numbered
    found = captured(fitted[1:] if is_numbered else fitted, problem, takes_frame)
    if found.stages is None:
        raise NoEquation("it has parts that foldwise can't write as arithmetic")
    return equation_of(found.stages, found.schema)
