"""What do some predictors add to a model that has the others?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from foldwise.common.display import Summary, TextTable, column, number, settings
from foldwise.common.errors import FoldwiseError, listing
from foldwise.engine.planner import models_of
from foldwise.metrics import BUILT_IN
from foldwise.studies.compare.result import Comparison, p_words
from foldwise.studies.compare.study import comparison_of
from foldwise.studies.thresholds.parts import DecisionCurve
from foldwise.studies.thresholds.study import classifier_curves
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.terms import Terms

WITH, WITHOUT = "with", "without"
_ROUND = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95])
MOST_THRESHOLDS = 6


@dataclass(frozen=True, eq=False, repr=False)
class AddedValue(Comparison):
    """One model `with` and `without` the `added` predictors. For a risk, each has a `decision`."""

    added: tuple[str, ...] = ()
    decision: Mapping[str, DecisionCurve] = field(default_factory=dict)

    view = "added_value"

    def summary(self) -> Summary:
        rows, title = [], "interval"
        for each in self.each_metric():
            pair = each.between(WITH, WITHOUT)
            scores = column([each.assessments[name].score for name in (WITHOUT, WITH)])
            span = "n/a"
            if pair.interval:
                span, title = pair.interval.span(3), pair.interval.title
            rows.append(
                [each.metric, *scores, number(pair.difference, 3), span, p_words(pair.p_value)]
            )
        return [
            f"Adding {_names(self.added)}, by {self.design}, on {self.n:,} rows",
            TextTable(["metric", WITHOUT, WITH, "difference", title, "p"], rows),
            self.verdict,
            *self._net_benefits(),
            *(
                f"On all rows, the model {name} {'it' if len(self.added) == 1 else 'them'} chose "
                f"{settings(each.tuning.params)}."
                for name, each in self.assessments.items()
                if each.tuning
            ),
        ]

    def _net_benefits(self) -> Summary:
        if not self.decision:
            return []
        more, less = self.decision[WITH], self.decision[WITHOUT]
        # The round thresholds whose odds are nearest to the event's own.
        places = np.flatnonzero(np.isin(more.threshold.round(6), _ROUND.round(6)))
        odds = more.threshold[places] / (1 - more.threshold[places])
        apart = np.abs(np.log(odds * (1 - more.prevalence) / more.prevalence))
        figures = [
            more.act_on_all,
            less.net_benefit,
            more.net_benefit,
            more.net_benefit - less.net_benefit,
        ]
        rows = [
            [f"{more.threshold[at]:g}", *(f"{each[at]:z.4f}" for each in figures)]
            for at in np.sort(places[np.argsort(apart)[:MOST_THRESHOLDS]])
        ]
        return [
            "Net benefit of acting from each threshold of risk",
            TextTable(["threshold", "act on all", WITHOUT, WITH, "difference"], rows),
            "A difference of 0.01 is worth one more event found in 100 rows, with no more false "
            "alarms. These differences are not tested.",
        ]


def without_added(problem: Problem) -> Problem:
    """Return the same rows without the added predictors, or any term that has one of them."""
    added, asked = {*problem.roles.add}, problem.asked
    if added >= {*problem.frame}:
        raise FoldwiseError(
            "--add names every predictor, so there is none to add them to; name the established "
            "ones in --features, or drop --add to compare with the baseline."
        )
    return replace(
        problem,
        frame=problem.frame.drop(columns=[*added]),
        levels={name: each for name, each in problem.levels.items() if name not in added},
        asked=Terms(
            {name: shift for name, shift in asked.logs.items() if name not in added},
            tuple(name for name in asked.splines if name not in added),
            tuple(pair for pair in asked.interactions if added.isdisjoint(pair)),
        ),
    )


def added_value(
    contenders: Mapping[str, tuple[Any, Any]], problem: Problem, keywords: Mapping[str, Any]
) -> AddedValue:
    """Compare the `contenders`, which are named "with" and "without", as `comparison_of` does."""
    outcome, added = problem.outcome, tuple(problem.roles.add)
    is_risk = outcome.pick(
        "Added value", numbers=False, classes=True, survival=outcome.horizon is not None
    )
    metrics = keywords["metric"] or _reported(problem, contenders[WITH][0], keywords["cv"])
    found = comparison_of(
        contenders, problem.y, {**keywords, "metric": metrics, "predictions": is_risk}, False
    )
    decision, notes = {}, found.notes
    try:
        for name in contenders if is_risk else ():
            if curve := classifier_curves(found.assessments[name]).decision:
                decision[name] = curve
    except FoldwiseError as refusal:
        decision, notes = {}, (*notes, f"There is no decision curve. {refusal}")
    verdicts = [_verdict(each, added) for each in found.each_metric()]
    others = {
        each.metric: replace(each, verdict=verdict)
        for each, verdict in zip(found.others.values(), verdicts[1:], strict=True)
    }
    if differing := [name for name, each in others.items() if _finding(each) != _finding(found)]:
        said = (f"by {name} {_BRIEFLY[_finding(others[name])]}" for name in differing)
        verdicts[0] += f" But {listing(said)}."
    same = {each.name: getattr(found, each.name) for each in fields(found)}
    changed: dict[str, Any] = {"verdict": verdicts[0], "others": others, "notes": notes}
    return AddedValue(**same | changed, added=added, decision=decision)


def _reported(problem: Problem, model: Any, cv: Any) -> list[str]:
    """Name the measures that a paper gives. Ranking rows needs several in a split."""
    outcome = problem.outcome
    at_horizon = [] if outcome.horizon is None else ["brier", "auc"]
    names = outcome.pick(
        "Added value",
        numbers=["rmse", "r2"],
        classes=["log_loss", "brier", "auc"],
        survival=[*at_horizon, "concordance"],
    )
    models = models_of(model)
    names = [
        name
        for name in names
        if all(outcome.may_give(each, BUILT_IN[name].needs) for each in models)
    ]
    return [name for name in names if cv != "loo" or name not in ("auc", "concordance")] or names


_BRIEFLY = {
    "untested": "nothing could be tested",
    "unclear": "the difference is not clear",
    "negligible": "the difference is too small to matter",
    WITH: "there is a clear gain",
    WITHOUT: "there is a clear loss",
}


def _finding(comparison: Comparison) -> str:
    """Name the clearly better model, or else say why there is none."""
    pair = comparison.between(WITH, WITHOUT)
    if pair.interval is None:
        return "untested"
    if not pair.p_value < 1 - pair.interval.level:
        return "unclear"
    return "negligible" if pair.is_negligible else min(WITH, WITHOUT, key=comparison.ranking.index)


def _verdict(comparison: Comparison, added: Sequence[str]) -> str:
    adding, metric = f"Adding {_names(added)}", comparison.metric
    words = {
        "untested": f"{adding} could not be tested by {metric}, so any change may be chance.",
        "unclear": f"{adding} is not shown to improve {metric}; the interval says how large a "
        "gain these data leave possible.",
        "negligible": f"{adding} changes {metric} clearly, but by too little to matter.",
        WITH: f"{adding} clearly improves {metric}.",
        WITHOUT: f"{adding} makes {metric} clearly worse.",
    }[_finding(comparison)]
    if (
        comparison.baseline in (comparison.best, *comparison.tied)
        and _finding(comparison) != "untested"
    ):
        words += " Neither model is shown to beat using no predictors."
    return words


def _names(names: Sequence[str]) -> str:
    return listing(map(repr, names))
