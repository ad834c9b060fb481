"""Comparisons on real populations whose right answer is known, for `benchmarks.false_alarms`.

A star marks a population that had no part in choosing the rule.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldwise as fw
from benchmarks.populations import GROUPED, LIGHT, SKEWED, Population
from foldwise.studies.compare.study import comparison_of

CLASSES = [
    Population("insured", "AER/HealthInsurance", "insurance ~ age married selfemp family", True),
    Population("union", "Ecdat/Wages", "union ~ exp ed lwage bluecol south", True),
    Population("death", "survival/flchain", "death ~ age sex kappa lambda"),
    Population("smoker", "AER/SmokeBan", "smoker ~ age education ban gender", True),
]
HOURLY = Population("temperature", "nycflights13/weather", "temp ~ humid wind_speed visib hour")
POPULATIONS = {each.name: each for each in (*SKEWED, *LIGHT, *GROUPED, *CLASSES, HOURLY)}
MODELS = {
    "least squares": LinearRegression(),
    "tuned ridge": fw.Tuned(Ridge(), {"alpha": np.logspace(-1, 4, 6)}, cv=5),
    "neighbours": KNeighborsRegressor(10),
    "full tree": DecisionTreeRegressor(random_state=0),
    "small tree": DecisionTreeRegressor(max_depth=3, random_state=0),
    "discriminant": LinearDiscriminantAnalysis(),
    "class tree": DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
}


def no_signal(X, rng, count):
    """Each model gets all the columns, from rows of its own that say nothing of the target."""
    return [rng.permutation(X) for _ in range(count)]


def own_noise(X, rng, count):
    """Each model gets the real columns, and two useless ones of its own."""
    return [np.c_[X, rng.permutation(X[:, :2])] for _ in range(count)]


def own_errors(X, rng, count):
    """Each model gets the real columns, mismeasured in its own way."""
    return [X + 0.5 * rng.standard_normal(X.shape) for _ in range(count)]


@dataclass(frozen=True)
class Case:
    """`count` equally good models, or if `columns` is a number, one with and one without it."""

    population: str
    model: str
    columns: Any
    count: int = 2

    @property
    def name(self):
        population = POPULATIONS[self.population]
        what = (
            f"`{population.formula.split()[2 + self.columns]}`"
            if isinstance(self.columns, int)
            else f"{self.count}, {self.columns.__name__.replace('_', ' ')}"
        )
        return f"{self.population}{'' if population.chosen else '*'} | {self.model} | {what}"

    @property
    def metric(self):
        return ("log_loss", "error", "auc") if is_classifier(MODELS[self.model]) else ("mse",)

    def draw(self, rows, rng):
        """Return each model's (estimator, X), y, and the keywords that describe the rows."""
        population = POPULATIONS[self.population]
        is_grouped = "|" in population.formula
        size = max(5, rows * len(population.members) // len(population.y)) if is_grouped else rows
        X, y, about = population.draw(size, rng)
        if population is HOURLY:
            hours = np.arange(rows) + rng.integers(len(population.y) - rows)
            X, y, about = population.X[hours], population.y[hours], {"time": hours}
        if isinstance(self.columns, int):
            tables = [X, np.delete(X, self.columns, axis=1)]
        else:
            tables = self.columns(X, rng, self.count)
        contenders = {"abcdef"[i]: (MODELS[self.model], each) for i, each in enumerate(tables)}
        return contenders, y, about


TO_FIND = [
    Case("visits", "least squares", 0),
    Case("visits", "tuned ridge", 0),
    Case("house price", "least squares", 2),
    Case("net assets", "least squares", 1),
    Case("hospital stay", "least squares", 3),
    Case("smoker", "discriminant", 1),
]
TO_LEAVE = [
    Case("visits", "least squares", own_errors),
    Case("home price", "least squares", own_errors, 4),
    Case("net assets", "tuned ridge", own_noise),
    Case("test score", "full tree", no_signal),
    Case("food share", "small tree", no_signal, 3),
    Case("home price", "neighbours", own_errors),
    Case("smoker", "discriminant", no_signal),
    Case("death", "discriminant", no_signal),
    Case("death", "class tree", own_errors),
    Case("young men's pay", "least squares", own_errors),
    Case("exam", "least squares", own_errors),
    Case("temperature", "least squares", own_errors),
]


def verdict_once(case, rows, seed):
    """By metric: the predictor is found, or among equals any difference is claimed."""
    contenders, y, about = case.draw(rows, np.random.default_rng([seed, rows, 3]))
    keywords = {"metric": list(case.metric), "random_state": seed, "n_jobs": 1, "train": False}
    found = []
    for result in comparison_of(contenders, y, keywords | about).each_metric():
        assert all(each.leaves_out_zero == (each.p_value < 0.05) for each in result.differences)
        claims = {
            tuple(sorted((each.a, each.b), key=result.ranking.index))
            for each in result.differences
            if each.leaves_out_zero
        }
        if isinstance(case.columns, int):
            found.append(("a", "b") in claims)
        else:  # only without a signal is it false that a model beats the baseline
            losers = [*contenders, *[result.baseline] * (case.columns is no_signal)]
            found.append(any(a in contenders and b in losers for a, b in claims))
    return found
