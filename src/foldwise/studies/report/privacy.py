"""What a report may show without giving rows away."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.common.privacy import FEWEST_NAMED, FEWEST_SUMMARISED
from foldwise.studies.assess.result import Assessment
from foldwise.studies.audit import Audit
from foldwise.studies.compare.result import Comparison
from foldwise.studies.thresholds.parts import Roc
from foldwise.tables.findings import Finding
from foldwise.tables.problem.problem import Problem


class People:
    """Counts the people in some rows: groups, unless those are a few sites or the like."""

    def __init__(self, problem: Problem) -> None:
        self.codes, roles = None, problem.roles
        if "group" in problem.descriptors and (roles.site is None or roles.group != roles.site):
            codes, labels = pd.factorize(problem.descriptors["group"])
            self.codes = codes if len(labels) >= FEWEST_SUMMARISED else None

    def among(self, is_inside: np.ndarray) -> int:
        """Count those in the marked rows."""
        if self.codes is None:
            return int(np.count_nonzero(is_inside))
        return int(np.count_nonzero(np.bincount(self.codes[is_inside])))


def shareable(finding: Finding) -> str:
    """Return a finding's sentence, without the row of a cell that it quotes."""
    return re.sub(r"(?<=['\"]) in row \d+ of ", " in ", finding.sentence)


def bare_assessment(assessment: Assessment) -> Assessment:
    """Drop predictions, and the folds' scores, since a fold may be one person."""
    others = {name: bare_assessment(each) for name, each in assessment.others.items()}
    return replace(assessment, predictions=None, fold_scores=None, others=others)


def bare_comparison(comparison: Comparison) -> Comparison:
    """Do the same for each model compared."""
    return replace(
        comparison,
        assessments={name: bare_assessment(a) for name, a in comparison.assessments.items()},
        others={name: bare_comparison(each) for name, each in comparison.others.items()},
    )


def coarse_roc(roc: Roc, rarer: int) -> Roc:
    """Keep so few points that several rows lie between any two, where steps would show each."""
    count = int(np.clip(2 * rarer // FEWEST_NAMED + 1, 3, len(roc.sensitivity)))
    kept = np.linspace(0, len(roc.sensitivity) - 1, count).round().astype(int)
    return replace(
        roc, false_positive_rate=roc.false_positive_rate[kept], sensitivity=roc.sensitivity[kept]
    )


def without_small_sites(audit: Audit, problem: Problem) -> Audit:
    """Drop the figures of sites with so few people that they describe individuals."""
    people, labels = People(problem), problem.descriptors["site"]
    kept = [
        position
        for position, site in enumerate(audit.sites)
        if people.among(labels == site.site) >= FEWEST_SUMMARISED
    ]
    if not (hidden := len(audit.sites) - len(kept)):
        return audit
    found = audit.differences
    tables = {name: getattr(found, name).iloc[kept] for name in ("outcome", "missing", "shift")}
    sentence = (
        f"Sites with fewer than {FEWEST_SUMMARISED} cases ({hidden:,} of {len(audit.sites):,}) "
        "are in the study, but are not shown one by one."
    )
    return replace(
        audit,
        sites=[audit.sites[each] for each in kept],
        transfer=audit.transfer.iloc[kept, kept],
        differences=replace(found, **tables),
        notes=(*audit.notes, sentence),
        others={name: without_small_sites(each, problem) for name, each in audit.others.items()},
    )
