"""The names that a reader knows metrics, models and rules by."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from foldwise.metrics import BUILT_IN
from foldwise.studies.report.contents import Contents
from foldwise.tables.problem.status import time_words
from foldwise.views.report.decimals import amount

# Each metric's name, and what it means.
_METRICS = {
    "mse": ("mean squared error", "The average squared miss. Lower is better."),
    "rmse": ("RMSE", "Root mean squared error: the typical miss, in the target's units."),
    "mae": ("mean absolute error", "The average miss, in the target's units."),
    "r2": ("R²", "The share of the target's variance explained. 1 is perfect."),
    "poisson_deviance": ("Poisson deviance", "The misfit of predicted counts. Lower is better."),
    "gamma_deviance": ("gamma deviance", "The misfit relative to the amount. Lower is better."),
    "pinball": ("pinball loss", "The average miss of a predicted quantile. Lower is better."),
    "mape": ("mean relative error", "The average miss as a share of the target: 0.1 is 10%."),
    "rmsle": ("RMSLE", "The typical miss in log(1 + target): 0.1 is about 10%."),
    "auc": ("AUC", "How often a row with the outcome is ranked above one without. 1 is perfect."),
    "concordance": ("concordance", "How often the row with the earlier event is ranked higher."),
    "log_loss": ("log loss", "Penalises confident mistakes. Lower is better."),
    "brier": ("Brier score", "The squared error of the probabilities. Lower is better."),
    "accuracy": ("accuracy", "The share of rows classified rightly."),
    "error": ("error rate", "The share of rows classified wrongly."),
    "balanced_accuracy": ("balanced accuracy", "Accuracy, with each class counting equally."),
    "calibration_intercept": ("calibration intercept", "Ideally 0. Above 0, risks are too low."),
    "calibration_slope": ("calibration slope", "Ideally 1. Below 1, risks are too extreme."),
    "observed_expected": ("observed over expected", "Ideally 1. Above 1, predictions are too low."),
    "ici": ("integrated calibration index", "The average gap between risk and observed share."),
    "mcc": ("Matthews correlation", "Of predicted and observed classes. 0 is chance, 1 perfect."),
    "sensitivity": ("sensitivity", "The share of events that are flagged."),
    "specificity": ("specificity", "The share of non-events that are not flagged."),
    "ppv": ("PPV", "The share of flagged rows that are events."),
    "npv": ("NPV", "The share of unflagged rows that are not events."),
    "f1": ("F1 score", "The harmonic mean of sensitivity and PPV."),
    "average_precision": ("average precision", "PPV, averaged over sensitivities."),
}
_MODELS = {
    "linear": "unpenalised linear regression",
    "polynomial": "polynomial regression",
    "spline": "a smoothing spline",
    "ridge": "ridge regression",
    "lasso": "the lasso",
    "elastic-net": "the elastic net",
    "pcr": "principal-components regression",
    "pls": "partial least squares",
    "subset": "best-subset regression",
    "forward": "forward stepwise regression",
    "backward": "backward stepwise regression",
    "logistic": "ridge-penalised logistic regression",
    "poisson": "ridge-penalised Poisson regression",
    "gamma": "ridge-penalised gamma regression",
    "lda": "linear discriminant analysis",
    "qda": "quadratic discriminant analysis",
    "knn": "k-nearest neighbours",
    "forest": "a random forest",
    "boosting": "gradient boosting",
    "additive": "ridge regression on splines",
    "unpenalised": "unpenalised linear regression",
}
_FOR_CLASSES = {
    "polynomial": "polynomial logistic regression",
    "ridge": _MODELS["logistic"],
    "lasso": "lasso-penalised logistic regression",
    "elastic-net": "elastic-net logistic regression",
    "pcr": "logistic regression on principal components",
    "additive": "penalised logistic regression on splines",
    "unpenalised": "unpenalised logistic regression",
    "forward": "forward stepwise logistic regression",
    "backward": "backward stepwise logistic regression",
}
_FOR_FOLLOWUP = {
    "cox": "unpenalised Cox regression",
    "unpenalised": "unpenalised Cox regression",
    "additive": "penalised Cox regression on splines",
    "ridge": "ridge-penalised Cox regression",
    "lasso": "lasso-penalised Cox regression",
    "elastic-net": "elastic-net Cox regression",
    "forward": "forward stepwise Cox regression",
    "backward": "backward stepwise Cox regression",
}
_LOG_LINEAR = {"poisson": "Poisson", "gamma": "gamma"}
MISCALIBRATED = {  # what a value below and above the ideal means
    "observed_expected": ("too high overall", "too low overall"),
    "calibration_intercept": ("too high overall", "too low overall"),
    "calibration_slope": ("too extreme", "too close to the average"),
}
KNOBS = {
    "alpha": "penalty λ",
    "C": "penalty λ",  # shown as its reciprocal, since readers take C for the C statistic
    "n_neighbors": "number of neighbours",
    "n_estimators": "number of trees",
    "max_leaf_nodes": "leaves in a tree",
    "n_components": "number of components",
    "size": "number of terms",
    "df": "degrees of freedom",
    "reg_param": "shrinkage",
}
RULES = {
    "log-t": "a t interval on the log scale",
    "wilson": "Wilson's method",
    "delong": "DeLong's method",
    "delta": "the delta method",
    "group-jackknife": "a jackknife over groups",
    "time-blocks": "a t interval over blocks of time",
    "leave-one-out": "a t interval on leave-one-out errors",
    "bates": "the nested method of Bates, Hastie and Tibshirani",
}


def metric_name(metric: str) -> str:
    """Name a metric within a sentence."""
    return _METRICS.get(metric, (metric,))[0]


def with_metric_named(sentence: str, *metrics: str) -> str:
    """Put metrics' names in place of their keywords, in a study's own sentence."""
    keywords = "|".join(map(re.escape, metrics))
    named = re.sub(rf"(?<!\S)({keywords})(?=[ ,.)])", lambda e: metric_name(e[0]), sentence)
    return capitalised(named)


def metric_meaning(metric: str) -> str:
    """Say how to read a metric, if it is a built-in one."""
    return _METRICS.get(metric, ("", ""))[1]


class Wording(NamedTuple):
    """What a page says that depends on the kind of outcome."""

    outcome: str
    errors: str  # the title of the section on the errors
    models: Mapping[str, str]  # that have another name here
    predicts_labels: bool
    plain_model: str  # that gives the coefficients


def wording(contents: Contents) -> Wording:
    """Return the words for a report's kind of outcome."""
    classes = f"{contents.data.classes} classes"
    curves = "Calibration and decisions"
    metrics = (BUILT_IN.get(each.metric) for each in contents.headline.each_metric())
    has_labels = any(each.needs == "label" for each in metrics if each)
    plain = _LOG_LINEAR.get(contents.choice["model"], "linear")
    return {
        "numbers": Wording("a number", "Residuals", {}, False, plain),
        "classes": Wording(classes, curves, _FOR_CLASSES, True, "logistic"),
        "survival": Wording("a time", curves, _FOR_FOLLOWUP, has_labels, "Cox"),
    }[contents.data.kind]


