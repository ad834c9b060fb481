"""Fits the model and the baseline in every scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from foldwise.calls.cautions import note_unseen_classes
from foldwise.calls.failures import explained
from foldwise.common.notes import first_sentence, note
from foldwise.data import Data, take_rows
from foldwise.designs import Round, Scheme
from foldwise.engine.execution.running import Execution
from foldwise.engine.paths.leading import Pairwise
from foldwise.engine.run import replicate
from foldwise.metrics import Metric
from foldwise.studies.audit.by_site import BySite
from foldwise.studies.audit.predicting import Model, Predicted, baseline_on
from foldwise.studies.audit.sites import Sites
from foldwise.studies.audit.splits import Splits
from foldwise.studies.audit.transfer import Transfer, transfer_of

SCENARIOS = ("in_sample", "within_site", "pooled", "site_to_site", "leave_site_out")
CONTROL = "control"


class Runs(NamedTuple):
    """One model's predictions by scenario. Those from site to site are kept only as scores."""

    tested: Mapping[str, Predicted]
    transfer: Transfer

    def scored(self, sites: Sites, metric: Metric, varying: Sequence[str]) -> dict[str, BySite]:
        """Score every scenario, and the `varying` ones with influence."""
        found = {
            name: BySite.of(sites, metric, tested, name in varying)
            for name, tested in self.tested.items()
        }
        return found | {"site_to_site": self.transfer.matrices[metric.name].elsewhere(sites)}


def run_scenarios(
    splits: Splits, model: Model, metrics: Sequence[Metric], execution: Execution
) -> tuple[Runs, list[Runs]]:
    """Return the model's runs and each metric's baseline's. Raise if no site can be left out."""
    sites, data = splits.sites, splits.sites.data
    left_out, pooled = [Round.partition(sites.codes)], splits.pooled()
    note_unseen_classes(data, Scheme(splits.design, left_out))
    tested = {"leave_site_out": Predicted.join(model.test(data, left_out, execution))}
    if tested["leave_site_out"].predictions is None:
        raise explained(tested["leave_site_out"].error or RuntimeError(), data)
    across = {"pooled": pooled, CONTROL: splits.control(pooled)}
    for name, rounds in across.items():
        tested[name] = Predicted.join(model.test(data, rounds, execution, sites.codes))
    pieces = [(sites.rows[site], rounds) for site, rounds in splits.within.items()]
    work = _WithinSite(model, metrics, data, pieces)
    within = replicate(work, len(pieces), execution, "Within sites")

    def runs(found: dict[str, Predicted], position: int, transfer: Transfer) -> Runs:
        own = Predicted.join([Predicted.nothing(), *(each[position] for each in within)])
        return Runs(found | {"within_site": own, "in_sample": transfer.own_rows}, transfer)

    def baseline(position: int, metric: Metric) -> Runs:
        found = {name: baseline_on(data, rounds, metric) for name, rounds in across.items()}
        found["leave_site_out"] = baseline_on(data, left_out, metric, whole_sites=True)
        joined = {name: Predicted.join(each) for name, each in found.items()}
        return runs(joined, position, transfer_of(sites, [metric], None, execution))

    of_model = runs(tested, 0, transfer_of(sites, metrics, model, execution))
    _note_failures(sites, of_model.tested, of_model.transfer.errors)
    return of_model, [baseline(*each) for each in enumerate(metrics, start=1)]


@dataclass(frozen=True, eq=False)
class _WithinSite:
    """Cross-validates one site on its own rows, so that the cost doesn't grow with the others'."""

    model: Model
    metrics: Sequence[Metric]
    data: Data
    pieces: Sequence[tuple[np.ndarray, Sequence[Round]]]

    def __call__(self, index: int, execution: Execution) -> list[Predicted]:
        """Return the model's predictions, and then those of each metric's baseline."""
        rows, rounds = self.pieces[index]
        data = self.data.take(rows)
        if isinstance(self.model.paths[0], Pairwise):
            data = replace(data, X=take_rows(data.X.T, rows).T)
        found = [self.model.test(data, rounds, execution)]
        found += [baseline_on(data, rounds, metric) for metric in self.metrics]
        return [Predicted.join(each).among(rows) for each in found]


def _note_failures(
    sites: Sites, tested: Mapping[str, Predicted], of_single_sites: Mapping[int, BaseException]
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
