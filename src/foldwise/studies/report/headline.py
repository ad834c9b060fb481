"""The performance of the whole procedure, its choice of model included."""

from dataclasses import dataclass
from typing import Any

from foldwise.calls.study import Study
from foldwise.common import notes
from foldwise.engine.scores import Scores
from foldwise.studies.assess.baseline import baselines_of
from foldwise.studies.assess.result import Assessment
from foldwise.studies.assess.study import assessed
from foldwise.studies.compare.differences import Rival, differences_of
from foldwise.studies.compare.result import Difference
from foldwise.studies.report.contest import ModelContest

_OF_NUMBERS = ("rmse", "mae", "r2")
_OF_CLASSES = ("auc", "log_loss", "brier", "accuracy")
_OF_CALIBRATION = ("ici", "observed_expected", "calibration_intercept", "calibration_slope")
_OF_FLAGS = ("sensitivity", "specificity", "ppv", "npv")
_OF_FOLLOWUP = ("auc", "brier", "concordance", *_OF_CALIBRATION)


def with_customary_metrics(study: Study) -> Study:
    """Add to the user's metrics the customary ones that can be had."""
    outcome, are_two = study.data.outcome, study.data.n_classes == 2
    names = outcome.pick(
        "A report",
        numbers=_OF_NUMBERS,
        classes=_OF_CLASSES + (_OF_CALIBRATION + _OF_FLAGS if are_two else ("balanced_accuracy",)),
        survival=_OF_FOLLOWUP + (() if outcome.threshold is None else _OF_FLAGS),
    )
    return study.scored_also_by(names)


@dataclass(frozen=True, eq=False)
class Headline:
    """The chooser's assessment, with the held-out predictions that later sections read."""

    study: Study
    scores: Scores
    assessment: Assessment
    choice: dict[str, Any]  # on all rows: the model's name, and its knob's value
    against_baseline: Difference
    verdict: str  # "better" or "worse" than the baseline, "unclear", or "untested"

    @classmethod
    def of(cls, study: Study, contest: ModelContest) -> "Headline":
        """Read the scores of the whole procedure."""
        scores, choice, baselines = contest.scores, contest.choice, baselines_of(study, keep=True)
        baseline = baselines[study.metrics[0].name]
        assessment = assessed(study, scores, baselines, contest.paths)
        difference = _against_baseline(study, scores, baseline)
        verdict = "untested" if difference.interval is None else "unclear"
        if difference.p_value < 1 - study.options.level:
            model, plain = (
                study.metrics[0].badness(s.pooled(study.metrics[0])) for s in (scores, baseline)
            )
            verdict = "better" if model[0] < plain[0] else "worse"
        return cls(study, scores, assessment, choice, difference, verdict)


def _against_baseline(study: Study, scores: Scores, baseline: Scores) -> Difference:
    plain = Rival.of(study, baseline, study.metrics[0], learns=False)
    rivals = {"model": Rival.of(study, scores, study.metrics[0]), "baseline": plain}
    with notes.collecting():  # the verdict says so if there is no test
        return differences_of([("model", "baseline")], rivals, plain, study)[0]
