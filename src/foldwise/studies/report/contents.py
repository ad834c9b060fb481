"""Everything that a report says, as figures."""

from dataclasses import dataclass
from typing import Any

from foldwise.studies.assess.result import Assessment
from foldwise.studies.audit import Audit
from foldwise.studies.coefficients import Coefficients
from foldwise.studies.compare.result import Comparison, Difference
from foldwise.studies.importance import Importance
from foldwise.studies.report.description import Description
from foldwise.studies.report.effects import Effects
from foldwise.studies.report.enough import SampleSize
from foldwise.studies.report.equation import ShownEquation
from foldwise.studies.report.followup import Followup, RiskOverTime
from foldwise.studies.report.residuals import Residuals
from foldwise.studies.report.subgroups import Subgroup
from foldwise.studies.size.study import SizeCurve
from foldwise.studies.thresholds.study import ClassifierCurves
from foldwise.tuning.curve import Curve


@dataclass(frozen=True)
class Procedure:
    """What really ran, for the methods paragraph."""

    models: dict[str, dict[str, list[Any]]]  # for each model tried, its knob's values
    skipped: dict[str, str]  # for each model that wasn't, why
    own_models: list[str]  # those that the user supplied
    classifiers: list[str]  # those that were fitted to a follow-up's outcome at the horizon
    are_defaults: bool
    inner_design: str | None  # None where there was nothing to choose
    choosing_metric: str  # by which the model and its setting were chosen
    leading_metric: str  # the one that the answer opens with
    threshold: float | None
    level: float
    seed: int
    weight_fit: bool
    tested_rows: int
    training_rows: tuple[int, int]  # the fewest and most in a split
    runs_forward: bool
    audit_is_tuned: bool


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    """`headline` assesses the whole procedure, which on all rows picks `choice`.

    A part that couldn't be computed is None, and `omitted` has the reason under its name.
    """

    data: Description
    procedure: Procedure
    headline: Assessment
    choice: dict[str, Any]
    against_baseline: Difference
    verdict: str  # "better" or "worse" than the baseline, "unclear", or "untested"
    subgroups: list[Subgroup] | None
    comparison: Comparison | None
    curve_model: str | None
    curve: Curve | None
    size_curve: SizeCurve | None
    classifier_curves: list[ClassifierCurves] | None
    residuals: Residuals | None
    followup: Followup | None  # this and the next two are for a time to an event
    risk_over_time: RiskOverTime | None
    risk_groups: RiskOverTime | None
    coefficients: Coefficients | None
    equation: ShownEquation | None
    effects: Effects | None  # of the same fit as the coefficients
    sample_size: SampleSize | None
    importance: Importance | None
    audit: Audit | None
    omitted: dict[str, str]
