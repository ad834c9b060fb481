"""How long rows were followed, and their risk over time: overall, and by what was predicted."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from foldwise.common.display import Summary, TextTable, number
from foldwise.common.errors import FoldwiseError
from foldwise.common.result import Result
from foldwise.data import Data
from foldwise.outcomes.survival.target import CENSORED, COMPETING, EVENT
from foldwise.studies.report.headline import Headline
from foldwise.studies.report.incidence import Incidence
from foldwise.studies.report.privacy import FEWEST_NAMED, FEWEST_SUMMARISED, People
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.status import Status

MOST_MARKS = 6  # after zero, on the axis of time
MOST_STEPS = 10  # from one mark to the next
GROUPS = {
    2: ("Lower", "Higher"),
    3: ("Low", "Middle", "High"),
    4: ("Lowest", "Low", "High", "Highest"),
}


@dataclass(frozen=True)
class Ending:
    """One way for follow-up to end: its `statuses`, and in how many `rows` it did."""

    statuses: tuple[Any, ...]
    rows: int
    by_horizon: int | None


@dataclass(frozen=True)
class Followup:
    """`quartiles` are by the reverse Kaplan-Meier method, and NaN where it doesn't reach them."""

    column: str
    horizon: float | None
    event: Ending
    competing: Ending
    censored: Ending
    quartiles: tuple[float, ...]


@dataclass(frozen=True)
class RiskCurve:
    """The observed risk at each of some times, and the rows `at_risk` then, or NaN if a few."""

    name: str
    rows: int
    events: int
    risk: np.ndarray
    low: np.ndarray
    high: np.ndarray
    at_risk: np.ndarray
    predicted: float  # the mean risk by the horizon, if it was predicted
    cut_short: float  # the chance of being censored by the horizon, but for the events


