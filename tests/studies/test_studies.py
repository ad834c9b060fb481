import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from problems import labelled, linear
from refitting import assert_equals_plain_loop
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, SGDRegressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR

import foldwise as fw
from foldwise.views.plots import figure_of

X, y = linear()
FIVE = KFold(5, shuffle=True, random_state=0)
ALPHAS = {"alpha": [1e-2, 1e-1, 1, 10, 100, 1000]}


class Shifted(RegressorMixin, BaseEstimator):
    def __init__(self, shift=0.0):
        self.shift = shift

    def fit(self, X, y, offsets=None):
        if self.shift < 0:
            raise RuntimeError(f"a shift of {self.shift} is too low")
        self.mean_ = np.mean(y if offsets is None else y - offsets)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_ + self.shift)


def test_standard_errors_are_the_textbooks():
    curve = fw.curve(Ridge(), X, y, ALPHAS, cv=fw.folds(5, repeats=3))
    assert curve.standard_errors == pytest.approx(curve.fold_scores.std(axis=1, ddof=1) / 5**0.5)
    losses = fw.assess(Ridge(), X, y, cv="loo").fold_scores
    left_out = fw.curve(Ridge(), X, y, {}, cv="loo")
    assert left_out.standard_errors == pytest.approx([losses.std(ddof=1) / len(y) ** 0.5])
    assert left_out.train_scores == pytest.approx(
        [((Ridge().fit(X, y).predict(X) - y) ** 2).mean()]
    )


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_one_se_is_the_simplest_within_reach(metric):
    curve = fw.curve(Ridge(), X, y, {"alpha": np.geomspace(0.01, 100, 30)}, metric=metric)
    frame = curve.to_frame()
    best = frame[frame["best"]].iloc[0]
    close = frame[(frame["score"] - best["score"]).abs() <= best["standard_error"]]
    assert curve.one_se["alpha"] == close["alpha"].max() > curve.best["alpha"]


def test_simpler_is_asked_for_where_it_is_not_known():
    grid = {"shift": [0.0, 0.01, 9.0]}
    assert fw.curve(Shifted(), X, y, grid).one_se is None
    assert fw.curve(Shifted(), X, y, grid, simpler={"shift": "high"}).one_se == {"shift": 0.01}


def test_notes_on_edges_and_ties():
    assert "edge" in fw.curve(Ridge(), X, y, {"alpha": [100, 200, 300]}).notes[0]
    assert "tie" in fw.curve(Ridge(), X, y, {"tol": [1e-3, 1e-4, 1e-5]}).notes[0]
    assert fw.curve(Ridge(), X, y, {"alpha": [1e3, 1, 1e4]}, simpler={"alpha": "high"}).notes


def test_a_failing_candidate_has_no_score_and_one_note():
    curve = fw.curve(Shifted(), X, y, {"shift": [-1, -2, np.nan, 1]})
    assert np.isnan(curve.scores).tolist() == [True, True, True, False]
    assert curve.best == {"shift": 1}
    assert [sum(word in note for note in curve.notes) for word in ("too low", "NaN or")] == [1, 1]
    assert np.isnan(fw.curve(Ridge(), X, y, {"alpha": [-1, 1]}).scores).tolist() == [True, False]
    with pytest.raises(RuntimeError, match="-1 is too low"):
        fw.curve(Shifted(), X, y, {"shift": [-1, -2]})


def test_warnings_become_one_note(recwarn):
    result = fw.assess(SGDRegressor(max_iter=2), X, y)
    assert sum("ConvergenceWarning" in note for note in result.notes) == 1
    assert not recwarn


def test_a_class_that_training_lacks_gets_probability_zero():
    folds = fw.given([0, 0, 0, 1, 1, 1])
    result = fw.assess(DummyClassifier(), np.zeros((6, 1)), list("aababc"), cv=folds)
    probabilities = result.predictions.filter(like="probability").to_numpy()
    np.testing.assert_allclose(probabilities[3:], [[2 / 3, 1 / 3, 0]] * 3)
    assert sum("'c'" in note for note in result.notes) == 1


