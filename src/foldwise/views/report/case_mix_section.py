"""How the rows of a validation differ from those that the model was fitted to."""

from collections.abc import Iterator

from foldwise.common.display import TextTable, figure
from foldwise.common.errors import listing
from foldwise.common.privacy import FEWEST_NAMED
from foldwise.saved.case_mix import Trait
from foldwise.saved.external import External
from foldwise.views.report.blocks import Block, Omitted

NOTABLE_DIFFERENCE = 0.2  # standardised; Cohen's small effect
MOST_TRAITS = 25


def in_brief(found: External) -> str | None:
    """Name the largest differences, if any is notable."""
    words = [
        f"{new.name} ({_mean(new, old)} against {_mean(old, old)})"
        for old, new in _pairs(found)[:3]
        if abs(new.difference(old)) >= NOTABLE_DIFFERENCE
    ]
    return f"These rows differ most from the training table in {listing(words)}." if words else None


def case_mix(found: External) -> Iterator[Block]:
    """Set the two tables side by side, or describe the new one alone."""
    legend = (
        "Amounts are given as mean (standard deviation), and labels as shares of the rows, with "
        f"any weights. What rests on fewer than {FEWEST_NAMED} cases is left out."
    )
    if not (pairs := _pairs(found)):
        reason = "Too few cases are known to describe both tables."
        if "column" in found.model.about:
            reason = "A column of predictions says nothing of the rows that its model was made on."
        elif found.model.case_mix is None:
            reason = (
                "The model file has no summaries of its training table, as none of format "
                "version 1 has; fit the model again to get them."
            )
        yield Omitted("The comparison with the training table", reason)
        if own := [e for e in found.case_mix if e.mean or e.deviation is not None][:MOST_TRAITS]:
            yield TextTable(["", "these rows"], [[e.name, _described(e, e)] for e in own])
            yield legend
        return
    ranked = sorted(pairs, key=lambda p: not p[0].is_outcome)
    yield (
        "A model may score otherwise only because the rows differ: the more alike they are, the "
        f"harder they are to rank. A standardised difference past ±{NOTABLE_DIFFERENCE} is notable."
    )
    rows = [
        [old.name, _described(old, old), _described(new, old), f"{new.difference(old):+z.2f}"]
        for old, new in ranked[:MOST_TRAITS]
    ]
    trained = f"training (n\xa0=\xa0{found.model.about['rows']:,})"
    new = f"these rows (n\xa0=\xa0{found.validation.n:,})"
    yield TextTable(["", trained, new, "standardised difference"], rows)
    more = len(ranked) - len(rows)
    yield legend + (f" So are {more:,} lines with smaller differences." if more else "")


def _pairs(found: External) -> list[tuple[Trait, Trait]]:
    """Match the traits that either table has, the most different first."""
    new = {each.name: each for each in found.case_mix}
    pairs = [(old, new[old.name]) for old in found.model.case_mix or () if old.name in new]
    pairs = [(old, own) for old, own in pairs if old.mean or own.mean or old.deviation is not None]
    return sorted(pairs, key=lambda pair: -abs(pair[1].difference(pair[0])))


def _mean(trait: Trait, like: Trait) -> str:
    if trait.deviation is None:
        return f"{trait.mean:.{1 if like.mean < 0.1 else 0}%}"
    return figure(trait.mean, like.deviation or 0)


def _described(trait: Trait, like: Trait) -> str:
    deviation = trait.deviation
    spread = "" if deviation is None else f" ({figure(deviation, like.deviation or 0)})"
    return _mean(trait, like) + spread
