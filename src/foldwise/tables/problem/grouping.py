"""Keeps rows that belong together in one fold: those of an identifier, and copies."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import option
from foldwise.tables.findings import Finding, counted, named, quoted, rows_named
from foldwise.tables.parse.column import SAMPLE
from foldwise.tables.parse.missing import missing_codes
from foldwise.tables.parse.spelling import key
from foldwise.tables.parse.table import Table
from foldwise.tables.problem.copies import originals
from foldwise.tables.problem.predictors import FEWEST_IDENTIFIERS
from foldwise.tables.problem.problem import Problem

_UNASKED = ("excluded", "not in --features")
_CALLED_NONE = Finding(
    "grouped",
    "The groups are those of the column called 'none'; for no groups, add --exclude none.",
    option="--exclude none",
    is_open=True,
)


def grouped(problem: Problem, has_own_splits: bool) -> Problem:
    """Give the problem the groups that its table shows, unless the user has settled the splits."""
    roles, own = problem.roles, np.arange(len(problem.y))
    if roles.group is not None:
        return problem.with_findings([_CALLED_NONE] * (key(roles.group) == "none"))
    repeated, findings = _repeated_identifiers(problem)
    is_settled = has_own_splits or roles.time is not None or roles.fold_column is not None
    ungrouped = [name for name in repeated if is_settled or name in problem.frame]
    findings += [_shared(name, repeated.pop(name)) for name in ungrouped]
    name = _widest(repeated)
    units = own if name is None else repeated[name]
    if name is not None:
        sentence = (
            f"{quoted(name)} puts the {len(own):,} rows in {units.max() + 1:,} groups. The rows of "
            "each stay in one fold, so the score is for new ones; to split them, add --group none."
        )
        findings.append(Finding("grouped", sentence, (name,), "--group none"))
    copies, copied = 0, _copies(problem)
    # Two people may agree at one visit; a person who was entered twice agrees at most of them.
    is_copy = units[copied] != units
    is_copy &= (2 * np.bincount(units, is_copy) > np.bincount(units))[units]
    if is_copy.any():
        joined = _joined(units, np.where(is_copy, copied, own))
        is_kept = not is_settled and _can_be_split(joined)
        findings.append(_duplicates(problem.rows.index[is_copy], is_kept))
        if is_kept:
            units, copies = joined, int(is_copy.sum())
    if units is own:
        return problem.with_findings(findings)
    return problem.with_findings(
        findings,
        roles=replace(roles, group=name),
        descriptors=problem.descriptors | {"group": units},
        left_out={column: why for column, why in problem.left_out.items() if column != name},
        copies=copies,
    )


def groups_for_testing(problem: Problem) -> tuple[np.ndarray | None, list[Finding]]:
    """Find the same groups in rows that only test a model, where no fold has to keep them."""
    found = grouped(problem, has_own_splits=False)
    if (units := found.descriptors.get("group")) is None:
        return None, []
    kinds = [f"rows of one {quoted(found.roles.group)}"] if found.roles.group else []
    kinds += ["copies of a row"] if found.copies else []
    sentence = (
        f"The intervals count the {len(units):,} rows as {units.max() + 1:,} groups, since "
        f"{' and '.join(kinds)} belong together; if they are separate cases, add --group none."
    )
    return units, [Finding("grouped", sentence, (), "--group none")]


def _repeated_identifiers(problem: Problem) -> tuple[dict[str, np.ndarray], list[Finding]]:
    """Number the units of each identifier that several rows share."""
    repeated, findings = {}, []
    sites = pd.factorize(problem.descriptors["site"])[0] if problem.roles.site else None
    for name in problem.identifiers:
        if problem.column(name).dropna().is_unique:
            continue
        units = _units(_labels(problem, name))
        if sites is not None and _lies_within(sites, units):  # the sites again, or their regions
            continue
        if (
            sites is not None
            and not _lies_within(units, sites)
            and not _travel(problem, units, sites)
        ):
            units = _crossed(units, sites)
            sentence = (
                f"The same {quoted(name)} at two sites is taken for two different ones, since "
                f"their rows are not alike; if it is the same one, add {option('group', name)}."
            )
            findings.append(Finding("numbered by site", sentence, (name,), None, is_open=True))
        if units.max() + 1 < len(units):
            repeated[name] = units
    return repeated, findings


def _labels(problem: Problem, name: str) -> pd.Series:
    """Read a column again as --group would, since as numbers 01 and 1 are the same."""
    cells = problem.table.cells
    na = missing_codes(problem.roles.na, cells)
    table = Table.of(cells, na, {name: "category"}, keep=[name], only=True, every_row=True)
    return table.frame[name].loc[problem.rows.index]


def _units(labels: pd.Series) -> np.ndarray:
    """Number the labels. A row stands alone if it has none, or one that most rows have."""
    codes = pd.factorize(labels, sort=True)[0]
    is_alone = (codes < 0) | (2 * np.bincount(codes + 1)[codes + 1] > len(codes))
    return np.unique_inverse(np.where(is_alone, len(codes) + np.arange(len(codes)), codes))[1]


def _crossed(units: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.unique_inverse(units * (others.max() + 1) + others)[1]


def _lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    return bool(_crossed(inner, outer).max() == inner.max())


def _travel(problem: Problem, units: np.ndarray, sites: np.ndarray) -> bool:
    """Say whether an identifier's rows at different sites are alike, as one person's would be."""
    rows = np.unique(_crossed(units, sites), return_index=True)[1]
    pairs = np.flatnonzero(units[rows[1:]] == units[rows[:-1]])[:SAMPLE]
    here, there = (pd.DataFrame(problem.X[each, :200]) for each in (rows[pairs], rows[pairs + 1]))
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        likeness = here.corrwith(there)
    known = (here.notna() & there.notna()).sum()
    return bool(((likeness > 0.5) & (likeness**2 * known > 16)).any())


def _widest(repeated: dict[str, np.ndarray]) -> str | None:
    """Name the identifier whose groups keep those of all the others whole."""
    if not repeated:
        return None
    name = min(repeated, key=lambda each: repeated[each].max())
    if not all(_lies_within(units, repeated[name]) for units in repeated.values()):
        choices = " or ".join(option("group", each) for each in list(repeated)[:8])
        raise FoldwiseError(
            f"Rows share values of {named(repeated)}, which group them in different ways; say "
            f"what will be new when the model is used, with {choices}, or add --group none."
        )
    return name


def _copies(problem: Problem) -> np.ndarray:
    """Find the copies among what the model sees, or else among the whole rows.

    A date or a name tells two cases apart, unless every row has its own, as an entry's would.
    """
    rows, left_out = problem.rows, problem.left_out
    telling = [
        n for n, why in left_out.items() if why in ("date", "text") and not rows[n].is_unique
    ]
    seen = [*problem.roles.of_outcome, *problem.frame, *telling]
    copied = originals(rows[seen])
    unasked = [n for n, why in left_out.items() if why in _UNASKED and n not in problem.identifiers]
    if unasked and (copied == np.arange(len(copied))).all():
        return originals(rows[[*seen, *unasked]])
    return copied


def _joined(units: np.ndarray, copied: np.ndarray) -> np.ndarray:
    """Merge the units that hold copies of one row."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = units.max() + 1
    links = coo_array((np.ones(len(units)), (units, units[copied])), shape=(count, count))
    return connected_components(links, directed=False)[1][units].astype(np.intp)


def _can_be_split(units: np.ndarray) -> bool:
    sizes = np.bincount(units)
    return len(sizes) >= FEWEST_IDENTIFIERS and 2 * sizes.max() <= len(units)


def _shared(name: str, units: np.ndarray) -> Finding:
    remedy = option("group", name)
    sentence = (
        f"{quoted(name)} puts the {len(units):,} rows in {units.max() + 1:,} groups, and the same "
        f"one can be in training and in testing; to test on new ones, add {remedy}."
    )
    return Finding("repeated identifiers", sentence, (name,), remedy, is_open=True)


def _duplicates(rows: pd.Index, is_kept: bool) -> Finding:
    opening = f"The table has {counted(len(rows), 'duplicate row')} ({rows_named(rows)})"
    if is_kept:
        sentence = (
            f"{opening}, so the copies of a row stay in one fold; to count them once, add "
            "--drop-duplicates, or if they are separate cases, --group none."
        )
    else:
        sentence = (
            f"{opening}, and a model tested on a copy of a training row looks too good; unless "
            "they are separate cases, add --drop-duplicates."
        )
    return Finding("duplicates", sentence, (), "--drop-duplicates", is_open=not is_kept)