def test_selection_stays_inside_the_folds():
    rng = np.random.default_rng(0)
    model = make_pipeline(SelectKBest(k=10), LogisticRegression())
    noise, labels = rng.normal(size=(100, 1000)), rng.integers(0, 2, 100)
    assert 0.35 < fw.assess(model, noise, labels, metric="error").score < 0.65


def test_grids_over_steps_and_several_parameters():
    model = Pipeline([("scale", StandardScaler()), ("model", Ridge())])
    grid = [
        {
            "scale": [MinMaxScaler(), "passthrough"],
            "model__alpha": [1, 9],
            "model__fit_intercept": [True, False],
        },
        {"model": [SVR()], "model__C": [1, 2]},
    ]
    assert_equals_plain_loop(model, X, y, grid, FIVE, shortcut="least squares, support vectors")
    assert not hasattr(model[-1], "coef_")


def test_frames_text_and_kernels():
    expected = fw.assess(SVR(kernel="linear"), X, y, cv=FIVE).score
    for frame in (pd.DataFrame(X, index=range(80, 0, -1)), pl.DataFrame(X), X.tolist()):
        assert fw.assess(SVR(kernel="linear"), frame, pl.Series(y), cv=FIVE).score == expected
        assert fw.assess(Ridge(), frame, y).score == pytest.approx(fw.assess(Ridge(), X, y).score)
    assert fw.assess(SVR(kernel="precomputed"), X @ X.T, y, cv=FIVE).score == pytest.approx(
        expected, rel=1e-3
    )
    words, model = ["good film", "bad film"] * 10, make_pipeline(CountVectorizer(), MultinomialNB())
    assert fw.assess(model, words, [1, 0] * 10, metric="error").score == 0


def test_fit_parameters_are_split_with_the_rows():
    model, params = make_pipeline(StandardScaler(), Shifted()), {"shifted__offsets": X[:, 0]}
    theirs = cross_val_score(model, X, y, cv=FIVE, params=params, scoring="neg_mean_squared_error")
    assert fw.assess(model, X, y, cv=FIVE, params=params).fold_scores == pytest.approx(-theirs)


def test_weights_may_reach_only_the_score():
    weights = np.linspace(1, 3, 80)
    with pytest.raises(fw.FoldwiseError, match="weight_fit=False"):
        fw.assess(KNeighborsRegressor(), X, y, sample_weight=weights)
    errors = fw.assess(Ridge(), X, y, cv=4).predictions.eval("(y - prediction) ** 2")
    curve = fw.curve(Ridge(), X, y, {}, cv=4, sample_weight=weights, weight_fit=False)
    assert curve.scores == pytest.approx([np.average(errors, weights=weights)])


def test_explain_fits_nothing_and_agrees_with_the_run():
    grid = {"shift": [-1, -2]}
    assert fw.explain(Shifted(), X, y, grid, cv=5, train=False).fits == 10
    assert fw.explain(Ridge(), X, y, ALPHAS) == fw.curve(Ridge(), X, y, ALPHAS).plan


@pytest.mark.parametrize(
    "make",
    [
        lambda: fw.assess(Ridge(), X, y, metric=["mse", "r2"], cv="loo"),
        lambda: fw.assess(DummyClassifier(), *labelled(), metric="ppv"),
        lambda: fw.assess(Ridge(), X, y).interval,
        lambda: fw.curve(Ridge(), X, y, {"alpha": [-1, 0, 1, 10], "fit_intercept": [True, False]}),
        lambda: fw.curve(SVR(), X, y, {"kernel": ["rbf", "$\\bad$<b>\x1b[31m"]}, train=False),
        lambda: fw.explain(Ridge(), X, y),
    ],
)
def test_results_print_convert_pickle_and_plot(make):
    result = make()
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert set(json.loads(json.dumps(result.to_dict(), allow_nan=False))) <= set(vars(result))
    assert len(result.to_frame()) and "predictions" not in result.to_dict()
    assert "\x1b" not in repr(result) and "<b>" not in result._repr_html_()
    figure_of(result).draw_without_rendering()
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.metric = "other"


