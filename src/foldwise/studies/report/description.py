"""The table that was studied, in aggregate."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.common.display import number
from foldwise.common.errors import listing
from foldwise.linalg.natural_splines import FEW_ROWS, KNOTS, knots_of
from foldwise.studies.report.levels import in_order
from foldwise.studies.report.privacy import FEWEST_NAMED, FEWEST_SUMMARISED, People, shareable
from foldwise.tables.problem.account import account_of
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.status import Status
from foldwise.tables.problem.terms import Terms

MOST_COLUMNS = 40
MOST_LABELS = 12
MOST_SITES = 4  # side by side on a printed page
MOST_OUTCOMES = 6


@dataclass(frozen=True)
class Spread:
    """One column in some rows: `quartiles` of an amount, or `counts` of the commoner labels.

    Both are None where they would describe a few people.
    """

    known: int
    missing: int
    quartiles: tuple[float, ...] | None
    counts: tuple[int, ...] | None


@dataclass(frozen=True)
class Characteristic:
    """A column, over all rows, at each of the description's `sites`, and for its `outcomes`."""

    name: str
    kind: str  # number, category or date; dates are in years
    details: tuple[str, ...]  # how its cells were understood
    labels: tuple[str, ...]
    spreads: tuple[Spread, ...]


@dataclass(frozen=True)
class Description:
    """What was read, used and left out."""

    name: str
    format: str
    checksum: str
    is_file: bool
    rows_read: int
    n: int
    roles: dict[str, str]  # the column for the target, and for any group, weight, time or site
    outcome: str  # the target, with the rule that makes two classes of it
    kind: str  # of the outcome
    classes: int
    events: int | None
    groups: int | None
    copies: int  # rows that were kept in one fold with an earlier row, as its copies
    site_count: int | None
    sites: dict[str, int]  # those described one by one, with their rows
    outcomes: dict[str, int]  # the same for classes, or for the ways that follow-up ended
    predictors: int
    categories: int
    incomplete_rows: int
    gaps: tuple[str, ...]  # the kinds of predictor that have any: number, category
    impute: str | None  # how gaps in numbers were to be filled, if that was said
    terms: Terms
    knots: dict[str, tuple[float, ...]]  # of the splines that were asked for, on all rows
    characteristics: list[Characteristic]  # the target first
    left_out: dict[str, str]
    open_points: tuple[str, ...]
    remarks: tuple[str, ...]


def description_of(problem: Problem) -> Description:
    """Summarise a problem's rows, without their weights."""
    table, outcome, people = problem.table, problem.target, People(problem)
    sites, outcomes = _sites(problem, people), _outcomes(problem, people)
    splits = [[np.ones(len(problem.y), bool)], [*sites.values()], [*outcomes.values()]]
    accounts = {each.name: each for each in account_of(problem)}
    target = problem.roles.target
    if outcome.rule is not None:
        target = f"{target}{' ' if outcome.rule[0] in '<>=!≤≥' else ' = '}{outcome.rule}"
    kind = problem.outcome.column_kind
    if isinstance(outcome, Status):
        described = [_characteristic(problem, problem.column(target), kind, splits, people)]
        events: int | None = problem.rarest
        target = f"{target} = {listing(map(number, outcome.events), last='or')}"
    else:
        y = pd.Series(problem.y, name=problem.roles.target)
        described = [replace(_characteristic(problem, y, kind, splits, people), name=target)]
        events = None if outcome.event is None else int((problem.y == outcome.event).sum())
    times = problem.roles.followup, problem.roles.exposure, problem.roles.time
    for name in dict.fromkeys(filter(None, [*times, *problem.frame.columns[:MOST_COLUMNS]])):
        found = _characteristic(problem, problem.column(name), accounts[name].kind, splits, people)
        read = table.interpreted.get(name)
        described.append(replace(found, details=read.details if read else ()))

    is_missing = np.isnan(problem.X)

    def distinct(role: str) -> int | None:
        return len(pd.unique(problem.descriptors[role])) if role in problem.descriptors else None

    return Description(
        name=Path(table.name).name,
        format=table.cells.format,
        checksum=table.checksum,
        is_file=table.cells.source is not None,
        rows_read=len(table.frame),
        n=len(problem.y),
        roles=problem.roles.descriptors,
        outcome=target,
        kind=problem.outcome.kind,
        classes=len(problem.outcome.classes),
        events=events,
        groups=distinct("group"),
        copies=problem.copies,
        site_count=distinct("site"),
        sites={name: int(rows.sum()) for name, rows in sites.items()},
        outcomes={name: int(rows.sum()) for name, rows in outcomes.items()},
        predictors=problem.frame.shape[1],
        categories=len(problem.levels),
        incomplete_rows=int(is_missing.any(axis=1).sum()),
        gaps=tuple(
            dict.fromkeys(
                "category" if name in problem.levels else "number"
                for name in problem.frame.columns[is_missing.any(axis=0)]
            )
        ),
        impute=problem.roles.impute,
        terms=problem.asked,
        knots=_knots(problem),
        characteristics=described,
        left_out=problem.left_out,
        open_points=tuple(map(shareable, problem.open_points)),
        remarks=tuple(shareable(each) for each in problem.findings if not each.is_open),
    )


