"""Site audits. The answer is the mean score of each of the five scenarios.

The loops compute only those scores, and none of the intervals, baselines, control or calibration.
"""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise as fw
from benchmarks.race import Race
from foldwise.models.encoder import TableEncoder
from tests.audit_loop import auc_within_pieces, on_all_rows, plain_audit
from tests.conftest import REFERENCE_DATA

CODES = ["cp", "restecg", "slope", "thal"]
CS = np.geomspace(1e-4, 100, 13)  # the command's grid


class GapAsLevel(SimpleImputer):
    """As the command does: a gap is a level, or the commonest one if training had no gaps."""

    def __init__(self):
        super().__init__(strategy="most_frequent")

    def fit(self, X, y=None):
        super().fit(X).statistics_[np.isnan(X).any(axis=0)] = -1
        return self


def dealt(sites, y, k):
    """Give each site's rows of each class their folds in turn."""
    return np.argsort(np.lexsort((y, sites))) % k


def ours(model, X, y, sites, folds):
    audit = fw.audit(model, X, y, sites, cv=fw.given(folds))
    return [each.score for each in audit.scenarios.values()]


def loop(fit, score, sites, folds):
    return [each.mean() for each in plain_audit(fit, score, sites, folds)[0].values()]


def heart(table, tunes):
    """The model of `foldwise audit` on the UCI heart data, tuned as it is there, or with C=1."""
    frame = table.drop(columns=["site", "num"]).replace({"chol": {0: np.nan}})
    X, y, sites = frame.to_numpy(float), 1 * (table.num > 0).to_numpy(), table.site.to_numpy(str)
    codes, folds = frame.columns.get_indexer(CODES).tolist(), dealt(sites, y, 5 if tunes else 10)
    model = make_pipeline(TableEncoder(codes), StandardScaler(), LogisticRegression(max_iter=1000))
    if tunes:
        model = fw.Tuned(model, {"logisticregression__C": CS}, metric="log_loss")

    def preparation():
        levels = make_pipeline(
            GapAsLevel(), OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        )
        filled = make_column_transformer(
            (levels, codes), remainder=SimpleImputer(strategy="median")
        )
        return make_pipeline(filled, StandardScaler())

    def chosen(rows, **solver):
        """Prepare each inner split once and start each C from the last, unlike GridSearchCV."""
        parts, losses = (sites if len(set(sites[rows])) > 1 else folds)[rows], np.zeros(len(CS))
        for train, test in ((rows[parts != each], rows[parts == each]) for each in set(parts)):
            prepare, last = preparation(), LogisticRegression(warm_start=True, **solver)
            trained, tested = prepare.fit_transform(X[train]), prepare.transform(X[test])
            for index, C in enumerate(CS):
                guess = last.set_params(C=C).fit(trained, y[train]).predict_proba(tested)
                losses[index] += log_loss(y[test], guess, normalize=False, labels=[0, 1])
        return CS[losses.argmin()]

    def by_loop(**solver):
        def fit(rows):
            last = LogisticRegression(C=chosen(rows, **solver) if tunes else 1, **solver)
            fitted = make_pipeline(preparation(), last).fit(X[rows], y[rows])
            return lambda tested: fitted.predict_proba(X[tested])[:, 1]

        return loop(fit, auc_within_pieces(y), sites, folds)

    return Race(
        f"audit of the heart data, logistic, {'13 values of C, 5' if tunes else 'C=1, 10'} folds",
        lambda: ours(model, X, y, sites, folds),
        {"scikit-learn loop": lambda: by_loop(max_iter=1000)},
        target=5,
        converged=lambda: by_loop(solver="newton-cholesky", tol=1e-10),
    )


def many_sites(count):
    frame, y, sites = fw.simulate.trials(count, patients=100, predictors=10, classes=False)
    X, folds = frame.to_numpy(), np.arange(len(y)) % 10
    error = on_all_rows(lambda truth, guess: np.mean((truth - guess) ** 2), y)

    def fit(rows):
        fitted = Ridge().fit(X[rows], y[rows])
        return lambda tested: fitted.predict(X[tested])

    return Race(
        f"audit of {count} sites of 100 × 10, ridge, 10 folds",
        lambda: ours(Ridge(), X, y, sites, folds),
        {"scikit-learn loop": lambda: loop(fit, error, sites, folds)},
        target=5,
    )


def races():
    if (file := REFERENCE_DATA / "heart_disease.csv").exists():
        yield heart(pd.read_csv(file), tunes=True)
        yield heart(pd.read_csv(file), tunes=False)
    yield many_sites(200)
