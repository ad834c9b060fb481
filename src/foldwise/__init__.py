"""How well will a model do on new data, how flexible should it be, and how sure is that?

Names are imported on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "assess": "studies.assess.study:assess",
    "curve": "tuning.curve:curve",
    "explain": "studies.explain:explain",
    "size_curve": "studies.size.study:size_curve",
    "compare": "studies.compare.study:compare",
    "chance_test": "studies.chance.study:chance_test",
    "importance": "studies.importance:importance",
    "Importance": "studies.importance:Importance",
    "audit": "studies.audit:audit",
    "validate": "studies.assess.validate:validate",
    "coefficients": "studies.coefficients:coefficients",
    "classifier_curves": "studies.thresholds.study:classifier_curves",
    "bias_variance": "studies.simulation.bias_variance:bias_variance",
    "compare_designs": "studies.simulation.compare_designs:compare_designs",
    "report": "studies.report.call:report",
    "Report": "studies.report.result:Report",
    "simulate": "simulate",
    "SizeCurve": "studies.size.study:SizeCurve",
    "Comparison": "studies.compare.result:Comparison",
    "ChanceTest": "studies.chance.study:ChanceTest",
    "Audit": "studies.audit:Audit",
    "Coefficients": "studies.coefficients:Coefficients",
    "ClassifierCurves": "studies.thresholds.study:ClassifierCurves",
    "BiasVariance": "studies.simulation.bias_variance:BiasVariance",
    "DesignComparison": "studies.simulation.compare_designs:DesignComparison",
    "SmoothingSpline": "models.spline:SmoothingSpline",
    "BestSubset": "models.subsets:BestSubset",
    "Stepwise": "models.subsets:Stepwise",
    "BayesianLinear": "models.bayesian:BayesianLinear",
    "bootstrap": "designs.bootstrap:Bootstrap",
    "Assessment": "studies.assess.result:Assessment",
    "Curve": "tuning.curve:Curve",
    "Plan": "calls.plan:Plan",
    "Interval": "inference.interval:Interval",
    "Cox": "models.cox:Cox",
    "survival": "outcomes.survival.target:survival",
    "Tuned": "tuning.tuned:Tuned",
    "Conformal": "tuning.conformal:Conformal",
    "OrthogonalPolynomial": "models.polynomial:OrthogonalPolynomial",
    "NaturalSplines": "models.natural_splines:NaturalSplines",
    "folds": "designs.folds:Folds",
    "holdout": "designs.holdout:Holdout",
    "leave_one_out": "designs.leave_out:LeaveOneOut",
    "leave_group_out": "designs.leave_out:LeaveGroupOut",
    "rolling": "designs.rolling:Rolling",
    "given": "designs.given:Given",
    "Metric": "metrics.metric:Metric",
    "load_model": "saved.model:load_model",
    "read_table": "tables.read.load:read_table",
    "FoldwiseError": "common.errors:FoldwiseError",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'foldwise' has no attribute {name!r}")
    module, _, attribute = _HOMES[name].partition(":")
    home = import_module(f"foldwise.{module}")
    value = globals()[name] = getattr(home, attribute) if attribute else home
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
