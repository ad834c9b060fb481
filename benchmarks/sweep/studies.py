"""The library's studies of a user's own pipeline. Each gives our call and the plain code."""

import numpy as np
from scipy.stats import sem
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldwise as fw
from benchmarks.sweep.plain import FOLDS, CoxRisk


def ours(plain, steps):
    """Return a study's arguments. Only Cox's model differs between the sides."""
    is_cox = type(steps[-1]) is CoxRisk
    return plain.pipeline(fw.Cox(), drop="first") if is_cox else steps, plain.X, plain.y


def keywords(plain):
    cv = None if plain.folds == FOLDS else plain.folds
    return {"cv": cv, "n_jobs": 1, "progress": False, "horizon": plain.table.horizon}


def call(study, plain, *arguments, **more):
    given = ours(plain, plain.linear()[0])
    return lambda: study(*given, *arguments, **keywords(plain), **more)


def penalised(plain):
    steps, knob, values = plain.ridge()
    steps = ours(plain, steps)[0]
    if "warm_start" in steps[-1].get_params():
        steps[-1].set_params(warm_start=False)
    return steps, {f"{steps.steps[-1][0]}__{knob}": values}


def assess(plain):
    return call(fw.assess, plain), lambda: plain.assess(plain.linear())


def nested(plain):
    model = fw.Tuned(*penalised(plain))
    return (
        lambda: fw.assess(model, plain.X, plain.y, **keywords(plain)),
        lambda: plain.assess(plain.ridge()),
    )


def curve(plain):
    steps, grid = penalised(plain)
    return (
        lambda: fw.curve(steps, plain.X, plain.y, grid, **keywords(plain)),
        lambda: plain.curve(plain.ridge(), plain.splits(plain.rows), on_training=True),
    )


def size_curve(plain):
    return call(fw.size_curve, plain), lambda: plain.size_curve(plain.linear()[0])


def compare(plain):
    trees = DecisionTreeClassifier
    tree = plain.pick(numbers=DecisionTreeRegressor, classes=trees, survival=trees)(max_depth=3)
    models = {"linear": ours(plain, plain.linear()[0])[0], "tree": plain.pipeline(tree)}
    return (
        lambda: fw.compare(models, plain.X, plain.y, **keywords(plain)),
        lambda: (plain.assess(plain.linear()), plain.assess((models["tree"], None, [None]))),
    )


def chance_test(plain):
    draws = int(np.clip(50_000 // len(plain.y), 1, 49))

    def loop():  # a shuffle of the outcome costs nothing beside its fits
        for _ in plain.clock.some(range(draws + 1), "draws"):
            plain.assess(plain.linear())

    return call(fw.chance_test, plain, draws), loop, f"draws={draws}"


def importance(plain):
    return call(fw.importance, plain), lambda: plain.importance(plain.linear()[0])


def audit(plain):
    return call(fw.audit, plain, plain.table.sites), lambda: plain.audit(plain.linear())


def validate(plain):
    steps, X, y = ours(plain, plain.linear()[0])
    fitted, theirs = plain.fit(steps, plain.rows), plain.fit(plain.linear()[0], plain.rows)

    def with_interval():
        guess = plain.predict(theirs, X)
        return plain.loss(guess, plain.rows), sem((guess - plain.seen) ** 2)

    return lambda: fw.validate(fitted, X, y, horizon=plain.table.horizon), with_interval


def coefficients(plain):
    model = plain.pick(
        numbers=LinearRegression(), classes=LogisticRegression(C=np.inf), survival=fw.Cox()
    )
    steps, count = plain.pipeline(model, drop="first"), 50 if len(plain.y) < 10_000 else 3
    return (
        lambda: fw.coefficients(steps, plain.X, plain.y, imputations=count, n_jobs=1),
        lambda: plain.coefficients(count),
        f"imputations={count}",
    )


def classifier_curves(plain):
    if plain.table.outcome == "numbers":
        return None
    found = call(fw.assess, plain)()
    guess = plain.predict(plain.fit(plain.linear()[0], plain.rows), plain.X)
    return lambda: fw.classifier_curves(found), lambda: plain.classifier_curves(guess)


def conformal(plain):
    if plain.table.outcome != "numbers":
        return None
    steps, X, y = ours(plain, plain.linear()[0])

    def loop():
        ends = []
        for train, test in plain.splits(plain.rows):
            fitted = plain.fit(steps, train)
            errors, new = abs(y[test] - fitted.predict(X.iloc[test])), fitted.predict(X[:100])
            ends.append([np.add.outer(new, sign * errors) for sign in (-1, 1)])
        plain.fit(steps, plain.rows)
        return np.quantile(np.concatenate(ends, axis=2), [0.05, 0.95], axis=2)

    return lambda: fw.Conformal(steps, n_jobs=1).fit(X, y).predict_interval(X[:100]), loop


STUDIES = {
    f"fw.{each.__name__}": each
    for each in (
        *(assess, curve, size_curve, compare, chance_test, importance, audit, validate),
        *(coefficients, classifier_curves),
    )
} | {"fw.Tuned, assessed": nested, "fw.Conformal": conformal}
