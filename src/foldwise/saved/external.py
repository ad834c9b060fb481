"""Everything that the page of an external validation says, as figures."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from foldwise.common import notes
from foldwise.common.errors import FoldwiseError
from foldwise.common.privacy import FEWEST_SUMMARISED
from foldwise.saved.case_mix import Trait, case_mix_of
from foldwise.saved.model import SavedModel
from foldwise.saved.recalibration import recalibrated
from foldwise.saved.replay import Replay
from foldwise.saved.validation import Recalibration, Validation
from foldwise.studies.assess.result import Assessment
from foldwise.studies.audit.records import Estimate
from foldwise.studies.report.privacy import People, shareable
from foldwise.studies.report.probabilities import coarse_curves
from foldwise.studies.report.residuals import Residuals, residuals_of
from foldwise.studies.report.subgroups import SHOWN, Subgroup, divided, subgroup_columns
from foldwise.studies.thresholds.study import ClassifierCurves
from foldwise.tables.findings import Finding
from foldwise.tables.problem.problem import Problem, matrix_of
from foldwise.tables.problem.schema import NewRows

Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class External:
    """A part that couldn't be computed is None, and `omitted` has the reason under its name."""

    model: SavedModel
    table: str
    outcome: str  # the target, with its event and horizon
    events: int | None
    validation: Validation
    curves: list[ClassifierCurves] | None
    residuals: Residuals | None
    subgroups: list[Subgroup]
    case_mix: list[Trait]
    recalibration: Recalibration | None
    unmended: Assessment | None  # by the metrics of the recalibration
    open_points: list[str]
    remarks: list[str]
    omitted: dict[str, str]


def external_of(
    model: SavedModel, rows: NewRows, found: Validation, level: float, subgroups: Sequence[str]
) -> External:
    """Add to a validation what its page shows."""
    problem, frame, schema, omitted = rows.problem, found.predictions, model.schema, {}
    assert problem is not None and frame is not None

    def attempt(name: str, compute: Callable[..., Part], *arguments: Any) -> Part | None:
        try:
            with notes.collecting():
                return compute(*arguments)
        except FoldwiseError as refusal:
            omitted[name] = str(refusal)
            return None

    # Nobody knows a published score's predictors, so any column may be a demographic one.
    among = problem.rows if "column" in model.about and not model.assessment else problem.frame
    columns = subgroup_columns(problem, subgroups or None, among)
    curves: Callable[..., Any] = partial(
        coarse_curves, outcome=model.outcome, target=schema.outcome, level=level
    )
    name, draw, of = model.outcome.pick(
        "Validating",
        numbers=("residuals", residuals_of, frame),
        classes=("curves", curves, found),
        survival=("curves", curves, found),
    )
    errors: dict[str, Any] = {"curves": None, "residuals": None, name: attempt(name, draw, of)}
    replay, trained = Replay(model, rows, level), {each.name for each in model.case_mix or ()}
    mended = found.recalibration
    if mended is None and (made := attempt("recalibration", recalibrated, model, rows, level)):
        mended = made[1]
    metrics = mended and [each.metric for each in mended.assessment.each_metric()]
    is_event = None if found.event is None else (frame["y"] == found.event).to_numpy()
    levels = {each.name: each.levels for each in schema.predictors if each.levels is not None}
    return External(
        model=model,
        table=Path(rows.table.name).name,
        outcome=schema.outcome.event_name(found.event),
        events=None if is_event is None else int(is_event.sum()),
        validation=found,
        **errors,
        subgroups=_subgroups(problem, replay, found, columns, is_event),
        case_mix=case_mix_of(schema, problem, matrix_of(rows.frame, levels), trained),
        recalibration=mended,
        unmended=replay.scored(metrics, interval=None) if metrics else None,
        open_points=[_shareable(each) for each in rows.findings if each.is_open],
        remarks=[_shareable(each) for each in rows.findings if not each.is_open],
        omitted=omitted,
    )


def _shareable(finding: Finding) -> str:
    """Drop the value that a finding on outlying rows gives as an example."""
    return re.sub(r" \(\S+, where \S+ was typical\)", "", shareable(finding))


def _subgroups(
    problem: Problem,
    replay: Replay,
    whole: Validation,
    columns: Sequence[str],
    is_event: np.ndarray | None,
) -> list[Subgroup]:
    """Validate within each subgroup that is large enough, with its own curve of censoring."""
    metrics = [e.metric for e in whole.each_metric() if e.metric in (whole.metric, *SHOWN)]
    people, found = People(problem), []
    for name in columns:
        for label, is_inside in divided(problem, name):
            if people.among(is_inside) < FEWEST_SUMMARISED:
                continue
            try:
                results = replay.scored(metrics, is_inside, predictions=False).each_metric()
                scores = {each.metric: Estimate(each.score, each.interval) for each in results}
            except FoldwiseError:  # it has no event, or its follow-up ends before the horizon
                scores = dict.fromkeys(metrics, Estimate(np.nan, None))
            events = None if is_event is None else int(is_event[is_inside].sum())
            found.append(Subgroup(name, label, int(is_inside.sum()), events, scores))
    return found
