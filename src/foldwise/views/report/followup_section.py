"""What a page says only of a time to an event."""

from collections.abc import Iterator
from math import isnan

from foldwise.common.display import TextTable
from foldwise.common.errors import listing
from foldwise.studies.report.contents import Contents
from foldwise.studies.report.followup import Ending, Followup, percent
from foldwise.tables.findings import counted, quoted
from foldwise.tables.problem.status import time_words
from foldwise.views.report.blocks import Block, Folded, Omitted, Plot


def in_brief(contents: Contents, followup: Followup) -> str:
    """Say, beside the answer, what time the scores are for and what they assume."""
    assumed = "that censoring doesn't depend on the predictors or the outcome"
    if followup.horizon is None:
        return (
            f"Concordance says only how well rows are ranked, and assumes {assumed}. To predict "
            "and test the risk by some time, add --horizon."
        )
    when = time_words(followup.column, followup.horizon)
    words = f"The model predicts the risk by {when}."
    if found := contents.risk_over_time:
        risk = found.words(found.curves[0], followup.horizon, f"{found.level * 100:g}% interval ")
        words = f"The observed risk by {when} is {risk}."
    if lost := followup.censored.by_horizon:
        words += f" The figures allow for {counted(lost, 'row')} censored earlier, and assume "
        return f"{words}{assumed}."
    return words


def length(followup: Followup) -> str:
    """Give the median follow-up."""
    low, median, high = (float(f"{each:.4g}") for each in followup.quartiles)
    if isnan(median):
        return "Too few rows were censored to estimate the median follow-up (reverse Kaplan-Meier)."
    spread = "" if isnan(high) else f"; quartiles {low:,.10g} to {high:,.10g}"
    amount = time_words(followup.column, median).removeprefix("time ")
    return f"Median follow-up was {amount} (reverse Kaplan-Meier{spread})."


def endings(followup: Followup) -> str:
    """Count the events of each kind."""
    counts = [
        counted(each.rows, name)
        + ("" if each.by_horizon is None else f", {each.by_horizon:,} of them by then")
        for name, each in (("event", followup.event), ("competing event", followup.competing))
        if each.rows
    ]
    return "; ".join([*counts, f"{followup.censored.rows:,} censored"])


def over_time(contents: Contents, followup: Followup) -> Iterator[Block]:
    """Describe the follow-up, draw the risk, and say what is assumed of censoring."""
    meaning = " That is how long rows would have been followed without an event."
    yield length(followup) + ("" if isnan(followup.quartiles[1]) else meaning)
    header = ["how it ended", quoted(contents.data.roles["target"]), "rows"]
    if followup.horizon is not None:
        header.append(f"by {time_words(followup.column, followup.horizon)}")
    ways = {"Event": followup.event, "Competing event": followup.competing}
    ways["Censored"] = followup.censored
    yield TextTable(header, [_row(name, each) for name, each in ways.items() if each.rows])
    if (found := contents.risk_over_time) is None:
        yield Omitted("The risk over time", contents.omitted["risk_over_time"])
    else:
        caption = "The share of rows that have had the event by each time, allowing for censoring."
        if followup.competing.rows:
            caption += " A competing event rules the event out, so it doesn't count as censored."
        yield Plot(found, caption)
        yield Folded("The risk by each time", found.summary())
    yield Folded("What is assumed about censoring", list(_assumed(followup)))


def _assumed(followup: Followup) -> Iterator[str]:
    yield (
        "A row is censored if its follow-up ended before any event. It is kept, and rows that were "
        "followed longer stand in for it. This assumes that censoring doesn't depend on the "
        "predictors or on the outcome to come. That holds where follow-up ends because the study "
        "does, and early and late entrants are alike. It fails if, say, the sickest drop out, "
        "and the data alone can't rule that out."
    )
    if not followup.competing.rows:
        yield (
            "If some of the censored rows could no longer have had the event, as after death from "
            "another cause, the risks are too high; give those rows a status of their own, and "
            "name it with --competing."
        )


def _row(name: str, ending: Ending) -> list[str]:
    counts = (each for each in (ending.rows, ending.by_horizon) if each is not None)
    return [name, listing(map(quoted, ending.statuses), last="or"), *(f"{n:,}" for n in counts)]


def by_group(contents: Contents) -> Iterator[Block]:
    """Set the observed risk beside the predicted, in groups."""
    if (found := contents.risk_groups) is None:
        yield Omitted("Observed risk by predicted group", contents.omitted["risk_groups"])
        return
    yield (
        f"Rows are sorted by their held-out prediction, and cut into {len(found.curves)} groups of "
        "about equal size. Each group's observed risk comes from its own follow-up."
    )
    yield Plot(found, "The further apart the curves, the better the model separates the rows.")
    if found.horizon is None or contents.followup is None:
        yield from found.summary()
        return
    yield f"By {time_words(contents.followup.column, found.horizon)}:"
    interval = f"{found.level * 100:g}% interval"
    rows = [
        [
            each.name,
            f"{each.rows:,}",
            f"{each.events:,}",
            percent(each.predicted),
            found.words(each, found.horizon),
            percent(each.cut_short),
        ]
        for each in found.curves
    ]
    header = ["group", "rows", "events", "predicted risk", f"observed risk ({interval})"]
    yield TextTable([*header, "chance of censoring"], rows)
    yield (
        "If the chance of censoring (reverse Kaplan-Meier) differs much between the groups, it "
        "depends on the predictors. Then trust this table over the scores and the calibration "
        "curve, which take it to be the same."
    )


def in_methods(contents: Contents, followup: Followup) -> Iterator[str]:
    """Say how follow-up entered the models and the scores."""
    has_rivals = bool(followup.competing.rows)
    yield (
        "Harrell's concordance took all the follow-up, in pairs of rows from the same split"
        f"{', and counted competing events as censored' * has_rivals}."
    )
    if followup.horizon is not None:
        when = time_words(followup.column, followup.horizon)
        yield (
            f"All other measures were of the event by {when}"
            f"{', with competing events as non-events' * has_rivals}. Rows were weighted by the "
            "inverse of their probability of remaining uncensored, from the Kaplan-Meier curve of "
            "censoring in all rows, or for a subgroup or site in its own."
        )
    yield "Censoring was assumed to be independent of the predictors and the outcome."
    if found := contents.risk_over_time:
        groups = contents.risk_groups
        parts = f", overall and in {len(groups.curves)} groups by prediction" if groups else ""
        yield (
            f"Observed risks are {found.method} estimates{parts}, with Wilson intervals from "
            "the infinitesimal jackknife's variance."
        )


def of_models(contents: Contents, followup: Followup) -> Iterator[str]:
    """Say how the named models were fitted."""
    procedure = contents.procedure
    named = set(procedure.models) - set(procedure.own_models)
    if named - set(procedure.classifiers):
        yield "Cox models used Efron's method for ties; proportional hazards were not tested."
        if followup.competing.rows:
            yield "One was fitted for each cause, and their hazards were combined into risks."
    if procedure.classifiers:
        yield (
            f"Classifiers ({listing(map(repr, procedure.classifiers))}) were fitted to the outcome "
            "at the horizon, with censoring weights from their training rows."
        )
