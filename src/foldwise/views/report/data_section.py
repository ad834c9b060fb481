"""The section on the data and what was left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import floor, log10

from foldwise.common.display import TextTable, number
from foldwise.common.errors import listing
from foldwise.common.privacy import FEWEST_NAMED, FEWEST_SUMMARISED
from foldwise.studies.report.contents import Contents
from foldwise.studies.report.description import Characteristic, Description, Spread
from foldwise.tables.findings import counted, named, quoted
from foldwise.views.report.blocks import Block, Folded, Heading, Notes

INDENT = "\N{EM SPACE}"
_ROLES = {
    "followup": "gives the time to the event or to the last contact",
    "exposure": "gives the time at risk",
    "site": "names the site",
    "group": "marks rows that belong together",
    "time": "gives the time",
    "weight": "gives the sampling weights, which this table's figures ignore",
    "fold_column": "gives the folds",
}
_REASONS = {
    "identifier": "Identifies rows or people",
    "text": "Too many different labels",
    "date": "Holds dates",
    "unnamed": "Has no name",
    "constant": "The same in every row",
    "empty": "Has no values",
    "unused rows": "Filled only in rows that were left out",
    "ticks": "One value, and otherwise blanks",
    "excluded": "Excluded on request",
    "not in --features": "Not among the named predictors",
}


def the_data(contents: Contents) -> Iterator[Block]:
    """Describe the rows, each column that is used, and the rest."""
    data = contents.data
    used = "all" if data.n == data.rows_read else f"{data.n:,}"
    source = f"{data.name} ({data.format})" if data.is_file else data.name
    words = (
        f"Of the {counted(data.rows_read, 'row')} read from {source}, {used} "
        f"were used, with {counted(data.predictors, 'predictor')}. "
        f"{counted(data.incomplete_rows, 'row') if data.incomplete_rows else 'No row'} "
        f"{'lack' if data.incomplete_rows > 1 else 'lacks'} a predictor's value."
    )
    roles = [f"{quoted(name)} {_ROLES[r]}" for r, name in data.roles.items() if r in _ROLES]
    yield words + (f" The column {listing(roles)}." if roles else "")
    yield _table(data, data.outcomes, "target", 1 + len(data.sites))
    yield _legend(data)
    if data.sites:
        yield Folded("The data at each site", [_table(data, data.sites, "site", 1)])
    if data.left_out or data.remarks:
        yield Heading("What was left out or changed")
    by_reason: dict[str, list[str]] = {}
    for name, reason in data.left_out.items():
        by_reason.setdefault(_REASONS.get(reason, reason), []).append(name)
    if by_reason:
        yield TextTable(["why", "columns"], [[k, named(v, 30)] for k, v in by_reason.items()])
    yield Notes(data.remarks)


def _table(data: Description, parts: dict[str, int], role: str, start: int) -> TextTable:
    """Set all rows beside some `parts`, whose spreads lie from `start` on."""
    is_by_outcome = bool(parts) and role == "target"
    column = data.characteristics[0].name if role == "target" else data.roles[role]
    is_clear = role == "site" or "followup" in data.roles
    sizes = [("All", data.n)] + [
        (name if is_clear and not name.isdecimal() else f"{column}: {name}", n)
        for name, n in parts.items()
    ]
    shown = (
        replace(each, spreads=(each.spreads[0], *each.spreads[start : start + len(parts)]))
        for each in data.characteristics[1 if is_by_outcome else 0 :]
    )
    header = ["", *(f"{name} (n\xa0=\xa0{n:,})" for name, n in sizes)]
    return TextTable(header, [row for each in shown for row in _rows(each)])


def _legend(data: Description) -> str:
    words = "Amounts are given as median (quartiles), and labels as rows (share of those known)."
    if any(each.quartiles is each.counts for c in data.characteristics for each in c.spreads):
        words += f" Fewer than {FEWEST_SUMMARISED} known cases are not summarised (n/a)."
    if data.outcomes and "followup" in data.roles:
        words += " Rows are split by how their whole follow-up ended."
    elif data.classes and not data.outcomes:
        words += " The outcomes are too many, or one is too rare, to split the rows by them."
    others = len(data.roles.keys() & {"target", "followup", "exposure", "time"})
    more = data.predictors - (len(data.characteristics) - others)
    return words + (f" The table leaves out {counted(more, 'more predictor')}." if more > 0 else "")


def _rows(column: Characteristic) -> Iterator[list[str]]:
    details = ("year", *column.details) if column.kind == "date" else column.details
    name, spreads = column.name + (f" ({'; '.join(details)})" if details else ""), column.spreads
    if spreads[0].counts is not None:
        yield [name, *[""] * len(spreads)]
        for index, label in enumerate(column.labels):
            yield [INDENT + label, *(_share(each, index) for each in spreads)]
        if (rest := spreads[0].known - sum(spreads[0].counts)) > 0:
            few = [f"<{FEWEST_NAMED}", *[""] * (len(spreads) - 1)]
            others = [_share(each, None) for each in spreads]
            yield [f"{INDENT}(other labels)", *(others if rest >= FEWEST_NAMED else few)]
    else:
        yield [name, *_amounts(spreads)]
    if spreads[0].missing:
        yield [f"{INDENT}(missing)", *(f"{each.missing:,}" for each in spreads)]


def _share(spread: Spread, label: int | None) -> str:
    if spread.counts is None:
        return "n/a"
    count = spread.known - sum(spread.counts) if label is None else spread.counts[label]
    return f"{count:,} ({count / spread.known:.0%})"


def _amounts(spreads: Sequence[Spread]) -> list[str]:
    """Give a row's quartiles the same decimals: two digits of their range, or fewer if exact."""
    values = [value for each in spreads for value in each.quartiles or ()] or [0.0]
    low, _, high = spreads[0].quartiles or (0, 0, 0)
    scale = high - low or max(map(abs, values)) or 1
    most = max(0, 1 - floor(log10(scale)))
    decimals = next((d for d in range(most) if all(round(v, d) == v for v in values)), most)
    is_plain = decimals <= 6 and max(map(abs, values)) < 1e9

    def words(value: float) -> str:
        return f"{value:z.{decimals}f}" if is_plain else number(value, 3)

    return [
        "n/a" if each.quartiles is None else "{1} ({0} to {2})".format(*map(words, each.quartiles))
        for each in spreads
    ]
