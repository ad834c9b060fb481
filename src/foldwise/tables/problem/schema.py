"""What a saved model knows of its table, and how that is applied to a new one."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.data.levels import GAP
from foldwise.tables.findings import Finding, counted, named, quoted, rows_named
from foldwise.tables.parse.missing import missing_codes
from foldwise.tables.parse.spelling import Names
from foldwise.tables.parse.table import Table, name_of
from foldwise.tables.problem.grouping import groups_for_testing
from foldwise.tables.problem.measure import Measure, Predictor
from foldwise.tables.problem.novelty import far_out, refused_unless, strange_labels, unseen
from foldwise.tables.problem.predictors import check_finite
from foldwise.tables.problem.prepare import check_role, described_rows, kinds_for
from foldwise.tables.problem.problem import Problem, as_predictor, keywords_for, matrix_of
from foldwise.tables.problem.roles import Roles
from foldwise.tables.problem.status import Status
from foldwise.tables.problem.target import Target
from foldwise.tables.read.cells import Cells, Reading
from foldwise.tables.read.load import load

_KEPT_ROLES = ("exposure", "group", "weight", "site")


_FILLED = {
    "median": "filled in with the training table's median or commonest label",
    "model": "filled in: numbers from the other predictors, and labels with the commonest",
    "kept": "left for the model, which has its own branch for a gap",
}


@dataclass(frozen=True, eq=False)
class NewRows:
    """A new table in the form that the model was fitted on.

    `frame` has the index of the data frame that came in; a file's rows count from zero.
    """

    table: Table
    numbers: pd.Index  # of the rows, as in `table.cells`
    frame: pd.DataFrame  # the predictors under their saved names and labels, with gaps
    X: np.ndarray  # as `Problem.X`, with gaps filled as far as the model needs
    y: np.ndarray | None
    descriptors: dict[str, np.ndarray]
    keywords: dict[str, Any]
    findings: tuple[Finding, ...]
    problem: Problem | None = None  # labelled rows, under the new table's own names

    @property
    def notes(self) -> tuple[str, ...]:
        """Every finding as a sentence."""
        return tuple(each.sentence for each in self.findings)

    def written(self) -> pd.DataFrame:
        """Return the table's cells as they were written: 080 and 1.50, not 80 and 1.5."""
        cells = self.table.cells
        if cells.source is None or cells.is_typed or isinstance(cells.source.given, bytes):
            return cells.frame
        return load(cells.source.given, list(self.frame), cells.reading, numeric=()).frame


