"""The section on the data and what was left out."""

from collections.abc import Iterator

from foldwise.display import Table, number
from foldwise.errors import listing
from foldwise.studies.report.contents import Contents
from foldwise.studies.report.description import Characteristic, Description, Spread
from foldwise.studies.report.privacy import FEWEST_NAMED
from foldwise.tables.findings import counted, named, quoted
from foldwise.views.report.blocks import Block, Heading, Notes

INDENT = "\N{EM SPACE}"
_ROLES = {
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
    "excluded": "Excluded on request",
    "not in --features": "Not among the named predictors",
}


def the_data(contents: Contents) -> Iterator[Block]:
    """Describe the rows, each column that is used, and the rest."""
    data = contents.data
    used = "all" if data.n == data.rows_read else f"{data.n:,}"
    words = (
        f"Of the {counted(data.rows_read, 'row')} read from {data.name} ({data.format}), {used} "
        f"were used, with {counted(data.predictors, 'predictor')}. "
        f"{counted(data.incomplete_rows, 'row') if data.incomplete_rows else 'No row'} "
        f"{'lack' if data.incomplete_rows > 1 else 'lacks'} a predictor's value."
    )
    roles = [f"{quoted(name)} {_ROLES[r]}" for r, name in data.roles.items() if r in _ROLES]
    yield words + (f" The column {listing(roles)}." if roles else "")
    sizes = {"All": data.n}.items(), data.sites.items()
    header = ["", *(f"{name} (n\xa0=\xa0{n:,})" for part in sizes for name, n in part)]
    yield Table(header, [row for each in data.characteristics for row in _rows(each)])
    yield _legend(data)
    if data.left_out or data.remarks:
        yield Heading("What was left out or changed")
    by_reason: dict[str, list[str]] = {}
    for name, reason in data.left_out.items():
        by_reason.setdefault(_REASONS.get(reason, reason), []).append(name)
    if by_reason:
        yield Table(["why", "columns"], [[k, named(v, 30)] for k, v in by_reason.items()])
    yield Notes(data.remarks)


def _legend(data: Description) -> str:
    words = "Amounts are given as median (quartiles), and labels as rows (share of those known)."
    more = data.predictors - (len(data.characteristics) - 1 - ("time" in data.roles))
    return words + (f" {counted(more, 'more predictor')} are not listed." if more > 0 else "")


def _rows(column: Characteristic) -> Iterator[list[str]]:
    details = ("year", *column.details) if column.kind == "date" else column.details
    name, spreads = column.name + (f" ({'; '.join(details)})" if details else ""), column.spreads
    if column.kind == "category":
        yield [name, *[""] * len(spreads)]
        for index, label in enumerate(column.labels):
            yield [INDENT + label, *(_share(each.counts[index], each.known) for each in spreads)]
        if (rest := spreads[0].known - sum(spreads[0].counts)) > 0:
            others = (_share(each.known - sum(each.counts), each.known) for each in spreads)
            few = [f"<{FEWEST_NAMED}", *[""] * (len(spreads) - 1)]
            yield [f"{INDENT}(other labels)", *(others if rest >= FEWEST_NAMED else few)]
    else:
        yield [name, *map(_amount, spreads)]
    if spreads[0].missing:
        yield [f"{INDENT}(missing)", *(f"{each.missing:,}" for each in spreads)]


def _share(count: int, known: int) -> str:
    return f"{count:,} ({count / known:.0%})" if known else "n/a"


def _amount(spread: Spread) -> str:
    if spread.quartiles is None:
        return "n/a"
    low, median, high = (
        f"{each:.0f}" if 1e4 <= abs(each) < 1e12 else number(each, 4) for each in spread.quartiles
    )
    return f"{median} ({low}\xa0to\xa0{high})"
