"""Runs a report's studies. The headline must succeed; any other part may fail alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from foldwise.calls.options import Options
from foldwise.calls.study import Study, data_for
from foldwise.common import notes
from foldwise.common.display import short_name
from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import keyword
from foldwise.designs import Design
from foldwise.designs.folds import FirstFolds
from foldwise.engine.planner import models_of
from foldwise.families.recipe import Recipe
from foldwise.metrics import BUILT_IN, resolve_metrics
from foldwise.models.cox import Cox
from foldwise.studies.assess.evidence import settings_of
from foldwise.studies.audit import Audit, audit_of_table
from foldwise.studies.coefficients import Coefficients
from foldwise.studies.importance import Importance, importance_of
from foldwise.studies.report import privacy
from foldwise.studies.report.contenders import Contenders
from foldwise.studies.report.contents import Contents, Procedure
from foldwise.studies.report.contest import ModelContest
from foldwise.studies.report.description import description_of
from foldwise.studies.report.effects import Effects, effects_of
from foldwise.studies.report.enough import sample_size_of
from foldwise.studies.report.equation import shown_equation
from foldwise.studies.report.followup import followup_of, risk_groups, risk_over_time
from foldwise.studies.report.headline import Headline, with_customary_metrics
from foldwise.studies.report.probabilities import curves_of
from foldwise.studies.report.residuals import residuals_of
from foldwise.studies.report.splitting import Splitting
from foldwise.studies.report.subgroups import subgroup_columns, subgroups_of
from foldwise.studies.size.study import SizeCurve, size_curve
from foldwise.tables.findings import Finding, quoted
from foldwise.tables.problem.problem import Problem
from foldwise.tuning.curve import Curve

Part = TypeVar("Part")

QUICK_CELLS = 300_000  # splits × rows × terms; up to here, workers cost more than they save
_LINEAR = {"linear", "ridge", "logistic", "lda", "cox", "poisson", "gamma", "unpenalised"}
_LINEAR |= {"additive"}
_UNWEIGHTED_FITS = (
    "A model can't be fitted with weights, so in this run they count in the scores only; "
    "to weight the fits too, use only models such as ridge."
)


def contents_of(
    problem: Problem,
    models: Mapping[str, Any],
    keywords: Mapping[str, Any],
    subgroups: Sequence[str] | None = None,
) -> Contents:
    """Study a table with `models`, which are names or estimators, or the default ones.

    `keywords` are those of `assess`, with `metric` as a list or None.
    """
    columns = subgroup_columns(problem, subgroups)
    if problem.target.rule is not None:  # beside a target of 0 to 4, a "class 1" would mislead
        target = replace(problem.target, classes=("no", "yes"), event="yes")
        problem = replace(problem, target=target, y=np.where(problem.y == 1, "yes", "no"))
        keywords = {**keywords, "event": "yes"}
    elif len(problem.outcome.classes) == 2 and problem.outcome.event is None:
        problem = _with_rarer_event(problem)
        keywords = {**keywords, "event": problem.event}
    work = _Work(problem, models, keywords)
    headline, attempt = work.headline, work.attempt
    coefficients, effects = attempt("coefficients", work.effects) or (None, None)
    curve_model, predictions = work.model_with_knob(), headline.assessment.predictions
    curves: Callable[..., Any] = partial(curves_of, target=problem.target)
    name, draw, of = problem.outcome.pick(
        "A report",
        numbers=("residuals", residuals_of, predictions),
        classes=("classifier_curves", curves, headline),
        survival=("classifier_curves", curves, headline),
    )
    errors: dict[str, Any] = {"residuals": None, "classifier_curves": None}
    errors[name] = attempt(name, draw, of)
    over_time = by_group = None
    if followup := followup_of(problem, headline.study.data):
        over_time = attempt("risk_over_time", risk_over_time, followup, headline)
        by_group = attempt("risk_groups", risk_groups, followup, headline, privacy.People(problem))
    return Contents(
        data=description_of(problem),
        procedure=work.procedure(),
        headline=privacy.bare_assessment(headline.assessment),
        choice=headline.choice,
        against_baseline=headline.against_baseline,
        verdict=headline.verdict,
        subgroups=attempt("subgroups", subgroups_of, problem, headline, columns),
        comparison=work.comparison and privacy.bare_comparison(work.comparison),
        curve_model=curve_model,
        curve=attempt("curve", work.curve, curve_model),
        size_curve=attempt("size_curve", work.size_curve),
        **errors,
        followup=followup,
        risk_over_time=over_time,
        risk_groups=by_group,
        coefficients=coefficients,
        equation=attempt("equation", shown_equation, work.chosen, headline.study, problem),
        effects=effects,
        sample_size=attempt(
            "sample_size", sample_size_of, problem, work.name, headline.assessment, headline.verdict
        ),
        importance=None if coefficients else attempt("importance", work.importance),
        audit=attempt("audit", work.audit),
        omitted=work.omitted,
    )


def _with_rarer_event(problem: Problem) -> Problem:
    """Settle the event, so that calibration, effects and the equation all speak of one class."""
    classes = problem.outcome.classes.tolist()
    event = classes[int(np.bincount(problem.outcome.encode(problem.y))[::-1].argmin() == 0)]
    sentence = (
        f"The event is {quoted(event)}, the rarer class of {quoted(problem.roles.target)}; "
        f"name the other with {keyword('event')}."
    )
    target = replace(problem.target, event=event)
    return problem.with_findings([Finding("event", sentence)], target=target)


class _Work:
    """Compares the models and assesses the choice among them; then answers side questions."""

    def __init__(
        self, problem: Problem, models: Mapping[str, Any], keywords: Mapping[str, Any]
    ) -> None:
        self.problem, self.models, self.omitted = problem, models, dict[str, str]()
        self.wanted_metric, self.seed = keywords.get("metric"), Options.of(keywords).random_state
        plain = problem.outcome.pick(
            "A report", numbers=DummyRegressor(), classes=DummyClassifier(), survival=Cox()
        )
        data = data_for([plain], problem.X, problem.y, keywords)
        self.splitting = Splitting.of(keywords.get("cv"), data, problem.terms, self.seed)
        self.contenders = Contenders.of(problem, models, self.splitting)
        scheme, inner = self.splitting.scheme, self.splitting.inner
        tuning = {"cv": inner, "random_state": self.seed}
        chooser = self.contenders.chooser()
        named = resolve_metrics(self.wanted_metric, data, models_of(chooser))
        study = with_customary_metrics(Study(chooser, data, scheme, named, Options()))
        metrics = study.metrics
        self.keywords: dict[str, Any] = dict(keywords) | {
            "cv": scheme.design,
            "metric": metrics[0],
            "random_state": self.seed,
            "weight_fit": self.contenders.take_weights,
        }
        is_quick = (
            "boosting" not in self.contenders.recipes
            and not models
            and scheme.n_splits * data.n * problem.terms <= QUICK_CELLS
        )
        if is_quick and keywords.get("n_jobs") is None:
            self.keywords["n_jobs"] = 1
        chooser = self.contenders.chooser(**tuning, metric=self._risk_metric())
        study = Study.of(chooser, self.contenders.X, problem.y, self.keywords | {"metric": metrics})
        if problem.roles.weight and not self.keywords["weight_fit"]:
            study = replace(study, notes=(_UNWEIGHTED_FITS, *study.notes))
        traced = self.keywords | {"cv": inner, "metric": self._risk_metric() or metrics[0]}
        contest = ModelContest.of(study, self.contenders, problem.y, traced)
        self.headline = Headline.of(study, contest)
        self.comparison, self.curves = contest.comparison, contest.curves
        if self.comparison is None:
            self.omitted["comparison"] = "Only one model was tried."
        else:
            self.contenders = self.contenders.only(list(self.comparison.assessments))
        self.name = self.headline.choice["model"]
        self.chosen = self.contenders.as_chosen(self.headline.choice)

    def _risk_metric(self) -> str | None:
        """Name the metric that named models of risk are tuned by, if every model can be."""
        recipes, may_give = self.contenders.recipes.values(), self.problem.outcome.may_give
        name = next((each.metric for each in recipes if each.metric), None)
        is_served = name and all(may_give(each.estimator, BUILT_IN[name].needs) for each in recipes)
        return name if is_served else None

    def attempt(self, name: str, compute: Callable[..., Part], *arguments: Any) -> Part | None:
        """Return a part, or record why there is none."""
        try:
            with notes.collecting():
                return compute(*arguments)
        except FoldwiseError as refusal:
            self.omitted[name] = str(refusal)
        except Exception as error:
            self.omitted[name] = (
                f"It failed ({type(error).__name__}: {notes.first_sentence(error)})."
            )
        return None

    def model_with_knob(self) -> str | None:
        """Name the chosen model if it has a knob, and else the best that has one."""
        ranking = [self.name, *(self.comparison.ranking if self.comparison else ())]
        return next((name for name in ranking if name in self.curves), None)

    def curve(self, name: str | None) -> Curve:
        """Trace a knob on the splits that chose its value."""
        if name is None:
            raise FoldwiseError("No model that was tried has a setting for its flexibility.")
        return self.curves[name]

    def _side(self) -> Design | None:
        """Choose the splits for side questions, which a slow model answers on fewer."""
        is_slow = self.name in ("boosting", "forest") or self.splitting.is_large
        is_plain = self.splitting.side is None and self.problem.roles.time is None
        return FirstFolds() if is_slow and is_plain else self.splitting.side

    def size_curve(self) -> SizeCurve:
        """Fit the chosen model to fewer rows."""
        keywords: Any = self.keywords | {"cv": self._side()}
        return size_curve(self.chosen, self.contenders.X, self.problem.y, **keywords)

    def effects(self) -> tuple[Coefficients, Effects]:
        """Give coefficients where they describe the kind of model that was chosen."""
        model = self.models.get(self.name, self.name)
        is_straight = self.headline.choice == {"model": "polynomial", "degree": 1}
        if not (isinstance(model, str) and (model in _LINEAR or is_straight)):
            raise FoldwiseError("The chosen model is not a plain weighted sum of all predictors.")
        return effects_of(self.problem, self.headline.study.options.level, model, self.seed)

    def importance(self) -> Importance:
        """Shuffle each predictor of the chosen model."""
        keywords = self.keywords | {"cv": self._side()}
        study = Study.of(self.chosen, self.contenders.X, self.problem.y, keywords)
        exposure = self.problem.roles.exposure
        found = importance_of(study, [*filter(None, [exposure]), *self.problem.frame])
        kept = [place for place, name in enumerate(found.columns) if name != exposure]
        return replace(
            found,
            columns=[found.columns[place] for place in kept],
            worsens=found.worsens[kept],
            standard_errors=found.standard_errors[kept],
        )

    def audit(self) -> Audit:
        """Try the chosen kind of model at sites that it wasn't trained on."""
        if self.problem.roles.site is None:
            raise FoldwiseError("No site column was named; if there is one, add --site.")
        if self.problem.roles.time is not None:
            raise FoldwiseError(
                "An audit trains on whole sites, so it can't keep training before testing; "
                "for one, run the report again without --time."
            )
        recipe = (
            Recipe(self.chosen) if self.splitting.is_large else self.contenders.recipes[self.name]
        )
        named = self.wanted_metric[0] if self.wanted_metric else None
        metric = named if isinstance(named, str) else None
        keywords: Any = self.keywords | {"cv": self.splitting.sites, "metric": metric}
        found = audit_of_table(self.problem, recipe, self.contenders.X, **keywords)
        return privacy.without_small_sites(found, self.problem)

    def procedure(self) -> Procedure:
        """Record what ran."""
        study, inner = self.headline.study, self.splitting.inner
        names, trained = [each.name for each in study.metrics], study.scheme.split_sizes[0]
        familiar = [name for name in ("auc", "rmse") if name in names and not self.wanted_metric]
        recipes, has_chosen = self.contenders.recipes, bool(self.headline.assessment.chosen)
        return Procedure(
            models={
                name: {short_name(knob): list(values) for knob, values in recipe.grid.items()}
                for name, recipe in recipes.items()
            },
            skipped=self.contenders.skipped,
            own_models=[name for name, each in self.models.items() if not isinstance(each, str)],
            classifiers=[
                name
                for name, recipe in recipes.items()
                if study.data.outcome.fits_scored(recipe.estimator)
            ],
            are_defaults=not self.models,
            inner_design=inner.describe(inner.apply(study.data, self.seed)) if has_chosen else None,
            choosing_metric=self._risk_metric() or names[0],
            leading_metric=[*familiar, *names][0],
            threshold=study.data.outcome.threshold,
            level=study.options.level,
            seed=self.seed,
            weight_fit=study.data.weight_fit,
            tested_rows=len(np.unique(self.headline.scores.held_out.rows)),
            training_rows=(int(trained.min()), int(trained.max())),
            runs_forward=settings_of(study)[0].is_timed,
            audit_is_tuned=bool(recipes[self.name].knob) and not self.splitting.is_large,
        )
