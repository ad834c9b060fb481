"""The worlds of the coverage benchmark, each with the least coverage that it must show."""

from typing import Any, NamedTuple

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

import foldwise as fw
from benchmarks.coverage_sources import Classes, Curved, Followed, Linear


class World(NamedTuple):
    """`floors` are in per cent, by metric; None marks a known limit, which is only reported."""

    name: str
    source: Any
    model: Any
    floors: dict[str, float | None]
    widest: float | None = None  # the most that the width may be, over the normal interval's
    cv: Any = None  # "test set" fits once, and validates on as many new rows


OLS, LOGISTIC = LinearRegression(), LogisticRegression()
IMPUTED = make_pipeline(SimpleImputer(), LinearRegression())
TUNED = fw.Tuned(Ridge(), {"alpha": np.logspace(-1, 3, 9)})
TUNED_LOGISTIC = fw.Tuned(LOGISTIC, {"C": np.logspace(-3, 1, 5)}, cv=5)
TREES = {"n_estimators": 50, "num_leaves": 6, "min_child_samples": 5, "n_jobs": 1, "verbose": -1}
MSE = {"mse": 92}
REGRESSION = {"mse": 92, "mae": 92, "r2": 92}
CLASSES = {"error": 93, "log_loss": 92, "auc": 92}
OTHERS = dict.fromkeys(["balanced_accuracy", "sensitivity", "ppv", "f1", "brier"], 92)
RANKS = {"average_precision": 92}
CALIBRATION = {"calibration_intercept": 92, "calibration_slope": 92}
EVERY = CLASSES | OTHERS | RANKS | CALIBRATION
SURVIVAL = dict.fromkeys(["brier", "auc", "concordance", "observed_expected"], 92) | CALIBRATION

