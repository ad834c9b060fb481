"""What a capable user would write with scikit-learn, scikit-survival and statsmodels.

Tuning prepares each inner split once and starts each fit from the last, which `GridSearchCV`
doesn't. Cox's model is scikit-survival's compiled one. No interval or baseline is computed.
"""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn import metrics
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import calibration_curve
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, SplineTransformer, StandardScaler
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.nonparametric import CensoringDistributionEstimator
from sksurv.util import Surv

from benchmarks.sweep.clock import Clock

FOLDS = 10  # our default
SHARES = np.array([1, 2, 3, 4, 6, 8, 12, 16]) / 16  # of a size curve


class CoxRisk(BaseEstimator):
    """Predicts the risk at the horizon. Fitted again, it reads another alpha off its `path`."""

    def __init__(self, horizon, alpha=1e-6, l1_ratio=1e-6, path=()):
        self.horizon, self.alpha, self.l1_ratio, self.path = horizon, alpha, l1_ratio, path

    def fit(self, X, y):
        if not hasattr(self, "model_"):  # without stronger penalties first, the solver diverges
            alphas = np.unique([*np.logspace(-2, 2, 5).clip(self.alpha), self.alpha, *self.path])
            self.model_ = CoxnetSurvivalAnalysis(alphas=alphas[::-1], l1_ratio=self.l1_ratio)
            self.model_.fit(X, y)
        self.coef_ = self.model_.coef_[:, np.abs(self.model_.alphas_ - self.alpha).argmin()]
        baseline = BreslowEstimator().fit(X @ self.coef_, y["event"], y["time"])
        self.hazard_ = baseline.cum_baseline_hazard_(self.horizon)
        return self

    def predict(self, X):
        return -np.expm1(-self.hazard_ * np.exp(X @ self.coef_))


