"""Splines, logarithms, interactions and imputing in the command, against plain loops."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

import foldwise as fw
from foldwise.models.imputer import TableImputer
from foldwise.stages.freezing import frozen, outputs_of, through

TERMS = ("--spline", "Age", "--log", "dose+1", "--interaction", "ward:age,dose*weight")


@pytest.fixture
def table():
    rng, n = np.random.default_rng(0), 300
    age, ward = rng.uniform(20, 90, n).round(), rng.choice(["east", "north", "west"], n)
    dose, weight = rng.poisson(rng.lognormal(1, 1, n)), (50 + age / 2 + rng.normal(size=n)).round(1)
    score = (
        ((age - 55) / 15) ** 2 + np.log1p(dose) + (ward == "west") * age / 30 + rng.normal(size=n)
    )
    columns = {"age": age, "ward": ward, "dose": dose, "weight": weight, "score": score}
    return pd.DataFrame(columns).assign(fold=np.arange(n) % 3)


@pytest.fixture
def run(command, tmp_path):
    def on(frame, name, *options):
        frame.to_csv(path := tmp_path / "table.csv", index=False)
        return command(
            name, path, "--target", "score", "--fold-column", "fold", "--jobs", 1, *options
        )

    return on


def test_terms_are_learnt_inside_each_fold(table, run):
    errors = []
    for fold in range(3):
        train = table["fold"] != fold
        bent = fw.NaturalSplines().fit(table.loc[train, ["age"]]).transform(table[["age"]])
        rows = table.assign(a=bent[:, 1], b=bent[:, 2])
        fit = smf.ols("score ~ age * ward + a + b + np.log1p(dose) * weight", rows[train]).fit()
        errors.append(((fit.predict(rows) - rows["score"])[~train] ** 2).mean())
    found = json.loads(run(table, "assess", "--model", "unpenalized", *TERMS, "--json")[1])
    np.testing.assert_allclose(found["fold_scores"], errors, rtol=1e-7)
    assert found["plan"]["shortcut"] == "least squares"


def test_additive_finds_the_bend(table, run):
    straight, bent = (
        json.loads(run(table, "assess", "--model", name, "--json")[1])["score"]
        for name in ("ridge", "additive")
    )
    assert bent < 0.6 * straight


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--log", "dose"), "--log dose+1"),
        (("--spline", "ward"), "holds labels"),
        (("--spline", "fold"), "not among the predictors"),
        (("--interaction", "age"), "two predictors"),
        (("--interaction", "age:Age"), "twice"),
        (("--interaction", "age:wrd"), "ward"),
        (("--spline", "age", "--model", "forest"), "not for forest"),
        (("--impute", "mean"), "median"),
    ],
    ids=str,
)
def test_terms_that_can_t_be_had_are_refused(table, run, options, words):
    status, _, err = run(table, "assess", *options)
    assert status == 2 and words in err


def test_imputer_is_a_ridge_regression_on_the_rows_that_have_the_value(table):
    X = np.c_[table[["age", "weight", "dose"]], table["ward"].factorize()[0]]
    X[::5, 0] = np.nan
    imputer, new = TableImputer([3]).fit(X), X[1:4].copy()
    filled = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    encoded = np.c_[filled[:, :3], X[:, [3]] == np.arange(3)]
    scaled = (encoded - encoded.mean(axis=0)) / encoded.std(axis=0)
    for column in (0, 1):  # with gaps in training, and without
        others, seen = np.delete(scaled, column, axis=1), ~np.isnan(X[:, column])
        expected = Ridge(6**0.5).fit(others[seen], X[seen, column]).predict(others[1:4])
        gapped = np.where(np.arange(4) == column, np.nan, new)
        np.testing.assert_allclose(imputer.transform(gapped)[:, column], expected, rtol=1e-8)


def test_saved_model_imputes_and_bends_as_it_was_assessed(table, run, tmp_path):
    whole, table = table, table.assign(age=table["age"].mask(table.index % 4 == 0))
    scores = {}
    for way in ("median", "model"):
        options = ("--model", "unpenalised", *TERMS, "--impute", way, "--json")
        _, out, _ = run(table, "fit", *options, "--output", tmp_path / "m.foldwise")
        scores[way] = json.loads(out)
    assert scores["model"]["score"] < 0.9 * scores["median"]["score"]
    model = fw.load_model(tmp_path / "m.foldwise")
    found = model.predict(table)
    assert model.foreign is None and "from the other predictors" in found.attrs["notes"][0]
    errors = found["prediction"] - table["score"]
    assert (errors**2).mean() == pytest.approx(scores["model"]["train_score"])
    with pytest.raises(fw.FoldwiseError, match="'dose' is -1 or less in row 1"):
        model.predict(whole.assign(dose=[-1, *whole["dose"][1:]]))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_histogram_boosting_is_saved_with_its_gaps_and_categories(classes):
    rng = np.random.default_rng(classes)
    X = np.c_[rng.normal(size=600), rng.integers(1, 50, 600), rng.normal(size=600)]
    y = X[:, 0] + np.sin(X[:, 1]) + X[:, 2]
    X[rng.random(X.shape) < [0.2, 0.1, 0]] = np.nan
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    y = np.digitize(y, [0, 1][: classes - 1]) if classes else y
    model = kind(max_iter=8, categorical_features=[1], min_samples_leaf=3).fit(X, y)
    new = np.r_[X[:50], [[0, 0, 0], [1, 70, 1], [np.nan] * 3]]
    np.testing.assert_allclose(through(frozen(model, X), new), outputs_of(model, new), atol=1e-12)
