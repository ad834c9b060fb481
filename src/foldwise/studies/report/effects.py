"""What each predictor does in the unpenalised model, as contrasts and curves that can be read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.display import Summary, TextTable, number
from foldwise.common.result import Result
from foldwise.families import WITH_TERMS
from foldwise.families.additive.named import all_bent
from foldwise.studies.coefficients import Coefficients
from foldwise.studies.coefficients.confidence import rule_of
from foldwise.studies.coefficients.result import RATIOS, Bounded
from foldwise.studies.report.plain_fit import PlainFit
from foldwise.studies.report.privacy import FEWEST_NAMED, FEWEST_SUMMARISED, People
from foldwise.tables.findings import counted
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.terms import Terms

MOST_CURVES, POINTS = 9, 31
MOST_SETTINGS = 6  # of the other predictor in an interaction
WIDEST = np.log(1e6)  # an interval for a ratio that spans more says nothing
TAIL = 0.025  # the share of rows beyond each end of a curve


@dataclass(frozen=True)
class Contrast:
    """The change in the linear predictor as one predictor goes from `reference` to `value`."""

    predictor: str
    value: str
    reference: str
    where: str  # the setting of a predictor that it interacts with, if any
    estimate: float
    low: float
    high: float
    per_unit: float | None  # for a straight effect, unless the step is one unit already

    @property
    def comparison(self) -> str:
        """Say what is set against what."""
        return f"{self.value} vs {self.reference}" + (f", at {self.where}" if self.where else "")


@dataclass(frozen=True, eq=False)
class EffectCurve:
    """The change in the linear predictor from a predictor's median to each of its `values`."""

    predictor: str
    where: str
    median: float
    values: np.ndarray
    estimates: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class EffectCurves(Result):
    """Curves for the strongest of the `bent` predictors."""

    curves: list[EffectCurve]
    bent: int
    ratio: str | None
    event: Any

    view = "effect_curves"

    def summary(self) -> Summary:
        return [f"Curves for {len(self.curves):,} of {counted(self.bent, 'bent predictor')}."]

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point, on the scale of the linear predictor."""
        return pd.concat([pd.DataFrame(vars(each)) for each in self.curves], ignore_index=True)


@dataclass(frozen=True, eq=False, repr=False)
class Effects(Result):
    """Differences, or where `ratio` names a kind of ratio, their logarithms."""

    contrasts: list[Contrast]
    curves: EffectCurves | None
    ratio: str | None
    event: Any
    level: float
    imputations: int  # 0 where no number has a gap
    imputed_rows: int
    notes: tuple[str, ...]

    view = "effects"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each contrast, as a difference or a ratio."""
        frame = pd.DataFrame(map(vars, self.contrasts))
        if self.ratio is None:
            return frame
        figures = ["estimate", "low", "high", "per_unit"]
        with np.errstate(over="ignore"):
            frame[figures] = np.exp(frame[figures].astype(float))
        return frame.rename(columns={"estimate": f"{self.ratio}_ratio"})

    def summary(self) -> Summary:
        what = f"{self.ratio} ratio" if self.ratio else "difference"
        figures = self.to_frame().iloc[:, 4:7].to_numpy()
        rows = [
            [each.predictor, each.comparison, *(number(value, 3) for value in values)]
            for each, values in zip(self.contrasts, figures, strict=True)
        ]
        return [TextTable(["predictor", "comparison", what, "low", "high"], rows)]


def as_modelled(problem: Problem, chosen: str) -> Problem:
    """Return the problem with the very terms that a named model has."""
    if chosen == "additive":
        return all_bent(problem)
    return problem if chosen in WITH_TERMS else replace(problem, asked=Terms())


