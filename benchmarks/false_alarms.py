"""How often `compare` and `chance_test` see what is not there, and `compare` finds what is.

Run as `python -m benchmarks.false_alarms`. It prints Markdown, and fails if a limit is passed.
"""

import argparse
import sys
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.signal import lfilter
from scipy.special import expit
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw
from benchmarks.real_differences import TO_FIND, TO_LEAVE, verdict_once
from foldwise.studies.compare.study import comparison_of

MOST_ALARMS, LEAST_COVERAGE = 0.065, 0.91
SIZES = (100, 500, 2000)
LEAST_FOUND = {("visits", "least squares", 500): 0.65}
NEW_ROWS = 10_000
TRUE_SCORES = {
    "mse": lambda model, X, y: metrics.mean_squared_error(y, model.predict(X)),
    "r2": lambda model, X, y: metrics.r2_score(y, model.predict(X)),
    "error": lambda model, X, y: np.mean(model.predict(X) != y),
    "sensitivity": lambda model, X, y: np.mean(model.predict(X[y == 1])),
    "log_loss": lambda model, X, y: -np.log(model.predict_proba(X)[np.arange(len(y)), y]).mean(),
    "auc": lambda model, X, y: metrics.roc_auc_score(y, model.decision_function(X)),
}


@dataclass(frozen=True)
class World:
    """Two sets of `columns` predictors that are equally useful, each with this `signal`."""

    name: str
    model: Any
    rows: int = 100
    columns: int = 5
    signal: float = 1.0
    metric: tuple[str, ...] = ("mse",)
    shift: float = 0.0  # of the log odds
    structure: str | None = None
    memory: float = 0.7  # the correlation between neighbouring times
    keywords: dict[str, Any] = field(default_factory=dict)

    def draw(self, rng, n, signal):
        """Return X, y, and the keywords that describe the rows."""
        values, about = rng.standard_normal((n, 2 * self.columns + 1)), {}
        if self.structure in ("groups", "one outcome a group"):
            about["groups"] = groups = np.arange(n) // 10
            values = (values + rng.standard_normal(values.shape)[groups]) / np.sqrt(2)
            if self.structure != "groups":
                values[:, -1] = values[groups * 10, -1]
        elif self.structure == "time":
            about["time"] = np.arange(n)
            values[1:] *= np.sqrt(1 - self.memory**2)
            values = lfilter([1], [1, -self.memory], values, axis=0)
        X, noise = values[:, :-1], values[:, -1]
        y = signal * X.sum(axis=1) / np.sqrt(self.columns)
        y = 1 * (rng.random(n) < expit(y + self.shift)) if is_classifier(self.model) else y + noise
        if self.structure == "weights":
            about["sample_weight"] = rng.lognormal(0, 0.7, n)
        elif self.structure == "weights by outcome":
            about["sample_weight"] = rng.uniform(0.5, 1.5, n) * np.where(y > 0, 1, 4)
        return X, y, about


LEAST_SQUARES, LOGISTIC = LinearRegression(), LogisticRegression()
OF_CLASSES = ("log_loss", "error", "auc")
TO_COMPARE = [
    World("least squares, 100 × 5", LEAST_SQUARES, metric=("mse", "r2")),
    World("least squares, no signal", LEAST_SQUARES, signal=0),
    World("least squares, no signal, 1,000 × 1", LEAST_SQUARES, 1000, 1, signal=0),
    World("least squares, 10 × 10 folds", LEAST_SQUARES, keywords={"cv": fw.folds(10, 10)}),
    World("ridge, 30 × 3, leave-one-out", Ridge(), 30, 3, keywords={"cv": "loo"}),
    World("weights", LEAST_SQUARES, structure="weights"),
    World("12 groups of 10", LEAST_SQUARES, 120, structure="groups"),
    World("300 times, correlated at 0.7", LEAST_SQUARES, 300, structure="time"),
    World("5 groups of 10", LEAST_SQUARES, 50, structure="groups"),
    World("300 times, correlated at 0.95", LEAST_SQUARES, 300, structure="time", memory=0.95),
    World("nearest neighbours", KNeighborsRegressor(), columns=2),
    World("full tree", DecisionTreeRegressor(random_state=0), columns=2, keywords={"cv": 5}),
    World("logistic, 100 × 5", LOGISTIC, metric=OF_CLASSES),
    World("logistic, no signal", LOGISTIC, signal=0, metric=OF_CLASSES),
    World(
        "logistic, no signal, 5 × 10 folds",
        LOGISTIC,
        signal=0,
        metric=OF_CLASSES,
        keywords={"cv": fw.folds(10, 5)},
    ),
    World(
        "logistic, 300 rows, 12% events", LOGISTIC, 300, metric=("auc", "sensitivity"), shift=-2.6
    ),
]
TO_SHUFFLE = [
    World("ridge, 60 × 10", Ridge(), 60),
    World("ridge, leave-one-out", Ridge(), 60, keywords={"cv": "loo"}),
    World("within 8 groups", Ridge(), 80, structure="groups"),
    World("12 whole groups", Ridge(), 120, structure="one outcome a group"),
    World("weights by outcome", Ridge(), 60, structure="weights by outcome", keywords={"cv": 3}),
    World(
        "discriminant analysis, stratified folds",
        LinearDiscriminantAnalysis(),
        40,
        1,
        metric=OF_CLASSES,
        keywords={"cv": 3},
    ),
]