def outcome_words(contents: Contents, name: str) -> str:
    """Add to the outcome's name the time by which it is predicted."""
    if (followup := contents.followup) is None:
        return name
    if followup.horizon is None:
        return f"the time to {name}"
    return f"{name} by {time_words(followup.column, followup.horizon)}"


def measure_words(contents: Contents, metric: str) -> str:
    """Name a metric for a plot or a column, with the horizon that it is for."""
    followup, name = contents.followup, metric_name(metric)
    if followup is None or followup.horizon is None or metric == "concordance":
        return name
    return f"{name} at {time_words(followup.column, followup.horizon)}"


def model_name(contents: Contents, model: str) -> str:
    """Name a model within a sentence."""
    names = {**_MODELS, **wording(contents).models}
    return repr(model) if model in contents.procedure.own_models else names.get(model, model)


def chosen_model(contents: Contents) -> str:
    """Name the model that was chosen on all rows, with its setting."""
    (_, name), *setting = contents.choice.items()
    return model_name(contents, name) + "".join(
        f" ({KNOBS.get(knob, knob)} = {amount(knob_value(knob, value))})" for knob, value in setting
    )


def knob_value(knob: str, value: float) -> float:
    """Give a setting as `KNOBS` names it."""
    return float(f"{1 / value:.3g}") if knob == "C" else value


def capitalised(words: str) -> str:
    """Start a sentence, leaving the other letters alone."""
    return words[:1].upper() + words[1:]
