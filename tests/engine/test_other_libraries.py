"""What works in scikit-learn and the boosting libraries works here, or gets a remedy."""

import tracemalloc

import lightgbm
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor, Pool
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_samplers
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit, softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingRegressor, StackingClassifier, VotingRegressor
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    KFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier, XGBRegressor

import foldwise as fw

rng = np.random.default_rng(3)
X = rng.normal(size=(180, 3))
AMOUNT = X[:, 0] + rng.normal(size=180)
LABEL, GRADE = 1 * (AMOUNT > 0.5), np.digitize(AMOUNT, [-1, 1])
OFFSET = np.log(rng.uniform(0.2, 20, 180))
COUNT = rng.poisson(np.exp(OFFSET + X[:, 0] / 2))
FOLDS = KFold(3, shuffle=True, random_state=0)
LIGHT = {"n_estimators": 5, "verbose": -1, "n_jobs": 1}
CAT = {"iterations": 4, "verbose": 0, "allow_writing_files": False, "random_state": 0}
QUICK = {"cv": FOLDS, "n_jobs": 1, "interval": None}


def test_each_candidate_is_judged_by_what_it_gives():
    pipeline, grid = Pipeline([("m", "passthrough")]), {"m": [LogisticRegression(), SVC()]}
    by_loss = fw.curve(pipeline, X, LABEL, grid, metric="log_loss", cv=FOLDS)
    assert (
        np.isnan(by_loss.scores).tolist() == [False, True] and "predict_proba" in by_loss.notes[0]
    )
    peer = (
        GridSearchCV(pipeline, grid, scoring="accuracy", cv=FOLDS)
        .fit(X, LABEL)
        .cv_results_["mean_test_score"]
    )
    np.testing.assert_allclose(fw.curve(pipeline, X, LABEL, grid, cv=FOLDS).scores, 1 - peer)
    nested = fw.assess(fw.Tuned(pipeline, grid), X, LABEL, metric="log_loss", **QUICK)
    assert nested.score == pytest.approx(by_loss.scores[0])


def test_a_grid_may_bring_the_probabilities():
    tuned = fw.Tuned(SGDClassifier(), {"loss": ["log_loss"], "alpha": [0.1, 1]}, cv=3)
    assert fw.assess(tuned, X, LABEL, **QUICK).metric == "log_loss"
    with pytest.raises(fw.FoldwiseError, match="predict_proba"):
        fw.curve(SGDClassifier(), X, LABEL, {"alpha": [0.1, 1]}, metric="log_loss")


@pytest.mark.parametrize("cv", [fw.folds(3), fw.folds(3, random_state=None), 3])
def test_default_stacking(cv):
    model = StackingClassifier([("a", GaussianNB())], cv=cv)
    theirs = cross_val_score(model, X, LABEL, cv=FOLDS, scoring="neg_log_loss")
    np.testing.assert_allclose(fw.assess(model, X, LABEL, **QUICK).fold_scores, -theirs)


def test_designs_split_for_halving_searches_and_lightgbm():
    search = HalvingGridSearchCV(Ridge(), {"alpha": [1, 1e4]}, cv=fw.folds(3)).fit(X, AMOUNT)
    assert search.best_params_ == {"alpha": 1}
    settings, pairs = {"verbose": -1, "num_threads": 1}, list(fw.folds(3).split(X))
    ours, theirs = (
        lightgbm.cv(settings, lightgbm.Dataset(X, AMOUNT), 2, each) for each in (fw.folds(3), pairs)
    )
    assert ours == theirs


def test_tuned_scores_by_its_metric():
    for metric in ("neg_log_loss", "average_precision"):
        ours = fw.Tuned(LogisticRegression(), {"C": [0.5]}, metric=metric).fit(X, LABEL)
        theirs = GridSearchCV(LogisticRegression(), {"C": [0.5]}, scoring=metric).fit(X, LABEL)
        assert ours.score(X, LABEL) == pytest.approx(theirs.score(X, LABEL))


def test_an_interval_does_not_depend_on_a_name():
    kinds = fw.Tuned, type("Search", (fw.Tuned,), {})
    a, b = (fw.assess(kind(Ridge(), {"alpha": [1, 9]}), X, AMOUNT, n_jobs=1) for kind in kinds)
    assert a.interval == b.interval


def test_predictions_keep_a_frames_index():
    frame = pd.DataFrame(X, [f"r{each}" for each in rng.permutation(180)])
    held_out = fw.assess(Ridge(), frame, AMOUNT, cv=FOLDS).predictions["prediction"]
    expected = pd.Series(cross_val_predict(Ridge(), X, AMOUNT, cv=FOLDS), frame.index)
    pd.testing.assert_series_equal(held_out, expected, check_names=False)
    some = fw.assess(Ridge(), frame, AMOUNT, cv="holdout").predictions
    assert some.index.equals(frame.index[some["row"]])


