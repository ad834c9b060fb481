"""Held-out performance within subgroups, such as by sex."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.common import notes
from foldwise.common.display import number
from foldwise.common.errors import FoldwiseError
from foldwise.data import Data
from foldwise.inference.intervals.choose import interval_of
from foldwise.inference.tested import Tested
from foldwise.metrics import Truth
from foldwise.studies.assess.evidence import Evidences
from foldwise.studies.audit.records import Estimate
from foldwise.studies.report.headline import Headline
from foldwise.studies.report.levels import in_order
from foldwise.studies.report.privacy import FEWEST_SUMMARISED, People
from foldwise.tables.findings import quoted
from foldwise.tables.parse.column import is_numeric
from foldwise.tables.parse.spelling import Names
from foldwise.tables.problem.problem import Problem

MOST_LABELS = 12
_DEMOGRAPHIC = re.compile(r"sex|gender|male|female|race|ethnicity|age([ _.]?(group|years))?")
SHOWN = ("rmse", "mae", "auc", "calibration_intercept")


@dataclass(frozen=True)
class Subgroup:
    """The rows with one `label` in `column`, and their scores by metric."""

    column: str
    label: str
    n: int
    events: int | None
    scores: dict[str, Estimate]


def subgroup_columns(
    problem: Problem, given: Sequence[str] | None, among: Iterable[str] | None = None
) -> list[str]:
    """Check the user's columns, or else find demographic ones `among` some, or the predictors."""
    if given is None:
        among = problem.frame if among is None else among
        found = [name for name in among if _DEMOGRAPHIC.fullmatch(name.casefold())]
        return [name for name in found if _can_divide(problem.column(name))]
    names = list(Names(problem.table.frame.columns).split(given))
    problem.table.require(names)
    for name in names:
        is_outcome = name in (problem.roles.target, problem.roles.followup)
        if is_outcome or not _can_divide(problem.column(name)):
            raise FoldwiseError(
                f"{quoted(name)} can't form subgroups; give --subgroups columns, other than the "
                f"outcome, that hold numbers or at most {MOST_LABELS} labels."
            )
    return names


def _can_divide(column: pd.Series) -> bool:
    return is_numeric(column) or column.nunique() <= MOST_LABELS


def subgroups_of(problem: Problem, headline: Headline, columns: Sequence[str]) -> list[Subgroup]:
    """Score the headline's held-out predictions within each subgroup that is large enough."""
    study, people, found = headline.study, People(problem), []
    data, (rows, _, truth, _) = study.data, headline.scores.held_out
    metrics = [m for m in study.metrics if m.name in SHOWN or m is study.metrics[0]]
    wholes = (
        [Evidences(study, headline.scores).evidence(metric) for metric in metrics]
        if columns
        else []
    )
    is_tested = (np.bincount(rows, truth.own_weights, data.n) > 0).astype(bool)
    for name in columns:
        for label, is_inside in divided(problem, name):
            is_inside = is_inside & is_tested
            if people.among(is_inside) < FEWEST_SUMMARISED:
                continue
            held_out, scores = headline.scores.held_out.take(is_inside[rows]), {}
            # Follow-up may be shorter in a subgroup, so it gets a curve of censoring of its own.
            own = data.outcome.by_site(data, is_inside)
            held_out = held_out._replace(truth=Truth.of(own, held_out.rows))
            for whole in wholes:
                if whole.metric.name != "concordance" and _ends_early(own, is_inside):
                    scores[whole.metric.name] = Estimate(np.nan, None)
                    continue
                tested = Tested(whole.metric, held_out, whole.inflation, in_order=whole.in_order)
                with notes.collecting():  # a missing interval shows in the table
                    interval = interval_of(tested, study.options.level)
                    scores[whole.metric.name] = Estimate(tested.score, interval)
            event = data.outcome.event
            events = None if event is None else int((data.scored.y[is_inside] == event).sum())
            found.append(Subgroup(name, label, int(is_inside.sum()), events, scores))
    return found


def _ends_early(data: Data, is_inside: np.ndarray) -> bool:
    """Say whether some censored rows have none to stand in for them at the horizon."""
    truth = Truth.of(data, is_inside)
    return not np.isclose(truth.weights.sum() / truth.own_weights.sum(), 1)


def divided(problem: Problem, name: str) -> Iterator[tuple[str, np.ndarray]]:
    """Divide by label, or an amount at its thirds."""
    column, is_category = problem.column(name), name in problem.levels
    if is_numeric(column) and column.nunique() > (MOST_LABELS if is_category else 5):
        low, high = (float(f"{each:.3g}") for each in column.quantile([1 / 3, 2 / 3]))
        yield f"up to {low:g}", (column <= low).to_numpy()
        yield f"over {low:g}, up to {high:g}", ((column > low) & (column <= high)).to_numpy()
        yield f"over {high:g}", (column > high).to_numpy()
    else:
        for label in in_order(problem, name, column.dropna().unique()):
            yield number(label), (column == label).to_numpy(bool, na_value=False)
    yield "missing", column.isna().to_numpy()
