"""How well will a model do on new data?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from foldwise.calls.by_metric import joined
from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords
from foldwise.calls.plan import Plan
from foldwise.calls.study import Study, by_each_score
from foldwise.common import notes
from foldwise.designs import Bootstrap
from foldwise.engine.path import Path
from foldwise.engine.paths.stopping import Rounds
from foldwise.engine.scores import Scores
from foldwise.engine.tally import ALL_ROWS
from foldwise.inference.intervals.choose import check_rule_applies, interval_of
from foldwise.metrics import HeldOut, Metric
from foldwise.metrics.scorers import require_predictions
from foldwise.studies.assess.baseline import baselines_of
from foldwise.studies.assess.by_target import by_target
from foldwise.studies.assess.evidence import Evidences, settings_of
from foldwise.studies.assess.optimism import DrawScoring, OnAllRows, bootstrap_estimates
from foldwise.studies.assess.result import Assessment, Tuning
from foldwise.tuning.nested import Choice


@with_keywords(also="models")
def assess(estimator: Any, X: Any, y: Any, **keywords: Unpack[Keywords]) -> Assessment:
    """Estimate the score on new data, with an interval, a baseline and held-out predictions.

    Assessing a `Tuned` is nested cross-validation.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is never changed.
    X : array, sparse matrix or data frame
        The predictors. Rows are matched with `y` by position.
    y : array
        Numbers or classes, or a column for each of several targets.

    Returns
    -------
    Assessment
        `score`, `interval`, `baseline`, `fold_scores`, `predictions` and `notes`.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> result = assess(LinearRegression(), [[1], [2], [3], [4], [5]], [2, 3, 7, 8, 10], cv="loo")
    >>> round(result.score, 4)
    0.7472
    """
    return by_each_score(lambda given: assessment_of(Study.of(estimator, X, y, given)), keywords)


def assessment_of(study: Study) -> Assessment:
    """Run a study of one model."""
    paths = study.paths([{}])
    return assessed(study, scores_of(study, paths=paths), baselines_of(study), paths)


def scores_of(study: Study, keep: bool = False, paths: Sequence[Path] = ()) -> Scores:
    """Fit one model on every split, and score all that its assessment needs."""
    options, scheme = study.options, study.scheme
    check_rule_applies(options.interval, settings_of(study))
    wants_interval, is_bootstrap = options.interval is not None, _is_bootstrap(study)
    if is_bootstrap:
        require_predictions(study.metrics, "the bootstrap's estimates score predictions")
    keep = keep or options.predictions or wants_interval or scheme.leaves_one_out
    scoring = study.scoring(keep, train=wants_interval or is_bootstrap)
    scoring = DrawScoring.like(scoring) if is_bootstrap else scoring
    return study.score(paths or study.paths([{}]), scoring, _fits_all_rows(study))


def assessed(
    study: Study, scores: Scores, baselines: Mapping[str, Scores], paths: Sequence[Path] = ()
) -> Assessment:
    """Read what came of `scores_of`. `paths`, if they are at hand, save planning again."""
    options, scheme, evidences = study.options, study.scheme, Evidences(study, scores)
    frame = predictions_frame(scores.held_out, study) if options.predictions else None
    choices = _choices(scores)
    on_all_rows = choices.pop(ALL_ROWS, None)

    def for_metric(metric: Metric) -> Assessment:
        score, training, interval = float(scores.pooled(metric)[0]), scores.training(metric), None
        evidence = None
        with notes.collecting() as log:
            estimates = bootstrap_estimates(scores, metric) if _is_bootstrap(study) else None
            if np.isnan(score):
                notes.note(f"{metric.name} is undefined on these held-out rows.")
            elif options.interval is not None:
                evidence = evidences.evidence(metric)
                if estimates is not None:
                    evidence = replace(evidence, moved_to=estimates.point_632)
                interval = interval_of(evidence, options.level, options.interval)
            targets = by_target(metric, scores, baselines[metric.name], evidence, options)
        has_tuning = on_all_rows is not None and (
            on_all_rows.metric == metric.name or metric is study.metrics[0]
        )
        return Assessment(
            metric=metric.name,
            n=study.data.n,
            design=scheme.description,
            score=score,
            interval=interval,
            fold_scores=_fold_scores(scores, metric),
            train_score=float(training[0]) if options.train and training is not None else None,
            baseline=float(baselines[metric.name].pooled(metric)[0]),
            predictions=frame,
            plan=plan,
            notes=notes.distinct([*study.notes, *scores.observed.notes, *log.notes]),
            event=study.data.outcome.event_label,
            horizon=study.data.outcome.horizon,
            chosen=[each.params for each in choices.values()] or None,
            rounds=_rounds(scores),
            tuning=_tuning(on_all_rows, metric, score) if has_tuning else None,
            bootstrap=estimates,
            by_target=targets,
            models=_models(scores) if options.models else None,
        )

    plan = Plan.of(paths or study.paths([{}]), scheme, _fits_all_rows(study), scores.observed.fits)
    results = [for_metric(metric) for metric in study.metrics]
    if further := sum(each.fits for each in evidences.further):
        reason = f"{plan.reason} The interval took {further:,} of the fits."
        plan = replace(plan, fits=plan.fits + further, reason=reason)
        results = [replace(each, plan=plan) for each in results]
    return joined(results)


def _is_bootstrap(study: Study) -> bool:
    return isinstance(study.scheme.design, Bootstrap)


def _fits_all_rows(study: Study) -> bool:
    # Under leave-one-out that fit stands in for the fold models' training loss.
    stands_in = study.options.interval is not None and study.scheme.leaves_one_out
    return study.options.train or stands_in or _is_bootstrap(study)


def _details(scores: Scores) -> dict[int, Any]:
    details = {split: each[0] for split, each in scores.details().items()}
    return {k: d.detail if isinstance(d, OnAllRows) else d for k, d in details.items()}


def _choices(scores: Scores) -> dict[int, Choice]:
    return {split: each for split, each in _details(scores).items() if isinstance(each, Choice)}


def _rounds(scores: Scores) -> list[int | None] | None:
    details = {k: d.detail if isinstance(d, Choice) else d for k, d in _details(scores).items()}
    kept = {k: d.kept for k, d in details.items() if isinstance(d, Rounds) and k != ALL_ROWS}
    return [kept.get(split) for split in range(scores.scheme.n_splits)] if kept else None


def _models(scores: Scores) -> list[Any]:
    return [entry.value.model for entry in scores.observed.entries if entry.split != ALL_ROWS]


def _tuning(choice: Any, metric: Metric, nested: float) -> Tuning:
    if choice.metric != metric.name:
        return Tuning(choice.params, np.nan, np.nan)
    seemed, was = metric.badness(np.array([choice.score, nested]))
    return Tuning(choice.params, choice.score, float(was - seemed))


def predictions_frame(held_out: HeldOut, study: Study) -> pd.DataFrame:
    """Lay out one model's held-out predictions, in the order of the rows."""
    rows, splits, truth, predicted = held_out.take(np.argsort(held_out.rows, kind="stable"))
    columns = {"row": rows, "split": splits, **study.data.outcome.columns(truth.y, predicted)}
    if truth.followup is not None:
        columns |= {"followup": truth.followup["time"], "event": truth.followup["event"]}
    if truth.data.weights is not None:
        columns["weight"] = truth.weights
    if truth.followup is not None and study.data.weights is not None:
        columns["sample_weight"] = truth.own_weights  # without those for censoring
    if study.data.groups is not None:
        codes, labels = study.data.groups[rows], study.data.group_labels
        columns["group"] = codes if labels is None else labels[codes]
    index = getattr(study.data.X, "index", None)
    return pd.DataFrame(columns, index[rows] if isinstance(index, pd.Index) else None, copy=False)


def _fold_scores(scores: Scores, metric: Metric) -> np.ndarray | None:
    if (by_split := scores.by_split(metric)) is not None:
        return by_split[0]
    if not metric.averages_losses:
        return None  # undefined on a single row
    _, _, truth, predicted = scores.held_out
    return metric.score_of(metric.sums_and_losses(truth, predicted)[1][0])
