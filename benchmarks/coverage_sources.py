"""Sources of data that know a fitted model's true score. Only concordance is taken by foldwise."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.signal import lfilter
from scipy.special import expit, logit, softmax

import foldwise as fw

NEW_ROWS = 5_000  # where no closed form exists; each counts with its exact class probabilities


def autoregressive(noise, correlation, axis):
    """Turn standard normal noise into a stationary series of variance one."""
    if not correlation:
        return noise
    steps = np.moveaxis(noise, axis, 0) * np.sqrt(1 - correlation**2)
    steps[0] /= np.sqrt(1 - correlation**2)
    return np.moveaxis(lfilter([1], [1, -correlation], steps, axis=0), 0, axis)


@dataclass(frozen=True)
class Source:
    """Normal predictors and noise, which groups or neighbours in time may share."""

    rows: int
    columns: int
    signal: float = 1.0  # the length of the vector of effects
    neighbours: float = 0.0  # the correlation of neighbouring columns
    memory: float = 0.0  # and of neighbouring times
    groups: int = 0  # the rows of each share half their variance
    unequal: bool = False  # the largest group is ten times the smallest
    of_groups: int = 0  # so many columns describe the group, and not the row
    weighted: bool = False  # lognormal sampling weights, which grow with the first column

    @property
    def effects(self):
        return np.full(self.columns, self.signal / np.sqrt(self.columns))

    def normals(self, rng):
        """Draw the predictors, one column of noise, and the keywords that describe the rows."""
        values, keywords = rng.standard_normal((self.rows, self.columns + 1)), {}
        if self.groups:
            sizes = np.geomspace(1, 10 if self.unequal else 1, self.groups)
            edges = np.cumsum(sizes) / sizes.sum() * self.rows
            groups = keywords["groups"] = np.searchsorted(edges, np.arange(self.rows) + 0.5)
            shared = rng.standard_normal((self.groups, self.columns + 1))
            values = (values + shared[groups]) / np.sqrt(2)
            values[:, : self.of_groups] = shared[groups, : self.of_groups]
        if self.memory:
            values = autoregressive(values, self.memory, 0)
            keywords["time"] = np.arange(self.rows)
        if self.weighted:
            # Sampled around -0.8, so that these weights restore the standard normal.
            values[:, 0] -= 0.8
            keywords["sample_weight"] = np.exp(0.8 * values[:, 0] + 0.32)
        return autoregressive(values[:, :-1], self.neighbours, 1), values[:, -1], keywords

    def new_predictors(self, rng):
        return autoregressive(rng.standard_normal((NEW_ROWS, self.columns)), self.neighbours, 1)


@dataclass(frozen=True)
class Linear(Source):
    """A linear mean, with noise of variance one. Linear models' scores are exact."""

    tails: float | None = None  # degrees of freedom of t noise

    def draw(self, rng):
        X, noise, keywords = self.normals(rng)
        if self.tails:
            noise = rng.standard_t(self.tails, self.rows) * np.sqrt(1 - 2 / self.tails)
        return X, X @ self.effects + noise, keywords

    def true_scores(self, model, names, rng):
        model = getattr(model, "best_estimator_", model)
        model = model[-1] if hasattr(model, "steps") else model  # behind an idle imputer
        lags = np.abs(np.subtract.outer(*[np.arange(self.columns)] * 2))
        covariance, miss = self.neighbours**lags, model.coef_ - self.effects
        variance, bias = 1 + miss @ covariance @ miss, abs(model.intercept_)
        mse = variance + bias**2
        found = {"mse": mse, "r2": 1 - mse / (1 + self.effects @ covariance @ self.effects)}
        if "mae" in names and self.tails:
            noise = rng.standard_t(self.tails, 10 * NEW_ROWS) * np.sqrt(1 - 2 / self.tails)
            found["mae"] = np.abs(
                noise + rng.normal(bias, np.sqrt(variance - 1), len(noise))
            ).mean()
        elif "mae" in names:
            found["mae"] = stats.foldnorm.mean(bias / np.sqrt(variance), scale=np.sqrt(variance))
        return found


@dataclass(frozen=True)
class Curved(Source):
    """A mean with a wave, a step and an interaction."""

    def mean(self, X):
        return self.signal * (np.sin(2 * X[:, 0]) + (X[:, 1] > 0) + X[:, 2] * X[:, 3] / 2)

    def draw(self, rng):
        X, noise, keywords = self.normals(rng)
        return X, self.mean(X) + noise, keywords

    def true_scores(self, model, names, rng):
        X = self.new_predictors(rng)
        mse = 1 + np.mean((model.predict(X) - self.mean(X)) ** 2)
        return {"mse": mse, "r2": 1 - mse / (1 + self.mean(X).var())}


