"""Which of our metrics a scikit-learn scorer measures, so that it can have that interval."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from foldwise.data import Outcome
from foldwise.metrics import confusion, ranking
from foldwise.metrics.amounts import AMOUNTS, FLOORED_MAPE, MSLE, PINBALL
from foldwise.metrics.averaged import AveragedAuc, AveragedPrecision, AveragedTable, PairwiseAuc
from foldwise.metrics.losses import LOSSES
from foldwise.metrics.matthews import MCC
from foldwise.metrics.metric import Metric

_OURS = {each.name: each for each in (*LOSSES, *AMOUNTS, *confusion.CONFUSION)}
# These give the very same scores, and can stand in for the function.
EQUAL = {
    "mean_poisson_deviance": _OURS["poisson_deviance"],
    "mean_gamma_deviance": _OURS["gamma_deviance"],
    "mean_absolute_percentage_error": FLOORED_MAPE,
    "mean_squared_log_error": MSLE,
    "root_mean_squared_log_error": _OURS["rmsle"],
    "mean_pinball_loss": PINBALL,
    "matthews_corrcoef": MCC,
}
_PLAIN = EQUAL | {
    "mean_squared_error": _OURS["mse"],
    "root_mean_squared_error": _OURS["rmse"],
    "mean_absolute_error": _OURS["mae"],
    "r2_score": _OURS["r2"],
    "accuracy_score": _OURS["accuracy"],
    "zero_one_loss": _OURS["error"],
    "balanced_accuracy_score": _OURS["balanced_accuracy"],
    "log_loss": _OURS["log_loss"],
    "brier_score_loss": _OURS["brier"],
}
_TWEEDIE = {0: _OURS["mse"], 1: _OURS["poisson_deviance"], 2: _OURS["gamma_deviance"]}
_TABLES = {
    "recall_score": confusion.sensitivity,
    "precision_score": confusion.ppv,
    "f1_score": confusion.f1,
}
_AVERAGES = ("macro", "micro", "weighted")


def twin_of(
    function: Callable[..., Any], keywords: Any, needs: str, positive: Any, outcome: Outcome
) -> Metric | None:
    """Return the metric whose terms are those of a function, unless a keyword makes it another.

    `positive` is the label that the function takes for the event.
    """
    if not getattr(function, "__module__", "").startswith("sklearn."):
        return None
    name, parameters = getattr(function, "__name__", ""), signature(function).parameters
    defaults = {key: each.default for key, each in parameters.items()}
    settings, classes = defaults | dict(keywords), outcome.classes.tolist()
    unusual = {key for key, value in keywords.items() if repr(value) != repr(defaults.get(key))}
    if "labels" in unusual and set(settings["labels"]) == set(classes):
        unusual.remove("labels")
    of_two = classes.index(positive) if positive in classes else 1 if len(classes) == 2 else None
    average = settings.get("average")
    twin: Metric | None
    if name in _TABLES and needs == "label" and average in (*_AVERAGES, "binary", "samples"):
        undefined = float(0 if settings["zero_division"] == "warn" else settings["zero_division"])
        only = of_two if average == "binary" else None
        twin = AveragedTable(name, _TABLES[name], needs, "high", average, only, undefined=undefined)
        unusual -= {"average", "pos_label", "zero_division"}
    elif name in ("roc_auc_score", "average_precision_score") and average in _AVERAGES:
        kind: Any = AveragedAuc if name == "roc_auc_score" else AveragedPrecision
        kind = PairwiseAuc if settings.get("multi_class") == "ovo" and len(classes) > 2 else kind
        twin = kind(name, ranking.concordance, needs, "high", average, of_two)
        unusual -= {"average", "pos_label", "multi_class"}
    elif name == "mean_tweedie_deviance":
        twin, unusual = _TWEEDIE.get(settings["power"]), unusual - {"power"}
    elif name == "mean_pinball_loss":
        twin, unusual = PINBALL.at(settings["alpha"]), unusual - {"alpha"}
    else:
        twin, unusual = _PLAIN.get(name), unusual - {"pos_label"}
    return twin if twin and not unusual and twin.needs == needs else None