WORLDS = [
    World("least squares, 100 × 20", Linear(100, 20), OLS, REGRESSION, 1.7),
    World("least squares, 40 × 5", Linear(40, 5), OLS, REGRESSION, 1.7),
    World("t₅ noise, 200 × 5", Linear(200, 5, tails=5), OLS, {"mse": 92, "r2": 92}, 1.7),
    World("ridge, 100 × 200", Linear(100, 200, 2), Ridge(50), REGRESSION, 1.7),
    World("least squares, 2,000 × 10", Linear(2000, 10), OLS, REGRESSION, 1.05),
    World(
        "logistic, 100 × 20",
        Classes(100, 20, 1.5),
        LOGISTIC,
        CLASSES | {"log_loss": 91, "auc": 94},
        1.7,
    ),
    World(
        "logistic, 300 × 5, 5% events",
        Classes(300, 5, offset=-3.35),
        LOGISTIC,
        CLASSES | RANKS | {"auc": 94},
        1.7,
    ),
    World("logistic, 200 × 5", Classes(200, 5, 1.5), LOGISTIC, EVERY | {"auc": 94}),
    World("least squares, 100 × 30", Linear(100, 30), OLS, REGRESSION | {"mse": 92.5}),
    World("least squares, 100 × 70", Linear(100, 70), OLS, REGRESSION | {"mse": 92.5}),
    World(
        "least squares behind an imputer, 100 × 50",
        Linear(100, 50),
        IMPUTED,
        REGRESSION | {"mse": 92.5},
    ),
    World("ridge, 100 × 60", Linear(100, 60, 2), Ridge(3), REGRESSION),
    World("logistic, 100 × 30", Classes(100, 30, 1.5), LOGISTIC, {"log_loss": 91}),
    World("logistic, 100 × 50", Classes(100, 50, 1.5), LOGISTIC, {"log_loss": 91}),
    World("logistic, 100 × 200", Classes(100, 200, 1.5), LOGISTIC, {"log_loss": 92}),
    World("logistic, 60 × 80", Classes(60, 80, 1.5), LOGISTIC, {"log_loss": 92}),
    World(
        "logistic, 500 × 450", Classes(500, 450, 1.5), LogisticRegression(C=0.1), {"log_loss": 92}
    ),
    World("tuned ridge, 500 × 10", Linear(500, 10), TUNED, REGRESSION),
    World("tuned ridge, weak signal, 100 × 10", Linear(100, 10, 0.3), TUNED, REGRESSION),
    World("tuned logistic, no signal, 100 × 10", Classes(100, 10, 0), TUNED_LOGISTIC, CLASSES),
    World(
        "logistic tuned for error, 200 × 10",
        Classes(200, 10, 1.5),
        TUNED_LOGISTIC,
        CLASSES | {"log_loss": None},
    ),
    World("tuned ridge, 100 × 50", Linear(100, 50), TUNED, {"mse": 88, "r2": 88}),
    World("30 groups, 300 × 5", Linear(300, 5, groups=30), OLS, REGRESSION | {"mse": 93}),
    World("5 groups, 200 × 5", Linear(200, 5, groups=5), OLS, {"mse": 89}),
    World("10 unequal groups, 200 × 5", Linear(200, 5, groups=10, unequal=True), OLS, {"mse": 89}),
    World(
        "10 groups, 3 columns of theirs, 200 × 5",
        Linear(200, 5, groups=10, of_groups=3),
        OLS,
        {"mse": 89},
    ),
    World(
        "30 groups, 3 columns of theirs, 600 × 5",
        Linear(600, 5, groups=30, of_groups=3),
        OLS,
        REGRESSION,
    ),
    World("30 groups, boosting, 300 × 5", Curved(300, 5, groups=30), LGBMRegressor(**TREES), MSE),
    World("30 groups, logistic, 300 × 5", Classes(300, 5, 1.5, groups=30), LOGISTIC, EVERY),
    World(
        "correlated columns, ridge, 100 × 20", Linear(100, 20, neighbours=0.9), Ridge(), REGRESSION
    ),
    World("no signal, 200 × 10", Linear(200, 10, 0), OLS, {"r2": 92}),
    World("no signal, logistic, 200 × 5", Classes(200, 5, 0), LOGISTIC, CLASSES),
    World("weights, 200 × 5", Linear(200, 5, weighted=True), OLS, REGRESSION),
    World("weights, logistic, 300 × 5", Classes(300, 5, 1.5, weighted=True), LOGISTIC, EVERY),
    World(
        "four classes, 200 × 6", Classes(200, 6, 1.5, classes=4), LOGISTIC, CLASSES | OTHERS | RANKS
    ),
    World("boosting, 200 × 5", Curved(200, 5), LGBMRegressor(**TREES), {"mse": 92, "r2": 92}),
    World("boosting, classes, 200 × 5", Classes(200, 5, 1.5), LGBMClassifier(**TREES), CLASSES),
    World("time, correlation 0.5, 300 × 3", Linear(300, 3, memory=0.5), OLS, REGRESSION),
    World("time, correlation 0.9, 300 × 3", Linear(300, 3, memory=0.9), OLS, REGRESSION),
    World("time, correlation 0.9, 3,000 × 3", Linear(3000, 3, memory=0.9), OLS, REGRESSION),
    World(
        "time, correlation 0.7, logistic, 600 × 3",
        Classes(600, 3, 1.5, memory=0.7),
        LOGISTIC,
        CLASSES,
    ),
    World("validation set, 200 × 5", Linear(200, 5), OLS, REGRESSION, cv="holdout"),
    World("leave-one-out, 100 × 10", Linear(100, 10), OLS, REGRESSION, cv="loo"),
    World("5 folds 5 times, 100 × 10", Linear(100, 10), OLS, REGRESSION, cv=fw.folds(5, 5)),
    World("50 bootstrap draws, 100 × 20", Linear(100, 20), OLS, REGRESSION, cv=fw.bootstrap(50)),
    World(
        "50 bootstrap draws, logistic, 200 × 10",
        Classes(200, 10, 1.5),
        LOGISTIC,
        CLASSES,
        cv=fw.bootstrap(50),
    ),
    World("test set, 100 × 5", Linear(100, 5), OLS, REGRESSION, cv="test set"),
    World("test set, logistic, 200 × 5", Classes(200, 5, 1.5), LOGISTIC, EVERY, cv="test set"),
    World(
        "test set, 30 groups, logistic, 300 × 5",
        Classes(300, 5, 1.5, groups=30),
        LOGISTIC,
        CLASSES,
        cv="test set",
    ),
    World("Cox, light censoring, 300 × 5", Followed(300, 5), fw.Cox(), SURVIVAL),
    World("Cox, heavy censoring, 300 × 5", Followed(300, 5, longest=1.3), fw.Cox(), SURVIVAL),
    World("Cox, 4 visits, 300 × 5", Followed(300, 5, longest=2, steps=4), fw.Cox(), SURVIVAL),
    World("Cox, competing, 500 × 5", Followed(500, 5, offset=-1, rival=0.5), fw.Cox(), SURVIVAL),
    World("Cox, 100 × 10", Followed(100, 10, longest=2), fw.Cox(), SURVIVAL),
    World("Cox, no signal, 200 × 5", Followed(200, 5, 0, longest=2), fw.Cox(), SURVIVAL),
    World("Cox, 30 groups, 300 × 5", Followed(300, 5, groups=30), fw.Cox(), SURVIVAL),
    World(
        "Cox, test set, heavy censoring, 300 × 5",
        Followed(300, 5, longest=1.3),
        fw.Cox(),
        SURVIVAL,
        cv="test set",
    ),
    World("t₃ noise, 200 × 5", Linear(200, 5, tails=3), OLS, {"mse": None, "mae": 92}),
    World("ridge near interpolation, 100 × 110", Linear(100, 110), Ridge(0.1), {"mse": None}),
]
