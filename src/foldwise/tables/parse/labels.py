"""Which differences in spelling tell a column's labels apart."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

from foldwise.tables.problem.words import names_an_identifier

PADDED = re.compile(r"0\d+")
_LONG = re.compile(r"\d{16,}")  # more digits than a float holds
_GENOTYPE = re.compile(r"(?!ii)(?:([a-z])\W?\1\W?)+")
_LETTER = re.compile("(?![FJMNTWXY])[A-Z]")
_REGION = re.compile("region|continent|country|market|territory")
_WORLD_REGIONS = {"EU", "EMEA", "APAC", "LATAM", "AS", "AF", "SA", "OC"}


def case_matters(groups: Collection[Collection[str]]) -> bool:
    """Say whether capitals tell labels apart. Each group has the spellings alike but for case."""
    spellings = [each for group in groups for each in group]
    if 2 * sum(bool(_GENOTYPE.fullmatch(each.casefold())) for each in spellings) > len(spellings):
        return True
    # Letters that all come in both cases are alleles or grades, unless they are initials: M, m, y.
    if all(len(group) == 2 and _LETTER.fullmatch(min(group)) for group in groups):
        return True
    for group in groups:
        # Typists write male, Male or MALE. Nobody writes aB for ab.
        odd = [s for s in group if s not in (s.lower(), s.upper(), s.title(), s.capitalize())]
        if len(group) > 1 and (len(odd) > 1 or (odd and len(odd[0]) <= 3)):
            return True
    return False


def na_is_a_label(name: str, others: Collection[str], may_be_any_code: bool) -> bool:
    """Recognise North America or Namibia, or if allowed any code among others of two letters."""
    if not others or not all(re.fullmatch("[A-Z]{2,5}", each) for each in others):
        return False
    is_place = _REGION.search(name.casefold()) or 2 * len(_WORLD_REGIONS & {*others}) > len(others)
    return bool(is_place) or (may_be_any_code and all(len(each) == 2 for each in others))


def are_plain_codes(spellings: pd.Series) -> bool:
    """Say whether distinct labels can be held as numbers, and no two become one but 1 and 1.0."""
    if not spellings.str.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.0+|\.[0-9]{0,8}[1-9])?").all():
        return False
    numbers = spellings.astype(float)
    if numbers.is_unique:
        return True
    return bool((numbers % 1 == 0).all()) and spellings.str.extract(r"(\..*)")[0].nunique() <= 1


def are_identifiers(name: str, spellings: Collection[str]) -> bool:
    """Recognise digits that are no amounts: 00123 beside 123, or more than a float can hold."""
    if not all(each.isascii() and each.isdecimal() for each in spellings):
        return False
    padded = [each for each in spellings if PADDED.fullmatch(each)]
    long = [each for each in spellings if _LONG.fullmatch(each)]
    if names_an_identifier(name):
        return bool(padded or long)
    # A day typed as 07 or as 7 is one number.
    is_padded = any(len(each) > 2 for each in padded)
    return len(long) == len(spellings) or (bool(is_padded or long) and run_together(spellings))


def run_together(spellings: Iterable[str]) -> bool:
    """Say whether different spellings of numbers would become one float."""
    distinct = set(spellings)
    return len(set(map(float, distinct))) < len(distinct)
