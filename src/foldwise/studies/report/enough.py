"""Riley's minimum sample size, at the R² that the held-out rows showed."""

from dataclasses import dataclass
from math import expm1, log1p, pi

from foldwise.common.errors import FoldwiseError
from foldwise.studies.assess.result import Assessment
from foldwise.studies.report.effects import as_modelled
from foldwise.tables.checks.sample_size import minimum_for
from foldwise.tables.problem.problem import Problem


@dataclass(frozen=True)
class SampleSize:
    """The least `rows` for a regression with so many `terms` and Cox and Snell's `r2`."""

    rows: int
    terms: int
    r2: float
    source: str | None  # the held-out metric behind `r2`; None where that was assumed
    is_for_precision: bool  # overfitting alone would ask for fewer rows


def sample_size_of(problem: Problem, chosen: str, headline: Assessment, verdict: str) -> SampleSize:
    """Take R² from the headline if the model beat the baseline, and else assume one."""
    if len(problem.outcome.classes) > 2:
        raise FoldwiseError("Riley's criteria are applied here to two classes only.")
    if problem.roles.exposure is not None:
        raise FoldwiseError("Riley's criteria are not for counts over a time at risk.")
    problem, share = as_modelled(problem, chosen), problem.rarest / len(problem.y)
    source, convert = problem.outcome.pick(
        "A sample size",
        numbers=("r2", lambda found: found.score),
        classes=("log_loss", lambda found: -expm1(2 * (found.score - found.baseline))),
        survival=("concordance", lambda found: r2_of_concordance(found.score, share)),
    )
    scored = {each.metric: each for each in headline.each_metric()}
    r2 = convert(scored[source]) if verdict == "better" and source in scored else 0.0
    least = minimum_for(problem, r2 if r2 > 0 else None)
    is_for_precision = least.for_precision > least.against_overfitting
    return SampleSize(
        least.rows, problem.terms, least.r2, source if r2 > 0 else None, is_for_precision
    )


def r2_of_concordance(concordance: float, share: float) -> float:
    """Go by Royston's D to the likelihood ratio, where a `share` of the rows have the event."""
    lead = max(concordance - 0.5, 0)
    separation = 5.50 * lead + 10.26 * lead**3  # Jinks, Royston and Parmar's fit
    return -expm1(-share * log1p(pi / 8 * separation**2))
