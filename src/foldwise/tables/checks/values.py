"""Values that are not what they seem: codes for categories or for gaps, and slips of the pen."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import permutations

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import option
from foldwise.tables.checks.codes import codes_in
from foldwise.tables.findings import Finding, counted, named, quoted
from foldwise.tables.parse.column import FEW, SAMPLE
from foldwise.tables.parse.spelling import tidy
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.words import names_a_site, names_an_amount

MOST_NAMED = 12  # columns in one finding


def _amounts(problem: Problem) -> Iterator[tuple[str, np.ndarray]]:
    for name, column in zip(problem.frame, problem.X.T, strict=True):
        if name not in problem.levels and problem.table.kind(name) == "number":
            yield name, column


def _distinct(values: np.ndarray) -> np.ndarray:
    distinct = np.unique(values)
    return distinct[~np.isnan(distinct)]


def looks_like_codes(values: np.ndarray) -> bool:
    """Recognise three to nine whole numbers, each of which is met often."""
    for some in (values[:SAMPLE], values):
        distinct = _distinct(some)
        if len(distinct) >= FEW or (distinct % 1).any():
            return False
    return 3 <= len(distinct) <= len(values) / 5


def integer_codes(problem: Problem) -> Iterator[Finding]:
    """Find predictors whose numbers may stand for categories."""
    names = [
        name
        for name, values in _amounts(problem)
        if looks_like_codes(values) and not names_an_amount(name)
    ]
    if names:
        given, is_one = problem.roles.categorical, len(names) == 1
        remedy = option("categorical", *given, *names[:MOST_NAMED])
        sentence = (
            f"{named(names, MOST_NAMED)} {'holds' if is_one else 'hold'} only a few whole numbers, "
            f"used as amounts; if they are codes for categories, "
            f"{'use' if given else 'add'} {remedy}{'' if is_one else ' (keep those that are)'}."
        )
        # Whoever has named some codes has already thought about the others.
        is_open = not set(given) - {problem.roles.target}
        yield Finding("integer codes", sentence, tuple(names), remedy, is_open)


def missing_codes(problem: Problem) -> Iterator[Finding]:
    """Find values that stand apart from their columns. A plain one in the target stops the run."""
    columns, target = list(_amounts(problem)), problem.column(problem.roles.target)
    if target.dtype.kind in "fiu" and problem.target.is_written_as_amounts:
        columns.insert(0, (problem.roles.target, target.to_numpy(float)))
    if problem.roles.followup is not None:
        columns.insert(0, (problem.roles.followup, problem.y["followup"]))
    if problem.roles.exposure is not None:
        columns.insert(0, (problem.roles.exposure, problem.descriptors["exposure"].astype(float)))
    found = [
        (name, values, codes)
        for name, values in columns
        if name not in problem.table.verbatim and (codes := codes_in(values))
    ]
    for name, values, codes in found[:MOST_NAMED]:
        is_code, spelled = np.isin(values, list(codes)), list(map(tidy, codes))
        # A comma between two codes could be a decimal mark.
        remedy = " ".join(option("na", f"{name}={code}") for code in spelled)
        rest, which = values[~is_code], " or ".join(spelled)
        sentence = (
            f"{quoted(name)} is {which} in {counted(is_code.sum(), 'row')} and otherwise "
            f"{np.nanmin(rest):g} to {np.nanmax(rest):g}; if {which} means not measured, "
            f"add {remedy}"
        )
        if name == problem.roles.target and any(codes.values()):
            raise FoldwiseError(f"{sentence}, and if it is real, {option('verbatim', name)}.")
        yield Finding("missing codes", f"{sentence}.", (name,), remedy, is_open=True)
    if more := found[MOST_NAMED:]:
        names = tuple(each[0] for each in more)
        remedy = option("na", f"*={tidy(next(iter(more[0][2])))}")
        sentence = f"The same holds for {named(names)}; {remedy} applies to every column."
        yield Finding("missing codes", sentence, names, remedy, is_open=True)


def misspelt_labels(problem: Problem) -> Iterator[Finding]:
    """Find a rare label that is nearly a common one, or a label that is another's initial."""
    described = [name for name in (problem.roles.target, problem.roles.site) if name]
    for name in dict.fromkeys([*described, *problem.levels]):
        if (column := problem.column(name)).dtype != "str":
            continue
        counts = column.value_counts().to_dict()
        if len(counts) <= 10 * FEW and (pair := next(_confusable(counts), None)):
            sentence = (
                f"{quoted(pair[0])} in row {(column == pair[0]).idxmax()} of {quoted(name)} counts "
                f"as a label of its own; if it means {quoted(pair[1])}, correct it."
            )
            yield Finding("misspelt label", sentence, (name,), is_open=True)


def _confusable(counts: dict[str, int]) -> Iterator[tuple[str, str]]:
    for label, other in permutations(counts, 2):
        short, full = label.casefold(), other.casefold()
        is_word = full.isalpha() and (len(full) > 2 or full == "no")
        is_rare = counts[label] <= 3 and counts[other] >= 10 * counts[label] and len(short) > 3
        if (is_word and short == full[0] and len(set(full)) > 1) or (
            is_rare
            and re.findall(r"\d+", short) == re.findall(r"\d+", full)
            and SequenceMatcher(None, short, full).ratio() > 0.8
        ):
            yield label, other


def missing_at_sites(problem: Problem) -> Iterator[Finding]:
    """Find predictors that a site did not record, so that their gaps stand for the site."""
    site = problem.roles.site or next(filter(names_a_site, problem.table.frame), None)
    if site is None or site == problem.roles.target:
        return
    codes, sites = pd.factorize(problem.column(site), sort=not problem.table.fault(site))
    sizes, absent = np.bincount(codes + 1)[1:], {}
    for name, column in problem.frame.items():
        if column.hasnans:
            gaps = np.bincount(codes + 1, column.isna().to_numpy())[1:]
            where = (gaps >= 0.95 * sizes) & (sizes >= FEW)
            if where.any() and not where.all():
                absent[name] = f"{quoted(name)} at {named(sites[where].tolist(), 3)}"
    if absent:
        shown = [*absent.values()][:MOST_NAMED] + ["and more"] * (len(absent) > MOST_NAMED)
        remedy = option("exclude", *problem.roles.exclude, *list(absent)[:MOST_NAMED])
        sentence = (
            f"Some sites have no values, or almost none, of a predictor "
            f"({'; '.join(shown)}), so it is filled in from other sites; "
            f"to do without, use {remedy}."
        )
        yield Finding("missing at a site", sentence, tuple(absent), remedy, is_open=True)
