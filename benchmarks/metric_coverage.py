"""How often do the less common metrics' 95% intervals cover? `python -m benchmarks.metric_coverage`

The truth is the score, on the whole population, of the model fitted to a sample. A run without an
interval counts as a miss, and is also counted by itself.
"""

import argparse
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, mean_pinball_loss
from sklearn.naive_bayes import GaussianNB

import foldwise as fw
from benchmarks.populations import GROUPED, LIGHT, SKEWED, Population


class LogLinear(RegressorMixin, BaseEstimator):
    """Least squares on log(1 + y), scaled to the mean or to a quantile. Quick, and positive."""

    def __init__(self, quantile=None):
        self.quantile = quantile

    def fit(self, X, y):
        self.slopes_ = np.linalg.lstsq(np.c_[np.ones(len(X)), X], np.log1p(y))[0][1:]
        shape = np.exp(X @ self.slopes_)
        self.factor_ = (
            np.quantile(y / shape, self.quantile) if self.quantile else y.sum() / shape.sum()
        )
        return self

    def predict(self, X):
        return self.factor_ * np.exp(X @ self.slopes_)


class OfClasses(Population):
    @cached_property
    def y(self):
        return pd.factorize(self.frame.iloc[:, 0], sort=True)[0]


def _of_classes(chosen, *lines):
    return [OfClasses(*map(str.strip, line.split(":")), chosen) for line in lines]


TWO = _of_classes(
    True,
    "credit: modeldata/credit_data: Status ~ Seniority Time Age Records Amount Price",
    "mortgage: AER/HMDA: deny ~ lvrat chist mhist phist insurance",
) + _of_classes(
    False,
    "death: survival/flchain: death ~ age sex kappa lambda",
    "insurance: AER/HealthInsurance: insurance ~ age gender married selfemp family",
    "release: carData/Arrests: released ~ colour employed citizen checks age",
)
CLUSTERED = _of_classes(
    False, "contraception: mlmRev/Contraception: use ~ age urban livch | district"
)
MORE = _of_classes(
    False,
    "vote: carData/BEPS: vote ~ age Blair Hague Kennedy Europe",
    "plebiscite: carData/Chile: vote ~ age sex statusquo income",
)
BY_NAME = {each.name: each for each in (*SKEWED, *LIGHT, *GROUPED)}
POSITIVE = ("wage", "house price", "earnings", "hospital stay", "light chains")
COUNTS = ("visits", "doctor visits", "pharmacy")
PINBALL = {"pinball": make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False)}
OF_COUNTS = ["poisson_deviance", "rmsle", "observed_expected"]
OF_RISKS = ["ici", "observed_expected", "mcc"]
AVERAGES = ["mcc", "f1_macro", "f1_weighted", "precision_weighted", "roc_auc_ovr_weighted"]


@dataclass
class Case:
    population: Population
    model: BaseEstimator
    metrics: list | dict

    def run(self, size, rng):
        """Yield each metric's assessment with its truth."""
        whole = self.population
        X, y, keywords = whole.draw(size // 10 if "|" in whole.formula else size, rng)
        settings = {"metric": self.metrics, "predictions": False}
        found = fw.assess(self.model, X, y, train=False, n_jobs=1, **settings, **keywords)
        fitted = clone(self.model).fit(X, y)
        truths = fw.validate(fitted, whole.X, whole.y, interval=None, **settings)
        return [(each, truths[each.metric].score) for each in found.each_metric()]


class Calibrated:
    """A test set for risks that are exactly right, so that the true ICI is 0."""

    population, model = Population("exact risks", "", "", True), LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = np.ones((1, 1)), -np.ones(1), np.arange(2)

    def run(self, size, rng):
        X = rng.normal(size=(size, 1))
        return [(fw.validate(self.model, X, rng.binomial(1, expit(X[:, 0] - 1)), metric="ici"), 0)]


CASES = {
    "numbers": [
        *(Case(BY_NAME[n], LogLinear(), [*OF_COUNTS, "gamma_deviance", "mape"]) for n in POSITIVE),
        *(Case(BY_NAME[n], LogLinear(), OF_COUNTS) for n in COUNTS),
        *(
            Case(BY_NAME[n], LogLinear(0.9), PINBALL)
            for n in ("wage", "hospital stay", "doctor visits")
        ),
    ],
    "risks": [
        Calibrated(),
        *(Case(each, LinearDiscriminantAnalysis(), OF_RISKS) for each in (*TWO, *CLUSTERED)),
        *(Case(each, GaussianNB(), OF_RISKS) for each in TWO[::2]),  # which is badly calibrated
    ],
    "averages": [Case(each, LinearDiscriminantAnalysis(), AVERAGES) for each in MORE],
}


def rows_of(case, size, runs):
    rng, whole = np.random.default_rng(size), case.population
    cell = {"population": whole.name, "model": type(case.model).__name__, "rows": size}
    for _ in range(runs):
        for found, truth in case.run(size, rng):
            low, high = (
                (found.interval.low, found.interval.high) if found.interval else [np.nan] * 2
            )
            ends = {"score": found.score, "low": low, "high": high, "truth": truth}
            yield cell | {"metric": found.metric} | ends


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--runs", type=int, default=150)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 500])
    parser.add_argument("--only", choices=["chosen", "others"])
    parser.add_argument("--save", help="a CSV file for every run's figures")
    given = parser.parse_args()
    cases = [case for kind in given.kinds or CASES for case in CASES[kind]]
    cases = [
        c for c in cases if given.only in (None, "chosen" if c.population.chosen else "others")
    ]
    table = pd.DataFrame(
        row for c in cases for n in given.sizes for row in rows_of(c, n, given.runs)
    )
    if given.save:
        table.to_csv(given.save, index=False)
    table["covers"] = 100.0 * (
        (table.low <= table.truth) & (table.truth <= table.high) & np.isfinite(table.high)
    )
    table["unbounded"] = 100.0 * ~np.isfinite(table.high)
    cells = table.groupby(["metric", "population", "model", "rows"]).covers.mean()
    print(cells.unstack().round().to_string(), end="\n\n")
    summary = cells.groupby("metric").agg(["count", "mean", "min"])
    print(summary.join(table.groupby("metric").unbounded.mean()).round(1).to_string())


if __name__ == "__main__":
    main()
