"""Is one model really better than another?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, Unpack

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from foldwise import notes
from foldwise.data import Data
from foldwise.data.checks import checked_predictors
from foldwise.engine.path import Path
from foldwise.engine.paths.baseline import Baseline
from foldwise.engine.scores import HeldOut
from foldwise.errors import FoldwiseError, listing
from foldwise.inference.choose import check_rule_applies
from foldwise.inference.interval import Interval
from foldwise.inference.paired import holm, paired
from foldwise.inference.tested import NoInterval, Tested
from foldwise.metrics import Metric, resolve_metrics
from foldwise.studies.assess import assessed, scores_of
from foldwise.studies.assessment import Assessment
from foldwise.studies.by_metric import joined
from foldwise.studies.cautions import note_blind_searches
from foldwise.studies.comparison import Comparison, Difference
from foldwise.studies.evidence import settings_of
from foldwise.studies.options import Keywords, Options
from foldwise.studies.study import Grid, Study, data_for

__all__ = ["Comparison", "compare", "comparison_of", "left_out"]


def compare(
    estimators: Mapping[str, Any], X: Any, y: Any, **keywords: Unpack[Keywords]
) -> Comparison:
    """Assess named models on the same splits, and say which differences are more than noise.

    The model without predictors joins them as "baseline". A model that can't be fitted gets a
    note, and the rest go on. The keywords are those of `assess`.

    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression, Ridge
    >>> models = {"linear": LinearRegression(), "ridge": Ridge(0.01)}
    >>> result = compare(models, *load_diabetes(return_X_y=True))
    >>> sorted([result.best, *result.tied])
    ['linear', 'ridge']
    """
    if not (isinstance(estimators, Mapping) and estimators):
        raise FoldwiseError(
            "compare needs models with names; give a dict, as in {'ridge': Ridge(), ...}."
        )
    X = checked_predictors(X)
    return comparison_of({name: (model, X) for name, model in estimators.items()}, y, keywords)


def comparison_of(
    entrants: Mapping[str, tuple[Any, Any]], y: Any, keywords: Mapping[str, Any]
) -> Comparison:
    """Compare models that are each given as (estimator, X), in the form of X that it takes."""
    options = Options.of(keywords)
    rows = {name: data_for(estimator, X, y, keywords) for name, (estimator, X) in entrants.items()}
    shared = _shared_study([each for each, _ in entrants.values()], list(rows.values()), options)
    plain = _without_predictors(shared)
    baseline, assessments, held_out, errors = scores_of(plain, keep=True), {}, {}, {}
    for name, (estimator, _) in entrants.items():
        try:
            study = _study_of(estimator, rows[name], shared)
            scores = scores_of(study, keep=True)
            assessments[name], held_out[name] = assessed(study, scores, baseline), scores.held_out
        except Exception as error:
            errors[name] = error
    if not assessments:
        raise next(iter(errors.values()))
    remarks = [*shared.notes, *(left_out(name, error) for name, error in errors.items())]
    remarks += _named_notes(assessments)
    name = "baseline"
    while name in entrants:
        name += " (no predictors)"
    assessments[name], held_out[name] = assessed(plain, baseline, baseline), baseline.held_out
    return joined(
        [_for_metric(metric, assessments, held_out, shared, remarks) for metric in shared.metrics]
    )


def left_out(name: str, error: BaseException) -> str:
    """Word why a model is missing from a comparison."""
    return f"{name!r} is left out, because it failed: {notes.first_sentence(error)}."


def _shared_study(estimators: Sequence[Any], rows: Sequence[Data], options: Options) -> Study:
    """Split the rows once, since a splitter may not split them the same way twice."""
    if len({each.classes is None for each in rows}) > 1:
        raise FoldwiseError("The models mix classifiers and regressors; compare one kind.")
    data = rows[0]
    if options.metric is None and data.classes is not None:
        has_probabilities = all(hasattr(each, "predict_proba") for each in estimators)
        options = replace(options, metric="log_loss" if has_probabilities else "error")
    plain = DummyRegressor() if data.classes is None else DummyClassifier()
    study = Study.on(plain, data, options)
    check_rule_applies(options.interval, settings_of(study))
    for metric in study.metrics:
        metric.require_direction()
    return study


def _study_of(estimator: Any, data: Data, shared: Study) -> Study:
    with notes.collecting() as log:
        note_blind_searches(estimator, data, shared.scheme)
    metrics = resolve_metrics(list(shared.metrics), data, estimator)
    return replace(shared, estimator=estimator, data=data, metrics=metrics, notes=tuple(log.notes))


class _WithoutPredictors(Study):
    def paths(self, grid: Grid) -> list[Path]:
        return [Baseline()]


def _without_predictors(shared: Study) -> Study:
    data = replace(shared.data, threshold=None, params={})
    options = replace(shared.options, n_jobs=1, progress=False, checkpoint=None)
    if options.interval is not None:
        options = replace(options, interval="auto")
    return _WithoutPredictors(shared.estimator, data, shared.scheme, shared.metrics, options)


def _named_notes(assessments: Mapping[str, Assessment]) -> list[str]:
    """Give each note once, with the models that it is about unless it is about all of them."""
    about: dict[str, list[str]] = {}
    for name, assessment in assessments.items():
        for sentence in assessment.notes:
            about.setdefault(sentence, []).append(name)
    return [
        sentence if len(names) == len(assessments) else f"For {_names(names)}: {sentence}"
        for sentence, names in about.items()
    ]


def _for_metric(
    metric: Metric,
    of_all_metrics: Mapping[str, Assessment],
    held_out: Mapping[str, HeldOut],
    shared: Study,
    remarks: Sequence[str],
) -> Comparison:
    assessments = {name: each[metric.name] for name, each in of_all_metrics.items()}
    names = list(assessments)
    badness = metric.badness(np.array([each.score for each in assessments.values()]))
    # The baseline wins an exact tie, since it is the simplest.
    order = np.lexsort((np.arange(len(names)) < len(names) - 1, badness))
    ranking = [names[index] for index in order]
    with notes.collecting() as log:
        differences = _differences(metric, assessments, held_out, shared)
    alarm = 1 - shared.options.level
    apart = {frozenset((each.a, each.b)) for each in differences if each.p_value < alarm}
    scored = [names[index] for index in order if not np.isnan(badness[index])]
    tied = [name for name in scored[1:] if frozenset((name, scored[0])) not in apart]
    is_tested = any(each.interval for each in differences)
    return Comparison(
        metric=metric.name,
        n=shared.data.n,
        design=shared.scheme.description,
        assessments=assessments,
        baseline=names[-1],
        ranking=ranking,
        best=ranking[0],
        tied=tied,
        differences=differences,
        verdict=_verdict(metric.name, scored, tied if is_tested else None, names[-1]),
        notes=(*remarks, *log.notes),
    )


def _differences(
    metric: Metric,
    assessments: Mapping[str, Assessment],
    held_out: Mapping[str, HeldOut],
    shared: Study,
) -> list[Difference]:
    level, is_timed = shared.options.level, settings_of(shared)[0].is_timed
    tested = {name: Tested(metric, *each, in_order=is_timed) for name, each in held_out.items()}
    new = "data" if shared.data.groups is None else "groups"
    target = f"the difference between the two fitted models' {metric.name} on new {new}"
    # Two exact fits differ only in their rounding, however steadily. The baseline comes last.
    found, rounding = [], 1e-12 * abs(list(assessments.values())[-1].score)
    for a, b in combinations(assessments, 2):
        gap = assessments[a].score - assessments[b].score
        interval, p_value = None, np.nan
        if shared.options.interval is not None and not np.isnan(gap):
            try:
                difference, p_value = paired(tested[a], tested[b])
                interval = Interval(*difference.bounds(level), level, difference.method, target)
            except NoInterval as reason:
                notes.note(f"Some differences in {metric.name} have no interval, because {reason}.")
            if abs(gap) <= rounding and interval is not None:
                p_value = 1.0
        found.append(Difference(a, b, gap, interval, p_value))
    adjusted = holm([each.p_value for each in found]).tolist()
    return [replace(each, p_value=p) for each, p in zip(found, adjusted, strict=True)]


def _verdict(metric: str, ranking: Sequence[str], tied: Sequence[str] | None, baseline: str) -> str:
    """Say what the data show. `tied` is None where no difference could be tested."""
    if not ranking:
        return f"No model has a defined {metric} on these rows."
    best, *rest = ranking
    if tied is None:
        return f"{best!r} has the best {metric}, but no difference was tested, so it may be chance."
    worse = [name for name in rest if name not in tied]
    if best == baseline:
        words = f"No model has a better {metric} than the baseline, which uses no predictors."
    elif not tied:
        return f"{best!r} has the best {metric}, and is clearly better than {_names(worse)}."
    else:
        words = f"{best!r} has the best {metric}."
    if tied:
        words += f" These data can't tell it apart from {_names(tied)}."
    if worse:
        words += f" It is clearly better than {_names(worse)}."
    if baseline in tied:
        words += " So it isn't shown to beat using no predictors."
    return words


def _names(names: Sequence[str]) -> str:
    return listing(map(repr, names))
