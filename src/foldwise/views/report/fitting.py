"""The methods' account of how the predictors were prepared and the models fitted and chosen."""

from collections.abc import Iterator

from foldwise.common.errors import listing
from foldwise.families import WITH_TERMS
from foldwise.linalg.natural_splines import KNOTS
from foldwise.studies.report.choosing import ENOUGH_EVENTS, ENOUGH_ROWS
from foldwise.studies.report.contents import Contents
from foldwise.tables.findings import counted, quoted
from foldwise.views.report import choice, followup_section
from foldwise.views.report.decimals import amount
from foldwise.views.report.words import KNOBS, chosen_model, knob_value, metric_name, model_name

_SCALED = {"linear", "ridge", "lasso", "elastic-net", "pcr", "logistic", "qda", "knn"}
_SCALED |= {"pls", "poisson", "gamma", "additive", "unpenalised"}


def _named(contents: Contents) -> list[str]:
    procedure = contents.procedure
    return [name for name in procedure.models if name not in procedure.own_models]


def preparation(contents: Contents) -> Iterator[str]:
    """Say what was done about gaps, labels, scales and further terms."""
    data, procedure, named = contents.data, contents.procedure, _named(contents)
    is_boosted, steps = "boosting" in named, []
    has_others = len(procedure.models) > is_boosted
    if data.incomplete_rows:
        yield f"Predictor values were missing in {counted(data.incomplete_rows, 'row')}."
    if "category" in data.gaps:
        yield "A missing label was treated as a level of its own."
    if "number" in data.gaps and data.impute == "model":
        steps.append(
            "missing numbers were filled once, by ridge regression on the other predictors "
            "(without the outcome)"
        )
    elif "number" in data.gaps and (has_others or data.impute):
        steps.append("missing numbers were replaced by the median")
    if data.categories and has_others:
        steps.append(f"categorical predictors ({data.categories:,}) were one-hot encoded")
    plain_cox = {"unpenalised"} if contents.followup else set()
    if scaled := [name for name in named if name in _SCALED - plain_cox]:
        is_all = len(scaled) == len(procedure.models) - is_boosted
        which = "" if is_all else f" for {listing((model_name(contents, n) for n in scaled), 20)}"
        steps.append(f"predictors were standardised{which}")
    if steps:
        yield f"Using only each split's training rows, {listing(steps)}."
    if is_boosted and "number" in data.gaps and not data.impute:
        yield "Boosting kept the gaps unfilled, and learnt which way to send them in each tree."
    elif is_boosted and steps:
        yield "Boosting needed no encoding or standardising."
    if procedure.own_models and (data.incomplete_rows or data.categories):
        yield "A supplied model that picks its own columns got them as they were read."
    yield from _terms(contents)


def _terms(contents: Contents) -> Iterator[str]:
    data, named = contents.data, _named(contents)
    asked, knots = data.terms, {k: listing(map(amount, v)) for k, v in data.knots.items()}
    terms = [
        f"the logarithm of {quoted(name)}" + (f" plus {shift:g}" if shift else "")
        for name, shift in asked.logs.items()
    ]
    terms += [
        f"a spline of {quoted(name)}"
        + (f" (knots on all rows at {knots[name]})" if name in knots else "")
        for name in asked.splines
    ]
    terms += [f"the interaction of {quoted(a)} and {quoted(b)}" for a, b in asked.interactions]
    if terms and (takers := [name for name in named if name in WITH_TERMS]):
        who = listing((model_name(contents, name) for name in takers), 20)
        yield f"In {who}, we used {listing(terms, len(terms))}."
    if "additive" in named:
        yield "The model on splines had one for each number with enough distinct values."
    if asked.splines or "additive" in named:
        yield (
            f"Splines were restricted cubic, with {KNOTS} knots at the 5th, 35th, 65th and 95th "
            "percentiles of the training rows, moved or fewer where values were tied or few."
        )


def models(contents: Contents) -> Iterator[str]:
    """Say what was fitted, and how one model and setting came to be chosen."""
    procedure = contents.procedure
    yield f"We fitted {listing((_tried(contents, name) for name in procedure.models), 30)}."
    if "boosting" in _named(contents):
        yield from _early_stopping()
    if contents.followup:
        yield from followup_section.of_models(contents, contents.followup)
    if procedure.inner_design is None:
        return
    if any(len(values) > 1 for grid in procedure.models.values() for values in grid.values()):
        metric = metric_name(procedure.choosing_metric)
        yield f"On all rows, settings were chosen by {metric} in {procedure.inner_design}."
    if choice.deciding(contents):
        yield choice.rule(contents)
    yield f"This gave {chosen_model(contents)}."


def _tried(contents: Contents, name: str) -> str:
    words = model_name(contents, name)
    for knob, values in contents.procedure.models[name].items():
        shown = [knob_value(knob, each) for each in values]
        ends = f"from {amount(min(shown))} to {amount(max(shown))}"
        words += f" ({KNOBS.get(knob, knob)}: {counted(len(values), 'value')} {ends})"
    return words


def _early_stopping() -> Iterator[str]:
    from foldwise.families.ensembles.named import MOST_TREES  # loads the ensembles

    yield (
        f"Boosting was stopped early, at {MOST_TREES} rounds or once 10 in a row brought no gain "
        "on a tenth of its training rows that was set aside."
    )


def nesting(contents: Contents) -> Iterator[str]:
    """Say how the choice was repeated inside the splits."""
    if contents.procedure.inner_design is None:
        return
    yield "The whole choice was repeated inside each training set, without its test rows."
    if choice.deciding(contents):
        each = f" and {ENOUGH_EVENTS} of each outcome" if contents.data.classes else ""
        yield (
            "There the models were raced, and one was dropped once paired tests showed it to be "
            "behind. Where the folds allowed, the race ran on the other folds, on as many as it "
            f"took to hold {ENOUGH_ROWS:,} rows{each}."
        )