def _sites(problem: Problem, people: People) -> dict[str, np.ndarray]:
    """Mark each site's rows, unless a small site could be worked out from the total."""
    codes, labels = pd.factorize(problem.descriptors.get("site", np.zeros(0)), sort=True)
    if not 1 < len(labels) <= MOST_SITES:
        return {}
    sites = {number(label): codes == code for code, label in enumerate(labels)}
    return sites if min(map(people.among, sites.values())) >= FEWEST_SUMMARISED else {}


def _outcomes(problem: Problem, people: People) -> dict[str, np.ndarray]:
    """Mark the rows of each outcome, unless there are many, or one is so rare as to be a few."""
    mark = problem.outcome.pick("A report", numbers=lambda _: {}, classes=_classes, survival=_ends)
    found = {name: rows for name, rows in mark(problem).items() if rows.any()}
    if not 1 < len(found) <= MOST_OUTCOMES:
        return {}
    return found if min(map(people.among, found.values())) >= FEWEST_SUMMARISED else {}


def _classes(problem: Problem) -> dict[str, np.ndarray]:
    labels = in_order(problem, problem.roles.target, pd.unique(problem.y))
    return {number(label): problem.y == label for label in labels}


def _ends(problem: Problem) -> dict[str, np.ndarray]:
    y, status = problem.y, problem.target
    is_rival = y["competing"] if isinstance(status, Status) and status.competing else False
    is_rival = is_rival & ~y["event"]
    return {"Event": y["event"], "Competing event": is_rival, "Censored": ~y["event"] & ~is_rival}


def _knots(problem: Problem) -> dict[str, tuple[float, ...]]:
    """Leave out knots that are single rows' values, or that rest on filled ones."""
    found = {}
    for name in problem.asked.splines:
        values, shift = problem.frame[name].to_numpy(float), problem.asked.logs.get(name)
        is_known = ~np.isnan(values)
        if is_known.sum() >= FEW_ROWS and (is_known.all() or problem.roles.impute != "model"):
            knots = knots_of(values if shift is None else np.log(values + shift), KNOTS)
            knots = knots if shift is None else (np.exp(knots) - shift).round(12)
            found[name] = tuple(knots.tolist())
    return found


def _characteristic(
    problem: Problem, column: pd.Series, kind: str, splits: list[list[np.ndarray]], people: People
) -> Characteristic:
    name = str(column.name)
    is_known, labels = column.notna().to_numpy(), {}
    if kind == "number" and column.nunique() == 2:
        kind = "category"
    if kind == "category":
        for label in in_order(problem, name, column.value_counts().index[:MOST_LABELS]):
            is_label = (column == label).to_numpy(bool, na_value=False)
            if people.among(is_label) >= FEWEST_NAMED:
                labels[number(label)] = is_label

    def spread(rows: np.ndarray) -> Spread:
        known, quartiles, counts = rows & is_known, None, None
        is_enough = people.among(known) >= FEWEST_SUMMARISED
        if is_enough and kind == "category":
            counts = tuple(int((rows & each).sum()) for each in labels.values())
        elif is_enough:
            values = column[known].dt.year if kind == "date" else column[known]
            quartiles = tuple(np.quantile(values.to_numpy(float), [0.25, 0.5, 0.75]).tolist())
        return Spread(int(known.sum()), int((rows & ~is_known).sum()), quartiles, counts)

    spreads = []
    for parts in splits:
        found = [spread(rows) for rows in parts]
        # The total less the others' counts would give back those that are withheld.
        is_withheld = any(each.known and each.counts is None for each in found)
        spreads += [replace(each, counts=None) for each in found] if is_withheld else found
    return Characteristic(name, kind, (), tuple(labels), tuple(spreads))
