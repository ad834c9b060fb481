"""What a saved model knows of its table, and how that is applied to a new one."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import FoldwiseError
from foldwise.tables.cells import Reading
from foldwise.tables.column import Kind
from foldwise.tables.findings import Finding, counted, named, option, quoted
from foldwise.tables.missing import missing_codes
from foldwise.tables.outcome import Outcome
from foldwise.tables.predictors import check_finite
from foldwise.tables.prepare import described_rows, kinds_for
from foldwise.tables.problem import Problem, as_predictor, keywords_for, matrix_of
from foldwise.tables.read import load
from foldwise.tables.roles import Roles
from foldwise.tables.spelling import Names, tidy
from foldwise.tables.table import Table, name_of

FAR = 3  # times the reach of the training values


@dataclass(frozen=True)
class Predictor:
    """One column of `X`."""

    name: str
    kind: Kind  # number, date or category
    fill: float  # what stands in `X` for a missing value: the median, or the commonest level
    levels: tuple[Any, ...] | None = None
    reach: float | None = None  # how far from `fill` the training values went


@dataclass(frozen=True, eq=False)
class NewRows:
    """A new table in the form that the model was fitted on."""

    table: Table
    frame: pd.DataFrame  # the predictors under their saved names and labels, with gaps
    X: np.ndarray  # as `Problem.X`, with gaps filled
    y: np.ndarray | None
    descriptors: dict[str, np.ndarray]
    keywords: dict[str, Any]
    findings: tuple[Finding, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """Every finding as a sentence."""
        return tuple(each.sentence for each in self.findings)


@dataclass(frozen=True)
class Schema:
    """The predictors, the target and the reading options of a problem, without its rows."""

    predictors: tuple[Predictor, ...]
    outcome: Outcome
    descriptors: dict[str, str]  # columns by role: group, weight, site
    na: dict[str, list[str]]
    reading: Reading

    @classmethod
    def of(cls, problem: Problem) -> "Schema":
        """Describe a problem."""
        predictors = []
        for name, values in zip(problem.frame, problem.X.T, strict=True):
            seen, levels = values[~np.isnan(values)], problem.levels.get(name)
            if levels is None:
                kind, fill = problem.table.kind(name), float(np.median(seen))
                predictors.append(
                    Predictor(name, kind, fill, reach=float(np.abs(seen - fill).max()))
                )
            else:
                kind = "date" if problem.table.kind(name) == "date" else "category"
                fill = float(np.bincount(seen.astype(int)).argmax())
                predictors.append(Predictor(name, kind, fill, tuple(levels)))
        roles = problem.roles.descriptors
        return cls(
            tuple(predictors),
            problem.outcome,
            {role: roles[role] for role in ("group", "weight", "site") if role in roles},
            missing_codes(problem.roles.na, problem.table.cells),
            problem.table.cells.reading,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what JSON can hold."""
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Schema":
        """Undo `to_dict`. A damaged record raises KeyError, TypeError or ValueError."""

        def with_tuples(record: Mapping[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in dict(record).items()}

        return cls(
            tuple(Predictor(**with_tuples(each)) for each in saved["predictors"]),
            Outcome(**with_tuples(saved["outcome"])),
            dict(saved["descriptors"]),
            {name: list(codes) for name, codes in dict(saved["na"]).items()},
            Reading(**saved["reading"]),
        )

    def apply(
        self,
        data: Any,
        reading: Reading | None = None,
        *,
        labelled: bool = False,
        na: Sequence[str] = (),
        roles: Mapping[str, str | None] | None = None,
    ) -> NewRows:
        """Read a file or a frame for the saved model.

        With `labelled`, the target is needed and rows without it are left out. `roles` names the
        target, group, weight or site column where the new table calls it something else.
        """
        wanted = [each.name for each in self.predictors]
        numeric = [each.name for each in self.predictors if each.kind == "number"]
        cells = load(data, wanted, reading, None if labelled else numeric)
        names = Names(cells.frame.columns)
        if absent := [name for name in wanted if names.find(name) is None]:
            raise FoldwiseError(
                f"The model needs {named(absent)}, which {name_of(cells)} lacks; "
                "add or rename columns so that it has them."
            )
        described = self._described(names, roles or {}) if labelled else {}
        kinds = kinds_for(Roles(**{"target": "", **described}))  # type: ignore[arg-type]
        kinds |= {names[each.name]: each.kind for each in self.predictors}
        if labelled:
            is_amount = self.outcome.classes is None or (
                self.outcome.rule and not self.outcome.labels
            )
            kinds[described["target"]] = "number" if is_amount else "category"
        table = Table.of(
            cells,
            self._na(names, missing_codes(na, cells), described),
            kinds,
            self.reading,
            keep=kinds,
            only=True,
        )
        findings = [*table.findings, *table.require(kinds)]
        rows = described_rows(table, described, findings)
        frame = pd.DataFrame(
            {each.name: _values(rows[names[each.name]], each) for each in self.predictors}
        )
        X = self._matrix(frame, findings)
        y = self.outcome.values(rows[described["target"]]) if labelled else None
        others = {
            role: rows[name].to_numpy() for role, name in described.items() if role != "target"
        }
        keywords = keywords_for(others, self.outcome.event)
        return NewRows(table, frame, X, y, others, keywords, tuple(findings))

    def _described(self, names: Names, roles: Mapping[str, str | None]) -> dict[str, str]:
        found = {role: names.find(name) for role, name in self.descriptors.items()}
        found = {"target": names[roles.get("target") or self.outcome.name], **found}
        found |= {role: names[name] for role, name in roles.items() if name}
        return {role: name for role, name in found.items() if name}

    def _na(
        self, names: Names, codes: dict[str, list[str]], described: dict[str, str]
    ) -> dict[str, list[str]]:
        """Add the saved missing codes to `codes`, under the new table's names."""
        for saved, values in self.na.items():
            is_target = saved == self.outcome.name and described
            if name := described["target"] if is_target else names.find(saved):
                codes.setdefault(name, []).extend(values)
        return codes

    def _matrix(self, frame: pd.DataFrame, findings: list[Finding]) -> np.ndarray:
        """Return `X`, and respell the labels of `frame` as the model knows them."""
        levels = {each.name: each.levels for each in self.predictors if each.levels is not None}
        X, gaps = matrix_of(frame, levels), {}
        for each, values in zip(self.predictors, X.T, strict=True):
            is_missing = np.isnan(values)
            if each.levels is not None:
                if (is_new := values == len(each.levels)).any():
                    findings.append(_unseen(frame[each.name][is_new]))
                respelled = pd.Series(values, frame.index).map(dict(enumerate(each.levels)))
                frame[each.name] = (
                    respelled.mask(is_new, frame[each.name]) if is_new.any() else respelled
                )
            elif each.reach and (is_far := np.abs(values - each.fill) > FAR * each.reach).any():
                findings.append(_far_out(each, values[is_far]))
            if is_missing.any():
                gaps[each.name], values[is_missing] = is_missing, each.fill
        if gaps:
            count = int(np.any(list(gaps.values()), axis=0).sum())
            sentence = (
                f"Missing values of {named(gaps)}, in {counted(count, 'row')}, were filled in "
                "with the training table's median or commonest label."
            )
            is_open = any(each.all() for each in gaps.values())
            findings.append(Finding("missing", sentence, tuple(gaps), None, is_open))
        return X


def _values(column: pd.Series, predictor: Predictor) -> pd.Series:
    check_finite(column)
    if predictor.levels is None and column.count():
        is_date = column.dtype.kind == "M"
        if is_date != (predictor.kind == "date"):
            raise FoldwiseError(
                f"{quoted(column.name)} held {predictor.kind}s when the model was fitted, but not "
                "here; write it as it was written then."
            )
    return as_predictor(column, predictor.levels is not None)


def _far_out(predictor: Predictor, values: np.ndarray) -> Finding:
    sentence = (
        f"{quoted(predictor.name)} is far outside what the model was fitted on in "
        f"{counted(len(values), 'row')} ({values[0]:g}, where {predictor.fill:g} was typical); "
        "check its units, and its codes for missing values."
    )
    return Finding("far out", sentence, (predictor.name,), is_open=True)


def _unseen(cells: pd.Series) -> Finding:
    name, labels = str(cells.name), [tidy(each) for each in cells.unique()]
    remedy = option("na", f"{name}={labels[0]}")
    sentence = (
        f"The model has not met {named(labels, 4)} in {quoted(name)} "
        f"({counted(len(cells), 'row')}), and treats it as none of the labels it knows; "
        f"correct a misspelling, or add {remedy} if it means missing."
    )
    return Finding("unseen labels", sentence, (name,), remedy, is_open=True)
