"""Fits the model and the baseline in every scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from foldwise.data import Data, take_rows
from foldwise.designs import Round, Scheme
from foldwise.engine.execution import Execution
from foldwise.engine.paths.leading import Pairwise
from foldwise.engine.run import replicate
from foldwise.metrics import Metric
from foldwise.notes import first_sentence, note
from foldwise.studies.audit.by_site import BySite
from foldwise.studies.audit.predicting import Model, Tested, baseline_on
from foldwise.studies.audit.sites import Sites
from foldwise.studies.audit.splits import Splits
from foldwise.studies.audit.transfer import Transfer, transfer_of
from foldwise.studies.cautions import note_unseen_classes
from foldwise.studies.failures import explained

SCENARIOS = ("in_sample", "within_site", "pooled", "site_to_site", "leave_site_out")
CONTROL = "control"


class Runs(NamedTuple):
    """One model's predictions by scenario. Those from site to site are kept only as scores."""

    tested: Mapping[str, Tested]
    transfer: Transfer

    def scored(
        self, sites: Sites, metric: Metric, position: int, varying: Sequence[str]
    ) -> dict[str, BySite]:
        """Score every scenario by the metric at `position`; the `varying` ones with influence."""
        found = {
            name: BySite.of(sites, metric, tested, name in varying)
            for name, tested in self.tested.items()
        }
        return found | {"site_to_site": self.transfer.matrices[position].elsewhere(sites)}


def run_scenarios(
    splits: Splits, model: Model, metrics: Sequence[Metric], execution: Execution
) -> tuple[Runs, Runs]:
    """Return the model's runs and the baseline's. Raise if no site can be left out."""
    sites, data = splits.sites, splits.sites.data
    left_out, pooled = [Round.partition(sites.codes)], splits.pooled()
    note_unseen_classes(data, Scheme(splits.design, left_out))
    tested = {"leave_site_out": Tested.join(model.test(data, left_out, execution))}
    if tested["leave_site_out"].predictions is None:
        raise explained(tested["leave_site_out"].error or RuntimeError(), data)
    plain = {"leave_site_out": Tested.join(baseline_on(data, left_out, whole_sites=True))}
    for name, rounds in {"pooled": pooled, CONTROL: splits.control(pooled)}.items():
        tested[name] = Tested.join(model.test(data, rounds, execution, sites.codes))
        plain[name] = Tested.join(baseline_on(data, rounds))
    pieces = [(sites.rows[site], rounds) for site, rounds in splits.within.items()]
    within = replicate(_WithinSite(model, data, pieces), len(pieces), execution, "Within sites")
    for index, found in enumerate((tested, plain)):
        found["within_site"] = Tested.join([Tested.nothing(), *(each[index] for each in within)])
    transfers = [transfer_of(sites, metrics, each, execution) for each in (model, None)]
    tested["in_sample"], plain["in_sample"] = (each.own_rows for each in transfers)
    _note_failures(sites, tested, transfers[0].errors)
    return Runs(tested, transfers[0]), Runs(plain, transfers[1])


@dataclass(frozen=True, eq=False)
class _WithinSite:
    """Cross-validates one site on its own rows, so that the cost doesn't grow with the others'."""

    model: Model
    data: Data
    pieces: Sequence[tuple[np.ndarray, Sequence[Round]]]

    def __call__(self, index: int, execution: Execution) -> tuple[Tested, Tested]:
        rows, rounds = self.pieces[index]
        data = self.data.take(rows)
        if isinstance(self.model.paths[0], Pairwise):
            data = replace(data, X=take_rows(data.X.T, rows).T)
        tested, plain = self.model.test(data, rounds, execution), baseline_on(data, rounds)
        return Tested.join(tested).among(rows), Tested.join(plain).among(rows)


def _note_failures(
    sites: Sites, tested: Mapping[str, Tested], of_single_sites: Mapping[int, BaseException]
) -> None:
    causes: dict[str, list[str]] = {}

    def record(name: str, error: BaseException, where: str) -> None:
        cause = first_sentence(explained(error, sites.data))
        causes.setdefault(cause, []).append(f"{name} ({where})")

    for name, each in tested.items():
        if each.error is not None:
            record(name, each.error, sites.named(np.unique(sites.codes[each.missed])))
    if of_single_sites:
        error = next(iter(of_single_sites.values()))
        record("site_to_site", error, f"trained at {sites.named(of_single_sites)}")
    for cause, places in causes.items():
        note(f"Scores are missing in {', '.join(places)}, where the model failed: {cause}.")