class Plain:
    """One table, and the steps that its studies are made of. A model is (steps, knob, values)."""

    def __init__(self, table, folds=FOLDS, frame=None):
        frame = table.frame if frame is None else frame
        self.table, self.folds, self.clock = table, folds, Clock()
        self.X, self.y = frame.drop(columns=["y", "followup"], errors="ignore"), frame.y.to_numpy()
        self.seen, self.weights = self.y, None
        if table.horizon:  # the status at the horizon, weighted for censoring
            self.y = Surv.from_arrays(frame.y, frame.followup)
            self.seen = 1 * (self.y["event"] & (self.y["time"] <= table.horizon))
            stays = CensoringDistributionEstimator().fit(self.y)
            is_known = (self.seen == 1) | (self.y["time"] > table.horizon)
            self.weights = is_known / stays.predict_proba(self.y["time"].clip(max=table.horizon))
        self.numbers = [*self.X.select_dtypes("number")]
        self.labels = [name for name in self.X if name not in self.numbers]
        self.rows = np.arange(len(frame))

    def pick(self, **by_outcome):
        return by_outcome[self.table.outcome]

    def pipeline(self, model, *bending, drop=None):
        numbers = make_pipeline(SimpleImputer(strategy="median"), *bending, StandardScaler())
        labels = OneHotEncoder(drop=drop, handle_unknown="ignore", sparse_output=False)
        if drop:  # without a penalty, a label for a few gaps would have no finite coefficient
            labels = make_pipeline(SimpleImputer(strategy="most_frequent"), labels)
        columns = make_column_transformer((numbers, self.numbers), (labels, self.labels))
        return make_pipeline(columns, model)

    def linear(self):
        model = self.pick(
            numbers=LinearRegression(),
            classes=LogisticRegression(),
            survival=CoxRisk(self.table.horizon),
        )
        return self.pipeline(model), None, [None]

    def ridge(self, *bending):
        model, *grid = self.pick(
            numbers=(Ridge(), "alpha", np.logspace(-1, 6, 29)),
            classes=(LogisticRegression(warm_start=True), "C", np.geomspace(1e-4, 100, 13)),
            survival=(CoxRisk(self.table.horizon), "alpha", np.logspace(-3, 2, 16) / 4),
        )
        return self.pipeline(model, *bending), *grid

    def additive(self):
        return self.ridge(SplineTransformer(3, include_bias=False))

    def usual(self):
        """The command's default, which is tuned only for classes."""
        return self.pick(numbers=self.linear, classes=self.ridge, survival=self.linear)()

    def boosting(self, *leaves):
        trees = HistGradientBoostingClassifier
        model = self.pick(numbers=HistGradientBoostingRegressor, classes=trees, survival=trees)(
            max_iter=500, early_stopping=True, categorical_features=[*range(len(self.labels))]
        )
        codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
        columns = make_column_transformer((codes, self.labels), remainder="passthrough")
        return make_pipeline(columns, model), "max_leaf_nodes", leaves

    def splits(self, rows, k=None, what="folds", first=None):
        made = list(KFold(k or self.folds, shuffle=True, random_state=0).split(rows))[:first]
        return ((rows[train], rows[test]) for train, test in self.clock.some(made, what))

    def fit_last(self, last, X, rows):
        if self.weights is not None and hasattr(last, "predict_proba"):
            return last.fit(X, self.seen[rows], self.weights[rows])
        return last.fit(X, self.y[rows])

    def fit(self, steps, rows):
        steps = clone(steps)
        self.fit_last(steps[-1], steps[0].fit_transform(self.X.iloc[rows]), rows)
        return steps

    def predict(self, fitted, X):
        is_classifier = hasattr(fitted, "predict_proba")
        return fitted.predict_proba(X)[:, 1] if is_classifier else fitted.predict(X)

    def loss(self, guess, rows):
        if self.table.outcome == "classes":
            return metrics.log_loss(self.y[rows], guess, labels=[0, 1])
        weights = None if self.weights is None else self.weights[rows]
        return np.average((self.seen[rows] - guess) ** 2, weights=weights)

    def score(self, fitted, rows):
        return self.loss(self.predict(fitted, self.X.iloc[rows]), rows)

    def curve(self, model, splits, on_training=False):
        """Return each value's loss."""
        (steps, knob, values), losses = model, []
        for train, test in splits:
            columns, last = clone(steps[0]), clone(steps[-1])
            parts = columns.fit_transform(self.X.iloc[train]), columns.transform(self.X.iloc[test])
            losses.append(np.full(len(values), np.inf))
            if knob and type(last) is CoxRisk:
                last.path = values
            for place, value in enumerate(values):
                self.fit_last(last.set_params(**{knob: value} if knob else {}), parts[0], train)
                losses[-1][place] = self.loss(self.predict(last, parts[1]), test)
                if on_training:
                    self.loss(self.predict(last, parts[0]), train)
        return np.mean(losses, axis=0)

    def set_to(self, model, place):
        steps, knob, values = model
        steps = clone(steps)
        steps[-1].set_params(**{knob: values[place]} if knob else {})
        return steps

    def tuned(self, model, rows, k=None):
        if len(model[2]) == 1:
            return self.fit(self.set_to(model, 0), rows)
        losses = self.curve(model, self.splits(rows, k, "inner folds"))
        return self.fit(self.set_to(model, losses.argmin()), rows)

    def assess(self, model, rows=None):
        """Return the last fit, and its test rows with their predictions."""
        for train, test in self.splits(self.rows if rows is None else rows):
            fitted = self.tuned(model, train, self.folds - 1)
            self.loss(guess := self.predict(fitted, self.X.iloc[test]), test)
        return fitted, test, guess

    def size_curve(self, steps, first=None):
        for train, test in self.splits(self.rows, first=first):
            train = np.random.default_rng(0).permutation(train)
            for size in np.unique((len(train) * SHARES).astype(int).clip(40)):
                fitted = self.fit(steps, train[:size])
                self.score(fitted, test), self.score(fitted, train[:size])

    def importance(self, steps, first=None):
        for train, test in self.splits(self.rows, first=first):
            rows = test[:2000]
            permutation_importance(
                self.fit(steps, train),
                self.X.iloc[rows],
                rows,
                scoring=lambda fitted, X, rows: self.loss(self.predict(fitted, X), rows),
                n_repeats=3,
            )

    def audit(self, model):
        """Within each site, from each to the others, from the others to it, and pooled."""
        at = [self.rows[self.table.sites == name] for name in np.unique(self.table.sites)]
        at = [rows for rows in at if len(rows) >= 30]
        for rows in at:
            alone = self.tuned(model, rows, 5)
            for other in at:
                self.score(alone, other)
            self.assess(model, rows)
            self.score(self.tuned(model, np.setdiff1d(self.rows, rows), max(len(at) - 1, 2)), rows)
        for train, test in self.splits(self.rows):
            self.score(self.tuned(model, train, len(at)), test)

    def coefficients(self, imputations):
        """Fit imputed tables, for Rubin's rules."""
        X = pd.get_dummies(self.X, drop_first=True, dtype=float)
        for seed in self.clock.some(range(imputations), "imputations"):
            imputer = IterativeImputer(
                sample_posterior=True, max_iter=5, skip_complete=True, random_state=seed
            )
            filled = imputer.fit_transform(np.column_stack([self.seen, X]))
            if self.table.horizon:
                model = sm.PHReg(self.y["time"], filled[:, 1:], self.y["event"], ties="efron")
            else:
                family = self.pick(numbers=sm.OLS, classes=sm.Logit)
                model = family(self.y, sm.add_constant(filled[:, 1:]))
            model.fit(**self.pick(numbers={}, classes={"disp": 0}, survival={})).conf_int()

    def classifier_curves(self, guess):
        """Return the ROC, precision-recall, calibration and decision curves."""
        weights = np.ones(len(guess)) if self.weights is None else self.weights
        cuts, seen = np.linspace(0.01, 0.99, 99), self.seen
        benefits = [np.average((guess >= c) * (seen - c), weights=weights) / (1 - c) for c in cuts]
        return [
            metrics.roc_curve(seen, guess, sample_weight=weights)[:2],
            metrics.precision_recall_curve(seen, guess, sample_weight=weights)[:2],
            calibration_curve(seen, guess, n_bins=10, strategy="quantile"),
            sm.nonparametric.lowess(seen, guess, it=0, delta=0.01 * np.ptp(guess)).T,
            (cuts, benefits),
        ]
