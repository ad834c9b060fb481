"""Looks for what would make a study's result wrong. Each finding names its column and remedy."""

from foldwise.tables.checks import (
    follow_up,
    giveaway,
    restated,
    rows,
    second_outcome,
    separation,
    target,
    values,
)
from foldwise.tables.findings import Finding
from foldwise.tables.problem.problem import Problem


def check(problem: Problem, is_kind_given: bool = False) -> list[Finding]:
    """Run every check. A predictor that gives the target away raises an error."""
    amounts = [restated.restatements, restated.restated_rates]
    amounts += [] if is_kind_given else [target.few_values]
    of_times = [follow_up.follow_up_times, follow_up.time_as_a_follow_up]
    of_outcomes = [second_outcome.second_outcomes, second_outcome.restated_outcome]
    first, last = problem.outcome.pick(
        "Checking a table",
        numbers=([*of_times, follow_up.target_as_a_follow_up, *amounts], []),
        classes=([*of_times, giveaway.giveaways], [target.few_events]),
        survival=(
            [*of_outcomes, second_outcome.time_as_a_follow_up],
            [target.doubtful_event, target.few_followed_events, separation.endless_coefficients],
        ),
    )
    of_columns = [values.missing_codes, values.integer_codes, values.misspelt_labels]
    checks = [*first, *of_columns, rows.time_order, values.missing_at_sites, *last]
    return [finding for each in checks for finding in each(problem)]
