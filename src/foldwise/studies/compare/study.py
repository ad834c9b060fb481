"""Is one model really better than another?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, Unpack

import numpy as np

from foldwise.calls.by_metric import joined
from foldwise.calls.cautions import note_blind_searches
from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords, Options
from foldwise.calls.study import Study, checked_models, data_for
from foldwise.common import notes
from foldwise.common.errors import FoldwiseError, listing
from foldwise.data import Data
from foldwise.data.checks import checked_predictors
from foldwise.engine.path import Path
from foldwise.engine.scores import Scores
from foldwise.inference.intervals.choose import check_rule_applies
from foldwise.metrics import Metric, resolve_metrics
from foldwise.metrics.scorers import require_predictions
from foldwise.studies.assess.baseline import baseline_studies
from foldwise.studies.assess.evidence import settings_of
from foldwise.studies.assess.result import Assessment
from foldwise.studies.assess.study import assessed, scores_of
from foldwise.studies.compare.differences import Rival, differences_of
from foldwise.studies.compare.result import Comparison, Difference


@with_keywords(also="models")
def compare(
    estimators: Mapping[str, Any], X: Any, y: Any, **keywords: Unpack[Keywords]
) -> Comparison:
    """Assess named models on the same splits, and say which differences are more than noise.

    The model without predictors joins them as "baseline", at no cost to the tests between them. A
    model that can't be fitted gets a note, and the rest go on.

    Parameters
    ----------
    estimators : dict
        Estimators by name. Wrap one in `Tuned` to tune it inside each split.
    X : array, sparse matrix or data frame
        The predictors. Rows are matched with `y` by position.
    y : array
        Numbers or classes, or a column for each of several targets.

    Returns
    -------
    Comparison
        Each model's assessment, the `differences` with their intervals, and a verdict.

    Examples
    --------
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
    contenders: Mapping[str, tuple[Any, Any]],
    y: Any,
    keywords: Mapping[str, Any],
    goes_on: bool = True,
) -> Comparison:
    """Compare models that are each given as (estimator, X), in the form of X that it takes.

    `goes_on`: one that fails is left out, with a note.
    """
    options = Options.of(keywords)
    models = {name: checked_models(estimator) for name, (estimator, _) in contenders.items()}
    every = [model for each in models.values() for model in each]
    wholes = [estimator for estimator, _ in contenders.values()]
    rows = {name: data_for(every, X, y, keywords, wholes) for name, (_, X) in contenders.items()}
    shared = _shared_study(every, next(iter(rows.values())), options)

    def run(name: str) -> tuple[Study, Scores, Sequence[Path]]:
        study = _study_of(contenders[name][0], models[name], rows[name], shared)
        paths = study.paths([{}])
        return study, scores_of(study, True, paths), paths

    return comparison_from(shared, list(contenders), run, goes_on)


def comparison_from(
    shared: Study,
    names: Sequence[str],
    run: Callable[[str], tuple[Study, Scores, Sequence[Path]]],
    goes_on: bool = True,
) -> Comparison:
    """Compare the models that `run` fits on the `shared` splits. It may raise for some."""
    plain = [(each, scores_of(each, keep=True)) for each in baseline_studies(shared)]
    baselines = {metric.name: scores for each, scores in plain for metric in each.metrics}
    assessments, rivals, errors = {}, {}, {}
    for name in names:
        try:
            study, scores, paths = run(name)
            rivals[name] = {each.name: Rival.of(study, scores, each) for each in study.metrics}
            assessments[name] = assessed(study, scores, baselines, paths)
        except Exception as error:
            if not goes_on:
                raise
            errors[name] = error
    if not assessments:
        raise next(iter(errors.values()))
    remarks = [*shared.notes, *(left_out(name, error) for name, error in errors.items())]
    remarks += _named_notes(assessments)
    name = "baseline"
    while name in names:
        name += " (no predictors)"
    of_plain = {a.metric: a for each in plain for a in assessed(*each, baselines).each_metric()}
    assessments[name] = joined([replace(of_plain[m.name], others={}) for m in shared.metrics])

    def for_metric(metric: Metric) -> Comparison:
        plain = Rival.of(shared, baselines[metric.name], metric, learns=False)
        every = {model: each[metric.name] for model, each in rivals.items()} | {name: plain}
        return _for_metric(metric, assessments, every, shared, remarks)

    return joined([for_metric(metric) for metric in shared.metrics])