@dataclass(frozen=True)
class Classes(Source):
    """A logistic model of two classes, or a softmax model of more."""

    offset: float = 0.0
    classes: int = 2

    def probabilities(self, X):
        if self.classes > 2:
            return softmax(self.signal * X[:, : self.classes], axis=1)
        return expit(np.outer(X @ self.effects + self.offset, [-1, 1]))

    def draw(self, rng):
        while True:
            X, noise, keywords = self.normals(rng)
            y = (self.probabilities(X).cumsum(axis=1) < stats.norm.cdf(noise)[:, None]).sum(axis=1)
            if np.bincount(y, minlength=self.classes).min() >= 2:  # else nothing can be fitted
                return X, y, keywords

    def true_scores(self, model, names, rng):
        X = self.new_predictors(rng)
        true, said = self.probabilities(X), model.predict_proba(X)
        table = true.T @ np.eye(self.classes)[said.argmax(axis=1)] / len(X)  # true by predicted
        hits, events = table.diagonal(), slice(1, 2) if self.classes == 2 else slice(None)
        calls, cases = table.sum(axis=0), table.sum(axis=1)

        def margins():
            """scikit-learn's average precision ranks by these, which differ for many classes."""
            return model.decision_function(X) if self.classes > 2 else said

        def of_pairs(function, said=said):
            return np.mean([function(true[:, k], said[:, k]) for k in range(self.classes)[events]])

        scores = {
            "error": lambda: 1 - hits.sum(),
            "balanced_accuracy": lambda: np.mean(hits / cases),
            "sensitivity": lambda: np.mean((hits / cases)[events]),
            "ppv": lambda: np.mean((hits / calls)[events]),
            "f1": lambda: np.mean((2 * hits / (calls + cases))[events]),
            "log_loss": lambda: -np.sum(true * np.log(said.clip(2.2e-16))) / len(X),
            "brier": lambda: np.sum((true * (1 - true) + (true - said) ** 2)[:, events]) / len(X),
            "auc": lambda: of_pairs(_auc),
            "average_precision": lambda: of_pairs(_average_precision, margins()),
            "observed_expected": lambda: true[:, 1].sum() / said[:, 1].sum(),
            "calibration_intercept": lambda: of_pairs(_calibration_intercept),
            "calibration_slope": lambda: of_pairs(_calibration_slope),
        }
        return {name: scores[name]() for name in names}


@dataclass(frozen=True)
class Followed(Classes):
    """Proportional hazards, with uniform censoring. The horizon is 1."""

    longest: float = 4.0  # follow-up; at 1.3 some 55% of rows are censored before the horizon
    rival: float = 0.0  # a competing event's hazard, which rises with the first column
    steps: int = 0  # visits by the horizon, to which times are rounded up

    def hazards(self, X):
        return 0.5 * np.exp(X @ self.effects + self.offset), self.rival * np.exp(X[:, 0] / 2)

    def probabilities(self, X):
        own, rival = self.hazards(X)
        risk = own / (own + rival) * -np.expm1(-own - rival)
        return np.column_stack([1 - risk, risk])

    def outcomes(self, X, noise, rng):
        own, rival = self.hazards(X)
        ends = np.array(
            [
                rng.uniform(0, self.longest, len(X)),
                -stats.norm.logcdf(noise) / own,
                rng.exponential(size=len(X)) / (rival + 1e-300),
            ]
        )
        if self.steps:  # an event is seen at the visit that also ends the follow-up
            ends = np.ceil(ends * self.steps) / self.steps
        status = np.where(ends[1:].min(axis=0) <= ends[0], 1 + ends[1:].argmin(axis=0), 0)
        return fw.survival(ends.min(axis=0), status, 1, 2 if self.rival else None)

    def draw(self, rng):
        X, noise, keywords = self.normals(rng)
        return X, self.outcomes(X, noise, rng), keywords | {"horizon": 1}

    def true_scores(self, model, names, rng):
        def predict_proba(X):
            risk = model.predict_risk(X, 1)
            return np.column_stack([1 - risk, risk])

        at_horizon = [name for name in names if name != "concordance"]
        found = super().true_scores(SimpleNamespace(predict_proba=predict_proba), at_horizon, rng)
        X = rng.standard_normal((4 * NEW_ROWS, self.columns))
        y = self.outcomes(X, rng.standard_normal(len(X)), rng)
        return found | {"concordance": model.score(X, y)}


def _curve(chances, guesses):
    """Return the expected events and non-events at each distinct guess, the highest first."""
    ranks = np.unique_inverse(-guesses)[1]
    return np.bincount(ranks, chances), np.bincount(ranks, 1 - chances)


def _auc(chances, guesses):
    events, others = _curve(chances, guesses)
    return others @ (events.cumsum() - events / 2) / (events.sum() * others.sum())


def _average_precision(chances, guesses):
    events, others = _curve(chances, guesses)
    return events @ (events.cumsum() / (events + others).cumsum()) / events.sum()


def _calibration_intercept(chances, guesses):
    logits = logit(guesses)
    return brentq(lambda shift: np.sum(chances - expit(logits + shift)), -20, 20, xtol=1e-4)


def _calibration_slope(chances, guesses):
    design = np.column_stack([np.ones(len(guesses)), logit(guesses.clip(1e-15, 1 - 1e-15))])
    line = np.zeros(2)
    for _ in range(8):  # Newton's method
        fitted = expit(design @ line)
        line += np.linalg.solve(
            design.T * (fitted * (1 - fitted)) @ design, (chances - fitted) @ design
        )
    return line[1]