def compare_once(world, seed):
    """By metric: the pair's p-value is small, and its interval covers."""
    rng = np.random.default_rng([seed, 1])
    X, y, about = world.draw(rng, world.rows, world.signal)
    halves = {"a": slice(world.columns), "b": slice(world.columns, None)}
    keywords = {"metric": list(world.metric), "random_state": seed, "n_jobs": 1, "train": False}
    result = comparison_of(
        {name: (world.model, X[:, half]) for name, half in halves.items()},
        y,
        keywords | about | world.keywords,
    )
    new_X, new_y, _ = world.draw(rng, NEW_ROWS, world.signal)
    weights = {k: v for k, v in about.items() if k == "sample_weight"}
    fitted = [(clone(world.model).fit(X[:, h], y, **weights), new_X[:, h]) for h in halves.values()]
    found = []
    for metric in world.metric:
        pair = result[metric].between("a", "b")
        first, second = (TRUE_SCORES[metric](model, rows, new_y) for model, rows in fitted)
        low, high = pair.interval.low, pair.interval.high
        found.append([pair.p_value < 0.05, low <= first - second <= high])
    return found


def shuffle_once(world, seed):
    """By metric: the p-value is at most 0.05, though X says nothing about y."""
    X, y, about = world.draw(np.random.default_rng([seed, 2]), world.rows, 0)
    keywords = {"metric": list(world.metric), "random_state": seed, "n_jobs": 1}
    result = fw.chance_test(world.model, X, y, draws=19, **keywords | about | world.keywords)
    return [[result[metric].p_value <= 0.05] for metric in world.metric]


def real_tables(arguments):
    """Print a column for each number of rows, and return whether the limits hold."""
    holds = True
    for title, cases in (("found", TO_FIND), ("false alarms", TO_LEAVE)):
        print(f"\n| population | model | {title} | metric | {' | '.join(map(str, SIZES))} |")
        print("|---" * (4 + len(SIZES)) + "|")
        for case in (each for each in cases if arguments.only in f"real {each.name}"):
            columns = []
            for rows in SIZES:
                tasks = (
                    delayed(verdict_once)(case, rows, s) for s in range(arguments.replications)
                )
                shares = np.mean(Parallel(arguments.jobs)(tasks), axis=0)
                least = LEAST_FOUND.get((case.population, case.model, rows), 0)
                are_met = shares >= least if cases is TO_FIND else shares <= MOST_ALARMS
                columns.append(map(_cell, shares, are_met))
                holds &= are_met.all()
            for row in zip(case.metric, *columns, strict=True):
                print(f"| {case.name} | {' | '.join(row)} |", flush=True)
    return holds


def _cell(share, is_met):
    return f"{share:.1%}" + ("" if is_met else " missed")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.false_alarms", description=__doc__)
    parser.add_argument("--replications", type=int, default=2000)
    parser.add_argument("--only", default="", help="run only worlds with this in their name")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    holds = real_tables(arguments)
    tables = [
        ("compare", compare_once, TO_COMPARE, ["alarms", "covered"]),
        ("chance_test", shuffle_once, TO_SHUFFLE, ["alarms"]),
    ]
    for study, once, worlds, titles in tables:
        print(f"\n| `{study}` | metric | {' | '.join(titles)} |\n{'|---' * (2 + len(titles))}|")
        for world in (each for each in worlds if arguments.only in f"{study} {each.name}"):
            tasks = (delayed(once)(world, seed) for seed in range(arguments.replications))
            shares = np.mean(Parallel(arguments.jobs)(tasks), axis=0)
            for metric, row in zip(world.metric, shares, strict=True):
                cells = []
                for title, share in zip(titles, row, strict=True):
                    is_met = share >= LEAST_COVERAGE if title == "covered" else share <= MOST_ALARMS
                    cells.append(_cell(share, is_met))
                    holds &= is_met
                print(f"| {world.name} | {metric} | {' | '.join(cells)} |", flush=True)
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
