"""Hands a study's scores to the interval rules, with the means to run more splits."""

from dataclasses import replace

import numpy as np

from foldwise.designs import Design, Rolling, Scheme
from foldwise.engine.scores import Scores
from foldwise.inference.evidence import MOST_INFLATION, Evidence, inflation_of
from foldwise.inference.rules import Setting
from foldwise.inference.tested import Tested
from foldwise.metrics import Metric
from foldwise.studies.cautions import searches_in
from foldwise.studies.study import Study


def evidence_of(study: Study, scores: Scores, metric: Metric) -> Evidence:
    """Gather what the interval rules need."""
    scheme = study.scheme
    train_sums = (
        scores.all_rows_sums(metric) if scheme.leaves_one_out else scores.sums(metric, "train")[0]
    )
    assert train_sums is not None
    is_tuned = any(
        type(each).__name__.endswith(("Tuned", "CV")) for each in searches_in(study.estimator)
    )
    inflation = MOST_INFLATION
    if not is_tuned and study.data.groups is None:
        inflation = inflation_of(metric, scores.pooled(metric)[0], metric.finish(train_sums))
    return Evidence(
        metric,
        *scores.held_out,
        inflation,
        _runs_forward(scheme),
        scheme=scheme,
        sums=scores.sums(metric)[0],
        train_sums=train_sums,
        is_tuned=is_tuned,
        linear_model=lambda: None,
        under=lambda design: None,
    )


def settings_of(study: Study) -> list[Setting]:
    """Describe each metric's case to the rules, before any fitting."""
    is_timed = study.data.time is not None or _runs_forward(study.scheme)
    return [Setting(metric, study.data, is_timed, study.scheme) for metric in study.metrics]


def _runs_forward(scheme: Scheme) -> bool:
    """Say whether the splits take the rows' order as their time."""
    if isinstance(scheme.design, Rolling):
        return True
    if scheme.is_partition or scheme.n_splits < 2:
        return False
    return all(train.max() < test.min() for train, test in scheme.index_pairs())
