"""The answer to "how well will it do on new data?"."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldwise.calls.by_metric import ByMetric
from foldwise.calls.plan import Plan
from foldwise.common.display import Summary, TextTable, number, settings
from foldwise.common.errors import listing
from foldwise.common.result import BY_ROW
from foldwise.inference.interval import Interval, span
from foldwise.inference.intervals.bootstrap_estimates import BootstrapEstimates

MOST_TARGETS = 20  # that are printed or drawn
MOST_ROUNDS = 10  # splits whose rounds of boosting are listed
ROUNDING = 1e-10  # a share of a score that is only the arithmetic's error


@dataclass(frozen=True)
class Tuning:
    """What tuning on all rows chose, its `score` on that curve, and by how much that flatters.

    The last two are NaN where tuning went by another metric.
    """

    params: dict[str, Any]
    score: float
    optimism: float  # positive when the curve's score is better than the nested one


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(ByMetric):
    """A `score` on held-out rows with its `interval`, beside the no-predictor `baseline`."""

    metric: str
    n: int
    design: str
    score: float
    interval: Interval | None
    fold_scores: np.ndarray | None
    train_score: float | None
    baseline: float
    predictions: pd.DataFrame | None = field(metadata=BY_ROW)
    plan: Plan
    notes: tuple[str, ...]
    event: Any = None  # the class that counts as positive
    horizon: float | None = None  # by which a time to an event is scored
    chosen: list[dict[str, Any]] | None = None  # what tuning chose in each split
    rounds: list[int | None] | None = None  # of boosting, that early stopping kept in each split
    tuning: Tuning | None = None
    bootstrap: BootstrapEstimates | None = None
    by_target: pd.DataFrame | None = None  # each one's score, low, high and baseline, if several
    models: list[Any] | None = field(default=None, metadata=BY_ROW)  # each split's, on request
    others: Mapping[str, "Assessment"] = field(default_factory=dict)

    view = "assessment"

    def to_dict(self) -> dict[str, Any]:
        found = super().to_dict()
        if self.fold_scores is not None and len(self.fold_scores) == self.n:
            found["fold_scores"] = None  # under leave-one-out they are row-level data
        return found

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each metric."""
        return pd.DataFrame(
            {
                "metric": each.metric,
                "score": each.score,
                "low": each.interval.low if each.interval else np.nan,
                "high": each.interval.high if each.interval else np.nan,
                "train_score": each.train_score,
                "baseline": each.baseline,
                "n": each.n,
                **(vars(each.bootstrap) if each.bootstrap else {}),
            }
            for each in self.each_metric()
        )

    def summary(self) -> Summary:
        results = self.each_metric()
        interval = next((each.interval for each in results if each.interval), None)
        cells = {"metric": [each.metric for each in results]}
        cells["out of bag" if self.bootstrap else "held out"] = [
            number(each.score, 4) for each in results
        ]
        if interval is not None:
            cells[interval.title] = [
                each.interval.span() if each.interval else "n/a" for each in results
            ]
        if self.train_score is not None:
            cells["training"] = [_beside(each.train_score, each) for each in results]
        cells["no predictors"] = [_beside(each.baseline, each) for each in results]
        parts: list[str | TextTable] = [
            f"Assessed by {self.design}, on {self.n:,} rows",
            TextTable(list(cells), list(zip(*cells.values(), strict=True))),
        ]
        if interval is not None:
            parts.append(f"The interval is for {interval.target} (rule: {interval.method}).")
        if self.by_target is not None:
            parts += _targets_summary(self.metric, self.by_target, interval)
        if self.bootstrap is not None:
            parts += _bootstrap_summary(results)
        if self.chosen:
            counts = Counter(map(settings, self.chosen)).most_common()
            choices = listing((f"{choice} ({count}×)" for choice, count in counts), most=5)
            parts.append(f"Tuning inside each split chose {choices}.")
        if self.rounds:
            parts.append(_rounds_summary([each for each in self.rounds if each is not None]))
        return parts + [_optimism(each, each.tuning) for each in results if each.tuning]


def _beside(value: float | None, result: Assessment) -> str:
    """Word a figure of the same kind as the score, without the arithmetic's error around zero."""
    if value is None:
        return "n/a"
    return "0" if abs(value) < ROUNDING * abs(result.score) < np.inf else number(value, 4)


def _rounds_summary(rounds: list[int]) -> str:
    if len(rounds) <= MOST_ROUNDS:
        return (
            f"Rounds of boosting kept by early stopping, by split: {', '.join(map(str, rounds))}."
        )
    return (
        f"Early stopping kept {min(rounds):,} to {max(rounds):,} rounds of boosting, "
        f"with a median of {np.median(rounds):,.0f}."
    )


def _targets_summary(metric: str, targets: pd.DataFrame, interval: Interval | None) -> Summary:
    rows = [
        [
            str(name),
            number(score, 4),
            "n/a" if np.isnan(low) else span(low, high),
            number(plain, 4),
        ]
        for name, score, low, high, plain in targets.head(MOST_TARGETS).itertuples()
    ]
    more = len(targets) - len(rows)
    return [
        f"The scores are means over {len(targets):,} targets. Each one's {metric}:",
        TextTable(
            ["target", "held out", interval.title if interval else "interval", "no predictors"],
            rows,
        ),
        *([f"{more:,} more targets are in by_target."] if more else []),
    ]


def _bootstrap_summary(results: list[Assessment]) -> Summary:
    def row(result: Assessment, estimates: BootstrapEstimates) -> list[str]:
        values = estimates.point_632_plus, estimates.optimism_corrected, estimates.optimism
        return [result.metric, *(_beside(each, result) for each in values)]

    rows = [row(each, each.bootstrap) for each in results if each.bootstrap]
    return [
        "A draw holds about 63% of the rows, so the out-of-bag score is pessimistic. These allow "
        "for that, though the optimism correction flatters a model that memorises its rows.",
        TextTable(["metric", ".632+", "optimism-corrected", "optimism"], rows),
    ]


def _optimism(result: Assessment, tuning: Tuning) -> str:
    if np.isnan(tuning.score):
        return f"On all rows it chose {settings(tuning.params)}, by a metric of its own."
    verdict = f"{number(tuning.optimism, 3)} too optimistic"
    if number(tuning.score, 4) == number(result.score, 4):
        verdict = "the same as the nested score"
    elif not tuning.optimism > ROUNDING * abs(result.score):
        verdict = "no better than the nested score"
    return (
        f"On all rows it chose {settings(tuning.params)}, whose {result.metric} on the curve, "
        f"{number(tuning.score, 4)}, is {verdict}."
    )
