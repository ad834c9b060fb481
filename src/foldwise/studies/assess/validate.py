"""How well does a fitted model do on a test set?"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from sklearn.exceptions import NotFittedError

from foldwise.calls.by_metric import joined
from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords, Options, refuse_models
from foldwise.calls.plan import Plan
from foldwise.calls.study import Study, row_keywords
from foldwise.common import notes
from foldwise.common.errors import FoldwiseError, not_fitted
from foldwise.data import Data
from foldwise.designs import Design, Round, Scheme
from foldwise.engine.path import Fit, Path
from foldwise.engine.paths.offsets import is_offset
from foldwise.engine.paths.refit import EstimatorFit
from foldwise.engine.paths.whole import Whole
from foldwise.engine.sample import Sample
from foldwise.engine.scores import Scores
from foldwise.engine.steps import Step
from foldwise.inference.intervals.choose import check_rule_applies, interval_of
from foldwise.inference.intervals.rules import Setting
from foldwise.inference.tested import Tested
from foldwise.metrics import Metric, resolve_metrics
from foldwise.outcomes import data_of
from foldwise.studies.assess.baseline import baselines_of
from foldwise.studies.assess.by_target import by_target
from foldwise.studies.assess.result import Assessment
from foldwise.studies.assess.study import predictions_frame


@with_keywords(
    "metric groups time event threshold horizon sample_weight params interval level predictions"
)
def validate(fitted: Any, X: Any, y: Any, **keywords: Unpack[Keywords]) -> Assessment:
    """Score a fitted model on rows that it has never seen, with an interval. Nothing is fitted.

    Parameters
    ----------
    fitted : estimator
        A model that was fitted to other rows.
    X : array, sparse matrix or data frame
        The predictors. Rows are matched with `y` by position.
    y : array
        Numbers or classes, or a column for each of several targets.

    Returns
    -------
    Assessment
        Its baseline is the best constant for these rows.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> model = LinearRegression().fit([[0], [1]], [0, 2])
    >>> round(validate(model, [[2], [3], [4]], [5, 6, 6], metric="mae").score, 4)
    1.0
    """
    refuse_models(keywords)
    options = replace(Options.of(keywords), n_jobs=1, progress=False, checkpoint=None)
    useless = [name for name in keywords.get("params") or () if not is_offset(name)]
    for name in useless if keywords.get("cv") is None else ["cv"]:
        raise FoldwiseError(f"validate fits nothing, so {name} has no use; drop it.")
    with notes.collecting() as log:
        data = _test_data(fitted, X, y, keywords)
    metrics = resolve_metrics(options.metric, data, [fitted])
    is_timed = data.time is not None
    check_rule_applies(options.interval, [Setting(m, data, is_timed, None) for m in metrics])
    everything = np.arange(data.n)
    scheme = Scheme(Design(), [Round.single(data.n, everything, everything)])
    study = Study(fitted, data, scheme, metrics, options)
    scores, baselines = _scores_of(study), baselines_of(study)
    frame = predictions_frame(scores.held_out, study) if options.predictions else None

    def for_metric(metric: Metric) -> Assessment:
        score, interval = float(scores.pooled(metric)[0]), None
        tested = None
        with notes.collecting() as own:
            if np.isnan(score):
                notes.note(f"{metric.name} is undefined on these rows.")
            elif metric.asks_estimator:
                notes.note(f"{metric.name} gives only a total, so it has no interval.")
            elif options.interval is not None:
                tested = Tested(metric, scores.held_out)
                interval = interval_of(tested, options.level, options.interval)
            targets = by_target(metric, scores, baselines[metric.name], tested, options)
        return Assessment(
            metric=metric.name,
            n=data.n,
            design="a test set",
            score=score,
            interval=interval,
            fold_scores=np.array([score]),
            train_score=None,
            baseline=float(baselines[metric.name].pooled(metric)[0]),
            predictions=frame,
            plan=Plan(None, _AsFitted(fitted).reasons()[0], 0),
            notes=notes.distinct([*log.notes, *scores.observed.notes, *own.notes]),
            event=data.outcome.event_label,
            horizon=data.outcome.horizon,
            by_target=targets,
        )

    return joined([for_metric(metric) for metric in metrics])


class _AsFitted(Path):
    candidates = np.zeros(1, int)

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, train: Sample) -> Iterable[Fit]:
        return [EstimatorFit(self.candidates, self.model)]

    def reasons(self) -> list[str]:
        return ["The model is already fitted."]


def _scores_of(study: Study) -> Scores:
    try:
        path = Whole([Step("", study.estimator, {})], [_AsFitted(study.estimator)])
        return study.score([path], study.scoring(keep=True))
    except NotFittedError as error:
        raise not_fitted() from error
    except FoldwiseError:
        raise
    except (ValueError, KeyError) as error:
        raise FoldwiseError(
            f"The model can't predict from X ({notes.first_sentence(error)}); "
            "give the columns that it was fitted to."
        ) from error


def _test_data(fitted: Any, X: Any, y: Any, keywords: Mapping[str, Any]) -> Data:
    if isinstance(fitted, type) or not hasattr(fitted, "predict"):
        raise FoldwiseError("validate needs a model that can predict; give a fitted one first.")
    of_rows = row_keywords(keywords, [fitted])
    of_rows["weight_fit"] = True  # for the baseline, the only thing that is fitted
    return data_of([fitted], X, y, is_fitted=True, **of_rows)
