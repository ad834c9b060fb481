"""Several targets give what each would alone, and what refitting gives."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from refitting import assert_shortcut_changes_nothing, refits
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import foldwise as fw

rng = np.random.default_rng(2)
X = rng.normal(size=(120, 4))
Y = (X @ rng.normal(size=(4, 3)) + rng.normal(size=(120, 3))) * [1, 10, 0.1] + [0, 100, 1]
LABELS = 1 * (np.quantile(Y, [0.5, 0.7, 0.8], axis=0).diagonal() < Y)
FOLDS = KFold(4, shuffle=True, random_state=0)
ROWS = [
    {"cv": FOLDS},
    {"cv": "loo"},
    {"cv": fw.bootstrap(8)},
    {"groups": np.arange(120) // 3, "sample_weight": rng.uniform(0.5, 2, 120)},
    {"time": np.arange(120)},
]


def assert_targets_stand_alone(together, alone):
    for result in together.each_metric():
        each = [one[result.metric] for one in alone]
        expected = [[a.score, a.interval.low, a.interval.high, a.baseline] for a in each]
        np.testing.assert_allclose(result.by_target, expected, rtol=1e-6, atol=1e-9)
        assert result.score == pytest.approx(result.by_target["score"].mean())
        assert result.baseline == pytest.approx(result.by_target["baseline"].mean(), nan_ok=True)
        assert result.interval.low < result.score < result.interval.high


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("columns", [X, np.c_[X, rng.normal(size=(120, 40))]], ids=["few", "many"])
def test_each_number_has_the_assessment_that_it_would_alone(rows, columns):
    keywords = {"metric": ["mse", "rmse", "mae", "r2"], **rows}
    alone = [fw.assess(Ridge(), columns, y, **keywords) for y in Y.T]
    assert_targets_stand_alone(fw.assess(Ridge(), columns, Y, **keywords), alone)


def test_each_label_has_the_assessment_that_it_would_alone():
    model = LogisticRegression(tol=1e-10)
    names = ["log_loss", "brier", "error", "f1", "auc", "average_precision", "calibration_slope"]
    keywords = {"metric": names, "cv": FOLDS, "threshold": 0.4, "n_jobs": 1}
    alone = [fw.assess(model, X, y, **keywords) for y in LABELS.T]
    for wrapped in (MultiOutputClassifier(model), OneVsRestClassifier(model)):
        assert_targets_stand_alone(fw.assess(wrapped, X, LABELS, **keywords), alone)


@pytest.mark.parametrize("metric", ["mse", "rmse", "r2", "mae"])
def test_copies_of_a_target_add_no_certainty(metric):
    one, copies = (fw.assess(Ridge(), X, y, metric=metric) for y in (Y[:, 0], Y[:, [0, 0, 0]]))
    assert (copies.interval.low, copies.interval.high) == pytest.approx(
        (one.interval.low, one.interval.high)
    )


@pytest.mark.parametrize(
    ("model", "y", "scorers"),
    [
        (KNeighborsRegressor(), Y, "r2 neg_root_mean_squared_error neg_median_absolute_error"),
        (KNeighborsClassifier(), LABELS, "f1_micro f1_macro roc_auc average_precision"),
        (RidgeClassifier(), LABELS, "roc_auc recall_weighted"),
        (ClassifierChain(LogisticRegression()), LABELS, "roc_auc_ovr_weighted f1_micro"),
    ],
)
def test_fold_scores_are_scikit_learns(model, y, scorers):
    for name in scorers.split():
        theirs = np.abs(cross_val_score(model, X, y, cv=FOLDS, scoring=name))
        ours = fw.assess(model, X, y, cv=FOLDS, metric=name, n_jobs=1)
        np.testing.assert_allclose(ours.fold_scores, theirs, err_msg=name)


@given(
    st.sampled_from([(30, 3), (30, 12), (14, 40)]),
    st.sampled_from([[], [StandardScaler()], [StandardScaler(with_mean=False)]]),
    st.sampled_from([Ridge, LinearRegression]),
    st.sampled_from([3, "loo", fw.bootstrap(3)]),
    st.lists(st.booleans(), min_size=4, max_size=4),
    st.integers(0, 999),
)
def test_the_shortcut_equals_refitting(shape, leading, kind, cv, switches, seed):
    rng, (intercept, weighted, redundant, far) = np.random.default_rng(seed), switches
    X = rng.normal(size=shape) * rng.lognormal(size=shape[1]) + 300 * far
    X[:, 0] = 2 * X[:, 1] if redundant else X[:, 0]
    Y = X[:, :3] @ rng.normal(size=(3, 4)) + rng.normal(size=(len(X), 4)) + 50
    model, grid = make_pipeline(*leading, kind(fit_intercept=intercept)), {"ridge__alpha": [0.1, 9]}
    keywords = {"cv": cv, "sample_weight": rng.uniform(0.2, 3, len(X)) if weighted else None}
    grid = grid if kind is Ridge else {}
    assert_shortcut_changes_nothing(model, X, Y, grid, shortcut="least squares", **keywords)


@pytest.mark.parametrize("cv", [5, "loo"])
@pytest.mark.parametrize(
    "model", [Ridge(), make_pipeline(StandardScaler(), Ridge()), LinearRegression()]
)
def test_ordinary_tables_need_no_refit(model, cv):
    with_dummies = np.c_[X + 2000, np.eye(3)[np.arange(120) % 3]]
    assert refits(fw.curve(model, with_dummies, Y, {}, cv=cv)) == 0


def test_names_and_predictions():
    table = pd.DataFrame(Y, columns=["a", "$b$", "c"])
    result = fw.assess(Ridge(), X, table, cv=FOLDS)
    assert result.by_target.index.tolist() == list(table) and "$b$" in repr(result)
    found = result.predictions[[f"prediction_{name}" for name in table]]
    np.testing.assert_allclose(found, cross_val_predict(Ridge(), X, Y, cv=FOLDS))
    assert list(json.loads(json.dumps(result.to_dict()))["by_target"]) == list(table)
    assert "$b$" in [each.get_text().replace("\\", "") for each in result.plot().get_yticklabels()]
    pyplot.close("all")


@pytest.mark.parametrize(
    ("model", "grid", "y", "scoring"),
    [
        (Ridge(), {"alpha": [1, 1e3]}, Y, "neg_mean_squared_error"),
        (KNeighborsClassifier(), {"n_neighbors": [1, 15]}, LABELS, "roc_auc"),
    ],
)
def test_every_study(model, grid, y, scoring):
    peer = GridSearchCV(model, grid, cv=FOLDS, scoring=scoring).fit(X, y)
    tuned = fw.Tuned(model, grid, cv=FOLDS, metric=scoring, n_jobs=1)
    assert tuned.fit(X, y).best_params_ == peer.best_params_
    assert tuned.score(X, y) == pytest.approx(peer.score(X, y))
    keywords = {"metric": scoring, "n_jobs": 1, "cv": FOLDS}
    nested = np.abs(cross_val_score(peer, X, y, cv=FOLDS, scoring=scoring))
    np.testing.assert_allclose(fw.assess(tuned, X, y, **keywords).fold_scores, nested)
    compared = fw.compare({"a": model}, X, y, **keywords)
    assert compared.best == "a" and not compared.tied
    assert fw.chance_test(model, X, y, 19, **keywords).p_value == 0.05
    sizes = fw.size_curve(model, X, y, [15, 90], **keywords)
    assert sizes.scores[-1] == pytest.approx(compared.assessments["a"].score)
    fitted = clone(model).fit(X[:60], y[:60])
    assert len(fw.validate(fitted, X[60:], y[60:]).by_target.dropna()) == 3


def test_a_rare_label_is_spread_over_folds_or_may_be_unseen():
    labels = np.c_[LABELS[:, 0], np.arange(120) < 4, np.arange(120) == 9]
    result = fw.assess(RandomForestClassifier(3), X, sparse.csr_array(labels), cv=4, metric="auc")
    rows = result.predictions
    assert rows.groupby("split")["y_1"].sum().tolist() == [1] * 4
    assert rows["probability_2"][9] == 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: fw.assess(SVR(), X, Y), "MultiOutputRegressor"),
        (lambda: fw.assess(Ridge(), X, np.where(Y > 110, np.nan, Y)), "column 1 has missing"),
        (lambda: fw.assess(KNeighborsClassifier(), X, LABELS + 1), "hold 0 and 1"),
        (lambda: fw.audit(Ridge(), X, Y, np.arange(120) % 3), "outcome of several numbers"),
        (lambda: fw.coefficients(Ridge(), X, Y), "outcome of several numbers"),
        (lambda: fw.validate(Ridge().fit(X, Y[:, :2]), X, Y), "as many targets"),
        (lambda: fw.validate(Ridge().fit(X, Y), X, Y[:, 0]), "several"),
        (lambda: fw.classifier_curves(fw.assess(KNeighborsClassifier(), X, LABELS)), "one column"),
    ],
)
def test_what_is_not_supported_is_refused(call, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        call()
