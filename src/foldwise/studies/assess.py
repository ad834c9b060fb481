"""How well will a model do on new data?"""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from foldwise import notes
from foldwise.data import Data
from foldwise.engine.paths.baseline import Baseline
from foldwise.engine.run import ALL_ROWS
from foldwise.engine.scores import HeldOut, Scores
from foldwise.inference.choose import check_rule_applies, interval_of
from foldwise.metrics import MeanLoss, Metric
from foldwise.metrics.losses import ShareExplained
from foldwise.studies.assessment import Assessment
from foldwise.studies.by_metric import joined
from foldwise.studies.evidence import evidence_of, settings_of
from foldwise.studies.explain import Plan
from foldwise.studies.nested import Choice
from foldwise.studies.options import Keywords
from foldwise.studies.study import Study


def assess(estimator: Any, X: Any, y: Any, **keywords: Unpack[Keywords]) -> Assessment:
    """Estimate the score on new data, with an interval, a baseline and held-out predictions.

    The keywords are `cv`, `metric`, `groups`, `time`, `event`, `threshold`, `sample_weight`,
    `weight_fit`, `params`, `interval`, `level`, `random_state`, `train`, `predictions`, `n_jobs`,
    `shortcuts`, `progress` and `checkpoint`. Assessing a `Tuned` is nested cross-validation.

    >>> from sklearn.linear_model import LinearRegression
    >>> result = assess(LinearRegression(), [[1], [2], [3], [4], [5]], [2, 3, 7, 8, 10], cv="loo")
    >>> round(result.score, 4)
    0.7472
    """
    return assessment_of(Study.of(estimator, X, y, keywords))


def assessment_of(study: Study) -> Assessment:
    """Run a study of one model."""
    options, scheme, paths = study.options, study.scheme, study.paths([{}])
    wants_interval = options.interval is not None
    check_rule_applies(options.interval, settings_of(study))
    # Under leave-one-out the fit to all rows stands in for the fold models' training loss.
    all_rows = options.train or (wants_interval and scheme.leaves_one_out)
    keep = options.predictions or wants_interval or scheme.leaves_one_out
    scores = study.score(paths, study.scoring(keep, train=wants_interval), all_rows)
    baseline = baseline_of(study)
    plan = Plan.of(paths, scheme, all_rows, scores.outcome.refits)
    frame = predictions_frame(scores.held_out, study) if options.predictions else None
    details = scores.details()
    chosen = [
        d[0].params
        for split, d in details.items()
        if split != ALL_ROWS and isinstance(d[0], Choice)
    ]

    def for_metric(metric: Metric) -> Assessment:
        score, training, interval = float(scores.pooled(metric)[0]), scores.training(metric), None
        with notes.collecting() as log:
            if np.isnan(score):
                notes.note(f"{metric.name} is undefined on these held-out rows.")
            elif options.interval is not None:
                evidence = evidence_of(study, scores, metric)
                interval = interval_of(evidence, options.level, options.interval)
        return Assessment(
            metric=metric.name,
            n=study.data.n,
            design=scheme.design.describe(scheme),
            score=score,
            interval=interval,
            fold_scores=_fold_scores(scores, metric),
            train_score=float(training[0]) if options.train and training is not None else None,
            baseline=float(baseline.pooled(metric)[0]),
            predictions=frame,
            plan=plan,
            notes=notes.distinct([*study.notes, *scores.outcome.notes, *log.notes]),
            event=event_label(study.data),
            chosen=chosen or None,
        )

    return joined([for_metric(metric) for metric in study.metrics])


def baseline_of(study: Study, keep: bool = False) -> Scores:
    """Score the model without predictors on the study's splits."""
    plain = replace(
        study,
        data=replace(study.data, X=None, threshold=None, params={}),
        options=replace(study.options, n_jobs=1, progress=False, checkpoint=None),
    )
    return plain.score([Baseline()], plain.scoring(keep))


def predictions_frame(held_out: HeldOut, study: Study) -> pd.DataFrame:
    """Lay out one model's held-out predictions, in the order of the rows."""
    order = np.argsort(held_out.rows, kind="stable")
    classes, predicted = study.data.classes, held_out.predictions.take(order)
    y, point = held_out.truth.y[order], predicted.point[0]
    columns = {
        "row": held_out.rows[order],
        "split": held_out.splits[order],
        "y": y if classes is None else classes[y],
        "prediction": point if classes is None else classes[point],
    }
    if classes is not None and predicted.probability is not None:
        kind = "probability" if hasattr(study.estimator, "predict_proba") else "decision"
        columns |= {
            f"{kind}_{label}": predicted.of_class(k)[0] for k, label in enumerate(classes.tolist())
        }
    if study.data.weights is not None:
        columns["weight"] = held_out.truth.weights[order]
    if study.data.groups is not None:
        columns["group"] = study.data.groups[columns["row"]]
    return pd.DataFrame(columns, copy=False)


def event_label(data: Data) -> Any:
    """Return the positive class as the user spelled it, if there is one."""
    return None if data.classes is None or data.event is None else data.classes.tolist()[data.event]


def _fold_scores(scores: Scores, metric: Metric) -> np.ndarray | None:
    if (by_split := scores.by_split(metric)) is not None:
        return by_split[0]
    if not isinstance(metric, MeanLoss) or isinstance(metric, ShareExplained):
        return None  # undefined on a single row
    _, _, truth, predicted = scores.held_out
    return metric.from_mean(metric.function(truth, predicted)[0], scores.sums(metric))
