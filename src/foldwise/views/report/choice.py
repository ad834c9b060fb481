"""Which model was chosen, by what rule, and what the others would gain or lose."""

from collections.abc import Iterator

from foldwise.metrics import BUILT_IN
from foldwise.studies.compare.result import Comparison, Difference
from foldwise.studies.report.choosing import MATERIAL_GAIN, MOST_FORGONE
from foldwise.studies.report.contents import Contents
from foldwise.views.report.decimals import decimals_for, with_interval
from foldwise.views.report.words import metric_name, model_name


def deciding(contents: Contents) -> Comparison | None:
    """Return the comparison that chose the model, if there was a choice."""
    if contents.comparison is None or len(contents.procedure.models) < 2:
        return None
    return contents.comparison[contents.procedure.choosing_metric]


def in_brief(contents: Contents) -> str:
    """Name the model and the rule, and give its distance from its rivals."""
    procedure, name = contents.procedure, contents.choice["model"]
    opening, count = f"The model is {model_name(contents, name)}", len(procedure.models)
    if procedure.inner_design is None:
        return f"{opening}, tested on rows that it wasn't fitted to."
    afresh = "The figures allow for {}, made afresh in each split."
    if (comparison := deciding(contents)) is None:
        return f"{opening}. {afresh.format('the choice of its setting')}"
    rule = f"the best of {count} kinds by {metric_name(comparison.metric)}"
    if procedure.are_defaults:
        rule = f"the simplest of {count} kinds that does about as well as the best"
    rivals = _rivals(contents, comparison) if procedure.are_defaults else ()
    return " ".join([f"{opening}: {rule}.", *rivals, afresh.format("this choice")])


def _rivals(contents: Contents, comparison: Comparison) -> Iterator[str]:
    chosen, order = contents.choice["model"], [*contents.procedure.models]
    place = order.index(chosen)
    for kind, names in {"simpler": order[:place], "more flexible": order[place + 1 :]}.items():
        if not names:
            continue
        rival = min(names, key=comparison.ranking.index)
        is_ahead = comparison.ranking.index(rival) < comparison.ranking.index(chosen)
        gap = comparison.between(rival, chosen)
        size = gap.reversed() if gap.difference < 0 else gap
        who = f"Of the {kind} kinds, the better one" if len(names) > 1 else f"The {kind} kind"
        yield (
            f"{who}, {model_name(contents, rival)}, would {'improve' if is_ahead else 'worsen'} "
            f"the {metric_name(comparison.metric)} by {gap_words(comparison, size, titled=True)}."
        )


def gap_words(comparison: Comparison, gap: Difference, titled: bool = False) -> str:
    """Word a difference to the decimals that all of the comparison's share."""
    if not gap.difference or abs(gap.difference) < 1e-10 * abs(comparison.assessments[gap.a].score):
        return "0"  # what is left is the arithmetic's rounding
    return with_interval(gap.difference, gap.interval, gap_scale(comparison), titled)


def gap_scale(comparison: Comparison) -> float:
    """Find the scale that sets the decimals of a comparison's scores and differences."""
    gaps = [comparison.between(name, comparison.best) for name in comparison.ranking[1:]]
    best = abs(comparison.assessments[comparison.best].score)
    narrowest = decimals_for((each.difference, each.interval) for each in gaps)
    return max(min(narrowest or best, best / 10), best / 1000)


def rule(contents: Contents) -> str:
    """State the rule of choice in full."""
    name = contents.procedure.choosing_metric
    if not contents.procedure.are_defaults:
        return f"The best model was chosen by {metric_name(name)}."
    ideal = BUILT_IN[name].perfect if name in BUILT_IN else None
    loss = metric_name(name) + (f"'s distance from {ideal:g}" if ideal else "")
    return (
        f"The simplest model was chosen whose {loss} was at most {MOST_FORGONE:.0%} above the "
        f"best one's, and was not shown by the paired interval to be over {MATERIAL_GAIN:.1%} "
        "above it."
    )
