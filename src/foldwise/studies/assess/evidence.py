"""Hands a study's scores to the interval rules, with the means to run more splits."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from foldwise.calls.cautions import searches_in
from foldwise.calls.plan import Plan
from foldwise.calls.study import Study
from foldwise.common import notes
from foldwise.designs import Design, Scheme
from foldwise.engine.columns import encoded_by
from foldwise.engine.family import family_of
from foldwise.engine.path import Fit, Path
from foldwise.engine.paths.leading import Preprocessed
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.scores import Scores
from foldwise.engine.steps import Step, candidates_of
from foldwise.inference.intervals.evidence import Evidence, LinearModel
from foldwise.inference.intervals.inflation import inflation_of
from foldwise.inference.intervals.rules import Setting
from foldwise.inference.tested import NoInterval, Tested
from foldwise.metrics import Metric

MOST_ROWS_SOLVED_ONE_BY_ONE = 200
LEAST_INFLATION_OF_MANY_COLUMNS = 1.3  # least squares has about 1.8 at a column for five rows


class Evidences:
    """Gives the evidence for each metric of one model. Further runs serve all the metrics."""

    def __init__(self, study: Study, scores: Scores) -> None:
        self.study, self.scores = study, scores
        self.further: list[Plan] = []  # of the runs that rules asked for
        self._run = cache(self._run_once)
        self._linear_model = cache(partial(_linear_model, study))

    def evidence(self, metric: Metric) -> Evidence:
        """Gather what the interval rules need."""
        study, scores, scheme = self.study, self.scores, self.study.scheme
        is_tuned = any(family_of(each.__class__).tunes for each in searches_in(study.estimator))
        evidence = Evidence(
            metric,
            scores.held_out,
            in_order=scheme.runs_forward,
            scheme=scheme,
            sums=scores.sums(metric)[0],
            train_value=float(scores.train_value(metric)),
            is_tuned=is_tuned,
            linear_model=lambda: self._linear_model(inflation >= LEAST_INFLATION_OF_MANY_COLUMNS),
            under=partial(self._under, metric),
        )
        inflation = inflation_of(evidence)
        return replace(evidence, inflation=inflation)

    def _under(self, metric: Metric, design: Design) -> tuple[Scheme, Tested]:
        scores = self._run(design)
        return scores.scheme, Tested(metric, scores.held_out)

    def _run_once(self, design: Design) -> Scores:
        scheme = design.apply(self.study.data, self.study.options.random_state)
        losses = [each for each in self.study.metrics if each.adds_rows]
        paths = self.study.paths([{}])
        study = replace(self.study, scheme=scheme, metrics=losses)
        try:
            scores = study.score(paths, study.scoring(keep=True))
        except ValueError as error:
            raise NoInterval("the model can't be fitted to the rule's own splits") from error
        self.further.append(Plan.of(paths, scheme, False, scores.observed.fits))
        return scores


def settings_of(study: Study) -> list[Setting]:
    """Describe each metric's case to the rules, before any fitting."""
    is_timed = study.data.time is not None or study.scheme.runs_forward
    return [Setting(metric, study.data, is_timed, study.scheme) for metric in study.metrics]


def _linear_model(study: Study, overfits: bool) -> LinearModel | None:
    """Describe the final step. Leading steps are fitted to count columns only if it `overfits`."""
    if study.estimator is None:
        return None
    *leading, last = candidates_of(study.estimator, [{}])[0].steps
    if not last.family.uses_every_column:
        return None
    columns = None
    if all(step.family.keeps_columns for step in leading):
        columns = study.data.X.shape[1]
    elif overfits:
        train = Blocks(study.data).everything().select(next(study.scheme.index_pairs())[0])
        columns = _count_columns(leading, train)
    if columns is None:
        return None
    quick = replace(study, options=replace(study.options, shortcuts=True)).paths([{}])
    has_closed_form = all(path.solves_left_out and not path.fits(1) for path in quick)
    if leading and columns + 2 >= study.data.n > MOST_ROWS_SOLVED_ONE_BY_ONE:
        has_closed_form = False  # a wide table behind a scaler takes a solve for each row
    return LinearModel(columns, last.family.is_penalised, has_closed_form)


def _count_columns(leading: Sequence[Step], train: Sample) -> int | None:
    is_first = all(step.family.keeps_columns for step in leading[1:])
    if is_first and (encoded := encoded_by(leading[0], train)) is not None:
        return int(encoded.shape[1])
    with notes.collecting():  # the study's own fits have given any warning already
        return next(Preprocessed(leading, [_CountsColumns()]).fit(train)).detail


class _CountsColumns(Path):
    candidates = np.zeros(1, int)

    def fit(self, train: Sample) -> list[Fit]:
        fit = Fit()
        fit.candidates, fit.detail = self.candidates, train.data.X.shape[1]
        return [fit]