def left_out(name: str, error: BaseException) -> str:
    """Word why a model is missing from a comparison."""
    return f"{name!r} is left out, because it failed: {notes.first_sentence(error)}."


def _shared_study(models: Sequence[Any], data: Data, options: Options) -> Study:
    """Split the rows once, since a splitter may not split them the same way twice."""
    study = Study.on(None, data, options, resolve_metrics(options.metric, data, models))
    require_predictions(study.metrics, "compare tests models row by row")
    check_rule_applies(options.interval, settings_of(study))
    for metric in study.metrics:
        metric.require_direction()
    return study


def _study_of(estimator: Any, models: Sequence[Any], data: Data, shared: Study) -> Study:
    with notes.collecting() as log:
        note_blind_searches(estimator, data, shared.scheme)
    metrics = resolve_metrics(list(shared.metrics), data, models)
    return replace(shared, estimator=estimator, data=data, metrics=metrics, notes=tuple(log.notes))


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
    rivals: Mapping[str, Rival],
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
        differences = _differences(names, rivals, shared)
    alarm = 1 - shared.options.level
    apart = {frozenset((each.a, each.b)) for each in differences if each.p_value < alarm}
    scored = [names[index] for index in order if not np.isnan(badness[index])]
    tied = [name for name in scored[1:] if frozenset((name, scored[0])) not in apart]
    slight = {frozenset((each.a, each.b)) for each in differences if each.is_negligible}
    close = [name for name in scored[1:] if frozenset((name, scored[0])) in slight & apart]
    is_tested = any(each.interval for each in differences)
    comparison = Comparison(
        metric=metric.name,
        n=shared.data.n,
        design=shared.scheme.description,
        assessments=assessments,
        baseline=names[-1],
        ranking=ranking,
        best=ranking[0],
        tied=tied,
        differences=differences,
        verdict=_verdict(metric.name, scored, tied if is_tested else None, close, names[-1]),
        notes=(*remarks, *log.notes),
    )
    if not comparison.across_the_ideal:
        return comparison
    return replace(
        comparison,
        verdict=f"{comparison.verdict} Its score does differ from that of "
        f"{_names(comparison.across_the_ideal)}, but isn't shown to be nearer the ideal, "
        f"{metric.best}.",
    )


def _differences(
    names: Sequence[str], rivals: Mapping[str, Rival], shared: Study
) -> list[Difference]:
    """Test the pairs with the baseline, which comes last, apart from those that were asked for."""
    *own, baseline = names
    families = list(combinations(own, 2)), [(name, baseline) for name in own]
    found = {
        (each.a, each.b): each
        for pairs in families
        for each in differences_of(pairs, rivals, rivals[baseline], shared)
    }
    return [found[pair] for pair in combinations(names, 2)]


def _verdict(
    metric: str,
    ranking: Sequence[str],
    tied: Sequence[str] | None,
    close: Sequence[str],
    baseline: str,
) -> str:
    """Say what the data show. `tied` is None where no difference could be tested.

    The `close` are clearly behind the best, but by a negligible amount.
    """
    if not ranking:
        return f"No model has a defined {metric} on these rows."
    best, *rest = ranking
    if tied is None:
        return f"{best!r} has the best {metric}, but no difference was tested, so it may be chance."
    worse = [name for name in rest if name not in (*tied, *close)]
    if best == baseline:
        words = f"No model has a better {metric} than the baseline, which uses no predictors."
    elif not (tied or close):
        return f"{best!r} has the best {metric}, and is clearly better than {_names(worse)}."
    else:
        words = f"{best!r} has the best {metric}."
    if tied:
        words += f" These data can't tell it apart from {_names(tied)}."
    if baseline in tied:
        words += " So it isn't shown to beat using no predictors."
    if close:
        words += f" Its lead over {_names(close)} is clear, but too small to matter."
    if worse:
        words += f" It is clearly better than {_names(worse)}."
    return words


def _names(names: Sequence[str]) -> str:
    return listing(map(repr, names))
