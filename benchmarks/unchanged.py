"""Records the results of many seeded calls, to show that a change of structure changes no number.

python -m benchmarks.unchanged before.json             # on the old commit
python -m benchmarks.unchanged after.json before.json  # on the new one
"""

import json
import sys
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import discriminant_analysis as discriminant
from sklearn import ensemble, linear_model, neighbors, svm
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw

TOLERANCE = 1e-9
AUTO = Path(__file__).parent.parent / "examples" / "auto.csv"
OF_NUMBERS = ["mse", "rmse", "mae", "r2"]
OF_LABELS = ["error", "accuracy", "balanced_accuracy", "sensitivity", "ppv", "npv", "f1"]
OF_RISKS = ["log_loss", "brier", "calibration_intercept"]
OF_RANKS = ["auc", "average_precision", "calibration_slope"]

rng = np.random.default_rng(0)
X, wide = rng.normal(size=(120, 5)), rng.normal(size=(120, 60))
amount = X @ [1, 0.5, 0, 0, -1] + rng.normal(size=120)
label, grade = np.where(amount > 0.3, "yes", "no"), np.digitize(amount, [-1, 1])
ROWS = {
    "plain": {},
    "weights": {"sample_weight": rng.uniform(0.5, 2, 120)},
    "groups": {"groups": np.arange(120) // 4},
    "time": {"time": np.arange(120)},
    "loo": {"cv": "loo"},
    "repeats": {"cv": fw.folds(4, 2)},
    "holdout": {"cv": "holdout"},
    "bootstrap": {"cv": fw.bootstrap(12)},
}


def scaled(*steps):
    return make_pipeline(StandardScaler(), *steps)


def regressors():
    alphas, squares = [0.01, 0.1, 1], linear_model.LinearRegression
    return {
        "linear": (squares(), {"fit_intercept": [True, False]}),
        "ridge": (scaled(linear_model.Ridge()), {"ridge__alpha": alphas}),
        "lasso": (linear_model.Lasso(0.1), {"alpha": alphas}),
        "bayes": (fw.BayesianLinear(), {"alpha": alphas}),
        "pcr": (scaled(PCA(2), squares()), {"pca__n_components": [1, 3]}),
        "subset": (fw.BestSubset(2), {"size": [1, 2, 3]}),
        "powers": (
            make_pipeline(fw.OrthogonalPolynomial(2), squares()),
            {"orthogonalpolynomial__degree": [1, 2]},
        ),
        "products": (
            make_pipeline(PolynomialFeatures(), linear_model.Ridge()),
            {"ridge__alpha": alphas},
        ),
        "knn": (neighbors.KNeighborsRegressor(), {"n_neighbors": [1, 5]}),
        "forest": (ensemble.RandomForestRegressor(3), {"n_estimators": [2, 3]}),
        "tree": (
            make_pipeline(SimpleImputer(), DecisionTreeRegressor(max_depth=2)),
            {"decisiontreeregressor__max_depth": [1, 2]},
        ),
    }


def classifiers():
    return {
        "logistic": (
            scaled(linear_model.LogisticRegression()),
            {"logisticregression__C": [0.1, 1]},
        ),
        "lda": (discriminant.LinearDiscriminantAnalysis("lsqr"), {"shrinkage": [0.1, 0.5]}),
        "qda": (discriminant.QuadraticDiscriminantAnalysis(), {"reg_param": [0, 0.5]}),
        "knn": (neighbors.KNeighborsClassifier(), {"n_neighbors": [3, 8]}),
        "boosting": (ensemble.GradientBoostingClassifier(n_estimators=2), {"n_estimators": [1, 2]}),
        "bayes": (GaussianNB(), {"var_smoothing": [1e-9, 0.1]}),
        "svm": (svm.SVC(), {"C": [0.1, 1]}),
    }


def calls():
    """Yield each call's name, function, arguments and keywords."""
    tasks = [("amount", amount, regressors()), ("label", label, classifiers())]
    for (task, y, models), (rows, given) in product(
        [*tasks, ("grade", grade, classifiers())], ROWS.items()
    ):
        for name, (model, grid) in models.items():
            metrics = OF_NUMBERS if y is amount else OF_LABELS + OF_RISKS[: 2 + (y is label)]
            metrics = OF_LABELS if name == "svm" else metrics
            if y is not amount and rows != "loo":
                metrics = metrics + OF_RANKS[: 2 + (y is label and name != "svm")]
            keywords, title = {"metric": metrics, "n_jobs": 1, **given}, f"{name} {task} {rows}"
            yield f"assess {title}", fw.assess, (model, X, y), keywords
            yield f"curve {title}", fw.curve, (model, X, y, grid), keywords
            if name not in ("ridge", "logistic"):
                continue
            tuned, other = fw.Tuned(model, grid, rule="one_se"), models["knn"][0]
            yield f"nested {title}", fw.assess, (tuned, X, y), keywords
            yield f"compare {title}", fw.compare, ({"a": model, "b": other}, X, y), keywords
            yield f"size {title}", fw.size_curve, (model, X, y), keywords
            yield f"chance {title}", fw.chance_test, (model, X, y, 9), keywords
            yield f"audit {title}", fw.audit, (model, X, y, np.arange(120) // 40), keywords
            yield f"validate {title}", validated, (model, y), keywords
            yield f"terms {title}", fw.coefficients, (model, X, y), {"method": "bootstrap", **given}
    ridge, logistic = linear_model.Ridge(), linear_model.LogisticRegression()
    own = fw.Metric("worst", lambda y, guess: abs(y - guess).max(), best="low")
    for rule in ("auto", "bates", "loo", "jackknife", "nadeau-bengio", "fold-t"):
        yield f"wide {rule}", fw.assess, (ridge, wide, amount), {"interval": rule}
        yield f"wide classes {rule}", fw.assess, (logistic, wide, label), {"interval": rule}
    yield "own metric", fw.assess, (ridge, X, amount), {"metric": own, "interval": "jackknife"}
    yield "sparse", fw.assess, (ridge, sparse.csr_array(X), amount), {}
    yield "threshold", fw.assess, (logistic, X, label), {"threshold": 0.3, "metric": "error"}
    yield "spline", fw.curve, (fw.SmoothingSpline(), X[:, :1], amount, {"df": [2, 5]}), {}
    yield "curves", lambda: fw.classifier_curves(fw.assess(logistic, X, label)), (), {}
    yield "terms", fw.coefficients, (linear_model.LinearRegression(), X, amount), {}
    yield "odds", fw.coefficients, (linear_model.LogisticRegression(C=np.inf), X, label), {}
    for world, model in ((fw.simulate.smooth(), ridge), (fw.simulate.two_classes(), logistic)):
        for study in (fw.bias_variance, fw.compare_designs):
            yield f"{study.__name__} {model}", study, (model, world), {"repeats": 5}
    for target, event in (("mpg", None), ("mpg", ">25")):
        keywords = {"target": target, "event": event, "site": "origin", "exclude": ["name"]}
        yield f"report {event}", fw.report, (AUTO,), keywords


def validated(model, y, metric, n_jobs, cv=None, **rows):
    return fw.validate(model.fit(X[::2], y[::2]), X, y, metric=metric, **rows)


def flattened(value, path=""):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flattened(each, f"{path}/{key}")
    else:
        yield path, value


def record():
    found = {}
    for name, function, arguments, keywords in calls():
        try:
            result = function(*arguments, **keywords)
        except Exception as refusal:
            found[name] = {"refused": repr(refusal)}
            continue
        found[name] = result.to_dict()
        if isinstance(rows := getattr(result, "predictions", None), pd.DataFrame):
            found[name]["rows"] = rows.head(5).to_dict(orient="list")
    return dict(flattened(found))


def differ(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return abs(a - b) > TOLERANCE * max(abs(a), abs(b), 1e-3)
    return a != b


def main(path, earlier=None):
    with warnings.catch_warnings(action="ignore"):
        now = record()
    Path(path).write_text(json.dumps(now))
    print(f"{len({key.split('/')[1] for key in now}):,} calls gave {len(now):,} values.")
    if earlier:
        before = json.loads(Path(earlier).read_text())
        changed = [key for key in before if differ(before[key], now.get(key))]
        for key in changed:
            print(f"{key}: {before[key]!r} is now {now.get(key)!r}")
        print(f"{len(changed):,} changed.")
        sys.exit(bool(changed))


if __name__ == "__main__":
    main(*sys.argv[1:])