def by_hand(model, y, name, predict, offset=OFFSET):
    fits = ((clone(model).fit(X[a], y[a], **{name: offset[a]}), b) for a, b in FOLDS.split(X))
    rows, found = zip(*((b, predict(fit, X[b], offset[b])) for fit, b in fits), strict=True)
    return np.concatenate(found)[np.argsort(np.concatenate(rows))]


@pytest.mark.parametrize("wrap", ["alone", "pipeline", "tuned"])
@pytest.mark.parametrize(
    ("model", "name", "predict"),
    [
        (
            XGBRegressor(objective="count:poisson", n_estimators=5, n_jobs=1),
            "base_margin",
            lambda model, X, offset: model.predict(X, base_margin=offset),
        ),
        (
            LGBMRegressor(objective="poisson", **LIGHT),
            "init_score",
            lambda model, X, offset: model.predict(X) * np.exp(offset),
        ),
        (
            CatBoostRegressor(loss_function="Poisson", **CAT),
            "baseline",
            lambda model, X, offset: model.predict(Pool(X, baseline=offset)),
        ),
    ],
    ids=["xgboost", "lightgbm", "catboost"],
)
def test_an_offset_reaches_predicting(model, name, predict, wrap):
    expected = by_hand(model, COUNT, name, predict)
    if wrap != "alone":
        last = fw.Tuned(model, {}, cv=2) if wrap == "tuned" else model
        model, name = Pipeline([("same", "passthrough"), ("m", last)]), f"m__{name}"
    ours = fw.assess(model, X, COUNT, params={name: OFFSET}, **QUICK)
    np.testing.assert_allclose(ours.predictions["prediction"], expected, rtol=1e-6)
    model = clone(model).fit(X, COUNT, **{name: OFFSET})
    assert fw.validate(model, X, COUNT, params={name: OFFSET}).score < 1.1 * ours.score


@pytest.mark.parametrize(
    ("y", "link"), [(LABEL, expit), (GRADE, lambda raw: softmax(raw, 1)[:, 1])]
)
def test_an_offset_moves_probabilities(y, link):
    model, offset = LGBMClassifier(**LIGHT), OFFSET if y is LABEL else X[:, ::-1] / 2
    expected = by_hand(model, y, "init_score", lambda m, X, o: link(m.predict(X, True) + o), offset)
    ours = fw.assess(model, X, y, params={"init_score": offset}, **QUICK)
    np.testing.assert_allclose(ours.predictions["probability_1"], expected)


def test_an_offset_that_would_be_lost_is_refused():
    search = GridSearchCV(XGBRegressor(n_estimators=2, n_jobs=1), {}, cv=2)
    with pytest.raises(fw.FoldwiseError, match="base_margin"):
        fw.assess(search, X, COUNT, params={"base_margin": OFFSET}, **QUICK)


def test_a_pipeline_transforms_its_input():
    other = rng.normal(size=(60, 3))
    params = {"X_val": 100 * other + 500, "y_val": other[:, 0]}
    with config_context(enable_metadata_routing=True):
        last = HistGradientBoostingRegressor(early_stopping=True, n_iter_no_change=2, max_iter=30)
        steps = [StandardScaler(), last.set_fit_request(X_val=True, y_val=True)]
        model, rows = make_pipeline(*steps, transform_input=["X_val"]), 100 * X + 500
        theirs = cross_val_score(model, rows, AMOUNT, cv=FOLDS, params=params)
        ours = fw.assess(model, rows, AMOUNT, metric="r2", params=params, **QUICK)
    np.testing.assert_allclose(ours.fold_scores, theirs)


def test_a_frozen_part_that_saw_outcomes_is_refused():
    model, selector = (FrozenEstimator(each.fit(X, LABEL)) for each in (SVC(), SelectKBest(k=1)))
    swapped_in = fw.Tuned(Pipeline([("m", GaussianNB())]), {"m": [model]})
    for each in (CalibratedClassifierCV(model), make_pipeline(selector, SVC()), swapped_in):
        with pytest.raises(fw.FoldwiseError, match="frozen"):
            fw.assess(each, X, LABEL)
    scaled = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), Ridge())
    assert fw.assess(scaled, X, AMOUNT, metric="r2").score > 0.3