@dataclass(frozen=True, eq=False, repr=False)
class RiskOverTime(Result):
    """Curves at `times`, which are too far apart to show a row's own. Some are round `marks`."""

    column: str
    horizon: float | None
    method: str
    level: float
    times: np.ndarray
    marks: np.ndarray
    curves: list[RiskCurve]
    are_groups: bool  # or else causes, in the same rows

    view = "risk_over_time"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each curve and time."""
        names = "risk", "low", "high", "at_risk"
        frames = (
            pd.DataFrame({"curve": c.name, "time": self.times} | {n: vars(c)[n] for n in names})
            for c in self.curves
        )
        return pd.concat(frames, ignore_index=True)

    def place(self, time: float) -> int:
        """Find a mark, or the horizon, among `times`."""
        return int(np.abs(self.times - time).argmin())

    def words(self, curve: RiskCurve, time: float, title: str = "") -> str:
        """Word the risk by a time, with its interval."""
        figures = (each[self.place(time)] for each in (curve.risk, curve.low, curve.high))
        risk, low, high = map(percent, figures)
        return risk if risk == "n/a" else f"{risk} ({title}{low} to {high})"

    def at_risk(self, curve: RiskCurve, time: float) -> str:
        """Word the number at risk."""
        count = curve.at_risk[self.place(time)]
        return f"<{FEWEST_NAMED}" if np.isnan(count) else f"{count:,.0f}"

    def summary(self) -> Summary:
        times = sorted({*self.marks[1:], self.horizon or self.marks[-1]})
        cells = [[self.column, *(number(time, 9) for time in times)]]
        if not self.are_groups:
            cells.append(["at risk", *(self.at_risk(self.curves[0], time) for time in times)])
        for each in self.curves:
            name = f"{each.name.lower()} group" if self.are_groups else each.name.lower()
            cells.append([f"risk: {name}", *(self.words(each, time) for time in times)])
        header, *rows = zip(*cells, strict=True)
        return [TextTable(header, rows)]


def percent(share: float) -> str:
    """Word a risk."""
    return "n/a" if np.isnan(share) else f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


class _Rows(NamedTuple):
    """Rows that have weight."""

    y: np.ndarray
    weights: np.ndarray
    units: np.ndarray

    @classmethod
    def of(cls, data: Data, is_inside: Any = True) -> "_Rows":
        weights = np.ones(data.n) if data.weights is None else data.weights
        kept = np.flatnonzero(is_inside & (weights > 0))
        return cls(data.y[kept], weights[kept], kept if data.groups is None else data.groups[kept])

    def incidence(self, cause: int) -> Incidence:
        """For censoring it is the reverse Kaplan-Meier curve, which the events cut short."""
        is_cause = self.y["cause"] == cause
        has_ended = is_cause if cause == CENSORED else self.y["cause"] != CENSORED
        return Incidence(self.y["time"], is_cause, has_ended, self.weights)


def followup_of(problem: Problem, data: Data) -> Followup | None:
    """Count how the follow-up ended, if there is one."""
    if not isinstance(status := problem.target, Status):
        return None
    horizon, censoring = status.horizon, _Rows.of(data).incidence(CENSORED)

    def ending(statuses: tuple[Any, ...], cause: int) -> Ending:
        times = data.y["time"][data.y["cause"] == cause]
        if horizon is None:
            return Ending(statuses, len(times), None)
        is_early = times < horizon if cause == CENSORED and status.closes else times <= horizon
        return Ending(statuses, len(times), int(is_early.sum()))

    return Followup(
        column=status.followup,
        horizon=horizon,
        event=ending(status.events, EVENT),
        competing=ending(status.competing, COMPETING),
        censored=ending(status.censored, CENSORED),
        quartiles=tuple(map(censoring.time_of, (0.25, 0.5, 0.75))),
    )


def risk_over_time(followup: Followup, headline: Headline) -> RiskOverTime:
    """Trace the event in all rows, and any event that competes with it."""
    rows = _Rows.of(headline.study.data)
    curves = [("Event", rows, EVENT, np.nan), ("Competing event", rows, COMPETING, np.nan)]
    return _traced(followup, headline, curves[: 2 if followup.competing.rows else 1], False)


def risk_groups(followup: Followup, headline: Headline, people: People) -> RiskOverTime:
    """Trace the event in groups of about equal size, by the held-out prediction."""
    data, frame = headline.study.data, headline.assessment.predictions
    assert frame is not None
    predicted, has_risks = frame["prediction"], "probability_1" in frame
    if not has_risks:  # each split's model has a scale of its own
        in_split = predicted.groupby(frame["split"].to_numpy())
        predicted = (in_split.rank() - 0.5) / in_split.transform("size")
    typical = predicted.groupby(frame["row"].to_numpy()).mean().reindex(range(data.n)).to_numpy()
    is_tested = ~np.isnan(typical) & (data.weights is None or data.weights > 0)
    events = people.among(is_tested & (data.y["cause"] == EVENT))
    count = min(max(GROUPS), events // FEWEST_SUMMARISED, people.among(is_tested) // 20)
    edges = np.quantile(typical[is_tested], np.arange(1, count) / max(count, 1))
    group_of = np.searchsorted(edges, typical)
    groups = [is_tested & (group_of == each) for each in range(count)]
    groups = [each for each in groups if people.among(each) >= FEWEST_SUMMARISED]
    if len(groups) not in GROUPS:
        raise FoldwiseError("There are too few events, or different predictions, to form groups.")
    curves = []
    for name, is_inside in zip(GROUPS[len(groups)], groups, strict=True):
        rows = _Rows.of(data, is_inside)
        mean = np.average(typical[is_inside], weights=rows.weights) if has_risks else np.nan
        curves.append((name, rows, EVENT, float(mean)))
    return _traced(followup, headline, curves, True)


def _traced(
    followup: Followup,
    headline: Headline,
    curves: list[tuple[str, _Rows, int, float]],
    are_groups: bool,
) -> RiskOverTime:
    horizon, level = followup.horizon, headline.study.options.level
    fewest = min(np.sum(rows.y["cause"] == cause) for _, rows, cause, _ in curves)
    times, marks = _times(_Rows.of(headline.study.data).y["time"], fewest, horizon)

    def curve(name: str, rows: _Rows, cause: int, predicted: float) -> RiskCurve:
        found, ordered = rows.incidence(cause), np.sort(rows.y["time"])
        figures = np.array([(found.by(t), *found.bounds(t, rows.units, level)) for t in times])
        at_risk = len(ordered) - np.searchsorted(ordered, times)
        is_thin = at_risk < FEWEST_NAMED
        # A step from a few rows would show what became of them.
        figures[np.r_[False, is_thin[:-1]] & (times > (horizon or 0))] = np.nan
        before = np.nextafter(horizon or np.nan, 0)
        return RiskCurve(
            name=name,
            rows=len(ordered),
            events=int(np.sum(found.is_event & (rows.y["time"] <= (horizon or np.inf)))),
            risk=figures[:, 0],
            low=figures[:, 1],
            high=figures[:, 2],
            at_risk=np.where(is_thin & (at_risk > 0), np.nan, at_risk),
            predicted=predicted,
            cut_short=rows.incidence(CENSORED).by(before) if horizon else np.nan,
        )

    method = "Aalen-Johansen" if followup.competing.rows else "Kaplan-Meier"
    drawn = [curve(*each) for each in curves]
    return RiskOverTime(followup.column, horizon, method, level, times, marks, drawn, are_groups)


def _times(
    followup: np.ndarray, events: int, horizon: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return even steps with several events in most, and round marks, while some rows remain."""
    if len(followup) < 2 * FEWEST_SUMMARISED or not (
        end := max(np.sort(followup)[-FEWEST_SUMMARISED], horizon or 0)
    ):
        raise FoldwiseError("Too few rows were followed to show without revealing them.")
    widths = np.array([1, 2, 5, 10, 20]) * 10 ** np.floor(np.log10(end / (MOST_MARKS + 1)))
    width = widths[end / widths < MOST_MARKS + 1][0]
    steps = int(np.clip(round(events / FEWEST_NAMED / (end / width)), 1, MOST_STEPS))
    times = [float(f"{k * width / steps:.12g}") for k in range(int(end / width * steps) + 1)]
    return np.unique([*times, horizon or 0]), np.array(times[::steps])