def test_curve_plot_puts_the_simplest_on_the_left():
    ax = fw.curve(Ridge(), X, y, ALPHAS).plot()
    assert ax.get_xscale() == "log" and ax.xaxis_inverted()
    assert [text.get_text() for text in ax.texts] == ["← underfitting", "overfitting →"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fw.assess(Ridge(), X, y[:-1]), "80 rows but y has 79"),
        (lambda: fw.assess(Ridge(), X, y, groups=[1, 2]), "80 rows but groups has 2"),
        (lambda: fw.assess(Ridge(), np.where(X > 2, np.inf, X), y), "infinite values in column"),
        (lambda: fw.assess(Ridge(), pd.DataFrame({"a": np.inf, "b": ["x"] * 80}), y), "column 'a'"),
        (lambda: fw.assess(Ridge(), np.where(X > 2, np.nan, X), y), "imputer"),
        (lambda: fw.assess(Ridge(), pd.DataFrame({"b": ["x"] * 80}), y), "OneHotEncoder"),
        (lambda: fw.assess(Ridge(), X[:, 0], y), "reshape"),
        (lambda: fw.assess(Ridge(), X, np.where(y > 2, np.nan, y)), "y has missing"),
        (lambda: fw.assess(Ridge(), X, ["a"] * 80), "use a classifier"),
        (lambda: fw.assess(Ridge(), X, X[:, :, None]), "single column"),
        (lambda: fw.assess(Ridge(), X[:0], y[:0]), "at least two rows"),
        (lambda: fw.assess(Ridge(), X, np.arange(80).astype("M8[D]")), "dates"),
        (lambda: fw.assess(KNeighborsRegressor(79), X, y), "fewer neighbours"),
        (lambda: fw.assess(Ridge(), X, y, params={"foo": 1}), "params has a name"),
        (lambda: fw.assess(FrozenEstimator(Ridge().fit(X, y)), X, y), "validate"),
        (lambda: fw.assess(Ridge, X, y), "give an instance"),
        (lambda: fw.assess(DummyClassifier(), X, np.ones(80)), "only one class"),
        (lambda: fw.assess(DummyClassifier(), X, y), "continuous"),
        (lambda: fw.assess(Ridge(), X, y, metric="rsme"), "did you mean 'rmse'"),
        (lambda: fw.assess(Ridge(), X, y, metric="auc"), "doesn't apply to a regressor"),
        (lambda: fw.assess(Ridge(), X, y, scoring="r2"), "metric"),
        (lambda: fw.assess(Ridge(), X, y, sample_weight=-np.ones(80)), "negative"),
        (lambda: fw.assess(Ridge(), X, y, level=95), "between 0 and 1"),
        (lambda: fw.curve(Ridge(), X, y, {"alpah": [1]}), "did you mean 'alpha'"),
        (lambda: fw.curve(make_pipeline(Ridge()), X, y, {"alpha": [1]}), "'ridge__alpha'"),
        (lambda: fw.curve(Ridge(), X, y, {"alpha": 1}), "give lists"),
        (lambda: fw.curve(Ridge(), X, y, dict.fromkeys("abcdefg", range(99))), "past the limit"),
    ],
)
def test_bad_input_gets_its_cause_and_remedy(call, message):
    with pytest.raises(fw.FoldwiseError, match=message):
        call()


def test_sites_keep_their_own_models_when_only_some_are_refitted():
    sites = np.arange(80) // 20
    X_far = np.where(sites[:, None] == 0, X + 1e9, X)
    fast, slow = (
        fw.audit(Ridge(), X_far, y * (1 + sites), sites=sites, cv=2, shortcuts=s)
        for s in (True, False)
    )
    np.testing.assert_allclose(fast.transfer, slow.transfer, rtol=1e-6)
    assert fast.scenarios["in_sample"].score == pytest.approx(slow.scenarios["in_sample"].score)


def test_log_loss_interval_is_wider_once_a_linear_model_can_interpolate():
    X, y = labelled(40, 60)
    linear_model, disguised = (
        LogisticRegression(),
        VotingClassifier([("a", LogisticRegression())], voting="soft"),
    )
    wide, usual = (fw.assess(model, X, y, n_jobs=1).interval for model in (linear_model, disguised))
    assert np.log(wide.high / wide.low) / np.log(usual.high / usual.low) == pytest.approx(
        1.5**0.5, rel=0.01
    )
