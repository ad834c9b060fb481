"""Looks for what would make a study's result wrong. Each finding names its column and remedy."""

from foldwise.tables.checks import follow_up, giveaway, restated, rows, target, values
from foldwise.tables.findings import Finding
from foldwise.tables.problem import Problem


def check(problem: Problem, is_task_given: bool = False) -> list[Finding]:
    """Run every check. A predictor that gives the target away raises an error."""
    return [
        *giveaway.giveaways(problem),
        *follow_up.follow_up_times(problem),
        *restated.restatements(problem),
        *(() if is_task_given else target.few_values(problem)),
        *values.missing_codes(problem),
        *values.integer_codes(problem),
        *values.misspelt_labels(problem),
        *rows.time_order(problem),
        *values.missing_at_sites(problem),
        *target.few_events(problem),
    ]