@dataclass(frozen=True)
class Schema:
    """The predictors, the target and the reading options of a problem, without its rows."""

    predictors: tuple[Predictor, ...]
    outcome: Target  # named as in the model file
    descriptors: dict[str, str]  # columns by role: exposure, group, weight, site
    na: dict[str, list[str]]
    reading: Reading
    measures: dict[str, Measure] | None  # of numbers and dates; None if the file has no record
    # What it takes to find groups as `fit` did. `left_out` is None if the user settled them.
    identifiers: tuple[str, ...] = ()
    left_out: dict[str, str] | None = None
    gaps: str = "median"  # or the "model" fills those in numbers, or they are all "kept" for it

    @classmethod
    def of(cls, problem: Problem) -> "Schema":
        """Describe a problem."""
        predictors, measures, cells = [], {}, problem.table.cells
        for name, values in zip(problem.frame, problem.X.T, strict=True):
            seen, levels = values[~np.isnan(values)], problem.levels.get(name)
            if levels is None:
                kind, fill = problem.table.kind(name), float(np.median(seen))
                predictors.append(
                    Predictor(name, kind, fill, reach=float(np.abs(seen - fill).max()))
                )
                measures[name] = Measure.of(seen, cells.frame[name])
            else:
                kind = "date" if problem.table.kind(name) == "date" else "category"
                has_gaps = len(seen) < len(values)
                commonest = int(np.bincount(seen.astype(int)).argmax())
                fill = GAP if has_gaps else float(commonest)
                predictors.append(Predictor(name, kind, fill, tuple(levels), commonest=commonest))
        roles = problem.roles.descriptors
        for name in filter(None, [*problem.target.amounts.values(), problem.roles.exposure]):
            measures[name] = Measure.of(problem.column(name).to_numpy(float), cells.frame[name])
        return cls(
            tuple(predictors),
            problem.target,
            {role: roles[role] for role in _KEPT_ROLES if role in roles},
            missing_codes(problem.roles.na, cells),
            replace(cells.reading, verbatim=tuple(sorted(problem.table.verbatim))),
            measures,
        )

    def finding_groups(self, problem: Problem) -> "Schema":
        """Return the schema under which each labelled table shows its own groups."""
        return replace(
            self,
            descriptors={role: name for role, name in self.descriptors.items() if role != "group"},
            identifiers=problem.identifiers,
            left_out=problem.left_out,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what JSON can hold."""
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Schema":
        """Undo `to_dict`. A damaged record raises KeyError, TypeError or ValueError."""

        def with_tuples(record: Mapping[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in dict(record).items()}

        measures, kind = saved["measures"], Status if "followup" in saved["outcome"] else Target
        return cls(
            tuple(Predictor(**with_tuples(each)) for each in saved["predictors"]),
            kind(**with_tuples(saved["outcome"])),
            dict(saved["descriptors"]),
            {name: list(codes) for name, codes in dict(saved["na"]).items()},
            Reading(**saved["reading"]),
            measures and {name: Measure(**with_tuples(each)) for name, each in measures.items()},
            tuple(saved["identifiers"]),
            None if saved["left_out"] is None else dict(saved["left_out"]),
            {each: each for each in _FILLED}[saved["gaps"]],
        )

    def apply(
        self,
        data: Any,
        reading: Reading | None = None,
        *,
        labelled: bool = False,
        na: Sequence[str] = (),
        roles: Mapping[str, str | None] | None = None,
        extrapolate: bool = False,
        also: Sequence[str] = (),
    ) -> NewRows:
        """Read a file or a frame for the saved model.

        With `labelled`, the target is needed and rows without it are left out. `roles` names the
        target, follow-up, exposure, group, weight or site column where the new table calls it
        something else; the group may be none. `also` names other columns to read.
        Without `extrapolate`, a column that plainly means something else is refused.
        """
        wanted = [each.name for each in self.predictors]
        # Numbers are read much faster as numbers, but a pipe can't be read again for its cells.
        is_file = isinstance(data, str | os.PathLike) and Path(data).expanduser().is_file()
        numeric = [each.name for each in self.predictors if each.kind == "number" and is_file]
        cells = load(data, wanted, reading, None if labelled else numeric)
        names = Names(cells.frame.columns)
        if absent := [name for name in wanted if names.find(name) is None]:
            raise FoldwiseError(
                f"The model needs {named(absent)}, which {name_of(cells)} lacks; "
                "add or rename columns so that it has them."
            )
        described = self._described(names, roles or {}) if labelled else {}
        described |= self._exposure(names, (roles or {}).get("exposure"))
        kinds = kinds_for(Roles(**{"target": "", **described}))  # type: ignore[arg-type]
        kinds |= {names[each.name]: each.kind for each in self.predictors}
        if labelled:
            kinds[described["target"]] = (
                "number" if self.outcome.is_written_as_amounts else "category"
            )
        renamed = {name: names[name] for name in wanted}
        renamed |= self._of_outcome(described)
        cells = self._with_verbatim(cells, renamed, described)
        used = [*dict.fromkeys([*kinds, *described.values(), *names.split(also)])]
        table = Table.of(
            cells,
            self._na(names, missing_codes(na, cells), described),
            kinds,
            self.reading,
            keep=used,
            only=True,
            every_row=not labelled,
            levels={renamed[name]: each for name, each in self._labels.items() if name in renamed},
        )
        findings = [*table.findings, *table.require(used)]
        rows = described_rows(table, described, findings) if labelled else _with_blank_rows(table)
        if "exposure" in described and not labelled:
            findings += _without_exposure(rows[described["exposure"]])
        frame = pd.DataFrame(
            {each.name: _values(rows[names[each.name]], each) for each in self.predictors}
        )
        X = self._matrix(frame)
        columns = dict(zip(wanted, X.T, strict=True))
        for name in self.outcome.amounts.values() if labelled else ():
            columns[name] = rows[renamed[name]].to_numpy(float)
        # One exposure for all new rows is a period that the user chose.
        if "exposure" in described and (labelled or rows[described["exposure"]].nunique() > 1):
            columns[self.descriptors["exposure"]] = rows[described["exposure"]].to_numpy(float)
        written = {old: cells.frame[new] for old, new in renamed.items()}
        if misfits := self._misfits(columns, frame, written):
            findings += refused_unless(extrapolate, misfits)
        findings += self._oddities(X, frame, misfits)
        findings += self.fill(X)
        y = self.outcome.y_of(rows, described) if labelled else None
        others = {
            role: rows[name].to_numpy() for role, name in described.items() if role != "target"
        }
        problem = None if y is None else self._problem(table, rows, described, y)
        if problem and self.left_out is not None and not (roles or {}).get("group"):
            groups, found = groups_for_testing(problem)
            others |= {} if groups is None else {"group": groups}
            findings += found
        if y is not None:
            self.outcome.check_testable(y, others.get("weight"))
        keywords = keywords_for(others, self.outcome.event, self.outcome.outcome.horizon)
        is_frame = isinstance(data, pd.DataFrame)
        frame.index = data.index[rows.index - 1] if is_frame else pd.RangeIndex(len(frame))
        problem = problem and replace(problem, descriptors=others)
        return NewRows(table, rows.index, frame, X, y, others, keywords, tuple(findings), problem)

    @property
    def _labels(self) -> dict[str, tuple[Any, ...]]:
        """The labels that the model knows, by column, the target's among them."""
        labels = {each.name: each.levels for each in self.predictors if each.kind == "category"}
        if not self.outcome.is_written_as_amounts:
            labels[self.outcome.name] = self.outcome.labels or self.outcome.classes
        return {name: each for name, each in labels.items() if each}

    def _described(self, names: Names, roles: Mapping[str, str | None]) -> dict[str, str]:
        found = {role: names.find(name) for role, name in self.descriptors.items()}
        target = names[roles.get("target") or self.outcome.name]
        found = {"target": target, **found}
        followup = self.outcome.amounts.get("followup")
        if followup is None and roles.get("followup"):
            raise FoldwiseError("This model is not of the time to an event; drop --followup.")
        if followup is not None:
            found["followup"] = roles.get("followup") or names.find(followup)
            if found["followup"] is None:
                raise FoldwiseError(
                    f"The model's follow-up was {quoted(followup)}, which this table lacks; name "
                    "its column with --followup."
                )
        features = [each.name for each in self.predictors]
        if Roles(target, features, group=roles.get("group")).declines_groups(names):
            roles, found = {**roles, "group": None}, {**found, "group": None}
        found |= {role: names[name] for role, name in roles.items() if name}
        return {role: name for role, name in found.items() if name}

    def _exposure(self, names: Names, given: str | None) -> dict[str, str]:
        """Find the column that a model of rates needs even to predict."""
        if (saved := self.descriptors.get("exposure")) is None:
            if given:
                raise FoldwiseError("This model was fitted without an exposure; drop --exposure.")
            return {}
        if (name := names[given] if given else names.find(saved)) is None:
            raise FoldwiseError(
                f"The model needs each row's exposure, {quoted(saved)}, which this table lacks; "
                "add that column, or name another with --exposure."
            )
        return {"exposure": name}

    def _of_outcome(self, described: dict[str, str]) -> dict[str, str]:
        """Give the new table's name for each of the outcome's columns that is read."""
        saved = {"target": self.outcome.name, **self.outcome.amounts}
        saved |= {role: name for role, name in self.descriptors.items() if role == "exposure"}
        return {name: described[role] for role, name in saved.items() if role in described}

    def _problem(
        self, table: Table, rows: pd.DataFrame, described: dict[str, str], y: np.ndarray
    ) -> Problem:
        """Pose labelled rows as `fit` would have, as far as groups and subgroups depend on it."""
        cells = table.cells.frame
        names, left_out = Names(cells.columns), self.left_out or {}
        left_out = {new: why for old, why in left_out.items() if (new := names.find(old))}
        identifiers = tuple(filter(None, map(names.find, self.identifiers)))
        unread = [name for name in dict.fromkeys([*identifiers, *left_out]) if name not in rows]
        rows = rows.join(cells[unread])
        codes = self._na(names, {}, described)
        na = [f"{name}={code}" for name in identifiers for code in codes.get(name, ())]
        frame = pd.DataFrame(
            {names[each.name]: _values(rows[names[each.name]], each) for each in self.predictors}
        )
        levels = {names[each.name]: list(each.levels) for each in self.predictors if each.levels}
        roles = Roles(
            described["target"],
            na=na,
            time=described.get("time"),
            followup=described.get("followup"),
            exposure=described.get("exposure"),
        )
        return Problem(
            roles, table, rows, frame, levels, self.outcome, y, {}, left_out, identifiers, ()
        )

    def _na(
        self, names: Names, codes: dict[str, list[str]], described: dict[str, str]
    ) -> dict[str, list[str]]:
        """Add the saved missing codes to `codes`, under the new table's names."""
        for saved, values in self.na.items():
            if name := self._of_outcome(described).get(saved) or names.find(saved):
                codes.setdefault(name, []).extend(values)
        return codes

    def _with_verbatim(
        self, cells: Cells, renamed: dict[str, str], described: dict[str, str]
    ) -> Cells:
        """Take as written the columns that were in training, under the new table's names."""
        known = renamed | {old: described.get(role, "") for role, old in self.descriptors.items()}
        known |= {old: Names(cells.frame.columns).find(old) or "" for old in self.identifiers}
        saved = filter(None, map(known.get, self.reading.verbatim))
        verbatim = (*cells.reading.verbatim, *saved)
        return replace(cells, reading=replace(cells.reading, verbatim=verbatim))

    def _matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """Return `X` with its gaps, and respell the labels of `frame` as the model knows them."""
        levels = {each.name: each.levels for each in self.predictors if each.levels is not None}
        X = matrix_of(frame, levels)
        for name, values in zip(frame, X.T, strict=True):
            if name in levels:
                labels, known = frame[name], levels[name]
                if name in self.reading.verbatim and isinstance(known[0], str):
                    values[labels.notna() & ~labels.astype("str").isin(known)] = len(known)
                is_new = values == len(known)
                respelled = pd.Series(values, frame.index).map(dict(enumerate(known)))
                frame[name] = respelled.mask(is_new, labels) if is_new.any() else respelled
        return X

    def _misfits(
        self, columns: dict[str, np.ndarray], frame: pd.DataFrame, cells: dict[str, pd.Series]
    ) -> dict[str, str]:
        """Say how each column that plainly means something else than in training shows it."""
        if self.measures is None:
            return {}
        found, predictors = {}, {each.name: each for each in self.predictors}
        for name, values in columns.items():
            predictor, seen = predictors.get(name), values[~np.isnan(values)]
            if predictor and predictor.kind == "date":
                continue
            if predictor and predictor.levels is not None:
                found[name] = strange_labels(frame[name].dropna(), seen, predictor.levels)
            else:
                found[name] = self.measures[name].misfit(seen, cells[name])
        return {name: words for name, words in found.items() if words}

    def _oddities(
        self, X: np.ndarray, frame: pd.DataFrame, told: Collection[str]
    ) -> Iterator[Finding]:
        """Point to labels and values that the model has not met."""
        for each, values in zip(self.predictors, X.T, strict=True):
            if each.levels is not None:
                if (is_new := values == len(each.levels)).any():
                    yield unseen(frame[each.name][is_new])
            elif each.name not in told:
                measure = (self.measures or {}).get(each.name)
                yield from far_out(each, measure, values[~np.isnan(values)])

    def fill(self, X: np.ndarray) -> list[Finding]:
        """Fill the gaps of `X` in place, and say where that was a guess."""
        gaps, empty = {}, []
        for each, values in zip(self.predictors, X.T, strict=True):
            is_missing = np.isnan(values)
            if self.gaps == "median" or (self.gaps == "model" and each.levels is not None):
                values[is_missing] = each.fill
            if is_missing.any() and (each.levels is None or each.fill != GAP):
                gaps[each.name] = is_missing
            elif is_missing.all():
                empty.append(each.name)
        findings = []
        if gaps:
            count = int(np.any(list(gaps.values()), axis=0).sum())
            where = f"{named(gaps)}, in {counted(count, 'row')}"
            sentence = f"Missing values of {where}, were {_FILLED[self.gaps]}."
            is_open = any(each.all() for each in gaps.values())
            findings.append(Finding("missing", sentence, tuple(gaps), None, is_open))
        if empty:
            sentence = f"No row has a value of {named(empty)}, so all count as gaps."
            findings.append(Finding("missing", sentence, tuple(empty), None, True))
        return findings


def _without_exposure(column: pd.Series) -> list[Finding]:
    """Check the exposures of rows that are to be predicted, and point to those that have none."""
    known = column.dropna()
    if known.empty:
        raise FoldwiseError(f"No row has an exposure in {quoted(column.name)}; fill that column.")
    check_role("exposure", known)
    rows = rows_named(column.index[column.isna()]) if column.hasnans else None
    sentence = f"There is no prediction for {rows}, where {quoted(column.name)} is missing."
    return [Finding("missing", sentence, (str(column.name),), None, True)] if rows else []


def _with_blank_rows(table: Table) -> pd.DataFrame:
    """Put back the empty rows among the data, unless they only space out the others."""
    kept, cells = table.frame.index, table.cells.frame
    if kept[-1] - kept[0] + 1 == len(kept):
        return table.frame
    between = cells.loc[kept[0] : kept[-1]]
    blank = between.index[between.isna().all(axis=1)]
    is_spacing = len(blank) >= max(len(kept) - 1, 2)
    return table.frame if is_spacing else table.frame.reindex(kept.union(blank))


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
