"""The section on the predictors, and the paragraph on whether the rows are enough."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from foldwise.common.display import TextTable, figure, number
from foldwise.studies.importance import MOST_PRINTED, Importance
from foldwise.studies.report.contents import Contents
from foldwise.studies.report.effects import Effects
from foldwise.tables.checks.sample_size import ASSUMED_SHARE
from foldwise.tables.findings import counted
from foldwise.views.plots.effects import shown
from foldwise.views.report.blocks import Block, Notes, Omitted, Plot
from foldwise.views.report.decimals import span_at
from foldwise.views.report.words import chosen_model, measure_words, metric_name, wording

_UNPENALISED = ("linear", "cox", "unpenalised", "polynomial")


def predictors(contents: Contents) -> Iterator[Block]:
    """Show effects where they serve, and else permutation importance."""
    if contents.effects is not None:
        yield from _effects(contents, contents.effects)
        return
    yield Omitted("Effects", contents.omitted["coefficients"])
    if contents.importance is None:
        yield Omitted("Permutation importance", contents.omitted["importance"])
    else:
        yield from _importance(contents, contents.importance)


def _effects(contents: Contents, found: Effects) -> Iterator[Block]:
    assert contents.coefficients is not None
    yield f"{' '.join(_origin(contents, found))} {contents.coefficients.meaning}"
    if drawn := shown(found):
        caption = (
            "Each number's upper quartile is set against its lower one, and each label against "
            f"the commonest. An interval that crosses {1 if found.ratio else 0} leaves the "
            "direction open."
        )
        yield Plot(found, caption, 1.2 + 0.2 * len(drawn))
    if found.contrasts:
        yield _table(found)
    if (curves := found.curves) is not None:
        caption = (
            "Each bent predictor is set against its median, with the others held still. The band "
            f"is a {found.level * 100:g}% interval at each value. The rarest values are left off."
        )
        if curves.bent > len(curves.curves):
            caption += f" These are the {len(curves.curves)} largest of {curves.bent:,} curves."
        yield Plot(curves, caption)
    yield Notes(found.notes)


def _origin(contents: Contents, found: Effects) -> Iterator[str]:
    model = contents.choice["model"]
    yield (
        f"These come from unpenalised {wording(contents).plain_model} regression on all rows, with "
        "the chosen model's terms, and show association given the other predictors, not cause."
    )
    if model == "lda":
        yield "The model that was assessed has the same form, but is fitted in another way."
    elif model not in _UNPENALISED:
        yield "The model that was assessed has a penalty, so its own effects tend to be smaller."
    if contents.followup is not None:
        yield "A hazard ratio compares rates of the event, and is taken to be constant in time."
        if contents.followup.competing.rows:
            yield (
                "These are cause-specific: the rate is among rows that have had neither event, "
                "so the risk also depends on a predictor's effect on the competing one."
            )
    if found.ratio == "rate":
        yield "The intervals allow for counts that vary more than Poisson counts do."
    if found.imputations:
        yield (
            f"Missing numbers, in {counted(found.imputed_rows, 'row')}, were imputed "
            f"{found.imputations} times from the other predictors and the outcome."
        )
        gappy = {each.name for each in contents.data.characteristics if each.spreads[0].missing}
        if found.curves is not None and gappy & {each.predictor for each in found.curves.curves}:
            yield "That somewhat flattens the bends of a predictor with many gaps."


def method(contents: Contents) -> Iterator[str]:
    """Say for the methods how the effects and the least sample size were found."""
    if (found := contents.effects) is not None:
        kind = wording(contents).plain_model
        yield f"Effects came from unpenalised {kind} regression on all rows."
        if found.imputations:
            yield (
                f"For these, missing numbers were imputed {found.imputations} times by chained "
                "equations with predictive mean matching, using the outcome, and the fits were "
                "pooled by Rubin's rules with Barnard and Rubin's degrees of freedom."
            )
    if contents.sample_size is not None:
        yield "The minimum sample size followed Riley and others (BMJ 2020;368:m441)."


def _table(found: Effects) -> TextTable:
    what = f"{found.ratio} ratio" if found.ratio else "difference"
    what += "" if found.event is None else f" (event: {found.event!r})"
    header = ["predictor", "comparison", what, f"{found.level * 100:g}% interval", "for one unit"]
    rows = [
        [each.predictor, each.comparison, *_estimate(values[:3], found), _unit(values[3], found)]
        for each, values in zip(
            found.contrasts, found.to_frame().iloc[:, 4:].to_numpy(float), strict=True
        )
    ]
    width = 5 if any(row[4] for row in rows) else 4
    return TextTable(header[:width], [row[:width] for row in rows])


def _estimate(values: np.ndarray, found: Effects) -> list[str]:
    if np.isnan(values[0]):
        return ["n/a", "n/a"]
    finite = values[np.isfinite(values)]
    scale = min(np.ptp(finite), np.abs(finite).max()) if len(finite) else 0.0
    if found.ratio:  # two decimals, as is the custom, or more where those would hide it
        scale = min(0.5, 5 * scale, 5 * values[1] or 1)
    return [figure(values[0], scale, 2), span_at(values[1], values[2], scale)]


def _unit(value: float, found: Effects) -> str:
    if np.isnan(value):
        return ""
    return figure(value, min(abs(value - 1), value, 0.5), 2) if found.ratio else number(value, 3)


def _importance(contents: Contents, found: Importance) -> Iterator[Block]:
    yield (
        f"Each predictor was shuffled among the held-out rows of {found.design}, to see how much "
        f"worse {chosen_model(contents)} does without it. This shows what the model relies on, "
        "not cause, and predictors that go together share the credit."
    )
    found = replace(found, metric=measure_words(contents, found.metric))
    height = 1.4 + 0.22 * min(len(found.columns), MOST_PRINTED)
    yield Plot(found, "The further right, the more the model relies on a predictor.", height)
    yield from found.summary()
    yield Notes(found.notes)


def enough_rows(contents: Contents) -> Iterator[Block]:
    """Set Riley's minimum sample size beside the real one."""
    if (size := contents.sample_size) is None:
        return
    data, is_short = contents.data, contents.data.n < size.rows
    aim = "pin down the outcome's overall level" if size.is_for_precision else "overfit little"
    words = (
        f"By Riley's criteria, a regression with {counted(size.terms, 'term')} needs at least "
        f"{size.rows:,} rows to {aim}. This table has {data.n:,}, which is "
        f"{'too few' if is_short else 'enough'}. That takes a Cox-Snell R² of {size.r2:.2g}, "
    )
    if size.source is None:
        words += (
            f"which is assumed ({ASSUMED_SHARE:.0%} of the most possible), since the held-out rows "
            "gave no clear figure."
        )
    else:
        words += (
            f"from the held-out {metric_name(size.source)}, where a check before fitting has to "
            "assume one."
        )
    if data.groups is not None and not is_short:
        words += " It also takes the rows as independent; rows in groups count for less."
    if contents.choice["model"] in ("boosting", "forest"):
        words += " Models made of trees usually need more."
    yield words
