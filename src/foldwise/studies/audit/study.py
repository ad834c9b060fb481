"""Does a model hold at another site?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from foldwise.calls.by_metric import joined
from foldwise.calls.cautions import blind_searches, searches_in
from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords, Options, refuse_models
from foldwise.calls.study import checked_models, data_for
from foldwise.common import notes
from foldwise.common.errors import FoldwiseError, check_share, listing
from foldwise.common.spelling import keyword
from foldwise.data import Data
from foldwise.designs import resolve_design
from foldwise.engine.planner import Outer, SelfPlanning, plan
from foldwise.metrics import resolve_metrics
from foldwise.studies.audit.calibration import SiteCalibration, calibration_of
from foldwise.studies.audit.columns import Predictors
from foldwise.studies.audit.conclusion import conclusion_of
from foldwise.studies.audit.differences import Differences, differences_of
from foldwise.studies.audit.findings import Findings
from foldwise.studies.audit.predicting import Model
from foldwise.studies.audit.result import Audit
from foldwise.studies.audit.scenarios import SCENARIOS, run_scenarios
from foldwise.studies.audit.site_records import LeftOut
from foldwise.studies.audit.sites import Sites
from foldwise.studies.audit.splits import Splits
from foldwise.studies.audit.tuning import AcrossSites
from foldwise.studies.audit.verdict import verdict_of

MATERIAL = 0.25
_RISKS = ("probability", "ranking")


@with_keywords(but="time")
def audit(
    estimator: Any,
    X: Any,
    y: Any,
    sites: Any = None,
    *,
    material: float = MATERIAL,
    shared_groups: str | None = None,
    **keywords: Unpack[Keywords],
) -> Audit:
    """Find out whether a model that works at one site, trial or batch also works at another.

    `cv` splits the rows within sites, and when they are pooled. The metric for classes is by
    default `auc`.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is never changed.
    X : array, sparse matrix or data frame
        The predictors. Rows are matched with `y` by position.
    y : array
        Numbers, classes or times to an event.
    sites : array
        Each row's site.
    material : float, default=0.25
        A loss counts from this share of the gain over the baseline, or if that is less, of the
        within-site error (twice the share for rankings and labels).
    shared_groups : {"one-site", "separate"}, optional
        What to do with `groups` that have rows at several sites: keep each at one of its sites
        and leave out its other rows, or take a label at two sites for two groups.

    Returns
    -------
    Audit
        The `verdict`, the scores within and between sites, and how the sites differ.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from foldwise.simulate import trials
    >>> X, y, sites = trials(predictors=10, active=1, shared=0, specific=1, classes=False)
    >>> audit(LinearRegression(), X, y, sites=sites).verdict
    'fails'
    """
    return audit_of(estimator, X, y, sites, material, shared_groups, keywords)


def audit_of(
    estimator: Any,
    X: Any,
    y: Any,
    labels: Any,
    material: float,
    shared_groups: str | None,
    keywords: Mapping[str, Any],
    described: Any = None,
) -> Audit:
    """Check a call and run it. `described` is X with its names and levels, if X has lost them."""
    refuse_models(keywords)
    options, models = Options.of(keywords), checked_models(estimator)
    data = data_for(models, X, y, keywords, [estimator])
    _check(data, options, material)
    metrics = resolve_metrics(options.metric, data, models, data.outcome.audit_metrics)
    for metric in metrics:
        metric.require_direction()
    with notes.collecting() as log:
        sites = Sites.of(labels, data, shared_groups, options.random_state)
        table = data if described is None else data.with_X(described)
        columns = Predictors.of(table if sites.data.n == data.n else table.take(sites.kept))
        columns.check_against(sites)
        _note_searches(estimator)
        splits = Splits(sites, resolve_design(options.cv, data), data, options.random_state)
        splits.check(metrics)
        tuning = AcrossSites(sites.of_all_rows, sites.minimum, splits.design)
        # The default, AUC, would as soon pick a penalty that flattens every probability.
        tuned_by = None if options.metric is None else metrics[0]
        paths = plan(estimator, [{}], sites.data, Outer(tuning, tuned_by, options.shortcuts))
        for_calibration = data.outcome.pick(
            "An audit", numbers=(), classes=_RISKS, survival=_RISKS if data.outcome.horizon else ()
        )
        model = Model(paths, [metric.needs for metric in metrics], for_calibration)
        runs, baselines = run_scenarios(splits, model, metrics, options.execution)
        calibration = calibration_of(sites, runs.tested["leave_site_out"], options.level)
        differences = differences_of(sites, columns, options)
    each = (Findings(sites, runs, *pair, options) for pair in zip(baselines, metrics, strict=True))
    return joined([_result(found, calibration, differences, material, log.notes) for found in each])


def _result(
    found: Findings,
    calibration: SiteCalibration,
    differences: Differences,
    material: float,
    earlier_notes: Sequence[str],
) -> Audit:
    data, level = found.sites.data, found.options.level
    with notes.collecting() as log:
        contrasts, left_out = found.contrasts(material), LeftOut(found, calibration)
        sites = left_out.records()
    result = Audit(
        metric=found.metric.name,
        n=data.n,
        verdict=verdict_of(contrasts, level),
        calibration=calibration.verdict,
        conclusion="",
        error_ratio=found.error_ratio(contrasts),
        useless_sites=[each.site for each in sites if each.useless],
        random_effects={name: each.mean for name, each in left_out.pooled.items()},
        scenarios={each: found.scenario(each) for each in SCENARIOS},
        gaps={
            "overfitting": found.gap("in_sample", "within_site"),
            "transfer": found.difference(contrasts.loss, "within_site over leave_site_out"),
        },
        gains={
            "within_site": found.gain("within_site", contrasts.within),
            "leave_site_out": found.gain("leave_site_out", contrasts.elsewhere),
        },
        material_loss=contrasts.material,
        control=found.control(),
        sites=sites,
        transfer=found.transfer(),
        new_site=found.new_site(),
        differences=differences,
        event=None
        if calibration.event is None
        else data.outcome.classes.tolist()[calibration.event],
        horizon=data.outcome.horizon,
        best=found.metric.best,
        notes=notes.distinct([*earlier_notes, *log.notes]),
    )
    return replace(result, conclusion=conclusion_of(result, contrasts, level))


def _check(data: Data, options: Options, material: float) -> None:
    check_share(keyword("material"), material)
    data.outcome.require("An audit", "numbers", "classes", "survival")
    if data.time is not None:
        raise FoldwiseError(
            "An audit trains on whole sites, so it can't keep training before testing; "
            f"drop {keyword('time')}, or use assess to test on later rows."
        )
    if options.interval not in (None, "auto"):
        raise FoldwiseError(
            f"An audit has its own interval rules, so it can't use {options.interval!r}; "
            "leave interval out."
        )


def _note_searches(estimator: Any) -> None:
    """Name the inner cross-validation that doesn't follow the audit's."""
    blind = blind_searches(estimator) | {
        "Tuned with a cv of its own"
        for each in searches_in(estimator)
        if isinstance(each, SelfPlanning) and getattr(each, "cv", None) is not None
    }
    if blind:
        notes.note(
            f"{listing(sorted(blind))} splits the training rows without regard to their sites, so "
            "it may choose a model that travels badly. Tuned with cv=None leaves sites out."
        )
