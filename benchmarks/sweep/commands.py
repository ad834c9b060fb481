"""The commands, run in this process and in the current folder. Both sides read the file."""

import io
import pickle
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Lasso, PoissonRegressor
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from benchmarks.sweep.plain import FOLDS, CoxRisk, Plain
from foldwise.cli import app


def command(plain, name, *options, file="table.csv"):
    event = ["--event=1"] * (plain.table.outcome != "numbers")
    timing = ["--followup=followup", f"--horizon={plain.table.horizon}"] * bool(plain.table.horizon)
    options = *event, *timing, *[f"--cv={plain.folds}"] * (plain.folds != FOLDS), *options
    return lambda: app.run([name, file, "--target=y", "--jobs=1", *options])


def reading(plain, work):
    """Do the work on the table as it is read from its file."""

    def run():
        read = Plain(plain.table, plain.folds, pd.read_csv("table.csv"))
        read.clock = plain.clock
        work(read)

    return run


def write(table):
    """Save the table, with and without its sites."""
    table.frame.to_csv("table.csv", index=False)
    table.frame.assign(site=table.sites).to_csv("sites.csv", index=False)
    for each in Path().glob("model.*"):
        each.unlink()


def assess(plain):
    return command(plain, "assess"), reading(plain, lambda p: p.assess(p.usual()))


def poisson(plain):
    if plain.table.outcome != "numbers":
        return None
    model = plain.pipeline(PoissonRegressor(warm_start=True))
    grid = "alpha", np.logspace(2, -5, 15) * plain.y.mean()
    return (
        command(plain, "assess", "--model=poisson"),
        reading(plain, lambda p: p.assess((model, *grid))),
    )


def curve(plain):
    return (
        command(plain, "curve", "--model=ridge"),
        reading(plain, lambda p: p.curve(p.ridge(), p.splits(p.rows), on_training=True)),
    )


def compare(plain):
    """Past 10,000 rows without neighbours, which would take many minutes."""
    n, shares = len(plain.y), np.geomspace(1, 1e-3, 30)
    counts = np.unique(np.geomspace(1, 100, 25).round().astype(int))
    models = plain.pick(
        numbers=lambda: {
            "linear": plain.linear(),
            "lasso": (plain.pipeline(Lasso(warm_start=True)), "alpha", plain.y.std() * shares),
            "knn": (plain.pipeline(KNeighborsRegressor()), "n_neighbors", counts),
        },
        classes=lambda: {
            "logistic": plain.ridge(),
            "lda": (plain.pipeline(LinearDiscriminantAnalysis()), None, [None]),
            "knn": (plain.pipeline(KNeighborsClassifier()), "n_neighbors", counts),
        },
        survival=lambda: {
            "cox": plain.linear(),
            "lasso": (
                plain.pipeline(CoxRisk(plain.table.horizon, l1_ratio=1)),
                "alpha",
                np.geomspace(0.2, 2e-4, 20),
            ),
        },
    )() | {"boosting": plain.boosting(6, 31)}
    models = {name: each for name, each in models.items() if name != "knn" or n < 10_000}
    return (
        command(plain, "compare", f"--models={','.join(models)}"),
        reading(plain, lambda p: [p.assess(each) for each in models.values()]),
        ", ".join(models),
    )


def audit(plain):
    return (
        command(plain, "audit", "--site=site", file="sites.csv"),
        reading(plain, lambda p: p.audit(p.usual())),
    )


def report(plain):
    return command(plain, "report", "--output=report.html"), reading(plain, _report)


def _report(p):
    """Choose among three models inside each fold, on as few inner folds as the command does."""
    models, n = [p.ridge(), p.additive(), p.boosting(31)], len(p.rows)
    rarest = n if p.table.outcome == "numbers" else np.bincount(p.seen).min()
    k, first = (5, 1) if n >= 10_000 else (9, ceil(10 * max(1500 / n, 150 / rarest)))
    for train, test in p.splits(p.rows):
        for each in models:
            losses = p.curve(each, p.splits(train, k, "inner folds", first))
            p.score(p.fit(p.set_to(each, losses.argmin()), train), test)
    curves = [p.curve(each, p.splits(p.rows, k + 1, first=first), True) for each in models[:2]]
    # The side questions are asked of the linear model, which is the quickest.
    chosen = p.set_to(models[0], curves[0].argmin())
    p.size_curve(chosen, 3 if n >= 10_000 else None)
    p.coefficients(20)
    guess = p.predict(p.fit(chosen, p.rows), p.X)
    lines = [(models[0][2], curves[0])] * 4  # for the comparison, curve, size curve and effects
    lines += [(guess[:2000], p.y[:2000])] if rarest == n else p.classifier_curves(guess)
    page = io.StringIO(p.X.describe(include="all").to_html())
    for line in lines:
        (figure := Figure(layout="constrained")).subplots().plot(*line)
        figure.savefig(page, format="svg")
    Path("plain.html").write_text(page.getvalue())


def _figures(p, guess, rows):
    """The scores that a model file promises, and that a validation sets beside them."""
    seen, weights = p.seen[rows], None if p.weights is None else p.weights[rows]
    of_risks = metrics.roc_auc_score, metrics.brier_score_loss
    of_numbers = metrics.mean_absolute_error, metrics.r2_score
    functions = p.pick(numbers=of_numbers, classes=of_risks, survival=of_risks)
    return [each(seen, guess, sample_weight=weights) for each in functions]


def fit(plain):
    def work(p):
        _, rows, guess = p.assess(p.usual())
        _figures(p, guess, rows)
        Path("model.pickle").write_bytes(pickle.dumps(p.tuned(p.usual(), p.rows)))

    return command(plain, "fit", "--output=model.foldwise"), reading(plain, work)


def _with_model(plain, work, *arguments):
    if not Path("model.foldwise").exists():
        for each in fit(plain):
            each()
    return lambda: app.run(arguments), lambda: work(pickle.loads(Path("model.pickle").read_bytes()))


def show(plain):
    def work(model):
        print(pd.Series(model[-1].coef_.ravel(), model[0].get_feature_names_out()))

    return _with_model(plain, work, "show", "model.foldwise")


def predict(plain):
    def work(model):
        frame = pd.read_csv("table.csv")
        guess = plain.predict(model, frame)
        added = {"low": guess - 1, "high": guess + 1} if plain.table.outcome == "numbers" else {}
        frame.assign(prediction=guess, **added).to_csv("plain.csv", index=False)

    return _with_model(plain, work, "predict", "model.foldwise", "table.csv", "--output=new.csv")


def validate(plain):
    def with_intervals(p, model):
        guess, rng = p.predict(model, p.X), np.random.default_rng(0)
        for _ in p.clock.some(range(200), "resamples"):
            _figures(p, guess[rows := rng.choice(p.rows, len(guess))], rows)

    def work(model):
        reading(plain, lambda p: with_intervals(p, model))()

    return _with_model(plain, work, "validate", "model.foldwise", "table.csv")


COMMANDS = {
    f"foldwise {each.__name__}": each
    for each in (assess, curve, compare, audit, report, fit, show, predict, validate)
} | {"foldwise assess --model poisson": poisson}