def effects_of(
    problem: Problem, level: float, chosen: str, seed: int
) -> tuple[Coefficients, Effects]:
    """Fit all rows without a penalty, and read the fit term by term and predictor by predictor."""
    reader = _Reader(PlainFit(as_modelled(problem, chosen), chosen, seed), level)
    coefficients, terms = reader.coefficients(), reader.fit.terms
    contrasts = [each for j in range(problem.X.shape[1]) for each in reader.contrasts(j)]
    curves = list(reader.curves())
    heights = [-np.ptp(each.estimates) for each in curves]
    shown = [curves[k] for k in np.sort(np.argsort(heights, kind="stable")[:MOST_CURVES])]
    named = coefficients.ratio, coefficients.event
    return coefficients, Effects(
        contrasts,
        EffectCurves(shown, len(curves), *named) if curves else None,
        *named,
        level,
        len(reader.fit.fits) if terms.gaps else 0,
        terms.gaps.rows if terms.gaps else 0,
        tuple(reader.notes(contrasts)),
    )


class _Reader:
    """Sets rows against each other that differ in one predictor, and are otherwise typical."""

    def __init__(self, fit: PlainFit, level: float) -> None:
        self.fit, self.layout, self.level = fit, fit.layout, level
        self.problem, self.people, self.hidden = fit.layout.problem, People(fit.layout.problem), 0
        link = fit.terms.link
        self.has_ratios = link.event is not None or link.quantity in RATIOS
        self.bent = sorted({*self.layout.shifts, *self.layout.learnt["bent"].tolist()})

    def coefficients(self) -> Coefficients:
        fit, terms, X = self.fit, self.fit.terms, self.layout.build(self.layout.X)
        # A term that sets a few people apart has their outcome for a coefficient.
        is_shown = [self._are_enough(~np.isnan(x) & (x != np.nanmedian(x))) for x in X.T]
        found = fit.bounds(np.eye(X.shape[1])[is_shown], self.level)
        names, deviations = np.array(terms.names)[is_shown], fit.matrix.std(axis=0)[is_shown]
        if terms.link.has_level:
            found = np.hstack([fit.bounds(np.zeros((1, X.shape[1])), self.level, 1.0), found])
            names, deviations = np.r_[["intercept"], names], np.r_[0, deviations]
        estimates, low, high = found
        meaning = Bounded.by_confidence(
            estimates, low, high, self.level, *rule_of(fit.fits)
        ).meaning
        return Coefficients(
            terms=names.tolist(),
            estimates=estimates,
            low=low,
            high=high,
            method="confidence",
            level=self.level,
            meaning=meaning,
            n=terms.data.n,
            event=terms.link.event,
            deviations=deviations,
            notes=(),
            quantity=terms.link.quantity,
        )

    def contrasts(self, j: int) -> Iterator[Contrast]:
        is_label = j in self.problem.categorical
        if is_label:
            reference = self.layout.typical[j]
            values = [each for each in self.layout.levels(j) if each != reference]
        else:
            reference, *values = self._quartiles(j)
        for setting in self._settings(j):
            for value in values:
                cell = {k: each for k, each in setting.items() if self._is_discrete(k)}
                sides = [self._rows_at({j: each} | cell) for each in (value, reference)]
                if not all(map(self._are_enough, sides)):
                    self.hidden += 1
                    continue
                found = self._between(j, np.array([value]), reference, setting)[:, 0].tolist()
                if not all((side & self.fit.is_fitted).any() for side in sides):
                    found = [np.nan] * 3
                has_unit = not is_label and j not in self.bent and value - reference != 1
                yield Contrast(
                    self.layout.columns[j],
                    self._worded(j, value),
                    self._worded(j, reference),
                    self._where(j, setting),
                    found[0],
                    found[1],
                    found[2],
                    found[0] / (value - reference) if has_unit else None,
                )

    def curves(self) -> Iterator[EffectCurve]:
        count = self.people.among
        for j in self.bent:
            column = self.problem.X[:, j]
            tail = max(TAIL, FEWEST_SUMMARISED / count(~np.isnan(column)))
            low, median, high = np.nanquantile(column, np.clip([tail, 0.5, 1 - tail], 0, 1))
            if not low < high:
                continue
            # Points go where the rows are too, since a skewed predictor bends among its low values.
            usual = np.nanquantile(column, np.linspace(tail, 1 - tail, POINTS))
            values = 0.7 * usual + 0.3 * np.linspace(low, high, POINTS)
            values = np.unique(np.r_[values, median])
            estimates, lows, highs = self._between(j, values, median, {})
            where = self._where(j, {})
            if (is_known := np.isfinite(estimates)).mean() > 0.5:
                name = self.layout.columns[j]
                points = np.array([values, estimates, lows, highs])[:, is_known]
                yield EffectCurve(name, where, median, *points)

    def notes(self, contrasts: list[Contrast]) -> Iterator[str]:
        if apart := self.people.among(~self.fit.is_fitted):
            few = f"{apart:,} cases" if apart >= FEWEST_NAMED else "a few cases"
            yield (
                "Some labels or values always go with one outcome, so their ratio has no finite "
                f"estimate. Their rows ({few}) say nothing of the other effects, and were set "
                "aside."
            )
        if any(np.isnan(each.estimate) for each in contrasts):
            yield (
                "An effect is n/a where it has no finite estimate, or where other predictors "
                "all but determine that one."
            )
        if self.hidden:
            yield (
                f"Comparisons that set fewer than {FEWEST_NAMED} cases apart ({self.hidden:,}) are "
                "in the model, but are not shown."
            )

    def _between(
        self, j: int, values: np.ndarray, reference: float, setting: dict[int, float]
    ) -> np.ndarray:
        rows = np.tile(self.layout.typical, (len(values) + 1, 1))
        for k, each in {j: np.r_[reference, values], **setting}.items():
            rows[:, k] = self.layout.scaled(k, np.asarray(each))
        terms = self.layout.build(rows)
        found = self.fit.bounds(terms[1:] - terms[0], self.level)
        return np.where(self.has_ratios & (found[2] - found[1] > WIDEST), np.nan, found)

    def _quartiles(self, j: int) -> list[float]:
        """Return a number's quartiles, or if they coincide, their value and the others' median."""
        known = self.problem.X[:, j][~np.isnan(self.problem.X[:, j])]
        if len(distinct := np.unique(known)) <= 2:
            return distinct.tolist()
        low, high = np.quantile(known, [0.25, 0.75]).tolist()
        if low < high:
            return [low, high]
        above, below = known[known > low], known[known < low]
        return sorted([low, float(np.median(above if len(above) >= len(below) else below))])

    def _typical(self, j: int) -> float:
        is_label = j in self.problem.categorical
        return float(self.layout.typical[j] if is_label else np.nanmedian(self.problem.X[:, j]))

    def _partners(self, j: int) -> list[int]:
        return [sum(pair) - j for pair in self.layout.pairs if j in pair]

    def _settings(self, j: int) -> list[dict[int, float]]:
        """List where to read an effect: at the commoner labels or the quartiles of each partner."""
        settings = []
        for k in self._partners(j):
            if k in self.problem.categorical:
                levels, counts = np.unique_counts(self.layout.X[:, k])
                common = levels[np.argsort(-counts, kind="stable")[:MOST_SETTINGS]]
                settings += [{k: each} for each in self.layout.levels(k) if each in common]
            else:
                settings += [{k: each} for each in self._quartiles(k)]
        return settings or [{}]

    def _rows_at(self, setting: dict[int, float]) -> np.ndarray:
        """Mark the rows with these labels, and with these numbers or ones further out."""
        is_there = np.ones(len(self.layout.X), bool)
        for j, value in setting.items():
            if j in self.problem.categorical:
                is_there &= self.layout.X[:, j] == value
            else:
                column, is_low = self.problem.X[:, j], value == self._quartiles(j)[0]
                is_there &= column <= value if is_low else column >= value
        return is_there

    def _are_enough(self, is_inside: np.ndarray) -> bool:
        return self.people.among(is_inside) >= FEWEST_NAMED

    def _worded(self, j: int, value: float) -> str:
        return self.layout.label(j, value) if j in self.problem.categorical else number(value, 5)

    def _where(self, j: int, setting: dict[int, float]) -> str:
        setting = {k: self._typical(k) for k in self._partners(j)} | setting
        return ", ".join(
            f"{self.layout.columns[k]} = {self._worded(k, value)}" for k, value in setting.items()
        )

    def _is_discrete(self, j: int) -> bool:
        return j in self.problem.categorical or self.problem.frame.iloc[:, j].nunique() <= 2
