"""What a script written for scikit-learn's searches meets, and what is printed and drawn."""

import pickle

import numpy as np
import pytest
from scipy.stats import loguniform
from sklearn.cluster import KMeans
from sklearn.datasets import load_diabetes
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_validate, learning_curve
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw
from foldwise.views.plots import figure_of

X, Y = load_diabetes(return_X_y=True)
GRID, CV = {"alpha": [0.01, 1, 100]}, KFold(3)


def r_squared(model, X, y=None):
    return model.score(X, y)


def two_scores(model, X, y):
    return {"fit": model.score(X, y), "small": -np.abs(model.coef_).sum()}


def second_best(results):
    return np.argsort(-results["mean_test_score"])[1]


@pytest.mark.parametrize(
    ("scoring", "refit"),
    [("neg_mean_squared_error", second_best), (two_scores, "small"), (r_squared, True)],
    ids=["function as refit", "dict", "optional y"],
)
def test_columns_choice_and_nesting_are_grid_search_s(scoring, refit):
    shared = {"cv": CV, "refit": refit}
    theirs = GridSearchCV(Ridge(), GRID, scoring=scoring, return_train_score=True, **shared)
    ours = fw.Tuned(Ridge(), GRID, metric=scoring, train=True, **shared).fit(X, Y)
    for name, values in theirs.fit(X, Y).cv_results_.items():
        if "_train_" in name or "_test_" in name:
            np.testing.assert_allclose(ours.cv_results_[name], values, err_msg=name)
    assert ours.best_params_ == theirs.best_params_
    assert pickle.loads(pickle.dumps(ours)).score(X, Y) == pytest.approx(theirs.score(X, Y))
    nested = cross_validate(theirs, X, Y, cv=CV, scoring="r2")["test_score"]
    np.testing.assert_allclose(fw.assess(ours, X, Y, cv=CV, metric="r2").fold_scores, nested)


def test_methods_and_scorers_are_the_chosen_model_s():
    y, grid = Y > 140, {"tol": [1e-4, 1e-3]}
    tuned = fw.Tuned(LinearDiscriminantAnalysis(), grid, metric=["accuracy", "log_loss"], cv=3)
    best = tuned.fit(X, y).best_estimator_
    np.testing.assert_array_equal(tuned.transform(X), best.transform(X))
    np.testing.assert_array_equal(tuned.predict_log_proba(X), best.predict_log_proba(X))
    assert not hasattr(tuned, "score_samples") and not hasattr(tuned, "predict_risk")
    mean_log = best.predict_log_proba(X)[np.arange(len(y)), 1 * y].mean()
    assert tuned.scorer_["log_loss"](best, X, y) == pytest.approx(mean_log)


def test_scorers_of_the_estimator_in_other_studies():
    theirs = cross_validate(Ridge(), X, Y, cv=CV, scoring=two_scores)
    ours = fw.assess(Ridge(), X, Y, cv=CV, metric=two_scores)
    np.testing.assert_allclose(ours["small"].fold_scores, theirs["test_small"])
    fitted = Ridge().fit(X, Y)
    assert fw.validate(fitted, X, Y, metric=r_squared).score == pytest.approx(fitted.score(X, Y))
    whole = learning_curve(Ridge(), X, Y, train_sizes=[221], cv=KFold(2))[2].mean()
    found = fw.size_curve(Ridge(), X, Y, [50, 221], cv=KFold(2), metric=r_squared)
    assert found.scores[-1] == pytest.approx(whole)


def test_clusters_are_scored_within_splits():
    model, y = KMeans(2, random_state=0), X[:, 1] > 0
    theirs = cross_validate(model, X, y, cv=KFold(13), scoring="rand_score")["test_score"]
    ours = fw.assess(model, X, y, cv=KFold(13), metric="rand_score")
    assert ours.score == pytest.approx(theirs.mean())


REFUSED = {
    "did you mean 'metric'": lambda: fw.Tuned(Ridge(), GRID, scoring="r2"),
    "no score and a note": lambda: fw.Tuned(Ridge(), GRID, error_score=0),
    "without a target": lambda: fw.Tuned(Ridge(), GRID).fit(X),
    "from 0 to 2": lambda: fw.Tuned(Ridge(), GRID, refit=lambda _: -1).fit(X, Y),
    "drop race": lambda: fw.Tuned(Ridge(), GRID, refit=second_best, race=True).fit(X, Y),
    "drop models": lambda: fw.curve(Ridge(), X, Y, GRID, models=True),
    "row by row": lambda: fw.compare({"ridge": Ridge()}, X, Y, metric=r_squared),
    "bootstrap": lambda: fw.assess(Ridge(), X, Y, cv="bootstrap", metric=r_squared),
    "threshold": lambda: fw.assess(
        LogisticRegression(), X, Y > 140, metric=r_squared, threshold=0.2
    ),
}


@pytest.mark.parametrize("words", REFUSED)
def test_refusals(words):
    with pytest.raises(fw.FoldwiseError, match=words):
        REFUSED[words]()


def test_a_classifier_tuned_at_a_horizon():
    y = fw.survival(Y, np.arange(len(Y)) % 4 > 0)
    tuned = fw.Tuned(LogisticRegression(), {"C": [1, 100]}, horizon=140, threshold=0.3, cv=2)
    risk = tuned.fit(X, y).predict_risk(X)
    assert np.corrcoef(risk, Y)[0, 1] < -0.5
    np.testing.assert_array_equal(tuned.predict(X), risk >= 0.3)
    with pytest.raises(fw.FoldwiseError, match="by 140 alone"):
        tuned.predict_risk(X, 100)
    compared = fw.compare({"tuned": make_pipeline(StandardScaler(), tuned)}, X, y, cv=2)
    assert compared.assessments["tuned"].horizon == 140 and "'tuned' chose C=" in str(compared)
    assert fw.size_curve(tuned, X, y, [100, 200], cv=2).metric == "brier"


def test_printing_names_the_choice():
    grid = {"model": [make_pipeline(StandardScaler(), Ridge(alpha=1 / 3)), Ridge(alpha=1e6)]}
    tuned = fw.Tuned(Pipeline([("model", Ridge())]), grid, cv=2)
    assert "Chose" not in str(tuned)
    for result in (tuned.fit(X, Y), tuned.curve_, fw.assess(tuned, X, Y, cv=2)):
        words = " ".join(str(result).split())
        assert "model=Pipeline(StandardScaler(), Ridge(alpha=0.333333))" in words


@pytest.mark.parametrize("race", [False, True])
def test_a_random_search_s_plot_has_every_candidate(race):
    grid = {"ccp_alpha": loguniform(1, 3000), "min_impurity_decrease": loguniform(0.1, 10)}
    tuned = fw.Tuned(DecisionTreeRegressor(), grid, n_iter=12, race=race, cv=4).fit(X, Y)
    (ax,) = figure_of(curve := tuned.curve_).axes
    drawn = {x for line in ax.lines for x, y in line.get_xydata() if np.isfinite(y)}
    assert drawn == {each["ccp_alpha"] for each in curve.params}
    if race:
        assert sorted(int(each.get_text()) for each in ax.texts) == sorted(
            filter(None, curve.dropped)
        )
