import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import labelled, linear, tables
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.designs.shuffle import Shuffle
from foldwise.engine.execution.running import Execution
from foldwise.outcomes import data_of

ONE_PASS = "serves all the shuffles"
MODELS = [
    LinearRegression(),
    LinearRegression(fit_intercept=False),
    Ridge(3.0),
    make_pipeline(StandardScaler(), Ridge(3.0)),
    make_pipeline(StandardScaler(with_mean=False), Ridge(3.0, fit_intercept=False)),
    make_pipeline(StandardScaler(), Ridge(3.0, fit_intercept=False)),
    make_pipeline(StandardScaler(), LinearRegression()),
    fw.BayesianLinear(2.0),
]


def shuffle_of(y, **keywords):
    data = data_of([Ridge()], np.zeros((len(y), 1)), y, **keywords)
    return Shuffle.of(data), data


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("shape", [(18, 3), (12, 20)])
@pytest.mark.parametrize("k", [3, "loo"])
def test_one_pass_equals_scikit_learn_on_each_shuffle(model, shape, k):
    X, y = linear(*shape)
    cv = KFold(len(y) if k == "loo" else k)
    result = fw.chance_test(model, X + 2, y + 5, draws=2, cv=cv, n_jobs=1)
    shuffle, _ = shuffle_of(y)
    targets = [y[shuffle.sources(Execution().seed_for(draw))] + 5 for draw in range(2)]
    expected = [np.mean((cross_val_predict(model, X + 2, t, cv=cv) - t) ** 2) for t in targets]
    assert ONE_PASS in result.plan.reason
    np.testing.assert_allclose(result.null_scores, expected, rtol=1e-8)


@settings(max_examples=25)
@given(
    tables(rows=(12, 20)),
    st.sampled_from(MODELS),
    st.sampled_from([3, "loo", fw.folds(3, 2), fw.holdout(), fw.bootstrap(2)]),
    st.booleans(),
)
def test_shortcuts_change_no_null_score(table, model, cv, grouped):
    X, y = table
    keywords = {"cv": cv, "metric": ["mse", "mae", "r2"], "draws": 3, "n_jobs": 1}
    keywords["groups"] = np.arange(len(y)) % 6 if grouped else None
    fast = fw.chance_test(model, X, y, **keywords)
    slow = fw.chance_test(model, X, y, shortcuts=False, **keywords)
    for metric in keywords["metric"]:
        np.testing.assert_allclose(fast[metric].null_scores, slow[metric].null_scores, rtol=1e-7)
        assert fast[metric].p_value == slow[metric].p_value


def test_p_value_counts_the_real_score_in_the_metrics_direction():
    X, y = linear(40, 2, noise=3)
    result = fw.chance_test(Ridge(), X, y, draws=99, metric=["mse", "r2"])
    assert result.score == fw.assess(Ridge(), X, y).score
    assert result.p_value == (1 + (result.null_scores <= result.score).sum()) / 100
    assert result["r2"].p_value == result.p_value
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["p_value"] == result.p_value
    assert f"{result.p_value:g}" in result.plot().get_legend().get_texts()[1].get_text()


def test_whole_groups_trade_outcomes_and_weights():
    groups = np.repeat([3, 0, 2, 1], [1, 4, 2, 3])
    shuffle, data = shuffle_of(groups * 1.0, groups=groups, sample_weight=groups + 1.0)
    moved = [shuffle.applied(data, shuffle.sources(seed)) for seed in range(300)]
    assert all(len(set(each.y[groups == g])) == 1 for each in moved for g in range(4))
    assert all(np.array_equal(each.weights, each.y + 1) for each in moved)
    assert len({tuple(each.y) for each in moved}) == 24
    assert np.exp(shuffle.log_arrangements(data.y)) == pytest.approx(24)


def test_rows_trade_within_groups_where_the_outcome_varies():
    groups = np.array([0, 1, 0, 1, 2, 0])
    shuffle, data = shuffle_of(np.arange(6.0), groups=groups)
    drawn = {tuple(shuffle.sources(seed)) for seed in range(200)}
    assert all(np.array_equal(groups[list(sources)], groups) for sources in drawn)
    assert len(drawn) == round(np.exp(shuffle.log_arrangements(data.y))) == 12


@pytest.mark.parametrize("listed", [False, True])
def test_stratified_splits_do_not_favour_the_real_target(listed):
    X, y = labelled(40)
    cv = list(StratifiedKFold(5).split(X, y)) if listed else 5
    result = fw.chance_test(DummyClassifier(), X, y, draws=19, cv=cv, n_jobs=1)
    assert result.p_value == 1


class NeedsZeroFirst(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        if y[0]:
            raise ValueError("The first label is not zero.")
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.zeros(len(X), int)


def test_failed_shuffles_are_counted_in_a_note():
    y, cv = np.arange(20) % 2, [(np.arange(15), np.arange(15, 20))]
    result = fw.chance_test(NeedsZeroFirst(), np.ones((20, 1)), y, draws=20, cv=cv, n_jobs=1)
    failed = np.isnan(result.null_scores).sum()
    assert 0 < failed < 20
    assert f"{failed} shuffles gave no error" in result.notes[-1]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"time": np.arange(80)}, "use compare"),
        ({"cv": fw.rolling()}, "use compare"),
        ({"draws": 0}, "at least 1"),
        ({"metric": lambda y, guess: 0.0}, "high or a low"),
    ],
)
def test_refusals(keywords, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.chance_test(Ridge(), *linear(), **keywords)


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_the_score_to_beat_agrees_with_the_verdict(metric):
    X, seen = linear(40)[0], set()
    for seed in range(12):
        y = 0.3 * X[:, 0] + np.random.default_rng(seed + 1).standard_normal(40)
        result = fw.chance_test(Ridge(), X, y, draws=99, metric=metric, level=0.8, n_jobs=1)
        beats = (result.score < result.to_beat) == (metric == "mse")
        assert result.to_beat == np.sort(result.null_scores)[19 if metric == "mse" else -20]
        assert beats == result.verdict.startswith("The model does better")
        seen.add(beats)
    assert seen == {True, False}
