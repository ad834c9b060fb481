"""Groups, such as patients, that have rows at several sites."""

from dataclasses import replace

import numpy as np

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.common.notes import note
from foldwise.common.spelling import either, option
from foldwise.data import Data

REMEDIES = ("one-site", "separate")
FEW_STRAYS = 0.02  # of the rows; so many are left out without asking


def kept_apart(
    data: Data, sites: np.ndarray, remedy: str | None, seed: int
) -> tuple[Data, np.ndarray]:
    """Return the rows and their `sites` with each group at one. A row left out has the site -1."""
    if remedy not in (None, *REMEDIES):
        raise unknown("choice of shared_groups called", remedy, REMEDIES)
    if data.groups is None:
        return data, sites
    # A random row names each group's site, so the sites keep their shares of the rows.
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(sites >= 0))
    homes = np.zeros(data.groups.max() + 1, np.intp)
    homes[data.groups[rows]] = sites[rows]
    is_stray = (sites >= 0) & (sites != homes[data.groups])
    if not (strays := int(is_stray.sum())):
        return data, sites
    if remedy == "separate":
        groups = np.unique_inverse(data.groups * (sites.max() + 2) + sites)[1]
        return replace(data, groups=groups, group_labels=None), sites
    shared = len(np.unique(data.groups[is_stray]))
    cause = f"The rows of {shared:,} group{'s' * (shared > 1)} are at different sites"
    if remedy is None and strays > FEW_STRAYS * len(rows):
        raise FoldwiseError(
            f"{cause}, so a site that is left out would not be new. If the same people were seen "
            f"at several sites, run {either('the', 'foldwise')} audit with "
            f"{_spelled('one-site')}, which keeps each at one of them and leaves "
            f"out {strays:,} of the {len(rows):,} rows. If each site numbers its own people, use "
            f"{_spelled('separate')}."
        )
    note(
        f"{cause}, so each was kept at one of them, drawn at random, and the audit leaves out "
        f"{strays:,} of the {len(rows):,} rows."
    )
    return data, np.where(is_stray, -1, sites)


def _spelled(remedy: str) -> str:
    return either(f"shared_groups={remedy!r}", option("shared-groups", remedy))
