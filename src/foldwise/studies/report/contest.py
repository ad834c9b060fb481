"""The contenders on the report's splits: each one's curve, their comparison, and the choice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldwise.calls.study import Study, some_sound
from foldwise.common.display import short_name
from foldwise.engine.path import Path
from foldwise.engine.scores import Scores
from foldwise.engine.tally import ALL_ROWS, Entry
from foldwise.metrics import Metric
from foldwise.studies.assess.optimism import OnAllRows
from foldwise.studies.assess.study import scores_of
from foldwise.studies.compare.result import Comparison
from foldwise.studies.compare.study import comparison_from
from foldwise.studies.report.choosing import Choosing, Picks, least_gap, suffices
from foldwise.studies.report.contenders import Contenders
from foldwise.studies.table.named_models import tuned
from foldwise.tuning.curve import Curve, curve
from foldwise.tuning.nested import Choice


@dataclass(frozen=True, eq=False)
class ModelContest:
    """`scores` are those of the whole procedure, which on all rows makes the `choice`."""

    scores: Scores
    paths: Sequence[Path]
    choice: dict[str, Any]  # the model's name, and its knob's value
    curves: dict[str, Curve]  # of the models that have a knob
    comparison: Comparison | None  # None if there is only one model

    @classmethod
    def of(
        cls, study: Study, contenders: Contenders, y: Any, keywords: Mapping[str, Any]
    ) -> "ModelContest":
        """Run the study of `contenders.chooser`. `keywords` are those of the curves."""
        names, settings = list(contenders.recipes), contenders.settings
        if len(settings) == 1:
            paths = study.paths([{}])
            return cls(scores_of(study, True, paths), paths, _named(*settings[0]), {}, None)
        curves, errors = _curves(contenders, y, keywords)
        positions = {
            model: [own for own, _ in settings].index(name)
            + (curves[name].best_index if name in curves else 0)
            for model, name in enumerate(names)
            if name not in errors
        }
        path = Choosing(study, contenders, Picks(min(positions), positions))
        every = scores_of(study, True, [path])
        each = {name: every.of_candidate(1 + model) for model, name in enumerate(names)}
        for name, scores in each.items():
            _rewrite_choices(scores, lambda choice: choice.params, curves.get(name))
        comparison, name, metric = None, names[0], path.options.metric
        if len(names) > 1:
            comparison = _compared(study, contenders, each, errors, path)
            name = _chosen(comparison[metric.name], metric, contenders)
        # On all rows the comparison has the last word, so that the page never contradicts it.
        procedure = some_sound(every.of_candidate(0))
        entries = procedure.observed.entries
        entries[:] = [entry for entry in entries if entry.split != ALL_ROWS]
        entries += [e for e in some_sound(each[name]).observed.entries if e.split == ALL_ROWS]
        _rewrite_choices(procedure, lambda choice: _named(*settings[choice.position]), None)
        choice = _named(*settings[positions[names.index(name)]])
        return cls(procedure, [path], choice, curves, comparison)


def _named(name: str, setting: Mapping[str, Any]) -> dict[str, Any]:
    return {"model": name} | {short_name(knob): value for knob, value in setting.items()}


def _curves(
    contenders: Contenders, y: Any, keywords: Mapping[str, Any]
) -> tuple[dict[str, Curve], dict[str, Exception]]:
    """Tune each model on all rows, and keep the errors of those that can't be fitted."""
    curves, errors = {}, {}
    for name, recipe in contenders.recipes.items():
        try:
            if len(recipe.values) > 1:
                found = curve(recipe.estimator, contenders.X, y, recipe.grid, **keywords)
                curves[name] = replace(found, fold_scores=None)
        except Exception as error:
            errors[name] = error
    if len(errors) == len(contenders.recipes):
        raise next(iter(errors.values()))
    return curves, errors


def _rewrite_choices(
    scores: Scores, params: Callable[[Choice], dict[str, Any]], traced: Curve | None
) -> None:
    """Give each split's choice other `params`, and that on all rows the score of its curve."""

    def rewritten(detail: Any, split: int) -> Any:
        if not isinstance(detail, Choice | OnAllRows):
            return detail
        if isinstance(detail, OnAllRows):
            return detail._replace(detail=rewritten(detail.detail, split))
        score = traced.scores[traced.best_index] if traced and split == ALL_ROWS else detail.score
        chosen = detail._replace(params=params(detail), score=float(score))
        return chosen if chosen.params else detail.detail  # it had nothing to choose

    scores.observed.entries[:] = [
        Entry(split, candidates, value._replace(detail=rewritten(value.detail, split)))
        for split, candidates, value in scores.observed.entries
    ]


def _compared(
    study: Study,
    contenders: Contenders,
    each: Mapping[str, Scores],
    errors: Mapping[str, Exception],
    path: Choosing,
) -> Comparison:
    shown = (study.metrics[0].name, path.options.metric.name, "auc", "rmse")
    metrics = [metric for metric in study.metrics if metric.name in shown]
    shared = replace(study, metrics=metrics, options=replace(study.options, predictions=False))

    def run(name: str) -> tuple[Study, Scores, Sequence[Path]]:
        if name in errors:
            raise errors[name]
        recipe = contenders.recipes[name]
        return replace(shared, estimator=tuned(recipe)), some_sound(each[name]), [path]

    return comparison_from(replace(shared, estimator=None), list(each), run)


def _chosen(comparison: Comparison, metric: Metric, contenders: Contenders) -> str:
    """Name the best model, or among the defaults the simplest that suffices in its place."""
    best, *_ = (name for name in comparison.ranking if name in contenders.recipes)
    scores = {name: each.score for name, each in comparison.assessments.items()}
    gaps = {
        frozenset((each.a, each.b)): least_gap((each.interval.low, each.interval.high))
        for each in comparison.differences
        if each.interval
    }
    for name in contenders.recipes if contenders.are_defaults else ():
        gap = gaps.get(frozenset((name, best)), 0.0)
        if name in scores and suffices(metric, scores[name], scores[best], gap):
            return name
    return best