@pytest.mark.parametrize(
    "pair",
    [(X, AMOUNT), (pd.DataFrame(X[100:]), AMOUNT[100:] * 2), (2 * X[:40], AMOUNT[:40])],
    ids=["all", "some rows", "scaled"],
)
def test_a_validation_set_of_the_studys_rows_is_refused(pair):
    with pytest.raises(fw.FoldwiseError, match="eval_set"):
        fw.assess(XGBRegressor(early_stopping_rounds=2), X, AMOUNT, params={"eval_set": [pair]})


def test_a_validation_set_of_other_rows_is_taken_though_some_coincide():
    coarse, model = X.round(), XGBClassifier(early_stopping_rounds=2, n_estimators=4, n_jobs=1)
    params = {"eval_set": [(coarse[120:], LABEL[120:])], "verbose": False}
    assert fw.assess(model, coarse[:120], LABEL[:120], params=params, **QUICK).score < 0.7


def test_infinite_values_are_the_estimators_to_refuse():
    ratios = pd.DataFrame(np.where(X > 2, np.inf, X), columns=[*"abc"])
    theirs = cross_val_score(LGBMRegressor(**LIGHT), ratios, AMOUNT, cv=FOLDS)
    ours = fw.assess(LGBMRegressor(**LIGHT), ratios, AMOUNT, metric="r2", **QUICK)
    np.testing.assert_allclose(ours.fold_scores, theirs)
    audited = fw.audit(LGBMRegressor(**LIGHT), ratios, AMOUNT, np.arange(180) % 2, cv=2, n_jobs=1)
    assert np.isfinite(audited.scenarios["leave_site_out"].score)
    with pytest.raises(fw.FoldwiseError, match="infinite values in column 'a'"):
        fw.assess(Ridge(), ratios, AMOUNT)


def test_lists_of_documents_and_of_tokens():
    tokens = [["yes" if each else "no"] * (1 + i % 3) for i, each in enumerate(LABEL)]
    by_token = make_pipeline(CountVectorizer(analyzer=list), MultinomialNB())
    assert fw.assess(by_token, tokens, LABEL, metric="error", **QUICK).score == 0
    texts = ["long " * 50_000, *map(" ".join, tokens[1:])]
    tracemalloc.start()
    fw.assess(make_pipeline(CountVectorizer(), MultinomialNB()), texts, LABEL, **QUICK)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # padding to the longest would take 180 MB


@pytest.mark.parametrize("y", [LABEL, LABEL == 1, np.array([*"abc"])[GRADE]], ids=str)
def test_catboost_keeps_its_categories(y):
    frame = pd.DataFrame(X, columns=[*"abc"]).assign(kind=np.resize(["u", "v", "w"], 180))
    model = CatBoostClassifier(cat_features=["kind"], **CAT)
    by_params = fw.assess(
        CatBoostClassifier(**CAT), frame, y, params={"cat_features": [3]}, **QUICK
    )
    for each in (model, fw.Tuned(make_pipeline(model), {}, cv=2)):
        assert fw.assess(each, frame, y, **QUICK).score == pytest.approx(by_params.score)
    for kind in (frame["kind"], frame["kind"].astype("category")):
        with pytest.raises(fw.FoldwiseError, match="cat_features"):
            fw.assess(CatBoostClassifier(**CAT), frame.assign(kind=kind), y, **QUICK)


def test_remedies_for_xgboost_and_samplers():
    with pytest.raises(fw.FoldwiseError, match="merge rare classes"):
        fw.assess(XGBClassifier(n_estimators=2), X, np.r_[1, 2 * LABEL[1:]], **QUICK)
    model, weights = with_samplers(SMOTE(), LogisticRegression()), np.exp(OFFSET)
    with pytest.raises(fw.FoldwiseError, match="weight_fit=False"):
        fw.assess(model, X, LABEL, sample_weight=weights)
    assert fw.assess(model, X, LABEL, sample_weight=weights, weight_fit=False, **QUICK).score < 0.7


class Threaded(RegressorMixin, BaseEstimator):
    """Predicts the number of threads that it was allowed."""

    def __init__(self, n_jobs=None):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        self.threads_ = self.n_jobs or 99
        return self

    def predict(self, X):
        return np.full(len(X), self.threads_)


@pytest.mark.parametrize("asked", [None, -1, 8])
def test_an_estimators_own_threads_do_not_multiply_with_the_workers(asked):
    model = VotingRegressor([("a", Threaded(asked))])
    assert set(fw.assess(model, X, AMOUNT, n_jobs=2).predictions["prediction"]) == {1}
    assert set(fw.assess(model, X, AMOUNT, n_jobs=1).predictions["prediction"]) == {asked or 99}
    assert fw.Tuned(Threaded(asked), {}).fit(X, AMOUNT).best_estimator_.n_jobs == asked
